//! Turns visible parts, cells and posed meshes into instances and draws.
//!
//! Most instances are parts. Their transforms are already on the GPU, so a frame only sorts them by mesh and writes
//! eight bytes for each.

use glam::Vec3;
use landfall_archive::{AssetId, AssetKey, Material, MaterialFlags, Run};
use landfall_space::{BlockId, CellId, GfxObjId, Radii, Sphere};
use landfall_world::view::{Sight, VisibleBlock};
use landfall_world::{GpuKey, PosedMesh};

use super::bins::{Bin, BinEntry, Bins, DrawnIn};
use super::draws::{DrawOrder, MeshDraws, Pass, Submesh};
use super::instance::{Instance, PosedMeshRecord, TransformSource};
use super::scene::{DrawStats, Scene};
use super::shadows::CasterVolume;
use crate::residency::{Catalog, GeometryOffsets, Lighting, Lod, Mesh, MeshSlot, Meshes, PartRow};
use crate::settings::blocks_within;

/// Twice the parts of the densest town, plus the parts of a forest for each Near block.
const INSTANCES_EXPECTED: usize = 1 << 17;
const INSTANCES_PER_BLOCK: usize = 512;
const POSED_MESHES_EXPECTED: usize = 1 << 15;

/// No shadow falls into view from farther than this many blocks.
const CASTER_BLOCKS: i32 = 2;

pub(crate) struct ObjectLists {
    pub instances: Vec<Instance>,
    pub posed_meshes: Vec<PosedMeshRecord>,
    bins: Bins,
}

/// The inputs and outputs that all kinds of object share.
pub(super) struct DrawContext<'a> {
    pub scene: &'a Scene<'a>,
    pub catalog: &'a Catalog,
    pub casters: Option<CasterVolume>,
    pub draws: &'a mut MeshDraws,
    pub stats: &'a mut DrawStats,
}

impl<'a> DrawContext<'a> {
    fn eye(&self) -> Vec3 {
        self.scene.visible.camera().eye.local
    }

    fn submesh(&mut self, offsets: GeometryOffsets, indices: Run, material: &'a Material) -> Submesh<'a> {
        let texture = self.catalog.textures.get(&material.texture).copied();
        if texture.is_none() && material.texture != AssetId::NONE {
            self.stats.report_missing(GpuKey::Asset(material.texture), self.scene.world);
        }
        Submesh { offsets, indices, material, texture }
    }

    fn report_missing_mesh(&mut self, id: GfxObjId) {
        if id.some().is_some() {
            self.stats.report_missing(GpuKey::Asset(AssetKey::Mesh(id).into()), self.scene.world);
        }
    }

    fn mesh(&mut self, slot: MeshSlot) -> Option<&'a Mesh> {
        let mesh = self.catalog.meshes.get(slot);
        if mesh.is_none() {
            self.report_missing_mesh(self.catalog.meshes.id(slot));
        }
        mesh
    }

    fn mesh_of(&mut self, posed: &PosedMesh) -> Option<(MeshSlot, &'a Mesh)> {
        let Some(slot) = self.catalog.meshes.slot(posed.mesh) else {
            self.report_missing_mesh(posed.mesh);
            return None;
        };
        Some((slot, self.mesh(slot)?))
    }

    /// Draws every submesh of one instance in the same pass and order.
    fn draw_instance(&mut self, slot: MeshSlot, order: DrawOrder, row: u32) {
        let Some(mesh) = self.mesh(slot) else { return };
        for (indices, material) in &mesh.submeshes {
            let submesh = self.submesh(mesh.offsets, *indices, material);
            self.draws.push(order, &submesh, 0, row..row + 1);
        }
        self.stats.drawn += 1;
    }

    fn draw_bin(&mut self, bin: Bin<'_>, page: u8) {
        let Some(mesh) = self.mesh(bin.slot) else { return };
        for (indices, material) in &mesh.submeshes {
            let submesh = self.submesh(mesh.offsets, *indices, material);
            if submesh.is_blended() {
                for row in bin.visible.clone() {
                    let Some(depth) = bin.blend_depths[row as usize] else { continue };
                    self.draws.push(DrawOrder::blended(depth), &submesh, page, row..row + 1);
                }
            } else if material.flags.contains(MaterialFlags::CLIPPED) {
                self.draws.push(DrawOrder::unordered(Pass::Clipped), &submesh, page, bin.visible.clone());
                self.draws.push(DrawOrder::unordered(Pass::CastClipped), &submesh, page, bin.casting.clone());
            } else {
                self.draws.push(DrawOrder::unordered(Pass::Opaque), &submesh, page, bin.visible.clone());
                self.draws.push_caster(submesh, page, bin.casting.clone());
            }
        }
        self.stats.drawn += bin.visible.len() as u64;
    }

