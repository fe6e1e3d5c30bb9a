//! Every message, in each direction.
//!
//! A message begins with its code, except that the server's *events* and the client's *actions* first have a prefix
//! that says they are one, and counts them. Bytes after the last field are ignored.

mod character;
mod motion;
mod object;

use glam::Vec3;
use landfall_space::{Appearance, HoldingLocation, LiveId, PlacementId};

use crate::codec::{Alphabet, Codec, DecodeError, Result, padded, rest, then_unused, trailing, value};

pub use character::*;
pub use motion::*;
pub use object::*;

const EVENT_PREFIX: u32 = 0xF7B0;
const ACTION_PREFIX: u32 = 0xF7B1;

/// Prefixed messages and plain ones are numbered separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Code {
    Plain(u32),
    Prefixed(u32),
}

/// Declares an enum of messages together with their codes and layouts.
macro_rules! messages {
    ($(#[$meta:meta])* pub enum $name:ident {$(
        $(#[$doc:meta])* $kind:ident($code:literal) => $variant:ident
        $(($body:ident: $body_type:ty))?
        $({ $($(#[$field_doc:meta])* $field:ident: $type:ty $(as $how:ident)?),* $(,)? })?,
    )*}) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub enum $name {$(
            $(#[$doc])* $variant $(($body_type))? $({ $($(#[$field_doc])* $field: $type),* })?,
        )*}

        impl $name {
            fn code(&self) -> Code {
                match self { $(Self::$variant { .. } => Code::$kind($code),)* }
            }

            fn read(code: Code, codec: &mut Codec) -> Result<Self> {
                let mut message = match code {
                    $(Code::$kind($code) => {
                        Self::$variant $((<$body_type>::default()))? $({ $($field: Default::default()),* })?
                    })*
                    Code::Plain(code) | Code::Prefixed(code) => return Err(DecodeError::Unknown(code)),
                };
                message.layout(codec).map(|()| message)
            }

            fn layout(&mut self, codec: &mut Codec) -> Result {
                match self {$(
                    Self::$variant $(($body))? $({ $($field),* })? => {
                        $(field!(codec, $body);)?
                        $($(field!(codec, $field $(, $how)?);)*)?
                    }
                )*}
                Ok(())
            }
        }
    };
}

messages! {
    /// From the server to the client. Every number with a fraction is finite, but nothing else about it is checked.
    pub enum ServerMessage {
        Plain(0xF658) => CharacterList(list: CharacterList),
        Plain(0xF7E1) => ServerName { players: i32, capacity: i32, name: String },
        /// Asks which DAT files the client has.
        Plain(0xF7E5) => DddInterrogation { region: u32, name_language: u32, product: u32, languages: Vec<u32> },
        /// The DAT files are accepted.
        Plain(0xF7EA) => DddEnd,
        /// The DAT files are older than the server's, and a patch follows.
        Plain(0xF7E7) => DddBegin { total_bytes: u32, revisions: Vec<u8> as rest },
        Plain(0xF643) => CharacterCreated {
            /// 1 is success, 3 a name that is taken, 4 a forbidden name, and 5 bad attributes or skills.
            result: u32,
            character: Option<Character> as trailing,
        },
        Plain(0xF7DF) => EnterReady,
        Prefixed(0x0013) => PlayerDescription(description: Box<PlayerDescription>),
        /// Says which object is the player.
        Plain(0xF746) => PlayerCreate { player: LiveId },
        /// The destination is the player's next position that has this stamp.
        Plain(0xF751) => PlayerTeleport { teleport: Stamp as padded },
        Plain(0xF653) => LoggedOff,
        Plain(0xF659) => CharacterError { error: u32 },
        /// Ends the connection. The reason continues a sentence, usually with " because".
        Plain(0xF7DC) => Booted { reason: Option<String> as trailing },
        Plain(0xF7C1) => Banned { seconds_left: u32, reason: Option<String> as trailing },

        Plain(0xF745) => CreateObject(object: Box<Object>),
        Plain(0xF7DB) => UpdateObject(object: Box<Object>),
        Plain(0xF747) => DeleteObject { object: LiveId, instance: Stamp as padded },
        Plain(0xF625) => UpdateModel { object: LiveId, model: Appearance, instance: Stamp, appearance: Stamp },
        Plain(0xF749) => Attach {
            parent: LiveId,
            child: LiveId,
            location: HoldingLocation,
            placement: PlacementId,
            parent_instance: Stamp,
            child_position: Stamp,
        },
        /// The object leaves the scene, but still exists.
        Plain(0xF74A) => Pickup { object: LiveId, instance: Stamp, position: Stamp },
        Plain(0xF74B) => SetState { object: LiveId, state: u32, instance: Stamp, state_stamp: Stamp },
        Plain(0xF750) => Sound { object: LiveId, sound: u32, volume: f32 },
        Plain(0xF755) => Effect { object: LiveId, effect: u32, strength: f32 },
        Plain(0xF748) => UpdatePosition { object: LiveId, update: PositionUpdate },
        Plain(0xF74C) => UpdateMotion {
            object: LiveId,
            instance: Stamp,
            movement: Stamp,
            control: Stamp,
            /// It is a player's own input, passed on.
            is_autonomous: bool as padded_byte,
            motion: Motion,
        },
        /// Along the world's axes.
        Plain(0xF74E) => UpdateVector { object: LiveId, velocity: Vec3, spin: Vec3, instance: Stamp, vector: Stamp },

        Prefixed(0x01C7) => UseDone { error: u32 },
        Prefixed(0x0022) => Contained { item: LiveId, container: LiveId, slot: u32, kind: u32 },
        Prefixed(0x0023) => Wielded { item: LiveId, worn_at: u32 },
        Prefixed(0x019A) => Dropped { item: LiveId },
        Prefixed(0x00A0) => MoveRefused { item: LiveId, error: u32 },
        Prefixed(0x0196) => Contents { container: LiveId, items: Vec<(LiveId, u32)> },
        Plain(0x0024) => ItemGone { item: LiveId },

        Prefixed(0x01B8) => AttackStarted,
        /// With an error of 0 the server swings again unasked.
        Prefixed(0x01A7) => AttackDone { error: u32 },
        Prefixed(0x01B1) => Hit {
            victim: String,
            damage_type: u32,
            fraction: f64,
            damage: u32,
            is_critical: bool,
            conditions: u64,
        },
        Prefixed(0x01B2) => WasHit {
            attacker: String,
            damage_type: u32,
            fraction: f64,
            damage: u32,
            body_part: u32,
            is_critical: bool,
            conditions: u64,
        },
        Prefixed(0x01B3) => Missed { victim: String },
        Prefixed(0x01B4) => Evaded { attacker: String },
        Prefixed(0x01AD) => Killed { text: String },
        Prefixed(0x01AC) => Died { text: String },
        Plain(0x019E) => PlayerKilled { text: String, victim: LiveId, killer: LiveId },
        Prefixed(0x01C0) => Health { target: LiveId, fraction: f32 },

        /// Here health, stamina and mana are 2, 4 and 6.
        Plain(0x02E9) => VitalNow { order: u8, vital: u32, current: u32 },
        /// Here they are 1, 3 and 5.
        Plain(0x02E7) => Vital { order: u8, vital: u32, value: Vital },
        Plain(0x02E3) => Attribute { order: u8, attribute: u32, value: Attribute },
        Plain(0x02DD) => Skill { order: u8, number: u32, skill: Skill },
        Plain(0x02CD) => OwnInt { order: u8, key: u32, value: i32 },
        Plain(0x02CE) => ObjectInt { order: u8, object: LiveId, key: u32, value: i32 },
        Plain(0x02D2) => ObjectBool { order: u8, object: LiveId, key: u32, value: bool },
        Plain(0x02DA) => ObjectLink { order: u8, object: LiveId, key: u32, value: LiveId },
        Prefixed(0x02C2) => Enchanted { enchantment: Enchantment },
        Prefixed(0x02C4) => EnchantedMany { enchantments: Vec<Enchantment> },
        Prefixed(0x02C3) => Expired { spell: LayeredSpell },
        Prefixed(0x02C5) => ExpiredMany { spells: Vec<LayeredSpell> },
        Prefixed(0x02C7) => Dispelled { spell: LayeredSpell },
        Prefixed(0x02C8) => DispelledMany { spells: Vec<LayeredSpell> },
        /// Death has ended every enchantment but cooldowns and those of duration -1.
        Prefixed(0x02C6) => Purged,

        Plain(0x02BB) => Speech { text: String, name: String, speaker: LiveId, kind: u32 },
        Plain(0x02BC) => RangedSpeech { text: String, name: String, speaker: LiveId, range: f32, kind: u32 },
        Prefixed(0x02BD) => Told {
            text: String,
            name: String,
            speaker: LiveId,
            listener: LiveId,
            kind: u32 as then_unused,
        },
        Plain(0x01E0) => Emoted { speaker: LiveId, name: String, text: String },
        Plain(0x01E2) => Gestured { speaker: LiveId, name: String, text: String },
        Plain(0xF7E0) => SystemText { text: String, kind: u32 },
        Prefixed(0x02EB) => Notice { text: String },
        Prefixed(0x0004) => Popup { text: String },
        Prefixed(0x028A) => Refusal { error: u32 },
        Prefixed(0x028B) => RefusalWithText { error: u32, text: String },
        Prefixed(0x01EA) => Pong,
    }
}

messages! {
    /// From the client to the server. In its texts, any character outside ASCII is sent as a question mark.
    pub enum ClientMessage {
        /// Language 1 is English.
        Plain(0xF7E6) => DddResponse { language: u32, files: Vec<DatIteration> as then_empty_lists },
        Plain(0xF7EA) => DddEndReply,
        Plain(0xF656) => CharacterCreate { account: String, character: Box<NewCharacter> },
        Plain(0xF7C8) => EnterRequest,
        Plain(0xF657) => EnterWorld { character: LiveId, account: String },
        /// "I have arrived", after the login and after every teleport.
        Prefixed(0x00A1) => LoginComplete,
        Plain(0xF653) => LogOff { character: Option<LiveId> as trailing },
        Plain(0xF6EA) => AskModel { object: LiveId },

        /// The movement keys have changed.
        Prefixed(0xF61C) => MoveToState { keys: Keys, location: Location, stamps: OwnStamps, contact: Contact as padded },
        Prefixed(0xF753) => AutonomousPosition { location: Location, stamps: OwnStamps, contact: Contact as padded },
        /// The velocity is to the player's right, forwards and upwards.
        Prefixed(0xF61B) => Jump { power: f32, velocity: Vec3, location: Location, stamps: OwnStamps },

        Prefixed(0x0036) => Use { object: LiveId },
        Prefixed(0x0019) => PutInContainer { item: LiveId, container: LiveId, slot: u32 },
        Prefixed(0x001A) => Wield { item: LiveId, worn_at: u32 },
        Prefixed(0x001B) => Drop { item: LiveId },
        /// 1 is peace, 2 melee, 4 missile and 8 magic.
        Prefixed(0x0053) => SetCombatMode { mode: u32 },
        /// The height is from 1, high, to 3, low. The power is from 0 to 1.
        Prefixed(0x0008) => MeleeAttack { target: LiveId, height: u32, power: f32 },
        Prefixed(0x01B7) => CancelAttack,
        /// Selects a target, or nothing if it is 0.
        Prefixed(0x01BF) => QueryHealth { target: LiveId },

        /// A text that begins with `@` is a command to the server.
        Prefixed(0x0015) => Say { text: String },
        Prefixed(0x005D) => Tell { text: String, name: String },
        Prefixed(0x01DF) => Emote { text: String },
        Prefixed(0x01E9) => Ping,
    }
}

impl ServerMessage {
    pub fn decode(bytes: &[u8]) -> std::result::Result<Self, DecodeError> {
        let codec = &mut Codec::reading(bytes);
        let code = envelope(codec, Code::Plain(0), EVENT_PREFIX, &mut [0, 0])?;
        Self::read(code, codec)
    }

    /// An event names `player`, and adds one to `event_count`.
    pub fn encode(mut self, player: LiveId, event_count: &mut u32) -> Vec<u8> {
        let code = self.code().counted_in(event_count);
        Codec::written(Alphabet::Windows1252, |codec| {
            envelope(codec, code, EVENT_PREFIX, &mut [player.0, *event_count])?;
            self.layout(codec)
        })
    }
}

impl ClientMessage {
    pub fn decode(bytes: &[u8]) -> std::result::Result<Self, DecodeError> {
        let codec = &mut Codec::reading(bytes);
        let code = envelope(codec, Code::Plain(0), ACTION_PREFIX, &mut [0])?;
        Self::read(code, codec)
    }

    /// An action adds one to `action_count`.
    pub fn encode(mut self, action_count: &mut u32) -> Vec<u8> {
        let code = self.code().counted_in(action_count);
        Codec::written(Alphabet::Ascii, |codec| {
            envelope(codec, code, ACTION_PREFIX, &mut [*action_count])?;
            self.layout(codec)
        })
    }

    /// The queue that the game's own client sends it on.
    pub(crate) fn queue(&self) -> u16 {
        match self {
            Self::DddResponse { .. } | Self::DddEndReply => 5,
            _ if matches!(self.code(), Code::Prefixed(_)) => 3,
            _ => 4,
        }
    }
}

impl Code {
    fn counted_in(self, count: &mut u32) -> Self {
        *count = count.wrapping_add(matches!(self, Self::Prefixed(_)).into());
        self
    }
}

/// What comes before a message's fields: its code, or else `prefix`, some words and then its code.
fn envelope(codec: &mut Codec, code: Code, prefix: u32, words: &mut [u32]) -> Result<Code> {
    let (first, last) = match code {
        Code::Plain(code) => (code, 0),
        Code::Prefixed(code) => (prefix, code),
    };
    let first = value(codec, first)?;
    if first != prefix {
        return Ok(Code::Plain(first));
    }
    for word in words {
        field!(codec, word);
    }
    value(codec, last).map(Code::Prefixed)
}

fn padded_byte(codec: &mut Codec, field: &mut bool) -> Result {
    let mut byte = u8::from(*field);
    padded(codec, &mut byte).map(|()| *field = byte != 0)
}

/// The files, then an empty list and a word of flags, both of which a client may leave out.
fn then_empty_lists(codec: &mut Codec, files: &mut Vec<DatIteration>) -> Result {
    field!(codec, files);
    trailing(codec, &mut Some(0_u32))?;
    trailing(codec, &mut Some(0_u32))
}
