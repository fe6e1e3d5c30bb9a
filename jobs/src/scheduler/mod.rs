//! Budget lanes: queues of operations that advance a step at a time, for as long as the frame's budget lasts.

mod answers;
mod budget;
mod costs;
mod operation;
mod pass;
mod record;
mod shares;

use std::collections::VecDeque;
use std::time::Duration;

use answers::AnswerLog;
pub use answers::{Answer, Answers};
pub use budget::{Budget, Counted, Counter, LaneOptions, Pacing};
use costs::{Costs, KINDS_EXPECTED};
pub use operation::{Generation, Next, Operation, Retry, Step, StepKind};
pub use record::{LaneUse, Limit, Moved, StepRecord};
use shares::LaneBudgets;

use crate::telemetry::ZoneLocation;
use crate::{ClockKind, Full, Lane};

/// A queued operation.
struct Entry<Op> {
    operation: Op,
    generation: Generation,
    /// How often its next step has failed.
    failures: u32,
    /// The end of its back-off.
    not_before: Duration,
}

/// Waiting operations that a pass has taken off the front of a lane. They go back when the pass ends.
struct Skipped<Op> {
    lane: usize,
    entries: Vec<Entry<Op>>,
}

/// Spends a budget each frame on queues of operations.
///
/// A frame is [`begin_frame`](Self::begin_frame), [`run_lane`](Self::run_lane) for each lane, and then
/// [`run_spare`](Self::run_spare). Both can be called again, and carry on with what is left.
///
/// Every method that takes a [`Lane`] panics if the scheduler was not made with it.
pub struct Scheduler<Op> {
    clock: ClockKind,
    budget: Budget,
    pacing: Pacing,
    now: Duration,
    budgets: LaneBudgets,
    /// One for each lane, in the order of `budgets.lanes`.
    queues: Vec<VecDeque<Entry<Op>>>,
    skipped: Skipped<Op>,
    costs: Costs,
    /// The Tracy zone for each kind of step in each lane, indexed by row of `costs` and then by lane.
    zones: Vec<Option<ZoneLocation>>,
    records: Vec<StepRecord>,
    log: AnswerLog,
}

impl<Op> Scheduler<Op> {
    /// A scheduler with `lanes`, in falling order of priority. It allocates its queues and records now.
    ///
    /// # Panics
    /// If a lane is listed twice, or the shares can add up to more than 100%.
    pub fn new(clock: ClockKind, budget: Budget, lanes: &[LaneOptions]) -> Self {
        Self {
            clock,
            budget,
            pacing: Pacing::Budgeted,
            now: Duration::ZERO,
            budgets: LaneBudgets::new(lanes, budget.amounts()),
            queues: lanes.iter().map(|lane| VecDeque::with_capacity(lane.capacity)).collect(),
            skipped: Skipped {
                lane: 0,
                entries: Vec::with_capacity(lanes.iter().map(|lane| lane.capacity).max().unwrap_or(0)),
            },
            costs: Costs::new(),
            zones: Vec::with_capacity(KINDS_EXPECTED * lanes.len()),
            records: Vec::with_capacity(budget.steps as usize),
            log: AnswerLog::new(),
        }
    }

    /// Renews the budget, ends pauses and forgets the last frame's records.
    /// `now` is the frame's [`Clock`](crate::Clock) time.
    pub fn begin_frame(&mut self, now: Duration) {
        self.now = now;
        self.records.clear();
        self.budgets.begin_frame(|chosen| self.log.begin_frame(chosen));
    }

    /// Queues `operation` at the back of `lane`.
    ///
    /// # Errors
    /// Hands it back if the lane is full.
    pub fn push(&mut self, lane: Lane, generation: Generation, operation: Op) -> Result<(), Full<Op>> {
        if self.vacancies(lane) == 0 {
            return Err(Full(operation));
        }
        let entry = Entry { operation, generation, failures: 0, not_before: Duration::ZERO };
        self.queues[self.budgets.index(lane)].push_back(entry);
        Ok(())
    }

    /// Removes every operation of `generation`, and hands each to `take_back`.
    pub fn cancel(&mut self, generation: Generation, take_back: impl FnMut(Op)) {
        self.cancel_where(|_, other, _| other == generation, take_back);
    }

    /// Removes every operation that `matches`, and hands each to `take_back`: lane by lane, oldest first.
    pub fn cancel_where(
        &mut self,
        mut matches: impl FnMut(Lane, Generation, &Op) -> bool,
        mut take_back: impl FnMut(Op),
    ) {
        for (queue, state) in self.queues.iter_mut().zip(&self.budgets.lanes) {
            let matches = |entry: &Entry<Op>| matches(state.options.lane, entry.generation, &entry.operation);
            extract(queue, matches, |entry| take_back(entry.operation));
        }
    }

