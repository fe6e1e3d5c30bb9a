//! When the next frame is due.

use std::time::{Duration, Instant};

/// A hidden window still runs a few frames a second, so that a portal finishes and GPU memory is freed.
pub const HIDDEN_INTERVAL: Duration = Duration::from_millis(100);
/// Follows a frame that could not be shown. Vsync did not delay that frame, so without this the loop would spin.
pub const UNSHOWN_INTERVAL: Duration = Duration::from_millis(16);

/// While another window has the focus, the client rests after each frame for three times as long as the frame took, within
/// limits that keep it from spinning and from seeming dead.
pub fn unfocused_interval(frame: Duration) -> Duration {
    frame + (3 * frame).clamp(Duration::from_millis(60), Duration::from_millis(500))
}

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

    /// Schedules the next frame. It counts from when this one was due, so that late wake-ups do not lower the rate.
    /// Time lost in a stall is not made up.
    pub fn next_in(&mut self, interval: Duration) {
        self.due = (self.due + interval).clamp(self.last, self.last + interval);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_in_the_background_is_lower_however_slow_the_frames_are() {
        let interval = |frame| unfocused_interval(Duration::from_millis(frame)).as_millis();
        assert_eq!([2, 100, 1000].map(interval), [62, 400, 1500]);
    }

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
