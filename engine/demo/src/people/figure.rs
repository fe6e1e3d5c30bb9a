//! The meshes of a biped's body, each about its joint, and the garments that replace some of them.

use glam::{Vec3, vec3};

use super::dyes::Fabrics;
use super::skeleton::{ANKLE_HEIGHT, Build, FOREARM, SHIN, THIGH, UPPER_ARM};
use crate::kit::{Detail, Library, Material, Mesh, Part};

/// From the neck's joint.
pub const HEAD_CENTRE: Vec3 = vec3(0.0, 0.012, 0.175);
pub const HEAD_RADII: Vec3 = vec3(0.122, 0.132, 0.15);

/// The facets around a trunk, from near and from afar. Limbs have fewer.
const SIDES: [usize; 2] = [12, 6];

/// What each part of a body is covered with.
#[derive(Clone, Copy)]
pub struct Outfit {
    pub face: Material,
    pub skin: Material,
    pub shirt: Material,
    pub sleeve: Material,
    pub forearm: Material,
    pub hem: Material,
    pub hose: Material,
    pub boot: Material,
    pub shoe: Material,
}

/// Stores a mesh, which takes two ids: its own, and the next for the level that is seen from afar.
pub fn with_simpler_level(library: &mut Library, model: impl Fn(usize) -> Mesh) -> Part {
    let [near, far] = SIDES.map(model);
    library.mesh(&near, Detail::SimplerBeyond(2.0, &far))
}

/// In the skeleton's order. `crown` is whatever is on the head.
pub fn body_parts(library: &mut Library, outfit: &Outfit, build: Build, crown: Part) -> Vec<Part> {
    let mut part = |bulk: f32, model: &dyn Fn(&mut Mesh, usize)| {
        with_simpler_level(library, |sides| {
            let mut mesh = Mesh::default();
            model(&mut mesh, sides);
            mesh.scaled(vec3(bulk, bulk, 1.0) * build.stature)
        })
    };
    // A limb is round at its joint, so that no gap opens when it bends.
    let mut limb = |material, length: f32, [top, middle, end]: [f32; 3]| {
        part(build.bulk, &|mesh, sides| {
            let rings = [
                (0.0, -length - end * 0.7),
                (end, -length),
                (middle, -length * 0.45),
                (top, 0.0),
                (0.65 * top, 0.7 * top),
                (0.0, 0.9 * top),
            ];
            mesh.shell(material, sides * 2 / 3, &rings.map(|(radius, z)| vec3(radius, radius, z)));
        })
    };
    let upper_arm = limb(outfit.sleeve, UPPER_ARM, [0.066, 0.06, 0.048]);
    let forearm = limb(outfit.forearm, FOREARM - 0.05, [0.047, 0.046, 0.038]);
    let thigh = limb(outfit.hose, THIGH, [0.088, 0.083, 0.062]);
    let shin = limb(outfit.boot, SHIN, [0.06, 0.064, 0.048]);
    let hand = part(build.bulk, &|mesh, sides| {
        _ = mesh.ball(outfit.skin, Vec3::ZERO, vec3(0.045, 0.055, 0.052), sides / 2 + 1)
    });
    let foot = part(build.bulk, &|mesh, sides| {
        mesh.ball(outfit.shoe, vec3(0.0, 0.05, 0.042 - ANKLE_HEIGHT), vec3(0.058, 0.13, 0.056), sides * 2 / 3);
    });
    let hips = part(build.bulk, &|mesh, sides| {
        let hem = [vec3(0.23, 0.195, -0.15), vec3(0.19, 0.145, -0.02), vec3(0.152, 0.112, 0.08), vec3(0.14, 0.1, 0.15)];
        mesh.shell(outfit.hem.two_sided(), sides, &hem);
    });
    let chest = part(build.bulk, &|mesh, sides| chest(mesh, outfit.shirt, sides));
    let head = part(1.0, &|mesh, sides| {
        let ear = vec3(HEAD_RADII.x, -0.005, -0.01);
        mesh.ball(outfit.face, HEAD_CENTRE, HEAD_RADII, sides);
        mesh.shell(outfit.skin, sides / 2, &[vec3(0.055, 0.055, -0.03), vec3(0.05, 0.05, 0.08)]);
        for offset in
            [ear, ear * vec3(-1.0, 1.0, 1.0), vec3(0.0, 0.125, -0.035)].into_iter().filter(|_| sides == SIDES[0])
        {
            mesh.ball(outfit.skin, HEAD_CENTRE + offset, vec3(0.019, 0.023, 0.028), 5);
        }
    });
    [&[hips, chest, head, crown][..], &[upper_arm, forearm, hand].repeat(2), &[thigh, shin, foot].repeat(2)].concat()
}

fn chest(mesh: &mut Mesh, shirt: Material, sides: usize) {
    let rings = [
        vec3(0.135, 0.098, -0.04),
        vec3(0.152, 0.112, 0.08),
        vec3(0.18, 0.13, 0.26),
        vec3(0.18, 0.105, 0.375),
        vec3(0.075, 0.068, 0.45),
        vec3(0.0, 0.0, 0.46),
    ];
    mesh.shell(shirt, sides, &rings);
}

/// A long skirt in place of the hips; and a chest with a cloak, and one with a shawl. The world's description swaps them
/// in by their numbers, so keep their order.
pub const GARMENTS: [fn(&Fabrics, usize) -> Mesh; 3] = [
    |fabrics, sides| {
        let rings = [
            vec3(0.33, 0.36, -0.66),
            vec3(0.27, 0.28, -0.34),
            vec3(0.2, 0.165, -0.05),
            vec3(0.15, 0.11, 0.09),
            vec3(0.14, 0.1, 0.15),
        ];
        Mesh::default().shell(fabrics.skirt.two_sided(), sides, &rings).clone()
    },
    |fabrics, sides| {
        let mut mesh = shawl(fabrics, sides);
        let rings = [vec3(0.3, 0.33, -0.5), vec3(0.25, 0.22, -0.05), vec3(0.21, 0.135, 0.34)];
        mesh.partial_shell(fabrics.hat.two_sided(), sides / 2, 0.3..0.7, &rings);
        mesh
    },
    shawl,
];

fn shawl(fabrics: &Fabrics, sides: usize) -> Mesh {
    let mut mesh = Mesh::default();
    chest(&mut mesh, fabrics.outfit.shirt, sides);
    mesh.shell(fabrics.hat, sides, &[vec3(0.285, 0.15, 0.3), vec3(0.25, 0.125, 0.42), vec3(0.07, 0.07, 0.49)]);
    mesh
}
