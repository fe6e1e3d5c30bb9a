//! Ambient sound: each terrain vertex around the listener contributes the sounds of its terrain type.

use std::time::Duration;

use arrayvec::ArrayVec;
use glam::{FloatExt, Vec3};
use landfall_archive::ArchivedAmbience;
use landfall_space::terrain::vertex_index;
use landfall_space::{CELL_SIDE, Position};

use crate::voices::{Listener, SoundSource, Voices};

/// Vertices count up to this many cells away, and less the farther they are.
const REACH_CELLS: i8 = 2;
/// A retail group has about ten sounds, and few groups meet in one spot.
const SOUNDS_MAX: usize = 64;
/// How often the terrain is looked at. A running player takes over a second to cross a cell.
const SAMPLE_INTERVAL_SECONDS: f32 = 0.25;
/// The time that a sound takes to fade in from silence to full volume.
const FADE_SECONDS: f32 = 1.5;
/// So that a damaged table cannot start a sound in every frame.
const INTERVAL_MIN_SECONDS: f32 = 0.5;
/// At this many metres above the ground, its sounds are no longer heard.
const HEIGHT_MAX: f32 = 120.0;

/// One of the region's sounds that the terrain around the listener has.
struct ActiveSound {
    row: u32,
    /// How much of the ground has it, from 0 to 1.
    share: f32,
    /// Follows `share` slowly.
    level: f32,
    /// The seconds until it may next be played.
    wait: Option<f32>,
}

pub(crate) struct AmbientPlayer {
    sounds: ArrayVec<ActiveSound, SOUNDS_MAX>,
    seconds_until_sample: f32,
    rng: fastrand::Rng,
}

impl Default for AmbientPlayer {
    fn default() -> Self {
        Self { sounds: ArrayVec::new(), seconds_until_sample: 0.0, rng: fastrand::Rng::with_seed(0) }
    }
}

impl AmbientPlayer {
    pub fn reset(&mut self) {
        self.sounds.clear();
        self.seconds_until_sample = 0.0;
    }

    pub fn tick(&mut self, listener: &Listener, elapsed: Duration, voices: &mut Voices) {
        let Some(tables) = listener.world.assets.region().map(|region| &region.ambience) else { return };
        let (seconds, fade) = (elapsed.as_secs_f32(), elapsed.as_secs_f32() / FADE_SECONDS);
        self.seconds_until_sample -= seconds;
        if self.seconds_until_sample <= 0.0 {
            self.seconds_until_sample = SAMPLE_INTERVAL_SECONDS;
            self.sample_terrain(listener, tables);
        }
        for active in &mut self.sounds {
            let sound = tables.sounds[active.row as usize];
            let choices = sound.choices.of(&tables.choices);
            active.level += (active.share - active.level).clamp(-fade, fade);
            if sound.chance == 0.0 {
                let Some(choice) = choices.first() else { continue };
                let (source, volume) =
                    (SoundSource::AmbientLoop { row: active.row }, sound.volume * choice.volume * active.level);
                if !voices.set_volume(source, volume) && volume > 0.0 {
                    voices.start(listener, choice.wave, volume, source);
                }
                continue;
            }
            let [shortest, longest] = sound.interval;
            let wait =
                active.wait.get_or_insert_with(|| shortest.lerp(longest, self.rng.f32()).max(INTERVAL_MIN_SECONDS));
            *wait -= seconds;
            if active.wait.take_if(|wait| *wait <= 0.0).is_some()
                && let Some(choice) = self.rng.choice(choices)
                && self.rng.f32() < sound.chance * choice.probability * active.share
            {
                let source = SoundSource::AmbientOnce { pan: self.rng.f32() * 2.0 - 1.0 };
                voices.start(listener, choice.wave, sound.volume * choice.volume, source);
            }
        }
        self.sounds.retain(|active| active.share > 0.0 || active.level > 0.0);
    }

    fn sample_terrain(&mut self, listener: &Listener, tables: &ArchivedAmbience) {
        let eye = listener.camera.eye;
        let nearest = (eye.local / CELL_SIDE).round();
        let span = || (-REACH_CELLS..=REACH_CELLS).map(f32::from);
        let vertices = || span().flat_map(|x| span().map(move |y| (nearest + Vec3::new(x, y, 0.0)) * CELL_SIDE));
        let weight = |vertex: Vec3| {
            (f32::from(REACH_CELLS) + 0.5 - (vertex - eye.local).truncate().length() / CELL_SIDE).max(0.0)
        };
        let total: f32 = vertices().map(weight).sum();

        self.sounds.iter_mut().for_each(|active| active.share = 0.0);
        for vertex in vertices() {
            let Some(at) = Position::outdoors(eye.block(), vertex) else { continue };
            let Some(bucket) = listener.world.buckets.get(at.block()).filter(|bucket| bucket.near.is_some()) else {
                continue;
            };
            let index = vertex_index((at.local.x / CELL_SIDE) as usize, (at.local.y / CELL_SIDE) as usize);
            let lowness = (1.0 - (eye.local.z - bucket.terrain.ground.heights[index]) / HEIGHT_MAX).clamp(0.0, 1.0);
            let share = weight(vertex) / total * lowness;
            for row in tables.at(bucket.terrain.ground.words[index]).range().take(SOUNDS_MAX).map(|row| row as u32) {
                if let Some(active) = self.sounds.iter_mut().find(|active| active.row == row) {
                    active.share += share;
                } else if !self.sounds.is_full() {
                    self.sounds.push(ActiveSound { row, share, level: 0.0, wait: None });
                }
            }
        }
    }
}
