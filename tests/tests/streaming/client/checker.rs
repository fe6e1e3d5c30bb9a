//! The contract, asserted from outside: from the steps taken, the owners' answers and the files.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use landfall_archive::{AssetId, Product, Request};
use landfall_space::{BlockId, Position};
use landfall_stream::{Outcome, RetireStage, kinds, lanes};
use landfall_world::test_world::{posed, visible_terrain};
use landfall_world::{Gpu, GpuKey, Owner, Ray, Target, Tier, Upload};

use super::{Client, test_source};

impl Client {
    pub(super) fn check_frame(&mut self) {
        self.check_budget();
        self.check_buckets();
        self.check_queries();
        let is_revealed = self.world.buckets.is_revealed();
        assert_eq!(is_revealed, self.outcome() == Some(&Outcome::Revealed));
        if is_revealed && !self.was_revealed {
            assert_eq!(
                self.player.map(|player| player.generation.0),
                Some(self.teleports),
                "revealed without the player"
            );
            self.check_asset(AssetId::REGION);
            self.check_window(false);
            self.host.check_revealed(&self.live, self.latest_teleport().to.cell.block());
        }
        self.was_revealed = is_revealed;
    }

    fn check_budget(&self) {
        let (diagnostics, settings) = (self.diagnostics(), self.diagnostics().settings());
        let within = diagnostics.steps().iter().filter(|record| !record.alone).map(|record| record.step);
        assert!(diagnostics.steps().len() - within.clone().count() <= 1, "two steps ran alone in one frame");
        // The real clock charges what a step takes, and not what its model says.
        let modelled: std::time::Duration = within.clone().map(|step| step.kind.cost(step.units)).sum();
        assert!(modelled <= settings.time || settings.clock == landfall_jobs::ClockKind::Real);
        assert!(within.clone().map(|step| step.counted[lanes::UPLOADED]).sum::<u64>() <= settings.uploaded_bytes);
        assert!(within.map(|step| step.counted[lanes::ADOPTED]).sum::<u64>() <= settings.adopted_bytes);
    }

    /// Whether the steps taken so far allow the block to be shown at this tier.
    fn may_show(&self, block: BlockId, tier: Tier) -> bool {
        let Some(history) = self.history.blocks.get(&block) else { return false };
        (if tier == Tier::Near { history.near_from } else { history.terrain_from }) == Some(self.teleports)
    }

    /// Whatever is in a bucket is current and whole.
    fn check_buckets(&self) {
        for bucket in self.world.buckets.iter() {
            let block = bucket.block;
            assert!(self.may_show(block, bucket.tier()), "{block} is shown, but is stale, detached or unfinished");
            assert!(self.gpu.is_complete(GpuKey::Terrain(block)), "the terrain of {block} is not uploaded");
            assert!(self.world.collision.ground(block).is_some(), "the terrain of {block} is not solid");
            assert_eq!(bucket.offset_from(super::TOWN), block.offset_from(super::TOWN), "{block} is misplaced");
            // Only a step can change what the block needs.
            if bucket.near.is_some() && !self.diagnostics().steps().is_empty() {
                self.check_near(block);
            }
        }
    }

    fn check_near(&self, block: BlockId) {
        let (near, world) = (test_source::near(block).unwrap(), &self.world);
        let owners: [(&dyn Owner, usize); 9] = [
            (&world.pins, near.assets.len()),
            (&self.scripts, near.scripted.len()),
            (&world.lights, near.lights.len()),
            (&world.translucency, near.translucent.len()),
            (&self.plugins, near.objects.len()),
            (&world.collision.structures, near.colliders.structures.len()),
            (&world.collision.statics, near.colliders.statics.len()),
            (&world.cells, near.cells.cells.len()),
            (&world.buildings, near.cells.buildings.len()),
        ];
        let (held, wanted) = (owners.map(|(owner, _)| owner.held(block) as usize), owners.map(|(_, wanted)| wanted));
        assert_eq!(held, wanted, "{block} is shown with its owners out of balance");
        assert!(self.gpu.is_uploaded(Upload::Parts(block, &near)), "the parts of {block} are not uploaded");
        assert!(self.gpu.is_uploaded(Upload::Shells(block, &near)), "the shells of {block} are not uploaded");
        // One asset a frame, in rotation, besides all of them when the block first shows.
        let is_new = self.calls().any(|call| call.kind == &kinds::COMPLETE && call.block() == Some(block));
        let turn = near.assets.iter().cycle().skip(self.frame as usize % near.assets.len().max(1));
        turn.take(if is_new { near.assets.len() } else { 1 }).for_each(|id| self.check_asset(*id));
    }

