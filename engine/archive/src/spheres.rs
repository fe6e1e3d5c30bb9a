//! Bounding spheres as struct-of-arrays, for culling sixteen at a time.
//!
//! ```text
//! groups: | x0..x15 y0..y15 z0..z15 r0..r15 | ...    lane i of the column is the sphere around packs[i]
//! packs:  | x0..x15 y0..y15 z0..z15 r0..r15 | ...    lane i of the column is row i
//! ```

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use landfall_space::Sphere;
use rkyv::{Archive, Deserialize, Serialize};

use crate::{Column, Damage, Plain};

/// The widest vector that processors have holds this many `f32`. Narrower ones take a pack in two or four steps.
pub const LANES: usize = 16;

/// Metres added to a group's radius, so that rounding cannot leave a member sticking out of it.
const GROUP_MARGIN: f32 = 0.01;

/// Sixteen spheres. Lanes past the last row are zero.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SpherePack {
    pub x: [f32; LANES],
    pub y: [f32; LANES],
    pub z: [f32; LANES],
    pub radius: [f32; LANES],
}

impl SpherePack {
    fn new(spheres: &[Sphere]) -> Self {
        let lanes = |field: fn(&Sphere) -> f32| std::array::from_fn(|lane| spheres.get(lane).map_or(0.0, field));
        Self {
            x: lanes(|sphere| sphere.center.x),
            y: lanes(|sphere| sphere.center.y),
            z: lanes(|sphere| sphere.center.z),
            radius: lanes(|sphere| sphere.radius),
        }
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Sphere {
        Sphere::new(Vec3::new(self.x[lane], self.y[lane], self.z[lane]), self.radius[lane])
    }
}

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Spheres {
    pub groups: Column<SpherePack>,
    pub packs: Column<SpherePack>,
    len: Plain<u32>,
}

impl Spheres {
    /// Keeps the order of `spheres`, so groups are tight only if neighbours come together.
    pub fn new(spheres: &[Sphere]) -> Self {
        let groups: Vec<Sphere> = spheres.chunks(LANES).map(enclose).collect();
        Self {
            groups: groups.chunks(LANES).map(SpherePack::new).collect(),
            packs: spheres.chunks(LANES).map(SpherePack::new).collect(),
            len: Plain(spheres.len() as u32),
        }
    }
}

fn enclose(spheres: &[Sphere]) -> Sphere {
    let Sphere { center, radius } = Sphere::enclosing(spheres);
    Sphere::new(center, radius + GROUP_MARGIN)
}

impl ArchivedSpheres {
    pub fn len(&self) -> usize {
        *self.len as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, row: usize) -> Sphere {
        self.packs[row / LANES].get(row % LANES)
    }

    pub(crate) fn check(&self) -> Result<(), Damage> {
        let packs = self.len().div_ceil(LANES);
        Damage::unless(self.packs.len() == packs && self.groups.len() == packs.div_ceil(LANES), "spheres")
    }
}
