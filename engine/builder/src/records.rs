//! The builder's access to records. A damaged record is named in the log once, and then treated as missing.

use std::fmt::Arguments;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use landfall_archive::BuildError;
use landfall_dat::records::{LandBlock, Region, Scene, Surface, SurfaceFlags};
use landfall_dat::{Dats, FileKind, Image, Key, RecordError, RecordKind};
use landfall_space::{BlockId, PaletteId, SceneId, SurfaceId, SurfaceTextureId};
use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::limits::SCENE_OBJECTS_MAX;
use crate::once_table::{self, OnceTable};

/// No more bad records than this are named, since a longer list would help nobody.
const WARNINGS_MAX: usize = 1000;

/// A value for each record of one type. `None` means that the record is missing or damaged.
pub(crate) type RecordTable<T> = OnceTable<Option<Box<T>>>;

pub(crate) struct Records {
    dats: Arc<Dats>,
    // Small records that most builds read, kept once they are parsed.
    region: OnceLock<Region>,
    surfaces: RecordTable<Surface>,
    scenes: RecordTable<Scene>,
    /// The records that have been warned of, by id and by whether they are in the cell file, whose ids overlap those
    /// of the other files.
    named: Mutex<FxHashSet<(bool, u32)>>,
}

impl Records {
    pub fn new(dats: Arc<Dats>) -> Self {
        Self {
            dats,
            region: OnceLock::new(),
            surfaces: RecordTable::default(),
            scenes: RecordTable::default(),
            named: Mutex::default(),
        }
    }

    /// A record that something refers to. `None` for id 0, and with a warning for one that is missing or damaged.
    pub fn get<K: Key>(&self, key: K) -> Result<Option<K::Record>> {
        self.expected(key, self.dats.get(key))
    }

    /// The map may have holes, so a missing landblock gets no warning.
    pub fn land_block(&self, block: BlockId) -> Result<Option<LandBlock>> {
        self.unless_damaged(self.dats.land_block(block))
    }

    pub fn region(&self) -> Result<&Region> {
        once_table::get_or_try(&self.region, || {
            self.dats.region().map_err(|error| BuildError::Failed(error.to_string()))
        })
    }

    pub fn surface(&self, id: SurfaceId) -> Result<Option<&Surface>> {
        self.cached(&self.surfaces, id, || self.get(id))
    }

    pub fn scene(&self, id: SceneId) -> Result<Option<&Scene>> {
        self.cached(&self.scenes, id, || {
            let limit = |scene: Scene| Scene { objects: self.at_most(SCENE_OBJECTS_MAX, id, &scene.objects).to_vec() };
            Ok(self.get(id)?.map(limit))
        })
    }

    /// The first `limit` items of a record's list, with a warning if it has more.
    pub fn at_most<'a, T>(&self, limit: usize, record: impl Key, items: &'a [T]) -> &'a [T] {
        if items.len() > limit {
            self.warn(record, &format!("lists {} items; all but {limit} are left out", items.len()));
        }
        &items[..items.len().min(limit)]
    }

    /// The value for `key` in `table`, which `make` computes on first use.
    pub fn cached<'a, K: Key, T>(
        &self,
        table: &'a RecordTable<T>,
        key: K,
        make: impl FnOnce() -> Result<Option<T>>,
    ) -> Result<Option<&'a T>> {
        let id: u32 = key.into();
        // An id of another type would share its slot with a valid one.
        if RecordKind::of(K::KIND.file(), id) != Some(K::KIND) {
            return self.get(key).map(|_| None);
        }
        Ok(table.get_or_try(id as u16, || make().map(|made| made.map(Box::new)))?.as_deref())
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
