//! The only background queue: it runs builds, retries those that fail, and hands over the results.
//!
//! A build goes through three places:
//!
//! ```text
//! request -> running in the background -> listed as finished, between frames -> ready -> taken by a step
//! ```
//!
//! The frame never asks a builder whether it has finished. It is told at its start, by a list of [`BuildId`]s, so the
//! builders' timing reaches it only through that list.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use landfall_archive::{AssetId, Build, BuildError, BuildKind, Generation, LookRequest, Product, Request, Source};
use landfall_jobs::{Background, BackgroundSpan, Cancel, Priority, Ticket};
use landfall_space::Place;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::faults::{BuildFault, FaultInjector};
use crate::prefetch;
use crate::settings::{Mode, Settings};

/// Enough for a whole default window and the assets of a town, so that during a teleport the builders never wait for
/// a frame to request more.
pub(crate) const IN_FLIGHT_MAX: usize = 2048;

/// From this many failures on, or from the first refusal, each is reported. The build goes on being retried until it is
/// cancelled.
const FAILURES_MAX: u32 = 5;

const BACK_OFF: Duration = Duration::from_millis(32);
const BACK_OFF_MAX: Duration = Duration::from_secs(2);

/// Names one attempt at a build. Attempts are numbered in the order in which they are made, so the same inputs give
/// the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BuildId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuildPriority {
    Destination,
    Near,
    Far,
    Prefetch,
}

impl From<BuildPriority> for Priority {
    fn from(priority: BuildPriority) -> Self {
        Self(priority as u8)
    }
}

/// A request, with its product or the reason why there is none.
pub(crate) type Reply = (Request, Result<Product, Failure>);

pub(crate) struct Failure {
    pub cause: String,
    /// The source has refused it, and another attempt would give the same answer. Otherwise it has failed too often.
    pub is_final: bool,
}

type BuildResult = Result<Build, BuildError>;

enum Phase {
    /// Given to the background. `scheduled` is the frame in which [`Builds::wait`] lists it.
    Submitted { ticket: Ticket, scheduled: u64 },
    /// Built on the calling thread, or duplicated by an injected fault.
    Built(BuildResult),
    /// It has failed, and is tried again at this time.
    BackingOff(Duration),
}

struct PendingBuild {
    request: Request,
    /// What it is built from, if it is a look.
    look: Option<LookRequest>,
    priority: BuildPriority,
    failures: u32,
    fault: Option<BuildFault>,
    phase: Phase,
    /// The frame from which a step may take it. `None` until it has been listed as finished.
    ready_from: Option<u64>,
}

/// A destination that is being built into the cache before the player teleports there.
struct Prefetch {
    to: Place,
    near_radius: u32,
    /// One long job, which may occupy the only builder. So it is cancelled for any real build, and started again when
    /// there are none. It then passes quickly over what it has already cached.
    job: Option<Ticket>,
}

pub(crate) struct Builds {
    source: Arc<dyn Source>,
    background: Background<BuildResult>,
    mode: Mode,
    /// Shared with the builders, so that one store cancels the block builds of all earlier generations.
    generation: Arc<AtomicU64>,
    pending: FxHashMap<BuildId, PendingBuild>,
    by_request: FxHashMap<Request, BuildId>,
    /// The builds that have a `ready_from`, sorted, which is the order in which steps take them.
    ready: VecDeque<(u64, BuildId)>,
    prefetch: Option<Prefetch>,
    /// For diagnostics only: the builds that had ended between the start of the frame before and of this one.
    pub spans: Vec<BackgroundSpan>,
    frame: u64,
    attempts: u64,
}

/// Between frames.
impl Builds {
    pub fn wake(&mut self) {
        self.background.release_wakes();
    }

    /// Lists the builds that have finished by now. It never waits.
    pub fn poll(&mut self) -> Vec<BuildId> {
        self.wake();
        self.resume_prefetch();
        let is_finished = |build: &PendingBuild| match (&build.phase, build.fault) {
            (Phase::Submitted { scheduled, .. }, Some(BuildFault::Late(_))) if *scheduled > self.frame + 1 => false,
            (Phase::Submitted { ticket, .. }, _) => {
                self.is_stale(build.request) || self.background.is_finished(*ticket)
            }
            _ => false,
        };
        let running = self.pending.iter().filter(|(_, build)| build.ready_from.is_none());
        let mut finished = Vec::from_iter(running.filter(|(_, build)| is_finished(build)).map(|(id, _)| *id));
        finished.sort_unstable();
        finished
    }

