//! Draws of meshes, sorted into runs that share their pipeline and pages.
//!
//! A draw is one material of one mesh, for any number of instances. It is sorted by one 64-bit key:
//!
//! ```text
//! | pass 4 | order 13 | is solid 1 | records page 7 | geometry page 7 | is indexed 1 | texture page 12 | draw 19 |
//! ```

use std::ops::{Range, RangeBounds};

use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use landfall_archive::{AssetId, Material, MaterialFlags, Run};
use landfall_space::squared;
use landfall_world::{clear_to_refill, make_room};

use crate::residency::{GeometryOffsets, PageGroup, PageKind, TextureLayer};

/// WGSL has no built-in for the draw's number, so the instance index carries it: these low bits are the instance within
/// the draw, and the bits above are the draw. The whole stays below 2^31.
const INSTANCE_BITS: u32 = 12;
const DRAW_BITS: u32 = 19;
const STATE_BITS: u32 = 28;
const ORDER_BITS: u32 = 13;

/// The draws of one list, besides those reserved for blended instances: several times all those of the densest town.
const DRAWS_EXPECTED: usize = 1 << 13;

/// Beyond this many metres, blended things are ordered in bands a tenth of their distance deep, and by page within a
/// band. That bounds the changes of page, and so far away a wrong order within a band does not show.
const EXACT_ORDER_DISTANCE: f32 = 32.0;

/// Set in [`DrawRecord::flags`], above the material's own.
const TEXTURED: u32 = 1 << 8;
/// The material names no texture. On a building that marks an opening, which is not drawn.
const PLAIN_COLOR: u32 = 1 << 9;
const BLACK_HOLES: u32 = 1 << 10;

/// The grey in which a missing texture is drawn.
const MISSING_TEXTURE_GREY: u8 = 150;

/// In the order of drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pass {
    /// Into the shadow map.
    CastOpaque,
    CastClipped,
    Sky,
    /// The walls of the interior that the eye is in.
    OwnShells,
    /// Walls seen from outdoors, which show only within an entrance.
    EnteredShells,
    /// Outdoor parts seen from indoors, which show only within an exit.
    OpaqueBeyondExits,
    ClippedBeyondExits,
    Opaque,
    Clipped,
    BlendedBeyondExits,
    Blended,
    /// Rain in front of everything.
    Weather,
}

impl Pass {
    const ALL: [Self; 12] = [
        Self::CastOpaque,
        Self::CastClipped,
        Self::Sky,
        Self::OwnShells,
        Self::EnteredShells,
        Self::OpaqueBeyondExits,
        Self::ClippedBeyondExits,
        Self::Opaque,
        Self::Clipped,
        Self::BlendedBeyondExits,
        Self::Blended,
        Self::Weather,
    ];
}

/// A draw's pass, and its order within the pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct DrawOrder(Pass, u32);

impl DrawOrder {
    pub fn unordered(pass: Pass) -> Self {
        Self(pass, 0)
    }

    pub fn in_turn(pass: Pass, position: u32) -> Self {
        Self(pass, position.min((1 << ORDER_BITS) - 1))
    }

    /// With `true`, the same for something outdoors that is seen from indoors.
    pub fn beyond_exits(self, is_beyond: bool) -> Self {
        match self.0 {
            Pass::Opaque if is_beyond => Self(Pass::OpaqueBeyondExits, self.1),
            Pass::Clipped if is_beyond => Self(Pass::ClippedBeyondExits, self.1),
            Pass::Blended if is_beyond => Self(Pass::BlendedBeyondExits, self.1),
            _ => self,
        }
    }

    /// Farther things come first.
    pub fn blended(distance_squared: f32) -> Self {
        // Positive floats order as their bits do. Five bits of exponent and eight of mantissa span 0.25 m to 16 km.
        let [nearest, farthest] = [1.0 / 16.0, (1 << 27) as f32];
        let depth = (distance_squared.max(nearest).min(farthest).to_bits() - nearest.to_bits()) >> 15;
        let band_bits = if distance_squared < squared(EXACT_ORDER_DISTANCE) { 0 } else { 6 };
        Self(Pass::Blended, (1 << ORDER_BITS) - 1 - (depth >> band_bits << band_bits))
    }
}

