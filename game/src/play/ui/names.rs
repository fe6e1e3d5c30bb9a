//! Names over the heads of those nearby, and over portals.

use super::{UiModel, backend::PinnedShape, theme};
use egui::{Align2, Color32, Context, FontId, LayerId, Rect, Shape, StrokeKind, epaint::RectShape, vec2};

/// A name that is covered by a nearer one moves up by at most this many rows, and is left out if it still is.
const ROWS_RAISED_MAX: u8 = 2;
/// Names fade from the first distance to the second, in metres, but stay legible.
const FADE: [f32; 2] = [15.0, 60.0];

pub fn shapes(context: &Context, model: &UiModel) -> Vec<PinnedShape> {
    let (window, painter) = (context.content_rect(), context.layer_painter(LayerId::background()));
    let (mut taken, mut shapes) = (Vec::<Rect>::new(), Vec::new());
    for tag in model.names {
        let is_target = model.status.target.as_ref().is_some_and(|target| target.id == Some(tag.id));
        let opacity = if is_target { 1.0 } else { egui::remap_clamp(tag.distance, FADE[0]..=FADE[1], 1.0..=0.85) };
        let color = theme::kind_color(tag.kind).gamma_multiply(opacity);
        let text = painter.layout_no_wrap(tag.name.clone(), FontId::proportional(13.0), Color32::PLACEHOLDER);
        let head = window.center() + vec2(tag.on_screen.x, -tag.on_screen.y) * window.size() / 2.0;
        let lowest = Align2::CENTER_BOTTOM.anchor_size(head - vec2(0.0, 6.0), text.size()).expand2(vec2(5.0, 1.0));
        let mut places =
            (0..=ROWS_RAISED_MAX).map(|row| lowest.translate(vec2(0.0, -f32::from(row) * (lowest.height() + 1.0))));
        let Some(area) = places.find(|area| !taken.iter().any(|other| other.intersects(*area))) else { continue };
        let (fill, outline) = (theme::BACKGROUND.gamma_multiply(opacity), (f32::from(is_target), color));
        let plate = RectShape::new(area, 4, fill, outline, StrokeKind::Outside);
        let shape = Shape::Vec(vec![plate.into(), Shape::galley(area.center() - text.size() / 2.0, text, color)]);
        shapes.push(PinnedShape { point: tag.head, on_screen: tag.on_screen, shape });
        taken.push(area);
    }
    shapes
}
