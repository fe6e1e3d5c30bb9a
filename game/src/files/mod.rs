//! Opens a world: the player's own files, or the demo.

mod demo;
mod installed;
mod program_id;

pub use demo::write as write_demo;

use crate::{
    cli::WorldArguments,
    error::{Error, OrBadInput, Result},
    folders,
    world_data::WorldData,
};
use landfall_archive::{Cache, ReadOnlyCache};
use landfall_builder::Builder;
use landfall_dat::{Dats, FileKind, records::Region};
use landfall_host::LocalHost;
use landfall_profiles::{NamedPlace, Profile};
use landfall_space::Place;
use program_id::program_id;
use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

/// An open world, with its named places and the folder where its builds are kept.
pub struct WorldFiles {
    located: OpenDats,
    region: Region,
    data: WorldData,
}

/// Open DAT files whose Region record has not been read, so that `inspect dats` can describe a damaged one.
pub struct OpenDats {
    pub dats: Arc<Dats>,
    pub cache_folder: PathBuf,
    origin: Origin,
}

enum Origin {
    Player,
    Demo,
    /// The demo world in a temporary folder, because the cache folder cannot be written to.
    TemporaryDemo {
        _folder: TempDir,
    },
}

/// Whether the player has said which world to play this time.
pub fn is_named(arguments: &WorldArguments) -> bool {
    arguments.demo || arguments.dats.is_some() || installed::named().is_some()
}

fn open_typed(path: &Path) -> Result<Dats> {
    let path = folders::typed_path(path);
    // On Windows, `\"` does not close a quoted argument, which then takes in the rest of the command line.
    if path.to_string_lossy().contains('"') && !path.exists() {
        let remedy = "If the folder's name ended in a backslash before its closing quote, leave that backslash out.";
        return Err(Error::bad_input(format!("{}: this path has a stray quote (\") in it. {remedy}", path.display())));
    }
    Dats::open(path).or_bad_input()
}

impl OpenDats {
    /// The files that `--dats` names, or else the demo world.
    pub fn open(arguments: &WorldArguments) -> Result<Self> {
        let cache_folder = arguments.cache.as_deref().map_or_else(folders::cache, folders::typed_path);
        let (dats, origin) = match &arguments.dats {
            Some(path) => (open_typed(path)?, Origin::Player),
            None => match demo::open(&cache_folder)? {
                (dats, None) => (dats, Origin::Demo),
                (dats, Some(folder)) => (dats, Origin::TemporaryDemo { _folder: folder }),
            },
        };
        if let Some(problem) = dats.warning() {
            log::warn!("{problem} Until then, textures are shown at their lower resolution.");
        }
        Ok(Self { dats: Arc::new(dats), cache_folder, origin })
    }
}

impl WorldFiles {
    /// The world that `--dats` names, or else the demo.
    pub fn open(arguments: &WorldArguments) -> Result<Self> {
        let located = OpenDats::open(arguments)?;
        let region = located.dats.region().map_err(|error| {
            let portal = located.dats.files().find(|file| file.kind() == FileKind::Portal);
            let path = portal.map_or(located.dats.folder(), |file| file.path()).display();
            Error::bad_input(format!("{path}: {error}. Copy it again from a complete installation of the game."))
        })?;
        let data = WorldData::new(&located.dats).or_bad_input()?;
        Ok(Self { located, region, data })
    }

    /// As [`Self::open`], but with no world named it first looks for an installed game. It says which world it took.
    pub fn open_installed(arguments: &WorldArguments, saved: Option<&Path>) -> Result<Self> {
        let dats = arguments.dats.clone().or_else(|| if arguments.demo { None } else { installed::find(saved) });
        let is_fallback = dats.is_none() && !arguments.demo;
        let files = Self::open(&WorldArguments { dats, ..arguments.clone() })?;
        log::info!("Opened {files}.{}", if is_fallback { " To play your own game files, give --dats." } else { "" });
        Ok(files)
    }

    /// As [`Self::open_installed`], but if a folder that was found or saved cannot be opened, it opens the demo: the
    /// player needs a window to choose another folder in. It then also returns a warning for the player.
    pub fn open_to_play(arguments: &WorldArguments, saved: Option<&Path>) -> Result<(Self, Option<String>)> {
        match Self::open_installed(arguments, saved) {
            opened if is_named(arguments) => Ok((opened?, None)),
            Ok(files) => {
                let gone = saved.filter(|saved| !Dats::exist_at(&folders::typed_path(saved))).map(Path::display);
                let text = gone.map(|gone| format!("The game is no longer in {gone}, so this is {files}."));
                Ok((files, text))
            }
            Err(error) => Ok((Self::open(arguments)?, Some(format!("{error} Until then, this is the demo world.")))),
        }
    }

    pub fn dats(&self) -> &Arc<Dats> {
        &self.located.dats
    }

    pub fn is_demo(&self) -> bool {
        !matches!(self.located.origin, Origin::Player)
    }

    pub fn cache_folder(&self) -> &Path {
        &self.located.cache_folder
    }

    /// False if the cache folder was found to be unwritable, which has been logged.
    pub fn has_cache(&self) -> bool {
        !matches!(self.located.origin, Origin::TemporaryDemo { .. })
    }

    /// Serves this world's archives from the cache, and builds those that it lacks.
    pub fn source(&self, profile: &Profile) -> Arc<Cache<Builder>> {
        let key = xxh3_64([self.dats().fingerprint(), program_id()].map(u64::to_le_bytes).as_flattened());
        let limit_bytes = if self.has_cache() { profile.disk_cache_bytes } else { 0 };
        Arc::new(Cache::new(Builder::new(self.dats().clone()), self.cache_folder(), key, limit_bytes))
    }

    /// The host of an offline game that begins at `start`. It finds the walls in what `source` has built.
    pub fn local_host(&self, start: Place, source: &Arc<Cache<Builder>>) -> LocalHost {
        LocalHost::new(self.data.population(), start, Arc::new(ReadOnlyCache(Arc::clone(source))))
    }

    pub fn data(&self) -> &WorldData {
        &self.data
    }

    /// The places that have names in this world.
    pub fn places(&self) -> &[NamedPlace] {
        self.data.places()
    }

    /// Reads a name or any form of coordinates.
    pub fn place(&self, text: &str) -> Result<Place> {
        self.data.find(text).or_bad_input()
    }

    /// The height of the terrain at a place, unless it is indoors or its landblock cannot be read.
    pub fn ground_height(&self, place: &Place) -> Option<f32> {
        let block = (!place.cell.is_indoors()).then(|| place.cell.block())?;
        let land = self.dats().land_block(block).inspect_err(|error| log::warn!("{error}")).ok()??;
        Some(land.heightfield(block, &self.region).height(place.xy))
    }
}

impl fmt::Display for WorldFiles {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_demo() {
            f.write_str("the demo world")
        } else {
            write!(f, "the world in {}", self.dats().folder().display())
        }
    }
}