/// What is bound for a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DrawState {
    pub pass: Pass,
    /// Whether it is blended and still writes depth.
    pub is_solid: bool,
    pub records: u16,
    pub geometry: u16,
    pub textures: (PageGroup, u16),
}

impl DrawState {
    fn from_key(key: u64) -> Self {
        let pages = key >> DRAW_BITS;
        Self {
            pass: Pass::ALL[(key >> (DRAW_BITS + STATE_BITS + ORDER_BITS)) as usize],
            is_solid: pages >> 27 & 1 == 1,
            records: (pages >> 20 & 127) as u16,
            geometry: (pages >> 13 & 127) as u16,
            textures: (
                if pages >> 12 & 1 == 1 { PageGroup::Indexed } else { PageGroup::Images },
                (pages & 4095) as u16,
            ),
        }
    }
}

/// The arguments of an indexed draw, as the GPU reads them.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DrawArgs {
    pub index_count: u32,
    pub instance_count: u32,
    pub first_index: u32,
    pub base_vertex: i32,
    pub first_instance: u32,
}

/// `Draw` in the shader.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DrawRecord {
    scale: Vec3,
    color: [u8; 4],
    layer: u32,
    luminosity: f32,
    flags: u32,
    first_instance: u32,
}

/// The triangles of a mesh that share one material, with their geometry and texture looked up.
#[derive(Clone, Copy)]
pub(super) struct Submesh<'a> {
    pub offsets: GeometryOffsets,
    pub indices: Run,
    /// Applied to its vertices before their instance's transform.
    pub scale: Vec3,
    pub material: &'a Material,
    pub texture: Option<TextureLayer>,
}

/// Draws in no order, until they are sorted.
pub(super) struct MeshDraws {
    /// In the order in which they were added.
    draws: Vec<(DrawRecord, DrawArgs)>,
    keys: Vec<u64>,
    /// The last opaque shadow draw: its row of `draws`, and its instances.
    last_caster: Option<(usize, Range<u32>)>,
}

impl Default for MeshDraws {
    fn default() -> Self {
        Self { draws: Vec::with_capacity(DRAWS_EXPECTED), keys: Vec::with_capacity(DRAWS_EXPECTED), last_caster: None }
    }
}

impl MeshDraws {
    /// Makes room for the draws of this many blended instances, besides the others. It must then be filled again.
    pub(super) fn reserve(&mut self, blended: usize) {
        let capacity = (DRAWS_EXPECTED + 2 * blended).min(1 << DRAW_BITS);
        make_room(&mut self.draws, capacity);
        make_room(&mut self.keys, capacity);
    }

    pub(super) fn clear(&mut self) {
        clear_to_refill(&mut self.draws);
        clear_to_refill(&mut self.keys);
        self.last_caster = None;
    }

    /// Draws `submesh` for some rows of the frame's instances, whose transforms are on page `records`.
    pub(super) fn push(
        &mut self,
        DrawOrder(pass, order): DrawOrder,
        submesh: &Submesh<'_>,
        records: u16,
        instances: Range<u32>,
    ) {
        if instances.is_empty() {
            return;
        }
        let Submesh { offsets, indices, scale, material, texture } = *submesh;
        let layer =
            texture.unwrap_or(TextureLayer { kind: PageKind::UNTEXTURED, page: 0, layer: 0, has_black_holes: false });
        let is_solid = matches!(pass, Pass::Blended | Pass::BlendedBeyondExits)
            && material.flags.contains(MaterialFlags::CLIPPED)
            && material.flags.intersects(MaterialFlags::BLENDED);
        let flag = |is_set: bool, flag: u32| u32::from(is_set) * flag;
        let flags = material.flags.bits()
            | flag(texture.is_some(), TEXTURED)
            | flag(material.texture == AssetId::NONE, PLAIN_COLOR)
            | flag(layer.has_black_holes, BLACK_HOLES);
        let pages = u64::from(is_solid) << 27
            | u64::from(records) << 20
            | u64::from(offsets.page) << 13
            | u64::from(layer.kind == PageKind::Indexed) << 12
            | u64::from(layer.page);
        let key = (((pass as u64) << ORDER_BITS | u64::from(order)) << STATE_BITS | pages) << DRAW_BITS;
        let color = match (texture, material.texture.key()) {
            (None, Some(_)) => [MISSING_TEXTURE_GREY, MISSING_TEXTURE_GREY, MISSING_TEXTURE_GREY, material.color[3]],
            _ => material.color,
        };
        for first_instance in instances.clone().step_by(1 << INSTANCE_BITS) {
            let draw = self.draws.len() as u32;
            if draw == 1 << DRAW_BITS {
                return;
            }
            self.keys.push(key | u64::from(draw));
            let record =
                DrawRecord { scale, color, layer: layer.layer, luminosity: material.luminosity, flags, first_instance };
            let args = DrawArgs {
                index_count: indices.len,
                instance_count: (instances.end - first_instance).min(1 << INSTANCE_BITS),
                first_index: offsets.first_index + indices.start,
                base_vertex: offsets.first_vertex as i32,
                // It holds the number of the draw, which only the merge knows.
                first_instance: 0,
            };
            self.draws.push((record, args));
        }
    }

