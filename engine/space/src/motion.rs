//! How a host tells a body to move.

use std::fmt;

use arrayvec::ArrayVec;

use crate::{Heading, LiveId, Position};

/// Names a stance, a state, a modifier or an action. The low half identifies it, and the top byte says which it is.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MotionCommand(pub u32);

impl MotionCommand {
    pub const HAND_COMBAT: Self = Self(0x8000_003C);
    pub const NON_COMBAT: Self = Self(0x8000_003D);
    pub const SWORD_COMBAT: Self = Self(0x8000_003E);

    pub const READY: Self = Self(0x4100_0003);
    pub const WALK_FORWARD: Self = Self(0x4500_0005);
    pub const RUN_FORWARD: Self = Self(0x4400_0007);
    /// A door stands open.
    pub const ON: Self = Self(0x4000_000B);
    pub const OFF: Self = Self(0x4000_000C);
    pub const TURN_RIGHT: Self = Self(0x6500_000D);
    pub const SIDESTEP_RIGHT: Self = Self(0x6500_000F);
    pub const DEAD: Self = Self(0x4000_0011);
    pub const FALLING: Self = Self(0x4000_0015);

    pub const CHEER: Self = Self(0x1300_004C);
    pub const BOW: Self = Self(0x1300_007D);
    pub const POINT: Self = Self(0x1300_0084);
    pub const WAVE: Self = Self(0x1300_0087);
    /// Blows without a weapon: high, middle and low.
    pub const PUNCHES: [Self; 3] = [Self(0x1000_0062), Self(0x1000_0063), Self(0x1000_0064)];
    /// A thrust, a high and a middle slash, and a backhand.
    pub const SWORD_STROKES: [Self; 4] = [Self(0x1000_0058), Self(0x1000_005B), Self(0x1000_005C), Self(0x1000_005F)];

    pub fn at(self, speed: f32) -> CommandAtSpeed {
        CommandAtSpeed { command: self, speed }
    }
}

impl fmt::Debug for MotionCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "MotionCommand({:08X})", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CommandAtSpeed {
    pub command: MotionCommand,
    /// 1 is as the animation was made. A negative speed plays it backwards.
    pub speed: f32,
}

/// A gesture or a blow, which plays once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Action {
    pub command: MotionCommand,
    pub speed: f32,
    /// Counts an object's actions from 1, in 15 bits, so that one which is sent twice plays once.
    pub stamp: u16,
}

/// What a body does from now on.
#[derive(Clone, Debug, PartialEq)]
pub struct MotionUpdate {
    pub stance: MotionCommand,
    /// `None` is [`MotionCommand::READY`].
    pub forward: Option<CommandAtSpeed>,
    pub sidestep: Option<CommandAtSpeed>,
    pub turn: Option<CommandAtSpeed>,
    pub actions: ArrayVec<Action, 4>,
}

impl MotionUpdate {
    /// Standing still.
    pub fn in_stance(stance: MotionCommand) -> Self {
        Self { stance, forward: None, sidestep: None, turn: None, actions: ArrayVec::new() }
    }
}

/// An order to a body. Each replaces the one before.
#[derive(Clone, Debug, PartialEq)]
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
