//! The list of what is nearby, which the `Nearby` plugin keeps.

use super::{UiModel, text_box, theme::faint};
use crate::play::text::short_name;
use egui::{Grid, ScrollArea, TextEdit, Ui};
use landfall_space::Heading;
use landfall_world::NearbyObject;

const RESULTS_MAX: usize = 50;
/// A search goes through thousands of objects, and a list that changed every frame could not be read.
const REFRESH_SECONDS: f64 = 0.5;

#[derive(Default)]
pub struct Search {
    query: String,
    results: Vec<NearbyObject>,
    /// In seconds on egui's clock.
    refresh_at: f64,
}

impl Search {
    pub fn show(&mut self, ui: &mut Ui, model: &UiModel) {
        let edit = TextEdit::singleline(&mut self.query).hint_text("Search by name, kind or model id");
        let response = text_box::show(ui, "search nearby", edit.char_limit(100).desired_width(f32::INFINITY));
        let now = ui.input(|input| input.time);
        if response.changed() || now >= self.refresh_at {
            (self.results, self.refresh_at) = ((model.search)(&self.query, RESULTS_MAX), now + REFRESH_SECONDS);
        }
        if self.results.is_empty() {
            ui.label(faint("Nothing nearby matches."));
        }
        ScrollArea::vertical().auto_shrink([false, true]).show(ui, |ui| {
            Grid::new("results").striped(true).min_col_width(88.0).show(ui, |ui| {
                for object in &self.results {
                    ui.label(short_name(object.name.as_deref().unwrap_or(object.kind.name())));
                    ui.label(faint(object.model.to_string()));
                    ui.label(format!("{:.0} m {}", object.distance, compass_point(object.bearing)));
                    ui.end_row();
                }
            });
        });
    }
}

fn compass_point(bearing: Heading) -> &'static str {
    ["N", "NE", "E", "SE", "S", "SW", "W", "NW"][(bearing.degrees() / 45.0).round() as usize % 8]
}
