//! The only background queue: it runs builds, retries them, and says in which frame each arrives.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use landfall_archive::{Build, BuildError, BuildKind, Generation, Product, Request, Source};
use landfall_jobs::{Background, Cancel, ClockKind, Priority, Ticket};
use landfall_space::Place;
use rustc_hash::FxHashMap;

use crate::faults::{BuildFault, Injector};
use crate::forecast::Forecast;
use crate::{Mode, Settings};

/// A whole default window with the assets of a town, so that a portal's builders never wait for a frame.
const IN_FLIGHT_MAX: usize = 2048;

/// From this many failures on, each is reported. The build goes on being retried until it is cancelled.
const FAILURES_MAX: u32 = 5;

const BACK_OFF: Duration = Duration::from_millis(32);
const BACK_OFF_MAX: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Urgency {
    Destination,
    Near,
    Far,
    Forecast,
}

impl From<Urgency> for Priority {
    fn from(urgency: Urgency) -> Self {
        Self(urgency as u8)
    }
}

/// A product, or the cause of the last of too many failures.
pub(crate) type Arrival = (Request, Result<Product, String>);

pub(crate) type Outcome = Result<Build, BuildError>;

enum Phase {
    Running(Ticket),
    Finished(Outcome),
    /// Backing off until this time.
    Resting(Duration),
}

struct Flight {
    request: Request,
    urgency: Urgency,
    failures: u32,
    fault: Option<BuildFault>,
    phase: Phase,
}

/// The first frame in which a flight may arrive, then the order in which it was made.
pub(crate) type Slot = (u64, u64);

pub(crate) struct Builds {
    source: Arc<dyn Source>,
    background: Background<Outcome>,
    clock: ClockKind,
    mode: Mode,
    /// Shared with the builders, so that one store cancels every block of the generations before.
    generation: Arc<AtomicU64>,
    flights: BTreeMap<Slot, Flight>,
    slots: FxHashMap<Request, Slot>,
    forecast: Forecast,
    frame: u64,
    made: u64,
}

impl Builds {
    pub fn new(source: Arc<dyn Source>, settings: &Settings) -> Self {
        Self {
            source,
            background: Background::new(settings.build_threads),
            clock: settings.clock,
            mode: settings.mode,
            generation: Arc::default(),
            flights: BTreeMap::new(),
            slots: FxHashMap::with_capacity_and_hasher(2 * IN_FLIGHT_MAX, Default::default()),
            forecast: Forecast::default(),
            frame: 0,
            made: 0,
        }
    }

    pub fn begin(&mut self, generation: Generation) {
        self.generation.store(generation.0, Relaxed);
        self.forecast.aim(None, &mut self.background);
    }

    /// Warms the source for a destination, in place of any forecast before. Under the virtual clock a build takes the
    /// same frames cold or warm, so there it would only make the cache's counts depend on timing.
    pub fn forecast(&mut self, to: Place, near: u32) {
        if (self.clock, self.mode) == (ClockKind::Real, Mode::Budgeted) {
            self.forecast.aim(Some((to, near)), &mut self.background);
            self.forecast_if_idle();
        }
    }

    fn forecast_if_idle(&mut self) {
        if self.flights.values().all(|flight| matches!(flight.phase, Phase::Resting(_))) {
            self.forecast.carry_on(&self.source, &mut self.background);
        }
    }

    pub fn next_frame(&mut self) {
        self.frame += 1;
        self.background.keep_off_this_core();
        self.forecast_if_idle();
    }

    pub fn in_flight(&self) -> usize {
        self.flights.len()
    }

    pub fn has_room(&self) -> bool {
        self.flights.len() < IN_FLIGHT_MAX
    }

    pub fn running(&self) -> usize {
        self.background.running()
    }

    /// Drops `value` off the frame.
    pub fn discard(&mut self, value: impl Send + 'static) {
        if self.mode == Mode::Budgeted {
            self.background.discard(value);
        }
    }

    /// Asks for a build, or changes the urgency of one that is under way.
    pub fn request(&mut self, request: Request, urgency: Urgency, faults: &mut Injector) {
        let Some(flight) = self.slots.get(&request).and_then(|slot| self.flights.get_mut(slot)) else {
            return self.launch(request, urgency, 0, faults);
        };
        flight.urgency = urgency;
        if let Phase::Running(ticket) = flight.phase {
            self.background.set_priority(ticket, urgency.into());
        }
    }

    pub fn cancel(&mut self, request: Request) {
        if let Some(flight) = self.slots.remove(&request).and_then(|slot| self.flights.remove(&slot)) {
            self.ground(flight);
        }
    }

    pub fn cancel_all(&mut self) {
        self.slots.clear();
        std::mem::take(&mut self.flights).into_values().for_each(|flight| self.ground(flight));
    }

    fn ground(&mut self, flight: Flight) {
        match flight.phase {
            Phase::Running(ticket) => self.background.cancel(ticket),
            Phase::Finished(outcome) => self.discard(outcome),
            Phase::Resting(_) => {}
        }
    }

