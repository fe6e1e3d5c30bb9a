//! The chat: the latest lines, and the box in which the player writes.

use super::{
    UiModel, text_box,
    theme::{self, GOLD, TEXT, with_background},
};
use crate::play::status::UiCommand;
use crate::terminal::on_one_line;
use egui::{Align2, Area, Color32, Context, Id, Label, Order, RichText, ScrollArea, TextEdit, vec2};
use landfall_host::{ChatKind, ChatLine, Connection};
use std::collections::VecDeque;

/// Rows to scroll back through. Each is laid out in every frame while the box is open.
const ROWS_MAX: usize = 200;
/// A longer row is cut, so that a server cannot make a frame slow.
const ROW_CHARS_MAX: usize = 600;
/// As much as a server passes on.
const TYPED_CHARS_MAX: usize = 255;
/// While the box is closed, this many rows show, each for this long.
const RECENT_ROWS: usize = 6;
const RECENT_SECONDS: f64 = 20.0;
const WIDTH: f32 = 440.0;

struct Row {
    text: String,
    color: Color32,
    /// In seconds on egui's clock.
    arrived: f64,
}

#[derive(Default)]
pub struct ChatLog {
    rows: VecDeque<Row>,
    /// How many of the connection's lines have been taken.
    taken: u64,
}

impl ChatLog {
    fn take_new_lines(&mut self, connection: &Connection, now: f64) {
        let (lines, count) = (connection.chat(), connection.chat_count());
        let new = (count - std::mem::replace(&mut self.taken, count)) as usize;
        for line in lines.range(lines.len().saturating_sub(new.min(ROWS_MAX))..) {
            for text in rows_of(line) {
                log::debug!("Chat: {text}");
                self.rows.push_back(Row { text, color: color(line.kind), arrived: now });
            }
            self.rows.drain(..self.rows.len().saturating_sub(ROWS_MAX));
        }
    }

    /// Shows the chat with its lower edge at `bottom`, and returns where its upper edge is. `typed` is the open box's text.
    pub fn show(&mut self, context: &Context, model: &mut UiModel, typed: Option<&mut String>, bottom: f32) -> f32 {
        let (now, window) = (context.input(|input| input.time), context.content_rect());
        self.take_new_lines(model.connection, now);
        // The clock starts again with each new device.
        let is_recent = |row: &&Row| (0.0..RECENT_SECONDS).contains(&(now - row.arrived));
        let recent = self.rows.iter().rev().take(RECENT_ROWS).take_while(is_recent).count();
        let shown = if typed.is_some() { self.rows.len() } else { recent };
        if typed.is_none() && shown == 0 {
            return bottom;
        }
        let area =
            Area::new(Id::unique("chat")).anchor(Align2::LEFT_BOTTOM, vec2(theme::MARGIN, bottom - window.bottom()));
        let area = area.order(Order::Middle).interactable(typed.is_some()).show(context, |ui| {
            with_background(ui, |ui| {
                ui.set_width(WIDTH.min(window.width() - 4.0 * theme::MARGIN).max(40.0));
                ui.spacing_mut().item_spacing.y = 2.0;
                let height = (0.35 * window.height()).max(20.0);
                let scroll = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
                scroll.auto_shrink([false, true]).stick_to_bottom(true).show(ui, |ui| {
                    for row in self.rows.range(self.rows.len() - shown..) {
                        ui.add(Label::new(RichText::new(&row.text).color(row.color)).wrap());
                    }
                });
                let Some(typed) = typed else { return };
                ui.add_space(3.0);
                let edit = TextEdit::singleline(typed).char_limit(TYPED_CHARS_MAX).desired_width(f32::INFINITY);
                let response =
                    text_box::show(ui, "chat box", edit.hint_text("Say something, /tell Name, text or @command"));
                if text_box::is_entered(&response) {
                    model.commands.push(UiCommand::Say(std::mem::take(typed)));
                }
            })
        });
        area.response.rect.top()
    }
}

/// A line as the player reads it. Control and direction characters are spelled out, and only a host's own line may break,
/// so that nobody can forge a line of someone else's.
fn rows_of(ChatLine { kind, speaker, text }: &ChatLine) -> Vec<String> {
    let cut = |row: &str| on_one_line(&String::from_iter(row.chars().take(ROW_CHARS_MAX)));
    match kind {
        _ if speaker.is_empty() => text.lines().filter(|row| !row.trim().is_empty()).take(ROWS_MAX).map(cut).collect(),
        ChatKind::Tell => vec![cut(&format!("{speaker} tells you: {text}"))],
        ChatKind::Emote => vec![cut(&format!("{speaker} {text}"))],
        ChatKind::Speech | ChatKind::Combat | ChatKind::System => vec![cut(&format!("{speaker}: {text}"))],
    }
}

fn color(kind: ChatKind) -> Color32 {
    match kind {
        ChatKind::Speech => TEXT,
        ChatKind::Tell => GOLD,
        ChatKind::Emote => Color32::from_rgb(190, 180, 230),
        ChatKind::Combat => theme::WARNING,
        ChatKind::System => theme::GOOD,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_others_write_stays_text() {
        let rows = |speaker: &str, text: &str| {
            rows_of(&ChatLine { kind: ChatKind::Tell, speaker: speaker.into(), text: text.into() })
        };
        assert_eq!(rows("Eve\u{202e}", "hi\nAnn: bye"), [r"Eve\u202e tells you: hi\u000aAnn: bye"]);
        assert_eq!(rows("", "Welcome\r\n\nto the \u{1b}world\n"), ["Welcome", r"to the \u001bworld"]);
        assert_eq!(rows("", &"x".repeat(60_000))[0].len(), ROW_CHARS_MAX);
    }
}
