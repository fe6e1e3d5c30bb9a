//! The models of live objects: the human, creatures, what they hold, portals and doors.
//!
//! These are the first assemblies in the library, so that the ids in the world's description do not change.

use glam::{Vec3, vec3};

use super::effects::Effects;
use super::{door, plain};
use crate::kit::{Assembly, Detail, Library, Material, Mesh, SurfaceKind};
use crate::math::{Pose, heading_of};
use crate::paint::{building, light, rgb};
use crate::people::{self, Build, HEAD_CENTRE, HEAD_RADII, Outfit, Posture, Repertoire, Voice};
use crate::sound;

enum Headgear {
    Hat,
    Ears,
    Horns,
}

struct Biped {
    build: Build,
    /// The colours of skin, coat, legs, headgear and eyes.
    colours: [u32; 5],
    headgear: Headgear,
}

fn eyes(mesh: &mut Mesh, material: Material, right: Vec3, radius: f32) -> &mut Mesh {
    let radii = vec3(radius, radius, radius * 1.3);
    mesh.ball(material, right, radii, 4).ball(material, right * vec3(-1.0, 1.0, 1.0), radii, 4)
}

impl Biped {
    fn store(self, library: &mut Library, voice: Voice) {
        let [skin, coat, hose, trim, eye] = self.colours.map(|hex| plain(library, hex));
        let ivory = plain(library, 0xF4ECD4);
        // A mask that is larger than the head beneath it, drawn for a head of radius 1.
        let crown = people::with_simpler_level(library, |sides| {
            let mut mesh = Mesh::default();
            mesh.ball(skin, Vec3::ZERO, Vec3::ONE, sides).ball(skin, vec3(0.0, 1.0, -0.15), vec3(0.2, 0.35, 0.22), 5);
            eyes(&mut mesh, eye, vec3(0.4, 0.86, 0.15), 0.14);
            for side in [-1.0, 1.0] {
                let at = |x: f32, y: f32, z: f32| vec3(side * x, y, z);
                mesh.tube(ivory, 4, &[(at(0.3, 0.72, -0.6), 0.1), (at(0.4, 0.98, -0.25), 0.0)]);
                match self.headgear {
                    Headgear::Ears => mesh.tube(skin, 4, &[(at(0.8, 0.0, 0.0), 0.4), (at(2.0, -0.2, 0.8), 0.0)]),
                    Headgear::Horns => mesh.tube(
                        trim,
                        5,
                        &[(at(0.6, 0.0, 0.4), 0.3), (at(1.4, 0.1, 0.9), 0.2), (at(1.3, 0.3, 1.9), 0.0)],
                    ),
                    Headgear::Hat => continue,
                };
            }
            if let Headgear::Hat = self.headgear {
                mesh.lathe(trim, Vec3::ZERO, sides, &[(0.0, 0.45), (1.8, 0.4), (0.85, 0.7), (0.5, 1.6), (0.0, 2.6)]);
            }
            let size = HEAD_RADII.z * (0.35 + 0.75 * self.build.bulk) * self.build.stature;
            Mesh::default().add(&mesh.scaled(Vec3::splat(size)), Pose::at(HEAD_CENTRE * self.build.stature)).clone()
        });
        let outfit = Outfit {
            face: skin,
            skin,
            shirt: coat,
            sleeve: coat,
            forearm: skin,
            hem: coat,
            hose,
            boot: hose,
            shoe: hose,
        };
        let parts = people::body_parts(library, &outfit, self.build, crown);
        people::biped(library, &parts, self.build, Repertoire::Creature, voice).store(library);
    }
}

/// A beast moves as a biped does: it trots on diagonal pairs of legs, lunges to bite, and falls on its side. Its parts are
/// body, head, tail and four legs.
fn beast_pose(size: f32, bulk: f32, posture: Posture) -> Vec<Pose> {
    let Posture { whole, shift, chest, head, feet, .. } = posture;
    let body =
        Pose::at(vec3(0.0, 2.5 * shift.y, 0.62 + 0.5 * shift.z)).leaning(vec3(0.2 * chest.x, 0.2 * chest.z, 0.0));
    let joint = |x: f32, y: f32, z: f32| body.then(Pose::at(vec3(x, y, z)));
    let mut parts = vec![
        body,
        joint(0.0, 0.55, 0.18).leaning(vec3(1.2 * chest.x, 0.0, 0.4 * head.z)),
        joint(0.0, -0.48, 0.06).leaning(Vec3::Z * 2.0 * head.z),
    ];
    for (x, y, foot) in [(1.0, 1.0, feet[0]), (-1.0, 1.0, feet[1]), (1.0, -1.0, feet[1]), (-1.0, -1.0, feet[0])] {
        let swing = heading_of(glam::vec2(foot.y, 0.85));
        parts.push(joint(0.12 * x * bulk, 0.32 * y, 0.3 * foot.z - 0.07).leaning(Vec3::NEG_X * swing));
    }
    let fallen = Pose::at(vec3(0.5, 0.0, 0.2 * bulk) * -whole.x / 90.0).leaning(Vec3::Y * whole.x);
    parts.into_iter().map(|part| fallen.then(part).scaled(size)).collect()
}

