//! A client without a window: streaming, the real owners, and a checker.

mod checker;
mod faults;
mod gpu;
mod history;
mod host;
mod plugin;
pub mod test_source;

use std::sync::Arc;
use std::time::Duration;

use glam::{Vec2, Vec3};
pub use history::RETIREMENT;
pub use host::{dressed, move_to, outfit};
use landfall_archive::{BlockRequest, Request, Source};
use landfall_jobs::{Clock, ClockKind, FRAME_TIME, Lane, StepKind};
use landfall_space::{BlockId, ModelId, ObjectEvent, Place, Position, Radii};
use landfall_stream::{
    BuildId, Diagnostics, Outcome, Owners, PlayerPose, RetireStage, Settings, StepFault, Streamer, Teleport, kinds,
    lanes,
};
use landfall_world::test_world::LivePasses;
use landfall_world::view::Visible;
use landfall_world::{Camera, Live, LiveId, LiveKind, Player, Plugins, Scripts, Tier, World, test_world};
pub use plugin::{CountingPlugin, PluginFault};

/// It has something for every owner, and land for three blocks around.
pub const TOWN: BlockId = block(0xA9B4);
pub const DUNGEON: BlockId = block(0x01D9);
/// The middle of 46 by 46 blocks of empty sea.
pub const SEA: BlockId = block(0x3646);
/// A lamp, with a script that sparks and hums.
pub const MODEL: ModelId = ModelId(0x0200_010C);

/// Far more than anything here takes, even on the smallest budget.
const FRAMES_MAX: u32 = 20_000;

pub const fn block(raw: u16) -> BlockId {
    BlockId::from_raw(raw).unwrap()
}

pub fn middle_of(block: BlockId) -> Place {
    Place::on_ground(block, Vec2::splat(97.0))
}

pub fn named(name: &str) -> Place {
    landfall_tests::sample_place(name).parse().unwrap()
}

/// Standing height in the town, and in mid-air or underground elsewhere, which streaming does not mind.
pub fn spot_in(block: BlockId) -> Position {
    middle_of(block).position(76.0)
}

pub fn settings(near: u32, far: u32) -> Settings {
    let mut settings = Settings::new(ClockKind::Virtual, Radii { near, far });
    settings.tunnel_minimum = Duration::ZERO;
    settings
}

/// One step, as the owners saw it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub frame: u32,
    pub lane: Lane,
    pub kind: &'static StepKind,
    pub subject: u32,
    pub cursor: u32,
    pub units: u32,
    pub fault: Option<StepFault>,
}

impl Call {
    pub fn block(&self) -> Option<BlockId> {
        u16::try_from(self.subject)
            .ok()
            .filter(|_| ![&kinds::SURVEY_WINDOW, &kinds::SURVEY_RESIDENT, &kinds::ADMIT_BUILDS].contains(&self.kind))
            .filter(|_| self.lane != lanes::LIVE)
            .and_then(BlockId::from_raw)
    }
}

pub struct Client {
    /// `None` once closed.
    streamer: Option<Streamer>,
    pub world: World,
    pub scripts: Scripts,
    pub plugins: Plugins,
    pub live: Live,
    pub gpu: gpu::StrictGpu,
    pub visible: Visible,
    pub passes: LivePasses,
    pub faults: faults::ScriptedFaults,
    pub plugin: CountingPlugin,
    /// Every step since the last [`Self::clear_trace`].
    pub trace: Vec<Call>,
    pub frame: u32,
    pub player: Option<PlayerPose>,
    /// The player is not put down at the destination while this is set.
    pub delays_player: bool,
    host: host::TestHost,
    clock: Clock,
    radii: Radii,
    teleports: u64,
    was_revealed: bool,
    history: history::History,
}

impl Client {
    pub fn new(near: u32, far: u32) -> Self {
        Self::with(settings(near, far), test_source::TestSource, PluginFault::None)
    }

    /// Logged in and settled, with an empty trace.
    pub fn at(block: BlockId, near: u32, far: u32) -> Self {
        let mut client = Self::new(near, far);
        client.visit(middle_of(block));
        client.clear_trace();
        client
    }

