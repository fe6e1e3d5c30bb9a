//! Decides everything that a frame draws, as sorted batches and plain tables that only have to be gathered in the GPU's memory.
//!
//! [`DrawLists::build`] adds these jobs to the frame. Threads share those with a `*` in chunks.
//!
//! ```text
//! cull_buckets* - plan_parts - bin_parts* - merge_parts - part_draws* --+
//!                 plan_posed - bin_posed* - merge_posed - posed_draws* -+- draw_lists
//! cull_terrain* - terrain      cull_lights* - lights      shells -------+
//! ```
//!
//! A chunk writes only its own output, and outputs are merged in a fixed order. So the tables are the same, byte for
//! byte, with any number of threads.

mod backdrop;
mod batch;
mod bins;
mod draw_list;
mod draws;
mod finished;
mod instance;
mod lights;
mod objects;
mod parts;
mod posed;
mod setup;
mod shadows;
mod shells;
mod small_map;
mod stats;
mod terrain;
mod view;

use landfall_jobs::{Graph, Resource, read, write};
use landfall_space::{BlockId, Radii};
use landfall_world::view::{View, Visible};
use landfall_world::{Batches, GpuKey, Owner, PosedLists, World};

pub use self::backdrop::{Backdrop, Tunnel};
use self::batch::InstanceBatch;
use self::bins::Bins;
use self::draw_list::{DrawList, SHARES_MAX};
pub(crate) use self::draws::{DrawArgs, DrawRecord, DrawState, MergedDraws, Pass};
pub use self::finished::{DeclaredLists, FinishedLists};
pub(crate) use self::instance::{Instance, PosedMeshRecord};
pub(crate) use self::lights::LightsUniform;
use self::lights::{LightBatch, Lights};
use self::parts::{MaskGroup, PartPlan};
use self::posed::{PosedBatch, PosedPlan};
use self::setup::DrawSetup;
pub(crate) use self::shadows::CASCADES;
use self::shells::ShellList;
use self::stats::DrawStats;
pub(crate) use self::terrain::{Openings, Patch};
use self::terrain::{TerrainBatch, TerrainList};
pub(crate) use self::view::ViewUniform;
use crate::residency::Catalog;
use crate::settings::blocks_within;

/// Twice the parts of the densest town, and the parts of a forest for each Near block.
const PARTS_EXPECTED: usize = 1 << 17;
const PARTS_PER_BLOCK: usize = 512;

/// The resources of a frame's graph that its draws are made from.
pub struct Scene<'graph, C, P0, P1, P2> {
    /// Streaming may change it as soon as the lists are made, even before they are encoded: the memory that it releases
    /// is not reused until the frame after this one is complete.
    pub catalog: Resource<'graph, C>,
    pub world: Resource<'graph, World>,
    pub view: Resource<'graph, View>,
    pub visible: Resource<'graph, Visible>,
    pub backdrop: Resource<'graph, Backdrop>,
    /// Everything that moves: meshes in view or not, and the objects that are in view. Only the first has lights.
    pub posed: (Resource<'graph, P0>, Resource<'graph, P1>, Resource<'graph, P2>),
}

/// One frame's draws. Each field is a resource of the graph. They are kept from frame to frame for their memory, which
/// grows with what is resident and not with what is in view.
pub struct DrawLists {
    setup: DrawSetup,
    light_batches: Batches<LightBatch>,
    lights: Lights,
    terrain_batches: Batches<TerrainBatch>,
    terrain: TerrainList,
    shells: ShellList,
    masks: Batches<MaskGroup>,
    part_plan: PartPlan,
    part_batches: Batches<InstanceBatch>,
    part_bins: Bins,
    part_draws: Batches<DrawList>,
    posed_plan: PosedPlan,
    posed_batches: Batches<PosedBatch>,
    posed_bins: Bins,
    posed_draws: Batches<DrawList>,
    merged: MergedDraws,
}

