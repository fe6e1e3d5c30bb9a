//! The standing tasks, which turn the controller's policy into requests and receipts within the budget.

use arrayvec::ArrayVec;
use landfall_archive::{BuildKind, Request};
use landfall_jobs::{Lane, Next, Step};
use landfall_space::BlockId;

use crate::builds::Urgency;
use crate::controller::{Lack, Scope};
use crate::task::{Context, State, Task};
use crate::{Owners, kinds, lanes, loader};

/// Places or rows looked at in one step, at some 20 ns each.
const SURVEY_STEP: u32 = 512;

/// Builds judged in one step, at under a microsecond each.
const ADMISSION_STEP: usize = 16;

/// A chore never finishes. It stays at the front of its lane, and waits when it has nothing to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Chore {
    /// Takes in the builds that have arrived.
    Admit(Lane),
    /// Asks for the blocks that the window lacks, nearest first.
    RequestBlocks(Lane),
    /// Asks for the assets that have been pinned, in id order.
    RequestAssets(Lane),
    /// Detaches what is no longer wanted.
    Dismiss,
    /// Keeps the idle assets within their bound.
    Evict,
}

impl Chore {
    /// Builds are the destination's while a reveal is pending, so each of those has a chore in both lanes.
    pub const ALL: [Self; 8] = [
        Self::Admit(lanes::DESTINATION),
        Self::Admit(lanes::NEAR),
        Self::RequestAssets(lanes::DESTINATION),
        Self::RequestBlocks(lanes::DESTINATION),
        Self::RequestAssets(lanes::NEAR),
        Self::RequestBlocks(lanes::NEAR),
        Self::Dismiss,
        Self::Evict,
    ];

    pub fn lane(self) -> Lane {
        match self {
            Self::Admit(lane) | Self::RequestBlocks(lane) | Self::RequestAssets(lane) => lane,
            Self::Dismiss | Self::Evict => lanes::RETIRE,
        }
    }

    pub fn next(self, Context { state, owners }: &Context<'_, '_>) -> Next {
        match self {
            Self::Admit(_) if state.is_overflowing => Next::Waiting,
            Self::RequestBlocks(_) | Self::RequestAssets(_) if !state.builds.has_room() => Next::Waiting,
            _ => self.step(state, owners).map_or(Next::Waiting, Next::Ready),
        }
    }

    pub fn step(self, state: &State, owners: &Owners<'_>) -> Option<Step> {
        let (controller, assets) = (&state.controller, &owners.world.assets);
        let detach = |block: BlockId, scope| Step::new(&kinds::DETACH, block.raw().into(), 0, scope as u32);
        match self {
            Self::Admit(lane) | Self::RequestBlocks(lane) | Self::RequestAssets(lane)
                if lane != state.request_lane()? =>
            {
                None
            }
            Self::Admit(_) => {
                let (due, center) = (state.builds.due(state.now).take(ADMISSION_STEP).count(), controller.origin()?);
                (due > 0).then(|| Step::new(&kinds::ADMIT_BUILDS, center.raw().into(), 0, due as u32))
            }
            Self::RequestBlocks(_) => {
                let window = controller.window().filter(|window| controller.planned < window.places())?;
                let places = (window.places() - controller.planned).min(SURVEY_STEP);
                Some(match lack_at_cursor(state) {
                    Some((block, Lack::Replacement)) => detach(block, Scope::Full),
                    Some((block, Lack::Build(_))) => Step::new(&kinds::REQUEST_BLOCK, block.raw().into(), 0, 0),
                    None => Step::new(&kinds::SURVEY_WINDOW, window.center.raw().into(), controller.planned, places),
                })
            }
            Self::RequestAssets(_) => assets.changed().map(|id| Step::new(&kinds::REQUEST_ASSET, id.record(), 0, 0)),
            Self::Dismiss => Some(match controller.surplus(controller.unreviewed.checked_sub(1)?) {
                Some((block, scope)) => detach(block, scope),
                None => {
                    let (center, rows) = (controller.window()?.center, controller.unreviewed as u32);
                    Step::new(&kinds::SURVEY_RESIDENT, center.raw().into(), rows, rows.min(SURVEY_STEP))
                }
            }),
            Self::Evict => assets
                .next_to_evict(state.settings.idle_asset_bytes)
                .map(|id| Step::new(&kinds::EVICT_ASSET, id.record(), 0, 0)),
        }
    }

    pub fn perform(self, step: &Step, context: &mut Context<'_, '_>) {
        let Context { state, owners } = context;
        match self {
            Self::Admit(_) => {
                let due: ArrayVec<_, ADMISSION_STEP> = state.builds.due(state.now).take(step.units as usize).collect();
                for slot in due {
                    if let Some(arrival) = state.builds.land(slot, state.now, &mut state.faults) {
                        state.admit(arrival, &mut owners.world.assets);
                    }
                }
            }
            Self::RequestBlocks(_) => match lack_at_cursor(state) {
                Some((block, Lack::Replacement)) => detach(block, Scope::Full, state, owners),
                Some((block, Lack::Build(request))) => {
                    let urgency = match request.kind {
                        _ if state.awaits_block(block) => Urgency::Destination,
                        BuildKind::Near | BuildKind::Promote => Urgency::Near,
                        BuildKind::Far => Urgency::Far,
                    };
                    state.controller.requested(request);
                    state.controller.planned += 1;
                    state.builds.request(Request::Block(request), urgency, &mut state.faults);
                }
                None => {
                    while state.controller.planned < step.cursor + step.units && lack_at_cursor(state).is_none() {
                        state.controller.planned += 1;
                    }
                }
            },
            Self::RequestAssets(_) => {
                let id = owners.world.assets.take_changed().expect("the step was for this change");
                loader::review(id, context);
            }
            Self::Dismiss => match state.controller.surplus(state.controller.unreviewed - 1) {
                Some((block, scope)) => detach(block, scope, state, owners),
                None => {
                    let rows = (0..state.controller.unreviewed).rev().take(step.units as usize);
                    state.controller.unreviewed -=
                        rows.take_while(|row| state.controller.surplus(*row).is_none()).count();
                }
            },
            Self::Evict => {
                let id = owners
                    .world
                    .assets
                    .next_to_evict(state.settings.idle_asset_bytes)
                    .expect("the step was for this asset");
                loader::evict(id, state, owners);
            }
        }
    }
}

fn lack_at_cursor(State { controller, .. }: &State) -> Option<(BlockId, Lack)> {
    let block = controller.window()?.block_at(controller.planned)?;
    Some((block, controller.lack(block)?))
}

/// Takes a block or its Near layer out of the world. Whether it is still unwanted is decided in this very step, so an
/// unload that waited for its turn cannot take a block that the player has come back to.
fn detach(block: BlockId, scope: Scope, state: &mut State, owners: &mut Owners<'_>) {
    let dismissal = state.controller.dismiss(block, scope);
    dismissal.unwanted.into_iter().flatten().for_each(|request| state.builds.cancel(Request::Block(request)));
    let Some(scope) = dismissal.held else { return };
    match scope {
        Scope::Near => owners.world.buckets.detach_near(block),
        Scope::Full => owners.world.buckets.detach(block),
    }
    let bytes = state.archives.get(block).map_or(0, |layers| layers.bytes(scope));
    state.outbox.push_back(Task::Retire(state.ledger.open(block, scope, bytes)));
}
