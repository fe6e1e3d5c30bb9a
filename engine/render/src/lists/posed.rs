//! The meshes and objects that are posed anew in each frame: which are in view, and at what level of detail.
//!
//! An object is one row of the table of posed meshes, and eight bytes for each of its pieces. The vertex shader blends
//! its two poses, which are already on the GPU.

use std::sync::Once;

use arrayvec::ArrayVec;
use glam::Vec3;
use landfall_archive::AssetId;
use landfall_space::{BlockId, CellId, Sphere, squared};
use landfall_world::view::Visible;
use landfall_world::{Batches, GpuKey, PosedLists, PosedMesh, PosedObject, Segments, World, clear_to_refill, prefetch};

use super::backdrop::SKY_MESHES_MAX;
use super::batch::{Batch, BatchSummary, BinKey, Blended, DrawnIn, InstanceBatch, PlaceInRun};
use super::draw_list::is_blended;
use super::instance::{Instance, PosedMeshRecord, TransformSource};
use super::objects::{OBJECTS_MAX, ObjectClass, PieceRuns, VisibleObject};
use super::setup::DrawSetup;
use crate::residency::{Catalog, Lighting, PageKind, TableRows};

/// The posed meshes that memory is reserved for: several times what the densest test town shows at once.
pub(super) const MESHES_EXPECTED: usize = 1 << 15;
/// The rows of the table of posed meshes that one batch fills. A row costs several times as much as a part.
pub(super) const BATCH_ROWS: usize = OBJECTS_MAX;
/// Half a million rows, which is far more than a frame can draw in its time. Beyond them the log says so.
const BATCHES_MAX: usize = (1 << 19) / BATCH_ROWS;

/// The first row of a batch in the table of posed meshes. The sky's rows come before them all.
pub(super) fn first_row(batch: usize) -> usize {
    SKY_MESHES_MAX + batch * BATCH_ROWS
}

/// The objects of all sources as one list, and their meshes as another. The batches of objects come first.
#[repr(align(128))]
pub struct PosedPlan {
    /// Each names a source, and one of its lists.
    objects: Segments<(u32, u32)>,
    meshes: Segments<(u32, u32)>,
    /// The batches of objects that have room, and for how many pieces of each object.
    reserved: (usize, usize),
    /// What this frame would fill if every object were in view.
    pub(super) rows: TableRows,
}

impl Default for PosedPlan {
    fn default() -> Self {
        let (reserved, rows) = Default::default();
        Self { objects: Segments::with_capacity(0), meshes: Segments::with_capacity(1 << 12), reserved, rows }
    }
}

impl PosedPlan {
    pub(super) fn update(&mut self, sources: &[&dyn PosedLists], catalog: &Catalog, batches: &mut Batches<PosedBatch>) {
        let objects_max: usize = sources.iter().map(|source| source.objects_max()).sum();
        let lists = sources.iter().map(|source| source.list_count()).sum();
        self.objects.reset(objects_max);
        self.meshes.reset(lists);
        for (number, source) in (0..).zip(sources) {
            for list in 0..source.list_count() {
                self.objects.push((number, list as u32), source.objects(list).len());
                self.meshes.push((number, list as u32), source.list(list).len());
            }
        }

        let wanted = (objects_max.div_ceil(BATCH_ROWS).max(self.reserved.0), catalog.looks.pieces_max());
        if std::mem::replace(&mut self.reserved, wanted) != wanted {
            batches.reserve(wanted.0 + MESHES_EXPECTED / BATCH_ROWS);
            batches.set_len(wanted.0);
            for batch in batches.as_mut() {
                batch.sorted.summary.reserve(BATCH_ROWS * wanted.1);
                batch.pieces.reserve(BATCH_ROWS * wanted.1);
            }
        }
        let count = self.object_batches() + self.meshes.items().div_ceil(BATCH_ROWS);
        if count > BATCHES_MAX {
            static WARNING: Once = Once::new();
            let limit = BATCHES_MAX * BATCH_ROWS;
            WARNING.call_once(|| log::warn!("more than {limit} moving things are in view; the rest are not drawn"));
        }
        batches.set_len(count.min(BATCHES_MAX));

        let (objects, meshes) = (objects_max.max(self.objects.items()), self.meshes.items());
        self.rows.posed = (first_row(2) + objects + meshes) as u32;
        self.rows.posed_instances = (objects * catalog.looks.pieces_mean() + 2 * meshes) as u32;
    }