    /// The lighting in `cell` and the offset of its block, or `None` if the cell is not visible.
    fn lighting_and_offset(&self, cell: CellId) -> Option<(Lighting, Vec3)> {
        let Scene { world, visible, .. } = self.scene;
        visible.window_on(world, cell)?;
        let lighting = if cell.is_indoors() {
            let cells = &world.cells.get(cell.block())?.cells;
            Lighting::of(&cells.cells[cells.row_of(cell)?.index()?])
        } else {
            Lighting::Outdoors
        };
        Some((lighting, cell.block().offset_from(visible.camera().anchor())))
    }
}

impl ObjectLists {
    pub(super) fn new(radii: Radii) -> Self {
        let instances = INSTANCES_EXPECTED + blocks_within(radii.near) as usize * INSTANCES_PER_BLOCK;
        Self {
            instances: Vec::with_capacity(instances),
            posed_meshes: Vec::with_capacity(POSED_MESHES_EXPECTED),
            bins: Bins::with_capacity(instances),
        }
    }

    pub(super) fn clear(&mut self) {
        self.instances.clear();
        self.posed_meshes.clear();
    }

    pub(super) fn gather(&mut self, context: &mut DrawContext<'_>) {
        let (scene, catalog) = (context.scene, context.catalog);
        if scene.visible.outdoors().is_some() {
            self.draw_sky(context);
        }
        for seen in scene.visible.blocks() {
            self.draw_shells(context, seen);
            if catalog.parts(seen.block()).is_none() && seen.part_count() > 0 {
                context.stats.report_missing(GpuKey::Parts(seen.block()), scene.world);
            }
        }
        self.bin_posed_meshes(context);
        // A draw reads one page of transforms, so each page is sorted by itself. There is hardly ever a second.
        for page in 0..=catalog.last_parts_page() {
            scene.visible.blocks().iter().for_each(|seen| self.bin_parts(context, seen, page));
            self.bin_casters(context, page);
            self.bins.drain(catalog.meshes.len(), &mut self.instances, |bin| context.draw_bin(bin, page));
        }
    }

    fn add(&mut self, instance: Instance) -> u32 {
        self.instances.push(instance);
        self.instances.len() as u32 - 1
    }

    fn add_posed_mesh(&mut self, posed: &PosedMesh) -> u32 {
        self.posed_meshes.push(posed.into());
        self.posed_meshes.len() as u32 - 1
    }

    fn draw_sky(&mut self, context: &mut DrawContext<'_>) {
        for (position, posed) in context.scene.sky.iter().enumerate().filter(|(_, posed)| posed.opacity > 0.0) {
            if let Some((slot, _)) = context.mesh_of(posed) {
                let instance =
                    Instance::new(TransformSource::PosedMesh, self.add_posed_mesh(posed), 0, 0, Lighting::Sky);
                context.draw_instance(slot, DrawOrder::sky(position), self.add(instance));
            }
        }
    }

    fn draw_shells(&mut self, context: &mut DrawContext<'_>, seen: &VisibleBlock) {
        if seen.cells().is_empty() {
            return;
        }
        let Some(shells) = context.catalog.shells.get(seen.block()) else {
            return context.stats.report_missing(GpuKey::Shells(seen.block()), context.scene.world);
        };
        let (geometry, block_bits) = (&shells.near.shells, Instance::block_bits(seen.offset()));
        for visible in seen.cells() {
            let cell = &shells.near.cells.cells[usize::from(visible.row.0)];
            if cell.shell.len == 0 {
                continue;
            }
            let row = self.add(Instance::new(TransformSource::Shell, 0, block_bits, 0, Lighting::of(cell)));
            for batch in cell.shell.of(&geometry.batches) {
                let material = &geometry.materials[batch.material as usize];
                let submesh = context.submesh(shells.offsets, batch.indices, material);
                let order = match visible.sight {
                    _ if submesh.is_blended() => {
                        DrawOrder::blended(context.eye().distance_squared(cell.bounds.center() + seen.offset()))
                    }
                    Sight::Indoors => DrawOrder::unordered(Pass::OwnShells),
                    Sight::FromOutdoors => DrawOrder::unordered(Pass::EnteredShells),
                };
                context.draws.push(order, &submesh, 0, row..row + 1);
            }
            context.stats.drawn += 1;
        }
    }

