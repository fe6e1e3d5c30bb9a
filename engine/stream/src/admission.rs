//! What becomes of a build that has arrived.

use landfall_archive::{BlockRequest, Product, Request};
use landfall_jobs::telemetry;
use landfall_world::{Assets, Tier};

use crate::archives::Layers;
use crate::builds::Arrival;
use crate::controller::Progress;
use crate::pipeline::Publication;
use crate::task::{State, Task};
use crate::window::Window;
use crate::{Missing, Outcome, loader};

impl State {
    pub(crate) fn admit(&mut self, (request, result): Arrival, assets: &mut Assets) {
        match (request, result) {
            (Request::Asset(id), Ok(product)) => loader::accept(id, product, self, assets),
            (Request::Asset(id), Err(cause)) if self.awaits_asset(id, assets) => self.fail(Missing::Asset(id, cause)),
            (Request::Asset(_), Err(_)) => {}
            (Request::Block(request), Ok(Product::Landblock { terrain, near })) => {
                self.admit_landblock(request, Layers { terrain, near });
            }
            (Request::Block(request), Ok(_)) => {
                if self.controller.answered(request, Progress::Absent).is_some() && self.is_destination(request) {
                    self.fail(Missing::Landblock(request.block));
                }
            }
            (Request::Block(request), Err(cause)) if self.controller.depends_on(request) => {
                self.fail(Missing::Build(request.block, cause));
            }
            (Request::Block(request), Err(_)) => {
                self.controller.answered(request, Progress::Failed);
                self.builds.cancel(Request::Block(request));
            }
        }
    }

    fn admit_landblock(&mut self, request: BlockRequest, mut layers: Layers) {
        let Some(tier) = self.controller.answered(request, Progress::Queued) else {
            return self.builds.discard(layers);
        };
        if let Some(unwanted) = layers.near.take_if(|_| tier == Tier::Far) {
            self.builds.discard(unwanted);
        }
        // Only the destination's own build can say whether an indoor destination is a dungeon.
        if let (true, Some(reveal), Some(near)) = (self.is_destination(request), &self.reveal, &layers.near) {
            let to = reveal.passage.to;
            match reveal.probe(near) {
                Err(missing) => self.fail(missing),
                Ok(false) if to.cell.is_indoors() => {
                    self.set_window(Some(Window::around(request.block, self.settings.radii, to.heading)))
                }
                Ok(_) => {}
            }
        }
        let permit = self.controller.permit(request.block, tier);
        self.outbox.push_back(Task::Publish(Publication::new(permit, request, layers)));
    }

    fn is_destination(&self, request: BlockRequest) -> bool {
        self.reveal.as_ref().is_some_and(|reveal| reveal.is_pending() && reveal.block() == request.block)
    }

    pub(crate) fn set_window(&mut self, window: Option<Window>) {
        self.controller.set_window(window);
        if let Some(reveal) = self.reveal.as_mut().filter(|reveal| reveal.is_pending()) {
            reveal.window_changed();
            self.lanes_changed = true;
        }
    }

    /// Ends a pending portal. The tunnel stays, and what was loaded for it retires.
    pub(crate) fn fail(&mut self, missing: Missing) {
        if self.is_pending() {
            telemetry::message(format_args!("portal failed: {missing}"));
            self.set_window(None);
            self.end_passage(Outcome::Failed(missing));
        }
    }

    pub(crate) fn end_passage(&mut self, outcome: Outcome) {
        if let Some(reveal) = self.reveal.as_mut().filter(|reveal| reveal.is_pending()) {
            reveal.passage.outcome = outcome;
            self.lanes_changed = true;
        }
    }
}
