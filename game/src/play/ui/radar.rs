//! The radar, which turns with the player, and beneath it the place and the connection's quality.

use super::{
    UiModel,
    indoor_map::WALL,
    theme::{self, BACKGROUND, BORDER, FAINT, GOLD, anchored_area, arrow},
};
use crate::play::input::Movement;
use egui::{Align2, Color32, Context, FontId, Rect, Sense, Stroke, emath::Rot2, vec2};
use landfall_host::Quality;
use landfall_runtime::RADAR_RANGE;
use std::time::Duration;

const RADIUS: f32 = 58.0;
/// The compass letters lie between the markers and the rim.
const RIM: f32 = 13.0;
/// In metres. Indoors the radar reaches less far, so that rooms can be told apart.
const INDOOR_RANGE: f32 = 25.0;
/// A server says something at least every two seconds.
const SILENCE_MAX: Duration = Duration::from_secs(3);
/// Past either of these, play feels slow.
const GOOD_ROUND_TRIP_MAX: Duration = Duration::from_millis(250);
const GOOD_LOSS_MAX: f32 = 0.02;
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
        let range = if place.cell.is_indoors() { INDOOR_RANGE } else { RADAR_RANGE };
        let on_radar = |offset: glam::Vec2| center + turn * vec2(offset.x, -offset.y) * (RADIUS - RIM) / range;
        if let Some(plan) = &model.status.floor_plan {
            let level = plan.level_at(place.position(0.0).local.z);
            let is_near = |[low, high]: [glam::Vec2; 2]| place.xy.clamp(low, high).distance(place.xy) < range;
            for room in plan.rooms.iter().filter(|room| is_near(room.bounds) && plan.levels_of(room).contains(&level)) {
                for (lines, color) in [(&room.walls, WALL.gamma_multiply(0.7)), (&room.exits, theme::GOOD)] {
                    let inside = lines.iter().filter_map(|line| within(line.map(|end| end - place.xy), range));
                    inside.for_each(|line| _ = painter.line_segment(line.map(on_radar), (1.2, color)));
                }
            }
        }
        for marker in model.status.markers.iter().filter(|marker| marker.offset.length() <= range) {
            let at = on_radar(marker.offset.truncate());
            painter.circle_filled(at, 2.5, theme::kind_color(marker.kind));
            if model.status.target.as_ref().is_some_and(|target| target.id == Some(marker.id)) {
                painter.circle_stroke(at, 5.0, Stroke::new(1.0, Color32::WHITE));
            }
        }

        painter.add(arrow(center, 0.0));

        let speed = model.settings.interface.flight_speed;
        let pace = match (model.input.movement, place.height) {
            (Movement::Flying, Some(height)) => Some(format!("Flying at {height:.0} m, {speed:.0} m/s")),
            _ => model.input.is_autorunning.then(|| "Autorun".to_owned()),
        };
        let lines = [Some(model.status.place_name()), pace].into_iter().flatten().map(|text| (text, theme::TEXT));
        let lines = lines.chain(model.mode.server().map(|server| quality(server.status.quality)));
        for (line, (text, color)) in (1_u8..).zip(lines) {
            let text = painter.layout_no_wrap(text, FontId::proportional(14.0), color);
            let at =
                Rect::from_center_size(center + vec2(0.0, RADIUS - 4.0 + f32::from(line) * LINE_HEIGHT), text.size());
            // A long name keeps clear of the window's edge.
            let at = at.translate(vec2((area.right() - 5.0 - at.right()).min(0.0), 0.0));
            let painter = context.layer_painter(ui.layer_id());
            painter.rect_filled(at.expand2(vec2(5.0, 1.0)), 4, BACKGROUND);
            painter.galley(at.min, text, color);
        }
    });
}

fn quality(Quality { round_trip, silence, loss }: Quality) -> (String, Color32) {
    if silence > SILENCE_MAX {
        return (format!("No answer for {} s", silence.as_secs()), theme::WARNING);
    }
    let delay = round_trip.map_or("Connected".into(), |time| format!("{} ms", time.as_millis()));
    let is_good = round_trip <= Some(GOOD_ROUND_TRIP_MAX) && loss <= GOOD_LOSS_MAX;
    (format!("{delay}, {:.0}% lost", 100.0 * loss), if is_good { theme::GOOD } else { GOLD })
}

/// The part of a line that is within `radius` of the origin.
fn within([from, to]: [glam::Vec2; 2], radius: f32) -> Option<[glam::Vec2; 2]> {
    let (direction, length) = (to - from).normalize_and_length();
    let nearest = -from.dot(direction);
    let half_chord = (radius * radius - (from + direction * nearest).length_squared()).max(0.0).sqrt();
    let (start, end) = ((nearest - half_chord).max(0.0), (nearest + half_chord).min(length));
    (start < end).then(|| [start, end].map(|along| from + direction * along))
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::vec2;

    #[test]
    fn a_wall_is_cut_at_the_rim() {
        let cut = |from, to| within([vec2(from, 3.0), vec2(to, 3.0)], 5.0).map(|line| line.map(|end| end.x));
        assert_eq!([cut(-9.0, 9.0), cut(1.0, 2.0), cut(5.0, 9.0)], [Some([-4.0, 4.0]), Some([1.0, 2.0]), None]);
        assert_eq!(within([vec2(-9.0, 6.0), vec2(9.0, 6.0)], 5.0), None);
    }
}
