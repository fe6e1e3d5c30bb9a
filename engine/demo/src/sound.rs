//! Synthesised sound, and which of it is heard where.

use landfall_dat::records::*;
use landfall_space::{ScriptId, SoundTableId, WaveId};

use crate::kit::Library;
use crate::land::Scenery;
use crate::math::{Random, fraction, ramp, sin};

const SAMPLE_RATE: u32 = 22_050;
/// The length of every continuous sound. Their tones make a whole number of cycles in it, so they loop cleanly.
const LOOP_SECONDS: f32 = 4.0;

/// Keys of a character's or a door's sound table.
pub const FOOTSTEPS: [u32; 2] = [0x37, 0x38];
pub const SWOOSH: u32 = 0x1E;
const WOUND: u32 = 0x0C;
const DEATH: u32 = 0x0F;
pub const DOOR_OPENS: u32 = 0x42;
pub const DOOR_SHUTS: u32 = 0x43;

/// Scripts that play a sound for ever where their object stands.
pub struct Loops {
    pub fire: ScriptId,
    pub water: ScriptId,
    pub hum: ScriptId,
    pub creak: ScriptId,
}

fn tone(hertz: f32, time: f32) -> f32 {
    sin(360.0 * fraction(hertz * time))
}

/// Renders `sample`, which is given the time and a sample of white noise.
fn wave(library: &mut Library, seconds: f32, mut sample: impl FnMut(f32, f32) -> f32) -> WaveId {
    let mut random = Random::new(0);
    let samples = (0..(seconds * SAMPLE_RATE as f32) as u32).flat_map(|index| {
        ((sample(index as f32 / SAMPLE_RATE as f32, random.spread(1.0)) * 30_000.0) as i16).to_le_bytes()
    });
    let format = WaveFormat {
        encoding: WaveFormat::PCM,
        channels: 1,
        sample_rate: SAMPLE_RATE,
        bytes_per_second: 2 * SAMPLE_RATE,
        block_align: 2,
        bits_per_sample: 16,
    };
    library.add(0x0A, WaveId, &Wave::new(format, samples.collect()))
}

/// Noise through a low-pass filter that opens and closes once a loop: wind when it is dull, water when it is bright.
fn filtered_noise(library: &mut Library, brightness: f32, swell: f32) -> WaveId {
    let mut filtered = 0.0;
    // Each round fades in as the one before fades out, which hides that it starts up to a frame late.
    const FADE_SECONDS: f32 = 0.5;
    wave(library, LOOP_SECONDS + FADE_SECONDS, |time, noise| {
        let fade = (time.min(LOOP_SECONDS + FADE_SECONDS - time) / FADE_SECONDS).min(1.0).sqrt();
        let strength = 1.0 - swell * (0.5 - 0.5 * tone(1.0 / LOOP_SECONDS, time));
        filtered += (noise - filtered) * brightness * strength;
        0.25 * fade * filtered * strength / brightness.sqrt()
    })
}

/// `notes` short calls, each gliding by `glide` hertz.
fn animal_call(library: &mut Library, hertz: f32, glide: f32, notes: u32, note_seconds: f32) -> WaveId {
    let mut phase = 0.0;
    wave(library, notes as f32 * note_seconds, |time, _| {
        let along = fraction(time / note_seconds);
        phase = fraction(phase + (hertz * (1.0 - 0.1 * time) + glide * along) / SAMPLE_RATE as f32);
        0.3 * (sin(360.0 * phase) + 0.2 * sin(720.0 * phase)) * ramp(0.0, 0.15, along) * ramp(0.75, 0.3, along)
    })
}

/// Wood under strain, for a second.
fn creak(time: f32) -> f32 {
    let rasp = fraction((38.0 + 9.0 * time) * time);
    0.4 * tone(420.0, time) * ramp(0.4, 0.0, rasp) * ramp(0.0, 0.3, time) * ramp(1.1, 0.5, time)
}

/// Something dull that strikes and dies away.
fn thud(library: &mut Library, hertz: f32, seconds: f32) -> WaveId {
    let mut filtered = 0.0;
    wave(library, seconds, |time, noise| {
        filtered += (noise - filtered) * 0.15;
        let left = 1.0 - time / seconds;
        (0.5 * tone(hertz, time) + filtered) * left * left * left * ramp(0.0, 0.003, time)
    })
}

/// Each sound is its key, its wave and its volume.
fn table(library: &mut Library, sounds: impl IntoIterator<Item = (u32, WaveId, f32)>) -> SoundTableId {
    let choice = |(key, wave, volume)| {
        (key, SoundChoices { entries: vec![SoundEntry { wave, priority: 0.2, probability: 1.0, volume }], unknown: 0 })
    };
    library.add(
        0x20,
        SoundTableId,
        &SoundTable { sounds: sounds.into_iter().map(choice).collect(), ..SoundTable::default() },
    )
}

