//! What the client remembers between runs: settings and bookmarks.

mod bookmarks;
mod keys;
mod merge;
mod store;

pub use bookmarks::Bookmarks;
pub use keys::{Action, Key, Keys};
pub use store::{Store, Stored};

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
pub const VOLUME: RangeInclusive<f64> = 0.0..=1.0;
pub const HOUR: RangeInclusive<f64> = 0.0..=24.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub world: World,
    pub graphics: Graphics,
    pub interface: Interface,
    pub keys: Keys,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct World {
    /// With none, the client looks for an installed game.
    pub game_folder: Option<PathBuf>,
    /// Holds the sky at this hour. With none, days pass.
    pub hour: Option<f64>,
    pub volume: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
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
#[serde(default, deny_unknown_fields)]
pub struct Interface {
    pub scale: f64,
    pub mouse_speed: f64,
    pub invert_mouse: bool,
    pub third_person: bool,
    pub performance: bool,
    /// Cleared when the help is first closed.
    pub help_at_start: bool,
}

impl Default for World {
    fn default() -> Self {
        Self { game_folder: None, hour: None, volume: 0.8 }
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

impl Stored for Settings {
    const FILE_NAME: &str = "settings.toml";

    fn with_changes(self, before: &Self, after: &Self) -> Self {
        merge::with_changes(&self, before, after)
    }

    fn check(&self) -> Result<()> {
        let Self { world, graphics, interface, keys: _ } = self;
        graphics.radii()?;
        within("hour", world.hour, HOUR)?;
        within("volume", [world.volume], VOLUME)?;
        within("window", graphics.window, 1..=PIXELS_PER_SIDE_MAX)?;
        within("frame_cap", graphics.frame_cap, FRAME_CAP)?;
        within("field_of_view", [graphics.field_of_view], FIELD_OF_VIEW)?;
        within("scale", [interface.scale], INTERFACE_SCALE)?;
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

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;
    use tempfile::TempDir;

    fn store_with(name: &str, content: impl AsRef<[u8]>) -> (TempDir, Store) {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(name), content).unwrap();
        let store = Store::new(folder.path().to_owned());
        (folder, store)
    }

    #[test]
    fn settings_of_version_1_are_read_and_written_alike() {
        let sample = include_str!("samples/settings-1.toml");
        let (folder, store) = store_with(Settings::FILE_NAME, format!("\u{feff}{}", sample.replace('\n', "\r\n")));
        let (settings, warning) = store.load::<Settings>();
        assert_eq!(warning, None);
        assert_eq!(settings.world.game_folder, Some(r"C:\Turbine\Asheron's Call".into()));
        assert_eq!(
            (settings.graphics.radii().unwrap(), settings.graphics.frame_cap),
            (Radii::new(3, 9).unwrap(), Some(144))
        );
        assert_eq!(settings.keys.key(Action::Forward).to_string(), "Up");

        store.update(&settings, &settings).unwrap();
        let written = fs::read_to_string(folder.path().join(Settings::FILE_NAME)).unwrap();
        assert_eq!(written.parse::<toml::Table>(), sample.parse());
    }

    #[test]
    fn bookmarks_of_version_1_are_read_and_none_replaces_another() {
        let (_folder, store) = store_with(Bookmarks::FILE_NAME, include_str!("samples/bookmarks-1.toml"));
        let cellar = store.load::<Bookmarks>().0.find(" the \"CELLAR\" ").unwrap().place;
        assert_eq!((cellar.cell.0, cellar.height), (0x01D9_0100, Some(0.005)));

        let mut added = Bookmarks::default();
        added.add("home", cellar);
        store.update(&Bookmarks::default(), &added).unwrap();
        let list = store.load::<Bookmarks>().0.list;
        assert_eq!(Vec::from_iter(list.iter().map(|each| &each.name)), ["Home", "The \"cellar\"", "home (2)"]);
        assert_eq!((list[0].place.height, list[2].place.cell), (None, cellar.cell));

        // The client that added it still knows it as "home".
        store.update(&added, &Bookmarks::default()).unwrap();
        assert_eq!(store.load::<Bookmarks>().0.list, list[..2]);
    }

    #[cfg(unix)]
    #[test]
    fn a_folder_whose_name_is_not_text_is_refused_and_costs_no_setting() {
        use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
        let (_folder, store) = store_with(Settings::FILE_NAME, include_str!("samples/settings-1.toml"));
        let (before, mut after) = (store.load::<Settings>().0, store.load::<Settings>().0);
        after.world.game_folder = Some(OsStr::from_bytes(b"caf\xE9").into());
        assert!(format!("{:#}", store.update(&before, &after).unwrap_err()).contains("UTF-8"));
        assert_eq!(store.load(), (before, None));
    }

    #[test]
    fn an_unreadable_file_is_kept_aside_and_its_fault_is_named() {
        let (folder, store) = store_with(Settings::FILE_NAME, "");
        assert_eq!(store.load(), (Settings::default(), None));
        let mut in_use = Settings::default();
        in_use.world.volume = 0.5;
        let large = vec![b'#'; 2 << 20];
        let faults: [(&[u8], &str); 9] = [
            (b"\n[graphics", "line 2"),
            (b"mirrors = true\nversion = 2", "`version = 1` only"),
            (b"graphics.vsinc = true", "vsinc"),
            (b"graphics.field_of_view = nan", "`field_of_view` must be from 30 to 110"),
            (b"graphics.far = 49", "at most 48"),
            (b"keys.forward = \"Hyper\"", "`Hyper` is not a key"),
            (b"keys = { map = \"X\", fly = \"x\" }", "two actions have the key X"),
            (b"# caf\xE9", "not UTF-8"),
            (&large, "limit of 1 MiB"),
        ];
        for (number, (content, cause)) in (1..).zip(faults) {
            fs::write(folder.path().join(Settings::FILE_NAME), content).unwrap();
            let warning = store.update(&in_use, &in_use).unwrap().unwrap();
            let aside = format!("settings.unreadable-{number}.toml");
            assert!(warning.contains(cause) && warning.contains(&aside), "{warning}");
            assert!(fs::read(folder.path().join(aside)).unwrap() == content);
            assert_eq!(store.load::<Settings>().0.world.volume, 0.5);
        }
    }
}