    pub fn with(settings: Settings, source: impl Source + 'static, plugin_fault: PluginFault) -> Self {
        let (faults, plugin, mut plugins) =
            (faults::ScriptedFaults::default(), CountingPlugin::new(plugin_fault), Plugins::default());
        let mut streamer = Streamer::new(Arc::new(source), settings);
        streamer.set_faults(Some(Box::new(faults.clone())));
        plugins.add(plugin.clone());
        Self {
            streamer: Some(streamer),
            world: World::default(),
            scripts: Scripts::default(),
            plugins,
            live: Live::default(),
            gpu: gpu::StrictGpu::new(),
            visible: Visible::default(),
            passes: LivePasses::default(),
            host: host::TestHost::default(),
            faults,
            plugin,
            trace: Vec::new(),
            frame: 0,
            player: None,
            delays_player: false,
            clock: Clock::new(settings.clock),
            radii: settings.radii,
            teleports: 0,
            was_revealed: false,
            history: history::History::default(),
        }
    }

    pub fn split(&mut self) -> (Option<&mut Streamer>, Owners<'_>) {
        let Self { streamer, world, scripts, plugins, live, gpu, .. } = self;
        (streamer.as_mut(), Owners { world, scripts, plugins, live, gpu })
    }

    pub fn streamer(&mut self) -> &mut Streamer {
        self.streamer.as_mut().unwrap()
    }

