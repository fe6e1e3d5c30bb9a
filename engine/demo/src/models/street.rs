//! What stands in a town's streets and square.

use glam::{Vec2, Vec3, Vec3Swizzles, vec3};
use landfall_space::ModelId;

use super::effects::Effects;
use super::{plain, small};
use crate::kit::{Assembly, Detail, Library, Material, Mesh, SurfaceKind};
use crate::math::{Pose, Random, compass};
use crate::paint::{building, rgb};

pub const BED_HEIGHT: f32 = 0.35;

pub struct Street {
    pub lamp: ModelId,
    pub fountain: ModelId,
    pub bench: ModelId,
    /// A raised round bed, whose soil is at [`BED_HEIGHT`].
    pub bed: ModelId,
    pub cart: ModelId,
    /// Hangs across a street, from west to east.
    pub bunting: ModelId,
    /// The top of a chimney that smokes.
    pub chimney_pot: ModelId,
    pub stalls: Vec<ModelId>,
    /// Barrels, crates and the like, each within a metre of its origin.
    pub clutter: Vec<ModelId>,
}

fn lamp(library: &mut Library, iron: Material) -> ModelId {
    let panes = library.material(SurfaceKind::Luminous, building::window(rgb(0x3A3430), 1, 1)).spanning(0.4, 0.5);
    let mut mesh = Mesh::default();
    mesh.lathe(iron, Vec3::ZERO, 5, &[(0.2, 0.0), (0.08, 0.7), (0.05, 3.1), (0.22, 3.3)]);
    mesh.cuboid(panes, Vec3::Z * 3.3, vec3(0.4, 0.4, 0.5));
    mesh.loft(iron, &[(Vec2::ZERO, 3.79), (Vec2::splat(0.32), 3.8), (Vec2::ZERO, 4.15)]);
    let part = library.mesh(&mesh, Detail::Within(300.0));
    Assembly::of(&[part]).cylinder(0.15, 3.5).light(Vec3::Z * 3.5, 0xFFC478, 11.0).store(library)
}

fn fountain(library: &mut Library, effects: &Effects, stone: Material) -> ModelId {
    let water = plain(library, 0x58B0C8);
    let mut mesh = Mesh::default();
    for (radius, foot, rim) in [(3.8, 0.0, 0.7), (1.7, 1.7, 2.2)] {
        mesh.lathe(stone, Vec3::ZERO, 12, &[(if foot > 0.0 { 0.4 } else { radius }, foot), (radius, rim)]);
        mesh.lathe(stone, Vec3::ZERO, 12, &[(radius, rim), (radius - 0.35, rim), (radius - 0.4, rim - 0.2)]);
        mesh.lathe(water, Vec3::ZERO, 12, &[(radius - 0.3, rim - 0.12), (0.0, rim - 0.12)]);
    }
    mesh.lathe(stone, Vec3::ZERO, 8, &[(0.8, 0.4), (0.4, 1.2), (0.45, 2.0), (0.2, 2.8), (0.55, 3.3), (0.0, 3.35)]);
    let spray = effects.fountain(library, Vec3::Z * 3.3);
    Assembly::of(&[library.mesh(&mesh, Detail::Always)])
        .cylinder(3.8, 0.7)
        .cylinder(0.8, 3.3)
        .script(spray)
        .store(library)
}

pub fn stall(library: &mut Library, wood: Material, awning: u32, wares: u32) -> ModelId {
    let awning = library.matt(2.0, building::stripes(rgb(awning), rgb(0xF4ECDA))).two_sided();
    let wares = plain(library, wares);
    let mut mesh = Mesh::default();
    mesh.cuboid(wood, Vec3::Y * 0.6, vec3(3.2, 1.0, 0.9)).obstacle(Vec3::Y * 0.6, vec3(3.2, 1.0, 0.9));
    for pair in [(-1.4, 2.3), (0.0, 3.1), (1.6, 2.4), (1.6, 2.1)].windows(2) {
        let at = |x: f32, end: usize| vec3(x, pair[end].0, pair[end].1);
        mesh.flat(awning, &[at(-2.0, 0), at(2.0, 0), at(2.0, 1), at(-2.0, 1)]);
    }
    for (x, y) in [(-1.7, -1.1), (1.7, -1.1), (-1.7, 1.2), (1.7, 1.2)] {
        mesh.beam(wood, vec3(x, y, 0.0), vec3(x, y, 2.45), 0.1);
    }
    for heap in -2..=2 {
        mesh.ball(wares, vec3(heap as f32 * 0.6, 0.65, 0.95), vec3(0.26, 0.34, 0.2), 5);
    }
    library.mesh(&mesh, Detail::Within(250.0)).into()
}

fn bed(library: &mut Library, stone: Material, soil: Material) -> ModelId {
    let mut mesh = Mesh::default();
    mesh.lathe(stone, Vec3::ZERO, 12, &[(3.2, 0.0), (3.2, 0.42)]).lathe(
        stone,
        Vec3::ZERO,
        12,
        &[(3.2, 0.42), (2.85, 0.42), (2.8, 0.3)],
    );
    mesh.lathe(soil, Vec3::Z * BED_HEIGHT, 12, &[(2.9, 0.0), (0.0, 0.0)]);
    Assembly::of(&[library.mesh(&mesh, Detail::Within(300.0))]).cylinder(3.2, 0.42).store(library)
}

