//! What stands at the fair. Each thing's front is +Y.

use glam::{Vec2, Vec3, vec2, vec3};
use landfall_space::ModelId;

use super::{plain, street};
use crate::kit::{Assembly, Corner, Detail, Library, Material, Mesh, SurfaceKind};
use crate::math::{Pose, Random, compass, mix, sin};
use crate::paint::{Canvas, building, rgb, shade};

/// In metres.
const STAGE_HEIGHT: f32 = 1.5;
const MAYPOLE_HEIGHT: f32 = 15.0;
/// Where the maypole's garlands end.
const GARLAND_RADIUS: f32 = 17.0;

const COLOURS: [u32; 6] = [0xD83C34, 0xF4B830, 0x2C78C8, 0x3CA060, 0xE86C9C, 0x8450B8];
const CREAM: u32 = 0xFAF2E0;

/// The materials that all of it shares. Those in arrays are in the fair's colours.
pub struct Fairground {
    wood: Material,
    boards: Material,
    gold: Material,
    cream: Material,
    leaves: Material,
    sand: Material,
    cloths: [Material; 6],
    stripes: [Material; 6],
    banners: [Material; 6],
    lanterns: [Material; 6],
}

/// The point `along` the way from `from` to `to` of a line that sags by `sag` in its middle.
fn hanging(from: Vec3, to: Vec3, sag: f32, along: f32) -> Vec3 {
    from.lerp(to, along) - Vec3::Z * sag * 4.0 * along * (1.0 - along)
}

/// A field with a border and a sun.
fn banner(field: u32) -> Canvas {
    Canvas::opaque(128, |point| {
        let from_sun = (point - vec2(0.5, 0.36)) * vec2(1.0, 3.0);
        let ray = 0.3 + 0.07 * sin(12.0 * crate::math::heading_of(from_sun));
        let is_thread = (from_sun.length() < ray && (from_sun.length() - 0.19).abs() > 0.02)
            || (0.41..0.46).contains(&(point.x - 0.5).abs())
            || (0.66..0.69).contains(&(point.y - 0.25 * (point.x - 0.5).abs()));
        shade(rgb(if is_thread { 0xFCE49C } else { field }), 0.06 * sin(720.0 * point.x))
    })
}

impl Fairground {
    pub fn new(library: &mut Library, random: &mut Random) -> Self {
        let paper = |hex: u32| {
            Canvas::opaque(32, |point| {
                rgb(hex).lerp(rgb(0xFFF0B8), 0.55 * sin(180.0 * point.y) - 0.08 * sin(2160.0 * point.y))
            })
        };
        Self {
            wood: plain(library, 0x8A6240),
            boards: library.matt(2.4, building::planks(rgb(0xC89C64), random)),
            gold: plain(library, 0xF0C04C),
            cream: plain(library, CREAM).two_sided(),
            leaves: plain(library, 0x4C8C3C),
            sand: library.matt(6.0, building::plaster(rgb(0xE4CC98), random)),
            cloths: COLOURS.map(|hex| plain(library, hex).two_sided()),
            stripes: COLOURS.map(|hex| library.matt(4.0, building::stripes(rgb(hex), rgb(CREAM))).two_sided()),
            banners: COLOURS.map(|hex| library.matt(1.0, banner(hex))),
            lanterns: COLOURS.map(|hex| library.material(SurfaceKind::Luminous, paper(hex)).spanning(50.0, 50.0)),
        }
    }

    /// A line of small flags. A paper lantern takes the place of one in every `lantern_every`.
    fn garland(&self, mesh: &mut Mesh, from: Vec3, to: Vec3, sag: f32, lantern_every: usize) {
        let count = (from.distance(to) / 0.6) as usize;
        let at = |flag: usize| hanging(from, to, sag, flag as f32 / count as f32);
        for flag in 0..count {
            let (left, right) = (at(flag), at(flag + 1));
            mesh.beam(self.wood, left, right, 0.025);
            if (flag + 2) % lantern_every == 0 {
                let paper = self.lanterns[flag / lantern_every % 6];
                mesh.ball(paper, left.midpoint(right) - Vec3::Z * 0.3, vec3(0.26, 0.26, 0.3), 7);
            } else {
                mesh.flat(self.cloths[flag % 6], &[left, left.midpoint(right) - Vec3::Z * 0.6, right]);
            }
        }
    }

