//! The calls that the frame makes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use landfall_archive::{AssetId, Generation, Source};
use landfall_jobs::{Answers, Lane, Pacing, Scheduler, telemetry};
use landfall_space::{Heading, Place, Position, Radii};
use landfall_world::{Assets, CopyTime, GpuKey, Live, World};

use crate::builds::{BuildId, BuildPriority, Builds};
use crate::diagnostics::Diagnostics;
use crate::faults::Faults;
use crate::lane_item::{Context, LaneItem};
use crate::lanes;
use crate::owners::Owners;
use crate::recurring::RecurringTask;
use crate::reveal::{Outcome, Reveal, Teleport};
use crate::settings::{Mode, Settings};
use crate::state::State;
use crate::task::Task;
use crate::window::StreamingWindow;

/// Room for the tasks that steps create in one pass over a lane.
const NEW_TASKS_EXPECTED: usize = 2048;

/// Where the player is, and which destination they last arrived in.
#[derive(Clone, Copy, Debug)]
pub struct PlayerPose {
    pub generation: Generation,
    pub position: Position,
    pub heading: Heading,
    /// See [`World::has_no_way_out`].
    pub has_no_way_out: bool,
}

/// A frame is [`begin_frame`](Self::begin_frame), [`run_lane`](Self::run_lane) for each of [`lanes::ALL`],
/// [`run_spare`](Self::run_spare) and [`update_reveal`](Self::update_reveal). Once its jobs have ended, call
/// [`wake_builders`](Self::wake_builders).
pub struct Streamer {
    scheduler: Scheduler<LaneItem>,
    state: State,
    /// Tasks that have not yet entered a lane.
    new_tasks: VecDeque<Task>,
    player: Option<PlayerPose>,
}

impl Streamer {
    pub fn new(source: Arc<dyn Source>, settings: Settings) -> Self {
        let mut scheduler = Scheduler::new(settings.clock, lanes::budget(&settings), &lanes::options(&settings));
        if settings.mode == Mode::Sync {
            scheduler.set_pacing(Pacing::Unbudgeted);
        }
        for task in RecurringTask::ALL {
            scheduler.push(task.lane(), Default::default(), LaneItem::Recurring(task)).expect("the lanes are empty");
        }
        let state = State {
            settings,
            now: Duration::ZERO,
            controller: Default::default(),
            builds: Builds::new(source, &settings),
            archives: Default::default(),
            retirements: Default::default(),
            loader: Default::default(),
            memory_cap: Default::default(),
            reveal: None,
            faults: Default::default(),
            is_overflowing: false,
            lanes_changed: false,
            stuck: Vec::new(),
        };
        Self { scheduler, state, new_tasks: VecDeque::with_capacity(NEW_TASKS_EXPECTED), player: None }
    }

    pub fn set_faults(&mut self, faults: Option<Box<dyn Faults>>) {
        self.state.faults.faults = faults;
    }

    /// Spins for `time` in every step of the kind named `kind`.
    pub fn slow_down(&mut self, kind: &str, time: Duration) {
        self.scheduler.slow_down(kind, time);
    }

    /// Changes what all lanes together may spend in a frame.
    pub fn set_budget(&mut self, time: Duration, uploaded_bytes: u64, adopted_bytes: u64) {
        self.state.settings = Settings { time, uploaded_bytes, adopted_bytes, ..self.state.settings };
        self.scheduler.set_budget(lanes::budget(&self.state.settings));
    }

    /// A pending reveal follows the change.
    pub fn set_radii(&mut self, radii: Radii) {
        self.state.settings.radii = radii;
        let Some(window) = self.state.controller.window().filter(|window| !window.is_alone()) else { return };
        let heading = self.player.map_or(Heading::NORTH, |player| player.heading);
        self.state.set_window(Some(StreamingWindow::around(window.center, radii, heading)));
    }

    /// Logs in or teleports. The old world stops here, at a cost that does not depend on its size. Returns the previous
    /// teleport, with its outcome.
    pub fn teleport(&mut self, to: Place, now: Duration, world: &mut World) -> Option<Teleport> {
        let (state, block) = (&mut self.state, to.cell.block());
        state.end_teleport(Outcome::Superseded);
        let window = match to.cell.is_indoors() {
            true => StreamingWindow::alone(block),
            false => StreamingWindow::around(block, state.settings.radii, to.heading),
        };
        let generation = state.controller.begin(window);
        state.builds.begin_generation(generation);
        state.lanes_changed = true;
        world.buckets.begin(generation, block);
        world.assets.begin(generation);
        let before = state.reveal.replace(Reveal::new(generation, to, now));
        // The region stays pinned until the streamer closes.
        if before.is_none() {
            world.assets.pin(AssetId::REGION)
        } else {
            world.assets.prioritize(AssetId::REGION)
        }
        self.scheduler.reserve(lanes::DESTINATION, generation);
        telemetry::message(format_args!("quiesce: the old world stops for {to}"));
        before.map(|reveal| reveal.teleport)
    }

