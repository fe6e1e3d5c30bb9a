//! The events that the player's body and every other have in common.

use std::sync::Arc;

use landfall_space::{
    Action, EffectRequest, Heading, HoldingLocation, LiveId, LiveKind, MotionCommand, MotionUpdate, Movement,
    NewObject, ObjectDescription, ObjectEvent, ObjectState, PlacementId, Position, Whereabouts,
};

use super::population::{Body, Equipment};
use crate::message::HostEvent;

/// An object has its own id, and one each for a weapon and a shield.
pub(super) const IDS_PER_OBJECT: u32 = 3;

/// Keys of an object's script table and sound table.
const BLOOD: u32 = 0x5F;
const WOUND_SOUND: u32 = 0x0C;
const DEATH_SOUND: u32 = 0x0F;

impl Body {
    /// A new object with this body, which stands still and is not dressed.
    pub(super) fn object(&self, kind: LiveKind, name: Arc<str>, position: Position, heading: Heading) -> NewObject {
        NewObject {
            description: ObjectDescription {
                kind,
                name,
                model: self.model,
                motions: self.motions,
                sounds: self.sounds,
                scripts: self.scripts,
                scale: 1.0,
                translucency: 0.0,
                is_attackable: false,
                default_effect: EffectRequest::default(),
            },
            appearance: None,
            whereabouts: Whereabouts::Standing { position, rotation: heading.to_quat() },
            placement: PlacementId::default(),
            state: ObjectState::empty(),
            movement: None,
        }
    }
}

impl Equipment {
    pub(super) fn stance(self) -> MotionCommand {
        if self.weapon.is_some() { MotionCommand::SWORD_COMBAT } else { MotionCommand::HAND_COMBAT }
    }

    pub(super) fn blows(self) -> &'static [MotionCommand] {
        if self.weapon.is_some() { &MotionCommand::SWORD_STROKES } else { &MotionCommand::PUNCHES }
    }
}

/// Tells the client of an object, and of what it holds.
pub(super) fn create(id: LiveId, object: NewObject, equipment: Equipment, events: &mut Vec<HostEvent>) {
    let holder = Arc::new(object);
    events.push(HostEvent::Live(id, ObjectEvent::Create(Arc::clone(&holder))));
    let items = [
        (equipment.weapon, "weapon", HoldingLocation(1), PlacementId(1)),
        (equipment.shield, "shield", HoldingLocation(3), PlacementId(6)),
    ];
    for (item_id, (model, noun, location, placement)) in (id.0 + 1..).map(LiveId).zip(items) {
        let Some(model) = model else { continue };
        let name = format!("{}'s {noun}", holder.description.name).into();
        let item = NewObject {
            whereabouts: Whereabouts::Held { holder: id, location },
            placement,
            state: ObjectState::ETHEREAL,
            ..Body { model, ..Body::default() }.object(LiveKind::Thing, name, Position::default(), Heading::NORTH)
        };
        events.push(HostEvent::Live(item_id, ObjectEvent::Create(item.into())));
    }
}

/// Stays in `state`, such as lying dead, until the next order.
pub(super) fn hold(state: MotionCommand) -> Movement {
    let update = MotionUpdate { forward: Some(state.at(1.0)), ..MotionUpdate::in_stance(MotionCommand::NON_COMBAT) };
    Movement::Steady { update, facing: None }
}

pub(super) fn stand(stance: MotionCommand) -> Movement {
    Movement::Steady { update: MotionUpdate::in_stance(stance), facing: None }
}

/// What is seen and heard when a blow lands.
pub(super) fn wound(id: LiveId, is_fatal: bool, events: &mut Vec<HostEvent>) {
    let blood = ObjectEvent::Effect(EffectRequest { number: BLOOD, intensity: 1.0 });
    let cry = ObjectEvent::Sound { kind: if is_fatal { DEATH_SOUND } else { WOUND_SOUND }, volume: 1.0 };
    let fall = is_fatal.then(|| ObjectEvent::Move(hold(MotionCommand::DEAD)));
    events.extend([blood, cry].into_iter().chain(fall).map(|event| HostEvent::Live(id, event)));
}

/// Numbers one body's actions, as clients expect.
#[derive(Default)]
pub(super) struct ActionCounter(u16);

impl ActionCounter {
    /// An order to stand and play `command` once.
    pub fn order(&mut self, stance: MotionCommand, command: MotionCommand, facing: Option<LiveId>) -> Movement {
        self.0 = (self.0 + 1) & 0x7FFF;
        let mut update = MotionUpdate::in_stance(stance);
        update.actions.push(Action { command, speed: 1.0, stamp: self.0 });
        Movement::Steady { update, facing }
    }
}
