//! The parts of landblocks: which are in view or cast a shadow into it, and at what level of detail.
//!
//! Their transforms are already on the GPU, so a frame writes only eight bytes for each.

use std::ops::Range;

use glam::Vec3;
use landfall_space::{BlockId, GfxObjId};
use landfall_world::view::{BlockGroup, GROUP_BLOCKS, PartMask};
use landfall_world::{Batches, GpuKey, Segments, World, prefetch_to_write};

use super::batch::{BATCH_INSTANCES, BinKey, Blended, DrawnIn, InstanceBatch, Sorter};
use super::instance::{Instance, TransformSource};
use super::setup::DrawSetup;
use crate::residency::{Catalog, Lighting, Lod};

pub(super) const BATCH_PARTS: usize = BATCH_INSTANCES;

/// No shadow falls into view from farther than this many blocks.
const CASTER_BLOCKS: u32 = 2;

/// Why a part is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reason {
    InView,
    /// It is out of view, but its shadow may not be.
    CastsShadow,
}

const REASONS: [Reason; 2] = [Reason::InView, Reason::CastsShadow];

/// The parts to draw in the blocks of one [`BlockGroup`]. Each block has a mask, and its count, for each [`Reason`].
#[derive(Default)]
#[repr(align(128))]
pub(super) struct MaskGroup {
    blocks: [BlockId; GROUP_BLOCKS],
    counts: [[u32; 2]; GROUP_BLOCKS],
    /// All parts of its blocks, in view or not.
    resident_parts: usize,
    masks: [[PartMask; 2]; GROUP_BLOCKS],
}

impl MaskGroup {
    pub fn count_for(world: &World) -> usize {
        world.buckets.near_rows().div_ceil(GROUP_BLOCKS)
    }

    pub fn cull(&mut self, group: &BlockGroup, world: &World, setup: &DrawSetup) {
        prefetch_to_write(std::slice::from_ref(self));
        (self.counts, self.resident_parts) = Default::default();
        let anchor = setup.eye.block();
        for (place, [in_view, casting]) in self.masks.iter_mut().enumerate() {
            let Some((block, parts)) = group.member(place) else { continue };
            self.blocks[place] = block;
            self.resident_parts += parts;
            in_view.reset(parts);
            casting.reset(parts);
            let (seen, casters) = (group.in_view(place), setup.casters.as_ref());
            let casters = casters.filter(|_| block.distance(anchor) <= CASTER_BLOCKS);
            if seen.is_none() && casters.is_none() {
                continue;
            }
            let Some(near) = world.buckets.get(block).and_then(|bucket| bucket.near) else { continue };
            if let Some(seen) = seen {
                in_view.cull(seen, near);
            }
            if let Some(casters) = casters {
                let (casters, rows) = (casters.relative_to(block.offset_from(anchor)), near.summary.outdoor_parts);
                casters.find(&near.parts.bounds, rows.range(), |row| {
                    if !in_view.contains(row) {
                        casting.insert(row);
                    }
                });
            }
            self.counts[place] = [in_view.count() as u32, casting.count() as u32];
        }
    }
}

/// Names one mask of a [`MaskGroup`].
#[derive(Clone, Copy)]
struct MaskId {
    block: BlockId,
    group: u16,
    place: u8,
    reason: Reason,
}

/// The parts of all masks as one list, which batches divide evenly, however the parts lie in blocks.
#[repr(align(128))]
pub(super) struct PartPlan {
    masks: Segments<MaskId>,
    resident_parts: usize,
}

impl Default for PartPlan {
    fn default() -> Self {
        Self { masks: Segments::with_capacity(0), resident_parts: 0 }
    }
}

impl PartPlan {
    pub fn update(&mut self, groups: &[MaskGroup], batches: &mut Batches<InstanceBatch>) {
        self.masks.reset(groups.len() * GROUP_BLOCKS * REASONS.len());
        self.resident_parts = 0;
        for (group, masks) in (0..).zip(groups) {
            self.resident_parts += masks.resident_parts;
            for (place, (&block, counts)) in (0..).zip(masks.blocks.iter().zip(masks.counts)) {
                for (reason, count) in REASONS.into_iter().zip(counts) {
                    self.masks.push(MaskId { block, group, place, reason }, count as usize);
                }
            }
        }
        batches.reserve(self.resident_parts.div_ceil(BATCH_PARTS));
        batches.set_len(self.masks.items().div_ceil(BATCH_PARTS));
    }

