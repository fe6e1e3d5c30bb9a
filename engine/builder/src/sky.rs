//! The region's days, and the sounds of its outdoors.

use glam::Vec3;
use landfall_archive::{
    Ambience, AmbientSound, AssetId, AssetKey, Day, Plain, SkyChange, SkyCycle, SkyFlags, SkyKey, SkyObject,
};
use landfall_dat::records::{self, Color, Region, SkyOverride, SkyTime};
use landfall_space::ModelId;

use crate::error::Result;
use crate::mesh::Meshes;
use crate::numbers::{fraction_or, usable_or};
use crate::records::Records;
use crate::{model, sound};

/// The game counts this many days to a year, whatever its calendar says.
const DAYS_PER_YEAR: u32 = 360;
/// The part of the sun's brightness that adds to the ambient light.
const SCATTERED: f32 = 0.2;
/// There are this many terrain types, and as many scenery selectors.
const SELECTORS: usize = 32;

pub(crate) fn sky_cycle(meshes: &Meshes, region: &Region, needs: &mut Vec<AssetId>) -> Result<SkyCycle> {
    let mut sky_cycle = SkyCycle {
        day_seconds: Plain(usable_or(region.time.day_seconds, 0.0)),
        clock_start: Plain(usable_or(region.time.zero_time as f32, 0.0)),
        first_day: Plain(region.time.zero_year.wrapping_mul(DAYS_PER_YEAR)),
        ..SkyCycle::default()
    };
    for group in region.sky.iter().flat_map(|sky| &sky.day_groups) {
        let mut keys: Vec<_> = group.times.iter().map(|time| key(time, &mut sky_cycle)).collect();
        keys.sort_by(|a, b| a.time.total_cmp(&b.time));
        let objects = sky_cycle.objects.append_run(group.objects.iter().map(object));
        sky_cycle.days.push(Day { objects, keys: sky_cycle.keys.append_run(keys) });
    }

    let mut models: Vec<_> = sky_cycle.objects.iter().map(|object| object.model).collect();
    models.extend(sky_cycle.changes.iter().map(|change| change.model));
    models.sort_unstable();
    models.dedup();
    for id in models.into_iter().filter_map(ModelId::some) {
        if let Some(model) = model::build(meshes, id)? {
            needs.push(AssetKey::Model(id).into());
            needs.extend(model.needs.iter());
        }
    }
    Ok(sky_cycle)
}

fn object(stored: &records::SkyObject) -> SkyObject {
    SkyObject {
        model: stored.model,
        flags: SkyFlags::from_bits_truncate(stored.properties),
        times: [stored.begin_time, stored.end_time].map(|time| fraction_or(time, 0.0)),
        angles: [stored.begin_angle, stored.end_angle].map(|angle| usable_or(angle, 0.0)),
        scroll: stored.texture_velocity.map(|speed| usable_or(speed, 0.0)),
    }
}

fn key(stored: &SkyTime, sky_cycle: &mut SkyCycle) -> SkyKey {
    let rgb = |color: Color| Vec3::from_slice(&color.rgba().map(f32::from)) / 255.0;
    let [sun, ambient] = [stored.sun_brightness, stored.ambient_brightness].map(|value| usable_or(value, 0.0).max(0.0));
    let fog = [stored.fog_start, stored.fog_end].map(|metres| usable_or(metres, 0.0));
    let [fog_start, fog_end] = if stored.fog_mode != 0 && fog[0] < fog[1] { fog } else { SkyKey::NO_FOG };
    SkyKey {
        time: fraction_or(stored.begin, 0.0),
        sun_heading: usable_or(stored.sun_heading, 0.0),
        sun_pitch: usable_or(stored.sun_pitch, 0.0),
        sunlight: rgb(stored.sun_color) * sun,
        ambient: rgb(stored.ambient_color) * (ambient + SCATTERED * sun),
        fog_start,
        fog_end,
        fog_color: rgb(stored.fog_color),
        changes: sky_cycle.changes.append_run(stored.overrides.iter().map(change)),
    }
}

/// A negative percentage means no change, which for both of these is the same as zero.
fn change(stored: &SkyOverride) -> SkyChange {
    SkyChange {
        object: stored.object,
        model: stored.model,
        heading: usable_or(stored.rotation, 0.0),
        opacity: 1.0 - fraction_or(stored.transparency / 100.0, 0.0),
        luminosity: fraction_or(stored.luminosity / 100.0, 0.0),
    }
}

pub(crate) fn ambience(records: &Records, region: &Region, needs: &mut Vec<AssetId>) -> Result<Ambience> {
    let (mut ambience, mut groups) = (Ambience::default(), Vec::new());
    for group in region.sound_groups.iter() {
        let table = records.get(group.table)?;
        let sounds = group.sounds.iter().map(|stored| AmbientSound {
            choices: sound::add_choices(
                sound::entries(table.as_ref(), stored.sound_type),
                &mut ambience.choices,
                needs,
            ),
            volume: usable_or(stored.volume, 0.0).max(0.0),
            chance: fraction_or(stored.base_chance, 1.0),
            interval: [stored.min_interval, stored.max_interval].map(|seconds| usable_or(seconds, 0.0)),
        });
        groups.push(ambience.sounds.append_run(sounds));
    }
    let group = |row: usize| {
        let scene_type = *region.terrain_types.get(row / SELECTORS)?.scene_types.get(row % SELECTORS)?;
        groups.get(region.scene_types.get(scene_type as usize)?.sound_group as usize).copied()
    };
    ambience.by_terrain = (0..SELECTORS * SELECTORS).map(|row| group(row).unwrap_or_default()).collect();
    Ok(ambience)
}