    /// Lists the builds that are scheduled for the next frame, and waits until they have finished. It also lets a
    /// prefetch run to its end, so that what is cached does not depend on timing either.
    pub fn wait(&mut self) -> Vec<BuildId> {
        self.wake();
        self.resume_prefetch();
        if let Some(job) = self.prefetch_job() {
            self.background.wait_until_finished(job);
            self.end_prefetch();
        }
        let mut finished = Vec::new();
        for (id, build) in self.pending.iter().filter(|(_, build)| build.ready_from.is_none()) {
            if let Phase::Submitted { ticket, scheduled } = build.phase
                && scheduled <= self.frame + 1
            {
                if !self.is_stale(build.request) {
                    self.background.wait_until_finished(ticket);
                }
                finished.push(*id);
            }
        }
        finished.sort_unstable();
        finished
    }

    /// Waits until those builds have finished. Nothing is prefetched, since that changes only how soon they do.
    pub fn wait_for(&mut self, builds: &[BuildId]) {
        for build in builds.iter().filter_map(|id| self.pending.get(id)) {
            if let (Phase::Submitted { ticket, .. }, false) = (&build.phase, self.is_stale(build.request)) {
                self.background.wait_until_finished(*ticket);
            }
        }
    }

    /// Ends a prefetch that has finished, or starts one if the builders are idle.
    fn resume_prefetch(&mut self) {
        if self.prefetch_job().is_some_and(|job| self.background.is_finished(job)) {
            self.end_prefetch();
        }
        let Some(prefetch @ Prefetch { job: None, .. }) = &mut self.prefetch else { return };
        if self.pending.values().all(|build| matches!(build.phase, Phase::BackingOff(_))) {
            let (source, to, near_radius) = (Arc::clone(&self.source), prefetch.to, prefetch.near_radius);
            let job = move |cancel: &Cancel| {
                prefetch::build_around(&*source, to, near_radius, &|| cancel.is_cancelled());
                Err(BuildError::Cancelled)
            };
            let subject = to.cell.block().raw().into();
            prefetch.job = self.background.submit(BuildPriority::Prefetch.into(), "prefetch", subject, job).ok();
        }
    }
}

impl Builds {
    pub fn new(source: Arc<dyn Source>, settings: &Settings) -> Self {
        let (mut background, mut spans) = (Background::new(settings.build_threads), Vec::new());
        // The first call allocates, so no frame makes it.
        background.take_spans(&mut spans);
        Self {
            source,
            background,
            spans,
            mode: settings.mode,
            generation: Arc::default(),
            pending: FxHashMap::with_capacity_and_hasher(2 * IN_FLIGHT_MAX, Default::default()),
            by_request: FxHashMap::with_capacity_and_hasher(2 * IN_FLIGHT_MAX, Default::default()),
            ready: VecDeque::with_capacity(IN_FLIGHT_MAX),
            prefetch: None,
            frame: 0,
            attempts: 0,
        }
    }

    /// Makes the block builds of all earlier generations stale, and ends any prefetch.
    pub fn begin_generation(&mut self, generation: Generation) {
        self.generation.store(generation.0, Relaxed);
        self.end_prefetch();
    }

    /// Makes the `finished` builds ready for this frame's steps. Builders that are asleep stay so until [`Self::wake`].
    pub fn begin_frame(&mut self, finished: &[BuildId]) {
        self.frame += 1;
        self.background.hold_wakes();
        self.background.take_spans(&mut self.spans);
        for &id in finished {
            if let Some(build @ PendingBuild { ready_from: None, .. }) = self.pending.get_mut(&id) {
                build.ready_from = Some(self.frame);
                self.add_ready(self.frame, id);
            }
        }
    }

    /// Has a destination built into the cache while the builders are idle, in place of any earlier one.
    pub fn prefetch(&mut self, to: Place, near_radius: u32) {
        self.suspend_prefetch();
        self.prefetch = (self.mode == Mode::Budgeted).then_some(Prefetch { to, near_radius, job: None });
    }

    fn prefetch_job(&self) -> Option<Ticket> {
        self.prefetch.as_ref()?.job
    }

    fn end_prefetch(&mut self) {
        self.suspend_prefetch();
        self.prefetch = None;
    }

    /// Frees the prefetch's builder until the builders are idle again.
    fn suspend_prefetch(&mut self) {
        if let Some(job) = self.prefetch.as_mut().and_then(|prefetch| prefetch.job.take()) {
            self.background.cancel(job);
        }
    }

    pub fn in_flight(&self) -> usize {
        self.pending.len()
    }

