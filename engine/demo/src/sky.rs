//! The sky, and the light and fog of each hour.

use glam::{Vec2, Vec3, vec2, vec3};
use landfall_dat::records::{DayGroup, Sky, SkyObject, SkyOverride, SkyTime};
use landfall_space::ModelId;

use crate::kit::{Corner, Detail, Library, Material, Mesh, SurfaceKind, colour};
use crate::math::{Random, compass};
use crate::paint::{light, rgb};

const RADIUS: f32 = 1000.0;

/// A keyframe. At night the moon stands in for the sun.
struct Keyframe {
    /// A fraction of the day from midnight.
    time: f32,
    /// Heading and pitch.
    bearing: (f32, f32),
    /// Colour and brightness.
    sun: (u32, f32),
    ambient: (u32, f32),
    fog: u32,
    /// From 0 at night to 1 by day.
    daylight: f32,
}

const fn keyframe(
    time: f32,
    bearing: (f32, f32),
    sun: (u32, f32),
    ambient: (u32, f32),
    fog: u32,
    daylight: f32,
) -> Keyframe {
    Keyframe { time, bearing, sun, ambient, fog, daylight }
}

const KEYFRAMES: [Keyframe; 10] = [
    keyframe(0.0, (180.0, 55.0), (0x90A8FF, 0.22), (0x7084D8, 0.26), 0x141C38, 0.0),
    keyframe(0.2, (260.0, 20.0), (0x90A8FF, 0.14), (0x7884D0, 0.28), 0x242A50, 0.03),
    keyframe(0.25, (90.0, 5.0), (0xFF9860, 0.55), (0xB0A0D0, 0.4), 0xE8A888, 0.45),
    keyframe(0.3, (102.0, 18.0), (0xFFD8A0, 0.66), (0xD0D0F0, 0.56), 0xE0D8CC, 0.85),
    keyframe(0.4, (140.0, 40.0), (0xFFEABE, 0.6), (0xDCE2FF, 0.58), 0xC4DCF0, 1.0),
    keyframe(0.5, (200.0, 52.0), (0xFFEEC8, 0.56), (0xDCE2FF, 0.58), 0xC0DCF4, 1.0),
    keyframe(0.62, (240.0, 38.0), (0xFFE4B0, 0.62), (0xDCDEFC, 0.57), 0xC8DCEC, 1.0),
    keyframe(0.7, (258.0, 18.0), (0xFFBC70, 0.8), (0xD0C4E8, 0.48), 0xF0CCA0, 0.8),
    keyframe(0.75, (270.0, 5.0), (0xFF7C48, 0.6), (0xA890D0, 0.38), 0xE08C70, 0.4),
    keyframe(0.8, (100.0, 20.0), (0x90A8FF, 0.14), (0x8080D0, 0.3), 0x302C58, 0.05),
];

/// The inside of a hemisphere that is `height` high. `uv` maps a direction onto the texture.
fn dome(library: &mut Library, material: Material, height: f32, uv: impl Fn(Vec3) -> Vec2) -> ModelId {
    const COLUMNS: usize = 16;
    const ROWS: usize = 8;
    let mut mesh = Mesh::default();
    mesh.sheet(material, COLUMNS, ROWS, |column, row| {
        let along = vec2(column as f32 / COLUMNS as f32, 1.0 - row as f32 / ROWS as f32);
        let latitude = compass(90.0 * along.y);
        let direction = (compass(360.0 * along.x) * latitude.x).extend(latitude.y);
        Corner { position: direction * vec3(RADIUS, RADIUS, height), normal: -direction, uv: uv(direction) }
    });
    library.mesh(&mesh, Detail::Always).into()
}

/// The inside of a tall tube around the viewer, with so many `repeats` of the texture around it.
fn curtain(library: &mut Library, material: Material, repeats: f32) -> ModelId {
    const COLUMNS: usize = 16;
    let mut mesh = Mesh::default();
    mesh.sheet(material, COLUMNS, 1, |column, row| {
        let (around, height) = (column as f32 / COLUMNS as f32, 160.0 * row as f32 - 80.0);
        let outwards = compass(360.0 * around).extend(0.0);
        let uv = vec2(around, -height / 120.0) * repeats;
        Corner { position: outwards * 10.0 + Vec3::Z * height, normal: -outwards, uv }
    });
    library.mesh(&mesh, Detail::Always).into()
}

/// A picture on the eastern horizon.
fn disc(library: &mut Library, material: Material, size: f32) -> ModelId {
    let foot = vec3(0.9 * RADIUS, 0.0, -size / 2.0);
    library.mesh(Mesh::default().picture(material, foot, Vec3::NEG_Y * size, Vec3::Z * size), Detail::Always).into()
}

