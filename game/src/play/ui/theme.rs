//! Colours, and the shapes that every part of the interface is made of.

use egui::{
    Align2, Area, Color32, Context, Frame, Id, Order, Pos2, RichText, Shape, Stroke, TextStyle, Theme, Ui, Vec2,
};
use landfall_space::LiveKind;

pub const GOLD: Color32 = Color32::from_rgb(236, 196, 110);
pub const PORTAL: Color32 = Color32::from_rgb(208, 164, 255);
pub const WARNING: Color32 = Color32::from_rgb(255, 150, 120);
pub const GOOD: Color32 = Color32::from_rgb(140, 214, 150);
pub const TEXT: Color32 = Color32::from_rgb(226, 228, 234);
pub const FAINT: Color32 = Color32::from_rgb(150, 156, 172);
pub const BACKGROUND: Color32 = Color32::from_rgba_premultiplied(10, 13, 22, 200);
/// What a map shows where there is nothing.
pub const VOID: Color32 = Color32::from_rgb(8, 10, 16);
pub const BORDER: Color32 = Color32::from_rgb(70, 78, 100);
/// Between the window's edge and what is anchored to it.
pub const MARGIN: f32 = 10.0;

pub fn apply(context: &Context) {
    context.set_theme(Theme::Dark);
    context.options_mut(|options| options.zoom_with_keyboard = false);
    context.global_style_mut(|style| {
        for (text, size) in [(TextStyle::Body, 14.0), (TextStyle::Button, 14.0), (TextStyle::Small, 11.0)] {
            style.text_styles.entry(text).and_modify(|font| font.size = size);
        }
        style.spacing.item_spacing = Vec2::new(8.0, 5.0);
        style.spacing.button_padding = Vec2::new(7.0, 2.0);
        style.spacing.slider_width = 150.0;
        style.spacing.scroll = egui::style::ScrollStyle::solid();
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        visuals.window_fill = Color32::from_rgba_premultiplied(16, 20, 32, 245);
        visuals.window_stroke = Stroke::new(1.0, BORDER);
        visuals.selection.bg_fill = Color32::from_rgb(104, 80, 32);
        visuals.selection.stroke.color = GOLD;
        visuals.widgets.noninteractive.fg_stroke.color = TEXT;
        visuals.widgets.inactive.fg_stroke.color = TEXT;
        visuals.widgets.inactive.bg_fill = Color32::from_rgb(48, 55, 76);
        visuals.widgets.inactive.weak_bg_fill = Color32::from_rgb(40, 46, 64);
    });
}

/// Of a live object's name and of its mark on the radar.
pub fn kind_color(kind: LiveKind) -> Color32 {
    match kind {
        LiveKind::Creature => GOLD,
        LiveKind::Portal => PORTAL,
        LiveKind::OtherPlayer => Color32::from_rgb(130, 200, 255),
        _ => Color32::from_rgb(190, 196, 208),
    }
}

/// What the wheel or a pinch multiplies a map's zoom by in this frame.
pub fn wheel_zoom(ui: &Ui) -> f32 {
    ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y / 120.0).exp())
}

/// An area that is fixed to the window's edge or middle, beneath the panels. Clicks pass through it to the world.
pub fn anchored_area(name: &'static str, anchor: Align2) -> Area {
    Area::new(Id::unique(name)).anchor(anchor, -anchor.to_sign() * MARGIN).order(Order::Background).interactable(false)
}

/// Shows `content` on a dark, rounded background.
pub fn with_background<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    Frame::new().fill(BACKGROUND).corner_radius(6).inner_margin(Vec2::new(8.0, 5.0)).show(ui, content).inner
}

pub fn faint(text: impl Into<String>) -> RichText {
    RichText::new(text).color(FAINT)
}

/// The player's mark, pointing `degrees` clockwise from the top of the screen.
pub fn arrow(at: Pos2, degrees: f32) -> Shape {
    let turn = egui::emath::Rot2::from_angle(degrees.to_radians());
    let corners = [(0.0, -8.0), (5.0, 6.0), (-5.0, 6.0)].map(|corner| at + turn * Vec2::from(corner));
    Shape::convex_polygon(corners.into(), Color32::WHITE, Stroke::new(1.0, Color32::BLACK))
}
