//! Where the mix goes: a device, a recorder, or nowhere.

use std::convert::Infallible;
use std::fmt;
use std::sync::Mutex;

use kira::backend::{Backend, Renderer};
use kira::{AudioManager, AudioManagerSettings};

use crate::mixer::{Mixer, MixerHandle};

/// Whether sound can be heard. It displays as a sentence for the player.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    Playing,
    /// No device could be opened, for this reason.
    NoDevice(String),
    /// This build has no support for devices.
    NotBuilt,
    Headless,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Playing => write!(formatter, "Sound is on."),
            Self::NoDevice(cause) => write!(formatter, "Sound is off, because no device could be opened: {cause}"),
            Self::NotBuilt => {
                write!(formatter, "This build has no sound. Install libasound2-dev and build with `--features audio`.")
            }
            Self::Headless => write!(formatter, "Sound is off in a headless run."),
        }
    }
}

pub(crate) struct Output {
    pub status: Status,
    pub mixer: Option<MixerHandle>,
    /// Kept only because dropping it closes the device. The mutex makes it `Sync`.
    _manager: Option<Mutex<Box<dyn Send>>>,
}

impl Output {
    pub fn silent(status: Status) -> Self {
        Self { status, mixer: None, _manager: None }
    }

    #[cfg(any(windows, target_os = "macos", feature = "audio"))]
    pub fn device() -> Self {
        match AudioManager::<kira::backend::cpal::CpalBackend>::new(AudioManagerSettings::default()) {
            Ok(manager) => Self::playing(manager),
            Err(error) => Self::silent(Status::NoDevice(error.to_string())),
        }
    }

    #[cfg(not(any(windows, target_os = "macos", feature = "audio")))]
    pub fn device() -> Self {
        Self::silent(Status::NotBuilt)
    }

    pub fn recorded(sample_rate: u32) -> (Self, Recorder) {
        let Ok(mut manager) = AudioManager::<OfflineBackend>::new(AudioManagerSettings {
            backend_settings: sample_rate,
            ..Default::default()
        });
        let renderer = manager.backend_mut().0.take().expect("a new manager has started its backend");
        (Self::playing(manager), Recorder(renderer))
    }

    fn playing<B: Backend + Send + 'static>(mut manager: AudioManager<B>) -> Self {
        let (mixer, handle) = Mixer::new();
        manager.play(mixer).expect("a new manager has room for one sound");
        Self { status: Status::Playing, mixer: Some(handle), _manager: Some(Mutex::new(Box::new(manager))) }
    }
}

/// Mixes into memory, in place of a sound card.
pub struct Recorder(Renderer);

impl Recorder {
    /// Mixes the next `frames` pairs of left and right samples.
    pub fn record(&mut self, frames: usize) -> Vec<[f32; 2]> {
        let mut pairs = vec![[0.0; 2]; frames];
        self.0.on_start_processing();
        self.0.process(pairs.as_flattened_mut(), 2);
        pairs
    }
}

/// A backend that plays nothing, and only keeps kira's renderer for the caller to take.
struct OfflineBackend(Option<Renderer>);

impl Backend for OfflineBackend {
    /// The sample rate.
    type Settings = u32;
    type Error = Infallible;

    fn setup(sample_rate: u32, _: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), sample_rate))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}
