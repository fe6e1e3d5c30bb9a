//! The sound of the world.
//!
//! The frame decides what each of a fixed number of voices plays, and how loudly in each ear. The mixer, on the
//! device's thread, reads the samples directly from their archives. So the frame never copies, decodes, allocates
//! or waits, and it does the same work whether or not there is a device.

mod ambience;
mod mixer;
mod output;
mod voices;

use std::time::Duration;

use landfall_archive::Generation;
use landfall_space::BlockId;
use landfall_world::{Camera, Sound, World};

use ambience::AmbientPlayer;
use output::Output;
use voices::{Listener, SoundSource, Voices};

pub use output::{Recorder, Status};

/// Plays the sounds of scripts and live objects, and the ambient sound of the terrain.
pub struct Audio {
    output: Output,
    voices: Voices,
    ambience: AmbientPlayer,
    generation: Generation,
    volume: f32,
}

impl Audio {
    /// Plays on the default device. Without one it is silent, and [`Self::status`] says why.
    pub fn open() -> Self {
        Self::new(Output::device())
    }

    /// Opens no device.
    pub fn headless() -> Self {
        Self::new(Output::silent(Status::Headless))
    }

    /// Plays into a recorder, which mixes only when it is asked to.
    pub fn recorded(sample_rate: u32) -> (Self, Recorder) {
        let (output, recorder) = Output::recorded(sample_rate);
        (Self::new(output), recorder)
    }

    fn new(output: Output) -> Self {
        Self {
            output,
            voices: Voices::default(),
            ambience: AmbientPlayer::default(),
            generation: Generation::default(),
            volume: 1.0,
        }
    }

    pub fn status(&self) -> &Status {
        &self.output.status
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
        if let Some(mixer) = &self.output.mixer {
            self.voices.send_to_mixer(mixer, self.volume);
        }
    }

    /// The block of each sound that is playing. For ambient sound, that is the listener's.
    pub fn sounded(&self) -> impl Iterator<Item = BlockId> {
        self.voices.blocks()
    }
}
