//! The region's days, and the sounds of its outdoors.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use landfall_space::ModelId;
use landfall_space::terrain::TerrainWord;
use rkyv::{Archive, Deserialize, Serialize};

use crate::{Column, Damage, Plain, Run, SoundChoice};

/// Times are fractions of a day, from midnight.
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct SkyCycle {
    /// Zero when the region does not say.
    pub day_seconds: Plain<f32>,
    /// The number of the first day of the Region's calendar. A day's number picks the weather.
    pub first_day: Plain<u32>,
    /// The seconds into that day's year at which a server's clock reads zero.
    pub clock_start: Plain<f32>,
    /// The kinds of weather. Empty when the region has no sky.
    pub days: Column<Day>,
    pub objects: Column<SkyObject>,
    pub keys: Column<SkyKey>,
    pub changes: Column<SkyChange>,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Day {
    /// Back to front.
    pub objects: Run,
    /// In order of time.
    pub keys: Run,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SkyObject {
    /// Id 0 draws nothing.
    pub model: ModelId,
    /// When it rises and sets. Equal times mean always.
    pub times: [f32; 2],
    /// Degrees about the north axis at those times.
    pub angles: [f32; 2],
    pub scroll: Vec2,
    pub flags: SkyFlags,
}

bitflags::bitflags! {
    /// The bits are those of the files.
    #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
    #[repr(transparent)]
    pub struct SkyFlags: u32 {
        /// Weather that is drawn over the world, and not behind it.
        const IN_FRONT = 0x1;
        /// Rain or snow around the viewer.
        const WEATHER = 0x4;
        /// Weather that is centred on the viewer. Other weather stands 120 m lower.
        const AT_EYE_LEVEL = 0x8;
    }
}

/// A keyframe: the light at one time of day.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SkyKey {
    pub time: f32,
    /// In degrees.
    pub sun_heading: f32,
    pub sun_pitch: f32,
    /// This and `ambient` are already multiplied by their brightness.
    pub sunlight: Vec3,
    pub ambient: Vec3,
    pub fog_start: f32,
    pub fog_end: f32,
    pub fog_color: Vec3,
    pub changes: Run,
}

impl SkyKey {
    /// The range of a fog that is switched off: far beyond any view, but finite, so that it can be interpolated.
    pub const NO_FOG: [f32; 2] = [10_000.0, 20_000.0];
}

/// A keyframe's change to how one of the day's objects looks.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SkyChange {
    /// An index into the day's objects.
    pub object: u32,
    /// Id 0 keeps the object's own.
    pub model: ModelId,
    /// In degrees.
    pub heading: f32,
    pub opacity: f32,
    /// Replaces the luminosity of its material, unless it is zero.
    pub luminosity: f32,
}

impl ArchivedSkyCycle {
    pub(crate) fn check(&self) -> Result<(), Damage> {
        let fits = |day: &Day| day.objects.fits(&self.objects) && day.keys.fits(&self.keys);
        Damage::unless(
            self.days.iter().all(fits) && self.keys.iter().all(|key| key.changes.fits(&self.changes)),
            "days",
        )
    }
}

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Ambience {
    /// For terrain type `t` and scenery selector `s`, row `t * 32 + s` is a run of `sounds`. A missing row means
    /// no sounds.
    pub by_terrain: Column<Run>,
    pub sounds: Column<AmbientSound>,
    pub choices: Column<SoundChoice>,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct AmbientSound {
    pub choices: Run,
    pub volume: f32,
    /// The chance that it is played when its interval has passed. Zero marks a continuous sound.
    pub chance: f32,
    /// The shortest and the longest, in seconds.
    pub interval: [f32; 2],
}

impl ArchivedAmbience {
    /// The rows of `sounds` that come from a terrain vertex.
    pub fn at(&self, word: TerrainWord) -> Run {
        let row = usize::from(word.terrain_type()) * 32 + usize::from(word.scenery());
        self.by_terrain.get(row).copied().unwrap_or_default()
    }

    pub(crate) fn check(&self) -> Result<(), Damage> {
        Damage::unless(self.by_terrain.iter().all(|run| run.fits(&self.sounds)), "ambient sounds")?;
        Damage::unless(self.sounds.iter().all(|sound| sound.choices.fits(&self.choices)), "ambient waves")
    }
}
