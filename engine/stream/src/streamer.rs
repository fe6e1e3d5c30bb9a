//! Streaming as the frame sees it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use landfall_archive::{AssetId, Generation, Source};
use landfall_jobs::{Lane, Pacing, Scheduler, telemetry};
use landfall_space::{Heading, Place, Position};
use landfall_world::{Assets, Live, World};

use crate::builds::Builds;
use crate::chores::Chore;
use crate::reveal::Reveal;
use crate::task::{Context, State, Task};
use crate::window::Window;
use crate::{Diagnostics, Faults, Mode, Outcome, Owners, Readiness, Settings, Teleport, lanes};
use landfall_space::Radii;

/// The tasks that a frame's steps begin between two passes over the lanes.
const OUTBOX_EXPECTED: usize = 2048;

/// Where the player is, and which destination they last arrived in.
#[derive(Clone, Copy, Debug)]
pub struct PlayerPose {
    pub generation: Generation,
    pub position: Position,
    pub heading: Heading,
}

/// A frame is [`begin_frame`](Self::begin_frame), [`run_lane`](Self::run_lane) for each of [`lanes::ALL`],
/// [`run_spare`](Self::run_spare) and [`update_reveal`](Self::update_reveal).
pub struct Streamer {
    pub(crate) scheduler: Scheduler<Task>,
    pub(crate) state: State,
    viewer: Option<PlayerPose>,
}

impl Streamer {
    pub fn new(source: Arc<dyn Source>, settings: Settings) -> Self {
        let mut scheduler = Scheduler::new(settings.clock, lanes::budget(&settings), &lanes::options(&settings));
        if settings.mode == Mode::Sync {
            scheduler.set_pacing(Pacing::Unbudgeted);
        }
        for chore in Chore::ALL {
            scheduler.push(chore.lane(), Default::default(), Task::Chore(chore)).expect("the lanes are empty");
        }
        let state = State {
            settings,
            now: Duration::ZERO,
            controller: Default::default(),
            builds: Builds::new(source, &settings),
            archives: Default::default(),
            ledger: Default::default(),
            loader: Default::default(),
            reveal: None,

            faults: Default::default(),
            outbox: VecDeque::with_capacity(OUTBOX_EXPECTED),
            is_overflowing: false,
            lanes_changed: false,
            stuck: Vec::new(),
        };
        Self { scheduler, state, viewer: None }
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
        let heading = self.viewer.map_or(Heading::NORTH, |viewer| viewer.heading);
        self.state.set_window(Some(Window::around(window.center, radii, heading)));
    }

    /// Logs in or teleports. The old world stops here, at a cost that does not depend on its size. Returns the
    /// passage before, as it ended.
    pub fn teleport(&mut self, to: Place, now: Duration, world: &mut World) -> Option<Teleport> {
        let (state, block) = (&mut self.state, to.cell.block());
        state.end_passage(Outcome::Superseded);
        let window = match to.cell.is_indoors() {
            true => Window::alone(block),
            false => Window::around(block, state.settings.radii, to.heading),
        };
        let generation = state.controller.begin(window);
        state.builds.begin(generation);
        state.lanes_changed = true;
        world.buckets.begin(generation, block);
        world.assets.begin(generation);
        let before = state.reveal.replace(Reveal::new(generation, to, now));
        // The region is pinned for good.
        if before.is_none() {
            world.assets.pin(AssetId::REGION)
        } else {
            world.assets.prioritize(AssetId::REGION)
        }
        self.scheduler.reserve(lanes::DESTINATION, generation);
        telemetry::message(format_args!("quiesce: the old world stops for {to}"));
        before.map(|reveal| reveal.passage)
    }

    /// Starts building a destination that the player is likely to take, when the builders have nothing else to do.
    pub fn prefetch(&mut self, to: Place) {
        self.state.builds.forecast(to, self.state.settings.radii.near);
    }

    /// Under the virtual clock, waits for the builds that the next frame will admit. Call it outside the timed frame.
    pub fn wait_for_builds(&mut self) {
        self.state.builds.wait_for_next_frame();
    }

    /// Renews the budget, and moves the window with the viewer.
    pub fn begin_frame(&mut self, now: Duration, viewer: Option<PlayerPose>) {
        (self.state.now, self.viewer) = (now, viewer);
        self.scheduler.begin_frame(now);
        self.state.builds.next_frame();
        self.follow();

        if !self.state.is_pending() {
            self.scheduler.release(lanes::DESTINATION, self.state.controller.generation());
        }
        if self.state.ledger.is_behind() {
            self.scheduler.pause(lanes::NEAR);
            self.scheduler.pause(lanes::FAR);
        }
    }

    fn follow(&mut self) {
        let generation = self.state.controller.generation();
        let viewer = self.viewer.filter(|viewer| viewer.generation == generation && !self.state.is_pending());
        let (Some(viewer), Some(window)) = (viewer, self.state.controller.window()) else { return };
        // Indoors the block is the cell's, wherever the position lies. Only leaving a dungeon widens its window.
        let (block, indoors) = (viewer.position.cell.block(), viewer.position.cell.is_indoors());
        if block != window.center || (window.is_alone() && !indoors) {
            self.state.set_window(Some(Window::around(block, self.state.settings.radii, viewer.heading)));
        }
    }