    fn check_asset(&self, id: AssetId) {
        let Product::Asset(asset) = test_source::product(Request::Asset(id)) else { return };
        assert!(self.gpu.is_uploaded(Upload::Asset(id, &asset)), "{id} is needed and not uploaded");
        assert!(asset.texture().is_some() || self.world.assets.get(id).is_some(), "{id} is needed and not held");
        asset.needs().iter().for_each(|need| self.check_asset(*need));
    }

    /// Nothing of an old generation or a detached block is drawn, ticked, heard, on the radar, hit or picked.
    fn check_queries(&self) {
        let is_revealed = self.outcome() == Some(&Outcome::Revealed);
        let check = |used: &str, tier: Tier, blocks: &mut dyn Iterator<Item = BlockId>| {
            for block in blocks {
                assert!(is_revealed && self.may_show(block, tier), "{block} was {used}");
            }
        };
        check("drawn", Tier::Far, &mut visible_terrain(&self.visible, &self.world).iter().map(|terrain| terrain.block));
        check("drawn", Tier::Near, &mut self.visible.blocks().map(|item| item.block()));
        check("drawn", Tier::Near, &mut posed(&self.scripts).iter().map(|mesh| mesh.cell.block()));
        check("posed", Tier::Near, &mut self.passes.poses.blocks());
        check("ticked", Tier::Near, &mut self.scripts.ticked());
        check("heard", Tier::Near, &mut self.scripts.sounds().map(|sound| sound.position.block()));
        check("heard", Tier::Near, &mut self.live.sounds().map(|sound| sound.position.block()));
        check("on the radar", Tier::Far, &mut self.live.present(&self.world.buckets).map(|it| it.position.block()));
        for object in landfall_world::test_world::posed_objects(&self.passes.poses) {
            let (id, assets) = (object.look, &self.world.assets);
            let look = assets.blob(id).expect("what is posed has its look");
            assert!(self.gpu.is_uploaded(Upload::Asset(id, look)), "{id} is shown before it is uploaded");
            assert!(look.needs().iter().all(|need| assets.is_loaded(*need)), "{id} is not whole");
        }
        assert_eq!(self.plugins.live_count(), self.live.len(), "plugins have not heard of every live object");

        let mut targets = Vec::new();
        let here = self.player.map(|player| player.position.block());
        for block in self.history.lately_detached.iter().copied().chain(here) {
            let Some(near) = test_source::near(block).filter(|near| !near.objects.is_empty()) else { continue };
            let spot = near.objects[self.frame as usize % near.objects.len()].frame.origin;
            let Some(from) = Position::outdoors(block, spot + Vec3::Z * 30.0) else { continue };
            targets.extend(self.world.ray(Ray { from, direction: Vec3::NEG_Z, length: 60.0 }).map(|hit| hit.target));
            let mut touched = Vec::new();
            self.world.sphere(Position { local: spot, ..from }, 3.0, &mut touched);
            targets.append(&mut touched);
        }
        if let Some(camera) = self.camera().filter(|_| self.frame.is_multiple_of(16)) {
            targets.extend(self.world.pick(&camera, Vec2::new(0.0, -0.2), []).map(|hit| hit.target));
        }
        for target in targets {
            let (block, tier) = match target {
                Target::Terrain(block) => (block, Tier::Far),
                Target::Walls(cell) => (cell.block(), Tier::Near),
                Target::Object { block, .. } => (block, Tier::Near),
                other => panic!("there is no {other:?} here"),
            };
            assert!(self.may_show(block, tier), "{target:?} was hit");
        }
    }