    /// Moves the operations of `from` that `matches` to the back of `to`, in order, for as long as that has room.
    pub fn move_where(&mut self, from: Lane, to: Lane, mut matches: impl FnMut(Generation, &Op) -> bool) -> Moved {
        let (mut outcome, vacancies) = (Moved::default(), self.vacancies(to));
        let Ok([from, to]) = self.queues.get_disjoint_mut([self.budgets.index(from), self.budgets.index(to)]) else {
            return outcome;
        };
        let moves = |entry: &Entry<Op>| {
            let (wanted, has_room) = (matches(entry.generation, &entry.operation), outcome.moved < vacancies);
            outcome.moved += usize::from(wanted && has_room);
            outcome.left_behind += usize::from(wanted && !has_room);
            wanted && has_room
        };
        extract(from, moves, |entry| to.push_back(entry));
        outcome
    }

    /// The operations queued in `lane`, oldest first.
    pub fn queued(&self, lane: Lane) -> impl Iterator<Item = (Generation, &Op)> {
        self.queues[self.budgets.index(lane)].iter().map(|entry| (entry.generation, &entry.operation))
    }

    /// The number of operations in `lane`, waiting ones included.
    pub fn backlog(&self, lane: Lane) -> usize {
        self.queues[self.budgets.index(lane)].len()
    }

    /// How many more operations `lane` can take.
    pub fn vacancies(&self, lane: Lane) -> usize {
        let lane = self.budgets.index(lane);
        self.budgets.lanes[lane].options.capacity - self.queues[lane].len()
    }

    /// Whether every lane is empty.
    pub fn is_idle(&self) -> bool {
        self.queues.iter().all(VecDeque::is_empty)
    }

    /// Gives `lane` its reserve until it is released. Ignored if a later generation has reserved or released it.
    pub fn reserve(&mut self, lane: Lane, generation: Generation) {
        let lane = self.budgets.index(lane);
        self.budgets.lanes[lane].set_reserved(true, generation);
    }

    /// Takes `lane` back to its floor. Ignored if a later generation has reserved it.
    pub fn release(&mut self, lane: Lane, generation: Generation) {
        let lane = self.budgets.index(lane);
        self.budgets.lanes[lane].set_reserved(false, generation);
    }

    /// Whether `lane` has its reserve.
    pub fn is_reserved(&self, lane: Lane) -> bool {
        self.budgets.lanes[self.budgets.index(lane)].is_reserved()
    }

    /// Stops `lane` until the next [`begin_frame`](Self::begin_frame). Its share is lent to the others.
    pub fn pause(&mut self, lane: Lane) {
        let lane = self.budgets.index(lane);
        self.budgets.lanes[lane].usage.paused = true;
    }

    /// The budget in force.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Changes the budget at once. What this frame has spent counts against the new one.
    pub fn set_budget(&mut self, budget: Budget) {
        self.budget = budget;
        self.budgets.budget = budget.amounts();
        self.records.reserve((budget.steps as usize).saturating_sub(self.records.len()));
    }

    /// Switches the budget off or on.
    pub fn set_pacing(&mut self, pacing: Pacing) {
        self.pacing = pacing;
    }

    /// Spins for `time` of real time in every step of the kind named `kind`, to prove that a check notices.
    pub fn slow_down(&mut self, kind: &str, time: Duration) {
        self.costs.add_delay(kind, time);
    }

    /// This frame's decisions so far.
    pub fn answers(&self) -> &Answers {
        &self.log.answers
    }

    /// Makes the frames from the next one on take these decisions, whatever the clock says, until it is given `None`.
    /// With the same operations, a frame then performs the same steps as the one whose [`answers`](Self::answers) they are.
    pub fn give_answers(&mut self, answers: Option<Answers>) {
        self.log.given = answers;
    }

    /// This frame's steps, in the order performed.
    pub fn steps(&self) -> &[StepRecord] {
        &self.records
    }

    /// This frame's steps that really took longer than the ceiling, with the work that they deferred.
    pub fn overruns(&self) -> impl Iterator<Item = &StepRecord> {
        self.records.iter().filter(|record| record.total() > self.budget.step_ceiling)
    }

    /// The step that was allowed past the budget in this frame, if there was one.
    pub fn ran_alone(&self) -> Option<&StepRecord> {
        self.records.iter().find(|record| record.alone)
    }

    /// What `lane` has used of this frame.
    pub fn used(&self, lane: Lane) -> LaneUse {
        let usage = &self.budgets.lanes[self.budgets.index(lane)].usage;
        LaneUse {
            steps: usage.spent.steps(),
            charged: usage.spent.time(),
            real: usage.real_time,
            counted: usage.spent.counted(),
            stopped_by: usage.stopped_by,
        }
    }
}

/// Takes the items that match out of `queue` in one pass, keeping the order on both sides and allocating nothing.
fn extract<T>(queue: &mut VecDeque<T>, mut matches: impl FnMut(&T) -> bool, mut take: impl FnMut(T)) {
    // Most calls match nothing, and those move nothing.
    let Some(first) = queue.iter().position(&mut matches) else { return };
    queue.rotate_left(first);
    for index in 0..queue.len() - first {
        let item = queue.pop_front().expect("the queue held this many");
        if index == 0 || matches(&item) { take(item) } else { queue.push_back(item) }
    }
}