    pub fn has_room(&self) -> bool {
        self.pending.len() < IN_FLIGHT_MAX
    }

    /// Drops `value` on a background thread.
    pub fn discard(&mut self, value: impl Send + 'static) {
        if self.mode == Mode::Budgeted {
            self.background.discard(value);
        }
    }

    /// Starts a build, or changes the priority of one that is under way.
    pub fn request(&mut self, request: Request, priority: BuildPriority, faults: &mut FaultInjector) {
        self.request_with(request, None, priority, faults);
    }

    /// The same for an asset, which may be a look.
    pub fn request_asset(
        &mut self,
        id: AssetId,
        look: Option<&LookRequest>,
        priority: BuildPriority,
        faults: &mut FaultInjector,
    ) {
        self.request_with(Request::Asset(id), look.cloned(), priority, faults);
    }

    fn request_with(
        &mut self,
        request: Request,
        look: Option<LookRequest>,
        priority: BuildPriority,
        faults: &mut FaultInjector,
    ) {
        let Some(build) = self.by_request.get(&request).and_then(|id| self.pending.get_mut(id)) else {
            return self.start(request, look, priority, 0, faults);
        };
        build.priority = priority;
        if let Phase::Submitted { ticket, .. } = build.phase {
            self.background.set_priority(ticket, priority.into());
        }
    }

    pub fn cancel(&mut self, request: Request) {
        if let Some(build) = self.by_request.get(&request).copied().and_then(|id| self.remove(id)) {
            self.abort(build);
        }
    }

    pub fn cancel_all(&mut self) {
        self.by_request.clear();
        self.ready.clear();
        let mut pending = std::mem::take(&mut self.pending);
        pending.drain().for_each(|(_, build)| self.abort(build));
        self.pending = pending;
    }

    /// The builds that a step can [take](Self::take) now, oldest first.
    pub fn ready(&self, now: Duration) -> impl Iterator<Item = BuildId> {
        self.ready.iter().take_while(|(from, _)| *from <= self.frame).map(|(_, id)| *id).filter(move |id| {
            let build = &self.pending[id];
            self.is_stale(build.request) || !matches!(build.phase, Phase::BackingOff(until) if now < until)
        })
    }

    /// Takes a ready build. Returns `None` if there is nothing to report, because it is stale or is being retried.
    pub fn take(&mut self, id: BuildId, now: Duration, faults: &mut FaultInjector) -> Option<Reply> {
        let build = self.remove(id)?;
        // Whether a stale build had finished is a matter of timing, so nothing may depend on it.
        if self.is_stale(build.request) {
            self.abort(build);
            return None;
        }
        let PendingBuild { request, look, priority, failures, fault, phase, .. } = build;
        let result = match phase {
            Phase::BackingOff(_) => {
                self.start(request, look, priority, failures, faults);
                return None;
            }
            Phase::Built(result) => result,
            Phase::Submitted { ticket, .. } => {
                let result = self.background.wait(ticket).expect("a pending build's ticket is live");
                result.unwrap_or_else(|panic| Err(BuildError::Failed(panic.to_string())))
            }
        };
        let is_final = matches!(result, Err(BuildError::Refused(_)));
        let cause = match (result, fault) {
            (Err(error), _) => error.to_string(),
            (Ok(build), Some(BuildFault::Fails)) => self.refuse(build, "an injected fault"),
            (Ok(build), _) if !matches_request(&build, request) => self.refuse(build, "it answered another request"),
            (Ok(build), fault) => {
                if let Some(BuildFault::Duplicated(frames)) = fault {
                    let (phase, ready_from) = (Phase::Built(Ok(build.clone())), Some(self.frame + u64::from(frames)));
                    self.insert(PendingBuild { request, look, priority, failures, fault: None, phase, ready_from });
                }
                return Some((request, Ok(build.product)));
            }
        };
        let failures = if is_final { FAILURES_MAX.max(failures + 1) } else { failures + 1 };
        if failures == FAILURES_MAX {
            match request {
                Request::Block(request) => log::warn!("landblock {} cannot be built: {cause}", request.block),
                Request::Asset(id) => log::warn!("{id} cannot be built: {cause}"),
            }
        }
        let delay = BACK_OFF.saturating_mul(2_u32.saturating_pow(failures - 1)).min(BACK_OFF_MAX);
        let (phase, ready_from) = (Phase::BackingOff(now + delay), Some(self.frame + 1));
        let id = self.insert(PendingBuild { request, look, priority, failures, fault: None, phase, ready_from });
        self.by_request.insert(request, id);
        (failures >= FAILURES_MAX).then_some((request, Err(Failure { cause, is_final })))
    }