    /// Draws the shadow of an opaque surface. That needs no material, so it extends the last draw if it can.
    pub(super) fn push_caster(&mut self, submesh: Submesh<'_>, records: u16, instances: Range<u32>) {
        let first_index = submesh.offsets.first_index + submesh.indices.start;
        if let Some((draw, drawn)) = &self.last_caster
            && let (record, args) = &mut self.draws[*draw]
            && (record.flags & PLAIN_COLOR != 0) == (submesh.material.texture == AssetId::NONE)
            && (drawn, args.first_index + args.index_count) == (&instances, first_index)
        {
            args.index_count += submesh.indices.len;
            return;
        }
        let draw = self.draws.len();
        self.push(
            DrawOrder::unordered(Pass::CastOpaque),
            &Submesh { texture: None, ..submesh },
            records,
            instances.clone(),
        );
        self.last_caster = (self.draws.len() == draw + 1).then_some((draw, instances));
    }

    pub(super) fn sort(&mut self) {
        self.keys.sort_unstable();
    }
}

/// The most lists that can be merged.
const LISTS_MAX: usize = 16;

/// All of a frame's draws, in order.
#[repr(align(128))]
pub struct MergedDraws {
    pub(crate) records: Vec<DrawRecord>,
    pub(crate) args: Vec<DrawArgs>,
    /// Rows of both, which need the same things bound.
    runs: Vec<(DrawState, Range<u32>)>,
}

impl Default for MergedDraws {
    fn default() -> Self {
        let draws = 4 * DRAWS_EXPECTED;
        Self { records: Vec::with_capacity(draws), args: Vec::with_capacity(draws), runs: Vec::with_capacity(draws) }
    }
}

