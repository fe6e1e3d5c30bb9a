//! How much of the world is loaded, and how much of a frame loading may take.

use crate::{
    numbers::{Integer, within},
    text_file::{FileError, TextFile},
};
use landfall_space::Radii;
use serde::{Deserialize, Deserializer};
use std::{fmt, path::Path, str::FromStr, time::Duration};
use toml::Spanned;

/// A name that is none of the presets.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a quality: choose low, medium, high or ultra")]
pub struct UnknownQuality(String);

/// A preset of radii. The budget is the same for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Quality {
    Low,
    Medium,
    High,
    Ultra,
}

impl Quality {
    pub const ALL: [Self; 4] = [Self::Low, Self::Medium, Self::High, Self::Ultra];

    pub fn name(self) -> &'static str {
        self.preset().0
    }

    pub fn radii(self) -> Radii {
        let (name, text) = self.preset();
        Profile::BLANK.with(&TextFile::new(name, text)).expect("the presets are valid").radii
    }

    fn preset(self) -> (&'static str, &'static str) {
        match self {
            Self::Low => ("low", include_str!("../quality/low.toml")),
            Self::Medium => ("medium", include_str!("../quality/medium.toml")),
            Self::High => ("high", include_str!("../quality/high.toml")),
            Self::Ultra => ("ultra", include_str!("../quality/ultra.toml")),
        }
    }
}

impl fmt::Display for Quality {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Quality {
    type Err = UnknownQuality;

    fn from_str(name: &str) -> Result<Self, UnknownQuality> {
        let known = Self::ALL.into_iter().find(|quality| quality.name().eq_ignore_ascii_case(name.trim()));
        known.ok_or_else(|| UnknownQuality(name.to_owned()))
    }
}

impl TryFrom<String> for Quality {
    type Error = UnknownQuality;

    fn try_from(name: String) -> Result<Self, UnknownQuality> {
        name.parse()
    }
}

/// What streaming may spend in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// The time for all streaming, uploads and frees included.
    pub frame_time: Duration,
    pub upload_bytes: u64,
    pub adopt_bytes: u64,
    /// A step that takes longer is an overrun.
    pub step_ceiling: Duration,
    /// The `destination` lane's share while a reveal is pending.
    pub destination_percent: u32,
    pub retire_percent: u32,
    pub near_percent: u32,
    pub far_percent: u32,
}

/// Everything that tunes streaming. `Profile::default()` is `default.toml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    pub radii: Radii,
    pub budget: Budget,
    /// The tunnel shows for at least this long, however soon the destination is ready.
    pub tunnel_minimum: Duration,
    pub disk_cache_bytes: u64,
    /// Assets that no landblock uses stay in memory until they take this much.
    pub unreferenced_asset_bytes: u64,
    /// The cap on the GPU memory that holds the world.
    pub gpu_bytes: u64,
}

impl Default for Profile {
    fn default() -> Self {
        let defaults = TextFile::new("default.toml", include_str!("../default.toml"));
        Self::BLANK.with(&defaults).expect("the defaults are valid")
    }
}

impl Profile {
    /// The starting point for the built-in files, which between them set every value.
    const BLANK: Self = Self {
        radii: Radii { near: 0, far: 0 },
        budget: Budget {
            frame_time: Duration::ZERO,
            upload_bytes: 0,
            adopt_bytes: 0,
            step_ceiling: Duration::ZERO,
            destination_percent: 0,
            retire_percent: 0,
            near_percent: 0,
            far_percent: 0,
        },
        tunnel_minimum: Duration::ZERO,
        disk_cache_bytes: 0,
        unreferenced_asset_bytes: 0,
        gpu_bytes: 0,
    };

    /// The defaults, with the radii of `quality`.
    pub fn preset(quality: Quality) -> Self {
        Self { radii: quality.radii(), ..Self::default() }
    }

    pub fn load(path: &Path) -> Result<Self, FileError> {
        Self::from_file(&TextFile::read(path)?)
    }

    /// Keys that the file leaves out keep their defaults.
    pub fn from_file(file: &TextFile) -> Result<Self, FileError> {
        Self::default().with(file)
    }

