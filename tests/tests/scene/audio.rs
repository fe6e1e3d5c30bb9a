use glam::Vec3;
use landfall_archive::{AssetId, AssetKey};
use landfall_audio::SampleStream;
use landfall_dat::RegionKey;
use landfall_space::{CellId, Position, WaveId};
use landfall_world::Sound;

use crate::fixtures::*;

/// Half a second each: 440 Hz in 16 bits, and 220 Hz in 8.
const HIGH: WaveId = WaveId(0x0A00_0105);
const LOW: WaveId = WaveId(0x0A00_0108);
const TENTH: usize = SampleStream::DEFAULT_RATE as usize / 10;

fn scene() -> Scene {
    let mut scene = Scene::new(Files::new());
    [HIGH, LOW].into_iter().for_each(|wave| scene.load(AssetKey::Wave(wave).into()));
    scene
}

fn play(scene: &mut Scene, wave: WaveId, position: Position) {
    scene.audio.tick(&scene.world, &scene.camera, &[Sound { wave, volume: 1.0, position }], FRAME);
}

fn beside_the_eye(scene: &Scene, east: f32) -> Position {
    at(SEA, scene.camera.eye.local + Vec3::X * east)
}

/// The next pairs of left and right samples.
fn listen(scene: &Scene, count: usize) -> Vec<[f32; 2]> {
    let mut pairs = vec![[0.0; 2]; count];
    scene.samples.fill(pairs.as_flattened_mut(), 2);
    pairs
}

fn peaks(pairs: &[[f32; 2]]) -> [f32; 2] {
    [0, 1].map(|ear| pairs.iter().map(|pair| pair[ear].abs()).fold(0.0, f32::max))
}

/// Of a tenth of a second.
fn hertz(pairs: &[[f32; 2]]) -> usize {
    10 * pairs.array_windows().filter(|[a, b]| a[0] < 0.0 && b[0] >= 0.0).count()
}

#[test]
fn a_wave_is_heard_at_its_pitch_and_for_its_length() {
    for (wave, pitch) in [(HIGH, 440), (LOW, 220)] {
        let mut scene = scene();
        let position = beside_the_eye(&scene, 0.0);
        play(&mut scene, wave, position);
        let heard = listen(&scene, 7 * TENTH);
        assert!(hertz(&heard[TENTH..2 * TENTH]).abs_diff(pitch) <= 10);
        assert!(peaks(&heard[4 * TENTH..5 * TENTH])[0] > 0.01 && peaks(&heard[5 * TENTH + 100..]) == [0.0; 2]);
        scene.run(0.7);
        assert_eq!(scene.audio.playing_blocks().count(), 0);
    }
}

#[test]
fn a_volume_above_one_carries_farther_and_is_no_louder() {
    let heard = |east, volume| {
        let mut scene = scene();
        let sound = Sound { wave: HIGH, volume, position: beside_the_eye(&scene, east) };
        scene.audio.tick(&scene.world, &scene.camera, &[sound], FRAME);
        peaks(&listen(&scene, TENTH))[1]
    };
    for (east, gain) in [(4.0, 1.0), (10.0, 1.0), (20.0, 0.25)] {
        assert!((heard(east, 4.0) / heard(4.0, 1.0) - gain).abs() < 1e-3, "at {east} m");
    }
}

#[test]
fn a_sound_is_louder_on_its_side_and_fades_with_distance_and_volume() {
    let heard = |east, volume| {
        let mut scene = scene();
        scene.audio.set_volume(volume);
        let position = beside_the_eye(&scene, east);
        play(&mut scene, HIGH, position);
        peaks(&listen(&scene, TENTH))
    };
    let [left, right] = heard(4.0, 1.0);
    assert!(right > 3.0 * left && left > 0.0);
    assert!((heard(-4.0, 1.0)[0] - right).abs() < 1e-3 && (heard(4.0, 0.5)[1] - right / 2.0).abs() < 1e-3);
    assert!((heard(20.0, 1.0)[1] / right - 0.0625).abs() < 1e-3);
    assert_eq!([heard(90.0, 1.0), heard(4.0, 0.0), heard(4.0, f32::NAN)], [[0.0; 2]; 3]);
}