    /// Every block that the files have within the radii is there, but for a Far one whose build failed five times.
    fn check_window(&self, is_loaded: bool) {
        let cell = self.player.unwrap().position.cell;
        let center = cell.block();
        let is_alone = self.player.unwrap().has_no_way_out;
        let (near, far, margin) = if is_alone { (0, 0, 0) } else { (self.radii.near, self.radii.far, 2) };
        let script = self.faults.script();
        let has_failed = |block| {
            script.attempts.iter().any(|attempt| {
                matches!(attempt, (Request::Block(asked), 4..) if asked.block == block && asked.generation.0 == self.teleports)
            })
        };
        let span = || -(far as i32)..=far as i32;
        for block in span().flat_map(|x| span().filter_map(move |y| center.offset(x, y))) {
            let wanted = if block.distance(center) <= near { Tier::Near } else { Tier::Far };
            let may_be_absent = || test_source::near(block).is_none() || (wanted == Tier::Far && has_failed(block));
            assert!(self.tier(block) >= Some(wanted) || may_be_absent(), "{block} is not {wanted:?} around {center}");
        }
        for bucket in self.world.buckets.iter().filter(|_| is_loaded || is_alone) {
            let radius = if bucket.tier() == Tier::Near { near } else { far };
            assert!(bucket.block.distance(center) <= radius + margin, "{} is kept around {center}", bucket.block);
        }
    }

    /// With no backlog, owners hold exactly what is shown.
    pub(super) fn check_settled(&self) {
        if self.world.buckets.is_revealed() {
            self.check_window(true);
        }
        self.host.check(&self.live);
        let buckets: Vec<_> = self.world.buckets.iter().collect();
        assert_eq!(self.world.buckets.held(), buckets.len(), "a hidden bucket is left");
        let layers = || buckets.iter().filter_map(|bucket| bucket.near);
        let sum = |count: fn(&landfall_archive::ArchivedNear) -> usize| layers().map(count).sum::<usize>() as u64;
        let mut pins = BTreeMap::new();
        layers().flat_map(|near| near.assets.iter()).for_each(|id| *pins.entry(*id).or_insert(0) += 1);
        assert!(pins.into_iter().all(|(id, count)| self.world.assets.pins(id) >= count), "an asset has lost a pin");
        let expected = [
            (RetireStage::MeshReferences, sum(|near| near.assets.len())),
            (RetireStage::StaticScripts, sum(|near| near.scripted.len())),
            (RetireStage::DrawClassification, sum(|near| usize::from(!near.parts.transforms.is_empty()))),
            (RetireStage::Lights, sum(|near| near.lights.len())),
            (RetireStage::Translucency, sum(|near| near.translucent.len())),
            (RetireStage::PluginProjection, sum(|near| near.objects.len())),
            (RetireStage::Terrain, buckets.len() as u64),
            (RetireStage::CellVisibility, sum(|near| near.cells.cells.len())),
            (RetireStage::BuildingRegistry, sum(|near| near.cells.buildings.len())),
            (RetireStage::InteriorShells, sum(|near| usize::from(!near.shells.vertices.is_empty()))),
        ];
        assert_eq!(self.world.collision.statics.total(), sum(|near| near.colliders.statics.len()));
        assert_eq!(self.world.collision.structures.total(), sum(|near| near.colliders.structures.len()));
        assert_eq!(expected.map(|(stage, _)| (stage, self.total(stage))), expected);
    }

    pub(super) fn check_closed(&mut self) {
        assert_eq!(self.totals(), [0; 11], "owners leak");
        assert_eq!([self.world.buckets.held(), self.world.assets.held(), self.live.len()], [0; 3], "tables leak");
        assert_eq!((self.gpu.usage().assets, self.world.assets.cpu_bytes()), (0, 0), "assets leak");
        self.plugins.finish();
        let [spawned, removed] = self.plugin.counts();
        assert_eq!(spawned, removed, "the plugin's spawns and removals do not balance");
    }
}
