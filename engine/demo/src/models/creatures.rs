//! The models of live objects: the player, creatures, what they hold, and portals.
//!
//! These are the first assemblies in the library, so that the ids in the world's description do not change.

use glam::{Vec3, vec3};

use super::effects::Effects;
use super::plain;
use crate::kit::{Assembly, Detail, Library, Material, Mesh, SurfaceKind};
use crate::math::{Pose, cos, sin};
use crate::paint::{light, rgb};

/// A part that swings about its joint.
struct Limb {
    mesh: Mesh,
    joint: Vec3,
    axis: Vec3,
    /// In degrees; opposite signs swing in turn.
    swing: f32,
}

fn limb(joint: Vec3, axis: Vec3, swing: f32, model: impl FnOnce(&mut Mesh) -> &mut Mesh) -> Limb {
    let mut mesh = Mesh::default();
    model(&mut mesh);
    Limb { mesh, joint, axis, swing }
}

fn rig(library: &mut Library, limbs: &[Limb], seconds: f32, bounce: f32) -> Assembly {
    let parts: Vec<_> = limbs.iter().map(|limb| library.mesh(&limb.mesh, Detail::Always)).collect();
    Assembly::of(&parts).animated(seconds, |phase| {
        let lift = Vec3::Z * bounce * cos(2.0 * phase);
        limbs.iter().map(|limb| Pose::at(limb.joint + lift).turned(limb.axis, limb.swing * sin(phase))).collect()
    })
}

enum Headgear {
    Hat,
    Ears,
    Horns,
}

struct Biped {
    /// Height, and the width of the body, relative to a person's.
    stature: f32,
    bulk: f32,
    /// The colours of skin, coat, legs, headgear and eyes.
    colours: [u32; 5],
    headgear: Headgear,
    /// Degrees that the legs swing.
    stride: f32,
}

fn eyes(mesh: &mut Mesh, material: Material, right: Vec3, radius: f32) -> &mut Mesh {
    let radii = vec3(radius, radius, radius * 1.3);
    mesh.ball(material, right, radii, 4).ball(material, right * vec3(-1.0, 1.0, 1.0), radii, 4)
}

