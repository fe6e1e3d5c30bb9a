//! Turns instances into draws, one for each material of a mesh.

use landfall_archive::{AssetId, Material, MaterialFlags, Run};
use landfall_world::{GpuKey, World};

use super::bins::{Batch, Bin, Bins, Blended};
use super::draws::{DrawOrder, MeshDraws, Pass, SortedDraws, Submesh};
use super::instance::Instance;
use super::stats::DrawStats;
use crate::residency::{Catalog, GeometryOffsets, Mesh, MeshSlot};

/// Several times the blended instances, or the cells, that the densest test world shows at once.
const SINGLES_EXPECTED: usize = 1 << 14;

/// The draws of one kind of object. They count rows from the first of its own instances: those in bins, then the singles.
pub struct DrawList {
    binned_rows: u32,
    /// The instances that are drawn one at a time.
    pub(super) singles: Vec<Instance>,
    pub(super) draws: MeshDraws,
    pub(super) stats: DrawStats,
}

impl Default for DrawList {
    fn default() -> Self {
        let (binned_rows, draws, stats) = Default::default();
        Self { binned_rows, singles: Vec::with_capacity(SINGLES_EXPECTED), draws, stats }
    }
}

impl DrawList {
    pub(super) fn clear(&mut self) {
        self.singles.clear();
        self.draws.clear();
        (self.binned_rows, self.stats) = Default::default();
    }

    pub(super) fn sorted(&self) -> SortedDraws<'_> {
        SortedDraws { draws: &self.draws, rows: self.binned_rows + self.singles.len() as u32 }
    }

    /// Replaces the list with the draws of `batches`, which have been merged into `bins`.
    pub(super) fn draw_batches(
        &mut self,
        bins: &Bins,
        batches: &[impl AsRef<Batch>],
        world: &World,
        catalog: &Catalog,
    ) {
        self.clear();
        self.binned_rows = bins.rows();
        self.stats = batches.iter().map(|batch| batch.as_ref().stats).sum();
        bins.iter().for_each(|bin| self.draw_bin(bin, world, catalog));
        for blended in batches.iter().flat_map(|batch| &batch.as_ref().blended) {
            self.draw_blended(blended, world, catalog);
        }
        self.draws.sort();
    }

    fn draw_bin(&mut self, bin: &Bin, world: &World, catalog: &Catalog) {
        let Some(mesh) = self.mesh(bin.slot, world, catalog) else { return };
        for (indices, material) in mesh.submeshes.iter().filter(|(_, material)| !is_blended(material)) {
            let submesh = self.submesh(mesh.offsets, *indices, material, world, catalog);
            if material.flags.contains(MaterialFlags::CLIPPED) {
                self.draws.push(DrawOrder::unordered(Pass::Clipped), &submesh, bin.page, bin.visible());
                self.draws.push(DrawOrder::unordered(Pass::CastClipped), &submesh, bin.page, bin.casting());
            } else {
                self.draws.push(DrawOrder::unordered(Pass::Opaque), &submesh, bin.page, bin.visible());
                self.draws.push_caster(submesh, bin.page, bin.casting());
            }
        }
        self.stats.drawn += bin.visible().len() as u64;
    }

    fn draw_blended(&mut self, blended: &Blended, world: &World, catalog: &Catalog) {
        let &Blended { instance, slot, page, is_fading, distance_squared } = blended;
        let Some(mesh) = self.mesh(slot, world, catalog) else { return };
        let (order, row) = (DrawOrder::blended(distance_squared), self.add_single(instance));
        for (indices, material) in mesh.submeshes.iter().filter(|(_, material)| is_fading || is_blended(material)) {
            let submesh = self.submesh(mesh.offsets, *indices, material, world, catalog);
            self.draws.push(order, &submesh, page, row..row + 1);
        }
        // One that is not fading has been counted with its bin.
        self.stats.drawn += u64::from(is_fading);
    }

    /// Returns its row.
    #[inline]
    pub(super) fn add_single(&mut self, instance: Instance) -> u32 {
        self.singles.push(instance);
        self.binned_rows + self.singles.len() as u32 - 1
    }

    #[inline]
    fn mesh<'a>(&mut self, slot: MeshSlot, world: &World, catalog: &'a Catalog) -> Option<&'a Mesh> {
        let mesh = catalog.meshes.get(slot);
        if mesh.is_none() {
            self.stats.report_missing_mesh(catalog.meshes.id(slot), world);
        }
        mesh
    }

    /// Looks up the material's texture.
    #[inline]
    pub(super) fn submesh<'a>(
        &mut self,
        offsets: GeometryOffsets,
        indices: Run,
        material: &'a Material,
        world: &World,
        catalog: &Catalog,
    ) -> Submesh<'a> {
        let texture = catalog.textures.get(&material.texture).copied();
        if texture.is_none() && material.texture != AssetId::NONE {
            self.stats.report_missing(GpuKey::Asset(material.texture), world);
        }
        Submesh { offsets, indices, material, texture }
    }
}

pub(super) fn is_blended(material: &Material) -> bool {
    material.flags.intersects(MaterialFlags::BLENDED)
}
