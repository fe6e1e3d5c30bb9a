//! Turns visible parts, cells and figures into instances and draws.
//!
//! Parts are the bulk, so each costs one counting sort by mesh and eight bytes. The GPU has their transforms.

use glam::Vec3;
use landfall_archive::{AssetId, AssetKey, Material, MaterialFlags, Run};
use landfall_space::{BlockId, CellId, GfxObjId, Sphere};
use landfall_world::view::{Sight, VisibleBlock};
use landfall_world::{GpuKey, PosedMesh};

use super::bins::{Bin, Bins, Role, Sighting};
use super::commands::{Commands, Pass, Surface, Turn};
use super::instance::{Instance, PosedMeshRecord, Source};
use super::shadows::Casters;
use super::{Scene, Tally};
use crate::residency::{Catalog, Detail, Mesh, Meshes, Part, Placed, Realm, Slot};
use crate::settings::blocks_within;
use landfall_space::Radii;

/// Twice the parts of the densest town, and what a block of forest adds.
const INSTANCES_EXPECTED: usize = 1 << 17;
const INSTANCES_PER_BLOCK: usize = 512;
const FIGURES_EXPECTED: usize = 1 << 15;

/// No shadow falls into view from farther than this many blocks.
const CASTER_BLOCKS: i32 = 2;

pub(crate) struct Objects {
    pub instances: Vec<Instance>,
    pub figures: Vec<PosedMeshRecord>,
    bins: Bins,
}

/// What every kind of object is drawn with.
pub(super) struct Context<'a> {
    pub scene: &'a Scene<'a>,
    pub catalog: &'a Catalog,
    pub casters: Option<Casters>,
    pub commands: &'a mut Commands,
    pub tally: &'a mut Tally,
}

impl<'a> Context<'a> {
    fn eye(&self) -> Vec3 {
        self.scene.visible.camera().eye.local
    }

    fn surface(&mut self, placed: Placed, indices: Run, material: &'a Material) -> Surface<'a> {
        let texture = self.catalog.textures.get(&material.texture).copied();
        if texture.is_none() && material.texture != AssetId::NONE {
            self.tally.lack(GpuKey::Asset(material.texture), self.scene.world);
        }
        Surface { placed, indices, material, texture }
    }

    fn lack_mesh(&mut self, id: GfxObjId) {
        if id.some().is_some() {
            self.tally.lack(GpuKey::Asset(AssetKey::Mesh(id).into()), self.scene.world);
        }
    }

    fn mesh(&mut self, slot: Slot) -> Option<&'a Mesh> {
        let mesh = self.catalog.meshes.get(slot);
        if mesh.is_none() {
            self.lack_mesh(self.catalog.meshes.id(slot));
        }
        mesh
    }

    fn mesh_of(&mut self, figure: &PosedMesh) -> Option<(Slot, &'a Mesh)> {
        let Some(slot) = self.catalog.meshes.slot(figure.mesh) else {
            self.lack_mesh(figure.mesh);
            return None;
        };
        Some((slot, self.mesh(slot)?))
    }

    /// Draws every surface of one instance in the same turn.
    fn draw_whole(&mut self, slot: Slot, turn: Turn, row: u32) {
        let Some(mesh) = self.mesh(slot) else { return };
        for (indices, material) in &mesh.surfaces {
            let surface = self.surface(mesh.placed, *indices, material);
            self.commands.push(turn, &surface, 0, row..row + 1);
        }
        self.tally.drawn += 1;
    }

    fn draw_bin(&mut self, bin: Bin<'_>, page: u8) {
        let Some(mesh) = self.mesh(bin.slot) else { return };
        for (indices, material) in &mesh.surfaces {
            let surface = self.surface(mesh.placed, *indices, material);
            if surface.is_blended() {
                for row in bin.seen.clone() {
                    let turn = Turn::blended(bin.distances_squared[row as usize]);
                    self.commands.push(turn, &surface, page, row..row + 1);
                }
            } else if material.flags.contains(MaterialFlags::CLIPPED) {
                self.commands.push(Turn::any(Pass::Clipped), &surface, page, bin.seen.clone());
                self.commands.push(Turn::any(Pass::CastClipped), &surface, page, bin.casting.clone());
            } else {
                self.commands.push(Turn::any(Pass::Opaque), &surface, page, bin.seen.clone());
                self.commands.push_caster(surface, page, bin.casting.clone());
            }
        }
        self.tally.drawn += bin.seen.len() as u64;
    }

