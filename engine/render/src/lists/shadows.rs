//! Where the sun's shadows are drawn, and what can cast one there.
//!
//! Two cascades lie ahead of the eye, a small sharp one within a large one. Each is a sphere, so it keeps its size as
//! the camera turns, and it moves by whole texels, so edges do not crawl.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4, Vec3, Vec4};
use landfall_archive::{ArchivedSpheres, LANES, SpherePack};
use landfall_space::{Plane, set_bits};
use landfall_world::view::View;

pub(crate) const CASCADES: usize = 2;

/// In metres: a street, and a town.
const RADII: [f32; CASCADES] = [24.0, 140.0];
/// How much of its radius a cascade's centre lies ahead of the eye. The rest covers what is beside and below the eye.
const CENTER_OFFSET: f32 = 0.65;

/// Casters are looked for as far away as the shadow of a house this many metres tall reaches, up to `LENGTH_MAX`.
const CASTER_HEIGHT: f32 = 25.0;
const LENGTH_MAX: f32 = 100.0;

/// Shadows fade in over this range of the sine of the sun's elevation. Below it they would be endlessly long.
const FADE_IN: Range<f32> = 0.04..0.14;

/// `Cascade` in the shader. It is relative to the eye.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Cascade {
    to_clip: Mat4,
    center: Vec3,
    radius: f32,
}

/// The shadows of one frame.
#[derive(Clone, Copy)]
pub(super) struct Shadows {
    pub cascades: [Cascade; CASCADES],
    /// From 0 to 1.
    pub strength: f32,
    pub casters: CasterVolume,
}

impl Shadows {
    /// `None` when no sunlit place is in view. `sun` points to the sun, and a cascade has `side` texels a side.
    pub fn new(view: &View, sun: Vec3, side: u32) -> Option<Self> {
        let (outdoors, camera) = (view.outdoors()?, view.camera());
        let strength = ((sun.z - FADE_IN.start) / (FADE_IN.end - FADE_IN.start)).min(1.0);
        if strength <= 0.0 {
            return None;
        }
        let (eye, length) = (camera.eye.local, (CASTER_HEIGHT / sun.z).min(LENGTH_MAX));
        let across = Vec3::Z.cross(sun).normalize_or(Vec3::X);
        let to_sun_space = Mat3::from_cols(across, sun.cross(across), sun).transpose();
        let cascades = RADII.map(|radius| {
            let (center, texel) = (camera.forward * radius * CENTER_OFFSET, 2.0 * radius / side as f32);
            let snapped = (to_sun_space * (eye + center) / texel).round() * texel - to_sun_space * eye;
            // Depth is reversed here too. Casters are all within the largest cascade, or a shadow's length from it.
            let scale = Vec3::new(radius, radius, 2.0 * (RADII[CASCADES - 1] + 2.0 * LENGTH_MAX)).recip();
            let to_clip = Mat4::from_translation(Vec3::Z / 2.0 - snapped * scale)
                * Mat4::from_mat3(Mat3::from_diagonal(scale) * to_sun_space);
            Cascade { to_clip, center, radius }
        });
        let [.., Cascade { center, radius, .. }] = cascades;
        let casters = CasterVolume {
            center: eye + center + sun * length / 2.0,
            radius: radius + length / 2.0,
            sides: outdoors
                .planes()
                .map(|side| Plane::new(side.normal, side.d + (-side.normal.dot(sun) * length).max(0.0))),
        };
        Some(Self { cascades, strength, casters })
    }
}

/// The volume from which a shadow can fall into view.
#[derive(Clone, Copy)]
pub(super) struct CasterVolume {
    center: Vec3,
    radius: f32,
    /// The frustum's sides. Those that face the sun are moved outwards by the length of a shadow.
    sides: [Plane; 4],
}

impl CasterVolume {
    /// The same in the space of a block that lies at `offset`.
    pub fn relative_to(&self, offset: Vec3) -> Self {
        Self { center: self.center - offset, sides: self.sides.map(|side| side.translate(-offset)), ..*self }
    }

    /// Whether something in view at `point` is near enough to cast a shadow into a cascade.
    #[inline]
    pub fn reaches(&self, point: Vec3) -> bool {
        self.center.distance_squared(point) < self.radius * self.radius
    }

    /// Visits those of `rows` whose spheres touch this volume.
    pub fn find(&self, spheres: &ArchivedSpheres, rows: Range<usize>, mut visit: impl FnMut(u32)) {
        for (group, packs) in spheres.groups.iter().enumerate().take(rows.end.div_ceil(LANES * LANES)) {
            for pack in self.lanes(packs).map(|lane| group * LANES + lane) {
                let found = spheres.packs.get(pack).into_iter().flat_map(|spheres| self.lanes(spheres));
                found
                    .map(|lane| pack * LANES + lane)
                    .filter(|row| rows.contains(row))
                    .for_each(|row| visit(row as u32));
            }
        }
    }

    fn lanes(&self, pack: &SpherePack) -> impl Iterator<Item = usize> + use<> {
        let mut bits = 0;
        for first in (0..LANES).step_by(4) {
            let [x, y, z, radius] =
                [&pack.x, &pack.y, &pack.z, &pack.radius].map(|all| Vec4::from_slice(&all[first..]));
            let (east, north, up, reach) =
                (x - self.center.x, y - self.center.y, z - self.center.z, radius + self.radius);
            let mut within = (east * east + north * north + up * up).cmplt(reach * reach);
            for Plane { normal, d } in self.sides {
                within &= (x * normal.x + y * normal.y + z * normal.z + d).cmpge(-radius);
            }
            bits |= within.bitmask() << first;
        }
        set_bits(bits)
    }
}
