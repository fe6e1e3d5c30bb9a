//! The screen that stands between the player and a server's world: the form, the wait, and the list of characters.

mod backdrop;
mod characters;
mod form;

use super::{
    UiModel,
    theme::{self, BORDER, GOLD, WARNING, faint},
};
use crate::play::status::{LoginCommand, UiCommand};
use characters::CharacterList;
use egui::{
    Align2, Area, Button, Color32, Context, Frame, Id, Label, Response, RichText, ScrollArea, Spinner, Ui, vec2,
};
pub use form::LoginForm;
use landfall_host::Phase;

const WIDTH: f32 = 340.0;
const PADDING: f32 = 18.0;
/// In a lower window the title gives way to the form.
const TITLE_HEIGHT_MIN: f32 = 520.0;

pub struct LoginScreen {
    form: LoginForm,
    characters: CharacterList,
    /// Why the latest try at logging in failed.
    pub error: Option<String>,
}

impl LoginScreen {
    pub fn new(form: LoginForm) -> Self {
        Self { form, characters: CharacterList::default(), error: None }
    }

    /// Call it when a server has accepted the login.
    pub fn logged_in(&mut self) {
        (self.form.choice, self.characters) = Default::default();
    }

    pub fn has_text_box(&self, phase: Option<&Phase>) -> bool {
        phase.is_none_or(|phase| phase.is_over() || *phase == Phase::Choosing && self.characters.has_text_box())
    }

    /// While another panel is open above it, it is not `is_enabled`.
    pub fn show(&mut self, context: &Context, model: &mut UiModel, is_enabled: bool) {
        let window = context.content_rect();
        backdrop::show(context);
        let area = Area::new(Id::unique("login")).anchor(Align2::CENTER_CENTER, [0.0; 2]).enabled(is_enabled);
        area.show(context, |ui| {
            ui.set_width((WIDTH + 2.0 * PADDING).min(window.width() - 2.0 * theme::MARGIN).max(100.0));
            let top = ui.cursor().top();
            if window.height() >= TITLE_HEIGHT_MIN {
                let title = RichText::new("LANDFALL").size(44.0).extra_letter_spacing(9.0).color(GOLD);
                ui.vertical_centered(|ui| ui.add(Label::new(title).extend()));
                ui.add_space(14.0);
            }
            let height = (window.height() - (ui.cursor().top() - top) - 2.0 * (PADDING + theme::MARGIN)).max(20.0);
            let fill = Color32::from_rgba_premultiplied(13, 17, 29, 238);
            Frame::new().fill(fill).stroke((1.0, BORDER)).corner_radius(10).inner_margin(PADDING).show(ui, |ui| {
                let scroll = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
                scroll.auto_shrink([false, true]).show(ui, |ui| self.content(ui, model));
            });
        });
    }

    fn content(&mut self, ui: &mut Ui, model: &mut UiModel) {
        let Some(server) = model.mode.server() else { return self.form.show(ui, model, &mut self.error) };
        let waiting = match server.status.phase {
            Phase::Closed | Phase::Failed(_) => return self.form.show(ui, model, &mut self.error),
            Phase::Choosing => return self.characters.show(ui, server, model.commands),
            Phase::Connecting => format!("Connecting to {}", server.address),
            Phase::CheckingFiles => "The server is checking your game files".into(),
            Phase::Creating => "Making your character".into(),
            Phase::Entering | Phase::InWorld | Phase::LoggingOff => "Entering the world".into(),
        };
        ui.vertical_centered(|ui| {
            ui.add(Spinner::new().size(28.0).color(GOLD));
            ui.label(waiting);
            ui.add_space(8.0);
            model.commands.extend(ui.button("Cancel").clicked().then_some(UiCommand::Login(LoginCommand::Disconnect)));
        });
    }
}

/// The button that Enter stands for, as wide as the screen's card.
fn main_button(ui: &mut Ui, label: &str, is_enabled: bool) -> Response {
    ui.add_space(6.0);
    let button = Button::new(RichText::new(label).size(15.0).color(theme::VOID)).fill(GOLD);
    ui.add_enabled_ui(is_enabled, |ui| ui.add_sized(vec2(ui.available_width(), 30.0), button)).inner
}

fn warning(ui: &mut Ui, text: &str) {
    let frame = Frame::new().fill(Color32::from_rgb(58, 30, 32)).corner_radius(5).inner_margin(8.0);
    frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.add(Label::new(RichText::new(text).color(WARNING)).wrap());
    });
}

fn small_print(ui: &mut Ui, text: &str) {
    ui.add(Label::new(faint(text).small()).wrap());
}