    fn start(
        &mut self,
        request: Request,
        look: Option<LookRequest>,
        priority: BuildPriority,
        failures: u32,
        faults: &mut FaultInjector,
    ) {
        self.suspend_prefetch();
        let fault = faults.ask(|faults| faults.build(request, failures));
        let delayed = self.frame + if let Some(BuildFault::Late(frames)) = fault { frames.into() } else { 0 };
        let (phase, ready_from) = if self.mode == Mode::Sync {
            (Phase::Built(run_build(&*self.source, request, look.as_ref(), &|| false)), Some(delayed))
        } else {
            let (name, subject, frames) = describe(request);
            let (source, generation, look) = (Arc::clone(&self.source), Arc::clone(&self.generation), look.clone());
            let build = move |cancel: &Cancel| {
                let cancelled = || cancel.is_cancelled() || is_stale(request, &generation);
                if cancelled() {
                    Err(BuildError::Cancelled)
                } else {
                    run_build(&*source, request, look.as_ref(), &cancelled)
                }
            };
            let ticket = self.background.submit(priority.into(), name, subject, build);
            let ticket = ticket.expect("the background has room for more than may be in flight");
            (Phase::Submitted { ticket, scheduled: delayed + frames }, None)
        };
        let id = self.insert(PendingBuild { request, look, priority, failures, fault, phase, ready_from });
        self.by_request.insert(request, id);
    }

    fn insert(&mut self, build: PendingBuild) -> BuildId {
        self.attempts += 1;
        let id = BuildId(self.attempts);
        build.ready_from.into_iter().for_each(|frame| self.add_ready(frame, id));
        self.pending.insert(id, build);
        id
    }

    fn remove(&mut self, id: BuildId) -> Option<PendingBuild> {
        let build = self.pending.remove(&id)?;
        if let Some(frame) = build.ready_from {
            self.remove_ready(frame, id);
        }
        // An injected duplicate is not the build that its request maps to.
        if self.by_request.get(&build.request) == Some(&id) {
            self.by_request.remove(&build.request);
        }
        Some(build)
    }

    /// Nearly every build joins `ready` at the back and leaves it at the front, so these two look there first.
    fn add_ready(&mut self, frame: u64, id: BuildId) {
        let before = self.ready.iter().rposition(|&other| other < (frame, id));
        self.ready.insert(before.map_or(0, |index| index + 1), (frame, id));
    }

    fn remove_ready(&mut self, frame: u64, id: BuildId) {
        let index = self.ready.iter().position(|&other| other == (frame, id));
        self.ready.remove(index.expect("a build that has a `ready_from` is listed"));
    }

    fn abort(&mut self, build: PendingBuild) {
        match build.phase {
            Phase::Submitted { ticket, .. } => self.background.cancel(ticket),
            Phase::Built(result) => self.discard(result),
            Phase::BackingOff(_) => {}
        }
    }

    fn refuse(&mut self, build: Build, cause: &str) -> String {
        self.discard(build);
        cause.to_owned()
    }

    fn is_stale(&self, request: Request) -> bool {
        is_stale(request, &self.generation)
    }
}

fn run_build(
    source: &dyn Source,
    request: Request,
    look: Option<&LookRequest>,
    cancelled: &dyn Fn() -> bool,
) -> BuildResult {
    match look {
        Some(look) => source.dress(look).map(|product| Build { request, product }),
        None => source.build(request, cancelled),
    }
}

fn is_stale(request: Request, generation: &AtomicU64) -> bool {
    matches!(request, Request::Block(request) if request.generation.0 != generation.load(Relaxed))
}

/// Whether a build carries the request that it was made for, origin included, and a product of that kind.
fn matches_request(build: &Build, request: Request) -> bool {
    build.request == request
        && match (request, &build.product) {
            (_, Product::Absent) | (Request::Asset(_), Product::Asset(_)) => true,
            (Request::Block(asked), Product::Landblock { near, .. }) => near.is_some() || asked.kind == BuildKind::Far,
            _ => false,
        }
}

/// A build's name and subject in Tracy, and the frames that it takes on the fixed schedule.
fn describe(request: Request) -> (&'static str, u32, u64) {
    match request {
        Request::Block(request) if request.kind == BuildKind::Far => ("build_far", request.block.raw().into(), 1),
        Request::Block(request) => ("build_near", request.block.raw().into(), 2),
        Request::Asset(id) => ("build_asset", id.record(), 2),
    }
}
