//! One client, from its login to its character's entering the world and leaving it again.

use std::cmp::Ordering;
use std::time::Duration;

use landfall_protocol::{
    Character, CharacterList, ClientMessage, ConnectRequest, DatIteration, LoginRequest, ServerEnd, ServerMessage,
};
use landfall_space::LiveId;

use super::player::{IDS_PER_PLAYER, Player, SeenPlayer};
use super::setup::{Account, ServerSetup};

const SLOTS: u32 = 11;

const ACCOUNT_IN_USE: u32 = 1;
const UNKNOWN_CHARACTER: u32 = 0x0F;
const CREATED: u32 = 1;
const NAME_TAKEN: u32 = 3;

pub(super) struct Session {
    pub connection: ServerEnd,
    /// The index of its account. `None` once it has been refused.
    account: Option<usize>,
    player: Option<Player>,
    /// The player leaves after one more update, so that others hear their last words.
    is_logging_off: bool,
}

pub(super) fn booted(reason: &str) -> ServerMessage {
    ServerMessage::Booted { reason: Some(format!(" because {reason}")) }
}

fn characters(setup: &ServerSetup, account: usize) -> impl Iterator<Item = Character> {
    (account as u32 * SLOTS..).zip(&setup.accounts[account].characters).map(|(number, name)| Character {
        id: LiveId(0x5000_1000 + number * IDS_PER_PLAYER),
        name: name.clone(),
        is_being_deleted: false,
    })
}

impl Session {
    pub fn new<'a>(
        now: Duration,
        request: &LoginRequest,
        setup: &mut ServerSetup,
        mut others: impl Iterator<Item = &'a mut Session>,
    ) -> Self {
        let name = request.account.to_lowercase();
        let index = setup.accounts.iter().position(|account| account.name == name).unwrap_or_else(|| {
            setup.accounts.push(Account { password: request.password.clone(), ..Account::new(&name, "") });
            setup.accounts.len() - 1
        });
        let mut rng = fastrand::Rng::with_seed(setup.network.seed + index as u64);
        let (cookie, server_seed, client_seed) = (rng.u64(..), rng.u32(..), rng.u32(..));
        let offer = ConnectRequest { server_time: 3e8, cookie, client_id: index as u32, server_seed, client_seed };
        let mut session =
            Self { connection: ServerEnd::new(offer, now), account: Some(index), player: None, is_logging_off: false };

        let (account, in_use) = (&setup.accounts[index], ServerMessage::CharacterError { error: ACCOUNT_IN_USE });
        if account.password != request.password {
            session.refuse(now, booted("the password is wrong"));
        } else if account.is_banned {
            session.refuse(now, ServerMessage::Banned { seconds_left: 7200, reason: Some("too much dancing".into()) });
        } else if account.is_in_use {
            session.refuse(now, in_use);
        } else if let Some(earlier) = others.find(|other| other.account == Some(index)) {
            // Both are thrown off, so the newcomer's second try succeeds.
            earlier.refuse(now, in_use.clone());
            session.refuse(now, in_use);
        } else {
            let interrogation =
                ServerMessage::DddInterrogation { region: 1, name_language: 1, product: 1, languages: vec![0, 1] };
            session.connection.send(interrogation);
            session.list_characters(setup, index);
        }
        session
    }

    fn refuse(&mut self, now: Duration, refusal: ServerMessage) {
        self.connection.refuse(now, refusal);
        (self.account, self.player) = (None, None);
    }

    fn list_characters(&mut self, setup: &ServerSetup, account: usize) {
        self.connection.send(ServerMessage::CharacterList(CharacterList {
            characters: characters(setup, account).collect(),
            slots: SLOTS,
            account: setup.accounts[account].name.clone(),
            has_chat_rooms: false,
            has_expansion: true,
        }));
        self.connection.send(ServerMessage::ServerName { players: 0, capacity: 128, name: "Test".into() });
    }

    /// A message that does not suit the session's state is ignored.
    pub fn obey(&mut self, now: Duration, message: ClientMessage, setup: &mut ServerSetup) {
        let Some(index) = self.account else { return };
        let is_own = |account: &str| account == setup.accounts[index].name;
        match (message, &mut self.player) {
            (ClientMessage::LogOff { .. }, Some(_)) => self.is_logging_off = true,
            (message, Some(player)) => player.obey(message, &mut self.connection),
            (ClientMessage::DddResponse { files, .. }, None) => match compare(&files, &setup.dat_iterations) {
                Ordering::Less => self.refuse(now, booted("your DAT files are older than the server's")),
                Ordering::Equal => self.connection.send(ServerMessage::DddEnd),
                Ordering::Greater => self.refuse(now, booted("your DAT files are newer than the server's")),
            },
            (ClientMessage::CharacterCreate { account, character }, None) if is_own(&account) => {
                let mut names = setup.accounts.iter().flat_map(|account| &account.characters);
                if character.skills.len() != 55 {
                    self.refuse(now, booted("a character must have 55 skills"));
                } else if names.any(|name| name.eq_ignore_ascii_case(&character.name)) {
                    self.connection.send(ServerMessage::CharacterCreated { result: NAME_TAKEN, character: None });
                } else {
                    setup.accounts[index].characters.push(character.name);
                    let character = characters(setup, index).last();
                    self.connection.send(ServerMessage::CharacterCreated { result: CREATED, character });
                }
            }
            (ClientMessage::EnterRequest, None) => self.connection.send(ServerMessage::EnterReady),
            (ClientMessage::EnterWorld { character: id, account }, None) if is_own(&account) => {
                match characters(setup, index).find(|character| character.id == id) {
                    Some(character) => self.player = Some(Player::new(character, setup)),
                    None => self.connection.send(ServerMessage::CharacterError { error: UNKNOWN_CHARACTER }),
                }
            }
            (_, None) => {}
        }
    }

    /// Lets the player's world run, and returns what other players can see of them.
    pub fn update(&mut self, now: Duration, setup: &ServerSetup) -> Option<SeenPlayer> {
        let seen = self.player.as_mut()?.update(now, &mut self.connection);
        if std::mem::take(&mut self.is_logging_off) {
            self.player = None;
            self.connection.send(ServerMessage::LoggedOff);
            self.list_characters(setup, self.account?);
        }
        Some(seen)
    }

    pub fn show(&mut self, players: &[SeenPlayer]) {
        if let Some(player) = &mut self.player {
            player.show(players, &mut self.connection);
        }
    }
}

/// How the first of the client's files that differs compares with the server's.
fn compare(client: &[DatIteration], server: &[DatIteration]) -> Ordering {
    let pairs = client.iter().flat_map(|theirs| server.iter().map(move |ours| (theirs, ours)));
    let same_file = pairs.filter(|(theirs, ours)| (theirs.subset, theirs.data_set) == (ours.subset, ours.data_set));
    same_file.fold(Ordering::Equal, |first, (theirs, ours)| first.then(theirs.total.cmp(&ours.total)))
}