    /// The text of a file that gives this profile.
    pub fn to_toml(&self) -> String {
        let Self {
            radii: Radii { near, far },
            budget,
            tunnel_minimum,
            disk_cache_bytes,
            unreferenced_asset_bytes,
            gpu_bytes,
        } = self;
        let Budget {
            frame_time,
            upload_bytes,
            adopt_bytes,
            step_ceiling,
            destination_percent,
            retire_percent,
            near_percent,
            far_percent,
        } = budget;
        let [frame_us, step_ceiling_us] = [frame_time, step_ceiling].map(Duration::as_micros);
        let [upload_mib, adopt_mib, disk_cache_mib, unreferenced_assets_mib, gpu_mib] =
            [upload_bytes, adopt_bytes, disk_cache_bytes, unreferenced_asset_bytes, gpu_bytes].map(|bytes| bytes >> 20);
        let tunnel_minimum_seconds = tunnel_minimum.as_secs_f64();
        format!(
            "[radii]\nnear = {near}\nfar = {far}\n\
            [budget]\nframe_us = {frame_us}\nupload_mib = {upload_mib}\nadopt_mib = {adopt_mib}\n\
            step_ceiling_us = {step_ceiling_us}\ndestination_percent = {destination_percent}\n\
            retire_percent = {retire_percent}\nnear_percent = {near_percent}\nfar_percent = {far_percent}\n\
            [portal]\ntunnel_minimum_seconds = {tunnel_minimum_seconds:?}\n\
            [memory]\ndisk_cache_mib = {disk_cache_mib}\nunreferenced_assets_mib = {unreferenced_assets_mib}\n\
            gpu_mib = {gpu_mib}\n"
        )
    }

    fn with(mut self, file: &TextFile) -> Result<Self, FileError> {
        let ProfileFile { quality, radii, budget, portal, memory } = file.toml()?;
        set(&mut self.radii, quality.map(Quality::radii));
        if let Some(radii) = radii {
            let RadiiFile { near, far } = radii.get_ref();
            let changed = self.radii.with(near.map(|near| near.0), far.map(|far| far.0));
            self.radii = changed.map_err(|error| file.error_at(radii.span(), error))?;
        }
        if let Some(budget) = budget {
            self.budget.change(budget.get_ref()).map_err(|cause| file.error_at(budget.span(), cause))?;
        }
        set(&mut self.tunnel_minimum, portal.tunnel_minimum_seconds);
        set(&mut self.disk_cache_bytes, memory.disk_cache_mib.map(mebibytes));
        set(&mut self.unreferenced_asset_bytes, memory.unreferenced_assets_mib.map(mebibytes));
        set(&mut self.gpu_bytes, memory.gpu_mib.map(mebibytes));
        Ok(self)
    }
}

impl Budget {
    fn change(&mut self, file: &BudgetFile) -> Result<(), String> {
        let microseconds = |count: Microseconds| Duration::from_micros(count.0.into());
        set(&mut self.frame_time, file.frame_us.map(microseconds));
        set(&mut self.step_ceiling, file.step_ceiling_us.map(microseconds));
        set(&mut self.upload_bytes, file.upload_mib.map(mebibytes));
        set(&mut self.adopt_bytes, file.adopt_mib.map(mebibytes));
        set(&mut self.destination_percent, file.destination_percent.map(|share| share.0));
        set(&mut self.retire_percent, file.retire_percent.map(|share| share.0));
        set(&mut self.near_percent, file.near_percent.map(|share| share.0));
        set(&mut self.far_percent, file.far_percent.map(|share| share.0));
        match self.destination_percent + self.retire_percent + self.near_percent + self.far_percent {
            ..=100 => Ok(()),
            total => Err(format!("the four lanes' shares add up to {total}%, and may not pass 100%")),
        }
    }
}

fn set<T>(setting: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *setting = value;
    }
}

fn mebibytes<const MIN: u32, const MAX: u32>(count: Integer<MIN, MAX>) -> u64 {
    u64::from(count.0) << 20
}