pub fn sky(library: &mut Library, random: &mut Random) -> Sky {
    let [stars, sun, moon] = [light::stars(random), light::sun(), light::moon(random)]
        .map(|canvas| library.material(SurfaceKind::Glow, canvas));
    let fixed = |model| SkyObject { model, ..SkyObject::default() };
    let crossing = |model, begin_time, end_time| SkyObject {
        begin_time,
        end_time,
        begin_angle: -7.0,
        end_angle: 187.0,
        ..fixed(model)
    };
    let sky_objects = [
        fixed(dome(library, stars, RADIUS, |direction| 2.5 * direction.truncate() / (1.0 + direction.z))),
        crossing(disc(library, sun, 420.0), 0.23, 0.77),
        crossing(disc(library, moon, 170.0), 0.77, 0.23),
    ];
    let day = |(name, cover): (&str, f32)| {
        let clouds = library.material(SurfaceKind::Translucent, light::clouds(cover, random));
        let clouds =
            dome(library, clouds, RADIUS * 0.8, |direction| 0.42 * direction.truncate() / (0.22 + direction.z));
        let clouds = SkyObject { texture_velocity: vec2(0.002, 0.0006), ..fixed(clouds) };
        DayGroup {
            chance: 1.0,
            name: name.into(),
            objects: [&sky_objects[..], &[clouds]].concat(),
            times: KEYFRAMES.iter().map(sky_time).collect(),
        }
    };
    let kinds = [("Fair", 0.42), ("Bright", 0.34), ("Cloudy", 0.52), ("Rainy", 1.8)];
    let [fair, bright, cloudy, overcast] = kinds.map(day);
    let rainy = with_rain(overcast, library, random);
    // In this order, the second day of play is rainy.
    Sky { tick_seconds: 0.8, light_tick_seconds: 15.0, day_groups: vec![bright, cloudy, fair, rainy] }
}

/// Adds two curtains of rain, and dulls the light.
fn with_rain(mut day: DayGroup, library: &mut Library, random: &mut Random) -> DayGroup {
    /// Weather, at eye level and in front of the world.
    const PROPERTIES: u32 = 0x4 | 0x8 | 0x1;
    let drops = library.material(SurfaceKind::Translucent, light::rain(random));
    let first = day.objects.len() as u32;
    day.objects.extend([(23.0, -1.7), (11.0, -1.5)].map(|(repeats, speed)| SkyObject {
        model: curtain(library, drops, repeats),
        texture_velocity: vec2(0.02, speed),
        properties: PROPERTIES,
        ..SkyObject::default()
    }));
    for (time, keyframe) in day.times.iter_mut().zip(&KEYFRAMES) {
        let grey = rgb(0x1A1E2A).lerp(rgb(0x98A2AE), keyframe.daylight);
        (time.fog_start, time.fog_end, time.fog_color) = (40.0, 900.0, colour(grey));
        time.sun_brightness *= 0.2;
        let [stars, sun, moon, clouds] = [0, 1, 2, 3];
        time.overrides = [stars, sun, moon].map(|object| fade(object, 0.0, 0.0)).to_vec();
        let brightness = 0.1 + 0.3 * keyframe.daylight;
        time.overrides.extend([
            fade(clouds, 1.0, 0.1),
            fade(first, 0.3, brightness),
            fade(first + 1, 0.45, brightness),
        ]);
    }
    day
}

fn fade(object: u32, opacity: f32, brightness: f32) -> SkyOverride {
    SkyOverride {
        object,
        transparency: 100.0 * (1.0 - opacity),
        luminosity: 100.0 * brightness,
        max_brightness: 100.0 * brightness,
        ..SkyOverride::default()
    }
}

fn sky_time(keyframe: &Keyframe) -> SkyTime {
    let [stars, clouds] = [0, 3];
    SkyTime {
        begin: keyframe.time,
        sun_brightness: keyframe.sun.1,
        sun_heading: keyframe.bearing.0,
        sun_pitch: keyframe.bearing.1,
        sun_color: colour(rgb(keyframe.sun.0)),
        ambient_brightness: keyframe.ambient.1,
        ambient_color: colour(rgb(keyframe.ambient.0)),
        fog_start: 250.0,
        fog_end: 2400.0,
        fog_color: colour(rgb(keyframe.fog)),
        fog_mode: 1,
        overrides: vec![
            fade(stars, (1.0 - 2.5 * keyframe.daylight).max(0.0), 1.0),
            fade(clouds, 0.3 + 0.55 * keyframe.daylight, 0.55 * keyframe.daylight),
        ],
    }
}
