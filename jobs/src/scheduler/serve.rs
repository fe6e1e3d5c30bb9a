//! One pass over one lane.

use std::time::Duration;

use super::budget::{Amounts, nanoseconds};
use super::ledger::{Admission, Round};
use super::{Counted, Next, Operation, Pacing, Scheduler, Step, StepKind, StepRecord};
use crate::telemetry::Site;
use crate::{ClockKind, real_time, telemetry};

/// Where a pass has got to.
struct Pass {
    lane: usize,
    /// What the lane may still spend.
    room: Amounts,
    /// The last reading of the clock. One step's end is the next one's start, so a step costs one reading.
    mark: Duration,
}

/// Returns what a pass has set aside to its lane, even if an operation panics.
struct PutBack<'a, Op>(&'a mut Scheduler<Op>);

impl<Op> Drop for PutBack<'_, Op> {
    fn drop(&mut self) {
        let Scheduler { aside, queues, .. } = &mut *self.0;
        aside.entries.drain(..).rev().for_each(|entry| queues[aside.lane].push_front(entry));
    }
}

impl<Op> Scheduler<Op> {
    /// Advances the lane's operations in order, until one has a step that does not fit. Returns the steps performed.
    pub(super) fn serve<Context: ?Sized>(&mut self, lane: usize, round: Round, context: &mut Context) -> usize
    where
        Op: Operation<Context>,
    {
        let paused = self.ledger.accounts[lane].tab.paused && self.pacing == Pacing::Budgeted;
        if paused || self.queues[lane].is_empty() {
            return 0;
        }
        let (began, steps_before) = (real_time(), self.records.len());
        let mut pass = Pass { lane, room: self.ledger.room(lane, round), mark: began };
        PutBack(self).0.walk(&mut pass, context);
        self.charge_looking(&mut pass);
        self.ledger.accounts[lane].tab.real_time += pass.mark - began;
        self.records.len() - steps_before
    }

    fn walk<Context: ?Sized>(&mut self, pass: &mut Pass, context: &mut Context)
    where
        Op: Operation<Context>,
    {
        let (lane, mut index, mut passed_over) = (pass.lane, 0, false);
        while let Some(entry) = self.queues[lane].get_mut(index) {
            let next = if entry.not_before > self.now { Next::Waiting } else { entry.operation.next(context) };
            if let Next::Ready(step) = next {
                if std::mem::take(&mut passed_over) {
                    self.charge_looking(pass);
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

    /// Performs one operation's steps, from `step` on. Returns what it is left wanting: `Ready` is a refused step.
    fn advance<Context: ?Sized>(&mut self, pass: &mut Pass, index: usize, mut step: Step, context: &mut Context) -> Next
    where
        Op: Operation<Context>,
    {
        let lane = self.ledger.accounts[pass.lane].options.lane;
        loop {
            let row = self.costs.row(step.kind);
            let cost = self.costs.at(row);
            let planted = cost.planted;
            let predicted_ns = match self.clock {
                ClockKind::Real => cost.predict_ns(&step),
                ClockKind::Virtual => step.kind.cost_ns(step.units),
            };
            let admission = match self.pacing {
                Pacing::Budgeted => {
                    self.ledger.admit(pass.lane, Amounts::new(predicted_ns, 1, step.counted), pass.room)
                }
                Pacing::Unbudgeted => Some(Admission::Fits),
            };
            let Some(admission) = admission else { return Next::Ready(step) };

            let value = u64::from(step.subject) << 32 | u64::from(step.cursor);
            let zone = telemetry::viewer().map(|client| self.site(row, pass.lane, step.kind).enter(client, value));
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
            // Before the clock is read, so that an operation's own end is never blamed on the one after it.
            if next == Next::Done {
                self.finish(pass.lane, index, context);
            }
            spin_for(planted);
            drop(zone);

            let start = std::mem::replace(&mut pass.mark, real_time());
            let (duration, alone) = (pass.mark - start, admission == Admission::Alone);
            if self.clock == ClockKind::Real && !failed {
                self.costs.at(row).learn(&step, nanoseconds(duration));
            }
            self.settle(pass, StepRecord { lane, step, start, duration, failed, alone }, predicted_ns);
            match next {
                Next::Ready(following) => step = following,
                Next::Waiting | Next::Done => return next,
            }
        }
    }

    /// The zone of the kind in `row` of the costs, in one lane.
    #[inline]
    fn site(&mut self, row: usize, lane: usize, kind: &StepKind) -> Site {
        let index = row * self.queues.len() + lane;
        if index >= self.sites.len() {
            self.sites.resize(index + 1, None);
        }
        *self.sites[index]
            .get_or_insert_with(|| Site::new(kind.name(), self.ledger.accounts[lane].options.lane.color()))
    }

    /// Pays for a step and records it.
    #[inline]
    fn settle(&mut self, pass: &mut Pass, record: StepRecord, predicted_ns: u64) {
        let measured_ns = nanoseconds(record.duration);
        // A step that was let in alone keeps the frame to itself, even if it turns out to be quick.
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
    fn charge_looking(&mut self, pass: &mut Pass) {
        let since = std::mem::replace(&mut pass.mark, real_time());
        if self.clock == ClockKind::Real {
            self.charge(pass, Amounts::new(nanoseconds(pass.mark - since), 0, Counted::ZERO));
        }
    }

    #[inline]
    fn charge(&mut self, pass: &mut Pass, cost: Amounts) {
        pass.room = pass.room.minus(cost);
        self.ledger.charge(pass.lane, cost);
    }

    /// Ends an operation. Those before it, which are waiting, are set aside until the pass is over: closing the gap
    /// would move all of them again for each one that ends.
    fn finish<Context: ?Sized>(&mut self, lane: usize, index: usize, context: &mut Context)
    where
        Op: Operation<Context>,
    {
        self.aside.lane = lane;
        self.aside.entries.extend(self.queues[lane].drain(..index));
        self.queues[lane].pop_front().expect("the pass is at this entry").operation.finish(context);
    }
}

#[inline]
fn spin_for(time: Duration) {
    if !time.is_zero() {
        let since = real_time();
        while real_time() - since < time {
            std::hint::spin_loop();
        }
    }
}
