//! The table of meshes, by which a part finds what to draw without hashing.

use glam::{BVec4A, Vec3, Vec4, Vec4Swizzles};
use landfall_archive::{ArchivedMesh, Level, Material, MaterialFlags, Piece, Run};
use landfall_space::{GfxObjId, Sphere, squared};
use rustc_hash::FxHashMap;

use super::geometry::GeometryOffsets;

/// The game's files have 15,318 meshes.
pub(crate) const MESHES_EXPECTED: usize = 1 << 14;

/// Within this many metres everything is drawn at full detail. A level's distance is counted from here.
const FULL_DETAIL_DISTANCE: f32 = 50.0;

/// As many as fill a cache line. A longer table keeps its first levels and its last.
const LEVELS_MAX: usize = 8;

/// A mesh's row. It is assigned when the mesh is first referred to, resident or not, and is never reused. The game's
/// files bound the number of those rows. The rows of looks' pieces are reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MeshSlot(u32);

impl MeshSlot {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One level of detail: the slot of the mesh to draw, above three bits for its billboard mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lod(u32);

impl Lod {
    fn new(slot: MeshSlot, mode: u32) -> Self {
        Self(slot.0 << 3 | if (2..=5).contains(&mode) { mode } else { 0 })
    }

    pub fn slot(self) -> MeshSlot {
        MeshSlot(self.0 >> 3)
    }

    /// 0 for a rigid mesh, or else [`Level::mode`].
    pub fn billboard_mode(self) -> u32 {
        self.0 & 7
    }
}

/// A mesh's levels of detail, in one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct LodTable {
    /// The squared distance up to which each level is used. The last level needs none, and in its place is the squared
    /// distance beyond which a large object's part changes no more.
    limits: [Vec4; LEVELS_MAX / 4],
    lods: [Lod; LEVELS_MAX],
}

impl LodTable {
    fn only(lod: Lod) -> Self {
        Self { limits: [Vec4::INFINITY; LEVELS_MAX / 4], lods: [lod; LEVELS_MAX] }
    }

    #[inline]
    fn level(&self, distance_squared: f32, is_large: bool) -> usize {
        // Large and small parts are mixed, so a branch on it would be mispredicted.
        let is_held = BVec4A::splat(is_large);
        let (distance, farthest) = (Vec4::splat(distance_squared), self.limits[1].wwww());
        let distance = Vec4::select(is_held, distance.min(farthest), distance);
        let in_range = distance.cmplt(self.limits[0]).bitmask() | distance.cmplt(self.limits[1]).bitmask() << 4;
        (in_range | 1 << (LEVELS_MAX - 1)).trailing_zeros() as usize
    }
}

pub(crate) struct Mesh {
    pub offsets: GeometryOffsets,
    /// Copied out of the archive, so that a frame touches one small allocation for each mesh.
    pub submeshes: Box<[(Run, Material)]>,
    pub bounds: Sphere,
    /// The scale of the part that it is drawn for, if it is a piece of a look.
    pub piece_scale: Option<Vec3>,
}

impl Mesh {
    /// Only the triangles of `piece`, in its material.
    fn repainted(&self, piece: &Piece) -> Self {
        let submeshes = self.submeshes.iter().filter(|(_, own)| own.surface == piece.material.surface);
        let repaint = |&(indices, own): &(Run, Material)| {
            (indices, Material { flags: piece.material.flags | own.flags & MaterialFlags::REPEATS, ..piece.material })
        };
        Self { submeshes: submeshes.map(repaint).collect(), piece_scale: Some(piece.scale), ..*self }
    }
}

pub(crate) struct Meshes {
    slots: FxHashMap<GfxObjId, MeshSlot>,
    /// Read for every visible part.
    lod_tables: Vec<LodTable>,
    /// Read once for each visible mesh.
    rows: Vec<(GfxObjId, Option<Mesh>)>,
    /// The rows that pieces have left.
    vacant: Vec<MeshSlot>,
}

