//! Puts an engine together.

use std::sync::Arc;
use std::time::Duration;

use landfall_archive::{Source, Uncompressed};
use landfall_audio::Audio;
use landfall_jobs::{ClockKind, Executor, ExecutorOptions};
use landfall_profiles::Profile;
use landfall_render::{DrawLists, Renderer};
use landfall_stream::{Mode, SeededFaults, Streamer};
use landfall_world::{Plugin, Plugins};

use crate::audit::Audit;
use crate::engine::Engine;
use crate::host_link::HostLink;
use crate::input::Settings;
use crate::recording::{EngineSetup, Entry, Recorder, Recording};
use crate::resources::Resources;
use crate::{frame_thread, radar};

/// What is fixed for an engine's whole life. All that can change is in the [`FrameInput`](crate::FrameInput).
#[must_use]
pub struct EngineBuilder {
    source: Arc<dyn Source>,
    renderer: Renderer,
    profile: Profile,
    clock: ClockKind,
    workers: Option<usize>,
    mode: Mode,
    audio: Option<Audio>,
    plugins: Plugins,
    fault_seed: Option<u64>,
    slowed: Vec<(String, Duration)>,
    audit: Option<Audit>,
    recorder: Option<Recorder>,
}

impl EngineBuilder {
    /// `source` builds the world, and `renderer` comes from [`render_settings`]. On the real `clock` a step of
    /// streaming is charged what it takes, and on the virtual one what a fixed model says.
    pub fn new(source: Arc<dyn Source>, renderer: Renderer, profile: Profile, clock: ClockKind) -> Self {
        Self {
            source,
            renderer,
            profile,
            clock,
            workers: None,
            mode: Mode::Budgeted,
            audio: None,
            plugins: Plugins::default(),
            fault_seed: None,
            slowed: Vec::new(),
            audit: None,
            recorder: None,
        }
    }

    /// The frame's workers besides the calling thread. By default there is one thread for each core.
    pub fn workers(self, workers: Option<usize>) -> Self {
        Self { workers, ..self }
    }

    /// By default streaming keeps to the profile's budget.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// By default no sound device is opened.
    pub fn audio(self, audio: Audio) -> Self {
        Self { audio: Some(audio), ..self }
    }

    /// Adds a plugin, which [`EngineView::plugin`](crate::EngineView::plugin) reads back.
    pub fn plugin(mut self, plugin: impl Plugin) -> Self {
        self.plugins.add(plugin);
        self
    }

    /// Makes some builds and steps fail for a while, as the seed decides.
    pub fn faults(self, fault_seed: Option<u64>) -> Self {
        Self { fault_seed, ..self }
    }

    /// Wastes this much real time in every step of the named operation, or once a frame in the named job.
    pub fn slow_down(mut self, name: &str, time: Duration) -> Self {
        self.slowed.push((name.to_owned(), time));
        self
    }

    /// Checks the streaming contract and hashes the state after every frame.
    pub fn audited(self) -> Self {
        Self { audit: Some(Audit::default()), ..self }
    }

    /// Adds every frame to `recording`, if there is one.
    pub fn record(self, recording: Option<&Recording>) -> Self {
        Self { recorder: recording.map(Recorder::new), ..self }
    }

    /// Starts the threads. For Tracy to know their names, start it first.
    pub fn build(mut self) -> Engine {
        if let Some(recorder) = &mut self.recorder {
            let (profile, gpu) = (self.profile.to_toml(), self.renderer.device().traits());
            let (clock, mode, fault_seed) = (self.clock, self.mode, self.fault_seed);
            recorder.add(Entry::Engine(EngineSetup { profile, clock, mode, fault_seed, gpu }));
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let source = match self.renderer.device().has_block_compression() {
            true => Arc::clone(&self.source),
            false => Arc::new(Uncompressed(Arc::clone(&self.source))),
        };
        let mut streamer = Streamer::new(source, self.stream_settings(cores));
        streamer.set_faults(self.fault_seed.map(|seed| Box::new(SeededFaults(seed)) as _));
        self.slowed.iter().for_each(|(operation, time)| streamer.slow_down(operation, *time));

        let mut options = ExecutorOptions::new(self.workers.unwrap_or(cores - 1));
        options.on_worker_start = |_| frame_thread::mark_worker();
        let mut executor = Executor::with_options(options);
        executor.record_spans(true);
        self.slowed.iter().for_each(|(job, time)| executor.slow_down(job, *time));

        let resources = Resources {
            link: HostLink::new(),
            streamer,
            world: Default::default(),
            scripts: Default::default(),
            plugins: self.plugins,
            live: Default::default(),
            targets: Default::default(),
            poses: Default::default(),
            emitters: Default::default(),
            particles: Default::default(),
            sky: Default::default(),
            player: Default::default(),
            view: Default::default(),
            visible: Default::default(),
            radar: Vec::with_capacity(radar::MARKERS_MAX),
            audio: self.audio.unwrap_or_else(Audio::headless),
            tunnel: Default::default(),
            backdrop: Default::default(),
            lists: DrawLists::new(self.profile.radii),
            renderer: self.renderer,
        };
        Engine::new(resources, executor, self.audit, self.recorder)
    }

    fn stream_settings(&self, cores: usize) -> landfall_stream::Settings {
        let (profile, budget) = (&self.profile, &self.profile.budget);
        let mut settings = landfall_stream::Settings::new(self.clock, profile.radii);
        settings.mode = self.mode;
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
}

/// What to make a renderer with, so that it is ready for the profile and for the settings of the first frame.
pub fn render_settings(profile: &Profile, first: &Settings) -> landfall_render::Settings {
    let mut settings = landfall_render::Settings::new(first.size, profile.radii);
    settings.upload_bytes = profile.budget.upload_bytes.try_into().unwrap_or(u32::MAX);
    settings.memory_bytes = profile.gpu_bytes;
    settings.anti_aliasing = first.anti_aliasing;
    settings
}
