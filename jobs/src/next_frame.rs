//! Has the workers awake when a frame begins, if frames come at a steady rate.
//!
//! A parked worker starts some tens of microseconds after it is woken, and waking it costs the caller a system call.
//! So the caller works out when its next frame is due, and a worker parks only until shortly before then. Nothing
//! depends on this but speed: a frame that comes at another time wakes its workers as usual.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::clock::{nanoseconds, real_time};

/// The rate is steady if this many of the last [`INTERVALS`] differ by at most [`JITTER_MAX`]. The others may be hitches.
const STEADY_INTERVALS: usize = 5;
const INTERVALS: usize = 8;
const JITTER_MAX: Duration = Duration::from_micros(100);

/// How much longer than it asked a thread usually stays parked: Linux's timer slack of 50 us, and the wake itself.
const TIMER_DELAY: Duration = Duration::from_micros(100);

/// How long a worker goes on waiting for a frame that is late.
const GRACE: Duration = Duration::from_micros(50);

/// The times between the starts of the last few frames. Only the caller uses it.
#[derive(Default)]
pub(crate) struct FrameIntervals {
    last_start: Duration,
    /// The newest is first.
    intervals: [Duration; INTERVALS],
}

impl FrameIntervals {
    pub(crate) fn begin_frame(&mut self, now: Duration) {
        self.intervals.rotate_right(1);
        self.intervals[0] = now - std::mem::replace(&mut self.last_start, now);
    }

    /// The earliest and the latest time at which the next frame is likely to begin, if the rate is steady.
    pub(crate) fn next_start(&self) -> Option<Range<Duration>> {
        let mut sorted = self.intervals;
        sorted.sort_unstable();
        let runs = sorted.windows(STEADY_INTERVALS).map(|run| (run[0], run[STEADY_INTERVALS - 1]));
        let (shortest, longest) = runs.min_by_key(|&(shortest, longest)| longest - shortest)?;
        (longest - shortest <= JITTER_MAX).then(|| self.last_start + shortest..self.last_start + longest)
    }
}

/// When workers should be awake for the next frame, in nanoseconds of [`real_time`].
///
/// Relaxed is enough. A worker that reads the ends of two different frames either looks again at once, or parks until
/// it is woken.
#[derive(Default)]
pub(crate) struct NextFrameTime {
    from: AtomicU64,
    until: AtomicU64,
}

impl NextFrameTime {
    pub(crate) fn set(&self, next_start: Range<Duration>) {
        self.from.store(nanoseconds(next_start.start.saturating_sub(TIMER_DELAY)), Relaxed);
        self.until.store(nanoseconds(next_start.end + GRACE), Relaxed);
    }

    /// Zero while a frame is due, and `None` if none is expected.
    fn time_until_due(&self, now: Duration) -> Option<Duration> {
        let [from, until] = [&self.from, &self.until].map(|end| Duration::from_nanos(end.load(Relaxed)));
        (now < until).then(|| from.saturating_sub(now))
    }

    /// Parks until a frame is due, or until it is unparked. If one is due now, it returns true instead.
    pub(crate) fn park_unless_due(&self) -> bool {
        match self.time_until_due(real_time()) {
            Some(Duration::ZERO) => return true,
            Some(time) => std::thread::park_timeout(time),
            None => std::thread::park(),
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The microseconds from the last frame to the next, after frames that were `intervals` apart.
    fn expected_after(intervals: &[u64]) -> Option<Range<u128>> {
        let (mut history, mut now) = (FrameIntervals::default(), Duration::ZERO);
        for &interval in intervals {
            now += Duration::from_micros(interval);
            history.begin_frame(now);
        }
        history.next_start().map(|next| (next.start - now).as_micros()..(next.end - now).as_micros())
    }

    #[test]
    fn a_steady_rate_is_found_among_hitches_and_an_uneven_one_is_not() {
        let with_hitches = [16_660, 33_000, 16_700, 16_640, 900, 16_690, 50_000, 16_670];
        assert_eq!(expected_after(&with_hitches), Some(16_640..16_700));
        assert_eq!(expected_after(&[&with_hitches[..], &[8000; 5]].concat()), Some(8000..8000));
        assert_eq!(expected_after(&[16_000, 16_400, 16_100, 16_700, 16_200, 16_600, 16_300, 16_500]), None);
    }

    #[test]
    fn a_worker_is_awake_only_around_the_time_of_the_next_frame() {
        let next_frame = NextFrameTime::default();
        let park_at = |micros| next_frame.time_until_due(Duration::from_micros(micros)).map(|time| time.as_micros());
        assert_eq!(park_at(0), None);
        next_frame.set(Duration::from_micros(5000)..Duration::from_micros(5040));
        assert_eq!([1000, 4900, 5089, 5090].map(park_at), [Some(3900), Some(0), Some(0), None]);
    }
}
