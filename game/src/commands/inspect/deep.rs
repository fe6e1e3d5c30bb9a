//! Builds every landblock and asset of a world, and keeps nothing but the list of what went wrong.
//!
//! The list names records by their ids and limits by their values, so it holds nothing of the game's own.

use crate::{commands::on_every_core, error::Result, fatal, stop, terminal};
use landfall_archive::{AssetId, AssetKey, BlockRequest, Product, Request, Source, TextureUse};
use landfall_builder::{Builder, WarningKind};
use landfall_dat::{Dats, RecordKind};
use landfall_space::{
    BlockId, GfxObjId, ModelId, MotionTableId, PaletteId, ScriptTableId, SoundTableId, SurfaceTextureId, WaveId,
};
use rustc_hash::FxHashSet;
use serde::Serialize;
use std::{
    fmt,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

#[derive(Default, Serialize)]
pub struct Description {
    landblocks: usize,
    assets: usize,
    /// What could not be built, is damaged or is past a limit.
    failures: Vec<String>,
    /// What else is left out, such as a record that the files lack.
    warnings: Vec<String>,
}

pub fn describe(dats: &Arc<Dats>) -> Result<Description> {
    let builder = Builder::listing_warnings(Arc::clone(dats));
    let mut description = Check::run(&builder, assets_in(dats))?;
    description.failures.extend(builder.warnings(WarningKind::Damaged));
    description.failures.sort();
    Ok(Description { warnings: builder.warnings(WarningKind::Missing), ..description })
}

/// An asset for each record that can be one by itself. The others are found through what needs them.
fn assets_in(dats: &Dats) -> Vec<AssetId> {
    let mut assets = vec![AssetKey::Region];
    for file in dats.files() {
        for id in file.list().entries.iter().map(|entry| entry.id) {
            match RecordKind::of(file.kind(), id) {
                Some(RecordKind::GfxObj) => {
                    assets.extend([AssetKey::Mesh, AssetKey::Shape].map(|key| key(GfxObjId(id))))
                }
                Some(RecordKind::Setup) => assets.push(AssetKey::Model(ModelId(id))),
                Some(RecordKind::MotionTable) => assets.push(AssetKey::Motions(MotionTableId(id))),
                Some(RecordKind::SoundTable) => assets.push(AssetKey::Sounds(SoundTableId(id))),
                Some(RecordKind::PhysicsScriptTable) => assets.push(AssetKey::Effects(ScriptTableId(id))),
                Some(RecordKind::SurfaceTexture) => {
                    let texture = SurfaceTextureId(id);
                    assets.extend([
                        AssetKey::Texture(texture, TextureUse::Plain),
                        AssetKey::IndexedImage { texture, is_clip_map: false },
                    ]);
                }
                Some(RecordKind::Palette) => assets.push(AssetKey::Palette(PaletteId(id))),
                Some(RecordKind::Wave) => assets.push(AssetKey::Wave(WaveId(id))),
                _ => {}
            }
        }
    }
    let mut assets = Vec::from_iter(assets.into_iter().map(AssetId::from));
    assets.sort_unstable();
    assets.dedup();
    assets
}

/// What the building threads share.
struct Check<'a> {
    source: &'a dyn Source,
    /// Why the region cannot be built. Every landblock may then fail for the same cause, which is listed once.
    region_failure: Option<String>,
    /// The assets that some thread builds, so that no other does.
    claimed: Mutex<FxHashSet<AssetId>>,
    description: Mutex<Description>,
}

impl<'a> Check<'a> {
    /// Builds every landblock, `assets`, and all that those need.
    fn run(source: &'a dyn Source, assets: Vec<AssetId>) -> Result<Description> {
        let check = Self {
            source,
            region_failure: try_build(source, Request::Asset(AssetId::REGION)).err(),
            claimed: Mutex::new(assets.iter().copied().collect()),
            description: Mutex::default(),
        };
        let blocks = BlockId::all().map(|block| Request::Block(BlockRequest::near(block)));
        check.build_all("Building landblocks", &Vec::from_iter(blocks))?;
        check.build_all("Building assets", &Vec::from_iter(assets.into_iter().map(Request::Asset)))?;
        Ok(check.description.into_inner().expect("counting does not panic"))
    }

    fn build_all(&self, label: &'static str, requests: &[Request]) -> Result<()> {
        let (next, progress) = (AtomicUsize::new(0), terminal::progress(label, requests.len()));
        on_every_core(|| {
            while let Some(&request) = requests.get(next.fetch_add(1, Relaxed)) {
                stop::check()?;
                self.build(request);
                progress.inc(1);
            }
            Ok(())
        })
    }

    fn build(&self, request: Request) {
        let built = try_build(self.source, request);
        let mut description = self.description.lock().expect("counting does not panic");
        let needs = match (&built, request) {
            (Ok(Product::Landblock { near: Some(near), .. }), _) => {
                description.landblocks += 1;
                &*near.assets
            }
            (Ok(Product::Asset(asset)), _) => {
                description.assets += 1;
                asset.needs()
            }
            (Ok(_), _) => return,
            (Err(error), Request::Block(_)) if self.region_failure.as_ref() == Some(error) => return,
            (Err(error), Request::Block(it)) => {
                return description.failures.push(format!("landblock {}: {error}", it.block));
            }
            (Err(error), Request::Asset(id)) => return description.failures.push(format!("{id}: {error}")),
        };
        drop(description);
        let claim = |id: &&AssetId| self.claimed.lock().expect("inserting does not panic").insert(**id);
        needs.iter().filter(claim).for_each(|&id| self.build(Request::Asset(id)));
    }
}

/// A panic fails this build alone.
fn try_build(source: &dyn Source, request: Request) -> std::result::Result<Product, String> {
    let built =
        fatal::catch_panic(|| Ok(source.build(request, &stop::is_requested))).map_err(|panic| panic.to_string())?;
    built.map(|build| build.product).map_err(|error| error.to_string())
}

impl Description {
    pub fn has_no_failures(&self) -> bool {
        self.failures.is_empty()
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { landblocks, assets, failures, warnings } = self;
        failures.iter().try_for_each(|failure| writeln!(f, "failure: {failure}"))?;
        warnings.iter().try_for_each(|warning| writeln!(f, "warning: {warning}"))?;
        let version = env!("CARGO_PKG_VERSION");
        write!(f, "Landfall {version} built {landblocks} landblocks and {assets} assets. ")?;
        write!(f, "Failures: {}. Warnings: {}.", failures.len(), warnings.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use landfall_archive::{Build, BuildError, LookRequest};

    /// Has no region, and panics on one landblock.
    struct Broken;

    impl Source for Broken {
        fn build(&self, request: Request, _: &dyn Fn() -> bool) -> std::result::Result<Build, BuildError> {
            match request {
                Request::Block(it) if it.block.raw() == 0x1234 => panic!("out of range"),
                _ => Err(BuildError::Failed("no region".into())),
            }
        }

        fn dress(&self, _: &LookRequest) -> std::result::Result<Product, BuildError> {
            Ok(Product::Absent)
        }
    }

    #[test]
    fn a_panic_is_listed_with_its_id_and_a_damaged_region_once() {
        let failures = Check::run(&Broken, vec![AssetId::REGION]).unwrap().failures;
        let region = format!("{}: no region", AssetId::REGION);
        assert_eq!(failures, ["landblock 1234: an internal error: out of range", &region]);
    }
}
