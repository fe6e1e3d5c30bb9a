//! The mixer, which kira plays as one endless sound, and the handle through which the frame controls it.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use glam::Vec2;
use kira::info::Info;
use kira::sound::{Sound, SoundData};
use kira::{Frame, interpolate_frame};
use landfall_archive::{Asset, Blob};

/// The most sounds that play at once; a listener could not tell more apart. One more replaces the faintest.
pub(crate) const VOICES: usize = 32;

/// A wave for a voice to play in place of whatever it had.
pub(crate) struct Start {
    pub voice: usize,
    /// Tells this wave from the voice's earlier ones. Never zero.
    pub serial: u32,
    pub wave: Blob<Asset>,
}

/// For each voice, the serial of the wave that should be playing, and its gain in each ear. All three are in one
/// atomic word, so no memory ordering is needed, and a wave can be silenced before the mixer has received its start.
type VoiceGains = [AtomicU64; VOICES];

/// The frame's means of controlling the mixer.
pub(crate) struct MixerHandle {
    starts: SyncSender<Start>,
    gains: Arc<VoiceGains>,
}

impl MixerHandle {
    /// Fails if the mixer has not been run for a while, as when there is no device.
    pub fn start(&self, start: Start) -> bool {
        self.starts.try_send(start).is_ok()
    }

    pub fn set(&self, voice: usize, serial: u32, gain: Vec2) {
        let [left, right] = gain.to_array().map(|gain| u64::from((gain * f32::from(u16::MAX)) as u16));
        self.gains[voice].store(u64::from(serial) << 32 | left << 16 | right, Relaxed);
    }
}

struct Playing {
    start: Start,
    /// In samples of the wave.
    cursor: f64,
    gain: Option<Vec2>,
}

/// Mixes the voices, on the device's thread.
pub(crate) struct Mixer {
    starts: Receiver<Start>,
    gains: Arc<VoiceGains>,
    playing: [Option<Playing>; VOICES],
}

impl Mixer {
    pub fn new() -> (Self, MixerHandle) {
        let (gains, (sender, starts)) = (Arc::<VoiceGains>::default(), sync_channel(2 * VOICES));
        (Self { starts, gains: Arc::clone(&gains), playing: Default::default() }, MixerHandle { starts: sender, gains })
    }
}

impl SoundData for Mixer {
    type Error = Infallible;
    type Handle = ();

    fn into_sound(self) -> Result<(Box<dyn Sound>, ()), Infallible> {
        Ok((Box::new(self), ()))
    }
}

impl Sound for Mixer {
    fn on_start_processing(&mut self) {
        for start in self.starts.try_iter() {
            let voice = start.voice;
            self.playing[voice] = Some(Playing { start, cursor: 0.0, gain: None });
        }
    }

    fn process(&mut self, out: &mut [Frame], seconds_per_frame: f64, _: &Info) {
        out.fill(Frame::ZERO);
        for (slot, word) in self.playing.iter_mut().zip(&*self.gains) {
            let Some(playing) = slot else { continue };
            let word = word.load(Relaxed);
            let is_wanted = (word >> 32) as u32 == playing.start.serial;
            let gain = Vec2::new(((word >> 16) as u16).into(), (word as u16).into()) / f32::from(u16::MAX);
            playing.mix(out, seconds_per_frame, if is_wanted { gain } else { Vec2::ZERO });
            if !is_wanted {
                *slot = None;
            }
        }
    }

    fn finished(&self) -> bool {
        false
    }
}

impl Playing {
    /// The gain slides to `gain` over the length of `out`, a few milliseconds, so that a change does not click.
    fn mix(&mut self, out: &mut [Frame], seconds_per_frame: f64, gain: Vec2) {
        let Some(wave) = self.start.wave.wave().filter(|wave| !wave.samples.is_empty()) else { return };
        let (from, count) = (self.gain.replace(gain).unwrap_or(gain), out.len() as f32);
        let sample =
            |index: usize| Frame::from_mono(wave.samples.get(index).map_or(0.0, |&sample| f32::from(sample) / 32768.0));
        for (number, frame) in out.iter_mut().enumerate() {
            let (at, fraction) = (self.cursor as usize, self.cursor.fract() as f32);
            let value =
                interpolate_frame(sample(at.saturating_sub(1)), sample(at), sample(at + 1), sample(at + 2), fraction);
            let level = from.lerp(gain, (number + 1) as f32 / count) * value.left;
            *frame += Frame::new(level.x, level.y);
            self.cursor += f64::from(wave.sample_rate.0) * seconds_per_frame;
        }
    }
}
