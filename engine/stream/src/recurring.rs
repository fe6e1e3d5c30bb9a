//! The tasks that never finish. They carry out the controller's decisions within the budget: they request builds,
//! admit the results, detach blocks and evict assets, and create the tasks that do the rest. One more takes the steps
//! of live objects.

use std::collections::VecDeque;

use arrayvec::ArrayVec;
use landfall_archive::{BlockRequest, BuildKind, Product, Request};
use landfall_jobs::{Lane, Next, Step};
use landfall_space::BlockId;
use landfall_world::{Assets, Live, LiveWork, Tier};

use crate::archives::Layers;
use crate::builds::{BuildPriority, Reply};
use crate::controller::{NextAction, Progress, Scope};
use crate::loader::eviction;
use crate::owners::Owners;
use crate::publish::Publication;
use crate::reveal::Missing;
use crate::state::State;
use crate::task::Task;
use crate::window::StreamingWindow;
use crate::{kinds, lanes};

/// The blocks that one step checks, at some 20 ns each.
const BLOCKS_CHECKED_PER_STEP: u32 = 512;

/// The builds that one step admits, at under a microsecond each.
const ADMISSION_STEP: usize = 16;

/// It stays at the front of its lane, and waits when it has nothing to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecurringTask {
    /// Takes the builds that have finished.
    Admit(Lane),
    /// Asks for the blocks that the window lacks, nearest first.
    RequestBlocks(Lane),
    /// Asks for the assets that have been pinned, in id order.
    RequestAssets(Lane),
    /// Detaches what is no longer wanted.
    Detach,
    /// Keeps the idle assets within their bound.
    Evict,
    /// Creates, dresses and destroys live objects.
    Live,
}

impl RecurringTask {
    /// Builds are requested and admitted in the `destination` lane during a teleport, and in `near` otherwise. So those
    /// tasks are in both.
    pub const ALL: [Self; 9] = [
        Self::Admit(lanes::DESTINATION),
        Self::Admit(lanes::NEAR),
        Self::RequestAssets(lanes::DESTINATION),
        Self::RequestBlocks(lanes::DESTINATION),
        Self::RequestAssets(lanes::NEAR),
        Self::RequestBlocks(lanes::NEAR),
        Self::Detach,
        Self::Evict,
        Self::Live,
    ];

    pub fn lane(self) -> Lane {
        match self {
            Self::Admit(lane) | Self::RequestBlocks(lane) | Self::RequestAssets(lane) => lane,
            Self::Detach | Self::Evict => lanes::RETIRE,
            Self::Live => lanes::LIVE,
        }
    }

    pub fn next(self, state: &State, assets: &Assets, live: &Live) -> Next {
        match self {
            Self::Admit(_) if state.is_overflowing => Next::Waiting,
            Self::RequestBlocks(_) | Self::RequestAssets(_) if !state.builds.has_room() => Next::Waiting,
            _ => self.step(state, assets, live).map_or(Next::Waiting, Next::Ready),
        }
    }

