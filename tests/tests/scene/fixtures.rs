//! The sample world with a test's own records added, loaded without streaming.

use std::sync::Arc;
use std::time::Duration;

use glam::Vec3;
use landfall_archive::{AssetId, Blob, BlockRequest, Generation, Near, Product, Request, Source};
use landfall_audio::{Audio, SampleStream};
use landfall_builder::Builder;
use landfall_dat::records::{Effect, Hook, LandBlockInfo, PhysicsScript, ScriptStep, Setup, Stab};
use landfall_dat::{DatWriter, Dats, FileKind, Key, LandBlockInfoKey, Packing};
use landfall_space::{BlockId, GfxObjId, Isometry, ObjectEvent, Place, Position, ScriptId, SetupId};
use landfall_world::test_world::LivePasses;
use landfall_world::view::Visible;
use landfall_world::*;
use tempfile::TempDir;

pub const FRAME: Duration = landfall_jobs::FRAME_TIME;
pub const TOWN: BlockId = block(0xA9B4);
pub const BESIDE_TOWN: BlockId = block(0xAAB4);
pub const DUNGEON: BlockId = block(0x01D9);
/// Open sea, where nothing else stands or grows.
pub const SEA: BlockId = block(0x3040);
/// Where a test's object stands, 10 m north of the eye.
pub const SPOT: Vec3 = Vec3::new(96.0, 106.0, 0.0);
pub const SPARK: GfxObjId = GfxObjId(0x0100_0132);
pub const LAMP: SetupId = SetupId(0x0200_010C);
pub const WINDMILL: SetupId = SetupId(0x0200_0115);
pub const SCRIPTED: SetupId = SetupId(0x0200_0F00);
pub const SCRIPT: ScriptId = ScriptId(0x3300_0F00);

const fn block(raw: u16) -> BlockId {
    BlockId::from_raw(raw).unwrap()
}

pub fn at(block: BlockId, local: Vec3) -> Position {
    Position::outdoors(block, local).unwrap()
}

/// The sample world's records, to be added to.
pub struct Files {
    pub sample: Dats,
    cell: DatWriter,
    portal: DatWriter,
}

impl Files {
    pub fn new() -> Self {
        Self::of(landfall_tests::sample_world())
    }

    /// With people, doors and weapons too.
    pub fn peopled() -> Self {
        Self::of(landfall_tests::peopled_world())
    }

    fn of(folder: std::path::PathBuf) -> Self {
        let sample = Dats::open(folder).unwrap();
        let [cell, portal] = [FileKind::Cell, FileKind::Portal].map(|kind| {
            let (file, mut copy) = (sample.files().find(|file| file.kind() == kind).unwrap(), DatWriter::new(kind));
            for entry in file.list().entries {
                copy.insert_bytes(entry.id, file.read_entry(&entry).unwrap(), Packing::Plain).unwrap();
            }
            copy
        });
        Self { sample, cell, portal }
    }

    pub fn with<K: Key>(mut self, key: K, record: K::Record) -> Self {
        if K::KIND.file() == FileKind::Cell { &mut self.cell } else { &mut self.portal }.insert(key, &record).unwrap();
        self
    }

    pub fn with_script(self, id: ScriptId, steps: &[(f64, Effect)]) -> Self {
        let step = |&(start_seconds, effect)| ScriptStep { start_seconds, hook: Hook { direction: 0, effect } };
        self.with(id, PhysicsScript { steps: steps.iter().map(step).collect() })
    }

    /// Places `count` of a model at the spot in the sea.
    pub fn with_placed(self, model: SetupId, count: usize) -> Self {
        let stabs = vec![Stab { model: model.into(), frame: Isometry::at(SPOT) }; count];
        let mut sea = self.sample.land_block(SEA).unwrap().unwrap();
        sea.has_info = true;
        self.with(landfall_dat::LandBlockKey(SEA), sea)
            .with(LandBlockInfoKey(SEA), LandBlockInfo { stabs, ..Default::default() })
    }

    /// Places a model of two parts, which runs these steps, at the spot in the sea. A static's script starts two to
    /// four seconds in the past, so steps that a test wants to see begin at five.
    pub fn with_scripted_model(self, steps: &[(f64, Effect)]) -> Self {
        let setup = Setup { parts: vec![SPARK; 2], script: SCRIPT, ..Setup::default() };
        self.with_script(SCRIPT, steps).with(SCRIPTED, setup).with_placed(SCRIPTED, 1)
    }
}

pub struct Scene {
    pub world: World,
    pub scripts: Scripts,
    pub plugins: Plugins,
    pub live: Live,
    pub passes: LivePasses,
    pub player: Player,
    pub particles: Particles,
    pub sky: Sky,
    pub audio: Audio,
    pub samples: SampleStream,
    pub camera: Camera,
    pub now: Duration,
    pub visible: Visible,
    emitters: ParticlePlan,
    builder: Builder,
    _folder: TempDir,
}

