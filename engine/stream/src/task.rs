//! What the lanes hold, what their steps work on, and which lane each task belongs in.

use std::collections::VecDeque;
use std::time::Duration;

use landfall_archive::AssetId;
use landfall_jobs::{Lane, Next, Operation, Retry, Step};
use landfall_space::BlockId;
use landfall_world::{Assets, Tier};

use crate::archives::Archives;
use crate::builds::Builds;
use crate::chores::Chore;
use crate::controller::Controller;
use crate::faults::{Injector, StepFault};
use crate::kinds::Subject;
use crate::ledger::{Ledger, Receipt};
use crate::loader::{Load, Loader};
use crate::pipeline::Publication;
use crate::reveal::Reveal;
use crate::{Owners, Settings, lanes};

/// A step that has failed this often in a row is no passing fault, and is named.
const STUCK_ATTEMPTS: u32 = 5;

pub(crate) enum Task {
    Chore(Chore),
    Publish(Publication),
    Load(Load),
    Retire(Receipt),
}

/// Streaming's own state, but for the scheduler that runs the steps on it.
pub(crate) struct State {
    pub settings: Settings,
    pub now: Duration,
    pub controller: Controller,
    pub builds: Builds,
    pub archives: Archives,
    pub ledger: Ledger,
    pub loader: Loader,
    /// The latest destination. `None` before login.
    pub reveal: Option<Reveal>,

    pub faults: Injector,
    /// Tasks that steps have begun, on their way to a lane.
    pub outbox: VecDeque<Task>,
    /// A lane was too full for the outbox, so no more builds are admitted.
    pub is_overflowing: bool,
    /// Some queued tasks may be in the wrong lane.
    pub lanes_changed: bool,
    /// Steps that keep failing.
    pub stuck: Vec<Step>,
}

pub(crate) struct Context<'a, 'owners> {
    pub state: &'a mut State,
    pub owners: &'a mut Owners<'owners>,
}

impl State {
    pub fn is_pending(&self) -> bool {
        self.reveal.as_ref().is_some_and(Reveal::is_pending)
    }

    /// Whether a pending reveal needs this block.
    pub fn awaits_block(&self, block: BlockId) -> bool {
        self.is_pending() && self.controller.window().is_some_and(|window| window.wants(block).is_some())
    }

    pub fn awaits_asset(&self, id: AssetId, assets: &Assets) -> bool {
        self.is_pending() && assets.wanted_in(id) == Some(self.controller.generation())
    }

    /// The lane in which requests are made. There is none until the origin is known.
    pub fn request_lane(&self) -> Option<Lane> {
        self.reveal.as_ref().map(|reveal| if reveal.is_pending() { lanes::DESTINATION } else { lanes::NEAR })
    }
}

impl Task {
    pub fn lane(&self, state: &State, assets: &Assets) -> Lane {
        let (is_awaited, usual) = match self {
            Self::Chore(chore) => return chore.lane(),
            Self::Publish(Publication { permit, .. }) => (
                state.controller.is_valid(*permit) && state.awaits_block(permit.block),
                if permit.tier == Tier::Near { lanes::NEAR } else { lanes::FAR },
            ),
            Self::Load(load) => (state.awaits_asset(load.id, assets), lanes::NEAR),
            Self::Retire(receipt) => (state.awaits_block(receipt.block), lanes::RETIRE),
        };
        if is_awaited { lanes::DESTINATION } else { usual }
    }
}

impl Operation<Context<'_, '_>> for Task {
    fn next(&mut self, context: &Context<'_, '_>) -> Next {
        match self {
            Self::Chore(chore) => chore.next(context),
            Self::Publish(publication) => publication.next(context),
            Self::Load(load) => load.next(context),
            Self::Retire(receipt) => receipt.next(context),
        }
    }

    fn perform(&mut self, step: &Step, attempt: u32, context: &mut Context<'_, '_>) -> Result<(), Retry> {
        let fault = match self {
            Self::Chore(_) => None,
            _ => context.state.faults.ask(|faults| faults.step(step, attempt)),
        };
        if fault != Some(StepFault::Before) {
            match self {
                Self::Chore(chore) => chore.perform(step, context),
                Self::Publish(publication) => publication.perform(step, context),
                Self::Load(load) => load.perform(step, context),
                Self::Retire(receipt) => receipt.perform(context),
            }
        }
        if attempt >= STUCK_ATTEMPTS {
            context.state.stuck.retain(|stuck| stuck != step);
        }
        if fault == Some(StepFault::Before) && attempt + 1 >= STUCK_ATTEMPTS {
            if attempt + 1 == STUCK_ATTEMPTS {
                log::warn!("{} of {} keeps failing at cursor {}", step.kind.name(), Subject(step.subject), step.cursor);
            }
            context.state.stuck.push(*step);
        }
        fault.map_or(Ok(()), |_| Err(Retry))
    }

    /// A publication or a load may end without the step that was stuck.
    fn finish(self, context: &mut Context<'_, '_>) {
        let subject = match self {
            Self::Publish(publication) => publication.permit.block.raw().into(),
            Self::Load(load) => load.id.record(),
            Self::Chore(_) | Self::Retire(_) => return,
        };
        context.state.stuck.retain(|stuck| stuck.subject != subject);
    }
}
