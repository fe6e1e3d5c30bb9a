//! The client without its window: every part of the world, and the frame that runs them.
//!
//! The window and the headless runner both hold an [`Engine`], and so execute the same graph.

mod allocations;
mod audit;
mod census;
mod frame;
mod instruments;
mod link;
mod radar;
mod tunnel;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use landfall_archive::Source;
use landfall_audio::Audio;
use landfall_jobs::{Clock, ClockKind, Executor, ExecutorOptions, FrameReport, real_time, telemetry};
use landfall_profiles::{Profile, Radii};
use landfall_render::{DrawLists, Overlay, Picture, Renderer};
use landfall_space::Place;
use landfall_stream::{Diagnostics, Mode, Outcome, Owners, SeededFaults, Settings, Streamer};
use landfall_world::view::Visible;
use landfall_world::{Camera, Controls, Live, Nearby, Particles, Player, Plugins, Scripts, Sky, Viewpoint, World};

use crate::host::{Command, Host};
use audit::Audit;
pub use census::Census;
use instruments::Instruments;
use link::Link;
pub use link::Portal;
pub use radar::{Blip, RADAR_RANGE};
use tunnel::TunnelFade;

/// What the owners allocate for a block of a dense town, and again for its old self that is still retiring.
const HEAP_BYTES_PER_NEAR_BLOCK: usize = 128 << 10;

pub struct EngineOptions {
    pub source: Arc<dyn Source>,
    pub renderer: Renderer,
    pub host: Box<dyn Host>,
    pub profile: Profile,
    /// Frame workers besides the calling thread. `None` leaves one core to each.
    pub workers: Option<usize>,
    pub clock: ClockKind,
    pub mode: Mode,
    /// The seed of the faults to inject.
    pub faults: Option<u64>,
    /// Real time to waste in every step of the named kinds.
    pub slow: Vec<(String, Duration)>,
    /// Whether to check the contract and hash the state after every frame.
    pub audit: bool,
}

/// What the player does in one frame.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub controls: Controls,
    /// Strikes the target, having chosen the nearest creature if there is none.
    pub attack: bool,
    pub viewpoint: Viewpoint,
    /// Vertical, in radians.
    pub field_of_view: f32,
}