    /// A pole with a gilded knob and a streamer.
    fn pole(&self, mesh: &mut Mesh, foot: Vec3, height: f32, colour: usize) {
        let top = foot + Vec3::Z * height;
        mesh.lathe(self.cream, foot, 6, &[(0.11, 0.0), (0.06, height)]).ball(self.gold, top, Vec3::splat(0.16), 5);
        mesh.sheet(self.cloths[colour % 6], 6, 1, |column, row| {
            let along = column as f32 / 6.0;
            let offset = vec3(
                2.2 * along,
                0.2 * sin(500.0 * along),
                (row as f32 - 0.5) * 0.7 * (1.0 - along) - 0.55 - 0.3 * along * along,
            );
            Corner { position: top + offset, normal: Vec3::NEG_Y, uv: vec2(along, row as f32) }
        });
    }

    /// A swallow-tailed banner that hangs from the middle of its top edge.
    fn hang_banner(&self, mesh: &mut Mesh, top: Vec3, size: Vec2, colour: usize) {
        mesh.beam(self.gold, top - Vec3::X * size.x * 0.6, top + Vec3::X * size.x * 0.6, 0.08);
        for side in [1.0, -1.0] {
            mesh.sheet(self.banners[colour % 6], 2, 4, |column, row| {
                let down = (1.0 - row as f32 / 4.0) * if row == 0 && column == 1 { 0.86 } else { 1.0 };
                let across = column as f32 / 2.0;
                let offset =
                    vec3(side * (across - 0.5) * size.x, 0.04 * size.y * sin(300.0 * down) * down, -down * size.y);
                Corner { position: top + offset, normal: vec3(0.0, -side * 0.8, 0.6), uv: vec2(across, down) }
            });
        }
    }

    /// A row of half-round flaps under the edge of a roof.
    fn valance(&self, mesh: &mut Mesh, from: Vec3, to: Vec3, colour: usize) {
        let count = 2 * (from.distance(to) / 1.5).ceil() as usize;
        for flap in 0..count {
            let outline = [(0.0, 0.0), (0.0, 0.35), (0.25, 0.58), (0.75, 0.58), (1.0, 0.35), (1.0, 0.0)];
            let corners =
                outline.map(|(along, down)| from.lerp(to, (flap as f32 + along) / count as f32) - Vec3::Z * down);
            mesh.flat([self.cloths[colour % 6], self.gold.two_sided()][flap % 2], &corners);
        }
    }

    /// A round floor that lies just above the grass.
    fn floor(mesh: &mut Mesh, material: Material, radius: f32) {
        let rim: Vec<_> = (0..32).map(|corner| (compass(-11.25 * corner as f32) * radius).extend(0.03)).collect();
        mesh.flat(material, &rim);
    }

