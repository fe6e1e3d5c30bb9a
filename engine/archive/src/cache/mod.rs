//! Keeps builds on disk, and maps them on the next visit.
//!
//! The cache never changes a result. Whatever is wrong with a file or with the folder, a request gets what the
//! source behind the cache would have given. All of its work is done on the thread that asks for a build.

mod entry;
mod folder;

use std::fmt::Arguments;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Once, OnceLock};

use entry::{Entry, Miss};
use folder::TRIMS_PER_LIMIT;
pub use folder::{CacheUsage, cache_usage};
use rkyv::string::ArchivedString;

use crate::{
    Asset, Blob, BlockRequest, Build, BuildError, BuildKind, CellScope, LookRequest, Near, Product, Request, Root,
    Source,
};

/// What became of the requests that could have been served from disk. Terrain and absent things are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheCounts {
    pub hits: u64,
    /// Built, because there was no file.
    pub misses: u64,
    /// Built, because the file was damaged.
    pub rebuilt: u64,
}

/// A [`Source`] that remembers another's Near layers and assets. Terrain and looks are built faster than a
/// file can be opened.
///
/// Any number of threads, processes and worlds may share one folder.
pub struct Cache<S> {
    source: S,
    root: PathBuf,
    /// This world's folder within `root`.
    world_folder: PathBuf,
    key: u64,
    limit_bytes: u64,
    // These are plain counters, which no other memory access depends on.
    hits: AtomicU64,
    misses: AtomicU64,
    rebuilt: AtomicU64,
    bytes_since_trim: AtomicU64,
    /// Why writing has stopped. Files that exist are still read.
    failure: OnceLock<io::Error>,
    warning: Once,
}

impl<S: Source> Cache<S> {
    /// Caches `source` in `folder`, which is not touched before the first request.
    ///
    /// `key` must change whenever `source` could give other bytes: with its files, its code or the schema. The builds of
    /// all keys in the folder together are kept within `limit_bytes`, the least recently used going first.
    pub fn new(source: S, folder: &Path, key: u64, limit_bytes: u64) -> Self {
        Self {
            source,
            root: folder.to_owned(),
            world_folder: folder::world_folder(folder, key),
            key,
            limit_bytes,
            hits: 0.into(),
            misses: 0.into(),
            rebuilt: 0.into(),
            bytes_since_trim: 0.into(),
            failure: OnceLock::new(),
            warning: Once::new(),
        }
    }

    pub fn counts(&self) -> CacheCounts {
        CacheCounts {
            hits: self.hits.load(Relaxed),
            misses: self.misses.load(Relaxed),
            rebuilt: self.rebuilt.load(Relaxed),
        }
    }

    /// Why new builds are no longer being kept, if they are not.
    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }

    /// The room that builds can take without any being evicted. It leaves a margin for the writes between two trims.
    pub fn capacity_bytes(&self) -> u64 {
        folder::capacity(self.limit_bytes)
    }

    /// Serves one archive from its file, or else builds the request and keeps the archive that `pick` finds in it.
    fn serve<T: Root>(
        &self,
        name: u64,
        complete: impl FnOnce(Blob<T>) -> Result<Product, BuildError>,
        build: impl FnOnce() -> Result<Product, BuildError>,
        pick: impl FnOnce(&Product) -> Option<&Blob<T>>,
    ) -> Result<Product, BuildError> {
        let entry = Entry::new(&self.world_folder, self.key, name);
        let counter = match entry.open() {
            Ok(blob) => {
                let product = complete(blob)?;
                self.hits.fetch_add(1, Relaxed);
                warnings(&product).iter().for_each(|warning| self.source.repeat_warning(warning));
                return Ok(product);
            }
            Err(Miss::Absent) => &self.misses,
            Err(Miss::Damaged) => {
                self.warn(format_args!(
                    "the cache in {} has damaged files, which are being rebuilt",
                    self.root.display()
                ));
                &self.rebuilt
            }
        };
        let product = build()?;
        if let Some(blob) = pick(&product) {
            counter.fetch_add(1, Relaxed);
            self.keep(&entry, blob.bytes());
        }
        Ok(product)
    }

    fn keep(&self, entry: &Entry, archive: &[u8]) {
        let size = CacheUsage::of_archive(archive.len()).bytes;
        if self.failure().is_some() || size > self.capacity_bytes() {
            return;
        }
        if let Err(error) = entry.write(archive) {
            self.warn(format_args!(
                "cannot write to the cache in {}: {error}; going on without it",
                self.root.display()
            ));
            self.failure.get_or_init(|| error);
        }
        let is_due = |bytes| bytes >= self.limit_bytes / TRIMS_PER_LIMIT;
        if is_due(self.bytes_since_trim.fetch_add(size, Relaxed) + size)
            && is_due(self.bytes_since_trim.swap(0, Relaxed))
        {
            folder::trim(&self.root, self.limit_bytes);
        }
    }

    fn warn(&self, message: Arguments) {
        self.warning.call_once(|| log::warn!("{message}"));
    }
}