#[test]
fn a_portal_or_a_detached_block_silences_its_sounds_in_that_frame() {
    let detach: fn(&mut Scene) = |scene| scene.world.buckets.detach_near(SEA);
    for (leave, has_begun) in [(detach, true), (Scene::begin_portal, true), (Scene::begin_portal, false)] {
        let mut scene = scene();
        let position = beside_the_eye(&scene, 0.0);
        play(&mut scene, HIGH, position);
        assert!(!has_begun || peaks(&listen(&scene, TENTH))[0] > 0.01);
        leave(&mut scene);
        play(&mut scene, LOW, position);
        // A fade of 128 samples, under 3 ms, keeps the cut from clicking.
        assert_eq!(peaks(&listen(&scene, TENTH)[if has_begun { 128 } else { 0 }..]), [0.0; 2]);
        assert_eq!(scene.audio.playing_blocks().count(), 0);
    }
}

#[test]
fn of_too_many_sounds_the_loudest_are_kept() {
    let mut scene = scene();
    let (far, near) = (beside_the_eye(&scene, 58.0), beside_the_eye(&scene, 0.0));
    (0..100)
        .for_each(|round| play(&mut scene, if round == 90 { HIGH } else { LOW }, if round == 90 { near } else { far }));
    assert_eq!(scene.audio.playing_blocks().count(), 32);
    // The device has stalled meanwhile, and gets what is still wanted once it has caught up.
    listen(&scene, 1);
    scene.tick(FRAME);
    assert!(hertz(&listen(&scene, TENTH)).abs_diff(440) <= 10);
}

#[test]
fn the_terrain_hums_outdoors_and_is_not_heard_in_a_dungeon() {
    let files = Files::new();
    let mut region = files.sample.region().unwrap();
    region.scene_types.iter_mut().for_each(|scenes| scenes.sound_group = 0);
    region.sound_groups[0].sounds.truncate(1);
    let hum = &mut region.sound_groups[0].sounds[0];
    (hum.min_interval, hum.max_interval) = (2.0, 30.0);
    let mut scene = Scene::new(files.with(RegionKey, region));
    scene.load(AssetId::REGION);
    // It lasts half a second, and starts afresh at its shortest interval.
    let heard = [0.1, 1.0, 1.0, 1.0, 1.0].map(|seconds| {
        scene.run(seconds);
        (hertz(&listen(&scene, 2 * TENTH)[TENTH..]) + 20) / 40 * 40
    });
    assert_eq!(heard, [440, 0, 440, 0, 440]);

    scene.publish(DUNGEON);
    scene.camera.eye = Position { cell: CellId::interior(DUNGEON, 0x100), local: Vec3::Z };
    (0..120).for_each(|_| scene.audio.tick(&scene.world, &scene.camera, [], FRAME));
    assert_eq!(peaks(&listen(&scene, TENTH)[128..]), [0.0; 2]);
    play(&mut scene, HIGH, at(DUNGEON, Vec3::ONE));
    assert_eq!(scene.audio.playing_blocks().count(), 0);
    let here = scene.camera.eye;
    play(&mut scene, HIGH, here);
    assert_eq!(Vec::from_iter(scene.audio.playing_blocks()), [DUNGEON]);
}

#[test]
fn a_headless_run_makes_the_same_choices_as_one_with_a_device() {
    let [mut heard, mut headless] = [(); 2].map(|()| Scene::new(Files::new().with_placed(LAMP, 20)));
    headless.audio = landfall_audio::Audio::headless();
    let [heard, headless] = [&mut heard, &mut headless].map(|scene| {
        let voices = |_| {
            scene.tick(FRAME);
            scene.audio.playing_blocks().count()
        };
        Vec::from_iter((0..600).map(voices))
    });
    assert!(heard == headless && heard.iter().any(|&voices| voices > 1));
}
