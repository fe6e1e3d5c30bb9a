//! What a frame may spend, and in which dimensions.

use std::ops::{Index, IndexMut};
use std::time::Duration;

use crate::Lane;
use crate::clock::nanoseconds;

/// Enough for bytes in two directions and two kinds of limited event, and small enough to copy with every step.
const COUNTERS: usize = 4;

/// A dimension besides time that steps use and a budget limits, such as bytes uploaded. Keep each in a `const`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter(usize);

impl Counter {
    /// Counter number `index`.
    ///
    /// # Panics
    /// Unless `index` is below 4.
    pub const fn new(index: usize) -> Self {
        assert!(index < COUNTERS, "there are four counters");
        Self(index)
    }
}

/// An amount for each [`Counter`], which indexes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Counted([u64; COUNTERS]);

impl Counted {
    /// Nothing of any counter.
    pub const ZERO: Self = Self([0; COUNTERS]);
}

impl Index<Counter> for Counted {
    type Output = u64;

    #[inline]
    fn index(&self, counter: Counter) -> &u64 {
        &self.0[counter.0]
    }
}

impl IndexMut<Counter> for Counted {
    #[inline]
    fn index_mut(&mut self, counter: Counter) -> &mut u64 {
        &mut self.0[counter.0]
    }
}

/// What all lanes together may spend in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// Time for steps.
    pub time: Duration,
    /// A step that really takes longer than this is an overrun.
    pub step_ceiling: Duration,
    /// The limit of each counter. Unlimited unless set.
    pub counted: Counted,
    /// The most steps, which bounds the frame's records. The default is 2 ms of steps of a quarter of a microsecond.
    pub steps: u32,
    /// The wait after a step's first failure. It doubles with each further one.
    pub back_off: Duration,
    /// The longest wait after a failure.
    pub back_off_max: Duration,
}

impl Budget {
    /// `time` a frame, in steps of at most `step_ceiling`.
    /// A failed step waits for one frame at first, and for a second at most.
    pub const fn new(time: Duration, step_ceiling: Duration) -> Self {
        Self {
            time,
            step_ceiling,
            counted: Counted([u64::MAX; COUNTERS]),
            steps: 8000,
            back_off: Duration::from_millis(16),
            back_off_max: Duration::from_secs(1),
        }
    }

    /// The same budget, with at most `amount` of `counter` a frame.
    #[must_use]
    pub const fn limiting(mut self, counter: Counter, amount: u64) -> Self {
        self.counted.0[counter.0] = amount;
        self
    }

    pub(super) fn amounts(&self) -> Amounts {
        Amounts::new(nanoseconds(self.time), self.steps.into(), self.counted)
    }

    /// The wait after a step has failed for the `failures`th time.
    pub(super) fn wait_after(&self, failures: u32) -> Duration {
        self.back_off.saturating_mul(2_u32.saturating_pow(failures - 1)).min(self.back_off_max)
    }
}

/// Whether the budget applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pacing {
    /// It does.
    #[default]
    Budgeted,
    /// Every step that is ready runs at once, in paused lanes too: a baseline to compare with, and the way to shut
    /// down. A failed step still waits for its back-off.
    Unbudgeted,
}

/// One lane of a [`Scheduler`](super::Scheduler).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaneOptions {
    /// The lane.
    pub lane: Lane,
    /// The most operations that it queues.
    pub capacity: usize,
    /// Its share of every dimension of the budget, in percent.
    pub floor_percent: u8,
    /// Its share while it is reserved, if that is more.
    pub reserve_percent: u8,
}

impl LaneOptions {
    /// A lane of up to `capacity` operations, with no share of its own.
    pub const fn new(lane: Lane, capacity: usize) -> Self {
        Self { lane, capacity, floor_percent: 0, reserve_percent: 0 }
    }

    /// Sets the floor.
    #[must_use]
    pub const fn floor(mut self, percent: u8) -> Self {
        self.floor_percent = percent;
        self
    }

    /// Sets the reserve.
    #[must_use]
    pub const fn reserve(mut self, percent: u8) -> Self {
        self.reserve_percent = percent;
        self
    }
}

/// Every dimension side by side, so that each rule is written once: nanoseconds, steps, then the counters.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Amounts([u64; 2 + COUNTERS]);

impl Amounts {
    #[inline]
    pub(super) fn new(time_ns: u64, steps: u64, counted: Counted) -> Self {
        let [a, b, c, d] = counted.0;
        Self([time_ns, steps, a, b, c, d])
    }

    pub(super) fn time(self) -> Duration {
        Duration::from_nanos(self.0[0])
    }

    pub(super) fn steps(self) -> u64 {
        self.0[1]
    }

    pub(super) fn counted(self) -> Counted {
        let [_, _, counted @ ..] = self.0;
        Counted(counted)
    }

    #[inline]
    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|dimension| combine(self.0[dimension], other.0[dimension])))
    }

    #[inline]
    pub(super) fn plus(self, other: Self) -> Self {
        self.zip(other, u64::saturating_add)
    }

    #[inline]
    pub(super) fn minus(self, other: Self) -> Self {
        self.zip(other, u64::saturating_sub)
    }

    pub(super) fn min(self, other: Self) -> Self {
        self.zip(other, u64::min)
    }

    pub(super) fn max(self, other: Self) -> Self {
        self.zip(other, u64::max)
    }

    /// `percent` may be over 100.
    pub(super) fn percent(self, percent: u32) -> Self {
        let percent = u64::from(percent);
        Self(self.0.map(|amount| (amount / 100).saturating_mul(percent).saturating_add(amount % 100 * percent / 100)))
    }

    #[inline]
    pub(super) fn fits(self, room: Self) -> bool {
        self.0.iter().zip(room.0).all(|(&amount, room)| amount <= room)
    }

    /// Whether this is zero in every dimension where `cost` is over `budget`.
    pub(super) fn is_untouched_where_over(self, cost: Self, budget: Self) -> bool {
        (0..self.0.len()).all(|dimension| cost.0[dimension] <= budget.0[dimension] || self.0[dimension] == 0)
    }
}