fn cart(library: &mut Library, random: &mut Random, wood: Material, iron: Material) -> ModelId {
    let hay = library.matt(1.5, building::thatch(rgb(0xE0BC60), random));
    let mut mesh = Mesh::default();
    mesh.cuboid(wood, Vec3::Z * 0.6, vec3(1.5, 2.4, 0.55)).obstacle(Vec3::ZERO, vec3(1.8, 2.4, 1.5));
    mesh.ball(hay, Vec3::Z * 1.2, vec3(0.8, 1.25, 0.65), 8);
    for side in [-1.0, 1.0] {
        let hub = vec3(0.85 * side, -0.1, 0.6);
        let rim = |spoke: i32| hub + compass(45.0 * spoke as f32).extend(0.0).zxy() * 0.58;
        for spoke in 0..8 {
            mesh.beam(iron, rim(spoke), rim(spoke + 1), 0.08);
        }
        for spoke in 0..4 {
            mesh.beam(wood, rim(spoke), rim(spoke + 4), 0.05);
        }
        mesh.beam(wood, vec3(0.6 * side, 1.1, 0.7), vec3(0.5 * side, 3.0, 0.05), 0.09);
    }
    small(library, &mesh)
}

pub fn barrel(library: &mut Library, wood: Material) -> ModelId {
    let iron = plain(library, 0x44424A);
    let mut mesh = Mesh::default();
    mesh.lathe(wood, Vec3::ZERO, 8, &[(0.36, 0.0), (0.46, 0.35), (0.46, 0.75), (0.36, 1.1)]);
    mesh.lathe(wood, Vec3::ZERO, 8, &[(0.37, 1.06), (0.0, 1.06)]);
    for z in [0.3, 0.72] {
        mesh.lathe(iron, Vec3::Z * z, 8, &[(0.475, 0.0), (0.475, 0.07)]);
    }
    Assembly::of(&[library.mesh(&mesh, Detail::Within(70.0))]).cylinder(0.46, 1.1).store(library)
}

impl Street {
    pub fn new(
        library: &mut Library,
        random: &mut Random,
        effects: &Effects,
        [wood, stone, soil]: [Material; 3],
        cloth: u32,
    ) -> Self {
        let [iron, clay] = [0x34323A, 0xB8683E].map(|hex| plain(library, hex));
        let [mut bench, mut bunting, mut pot, mut crates, mut urn] = [(); 5].map(|()| Mesh::default());
        bench.cuboid(wood, Vec3::Z * 0.42, vec3(2.0, 0.5, 0.08)).cuboid(
            wood,
            vec3(0.0, -0.25, 0.6),
            vec3(2.0, 0.06, 0.35),
        );
        bench.obstacle(Vec3::ZERO, vec3(2.0, 0.5, 0.5));
        for x in [-0.8, 0.8] {
            bench.cuboid(stone, Vec3::X * x, vec3(0.1, 0.45, 0.42)).beam(
                iron,
                vec3(x, -0.3, 0.0),
                vec3(x, -0.3, 0.9),
                0.06,
            );
        }
        let flags = [cloth, 0xF4ECDA, 0xF0B83C].map(|hex| plain(library, hex));
        let line = |flag: i32| vec3(flag as f32 * 0.6, 0.0, 4.6 + (flag * flag) as f32 * 0.014);
        for flag in -8..8_i32 {
            let (left, right) = (line(flag), line(flag + 1));
            let corners = [left, left.midpoint(right) - Vec3::Z * 0.65, right];
            bunting.flat(flags[flag.rem_euclid(3) as usize].two_sided(), &corners);
        }
        for end in [line(-8), line(8)] {
            bunting.beam(wood, end.with_z(0.0), end + Vec3::Z * 0.2, 0.11);
        }
        pot.lathe(clay, Vec3::ZERO, 6, &[(0.26, 0.0), (0.2, 0.55), (0.0, 0.5)]);
        crates.cuboid(wood, Vec3::ZERO, Vec3::splat(0.9)).obstacle(Vec3::ZERO, vec3(0.9, 0.9, 1.5));
        crates.add(
            Mesh::default().cuboid(wood, Vec3::ZERO, Vec3::splat(0.6)),
            Pose::facing(Vec3::Z * 0.9, random.heading()),
        );
        urn.lathe(clay, Vec3::ZERO, 8, &[(0.2, 0.0), (0.42, 0.5), (0.2, 0.9), (0.27, 1.0), (0.0, 0.9)]);
        let smoke = effects.smoke(library, Vec3::Z * 0.7);
        let street = Self {
            lamp: lamp(library, iron),
            fountain: fountain(library, effects, stone),
            bench: small(library, &bench),
            bed: bed(library, stone, soil),
            cart: cart(library, random, wood, iron),
            bunting: small(library, &bunting),
            chimney_pot: Assembly::of(&[library.mesh(&pot, Detail::Always)]).script(smoke).store(library),
            stalls: [(cloth, 0xE8A030), (0x4C8C5C, 0xC83830), (0xD89834, 0x7CB040)]
                .map(|(awning, wares)| stall(library, wood, awning, wares))
                .to_vec(),
            clutter: vec![barrel(library, wood), small(library, &crates), small(library, &urn)],
        };
        library.name(&[
            ("Lamp", &[street.lamp]),
            ("Fountain", &[street.fountain]),
            ("Bench", &[street.bench]),
            ("Raised bed", &[street.bed]),
            ("Cart", &[street.cart]),
            ("Bunting", &[street.bunting]),
            ("Chimney pot", &[street.chimney_pot]),
            ("Barrel", &[street.clutter[0]]),
            ("Crates", &[street.clutter[1]]),
            ("Urn", &[street.clutter[2]]),
            ("Market stall", &street.stalls),
        ]);
        street
    }
}
