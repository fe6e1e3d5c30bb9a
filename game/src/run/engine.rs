//! Starts the engine for a route or a recording.

use crate::{
    cli::{GpuChoice, Slowdown},
    error::Result,
    heap, slowdowns, workers,
};
use landfall_archive::Source;
use landfall_jobs::ClockKind;
use landfall_profiles::Profile;
use landfall_render::{Device, Renderer};
use landfall_runtime::{Engine, EngineBuilder, Recording, Settings, render_settings};
use landfall_stream::Mode;
use landfall_world::Nearby;
use std::sync::Arc;

pub(super) fn open_device(gpu: GpuChoice) -> Result<Device> {
    Ok(match gpu {
        GpuChoice::None => Device::noop(),
        GpuChoice::Auto => Device::offscreen()?,
    })
}

pub(super) struct EngineChoices<'a> {
    pub profile: Profile,
    pub clock: ClockKind,
    pub mode: Mode,
    pub fault_seed: Option<u64>,
    pub workers: Option<u16>,
    pub slow: &'a [Slowdown],
    pub recording: Option<&'a Recording>,
}

impl EngineChoices<'_> {
    /// The engine is audited. `first` are the settings of its first frame.
    pub fn start(self, device: Device, source: Arc<dyn Source>, first: &Settings) -> Result<Engine> {
        let renderer = Renderer::new(device, &render_settings(&self.profile, first));
        let workers = self.workers.map(usize::from);
        let builder = EngineBuilder::new(source, renderer, self.profile, self.clock)
            .workers(workers)
            .mode(self.mode)
            .plugin(Nearby::default())
            .faults(self.fault_seed)
            .record(self.recording)
            .audited();
        let engine = heap::build_engine(slowdowns::plant(self.slow, builder), self.profile.radii);
        workers::check(workers, engine.view().workers())?;
        Ok(engine)
    }
}
