//! How a host tells a body to move.

use std::fmt;

use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::{Heading, LiveId, Position};

/// Names a stance, a state, a modifier or an action. The low half identifies it, and the top byte says which it is.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct MotionCommand(pub u32);

impl MotionCommand {
    /// In a key of a motion table, every stance or every state.
    pub const ANY: Self = Self(0);

    pub const HAND_COMBAT: Self = Self(0x8000_003C);
    pub const NON_COMBAT: Self = Self(0x8000_003D);
    pub const SWORD_COMBAT: Self = Self(0x8000_003E);

    pub const READY: Self = Self(0x4100_0003);
    pub const WALK_FORWARD: Self = Self(0x4500_0005);
    pub const WALK_BACKWARDS: Self = Self(0x4500_0006);
    pub const RUN_FORWARD: Self = Self(0x4400_0007);
    /// A door stands open.
    pub const ON: Self = Self(0x4000_000B);
    pub const OFF: Self = Self(0x4000_000C);
    pub const TURN_RIGHT: Self = Self(0x6500_000D);
    pub const TURN_LEFT: Self = Self(0x6500_000E);
    pub const SIDESTEP_RIGHT: Self = Self(0x6500_000F);
    pub const SIDESTEP_LEFT: Self = Self(0x6500_0010);
    pub const DEAD: Self = Self(0x4000_0011);
    pub const FALLING: Self = Self(0x4000_0015);

    pub const DANCE: Self = Self(0x4300_0144);

    pub const CHEER: Self = Self(0x1300_004C);
    pub const BOW: Self = Self(0x1300_007D);
    pub const CLAP: Self = Self(0x1300_007E);
    pub const POINT: Self = Self(0x1300_0084);
    pub const WAVE: Self = Self(0x1300_0087);
    /// Blows without a weapon: high, middle and low.
    pub const PUNCHES: [Self; 3] = [Self(0x1000_0062), Self(0x1000_0063), Self(0x1000_0064)];
    /// A thrust, a high and a middle slash, and a backhand.
    pub const SWORD_STROKES: [Self; 4] = [Self(0x1000_0058), Self(0x1000_005B), Self(0x1000_005C), Self(0x1000_005F)];

    /// The whole command, of which a server sends only the low half. `None` if that names nothing that a body does.
    pub fn from_low_half(low: u16) -> Option<Self> {
        let classes = match low {
            0x3C..=0x49 | 0xE8 | 0xE9 | 0x13B | 0x13C => 0x80,
            0x0D..=0x10 => 0x65,
            0x05 | 0x06 => 0x45,
            0x07 => 0x44,
            0xF9 => 0x42,
            0xEA..=0xFD | 0x118 | 0x11A..=0x11C | 0x13D..=0x149 => 0x43,
            0x03 | 0x12..=0x14 => 0x41,
            0x04 | 0x08..=0x0C | 0x11 | 0x15..=0x39 | 0xD3 | 0xE0 | 0xE1 | 0xE4..=0xE6 | 0x136..=0x139 => 0x40,
            0x3B => 0x25,
            0x3A => 0x20,
            0x4C | 0x79..=0x9A | 0xCA..=0xCC | 0x119 | 0x135 | 0x14A..=0x152 => 0x13,
            0x9B | 0xD4 | 0xDF => 0x12,
            0x4A | 0x4B | 0x4D..=0x78 | 0x9C..=0xA1 | 0xCD..=0xD2 | 0xE2 | 0xE3 | 0x10E..=0x111 => 0x10,
            0x11E..=0x134 | 0x13A | 0x153 | 0x165..=0x167 | 0x171..=0x19B => 0x10,
            _ => return None,
        };
        Some(Self(classes << 24 | u32::from(low)))
    }

    /// Whether it changes the whole set of animations, as drawing a sword does.
    pub fn is_stance(self) -> bool {
        self.0 & 0x8000_0000 != 0
    }

    /// Whether it loops until the next state, as walking does.
    pub fn is_state(self) -> bool {
        self.0 & 0x4000_0000 != 0
    }

    /// Whether it can steer a body in another state. Turning and sidestepping are both state and modifier.
    pub fn is_modifier(self) -> bool {
        self.0 & 0x2000_0000 != 0
    }

    /// Whether it plays once, as a wave does.
    pub fn is_action(self) -> bool {
        self.0 & 0x1000_0000 != 0
    }

    pub fn at(self, speed: f32) -> CommandAtSpeed {
        CommandAtSpeed { command: self, speed }
    }
}

impl fmt::Debug for MotionCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "MotionCommand({:08X})", self.0)
    }
}

/// A stance and a command in one word, by which a motion table lists its entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct MotionKey(pub u32);

impl MotionKey {
    pub fn new(stance: MotionCommand, command: MotionCommand) -> Self {
        Self(stance.0 << 16 | command.0 & 0xFF_FFFF)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandAtSpeed {
    pub command: MotionCommand,
    /// 1 is as the animation was made. A negative speed plays it backwards.
    pub speed: f32,
}

impl CommandAtSpeed {
    /// The same movement as motion tables have it. They animate only forwards and to the right, and the other ways
    /// are those played backwards.
    pub fn animated(self) -> Self {
        /// Backing away is slower than walking.
        const BACKWARDS: f32 = -0.65;
        match self.command {
            MotionCommand::WALK_BACKWARDS => MotionCommand::WALK_FORWARD.at(BACKWARDS * self.speed),
            MotionCommand::TURN_LEFT => MotionCommand::TURN_RIGHT.at(-self.speed),
            MotionCommand::SIDESTEP_LEFT => MotionCommand::SIDESTEP_RIGHT.at(-self.speed),
            _ => self,
        }
    }
}

/// A gesture or a blow, which plays once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub command: MotionCommand,
    pub speed: f32,
    /// Counts an object's actions from 1, in 15 bits, so that one which is sent twice plays once.
    pub stamp: u16,
}

/// What a body does from now on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MotionUpdate {
    pub stance: MotionCommand,
    /// `None` is [`MotionCommand::READY`].
    pub forward: Option<CommandAtSpeed>,
    pub sidestep: Option<CommandAtSpeed>,
    pub turn: Option<CommandAtSpeed>,
    #[serde(with = "crate::stored::short_list")]
    pub actions: ArrayVec<Action, 4>,
}

impl MotionUpdate {
    /// Standing still.
    pub fn in_stance(stance: MotionCommand) -> Self {
        Self { stance, forward: None, sidestep: None, turn: None, actions: ArrayVec::new() }
    }
}

/// An order to a body. Each replaces the one before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Movement {
    Steady {
        update: MotionUpdate,
        /// An opponent that it keeps facing.
        facing: Option<LiveId>,
    },
    /// Turns towards a goal, goes there and stops.
    GoTo {
        stance: MotionCommand,
        goal: Position,
        /// While this object is known, its position replaces `goal`.
        target: Option<LiveId>,
        /// In metres from the goal, or between the two bodies.
        stop_distance: f32,
        /// Walking or running forwards.
        pace: CommandAtSpeed,
        final_heading: Option<Heading>,
    },
    TurnTo {
        stance: MotionCommand,
        heading: Heading,
        /// While this object is known, the direction to it replaces `heading`.
        target: Option<LiveId>,
        speed: f32,
    },
}