impl MergedDraws {
    /// Replaces the draws with those of sorted `lists`, each with the row at which its instances start in the frame's
    /// table. Of draws with the same key, those of an earlier list come first.
    pub(super) fn merge<'a>(&mut self, lists: impl Iterator<Item = (&'a MeshDraws, u32)>, blended_max: usize) {
        const DRAW: u64 = (1 << DRAW_BITS) - 1;
        const BOUND: u64 = !0 << (DRAW_BITS + STATE_BITS + ORDER_BITS) | ((1 << STATE_BITS) - 1) << DRAW_BITS;
        let capacity = (4 * DRAWS_EXPECTED + 2 * blended_max).min(1 << DRAW_BITS);
        make_room(&mut self.records, capacity);
        make_room(&mut self.args, capacity);
        self.records.clear();
        self.args.clear();
        self.runs.clear();

        // A head is a list's next key, with the number of the list in place of that of the draw.
        let head = |list: usize, keys: &[u64]| keys.first().map_or(u64::MAX, |key| key & !DRAW | list as u64);
        let mut lists: ArrayVec<_, LISTS_MAX> = lists.map(|(list, row)| (&list.keys[..], &list.draws, row)).collect();
        let mut heads: ArrayVec<_, LISTS_MAX> = lists.iter().enumerate().map(|(at, list)| head(at, list.0)).collect();
        let mut bound = None;
        while let Some(least) = heads.iter().copied().min().filter(|&least| least != u64::MAX) {
            let list = (least & DRAW) as usize;
            let (keys, draws, first_row) = &mut lists[list];
            let start = self.records.len() as u32;
            let count = keys.iter().take_while(|key| (*key ^ least) & !DRAW == 0).count();
            for (draw, key) in (start..1 << DRAW_BITS).zip(&keys[..count]) {
                let (record, args) = draws[(key & DRAW) as usize];
                self.records.push(DrawRecord { first_instance: *first_row + record.first_instance, ..record });
                self.args.push(DrawArgs { first_instance: draw << INSTANCE_BITS, ..args });
            }
            *keys = &keys[count..];
            heads[list] = head(list, keys);

            let end = self.records.len() as u32;
            match self.runs.last_mut().filter(|_| bound == Some(least & BOUND)) {
                Some((_, rows)) => rows.end = end,
                None => self.runs.push((DrawState::from_key(least), start..end)),
            }
            bound = Some(least & BOUND);
        }
    }

    pub(crate) fn runs_of(&self, passes: impl RangeBounds<Pass>) -> &[(DrawState, Range<u32>)] {
        let is_wanted = |(state, _): &(DrawState, _)| passes.contains(&state.pass);
        let rest = &self.runs[self.runs.iter().position(is_wanted).unwrap_or(self.runs.len())..];
        &rest[..rest.partition_point(is_wanted)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn push(draws: &mut MeshDraws, order: DrawOrder, page: u16, instances: Range<u32>) {
        let submesh = Submesh {
            offsets: GeometryOffsets { page: 3, first_vertex: 0, first_index: 0 },
            indices: Run { start: 0, len: 3 },
            scale: Vec3::ONE,
            material: &Material::zeroed(),
            texture: Some(TextureLayer { kind: PageKind::Indexed, page, layer: 0, has_black_holes: false }),
        };
        draws.push(order, &submesh, 7, instances);
    }

    /// Each list has 100 rows of instances.
    fn merged<const N: usize>(mut lists: [MeshDraws; N]) -> MergedDraws {
        lists.iter_mut().for_each(MeshDraws::sort);
        let mut merged = MergedDraws::default();
        merged.merge(lists.iter().zip((0..).step_by(100)), 0);
        merged
    }

    /// The rows of instances that the shader would read, in order.
    fn instances(draws: &MergedDraws) -> Vec<u32> {
        let rows = |args: &DrawArgs| {
            let first = draws.records[(args.first_instance >> INSTANCE_BITS) as usize].first_instance;
            first..first + args.instance_count
        };
        draws.args.iter().flat_map(rows).collect()
    }

    #[test]
    fn blended_things_come_last_and_from_far_to_near() {
        let mut draws = MeshDraws::default();
        for (row, distance) in (0..).zip([3.0_f32, 900.0, 0.0, 3.1, 40.0, 1e9]) {
            push(&mut draws, DrawOrder::blended(distance * distance), row as u16 % 2, row..row + 1);
        }
        push(&mut draws, DrawOrder::unordered(Pass::Opaque), 0, 6..7);
        let draws = merged([draws]);
        assert_eq!(instances(&draws), [6, 5, 1, 4, 3, 0, 2]);
    }

    #[test]
    fn the_blended_things_of_all_lists_are_in_one_order_and_keep_their_own_instances() {
        let lists = [[9.0_f32, 5.0], [5.0, 7.0], [1.0, 20.0]].map(|distances| {
            let mut draws = MeshDraws::default();
            for (row, distance) in (0..).zip(distances) {
                push(&mut draws, DrawOrder::blended(distance * distance), 0, row..row + 1);
            }
            draws
        });
        let draws = merged(lists);
        assert_eq!((instances(&draws), draws.runs.len()), (vec![201, 0, 101, 1, 100, 200], 1));
    }

    #[test]
    fn draws_with_the_same_pages_are_one_run_however_many_instances_they_have() {
        let mut draws = MeshDraws::default();
        for (page, rows) in [(4095, 10_000..10_001), (1, 0..9000), (4095, 10_001..10_002), (1, 9000..10_000)] {
            push(&mut draws, DrawOrder::unordered(Pass::Clipped), page, rows);
        }
        let draws = merged([draws]);
        let state = |page| DrawState {
            pass: Pass::Clipped,
            is_solid: false,
            records: 7,
            geometry: 3,
            textures: (PageGroup::Indexed, page),
        };
        assert_eq!(draws.runs, [(state(1), 0..4), (state(4095), 4..6)]);
        assert!(instances(&draws).into_iter().eq(0..10_002));
    }
}
