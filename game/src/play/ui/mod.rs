//! The interface. It shows the game's status, changes settings and issues commands, and never touches the engine.

mod backend;
mod go_to;
mod help;
mod hud;
mod map;
mod model;
mod nearby;
mod performance;
mod radar;
mod settings;
mod text_box;
mod theme;

use crate::settings::{Action, Key, Keys};
pub use backend::EguiBackend;
use egui::{Align2, Context, Id, Vec2};
pub use model::UiModel;

/// A panel, with what the player has entered in it. Only one is open at a time.
enum Panel {
    Help,
    GoTo(go_to::GoTo),
    Map(map::View),
    Nearby(nearby::Search),
    Settings(settings::SettingsPanel),
}

impl Panel {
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

/// What the interface keeps from one frame to the next.
#[derive(Default)]
pub struct UiState {
    panel: Option<Panel>,
    /// Painted when the map is first opened.
    map: Option<map::MapTextures>,
}

impl UiState {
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
    pub fn drop_map(&mut self) {
        self.map = None;
    }

    /// Whether the open panel shows a text box, even if it has yet to be drawn.
    pub fn has_text_box(&self) -> bool {
        match &self.panel {
            Some(Panel::GoTo(_) | Panel::Nearby(_)) => true,
            Some(Panel::Settings(panel)) => panel.has_text_box(),
            Some(Panel::Help | Panel::Map(_)) | None => false,
        }
    }

    /// Whether keys are text now, and not actions. A number in the settings can be typed too, once it is clicked.
    pub fn is_typing(&self, context: &Context) -> bool {
        self.has_text_box() || (matches!(self.panel, Some(Panel::Settings(_))) && context.text_edit_focused())
    }

    /// If the settings panel is waiting for a key, binds `key` and returns true. `None` only ends the wait.
    pub fn rebind(&mut self, key: Option<Key>, keys: &mut Keys) -> bool {
        let Some(Panel::Settings(panel)) = &mut self.panel else { return false };
        panel.rebinding.take().map(|action| key.map(|key| keys.bind(action, key))).is_some()
    }

    pub fn show(&mut self, context: &Context, model: &mut UiModel) {
        hud::show(context, model, self.open_panel());
        radar::show(context, model);
        if model.settings.interface.performance {
            performance::show(context, model);
        }
        let Some(panel) = &mut self.panel else { return };

        // The size that is left above the toolbar, inside the panel's own frame and title.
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
                Panel::Help => help::show(ui, model),
                Panel::GoTo(go_to) => go_to.show(ui, model),
                Panel::Map(view) => view.show(ui, self.map.get_or_insert_with(|| map::MapTextures::new(model)), model),
                Panel::Nearby(search) => search.show(ui, model),
                Panel::Settings(panel) => panel.show(ui, model),
            }
        });
        if !is_open {
            self.close_panel();
        }
    }
}
