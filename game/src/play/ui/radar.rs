//! The radar, which turns with the player, and the coordinates beneath it.

use super::{
    UiModel,
    theme::{self, BACKGROUND, BORDER, FAINT, GOLD, PORTAL, anchored_area, arrow},
};
use crate::play::{input::Movement, status::place_label};
use egui::{Align2, Color32, Context, FontId, Rect, Sense, Stroke, emath::Rot2, vec2};
use landfall_runtime::RADAR_RANGE;
use landfall_world::LiveKind;

const RADIUS: f32 = 58.0;
/// The compass letters lie between the markers and the rim.
const RIM: f32 = 13.0;
const LINE_HEIGHT: f32 = 18.0;

pub fn show(context: &Context, model: &UiModel) {
    let Some(place) = model.status.location.standing() else { return };
    anchored_area("radar", Align2::RIGHT_TOP).show(context, |ui| {
        let (area, _) =
            ui.allocate_exact_size(vec2(2.0 * RADIUS + 20.0, 2.0 * RADIUS + 3.0 * LINE_HEIGHT), Sense::hover());
        let (painter, center) = (ui.painter(), area.center_top() + vec2(0.0, RADIUS));
        let turn = Rot2::from_angle(-place.heading.degrees().to_radians());
        painter.circle(center, RADIUS, BACKGROUND, Stroke::new(1.0, BORDER));
        painter.circle_stroke(center, RADIUS - RIM, Stroke::new(1.0, BORDER));
        for (letter, direction) in [("N", (0.0, -1.0)), ("E", (1.0, 0.0)), ("S", (0.0, 1.0)), ("W", (-1.0, 0.0))] {
            let at = center + turn * egui::Vec2::from(direction) * (RADIUS - RIM / 2.0);
            painter.text(
                at,
                Align2::CENTER_CENTER,
                letter,
                FontId::proportional(11.0),
                if letter == "N" { GOLD } else { FAINT },
            );
        }
        painter.add(arrow(center, 0.0));
        for marker in &model.status.markers {
            let at = center + turn * vec2(marker.offset.x, -marker.offset.y) * (RADIUS - RIM) / RADAR_RANGE;
            painter.circle_filled(at, 2.5, if marker.kind == LiveKind::Portal { PORTAL } else { GOLD });
            if model.status.target.as_ref().is_some_and(|target| target.id == Some(marker.id)) {
                painter.circle_stroke(at, 5.0, Stroke::new(1.0, Color32::WHITE));
            }
        }

        let altitude = place
            .height
            .filter(|_| model.movement == Movement::Flying)
            .map(|height| format!("Flying at {height:.0} m"));
        for (line, text) in (1_u8..).zip([place_label(&place)].into_iter().chain(altitude)) {
            let text = painter.layout_no_wrap(text, FontId::proportional(14.0), theme::TEXT);
            let at =
                Rect::from_center_size(center + vec2(0.0, RADIUS - 4.0 + f32::from(line) * LINE_HEIGHT), text.size());
            painter.rect_filled(at.expand2(vec2(5.0, 1.0)), 4, BACKGROUND);
            painter.galley(at.min, text, theme::TEXT);
        }
    });
}
