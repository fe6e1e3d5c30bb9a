//! The tasks that run to an end, and the lane in which each belongs.

use landfall_archive::{AssetId, AssetKey};
use landfall_jobs::{Lane, Next, Retry, Step};
use landfall_world::{Assets, Tier};

use crate::faults::StepFault;
use crate::kinds::Subject;
use crate::lanes;
use crate::loader::Load;
use crate::owners::Owners;
use crate::publish::Publication;
use crate::retire::Receipt;
use crate::state::State;

/// A step that has failed this often in a row is named in the log, and listed as stuck.
const STUCK_ATTEMPTS: u32 = 5;

pub(crate) enum Task {
    Publish(Publication),
    Load(Load),
    Retire(Receipt),
}

impl Task {
    pub fn lane(&self, state: &State, assets: &Assets) -> Lane {
        let (is_awaited, usual) = match self {
            Self::Publish(Publication { token, .. }) => (
                state.controller.is_valid(*token) && state.awaits_block(token.block),
                if token.tier == Tier::Near { lanes::NEAR } else { lanes::FAR },
            ),
            Self::Load(load) => (state.awaits_asset(load.id, assets), lane_of(load.id)),
            Self::Retire(receipt) => (state.awaits_block(receipt.block), lanes::RETIRE),
        };
        if is_awaited { lanes::DESTINATION } else { usual }
    }

    pub fn next(&mut self, state: &State, owners: &Owners<'_>) -> Next {
        match self {
            Self::Publish(publication) => publication.next(state, owners),
            Self::Load(load) => load.next(owners),
            Self::Retire(receipt) => receipt.next(&state.retirements, owners),
        }
    }

    pub fn perform(
        &mut self,
        step: &Step,
        attempt: u32,
        state: &mut State,
        owners: &mut Owners<'_>,
    ) -> Result<(), Retry> {
        let fault = state.faults.ask(|faults| faults.step(step, attempt));
        if fault != Some(StepFault::Before) {
            match self {
                Self::Publish(publication) => publication.perform(step, state, owners),
                Self::Load(load) => load.perform(step, &mut state.loader, &mut state.builds, owners),
                Self::Retire(receipt) => {
                    receipt.perform(&mut state.retirements, &mut state.archives, &mut state.builds, owners);
                }
            }
        }
        if attempt >= STUCK_ATTEMPTS {
            state.stuck.retain(|stuck| stuck != step);
        }
        if fault == Some(StepFault::Before) && attempt + 1 >= STUCK_ATTEMPTS {
            if attempt + 1 == STUCK_ATTEMPTS {
                log::warn!("{} of {} keeps failing at cursor {}", step.kind.name(), Subject(step.subject), step.cursor);
            }
            state.stuck.push(*step);
        }
        fault.map_or(Ok(()), |_| Err(Retry))
    }

    /// A cancelled task never completes its failing step, so that step is removed from the list of stuck ones here.
    pub fn finish(self, state: &mut State) {
        let subject = match self {
            Self::Publish(publication) => publication.token.block.raw().into(),
            Self::Load(load) => load.id.record(),
            Self::Retire(_) => return,
        };
        state.stuck.retain(|stuck| stuck.subject != subject);
    }
}

/// The lane in which an asset is loaded, unless a teleport waits for it.
fn lane_of(id: AssetId) -> Lane {
    use AssetKey::*;
    match id.key() {
        Some(Look { .. } | Motions(_) | Sounds(_) | Effects(_) | IndexedImage { .. } | Palette(_)) => lanes::LIVE,
        _ => lanes::NEAR,
    }
}
