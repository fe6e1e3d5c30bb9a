//! Turns what the player types into messages, and the server's messages into lines to read.

use std::collections::VecDeque;
use std::sync::Arc;

use landfall_protocol::{ClientMessage, ServerMessage};

use super::convert;
use crate::{CHAT_LINES_MAX, ChatKind, ChatLine, HostEvent};

const TYPED_LENGTH_MAX: usize = 1000;
/// A server's list of its commands is one line of several thousand characters.
const HEARD_LENGTH_MAX: usize = 16_384;

/// Why a line cannot be sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChatError {
    #[error("servers read only ASCII, which has no {0:?}")]
    NotAscii(char),
    #[error("a line of chat can have at most {TYPED_LENGTH_MAX} characters")]
    TooLong,
    #[error("a tell is written as /tell NAME, TEXT")]
    TellForm,
    #[error("nobody has sent you a tell to reply to")]
    NobodyToReplyTo,
}

/// Whether a line could be sent, whoever has sent tells by then.
pub fn check_chat(typed: &str) -> Result<(), ChatError> {
    parse(typed, Some("")).map(drop)
}

#[derive(Default)]
pub(super) struct Chat {
    /// Those that the client has not taken. It would keep no more than these either.
    lines: VecDeque<ChatLine>,
    last_teller: Option<Arc<str>>,
}

impl Chat {
    pub fn say(&mut self, typed: &str) -> Option<ClientMessage> {
        parse(typed, self.last_teller.as_deref()).unwrap_or_else(|error| {
            self.add(ChatKind::System, "", &format!("Not sent: {error}."));
            None
        })
    }

    pub fn receive(&mut self, message: &ServerMessage) {
        use ServerMessage as Sent;
        let blow = |is_critical: &bool| if *is_critical { "Critical hit! " } else { "" };
        let mut combat = |text: String| self.add(ChatKind::Combat, "", &text);
        match message {
            Sent::Hit { victim, damage, is_critical, .. } => {
                combat(format!("{}You hit {victim} for {damage}.", blow(is_critical)));
            }
            Sent::WasHit { attacker, damage, is_critical, .. } => {
                combat(format!("{}{attacker} hits you for {damage}.", blow(is_critical)));
            }
            Sent::Missed { victim } => combat(format!("You miss {victim}.")),
            Sent::Evaded { attacker } => combat(format!("{attacker} misses you.")),
            Sent::Killed { text } | Sent::Died { text } | Sent::PlayerKilled { text, .. } => combat(text.clone()),
            Sent::Speech { text, name, .. } | Sent::RangedSpeech { text, name, .. } => {
                self.add(ChatKind::Speech, name, text);
            }
            Sent::Told { text, name, .. } => {
                self.last_teller = Some(convert::name(name));
                self.add(ChatKind::Tell, name, text);
            }
            Sent::Emoted { name, text, .. } | Sent::Gestured { name, text, .. } => {
                self.add(ChatKind::Emote, name, text)
            }
            // The server's echo of our own tell.
            Sent::SystemText { text, kind: 4 } => self.add(ChatKind::Tell, "", text),
            Sent::SystemText { text, kind: 6 } => combat(text.clone()),
            Sent::SystemText { text, .. } | Sent::Notice { text } | Sent::Popup { text } => {
                self.add(ChatKind::System, "", text);
            }
            Sent::Refusal { error } | Sent::UseDone { error } => self.refuse(*error, ""),
            Sent::RefusalWithText { error, text } => self.refuse(*error, text),
            _ => {}
        }
    }

    pub fn take_events(&mut self, events: &mut impl Extend<HostEvent>) {
        events.extend(self.lines.drain(..).map(HostEvent::Chat));
    }

    /// Servers send only a number, and `detail` for some.
    fn refuse(&mut self, error: u32, detail: &str) {
        let words = match error {
            // No error; a completed portal; a cancelled action; and joining and leaving chat rooms, which we do not show.
            0 | 0x3C | 0x36 | 0x51B..=0x51D => return,
            0x1D => "You are too busy.",
            0x29 => "That cannot be moved.",
            0x3D => "You have charged too far.",
            0x4A7 => "You have only just come through a portal.",
            0x4EB => "You cannot do that in the air.",
            0x52B => "No player of that name is here.",
            _ => &format!("The server refuses that (error {error:#X}). {detail}"),
        };
        self.add(ChatKind::System, "", words);
    }

    fn add(&mut self, kind: ChatKind, speaker: &str, text: &str) {
        if self.lines.len() == CHAT_LINES_MAX {
            self.lines.pop_front();
        }
        let text = String::from_iter(text.trim_end().chars().take(HEARD_LENGTH_MAX));
        self.lines.push_back(ChatLine { kind, speaker: convert::name(speaker), text: text.into() });
    }
}

/// A command begins with `/` or `@`. Those that are not the client's own are the server's, which knows only `@`.
fn parse(typed: &str, last_teller: Option<&str>) -> Result<Option<ClientMessage>, ChatError> {
    // Text that is pasted often has typographic punctuation, which has a plain form.
    let plain = typed.trim().chars().map(|character| match character {
        '\u{2018}' | '\u{2019}' => Ok('\''),
        '\u{201C}' | '\u{201D}' => Ok('"'),
        '\u{2013}' | '\u{2014}' => Ok('-'),
        _ if character.is_whitespace() => Ok(' '),
        ' '..='~' => Ok(character),
        _ => Err(ChatError::NotAscii(character)),
    });
    let text = plain.collect::<Result<String, _>>()?;
    if text.len() > TYPED_LENGTH_MAX {
        return Err(ChatError::TooLong);
    }
    let Some(command) = text.strip_prefix(['/', '@']) else {
        return Ok((!text.is_empty()).then_some(ClientMessage::Say { text }));
    };
    let (word, rest) = command.split_once(' ').map_or((command, ""), |(word, rest)| (word, rest.trim()));
    let tell =
        |name: &str, text: &str| ClientMessage::Tell { text: text.trim().to_owned(), name: name.trim().to_owned() };
    Ok(Some(match &*word.to_ascii_lowercase() {
        "tell" | "t" => {
            let parts = rest.split_once(',').filter(|(name, text)| !name.is_empty() && !text.is_empty());
            parts.map(|(name, text)| tell(name, text)).ok_or(ChatError::TellForm)?
        }
        "reply" | "r" | "emote" | "e" | "me" if rest.is_empty() => return Ok(None),
        "reply" | "r" => tell(last_teller.ok_or(ChatError::NobodyToReplyTo)?, rest),
        "emote" | "e" | "me" => ClientMessage::Emote { text: rest.to_owned() },
        _ => ClientMessage::Say { text: format!("@{command}") },
    }))
}