    /// How things in `cell` are lit and where its block lies, if they can be seen at all.
    fn place_of(&self, cell: CellId) -> Option<(Realm, Vec3)> {
        let Scene { world, visible, .. } = self.scene;
        visible.window_on(world, cell)?;
        let realm = if cell.is_indoors() {
            let cells = &world.cells.get(cell.block())?.cells;
            Realm::of(&cells.cells[cells.row_of(cell)?.index()?])
        } else {
            Realm::Outdoors
        };
        Some((realm, cell.block().offset_from(visible.camera().anchor())))
    }
}

impl Objects {
    pub(super) fn new(radii: Radii) -> Self {
        let instances = INSTANCES_EXPECTED + blocks_within(radii.near) as usize * INSTANCES_PER_BLOCK;
        Self {
            instances: Vec::with_capacity(instances),
            figures: Vec::with_capacity(FIGURES_EXPECTED),
            bins: Bins::with_capacity(instances),
        }
    }

    pub(super) fn clear(&mut self) {
        self.instances.clear();
        self.figures.clear();
    }

    pub(super) fn gather(&mut self, context: &mut Context<'_>) {
        let (scene, catalog) = (context.scene, context.catalog);
        if scene.visible.outdoors().is_some() {
            self.draw_sky(context);
        }
        for seen in scene.visible.blocks() {
            self.draw_shells(context, seen);
            if catalog.parts(seen.block()).is_none() && seen.part_count() > 0 {
                context.tally.lack(GpuKey::Parts(seen.block()), scene.world);
            }
        }
        self.sight_figures(context);
        // A draw reads one page of transforms, so each page is sorted by itself. There is hardly ever a second.
        for page in 0..=catalog.last_parts_page() {
            scene.visible.blocks().iter().for_each(|seen| self.sight_parts(context, seen, page));
            self.sight_casters(context, page);
            self.bins.drain(catalog.meshes.len(), &mut self.instances, |bin| context.draw_bin(bin, page));
        }
    }

    fn add(&mut self, instance: Instance) -> u32 {
        self.instances.push(instance);
        self.instances.len() as u32 - 1
    }

    fn add_figure(&mut self, figure: &PosedMesh) -> u32 {
        self.figures.push(figure.into());
        self.figures.len() as u32 - 1
    }

    fn draw_sky(&mut self, context: &mut Context<'_>) {
        for (place, figure) in context.scene.sky.iter().enumerate().filter(|(_, figure)| figure.opacity > 0.0) {
            if let Some((slot, _)) = context.mesh_of(figure) {
                let instance = Instance::new(Source::PosedMesh, self.add_figure(figure), 0, 0, Realm::Sky);
                context.draw_whole(slot, Turn::sky(place), self.add(instance));
            }
        }
    }

    fn draw_shells(&mut self, context: &mut Context<'_>, seen: &VisibleBlock) {
        if seen.cells().is_empty() {
            return;
        }
        let Some(shells) = context.catalog.shells.get(seen.block()) else {
            return context.tally.lack(GpuKey::Shells(seen.block()), context.scene.world);
        };
        let (geometry, block_bits) = (&shells.near.shells, Instance::block_bits(seen.offset()));
        for visible in seen.cells() {
            let cell = &shells.near.cells.cells[usize::from(visible.row.0)];
            if cell.shell.len == 0 {
                continue;
            }
            let row = self.add(Instance::new(Source::Shell, 0, block_bits, 0, Realm::of(cell)));
            for batch in cell.shell.of(&geometry.batches) {
                let material = &geometry.materials[batch.material as usize];
                let surface = context.surface(shells.placed, batch.indices, material);
                let turn = match visible.sight {
                    _ if surface.is_blended() => {
                        Turn::blended(context.eye().distance_squared(cell.bounds.center() + seen.offset()))
                    }
                    Sight::Indoors => Turn::any(Pass::OwnShells),
                    Sight::FromOutdoors => Turn::any(Pass::EnteredShells),
                };
                context.commands.push(turn, &surface, 0, row..row + 1);
            }
            context.tally.drawn += 1;
        }
    }

