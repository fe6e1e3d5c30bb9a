//! Time is passed in, as a `Duration` since the start, so that a run can be replayed.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// One sixtieth of a second, rounded up so that 60 virtual frames reach a whole second.
pub const FRAME_TIME: Duration = Duration::from_nanos(16_666_667);

/// Real time since the process first asked for it. Job spans and step records all use it.
#[inline]
pub fn real_time() -> Duration {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed()
}

#[inline]
pub(crate) const fn nanoseconds(time: Duration) -> u64 {
    time.as_secs().saturating_mul(1_000_000_000).saturating_add(time.subsec_nanos() as u64)
}

/// Wastes `time` on this core.
#[inline]
pub(crate) fn spin_for(time: Duration) {
    if !time.is_zero() {
        let since = real_time();
        while real_time() - since < time {
            std::hint::spin_loop();
        }
    }
}

/// Where time comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClockKind {
    /// Wall-clock time. Steps cost what they take, and predictions are learned.
    Real,
    /// The count of frames. Steps cost what their model says, so every run makes the same decisions.
    Virtual,
}

/// Gives each frame its time, which stays the same for the whole frame.
#[derive(Clone, Debug)]
pub struct Clock {
    kind: ClockKind,
    /// The real time of the first tick, so that start-up is not part of any frame.
    origin: Option<Duration>,
    now: Duration,
    delta: Duration,
}

impl Clock {
    /// A clock that has not ticked yet.
    pub fn new(kind: ClockKind) -> Self {
        Self { kind, origin: None, now: Duration::ZERO, delta: FRAME_TIME }
    }

    /// Begins a frame and returns its time. The first frame is at zero.
    pub fn tick(&mut self) -> Duration {
        let Some(origin) = self.origin else {
            self.origin = Some(real_time());
            return self.now;
        };
        self.delta = match self.kind {
            ClockKind::Real => real_time() - origin - self.now,
            ClockKind::Virtual => FRAME_TIME,
        };
        self.now += self.delta;
        self.now
    }

    /// The time of the current frame.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// The time since the frame before, or [`FRAME_TIME`] in the first.
    pub fn delta(&self) -> Duration {
        self.delta
    }

    /// Where its time comes from.
    pub fn kind(&self) -> ClockKind {
        self.kind
    }
}
