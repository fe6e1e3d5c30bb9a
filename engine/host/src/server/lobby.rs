//! The phases of a session: the check of the files, the list of characters, entering the world and leaving it.

use std::sync::Arc;
use std::time::Duration;

use landfall_protocol::{self as protocol, ClientMessage, DatIteration, NewCharacter, ServerMessage};
use landfall_space::LiveId;

use super::convert::{line, name};
use super::status::{Character, Failure, Phase, Refusal, ServerStatus};

const ENGLISH: u32 = 1;
const CHARACTERS_MAX: usize = 256;
const NAME_LENGTH_MAX: usize = 32;
/// A server that keeps the connection alive but does not answer a request in this time never will.
const ANSWER_WAIT: Duration = Duration::from_secs(45);
/// A character stays in the world for some seconds after its player has gone.
const REENTRY_WAIT: Duration = Duration::from_secs(10);
const REENTRIES_MAX: u8 = 3;

/// The skills that a new character is trained in. A server whose world lacks one refuses the set, and gets the next.
/// The first has the six that the game gave everyone, and heavy weapons. The second has jump, run and heavy weapons.
const SKILL_SETS: [&[usize]; 3] = [&[14, 15, 22, 24, 36, 40, 44], &[22, 24, 44], &[]];

/// The results in [`ServerMessage::CharacterCreated`].
mod creation {
    pub const DONE: u32 = 1;
    pub const BAD_HERITAGE: u32 = 2;
    pub const NAME_TAKEN: u32 = 3;
    pub const NAME_FORBIDDEN: u32 = 4;
    pub const BAD_ATTRIBUTES_OR_SKILLS: u32 = 5;
}

/// The codes in [`ServerMessage::CharacterError`].
mod code {
    pub const ACCOUNT_IN_USE: u32 = 0x01;
    pub const NOT_SAVED: u32 = 0x03;
    pub const SHUTTING_DOWN: u32 = 0x04;
    pub const BAD_ACCOUNT: u32 = 0x09;
    pub const NO_ACCOUNT: u32 = 0x0A;
    pub const STILL_IN_WORLD: u32 = 0x0D;
    pub const SERVER_FULL: u32 = 0x15;
}

/// The character that enters the world without being asked for again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CharacterChoice {
    /// In any letter case. `None` is the one that was played last.
    pub name: Option<String>,
    /// Makes the character if the account lacks it.
    pub create: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sex {
    #[default]
    Male = 1,
    Female = 2,
}

/// What a player asks for outside the world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Enter(LiveId),
    Create(String, Sex),
    LogOff,
    Disconnect,
}

enum State {
    Connecting,
    /// The server's verdict on the files and its list of characters come in either order.
    CheckingFiles {
        are_accepted: bool,
        has_list: bool,
    },
    Choosing,
    Creating {
        name: String,
        sex: Sex,
        skill_set: usize,
    },
    /// The chosen character was still in the world.
    WaitingToReenter(LiveId),
    AskingToEnter(LiveId),
    Entering(LiveId),
    InWorld,
    LoggingOff,
    Closed,
    Failed(Failure),
}

pub(super) struct Lobby {
    state: State,
    state_since: Duration,
    versions: Vec<DatIteration>,
    /// It is dropped once it has entered the world or been refused.
    choice: Option<CharacterChoice>,
    reentries: u8,
    /// As the server spells it.
    account: String,
    server_name: Arc<str>,
    characters: Arc<[Character]>,
    slots: u32,
    character: Option<Arc<str>>,
    refusal: Option<Refusal>,
}

impl Lobby {
    pub fn new(choice: Option<CharacterChoice>, versions: Vec<DatIteration>) -> Self {
        Self {
            state: State::Connecting,
            state_since: Duration::ZERO,
            versions,
            choice,
            reentries: 0,
            account: String::new(),
            server_name: Arc::default(),
            characters: Arc::default(),
            slots: 0,
            character: None,
            refusal: None,
        }
    }