impl<S: Source> Source for Cache<S> {
    fn build(&self, request: Request, cancelled: &dyn Fn() -> bool) -> Result<Build, BuildError> {
        if cancelled() {
            return Err(BuildError::Cancelled);
        }
        let build = |request| self.source.build(request, cancelled).map(|build| build.product);
        let product = match request {
            Request::Block(BlockRequest { kind: BuildKind::Far, .. }) => build(request),
            Request::Block(block) => by_scope(block, |block| {
                let with_terrain = |near| match build(Request::Block(BlockRequest { kind: BuildKind::Far, ..block }))? {
                    Product::Landblock { terrain, .. } => Ok(Product::Landblock { terrain, near: Some(near) }),
                    other => Ok(other),
                };
                self.serve(name_of(block), with_terrain, || build(Request::Block(block)), near_layer)
            }),
            Request::Asset(id) => self.serve(id.raw(), |asset| Ok(Product::Asset(asset)), || build(request), asset),
        }?;
        Ok(Build { request, product })
    }

    fn dress(&self, request: &LookRequest) -> Result<Product, BuildError> {
        self.source.dress(request)
    }
}

/// Reads through a cache without changing it or its counts: a landblock that it lacks is built and not kept.
pub struct ReadOnlyCache<S>(pub Arc<Cache<S>>);

impl<S: Source> Source for ReadOnlyCache<S> {
    fn build(&self, request: Request, cancelled: &dyn Fn() -> bool) -> Result<Build, BuildError> {
        let Cache { source, world_folder, key, .. } = &*self.0;
        let build = |block| source.build(Request::Block(block), cancelled).map(|build| build.product);
        let read = |block| {
            let Ok(near) = Entry::new(world_folder, *key, name_of(block)).open() else { return build(block) };
            Ok(match build(BlockRequest { kind: BuildKind::Far, ..block })? {
                Product::Landblock { terrain, .. } => Product::Landblock { terrain, near: Some(near) },
                other => other,
            })
        };
        if let Request::Block(block) = request
            && block.kind != BuildKind::Far
        {
            return Ok(Build { request, product: by_scope(block, read)? });
        }
        source.build(request, cancelled)
    }
}

/// Every asset has a kind in its top bits, so no landblock shares a name with one.
fn name_of(request: BlockRequest) -> u64 {
    (request.cells as u64) << 16 | u64::from(request.block.raw())
}

/// In most landblocks every cell can be reached from outdoors, and then one archive serves both scopes.
fn by_scope(
    request: BlockRequest,
    get: impl Fn(BlockRequest) -> Result<Product, BuildError>,
) -> Result<Product, BuildError> {
    let product = get(BlockRequest { cells: CellScope::FromOutdoors, ..request })?;
    let lacks_cells = near_layer(&product).is_some_and(|near| near.summary.unreached_cells > 0);
    if lacks_cells && request.cells == CellScope::All { get(request) } else { Ok(product) }
}

fn warnings(product: &Product) -> &[ArchivedString] {
    match product {
        Product::Landblock { near: Some(near), .. } => &near.warnings,
        Product::Asset(asset) => asset.warnings(),
        Product::Landblock { near: None, .. } | Product::Absent => &[],
    }
}

fn near_layer(product: &Product) -> Option<&Blob<Near>> {
    if let Product::Landblock { near, .. } = product { near.as_ref() } else { None }
}

fn asset(product: &Product) -> Option<&Blob<Asset>> {
    if let Product::Asset(asset) = product { Some(asset) } else { None }
}

/// Short visits never write enough to cause a trim, and would otherwise add up past the limit.
impl<S> Drop for Cache<S> {
    fn drop(&mut self) {
        if *self.bytes_since_trim.get_mut() > 0 {
            folder::trim(&self.root, self.limit_bytes);
        }
    }
}
