//! The interface. It shows snapshots, changes settings and issues commands, and never touches the engine.

mod bridge;
mod go_to;
mod help;
mod hud;
mod map;
mod nearby;
mod performance;
mod preferences;
mod radar;
mod theme;

use super::{
    desktop::Pointer,
    input::Travel,
    notices::Notices,
    recorder::Recorder,
    status::{Command, Status},
};
use crate::{
    files::Files,
    settings::{Action, Bookmarks, Key, Keys, Settings},
};
pub use bridge::Bridge;
use egui::{Align2, Context, Id, Vec2};
use landfall_world::NearbyObject;

/// What one frame of interface works with.
pub struct Screen<'a> {
    pub status: &'a Status,
    pub recorder: &'a Recorder,
    pub files: &'a Files,
    pub travel: Travel,
    pub pointer: Pointer,
    pub bookmarks: &'a Bookmarks,
    /// Asks the plugin for so many of the nearest objects that match a text.
    pub search: &'a dyn Fn(&str, usize) -> Vec<NearbyObject>,
    pub settings: &'a mut Settings,
    pub notices: &'a mut Notices,
    pub commands: &'a mut Vec<Command>,
}

/// One is open at a time, with what the player has entered in it.
enum Panel {
    Help,
    GoTo(go_to::GoTo),
    Map(map::View),
    Nearby(nearby::Search),
    Settings(preferences::Preferences),
}

impl Panel {
    const ACTIONS: [Action; 5] = [Action::Help, Action::GoTo, Action::Map, Action::Nearby, Action::Settings];

    fn of(action: Action) -> Option<Self> {
        Some(match action {
            Action::Help => Self::Help,
            Action::GoTo => Self::GoTo(Default::default()),
            Action::Map => Self::Map(Default::default()),
            Action::Nearby => Self::Nearby(Default::default()),
            Action::Settings => Self::Settings(Default::default()),
            _ => return None,
        })
    }

    fn action(&self) -> Action {
        match self {
            Self::Help => Action::Help,
            Self::GoTo(_) => Action::GoTo,
            Self::Map(_) => Action::Map,
            Self::Nearby(_) => Action::Nearby,
            Self::Settings(_) => Action::Settings,
        }
    }
}

#[derive(Default)]
pub struct Interface {
    panel: Option<Panel>,
    /// Painted when the map is first opened.
    atlas: Option<map::Atlas>,
}

impl Interface {
    /// The action that opened the panel that is open.
    pub fn open_panel(&self) -> Option<Action> {
        self.panel.as_ref().map(Panel::action)
    }

    /// Opens an action's panel, or closes it if it is open.
    pub fn toggle(&mut self, action: Action) {
        self.panel = Panel::of(action).filter(|_| self.open_panel() != Some(action));
    }

    pub fn close_panel(&mut self) {
        self.panel = None;
    }

    /// Call it when the world or the device changes.
    pub fn forget_map(&mut self) {
        self.atlas = None;
    }

    /// Whether keys are text now, and not actions.
    pub fn is_typing(&self, context: &Context) -> bool {
        matches!(self.panel, Some(Panel::GoTo(_))) || context.text_edit_focused()
    }

    /// Takes a key if an action is waiting for a new one. A key that cannot be bound ends the wait.
    pub fn rebind(&mut self, key: Option<Key>, keys: &mut Keys) -> bool {
        let Some(Panel::Settings(preferences)) = &mut self.panel else { return false };
        preferences.rebinding.take().map(|action| key.map(|key| keys.bind(action, key))).is_some()
    }

    pub fn show(&mut self, context: &Context, screen: &mut Screen) {
        hud::show(context, screen, self.open_panel());
        radar::show(context, screen);
        if screen.settings.interface.performance {
            performance::show(context, screen);
        }
        let Some(panel) = &mut self.panel else { return };

        // What is left above the toolbar, inside the panel's own frame and title.
        let room = (context.content_rect().size() - Vec2::new(40.0, 110.0)).max(Vec2::splat(120.0));
        let (title, mut is_open) = (panel.action().label(), true);
        let anchor = if matches!(panel, Panel::Nearby(_)) { Align2::LEFT_TOP } else { Align2::CENTER_TOP };
        let window = egui::Window::new(title).id(Id::unique(title)).collapsible(false).auto_sized();
        window.anchor(anchor, -anchor.to_sign() * theme::MARGIN).open(&mut is_open).show(context, |ui| {
            let width = match panel {
                Panel::Help => 550.0,
                Panel::Map(_) => room.y * 1.3,
                Panel::Nearby(_) => 300.0,
                Panel::GoTo(_) | Panel::Settings(_) => 440.0,
            };
            ui.set_width(room.x.min(width));
            ui.set_max_height(room.y);
            match panel {
                Panel::Help => help::show(ui, screen),
                Panel::GoTo(go_to) => go_to.show(ui, screen),
                Panel::Map(view) => view.show(ui, self.atlas.get_or_insert_with(|| map::Atlas::new(screen)), screen),
                Panel::Nearby(search) => search.show(ui, screen),
                Panel::Settings(preferences) => preferences.show(ui, screen),
            }
        });
        if !is_open {
            self.close_panel();
        }
    }
}
