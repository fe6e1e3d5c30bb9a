//! Sets a recording's times beside those of its replays, and says whose fault each hitch was.
//!
//! Every replay does the same work, so a frame that is long in all of them is long because of that work.

use crate::recording::Description;
use landfall_measure::{Quantiles, Timings};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The columns that a replay adds to `frames.csv`, after the engine's counters.
pub const RECORDED_COUNTERS: [&str; 2] = ["recorded_us", "recorded_gpu_wait_us"];
/// A frame is a hitch if it takes this many budgets, and this many times the median frame.
const HITCH_RATIO: f32 = 2.0;
/// The machine that replays may be this many times as fast as the player's.
const SPEED_RATIO_MAX: f32 = 4.0;
const HITCHES_KEPT: usize = 100;

/// The part of a replay's report that is about its recording.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recorded {
    #[serde(flatten)]
    pub description: Description,
    /// The file ends in mid-chunk, as after a crash.
    pub is_cut_short: bool,
    /// The number of the first frame that was measured.
    pub first_frame: u64,
    /// The frames after which the player saved it.
    pub saved_at: Vec<u64>,
    /// The frames that the window marked as hitches, each with its length there in microseconds.
    pub marked: Vec<(u64, u32)>,
    /// As they were recorded.
    pub frame_us: Quantiles,
    pub hitch_count: usize,
    /// The longest first, and no more than a hundred.
    pub hitches: Vec<Hitch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hitch {
    pub frame: u64,
    pub recorded_us: f32,
    /// The minimum over the replays.
    pub replayed_us: f32,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ours,
    Machine,
    Gpu,
    Outside,
}

impl Recorded {
    /// `columns` are the indices of [`RECORDED_COUNTERS`].
    pub(super) fn judge(&mut self, timings: &Timings, columns: [usize; 2]) {
        let [recorded, gpu_waits] = columns.map(|column| timings.counter(column));
        self.frame_us = timings.counter_quantiles(columns[0]);
        let threshold = |median_us: f32| HITCH_RATIO * median_us.max(timings.budget_us as f32);
        let [there, here] = [self.frame_us.p50, timings.frame_us.p50].map(threshold);
        let frames = (self.first_frame..).zip(timings.rows()).zip(recorded.iter().zip(gpu_waits));
        let hitches = frames.filter_map(|((frame, row), (&frame_us, &gpu_wait_us))| {
            let marked = self.marked.binary_search_by_key(&frame, |mark| mark.0).map(|index| self.marked[index].1);
            let recorded_us = marked.unwrap_or(frame_us) as f32;
            let verdict = verdict([recorded_us, frame_us as f32, gpu_wait_us as f32], row.frame_us, here);
            (marked.is_ok() || recorded_us > there).then_some(Hitch {
                frame,
                recorded_us,
                replayed_us: row.frame_us,
                verdict,
            })
        });
        let mut hitches = Vec::from_iter(hitches);
        hitches.sort_by(|a, b| b.recorded_us.total_cmp(&a.recorded_us));
        self.hitch_count = hitches.len();
        hitches.truncate(HITCHES_KEPT);
        self.hitches = hitches;
    }

    /// Whether a further replay could change a verdict.
    pub fn blames_us(&self) -> bool {
        self.hitches.iter().any(|hitch| hitch.verdict == Verdict::Ours)
    }

    /// One that says what was recorded, and then one for each of the `count` longest hitches.
    pub(super) fn lines(&self, count: usize) -> impl Iterator<Item = String> {
        let Description { version, machine, .. } = &self.description;
        let saved = self.saved_at.last().map_or(String::new(), |frame| format!(", and saved after frame {frame}"));
        let cut = if self.is_cut_short { ". The file was cut short" } else { "" };
        let head = format!("Recorded by Landfall {version} on {machine}{saved}{cut}. Hitches: {}.", self.hitch_count);
        [head].into_iter().chain(self.hitches.iter().take(count).map(Hitch::to_string))
    }
}

/// The recorded times are of the whole hitch, of the engine's frame within it, and of the wait for the GPU.
fn verdict([whole_us, frame_us, gpu_wait_us]: [f32; 3], replayed_us: f32, hitch_here_us: f32) -> Verdict {
    let outside_us = whole_us - frame_us - gpu_wait_us;
    if replayed_us > hitch_here_us && replayed_us * SPEED_RATIO_MAX >= whole_us {
        Verdict::Ours
    } else if 2.0 * frame_us >= whole_us {
        Verdict::Machine
    } else if gpu_wait_us >= outside_us {
        Verdict::Gpu
    } else {
        Verdict::Outside
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Ours => "ours",
            Self::Machine => "the player's machine",
            Self::Gpu => "a wait for the player's GPU or display",
            Self::Outside => "the window's work outside the frame, or the player's machine",
        })
    }
}

impl fmt::Display for Hitch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { frame, recorded_us, replayed_us, verdict } = self;
        write!(f, "Frame {frame} took {recorded_us:.0} us, and {replayed_us:.0} us here: {verdict}.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hitch_is_ours_only_if_it_is_still_one_in_the_replays() {
        for (recorded, replayed_us, expected) in [
            ([30_000.0, 30_000.0, 0.0], 28_000.0, Verdict::Ours),
            ([30_000.0, 30_000.0, 0.0], 9000.0, Verdict::Ours),
            ([30_000.0, 30_000.0, 0.0], 5000.0, Verdict::Machine),
            ([9000.0, 9000.0, 16_000.0], 2500.0, Verdict::Machine),
            ([50_000.0, 1000.0, 48_000.0], 500.0, Verdict::Gpu),
            ([50_000.0, 1000.0, 9000.0], 500.0, Verdict::Outside),
        ] {
            assert_eq!(verdict(recorded, replayed_us, 4000.0), expected, "{recorded:?} {replayed_us}");
        }
    }
}