    /// Runs one lane within its own share.
    pub fn run_lane(&mut self, lane: Lane, owners: &mut Owners<'_>) {
        self.run_until_quiet(owners, |scheduler, context| scheduler.run_lane(lane, context));
    }

    /// Hands out what the lanes have left, by priority.
    pub fn run_spare(&mut self, owners: &mut Owners<'_>) {
        self.run_until_quiet(owners, spare);
    }

    /// A step may begin a task, or end the wait of one that the pass has already left behind. So passes repeat.
    fn run_until_quiet(
        &mut self,
        owners: &mut Owners<'_>,
        pass: impl Fn(&mut Scheduler<Task>, &mut Context<'_, '_>) -> usize,
    ) {
        loop {
            self.sort_into_lanes(&owners.world.assets);
            if pass(&mut self.scheduler, &mut Context { state: &mut self.state, owners }) == 0 {
                break;
            }
        }
    }

    fn sort_into_lanes(&mut self, assets: &Assets) {
        let Self { scheduler, state, .. } = self;
        if std::mem::take(&mut state.lanes_changed) {
            for usual in [lanes::RETIRE, lanes::NEAR, lanes::FAR] {
                for (from, to) in [(lanes::DESTINATION, usual), (usual, lanes::DESTINATION)] {
                    let moved = scheduler.move_where(from, to, |_, task| task.lane(state, assets) == to);
                    state.lanes_changed |= moved.left_behind > 0;
                }
            }
        }
        for _ in 0..state.outbox.len() {
            let task = state.outbox.pop_front().expect("it held this many");
            if let Err(full) = scheduler.push(task.lane(state, assets), state.controller.generation(), task) {
                state.outbox.push_back(full.0);
            }
        }
        state.is_overflowing = !state.outbox.is_empty();
    }

    /// Ends a frame's streaming, and reveals the destination if it is ready and the tunnel has lasted long enough.
    pub fn update_reveal(&mut self, world: &mut World, live: &Live) {
        let state = &mut self.state;
        let Some(reveal) = state.reveal.as_mut().filter(|reveal| reveal.is_pending()) else { return };
        // The player's model, or a parked creature's, may have been pinned for an earlier destination.
        live.prioritize(reveal.block(), &mut world.assets);
        let viewer = self.viewer.map_or(Generation::default(), |viewer| viewer.generation);
        reveal.assess(state.now, viewer, &state.controller, &state.loader, &world.assets, live);
        if reveal.passage.readiness.is_all() && state.now - reveal.passage.began >= state.settings.tunnel_minimum {
            telemetry::message(format_args!("reveal: {}", reveal.passage.to));
            world.buckets.reveal();
            state.end_passage(Outcome::Revealed);
        }
    }

    /// The latest login or teleport.
    pub fn latest_teleport(&self) -> Option<&Teleport> {
        self.state.reveal.as_ref().map(|reveal| &reveal.passage)
    }

    /// The passage whose ground is solid, and waits for the player to be put on it.
    pub fn arrival(&self) -> Option<&Teleport> {
        let wants_player = |readiness: Readiness| readiness.contains(Readiness::COLLISION);
        self.latest_teleport().filter(|passage| passage.outcome == Outcome::Pending && wants_player(passage.readiness))
    }

    /// Builds and tasks that are not finished, and chores that have something to do.
    pub fn backlog(&self, owners: &Owners<'_>) -> usize {
        let chores = Chore::ALL.iter().filter(|chore| chore.step(&self.state, owners).is_some()).count();
        let tasks: usize = lanes::ALL.map(|lane| self.diagnostics().lane_backlog(lane)).iter().sum();
        chores + tasks + self.state.outbox.len() + self.state.builds.in_flight()
    }

    pub fn diagnostics(&self) -> Diagnostics<'_> {
        Diagnostics(self)
    }

    /// Cancels every build, retires every block and evicts every asset, with no budget. Whatever the owners hold
    /// after this has leaked.
    pub fn close(mut self, owners: &mut Owners<'_>) {
        owners.live.clear(&mut owners.world.assets, owners.plugins);
        if self.state.reveal.is_some() {
            owners.world.assets.unpin(AssetId::REGION);
        }
        self.state.end_passage(Outcome::Superseded);
        self.state.set_window(None);
        self.state.settings.idle_asset_bytes = 0;
        self.set_faults(None);
        self.scheduler.set_pacing(Pacing::Unbudgeted);
        // No back-off reaches this far.
        self.scheduler.begin_frame(Duration::MAX);
        self.state.builds.cancel_all();
        self.run_until_quiet(owners, spare);
        while let Some(id) = owners.world.assets.take_changed() {
            crate::loader::review(id, &mut Context { state: &mut self.state, owners });
        }
    }
}

fn spare(scheduler: &mut Scheduler<Task>, context: &mut Context<'_, '_>) -> usize {
    scheduler.run_spare(context)
}