    /// A tall pole over a dance floor, with garlands out to a ring of lower ones.
    pub fn maypole(&self, library: &mut Library) -> ModelId {
        let mut mesh = Mesh::default();
        Self::floor(&mut mesh, self.boards, GARLAND_RADIUS - 2.5);
        for band in 0..MAYPOLE_HEIGHT as usize {
            let radius = |step: usize| mix(0.36, 0.18, (band + step) as f32 / MAYPOLE_HEIGHT);
            let paint = [self.cloths[0], self.cream][band % 2];
            mesh.lathe(paint, Vec3::Z * band as f32, 8, &[(radius(0), 0.0), (radius(1), 1.0)]);
        }
        self.pole(&mut mesh, Vec3::Z * MAYPOLE_HEIGHT, 3.0, 1);
        for (radius, z) in [(1.0, 14.9), (1.7, 12.2)] {
            let count = (radius * 14.0) as usize;
            for tuft in 0..count {
                let at = (compass(360.0 * tuft as f32 / count as f32) * radius).extend(z);
                mesh.ball(self.leaves, at, Vec3::splat(0.3), 5);
                mesh.ball(self.cloths[[4, 1, 0][tuft % 3]], at * vec3(1.18, 1.18, 1.0), Vec3::splat(0.16), 4);
                let drop = Vec3::Z * (1.6 + (tuft % 3) as f32 * 0.5);
                mesh.picture(
                    self.cloths[tuft % 6],
                    at - drop,
                    at.truncate().perp().normalize().extend(0.0) * 0.16,
                    drop,
                );
            }
        }
        let foot = |number: usize| (compass(30.0 * number as f32 + 15.0) * GARLAND_RADIUS).extend(0.0);
        for number in 0..12 {
            let [top, next] = [number, number + 1].map(|number| foot(number) + Vec3::Z * 4.8);
            self.pole(&mut mesh, foot(number), 6.2, number);
            self.garland(&mut mesh, Vec3::Z * (MAYPOLE_HEIGHT - 0.3), top, 1.9, 6);
            self.garland(&mut mesh, top, next, 0.7, 2);
        }
        let part = library.mesh(&mesh, Detail::Always);
        Assembly::of(&[part]).cylinder(0.4, MAYPOLE_HEIGHT).light(Vec3::Z * 7.0, 0xFFC880, 12.0).store(library)
    }

    /// A platform under a striped roof, between two towers.
    pub fn stage(&self, library: &mut Library) -> ModelId {
        let (mut mesh, half, eaves) = (Mesh::default(), vec2(11.0, 5.0), 8.5);
        let size = (2.0 * half).extend(STAGE_HEIGHT);
        mesh.cuboid(self.boards, Vec3::ZERO, size).obstacle(Vec3::ZERO, size);
        let edge = |x: f32, y: f32, z: f32| vec3(x * half.x, y * half.y, z);
        self.valance(&mut mesh, edge(-1.0, 1.01, STAGE_HEIGHT), edge(1.0, 1.01, STAGE_HEIGHT), 0);
        mesh.wall(self.cloths[2], edge(1.0, -1.0, 0.0), edge(-1.0, -1.0, 0.0), eaves, None);
        for number in 0..7 {
            let top = edge((number as f32 - 3.0) * 0.27, -0.92, eaves - 0.8);
            self.hang_banner(&mut mesh, top, vec2(1.9, 5.4), [0, 1, 3][number % 3]);
        }
        let rings = [(half + 0.6, eaves), (half - 2.2, eaves + 1.5), (half - half.y, eaves + 4.4)];
        mesh.loft(self.stripes[0], &rings);
        self.valance(&mut mesh, edge(-1.055, 1.12, eaves), edge(1.055, 1.12, eaves), 0);
        self.garland(&mut mesh, edge(-1.0, 1.0, eaves - 0.7), edge(1.0, 1.0, eaves - 0.7), 1.3, 2);
        for side in [-1.0, 1.0] {
            self.pole(&mut mesh, vec3(side * (half.x - half.y), 0.0, eaves + 4.2), 2.6, 1);
            let foot = edge(side * 1.14, 0.8, 0.0);
            mesh.lathe(self.cream, foot, 10, &[(1.9, 0.0), (1.7, 11.0)]).obstacle(foot, vec3(3.2, 3.2, 11.0));
            mesh.lathe(self.stripes[2].spanning(3.0, 4.0), foot, 12, &[(2.5, 10.8), (1.2, 12.6), (0.0, 16.0)]);
            self.pole(&mut mesh, foot + Vec3::Z * 15.6, 2.2, 0);
            self.hang_banner(&mut mesh, foot + vec3(0.0, 2.1, 10.0), vec2(2.0, 6.5), 0);
        }
        Assembly::of(&[library.mesh(&mesh, Detail::Always)]).light(vec3(0.0, 3.0, 6.0), 0xFFD8A0, 16.0).store(library)
    }