impl Scene {
    /// Nothing is loaded yet.
    pub fn empty(files: Files) -> Self {
        let folder = TempDir::new().unwrap();
        [files.cell, files.portal].iter().for_each(|file| file.save(folder.path()).unwrap());
        let (audio, samples) = Audio::with_stream();
        let camera =
            Camera { eye: at(SEA, Vec3::new(96.0, 96.0, 1.0)), forward: Vec3::Y, field_of_view: 1.2, aspect: 1.8 };
        let mut world = World::default();
        world.buckets.begin(Generation(1), SEA);
        world.buckets.reveal();
        Self {
            world,
            scripts: Scripts::default(),
            plugins: Plugins::default(),
            live: Live::default(),
            passes: LivePasses::default(),
            player: Player::default(),
            particles: Particles::default(),
            sky: Sky::default(),
            audio,
            samples,
            camera,
            now: Duration::ZERO,
            visible: Visible::default(),
            emitters: ParticlePlan::default(),
            builder: Builder::new(Arc::new(Dats::open(folder.path()).unwrap())),
            _folder: folder,
        }
    }

    /// With the block in the sea loaded.
    pub fn new(files: Files) -> Self {
        let mut scene = Self::empty(files);
        scene.publish(SEA);
        scene.player.arrive(&scene.world, Place::landblock(SEA), Generation(1));
        scene
    }

    /// Puts the player somewhere, with the camera at the height of their eyes.
    pub fn stand_at(&mut self, place: Place) {
        self.player.arrive(&self.world, place, self.world.buckets.generation());
        let feet = self.player.position();
        self.camera.eye = Position { local: feet.local + Vec3::Z * 1.6, ..feet };
    }

    /// Loads an asset that has been pinned.
    pub fn fetch(&mut self, id: AssetId) {
        test_world::fetch(&mut self.world, &self.builder, id).unwrap();
    }

    pub fn load(&mut self, id: AssetId) {
        self.world.assets.pin(id);
        self.fetch(id);
    }

    pub fn publish(&mut self, block: BlockId) -> Blob<Near> {
        let generation = self.world.buckets.generation();
        let request = Request::Block(BlockRequest { generation, origin: SEA, ..BlockRequest::near(block) });
        let Product::Landblock { terrain, near: Some(near) } = self.builder.build(request, &|| false).unwrap().product
        else {
            panic!("{block} is absent");
        };
        near.assets.iter().for_each(|&id| self.load(id));
        for owner in self.owners() {
            while let count @ 1.. = (owner.wanted(&near) - owner.held(block)).min(owner.step_items()) {
                owner.acquire(block, &near, count);
            }
        }
        self.world.buckets.set_bounds(block, generation, SEA, near.summary.bounds.union(*terrain.bounds));
        if self.world.collision.ground(block).is_none() {
            self.world.collision.add_terrain(block, &terrain);
        }
        self.world.buckets.attach(block, terrain, Some(near.clone()));
        self.world.buckets.complete(block);
        near
    }

    /// Detaches the block, and has its owners release it.
    pub fn retire(&mut self, block: BlockId) {
        self.world.buckets.detach(block);
        self.world.collision.remove_terrain(block);
        self.world.collision.remove_colliders(block);
        for owner in self.owners() {
            while let count @ 1.. = owner.held(block).min(owner.step_items()) {
                owner.release(block, count);
            }
        }
    }

    fn owners(&mut self) -> [&mut dyn Owner; 6] {
        let World { cells, buildings, collision, .. } = &mut self.world;
        [&mut self.scripts, &mut self.plugins, cells, buildings, &mut collision.structures, &mut collision.statics]
    }

    pub fn begin_portal(&mut self) {
        self.world.buckets.begin(self.world.buckets.generation().next(), SEA);
    }

    /// Hands over a frame's events, and takes no step.
    pub fn send(&mut self, events: impl IntoIterator<Item = (LiveId, ObjectEvent)>) {
        let events = Vec::from_iter(events);
        self.live.receive(events.iter().map(|(id, event)| (*id, event)), self.player.position(), &mut self.world);
    }

    /// Takes the steps that live objects can take without any asset being loaded.
    pub fn take_steps(&mut self) {
        while self.live.next_step().is_some() {
            self.live.step(&mut self.world, &mut self.plugins);
        }
    }

    /// Loads what live objects wait for, and takes all their steps.
    pub fn settle(&mut self) {
        test_world::settle(&mut self.live, &mut self.world, &mut self.plugins, &self.builder, self.player.position())
            .unwrap();
    }

    pub fn apply(&mut self, id: LiveId, event: ObjectEvent) {
        self.send([(id, event)]);
        self.settle();
    }

    /// One frame, however long.
    pub fn tick(&mut self, elapsed: Duration) {
        self.now += elapsed;
        test_world::find_visible(&mut self.visible, &self.world, &self.camera);
        test_world::run_scripts(&mut self.scripts, &self.world, &self.visible, elapsed);
        self.passes.run(&mut self.live, &self.world, &self.visible, &self.player, elapsed);
        self.sky.tick(&self.world, elapsed);
        test_world::emit(
            &mut self.emitters,
            &mut self.particles,
            &self.scripts,
            (&self.live, &self.passes.poses),
            &self.world,
        );
        self.audio.tick(&self.world, &self.camera, self.scripts.sounds(), elapsed);
    }

    /// Runs frames for this many seconds.
    pub fn run(&mut self, seconds: f32) {
        (0..(seconds * 60.0).round() as u32).for_each(|_| self.tick(FRAME));
    }

    /// Runs frames until `holds` is true, which it must within ten seconds.
    pub fn run_until(&mut self, holds: impl Fn(&Self) -> bool) {
        let held = (0..600).any(|_| {
            self.tick(FRAME);
            holds(self)
        });
        assert!(held, "it never happened");
    }
}
