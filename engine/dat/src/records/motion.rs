//! Which animations a body plays for each command.

use super::Table;
use crate::codec::{Codec, Layout, Result};
use glam::Vec3;
use landfall_space::{AnimationId, MotionCommand, MotionKey};

flags! {
    pub struct MotionRules: u8 {
        /// The body cannot sidestep or turn in this state.
        const NO_MODIFIERS = 0x1;
        /// The state can be entered only from the stance's default state.
        const ONLY_FROM_REST = 0x2;
    }

    pub struct MotionFlags: u8 {
        const HAS_VELOCITY = 0x1;
        const HAS_TURNING = 0x2;
    }
}

plain! {
    pub struct MotionTable {
        pub default_stance: MotionCommand,
        /// By stance.
        pub default_states: Table<MotionCommand, MotionCommand>,
        /// What loops in each state.
        pub cycles: Table<MotionKey, Motion>,
        /// Those under stance 0 serve every stance.
        pub modifiers: Table<MotionKey, Motion>,
        /// What plays on the way from a state to a command. Those under state 0 serve every state.
        pub links: Table<MotionKey, Table<MotionCommand, Motion>>,
    }

    /// A stretch of an animation.
    #[derive(Copy)]
    pub struct Clip {
        pub animation: AnimationId,
        pub low: i32,
        /// Included. A negative number is the last pose.
        pub high: i32,
        /// Poses a second. A negative rate plays from `high` down, and zero holds `low`.
        pub rate: f32,
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Motion {
    pub rules: MotionRules,
    pub clips: Vec<Clip>,
    /// Metres a second along the object's axes.
    pub velocity: Option<Vec3>,
    /// Radians a second about the object's axes.
    pub turning: Option<Vec3>,
}

impl Layout for Motion {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        let clips = codec.count::<u8>(self.clips.len())?;
        let mut flags = MotionFlags::empty();
        flags.set(MotionFlags::HAS_VELOCITY, self.velocity.is_some());
        flags.set(MotionFlags::HAS_TURNING, self.turning.is_some());
        fields!(codec: self.rules, flags);
        codec.align()?;
        codec.items(&mut self.clips, clips)?;
        codec.optional(&mut self.velocity, flags.contains(MotionFlags::HAS_VELOCITY))?;
        codec.optional(&mut self.turning, flags.contains(MotionFlags::HAS_TURNING))
    }
}

/// A motion that plays one clip and does nothing else.
impl From<Clip> for Motion {
    fn from(clip: Clip) -> Self {
        Self { clips: vec![clip], ..Self::default() }
    }
}
