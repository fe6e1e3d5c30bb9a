//! Where things are and how they move, as servers order it and as clients report it.

use glam::{Quat, Vec3};
use landfall_space::{Heading, LiveId, MotionCommand, PlacementId, Position};

use crate::codec::{Codec, Flags, Layout, Result, bit, counted, flag, flags, only_if, padding, value, when};

/// One of an object's counters, by which a client tells a new message from a stale one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(pub u16);

impl Stamp {
    /// Counters wrap, so the newer of two is the one that is less than half way round ahead.
    pub fn is_newer_than(self, other: Self) -> bool {
        self.0.wrapping_sub(other.0).cast_signed() > 0
    }

    /// Adds one, and returns the result.
    pub fn advance(&mut self) -> Self {
        self.0 = self.0.wrapping_add(1);
        *self
    }
}

impl Layout for Stamp {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        self.0.layout(codec)
    }
}

layouts! {
    #[derive(Copy)]
    pub struct Location {
        pub position: Position,
        /// Not always of unit length.
        pub rotation: Quat,
    }

    #[derive(Copy)]
    pub struct PositionUpdate {
        let has = flags(0);
        pub is_on_ground: bool as flag(has, 0x4),
        pub location: Location as without_zeros(has),
        pub velocity: Option<Vec3> as when(has, 0x1),
        pub placement: Option<PlacementId> as when(has, 0x2),
        pub instance: Stamp,
        pub position: Stamp,
        pub teleport: Stamp,
        pub force: Stamp,
    }

    /// Commands are the low halves of [`MotionCommand`]s. A speed that is absent is 1.
    pub struct SteadyMotion {
        let has = flags((actions.len() as u32) << 7);
        /// The stance again.
        pub style: Option<u16> as when(has, 0x1),
        pub forward: Option<u16> as when(has, 0x2),
        pub sideways: Option<u16> as when(has, 0x8),
        pub turn: Option<u16> as when(has, 0x20),
        pub forward_speed: Option<f32> as when(has, 0x4),
        pub sideways_speed: Option<f32> as when(has, 0x10),
        pub turn_speed: Option<f32> as when(has, 0x40),
        pub actions: Vec<MotionAction> as counted(has.bits as usize >> 7),
    }

    /// A gesture or a blow, which plays once.
    #[derive(Copy)]
    pub struct MotionAction {
        pub command: u16,
        /// Fifteen bits. The top bit is set if the action is a player's own input.
        pub counter: u16,
        pub speed: f32,
    }

    #[derive(Copy)]
    pub struct GoTo {
        /// The place to go to, or where the target was.
        pub goal: Position,
        pub manner: Manner,
        pub stop_distance: f32,
        pub min_distance: f32,
        pub fail_distance: f32,
        pub speed: f32,
        /// It runs if the goal is further than this.
        pub run_beyond: f32,
        pub heading: Heading,
        pub run_rate: f32,
    }

    #[derive(Copy)]
    pub struct TurnTo {
        pub manner: Manner,
        pub speed: f32,
        pub heading: Heading,
    }

    /// The movement keys that a player holds. Whatever is idle is absent.
    pub struct Keys {
        let has = flags((actions.len() as u32) << 11);
        /// 1 walks and 2 runs. To run, `forward` is still the command to walk.
        pub gait: Option<u32> as when(has, 0x1),
        pub stance: Option<MotionCommand> as when(has, 0x2),
        pub forward: Option<MotionCommand> as when(has, 0x4),
        pub forward_gait: Option<u32> as when(has, 0x8),
        pub forward_speed: Option<f32> as when(has, 0x10),
        pub sideways: Option<MotionCommand> as when(has, 0x20),
        pub sideways_gait: Option<u32> as when(has, 0x40),
        pub sideways_speed: Option<f32> as when(has, 0x80),
        pub turn: Option<MotionCommand> as when(has, 0x100),
        pub turn_gait: Option<u32> as when(has, 0x200),
        pub turn_speed: Option<f32> as when(has, 0x400),
        pub actions: Vec<MotionAction> as counted(has.bits as usize >> 11),
    }

    /// The latest stamps that a client has had for its player.
    #[derive(Copy)]
    pub struct OwnStamps {
        pub instance: Stamp,
        pub control: Stamp,
        pub teleport: Stamp,
        pub force: Stamp,
    }
}

