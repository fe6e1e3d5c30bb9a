//! Mills, arches, standing stones and fires.

use glam::{Vec2, Vec3, vec3};
use landfall_space::ModelId;

use super::effects::Effects;
use super::plain;
use crate::kit::{Assembly, Detail, Library, Material, Mesh, SurfaceKind};
use crate::math::{Pose, Random, compass};
use crate::noise::Noise;
use crate::paint::{building, ground, rgb};

/// A tower mill whose sails face +Y.
pub fn mill(library: &mut Library, effects: &Effects, [wall, stone, roof, wood, window]: [Material; 5]) -> ModelId {
    let cloth = library.matt(1.0, building::sail(rgb(0xF2EAD6), rgb(0x6E4E34))).two_sided();
    let mut tower = Mesh::default();
    tower.lathe(stone, Vec3::ZERO, 10, &[(4.7, -1.0), (4.3, 4.0)]).lathe(
        wall,
        Vec3::ZERO,
        10,
        &[(4.1, 4.0), (2.8, 15.0)],
    );
    tower.lathe(wood, Vec3::ZERO, 10, &[(4.2, 3.4), (5.3, 4.0), (5.3, 4.2), (4.0, 4.25)]);
    tower.lathe(roof, Vec3::ZERO, 10, &[(2.7, 14.9), (3.5, 14.6), (2.9, 16.6), (1.5, 18.3), (0.0, 19.4)]);
    tower.beam(wood, Vec3::Z * 15.8, vec3(0.0, 4.9, 15.8), 0.5).cuboid(wood, Vec3::Y * 4.3, vec3(1.5, 0.7, 2.4));
    for (heading, z) in [(0.0, 7.0), (108.0, 10.0), (180.0, 7.0), (252.0, 10.0)] {
        let outwards = compass(heading);
        tower.picture(
            window,
            (outwards * (4.65 - 0.118 * z)).extend(z),
            outwards.perp().extend(0.0) * 0.8,
            Vec3::Z * 1.2,
        );
    }
    let (mut sail, mut sails) = (Mesh::default(), Mesh::default());
    sail.beam(wood, Vec3::ZERO, Vec3::Z * 10.8, 0.24).picture(
        cloth,
        vec3(1.2, -0.15, 2.0),
        vec3(-2.3, 0.3, 0.0),
        Vec3::Z * 8.6,
    );
    for quarter in 0..4 {
        sails.add(&sail, Pose::IDENTITY.turned(Vec3::Y, 90.0 * quarter as f32));
    }
    let parts = [tower, sails].map(|mesh| library.mesh(&mesh, Detail::Always));
    let turning = |phase: f32| vec![Pose::IDENTITY, Pose::at(vec3(0.0, 4.8, 15.8)).turned(Vec3::Y, phase + 30.0)];
    Assembly::of(&parts).animated(14.0, turning).cylinder(4.6, 16.0).script(effects.sounds.creak).store(library)
}

/// A stone arch around a portal, with a keystone that glows in `glow`.
pub fn arch(library: &mut Library, random: &mut Random, stone: Material, glow: u32) -> ModelId {
    let gem = library.material(SurfaceKind::Luminous, building::plain(rgb(glow), random));
    let (mut mesh, mut arch_stone) = (Mesh::default(), Mesh::default());
    arch_stone.cuboid(stone, Vec3::Z * 1.95, vec3(1.22, 0.9, 0.8));
    for step in -3..=3 {
        mesh.add(&arch_stone, Pose::at(vec3(0.0, 0.02 * (step & 1) as f32, 2.4)).turned(Vec3::Y, step as f32 * 25.7));
    }
    for x in [-2.35, 2.35] {
        mesh.cuboid(stone, Vec3::X * x, vec3(0.85, 1.0, 2.5)).cuboid(stone, Vec3::X * x, vec3(1.25, 1.4, 0.45));
        mesh.obstacle(Vec3::X * x, vec3(0.9, 1.0, 4.0));
    }
    mesh.ball(gem, Vec3::Z * 4.8, vec3(0.4, 0.75, 0.6), 4);
    Assembly::of(&[library.mesh(&mesh, Detail::Always)]).light(Vec3::Z * 3.6, glow, 7.0).store(library)
}

