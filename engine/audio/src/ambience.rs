//! Ambient sound: each terrain vertex around the listener has a say in what is heard.

use std::time::Duration;

use arrayvec::ArrayVec;
use glam::{FloatExt, Vec3};
use landfall_archive::ArchivedAmbience;
use landfall_space::terrain::vertex_index;
use landfall_space::{CELL_SIDE, Position};

use crate::voices::{Listener, Source, Voices};

/// Vertices count up to this many cells away, and less the farther they are.
const REACH_CELLS: i8 = 2;
/// A retail group has about ten sounds, and few groups meet in one spot.
const SOUNDS_MAX: usize = 64;
/// Often enough for a runner, who crosses a cell in over a second.
const SURVEY_SECONDS: f32 = 0.25;
/// From silence to its full share.
const FADE_SECONDS: f32 = 1.5;
/// So that a damaged table cannot start a sound in every frame.
const INTERVAL_MIN_SECONDS: f32 = 0.5;
/// A flier this many metres up hears nothing of the ground.
const CEILING: f32 = 120.0;

/// One of the region's sounds, which belongs around here.
struct Nearby {
    row: u32,
    /// How much of the ground has it, from 0 to 1.
    share: f32,
    /// Follows `share` slowly.
    level: f32,
    /// Until it may next be heard.
    wait: Option<f32>,
}

pub(crate) struct Ambience {
    sounds: ArrayVec<Nearby, SOUNDS_MAX>,
    until_survey: f32,
    dice: fastrand::Rng,
}

impl Default for Ambience {
    fn default() -> Self {
        Self { sounds: ArrayVec::new(), until_survey: 0.0, dice: fastrand::Rng::with_seed(0) }
    }
}

impl Ambience {
    pub fn reset(&mut self) {
        self.sounds.clear();
        self.until_survey = 0.0;
    }

    pub fn tick(&mut self, listener: &Listener, elapsed: Duration, voices: &mut Voices) {
        let Some(tables) = listener.world.assets.region().map(|region| &region.ambience) else { return };
        let (seconds, fade) = (elapsed.as_secs_f32(), elapsed.as_secs_f32() / FADE_SECONDS);
        self.until_survey -= seconds;
        if self.until_survey <= 0.0 {
            self.until_survey = SURVEY_SECONDS;
            self.survey(listener, tables);
        }
        for nearby in &mut self.sounds {
            let sound = tables.sounds[nearby.row as usize];
            let choices = sound.choices.of(&tables.choices);
            nearby.level += (nearby.share - nearby.level).clamp(-fade, fade);
            if sound.chance == 0.0 {
                let Some(choice) = choices.first() else { continue };
                let (source, volume) =
                    (Source::Continuous { row: nearby.row }, sound.volume * choice.volume * nearby.level);
                if !voices.set_volume(source, volume) && volume > 0.0 {
                    voices.start(listener, choice.wave, volume, source);
                }
                continue;
            }
            let [shortest, longest] = sound.interval;
            let wait =
                nearby.wait.get_or_insert_with(|| shortest.lerp(longest, self.dice.f32()).max(INTERVAL_MIN_SECONDS));
            *wait -= seconds;
            if nearby.wait.take_if(|wait| *wait <= 0.0).is_some()
                && let Some(choice) = self.dice.choice(choices)
                && self.dice.f32() < sound.chance * choice.probability * nearby.share
            {
                let source = Source::Passing { pan: self.dice.f32() * 2.0 - 1.0 };
                voices.start(listener, choice.wave, sound.volume * choice.volume, source);
            }
        }
        self.sounds.retain(|nearby| nearby.share > 0.0 || nearby.level > 0.0);
    }

    fn survey(&mut self, listener: &Listener, tables: &ArchivedAmbience) {
        let eye = listener.camera.eye;
        let nearest = (eye.local / CELL_SIDE).round();
        let span = || (-REACH_CELLS..=REACH_CELLS).map(f32::from);
        let vertices = || span().flat_map(|x| span().map(move |y| (nearest + Vec3::new(x, y, 0.0)) * CELL_SIDE));
        let weight = |vertex: Vec3| {
            (f32::from(REACH_CELLS) + 0.5 - (vertex - eye.local).truncate().length() / CELL_SIDE).max(0.0)
        };
        let total: f32 = vertices().map(weight).sum();

        self.sounds.iter_mut().for_each(|nearby| nearby.share = 0.0);
        for vertex in vertices() {
            let Some(at) = Position::outdoors(eye.block(), vertex) else { continue };
            let Some(bucket) = listener.world.buckets.get(at.block()).filter(|bucket| bucket.near.is_some()) else {
                continue;
            };
            let index = vertex_index((at.local.x / CELL_SIDE) as usize, (at.local.y / CELL_SIDE) as usize);
            let lowness = (1.0 - (eye.local.z - bucket.terrain.ground.heights[index]) / CEILING).clamp(0.0, 1.0);
            let share = weight(vertex) / total * lowness;
            for row in tables.at(bucket.terrain.ground.words[index]).range().take(SOUNDS_MAX).map(|row| row as u32) {
                if let Some(nearby) = self.sounds.iter_mut().find(|nearby| nearby.row == row) {
                    nearby.share += share;
                } else if !self.sounds.is_full() {
                    self.sounds.push(Nearby { row, share, level: 0.0, wait: None });
                }
            }
        }
    }
}
