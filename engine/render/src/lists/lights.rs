//! Picks the point lights of a frame, and sorts them into slabs of space.
//!
//! Space around the eye is cut into slabs along each axis, and each slab has one bit for every light that reaches it.
//! The lights at a point are the `and` of its three slabs, so a pixel visits only those whose box it is in, and
//! building the tables costs a few stores for each light.

use std::cmp::Ordering;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use landfall_archive::Light;
use landfall_space::Sphere;
use landfall_world::view::{BlockGroup, View, Visible};
use landfall_world::{PosedLists, World};

/// One for each bit of a `vec4<u32>`. The nearest are kept, and the farthest of those fade out so that none pops.
const LIGHTS_MAX: usize = 128;

/// About the range of a lamp. The slabs wrap around, every 512 m horizontally and every 128 m vertically.
const SLAB_DEPTH: f32 = 4.0;
const SLABS_AROUND: usize = 128;
const SLABS_UP: usize = 32;

/// The groups of blocks in one batch. Few blocks have lights.
const BATCH_GROUPS: usize = 4;

/// The lights that can matter: those that are drawn, and the next, whose distance says where they fade.
const NEAREST: usize = LIGHTS_MAX + 1;

type Bits = [u32; LIGHTS_MAX / 32];

/// `Lights` in the shader. Positions are relative to the eye.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LightsUniform {
    east: [Bits; SLABS_AROUND],
    north: [Bits; SLABS_AROUND],
    /// One table for outdoors and one for indoors, because outdoor lights do not light interiors, nor the reverse.
    up: [[Bits; SLABS_UP]; 2],
    lights: [Light; LIGHTS_MAX],
}

#[derive(Clone, Copy)]
struct Candidate {
    /// From the eye to the edge of the light's range.
    distance: f32,
    is_indoors: bool,
    light: Light,
}

/// The nearest of the lights in view in some blocks, and perhaps a few more.
#[repr(align(128))]
pub(super) struct LightBatch(Vec<Candidate>);

impl Default for LightBatch {
    fn default() -> Self {
        Self(Vec::with_capacity(4 * NEAREST))
    }
}

fn nearer(a: &Candidate, b: &Candidate) -> Ordering {
    a.distance.total_cmp(&b.distance)
}

impl LightBatch {
    pub fn count_for(groups: usize) -> usize {
        groups.div_ceil(BATCH_GROUPS)
    }

    fn push(&mut self, candidate: Candidate) {
        if self.0.len() == 4 * NEAREST {
            self.0.select_nth_unstable_by(NEAREST, nearer);
            self.0.truncate(NEAREST);
        }
        self.0.push(candidate);
    }

    /// Replaces the contents with those of batch `number`.
    pub fn fill(&mut self, number: usize, world: &World, visible: &Visible) {
        self.0.clear();
        for seen in visible.groups().iter().skip(number * BATCH_GROUPS).take(BATCH_GROUPS).flat_map(BlockGroup::blocks)
        {
            let Some(near) = world.lights.get(seen.block()) else { continue };
            let frustum = visible.view().frustum().relative_to(seen.offset());
            let mut consider = |lights: &[Light], is_indoors| {
                for light in lights.iter().filter(|light| frustum.sees_sphere(Sphere::new(light.position, light.reach)))
                {
                    let light = Light { position: light.position - frustum.eye(), ..*light };
                    self.push(Candidate { distance: light.position.length() - light.reach, is_indoors, light });
                }
            };
            let (outdoors, indoors) = near.lights.split_at(near.summary.outdoor_lights.range().end);
            if seen.outdoors().is_some() {
                consider(outdoors, false);
            }
            // A lamp in a cell that is out of sight still lights the visible one next door.
            if !seen.cells().is_empty() {
                consider(indoors, true);
            }
        }
    }
}

pub struct Lights {
    pub(super) uniform: Box<LightsUniform>,
    candidates: LightBatch,
}

impl Default for Lights {
    fn default() -> Self {
        Self { uniform: Box::new(LightsUniform::zeroed()), candidates: LightBatch::default() }
    }
}

impl Lights {
    /// Adds the lights of live objects that are in view to those of the next update.
    pub(super) fn add_moving(&mut self, posed: &impl PosedLists, view: &View) {
        for &(cell, light) in (0..posed.list_count()).flat_map(|list| posed.lights(list)) {
            let position = light.position + cell.block().offset_from(view.camera().anchor());
            if view.frustum().sees_sphere(Sphere::new(position, light.reach)) {
                let light = Light { position: position - view.frustum().eye(), ..light };
                let distance = light.position.length() - light.reach;
                self.candidates.push(Candidate { distance, is_indoors: cell.is_indoors(), light });
            }
        }
    }

