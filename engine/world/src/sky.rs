//! The time of day, and the light and sky that go with it.

use std::time::Duration;

use glam::{Affine3A, FloatExt, Quat, Vec3};
use landfall_archive::{ArchivedAsset, ArchivedSkyCycle, AssetKey, Day, Run, SkyChange, SkyFlags, SkyKey, SkyObject};
use landfall_space::{CellId, Heading};

use crate::posed_mesh::PosedMeshes;
use crate::{PosedMesh, World};

/// The clock starts with the sun well up and the whole day ahead.
const MORNING: f64 = 0.4;
/// The length of the retail game's day, for a region that gives none.
const DAY_SECONDS: f32 = 7620.0;
/// A retail day has about a dozen objects.
const MESHES_MAX: usize = 256;

/// How far below the eye weather stands, in metres, unless it is at eye level.
const WEATHER_DEPTH: f32 = 120.0;

/// When a piece of the sky is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkyLayer {
    /// Behind the world, wherever the outdoors is seen.
    Heavens,
    /// Behind the world, while the eye is outdoors.
    WeatherBehind,
    /// In front of the world, while the eye is outdoors.
    WeatherInFront,
}

impl SkyLayer {
    pub const ALL: [Self; 3] = [Self::Heavens, Self::WeatherBehind, Self::WeatherInFront];
}

/// The light outdoors. Colours are display values from 0 to 1, as in the files, with their brightness applied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Atmosphere {
    /// A unit vector towards the sun, or at night the moon.
    pub sun_direction: Vec3,
    pub sun_color: Vec3,
    pub ambient: Vec3,
    /// In metres, as the region asks. The end may lie beyond the loaded terrain.
    pub fog_start: f32,
    pub fog_end: f32,
    /// Also the colour of the sky at the horizon.
    pub fog_color: Vec3,
    /// The colour of the sky overhead, behind the sky's meshes.
    pub zenith: Vec3,
}

impl Atmosphere {
    fn between(before: &SkyKey, after: &SkyKey, blend: f32) -> Self {
        let heading_change = (after.sun_heading - before.sun_heading + 180.0).rem_euclid(360.0) - 180.0;
        let (sin, cos) = libm::sincosf(before.sun_pitch.lerp(after.sun_pitch, blend).to_radians());
        let fog_color = before.fog_color.lerp(after.fog_color, blend);
        Self {
            sun_direction: Heading(before.sun_heading + heading_change * blend).forward() * cos + Vec3::Z * sin,
            sun_color: before.sunlight.lerp(after.sunlight, blend),
            ambient: before.ambient.lerp(after.ambient, blend),
            fog_start: before.fog_start.lerp(after.fog_start, blend),
            fog_end: before.fog_end.lerp(after.fog_end, blend),
            fog_color,
            // The files have no such colour. A clear sky is about as bright as its haze, and much bluer.
            zenith: Vec3::new(0.36, 0.62, 1.1) * (fog_color.element_sum() / 3.0),
        }
    }
}

/// A fine morning.
impl Default for Atmosphere {
    fn default() -> Self {
        let (before, after, blend) = keys_around(&DEFAULT_DAY, MORNING as f32);
        Self::between(before, after, blend)
    }
}

/// The day of a region that has no sky.
const DEFAULT_DAY: [SkyKey; 6] = {
    const fn key(time: f32, sun: [f32; 2], sunlight: [f32; 3], ambient: [f32; 3], fog: [f32; 3]) -> SkyKey {
        SkyKey {
            time,
            sun_heading: sun[0],
            sun_pitch: sun[1],
            sunlight: Vec3::from_array(sunlight),
            ambient: Vec3::from_array(ambient),
            fog_start: 400.0,
            fog_end: 2400.0,
            fog_color: Vec3::from_array(fog),
            changes: Run { start: 0, len: 0 },
        }
    }
    [
        key(0.18, [60.0, 25.0], [0.12, 0.14, 0.22], [0.20, 0.22, 0.34], [0.05, 0.06, 0.12]),
        key(0.27, [90.0, 8.0], [0.80, 0.52, 0.32], [0.38, 0.36, 0.42], [0.86, 0.66, 0.54]),
        key(0.38, [125.0, 42.0], [0.72, 0.68, 0.58], [0.46, 0.49, 0.55], [0.72, 0.81, 0.91]),
        key(0.62, [235.0, 42.0], [0.72, 0.68, 0.58], [0.46, 0.49, 0.55], [0.72, 0.81, 0.91]),
        key(0.75, [270.0, 6.0], [0.82, 0.46, 0.26], [0.38, 0.33, 0.40], [0.86, 0.56, 0.42]),
        key(0.84, [300.0, 25.0], [0.12, 0.14, 0.22], [0.20, 0.22, 0.34], [0.05, 0.06, 0.12]),
    ]
};

