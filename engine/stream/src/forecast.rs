//! Builds a destination before the player has stepped into its portal.
//!
//! Nothing of it is published, since a teleport keeps no block. What it leaves behind is a warm source: archives in
//! the cache on disk, and their pages in memory.

use landfall_archive::{BlockRequest, BuildKind, Generation, Product, Request, Source};
use landfall_space::Place;
use rustc_hash::FxHashSet;

use crate::Radii;
use crate::window::Window;

/// Builds the Near blocks around `to` and their assets, nearest first. It gives up at the first failure, which the
/// real request will meet again and report.
pub(crate) fn warm(source: &dyn Source, to: Place, near: u32, cancelled: &dyn Fn() -> bool) -> Option<()> {
    let origin = to.cell.block();
    let window = Window::around(origin, Radii { near, far: near }, to.heading);
    let build = |request| if cancelled() { None } else { source.build(request, cancelled).ok() };
    let mut built = FxHashSet::default();
    for block in (0..window.places()).filter_map(|place| window.block_at(place)) {
        let request = BlockRequest { block, kind: BuildKind::Near, generation: Generation::default(), origin };
        let Product::Landblock { near: Some(near), .. } = build(Request::Block(request))?.product else { continue };
        for id in near.assets.iter().filter(|id| built.insert(**id)) {
            build(Request::Asset(*id))?;
        }
        if block == origin && to.cell.is_indoors() && near.summary.is_dungeon() {
            break;
        }
    }
    Some(())
}
