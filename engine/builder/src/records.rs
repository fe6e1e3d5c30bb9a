//! The builder's access to records. A damaged record is named in a warning, and then treated as missing.

use std::cell::RefCell;
use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use landfall_archive::BuildError;
use landfall_dat::records::{LandBlock, Palette, Region, RenderSurface, Scene, Surface};
use landfall_dat::{Damage, Dats, Key, RecordError, RecordKind};
use landfall_space::{BlockId, PaletteId, SceneId, SurfaceId, SurfaceTextureId};

use crate::error::Result;
use crate::limits::Limited;
use crate::once_table::{self, OnceTable};
use crate::warnings::{WarningKind, WarningSink, Warnings};

/// A value for each record of one type, with the warnings that computing it gave. `None` means that the record is
/// missing or damaged.
pub(crate) type RecordTable<T> = OnceTable<Box<(Option<T>, Warnings)>>;

/// What the [`Records`] of all builds share.
pub(crate) struct SharedRecords {
    dats: Arc<Dats>,
    pub sink: WarningSink,
    // Small records that most builds read, kept once they are parsed.
    region: OnceLock<Region>,
    surfaces: RecordTable<Surface>,
    scenes: RecordTable<Scene>,
}

impl SharedRecords {
    pub fn new(dats: Arc<Dats>, sink: WarningSink) -> Self {
        let (surfaces, scenes) = Default::default();
        Self { dats, sink, region: OnceLock::new(), surfaces, scenes }
    }
}

/// Reads records for one build, and collects that build's warnings.
pub(crate) struct Records<'a> {
    shared: &'a SharedRecords,
    warnings: RefCell<Warnings>,
}

impl<'a> Records<'a> {
    pub fn new(shared: &'a SharedRecords) -> Self {
        Self { shared, warnings: RefCell::default() }
    }

    /// A record that something refers to. `None` for id 0, and with a warning for one that is missing, damaged or past
    /// a limit.
    pub fn get<K: Key<Record: Limited>>(&self, key: K) -> Result<Option<K::Record>> {
        let record = self.expected(key, self.shared.dats.get(key))?;
        Ok(record.filter(|record| record.check_limits().map_err(|limit| self.leave_out(key, limit)).is_ok()))
    }

    /// The map may have holes, so a missing landblock gets no warning.
    pub fn land_block(&self, block: BlockId) -> Result<Option<LandBlock>> {
        self.unless_damaged(self.shared.dats.land_block(block))
    }

    pub fn region(&self) -> Result<&'a Region> {
        once_table::get_or_try(&self.shared.region, || {
            let region = self.shared.dats.region().map_err(|error| BuildError::Failed(error.to_string()))?;
            region.check_limits().map_err(|limit| BuildError::Refused(format!("Region 13000000 {limit}")))?;
            Ok(region)
        })
    }

    pub fn surface(&self, id: SurfaceId) -> Result<Option<&'a Surface>> {
        self.cached(&self.shared.surfaces, id, || self.get(id))
    }

    pub fn scene(&self, id: SceneId) -> Result<Option<&'a Scene>> {
        self.cached(&self.shared.scenes, id, || self.get(id))
    }

    /// What `read` makes of a texture's best image and its palette.
    pub fn image<T>(
        &self,
        texture: SurfaceTextureId,
        read: impl Fn(&RenderSurface, Option<&Palette>) -> std::result::Result<T, Damage>,
    ) -> Result<Option<T>> {
        let passed_over = |error| self.warn_of_damage(&error);
        self.expected(texture, self.shared.dats.read_texture(texture, PaletteId::default(), read, passed_over))
    }

    /// The value for `key` in `table`, which `make` computes on first use. Its warnings become this build's too.
    pub fn cached<K: Key<Record: Limited>, T>(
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
        let (value, warnings) = &**table.get_or_try(id as u16, || {
            let earlier = self.warnings.take();
            let value = make();
            let own = self.warnings.replace(earlier);
            value.map(|value| Box::new((value, own)))
        })?;
        self.warnings.borrow_mut().merge(warnings);
        Ok(value.as_ref())
    }

    /// Names a record, and says what is wrong with it and what is done about that.
    pub fn warn<K: Key>(&self, kind: WarningKind, key: K, problem: impl Display) {
        self.add_warning(kind, format!("{:?} {:08X} {problem}", K::KIND, key.into()));
    }

    /// Warns that a damaged record is left out.
    pub fn leave_out(&self, key: impl Key, problem: impl Display) {
        self.warn(WarningKind::Damaged, key, format_args!("{problem}; it is left out"));
    }

    /// The warnings so far, to be stored in the build.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take().into_vec()
    }

    fn expected<K: Key, T>(&self, key: K, read: std::result::Result<Option<T>, RecordError>) -> Result<Option<T>> {
        if matches!(read, Ok(None)) && key.into() != 0 {
            self.warn(WarningKind::Missing, key, "is missing from the files; it is left out");
        }
        self.unless_damaged(read)
    }

    fn unless_damaged<T>(&self, read: std::result::Result<Option<T>, RecordError>) -> Result<Option<T>> {
        read.or_else(|error| {
            if error.is_transient() {
                return Err(BuildError::Failed(error.to_string()));
            }
            self.warn_of_damage(&error);
            Ok(None)
        })
    }

    fn warn_of_damage(&self, error: &RecordError) {
        self.add_warning(WarningKind::Damaged, format!("{error}; it is left out"));
    }

    fn add_warning(&self, kind: WarningKind, warning: String) {
        self.shared.sink.add(kind, &warning);
        self.warnings.borrow_mut().insert(warning);
    }
}
