//! The settings, with their defaults and ranges.

use super::keys::Keys;
use anyhow::{Result, ensure};
use landfall_profiles::{Profile, limits::PIXELS_PER_SIDE_MAX};
use landfall_space::Radii;
use serde::{Deserialize, Serialize};
use std::{fmt::Display, ops::RangeInclusive, path::PathBuf};

/// Vertical, in degrees.
pub const FIELD_OF_VIEW: RangeInclusive<f64> = 30.0..=110.0;
/// Below this the simulation's fixed steps would no longer keep up with real time.
pub const FRAME_CAP: RangeInclusive<u32> = 10..=1000;
pub const INTERFACE_SCALE: RangeInclusive<f64> = 0.5..=3.0;
pub const MOUSE_SPEED: RangeInclusive<f64> = 0.1..=5.0;
/// In metres behind the head.
pub const CAMERA_DISTANCE: RangeInclusive<f64> = 1.0..=12.0;
/// In metres a second.
pub const FLIGHT_SPEED: RangeInclusive<f64> = 2.0..=200.0;
pub const VOLUME: RangeInclusive<f64> = 0.0..=1.0;
pub const HOUR: RangeInclusive<f64> = 0.0..=24.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Settings {
    pub world: World,
    pub graphics: Graphics,
    pub interface: Interface,
    pub keys: Keys,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct World {
    /// As the player typed it, perhaps with `~`. With none, the client looks for an installed game.
    pub game_folder: Option<PathBuf>,
    /// Holds the sky at this hour. With none, days pass.
    pub hour: Option<f64>,
    pub volume: f64,
    /// Offline, start where the player last was in this world.
    pub resume: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Graphics {
    /// A radius that is not given is the default quality's.
    pub near: Option<u32>,
    pub far: Option<u32>,
    pub window: [u32; 2],
    pub fullscreen: bool,
    pub vsync: bool,
    /// Frames a second.
    pub frame_cap: Option<u32>,
    pub field_of_view: f64,
    pub anti_aliasing: bool,
    pub shadows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Interface {
    pub scale: f64,
    pub mouse_speed: f64,
    pub invert_mouse: bool,
    pub third_person: bool,
    pub camera_distance: f64,
    /// The run key then walks.
    pub always_run: bool,
    pub flight_speed: f64,
    /// Over the heads of those nearby.
    pub names: bool,
    pub performance: bool,
    /// Cleared when the help is first closed.
    pub help_at_start: bool,
}

impl Default for World {
    fn default() -> Self {
        Self { game_folder: None, hour: None, volume: 0.8, resume: true }
    }
}

impl Default for Graphics {
    fn default() -> Self {
        Self {
            near: None,
            far: None,
            window: [1280, 720],
            fullscreen: false,
            vsync: true,
            frame_cap: None,
            field_of_view: 60.0,
            anti_aliasing: false,
            shadows: true,
        }
    }
}

impl Default for Interface {
    fn default() -> Self {
        Self {
            scale: 1.0,
            mouse_speed: 1.0,
            invert_mouse: false,
            third_person: false,
            camera_distance: 4.0,
            always_run: false,
            flight_speed: 30.0,
            names: true,
            performance: false,
            help_at_start: true,
        }
    }
}

impl Graphics {
    pub fn radii(&self) -> Result<Radii> {
        Ok(Profile::default().radii.with(self.near, self.far)?)
    }
}

impl Settings {
    /// Refuses values that the types alone let through.
    pub(super) fn check(&self) -> Result<()> {
        let Self { world, graphics, interface, keys: _ } = self;
        // In "C:\new", TOML reads `\n` as a line break.
        let folder = world.game_folder.as_ref().map(|folder| folder.to_string_lossy()).unwrap_or_default();
        ensure!(!folder.contains(char::is_control), r"a backslash starts an escape here; type \\ or / for each \");
        graphics.radii()?;
        within("hour", world.hour, HOUR)?;
        within("volume", [world.volume], VOLUME)?;
        within("window", graphics.window, 1..=PIXELS_PER_SIDE_MAX)?;
        within("frame_cap", graphics.frame_cap, FRAME_CAP)?;
        within("field_of_view", [graphics.field_of_view], FIELD_OF_VIEW)?;
        within("scale", [interface.scale], INTERFACE_SCALE)?;
        within("camera_distance", [interface.camera_distance], CAMERA_DISTANCE)?;
        within("flight_speed", [interface.flight_speed], FLIGHT_SPEED)?;
        within("mouse_speed", [interface.mouse_speed], MOUSE_SPEED)
    }
}

fn within<T: PartialOrd + Display>(
    key: &str,
    values: impl IntoIterator<Item = T>,
    range: RangeInclusive<T>,
) -> Result<()> {
    for value in values {
        ensure!(range.contains(&value), "`{key}` must be from {} to {}, not {value}", range.start(), range.end());
    }
    Ok(())
}