impl Default for Meshes {
    fn default() -> Self {
        let mut meshes = Self {
            slots: FxHashMap::with_capacity_and_hasher(MESHES_EXPECTED, Default::default()),
            lod_tables: Vec::with_capacity(MESHES_EXPECTED),
            rows: Vec::with_capacity(MESHES_EXPECTED),
            vacant: Vec::new(),
        };
        // One step may add a thousand rows. Filling the table once keeps their page faults out of it.
        (0..MESHES_EXPECTED as u32).for_each(|id| _ = meshes.slot_for(GfxObjId(id)));
        meshes.slots.clear();
        meshes.lod_tables.clear();
        meshes.rows.clear();
        meshes
    }
}

impl Meshes {
    #[inline]
    pub fn slot_for(&mut self, id: GfxObjId) -> MeshSlot {
        self.slot(id).unwrap_or_else(|| self.add_row(id))
    }

    #[cold]
    fn add_row(&mut self, id: GfxObjId) -> MeshSlot {
        let slot = self.fill_vacant_row(id, None);
        self.slots.insert(id, slot);
        slot
    }

    fn fill_vacant_row(&mut self, id: GfxObjId, mesh: Option<Mesh>) -> MeshSlot {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.lod_tables.push(LodTable::only(Lod::default()));
            self.rows.push(Default::default());
            MeshSlot(self.rows.len() as u32 - 1)
        });
        (self.lod_tables[slot.index()], self.rows[slot.index()]) = (LodTable::only(Lod::new(slot, 0)), (id, mesh));
        slot
    }

    /// Adds a row with the piece's levels of detail, and one with its triangles for each of those levels.
    pub(super) fn add_piece(&mut self, piece: &Piece) -> MeshSlot {
        let whole = self.slot_for(piece.mesh);
        let LodTable { limits, lods: whole_lods } = self.lod_tables[whole.index()];
        let mut lods = whole_lods;
        for (level, lod) in whole_lods.into_iter().enumerate() {
            lods[level] = match whole_lods[..level].iter().position(|&nearer| nearer == lod) {
                Some(nearer) => lods[nearer],
                None => {
                    let mesh = self.get(lod.slot()).map(|mesh| mesh.repainted(piece));
                    Lod::new(self.fill_vacant_row(self.id(lod.slot()), mesh), lod.billboard_mode())
                }
            };
        }
        let slot = self.fill_vacant_row(piece.mesh, None);
        self.lod_tables[slot.index()] = LodTable { limits, lods };
        slot
    }

    pub(super) fn remove_piece(&mut self, slot: MeshSlot) {
        let first = self.vacant.len();
        for slot in self.lod_tables[slot.index()].lods.map(Lod::slot).into_iter().chain([slot]) {
            if !self.vacant[first..].contains(&slot) {
                self.rows[slot.index()].1 = None;
                self.vacant.push(slot);
            }
        }
    }

    pub(super) fn insert(&mut self, id: GfxObjId, mesh: &ArchivedMesh, offsets: GeometryOffsets) {
        let (slot, geometry) = (self.slot_for(id), &mesh.geometry);
        self.set_levels(slot, &mesh.levels);
        let submeshes: Box<[_]> =
            geometry.batches.iter().map(|batch| (batch.indices, geometry.materials[batch.material as usize])).collect();
        self.rows[slot.index()].1 = Some(Mesh { offsets, submeshes, bounds: *mesh.bounds, piece_scale: None });
    }

    pub(crate) fn set_levels(&mut self, slot: MeshSlot, levels: &[Level]) {
        let Some((last, nearer)) = levels.split_last() else { return };
        let mut table = LodTable::only(Lod::new(self.slot_for(last.mesh), last.mode));
        let mut drawn_to = 0.0_f32;
        for (index, level) in nearer.iter().take(LEVELS_MAX - 1).enumerate() {
            let limits = if level.distance > 0.0 { squared(level.distance + FULL_DETAIL_DISTANCE) } else { 0.0 };
            table.limits[index / 4][index % 4] = limits;
            table.lods[index] = Lod::new(self.slot_for(level.mesh), level.mode);
            if level.mesh.some().is_some() {
                drawn_to = drawn_to.max(limits);
            }
        }
        if last.mesh.some().is_none() && drawn_to > 0.0 {
            table.limits[1].w = drawn_to.next_down();
        }
        self.lod_tables[slot.index()] = table;
    }

    pub(super) fn remove(&mut self, id: GfxObjId) {
        if let Some(slot) = self.slot(id) {
            self.lod_tables[slot.index()] = LodTable::only(Lod::new(slot, 0));
            self.rows[slot.index()].1 = None;
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn slot(&self, id: GfxObjId) -> Option<MeshSlot> {
        self.slots.get(&id).copied()
    }

    /// The slot and the mesh of `id`, if it is wholly uploaded.
    #[inline]
    pub fn find(&self, id: GfxObjId) -> Option<(MeshSlot, &Mesh)> {
        let slot = self.slot(id)?;
        Some((slot, self.get(slot)?))
    }

    pub fn id(&self, slot: MeshSlot) -> GfxObjId {
        self.rows[slot.index()].0
    }

    /// The mesh, if it is wholly uploaded.
    pub fn get(&self, slot: MeshSlot) -> Option<&Mesh> {
        self.rows[slot.index()].1.as_ref()
    }

    /// The level of detail of `slot` at this distance and scale 1. A part of a [large](Level::LARGE_RADIUS) object never
    /// goes past its last level that draws something.
    #[inline]
    pub fn lod(&self, slot: MeshSlot, distance_squared: f32, is_large: bool) -> Lod {
        let table = &self.lod_tables[slot.index()];
        table.lods[table.level(distance_squared, is_large)]
    }

    /// The same, and the squared distance at which that level ends.
    #[inline]
    pub fn lod_and_limit(&self, slot: MeshSlot, distance_squared: f32, is_large: bool) -> (Lod, f32) {
        let table = &self.lod_tables[slot.index()];
        let level = table.level(distance_squared, is_large);
        let is_last = level == table.level(f32::MAX, is_large);
        (table.lods[level], if is_last { f32::INFINITY } else { table.limits[level / 4][level % 4] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(levels: &[(u32, f32, u32)], distance: f32) -> (u32, u32) {
        chosen_for(false, levels, distance)
    }

    fn chosen_for(is_large: bool, levels: &[(u32, f32, u32)], distance: f32) -> (u32, u32) {
        let levels: Vec<_> =
            levels.iter().map(|&(mesh, distance, mode)| Level { mesh: GfxObjId(mesh), distance, mode }).collect();
        let mut meshes = Meshes::default();
        let slot = meshes.slot_for(GfxObjId(99));
        meshes.set_levels(slot, &levels);
        let lod = meshes.lod(slot, distance * distance, is_large);
        (meshes.id(lod.slot()).0, lod.billboard_mode())
    }

    #[test]
    fn a_level_is_used_up_to_its_distance_plus_the_full_detail_distance() {
        let levels = [(1, 25.0, 1), (2, 100.0, 5), (0, 200.0, 1)];
        let seen = [0.0, 74.0, 76.0, 149.0, 151.0, 9000.0].map(|distance| chosen(&levels, distance));
        assert_eq!(seen, [(1, 0), (1, 0), (2, 5), (2, 5), (0, 0), (0, 0)]);
        assert_eq!(chosen(&[], 9000.0), (99, 0));
    }

    #[test]
    fn a_part_of_a_large_object_keeps_its_last_level_that_draws_something() {
        let levels = [(1, 25.0, 1), (2, 100.0, 5), (0, 200.0, 1), (0, 300.0, 1)];
        let seen = [74.0, 76.0, 151.0, 9000.0].map(|distance| chosen_for(true, &levels, distance));
        assert_eq!(seen, [(1, 0), (2, 5), (2, 5), (2, 5)]);
        assert_eq!(chosen_for(true, &levels[..2], 9000.0), (2, 5));
    }

    #[test]
    fn a_level_with_no_distance_is_never_used() {
        assert_eq!(chosen(&[(1, 0.0, 1), (0, 0.0, 1)], 0.0), (0, 0));
    }

    #[test]
    fn a_long_table_keeps_its_last_level() {
        let levels: Vec<_> = (1..=12).map(|level| (level, 10.0 * level as f32, 1)).collect();
        assert_eq!([115.0, 9000.0].map(|distance| chosen(&levels, distance).0), [7, 12]);
    }
}
