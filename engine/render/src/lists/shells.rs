//! What encloses the view: the walls of the visible cells, and the sky.

use landfall_space::BlockId;
use landfall_world::view::{SeenFrom, Visible, VisibleBlock};
use landfall_world::{GpuKey, PosedMesh, SkyLayer, World};

use super::backdrop::SKY_MESHES_MAX;
use super::draw_list::{DrawList, is_blended};
use super::draws::{DrawOrder, Pass};
use super::instance::{Instance, PosedMeshRecord, TransformSource};
use crate::residency::{Catalog, Lighting};

/// Twice the cells of the largest dungeon.
const CELLS_EXPECTED: usize = 1 << 13;

pub struct ShellList {
    pub(super) list: DrawList,
    pub(super) instances: Vec<Instance>,
    /// The first rows of the table of posed meshes.
    pub(super) sky: Vec<PosedMeshRecord>,
    /// Those whose cells are drawn.
    pub(super) blocks: Vec<BlockId>,
}

impl Default for ShellList {
    fn default() -> Self {
        let (list, instances) = (DrawList::default(), Vec::with_capacity(CELLS_EXPECTED));
        Self { list, instances, sky: Vec::with_capacity(SKY_MESHES_MAX), blocks: Vec::new() }
    }
}

impl ShellList {
    pub(super) fn update(&mut self, visible: &Visible, sky: &[Vec<PosedMesh>], world: &World, catalog: &Catalog) {
        self.list.clear();
        self.instances.clear();
        self.sky.clear();
        self.blocks.clear();
        self.blocks.reserve(world.buckets.near_rows());
        let is_indoors = visible.view().camera().eye.cell.is_indoors();
        for (layer, meshes) in SkyLayer::ALL.into_iter().zip(sky).filter(|_| visible.view().outdoors().is_some()) {
            match layer {
                SkyLayer::WeatherBehind | SkyLayer::WeatherInFront if is_indoors => {}
                SkyLayer::Heavens | SkyLayer::WeatherBehind => self.draw_sky(Pass::Sky, meshes, world, catalog),
                SkyLayer::WeatherInFront => self.draw_sky(Pass::Weather, meshes, world, catalog),
            }
        }
        for seen in visible.blocks().filter(|seen| !seen.cells().is_empty()) {
            self.draw_cells(seen, visible, world, catalog);
        }
        self.list.draws.sort();
    }

    fn draw_sky(&mut self, pass: Pass, sky: &[PosedMesh], world: &World, catalog: &Catalog) {
        let list = &mut self.list;
        for posed in sky.iter().filter(|posed| posed.opacity > 0.0).take(SKY_MESHES_MAX - self.sky.len()) {
            let Some((_, mesh)) = catalog.meshes.find(posed.mesh) else {
                list.stats.report_missing_mesh(posed.mesh, world);
                continue;
            };
            let row = self.instances.len() as u32;
            self.instances.push(Instance::new(TransformSource::PosedMesh, self.sky.len() as u32, 0, 0, Lighting::Sky));
            self.sky.push(posed.into());
            for (indices, material) in &mesh.submeshes {
                let submesh = list.submesh(mesh.offsets, *indices, material, world, catalog);
                list.draws.push(DrawOrder::in_turn(pass, row), &submesh, 0, row..row + 1);
            }
            list.stats.drawn += 1;
        }
    }

    fn draw_cells(&mut self, seen: &VisibleBlock, visible: &Visible, world: &World, catalog: &Catalog) {
        let list = &mut self.list;
        let Some(shells) = catalog.shells.get(seen.block()) else {
            return list.stats.report_missing(GpuKey::Shells(seen.block()), world);
        };
        self.blocks.push(seen.block());
        let (geometry, block_bits) = (&shells.near.shells, Instance::block_bits(seen.offset()));
        let eye = visible.view().camera().eye.local;
        for in_view in seen.cells() {
            let cell = &shells.near.cells.cells[usize::from(in_view.row.0)];
            if cell.shell.len == 0 {
                continue;
            }
            let row = self.instances.len() as u32;
            self.instances.push(Instance::new(TransformSource::Shell, 0, block_bits, 0, Lighting::of(cell)));
            for batch in cell.shell.of(&geometry.batches) {
                let material = &geometry.materials[batch.material as usize];
                let submesh = list.submesh(shells.offsets, batch.indices, material, world, catalog);
                let order = match in_view.sight {
                    _ if is_blended(material) => {
                        DrawOrder::blended(eye.distance_squared(cell.bounds.center() + seen.offset()))
                    }
                    SeenFrom::Indoors => DrawOrder::unordered(Pass::OwnShells),
                    SeenFrom::FromOutdoors => DrawOrder::unordered(Pass::EnteredShells),
                };
                list.draws.push(order, &submesh, 0, row..row + 1);
            }
            list.stats.drawn += 1;
        }
    }
}
