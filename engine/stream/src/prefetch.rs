//! Builds a destination before the player has stepped into its portal.
//!
//! Nothing is published, since a teleport keeps no block. The gain is that the archives are in the cache on disk, and
//! their pages in memory.

use landfall_archive::{BlockRequest, CellScope, Product, Request, Source};
use landfall_space::{Place, Radii};
use rustc_hash::FxHashSet;

use crate::window::StreamingWindow;

/// Builds the Near blocks around `to` and their assets, nearest first. It gives up at the first failure, which the
/// real request will repeat and report.
pub(crate) fn build_around(source: &dyn Source, to: Place, near: u32, cancelled: &dyn Fn() -> bool) -> Option<()> {
    let origin = to.cell.block();
    let window = StreamingWindow::around(origin, Radii { near, far: near }, to.heading);
    let build = |request| if cancelled() { None } else { source.build(request, cancelled).ok() };
    let mut built = FxHashSet::default();
    for block in (0..window.len()).filter_map(|index| window.block_at(index)) {
        let cells = if block == origin && to.cell.is_indoors() { CellScope::All } else { CellScope::FromOutdoors };
        let request = BlockRequest { cells, ..BlockRequest::near(block) };
        let Product::Landblock { near: Some(near), .. } = build(Request::Block(request))?.product else { continue };
        for id in near.assets.iter().filter(|id| built.insert(**id)) {
            build(Request::Asset(*id))?;
        }
        if block == origin && near.has_no_way_out(to.cell) {
            break;
        }
    }
    Some(())
}