    pub fn phase(&self) -> Phase {
        match &self.state {
            State::Connecting => Phase::Connecting,
            State::CheckingFiles { .. } => Phase::CheckingFiles,
            State::Choosing => Phase::Choosing,
            State::Creating { .. } => Phase::Creating,
            State::WaitingToReenter(_) | State::AskingToEnter(_) | State::Entering(_) => Phase::Entering,
            State::InWorld => Phase::InWorld,
            State::LoggingOff => Phase::LoggingOff,
            State::Closed => Phase::Closed,
            State::Failed(failure) => Phase::Failed(failure.clone()),
        }
    }

    /// All but the transport's part.
    pub fn status(&self) -> ServerStatus {
        ServerStatus {
            phase: self.phase(),
            server_name: self.server_name.clone(),
            characters: self.characters.clone(),
            slots: self.slots,
            character: self.character.clone(),
            refusal: self.refusal.clone(),
            ..ServerStatus::default()
        }
    }

    /// Whether the server's messages about the world concern us.
    pub fn has_world(&self) -> bool {
        matches!(self.state, State::Entering(_) | State::InWorld | State::LoggingOff)
    }

    /// The transport's handshake is over.
    pub fn connected(&mut self, now: Duration) {
        if matches!(self.state, State::Connecting) {
            self.set_state(now, State::CheckingFiles { are_accepted: false, has_list: false });
        }
    }

    /// The server has said where the character stands.
    pub fn placed(&mut self, now: Duration) {
        if matches!(self.state, State::Entering(_)) {
            self.choice = None;
            self.set_state(now, State::InWorld);
        }
    }

    pub fn log_in_again(&mut self) {
        self.state = State::Connecting;
    }

    /// The first cause is kept.
    pub fn fail(&mut self, failure: Failure) {
        if !self.phase().is_over() {
            self.state = State::Failed(failure);
        }
    }

    pub fn request(&mut self, now: Duration, request: Request, out: &mut Vec<ClientMessage>) {
        match (&self.state, request) {
            (State::Choosing, Request::Enter(character)) => self.enter(now, character, out),
            (State::Choosing, Request::Create(name, sex)) => self.create(now, name.trim().to_owned(), sex, 0, out),
            (State::InWorld, Request::LogOff) => {
                out.push(ClientMessage::LogOff { character: None });
                self.set_state(now, State::LoggingOff);
            }
            (State::Failed(_), Request::Disconnect) => {}
            (_, Request::Disconnect) => self.state = State::Closed,
            _ => {}
        }
    }

    pub fn tick(&mut self, now: Duration, out: &mut Vec<ClientMessage>) {
        let waited = now.saturating_sub(self.state_since);
        match self.state {
            State::WaitingToReenter(character) if waited >= REENTRY_WAIT => self.enter(now, character, out),
            _ if waited < ANSWER_WAIT => {}
            State::CheckingFiles { .. } => self.fail(Failure::Stalled("accepted the files and listed the characters")),
            State::Creating { .. } => self.refuse(now, Refusal::NoAnswer),
            State::AskingToEnter(_) | State::Entering(_) => self.fail(Failure::Stalled("let the character in")),
            _ => {}
        }
    }

    /// Hands back a message that is not about the session's phases.
    pub fn receive(
        &mut self,
        now: Duration,
        message: ServerMessage,
        out: &mut Vec<ClientMessage>,
    ) -> Option<ServerMessage> {
        match message {
            ServerMessage::DddInterrogation { .. } => {
                self.connected(now);
                out.push(ClientMessage::DddResponse { language: ENGLISH, files: self.versions.clone() });
            }
            ServerMessage::DddEnd => self.finish_check(now, true, false, out),
            ServerMessage::DddBegin { .. } => self.fail(Failure::FilesOlder),
            ServerMessage::CharacterList(list) => {
                self.characters = list.characters.iter().take(CHARACTERS_MAX).map(character).collect();
                (self.account, self.slots) = (list.account, list.slots);
                self.finish_check(now, false, true, out);
            }
            ServerMessage::ServerName { name: text, .. } => self.server_name = name(&text),
            ServerMessage::CharacterCreated { result, character } => self.created(now, result, character, out),
            ServerMessage::EnterReady => {
                if let State::AskingToEnter(character) = self.state {
                    out.push(ClientMessage::EnterWorld { character, account: self.account.clone() });
                    self.set_state(now, State::Entering(character));
                }
            }
            ServerMessage::LoggedOff => match self.state {
                State::LoggingOff => self.return_to_list(now),
                State::Entering(_) | State::InWorld => self.refuse(now, Refusal::LoggedOff),
                _ => {}
            },
            ServerMessage::CharacterError { error } => self.character_error(now, error),
            ServerMessage::Booted { reason } => self.fail(match self.state {
                State::CheckingFiles { are_accepted: false, has_list: true } => {
                    Failure::FilesRefused { reason: continuation(reason) }
                }
                _ => Failure::Booted { reason: continuation(reason) },
            }),
            ServerMessage::Banned { seconds_left, reason } => {
                self.fail(Failure::Banned {
                    left: Duration::from_secs(seconds_left.into()),
                    reason: continuation(reason),
                });
            }
            other => return Some(other),
        }
        None
    }

