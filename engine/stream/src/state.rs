//! The state that streaming's steps work on.

use std::time::Duration;

use landfall_archive::AssetId;
use landfall_jobs::{Lane, Step, telemetry};
use landfall_space::BlockId;
use landfall_world::Assets;

use crate::archives::Archives;
use crate::builds::Builds;
use crate::controller::Controller;
use crate::faults::FaultInjector;
use crate::lanes;
use crate::loader::Loader;
use crate::memory_cap::MemoryCap;
use crate::retire::Retirements;
use crate::reveal::{Missing, Outcome, Reveal};
use crate::settings::Settings;
use crate::window::StreamingWindow;

pub(crate) struct State {
    pub settings: Settings,
    pub now: Duration,
    pub controller: Controller,
    pub builds: Builds,
    pub archives: Archives,
    pub retirements: Retirements,
    pub loader: Loader,
    pub memory_cap: MemoryCap,
    /// The latest destination. `None` before login.
    pub reveal: Option<Reveal>,
    pub faults: FaultInjector,
    /// A lane had no room for a new task, so no more builds are admitted.
    pub is_overflowing: bool,
    /// Some queued tasks may be in the wrong lane.
    pub lanes_changed: bool,
    /// Steps that keep failing.
    pub stuck: Vec<Step>,
}

impl State {
    pub fn is_pending(&self) -> bool {
        self.reveal.as_ref().is_some_and(Reveal::is_pending)
    }

    /// Whether a pending reveal needs this block.
    pub fn awaits_block(&self, block: BlockId) -> bool {
        self.is_pending() && self.controller.window().is_some_and(|window| window.wants(block).is_some())
    }

    /// Whether a pending teleport leads into this block.
    pub fn is_destination(&self, block: BlockId) -> bool {
        self.reveal.as_ref().is_some_and(|reveal| reveal.is_pending() && reveal.block() == block)
    }

    pub fn awaits_asset(&self, id: AssetId, assets: &Assets) -> bool {
        self.is_pending() && assets.wanted_in(id) == Some(self.controller.generation())
    }

    /// The lane in which builds are requested and admitted. `None` before login.
    pub fn request_lane(&self) -> Option<Lane> {
        self.reveal.as_ref().map(|reveal| if reveal.is_pending() { lanes::DESTINATION } else { lanes::NEAR })
    }

    pub fn set_window(&mut self, window: Option<StreamingWindow>) {
        self.controller.set_window(window);
        if let Some(reveal) = self.reveal.as_mut().filter(|reveal| reveal.is_pending()) {
            reveal.window_changed();
            self.lanes_changed = true;
        }
    }

    /// Makes a pending teleport fail. The tunnel stays on screen, and what was loaded for it retires.
    pub fn fail(&mut self, missing: Missing) {
        if self.is_pending() {
            telemetry::message(format_args!("portal failed: {missing}"));
            self.set_window(None);
            self.end_teleport(Outcome::Failed(missing));
        }
    }

    pub fn end_teleport(&mut self, outcome: Outcome) {
        if let Some(reveal) = self.reveal.as_mut().filter(|reveal| reveal.is_pending()) {
            reveal.teleport.outcome = outcome;
            self.lanes_changed = true;
        }
    }
}