    /// Fills the tables with the nearest of those and of all `batches`.
    pub(super) fn update(&mut self, batches: &[LightBatch]) {
        batches.iter().flat_map(|batch| &batch.0).for_each(|&candidate| self.candidates.push(candidate));
        let (candidates, mut cutoff) = (&mut self.candidates.0, f32::INFINITY);
        if candidates.len() > LIGHTS_MAX {
            cutoff = candidates.select_nth_unstable_by(LIGHTS_MAX, nearer).1.distance;
            candidates.truncate(LIGHTS_MAX);
        }
        let LightsUniform { east, north, up, lights } = &mut *self.uniform;
        [east.as_mut_slice(), north, up.as_flattened_mut()].into_iter().for_each(bytemuck::fill_zeroes);
        for (number, &Candidate { distance, is_indoors, light }) in candidates.iter().enumerate() {
            let fade = (4.0 - 4.0 * distance.max(0.0) / cutoff.max(1.0)).clamp(0.0, 1.0);
            lights[number] = Light { color: light.color * fade, ..light };
            let slab = |point: Vec3| (point / SLAB_DEPTH).floor().as_ivec3().to_array();
            let (first, last) = (slab(light.position - light.reach), slab(light.position + light.reach));
            for (axis, slabs) in [east.as_mut_slice(), north, &mut up[usize::from(is_indoors)]].into_iter().enumerate()
            {
                let count = slabs.len();
                for slab in (first[axis]..=last[axis]).take(count) {
                    slabs[slab as usize & (count - 1)][number / 32] |= 1 << (number % 32);
                }
            }
        }
        candidates.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lights that the shader would visit at `point`.
    fn visited(uniform: &LightsUniform, point: Vec3, is_indoors: bool) -> Vec<Light> {
        let [x, y, z] = (point / SLAB_DEPTH).floor().as_ivec3().to_array().map(|slab| slab as usize);
        let up = &uniform.up[usize::from(is_indoors)];
        let slabs = [uniform.east[x % SLABS_AROUND], uniform.north[y % SLABS_AROUND], up[z % SLABS_UP]];
        let is_set = |number: &usize| slabs.iter().all(|bits| bits[number / 32] >> (number % 32) & 1 == 1);
        (0..LIGHTS_MAX).filter(is_set).map(|number| uniform.lights[number]).collect()
    }

    #[test]
    fn a_moving_light_is_placed_from_the_eye_for_one_update() {
        struct Torch([(landfall_space::CellId, Light); 1]);
        impl PosedLists for Torch {
            fn list_count(&self) -> usize {
                1
            }

            fn list(&self, _: usize) -> &[landfall_world::PosedMesh] {
                &[]
            }

            fn lights(&self, _: usize) -> &[(landfall_space::CellId, Light)] {
                &self.0
            }
        }
        // The eye is at the corner of the map, and the light one landblock to the north.
        let light = Light { position: Vec3::X, reach: 3.0, color: Vec3::ONE, intensity: 1.0 };
        let (mut lights, position) = (Lights::default(), Vec3::new(1.0, 192.0, 0.0));
        lights.add_moving(&Torch([(landfall_space::CellId(0x0001_0001), light)]), &View::default());
        for expected in [vec![Light { position, ..light }], vec![]] {
            lights.update(&[]);
            assert_eq!(visited(&lights.uniform, position, false), expected);
        }
    }

    #[test]
    fn of_a_thousand_lights_a_near_point_visits_all_that_reach_it_and_few_others() {
        let mut rng = fastrand::Rng::with_seed(4);
        let mut within = |side: f32| Vec3::new(rng.f32() - 0.5, rng.f32() - 0.5, 0.1 * (rng.f32() - 0.5)) * side;
        let all: Vec<_> = (0..1000)
            .map(|_| Light { position: within(272.0), reach: 9.0, color: Vec3::ONE, intensity: 1.0 })
            .collect();
        let mut lights = Lights::default();
        let candidate =
            |&light: &Light| Candidate { distance: light.position.length() - 9.0, is_indoors: false, light };
        let mut batches = [LightBatch::default(), LightBatch::default()];
        all.iter()
            .enumerate()
            .for_each(|(number, light)| batches[usize::from(number % 10 == 0)].push(candidate(light)));
        lights.update(&batches);
        let mut lit_points = 0;
        for point in (0..200).map(|_| within(40.0)) {
            let found = visited(&lights.uniform, point, false);
            let reaching: Vec<_> = all.iter().filter(|light| light.position.distance(point) < light.reach).collect();
            assert!(reaching.iter().all(|light| found.contains(light)) && found.len() < 20, "at {point}");
            assert_eq!(visited(&lights.uniform, point, true), []);
            lit_points += usize::from(!reaching.is_empty());
        }
        assert!(lit_points > 100);
    }
}
