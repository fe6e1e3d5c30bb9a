//! Turns instances into draws, one for each material of a mesh.

use glam::Vec3;
use landfall_archive::{AssetId, Material, MaterialFlags, Run};
use landfall_world::{Batches, GpuKey, World};

use super::batch::{Batch, Blended};
use super::bins::{Bin, Bins};
use super::draws::{DrawOrder, MeshDraws, Pass, Submesh};
use super::stats::DrawStats;
use crate::residency::{Catalog, GeometryOffsets, Mesh, MeshSlot};

/// The most lists that the draws of one table of instances are divided among. Each further list slows their merge.
pub(super) const SHARES_MAX: usize = 4;
/// Fewer bins and blended instances than this are not worth a list of their own.
const SHARE_ITEMS_MIN: usize = 64;

/// Some of a frame's draws, sorted by themselves. They count rows from the start of their own table of instances.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct DrawList {
    /// How many lists the bins and the blended instances are divided among.
    shares: usize,
    pub draws: MeshDraws,
    pub stats: DrawStats,
}

impl DrawList {
    /// Decides how many `lists` share the draws of `bins`. Each gets room for `blended_max` blended instances.
    pub fn divide(lists: &mut Batches<Self>, bins: &Bins, blended_max: usize) {
        lists.set_len(SHARES_MAX);
        let shares = (bins.as_slice().len() + bins.blended_rows().len()).div_ceil(SHARE_ITEMS_MIN).clamp(1, SHARES_MAX);
        for list in lists.as_mut() {
            list.shares = shares;
            list.draws.reserve(blended_max.div_ceil(SHARES_MAX));
        }
        lists.set_len(shares);
    }

    pub fn clear(&mut self) {
        self.draws.clear();
        self.stats = DrawStats::default();
    }

    /// Replaces the list with share number `number` of the draws of `batches`, which have been merged into `bins`.
    pub fn fill(&mut self, number: usize, bins: &Bins, batches: &[impl Batch], world: &World, catalog: &Catalog) {
        self.clear();
        let shares = self.shares;
        let share_of = |count: usize| count * number / shares..count * (number + 1) / shares;
        self.stats = batches[share_of(batches.len())].iter().map(|batch| batch.summary().stats).sum();
        bins.as_slice()[share_of(bins.as_slice().len())].iter().for_each(|bin| self.draw_bin(bin, world, catalog));
        let (first, own) = (bins.blended_rows().start, share_of(bins.blended_rows().len()));
        for (row, blended) in bins.blended(batches, first + own.start as u32..first + own.end as u32) {
            self.draw_blended(row, blended, world, catalog);
        }
        self.draws.sort();
    }

    fn draw_bin(&mut self, bin: &Bin, world: &World, catalog: &Catalog) {
        let Some(mesh) = self.mesh(bin.slot, world, catalog) else { return };
        let in_view = |pass| DrawOrder::unordered(pass).beyond_exits(bin.is_beyond_exits());
        for (indices, material) in mesh.submeshes.iter().filter(|(_, material)| !is_blended(material)) {
            let submesh = Submesh {
                scale: mesh.piece_scale.unwrap_or(Vec3::ONE),
                ..self.submesh(mesh.offsets, *indices, material, world, catalog)
            };
            if material.flags.contains(MaterialFlags::CLIPPED) {
                self.draws.push(in_view(Pass::Clipped), &submesh, bin.page, bin.visible());
                self.draws.push(DrawOrder::unordered(Pass::CastClipped), &submesh, bin.page, bin.casting());
            } else {
                self.draws.push(in_view(Pass::Opaque), &submesh, bin.page, bin.visible());
                self.draws.push_caster(submesh, bin.page, bin.casting());
            }
        }
        // A part of a live object may have several pieces, so its batch has counted it.
        if mesh.piece_scale.is_none() {
            self.stats.drawn += bin.visible().len() as u64;
        }
    }

    fn draw_blended(&mut self, row: u32, blended: &Blended, world: &World, catalog: &Catalog) {
        let &Blended { slot, page, is_fading, is_beyond_exits, distance_squared } = blended;
        let Some(mesh) = self.mesh(slot, world, catalog) else { return };
        let order = DrawOrder::blended(distance_squared).beyond_exits(is_beyond_exits);
        for (indices, material) in mesh.submeshes.iter().filter(|(_, material)| is_fading || is_blended(material)) {
            let submesh = Submesh {
                scale: mesh.piece_scale.unwrap_or(Vec3::ONE),
                ..self.submesh(mesh.offsets, *indices, material, world, catalog)
            };
            self.draws.push(order, &submesh, page, row..row + 1);
        }
        // An instance that is not fading is also in a bin, where it has already been counted.
        self.stats.drawn += u64::from(is_fading && mesh.piece_scale.is_none());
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
    pub fn submesh<'a>(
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
        Submesh { offsets, indices, scale: Vec3::ONE, material, texture }
    }
}

pub(super) fn is_blended(material: &Material) -> bool {
    material.flags.intersects(MaterialFlags::BLENDED)
}
