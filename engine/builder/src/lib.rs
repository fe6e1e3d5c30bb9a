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
//! log. Only a read that fails, or a world without a region, fails a build.

mod catalog;
mod error;
mod geometry;
mod limits;
mod mesh;
mod model;
mod near;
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

use std::sync::Arc;

use landfall_archive::{
    Asset, AssetId, AssetKey, Blob, BlockRequest, Build, BuildError, BuildKind, Product, Request, Root, Source,
};
use landfall_dat::Dats;

use crate::catalog::Catalog;
use crate::error::{Result, stop_if};

/// Builds the landblocks and assets of one world. Any number of threads may build at once.
pub struct Builder {
    catalog: Catalog,
}

impl Builder {
    pub fn new(dats: Arc<Dats>) -> Self {
        Self { catalog: Catalog::new(dats) }
    }

    fn block(&self, request: BlockRequest, cancelled: &dyn Fn() -> bool) -> Result<Product> {
        let Some(record) = self.catalog.records.land_block(request.block)? else { return Ok(Product::Absent) };
        let terrain = terrain::build(self.catalog.records.region()?, request.block, &record);
        let near = match request.kind {
            BuildKind::Far => None,
            BuildKind::Near | BuildKind::Promote => {
                Some(archive(&near::build(&self.catalog, &record, &terrain.ground, cancelled)?)?)
            }
        };
        Ok(Product::Landblock { terrain: archive(&terrain)?, near })
    }

    fn asset(&self, id: AssetId) -> Result<Product> {
        let Catalog { records, meshes, .. } = &self.catalog;
        let asset = match id.key() {
            Some(AssetKey::Region) => Some(Asset::Region(region::build(meshes)?)),
            Some(AssetKey::Model(id)) => model::build(meshes, id)?.map(Asset::Model),
            Some(AssetKey::Shape(id)) => shape::of_gfx_obj(records, id)?.map(Asset::Shape),
            Some(AssetKey::Room(id, key)) => shape::of_room(records, id, key)?.map(Asset::Shape),
            Some(AssetKey::Mesh(id)) => meshes.build(id)?.map(Asset::Mesh),
            Some(AssetKey::Texture(id, usage)) => texture::build(records, id, usage)?.map(Asset::Texture),
            Some(AssetKey::Wave(id)) => sound::wave(records, id)?.map(Asset::Wave),
            None => None,
        };
        asset.map_or(Ok(Product::Absent), |asset| archive(&asset).map(Product::Asset))
    }
}

impl Source for Builder {
    fn build(&self, request: Request, cancelled: &dyn Fn() -> bool) -> Result<Build> {
        stop_if(cancelled)?;
        let product = match request {
            Request::Block(block) => self.block(block, cancelled),
            Request::Asset(id) => self.asset(id),
        }?;
        Ok(Build { request, product })
    }
}

fn archive<T: Root>(value: &T) -> Result<Blob<T>> {
    Blob::new(value).map_err(|damage| BuildError::Failed(format!("the build is unusable: {damage}")))
}