    /// A fenced circle of sand for those who fight.
    pub fn ring(&self, library: &mut Library, radius: f32) -> ModelId {
        let mut mesh = Mesh::default();
        Self::floor(&mut mesh, self.sand, radius);
        let post = |number: usize| (compass(22.5 * number as f32) * radius).extend(0.0);
        for number in 0..16 {
            let [top, next] = [number, number + 1].map(|number| post(number) + Vec3::Z);
            mesh.beam(self.wood, post(number), top + Vec3::Z * 0.2, 0.16).beam(self.wood, top, next, 0.1);
            self.valance(&mut mesh, top, next, 2);
            if number % 4 == 2 {
                self.pole(&mut mesh, post(number), 6.0, number / 4);
            }
        }
        library.mesh(&mesh, Detail::Always).into()
    }

    /// A round striped tent.
    pub fn tent(&self, library: &mut Library, radius: f32, colour: usize) -> ModelId {
        let (mut mesh, eaves) = (Mesh::default(), 2.0 + 0.3 * radius);
        let canvas = self.stripes[colour].spanning(std::f32::consts::TAU * radius / 6.0, 4.0);
        mesh.lathe(canvas, Vec3::ZERO, 12, &[(radius, 0.0), (radius * 0.96, eaves)]);
        let roof = [(1.05, 0.0), (0.6, 0.3), (0.25, 0.68), (0.0, 1.1)];
        mesh.lathe(canvas, Vec3::Z * eaves, 12, &roof.map(|(out, up)| (out * radius, up * radius)));
        let corner = |number: usize| (compass(30.0 * number as f32) * radius * 1.05).extend(eaves);
        (0..12).for_each(|number| self.valance(&mut mesh, corner(number), corner(number + 1), colour));
        let opening = [vec3(1.2, radius + 0.02, 0.0), vec3(-1.2, radius + 0.02, 0.0), vec3(0.0, radius, eaves - 0.5)];
        mesh.flat(self.wood, &opening);
        self.pole(&mut mesh, Vec3::Z * (eaves + radius), 2.0, colour + 1);
        Assembly::of(&[library.mesh(&mesh, Detail::Always)]).cylinder(radius, eaves).store(library)
    }

    pub fn stall(&self, library: &mut Library, colour: usize) -> ModelId {
        street::stall(library, self.boards, COLOURS[colour], COLOURS[(colour + 1) % 4])
    }

    /// A banner on the south side of a tall pole.
    pub fn standard(&self, library: &mut Library, colour: usize) -> ModelId {
        let mut mesh = Mesh::default();
        self.pole(&mut mesh, Vec3::ZERO, 9.5, colour + 1);
        self.hang_banner(&mut mesh, vec3(0.0, -0.3, 8.2), vec2(1.4, 4.2), colour);
        Assembly::of(&[library.mesh(&mesh, Detail::Always)]).cylinder(0.12, 9.0).store(library)
    }

    /// Lanterns between two poles that stand `span` metres apart, from west to east.
    pub fn lantern_line(&self, library: &mut Library, span: f32) -> ModelId {
        let (mut mesh, end) = (Mesh::default(), Vec3::X * span / 2.0);
        self.pole(&mut mesh, end, 6.4, 0);
        self.pole(&mut mesh, -end, 6.4, 1);
        self.garland(&mut mesh, Vec3::Z * 5.2 - end, Vec3::Z * 5.2 + end, 1.1, 3);
        Assembly::of(&[library.mesh(&mesh, Detail::Always)]).light(Vec3::Z * 3.8, 0xFFC478, 8.0).store(library)
    }