impl DrawLists {
    /// Empty lists, with memory reserved for a world of these radii.
    pub fn new(radii: Radii) -> Self {
        let [near, far] = [radii.near, radii.far].map(|radius| blocks_within(radius) as usize);
        let parts = PARTS_EXPECTED + near * PARTS_PER_BLOCK;
        Self {
            setup: DrawSetup::default(),
            light_batches: Batches::default(),
            lights: Lights::default(),
            terrain_batches: Batches::with_capacity(TerrainBatch::count_for(far)),
            terrain: TerrainList::with_capacity(far),
            shells: ShellList::default(),
            masks: Batches::default(),
            part_plan: PartPlan::default(),
            part_batches: Batches::with_capacity(parts.div_ceil(parts::BATCH_PARTS)),
            part_bins: Bins::with_capacity(parts),
            part_draws: Batches::with_capacity(SHARES_MAX),
            posed_plan: PosedPlan::default(),
            posed_batches: Batches::with_capacity(posed::MESHES_EXPECTED / posed::BATCH_ROWS),
            posed_bins: Bins::with_capacity(2 * posed::MESHES_EXPECTED),
            posed_draws: Batches::with_capacity(SHARES_MAX),
            merged: MergedDraws::default(),
        }
    }

    /// Declares the jobs that fill the lists from `scene`.
    pub fn build<'graph, 'env, C, P0, P1, P2>(
        &'env mut self,
        graph: &mut Graph<'graph, 'env>,
        scene: Scene<'graph, C, P0, P1, P2>,
    ) -> DeclaredLists<'graph>
    where
        C: AsRef<Catalog> + Sync,
        P0: PosedLists + Sync,
        P1: PosedLists + Sync,
        P2: PosedLists + Sync,
    {
        let Scene { catalog, world, view, visible, backdrop, posed } = scene;
        let live = posed.0;
        let sources = || (read(posed.0), read(posed.1), read(posed.2));
        // What nearly every job reads.
        let common = || (read(world), read(catalog));

        let (setup, masks) = (graph.resource(&mut self.setup), graph.resource(&mut self.masks));
        let terrain_batches = graph.resource(&mut self.terrain_batches);
        let light_batches = graph.resource(&mut self.light_batches);
        graph.job(
            "draw_setup",
            (
                write(setup),
                (write(masks), write(light_batches), write(terrain_batches)),
                read(view),
                read(backdrop),
                common(),
            ),
            |(setup, (masks, light_batches, terrain_batches), view, backdrop, (world, catalog))| {
                setup.update(world, catalog.as_ref(), view, backdrop);
                masks.set_len(MaskGroup::count_for(world));
                light_batches.set_len(LightBatch::count_for(masks.len()));
                terrain_batches.set_len(TerrainBatch::count_for(world.buckets.held()));
            },
        );

        // The parts of landblocks, which are most of a heavy frame.
        let (plan, batches) = (graph.resource(&mut self.part_plan), graph.resource(&mut self.part_batches));
        let (part_bins, part_draws) = (graph.resource(&mut self.part_bins), graph.resource(&mut self.part_draws));
        graph.for_each(
            "cull_buckets",
            write(masks),
            (read(visible), read(setup), read(world)),
            |group, masks, (visible, setup, world)| masks.cull(&visible.groups()[group], world, setup),
        );
        graph.job("plan_parts", (write(plan), write(batches), read(masks)), |(plan, batches, masks)| {
            plan.update(masks, batches);
        });
        graph.for_each(
            "bin_parts",
            write(batches),
            (read(plan), read(masks), read(setup), common()),
            |number, batch, (plan, masks, setup, (world, catalog))| {
                plan.fill(number, batch, masks, setup, world, catalog.as_ref());
            },
        );
        graph.job(
            "merge_parts",
            (write(part_bins), write(part_draws), read(batches), read(plan), common()),
            |(bins, draws, batches, plan, (world, catalog))| {
                let blended_max = world.translucency.total() as usize;
                bins.merge(batches, plan.resident_parts() + blended_max, catalog.as_ref());
                DrawList::divide(draws, bins, blended_max);
            },
        );
        graph.for_each(
            "part_draws",
            write(part_draws),
            (read(part_bins), read(batches), common()),
            |number, draws, (bins, batches, (world, catalog))| {
                draws.fill(number, bins, batches, world, catalog.as_ref())
            },
        );

        // All that moves, in the same way.
        let (plan, posed_batches) = (graph.resource(&mut self.posed_plan), graph.resource(&mut self.posed_batches));
        let (posed_bins, posed_draws) = (graph.resource(&mut self.posed_bins), graph.resource(&mut self.posed_draws));
        graph.job(
            "plan_posed",
            (write(plan), write(posed_batches), sources(), read(catalog)),
            |(plan, batches, sources, catalog)| {
                plan.update(&[sources.0, sources.1, sources.2], catalog.as_ref(), batches);
            },
        );
        graph.for_each(
            "bin_posed",
            write(posed_batches),
            (read(plan), sources(), read(visible), read(setup), common()),
            |number, batch, (plan, sources, visible, setup, (world, catalog))| {
                let frame = posed::Frame { visible, setup, world, catalog: catalog.as_ref() };
                plan.fill(number, batch, &[sources.0, sources.1, sources.2], frame);
            },
        );
        graph.job(
            "merge_posed",
            (write(posed_bins), write(posed_draws), read(posed_batches), read(plan), read(catalog)),
            |(bins, draws, batches, plan, catalog)| {
                bins.merge(batches, plan.instances_max(), catalog.as_ref());
                DrawList::divide(draws, bins, 0);
            },
        );
        graph.for_each(
            "posed_draws",
            write(posed_draws),
            (read(posed_bins), read(posed_batches), common()),
            |number, draws, (bins, batches, (world, catalog))| {
                draws.fill(number, bins, batches, world, catalog.as_ref())
            },
        );

        // What needs no sorting by mesh.
        let (terrain, lights) = (graph.resource(&mut self.terrain), graph.resource(&mut self.lights));
        let shells = graph.resource(&mut self.shells);
        graph.for_each(
            "cull_terrain",
            write(terrain_batches),
            (read(view), common()),
            |number, batch, (view, (world, catalog))| batch.fill(number, view, world, catalog.as_ref()),
        );
        graph.job(
            "terrain",
            (write(terrain), read(terrain_batches), read(visible), read(world)),
            |(terrain, batches, visible, world)| terrain.update(batches, visible, world),
        );
        graph.for_each(
            "cull_lights",
            write(light_batches),
            (read(visible), read(world)),
            |number, batch, (visible, world)| {
                batch.fill(number, world, visible);
            },
        );
        graph.job(
            "lights",
            (write(lights), read(light_batches), read(live), read(view)),
            |(lights, batches, live, view)| {
                lights.add_moving(live, view);
                lights.update(batches);
            },
        );
        graph.job(
            "shells",
            (write(shells), read(visible), read(backdrop), common()),
            |(shells, visible, backdrop, (world, catalog))| {
                shells.update(visible, &backdrop.sky, world, catalog.as_ref());
            },
        );

        let draws = graph.resource(&mut self.merged);
        graph.job(
            "draw_lists",
            (write(draws), read(shells), read(posed_bins), read(posed_draws), read(part_draws), read(world)),
            |(draws, shells, posed_bins, posed, parts, world)| {
                // The table of instances has the shells, then the posed meshes, then the parts.
                let first_posed = shells.instances.len() as u32;
                let first_part = first_posed + posed_bins.rows();
                let posed = posed.iter().map(|list| (&list.draws, first_posed));
                let parts = parts.iter().map(|list| (&list.draws, first_part));
                let lists = [(&shells.list.draws, 0)].into_iter().chain(posed).chain(parts);
                draws.merge(lists, world.translucency.total() as usize);
            },
        );
        let (posed, parts) = ((posed_bins, posed_batches), (part_bins, batches));
        DeclaredLists { setup, lights, terrain, shells, draws, posed_plan: plan, posed, parts }
    }

