//! Ambient sound: each terrain vertex around the listener contributes the sounds of its terrain type.

use std::ops::RangeInclusive;
use std::time::Duration;

use arrayvec::ArrayVec;
use glam::{FloatExt, Vec2, Vec3};
use landfall_archive::{ArchivedAmbience, Run};
use landfall_space::terrain::vertex_index;
use landfall_space::{CELL_SIDE, Position};

use crate::voices::{Listener, SoundSource, Voices};

/// A vertex counts in full within the first distance, and less by the square of its distance out to the second.
const FULL_WEIGHT_METRES: f32 = 20.0;
const REACH_METRES: f32 = 120.0;
/// How far from the listener a sound is placed.
const PLACED_METRES: RangeInclusive<f32> = 4.0..=130.0;
/// A retail group has about ten sounds, and few groups meet in one spot.
const GROUPS_MAX: usize = 16;
const SOUNDS_MAX: usize = 128;
/// How often the terrain is looked at. A running player takes over a second to cross a cell.
const SAMPLE_INTERVAL_SECONDS: f32 = 0.25;
/// So that a damaged table cannot start a sound in every frame.
const INTERVAL_MIN_SECONDS: f32 = 0.5;
/// At this many metres above the ground, its sounds are no longer heard.
const HEIGHT_MAX: f32 = 120.0;

/// The terrain around the listener that has one group of the region's sounds.
#[derive(Clone, Copy)]
struct Patch {
    sounds: Run,
    /// How much of the ground it is, from 0 to 1.
    share: f32,
    /// From the listener to one of its vertices, chosen at random by their weights.
    towards: Vec2,
}

struct ActiveSound {
    row: u32,
    patch: Patch,
    /// The seconds until it may next be played.
    wait: f32,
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
        let (seconds, rng) = (elapsed.as_secs_f32(), &mut self.rng);
        self.seconds_until_sample -= seconds;
        if self.seconds_until_sample <= 0.0 {
            self.seconds_until_sample = SAMPLE_INTERVAL_SECONDS;
            let earlier = self.sounds.take();
            for patch in patches_around(listener, tables, rng) {
                for row in patch.sounds.range().take(self.sounds.remaining_capacity()).map(|row| row as u32) {
                    let first_wait = || if is_continuous(tables, row) { 0.0 } else { interval(tables, row, rng) };
                    let wait = earlier.iter().find(|it| it.row == row).map(|it| it.wait).unwrap_or_else(first_wait);
                    self.sounds.push(ActiveSound { row, patch, wait });
                }
            }
        }
        for ActiveSound { row, patch, wait } in &mut self.sounds {
            *wait -= seconds;
            if *wait > 0.0 {
                continue;
            }
            *wait = (*wait + interval(tables, *row, rng)).max(0.0);
            let sound = tables.sounds[*row as usize];
            let Some(choice) = rng.choice(sound.choices.of(&tables.choices)) else { continue };
            let volume = sound.volume * choice.volume;
            if is_continuous(tables, *row) {
                voices.start(listener, choice.wave, volume * patch.share, SoundSource::Everywhere);
            } else if rng.f32() < sound.chance * choice.probability * patch.share
                && let Some(position) = place(listener.camera.eye, patch.towards, rng)
            {
                voices.start(listener, choice.wave, volume, SoundSource::Point(position));
            }
        }
    }
}

fn is_continuous(tables: &ArchivedAmbience, row: u32) -> bool {
    tables.sounds[row as usize].chance == 0.0
}

/// The seconds to a sound's next turn. A continuous one is not looped, but started afresh at its shortest interval.
fn interval(tables: &ArchivedAmbience, row: u32, rng: &mut fastrand::Rng) -> f32 {
    let [shortest, longest] = tables.sounds[row as usize].interval;
    shortest.lerp(longest, if is_continuous(tables, row) { 0.0 } else { rng.f32() }).max(INTERVAL_MIN_SECONDS)
}

/// A point level with the eye, somewhere in the square around the vertex that `towards` leads to.
fn place(eye: Position, towards: Vec2, rng: &mut fastrand::Rng) -> Option<Position> {
    let (direction, distance) = (towards + (Vec2::new(rng.f32(), rng.f32()) - 0.5) * CELL_SIDE).normalize_and_length();
    let offset = direction * distance.clamp(*PLACED_METRES.start(), *PLACED_METRES.end());
    Position::outdoors(eye.block(), eye.local + offset.extend(0.0))
}

fn patches_around(
    listener: &Listener,
    tables: &ArchivedAmbience,
    rng: &mut fastrand::Rng,
) -> ArrayVec<Patch, GROUPS_MAX> {
    const REACH_CELLS: i8 = (REACH_METRES / CELL_SIDE) as i8;
    let (eye, mut patches, mut total) = (listener.camera.eye, ArrayVec::<Patch, GROUPS_MAX>::new(), 0.0);
    let (nearest, span) = ((eye.local / CELL_SIDE).round(), || (-REACH_CELLS..=REACH_CELLS).map(f32::from));
    for vertex in span().flat_map(|x| span().map(move |y| (nearest + Vec3::new(x, y, 0.0)) * CELL_SIDE)) {
        let towards = (vertex - eye.local).truncate();
        if towards.length_squared() > REACH_METRES * REACH_METRES {
            continue;
        }
        let weight = (FULL_WEIGHT_METRES * FULL_WEIGHT_METRES / towards.length_squared()).min(1.0);
        total += weight;
        let Some(at) = Position::outdoors(eye.block(), vertex) else { continue };
        let Some(bucket) = listener.world.buckets.get(at.block()).filter(|it| it.near.is_some()) else { continue };
        let index = vertex_index((at.local.x / CELL_SIDE) as usize, (at.local.y / CELL_SIDE) as usize);
        let lowness = (1.0 - (eye.local.z - bucket.terrain.ground.heights[index]) / HEIGHT_MAX).clamp(0.0, 1.0);
        let (sounds, share) = (tables.at(bucket.terrain.ground.words[index]), weight * lowness);
        if let Some(patch) = patches.iter_mut().find(|patch| patch.sounds == sounds) {
            patch.share += share;
            patch.towards = if rng.f32() * patch.share < share { towards } else { patch.towards };
        } else if share > 0.0 && sounds.len > 0 {
            _ = patches.try_push(Patch { sounds, share, towards });
        }
    }
    patches.iter_mut().for_each(|patch| patch.share /= total);
    patches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sound_is_placed_towards_its_terrain_and_neither_too_near_nor_too_far() {
        let eye = Position::outdoors("8080".parse().unwrap(), Vec3::splat(96.0)).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut offsets = |towards| {
            Vec::from_iter(
                (0..500).map(|_| place(eye, towards, &mut rng).unwrap().relative_to(eye.block()) - eye.local),
            )
        };
        let (underfoot, far_east) = (offsets(Vec2::ZERO), offsets(Vec2::X * 120.0));
        let nearest = underfoot.iter().map(|offset| offset.length()).fold(f32::MAX, f32::min);
        let farthest = far_east.iter().map(|offset| offset.length()).fold(0.0, f32::max);
        assert!((nearest - 4.0).abs() < 0.001 && (farthest - 130.0).abs() < 0.001, "{nearest} to {farthest}");
        assert!(far_east.iter().all(|offset| offset.x > 100.0));
    }
}