    pub fn diagnostics(&self) -> Diagnostics<'_> {
        self.streamer.as_ref().unwrap().diagnostics()
    }

    pub fn now(&self) -> Duration {
        self.clock.now()
    }

    pub fn latest_teleport(&self) -> &Teleport {
        self.streamer.as_ref().unwrap().latest_teleport().unwrap()
    }

    pub fn outcome(&self) -> Option<&Outcome> {
        Some(&self.streamer.as_ref()?.latest_teleport()?.outcome)
    }

    pub fn tier(&self, block: BlockId) -> Option<Tier> {
        self.world.buckets.get(block).map(|bucket| bucket.tier())
    }

    pub fn total(&self, stage: RetireStage) -> u64 {
        stage.total(&self.world, &self.scripts, &self.plugins, &self.gpu)
    }

    pub fn totals(&self) -> [u64; 11] {
        RetireStage::ORDER.map(|stage| self.total(stage))
    }

    pub fn backlog(&self) -> usize {
        self.streamer.as_ref().unwrap().backlog(&self.world, &self.live)
    }

    /// This frame's steps.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.trace.iter().rev().take_while(|call| call.frame == self.frame)
    }

    /// The kinds of the steps taken on a block.
    pub fn steps_on(&self, block: BlockId) -> Vec<&'static StepKind> {
        self.trace.iter().filter(|call| call.block() == Some(block)).map(|call| call.kind).collect()
    }

    /// The attempts at building landblocks.
    pub fn requests(&self) -> Vec<BlockRequest> {
        let of_block = |(request, _): &(Request, u32)| if let Request::Block(it) = request { Some(*it) } else { None };
        self.faults.script().attempts.iter().filter_map(of_block).collect()
    }

    pub fn clear_trace(&mut self) {
        self.trace.clear();
        self.faults.script().attempts.clear();
    }

    pub fn teleport(&mut self, to: Place) -> Option<Teleport> {
        (self.teleports, self.was_revealed) = (self.teleports + 1, false);
        self.host.begin_teleport();
        self.streamer.as_mut().unwrap().teleport(to, self.clock.now(), &mut self.world)
    }

    pub fn visit(&mut self, place: Place) {
        self.teleport(place);
        self.settle();
        assert_eq!(self.outcome(), Some(&Outcome::Revealed));
    }

    /// Puts the player in another block, as if they had walked there at any speed.
    pub fn walk_to(&mut self, block: BlockId) {
        let player = self.player.as_mut().unwrap();
        (player.position, player.has_no_way_out) = (spot_in(block), false);
    }

    pub fn set_radii(&mut self, near: u32, far: u32) {
        let radii = Radii { near, far };
        self.radii = radii;
        self.streamer().set_radii(radii);
    }

    pub fn set_time_budget(&mut self, time: Duration) {
        self.streamer().set_budget(time, 8 << 20, 8 << 20);
    }

    /// Every step is larger than this budget, and so has a frame to itself.
    pub fn go_step_by_step(&mut self) {
        self.set_time_budget(Duration::from_nanos(1));
    }

    /// Queues an event for the next frame.
    pub fn send(&mut self, id: LiveId, event: ObjectEvent) {
        self.host.send(id, event);
    }

    pub fn spawn(&mut self, id: u32, kind: LiveKind, model: ModelId, block: BlockId) -> LiveId {
        self.send(LiveId(id), dressed(kind, model, block, 0));
        LiveId(id)
    }

    fn camera(&self) -> Option<Camera> {
        let PlayerPose { position, heading, .. } = self.player?;
        let eye = Position { local: position.local + Vec3::Z * 1.5, ..position };
        Some(Camera {
            eye,
            forward: heading.turned(self.frame as f32 * 7.0).forward(),
            field_of_view: 1.2,
            aspect: 1.8,
        })
    }

    /// One frame in the client's order, and then the checks.
    pub fn tick(&mut self) {
        let finished = match self.clock.kind() {
            ClockKind::Real => self.streamer().poll_builds(),
            ClockKind::Virtual => self.streamer().await_builds(),
        };
        self.tick_with(&finished);
    }

    /// The same, with the builds that are to count as finished.
    pub fn tick_with(&mut self, finished: &[BuildId]) {
        self.frame += 1;
        self.gpu.next_frame();
        let (now, player) = (self.clock.tick(), self.player);
        let destination = self.streamer().latest_teleport().map(|teleport| teleport.to.position(76.0));
        let focus = player.filter(|_| self.world.buckets.is_revealed()).map(|player| player.position).or(destination);
        let events = self.host.take_events();
        self.live.receive(events.iter().map(|(id, event)| (*id, event)), focus.unwrap_or_default(), &mut self.world);

        let (Some(streamer), mut owners) = self.split() else { panic!("it is closed") };
        streamer.begin_frame(now, finished, player);
        lanes::ALL.into_iter().for_each(|lane| streamer.run_lane(lane, &mut owners));
        streamer.run_spare(&mut owners);
        if let Some(&Teleport { generation, to, .. }) = streamer.ready_for_player()
            && !self.delays_player
        {
            let (position, has_no_way_out) = (to.position(76.0), self.world.has_no_way_out(to.cell));
            self.player = Some(PlayerPose { generation, position, heading: to.heading, has_no_way_out });
        }
        let (streamer, player) = (self.streamer.as_mut().unwrap(), self.player.map(|player| player.generation));
        streamer.update_reveal(&mut self.world, &self.live, player);
        streamer.wake_builders();
        if let Some(camera) = self.camera() {
            test_world::find_visible(&mut self.visible, &self.world, &camera);
            test_world::run_scripts(&mut self.scripts, &self.world, &self.visible, FRAME_TIME);
            self.passes.run(&mut self.live, &self.world, &self.visible, &Player::default(), FRAME_TIME);
        }

        for record in self.streamer.as_ref().unwrap().diagnostics().steps() {
            let landfall_jobs::Step { kind, subject, cursor, units, .. } = record.step;
            let fault = record.failed.then(|| self.faults.script().failures.pop_front().unwrap());
            let call = Call { frame: self.frame, lane: record.lane, kind, subject, cursor, units, fault };
            self.history.record(&call, self.teleports);
            self.trace.push(call);
        }
        self.check_frame();
    }

    pub fn run(&mut self, frames: u32) {
        (0..frames).for_each(|_| self.tick());
    }

    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        for _ in 0..FRAMES_MAX {
            self.tick();
            if is_done(self) {
                return;
            }
        }
        panic!("it did not converge: {:?}, with a backlog of {}", self.latest_teleport(), self.backlog());
    }

    /// Runs until a step of that kind has been taken on the block.
    #[track_caller]
    pub fn run_to(&mut self, kind: &StepKind, block: BlockId) {
        self.run_until(|client| client.calls().any(|call| call.kind == kind && call.block() == Some(block)));
    }

    #[track_caller]
    pub fn settle(&mut self) {
        self.run_until(|client| client.outcome() != Some(&Outcome::Pending) && client.backlog() == 0);
        self.check_settled();
    }
}

/// Every test ends by quitting wherever it stands.
impl Drop for Client {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.streamer.take().unwrap().close(&mut self.split().1);
            self.check_closed();
        }
    }
}
