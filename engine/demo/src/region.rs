//! The Region record, which ties terrain, scenery, sound and sky together.

use glam::Vec2;
use landfall_dat::RegionKey;
use landfall_dat::records::*;

use crate::kit::{Library, colour};
use crate::land::{Scenery, height_table};
use crate::math::Random;
use crate::models::flora::Flora;
use crate::paint::ground::{self, GROUNDS};
use crate::paint::rgb;
use crate::{sky, sound};

/// The name in the demo world's Region record.
pub const REGION_NAME: &str = "Landfall Demo";
/// Twenty minutes, so that one visit sees both day and night.
const DAY_SECONDS: f32 = 1200.0;

pub fn store(library: &mut Library, random: &Random, flora: &Flora) {
    let arranging = &mut random.branch("scenes");
    let scene_type = |scenery| SceneType {
        sound_group: sound::group_of(scenery),
        scenes: flora.scenes(scenery, library, arranging),
    };
    let scene_types = Scenery::ALL.map(scene_type).to_vec();
    // Other readers expect all 32 terrain types, each with all 32 selectors.
    let terrain_type = |number| {
        let &(_, name, hex, _) = GROUNDS.iter().find(|ground| ground.0 as u32 == number).unwrap_or(&GROUNDS[0]);
        let scene_types =
            (0..32).map(|selector| if selector < Scenery::ALL.len() as u32 { selector } else { 0 }).collect();
        TerrainType { name: name.into(), map_color: colour(rgb(hex)), scene_types }
    };
    let region = Region {
        number: 1,
        version: 3,
        name: REGION_NAME.into(),
        land: LandDefs::new(height_table()),
        time: calendar(),
        sky: Some(sky::sky(library, &mut random.branch("sky"))),
        sound_groups: sound::ambience(library),
        scene_types,
        terrain_types: (0..32).map(terrain_type).collect(),
        blending: blending(library, &mut random.branch("ground")),
        ..Region::default()
    };
    library.store(RegionKey, &region);
}

fn calendar() -> GameTime {
    let times =
        [(0.0, "Night"), (0.23, "Dawn"), (0.3, "Morning"), (0.5, "Afternoon"), (0.7, "Dusk"), (0.79, "Evening")];
    GameTime {
        // The clock starts in the middle of the morning.
        zero_time: f64::from(0.38 * DAY_SECONDS),
        zero_year: 1,
        day_seconds: DAY_SECONDS,
        days_per_year: 360,
        year_suffix: "after Landfall".into(),
        times_of_day: times
            .map(|(start, name)| TimeOfDay { start, is_night: !(0.2..0.75).contains(&start), name: name.into() })
            .to_vec(),
        weekdays: ["Sailday", "Millday", "Forgeday", "Marketday", "Restday"].map(String::from).to_vec(),
        seasons: (0..)
            .zip(["Spring", "Summer", "Autumn", "Winter"])
            .map(|(index, name)| Season { first_day: 90 * index, name: name.into() })
            .collect(),
    }
}

fn blending(library: &mut Library, random: &mut Random) -> TerrainBlending {
    let textures = GROUNDS.map(|(ground, _, hex, tiling)| TerrainTexture {
        terrain_type: ground as u32,
        texture: library.texture(&ground::texture(ground, rgb(hex), random), PixelFormat::A8R8G8B8),
        tiling,
        max_brightness: 100,
        min_brightness: 100,
        max_saturation: 100,
        min_saturation: 100,
        max_hue: 100,
        min_hue: 100,
        ..TerrainTexture::default()
    });
    let mut map = |code, (reach, softness), distance: fn(Vec2) -> f32| AlphaMap {
        code,
        texture: library.texture(&ground::mask(reach, softness, random, distance), PixelFormat::LANDSCAPE_ALPHA),
    };
    // A mask's top left is its cell's north-west corner. Roads are drawn as wide as the rules make them, 5 m in 24.
    let (terrain, road) = ((0.5, 0.16), (5.0 / 24.0, 0.025));
    let [north_west, west, diagonal] = [8, 9, 10];
    TerrainBlending {
        texture_size: 1024,
        corner_maps: vec![map(north_west, terrain, Vec2::length), map(north_west, terrain, Vec2::element_sum)],
        side_maps: vec![map(west, terrain, |point| point.x)],
        road_maps: vec![
            map(west, road, |point| point.x),
            map(north_west, road, Vec2::element_sum),
            map(diagonal, road, |point| (point.x - point.y).abs()),
        ],
        textures: textures.to_vec(),
    }
}