    fn sight_figures(&mut self, context: &mut Context<'_>) {
        // The figures of one object follow one another, and share its cell.
        for group in context.scene.figures.iter().flat_map(|figures| figures.chunk_by(|a, b| a.cell == b.cell)) {
            let Some((realm, offset)) = context.place_of(group[0].cell) else { continue };
            let (frustum, block_bits) =
                (context.scene.visible.frustum().seen_from(offset), Instance::block_bits(offset));
            for figure in group.iter().filter(|figure| figure.opacity > 0.0) {
                let Some((slot, mesh)) = context.mesh_of(figure) else { continue };
                // A sphere about its origin holds it however it turns to face the viewer.
                let axes = figure.transform.matrix3;
                let scales = Vec3::from([axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.length_squared()));
                let radius = (mesh.bounds.center.length() + mesh.bounds.radius) * scales.max_element().sqrt();
                if !frustum.sees_sphere(Sphere::new(figure.transform.translation.into(), radius)) {
                    continue;
                }
                let center = figure.transform.transform_point3(mesh.bounds.center);
                let distance_squared = frustum.eye().distance_squared(center);
                // A figure may shrink to a speck, so only a large one's scale counts.
                let detail = context.catalog.meshes.detail(slot, distance_squared / scales.z.max(1.0));
                let instance =
                    Instance::new(Source::PosedMesh, self.add_figure(figure), block_bits, detail.facing(), realm);
                if figure.opacity < 1.0 {
                    context.draw_whole(detail.slot(), Turn::blended(distance_squared), self.add(instance));
                } else {
                    let casts = context.casters.is_some_and(|casters| casters.reaches(center + offset));
                    let role = role(casts, realm, detail);
                    self.bins.push(Sighting { instance, slot: detail.slot(), role, distance_squared });
                }
            }
        }
    }

    fn sight_parts(&mut self, context: &Context<'_>, seen: &VisibleBlock, page: u8) {
        let Some(parts) = Parts::of(context, seen.block(), seen.offset(), page) else { return };
        let casters = context.casters.map(|casters| casters.seen_from(seen.offset()));
        seen.parts().for_each(|row| {
            let (part, detail, sighting) = parts.sight(row);
            let casts = casters.as_ref().is_some_and(|casters| casters.reaches(part.center));
            self.bins.push(Sighting { role: role(casts, part.realm, detail), ..sighting });
        });
    }

    /// Adds the parts that are out of view, but whose shadows may not be.
    fn sight_casters(&mut self, context: &Context<'_>, page: u8) {
        let (Some(casters), Scene { world, visible, .. }) = (context.casters, context.scene) else { return };
        let (anchor, steps) = (visible.camera().anchor(), -CASTER_BLOCKS..=CASTER_BLOCKS);
        let around = steps.clone().flat_map(|east| steps.clone().filter_map(move |north| anchor.offset(east, north)));
        for bucket in around.filter_map(|block| world.buckets.get(block)) {
            let offset = bucket.offset_from(anchor);
            let Some((near, parts)) = bucket.near.zip(Parts::of(context, bucket.block, offset, page)) else { continue };
            let seen = visible.blocks().iter().find(|seen| seen.block() == bucket.block);
            casters.seen_from(offset).find(&near.parts.bounds, near.summary.outdoor_parts.range(), |row| {
                if !seen.is_some_and(|seen| seen.sees_part(row))
                    && let (_, detail, sighting) = parts.sight(row)
                    && detail.facing() == 0
                {
                    self.bins.push(Sighting { role: Role::Casting, ..sighting });
                }
            });
        }
    }
}

/// The role of something in view. What turns to face the viewer casts no shadow, because that would turn as well.
fn role(is_near_enough: bool, realm: Realm, detail: Detail) -> Role {
    if is_near_enough & (realm == Realm::Outdoors) & (detail.facing() == 0) { Role::SeenAndCasting } else { Role::Seen }
}

/// One block's parts, as seen from the eye.
struct Parts<'a> {
    rows: &'a [Part],
    meshes: &'a Meshes,
    /// In the block's space.
    eye: Vec3,
    first_transform: u32,
    block_bits: u32,
}

impl<'a> Parts<'a> {
    /// `None` unless their transforms are on `page`.
    fn of(context: &Context<'a>, block: BlockId, offset: Vec3, page: u8) -> Option<Self> {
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
    fn sight(&self, row: u32) -> (&Part, Detail, Sighting) {
        let part = &self.rows[row as usize];
        let distance_squared = self.eye.distance_squared(part.center);
        let detail = self.meshes.detail(part.slot, distance_squared * part.smallness);
        let instance =
            Instance::new(Source::Part, self.first_transform + row, self.block_bits, detail.facing(), part.realm);
        (part, detail, Sighting { instance, slot: detail.slot(), role: Role::Seen, distance_squared })
    }
}
