//! Builds a destination before the player has stepped into its portal.
//!
//! Nothing of it is published, since a teleport keeps no block. What it leaves behind is a warm source: archives in
//! the cache on disk, and their pages in memory.

use std::sync::Arc;

use landfall_archive::{BlockRequest, BuildError, Product, Request, Source};
use landfall_jobs::{Background, Cancel, Ticket};
use landfall_space::Place;
use rustc_hash::FxHashSet;

use crate::builds::{Outcome, Urgency};
use crate::window::Window;
use landfall_space::Radii;

/// One long job, which may have the only builder. So it stops for any real build, and begins again when there are
/// none, passing quickly over what it has cached.
#[derive(Default)]
pub(crate) struct Forecast {
    /// The destination and the Near radius, until it has been built.
    aim: Option<(Place, u32)>,
    job: Option<Ticket>,
}

impl Forecast {
    pub fn aim(&mut self, aim: Option<(Place, u32)>, background: &mut Background<Outcome>) {
        self.give_way(background);
        self.aim = aim;
    }

    pub fn give_way(&mut self, background: &mut Background<Outcome>) {
        if let Some(job) = self.job.take() {
            self.aim.take_if(|_| background.is_finished(job));
            background.cancel(job);
        }
    }

    pub fn carry_on(&mut self, source: &Arc<dyn Source>, background: &mut Background<Outcome>) {
        let (Some((to, near)), None) = (self.aim, self.job) else { return };
        let source = Arc::clone(source);
        let job = move |cancel: &Cancel| {
            warm(&*source, to, near, &|| cancel.is_cancelled());
            Err(BuildError::Cancelled)
        };
        self.job = background.submit(Urgency::Forecast.into(), "forecast", to.cell.block().raw().into(), job).ok();
    }
}

/// Builds the Near blocks around `to` and their assets, nearest first. It gives up at the first failure, which the
/// real request will meet again and report.
fn warm(source: &dyn Source, to: Place, near: u32, cancelled: &dyn Fn() -> bool) -> Option<()> {
    let origin = to.cell.block();
    let window = Window::around(origin, Radii { near, far: near }, to.heading);
    let build = |request| if cancelled() { None } else { source.build(request, cancelled).ok() };
    let mut built = FxHashSet::default();
    for block in (0..window.places()).filter_map(|place| window.block_at(place)) {
        let request = BlockRequest::near(block);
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
