//! One pass over one lane: finds the steps that are ready, admits them, performs them and charges for them.

use std::time::Duration;

use super::budget::Amounts;
use super::shares::Round;
use super::{Answer, Counted, Next, Operation, Pacing, Scheduler, Step, StepKind, StepRecord};
use crate::clock::{nanoseconds, spin_for};
use crate::telemetry::ZoneLocation;
use crate::threads::WORKER_NUMBER;
use crate::{ClockKind, Lane, real_time, telemetry};

/// Where a pass has got to.
struct Pass {
    lane: usize,
    /// What the lane may still spend.
    room: Amounts,
    /// The last reading of the clock. One step's end is the next one's start, so a step costs one reading.
    last_reading: Duration,
}

/// Puts the skipped operations back at the front of their lane, even if an operation panics.
struct RestoreSkipped<'a, Op>(&'a mut Scheduler<Op>);

impl<Op> Drop for RestoreSkipped<'_, Op> {
    fn drop(&mut self) {
        let Scheduler { skipped, queues, .. } = &mut *self.0;
        skipped.entries.drain(..).rev().for_each(|entry| queues[skipped.lane].push_front(entry));
    }
}

impl<Op> Scheduler<Op> {
    /// Runs `lane` within its own share, oldest operation first. Returns the number of steps performed.
    pub fn run_lane<Context: ?Sized>(&mut self, lane: Lane, context: &mut Context) -> usize
    where
        Op: Operation<Context>,
    {
        self.run_pass(self.budgets.index(lane), Round::Share, context)
    }

    /// Hands what is left of the budget to the lanes, by priority. Returns the number of steps performed.
    pub fn run_spare<Context: ?Sized>(&mut self, context: &mut Context) -> usize
    where
        Op: Operation<Context>,
    {
        self.budgets.spare_order().map(|lane| self.run_pass(lane, Round::Spare, context)).sum()
    }

    /// Advances the lane's operations in order, until one has a step that does not fit. Returns the steps performed.
    fn run_pass<Context: ?Sized>(&mut self, lane: usize, round: Round, context: &mut Context) -> usize
    where
        Op: Operation<Context>,
    {
        self.budgets.lanes[lane].usage.stopped_by = None;
        let paused = self.budgets.lanes[lane].usage.paused && self.pacing == Pacing::Budgeted;
        if paused || self.queues[lane].is_empty() {
            return 0;
        }
        let (began, steps_before) = (real_time(), self.records.len());
        let mut pass = Pass { lane, room: self.budgets.room(lane, round), last_reading: began };
        RestoreSkipped(self).0.scan(&mut pass, context);
        self.charge_scanning(&mut pass);
        self.budgets.lanes[lane].usage.real_time += pass.last_reading - began;
        self.records.len() - steps_before
    }

    fn scan<Context: ?Sized>(&mut self, pass: &mut Pass, context: &mut Context)
    where
        Op: Operation<Context>,
    {
        let (lane, mut index, mut passed_over) = (pass.lane, 0, false);
        while let Some(entry) = self.queues[lane].get_mut(index) {
            let next = if entry.not_before > self.now { Next::Waiting } else { entry.operation.next(context) };
            if let Next::Ready(step) = next {
                if std::mem::take(&mut passed_over) {
                    self.charge_scanning(pass);
                }
                match self.advance(pass, index, step, context) {
                    Next::Ready(_) => break,
                    Next::Waiting => index += 1,
                    Next::Done => index = 0,
                }
                continue;
            }
            passed_over = true;
            if next == Next::Done {
                self.finish(lane, std::mem::take(&mut index), context);
            } else {
                index += 1;
            }
        }
    }