/// The time of day and the sky. Offline, time stands still during a teleport.
pub struct Sky {
    /// Since the midnight before the clock started.
    days: f64,
    /// Seconds that have passed, which move the clouds. Setting the time of day does not change it.
    seconds: f64,
    /// A server's clock, in seconds. While there is one, it decides `days`.
    world_time: Option<f64>,
    atmosphere: Atmosphere,
    meshes: [PosedMeshes; SkyLayer::ALL.len()],
}

impl Default for Sky {
    fn default() -> Self {
        Self {
            days: MORNING,
            seconds: 0.0,
            world_time: None,
            atmosphere: Atmosphere::default(),
            meshes: SkyLayer::ALL.map(|_| PosedMeshes::new(MESHES_MAX)),
        }
    }
}

impl Sky {
    /// The fraction of the day that has passed since midnight.
    pub fn time_of_day(&self) -> f32 {
        self.days.fract() as f32
    }

    /// Moves the clock within the present day. It shows from the next tick.
    pub fn set_time_of_day(&mut self, fraction: f32) {
        if fraction.is_finite() {
            self.days = self.days.floor() + f64::from(fraction).rem_euclid(1.0);
        }
    }

    /// From now on the day and its time are those of a server, whose clock reads so many seconds.
    pub fn set_world_time(&mut self, seconds: f64) {
        self.world_time = Some(seconds);
    }

    pub fn tick(&mut self, world: &World, elapsed: Duration) {
        self.meshes.iter_mut().for_each(PosedMeshes::clear);
        self.world_time = self.world_time.map(|seconds| seconds + elapsed.as_secs_f64());
        if !world.buckets.is_revealed() {
            return;
        }
        let sky_cycle = world.assets.region().map(|region| &region.sky_cycle);
        let day_seconds = sky_cycle.map(|sky_cycle| sky_cycle.day_seconds.0).filter(|&seconds| seconds >= 1.0);
        self.seconds += elapsed.as_secs_f64();
        let day_seconds = f64::from(day_seconds.unwrap_or(DAY_SECONDS));
        let clock_start = sky_cycle.map_or(0.0, |sky_cycle| f64::from(sky_cycle.clock_start.0));
        self.days = match self.world_time {
            Some(seconds) => ((seconds + clock_start) / day_seconds).clamp(0.0, u32::MAX.into()),
            None => self.days + elapsed.as_secs_f64() / day_seconds,
        };

        let today = sky_cycle.and_then(|sky_cycle| {
            let first = if self.world_time.is_some() { 0 } else { first_dry_day(sky_cycle) };
            Some((sky_cycle, weather(sky_cycle, first.wrapping_add(self.days as u32))?))
        });
        let keys = today.map(|(sky_cycle, day)| day.keys.of(&sky_cycle.keys)).filter(|keys| !keys.is_empty());
        let (before, after, blend) = keys_around(keys.unwrap_or(&DEFAULT_DAY), self.time_of_day());
        self.atmosphere = Atmosphere::between(before, after, blend);

        let Some((sky_cycle, day)) = today else { return };
        for (row, object) in day.objects.of(&sky_cycle.objects).iter().enumerate() {
            let changes = [before, after].map(|key| {
                let change = key.changes.of(&sky_cycle.changes).iter().find(|change| change.object as usize == row);
                change.copied().unwrap_or(SkyChange { opacity: 1.0, ..SkyChange::default() })
            });
            self.draw(world, object, changes, blend);
        }
    }

