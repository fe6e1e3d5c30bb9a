//! What is playing, and how loudly the listener hears it.

use std::f32::consts::FRAC_PI_4;
use std::time::Duration;

use glam::Vec2;
use landfall_archive::{Asset, AssetKey, Blob, CellFlags};
use landfall_space::{BlockId, CellId, Position, WaveId};
use landfall_world::{Camera, World};

use crate::mixer::{MixerHandle, Start, VOICES};

/// A sound is at its full volume within this many metres, and beyond them falls with the square of its distance.
/// Its gain is never above 1, so a volume above 1 only carries farther.
const FULL_RANGE: f32 = 5.0;
/// A sound below -50 dB is not started.
const AUDIBLE_MIN: f32 = 0.003_162;
/// How much is left of a sound that comes through the walls of a building.
const THROUGH_WALLS: f32 = 0.35;
/// Below 1, so that a sound at one side is still faintly in the other ear.
const PAN_MAX: f32 = 0.8;

#[derive(Clone, Copy, PartialEq)]
enum Enclosure {
    Outdoors,
    Building,
    /// A dungeon, which may lie right under the ground and is still not heard from there.
    Sealed(BlockId),
}

pub(crate) struct Listener<'a> {
    pub world: &'a World,
    pub camera: &'a Camera,
    /// `None` if the listener's block is not in the world.
    enclosure: Option<Enclosure>,
}

impl<'a> Listener<'a> {
    pub fn new(world: &'a World, camera: &'a Camera) -> Self {
        Self { world, camera, enclosure: enclosure(world, camera.eye.cell) }
    }

    /// The gain in each ear. `None` if the source cannot be heard from here at any distance, or has left the world.
    fn gain(&self, source: SoundSource, volume: f32) -> Option<Vec2> {
        let (from, level, pan) = match source {
            SoundSource::Point(position) => {
                let offset = position.relative_to(self.camera.anchor()) - self.camera.eye.local;
                let level = (FULL_RANGE * FULL_RANGE / offset.length_squared()).min(1.0);
                let pan = offset.dot(self.camera.right()) / offset.length().max(1.0);
                (enclosure(self.world, position.cell)?, level, pan)
            }
            SoundSource::Everywhere => (Enclosure::Outdoors, 1.0, 0.0),
        };
        let muffling = match (from, self.enclosure?) {
            (from, to) if from == to => 1.0,
            (Enclosure::Sealed(_), _) | (_, Enclosure::Sealed(_)) => return None,
            _ => THROUGH_WALLS,
        };
        Some(Vec2::from_angle((1.0 + pan * PAN_MAX) * FRAC_PI_4) * (volume * level).min(1.0) * muffling)
    }
}

fn enclosure(world: &World, cell: CellId) -> Option<Enclosure> {
    let cells = &world.buckets.get(cell.block())?.near?.cells;
    if !cell.is_indoors() {
        return Some(Enclosure::Outdoors);
    }
    let is_open = cells.cells[cells.row_of(cell)?.index()?].flags.contains(CellFlags::SEEN_OUTSIDE);
    Some(if is_open { Enclosure::Building } else { Enclosure::Sealed(cell.block()) })
}

#[derive(Clone, Copy)]
pub(crate) enum SoundSource {
    Point(Position),
    /// A continuous sound of the outdoors, such as wind.
    Everywhere,
}

struct Voice {
    serial: u32,
    source: SoundSource,
    block: BlockId,
    volume: f32,
    gain: Vec2,
    seconds_left: f32,
    /// The wave, until it has been sent to the mixer.
    unsent: Option<Blob<Asset>>,
}

#[derive(Default)]
pub(crate) struct Voices {
    voices: [Option<Voice>; VOICES],
    started: u32,
}

impl Voices {
    pub fn stop_all(&mut self) {
        self.voices = Default::default();
    }

    /// Ends the sounds that are over or out of the world, and recomputes the gain of the others.
    pub fn advance(&mut self, listener: &Listener, elapsed: Duration) {
        for slot in &mut self.voices {
            *slot = slot.take().and_then(|voice| {
                let (gain, block) = (listener.gain(voice.source, voice.volume)?, block_of(voice.source, listener));
                let seconds_left = voice.seconds_left - elapsed.as_secs_f32();
                (seconds_left > 0.0).then_some(Voice { gain, block, seconds_left, ..voice })
            });
        }
    }

    /// Does nothing if the wave is not ready, cannot be heard, or would be the faintest of too many.
    pub fn start(&mut self, listener: &Listener, wave: WaveId, volume: f32, source: SoundSource) {
        /// The device runs behind the frame by a buffer or two, and should get to the end of the wave.
        const LATENCY_SECONDS: f32 = 0.1;
        let Some(gain) = listener.gain(source, volume).filter(|gain| gain.length() >= AUDIBLE_MIN) else { return };
        let Some(blob) = listener.world.assets.blob(AssetKey::Wave(wave).into()) else { return };
        let Some(wave) = blob.wave() else { return };
        let seconds_left = wave.samples.len() as f32 / wave.sample_rate.0.max(1) as f32 + LATENCY_SECONDS;
        let loudness = |slot: &Option<Voice>| slot.as_ref().map_or(-1.0, |voice| voice.gain.length());
        let faintest = self.voices.iter_mut().min_by(|a, b| loudness(a).total_cmp(&loudness(b)));
        if let Some(slot) = faintest.filter(|slot| loudness(slot) < gain.length()) {
            self.started = self.started % u32::MAX + 1;
            let (serial, block, unsent) = (self.started, block_of(source, listener), Some(blob.clone()));
            *slot = Some(Voice { serial, source, block, volume, gain, seconds_left, unsent });
        }
    }

    pub fn send_to_mixer(&mut self, mixer: &MixerHandle, master: f32) {
        for (index, slot) in self.voices.iter_mut().enumerate() {
            let Some(voice) = slot else {
                mixer.set(index, 0, Vec2::ZERO);
                continue;
            };
            // The gain is set before the wave is sent, and the channel keeps that order. Otherwise the mixer could see
            // the new wave with the old serial, and drop it.
            mixer.set(index, voice.serial, voice.gain * master);
            voice.unsent.take_if(|wave| mixer.start(Start { voice: index, serial: voice.serial, wave: wave.clone() }));
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.voices.iter().flatten().map(|voice| voice.block)
    }
}

fn block_of(source: SoundSource, listener: &Listener) -> BlockId {
    if let SoundSource::Point(position) = source { position.block() } else { listener.camera.anchor() }
}
