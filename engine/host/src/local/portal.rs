//! A portal takes a player who walks into it.

use landfall_space::{LiveKind, NewObject, ObjectState, Place};

use super::context::Context;
use crate::message::HostEvent;

/// In metres: the opening, and a few steps before it.
const RADIUS: f32 = 1.3;
const NEAR_RADIUS: f32 = 8.0;

/// How close the player is. Only coming closer has an effect, so arriving inside a portal has none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Proximity {
    Far,
    Near,
    Inside,
}

pub(super) struct Portal {
    pub to: Place,
    proximity: Proximity,
}

impl Portal {
    pub fn new(to: Place) -> Self {
        Self { to, proximity: Proximity::Inside }
    }

    pub fn describe(context: &Context) -> NewObject {
        let portal = context.inhabitant;
        let object = portal.body.object(LiveKind::Portal, portal.name.clone(), portal.start, portal.heading);
        NewObject { state: ObjectState::ETHEREAL | ObjectState::LIGHTS_ON, ..object }
    }

    /// Notes how close the player is, and says whether they have just walked in.
    pub fn is_entered(&mut self, context: &mut Context) -> bool {
        let proximity = match context.offset_to_player(context.inhabitant.start) {
            None => return false,
            // The opening is twice as tall as it is wide, for a player who jumps.
            Some(offset) if offset.with_z(offset.z / 2.0).length() < RADIUS => Proximity::Inside,
            Some(offset) if offset.length() < NEAR_RADIUS => Proximity::Near,
            Some(_) => Proximity::Far,
        };
        let has_come_closer = std::mem::replace(&mut self.proximity, proximity) < proximity;
        if has_come_closer && proximity == Proximity::Near {
            context.events.push(HostEvent::PortalNear(self.to));
        }
        has_come_closer && proximity == Proximity::Inside
    }
}