impl Default for Input {
    fn default() -> Self {
        let field_of_view = 60_f32.to_radians();
        Self { controls: Controls::default(), attack: false, viewpoint: Viewpoint::default(), field_of_view }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FrameStats {
    /// From the frame's start to the return of submit, less waits for the GPU.
    pub frame_time: Duration,
    /// The lanes' part of that.
    pub stream_time: Duration,
    /// Heap allocations on any frame thread, outside wgpu and the overlay.
    pub allocations: u64,
    /// Streaming had nothing to do from the frame's start to its end, and the world was on show.
    pub is_settled: bool,
    pub backlog: usize,
    pub drawn: u64,
    pub cpu_bytes: u64,
    pub gpu_bytes: u64,
}

/// Each field is a resource of the frame's graph.
pub struct Parts {
    pub link: Link,
    pub streamer: Streamer,
    pub world: World,
    pub scripts: Scripts,
    pub plugins: Plugins,
    pub live: Live,
    pub particles: Particles,
    pub sky: Sky,
    pub player: Player,
    pub camera: Camera,
    pub visible: Visible,
    /// The live objects around the player.
    pub radar: Vec<Blip>,
    /// It has no device until a window gives it one.
    pub audio: Audio,
    pub tunnel: TunnelFade,
    pub lists: DrawLists,
    pub renderer: Renderer,
}

impl Parts {
    fn streaming(&mut self) -> (&mut Streamer, Owners<'_>) {
        let Self { streamer, world, scripts, plugins, live, renderer, .. } = self;
        (streamer, Owners { world, scripts, plugins, live, gpu: renderer })
    }
}

pub struct Engine {
    pub parts: Parts,
    executor: Executor,
    clock: Clock,
    cores: usize,
    frames: u64,
    last: FrameStats,
    audit: Option<Audit>,
    instruments: Instruments,
}

impl Engine {
    /// Starts the threads. For Tracy to know their names, start it first.
    pub fn new(options: EngineOptions) -> Self {
        let near_blocks = (2 * usize::from(options.profile.radii.near) + 1).pow(2);
        allocations::paged_in(near_blocks * HEAP_BYTES_PER_NEAR_BLOCK, || Self::assemble(options))
    }

    fn assemble(options: EngineOptions) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let settings = stream_settings(&options, cores);
        let mut streamer = Streamer::new(options.source, settings);
        streamer.set_faults(options.faults.map(|seed| Box::new(SeededFaults(seed)) as _));
        options.slow.iter().for_each(|(kind, time)| streamer.slow_down(kind, *time));

        let mut executor = ExecutorOptions::new(options.workers.unwrap_or(cores - 1));
        executor.on_worker_start = |_| allocations::count_this_thread(true);
        let mut executor = Executor::with_options(executor);
        executor.record_spans(true);

        let (visible, mut plugins) = (Visible::default(), Plugins::default());
        plugins.add(Nearby::default());
        let parts = Parts {
            link: Link::new(options.host),
            streamer,
            world: World::default(),
            scripts: Scripts::default(),
            plugins,
            live: Live::default(),
            particles: Particles::default(),
            sky: Sky::default(),
            player: Player::default(),
            camera: *visible.camera(),
            visible,
            radar: Vec::with_capacity(radar::BLIPS_MAX),
            audio: Audio::headless(),
            tunnel: TunnelFade::default(),
            lists: DrawLists::new(render_radii(options.profile.radii)),
            renderer: options.renderer,
        };
        let (clock, audit) = (Clock::new(options.clock), options.audit.then(Audit::default));
        Self {
            parts,
            executor,
            clock,
            cores,
            frames: 0,
            last: FrameStats::default(),
            audit,
            instruments: Instruments::new(),
        }
    }

    /// Runs one frame.
    pub fn frame(&mut self, input: &Input) -> Result<FrameStats> {
        self.frame_with(input, |_| {})
    }

    /// Runs one frame, with `overlay` drawing over the world.
    pub fn frame_with(&mut self, input: &Input, overlay: impl FnOnce(Overlay<'_>)) -> Result<FrameStats> {
        self.await_completions();
        let (now, elapsed) = (self.clock.tick(), self.clock.delta());
        let moment = frame::Moment { number: self.frames, now, elapsed };

        let (start, allocations_before) = (real_time(), allocations::count());
        allocations::count_this_thread(true);
        let result = frame::run(&mut self.executor, &mut self.parts, moment, input, overlay);
        allocations::count_this_thread(false);
        let frame_time = (real_time() - start).saturating_sub(self.parts.renderer.gpu_wait());
        let allocations = allocations::count() - allocations_before;
        // A job that panicked on a lost device is not the cause.
        self.parts.renderer.device().failure().cloned().map_or(Ok(()), Err)?;
        result?;

        let lanes = self.jobs().spans().iter().filter(|span| frame::is_lane(span.name));
        let stream_time = lanes.map(|span| span.end - span.start).sum();
        let (streamer, owners) = self.parts.streaming();
        let backlog = streamer.backlog(&owners);
        let is_idle = self.last.backlog + backlog + self.streaming().steps().len() == 0;
        let is_settled = is_idle && self.parts.world.buckets.is_revealed();
        let (drawn, [cpu_bytes, gpu_bytes]) = (self.parts.lists.drawn(), census::bytes(&self.parts));
        self.last =
            FrameStats { frame_time, stream_time, allocations, is_settled, backlog, drawn, cpu_bytes, gpu_bytes };

        self.parts.link.note_progress(&self.parts.streamer);
        self.audit.iter_mut().for_each(|audit| audit.after_frame(self.frames, &self.parts));
        self.instruments.after_frame(&self.last, &self.parts);
        telemetry::frame_mark();
        self.frames += 1;
        Ok(self.last)
    }

    /// What comes before the timed frame. The virtual clock waits here for the builds and the fence that are due.
    fn await_completions(&mut self) {
        match self.clock.kind() {
            ClockKind::Real => self.parts.renderer.poll_fences(),
            ClockKind::Virtual => {
                self.parts.streamer.wait_for_builds();
                self.parts.renderer.await_fences();
            }
        }
        // A worker that loses its core to a builder while it holds a job costs the frame a whole time slice.
        let streaming = self.streaming();
        let builders = streaming.builders_running().max(self.last.backlog.min(streaming.settings().build_threads));
        self.executor.limit_workers(if builders == 0 { usize::MAX } else { self.cores.saturating_sub(1 + builders) });
    }

    /// Asks the host for a teleport, which begins in the next frame.
    pub fn teleport(&mut self, to: Place) {
        self.parts.link.command(Command::Teleport(to));
    }

    pub fn set_radii(&mut self, radii: Radii) {
        self.parts.streamer.set_radii(stream_radii(radii));
    }

    /// The frames run so far.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// The time of the last frame.
    pub fn now(&self) -> Duration {
        self.clock.now()
    }

    pub fn workers(&self) -> usize {
        self.executor.workers()
    }

    /// The last frame's jobs.
    pub fn jobs(&self) -> FrameReport<'_> {
        self.executor.last_frame()
    }

    /// The last frame's steps and lanes, and the state of every block.
    pub fn streaming(&self) -> Diagnostics<'_> {
        self.parts.streamer.diagnostics()
    }