    pub fn step(self, state: &State, assets: &Assets, live: &Live) -> Option<Step> {
        let controller = &state.controller;
        let detach = |block: BlockId, scope| Step::new(&kinds::DETACH, block.raw().into(), 0, scope as u32);
        match self {
            Self::Admit(lane) | Self::RequestBlocks(lane) | Self::RequestAssets(lane)
                if lane != state.request_lane()? =>
            {
                None
            }
            Self::Admit(_) => {
                let (ready, center) =
                    (state.builds.ready(state.now).take(ADMISSION_STEP).count(), controller.origin()?);
                (ready > 0).then(|| Step::new(&kinds::ADMIT_BUILDS, center.raw().into(), 0, ready as u32))
            }
            Self::RequestBlocks(_) => {
                let window = controller.window().filter(|window| controller.request_cursor < window.len())?;
                let count = (window.len() - controller.request_cursor).min(BLOCKS_CHECKED_PER_STEP);
                Some(match need_at_cursor(state) {
                    Some((block, NextAction::DetachOlder)) => detach(block, Scope::Full),
                    Some((block, NextAction::Build(_))) => Step::new(&kinds::REQUEST_BLOCK, block.raw().into(), 0, 0),
                    None => {
                        Step::new(&kinds::SURVEY_WINDOW, window.center.raw().into(), controller.request_cursor, count)
                    }
                })
            }
            Self::RequestAssets(_) => assets.changed().map(|id| match assets.pins(id) {
                0 if assets.is_loaded(id) => eviction(id, assets),
                _ => Step::new(&kinds::REQUEST_ASSET, id.record(), 0, 0),
            }),
            Self::Detach => Some(match controller.unwanted_at(controller.detach_cursor.checked_sub(1)?) {
                Some((block, scope)) => detach(block, scope),
                None => {
                    let (center, rows) = (controller.window()?.center, controller.detach_cursor as u32);
                    Step::new(&kinds::SURVEY_RESIDENT, center.raw().into(), rows, rows.min(BLOCKS_CHECKED_PER_STEP))
                }
            }),
            Self::Evict => state.loader.next_unpin().or_else(|| {
                let id = assets.next_to_evict(state.idle_bytes_max())?;
                Some(eviction(id, assets))
            }),
            Self::Live => live.next_step().map(|(work, count)| {
                let kind = match work {
                    LiveWork::Request => &kinds::REQUEST_LIVE,
                    LiveWork::Await => &kinds::AWAIT_LIVE,
                    LiveWork::Create => &kinds::CREATE_LIVE,
                    LiveWork::Dress => &kinds::DRESS_LIVE,
                    LiveWork::Destroy => &kinds::DESTROY_LIVE,
                };
                Step::new(kind, live.focus().raw().into(), live.backlog() as u32, count)
            }),
        }
    }

    pub fn perform(self, step: &Step, state: &mut State, owners: &mut Owners<'_>, new_tasks: &mut VecDeque<Task>) {
        match self {
            Self::Admit(_) => {
                let ready: ArrayVec<_, ADMISSION_STEP> =
                    state.builds.ready(state.now).take(step.units as usize).collect();
                for id in ready {
                    if let Some(reply) = state.builds.take(id, state.now, &mut state.faults) {
                        new_tasks.extend(admit(reply, state, &mut owners.world.assets));
                    }
                }
            }
            Self::RequestBlocks(_) => match need_at_cursor(state) {
                Some((block, NextAction::DetachOlder)) => new_tasks.extend(detach(block, Scope::Full, state, owners)),
                Some((block, NextAction::Build(request))) => {
                    let priority = match request.kind {
                        _ if state.awaits_block(block) => BuildPriority::Destination,
                        BuildKind::Near | BuildKind::Promote => BuildPriority::Near,
                        BuildKind::Far => BuildPriority::Far,
                    };
                    state.controller.requested(request);
                    state.controller.request_cursor += 1;
                    state.builds.request(Request::Block(request), priority, &mut state.faults);
                }
                None => {
                    while state.controller.request_cursor < step.cursor + step.units && need_at_cursor(state).is_none()
                    {
                        state.controller.request_cursor += 1;
                    }
                }
            },
            Self::RequestAssets(_) => {
                let id = owners.world.assets.take_changed().expect("the step was for this change");
                let is_awaited = state.awaits_asset(id, &owners.world.assets);
                let priority = if is_awaited { BuildPriority::Destination } else { BuildPriority::Near };
                // The task that uploads it may now belong in another lane.
                state.lanes_changed |= state.loader.is_uploading(id);
                state.loader.follow_pins(id, priority, &mut state.builds, &mut state.faults, owners);
            }
            Self::Detach => match state.controller.unwanted_at(state.controller.detach_cursor - 1) {
                Some((block, scope)) => new_tasks.extend(detach(block, scope, state, owners)),
                None => {
                    let rows = (0..state.controller.detach_cursor).rev().take(step.units as usize);
                    state.controller.detach_cursor -=
                        rows.take_while(|row| state.controller.unwanted_at(*row).is_none()).count();
                }
            },
            Self::Live => owners.live.step(owners.world, owners.plugins),
            Self::Evict if state.loader.next_unpin().is_some() => {
                state.loader.unpin_needs(&mut state.builds, &mut owners.world.assets);
            }
            Self::Evict => {
                let id =
                    owners.world.assets.next_to_evict(state.idle_bytes_max()).expect("the step was for this asset");
                state.loader.evict(id, &mut state.builds, owners);
            }
        }
    }
}

