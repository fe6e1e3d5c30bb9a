//! A door opens when it is used, and shuts by itself.

use std::time::Duration;

use landfall_space::{LiveKind, MotionCommand, NewObject, ObjectEvent, ObjectState};

use super::body;
use super::context::Context;

/// In seconds.
const OPEN_TIME: f32 = 10.0;
const SWING_TIME: f32 = 1.0;
/// It does not shut on a player who is within this many metres.
const DOORWAY: f32 = 1.5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Door {
    Shut,
    Open,
    /// It can be walked through until it has swung to.
    Shutting,
}

impl Door {
    fn state(self) -> ObjectState {
        let passable = if self == Self::Shut { ObjectState::empty() } else { ObjectState::ETHEREAL };
        ObjectState::COLLIDES_BY_PARTS | passable
    }

    fn position(self) -> MotionCommand {
        if self == Self::Open { MotionCommand::ON } else { MotionCommand::OFF }
    }

    pub fn describe(self, context: &Context) -> NewObject {
        let door = context.inhabitant;
        let object = door.body.object(LiveKind::Door, door.name.clone(), door.start, door.heading);
        NewObject { state: self.state(), movement: Some(body::hold(self.position())), ..object }
    }

    /// Opens or shuts it. Returns when it next acts by itself, as [`Self::act`] does.
    pub fn toggle(&mut self, context: &mut Context) -> Option<Duration> {
        let (door, seconds) = if *self == Self::Open { (Self::Shutting, SWING_TIME) } else { (Self::Open, OPEN_TIME) };
        *self = door;
        context.order(body::hold(self.position()));
        context.send(ObjectEvent::State(self.state()));
        Some(context.after(seconds))
    }

    pub fn act(&mut self, context: &mut Context) -> Option<Duration> {
        let is_in_use = context.offset_to_player(context.inhabitant.start).is_some_and(|way| way.length() < DOORWAY);
        match self {
            Self::Shut => None,
            Self::Open | Self::Shutting if is_in_use => Some(context.after(SWING_TIME)),
            Self::Open => self.toggle(context),
            Self::Shutting => {
                *self = Self::Shut;
                context.send(ObjectEvent::State(self.state()));
                None
            }
        }
    }
}