    /// A great wheel that turns, with cars that hang upright from it.
    pub fn wheel(&self, library: &mut Library) -> ModelId {
        const CARS: usize = 12;
        const RADIUS: f32 = 11.0;
        let hub = Vec3::Z * (RADIUS + 3.2);
        let rim = |degrees: f32, radius: f32, y: f32| vec3(compass(degrees).x * radius, y, compass(degrees).y * radius);
        let [mut frame, mut wheel] = [(); 2].map(|()| Mesh::default());
        for (x, y) in [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)] {
            frame.beam(self.wood, vec3(6.0 * x, 2.6 * y, 0.0), hub + Vec3::Y * 1.7 * y, 0.5);
        }
        frame.obstacle(Vec3::ZERO, vec3(13.0, 5.6, 3.0));
        wheel.ball(self.gold, Vec3::ZERO, vec3(1.0, 2.3, 1.0), 10);
        for (spoke, y) in (0..2 * CARS).flat_map(|spoke| [(spoke, -1.2), (spoke, 1.2)]) {
            let [here, next] = [spoke, spoke + 1].map(|spoke| 180.0 * spoke as f32 / CARS as f32);
            wheel.beam(self.cream, Vec3::Y * y, rim(here, RADIUS, y), 0.14);
            for (radius, paint) in [(RADIUS, self.cloths[0]), (0.62 * RADIUS, self.gold)] {
                wheel.beam(paint, rim(here, radius, y), rim(next, radius, y), 0.26);
            }
            wheel.ball(self.lanterns[1], rim(here, 0.81 * RADIUS, y), Vec3::splat(0.28), 5);
        }
        let mut parts = [frame, wheel].map(|mesh| library.mesh(&mesh, Detail::Always)).to_vec();
        let cars = self.cloths.map(|cloth| {
            let mut car = Mesh::default();
            car.lathe(cloth, Vec3::ZERO, 8, &[(1.15, -0.7), (0.0, 0.1)]).beam(
                self.gold,
                Vec3::Z * -2.3,
                Vec3::ZERO,
                0.08,
            );
            car.lathe(cloth, Vec3::ZERO, 8, &[(0.0, -2.6), (0.8, -2.5), (1.0, -1.8)]);
            library.mesh(&car, Detail::Always)
        });
        parts.extend(cars.iter().cycle().take(CARS));
        let turning = |phase: f32| {
            let cars = (0..CARS).map(|car| Pose::at(hub + rim(phase + 360.0 * car as f32 / CARS as f32, RADIUS, 0.0)));
            [Pose::IDENTITY, Pose::at(hub).turned(Vec3::Y, phase)].into_iter().chain(cars).collect()
        };
        Assembly::of(&parts).animated(40.0, turning).store(library)
    }

    /// A striped balloon with a basket, whose foot is at its origin.
    pub fn balloon(&self, library: &mut Library, colour: usize) -> ModelId {
        let mut mesh = Mesh::default();
        let envelope = [(0.7, 2.6), (2.4, 4.8), (3.8, 7.2), (4.2, 9.2), (3.6, 11.2), (2.1, 12.6), (0.0, 13.1)];
        mesh.lathe(self.stripes[colour].spanning(6.6, 4.0), Vec3::ZERO, 16, &envelope);
        mesh.lathe(self.wood, Vec3::ZERO, 6, &[(0.0, 0.0), (0.65, 0.0), (0.8, 1.0)]);
        for rope in (0..4).map(|rope| compass(90.0 * rope as f32) * 0.72) {
            mesh.beam(self.wood, rope.extend(1.0), rope.extend(2.7), 0.05);
        }
        let drift = |phase: f32| vec![Pose::at(Vec3::Z * 0.7 * sin(phase))];
        Assembly::of(&[library.mesh(&mesh, Detail::Always)]).animated(9.0, drift).store(library)
    }
}
