//! The map panel, which shows the floor plan indoors and the world otherwise.

use super::{
    UiModel,
    indoor_map::IndoorView,
    world_map::{MapTextures, WorldView},
};
use egui::Ui;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    /// Outdoors there is none, and the world shows.
    #[default]
    FloorPlan,
    World,
}

#[derive(Default)]
pub struct MapPanel {
    tab: Tab,
    indoors: IndoorView,
    world: WorldView,
}

impl MapPanel {
    pub fn show(&mut self, ui: &mut Ui, textures: &mut Option<MapTextures>, model: &mut UiModel) {
        if let Some(plan) = &model.status.floor_plan {
            ui.horizontal(|ui| {
                ui.selectable_value(&mut self.tab, Tab::FloorPlan, &plan.name);
                ui.selectable_value(&mut self.tab, Tab::World, "World");
            });
            if self.tab == Tab::FloorPlan {
                return self.indoors.show(ui, plan, model);
            }
        }
        self.world.show(ui, textures.get_or_insert_with(|| MapTextures::new(model)), model);
    }
}
