//! A world that is loaded in one call, with no streaming and no GPU, for tests and benchmarks of its queries.
//! It also runs, on one thread, what a frame runs in chunks.

use std::time::Duration;

use landfall_archive::{
    Asset, AssetId, AssetKey, Blob, BlockRequest, BuildError, Near, Product, Request, Source, Terrain,
};
use landfall_space::{BlockId, Position};

use crate::view::{PartMask, Visible, VisibleBlock, VisibleTerrain};
use crate::{
    AssetState, BlockRefs, Camera, Live, LivePoses, LiveTargets, Owner, ParticlePlan, Particles, Player, Plugins,
    PosedLists, PosedMesh, PosedObject, Scripts, World,
};

/// A landblock's two layers.
#[derive(Clone)]
pub struct Layers {
    pub terrain: Blob<Terrain>,
    pub near: Blob<Near>,
}

/// A revealed world of the blocks within `radius` of `center`, with all their assets but textures.
pub fn load(source: &dyn Source, center: BlockId, radius: u32) -> Result<World, BuildError> {
    let mut world = World::default();
    world.buckets.reveal();
    for block in BlockId::all().filter(|block| block.distance(center) <= radius) {
        let Some(layers) = build(source, block)? else { continue };
        for &id in layers.near.assets.iter().filter(|id| !matches!(id.key(), Some(AssetKey::Texture(..)))) {
            if world.assets.state(id).is_none()
                && let Product::Asset(asset) = source.build(Request::Asset(id), &|| false)?.product
            {
                add_asset(&mut world, id, asset);
            }
        }
        publish(&mut world, &layers);
    }
    Ok(world)
}

/// `None` for a block that the world lacks.
pub fn build(source: &dyn Source, block: BlockId) -> Result<Option<Layers>, BuildError> {
    let request = BlockRequest::near(block);
    Ok(match source.build(Request::Block(request), &|| false)?.product {
        Product::Landblock { terrain, near: Some(near) } => Some(Layers { terrain, near }),
        _ => None,
    })
}

pub fn add_asset(world: &mut World, id: AssetId, asset: Blob<Asset>) {
    world.assets.pin(id);
    world.assets.finish_loading(id, AssetState::Ready, Some(asset), 0);
}

/// Loads an asset that has been pinned, and all that it needs.
pub fn fetch(world: &mut World, source: &dyn Source, id: AssetId) -> Result<(), BuildError> {
    if world.assets.is_loaded(id) {
        return Ok(());
    }
    let product = match world.assets.look_request(id) {
        Some(look) => source.dress(look)?,
        None => source.build(Request::Asset(id), &|| false)?.product,
    };
    let Product::Asset(asset) = product else {
        world.assets.finish_loading(id, AssetState::Missing, None, 0);
        return Ok(());
    };
    for &need in asset.needs() {
        world.assets.pin(need);
        fetch(world, source, need)?;
    }
    world.assets.finish_loading(id, AssetState::Ready, Some(asset), 0);
    Ok(())
}

/// Loads what live objects wait for, and takes all their steps, for a player at `focus`.
pub fn settle(
    live: &mut Live,
    world: &mut World,
    plugins: &mut Plugins,
    source: &dyn Source,
    focus: Position,
) -> Result<(), BuildError> {
    loop {
        while live.next_step().is_some() {
            live.step(world, plugins);
        }
        if live.backlog() == 0 {
            return Ok(());
        }
        while let Some(id) = world.assets.take_changed() {
            if world.assets.pins(id) > 0 {
                fetch(world, source, id)?;
            }
        }
        live.receive(std::iter::empty(), focus, world);
    }
}

/// Publishes a block to its bucket and to the owners that queries read.
pub fn publish(world: &mut World, Layers { terrain, near }: &Layers) {
    let block = terrain.ground.block;
    let bounds = terrain.bounds.union(near.summary.bounds);
    world.buckets.set_bounds(block, world.buckets.generation(), BlockId::default(), bounds);
    world.collision.add_terrain(block, terrain);
    for owner in owners(world) {
        if let wanted @ 1.. = owner.wanted(near) {
            owner.acquire(block, near, wanted);
        }
    }
    world.collision.register_overlaps(block, near);
    world.buckets.attach(block, terrain.clone(), Some(near.clone()));
    world.buckets.complete(block);
}

