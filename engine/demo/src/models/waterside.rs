//! What stands in and by the water: a castle, a lighthouse and boats.

use glam::{Vec2, Vec3, vec2, vec3};
use landfall_space::ModelId;

use super::plain;
use crate::kit::{Assembly, Detail, Library, Material, Mesh, SurfaceKind, ring};
use crate::math::{Pose, Random, compass, sin};
use crate::paint::{building, rgb};

/// A round tower under a conical roof and a pennant.
fn turret([stone, roof, window, flag]: [Material; 4], radius: f32, height: f32) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.lathe(stone, Vec3::ZERO, 10, &[(radius * 1.25, -6.0), (radius, 5.0), (radius, height - 4.5)]);
    mesh.lathe(stone, Vec3::Z * height, 10, &[(radius, -4.5), (radius * 1.2, -3.2), (radius * 1.2, 0.0)]);
    let cone = [(1.1, 0.0), (1.45, -0.1), (0.8, 0.9), (0.0, 3.1)].map(|(reach, z)| (reach * radius, z * radius));
    mesh.lathe(roof, Vec3::Z * height, 10, &cone).obstacle(Vec3::ZERO, vec3(1.8 * radius, 1.8 * radius, height));
    for outwards in (0..5).map(|side| compass(72.0 * side as f32 + 18.0)) {
        let foot = (outwards * radius * 1.21).extend(height - 2.6);
        mesh.picture(window, foot, outwards.perp().extend(0.0) * 0.9, Vec3::Z * 1.7);
    }
    let tip = Vec3::Z * (height + 3.0 * radius);
    mesh.beam(roof, tip, tip + Vec3::Z * 4.0, 0.15);
    mesh.flat(flag, &[tip + Vec3::Z * 4.0, tip + Vec3::Z * 2.2, tip + vec3(5.0, 1.0, 3.0)]);
    mesh
}

/// Curtain walls around a keep, 50 m square, with a gate to the south.
pub fn castle(library: &mut Library, random: &mut Random) -> ModelId {
    const HALF: f32 = 20.0;
    let stone = library.matt(5.0, building::masonry(rgb(0xE4DCC8), 4, 8, random));
    let roof = library.matt(5.0, building::tiles(rgb(0x4870A8), 1.0, random));
    let window = library.material(SurfaceKind::Luminous, building::window(rgb(0x50443C), 2, 3));
    let materials = [stone, roof, window, plain(library, 0xD84030).two_sided()];
    let mut castle = Mesh::default();
    for heading in [0.0, 90.0, 180.0, 270.0] {
        let mut wall = Mesh::default();
        let gate = (heading == 180.0).then_some(vec2(5.0, 6.0));
        for face in [1.0, -1.0] {
            wall.wall(stone, vec3(HALF * face, face, 0.0), vec3(-HALF * face, face, 0.0), 11.0, gate);
        }
        wall.cuboid(stone, Vec3::Z * 11.0, vec3(2.0 * HALF, 2.8, 0.8));
        for merlon in -4..=4 {
            wall.cuboid(stone, vec3(merlon as f32 * 3.4, 1.1, 11.8), vec3(1.9, 0.6, 1.4));
        }
        for side in gate.into_iter().flat_map(|gate| [-0.5 * gate.x - 2.0, 0.5 * gate.x + 2.0]) {
            wall.add(&turret(materials, 2.2, 16.0), Pose::at(Vec3::X * side));
        }
        castle.add(&wall, Pose::facing(Vec3::ZERO, heading).then(Pose::at(Vec3::Y * HALF)));
    }
    let (mut towers, mut keep) = (Mesh::default(), Mesh::default());
    for (corner, height) in ring(Vec2::splat(HALF), 0.0).into_iter().zip([21.0, 24.0, 28.0, 25.0]) {
        towers.add(&turret(materials, 4.2, height), Pose::at(corner));
    }
    let half = vec2(12.0, 8.0);
    keep.loft(stone, &[(half, 0.0), (half, 27.0), (half + 0.8, 28.0)]).obstacle(Vec3::ZERO, (2.0 * half).extend(28.0));
    keep.loft(roof, &[(half + 0.8, 28.0), (vec2(6.0, 0.0), 41.0)]);
    for (column, row) in (-2..=2).flat_map(|column| (0..3).map(move |row| (column as f32, row as f32))) {
        for side in [-1.0, 1.0] {
            let foot = vec3(column * 3.8, side * (half.y + 0.1), 13.0 + row * 4.6);
            keep.picture(window, foot, Vec3::X * -1.3 * side, Vec3::Z * 2.4);
        }
    }
    for (at, radius, height) in
        [(vec2(-11.0, -6.0), 3.2, 40.0), (vec2(7.0, 7.0), 4.6, 54.0), (vec2(12.0, -7.0), 2.4, 34.0)]
    {
        keep.add(&turret(materials, radius, height), Pose::at(at.extend(0.0)));
    }
    Assembly::of(&[castle, towers, keep].map(|mesh| library.mesh(&mesh, Detail::Always))).store(library)
}

