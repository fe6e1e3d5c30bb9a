//! The floor plan of the dungeon or building that the player is in, one level at a time.

use super::{
    UiModel,
    theme::{self, GOLD, GOOD, arrow, faint},
};
use crate::play::floor_plan::{FloorPlan, Room};
use egui::{Align, Button, Color32, Layout, Mesh, Pos2, Rect, Response, RichText, Sense, Stroke, Ui, Vec2, vec2};
use std::ops::RangeInclusive;

/// In points for each metre. A plan opens as large as fits, but a cottage does not fill the panel, and of a great dungeon
/// only as much shows as can be read.
const FIRST_SCALE: RangeInclusive<f32> = 3.0..=24.0;
const SCALE_MAX: f32 = 60.0;
const FLOOR: Color32 = Color32::from_rgb(58, 68, 98);
const STAIRS: Color32 = Color32::from_rgb(118, 98, 58);
const OTHER_LEVEL: Color32 = Color32::from_rgb(21, 25, 38);
pub const WALL: Color32 = Color32::from_rgb(196, 204, 226);

/// Each field is `None` until the player changes it, and the view follows them.
#[derive(Default)]
pub struct IndoorView {
    level: Option<usize>,
    /// In metres east and north.
    middle: Option<Pos2>,
    /// In points for each metre.
    scale: Option<f32>,
}

impl IndoorView {
    pub fn show(&mut self, ui: &mut Ui, plan: &FloorPlan, model: &UiModel) {
        let here = model.status.location.place();
        let (position, top) = (here.position(0.0).local, plan.levels.len().saturating_sub(1));
        let own_level = plan.level_at(position.z);
        let level = self.level.unwrap_or(own_level).min(top);
        let size = (ui.available_size() - vec2(0.0, 26.0)).max(Vec2::splat(50.0));
        let (response, painter) = ui.allocate_painter(size, Sense::drag());

        let area = response.rect;
        let corners = Vec::from_iter(plan.rooms.iter().flat_map(|room| room.bounds).map(|at| Pos2::new(at.x, at.y)));
        let player = Pos2::new(position.x, position.y);
        let bounds = Rect::from_points(&corners).union(Rect::from_pos(player)).expand(2.0);
        let (middle, scale) = self.pan_and_zoom(ui, &response, bounds, player);
        let on_screen = |at: glam::Vec2| area.center() + (Pos2::new(at.x, at.y) - middle) * scale;

        painter.rect_filled(area, 0, theme::VOID);
        let in_view = plan.rooms.iter().filter(|room| area.intersects(Rect::from_points(&room.bounds.map(on_screen))));
        let (rooms, others): (Vec<&Room>, _) = in_view.partition(|room| plan.levels_of(room).contains(&level));
        let mut floors = Mesh::default();
        let colored = rooms.iter().map(|&room| (room, if plan.levels_of(room).count() > 1 { STAIRS } else { FLOOR }));
        for (room, color) in others.into_iter().map(|room| (room, OTHER_LEVEL)).chain(colored) {
            room.floors.iter().for_each(|floor| fill(&mut floors, floor.iter().copied().map(on_screen), color));
        }
        painter.add(floors);
        let wall_width = (scale.x / 2.0).clamp(0.5, 1.5);
        for room in rooms {
            room.walls.iter().for_each(|wall| _ = painter.line_segment(wall.map(on_screen), (wall_width, WALL)));
            room.exits.iter().for_each(|exit| _ = painter.line_segment(exit.map(on_screen), (3.0, GOOD)));
        }
        for marker in model.status.markers.iter().filter(|it| plan.level_at(position.z + it.offset.z) == level) {
            let at = on_screen((position + marker.offset).truncate());
            painter.circle(at, 3.5, theme::kind_color(marker.kind), Stroke::new(1.0, Color32::BLACK));
        }
        if level == own_level {
            painter.add(arrow(on_screen(here.xy), here.heading.degrees()));
        } else {
            painter.circle_stroke(on_screen(here.xy), 5.0, (1.0, Color32::WHITE));
        }

        ui.horizontal(|ui| {
            if top > 0 {
                for (label, to) in [("Down", level.checked_sub(1)), ("Up", Some(level + 1).filter(|&to| to <= top))] {
                    if ui.add_enabled(to.is_some(), Button::new(label)).clicked() {
                        self.level = to.filter(|&to| to != own_level);
                    }
                }
                ui.label(RichText::new(format!("Level {} of {}", level + 1, top + 1)).color(GOLD));
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add(egui::Label::new(faint("Stairs are brown, exits green")).truncate())
            });
        });
    }

    /// Returns the point of the plan that is in the middle of the panel, and the scale. Its y is negative, as north is up.
    fn pan_and_zoom(&mut self, ui: &Ui, response: &Response, bounds: Rect, player: Pos2) -> (Pos2, Vec2) {
        let (area, north_up) = (response.rect, vec2(1.0, -1.0));
        let fitted = (area.size() / bounds.size()).min_elem().min(*FIRST_SCALE.end());
        let keep_in_bounds = |middle: Pos2, scale: f32| {
            Rect::from_center_size(bounds.center(), (bounds.size() - area.size() / scale).max(Vec2::ZERO)).clamp(middle)
        };
        let mut scale = self.scale.unwrap_or(*FIRST_SCALE.start()).max(fitted);
        let mut middle = keep_in_bounds(self.middle.unwrap_or(player), scale);
        let zoom = theme::wheel_zoom(ui);
        if let Some(pointer) = response.hover_pos().filter(|_| zoom != 1.0 || response.dragged()) {
            // The point under the pointer stays there.
            let pointed = middle + (pointer - response.drag_delta() - area.center()) * north_up / scale;
            scale = (scale * zoom).clamp(fitted, SCALE_MAX);
            middle = keep_in_bounds(pointed - (pointer - area.center()) * north_up / scale, scale);
            (self.middle, self.scale) = (Some(middle), Some(scale));
        }
        (middle, north_up * scale)
    }
}

/// Adds a convex polygon with hard edges, so that no seam shows between two.
fn fill(mesh: &mut Mesh, corners: impl Iterator<Item = Pos2>, color: Color32) {
    let first = mesh.vertices.len() as u32;
    corners.for_each(|corner| mesh.colored_vertex(corner, color));
    (first + 2..mesh.vertices.len() as u32).for_each(|corner| mesh.add_triangle(first, corner - 1, corner));
}
