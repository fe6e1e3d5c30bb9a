//! When the next frame is due.

use std::time::{Duration, Instant};

/// A window that nobody sees still finishes its portal and takes back its fences, a few frames a second.
pub const HIDDEN_INTERVAL: Duration = Duration::from_millis(100);
/// A frame that was not shown has not waited for the display, and would otherwise be tried again at once.
pub const UNSHOWN_INTERVAL: Duration = Duration::from_millis(16);

pub struct Pacer {
    due: Instant,
    last: Instant,
}

impl Pacer {
    pub fn new(now: Instant) -> Self {
        Self { due: now, last: now }
    }

    pub fn due(&self) -> Instant {
        self.due
    }

    /// Begins a frame, and returns the time since the one before.
    pub fn begin(&mut self, now: Instant) -> Duration {
        now - std::mem::replace(&mut self.last, now)
    }

    /// Counts from when this frame was due, so that late wake-ups do not lower the rate. A stall is not made up for.
    pub fn next_in(&mut self, interval: Duration) {
        self.due = (self.due + interval).clamp(self.last, self.last + interval);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn late_wake_ups_keep_the_rate_and_a_stall_brings_no_burst() {
        let (start, millisecond) = (Instant::now(), Duration::from_millis(1));
        let mut pacer = Pacer::new(start);
        let mut frame = |lateness: u32| {
            pacer.begin(pacer.due() + lateness * millisecond);
            pacer.next_in(10 * millisecond);
            (pacer.due() - start).as_millis()
        };
        assert_eq!([2, 3, 500, 0, 0].map(&mut frame), [10, 20, 520, 530, 540]);
    }
}
