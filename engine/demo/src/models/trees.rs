//! Trees, each under 200 triangles, and each with a simpler mesh for the distance.

use glam::{Vec3, vec2, vec3};
use landfall_space::ModelId;

use crate::kit::{Assembly, Corner, Detail, Library, Material, Mesh, SurfaceKind};
use crate::math::{Random, compass, mix};
use crate::paint::foliage::{self, Leaves};

/// How far trunks reach below the origin, so that none floats on a slope.
const ROOTS: Vec3 = vec3(0.0, 0.0, -1.2);

/// Stores what `model` builds when it is asked for full detail and for less. Both get the same random numbers.
pub fn tree(
    library: &mut Library,
    random: &mut Random,
    trunk: f32,
    model: impl Fn(bool, &mut Random) -> Mesh,
) -> ModelId {
    let random = Random::new(random.bits());
    let [near, far] = [true, false].map(|detailed| model(detailed, &mut random.clone()));
    let part = library.mesh(&near, Detail::SimplerBeyond(110.0, &far));
    Assembly::of(&[part]).cylinder(trunk, part.bounds.max.z * 0.6).store(library)
}

/// The materials of a crown.
#[derive(Clone, Copy)]
pub struct Crown {
    spray: Material,
    thicket: Material,
}

impl Crown {
    pub fn new(library: &mut Library, leaves: Leaves, random: &mut Random) -> Self {
        let spray = library.material(SurfaceKind::CutOut, foliage::spray(leaves, random));
        Self { spray, thicket: library.matt(3.0, foliage::thicket(leaves, random)) }
    }

    /// A dense core within `sprays` cards, all lit as one ellipsoid.
    pub fn grow(&self, mesh: &mut Mesh, centre: Vec3, radii: Vec3, sprays: u32, random: &mut Random) {
        let bend = |point: Vec3| (point - centre) / radii + Vec3::Z * 0.55;
        let mut core = Mesh::default();
        core.ball(self.thicket, centre, radii * 0.56, if sprays > 12 { 6 } else { 4 });
        for face in core.faces {
            let relit = |corner: Corner| Corner { normal: bend(corner.position).normalize_or(Vec3::Z), ..corner };
            mesh.face(face.material, face.corners.into_iter().map(relit));
        }
        // Fewer cards are larger and nearer the middle, so that the outline stays the same.
        let (reach, size) = if sprays > 12 { (0.62, 1.15) } else { (0.32, 1.7) };
        for spray in 0..sprays {
            let height = mix(0.95, -0.7, (spray as f32 + 0.5) / sprays as f32);
            let outwards = (compass(spray as f32 * 137.5) * (1.0 - height * height).sqrt()).extend(height);
            let facing = (outwards * vec3(1.0, 1.0, 0.5) + random.direction() * 0.6).normalize();
            let right = Vec3::Z.cross(facing).normalize();
            let scale = radii * size * random.between(0.85, 1.15);
            let up = facing.cross(right) * scale;
            mesh.card(
                self.spray,
                centre + outwards * radii * reach * random.between(0.8, 1.2) - up / 2.0,
                right * scale,
                up,
                bend,
            );
        }
    }
}

/// A tree whose crown has `radii`, above a bare trunk of `clear` metres.
pub fn broadleaf(
    library: &mut Library,
    random: &mut Random,
    bark: Material,
    crown: Crown,
    radii: Vec3,
    clear: f32,
) -> ModelId {
    let thickness = radii.x * 0.085;
    tree(library, random, thickness, |detailed, random| {
        let radii = radii * vec3(random.between(0.9, 1.1), random.between(0.9, 1.1), random.between(0.85, 1.15));
        let lean = compass(random.heading()) * radii.x * 0.12;
        let (fork, centre) = (lean.extend(clear * 0.85), (lean * 0.4).extend(clear + radii.z * 0.85));
        let mut mesh = Mesh::default();
        if detailed {
            mesh.tube(
                bark,
                6,
                &[(ROOTS, thickness * 2.4), (Vec3::Z * 0.7, thickness * 1.1), (fork, thickness * 0.85), (centre, 0.0)],
            );
            for bough in 0..3 {
                let tip = centre
                    + (compass(bough as f32 * 120.0 + random.spread(30.0)) * radii.x * 0.65).extend(-0.2 * radii.z);
                mesh.tube(bark, 4, &[(fork - Vec3::Z * thickness, thickness * 0.7), (tip, 0.0)]);
            }
        } else {
            mesh.tube(bark, 3, &[(ROOTS, thickness * 2.0), (centre * 1.3, 0.0)]);
        }
        crown.grow(&mut mesh, centre, radii, if detailed { 26 } else { 6 }, random);
        mesh
    })
}

