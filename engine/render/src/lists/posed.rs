//! The meshes that are posed anew in each frame: which are in view, and at what level of detail.

use glam::Vec3;
use landfall_space::{CellId, Sphere};
use landfall_world::view::Visible;
use landfall_world::{Batches, PosedLists, PosedMesh, Segments, World};

use super::backdrop::SKY_MESHES_MAX;
use super::bins::{BinKey, Blended, InstanceBatch};
use super::draw_list::is_blended;
use super::instance::{Instance, PosedMeshRecord, TransformSource};
use super::parts::drawn_in;
use super::setup::DrawSetup;
use crate::residency::{Catalog, Lighting};

/// The rows of the table of posed meshes: several times what the densest test town shows at once.
pub(crate) const POSED_ROWS: usize = 1 << 15;
/// Any more are not drawn.
pub(super) const POSED_MAX: usize = POSED_ROWS - SKY_MESHES_MAX;
/// A posed mesh costs several times as much as a part, so its batches are smaller.
pub(super) const BATCH_MESHES: usize = 128;

/// The first row of a batch in the table of posed meshes. The sky's rows come before them all.
pub(super) fn first_row(batch: usize) -> usize {
    SKY_MESHES_MAX + batch * BATCH_MESHES
}

/// The posed meshes of all sources as one list.
pub(super) struct PosedPlan {
    /// A source, and one of its lists.
    lists: Segments<(u32, u32)>,
}

impl Default for PosedPlan {
    fn default() -> Self {
        Self { lists: Segments::with_capacity(1 << 12) }
    }
}

impl PosedPlan {
    pub fn update(&mut self, sources: &[&dyn PosedLists], batches: &mut Batches<PosedBatch>) {
        self.lists.reset(sources.iter().map(|source| source.list_count()).sum());
        for (number, source) in (0..).zip(sources) {
            (0..source.list_count()).for_each(|list| self.lists.push((number, list as u32), source.list(list).len()));
        }
        batches.set_len(self.lists.items().min(POSED_MAX).div_ceil(BATCH_MESHES));
    }

    /// The meshes of batch number `number`.
    pub fn batch<'a>(
        &'a self,
        number: usize,
        sources: &'a [&'a dyn PosedLists],
    ) -> impl Iterator<Item = &'a [PosedMesh]> {
        let pieces = self.lists.batch(number, BATCH_MESHES);
        pieces.map(|(&(source, list), meshes)| &sources[source as usize].list(list as usize)[meshes])
    }
}

/// A batch, with the transforms that its instances refer to.
pub struct PosedBatch {
    batch: InstanceBatch,
    pub(super) records: Vec<PosedMeshRecord>,
}

impl Default for PosedBatch {
    fn default() -> Self {
        Self { batch: InstanceBatch::with_capacity(BATCH_MESHES), records: Vec::with_capacity(BATCH_MESHES) }
    }
}

impl AsRef<InstanceBatch> for PosedBatch {
    fn as_ref(&self) -> &InstanceBatch {
        &self.batch
    }
}

impl PosedBatch {
    /// Replaces the contents with those of `meshes` that are in view, as batch `number`.
    pub(super) fn fill<'a>(
        &mut self,
        number: usize,
        meshes: impl Iterator<Item = &'a [PosedMesh]>,
        visible: &Visible,
        setup: &DrawSetup,
        world: &World,
        catalog: &Catalog,
    ) {
        self.records.clear();
        self.batch.fill(|sorter| {
            // The meshes of one object are consecutive, and share its cell.
            for group in meshes.flat_map(|meshes| meshes.chunk_by(|a, b| a.cell == b.cell)) {
                let Some(lighting) = lighting_in(group[0].cell, visible, world) else { continue };
                let offset = group[0].cell.block().offset_from(setup.eye.block());
                let (frustum, block_bits) =
                    (visible.view().frustum().relative_to(offset), Instance::block_bits(offset));
                for posed in group.iter().filter(|posed| posed.opacity > 0.0) {
                    let Some((slot, mesh)) = catalog.meshes.find(posed.mesh) else {
                        sorter.batch.stats.report_missing_mesh(posed.mesh, world);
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
                    let lod = catalog.meshes.lod(slot, distance_squared / scales.z.max(1.0));
                    let (slot, row) = (lod.slot(), (first_row(number) + self.records.len()) as u32);
                    let instance =
                        Instance::new(TransformSource::PosedMesh, row, block_bits, lod.billboard_mode(), lighting);
                    self.records.push(posed.into());

                    let is_fading = posed.opacity < 1.0;
                    if !is_fading {
                        let is_near = setup.casters.is_some_and(|casters| casters.reaches(center + offset));
                        sorter.add(BinKey::new(slot, 0, drawn_in(is_near, lighting, lod)), instance);
                    }
                    let mut materials = catalog.meshes.get(slot).into_iter().flat_map(|mesh| &mesh.submeshes);
                    if is_fading || materials.any(|(_, material)| is_blended(material)) {
                        sorter.add_blended(Blended { slot, page: 0, is_fading, distance_squared }, instance);
                    }
                }
            }
        });
    }
}

/// How things in `cell` are lit, or `None` if the cell is not visible.
fn lighting_in(cell: CellId, visible: &Visible, world: &World) -> Option<Lighting> {
    if !cell.is_indoors() {
        return visible.view().outdoors().map(|_| Lighting::Outdoors);
    }
    let cells = &world.cells.get(cell.block())?.cells;
    let row = visible.block(world, cell.block())?.cell(cells.row_of(cell)?)?.row;
    Some(Lighting::of(&cells.cells[row.index()?]))
}