    fn launch(&mut self, request: Request, urgency: Urgency, failures: u32, faults: &mut Injector) {
        self.forecast.give_way(&mut self.background);
        let (name, subject, virtual_frames) = describe(request);
        let phase = if self.mode == Mode::Sync {
            Phase::Finished(self.source.build(request, &|| false))
        } else {
            let (source, generation) = (Arc::clone(&self.source), Arc::clone(&self.generation));
            let build = move |cancel: &Cancel| {
                let cancelled = || cancel.is_cancelled() || is_stale(request, &generation);
                if cancelled() { Err(BuildError::Cancelled) } else { source.build(request, &cancelled) }
            };
            let ticket = self.background.submit(urgency.into(), name, subject, build);
            Phase::Running(ticket.expect("the background has room for more than may be in flight"))
        };
        let fault = faults.ask(|faults| faults.build(request, failures));
        let usual = if (self.clock, self.mode) == (ClockKind::Virtual, Mode::Budgeted) { virtual_frames } else { 0 };
        let late = if let Some(BuildFault::Late(frames)) = fault { frames } else { 0 };
        let slot = self.file(usual + late, Flight { request, urgency, failures, fault, phase });
        self.slots.insert(request, slot);
    }

    fn file(&mut self, frames: u32, flight: Flight) -> Slot {
        self.made += 1;
        let slot = (self.frame + u64::from(frames), self.made);
        self.flights.insert(slot, flight);
        slot
    }

    /// Blocks until the builds that the virtual clock lets arrive in the next frame have finished.
    pub fn wait_for_next_frame(&mut self) {
        for flight in self.flights.range(..(self.frame + 2, 0)).map(|(_, flight)| flight) {
            if let Phase::Running(ticket) = flight.phase
                && !is_stale(flight.request, &self.generation)
            {
                self.background.wait_until_finished(ticket);
            }
        }
    }

    /// The flights that can be dealt with now.
    pub fn due(&self, now: Duration) -> impl Iterator<Item = Slot> {
        let flights = self.flights.range(..(self.frame + 1, 0));
        flights.filter(move |(_, flight)| self.is_due(flight, now)).map(|(slot, _)| *slot)
    }

    /// Deals with a flight that was [due](Self::due), and returns what is to be reported of it.
    pub fn land(&mut self, slot: Slot, now: Duration, faults: &mut Injector) -> Option<Arrival> {
        let flight = self.flights.remove(&slot)?;
        if self.slots.get(&flight.request) == Some(&slot) {
            self.slots.remove(&flight.request);
        }
        self.resolve(flight, now, faults)
    }

    fn is_due(&self, flight: &Flight, now: Duration) -> bool {
        is_stale(flight.request, &self.generation)
            || match flight.phase {
                Phase::Running(ticket) => self.clock == ClockKind::Virtual || self.background.is_finished(ticket),
                Phase::Finished(_) => true,
                Phase::Resting(until) => now >= until,
            }
    }

    fn resolve(&mut self, flight: Flight, now: Duration, faults: &mut Injector) -> Option<Arrival> {
        // Whether a stale build had finished is a matter of timing, so nothing may depend on it.
        if is_stale(flight.request, &self.generation) {
            self.ground(flight);
            return None;
        }
        let Flight { request, urgency, failures, fault, phase } = flight;
        let outcome = match phase {
            Phase::Resting(_) => {
                self.launch(request, urgency, failures, faults);
                return None;
            }
            Phase::Finished(outcome) => outcome,
            Phase::Running(ticket) => {
                let result = self.background.wait(ticket).expect("a flight's ticket is live");
                result.unwrap_or_else(|panic| Err(BuildError::Failed(panic.to_string())))
            }
        };
        let cause = match (outcome, fault) {
            (Err(error), _) => error.to_string(),
            (Ok(build), Some(BuildFault::Fails)) => self.refuse(build, "an injected fault"),
            (Ok(build), _) if !answers(&build, request) => self.refuse(build, "it answered another request"),
            (Ok(build), fault) => {
                if let Some(BuildFault::Duplicated(frames)) = fault {
                    let phase = Phase::Finished(Ok(build.clone()));
                    self.file(frames, Flight { request, urgency, failures, fault: None, phase });
                }
                return Some((request, Ok(build.product)));
            }
        };
        let failures = failures + 1;
        if failures == FAILURES_MAX {
            match request {
                Request::Block(request) => log::warn!("landblock {} cannot be built: {cause}", request.block),
                Request::Asset(id) => log::warn!("{id} cannot be built: {cause}"),
            }
        }
        let rest = BACK_OFF.saturating_mul(2_u32.saturating_pow(failures - 1)).min(BACK_OFF_MAX);
        let slot = self.file(1, Flight { request, urgency, failures, fault: None, phase: Phase::Resting(now + rest) });
        self.slots.insert(request, slot);
        (failures >= FAILURES_MAX).then_some((request, Err(cause)))
    }

    fn refuse(&mut self, build: Build, cause: &str) -> String {
        self.discard(build);
        cause.to_owned()
    }
}

fn is_stale(request: Request, generation: &AtomicU64) -> bool {
    matches!(request, Request::Block(request) if request.generation.0 != generation.load(Relaxed))
}

/// Whether a build carries the request that it was made for, origin included, and a product of that kind.
fn answers(build: &Build, request: Request) -> bool {
    build.request == request
        && match (request, &build.product) {
            (_, Product::Absent) | (Request::Asset(_), Product::Asset(_)) => true,
            (Request::Block(asked), Product::Landblock { near, .. }) => near.is_some() || asked.kind == BuildKind::Far,
            _ => false,
        }
}

/// A build's name and subject in Tracy, and the frames that it takes under the virtual clock.
fn describe(request: Request) -> (&'static str, u32, u32) {
    match request {
        Request::Block(request) if request.kind == BuildKind::Far => ("build_far", request.block.raw().into(), 1),
        Request::Block(request) => ("build_near", request.block.raw().into(), 2),
        Request::Asset(id) => ("build_asset", id.record(), 2),
    }
}