/// A needle of stone under a crystal that turns in the air.
pub fn obelisk(library: &mut Library, random: &mut Random, effects: &Effects, stone: Material) -> ModelId {
    let mut needle = Mesh::default();
    let rings = [(2.2, -0.5), (2.2, 0.4), (1.5, 0.4), (1.5, 0.9), (0.9, 0.9), (0.55, 7.0), (0.0, 7.8)];
    needle.loft(stone, &rings.map(|(half, z)| (Vec2::splat(half), z)));
    let facets = library.material(SurfaceKind::Luminous, ground::crag(rgb(0x88DCF8), Noise::new(random)));
    let gem = Mesh::default()
        .lathe(facets.spanning(4.0, 4.0), Vec3::ZERO, 6, &[(0.0, -1.3), (0.75, 0.0), (0.0, 1.7)])
        .clone();
    let parts = [needle, gem].map(|mesh| library.mesh(&mesh, Detail::Always));
    let hover = |phase: f32| vec![Pose::IDENTITY, Pose::facing(Vec3::Z * (9.8 + 0.25 * compass(phase).x), phase)];
    let motes = effects.magic(library, Vec3::Z * 8.0);
    Assembly::of(&parts)
        .animated(8.0, hover)
        .cylinder(2.0, 8.0)
        .light(Vec3::Z * 9.0, 0x88D0FF, 20.0)
        .script(motes)
        .store(library)
}

/// A bowl of fire on a pedestal.
pub fn brazier(library: &mut Library, random: &mut Random, effects: &Effects, stone: Material) -> ModelId {
    let iron = plain(library, 0x3C3438);
    let coals = library.material(SurfaceKind::Luminous, building::plain(rgb(0xFF8428), random));
    let mut mesh = Mesh::default();
    mesh.lathe(stone, Vec3::ZERO, 6, &[(0.45, -0.3), (0.25, 0.4), (0.22, 1.0)]);
    mesh.lathe(iron, Vec3::ZERO, 8, &[(0.2, 1.0), (0.5, 1.15), (0.6, 1.4)]).lathe(
        coals,
        Vec3::ZERO,
        8,
        &[(0.58, 1.36), (0.0, 1.48)],
    );
    let fire = effects.fire(library, Vec3::Z * 1.6);
    let part = library.mesh(&mesh, Detail::Within(150.0));
    Assembly::of(&[part]).cylinder(0.5, 1.4).light(Vec3::Z * 2.4, 0xFFA858, 10.0).script(fire).store(library)
}

/// A torch in a bracket, for a wall behind it.
pub fn torch(library: &mut Library, effects: &Effects) -> ModelId {
    let iron = plain(library, 0x3C3438);
    let mut mesh = Mesh::default();
    mesh.tube(iron, 5, &[(Vec3::Z * -0.5, 0.03), (vec3(0.0, 0.3, 0.0), 0.05), (vec3(0.0, 0.35, 0.15), 0.12)]);
    let fire = effects.fire(library, vec3(0.0, 0.36, 0.3));
    Assembly::of(&[library.mesh(&mesh, Detail::Always)])
        .light(vec3(0.0, 0.9, 0.3), 0xFFB060, 8.0)
        .script(fire)
        .store(library)
}

/// A cluster of glowing crystals.
pub fn crystals(library: &mut Library, random: &mut Random, glow: u32) -> ModelId {
    let facets = ground::crag(rgb(glow), Noise::new(random));
    let facets = library.material(SurfaceKind::Luminous, facets).spanning(3.0, 3.0);
    let mut mesh = Mesh::default();
    for shard in 0..6 {
        let tip = (compass(shard as f32 * 72.0) * shard.min(1) as f32 * 0.9).extend(if shard == 0 {
            2.6
        } else {
            random.between(0.8, 1.7)
        });
        mesh.tube(facets, 5, &[(Vec3::Z * -0.1, 0.14), (tip * 0.75, 0.1 * tip.length()), (tip, 0.0)]);
    }
    Assembly::of(&[library.mesh(&mesh, Detail::Always)])
        .cylinder(0.6, 2.0)
        .light(Vec3::Z * 2.6, glow, 9.0)
        .store(library)
}