    fn finish_check(&mut self, now: Duration, accepts: bool, lists: bool, out: &mut Vec<ClientMessage>) {
        self.connected(now);
        let State::CheckingFiles { are_accepted, has_list } = &mut self.state else { return };
        (*are_accepted, *has_list) = (*are_accepted || accepts, *has_list || lists);
        if *are_accepted && *has_list {
            self.return_to_list(now);
            self.follow_choice(now, out);
        }
    }

    fn follow_choice(&mut self, now: Duration, out: &mut Vec<ClientMessage>) {
        let Some(CharacterChoice { name, create }) = self.choice.clone() else { return };
        let is_chosen = |character: &&Character| match &name {
            Some(name) => without_staff_mark(&character.name).eq_ignore_ascii_case(without_staff_mark(name)),
            None => !character.is_being_deleted,
        };
        match (self.characters.iter().find(is_chosen), name) {
            (Some(character), _) => self.enter(now, character.id, out),
            (None, Some(name)) if create => self.create(now, name.trim().to_owned(), Sex::default(), 0, out),
            (None, Some(name)) => {
                let others = self.characters.iter().map(|character| character.name.clone()).collect();
                self.refuse(now, Refusal::NoSuchCharacter { name, others });
            }
            (None, None) => self.refuse(now, Refusal::NoCharacters),
        }
    }

    fn enter(&mut self, now: Duration, id: LiveId, out: &mut Vec<ClientMessage>) {
        self.character = self.characters.iter().find(|each| each.id == id).map(|each| each.name.clone());
        self.refusal = None;
        out.push(ClientMessage::EnterRequest);
        self.set_state(now, State::AskingToEnter(id));
    }

