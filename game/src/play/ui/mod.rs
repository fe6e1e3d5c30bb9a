//! The interface. It shows the game's status, changes settings and issues commands, and never touches the engine.

mod backend;
mod chat;
mod fonts;
mod go_to;
mod help;
mod hud;
mod indoor_map;
mod login;
mod map;
mod model;
mod names;
mod nearby;
mod performance;
mod radar;
mod settings;
mod text_box;
mod theme;
mod vitals;
mod world_map;

use crate::settings::Action;
pub use backend::EguiBackend;
use backend::PinnedShape;
use egui::{Align2, Context, Id, Vec2};
use landfall_host::Phase;
pub use login::{LoginForm, LoginScreen};
pub use model::UiModel;

/// A panel, with what the player has entered in it. Only one is open at a time.
enum Panel {
    Help,
    GoTo(go_to::GoTo),
    Map(map::MapPanel),
    Nearby(nearby::Search),
    Settings(settings::SettingsPanel),
    /// With what has been typed.
    Chat(String),
}

impl Panel {
    fn of(action: Action) -> Option<Self> {
        Some(match action {
            Action::Help => Self::Help,
            Action::GoTo => Self::GoTo(Default::default()),
            Action::Map => Self::Map(Default::default()),
            Action::Nearby => Self::Nearby(Default::default()),
            Action::Settings => Self::Settings(Default::default()),
            Action::Chat => Self::Chat(String::new()),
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
            Self::Chat(_) => Action::Chat,
        }
    }
}

/// What the interface keeps from one frame to the next.
pub struct UiState {
    pub login: LoginScreen,
    /// It then hides the game, and every panel but the settings.
    is_login_shown: bool,
    panel: Option<Panel>,
    /// The action of the panel that the last frame showed.
    shown_panel: Option<Action>,
    /// Painted when the map is first opened.
    map: Option<world_map::MapTextures>,
    chat: chat::ChatLog,
}

impl UiState {
    pub fn new(login: LoginScreen) -> Self {
        Self { login, is_login_shown: false, panel: None, shown_panel: None, map: None, chat: chat::ChatLog::default() }
    }

    pub fn is_login_shown(&self) -> bool {
        self.is_login_shown
    }

    /// The help that opens at the first start waits behind the login screen.
    pub fn show_login(&mut self, is_shown: bool) {
        self.is_login_shown = is_shown;
        self.panel.take_if(|panel| is_shown && !matches!(panel, Panel::Help | Panel::Settings(_)));
    }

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

    /// Call it when the host changes.
    pub fn start_again(&mut self) {
        self.chat = chat::ChatLog::default();
        self.panel.take_if(|panel| !matches!(panel, Panel::Help));
    }

    /// Whether a text box is open, even if it has yet to be drawn. `phase` is that of the connection to a server.
    pub fn has_text_box(&self, phase: Option<&Phase>) -> bool {
        match &self.panel {
            Some(Panel::Help) | None if self.is_login_shown => self.login.has_text_box(phase),
            Some(Panel::GoTo(_) | Panel::Nearby(_) | Panel::Chat(_)) => true,
            Some(Panel::Settings(panel)) => panel.has_text_box(),
            Some(Panel::Help | Panel::Map(_)) | None => false,
        }
    }

    /// Whether the open panel is for typing in one box, and not a form in which Tab leads to the next field.
    pub fn has_lone_text_box(&self) -> bool {
        matches!(self.panel, Some(Panel::GoTo(_) | Panel::Nearby(_) | Panel::Chat(_)))
    }

    /// Call it before each frame. A box that has just closed would otherwise keep the focus for that frame, and what
    /// has already been typed for the next one would be lost.
    pub fn drop_stale_focus(&mut self, context: &Context) {
        let open = self.open_panel();
        if std::mem::replace(&mut self.shown_panel, open) != open {
            context.memory_mut(egui::Memory::stop_text_input);
        }
    }

    /// Whether keys are text now, and not actions. A number in the settings can be typed too, once it is clicked.
    pub fn is_typing(&self, context: &Context) -> bool {
        self.is_login_shown
            || self.has_text_box(None)
            || (matches!(self.panel, Some(Panel::Settings(_))) && context.text_edit_focused())
    }

    /// While the settings are open, the action that they are waiting for a key for.
    pub fn rebinding(&mut self) -> Option<&mut Option<Action>> {
        if let Some(Panel::Settings(panel)) = &mut self.panel { Some(&mut panel.rebinding) } else { None }
    }

    /// Returns the names over heads.
    pub fn show(&mut self, context: &Context, model: &mut UiModel) -> Vec<PinnedShape> {
        if self.is_login_shown {
            let has_settings = self.open_panel() == Some(Action::Settings);
            self.login.show(context, model, !has_settings);
            hud::notices(context, model, context.content_rect().bottom());
            if has_settings {
                self.show_panel(context, model);
            }
            return Vec::new();
        }
        radar::show(context, model);
        // These are stacked upwards from the toolbar.
        let bottom = hud::show(context, model, self.open_panel());
        let bottom = vitals::show(context, model, bottom);
        let typed = if let Some(Panel::Chat(typed)) = &mut self.panel { Some(typed) } else { None };
        let bottom = self.chat.show(context, model, typed, bottom);
        hud::notices(context, model, bottom);
        if model.settings.interface.performance {
            performance::show(context, model);
        }
        self.show_panel(context, model);
        names::shapes(context, model)
    }

    fn show_panel(&mut self, context: &Context, model: &mut UiModel) {
        let Some(panel) = &mut self.panel else { return };
        // The size that is left above the toolbar, inside the panel's own frame and title.
        let room = (context.content_rect().size() - Vec2::new(40.0, 110.0)).max(Vec2::splat(120.0));
        let (anchor, width) = match panel {
            Panel::Chat(_) => return,
            Panel::Help => (Align2::CENTER_TOP, 580.0),
            Panel::Map(_) => (Align2::CENTER_TOP, room.y * 1.3),
            Panel::Nearby(_) => (Align2::LEFT_TOP, 300.0),
            Panel::GoTo(_) | Panel::Settings(_) => (Align2::CENTER_TOP, 440.0),
        };
        let (title, mut is_open) = (panel.action().label(), true);
        let window = egui::Window::new(title).id(Id::unique(title)).collapsible(false).auto_sized();
        window.anchor(anchor, -anchor.to_sign() * theme::MARGIN).open(&mut is_open).show(context, |ui| {
            ui.set_width(room.x.min(width));
            ui.set_max_height(room.y);
            match panel {
                Panel::Chat(_) => {}
                Panel::Help => help::show(ui, model),
                Panel::GoTo(go_to) => go_to.show(ui, model),
                Panel::Map(panel) => panel.show(ui, &mut self.map, model),
                Panel::Nearby(search) => search.show(ui, model),
                Panel::Settings(panel) => panel.show(ui, model),
            }
        });
        if !is_open {
            self.close_panel();
        }
    }
}
