//! Work that can wait, as the scheduler sees it.

use std::time::Duration;

use super::budget::{Counted, Counter};
use crate::clock::nanoseconds;

/// A sort of step, with a stable name and a fixed model of its cost. Keep each in a `static`.
///
/// The model is what a step costs under the virtual clock, and the prediction under the real clock until it has measured one.
#[derive(Debug, PartialEq, Eq)]
pub struct StepKind {
    name: &'static str,
    base_ns: u64,
    per_unit_ns: u64,
}

impl StepKind {
    /// A kind whose steps are expected to take `base`, plus `per_unit` for each unit of work.
    pub const fn new(name: &'static str, base: Duration, per_unit: Duration) -> Self {
        Self { name, base_ns: nanoseconds(base), per_unit_ns: nanoseconds(per_unit) }
    }

    /// Its name in reports and in Tracy.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// What the model says that a step of `units` units takes.
    pub const fn cost(&self, units: u32) -> Duration {
        Duration::from_nanos(self.cost_ns(units))
    }

    pub(super) const fn cost_ns(&self, units: u32) -> u64 {
        self.base_ns.saturating_add(self.per_unit_ns.saturating_mul(units as u64))
    }
}

/// One atomic piece of an operation, described before it is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// What sort of work it is.
    pub kind: &'static StepKind,
    /// What it is done to, such as the id of a landblock or an asset.
    pub subject: u32,
    /// Where in the subject it begins.
    pub cursor: u32,
    /// How much it does, in the kind's own unit: objects, cells, texture rows.
    pub units: u32,
    /// What it uses besides time.
    pub counted: Counted,
    /// Whether it leaves part of its work to a later job of the same frame.
    pub defers: bool,
}

impl Step {
    /// A step that uses only time.
    #[inline]
    pub const fn new(kind: &'static StepKind, subject: u32, cursor: u32, units: u32) -> Self {
        Self { kind, subject, cursor, units, counted: Counted::ZERO, defers: false }
    }

    /// The same step, also using `amount` of `counter`.
    #[inline]
    #[must_use]
    pub fn counting(mut self, counter: Counter, amount: u64) -> Self {
        self.counted[counter] = amount;
        self
    }

    /// The same step, leaving part of its work to a later job of the same frame, such as one that threads share.
    ///
    /// The kind's model covers both parts. The real clock charges the lane a prediction of the later part, which it
    /// learns from [`Scheduler::report_deferred`](super::Scheduler::report_deferred).
    #[inline]
    #[must_use]
    pub const fn deferring(self) -> Self {
        Self { defers: true, ..self }
    }
}

/// What an operation would do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// This step, when there is room for it.
    Ready(Step),
    /// It has no step yet. It keeps its place, and holds up no other operation.
    Waiting,
    /// It has finished, and leaves the queue.
    Done,
}

/// A step failed and left its cursor where it was. The operation is asked again after a back-off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retry;

/// Work that advances a step at a time from its own cursor. `Context` is whatever its steps work on.
///
/// A `Box<dyn Operation<Context>>` is one too, for a scheduler whose operations have different types.
pub trait Operation<Context: ?Sized>: FinishBoxed<Context> {
    /// Describes the next step without doing it. It may be asked many times for one step, so it should be cheap.
    fn next(&mut self, context: &Context) -> Next;

    /// Does exactly the step that `next` has just described. `attempt` counts that step's earlier failures.
    ///
    /// # Errors
    /// [`Retry`], to be tried again from the same cursor.
    fn perform(&mut self, step: &Step, attempt: u32, context: &mut Context) -> Result<(), Retry>;

    /// Takes the operation after it has said [`Next::Done`]. This is not a step, so it must take next to no time.
    fn finish(self, context: &mut Context)
    where
        Self: Sized,
    {
        let _ = context;
    }
}

/// Lets a boxed operation of unknown type be finished by value. Every operation has it, and it cannot be named outside
/// the crate.
pub trait FinishBoxed<Context: ?Sized> {
    fn finish_boxed(self: Box<Self>, context: &mut Context);
}

impl<Context: ?Sized, Op: Operation<Context>> FinishBoxed<Context> for Op {
    fn finish_boxed(self: Box<Self>, context: &mut Context) {
        (*self).finish(context);
    }
}

impl<Context: ?Sized, Op: Operation<Context> + ?Sized> Operation<Context> for Box<Op> {
    fn next(&mut self, context: &Context) -> Next {
        (**self).next(context)
    }

    fn perform(&mut self, step: &Step, attempt: u32, context: &mut Context) -> Result<(), Retry> {
        (**self).perform(step, attempt, context)
    }

    fn finish(self, context: &mut Context) {
        Op::finish_boxed(self, context);
    }
}

/// A counter, such as the number of teleports so far, by which outdated operations are cancelled. Later is greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Generation(pub u64);

impl Generation {
    /// The one after this.
    #[must_use]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}