/// Tiers of drooping boughs.
pub fn conifer(library: &mut Library, random: &mut Random, bark: Material, boughs: Material, height: f32) -> ModelId {
    tree(library, random, height * 0.022, |detailed, random| {
        let (tiers, sides) = if detailed { (7, 8) } else { (4, 5) };
        let spread = height * random.between(0.23, 0.29);
        let mut mesh = Mesh::default();
        mesh.tube(bark, sides - 2, &[(ROOTS, height * 0.032), (Vec3::Z * height * 0.8, 0.0)]);
        for tier in 0..tiers {
            let along = tier as f32 / tiers as f32;
            let hem = height * mix(0.11, 0.93, along);
            let (radius, top) = (spread * mix(1.0, 0.14, along), height.min(hem + height * 2.1 / tiers as f32));
            let (twist, droop) = (random.heading(), random.between(0.04, 0.12) * radius);
            mesh.sheet(boughs, sides, 1, |column, row| {
                let outwards = compass(twist - 360.0 * column as f32 / sides as f32);
                let (reach, z) = if row == 0 {
                    (radius, hem - droop * (column % sides % 2) as f32)
                } else {
                    (radius * along.min(0.1) * (0.8 - along).max(0.0), top)
                };
                Corner {
                    position: (outwards * reach).extend(z),
                    normal: outwards.extend(0.9).normalize(),
                    uv: vec2(column as f32 * 2.0 / sides as f32, mix(0.995, 0.03, row as f32)),
                }
            });
        }
        mesh
    })
}

/// `count` fronds that arch out from `centre`.
pub fn fronds(
    mesh: &mut Mesh,
    frond: Material,
    centre: Vec3,
    length: f32,
    count: u32,
    joints: u32,
    random: &mut Random,
) {
    for leaf in 0..count {
        let outwards = compass(leaf as f32 * 137.5 + random.spread(15.0));
        let lift = mix(1.15, 0.3, leaf as f32 / count as f32);
        let arch = |along: f32| centre + (outwards * along).extend(lift * along - 0.75 * along * along) * length;
        let spine: Vec<_> = (0..=joints).map(|joint| arch(joint as f32 / joints as f32)).collect();
        mesh.ribbon(frond, &spine, outwards.perp().extend(0.0) * length * 0.45, length * 0.2);
    }
}

pub fn palm(library: &mut Library, random: &mut Random, bark: Material, frond: Material, height: f32) -> ModelId {
    tree(library, random, 0.3, |detailed, random| {
        let top = (compass(random.heading()) * height * random.between(0.1, 0.3)).extend(height);
        let mut mesh = Mesh::default();
        if detailed {
            mesh.tube(bark, 5, &[(ROOTS, 0.5), (top * vec3(0.2, 0.2, 0.45), 0.26), (top, 0.18)]);
            fronds(&mut mesh, frond, top, 4.8, 11, 2, random);
        } else {
            mesh.tube(bark, 3, &[(ROOTS, 0.45), (top, 0.2)]);
            fronds(&mut mesh, frond, top, 4.8, 7, 1, random);
        }
        mesh
    })
}

/// A stem with arms that turn upwards: a cactus if they stay thick, a dead tree if they `taper`.
pub fn branched_stem(library: &mut Library, random: &mut Random, skin: Material, height: f32, taper: f32) -> ModelId {
    tree(library, random, 0.35, |detailed, random| {
        let sides = if detailed { 6 } else { 3 };
        let mut mesh = Mesh::default();
        mesh.tube(
            skin,
            sides,
            &[(ROOTS, 0.45), (Vec3::Z * (height - 0.3), 0.38 * (1.0 - taper)), (Vec3::Z * height, 0.0)],
        );
        for arm in 0..3 {
            let (root, outwards) =
                (Vec3::Z * height * random.between(0.25, 0.55), compass(arm as f32 * 130.0) * height * 0.2);
            let tip = root + (outwards * (1.0 + taper)).extend(height * random.between(0.25, 0.4));
            let elbow = root + outwards.extend(height * 0.06);
            mesh.tube(
                skin,
                sides,
                &[(root, 0.22), (elbow, 0.26 - 0.12 * taper), (tip, 0.25 * (1.0 - taper)), (tip + Vec3::Z * 0.2, 0.0)],
            );
        }
        mesh
    })
}

pub fn toadstool(
    library: &mut Library,
    random: &mut Random,
    [stalk, gills, cap]: [Material; 3],
    height: f32,
) -> ModelId {
    tree(library, random, height * 0.08, |detailed, random| {
        let (sides, radius) = (if detailed { 10 } else { 5 }, height * random.between(0.42, 0.6));
        let top = (compass(random.heading()) * height * 0.12).extend(height * 0.78);
        let mut mesh = Mesh::default();
        mesh.tube(
            stalk,
            sides / 2 + 1,
            &[(ROOTS, height * 0.15), (top * vec3(0.1, 0.1, 0.4), height * 0.07), (top, height * 0.06)],
        );
        mesh.lathe(gills, top, sides, &[(0.0, 0.0), (radius, -0.06 * height)]);
        let dome = [(1.0, -0.06), (0.88, 0.08), (0.5, 0.2), (0.0, 0.24)].map(|(reach, z)| (reach * radius, z * height));
        mesh.lathe(cap, top, sides, &dome);
        mesh
    })
}
