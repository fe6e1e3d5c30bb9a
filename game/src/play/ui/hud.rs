//! What is always on the screen: the toolbar, the target, notices, and the state of a slow or failed portal.

use super::{
    UiModel,
    theme::{self, GOLD, WARNING, anchored_area, faint, with_background},
};
use crate::{
    play::{
        status::{Location, Target, UiCommand},
        text::place_label,
        window::Pointer,
    },
    settings::Action,
};
use egui::{
    Align2, Button, Color32, Context, FontId, Id, Label, LayerId, Order, ProgressBar, RichText, Ui, pos2, vec2,
};
use landfall_stream::WAIT_MESSAGE;

const TOOLBAR_ACTIONS: [Action; 7] =
    [Action::Help, Action::GoTo, Action::Map, Action::Nearby, Action::Chat, Action::Settings, Action::LogIn];
/// In points, with the gap above it.
const TOOLBAR_HEIGHT: f32 = 38.0;
/// In a narrower window the toolbar leaves out its keys.
const TOOLBAR_KEYS_WIDTH: f32 = 720.0;

/// Returns the lower edge for what goes above the toolbar.
pub fn show(context: &Context, model: &mut UiModel, open: Option<Action>) -> f32 {
    anchored_area("toolbar", Align2::CENTER_BOTTOM).interactable(true).show(context, |ui| toolbar(ui, model, open));
    if let Some(target) = &model.status.target {
        anchored_area("target", Align2::CENTER_TOP).show(context, |ui| with_background(ui, |ui| describe(ui, target)));
    }
    if model.pointer == Pointer::Captured {
        let painter = context.layer_painter(LayerId::background());
        painter.circle(context.content_rect().center(), 2.0, Color32::WHITE, (1.0, Color32::BLACK));
    }
    portal_message(context, model);
    context.content_rect().bottom() - theme::MARGIN - TOOLBAR_HEIGHT
}

fn toolbar(ui: &mut Ui, model: &mut UiModel, open: Option<Action>) {
    with_background(ui, |ui| {
        ui.horizontal(|ui| {
            let has_keys = ui.ctx().content_rect().width() >= TOOLBAR_KEYS_WIDTH;
            for action in TOOLBAR_ACTIONS {
                let (is_open, label) = (open == Some(action), model.label(action));
                let button = match has_keys {
                    true => Button::selectable(is_open, (faint(model.key(action)), label)),
                    false => Button::selectable(is_open, label),
                };
                if model.allows(action) && ui.add(button).clicked() {
                    model.commands.push(UiCommand::Act(action));
                }
            }
        })
    });
}

/// Painted upwards from `bottom`, newest first. An egui `Area` would lag a frame behind each change of its height.
pub fn notices(context: &Context, model: &mut UiModel, bottom: f32) {
    let (window, padding) = (context.content_rect(), vec2(8.0, 4.0));
    let painter = context.layer_painter(LayerId::new(Order::Tooltip, Id::unique("notices")));
    let mut bottom = pos2(window.left() + theme::MARGIN + padding.x, bottom - 2.0 * padding.y);
    for notice in model.notices.current().rev() {
        let (color, width) = (if notice.is_warning { WARNING } else { theme::TEXT }, window.width() - 40.0);
        let text = painter.layout(notice.text.clone(), FontId::proportional(14.0), color, width.clamp(100.0, 560.0));
        let area = Align2::LEFT_BOTTOM.anchor_size(bottom, text.size());
        painter.rect_filled(area.expand2(padding), 6, theme::BACKGROUND);
        painter.galley(area.min, text, color);
        bottom.y -= area.height() + 3.0 * padding.y;
    }
}

fn describe(ui: &mut Ui, target: &Target) {
    ui.horizontal(|ui| {
        ui.colored_label(GOLD, &target.name);
        ui.label(faint(format!("{:.0} m", target.distance)));
        ui.label(faint(&target.detail).small());
    });
    if let Some(health) = target.health {
        ui.add(ProgressBar::new(health).desired_width(160.0).desired_height(6.0).fill(Color32::from_rgb(200, 60, 50)));
    }
}

fn portal_message(context: &Context, model: &mut UiModel) {
    let middle = anchored_area("portal message", Align2::CENTER_CENTER);
    match &model.status.location {
        Location::InPortal { is_slow: true, .. } => {
            middle.show(context, |ui| {
                with_background(ui, |ui| ui.add(Label::new(RichText::new(WAIT_MESSAGE).size(20.0)).extend()))
            });
        }
        Location::PortalFailed { to, missing } => {
            middle.interactable(true).show(context, |ui| {
                with_background(ui, |ui| {
                    ui.set_width(340.0);
                    ui.label(RichText::new("The portal leads nowhere").size(20.0).color(WARNING));
                    ui.label(format!("You cannot reach {}: {missing}.", place_label(to)));
                    ui.horizontal(|ui| {
                        let way_back = model.status.way_back.map(|_| Action::WayBack);
                        let ways_out = match model.mode.is_offline() {
                            true => way_back.into_iter().chain([Action::GoTo, Action::Map]).collect(),
                            false => vec![Action::Chat, Action::LogIn],
                        };
                        for action in ways_out {
                            if ui.button((faint(model.key(action)), model.label(action))).clicked() {
                                model.commands.push(UiCommand::Act(action));
                            }
                        }
                    });
                })
            });
        }
        Location::At(_) | Location::InPortal { .. } => {}
    }
}
