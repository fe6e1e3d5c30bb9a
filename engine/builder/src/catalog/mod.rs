//! What builds need to know of shared records, worked out once.
//!
//! A town names the same few hundred models thousands of times. The catalog keeps their summaries, never their
//! vertices or texels, and at most one for each id.

mod meshes;
mod models;

use std::sync::{Arc, OnceLock};

use landfall_dat::records::{Region, Scene, Surface};
use landfall_dat::{Dats, Key, RecordKind};
use landfall_space::{SceneId, SurfaceId};

pub(crate) use self::meshes::{MeshFacts, Outline};
pub(crate) use self::models::{ModelFacts, Solid, resting_parts};
use crate::Result;
use crate::limits::SCENE_OBJECTS_MAX;
use crate::memo::{self, Memo};
use crate::records::Records;

/// `None` remembers that a record is missing or damaged.
type Known<T> = Memo<Option<Box<T>>>;

pub(crate) struct Catalog {
    pub records: Records,
    region: OnceLock<Region>,
    surfaces: Known<Surface>,
    scenes: Known<Scene>,
    outlines: Known<Outline>,
    meshes: Known<MeshFacts>,
    bare_models: Known<ModelFacts>,
    setups: Known<ModelFacts>,
}

impl Catalog {
    pub fn new(dats: Arc<Dats>) -> Self {
        Self {
            records: Records::new(dats),
            region: OnceLock::new(),
            surfaces: Memo::default(),
            scenes: Memo::default(),
            outlines: Memo::default(),
            meshes: Memo::default(),
            bare_models: Memo::default(),
            setups: Memo::default(),
        }
    }

    pub fn region(&self) -> Result<&Region> {
        memo::get_or_try(&self.region, || self.records.region())
    }

    pub fn surface(&self, id: SurfaceId) -> Result<Option<&Surface>> {
        self.remember(&self.surfaces, id, || self.records.get(id))
    }

    pub fn scene(&self, id: SceneId) -> Result<Option<&Scene>> {
        self.remember(&self.scenes, id, || {
            let limit = |scene: Scene| Scene { objects: self.at_most(SCENE_OBJECTS_MAX, id, &scene.objects).to_vec() };
            Ok(self.records.get(id)?.map(limit))
        })
    }

    /// The first `limit` items of a record's list, with a warning if it has more.
    pub fn at_most<'a, T>(&self, limit: usize, record: impl Key, items: &'a [T]) -> &'a [T] {
        if items.len() > limit {
            self.records.warn(record, &format!("lists {} items; all but {limit} are left out", items.len()));
        }
        &items[..items.len().min(limit)]
    }

    fn remember<'a, K: Key, T>(
        &self,
        known: &'a Known<T>,
        key: K,
        make: impl FnOnce() -> Result<Option<T>>,
    ) -> Result<Option<&'a T>> {
        let id: u32 = key.into();
        // An id of another type would share its slot with a sound one.
        if RecordKind::of(K::KIND.file(), id) != Some(K::KIND) {
            return self.records.get(key).map(|_| None);
        }
        Ok(known.get_or_try(id as u16, || make().map(|made| made.map(Box::new)))?.as_deref())
    }
}
