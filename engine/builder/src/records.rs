//! The builder's view of the files, in which a bad record is an absent one.

use std::fmt::Arguments;
use std::sync::{Arc, Mutex, PoisonError};

use landfall_archive::BuildError;
use landfall_dat::records::{LandBlock, Region, SurfaceFlags};
use landfall_dat::{Dats, FileKind, Image, Key, RecordError};
use landfall_space::{BlockId, PaletteId, SurfaceTextureId};
use rustc_hash::FxHashSet;

use crate::Result;

/// Past this many bad records the files are beyond diagnosis by list.
const WARNINGS_MAX: usize = 1000;

pub(crate) struct Records {
    dats: Arc<Dats>,
    /// Locked only to warn. Ids of the cell file overlap those of the others, hence the flag.
    named: Mutex<FxHashSet<(bool, u32)>>,
}

impl Records {
    pub fn new(dats: Arc<Dats>) -> Self {
        Self { dats, named: Mutex::default() }
    }

    /// A record that something refers to. `None` for id 0, and with a warning for one that is missing or damaged.
    pub fn get<K: Key>(&self, key: K) -> Result<Option<K::Record>> {
        self.expected(key, self.dats.get(key))
    }

    /// The map may have holes, so a missing landblock gets no warning.
    pub fn land_block(&self, block: BlockId) -> Result<Option<LandBlock>> {
        self.unless_damaged(self.dats.land_block(block))
    }

    pub fn region(&self) -> Result<Region> {
        self.dats.region().map_err(|error| BuildError::Failed(error.to_string()))
    }

    pub fn image(&self, texture: SurfaceTextureId, flags: SurfaceFlags) -> Result<Option<Image>> {
        self.expected(texture, self.dats.decode_texture(texture, PaletteId::default(), flags))
    }

    /// Names a record and says what is wrong with it, unless it has been named before.
    pub fn warn<K: Key>(&self, key: K, problem: &str) {
        self.warn_once(K::KIND.file(), key.into(), format_args!("{:?} {:08X} {problem}", K::KIND, key.into()));
    }

    fn expected<K: Key, T>(&self, key: K, read: std::result::Result<Option<T>, RecordError>) -> Result<Option<T>> {
        if matches!(read, Ok(None)) && key.into() != 0 {
            self.warn(key, "is missing from the files; it is left out");
        }
        self.unless_damaged(read)
    }

    fn unless_damaged<T>(&self, read: std::result::Result<Option<T>, RecordError>) -> Result<Option<T>> {
        read.or_else(|error| {
            if error.is_transient() {
                return Err(BuildError::Failed(error.to_string()));
            }
            self.warn_once(error.file, error.id, format_args!("{error}; it is left out"));
            Ok(None)
        })
    }

    fn warn_once(&self, file: FileKind, id: u32, message: Arguments) {
        let mut named = self.named.lock().unwrap_or_else(PoisonError::into_inner);
        if named.len() < WARNINGS_MAX && named.insert((file == FileKind::Cell, id)) {
            let last = if named.len() == WARNINGS_MAX { " (no further records will be named)" } else { "" };
            drop(named);
            log::warn!("{message}{last}");
        }
    }
}