    /// The lists as the last frame left them.
    pub fn finished(&self) -> FinishedLists<'_> {
        let Self { setup, lights, terrain, shells, merged, posed_plan, .. } = self;
        let (posed, parts) = ((&self.posed_bins, &self.posed_batches), (&self.part_bins, &self.part_batches));
        FinishedLists::from((setup, lights, terrain, shells, merged, posed_plan, posed, parts))
    }

    fn stats(&self) -> DrawStats {
        let lists = self.part_draws.iter().chain(&*self.posed_draws).chain([&self.shells.list]);
        lists.map(|list| list.stats).chain([self.setup.stats, self.terrain.stats]).sum()
    }

    /// The instances submitted: blocks of terrain, cells, posed meshes, and the parts of statics and live objects.
    /// Shadow casters are not counted.
    pub fn drawn(&self) -> u64 {
        self.stats().drawn
    }

    /// The first thing that should have been drawn but is not uploaded. Assets that are missing from the game's files do
    /// not count.
    pub fn missing(&self) -> Option<GpuKey> {
        self.stats().missing
    }

    /// The blocks whose terrain is drawn.
    pub fn terrain_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.terrain_batches.iter().flat_map(TerrainBatch::blocks)
    }

    /// The blocks that have parts or cells drawn, or that cast shadows. A block may be listed more than once.
    pub fn near_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.part_plan.blocks().chain(self.shells.blocks.iter().copied())
    }
}