    /// The most parts that any view of the resident world could draw.
    pub fn resident_parts(&self) -> usize {
        self.resident_parts
    }

    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.masks.lists().map(|mask| mask.block)
    }

    /// Fills batch number `number`.
    pub fn fill(
        &self,
        number: usize,
        batch: &mut InstanceBatch,
        groups: &[MaskGroup],
        setup: &DrawSetup,
        world: &World,
        catalog: &Catalog,
    ) {
        let mut drawn = [(0, Lod::default()); BATCH_PARTS];
        batch.fill(|sorter| {
            for (&id, ranks) in self.masks.batch(number, BATCH_PARTS) {
                let mask = &groups[usize::from(id.group)].masks[usize::from(id.place)][id.reason as usize];
                add_parts((sorter, &mut drawn), id, mask, ranks, setup, world, catalog);
            }
        });
    }
}

/// Picks a level of detail for some parts of one mask, and adds an instance for each that has something to draw.
/// `drawn` is scratch space.
#[inline]
fn add_parts(
    (sorter, drawn): (&mut Sorter<'_>, &mut [(u32, Lod); BATCH_PARTS]),
    MaskId { block, reason, .. }: MaskId,
    mask: &PartMask,
    ranks: Range<usize>,
    setup: &DrawSetup,
    world: &World,
    catalog: &Catalog,
) {
    let Some(parts) = catalog.parts(block) else {
        return sorter.summary.stats.report_missing(GpuKey::Parts(block), world);
    };
    let offset: Vec3 = block.offset_from(setup.eye.block());
    let (eye, block_bits, page) = (setup.eye.local - offset, Instance::block_bits(offset), parts.transforms.page);
    let casters = setup.casters.map(|casters| casters.relative_to(offset));
    let is_indoors = setup.eye.cell.is_indoors();
    // A small part's last level of detail is no mesh at all.
    let nothing = catalog.meshes.slot(GfxObjId::default());
    // The world lists the parts that are drawn sorted and blended. Its rows ascend, as the mask's do.
    let mut translucent = world.translucency.get(block).map_or(&[][..], |near| &near.translucent);

    // Whether a part has anything to draw is hard to predict, so this pass has no branch on it.
    let mut count = 0;
    mask.parts(ranks, |row| {
        let part = &parts.rows[row as usize];
        let lod = catalog.meshes.lod(
            part.slot,
            eye.distance_squared(part.center) * part.inverse_scale_squared,
            part.is_large,
        );
        drawn[count % BATCH_PARTS] = (row, lod);
        count += usize::from(Some(lod.slot()) != nothing);
    });

    for &(row, lod) in &drawn[..count] {
        let (part, slot) = (&parts.rows[row as usize], lod.slot());
        let transform = parts.transforms.start + row;
        let instance = Instance::new(TransformSource::Part, transform, block_bits, lod.billboard_mode(), part.lighting)
            .placed_as_building(part.is_building);
        if reason == Reason::CastsShadow {
            if lod.billboard_mode() == 0 {
                sorter.add(BinKey::new(slot, page, DrawnIn::Shadows), instance);
            }
            continue;
        }
        let is_near = casters.as_ref().is_some_and(|casters| casters.reaches(part.center));
        let is_beyond_exits = is_indoors & (part.lighting == Lighting::Outdoors);
        let key = BinKey::new(slot, page, DrawnIn::of_visible(is_near, part.lighting, lod));
        sorter.add(key.beyond_exits(is_beyond_exits), instance);
        while let [first, rest @ ..] = translucent
            && *first <= row
        {
            translucent = rest;
            if *first == row {
                let distance_squared = eye.distance_squared(part.center);
                let blended = Blended { slot, page, is_fading: false, is_beyond_exits, distance_squared };
                sorter.summary.add_blended(blended, instance);
            }
        }
    }
}
