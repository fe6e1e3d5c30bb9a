//! The bars above the toolbar: health, stamina and mana, and the jump that is being charged.

use super::{UiModel, theme};
use egui::{Align2, Color32, Context, FontId, LayerId, Painter, Rect, StrokeKind, pos2, vec2};

const HEALTH: Color32 = Color32::from_rgb(186, 52, 48);
const STAMINA: Color32 = Color32::from_rgb(176, 128, 34);
const MANA: Color32 = Color32::from_rgb(52, 104, 196);
const BAR_WIDTH: f32 = 150.0;
const BAR_HEIGHT: f32 = 17.0;
const GAP: f32 = 6.0;

/// Shows them with their lower edge at `bottom`, and returns the lower edge for what goes above the vitals.
pub fn show(context: &Context, model: &UiModel, bottom: f32) -> f32 {
    let (window, painter) = (context.content_rect(), context.layer_painter(LayerId::background()));
    let width = BAR_WIDTH.min((window.width() - 2.0 * (theme::MARGIN + GAP)) / 3.0).max(1.0);
    let place = |column: f32, bottom: f32, height: f32| {
        Align2::CENTER_BOTTOM.anchor_size(pos2(window.center().x + column * (width + GAP), bottom), vec2(width, height))
    };
    let vitals = model.connection.vitals();
    let has_vitals = vitals.health.full > 0;
    let bars = [("Health", vitals.health, HEALTH), ("Stamina", vitals.stamina, STAMINA), ("Mana", vitals.mana, MANA)];
    for (column, (name, vital, color)) in [-1.0, 0.0, 1.0].into_iter().zip(bars).filter(|_| has_vitals) {
        let area = place(column, bottom, BAR_HEIGHT);
        bar(&painter, area, vital.now as f32 / vital.full.max(1) as f32, color);
        let text = format!("{name}  {} / {}", vital.now, vital.full);
        painter.text(area.center(), Align2::CENTER_CENTER, text, FontId::proportional(12.0), Color32::WHITE);
    }
    let top = if has_vitals { bottom - BAR_HEIGHT - GAP } else { bottom };
    if let Some(charge) = model.input.jump_charge() {
        bar(&painter, place(0.0, top, 8.0), charge, theme::GOLD);
    }
    top
}

fn bar(painter: &Painter, area: Rect, share: f32, color: Color32) {
    painter.rect_filled(area, 4, theme::BACKGROUND);
    painter.with_clip_rect(area.with_max_x(area.left() + area.width() * share.min(1.0))).rect_filled(area, 4, color);
    painter.rect_stroke(area, 4, (1.0, Color32::from_black_alpha(200)), StrokeKind::Outside);
}