impl Biped {
    fn store(self, library: &mut Library) {
        let [skin, coat, hose, trim, eye] = self.colours.map(|hex| plain(library, hex));
        let (tall, wide) = (self.stature, self.stature * self.bulk);
        let torso = [(0.0, -0.15), (0.27, -0.2), (0.18, 0.12), (0.23, 0.42), (0.17, 0.54), (0.0, 0.58)];
        let mut limbs = vec![
            limb(Vec3::Z * 0.88 * tall, Vec3::Z, self.stride / 6.0, |mesh| {
                mesh.lathe(coat, Vec3::ZERO, 8, &torso.map(|(radius, z)| (radius * wide, z * tall)));
                mesh.lathe(hose, Vec3::ZERO, 8, &[(0.21 * wide, 0.06 * tall), (0.2 * wide, 0.15 * tall)])
            }),
            limb(Vec3::Z * 1.58 * tall, Vec3::Z, -7.0, |mesh| {
                let size = 0.17 * tall.max(1.15);
                mesh.ball(skin, Vec3::ZERO, Vec3::splat(size), 8).ball(
                    skin,
                    vec3(0.0, size, -0.15 * size),
                    Vec3::splat(size * 0.2),
                    4,
                );
                for side in [-1.0, 1.0] {
                    let at = |x: f32, z: f32| vec3(side * x, 0.0, z) * size;
                    match self.headgear {
                        Headgear::Ears => mesh.tube(skin, 4, &[(at(0.8, 0.0), 0.4 * size), (at(1.6, 1.3), 0.0)]),
                        Headgear::Horns => mesh.tube(
                            trim,
                            5,
                            &[(at(0.6, 0.4), 0.3 * size), (at(1.4, 0.9), 0.2 * size), (at(1.3, 1.9), 0.0)],
                        ),
                        Headgear::Hat => continue,
                    };
                }
                if let Headgear::Hat = self.headgear {
                    let hat = [(0.0, 0.4), (1.8, 0.35), (0.85, 0.65), (0.55, 1.4), (0.0, 1.7)];
                    mesh.lathe(trim, Vec3::ZERO, 10, &hat.map(|(radius, z)| (radius * size, z * size)));
                }
                eyes(mesh, eye, vec3(0.38, 0.86, 0.12) * size, size * 0.13)
            }),
        ];
        for side in [1.0, -1.0] {
            limbs.push(limb(vec3(side * 0.24 * wide, 0.0, 1.34 * tall), Vec3::X, side * self.stride * 0.7, |mesh| {
                let (elbow, hand) = (vec3(side * 0.07, -0.02, -0.28) * tall, vec3(side * 0.07, 0.13, -0.5) * tall);
                mesh.tube(
                    coat,
                    6,
                    &[(Vec3::Z * 0.07, 0.0), (Vec3::ZERO, 0.085 * wide), (elbow, 0.07 * wide), (hand, 0.055 * wide)],
                );
                mesh.ball(skin, hand, Vec3::splat(0.075 * wide), 6)
            }));
            limbs.push(limb(vec3(side * 0.11 * wide, 0.0, 0.8 * tall), Vec3::X, -side * self.stride, |mesh| {
                mesh.tube(hose, 6, &[(Vec3::ZERO, 0.1 * wide), (Vec3::Z * -0.72 * tall, 0.06 * wide)]);
                mesh.ball(hose, vec3(0.0, 0.06, -0.73) * tall, vec3(0.085 * wide, 0.16 * wide, 0.08 * tall), 6)
            }));
        }
        const RIGHT_ARM: i32 = 2;
        let grip = Pose::at(vec3(0.07, 0.13, -0.5) * tall).turned(Vec3::X, -50.0);
        let seconds = if self.stride > 10.0 { tall } else { 3.0 };
        let body = rig(library, &limbs, seconds, 0.001 * self.stride).hand(RIGHT_ARM, grip);
        body.sphere(0.475 * tall, 0.48 * tall).sphere(1.35 * tall, 0.48 * tall).store(library);
    }
}

/// A four-legged beast with `colours` for its coat, its muzzle and tail tip, and its legs.
fn beast(library: &mut Library, size: f32, bulk: f32, colours: [u32; 3]) {
    let [coat, pale, dark] = colours.map(|hex| plain(library, hex));
    let at = |x: f32, y: f32, z: f32| vec3(x, y, z) * size;
    let mut limbs = vec![
        limb(at(0.0, 0.0, 0.62), Vec3::Y, 3.0, |mesh| {
            mesh.ball(coat, Vec3::ZERO, at(0.22 * bulk, 0.55, 0.23 * bulk), 8)
        }),
        limb(at(0.0, 0.55, 0.8), Vec3::X, 6.0, |mesh| {
            mesh.ball(coat, Vec3::ZERO, at(0.19, 0.21, 0.18), 8).ball(
                dark,
                at(0.0, 0.38, -0.05),
                at(0.04, 0.04, 0.04),
                4,
            );
            mesh.tube(pale, 6, &[(at(0.0, 0.08, -0.05), 0.13 * size), (at(0.0, 0.38, -0.06), 0.04 * size)]);
            for side in [-1.0, 1.0] {
                mesh.tube(dark, 4, &[(at(side * 0.1, -0.03, 0.1), 0.08 * size), (at(side * 0.16, -0.03, 0.34), 0.0)]);
            }
            eyes(mesh, dark, at(0.09, 0.17, 0.06), 0.025 * size)
        }),
        limb(at(0.0, -0.48, 0.68), Vec3::Z, 18.0, |mesh| {
            let (middle, thickness) = (at(0.0, -0.36, 0.06) / bulk, 0.12 * size);
            mesh.tube(coat, 6, &[(Vec3::ZERO, thickness / 3.0), (middle, thickness)]).tube(
                pale,
                6,
                &[(middle, thickness), (middle * 1.7, 0.0)],
            )
        }),
    ];
    for (x, y) in [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)] {
        limbs.push(limb(at(0.12 * x * bulk, 0.32 * y, 0.55), Vec3::X, 26.0 * x * y, |mesh| {
            mesh.tube(dark, 5, &[(Vec3::ZERO, 0.08 * size * bulk), (at(0.0, 0.0, -0.55), 0.045 * size)])
        }));
    }
    rig(library, &limbs, 0.8, 0.015).sphere(0.55 * size, 0.55 * size).store(library);
}