    /// The login and every teleport since.
    pub fn portals(&self) -> &[Portal] {
        self.parts.link.portals()
    }

    /// Whether the last frame ended with no backlog and no portal pending.
    pub fn has_caught_up(&self) -> bool {
        self.last.backlog == 0 && self.portals().last().is_some_and(|portal| portal.passage.outcome != Outcome::Pending)
    }

    pub fn census(&mut self) -> Census {
        Census::take(&mut self.parts)
    }

    /// Of every step and of the state at every frame. `None` without [`EngineOptions::audit`].
    pub fn state_hash(&self) -> Option<u64> {
        self.audit.as_ref().map(Audit::state_hash)
    }

    /// The rules of the contract that were found broken. `None` without [`EngineOptions::audit`].
    pub fn violations(&self) -> Option<&[String]> {
        self.audit.as_ref().map(Audit::violations)
    }

    /// The last frame's picture, without the overlay.
    pub fn screenshot(&mut self) -> Result<Picture> {
        Ok(self.parts.renderer.picture(&self.parts.lists)?)
    }

    /// Retires everything, and says what was still held after that.
    pub fn close(self) -> Vec<String> {
        let Parts { streamer, mut world, mut scripts, mut plugins, mut live, mut renderer, .. } = self.parts;
        let (world, scripts, plugins, live) = (&mut world, &mut scripts, &mut plugins, &mut live);
        let mut owners = Owners { world, scripts, plugins, live, gpu: &mut renderer };
        streamer.close(&mut owners);
        owners.plugins.finish();
        audit::leaks(&owners)
    }
}

/// The settings that a renderer for `profile` needs.
pub fn render_settings(profile: &Profile, size: glam::UVec2) -> landfall_render::Settings {
    let mut settings = landfall_render::Settings::new(size, render_radii(profile.radii));
    settings.upload_bytes = profile.budget.upload_bytes.try_into().unwrap_or(u32::MAX);
    settings
}

fn render_radii(radii: Radii) -> landfall_render::Radii {
    landfall_render::Radii { near: radii.near.into(), far: radii.far.into() }
}

fn stream_radii(radii: Radii) -> landfall_stream::Radii {
    landfall_stream::Radii { near: radii.near.into(), far: radii.far.into() }
}

fn stream_settings(options: &EngineOptions, cores: usize) -> Settings {
    let (profile, budget) = (&options.profile, &options.profile.budget);
    let mut settings = Settings::new(options.clock, stream_radii(profile.radii));
    settings.mode = options.mode;
    settings.build_threads = cores - 1;
    settings.time = budget.frame_time;
    settings.uploaded_bytes = budget.upload_bytes;
    settings.adopted_bytes = budget.adopt_bytes;
    settings.step_ceiling = budget.step_ceiling;
    settings.reserve_percent = budget.destination_percent as u8;
    settings.retire_percent = budget.retire_percent as u8;
    settings.near_percent = budget.near_percent as u8;
    settings.far_percent = budget.far_percent as u8;
    settings.idle_asset_bytes = profile.unreferenced_asset_bytes;
    settings.tunnel_minimum = profile.tunnel_minimum;
    settings
}
