//! Live objects, from a host's events to what is posed, heard and bumped into.

mod doors;
mod held;
mod lane;
mod moving;
mod queries;

use std::sync::Arc;

use glam::{Quat, Vec3};
use landfall_space::*;
use landfall_world::PosedObject;
use landfall_world::test_world::posed_objects;

use crate::fixtures::*;

const HUMAN: ModelId = ModelId(0x0200_0001);
const SWORD: ModelId = ModelId(0x0200_0065);
const SOMEONE: LiveId = LiveId(1);
/// Further than this under the terrain, an object is put on it.
const ANY_HEIGHT: f32 = -1000.0;

/// An object without tables, which stays where it is put.
pub fn object(kind: LiveKind, model: ModelId, position: Position) -> NewObject {
    NewObject {
        description: ObjectDescription {
            kind,
            name: "Beast".into(),
            model,
            motions: MotionTableId(0),
            sounds: SoundTableId(0),
            scripts: ScriptTableId(0),
            scale: 1.0,
            translucency: 0.0,
            is_attackable: kind == LiveKind::Creature,
            default_effect: EffectRequest::default(),
        },
        appearance: None,
        whereabouts: Whereabouts::Standing { position, rotation: Quat::IDENTITY },
        placement: PlacementId(0),
        state: ObjectState::empty(),
        movement: None,
    }
}

fn human(position: Position) -> NewObject {
    let mut human = object(LiveKind::Creature, HUMAN, position);
    (human.description.motions, human.description.sounds) = (MotionTableId(0x0900_0001), SoundTableId(0x2000_0001));
    NewObject { state: ObjectState::GRAVITY, ..human }
}

fn item(model: ModelId, holder: LiveId, location: u32) -> NewObject {
    let whereabouts = Whereabouts::Held { holder, location: HoldingLocation(location) };
    NewObject { whereabouts, ..object(LiveKind::Thing, model, Position::default()) }
}

pub fn create(object: NewObject) -> ObjectEvent {
    ObjectEvent::Create(Arc::new(object))
}

pub fn move_to(position: Position, is_jump: bool) -> ObjectEvent {
    ObjectEvent::Position { position, rotation: Quat::IDENTITY, is_jump }
}

fn perform(command: MotionCommand) -> Movement {
    let update = MotionUpdate { forward: Some(command.at(1.0)), ..MotionUpdate::in_stance(MotionCommand::NON_COMBAT) };
    Movement::Steady { update, facing: None }
}

/// Someone who stands at the spot in the sea, in view.
fn scene() -> Scene {
    let mut scene = Scene::new(Files::peopled());
    scene.apply(SOMEONE, create(human(at(SEA, SPOT))));
    scene.tick(FRAME);
    scene
}

/// The town, with the player and the camera at a point on its ground.
fn town(x: f32, y: f32) -> Scene {
    let mut scene = Scene::empty(Files::peopled());
    scene.publish(TOWN);
    scene.stand_at(Place::on_ground(TOWN, glam::Vec2::new(x, y)));
    scene
}

impl Scene {
    fn shown(&self) -> Vec<PosedObject> {
        // What an animation leaves at rest is listed a second time.
        posed_objects(&self.passes.poses).into_iter().filter(|object| object.parts.start == 0).collect()
    }

    fn feet(&self, id: LiveId) -> Vec3 {
        self.live.get(id).unwrap().position.local
    }
}
