//! The list of keys, which is open when the client first starts.

use super::{
    UiModel,
    theme::{GOLD, faint},
};
use crate::settings::Action::{self, *};
use egui::{Grid, RichText, ScrollArea, Ui};

/// In points.
const TWO_COLUMNS_WIDTH: f32 = 540.0;

pub fn show(ui: &mut Ui, model: &UiModel) {
    let keys = |actions: &[Action]| {
        Vec::from_iter(actions.iter().map(|&each| model.settings.keys.key(each).to_string())).join(" ")
    };
    let row = |action: Action| (keys(&[action]), action.label());
    let moving = [
        (keys(&[Forward, Left, Back, Right]), "Move"),
        ("Right drag".into(), "Look around"),
        row(MouseLook),
        (keys(&[TurnLeft, TurnRight]), "Turn"),
        row(Run),
        row(Jump),
        row(Fly),
        row(Descend),
        row(Viewpoint),
        ("Click".into(), "Pick a target"),
        row(Attack),
    ];
    let others =
        [NextPlace, WayBack, GoTo, Map, Bookmark, CopyLocation, Nearby, Settings, Performance, Screenshot, Fullscreen]
            .map(row);

    ScrollArea::vertical().show(ui, |ui| {
        ui.label(format!("Welcome to Landfall. You are in {}.", model.files));
        ui.separator();
        let per_row = if ui.available_width() >= TWO_COLUMNS_WIDTH { 2 } else { 1 };
        let rows: Vec<_> = match per_row {
            1 => moving.iter().chain(&others).collect(),
            _ => moving.iter().zip(&others).flat_map(<[_; 2]>::from).collect(),
        };
        Grid::new("help").spacing([24.0, 2.0]).show(ui, |ui| {
            for row in rows.chunks(per_row) {
                for (keys, label) in row {
                    ui.label(RichText::new(keys).color(GOLD));
                    ui.label(*label);
                }
                ui.end_row();
            }
        });
        ui.separator();
        ui.label(faint(format!("Escape closes this, and {} brings it back.", keys(&[Help]))));
    });
}
