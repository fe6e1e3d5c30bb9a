//! The motion player, on tables that the builder has made.

mod damage;
#[path = "../../memory_cap.rs"]
mod memory_cap;
mod rules;
mod tables;
mod traces;

use std::sync::{Arc, LazyLock};

use glam::Vec3;
use landfall_archive::{ArchivedMotionTable, Asset, AssetKey, Blob, Product, Request, Source};
use landfall_builder::Builder;
use landfall_dat::{DatWriter, Dats, FileKind};
use landfall_space::MotionTableId;
use landfall_world::motion::{MotionPlayer, MotionQueue, Playhead, Travel};

const HUMAN: MotionTableId = MotionTableId(0x0900_0001);
const DRUDGE: MotionTableId = MotionTableId(0x0900_0008);

static PEOPLED: LazyLock<Arc<Dats>> = LazyLock::new(|| Arc::new(Dats::open(landfall_tests::peopled_world()).unwrap()));

fn build(builder: &Builder, key: AssetKey) -> Option<Blob<Asset>> {
    match builder.build(Request::Asset(key.into()), &|| false).unwrap().product {
        Product::Asset(asset) => Some(asset),
        _ => None,
    }
}

fn peopled(key: AssetKey) -> Blob<Asset> {
    static BUILDER: LazyLock<Builder> = LazyLock::new(|| Builder::new(Arc::clone(&PEOPLED)));
    build(&BUILDER, key).unwrap()
}

/// A builder for a world of these portal records alone.
fn builder_of(portal: &DatWriter) -> (Builder, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    portal.save(folder.path()).unwrap();
    DatWriter::new(FileKind::Cell).save(folder.path()).unwrap();
    (Builder::new(Arc::new(Dats::open(folder.path()).unwrap())), folder)
}

/// An object that meets nothing, and starts at the origin facing north.
struct Body {
    asset: Blob<Asset>,
    playhead: Playhead,
    queue: MotionQueue,
    travelled: Travel,
    /// Rows of the table's effects.
    fired: Vec<u32>,
}

impl Body {
    fn new(asset: Blob<Asset>) -> Self {
        let (playhead, queue, fired) = Default::default();
        let mut body = Self { asset, playhead, queue, travelled: Travel::NONE, fired };
        body.player().start();
        body
    }

    fn of(table: MotionTableId) -> Self {
        Self::new(peopled(AssetKey::Motions(table)))
    }

    fn table(&self) -> &ArchivedMotionTable {
        self.asset.motions().unwrap()
    }

    fn player(&mut self) -> MotionPlayer<'_> {
        MotionPlayer { table: self.asset.motions().unwrap(), playhead: &mut self.playhead, queue: &mut self.queue }
    }

    fn advance(&mut self, seconds: f32) {
        let mut fired = Vec::new();
        let mut travel = self.player().advance(seconds, |effect| fired.push(effect));
        if self.queue.is_falling() {
            travel.by = Vec3::ZERO;
        }
        self.travelled = self.travelled.then(travel);
        self.travelled.turn = self.travelled.turn.normalize();
        self.fired.extend(fired);
    }

    fn rates(&self) -> Vec<f32> {
        self.queue.clips().map(|clip| clip.rate).collect()
    }
}
