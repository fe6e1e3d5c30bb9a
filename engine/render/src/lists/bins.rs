//! A counting sort of instances by mesh, so that all of one mesh are one draw.

use std::ops::Range;

use bytemuck::Zeroable;

use super::instance::Instance;
use crate::residency::{MESHES_EXPECTED, Slot};

/// In this order within a bin, so that what is seen and what casts a shadow are each one range.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Seen,
    SeenAndCasting,
    Casting,
}

#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub instance: Instance,
    pub slot: Slot,
    pub role: Role,
    pub distance_squared: f32,
}

/// The instances of one mesh, as rows of the frame's table.
pub(super) struct Bin<'a> {
    pub slot: Slot,
    pub seen: Range<u32>,
    pub casting: Range<u32>,
    /// By row of the table.
    pub distances_squared: &'a [f32],
}

pub(super) struct Bins {
    sightings: Vec<Sighting>,
    /// For each slot and role, the count of sightings and then the next row. All zero between sorts.
    cursors: Vec<[u32; 3]>,
    filled: Vec<Slot>,
    distances_squared: Vec<f32>,
}

impl Bins {
    pub fn with_capacity(instances: usize) -> Self {
        Self {
            sightings: Vec::with_capacity(instances),
            cursors: Vec::with_capacity(MESHES_EXPECTED),
            filled: Vec::with_capacity(MESHES_EXPECTED),
            distances_squared: Vec::with_capacity(instances),
        }
    }

    #[inline]
    pub fn push(&mut self, sighting: Sighting) {
        self.sightings.push(sighting);
    }

    /// Moves the sightings, whose slots are all below `slots`, to the end of `instances`, and visits each bin.
    pub fn drain(&mut self, slots: usize, instances: &mut Vec<Instance>, mut visit: impl FnMut(Bin<'_>)) {
        self.cursors.resize(slots, [0; 3]);
        for sighting in &self.sightings {
            let counts = &mut self.cursors[sighting.slot.index()];
            if counts[0] | counts[1] | counts[2] == 0 {
                self.filled.push(sighting.slot);
            }
            counts[sighting.role as usize] += 1;
        }
        let (mut start, mut end) = (instances.len() as u32, instances.len() as u32);
        for slot in &self.filled {
            for cursor in &mut self.cursors[slot.index()] {
                end += std::mem::replace(cursor, end);
            }
        }
        instances.resize(end as usize, Instance::zeroed());
        self.distances_squared.resize(end as usize, 0.0);
        for sighting in self.sightings.drain(..) {
            let row = &mut self.cursors[sighting.slot.index()][sighting.role as usize];
            instances[*row as usize] = sighting.instance;
            self.distances_squared[*row as usize] = sighting.distance_squared;
            *row += 1;
        }
        for slot in self.filled.drain(..) {
            let [seen, both, end] = std::mem::take(&mut self.cursors[slot.index()]);
            visit(Bin { slot, seen: start..both, casting: seen..end, distances_squared: &self.distances_squared });
            start = end;
        }
    }
}