/// A four-legged beast with `colours` for its coat, its muzzle and tail tip, and its legs.
fn beast(library: &mut Library, size: f32, bulk: f32, colours: [u32; 3], voice: Voice) {
    let [coat, pale, dark] = colours.map(|hex| plain(library, hex));
    let [mut body, mut head, mut tail, mut leg] = [(); 4].map(|()| Mesh::default());
    body.ball(coat, Vec3::ZERO, vec3(0.22 * bulk, 0.55, 0.23 * bulk), 8);
    head.ball(coat, Vec3::ZERO, vec3(0.19, 0.21, 0.18), 8).ball(dark, vec3(0.0, 0.38, -0.05), Vec3::splat(0.04), 4);
    head.tube(pale, 6, &[(vec3(0.0, 0.08, -0.05), 0.13), (vec3(0.0, 0.38, -0.06), 0.04)]);
    for side in [-1.0, 1.0] {
        head.tube(dark, 4, &[(vec3(side * 0.1, -0.03, 0.1), 0.08), (vec3(side * 0.16, -0.03, 0.34), 0.0)]);
    }
    eyes(&mut head, dark, vec3(0.09, 0.17, 0.06), 0.025);
    let middle = vec3(0.0, -0.36, 0.06) / bulk;
    tail.tube(coat, 6, &[(Vec3::ZERO, 0.04), (middle, 0.12)]).tube(pale, 6, &[(middle, 0.12), (middle * 1.7, 0.0)]);
    leg.tube(dark, 5, &[(Vec3::ZERO, 0.08 * bulk), (Vec3::Z * -0.55, 0.045)]);
    let [body, head, tail, leg] =
        [body, head, tail, leg].map(|mesh| library.mesh(&mesh.scaled(Vec3::splat(size)), Detail::Always));

    let skeleton = |posture| beast_pose(size, bulk, posture);
    let motions = people::motion_table(library, Repertoire::Creature, 0.62 * size, &skeleton);
    Assembly::of(&[body, head, tail, leg, leg, leg, leg])
        .posed(skeleton(people::REST))
        .tables(motions, voice.sounds, voice.scripts)
        .sphere(0.55 * size, 0.55 * size)
        .store(library);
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

/// A round shield that faces +Y.
fn shield(library: &mut Library) {
    let face = library.matt(0.5, building::stripes(rgb(0xB8342C), rgb(0xF4ECDA))).spanning(1.0, 1.0);
    let [steel, wood] = [0xB8C0CC, 0x6E4E32].map(|hex| plain(library, hex));
    let mut mesh = Mesh::default();
    mesh.lathe(wood, Vec3::ZERO, 12, &[(0.0, 0.05), (0.3, 0.04)]).lathe(
        steel,
        Vec3::ZERO,
        12,
        &[(0.3, 0.04), (0.31, 0.065), (0.27, 0.08)],
    );
    mesh.lathe(face, Vec3::ZERO, 12, &[(0.275, 0.075), (0.06, 0.11)]).ball(
        steel,
        Vec3::Z * 0.1,
        vec3(0.075, 0.075, 0.05),
        6,
    );
    let upright = Mesh::default().add(&mesh, Pose::IDENTITY.turned(Vec3::NEG_X, 90.0)).clone();
    Assembly::of(&[library.mesh(&upright, Detail::Always)]).store(library);
}

/// A flag on a stick, to wave.
fn pennant(library: &mut Library) {
    let [wood, red, gold] = [0x8E6A42, 0xE03C38, 0xF8C840].map(|hex| plain(library, hex));
    let mut mesh = Mesh::default();
    mesh.beam(wood, Vec3::Z * -0.1, Vec3::Z * 0.95, 0.02);
    for (cloth, z) in [(red, 0.95), (gold, 0.6)] {
        mesh.flat(cloth.two_sided(), &[Vec3::Z * z, Vec3::Z * 0.775, vec3(0.55, -0.1, 0.775)]);
    }
    Assembly::of(&[library.mesh(&mesh, Detail::Always)]).store(library);
}

pub fn store(library: &mut Library, effects: &Effects) {
    let scripts = effects.wounds(library);
    let [human, shrill, deep] = sound::voices(library, [190.0, 420.0, 85.0]).map(|sounds| Voice { sounds, scripts });
    let biped = |stature, bulk, colours, headgear| Biped { build: Build { stature, bulk }, colours, headgear };
    people::store(library, human);
    portal(library, effects);
    weapons(library);
    biped(0.72, 1.4, [0xA0AC48, 0xA03C48, 0x50485C, 0x50485C, 0x302020], Headgear::Ears).store(library, shrill);
    biped(1.4, 1.7, [0x8C9CB0, 0xD8DCE0, 0x50505C, 0xE8DCB8, 0x202838], Headgear::Horns).store(library, deep);
    biped(1.05, 1.0, [0xB8D0C8, 0x4C3470, 0x28223C, 0x38285C, 0xF04830], Headgear::Hat).store(library, human);
    biped(0.9, 1.15, [0xC85838, 0xE0C890, 0x6C4028, 0x3C3030, 0xFFE890], Headgear::Horns).store(library, shrill);
    beast(library, 0.85, 1.0, [0xD8742C, 0xF8F0E0, 0x3C2C28], shrill);
    beast(library, 1.15, 1.7, [0x6C5444, 0xC0A088, 0x382C28], deep);
    shield(library);
    pennant(library);
    door::store(library);
}