    /// The instances that the batches have room for.
    pub(super) fn instances_max(&self) -> usize {
        self.reserved.0 * BATCH_ROWS * self.reserved.1 + 2 * MESHES_EXPECTED
    }

    fn object_batches(&self) -> usize {
        self.objects.items().div_ceil(BATCH_ROWS)
    }

    /// Fills batch number `number`.
    pub(super) fn fill(&self, number: usize, batch: &mut PosedBatch, sources: &[&dyn PosedLists], frame: Frame<'_>) {
        clear_to_refill(&mut batch.records);
        batch.pieces.clear();
        if let Some(among_meshes) = number.checked_sub(self.object_batches()) {
            let lists = self.meshes.batch(among_meshes, BATCH_ROWS);
            let meshes = lists.map(|(&(source, list), rows)| &sources[source as usize].list(list as usize)[rows]);
            batch.fill_meshes(number, meshes, frame);
        } else {
            let lists = self.objects.batch(number, BATCH_ROWS);
            let objects = lists.map(|(&(source, list), rows)| &sources[source as usize].objects(list as usize)[rows]);
            batch.fill_objects(number, objects, frame);
        }
    }
}

/// What every batch of a frame is filled from.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub visible: &'a Visible,
    pub setup: &'a DrawSetup,
    pub world: &'a World,
    pub catalog: &'a Catalog,
}

/// A batch of meshes or of objects, with the transforms that its instances refer to.
pub struct PosedBatch {
    /// The summary of either, and the instances of meshes.
    sorted: InstanceBatch,
    /// The instances of objects. A batch of meshes leaves it empty.
    pieces: PieceRuns,
    pub(super) records: Vec<PosedMeshRecord>,
}

impl Default for PosedBatch {
    fn default() -> Self {
        let (sorted, records) = (InstanceBatch::with_capacity(BATCH_ROWS), Vec::with_capacity(BATCH_ROWS));
        Self { sorted, pieces: PieceRuns::default(), records }
    }
}

impl Batch for PosedBatch {
    fn summary(&self) -> &BatchSummary {
        self.sorted.summary()
    }

    #[inline]
    fn read(&self, from: PlaceInRun, rows: &mut [Instance]) {
        if self.pieces.is_empty() { self.sorted.read(from, rows) } else { self.pieces.read(from, rows) }
    }
}

impl PosedBatch {
    /// Adds each piece of `objects`, which their source has found to be in view.
    fn fill_objects<'a>(&mut self, number: usize, objects: impl Iterator<Item = &'a [PosedObject]>, frame: Frame<'_>) {
        let Frame { visible, setup, world, catalog } = frame;
        let summary = &mut self.sorted.summary;
        summary.clear();
        // In a large crowd no look is in the cache. In short loops of their own, the reads from memory overlap.
        let objects = objects.flatten().filter(|object| object.opacity > 0.0);
        let objects: ArrayVec<_, BATCH_ROWS> = objects.map(|object| (object, catalog.looks.get(object.look))).collect();
        objects.iter().filter_map(|(_, look)| *look).for_each(|look| prefetch(look.pieces));

