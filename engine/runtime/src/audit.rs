//! Checks the contract from outside streaming, after each frame and outside its timed part, and hashes the state.

use std::fmt::Arguments;

use landfall_archive::{AssetId, Generation};
use landfall_space::BlockId;
use landfall_stream::{Owners, Progress, RetireStage, kinds, lanes};
use landfall_world::{AssetState, BlockMap, Gpu, GpuKey, Tier, Viewpoint};
use xxhash_rust::xxh3::Xxh3Default;

use crate::frame::StreamingOrder;
use crate::resources::Resources;
use crate::state_hash::PartHashes;

/// A rule that is broken once is usually broken in every frame after, so only the first few violations are kept.
const VIOLATIONS_MAX: usize = 32;
/// The units of a `detach` step are the layers that it removes: the Near layer, or that and the terrain.
const LAYERS_OF_A_BLOCK: u32 = 2;
/// In metres: the height of the eye, and the most that a third-person camera is behind it, with some to spare.
const CAMERA_DISTANCE_MAX: f32 = *Viewpoint::DISTANCES.end() + 4.0;

#[derive(Default)]
pub(crate) struct Audit {
    hasher: Xxh3Default,
    violations: Vec<String>,
    frame: u64,
    /// For each block, the generation and the tier that the steps have published.
    published: BlockMap<(Generation, Tier)>,
    last_revealed: Option<Generation>,
}

impl Audit {
    pub fn state_hash(&self) -> u64 {
        self.hasher.digest()
    }

    pub fn violations(&self) -> &[String] {
        &self.violations
    }

    pub fn after_frame(&mut self, frame: u64, order: StreamingOrder, resources: &Resources, hashes: &PartHashes) {
        self.frame = frame;
        if order == StreamingOrder::BeforeCamera {
            self.follow_steps(resources);
        }
        self.check_only_current_blocks_are_used(resources);
        if order == StreamingOrder::AfterDrawLists {
            self.follow_steps(resources);
        }
        self.check_budget(resources);
        let generation = resources.world.buckets.generation();
        if resources.world.buckets.is_revealed() && self.last_revealed.replace(generation) != Some(generation) {
            self.check_reveal(resources);
        }
        hashes.iter().flatten().for_each(|hash| self.hasher.update(&hash.to_le_bytes()));
    }

    fn require(&mut self, holds: bool, otherwise: Arguments<'_>) {
        if !holds && self.violations.len() < VIOLATIONS_MAX {
            self.violations.push(format!("frame {}: {otherwise}", self.frame));
        }
    }

    fn follow_steps(&mut self, resources: &Resources) {
        let generation = resources.world.buckets.generation();
        for record in resources.streamer.diagnostics().steps() {
            let step = record.step;
            let Some(block) = u16::try_from(step.subject).ok().and_then(BlockId::from_raw) else { continue };
            // A step that failed may still have done its work, so it counts too.
            if *step.kind == kinds::PUBLISH_BUCKET {
                self.published.insert(block, (generation, Tier::Far));
            } else if *step.kind == kinds::COMPLETE {
                self.published.insert(block, (generation, Tier::Near));
            } else if *step.kind == kinds::DETACH && step.units == LAYERS_OF_A_BLOCK {
                self.published.remove(block);
            } else if *step.kind == kinds::DETACH {
                self.published.get_mut(block).into_iter().for_each(|(_, tier)| *tier = Tier::Far);
            }
        }
    }

    fn check_budget(&mut self, resources: &Resources) {
        let streaming = resources.streamer.diagnostics();
        let settings = streaming.settings();
        if settings.mode == landfall_stream::Mode::Sync {
            return;
        }
        let limits = [
            (lanes::UPLOADED, settings.uploaded_bytes, "uploaded"),
            (lanes::ADOPTED, settings.adopted_bytes, "adopted"),
        ];
        for (counter, limit, what) in limits {
            let steps = streaming.steps().iter().filter(|record| !record.alone);
            let bytes: u64 = steps.map(|record| record.step.counted[counter]).sum();
            self.require(bytes <= limit, format_args!("{bytes} bytes were {what}, and the budget is {limit}"));
        }
    }

