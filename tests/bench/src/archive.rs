//! Opening cached Near layers, with every check, against the other ways to get them.
//!
//! All files are in the system's page cache, so this compares work and not disks.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use landfall_archive::*;
use landfall_builder::Builder;
use landfall_dat::{Dats, records::LandBlockInfo};
use landfall_space::BlockId;
use rkyv::{rancor, util::AlignedVec};
use xxhash_rust::xxh3::xxh3_64;

use crate::harness::{Bench, Contender, Pace};

const PACE: Pace = Pace { turns: 7, runs_per_turn: 3, pause: Duration::ZERO };
/// That of the default quality.
const NEAR_RADIUS: u32 = 4;
const LIMIT_BYTES: u64 = 4 << 30;

pub fn run(bench: &mut Bench, dats: &Path) -> Result<()> {
    let dats = Arc::new(Dats::open(dats)?);
    let block_with_most = |count: fn(LandBlockInfo) -> usize| {
        let count = |block: &BlockId| dats.land_block_info(*block).ok().flatten().map(count);
        BlockId::all().max_by_key(count).expect("the map has blocks")
    };
    let town = block_with_most(|info| info.buildings.len());
    let dungeon = block_with_most(|info| info.cell_count as usize);
    eprintln!("the largest town is at {town}, and the largest dungeon at {dungeon}");
    open(bench, "open-near", &dats, &around(town, 1))?;
    open(bench, "open-dungeon", &dats, &around(dungeon, 0))?;
    let window = around(town, NEAR_RADIUS);
    open(bench, "open-window", &dats, &window)?;
    first_visit(bench, &dats, &window)
}

fn around(middle: BlockId, radius: u32) -> Vec<Request> {
    let request = |block| BlockRequest { origin: middle, ..BlockRequest::near(block) };
    BlockId::all().filter(|block| block.distance(middle) <= radius).map(request).map(Request::Block).collect()
}

fn product(source: &impl Source, request: Request) -> Product {
    source.build(request, &|| false).expect("the same request was built before the race").product
}

fn layers(source: &impl Source, requests: &[Request]) -> Vec<Blob<Near>> {
    let near = |&request| if let Product::Landblock { near, .. } = product(source, request) { near } else { None };
    requests.iter().filter_map(near).collect()
}

fn digest(layers: Vec<Blob<Near>>) -> u64 {
    layers.iter().fold(0, |digest, layer| digest.rotate_left(1) ^ xxh3_64(layer.bytes()))
}

/// Each run starts as a new visit does, with a builder that has seen nothing. `build-again` keeps its builder, which
/// remembers the models that it has met.
fn open(bench: &mut Bench, case: &str, dats: &Arc<Dats>, requests: &[Request]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let builder = || Builder::new(dats.clone());
    let cache = || Cache::new(builder(), folder.path(), 0, LIMIT_BYTES);
    let warm_builder = builder();
    requests.iter().try_for_each(|&request| warm_builder.build(request, &|| false).map(drop))?;
    let mut copies = Vec::new();
    for layer in layers(&cache(), requests) {
        let path = folder.path().join(copies.len().to_string());
        fs::write(&path, layer.bytes())?;
        copies.push((path, xxh3_64(layer.bytes())));
    }

    let ours = Contender::new("ours", |watch| {
        let cache = cache();
        let digest = digest(watch.time(|| layers(&cache, requests)));
        let CacheCounts { misses, rebuilt, .. } = cache.counts();
        assert_eq!(misses + rebuilt, 0, "a layer was built and not opened");
        digest
    });
    let build = Contender::new("build-from-dat", |watch| {
        let builder = builder();
        digest(watch.time(|| layers(&builder, requests)))
    });
    let build_again = Contender::new("build-again", |watch| digest(watch.time(|| layers(&warm_builder, requests))));
    let deserialize = Contender::new("rkyv-deserialize", |watch| {
        let owned: Vec<Near> =
            watch.time(|| copies.iter().map(|(path, checksum)| load_owned(path, *checksum)).collect());
        digest(owned.iter().map(|near| Blob::new(near).expect("it was valid before")).collect())
    });
    bench.race(case, PACE, ours, [build, build_again, deserialize])
}

/// Reads, checksums, validates and deserializes. It does less than we do: no index checks, and no terrain.
fn load_owned(path: &Path, checksum: u64) -> Near {
    let mut file = fs::File::open(path).expect("the copy was just written");
    let mut bytes = AlignedVec::<16>::with_capacity(file.metadata().map_or(0, |metadata| metadata.len() as usize + 1));
    bytes.extend_from_reader(&mut file).expect("the copy was just written");
    assert_eq!(xxh3_64(&bytes), checksum);
    rkyv::from_bytes::<Near, rancor::Error>(&bytes).expect("it was valid before")
}

/// What an empty cache adds to building a window and all of its assets. Here we are the slower one.
fn first_visit(bench: &mut Bench, dats: &Arc<Dats>, requests: &[Request]) -> Result<()> {
    fn visit(source: &impl Source, requests: &[Request]) -> usize {
        let layers = layers(source, requests);
        let assets: std::collections::BTreeSet<_> =
            layers.iter().flat_map(|layer| layer.assets.iter().copied()).collect();
        let products: Vec<_> = assets.into_iter().map(|id| product(source, Request::Asset(id))).collect();
        products.iter().map(|product| if let Product::Asset(asset) = product { asset.bytes().len() } else { 0 }).sum()
    }
    let ours = Contender::new("ours", |watch| {
        let folder = tempfile::tempdir().expect("a temporary folder could be made a moment ago");
        let cache = Cache::new(Builder::new(dats.clone()), folder.path(), 0, LIMIT_BYTES);
        watch.time(|| visit(&cache, requests))
    });
    let rival = Contender::new("no-cache", |watch| watch.time(|| visit(&Builder::new(dats.clone()), requests)));
    bench.race("first-visit", Pace { turns: 5, runs_per_turn: 1, ..PACE }, ours, [rival])
}