/// Undoes [`publish`].
pub fn retire(world: &mut World, block: BlockId) {
    world.buckets.detach(block);
    world.collision.remove_terrain(block);
    world.collision.remove_colliders(block);
    for owner in owners(world) {
        if let held @ 1.. = owner.held(block) {
            owner.release(block, held);
        }
    }
}

fn owners(world: &mut World) -> [&mut BlockRefs; 4] {
    [&mut world.cells, &mut world.buildings, &mut world.collision.structures, &mut world.collision.statics]
}

/// Finds the blocks and cells that `camera` sees.
pub fn find_visible(visible: &mut Visible, world: &World, camera: &Camera) {
    let view = visible.begin(world, camera);
    visible.as_mut().iter_mut().enumerate().for_each(|(number, group)| group.find(number, world, &view));
}

pub fn visible_terrain(visible: &Visible, world: &World) -> Vec<VisibleTerrain> {
    let mut found = Vec::new();
    visible.view().terrain(world, 0..world.buckets.held(), |terrain| found.push(terrain));
    found
}

/// The rows of the parts that are in view in `block`.
pub fn visible_parts(block: &VisibleBlock, world: &World) -> Vec<u32> {
    let mut mask = PartMask::default();
    mask.cull(block, world.buckets.get(block.block()).and_then(|bucket| bucket.near).expect("it is a Near block"));
    rows_of(&mask)
}

pub fn rows_of(mask: &PartMask) -> Vec<u32> {
    let mut rows = Vec::new();
    mask.parts(0..mask.count(), |row| rows.push(row));
    rows
}

/// Runs the scripts of statics for `elapsed`.
pub fn run_scripts(scripts: &mut Scripts, world: &World, visible: &Visible, elapsed: Duration) {
    let now = scripts.begin_tick(world, elapsed);
    scripts.as_mut().iter_mut().for_each(|(block, scripts)| scripts.tick(*block, world, visible, now));
}

/// The outputs of the passes over live objects.
#[derive(Default)]
pub struct LivePasses {
    targets: LiveTargets,
    pub poses: LivePoses,
}

impl LivePasses {
    /// Walks, ranks and poses the live objects, with the player's body in view.
    pub fn run(&mut self, live: &mut Live, world: &World, visible: &Visible, player: &Player, elapsed: Duration) {
        let walk = live.begin_walk(world, player, elapsed, &mut self.targets, &mut self.poses);
        self.targets.as_mut().iter_mut().enumerate().for_each(|(number, group)| group.find(number, live));
        live.as_mut().iter_mut().zip(self.targets.as_ref()).for_each(|(group, it)| group.walk(it, &walk, world));
        live.end_walk(world);
        for (number, group) in self.poses.as_mut().iter_mut().enumerate() {
            group.fill(number, live, world, visible, true);
        }
    }
}

/// Computes the particles of the scripts and live objects that have just run.
pub fn emit(
    plan: &mut ParticlePlan,
    particles: &mut Particles,
    scripts: &Scripts,
    (live, poses): (&Live, &LivePoses),
    world: &World,
) {
    plan.update(scripts, poses, particles);
    for (number, batch) in particles.as_mut().iter_mut().enumerate() {
        plan.fill(number, batch, world, scripts, live);
    }
}

/// The objects of all lists.
pub fn posed_objects(lists: &impl PosedLists) -> Vec<PosedObject> {
    (0..lists.list_count()).flat_map(|number| lists.objects(number)).copied().collect()
}

/// The meshes of all lists.
pub fn posed(lists: &impl PosedLists) -> Vec<PosedMesh> {
    (0..lists.list_count()).flat_map(|number| lists.list(number)).copied().collect()
}