/// A character's sound table for each pitch of voice, in hertz.
pub fn voices<const N: usize>(library: &mut Library, pitches: [f32; N]) -> [SoundTableId; N] {
    let [left, right] = [95.0, 110.0].map(|hertz| thud(library, hertz, 0.09));
    let mut filtered = 0.0;
    let swoosh = wave(library, 0.25, |time, noise| {
        let strength = sin(720.0 * time);
        filtered += (noise - filtered) * 0.4 * strength;
        filtered * strength
    });
    pitches.map(|hertz| {
        let [wound, death] = [0.25, 0.9].map(|seconds| animal_call(library, hertz, -0.4 * hertz, 1, seconds));
        let steps = [(FOOTSTEPS[0], left, 0.15), (FOOTSTEPS[1], right, 0.15)];
        table(library, steps.into_iter().chain([(SWOOSH, swoosh, 0.5), (WOUND, wound, 1.0), (DEATH, death, 1.0)]))
    })
}

pub fn door(library: &mut Library) -> SoundTableId {
    let (opens, shuts) = (wave(library, 1.1, |time, _| creak(time)), thud(library, 70.0, 0.3));
    table(library, [(DOOR_OPENS, opens, 0.6), (DOOR_SHUTS, shuts, 0.8)])
}

pub fn loops(library: &mut Library) -> Loops {
    let (mut roar, mut snap) = (0.0, 0.0);
    let fire = wave(library, LOOP_SECONDS, |_, noise| {
        roar += (noise - roar) * 0.02;
        snap = if noise > 0.9992 { 0.5 } else { snap * 0.985 };
        roar + snap * noise
    });
    let water = filtered_noise(library, 0.5, 0.1);
    let hum = wave(library, LOOP_SECONDS, |time, _| {
        [110.0, 110.5, 165.0, 220.25, 330.0].iter().map(|&hertz| 0.08 * tone(hertz, time)).sum()
    });
    let creak = wave(library, LOOP_SECONDS, |time, _| creak(time));
    let [fire, water, hum, creak] = [fire, water, hum, creak].map(|wave| {
        let script = ScriptId(library.reserve(0x33));
        let play = Effect::SoundTweaked { wave, priority: 0.5, probability: 1.0, volume: 0.5 };
        let steps = vec![step(0.0, play), step(LOOP_SECONDS, Effect::CallScript { script, pause: 0.0 })];
        library.store(script, &PhysicsScript { steps })
    });
    Loops { fire, water, hum, creak }
}

pub fn step(seconds: f32, effect: Effect) -> ScriptStep {
    ScriptStep { start_seconds: seconds.into(), hook: Hook { direction: 0, effect } }
}

/// The Region's groups of ambient sounds, in the order that [`group_of`] assumes.
pub fn ambience(library: &mut Library) -> Vec<SoundGroup> {
    const FIRST_AMBIENT_TYPE: u32 = 0x46;
    let waves = [
        filtered_noise(library, 0.02, 0.5),
        filtered_noise(library, 0.12, 0.85),
        filtered_noise(library, 0.35, 0.15),
        animal_call(library, 2900.0, 1200.0, 4, 0.14),
        animal_call(library, 2300.0, -600.0, 2, 0.4),
        animal_call(library, 1500.0, -500.0, 3, 0.35),
        animal_call(library, 190.0, 60.0, 7, 0.07),
    ];
    let table = table(library, (FIRST_AMBIENT_TYPE..).zip(waves).map(|(key, wave)| (key, wave, 1.0)));
    let [wind, surf, brook, finch, thrush, gull, frog] = std::array::from_fn(|index| AmbientSound {
        sound_type: FIRST_AMBIENT_TYPE + index as u32,
        volume: if index < 3 { 0.4 } else { 1.0 },
        base_chance: if index < 3 { 0.0 } else { 0.7 },
        min_interval: LOOP_SECONDS,
        max_interval: if index < 3 { LOOP_SECONDS } else { 14.0 },
    });
    let groups = [vec![wind], vec![wind, finch], vec![finch, thrush], vec![surf, gull], vec![brook], vec![frog]];
    groups.into_iter().map(|sounds| SoundGroup { table, sounds }).collect()
}

pub fn group_of(scenery: Scenery) -> u32 {
    use Scenery::*;
    match scenery {
        Nothing | SnowPines | Cacti | Boulders | Snags => 0,
        Pasture | Flowers | Wheat | Acacias => 1,
        Oaks | Birches | Pines | Maples | Cherries | Palms => 2,
        Surf => 3,
        Stream => 4,
        Reeds | Willows | Toadstools => 5,
    }
}
