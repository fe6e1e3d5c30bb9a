//! Turns visible parts, cells and figures into instances and draws.
//!
//! Parts are the bulk, so each costs one counting sort by mesh and eight bytes. Their transforms are on the GPU already.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use landfall_archive::{AssetId, AssetKey, Material, MaterialFlags, Run, Transform};
use landfall_space::{BLOCK_SIDE, CellId, GfxObjId, Sphere};
use landfall_world::view::{Sight, VisibleBlock};
use landfall_world::{Figure, GpuKey};

use super::commands::{Commands, Pass, Surface, Turn};
use super::{Scene, Tally};
use crate::Radii;
use crate::residency::{Catalog, MESHES_EXPECTED, Mesh, Placed, Realm, Slot};

/// Twice the parts of the densest town, and what a block of forest adds.
const INSTANCES_EXPECTED: usize = 1 << 17;
const INSTANCES_PER_BLOCK: usize = 512;
const FIGURES_EXPECTED: usize = 1 << 15;

/// Where an instance's transform is. The shader knows these numbers.
#[derive(Clone, Copy)]
enum Source {
    /// In the bound page of records.
    Part = 0,
    /// Among the frame's figures.
    Figure = 1,
    /// It has none: a cell's walls are placed already.
    Shell = 2,
}

/// `Instance` in the shader.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Instance {
    row: u32,
    /// From the lowest bit: its block east and north of the anchor (10 each), facing (3), realm (2) and source (2).
    traits: u32,
}

impl Instance {
    fn block_bits(offset: Vec3) -> u32 {
        let blocks = (offset / BLOCK_SIDE).round().as_ivec3();
        (blocks.x & 1023 | (blocks.y & 1023) << 10) as u32
    }

    fn new(source: Source, row: u32, block_bits: u32, facing: u32, realm: Realm) -> Self {
        Self { row, traits: block_bits | facing << 20 | (realm as u32) << 23 | (source as u32) << 25 }
    }
}

/// `Figure` in the shader.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FigureRecord {
    transform: Transform,
    opacity: f32,
    luminosity: f32,
    scroll: Vec2,
}

/// An instance on its way to its mesh's bin.
#[derive(Clone, Copy)]
struct Sighting {
    instance: Instance,
    slot: Slot,
    distance_squared: f32,
}

pub(crate) struct Objects {
    pub instances: Vec<Instance>,
    pub figures: Vec<FigureRecord>,
    sightings: Vec<Sighting>,
    /// For each slot, its sightings' count and then its next row of `instances`. All zero between uses.
    bins: Vec<u32>,
    filled: Vec<Slot>,
    /// The distance of each row of `instances` in the bins.
    distances_squared: Vec<f32>,
}

/// What every kind of object is drawn with.
struct Context<'a> {
    scene: &'a Scene<'a>,
    catalog: &'a Catalog,
    commands: &'a mut Commands,
    tally: &'a mut Tally,
    eye: Vec3,
}

impl<'a> Context<'a> {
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

    fn mesh_of(&mut self, figure: &Figure) -> Option<(Slot, &'a Mesh)> {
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
        let instances = INSTANCES_EXPECTED + radii.near_blocks() as usize * INSTANCES_PER_BLOCK;
        Self {
            instances: Vec::with_capacity(instances),
            figures: Vec::with_capacity(FIGURES_EXPECTED),
            sightings: Vec::with_capacity(instances),
            bins: Vec::with_capacity(MESHES_EXPECTED),
            filled: Vec::with_capacity(MESHES_EXPECTED),
            distances_squared: Vec::with_capacity(instances),
        }
    }

    pub(super) fn clear(&mut self) {
        self.instances.clear();
        self.figures.clear();
    }

    pub(super) fn gather(&mut self, scene: &Scene<'_>, catalog: &Catalog, commands: &mut Commands, tally: &mut Tally) {
        let context = &mut Context { scene, catalog, commands, tally, eye: scene.visible.camera().eye.local };
        self.bins.resize(catalog.meshes.len(), 0);
        if scene.visible.outdoors().is_some() {
            self.draw_sky(context);
        }
        let mut last_page = 0;
        for seen in scene.visible.blocks() {
            self.draw_shells(context, seen);
            match catalog.parts(seen.block()) {
                Some(parts) => last_page = last_page.max(parts.transforms.page),
                None if seen.part_count() > 0 => context.tally.lack(GpuKey::Parts(seen.block()), scene.world),
                None => {}
            }
        }
        // A draw reads one page of transforms, so each page has bins of its own. There is hardly ever a second.
        self.sight_figures(context);
        for page in 0..=last_page {
            scene.visible.blocks().iter().for_each(|seen| self.sight_parts(context, seen, page));
            self.draw_sightings(context, page);
        }
    }