    /// Starts building a destination that the player is likely to take, when the builders have nothing else to do.
    pub fn prefetch(&mut self, to: Place) {
        self.state.builds.prefetch(to, self.state.settings.radii.near);
    }

    /// The builds that have finished by now, for the next [`Self::begin_frame`]. It never waits, and allocates only if
    /// there are any. Call this or [`Self::await_builds`] between frames.
    pub fn poll_builds(&mut self) -> Vec<BuildId> {
        self.state.builds.poll()
    }

    /// The builds that a fixed schedule makes due in the next frame, once they have finished. With these, streaming
    /// takes the same steps in the same frames however fast the builders are.
    pub fn await_builds(&mut self) -> Vec<BuildId> {
        self.state.builds.wait()
    }

    /// Waits for the builds that a recorded frame found finished, and makes that frame's `answers` the next one's.
    pub fn prepare_replay(&mut self, finished: &[BuildId], answers: Answers) {
        self.state.builds.wait_for(finished);
        self.scheduler.give_answers(Some(answers));
    }

    /// What the real clock decided in this frame's lanes.
    pub fn answers(&self) -> &Answers {
        self.scheduler.answers()
    }

    /// Renews the budget, takes in the `finished` builds, and moves the window with the player.
    pub fn begin_frame(&mut self, now: Duration, finished: &[BuildId], player: Option<PlayerPose>) {
        (self.state.now, self.player) = (now, player);
        self.scheduler.begin_frame(now);
        self.state.builds.begin_frame(finished);
        self.follow_player();

        if !self.state.is_pending() {
            self.scheduler.release(lanes::DESTINATION, self.state.controller.generation());
        }
        if self.state.retirements.is_behind() {
            self.scheduler.pause(lanes::NEAR);
            self.scheduler.pause(lanes::FAR);
        }
    }

    fn follow_player(&mut self) {
        let generation = self.state.controller.generation();
        let player = self.player.filter(|player| player.generation == generation && !self.state.is_pending());
        let (Some(player), Some(window)) = (player, self.state.controller.window()) else { return };
        // Indoors the block is the cell's, wherever the position lies. Nobody walks out of a block that is resident
        // alone, but a host may move them out.
        let block = player.position.cell.block();
        if block != window.center || (window.is_alone() && !player.has_no_way_out) {
            self.state.set_window(Some(StreamingWindow::around(block, self.state.settings.radii, player.heading)));
        }
    }

    /// Runs one lane within its own share.
    pub fn run_lane(&mut self, lane: Lane, owners: &mut Owners<'_>) {
        self.run_until_idle(owners, |scheduler, context| scheduler.run_lane(lane, context));
    }

    /// Hands out what the lanes have left, by priority.
    pub fn run_spare(&mut self, owners: &mut Owners<'_>) {
        self.run_until_idle(owners, spare);
    }

    /// Repeats `pass` until it takes no step. One pass is not enough, since a step may create a task or unblock one
    /// that the pass has already skipped.
    fn run_until_idle(
        &mut self,
        owners: &mut Owners<'_>,
        pass: impl Fn(&mut Scheduler<LaneItem>, &mut Context<'_, '_>) -> usize,
    ) {
        loop {
            self.state.memory_cap.is_reached = owners.gpu.is_full();
            self.sort_into_lanes(&owners.world.assets);
            let mut context = Context { state: &mut self.state, owners, new_tasks: &mut self.new_tasks };
            if pass(&mut self.scheduler, &mut context) == 0 {
                break;
            }
        }
    }

    fn sort_into_lanes(&mut self, assets: &Assets) {
        let Self { scheduler, state, new_tasks, .. } = self;
        if std::mem::take(&mut state.lanes_changed) {
            for usual in [lanes::LIVE, lanes::RETIRE, lanes::NEAR, lanes::FAR] {
                for (from, to) in [(lanes::DESTINATION, usual), (usual, lanes::DESTINATION)] {
                    let moved = scheduler.move_where(from, to, |_, task| task.lane(state, assets) == to);
                    state.lanes_changed |= moved.left_behind > 0;
                }
            }
        }
        for _ in 0..new_tasks.len() {
            let task = new_tasks.pop_front().expect("it held this many");
            let (lane, generation) = (task.lane(state, assets), state.controller.generation());
            if let Err(LaneItem::Task(task)) =
                scheduler.push(lane, generation, LaneItem::Task(task)).map_err(|full| full.0)
            {
                new_tasks.push_back(task);
            }
        }
        state.is_overflowing = !new_tasks.is_empty();
    }

