//! Our backend for kira. It only hands over kira's renderer, which can then outlive any one device.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kira::backend::{Backend, Renderer};
use kira::{AudioManager, AudioManagerSettings};

use crate::mixer::Mixer;

/// The mixed sound of the world, for a device to pull samples from. A clone is a handle to the same stream.
///
/// Only the device's side locks it, never the frame.
#[derive(Clone)]
pub struct SampleStream(Arc<Mutex<Renderer>>);

impl SampleStream {
    /// The rate until a device sets another.
    pub const DEFAULT_RATE: u32 = 48_000;

    pub(crate) fn new(mixer: Mixer) -> Self {
        let Ok(mut manager) = AudioManager::<PullBackend>::new(AudioManagerSettings::default());
        manager.play(mixer).expect("a new manager has room for one sound");
        let renderer = manager.backend_mut().0.take().expect("a new manager has started its backend");
        Self(Arc::new(Mutex::new(renderer)))
    }

    pub fn set_rate(&self, samples_per_second: u32) {
        self.renderer().on_change_sample_rate(samples_per_second);
    }

    /// Mixes the next samples into `interleaved`. The first two channels are left and right, and the rest are silent.
    pub fn fill(&self, interleaved: &mut [f32], channels: u16) {
        let mut renderer = self.renderer();
        renderer.on_start_processing();
        renderer.process(interleaved, channels);
    }

    fn renderer(&self) -> MutexGuard<'_, Renderer> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct PullBackend(Option<Renderer>);

impl Backend for PullBackend {
    type Settings = ();
    type Error = Infallible;

    fn setup((): (), _: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self::default(), SampleStream::DEFAULT_RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}
