//! The list of what is nearby, which the shipped plugin keeps.

use super::{Screen, theme::faint};
use egui::{Grid, ScrollArea, TextEdit, Ui};
use landfall_space::Heading;
use landfall_world::NearbyObject;

const FINDS_MAX: usize = 50;
/// A search goes through thousands of objects, and a list that changed every frame could not be read.
const REFRESH_SECONDS: f64 = 0.5;

#[derive(Default)]
pub struct Search {
    query: String,
    finds: Vec<NearbyObject>,
    /// On egui's clock.
    stale_at: f64,
}

impl Search {
    pub fn show(&mut self, ui: &mut Ui, screen: &Screen) {
        let edit = TextEdit::singleline(&mut self.query).hint_text("Search by name, kind or model id");
        let now = ui.input(|input| input.time);
        if ui.add(edit.char_limit(100).desired_width(f32::INFINITY)).changed() || now >= self.stale_at {
            (self.finds, self.stale_at) = ((screen.search)(&self.query, FINDS_MAX), now + REFRESH_SECONDS);
        }
        if self.finds.is_empty() {
            ui.label(faint("Nothing nearby matches."));
        }
        ScrollArea::vertical().auto_shrink([false, true]).show(ui, |ui| {
            Grid::new("finds").striped(true).min_col_width(88.0).show(ui, |ui| {
                for find in &self.finds {
                    ui.label(find.name.as_deref().unwrap_or(find.kind));
                    ui.label(faint(find.model.to_string()));
                    ui.label(format!("{:.0} m {}", find.distance, compass_point(find.bearing)));
                    ui.end_row();
                }
            });
        });
    }
}

fn compass_point(bearing: Heading) -> &'static str {
    ["N", "NE", "E", "SE", "S", "SW", "W", "NW"][(bearing.degrees() / 45.0).round() as usize % 8]
}