    /// Nothing of an old generation or a detached block is drawn, ticked or heard, and nothing at all during a teleport.
    fn check_only_current_blocks_are_used(&mut self, resources: &Resources) {
        let (generation, is_revealed) = (resources.world.buckets.generation(), resources.world.buckets.is_revealed());
        let mut check = |used: &str, tier: Tier, blocks: &mut dyn Iterator<Item = BlockId>| {
            for block in blocks {
                let is_published =
                    self.published.get(block).is_some_and(|&(of, up_to)| of == generation && up_to >= tier);
                self.require(
                    is_revealed && is_published,
                    format_args!("{block} was {used} while it was not in the world"),
                );
            }
        };
        check("drawn", Tier::Far, &mut resources.lists.terrain_blocks());
        check("drawn", Tier::Near, &mut resources.lists.near_blocks());
        check("ticked", Tier::Near, &mut resources.scripts.ticked());
        check("posed", Tier::Near, &mut resources.poses.blocks());
        check("heard", Tier::Near, &mut resources.audio.playing_blocks());
        check("on the radar", Tier::Near, &mut resources.radar.iter().map(|marker| marker.block));
        if let Some(key) = resources.lists.missing() {
            self.require(false, format_args!("{key:?} was to be drawn, and is not uploaded"));
        }
    }

    /// The contract's four conditions for a reveal, checked against the owners and not against streaming's own records.
    fn check_reveal(&mut self, resources: &Resources) {
        let (world, streaming) = (&resources.world, resources.streamer.diagnostics());
        let Some(cell) = resources.streamer.latest_teleport().map(|teleport| teleport.to.cell) else { return };
        let center = cell.block();
        let has_arrived = resources.player.generation() == Some(world.buckets.generation())
            && world.buckets.has_near(resources.player.position().block());
        let feet = resources.player.interpolated_position();
        let has_camera =
            resources.view.camera().eye.relative_to(feet.block()).distance(feet.local) <= CAMERA_DISTANCE_MAX;
        self.require(
            has_arrived && has_camera,
            format_args!("{center} was revealed without the player and the camera"),
        );
        self.require(
            world.collision.ground(center).is_some(),
            format_args!("{center} was revealed without its ground"),
        );

        let own = world.buckets.get(center).and_then(|bucket| bucket.near);
        let is_alone = own.is_some_and(|near| near.has_no_way_out(cell));
        let radii = streaming.settings().radii;
        let reach = if is_alone { 0 } else { radii.far as i32 };
        let progress: rustc_hash::FxHashMap<_, _> =
            streaming.blocks().map(|(block, status)| (block, status.terrain)).collect();
        for block in (-reach..=reach).flat_map(|x| (-reach..=reach).filter_map(move |y| center.offset(x, y))) {
            let wanted = if block.distance(center) <= radii.near { Tier::Near } else { Tier::Far };
            let bucket = world.buckets.get(block);
            let is_hole = matches!(
                (progress.get(&block), wanted),
                (Some(Progress::Absent), _) | (Some(Progress::Failed), Tier::Far)
            );
            let is_there = bucket.is_some_and(|bucket| bucket.tier() >= wanted)
                && resources.renderer.residency().holds(GpuKey::Terrain(block));
            self.require(is_there || is_hole, format_args!("{center} was revealed with {block} not {wanted:?}"));
            for id in bucket.and_then(|bucket| bucket.near).iter().flat_map(|near| near.assets.iter()) {
                self.check_asset(*id, center, resources);
            }
        }
        self.check_asset(AssetId::REGION, center, resources);
        for id in world.assets.region().iter().flat_map(|region| region.needs.iter()) {
            self.check_asset(*id, center, resources);
        }
    }

    fn check_asset(&mut self, id: AssetId, center: BlockId, resources: &Resources) {
        let is_there = match resources.world.assets.state(id) {
            Some(AssetState::Ready) => !id.is_image() || resources.renderer.residency().holds(GpuKey::Asset(id)),
            state => state == Some(AssetState::Missing),
        };
        self.require(is_there, format_args!("{center} was revealed without {id}"));
    }
}

/// What the owners still hold after streaming has closed.
pub fn leaks(owners: &Owners<'_>) -> Vec<String> {
    let others = [
        ("buckets", owners.world.buckets.held() as u64),
        ("assets", owners.world.assets.held() as u64),
        ("assets on the GPU", owners.gpu.usage().assets),
        ("live objects", owners.live.len() as u64),
        ("live objects known to plugins", owners.plugins.live_count() as u64),
    ];
    let stages = RetireStage::ORDER
        .map(|stage| (stage.name(), stage.total(owners.world, owners.scripts, owners.plugins, owners.gpu)));
    stages
        .into_iter()
        .chain(others)
        .filter(|(_, held)| *held > 0)
        .map(|(what, held)| format!("{what}: {held}"))
        .collect()
}
