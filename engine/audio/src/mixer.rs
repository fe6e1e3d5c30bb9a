//! The one sound that kira plays for us, and the frame's means of controlling it.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use glam::Vec2;
use kira::info::Info;
use kira::sound::{Sound, SoundData};
use kira::{Frame, interpolate_frame};
use landfall_archive::{Asset, Blob};

/// More at once cannot be told apart. A further sound takes the place of the faintest.
pub(crate) const VOICES: usize = 32;

/// A wave for a voice to play in place of whatever it had.
pub(crate) struct Start {
    pub voice: usize,
    /// Tells this wave from the voice's earlier ones. Never zero.
    pub serial: u32,
    pub wave: Blob<Asset>,
    pub loops: bool,
}

/// For each voice, the serial of the wave that should be playing, and its gain in each ear. A word stands by itself,
/// so no ordering is needed, and a wave can be silenced even before its start has been received.
type Faders = [AtomicU64; VOICES];

/// The frame's end.
pub(crate) struct Console {
    starts: SyncSender<Start>,
    faders: Arc<Faders>,
}

impl Console {
    /// Fails only if the device has stalled.
    pub fn start(&self, start: Start) -> bool {
        self.starts.try_send(start).is_ok()
    }

    pub fn set(&self, voice: usize, serial: u32, gain: Vec2) {
        let [left, right] = gain.to_array().map(|gain| u64::from((gain * f32::from(u16::MAX)) as u16));
        self.faders[voice].store(u64::from(serial) << 32 | left << 16 | right, Relaxed);
    }
}

struct Playing {
    start: Start,
    /// In samples of the wave.
    cursor: f64,
    gain: Option<Vec2>,
}

/// The device's end.
pub(crate) struct Mixer {
    starts: Receiver<Start>,
    faders: Arc<Faders>,
    playing: [Option<Playing>; VOICES],
}

impl Mixer {
    pub fn new() -> (Self, Console) {
        let (faders, (sender, starts)) = (Arc::<Faders>::default(), sync_channel(2 * VOICES));
        (Self { starts, faders: Arc::clone(&faders), playing: Default::default() }, Console { starts: sender, faders })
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
        for (slot, fader) in self.playing.iter_mut().zip(&*self.faders) {
            let Some(playing) = slot else { continue };
            let fader = fader.load(Relaxed);
            let is_wanted = (fader >> 32) as u32 == playing.start.serial;
            let gain = Vec2::new(((fader >> 16) as u16).into(), (fader as u16).into()) / f32::from(u16::MAX);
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
        let sample = |index: usize| {
            let index = if self.start.loops { index % wave.samples.len() } else { index };
            Frame::from_mono(wave.samples.get(index).map_or(0.0, |&sample| f32::from(sample) / 32768.0))
        };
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