flag_words! {
    pub struct Manner: u32 {
        const MAY_WALK = 0x1;
        const MAY_RUN = 0x2;
        const CHARGES = 0x10;
        const ENDS_ON_HEADING = 0x40;
        const STICKS = 0x80;
    }

    pub struct Contact: u8 {
        const ON_GROUND = 0x1;
        const CROUCHED = 0x2;
    }
}

/// An order to a body. Each replaces the one before.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Motion {
    /// The low half of a [`MotionCommand`]. Zero is peace.
    pub stance: u16,
    /// It is about to jump.
    pub is_crouched: bool,
    pub order: Order,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Order {
    Steady {
        motion: SteadyMotion,
        /// It keeps facing this object, and stays within reach.
        stuck_to: Option<LiveId>,
    },
    GoToObject(LiveId, GoTo),
    GoToPlace(GoTo),
    /// The heading is for when the object is not known.
    TurnToObject(LiveId, Heading, TurnTo),
    TurnToHeading(TurnTo),
    /// A type of order that has no fields, and that servers do not use.
    #[default]
    Other,
}

impl Order {
    fn number(&self) -> u8 {
        match self {
            Self::Steady { .. } => 0,
            Self::Other => 1,
            Self::GoToObject(..) => 6,
            Self::GoToPlace(_) => 7,
            Self::TurnToObject(..) => 8,
            Self::TurnToHeading(_) => 9,
        }
    }

    fn blank(number: u8) -> Self {
        match number {
            0 => Self::Steady { motion: SteadyMotion::default(), stuck_to: None },
            6 => Self::GoToObject(LiveId(0), GoTo::default()),
            7 => Self::GoToPlace(GoTo::default()),
            8 => Self::TurnToObject(LiveId(0), Heading::NORTH, TurnTo::default()),
            9 => Self::TurnToHeading(TurnTo::default()),
            _ => Self::Other,
        }
    }
}

impl Layout for Motion {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        let is_stuck = matches!(self.order, Order::Steady { stuck_to: Some(_), .. });
        let [number, extras] =
            value(codec, [self.order.number(), u8::from(is_stuck) | u8::from(self.is_crouched) << 1])?;
        self.is_crouched = extras & 0x2 != 0;
        self.stance.layout(codec)?;
        if number != self.order.number() {
            self.order = Order::blank(number);
        }
        match &mut self.order {
            Order::Steady { motion, stuck_to } => {
                motion.layout(codec)?;
                padding(codec)?;
                only_if(codec, stuck_to, extras & 0x1 != 0)
            }
            Order::GoToObject(target, go_to) => target.layout(codec).and_then(|()| go_to.layout(codec)),
            Order::GoToPlace(go_to) => go_to.layout(codec),
            Order::TurnToObject(target, heading, turn_to) => {
                target.layout(codec)?;
                heading.layout(codec)?;
                turn_to.layout(codec)
            }
            Order::TurnToHeading(turn_to) => turn_to.layout(codec),
            Order::Other => Ok(()),
        }
    }
}

/// A location whose rotation leaves out each part that is zero. A bit that is *set* says so.
fn without_zeros(codec: &mut Codec, location: &mut Location, has: Flags) -> Result {
    location.position.layout(codec)?;
    let [mut x, mut y, mut z, mut w] = location.rotation.to_array();
    for (part, mask) in [(&mut w, 0x8), (&mut x, 0x10), (&mut y, 0x20), (&mut z, 0x40)] {
        *part = if bit(codec, has, mask, *part == 0.0) { 0.0 } else { value(codec, *part)? };
    }
    location.rotation = Quat::from_xyzw(x, y, z, w);
    Ok(())
}
