//! The list of keys, which is open when the client first starts.

use super::{
    UiModel,
    theme::{GOLD, faint},
};
use crate::{
    play::text::short_name,
    settings::Action::{self, *},
};
use egui::{Grid, RichText, ScrollArea, Ui};

/// In points.
const TWO_COLUMNS_WIDTH: f32 = 540.0;
/// What is listed after the ways to move and to aim.
#[rustfmt::skip]
const OTHERS: [Action; 15] = [
    Attack, Chat, NextPlace, WayBack, GoTo, Map, Bookmark, CopyLocation, Nearby, Settings, Performance, SaveTrace,
    LogIn, Fullscreen, Screenshot,
];

pub fn show(ui: &mut Ui, model: &UiModel) {
    let keys = |actions: &[Action]| Vec::from_iter(actions.iter().map(|&action| model.key(action))).join(" ");
    let row = |action: Action| Some((model.key(action), model.label(action))).filter(|_| model.allows(action));
    let fixed = |input: &str, label| Some((input.to_owned(), label));
    let moving = [
        fixed(&keys(&[Forward, Left, Back, Right]), "Move"),
        fixed(&keys(&[TurnLeft, TurnRight]), "Turn"),
        fixed("Right drag", "Look around"),
        row(MouseLook),
        fixed(&model.key(Run), if model.settings.interface.always_run { "Hold to walk" } else { "Hold to run" }),
        row(ToggleRun),
        row(Autorun),
        fixed(&model.key(Jump), "Jump; hold to go higher"),
        row(Fly),
        row(Descend),
        row(Viewpoint),
        fixed("Wheel", if model.allows(Fly) { "Zoom, or flying speed" } else { "Zoom" }),
        fixed("Click", "Pick a target"),
        fixed("Double click", Use.label()),
        row(Use),
    ];
    let rows = Vec::from_iter(moving.into_iter().chain(OTHERS.map(row)).flatten());

    ScrollArea::vertical().show(ui, |ui| {
        let world =
            model.mode.server().map_or_else(|| model.files.to_string(), |it| short_name(&it.status.server_name));
        ui.label(format!("Welcome to Landfall. You are in {world}."));
        ui.separator();
        let height = if ui.available_width() >= TWO_COLUMNS_WIDTH { rows.len().div_ceil(2) } else { rows.len() };
        Grid::new("help").spacing([24.0, 2.0]).show(ui, |ui| {
            for line in 0..height {
                for (keys, label) in rows.iter().skip(line).step_by(height) {
                    ui.label(RichText::new(keys).color(GOLD));
                    ui.label(*label);
                }
                ui.end_row();
            }
        });
        ui.separator();
        let (help, settings) = (model.key(Help), model.key(Settings));
        ui.label(faint(format!(
            "Escape closes this, and {help} brings it back. {settings} has the original game's keys."
        )));
    });
}

#[cfg(test)]
mod tests {
    use super::OTHERS;
    use crate::{play::input::KeyboardLayout, settings::Keys};

    #[test]
    fn the_key_for_a_stutter_is_listed() {
        let keys = OTHERS.map(|action| KeyboardLayout::default().label(&Keys::default(), action));
        assert!(keys.contains(&"F4".to_owned()), "{keys:?}");
    }
}