        let mut shown = ArrayVec::<_, BATCH_ROWS>::new();
        // Neighbours in the list mostly share their block and their motion table.
        let (mut block, mut frames) = (None::<(BlockId, Vec3, u32)>, (AssetId::NONE, None));
        for &(object, look) in &objects {
            let Some(lighting) = lighting_in(object.cell, visible, world) else { continue };
            block.take_if(|(block, ..)| *block != object.cell.block());
            let (_, offset, block_bits) = *block.get_or_insert_with(|| {
                let offset = object.cell.block().offset_from(setup.eye.block());
                (object.cell.block(), offset, Instance::block_bits(offset))
            });
            if frames.0 != object.frames {
                frames = (object.frames, catalog.frames.get(&object.frames));
            }
            let Some(look) = look else {
                summary.stats.report_missing(GpuKey::Asset(object.look), world);
                continue;
            };
            let parts = object.parts.start..object.pose.parts.min(object.parts.end.into()) as u16;
            let Some(frames) = frames.1 else {
                if !parts.is_empty() {
                    summary.stats.report_missing(GpuKey::Asset(object.frames), world);
                }
                continue;
            };
            let row = (first_row(number) + self.records.len()) as u32;
            self.records.push(PosedMeshRecord::of_object(
                object,
                PageKind::Records.first_word(frames.start),
                look.colors,
            ));

            let distance_squared = setup.eye.local.distance_squared(object.origin + offset);
            shown.push(VisibleObject {
                pieces: look.pieces_of(parts),
                instance: Instance::new(TransformSource::PosedObject, row, block_bits, 0, lighting),
                class: ObjectClass {
                    page: frames.page,
                    lighting,
                    is_near_enough_to_cast: setup
                        .casters
                        .is_some_and(|casters| casters.reaches(object.origin + offset)),
                    is_large: object.is_large,
                },
                is_fading: object.opacity < 1.0,
                distance_squared,
                lod_distance: if object.keeps_detail { 0.0 } else { distance_squared / squared(object.scale) },
            });
        }
        self.pieces.fill(&shown, summary, &catalog.meshes);
    }

    /// Adds an instance for each of `meshes` that is in view.
    fn fill_meshes<'a>(&mut self, number: usize, meshes: impl Iterator<Item = &'a [PosedMesh]>, frame: Frame<'_>) {
        let Frame { visible, setup, world, catalog } = frame;
        self.sorted.fill(|sorter| {
            // The meshes of one object are consecutive, and share its cell.
            for group in meshes.flat_map(|meshes| meshes.chunk_by(|a, b| a.cell == b.cell)) {
                let Some(lighting) = lighting_in(group[0].cell, visible, world) else { continue };
                let is_beyond_exits = setup.eye.cell.is_indoors() && lighting == Lighting::Outdoors;
                let offset = group[0].cell.block().offset_from(setup.eye.block());
                let (frustum, block_bits) =
                    (visible.view().frustum().relative_to(offset), Instance::block_bits(offset));
                for posed in group.iter().filter(|posed| posed.opacity > 0.0) {
                    let Some((slot, mesh)) = catalog.meshes.find(posed.mesh) else {
                        sorter.summary.stats.report_missing_mesh(posed.mesh, world);
                        continue;
                    };
                    // A sphere around the origin bounds the mesh even if it is a billboard and rotates.
                    let axes = posed.transform.matrix3;
                    let scales = Vec3::from([axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.length_squared()));
                    let radius = (mesh.bounds.center.length() + mesh.bounds.radius) * scales.max_element().sqrt();
                    if !frustum.sees_sphere(Sphere::new(posed.transform.translation.into(), radius)) {
                        continue;
                    }
                    let center = posed.transform.transform_point3(mesh.bounds.center);
                    let distance_squared = frustum.eye().distance_squared(center);
                    // A scale above 1 keeps detail for longer. A smaller one is ignored, since particles shrink to zero.
                    let lod = catalog.meshes.lod(slot, distance_squared / scales.z.max(1.0), posed.is_large);
                    let (slot, row) = (lod.slot(), (first_row(number) + self.records.len()) as u32);
                    let instance =
                        Instance::new(TransformSource::PosedMesh, row, block_bits, lod.billboard_mode(), lighting)
                            .placed_as_building(posed.is_building);
                    self.records.push(posed.into());

                    let is_fading = posed.opacity < 1.0;
                    if !is_fading {
                        let is_near = setup.casters.is_some_and(|casters| casters.reaches(center + offset));
                        let key = BinKey::new(slot, 0, DrawnIn::of_visible(is_near, lighting, lod));
                        sorter.add(key.beyond_exits(is_beyond_exits), instance);
                    }
                    let mut materials = catalog.meshes.get(slot).into_iter().flat_map(|mesh| &mesh.submeshes);
                    if is_fading || materials.any(|(_, material)| is_blended(material)) {
                        let blended = Blended { slot, page: 0, is_fading, is_beyond_exits, distance_squared };
                        sorter.summary.add_blended(blended, instance);
                    }
                }
            }
        });
    }
}

/// How things in `cell` are lit, or `None` if the cell is not visible.
#[inline]
fn lighting_in(cell: CellId, visible: &Visible, world: &World) -> Option<Lighting> {
    if !cell.is_indoors() {
        return visible.view().outdoors().map(|_| Lighting::Outdoors);
    }
    let cells = &world.cells.get(cell.block())?.cells;
    let row = visible.block(world, cell.block())?.cell(cells.row_of(cell)?)?.row;
    Some(Lighting::of(&cells.cells[row.index()?]))
}
