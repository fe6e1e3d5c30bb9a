//! Counts packets over all attempts to connect, and judges the connection by the recent ones.

use std::time::Duration;

use landfall_protocol::Statistics;

use super::link::Link;
use super::status::Quality;

const LOSS_INTERVAL: Duration = Duration::from_secs(1);
/// The share of its counts that the measure of loss keeps from one interval to the next.
const LOSS_MEMORY: f32 = 0.9;

#[derive(Default)]
pub(super) struct QualityMeter {
    earlier_attempts: Statistics,
    attempt: Statistics,
    heard_at: Duration,
    /// The totals at the last measure of loss, and when that was.
    measured: (Statistics, Duration),
    recent_packets: f32,
    recent_repeats: f32,
    pub quality: Quality,
}

impl QualityMeter {
    pub fn begin_attempt(&mut self, now: Duration) {
        (self.earlier_attempts, self.attempt, self.heard_at) = (self.total(), Statistics::default(), now);
    }

    pub fn measure(&mut self, now: Duration, link: &Link) {
        let counts = link.statistics();
        let taken = |counts: Statistics| counts.received.saturating_sub(counts.dropped);
        if taken(counts) > taken(self.attempt) {
            self.heard_at = now;
        }
        self.attempt = counts;
        let (total, (before, measured_at)) = (self.total(), self.measured);
        if now >= measured_at + LOSS_INTERVAL {
            let packets = (total.sent + taken(total)).saturating_sub(before.sent + taken(before));
            let repeats = total.resent + total.requested - before.resent - before.requested;
            self.recent_packets = self.recent_packets * LOSS_MEMORY + packets as f32;
            self.recent_repeats = self.recent_repeats * LOSS_MEMORY + repeats as f32;
            self.measured = (total, now);
        }
        let loss = (self.recent_repeats / self.recent_packets.max(1.0)).min(1.0);
        self.quality = Quality { round_trip: link.end.round_trip(), silence: now.saturating_sub(self.heard_at), loss };
    }

    pub fn total(&self) -> Statistics {
        let (earlier, last) = (self.earlier_attempts, self.attempt);
        Statistics {
            sent: earlier.sent + last.sent,
            received: earlier.received + last.received,
            resent: earlier.resent + last.resent,
            requested: earlier.requested + last.requested,
            dropped: earlier.dropped + last.dropped,
            skipped: earlier.skipped + last.skipped,
        }
    }
}
