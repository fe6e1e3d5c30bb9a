//! Fills the cache ahead of time. What is there already is checked and kept, so a stopped bake resumes.

use crate::{
    cli::{BakeArguments, load_profile},
    error::{Result, Status},
    files::WorldFiles,
    settings::saved_game_folder,
    stop, terminal,
};
use indicatif::HumanBytes;
use landfall_archive::{AssetId, BlockRequest, BuildError, Cache, CacheUsage, Product, Request, Source};
use landfall_builder::Builder;
use landfall_space::BlockId;
use rustc_hash::FxHashSet;
use std::sync::{
    Mutex,
    atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

pub fn bake(arguments: &BakeArguments) -> Result<Status> {
    let profile = load_profile(arguments.profile.as_deref())?;
    let files = WorldFiles::open_installed(&arguments.world, saved_game_folder(&arguments.world).as_deref())?;
    if !files.has_cache() {
        // The cause was logged when the world was opened.
        return Ok(Status::Failed);
    }
    let around = arguments.around.as_deref().map(|text| files.place(text)).transpose()?;
    let start = around.unwrap_or(files.data().login()).cell.block();
    let radius = if around.is_some() { profile.radii.far } else { u32::MAX };
    // Nearest first, so that a bake that is stopped or runs out of room has done what is needed soonest.
    let mut blocks: Vec<_> = BlockId::all().filter(|block| block.distance(start) <= radius).collect();
    blocks.sort_by_key(|block| block.distance(start));

    let cache = files.source(&profile);
    let state = BakeState { cache: &cache, claimed: Mutex::default(), bytes: 0.into() };
    let is_complete = state.bake_all(&blocks)?;
    let (counts, folder) = (cache.counts(), files.cache_folder().display());
    if let Some(error) = cache.failure() {
        log::error!("the bake stopped: {error}");
        return Ok(Status::Failed);
    }
    let (built, size) = (counts.misses + counts.rebuilt, HumanBytes(state.bytes.into_inner()));
    terminal::print(format_args!("Built {built} archives and found {} ready: {size} in {folder}", counts.hits))?;
    if !is_complete {
        let limit = HumanBytes(profile.disk_cache_bytes);
        log::warn!(
            "stopped at the cache's limit of {limit}; raise disk_cache_mib in a --profile, or bake --around a place"
        );
    }
    Ok(Status::Success)
}

/// What the baking threads share. The atomics are plain counters, so `Relaxed` is enough.
struct BakeState<'a> {
    cache: &'a Cache<Builder>,
    /// The assets that a thread has started on, so that no other builds them too.
    claimed: Mutex<FxHashSet<AssetId>>,
    /// The disk space of the archives visited so far.
    bytes: AtomicU64,
}

impl BakeState<'_> {
    /// Returns whether there was room for every block.
    fn bake_all(&self, blocks: &[BlockId]) -> Result<bool> {
        let (next, progress) = (AtomicUsize::new(0), terminal::progress("Baking landblocks", blocks.len()));
        let work = || -> Result<()> {
            self.bake_assets(&[AssetId::REGION])?;
            while self.has_room()
                && let Some(&block) = blocks.get(next.fetch_add(1, Relaxed))
            {
                stop::check()?;
                self.bake(Request::Block(BlockRequest::near(block)))?;
                progress.inc(1);
            }
            Ok(())
        };
        super::on_every_core(work)?;
        Ok(self.has_room())
    }

    /// Going on past the capacity would evict the first blocks to make room for the last.
    fn has_room(&self) -> bool {
        self.cache.failure().is_none() && self.bytes.load(Relaxed) < self.cache.capacity_bytes()
    }

    fn bake(&self, request: Request) -> Result<()> {
        let product = match (self.cache.build(request, &|| false), request) {
            // A landblock that is past a limit must not keep the others from being baked.
            (Err(BuildError::Refused(cause)), Request::Block(BlockRequest { block, .. })) => {
                log::warn!("landblock {block}: {cause}");
                return Ok(());
            }
            (built, _) => built?.product,
        };
        let (archive, needs) = match &product {
            Product::Landblock { near: Some(near), .. } => (near.bytes(), &*near.assets),
            Product::Asset(asset) => (asset.bytes(), asset.needs()),
            Product::Landblock { near: None, .. } | Product::Absent => return Ok(()),
        };
        self.bytes.fetch_add(CacheUsage::of_archive(archive.len()).bytes, Relaxed);
        self.bake_assets(needs)
    }

    fn bake_assets(&self, assets: &[AssetId]) -> Result<()> {
        let claim =
            |id: &&AssetId| self.has_room() && self.claimed.lock().expect("inserting does not panic").insert(**id);
        assets.iter().filter(claim).try_for_each(|&id| self.bake(Request::Asset(id)))
    }
}
