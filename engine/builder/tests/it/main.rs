//! The builder against the sample world, an independent reader's answers for it, and damaged copies of it.

mod archives;
mod assets;
mod damage;
mod landblocks;
mod limits;
mod looks;
#[path = "../../../../tests/memory_cap.rs"]
mod memory_cap;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use landfall_archive::*;
use landfall_builder::Builder;
use landfall_dat::Dats;
use landfall_space::BlockId;
use serde_json::Value;

static EXPECTED: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_slice(&std::fs::read(fixture("sample-world/expected.json")).unwrap()).unwrap());

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(name)
}

fn open(folder: &Path) -> Builder {
    Builder::new(Arc::new(Dats::open(folder).unwrap()))
}

fn sample() -> Builder {
    open(&fixture("sample-world"))
}

fn hex(text: &str) -> u32 {
    u32::from_str_radix(text, 16).unwrap()
}

fn block_request(block: u16, kind: BuildKind) -> Request {
    let block = BlockId::from_raw(block).unwrap();
    Request::Block(BlockRequest { kind, generation: Generation(1), ..BlockRequest::near(block) })
}

fn product(builder: &Builder, request: Request) -> Product {
    builder.build(request, &|| false).unwrap().product
}

fn layers(builder: &Builder, block: u16) -> (Blob<Terrain>, Blob<Near>) {
    match product(builder, block_request(block, BuildKind::Near)) {
        Product::Landblock { terrain, near } => (terrain, near.unwrap()),
        other => panic!("{block:04X} is {other:?}"),
    }
}

fn asset(builder: &Builder, id: impl Into<AssetId>) -> Blob<Asset> {
    let id = id.into();
    match product(builder, Request::Asset(id)) {
        Product::Asset(asset) => asset,
        other => panic!("{id} is {other:?}"),
    }
}

/// The landblocks that one section of the answers covers.
fn expected_blocks(section: &str) -> impl Iterator<Item = (u16, &'static Value)> {
    EXPECTED[section].as_object().unwrap().iter().map(|(key, value)| (hex(key) as u16, value))
}

fn numbers<const N: usize>(list: &Value) -> [f32; N] {
    std::array::from_fn(|index| list[index].as_f64().unwrap() as f32)
}
