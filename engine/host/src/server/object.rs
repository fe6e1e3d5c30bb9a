//! One object, as the server has last described it.

use std::sync::Arc;
use std::time::Duration;

use landfall_protocol::{Motion, PositionUpdate, Stamp, Stamps};
use landfall_space::{
    Appearance, HoldingLocation, LiveId, LiveKind, Movement, NewObject, ObjectDescription, ObjectEvent, ObjectState,
    PlacementId, Position, Whereabouts,
};

use super::convert;

pub(super) struct Object {
    pub description: ObjectDescription,
    pub appearance: Option<Arc<Appearance>>,
    /// `None` for what is in a container or worn, which the client is not told of.
    pub whereabouts: Option<Whereabouts>,
    /// What it is in, or who wears it.
    pub owner: Option<LiveId>,
    pub placement: PlacementId,
    pub state: ObjectState,
    /// Without what plays only once.
    pub movement: Option<Movement>,
    pub health: Option<f32>,
    pub stamps: Stamps,
    pub visibility: Visibility,
    /// When it came to its present cell or holder.
    pub moved_at: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visibility {
    InSight,
    OutOfSight { since: Duration },
    Hidden { since: Duration },
}

#[derive(Clone, Copy)]
pub(super) struct Attachment {
    pub holder: LiveId,
    pub location: HoldingLocation,
    pub placement: PlacementId,
    pub stamp: Stamp,
}

impl Object {
    pub fn position(&self) -> Option<Position> {
        if let Some(Whereabouts::Standing { position, .. }) = self.whereabouts { Some(position) } else { None }
    }

    pub fn holder(&self) -> Option<LiveId> {
        if let Some(Whereabouts::Held { holder, .. }) = self.whereabouts { Some(holder) } else { None }
    }

    pub fn is_hidden(&self) -> bool {
        matches!(self.visibility, Visibility::Hidden { .. })
    }

    pub fn is_shown(&self) -> bool {
        self.whereabouts.is_some() && !self.is_hidden()
    }

    /// The events that give it to a client, if it is shown.
    pub fn creation(&self) -> impl Iterator<Item = ObjectEvent> + use<> {
        let shown = self.whereabouts.filter(|_| !self.is_hidden());
        let create = shown.map(|whereabouts| {
            ObjectEvent::Create(Arc::new(NewObject {
                description: self.description.clone(),
                appearance: self.appearance.clone(),
                whereabouts,
                placement: self.placement,
                state: self.state,
                movement: self.movement.clone(),
            }))
        });
        create.into_iter().chain(shown.and(self.health).map(ObjectEvent::Health))
    }

    pub fn attach(&mut self, Attachment { holder, location, placement, stamp }: Attachment) -> Option<ObjectEvent> {
        advance(&mut self.stamps.position, stamp)?;
        (self.whereabouts, self.owner) = (Some(Whereabouts::Held { holder, location }), Some(holder));
        self.placement = placement;
        Some(ObjectEvent::Attach { holder, location, placement })
    }

    pub fn put(&mut self, update: &PositionUpdate) -> Option<ObjectEvent> {
        let (position, rotation) = convert::location(update.location)?;
        advance(&mut self.stamps.position, update.position)?;
        let is_jump = advance(&mut self.stamps.teleport, update.teleport).is_some();
        (self.whereabouts, self.owner) = (Some(Whereabouts::Standing { position, rotation }), None);
        // Creatures' updates carry a placement too, which must not replace their animation.
        match update.placement.filter(|_| self.description.kind == LiveKind::Thing && self.movement.is_none()) {
            Some(placement) if placement != self.placement => {
                self.placement = placement;
                self.creation().next()
            }
            _ => Some(ObjectEvent::Position { position, rotation, is_jump }),
        }
    }

    pub fn order(&mut self, motion: &Motion) -> Option<Movement> {
        let movement = convert::movement(motion, self.position())?;
        let lasting = self.movement.insert(movement.clone());
        if let Movement::Steady { update, .. } = lasting {
            update.actions.clear();
            update.forward.take_if(|forward| forward.command.is_action());
        }
        Some(movement)
    }
}

/// `None` if `new` is stale.
pub(super) fn advance(stamp: &mut Stamp, new: Stamp) -> Option<()> {
    new.is_newer_than(*stamp).then(|| *stamp = new)
}
