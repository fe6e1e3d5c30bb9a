use std::time::Duration;

use glam::Vec3;
use landfall_archive::AssetId;
use landfall_dat::RegionKey;
use landfall_dat::records::{Region, SkyObject};
use landfall_space::GfxObjId;
use landfall_world::{Atmosphere, SkyLayer};

use crate::fixtures::*;

const SUN: GfxObjId = GfxObjId(0x0100_0169);

/// The sample region, with only its clear days unless `change` says otherwise.
fn scene(change: impl FnOnce(&mut Region)) -> Scene {
    let files = Files::new();
    let mut region = files.sample.region().unwrap();
    region.sky.as_mut().unwrap().day_groups.truncate(1);
    change(&mut region);
    let mut scene = Scene::new(files.with(RegionKey, region));
    scene.load(AssetId::REGION);
    scene
}

fn at_time(scene: &mut Scene, time: f32) -> Atmosphere {
    scene.sky.set_time_of_day(time);
    scene.tick(Duration::ZERO);
    *scene.sky.atmosphere()
}

#[test]
fn the_light_is_the_regions_at_a_key_and_runs_evenly_between_keys() {
    let mut scene = scene(|_| ());
    let [dawn, between, morning] = [0.22, 0.31, 0.4].map(|time| at_time(&mut scene, time));
    let (sin, cos) = 64_f32.to_radians().sin_cos();
    assert!(morning.sun_direction.abs_diff_eq(Vec3::new(cos, 0.0, sin), 1e-4));
    assert!(morning.sun_color.abs_diff_eq(Vec3::new(255.0, 248.0, 232.0) / 255.0 * 0.9, 1e-4));
    assert!(morning.ambient.abs_diff_eq(Vec3::new(208.0, 216.0, 255.0) / 255.0 * (0.425 + 0.2 * 0.9), 1e-4));
    assert_eq!((morning.fog_start, morning.fog_end), (300.0, 2400.0));
    assert!(between.fog_color.abs_diff_eq(dawn.fog_color.midpoint(morning.fog_color), 1e-4));
}

#[test]
fn nothing_jumps_in_a_whole_day_or_at_midnight() {
    for mut scene in [scene(|_| ()), scene(|region| region.sky = None)] {
        let day: Vec<_> = (0..=2000).map(|step| at_time(&mut scene, step as f32 / 2000.0)).collect();
        let is_smooth = |[a, b]: &[Atmosphere; 2]| {
            a.sun_direction.distance(b.sun_direction) + a.fog_color.distance(b.fog_color) < 0.03
        };
        assert!(day.array_windows().all(is_smooth));
        assert!(day[1000].sun_color.length() > 3.0 * day[0].sun_color.length());
    }
}

#[test]
fn the_sun_is_in_the_sky_only_between_its_rising_and_setting() {
    let mut scene = scene(|_| ());
    let has_sun = [0.19, 0.21, 0.84, 0.86].map(|time| {
        at_time(&mut scene, time);
        scene.sky.meshes(SkyLayer::Heavens).iter().any(|posed| posed.mesh == SUN)
    });
    assert_eq!(has_sun, [false, true, true, false]);
    at_time(&mut scene, 0.525);
    assert!(scene.sky.meshes(SkyLayer::Heavens)[1].transform.transform_vector3(Vec3::X).abs_diff_eq(Vec3::Z, 1e-3));
}

#[test]
fn game_time_starts_in_the_morning_and_stops_in_a_portal() {
    let mut scene = scene(|_| ());
    scene.tick(Duration::from_secs(720));
    assert_eq!(scene.sky.time_of_day(), 0.5);
    scene.begin_portal();
    scene.tick(Duration::from_secs(720));
    assert!(scene.sky.time_of_day() == 0.5 && scene.sky.meshes(SkyLayer::Heavens).is_empty());
}

#[test]
fn each_day_has_the_weather_that_the_game_gives_it() {
    let mut scene = scene(|region| {
        let days = &mut region.sky.as_mut().unwrap().day_groups;
        *days = vec![days[0].clone(); 20];
        days.iter_mut()
            .zip(0_u8..)
            .for_each(|(day, row)| day.times.iter_mut().for_each(|key| key.fog_start = row.into()));
        region.time.zero_year = 10;
    });
    let groups = [0, 7200].map(|seconds| {
        scene.tick(Duration::from_secs(seconds));
        scene.sky.atmosphere().fog_start.round()
    });
    assert_eq!(groups, [5.0, 13.0], "days 3601 and 3602");
    scene.sky.set_world_time(0.0);
    scene.tick(Duration::ZERO);
    assert_eq!(scene.sky.atmosphere().fog_start.round(), 16.0, "a server's clock starts on day 3600");
}

#[test]
fn weather_follows_the_viewer_and_play_starts_on_a_day_without_it() {
    let mut scene = scene(|region| {
        let days = &mut region.sky.as_mut().unwrap().day_groups;
        *days = vec![days[0].clone(); 20];
        let rain = |properties| SkyObject { model: SUN.into(), properties, ..SkyObject::default() };
        // The kinds of days 3601 and 3600.
        [5, 16].into_iter().for_each(|kind| days[kind].objects.extend([rain(0x4), rain(0xD)]));
        region.time.zero_year = 10;
    });
    let heights = |scene: &mut Scene| {
        scene.tick(Duration::ZERO);
        let of = |layer| Vec::from_iter(scene.sky.meshes(layer).iter().map(|posed| posed.transform.translation.z));
        [SkyLayer::WeatherBehind, SkyLayer::WeatherInFront].map(of)
    };
    assert_eq!(heights(&mut scene), [[0.0; 0]; 2]);
    scene.sky.set_world_time(0.0);
    assert_eq!(heights(&mut scene), [[-120.0], [0.0]]);
}

#[test]
fn a_servers_clock_sets_the_time_of_day_by_the_regions_calendar() {
    let mut scene = scene(|region| (region.time.zero_time, region.time.day_seconds) = (100.0, 1000.0));
    scene.sky.set_world_time(300_000_149.0);
    scene.sky.set_time_of_day(0.9);
    scene.tick(Duration::from_secs(1));
    assert!((scene.sky.time_of_day() - 0.25).abs() < 1e-6, "{}", scene.sky.time_of_day());
}