fn need_at_cursor(State { controller, .. }: &State) -> Option<(BlockId, NextAction)> {
    let block = controller.window()?.block_at(controller.request_cursor)?;
    Some((block, controller.need(block)?))
}

/// Takes a block or its Near layer out of the world, and returns the task that retires it. The caller has decided in
/// this same step that it is unwanted, so a block that the player has come back to is never taken.
fn detach(block: BlockId, scope: Scope, state: &mut State, owners: &mut Owners<'_>) -> Option<Task> {
    let removal = state.controller.remove(block, scope);
    removal.unwanted.into_iter().flatten().for_each(|request| state.builds.cancel(Request::Block(request)));
    let scope = removal.held?;
    match scope {
        Scope::Near => owners.world.buckets.detach_near(block),
        Scope::Full => owners.world.buckets.detach(block),
    }
    let bytes = state.archives.get(block).map_or(0, |layers| layers.bytes(scope));
    Some(Task::Retire(state.retirements.open(block, scope, bytes)))
}

/// Decides what becomes of a build's result, and returns the task that carries on with it, if any.
fn admit((request, result): Reply, state: &mut State, assets: &mut Assets) -> Option<Task> {
    match (request, result) {
        (Request::Asset(id), Ok(product)) => {
            return state.loader.accept(id, product, &mut state.builds, assets).map(Task::Load);
        }
        (Request::Asset(id), Err(failure)) if state.awaits_asset(id, assets) => {
            state.fail(Missing::Asset(id, failure.cause))
        }
        // Cancelling is otherwise left to `RequestAssets`, which waits for room in the queue. If failing builds have
        // filled the queue, only this makes room.
        (Request::Asset(id), Err(_)) if assets.pins(id) == 0 => state.loader.cancel(id, &mut state.builds),
        (Request::Asset(_), Err(_)) => {}
        (Request::Block(request), Ok(Product::Landblock { terrain, near })) => {
            return admit_landblock(request, Layers { terrain, near }, state).map(Task::Publish);
        }
        (Request::Block(request), Ok(_)) => {
            if state.controller.record_result(request, Progress::Absent).is_some()
                && state.is_destination(request.block)
            {
                state.fail(Missing::Landblock(request.block));
            }
        }
        (Request::Block(request), Err(failure)) => {
            let is_needed = state.controller.depends_on(request);
            if is_needed {
                state.fail(Missing::Build(request.block, failure.cause));
            }
            if !is_needed || failure.is_final {
                state.controller.record_result(request, Progress::Failed);
                state.builds.cancel(Request::Block(request));
            }
        }
    }
    None
}

fn admit_landblock(request: BlockRequest, mut layers: Layers, state: &mut State) -> Option<Publication> {
    let Some(tier) = state.controller.record_result(request, Progress::Queued) else {
        state.builds.discard(layers);
        return None;
    };
    if let Some(unwanted) = layers.near.take_if(|_| tier == Tier::Far) {
        state.builds.discard(unwanted);
    }
    // Only the destination's own build can say whether an indoor destination is sealed.
    if let (true, Some(reveal), Some(near)) = (state.is_destination(request.block), &state.reveal, &layers.near) {
        let to = reveal.teleport.to;
        match reveal.has_no_way_out(near) {
            Err(missing) => state.fail(missing),
            Ok(false) if to.cell.is_indoors() => {
                state.set_window(Some(StreamingWindow::around(request.block, state.settings.radii, to.heading)));
            }
            Ok(_) => {}
        }
    }
    Some(Publication::new(state.controller.new_token(request.block, tier), request, layers))
}
