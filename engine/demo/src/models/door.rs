//! The double door that the host hangs in every house's doorway. It faces +Y, and opens that way.

use glam::{Vec3, vec3};
use landfall_dat::records::{Clip, Effect};
use landfall_space::{MotionCommand, ScriptTableId};

use super::plain;
use crate::kit::{Assembly, Detail, Library, Mesh, MotionTableBuilder, Take};
use crate::math::{Pose, Random, ramp};
use crate::paint::{building, rgb};
use crate::sound::{self, DOOR_OPENS, DOOR_SHUTS};

const LEAF: Vec3 = vec3(0.79, 0.07, 2.39);
const OPEN_DEGREES: f32 = 100.0;

pub fn store(library: &mut Library) {
    let wood = library.matt(1.0, building::planks(rgb(0x9A6238), &mut Random::new(0))).spanning(1.0, 2.4);
    let [iron, brass] = [0x38343C, 0xD8AC50].map(|hex| plain(library, hex));
    // Each leaf has its hinge at its origin.
    let leaves = [1.0, -1.0].map(|side| {
        let (mut mesh, middle) = (Mesh::default(), Vec3::X * -side * LEAF.x / 2.0);
        mesh.cuboid(wood, middle, LEAF).obstacle(middle, LEAF);
        for z in [0.4, 1.9] {
            mesh.cuboid(iron, (middle * 0.8).with_z(z), vec3(LEAF.x * 0.8, 0.1, 0.09));
        }
        mesh.ball(brass, (middle * 1.72).with_z(1.1), vec3(0.045, 0.1, 0.045), 5);
        library.mesh(&mesh, Detail::Always)
    });
    let frames = |time: f32| {
        let leaf = |side: f32| Pose::facing(vec3(side * LEAF.x, 0.06, 0.0), side * OPEN_DEGREES * ramp(0.0, 1.0, time));
        vec![leaf(1.0), leaf(-1.0)]
    };
    let swing = Take::once(0.9)
        .with_hook(0.0, 1, Effect::SoundTable { sound_type: DOOR_OPENS })
        .with_hook(0.1, -1, Effect::SoundTable { sound_type: DOOR_SHUTS })
        .with_hook(0.1, 1, Effect::Ethereal { is_on: true })
        .with_hook(0.1, -1, Effect::Ethereal { is_on: false })
        .record(library, frames);
    let open = Take::cycle(1.0, 1).record(library, |_| frames(1.0));

    let (stance, mut table) = (MotionCommand::NON_COMBAT, MotionTableBuilder::default());
    table.cycle(stance, MotionCommand::OFF, Clip { high: 0, rate: 0.0, ..swing }.into());
    table.cycle(stance, MotionCommand::ON, Clip { rate: 0.0, ..open }.into());
    table.link(stance, MotionCommand::OFF, MotionCommand::ON, swing);
    table.link(stance, MotionCommand::ON, MotionCommand::OFF, Clip { rate: -swing.rate, ..swing });
    let (motions, sounds) = (table.store(library, MotionCommand::OFF), sound::door(library));
    Assembly::of(&leaves).posed(frames(0.0)).tables(motions, sounds, ScriptTableId::default()).store(library);
}
