//! The world of these tests: the sample world, with dungeons next door to its dungeon.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use landfall_archive::{
    Asset, AssetKey, Blob, BlockRequest, Build, BuildError, BuildKind, CellFlags, LookRequest, Near, Product, Request,
    Source, Terrain, Texture, TextureFormat, TextureLayout,
};
use landfall_builder::Builder;
use landfall_dat::Dats;
use landfall_space::{BlockId, CellId};
use rkyv::rancor::Panic;

use super::DUNGEON;

static BUILDER: LazyLock<Builder> =
    LazyLock::new(|| Builder::new(Arc::new(Dats::open(landfall_tests::sample_world()).unwrap())));

/// What the files hold for a request. Products are remembered, so that thousands of runs build each only once.
pub fn product(request: Request) -> Product {
    static PRODUCTS: LazyLock<Mutex<HashMap<Request, Product>>> = LazyLock::new(Mutex::default);

    let request = match request {
        Request::Block(BlockRequest { block, kind: BuildKind::Far, .. }) => plain(block, BuildKind::Far),
        Request::Block(BlockRequest { block, .. }) => plain(block, BuildKind::Near),
        Request::Asset(_) => request,
    };
    let build = |request| BUILDER.build(request, &|| false).unwrap().product;
    let make = || match request {
        Request::Block(BlockRequest { block, kind, .. }) if block.distance(DUNGEON) == 1 => {
            moved(build(plain(DUNGEON, kind)), block)
        }
        Request::Asset(id) if matches!(id.key(), Some(AssetKey::Texture(..))) => small_texture(),
        _ => build(request),
    };
    PRODUCTS.lock().unwrap().entry(request).or_insert_with(make).clone()
}

pub fn near(block: BlockId) -> Option<Blob<Near>> {
    if let Product::Landblock { near, .. } = product(plain(block, BuildKind::Near)) { near } else { None }
}

fn plain(block: BlockId, kind: BuildKind) -> Request {
    Request::Block(BlockRequest { kind, ..BlockRequest::near(block) })
}

/// Nothing here looks at a texel.
fn small_texture() -> Product {
    let layout = TextureLayout { format: TextureFormat::Rgba8, width: 64, height: 64 };
    Product::Asset(Blob::new(&Asset::Texture(Texture::new(layout, vec![0; layout.bytes() as usize]))).unwrap())
}

/// The one dungeon next door that has a way out.
pub fn cave() -> BlockId {
    DUNGEON.offset(1, 1).unwrap()
}

fn moved(product: Product, block: BlockId) -> Product {
    let Product::Landblock { terrain, near } = product else { unreachable!("the dungeon exists") };
    let mut terrain = rkyv::deserialize::<Terrain, Panic>(&*terrain).unwrap();
    terrain.ground.0.block = block;
    let near = near.map(|near| {
        let mut near = rkyv::deserialize::<Near, Panic>(&*near).unwrap();
        for cell in near.cells.cells.iter_mut() {
            cell.id = CellId::interior(block, cell.id.low());
            cell.flags.set(CellFlags::LEADS_OUTSIDE, block == cave());
        }
        Blob::new(&near).unwrap()
    });
    Product::Landblock { terrain: Blob::new(&terrain).unwrap(), near }
}

pub struct TestSource;

impl Source for TestSource {
    fn build(&self, request: Request, _: &dyn Fn() -> bool) -> Result<Build, BuildError> {
        Ok(Build { request, product: product(request) })
    }

    fn dress(&self, request: &LookRequest) -> Result<Product, BuildError> {
        BUILDER.dress(request)
    }
}

/// A source that is a closure.
pub struct Scripted<F>(pub F);

impl<F: Fn(Request, &dyn Fn() -> bool) -> Result<Build, BuildError> + Send + Sync> Source for Scripted<F> {
    fn build(&self, request: Request, cancelled: &dyn Fn() -> bool) -> Result<Build, BuildError> {
        self.0(request, cancelled)
    }

    fn dress(&self, request: &LookRequest) -> Result<Product, BuildError> {
        BUILDER.dress(request)
    }
}