pub fn lighthouse(library: &mut Library, random: &mut Random) -> ModelId {
    let [white, red, iron] = [0xFAF6EC, 0xD04434, 0x34323A].map(|hex| plain(library, hex).spanning(6.0, 6.0));
    let panes = library.material(SurfaceKind::Luminous, building::window(rgb(0x34323A), 1, 1)).spanning(1.8, 3.4);
    let stone = library.matt(3.0, building::masonry(rgb(0xB8B0A0), 3, 6, random));
    let mut mesh = Mesh::default();
    mesh.lathe(stone, Vec3::ZERO, 12, &[(7.0, -2.0), (6.4, 3.0), (0.0, 3.0)]);
    let section = |band: i32| (5.0 - 0.4 * band as f32, 3.0 + 6.0 * band as f32);
    for band in 0..5 {
        mesh.lathe(if band % 2 == 0 { white } else { red }, Vec3::ZERO, 12, &[section(band), section(band + 1)]);
    }
    mesh.lathe(iron, Vec3::Z * 32.0, 12, &[(3.0, 0.0), (4.4, 1.0), (4.4, 1.6), (0.0, 1.6)]);
    mesh.lathe(panes, Vec3::Z * 33.6, 8, &[(2.3, 0.0), (2.3, 3.4)]);
    mesh.lathe(red, Vec3::Z * 37.0, 12, &[(0.0, 0.0), (3.1, 0.0), (1.8, 1.6), (0.2, 2.6), (0.0, 4.5)]);
    let tower = Assembly::of(&[library.mesh(&mesh, Detail::Always)]).cylinder(6.6, 3.0).cylinder(4.5, 37.0);
    tower.light(Vec3::Z * 35.0, 0xFFE0A0, 40.0).store(library)
}

/// A sloop that rocks at anchor.
pub fn boat(library: &mut Library, random: &mut Random, stripe: u32) -> ModelId {
    let wood = library.matt(2.0, building::planks(rgb(0x9C6C44), random));
    let canvas = library.matt(9.0, building::stripes(rgb(0xFAF4E4), rgb(stripe))).two_sided();
    let mut tub = Mesh::default();
    tub.lathe(wood, Vec3::ZERO, 8, &[(0.6, -0.4), (1.0, 1.0), (0.9, 1.0), (0.85, 0.6), (0.0, 0.6)]);
    let mut mesh = tub.faceted(|point| point * vec3(1.7, 5.0, 1.0 + 0.6 * point.y * point.y));
    mesh.beam(wood, Vec3::Y * 0.8, vec3(0.0, 0.8, 12.0), 0.22).beam(
        wood,
        vec3(0.0, 0.8, 2.2),
        vec3(1.2, -4.6, 2.2),
        0.15,
    );
    mesh.flat(canvas, &[vec3(0.0, 0.7, 2.3), vec3(1.2, -4.5, 2.3), vec3(0.0, 0.7, 11.8)]);
    mesh.flat(canvas, &[vec3(0.0, 5.0, 1.7), vec3(0.6, 1.1, 2.2), vec3(0.0, 0.9, 10.0)]);
    let rocking = |phase| vec![Pose::IDENTITY.turned(Vec3::Y, 3.0 * sin(phase))];
    Assembly::of(&[library.mesh(&mesh, Detail::Always)]).animated(5.0, rocking).sphere(0.0, 2.0).store(library)
}