    /// Adds the time of each of this frame's copies to the upload step that left it, and learns what copies cost.
    /// Call it once a frame, after the last of them.
    pub fn report_copy_times(&mut self, copies: impl Iterator<Item = CopyTime>) {
        let subject = |key| match key {
            GpuKey::Terrain(block) | GpuKey::Parts(block) | GpuKey::Shells(block) => block.raw().into(),
            GpuKey::Asset(id) => id.record(),
        };
        // They are in the order of the steps, but a step that failed may have left none.
        let mut copies = copies.peekable();
        self.scheduler.report_deferred(|step| {
            copies.next_if(|copy| subject(copy.key) == step.subject).map_or(Duration::ZERO, |copy| copy.time)
        });
        debug_assert!(copies.next().is_none(), "every copy belongs to a step");
    }

    /// Ends a frame's streaming, and reveals the destination if it is ready and the tunnel has lasted long enough.
    /// `player` is the generation that the player belongs to by now.
    pub fn update_reveal(&mut self, world: &mut World, live: &Live, player: Option<Generation>) {
        let state = &mut self.state;
        state.watch_memory_cap(&world.assets);
        let Some(reveal) = state.reveal.as_mut().filter(|reveal| reveal.is_pending()) else { return };
        // The player's look, or a creature's, may have been pinned for an earlier destination.
        live.prioritize(&mut world.assets);
        reveal.update(state.now, player, &state.controller, &state.loader, &world.assets, live);
        if reveal.teleport.readiness.is_all() && state.now - reveal.teleport.began >= state.settings.tunnel_minimum {
            telemetry::message(format_args!("reveal: {}", reveal.teleport.to));
            world.buckets.reveal();
            state.end_teleport(Outcome::Revealed);
        }
    }

    /// Wakes the builders for what this frame has requested. Call it once the frame's jobs have left their cores.
    pub fn wake_builders(&mut self) {
        self.state.builds.wake();
    }

    /// The latest login or teleport.
    pub fn latest_teleport(&self) -> Option<&Teleport> {
        self.state.reveal.as_ref().map(|reveal| &reveal.teleport)
    }

    /// The pending teleport, once its destination has collision and the player can be placed there.
    pub fn ready_for_player(&self) -> Option<&Teleport> {
        let reveal = self.state.reveal.as_ref()?;
        (reveal.is_pending() && reveal.has_collision(&self.state.controller)).then_some(&reveal.teleport)
    }

    /// The number of unfinished builds and tasks, of recurring tasks that have something to do, and of live objects that
    /// wait.
    pub fn backlog(&self, world: &World, live: &Live) -> usize {
        let recurring =
            RecurringTask::ALL.iter().filter(|task| task.step(&self.state, &world.assets, live).is_some()).count();
        let tasks: usize = lanes::ALL.map(|lane| self.diagnostics().lane_backlog(lane)).iter().sum();
        recurring + tasks + self.new_tasks.len() + self.state.builds.in_flight() + live.backlog()
    }

    pub fn diagnostics(&self) -> Diagnostics<'_> {
        Diagnostics { scheduler: &self.scheduler, state: &self.state }
    }

    /// Cancels every build, retires every block and evicts every asset, with no budget. Whatever the owners hold
    /// after this has leaked.
    pub fn close(mut self, owners: &mut Owners<'_>) {
        owners.live.clear(&mut owners.world.assets, owners.plugins);
        if self.state.reveal.is_some() {
            owners.world.assets.unpin(AssetId::REGION);
        }
        self.state.end_teleport(Outcome::Superseded);
        self.state.set_window(None);
        self.state.settings.idle_asset_bytes = 0;
        self.set_faults(None);
        self.scheduler.set_pacing(Pacing::Unbudgeted);
        // Every back-off has ended by this time.
        self.scheduler.begin_frame(Duration::MAX);
        self.state.builds.cancel_all();
        self.run_until_idle(owners, spare);
        let State { loader, builds, faults, .. } = &mut self.state;
        while let Some(id) = owners.world.assets.take_changed() {
            loader.follow_pins(id, BuildPriority::Near, builds, faults, owners);
        }
    }
}

fn spare(scheduler: &mut Scheduler<LaneItem>, context: &mut Context<'_, '_>) -> usize {
    scheduler.run_spare(context)
}