    fn create(&mut self, now: Duration, name: String, sex: Sex, skill_set: usize, out: &mut Vec<ClientMessage>) {
        if !(1..=NAME_LENGTH_MAX).contains(&name.len()) || !name.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return self.refuse(now, Refusal::NameUnreadable);
        }
        if self.characters.len() >= CHARACTERS_MAX.min(self.slots as usize) {
            return self.refuse(now, Refusal::NoSlot);
        }
        let character = Box::new(new_character(&name, sex, SKILL_SETS[skill_set]));
        out.push(ClientMessage::CharacterCreate { account: self.account.clone(), character });
        self.refusal = None;
        self.set_state(now, State::Creating { name, sex, skill_set });
    }

    fn created(&mut self, now: Duration, result: u32, made: Option<protocol::Character>, out: &mut Vec<ClientMessage>) {
        // A server may say twice that a name is taken.
        let State::Creating { name, sex, skill_set } = &self.state else { return };
        match (result, made) {
            (creation::DONE, Some(made)) => {
                // No new list follows.
                self.characters = self.characters.iter().cloned().chain([character(&made)]).collect();
                self.return_to_list(now);
                if self.choice.is_some() {
                    self.enter(now, made.id, out);
                }
            }
            (creation::NAME_TAKEN, _) => self.refuse(now, Refusal::NameTaken),
            (creation::NAME_FORBIDDEN, _) => self.refuse(now, Refusal::NameForbidden),
            (creation::BAD_ATTRIBUTES_OR_SKILLS, _) if skill_set + 1 < SKILL_SETS.len() => {
                self.create(now, name.clone(), *sex, skill_set + 1, out)
            }
            (creation::BAD_HERITAGE | creation::BAD_ATTRIBUTES_OR_SKILLS, _) => {
                self.refuse(now, Refusal::ChoicesRefused)
            }
            _ => self.refuse(now, Refusal::NotCreated(result)),
        }
    }

    fn character_error(&mut self, now: Duration, error: u32) {
        let is_logging_in = matches!(self.state, State::Connecting | State::CheckingFiles { has_list: false, .. });
        let entering = match self.state {
            State::AskingToEnter(character) | State::Entering(character) => Some(character),
            _ => None,
        };
        match (error, entering) {
            (code::ACCOUNT_IN_USE, _) if is_logging_in => self.fail(Failure::AccountInUse),
            (code::ACCOUNT_IN_USE, _) => self.fail(Failure::AccountTakenOver),
            (code::NOT_SAVED, _) => self.fail(Failure::NotSaved),
            (code::SHUTTING_DOWN, _) => self.fail(Failure::ShuttingDown),
            (code::BAD_ACCOUNT, _) => self.fail(Failure::BadAccount),
            (code::NO_ACCOUNT, _) => self.fail(Failure::NoAccount),
            (code::SERVER_FULL, _) if is_logging_in => self.fail(Failure::Full),
            (_, None) if is_logging_in => self.fail(Failure::Booted { reason: format!(" with error {error}") }),
            (code::SERVER_FULL, None) if matches!(self.state, State::Creating { .. }) => {
                self.refuse(now, Refusal::Full)
            }
            (_, None) => {}
            (code::SERVER_FULL, Some(_)) => self.refuse(now, Refusal::Full),
            (code::STILL_IN_WORLD, Some(character)) if self.choice.is_some() && self.reentries < REENTRIES_MAX => {
                self.reentries += 1;
                self.set_state(now, State::WaitingToReenter(character));
            }
            (code::STILL_IN_WORLD, Some(_)) => self.refuse(now, Refusal::StillInWorld),
            (_, Some(_)) => self.refuse(now, Refusal::CannotEnter(error)),
        }
    }

    fn refuse(&mut self, now: Duration, refusal: Refusal) {
        (self.choice, self.refusal) = (None, Some(refusal));
        self.return_to_list(now);
    }

    fn return_to_list(&mut self, now: Duration) {
        self.character = None;
        self.set_state(now, State::Choosing);
    }

    fn set_state(&mut self, now: Duration, state: State) {
        (self.state, self.state_since) = (state, now);
    }
}

fn character(listed: &protocol::Character) -> Character {
    Character { id: listed.id, name: name(&listed.name), is_being_deleted: listed.is_being_deleted }
}

/// Servers list the characters of their staff with a plus sign.
fn without_staff_mark(name: &str) -> &str {
    name.trim().trim_start_matches('+')
}

/// A server's reason, as the rest of a sentence. Most begin with " because".
fn continuation(reason: Option<String>) -> String {
    let reason = line(&reason.unwrap_or_default(), 1000);
    match reason.trim_matches([' ', '-']).trim_end_matches('.') {
        "" => String::new(),
        text if text.starts_with("because") => format!(" {text}"),
        text => format!(": {text}"),
    }
}

/// A quick fighter of the first heritage, with the first of every look. The numbers select from the server's own tables,
/// and any server has these.
fn new_character(name: &str, sex: Sex, trained: &[usize]) -> NewCharacter {
    const SKILL_COUNT: usize = 55;
    const TRAINED: u32 = 2;
    const NO_HAT: u32 = u32::MAX;
    NewCharacter {
        heritage: 1,
        sex: sex as u32,
        clothes: [NO_HAT, 0, 0, 0, 0, 0, 0, 0],
        shades: [0.5; 6],
        // They add up to the limit of 330.
        attributes: [70, 80, 70, 90, 10, 10],
        skills: (0..SKILL_COUNT).map(|skill| if trained.contains(&skill) { TRAINED } else { 0 }).collect(),
        name: name.to_owned(),
        check: Some(0),
        ..NewCharacter::default()
    }
}