    fn bin_posed_meshes(&mut self, context: &mut DrawContext<'_>) {
        // The meshes of one object are consecutive, and share its cell.
        for group in context.scene.figures.iter().flat_map(|meshes| meshes.chunk_by(|a, b| a.cell == b.cell)) {
            let Some((lighting, offset)) = context.lighting_and_offset(group[0].cell) else { continue };
            let (frustum, block_bits) =
                (context.scene.visible.frustum().seen_from(offset), Instance::block_bits(offset));
            for posed in group.iter().filter(|posed| posed.opacity > 0.0) {
                let Some((slot, mesh)) = context.mesh_of(posed) else { continue };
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
                let lod = context.catalog.meshes.lod(slot, distance_squared / scales.z.max(1.0));
                let instance = Instance::new(
                    TransformSource::PosedMesh,
                    self.add_posed_mesh(posed),
                    block_bits,
                    lod.billboard_mode(),
                    lighting,
                );
                if posed.opacity < 1.0 {
                    context.draw_instance(lod.slot(), DrawOrder::blended(distance_squared), self.add(instance));
                } else {
                    let casts = context.casters.is_some_and(|casters| casters.reaches(center + offset));
                    let drawn_in = drawn_in(casts, lighting, lod);
                    self.bins.push(BinEntry {
                        instance,
                        slot: lod.slot(),
                        drawn_in,
                        blend_depth: Some(distance_squared),
                    });
                }
            }
        }
    }

    fn bin_parts(&mut self, context: &DrawContext<'_>, seen: &VisibleBlock, page: u8) {
        let Some(parts) = PartsView::of(context, seen.block(), seen.offset(), page) else { return };
        let casters = context.casters.map(|casters| casters.seen_from(seen.offset()));
        // The world's translucency owner lists the parts that are drawn sorted and blended. Both lists ascend.
        let mut translucent =
            context.scene.world.translucency.get(seen.block()).map_or(&[][..], |near| &near.translucent);
        seen.parts().for_each(|row| {
            while let [first, rest @ ..] = translucent
                && *first < row
            {
                translucent = rest;
            }
            let (part, lod, entry) = parts.entry(row);
            let casts = casters.as_ref().is_some_and(|casters| casters.reaches(part.center));
            let blend_depth = entry.blend_depth.filter(|_| translucent.first() == Some(&row));
            self.bins.push(BinEntry { drawn_in: drawn_in(casts, part.lighting, lod), blend_depth, ..entry });
        });
    }

    /// Adds the parts that are out of view, but whose shadows may not be.
    fn bin_casters(&mut self, context: &DrawContext<'_>, page: u8) {
        let (Some(casters), Scene { world, visible, .. }) = (context.casters, context.scene) else { return };
        let (anchor, steps) = (visible.camera().anchor(), -CASTER_BLOCKS..=CASTER_BLOCKS);
        let around = steps.clone().flat_map(|east| steps.clone().filter_map(move |north| anchor.offset(east, north)));
        for bucket in around.filter_map(|block| world.buckets.get(block)) {
            let offset = bucket.offset_from(anchor);
            let Some((near, parts)) = bucket.near.zip(PartsView::of(context, bucket.block, offset, page)) else {
                continue;
            };
            let seen = visible.blocks().iter().find(|seen| seen.block() == bucket.block);
            casters.seen_from(offset).find(&near.parts.bounds, near.summary.outdoor_parts.range(), |row| {
                if !seen.is_some_and(|seen| seen.sees_part(row))
                    && let (_, lod, entry) = parts.entry(row)
                    && lod.billboard_mode() == 0
                {
                    self.bins.push(BinEntry { drawn_in: DrawnIn::Shadows, ..entry });
                }
            });
        }
    }
}

/// The passes that draw something in view. A billboard casts no shadow, because the shadow would rotate with it.
fn drawn_in(is_near_enough: bool, lighting: Lighting, lod: Lod) -> DrawnIn {
    if is_near_enough & (lighting == Lighting::Outdoors) & (lod.billboard_mode() == 0) {
        DrawnIn::ViewAndShadows
    } else {
        DrawnIn::View
    }
}

/// One block's parts, as seen from the eye.
struct PartsView<'a> {
    rows: &'a [PartRow],
    meshes: &'a Meshes,
    /// In the block's space.
    eye: Vec3,
    first_transform: u32,
    block_bits: u32,
}

impl<'a> PartsView<'a> {
    /// `None` unless their transforms are on `page`.
    fn of(context: &DrawContext<'a>, block: BlockId, offset: Vec3, page: u8) -> Option<Self> {
        let parts = context.catalog.parts(block).filter(|parts| parts.transforms.page == page)?;
        Some(Self {
            rows: &parts.rows,
            meshes: &context.catalog.meshes,
            eye: context.eye() - offset,
            first_transform: parts.transforms.start,
            block_bits: Instance::block_bits(offset),
        })
    }

    #[inline]
    fn entry(&self, row: u32) -> (&PartRow, Lod, BinEntry) {
        let part = &self.rows[row as usize];
        let distance_squared = self.eye.distance_squared(part.center);
        let lod = self.meshes.lod(part.slot, distance_squared * part.inverse_scale_squared);
        let instance = Instance::new(
            TransformSource::Part,
            self.first_transform + row,
            self.block_bits,
            lod.billboard_mode(),
            part.lighting,
        );
        (
            part,
            lod,
            BinEntry { instance, slot: lod.slot(), drawn_in: DrawnIn::View, blend_depth: Some(distance_squared) },
        )
    }
}
