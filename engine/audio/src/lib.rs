//! The sound of the world.
//!
//! The frame decides what each of a fixed number of voices plays, and how loudly in each ear. The mixer, on the
//! device's thread, reads the samples directly from their archives. So the frame never copies, decodes, allocates
//! or waits, and it does the same work whether or not there is a device.

mod ambience;
mod backend;
mod device;
mod mixer;
#[cfg(any(windows, target_os = "macos", feature = "audio"))]
mod native;
#[cfg(not(any(windows, target_os = "macos", feature = "audio")))]
mod pulse;
mod voices;

use std::fmt;
use std::time::Duration;

use landfall_archive::Generation;
use landfall_space::BlockId;
use landfall_world::{Camera, Sound, World};

use ambience::AmbientPlayer;
pub use backend::SampleStream;
use device::DeviceThread;
use mixer::{Mixer, MixerHandle};
#[cfg(any(windows, target_os = "macos", feature = "audio"))]
use native::play;
#[cfg(not(any(windows, target_os = "macos", feature = "audio")))]
use pulse::play;
use voices::{Listener, SoundSource, Voices};

/// Whether sound can be heard. It displays as a sentence for the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    Playing,
    /// There is no device at present. The log says why.
    NoDevice,
    Headless,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Playing => "Sound is on.",
            Self::NoDevice => {
                "Sound is off, because there is no device to play on. It comes on as soon as there is one."
            }
            Self::Headless => "Sound is off in a headless run.",
        })
    }
}

/// Plays the sounds of scripts and live objects, and the ambient sound of the terrain.
pub struct Audio {
    /// `None` in a headless run.
    mixer: Option<MixerHandle>,
    device: Option<DeviceThread>,
    voices: Voices,
    ambience: AmbientPlayer,
    generation: Generation,
    volume: f32,
}

impl Audio {
    /// Plays on the default device, whenever there is one. It returns at once, without waiting for the device.
    pub fn open() -> Self {
        let (audio, samples) = Self::with_stream();
        let device = DeviceThread::spawn(samples, play);
        Self {
            device: device.inspect_err(|error| log::warn!("cannot start the thread for sound: {error}")).ok(),
            ..audio
        }
    }

    /// Opens no device, and leaves it to the caller to pull samples from the stream.
    pub fn with_stream() -> (Self, SampleStream) {
        let (mixer, handle) = Mixer::new();
        (Self { mixer: Some(handle), ..Self::headless() }, SampleStream::new(mixer))
    }

    /// Keeps track of what would be playing, and mixes nothing.
    pub fn headless() -> Self {
        Self {
            mixer: None,
            device: None,
            voices: Voices::default(),
            ambience: AmbientPlayer::default(),
            generation: Generation::default(),
            volume: 1.0,
        }
    }

    /// It may differ from one call to the next, as devices come and go.
    pub fn status(&self) -> Status {
        match (&self.mixer, &self.device) {
            (None, _) => Status::Headless,
            (_, Some(device)) if device.is_playing() => Status::Playing,
            _ => Status::NoDevice,
        }
    }

    /// From 0, which is silence, to 1.
    pub fn set_volume(&mut self, volume: f32) {
        self.volume = if volume > 0.0 { volume.min(1.0) } else { 0.0 };
    }

    /// Starts this frame's `sounds`, and moves the listener to the camera. Call it in every frame, even during a
    /// teleport, since this is what stops the sounds of the place that was left.
    pub fn tick<'a>(
        &mut self,
        world: &World,
        camera: &Camera,
        sounds: impl IntoIterator<Item = &'a Sound>,
        elapsed: Duration,
    ) {
        let generation = world.buckets.generation();
        if std::mem::replace(&mut self.generation, generation) != generation || !world.buckets.is_revealed() {
            self.voices.stop_all();
            self.ambience.reset();
        }
        let listener = Listener::new(world, camera);
        self.voices.advance(&listener, elapsed);
        if world.buckets.is_revealed() {
            self.ambience.tick(&listener, elapsed, &mut self.voices);
            for sound in sounds {
                self.voices.start(&listener, sound.wave, sound.volume, SoundSource::Point(sound.position));
            }
        }
        if let Some(mixer) = &self.mixer {
            self.voices.send_to_mixer(mixer, self.volume);
        }
    }

    /// The block of each sound that is playing. For ambient sound, that is the listener's.
    pub fn playing_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.voices.blocks()
    }
}
