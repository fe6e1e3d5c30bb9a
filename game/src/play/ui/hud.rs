//! What is always on the screen: the toolbar, the target, notices, and the words of portal space.

use super::{
    Panel, Screen,
    theme::{self, GOLD, WARNING, corner, faint, plate},
};
use crate::{
    play::desktop::Pointer,
    play::status::{Command, Target, Whereabouts, whereabouts_text},
    settings::Action,
};
use egui::{Align2, Button, Color32, Context, FontId, Id, Label, LayerId, Order, ProgressBar, RichText, Ui, vec2};
use landfall_stream::WAIT_CUE;

pub fn show(context: &Context, screen: &mut Screen, open: Option<Action>) {
    corner("toolbar", Align2::CENTER_BOTTOM).interactable(true).show(context, |ui| toolbar(ui, screen, open));
    if let Some(target) = &screen.status.target {
        corner("target", Align2::CENTER_TOP).show(context, |ui| plate(ui, |ui| describe(ui, target)));
    }
    notices(context, screen);
    if screen.pointer == Pointer::Captured {
        let painter = context.layer_painter(LayerId::background());
        painter.circle(context.content_rect().center(), 2.0, Color32::WHITE, (1.0, Color32::BLACK));
    }
    portal_space(context, screen);
}

fn toolbar(ui: &mut Ui, screen: &mut Screen, open: Option<Action>) {
    plate(ui, |ui| {
        ui.horizontal(|ui| {
            for action in Panel::ACTIONS {
                let key = faint(screen.settings.keys.key(action).to_string());
                if ui.add(Button::selectable(open == Some(action), (key, action.label()))).clicked() {
                    screen.commands.push(Command::Act(action));
                }
            }
        })
    });
}

/// Painted upwards from the toolbar, newest first. An area would lag a frame behind each change of its height.
fn notices(context: &Context, screen: &mut Screen) {
    let (window, padding) = (context.content_rect(), vec2(8.0, 4.0));
    let painter = context.layer_painter(LayerId::new(Order::Tooltip, Id::unique("notices")));
    let mut foot = window.left_bottom() + vec2(theme::MARGIN + padding.x, -56.0);
    for notice in screen.notices.current().rev() {
        let (color, width) = (if notice.is_warning { WARNING } else { theme::TEXT }, window.width() - 40.0);
        let text = painter.layout(notice.text.clone(), FontId::proportional(14.0), color, width.clamp(100.0, 560.0));
        let area = Align2::LEFT_BOTTOM.anchor_size(foot, text.size());
        painter.rect_filled(area.expand2(padding), 6, theme::GLASS);
        painter.galley(area.min, text, color);
        foot.y -= area.height() + 3.0 * padding.y;
    }
}

fn describe(ui: &mut Ui, target: &Target) {
    ui.horizontal(|ui| {
        ui.colored_label(GOLD, &target.name);
        ui.label(faint(format!("{:.0} m", target.distance)));
    });
    if let Some(health) = target.health {
        ui.add(ProgressBar::new(health).desired_width(160.0).desired_height(6.0).fill(Color32::from_rgb(200, 60, 50)));
    }
}

fn portal_space(context: &Context, screen: &mut Screen) {
    let middle = corner("portal space", Align2::CENTER_CENTER);
    match &screen.status.whereabouts {
        Whereabouts::InPortal { is_slow: true, .. } => {
            middle.show(context, |ui| plate(ui, |ui| ui.add(Label::new(RichText::new(WAIT_CUE).size(20.0)).extend())));
        }
        Whereabouts::Stranded { to, missing } => {
            middle.interactable(true).show(context, |ui| {
                plate(ui, |ui| {
                    ui.set_width(340.0);
                    ui.label(RichText::new("The portal leads nowhere").size(20.0).color(WARNING));
                    ui.label(format!("You cannot reach {}: {missing}.", whereabouts_text(to)));
                    ui.horizontal(|ui| {
                        let way_back = screen.status.way_back.map(|_| Action::WayBack);
                        for action in way_back.into_iter().chain([Action::GoTo, Action::Map]) {
                            if ui
                                .button((faint(screen.settings.keys.key(action).to_string()), action.label()))
                                .clicked()
                            {
                                screen.commands.push(Command::Act(action));
                            }
                        }
                    });
                })
            });
        }
        Whereabouts::At(_) | Whereabouts::InPortal { .. } => {}
    }
}