/// At most a second, which in effect turns the budget off.
type Microseconds = Integer<1, 1_000_000>;
/// Each of the four lanes needs at least 1%, or it might never run.
type Percent = Integer<1, 97>;
/// Bounded because staging memory for several frames is allocated at startup.
type MebibytesPerFrame = Integer<1, 256>;
/// Up to a tebibyte.
type Mebibytes = Integer<0, { 1 << 20 }>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProfileFile {
    quality: Option<Quality>,
    radii: Option<Spanned<RadiiFile>>,
    budget: Option<Spanned<BudgetFile>>,
    #[serde(default)]
    portal: PortalFile,
    #[serde(default)]
    memory: MemoryFile,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct RadiiFile {
    near: Option<Integer<0, { Radii::NEAR_MAX }>>,
    far: Option<Integer<0, { Radii::FAR_MAX }>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct BudgetFile {
    frame_us: Option<Microseconds>,
    upload_mib: Option<MebibytesPerFrame>,
    adopt_mib: Option<MebibytesPerFrame>,
    step_ceiling_us: Option<Microseconds>,
    destination_percent: Option<Percent>,
    retire_percent: Option<Percent>,
    near_percent: Option<Percent>,
    far_percent: Option<Percent>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct PortalFile {
    #[serde(default, deserialize_with = "tunnel_minimum")]
    tunnel_minimum_seconds: Option<Duration>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct MemoryFile {
    disk_cache_mib: Option<Mebibytes>,
    unreferenced_assets_mib: Option<Mebibytes>,
    /// Less would not hold the pages that every frame binds.
    gpu_mib: Option<Integer<128, { 1 << 20 }>>,
}

fn tunnel_minimum<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    // After five seconds the tunnel tells the player that something is slow.
    within(deserializer, "the tunnel's minimum", 0.0..=5.0).map(|seconds| Some(Duration::from_secs_f64(seconds)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Profile, FileError> {
        Profile::default().with(&TextFile::new("mine.toml", text))
    }

    #[test]
    fn a_profiles_text_gives_it_back() {
        let text = "quality = 'low'\n[budget]\nframe_us = 777\nupload_mib = 3\nadopt_mib = 5\nfar_percent = 1\n\
            [portal]\ntunnel_minimum_seconds = 0.1\n[memory]\ndisk_cache_mib = 0";
        let profile = parse(text).unwrap();
        assert_eq!(Profile::BLANK.with(&TextFile::new("copy", &profile.to_toml())).unwrap(), profile);
    }

    #[test]
    fn the_presets_differ_only_in_their_radii() {
        let radii = Quality::ALL.map(|quality| Profile::preset(quality).radii).map(|radii| (radii.near, radii.far));
        assert_eq!(radii, [(2, 5), (3, 8), (4, 12), (5, 15)]);
        let profile = Profile::default();
        assert_eq!(profile, Profile::preset(Quality::High));
        let budget = Budget {
            frame_time: Duration::from_millis(2),
            upload_bytes: 8 << 20,
            adopt_bytes: 8 << 20,
            step_ceiling: Duration::from_micros(250),
            destination_percent: 75,
            retire_percent: 15,
            near_percent: 5,
            far_percent: 5,
        };
        assert_eq!((profile.budget, profile.tunnel_minimum), (budget, Duration::from_millis(500)));
        assert_eq!((profile.disk_cache_bytes, profile.unreferenced_asset_bytes), (4 << 30, 128 << 20));
        assert_eq!(
            [profile, parse("memory.gpu_mib = 300").unwrap()].map(|profile| profile.gpu_bytes),
            [1 << 30, 300 << 20]
        );
    }

    #[test]
    fn a_file_saved_on_windows_changes_only_what_it_names() {
        let mut expected = Profile::preset(Quality::Low);
        expected.radii.far = 9;
        expected.budget.frame_time = Duration::from_millis(1);
        let text = "\u{feff}version = 1\r\nquality = \"Low\"\r\nradii.far = 9\r\n[budget]\r\nframe_us = 1000\r\n";
        assert_eq!(parse(text), Ok(expected));
        assert_eq!(parse(""), Ok(Profile::default()));
    }

    #[test]
    fn a_radius_that_is_not_given_moves_to_keep_near_inside_far() {
        let high = Quality::High.radii();
        assert_eq!(high.with(Some(14), None), Radii::new(14, 14));
        assert_eq!(high.with(None, Some(2)), Radii::new(2, 2));
        assert_eq!(high.with(Some(3), Some(2)), Err(landfall_space::RadiiError::NearBeyondFar { near: 3, far: 2 }));
    }

    #[test]
    fn a_bad_value_is_refused_with_its_line() {
        for (text, line, cause) in [
            ("\n[budget]\nframe_ms = 2", 3, "unknown field `frame_ms`"),
            ("[radii]\n\nfar = 49", 3, "from 0 to 48"),
            ("[radii]\nnear = 1.5", 2, "whole"),
            ("[radii]\nnear = '3'", 2, "expected a number"),
            ("\n[radii]\nnear = 9\nfar = 8", 2, "larger than the Far radius"),
            ("[budget]\nframe_us = -1", 2, "not -1"),
            ("[budget]\nnear_percent = 20", 1, "115%"),
            ("[portal]\ntunnel_minimum_seconds = nan", 2, "not NaN"),
            ("quality = \"best\"", 1, "`best` is not a quality"),
            ("version = '1'", 1, "without quotes"),
            ("shadows = true\nversion = 2", 2, "version = 1"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.line() == Some(line) && error.to_string().contains(cause), "{text:?} gave: {error}");
        }
    }
}