/// A sword, a club and a staff, with their grips at the origin.
fn weapons(library: &mut Library) {
    let [steel, wood, brass, gem] = [0xC8D0DC, 0x6E4E32, 0xD0A448, 0x70E0F0].map(|hex| plain(library, hex));
    let [mut sword, mut club, mut staff] = [(); 3].map(|()| Mesh::default());
    sword.lathe(steel, Vec3::ZERO, 4, &[(0.045, 0.1), (0.04, 0.75), (0.0, 0.9)]);
    sword.cuboid(brass, Vec3::Z * 0.08, vec3(0.05, 0.26, 0.04)).beam(wood, Vec3::Z * -0.12, Vec3::Z * 0.1, 0.04);
    club.lathe(wood, Vec3::ZERO, 6, &[(0.0, -0.16), (0.035, -0.15), (0.05, 0.3), (0.13, 0.72), (0.0, 0.85)]);
    staff.beam(wood, Vec3::Z * -0.6, Vec3::Z, 0.045).ball(gem, Vec3::Z * 1.08, vec3(0.08, 0.08, 0.14), 4);
    for mesh in [sword, club, staff] {
        Assembly::of(&[library.mesh(&mesh, Detail::Always)]).store(library);
    }
}

/// Two vortices that turn at different speeds.
fn portal(library: &mut Library, effects: &Effects) {
    let centre = Vec3::Z * 1.75;
    let discs = [(0x5810E0, 0x7030E0, 3.0, 3.7), (0x0438A0, 0x2088B0, 2.0, 3.0)].map(|(rim, core, arms, size)| {
        let material = library.material(SurfaceKind::Glow, light::vortex(rgb(rim), rgb(core), arms)).two_sided();
        library.mesh(
            Mesh::default().picture(material, Vec3::Z * size / -2.0, Vec3::X * size, Vec3::Z * size),
            Detail::Always,
        )
    });
    let spin = |phase: f32| {
        [1.0, 2.0].map(|turns| Pose::at(centre + Vec3::Y * 0.03 * turns).turned(Vec3::Y, phase * turns)).to_vec()
    };
    let motes = effects.magic(library, Vec3::Z * 0.3);
    Assembly::of(&discs).animated(6.0, spin).light(centre, 0x9878FF, 6.0).script(motes).store(library);
}

pub fn store(library: &mut Library, effects: &Effects) {
    let biped = |stature, bulk, colours, headgear, stride| Biped { stature, bulk, colours, headgear, stride };
    biped(1.0, 1.0, [0xE8B890, 0x3868A8, 0x54402E, 0xA84434, 0x282428], Headgear::Hat, 3.0).store(library);
    portal(library, effects);
    weapons(library);
    biped(0.72, 1.25, [0xA0AC48, 0xA03C48, 0x50485C, 0x50485C, 0x302020], Headgear::Ears, 28.0).store(library);
    biped(1.4, 1.55, [0x8C9CB0, 0xD8DCE0, 0x50505C, 0xE8DCB8, 0x202838], Headgear::Horns, 20.0).store(library);
    biped(1.05, 0.95, [0xB8D0C8, 0x4C3470, 0x28223C, 0x38285C, 0xF04830], Headgear::Hat, 18.0).store(library);
    biped(0.95, 1.1, [0xC85838, 0xE0C890, 0x6C4028, 0x3C3030, 0xFFE890], Headgear::Horns, 26.0).store(library);
    beast(library, 0.85, 1.0, [0xD8742C, 0xF8F0E0, 0x3C2C28]);
    beast(library, 1.15, 1.7, [0x6C5444, 0xC0A088, 0x382C28]);
}