    /// Performs one operation's steps, from `step` on. Returns its state then: `Ready` if a step did not fit.
    fn advance<Context: ?Sized>(&mut self, pass: &mut Pass, index: usize, mut step: Step, context: &mut Context) -> Next
    where
        Op: Operation<Context>,
    {
        let lane = self.budgets.lanes[pass.lane].options.lane;
        loop {
            let row = self.costs.row(step.kind);
            let cost = self.costs.at(row);
            let delay = cost.delay;
            let (immediate_ns, deferred_ns) = match self.clock {
                ClockKind::Real => (cost.immediate.predict_ns(&step), cost.deferred_ns(&step)),
                ClockKind::Virtual => (step.kind.cost_ns(step.units), 0),
            };
            let predicted_ns = immediate_ns.saturating_add(deferred_ns);
            let answer = match self.pacing {
                Pacing::Budgeted => self.log.answer(self.budgets.admit(
                    pass.lane,
                    Amounts::new(predicted_ns, 1, step.counted),
                    pass.room,
                )),
                Pacing::Unbudgeted => Answer::Fits,
            };
            if let Answer::Refused(limit) = answer {
                self.budgets.lanes[pass.lane].usage.stopped_by = Some(limit);
                return Next::Ready(step);
            }

            let value = u64::from(step.subject) << 32 | u64::from(step.cursor);
            let zone =
                telemetry::viewer().map(|client| self.zone_location(row, pass.lane, step.kind).enter(client, value));
            let entry = &mut self.queues[pass.lane][index];
            let failed = entry.operation.perform(&step, entry.failures, context).is_err();
            let next = if failed {
                entry.failures = entry.failures.saturating_add(1);
                entry.not_before = self.now.saturating_add(self.budget.wait_after(entry.failures));
                Next::Waiting
            } else {
                entry.failures = 0;
                entry.operation.next(context)
            };
            // Before the clock is read, so that the time to finish it is not charged to the next operation.
            if next == Next::Done {
                self.finish(pass.lane, index, context);
            }
            spin_for(delay);
            #[cfg_attr(not(feature = "tracy"), expect(clippy::drop_non_drop, reason = "a zone is then nothing"))]
            drop(zone);

            let start = std::mem::replace(&mut pass.last_reading, real_time());
            let (duration, alone) = (pass.last_reading - start, answer == Answer::Alone);
            if self.clock == ClockKind::Real && !failed {
                self.costs.at(row).immediate.learn(&step, nanoseconds(duration));
            }
            let thread = WORKER_NUMBER.get();
            let record = StepRecord { lane, step, thread, start, duration, deferred: Duration::ZERO, failed, alone };
            self.record_step(pass, record, predicted_ns, deferred_ns);
            match next {
                Next::Ready(following) => step = following,
                Next::Waiting | Next::Done => return next,
            }
        }
    }

    /// Records how long the work took that this frame's steps [deferred](Step::deferring). `time_of` is asked about
    /// each such step in order, failed ones included. Call it once a frame, when that work is done.
    pub fn report_deferred(&mut self, mut time_of: impl FnMut(&Step) -> Duration) {
        for record in self.records.iter_mut().filter(|record| record.step.defers) {
            record.deferred = time_of(&record.step);
            let (lane, row) = (self.budgets.index(record.lane), self.costs.row(record.step.kind));
            self.budgets.lanes[lane].usage.real_time += record.deferred;
            if self.clock == ClockKind::Real && !record.failed {
                self.costs.at(row).deferred.learn(&record.step, nanoseconds(record.deferred));
            }
            if record.duration <= self.budget.step_ceiling && record.total() > self.budget.step_ceiling {
                telemetry::message(format_args!("overrun: {record}"));
            }
        }
    }

    /// The zone of the kind in `row` of the costs, in one lane.
    #[inline]
    fn zone_location(&mut self, row: usize, lane: usize, kind: &StepKind) -> ZoneLocation {
        let index = row * self.queues.len() + lane;
        if index >= self.zones.len() {
            self.zones.resize(index + 1, None);
        }
        *self.zones[index]
            .get_or_insert_with(|| ZoneLocation::new(kind.name(), self.budgets.lanes[lane].options.lane.color()))
    }

    /// Charges a step to its lane, and records it.
    #[inline]
    fn record_step(&mut self, pass: &mut Pass, record: StepRecord, predicted_ns: u64, deferred_ns: u64) {
        let measured_ns = nanoseconds(record.duration).saturating_add(deferred_ns);
        // Charging at least the prediction keeps other steps out of a frame that was given to this one alone.
        let charged_ns = match self.clock {
            ClockKind::Real if record.alone => measured_ns.max(predicted_ns),
            ClockKind::Real => measured_ns,
            ClockKind::Virtual => predicted_ns,
        };
        self.charge(pass, Amounts::new(charged_ns, 1, record.step.counted));
        if record.duration > self.budget.step_ceiling {
            telemetry::message(format_args!("overrun: {record}"));
        } else if record.alone {
            telemetry::message(format_args!("ran alone: {record}"));
        }
        self.records.push(record);
    }

    /// Charges the time since the last step to the lane, and to no step.
    fn charge_scanning(&mut self, pass: &mut Pass) {
        let since = std::mem::replace(&mut pass.last_reading, real_time());
        if self.clock == ClockKind::Real {
            self.charge(pass, Amounts::new(nanoseconds(pass.last_reading - since), 0, Counted::ZERO));
        }
    }

    #[inline]
    fn charge(&mut self, pass: &mut Pass, cost: Amounts) {
        pass.room = pass.room.minus(cost);
        self.budgets.charge(pass.lane, cost);
    }

    /// Ends an operation. The waiting ones before it move to `skipped` until the pass is over. Removing from the
    /// middle of the queue instead would shift all of them again for each operation that ends.
    fn finish<Context: ?Sized>(&mut self, lane: usize, index: usize, context: &mut Context)
    where
        Op: Operation<Context>,
    {
        self.skipped.lane = lane;
        self.skipped.entries.extend(self.queues[lane].drain(..index));
        self.queues[lane].pop_front().expect("the pass is at this entry").operation.finish(context);
    }
}
