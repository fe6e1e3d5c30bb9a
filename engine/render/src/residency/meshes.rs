//! The table of meshes, by which a part finds what to draw without hashing.

use glam::Vec4;
use landfall_archive::{ArchivedMesh, Level, Material, Run};
use landfall_space::{GfxObjId, Sphere};
use rustc_hash::FxHashMap;

use super::geometry::Placed;

/// The game's files have 15,318 meshes.
pub(crate) const MESHES_EXPECTED: usize = 1 << 14;

/// Within this many metres everything is drawn at its best, whatever its table says.
const DETAIL_ALLOWANCE: f32 = 50.0;

/// As many as fill a cache line. A longer table keeps its first levels and its last.
const LEVELS_MAX: usize = 8;

/// A mesh's row. It is given out when the mesh is first named, resident or not, and never changes: the files bound the
/// number of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(u32);

impl Slot {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What stands in for a mesh at some distance: a slot, above three bits that say how it faces the viewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Detail(u32);

impl Detail {
    fn new(slot: Slot, mode: u32) -> Self {
        Self(slot.0 << 3 | if (2..=5).contains(&mode) { mode } else { 0 })
    }

    pub fn slot(self) -> Slot {
        Slot(self.0 >> 3)
    }

    /// 0 for a rigid mesh, or else [`Level::mode`].
    pub fn facing(self) -> u32 {
        self.0 & 7
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Ladder {
    /// The squared distance up to which each detail serves.
    reach: [Vec4; LEVELS_MAX / 4],
    details: [Detail; LEVELS_MAX],
}

impl Ladder {
    fn only(detail: Detail) -> Self {
        Self { reach: [Vec4::INFINITY; LEVELS_MAX / 4], details: [detail; LEVELS_MAX] }
    }
}

pub(crate) struct Mesh {
    pub placed: Placed,
    /// Copied out of the archive, so that a frame touches one small allocation for each mesh.
    pub surfaces: Box<[(Run, Material)]>,
    pub bounds: Sphere,
}

pub(crate) struct Meshes {
    slots: FxHashMap<GfxObjId, Slot>,
    /// Read for every visible part.
    ladders: Vec<Ladder>,
    /// Read once for each visible mesh.
    rows: Vec<(GfxObjId, Option<Mesh>)>,
}

impl Default for Meshes {
    fn default() -> Self {
        let mut meshes = Self {
            slots: FxHashMap::with_capacity_and_hasher(MESHES_EXPECTED, Default::default()),
            ladders: Vec::with_capacity(MESHES_EXPECTED),
            rows: Vec::with_capacity(MESHES_EXPECTED),
        };
        // One step may name a thousand new meshes. Filling the table once keeps their page faults out of it.
        (0..MESHES_EXPECTED as u32).for_each(|id| _ = meshes.slot_for(GfxObjId(id)));
        meshes.slots.clear();
        meshes.ladders.clear();
        meshes.rows.clear();
        meshes
    }
}

impl Meshes {
    #[inline]
    pub(super) fn slot_for(&mut self, id: GfxObjId) -> Slot {
        self.slot(id).unwrap_or_else(|| self.add_row(id))
    }

    #[cold]
    fn add_row(&mut self, id: GfxObjId) -> Slot {
        let slot = Slot(self.rows.len() as u32);
        self.slots.insert(id, slot);
        self.ladders.push(Ladder::only(Detail::new(slot, 0)));
        self.rows.push((id, None));
        slot
    }

    pub(super) fn insert(&mut self, id: GfxObjId, mesh: &ArchivedMesh, placed: Placed) {
        let (slot, geometry) = (self.slot_for(id), &mesh.geometry);
        self.set_levels(slot, &mesh.levels);
        let surfaces: Box<[_]> =
            geometry.batches.iter().map(|batch| (batch.indices, geometry.materials[batch.material as usize])).collect();
        self.rows[slot.index()].1 = Some(Mesh { placed, surfaces, bounds: *mesh.bounds });
    }

    fn set_levels(&mut self, slot: Slot, levels: &[Level]) {
        let Some((last, nearer)) = levels.split_last() else { return };
        let mut ladder = Ladder::only(Detail::new(self.slot_for(last.mesh), last.mode));
        for (place, level) in nearer.iter().take(LEVELS_MAX - 1).enumerate() {
            let reach = if level.distance > 0.0 { (level.distance + DETAIL_ALLOWANCE).powi(2) } else { 0.0 };
            ladder.reach[place / 4][place % 4] = reach;
            ladder.details[place] = Detail::new(self.slot_for(level.mesh), level.mode);
        }
        self.ladders[slot.index()] = ladder;
    }

    pub(super) fn remove(&mut self, id: GfxObjId) {
        if let Some(slot) = self.slot(id) {
            self.ladders[slot.index()] = Ladder::only(Detail::new(slot, 0));
            self.rows[slot.index()].1 = None;
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn slot(&self, id: GfxObjId) -> Option<Slot> {
        self.slots.get(&id).copied()
    }

    pub fn id(&self, slot: Slot) -> GfxObjId {
        self.rows[slot.index()].0
    }

    /// The mesh, if it is wholly uploaded.
    pub fn get(&self, slot: Slot) -> Option<&Mesh> {
        self.rows[slot.index()].1.as_ref()
    }

    /// What to draw for `slot` from so far away, at scale 1.
    #[inline]
    pub fn detail(&self, slot: Slot, distance_squared: f32) -> Detail {
        let (Ladder { reach, details }, distance) = (&self.ladders[slot.index()], Vec4::splat(distance_squared));
        let serving = distance.cmplt(reach[0]).bitmask() | distance.cmplt(reach[1]).bitmask() << 4;
        details[(serving | 1 << (LEVELS_MAX - 1)).trailing_zeros() as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(levels: &[(u32, f32, u32)], distance: f32) -> (u32, u32) {
        let levels: Vec<_> =
            levels.iter().map(|&(mesh, distance, mode)| Level { mesh: GfxObjId(mesh), distance, mode }).collect();
        let mut meshes = Meshes::default();
        let slot = meshes.slot_for(GfxObjId(99));
        meshes.set_levels(slot, &levels);
        let detail = meshes.detail(slot, distance * distance);
        (meshes.id(detail.slot()).0, detail.facing())
    }

    #[test]
    fn a_level_serves_until_its_distance_beyond_the_allowance() {
        let levels = [(1, 25.0, 1), (2, 100.0, 5), (0, 200.0, 1)];
        let seen = [0.0, 74.0, 76.0, 149.0, 151.0, 9000.0].map(|distance| chosen(&levels, distance));
        assert_eq!(seen, [(1, 0), (1, 0), (2, 5), (2, 5), (0, 0), (0, 0)]);
        assert_eq!(chosen(&[], 9000.0), (99, 0));
    }

    #[test]
    fn a_level_without_reach_never_serves() {
        assert_eq!(chosen(&[(1, 0.0, 1), (0, 0.0, 1)], 0.0), (0, 0));
    }

    #[test]
    fn a_long_table_keeps_its_last_level() {
        let levels: Vec<_> = (1..=12).map(|level| (level, 10.0 * level as f32, 1)).collect();
        assert_eq!([115.0, 9000.0].map(|distance| chosen(&levels, distance).0), [7, 12]);
    }
}