    pub fn atmosphere(&self) -> &Atmosphere {
        &self.atmosphere
    }

    /// The pieces of the sky, back to front. Their transforms lead to a space centred on the eye, and their cells mean
    /// nothing.
    pub fn meshes(&self, layer: SkyLayer) -> &[PosedMesh] {
        self.meshes[layer as usize].as_slice()
    }

    fn draw(&mut self, world: &World, object: &SkyObject, [change, next]: [SkyChange; 2], blend: f32) {
        let Some(model) = world.assets.model(change.model.some().unwrap_or(object.model)) else { return };
        let [rise, set] = object.times;
        let span = if set < rise { set - rise + 1.0 } else { set - rise };
        let progress = if span == 0.0 { 0.0 } else { (self.time_of_day() - rise).rem_euclid(1.0) / span };
        if progress > 1.0 {
            return;
        }
        let angle = object.angles[0].lerp(object.angles[1], progress);
        let rotation =
            Affine3A::from_quat(Quat::from_rotation_y(-angle.to_radians()) * Heading(change.heading).to_quat());
        let (layer, depth) = match object.flags {
            flags if !flags.contains(SkyFlags::WEATHER) => (SkyLayer::Heavens, 0.0),
            flags => (
                if flags.contains(SkyFlags::IN_FRONT) { SkyLayer::WeatherInFront } else { SkyLayer::WeatherBehind },
                if flags.contains(SkyFlags::AT_EYE_LEVEL) { 0.0 } else { WEATHER_DEPTH },
            ),
        };
        let placement = Affine3A::from_translation(Vec3::NEG_Z * depth) * rotation;
        for part in model.parts.iter() {
            let mesh = world.assets.get(AssetKey::Mesh(part.mesh).into()).and_then(ArchivedAsset::mesh);
            let own = mesh.and_then(|mesh| mesh.geometry.materials.first()).map_or(0.0, |material| material.luminosity);
            let [from, to] =
                [change.luminosity, next.luminosity].map(|given| if given > 0.0 { given - own } else { 0.0 });
            self.meshes[layer as usize].push(PosedMesh {
                mesh: part.mesh,
                cell: CellId::default(),
                transform: placement * part.resting.affine() * Affine3A::from_scale(part.scale),
                opacity: change.opacity.lerp(next.opacity, blend),
                luminosity: from.lerp(to, blend),
                scroll: (object.scroll.as_dvec2() * self.seconds).fract_gl().as_vec2(),
                is_building: false,
                is_large: false,
            });
        }
    }
}

/// The day on which play starts without a server: the calendar's second, since the game's first is rainy, or else the
/// next in that month without rain.
fn first_dry_day(sky_cycle: &ArchivedSkyCycle) -> u32 {
    let is_weather = |object: &SkyObject| object.flags.contains(SkyFlags::WEATHER);
    let is_dry = |day: Day| !day.objects.of(&sky_cycle.objects).iter().any(is_weather);
    (1..30).find(|&day| weather(sky_cycle, day).is_none_or(is_dry)).unwrap_or(1)
}

/// Chooses the kind of day with the game's own hash.
fn weather(sky_cycle: &ArchivedSkyCycle, days_passed: u32) -> Option<Day> {
    let hash = sky_cycle.first_day.wrapping_add(days_passed).wrapping_mul(0x6A42_FDB2).wrapping_add(0x8ABE_1652);
    sky_cycle.days.get(((u64::from(hash) * sky_cycle.days.len() as u64) >> 32) as usize).copied()
}

/// The keys before and after `time`, wrapping at midnight, and how far it lies between them.
fn keys_around(keys: &[SkyKey], time: f32) -> (&SkyKey, &SkyKey, f32) {
    let next = keys.partition_point(|key| key.time <= time);
    let (before, after) = (&keys[(next + keys.len() - 1) % keys.len()], &keys[next % keys.len()]);
    let span = (after.time - before.time).rem_euclid(1.0);
    (before, after, if span > 0.0 { ((time - before.time).rem_euclid(1.0) / span).min(1.0) } else { 0.0 })
}