    fn add(&mut self, instance: Instance) -> u32 {
        self.instances.push(instance);
        self.instances.len() as u32 - 1
    }

    fn add_figure(&mut self, figure: &Figure) -> u32 {
        let Figure { transform, opacity, luminosity, scroll, .. } = *figure;
        self.figures.push(FigureRecord { transform: transform.into(), opacity, luminosity, scroll });
        self.figures.len() as u32 - 1
    }

    fn draw_sky(&mut self, context: &mut Context<'_>) {
        for (place, figure) in context.scene.sky.iter().enumerate().filter(|(_, figure)| figure.opacity > 0.0) {
            if let Some((slot, _)) = context.mesh_of(figure) {
                let instance = Instance::new(Source::Figure, self.add_figure(figure), 0, 0, Realm::Sky);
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
                        Turn::blended(context.eye.distance_squared(cell.bounds.center() + seen.offset()))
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
                    Instance::new(Source::Figure, self.add_figure(figure), block_bits, detail.facing(), realm);
                if figure.opacity < 1.0 {
                    context.draw_whole(detail.slot(), Turn::blended(distance_squared), self.add(instance));
                } else {
                    self.sightings.push(Sighting { instance, slot: detail.slot(), distance_squared });
                }
            }
        }
    }

    fn sight_parts(&mut self, context: &Context<'_>, seen: &VisibleBlock, page: u8) {
        let Some(parts) = context.catalog.parts(seen.block()).filter(|parts| parts.transforms.page == page) else {
            return;
        };
        let (meshes, eye) = (&context.catalog.meshes, context.eye - seen.offset());
        let (first, block_bits) = (parts.transforms.start, Instance::block_bits(seen.offset()));
        seen.parts().for_each(|row| {
            let part = &parts.rows[row as usize];
            let distance_squared = eye.distance_squared(part.center);
            let detail = meshes.detail(part.slot, distance_squared * part.smallness);
            let instance = Instance::new(Source::Part, first + row, block_bits, detail.facing(), part.realm);
            self.sightings.push(Sighting { instance, slot: detail.slot(), distance_squared });
        });
    }

    /// Sorts the sightings by mesh, draws each mesh's, and forgets them.
    fn draw_sightings(&mut self, context: &mut Context<'_>, page: u8) {
        for sighting in &self.sightings {
            let count = &mut self.bins[sighting.slot.index()];
            if *count == 0 {
                self.filled.push(sighting.slot);
            }
            *count += 1;
        }
        let (mut start, mut end) = (self.instances.len() as u32, self.instances.len() as u32);
        for slot in &self.filled {
            end += std::mem::replace(&mut self.bins[slot.index()], end);
        }
        self.instances.resize(end as usize, Instance::zeroed());
        self.distances_squared.resize(end as usize, 0.0);
        for sighting in self.sightings.drain(..) {
            let row = &mut self.bins[sighting.slot.index()];
            self.instances[*row as usize] = sighting.instance;
            self.distances_squared[*row as usize] = sighting.distance_squared;
            *row += 1;
        }
        for slot in self.filled.drain(..) {
            let end = std::mem::take(&mut self.bins[slot.index()]);
            draw_bin(context, slot, page, start..end, &self.distances_squared);
            start = end;
        }
    }
}

fn draw_bin(context: &mut Context<'_>, slot: Slot, page: u8, rows: Range<u32>, distances_squared: &[f32]) {
    let Some(mesh) = context.mesh(slot) else { return };
    for (indices, material) in &mesh.surfaces {
        let surface = context.surface(mesh.placed, *indices, material);
        if surface.is_blended() {
            for row in rows.clone() {
                context.commands.push(Turn::blended(distances_squared[row as usize]), &surface, page, row..row + 1);
            }
        } else {
            let pass = if material.flags.contains(MaterialFlags::CLIPPED) { Pass::Clipped } else { Pass::Opaque };
            context.commands.push(Turn::any(pass), &surface, page, rows.clone());
        }
    }
    context.tally.drawn += u64::from(rows.end - rows.start);
}
