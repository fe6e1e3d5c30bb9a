//! Turns DAT records into archives, in the background.
//!
//! A [`Builder`] turns a request into a build. What it keeps between builds depends on the files alone, so a request
//! gives the same bytes in any order and on any thread.
//!
//! ```
//! use std::sync::Arc;
//! use landfall_archive::{AssetId, Product, Request, Source};
//!
//! let dats = landfall_dat::Dats::open("../../tests/fixtures/sample-world")?;
//! let builder = landfall_builder::Builder::new(Arc::new(dats));
//! let build = builder.build(Request::Asset(AssetId::REGION), &|| false)?;
//! assert!(matches!(build.product, Product::Asset(region) if !region.needs().is_empty()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The files are not trusted. A record that is missing, damaged or beyond a limit is left out and named once in the
//! log. A build fails if a read fails or the files have changed, if the world has no region, or if its landblock is
//! beyond a limit.

mod catalog;
mod error;
mod geometry;
mod limits;
mod look;
mod mesh;
mod model;
mod motion;
mod near;
mod numbers;
mod once_table;
mod polygons;
mod records;
mod region;
mod script;
mod shape;
mod sky;
mod sound;
mod terrain;
mod texture;
mod warnings;

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use landfall_archive::{
    Asset, AssetId, AssetKey, Blob, BlockRequest, Build, BuildError, BuildKind, LookRequest, Model, Product, Request,
    Root, Source,
};
use landfall_dat::Dats;

use crate::catalog::{Catalog, ModelTables};
use crate::error::{Result, stop_if};
use crate::look::{LookTables, Looks};
use crate::mesh::{MeshTables, Meshes};
use crate::records::{Records, SharedRecords};
pub use crate::warnings::WarningKind;
use crate::warnings::WarningSink;

/// The thread that records checksums sleeps this many times as long as it works, to leave the disk to builds.
const CHECKSUM_REST_FACTOR: u32 = 3;

/// Builds the landblocks and assets of one world. Any number of threads may build at once.
pub struct Builder {
    records: SharedRecords,
    meshes: MeshTables,
    models: ModelTables,
    looks: LookTables,
}

impl Builder {
    /// Also starts a thread that [records the files' checksums](Dats::record_checksums) and then ends.
    pub fn new(dats: Arc<Dats>) -> Self {
        Self::with_sink(dats, WarningSink::Log(Default::default()))
    }

    /// A builder that logs nothing, and keeps all its [warnings](Self::warnings) instead.
    pub fn listing_warnings(dats: Arc<Dats>) -> Self {
        Self::with_sink(dats, WarningSink::List(Default::default()))
    }

    fn with_sink(dats: Arc<Dats>, sink: WarningSink) -> Self {
        record_checksums_in_background(Arc::clone(&dats));
        let (meshes, models, looks) = Default::default();
        Self { records: SharedRecords::new(dats, sink), meshes, models, looks }
    }

    /// Those that it has kept, in order.
    pub fn warnings(&self, kind: WarningKind) -> Vec<String> {
        self.records.sink.listed(kind)
    }
}

impl Source for Builder {
    fn build(&self, request: Request, cancelled: &dyn Fn() -> bool) -> Result<Build> {
        stop_if(cancelled)?;
        let records = &Records::new(&self.records);
        let meshes = &Meshes { records, tables: &self.meshes };
        let product = match request {
            Request::Block(block) => build_block(&Catalog { records, meshes, tables: &self.models }, block, cancelled),
            Request::Asset(id) => build_asset(meshes, id),
        }?;
        Ok(Build { request, product })
    }

    fn dress(&self, request: &LookRequest) -> Result<Product> {
        let meshes = &Meshes { records: &Records::new(&self.records), tables: &self.meshes };
        product(Looks { meshes, tables: &self.looks }.build(request)?.map(Asset::Look))
    }

    fn repeat_warning(&self, warning: &str) {
        self.records.sink.log(warning);
    }
}

fn build_block(catalog: &Catalog, request: BlockRequest, cancelled: &dyn Fn() -> bool) -> Result<Product> {
    let Some(record) = catalog.records.land_block(request.block)? else { return Ok(Product::Absent) };
    let terrain = terrain::build(catalog.records.region()?, request.block, &record);
    let near = match request.kind {
        BuildKind::Far => None,
        BuildKind::Near | BuildKind::Promote => {
            Some(archive(&near::build(catalog, &record, &terrain.ground, request.cells, cancelled)?)?)
        }
    };
    Ok(Product::Landblock { terrain: archive(&terrain)?, near })
}

fn build_asset(meshes: &Meshes, id: AssetId) -> Result<Product> {
    let records = meshes.records;
    let asset = match id.key() {
        Some(AssetKey::Region) => Some(Asset::Region(region::build(meshes)?)),
        Some(AssetKey::Model(id)) => {
            model::build(meshes, id)?.map(|model| Asset::Model(Model { warnings: records.take_warnings(), ..model }))
        }
        Some(AssetKey::Motions(id)) => motion::build(meshes, id)?.map(Asset::Motions),
        Some(AssetKey::Sounds(id)) => sound::table(records, id)?.map(Asset::Sounds),
        Some(AssetKey::Effects(id)) => script::effect_table(meshes, id)?.map(Asset::Effects),
        Some(AssetKey::Shape(id)) => shape::of_gfx_obj(records, id)?.map(Asset::Shape),
        Some(AssetKey::Room(id, key)) => shape::of_room(records, id, key)?.map(Asset::Shape),
        Some(AssetKey::Mesh(id)) => meshes.build(id)?.map(Asset::Mesh),
        Some(AssetKey::Texture(id, usage)) => texture::build(records, id, usage)?.map(Asset::Texture),
        Some(AssetKey::Wave(id)) => sound::wave(records, id)?.map(Asset::Wave),
        Some(AssetKey::IndexedImage { texture, is_clip_map }) => {
            texture::build_indexed(records, texture, is_clip_map)?.map(Asset::IndexedImage)
        }
        Some(AssetKey::Palette(id)) => look::palette(records, id)?.map(Asset::Palette),
        Some(AssetKey::Look { .. }) | None => None,
    };
    product(asset)
}

fn product(asset: Option<Asset>) -> Result<Product> {
    asset.map_or(Ok(Product::Absent), |asset| archive(&asset).map(Product::Asset))
}

fn archive<T: Root>(value: &T) -> Result<Blob<T>> {
    Blob::new(value).map_err(|damage| BuildError::Failed(format!("the build is unusable: {damage}")))
}

fn record_checksums_in_background(dats: Arc<Dats>) {
    let record = move || {
        let mut resumed = Instant::now();
        dats.record_checksums(|| {
            thread::sleep(resumed.elapsed() * CHECKSUM_REST_FACTOR);
            resumed = Instant::now();
            // If this is the last reference, the world has been closed.
            Arc::strong_count(&dats) > 1
        });
    };
    // Without the thread every build is still right, but a file that is merely touched counts as changed.
    _ = thread::Builder::new().name("checksums".into()).spawn(record);
}
