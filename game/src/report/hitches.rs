//! Sets a recording's times beside those of its replays, and says whose fault each hitch was.
//!
//! Every replay does the same work, so a frame that is long in all of them is long because of that work.

use crate::recording::{Description, HitchLength};
use landfall_measure::{Quantiles, Timings};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};

/// The columns that a replay adds to `frames.csv`, after the engine's counters.
pub const RECORDED_COUNTERS: [&str; 2] = ["recorded_us", "recorded_gpu_wait_us"];
/// A frame is a hitch if it takes this many budgets, and this many times the median frame.
const HITCH_RATIO: f32 = 2.0;
/// The machine that replays may be this many times as fast as the player's.
const SPEED_RATIO_MAX: f32 = 4.0;
const HITCHES_KEPT: usize = 100;
/// A player who has seen a hitch is taken to press the key within this many frames: ten seconds at 60 a second.
const FRAMES_BEFORE_SAVING: u64 = 600;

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
    /// The frames that the window marked as hitches, until they have been judged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marked: Vec<(u64, HitchLength)>,
    /// As they were recorded.
    pub frame_us: Quantiles,
    pub hitch_count: usize,
    /// Ours and then the others, the longest first, and no more than a hundred.
    pub hitches: Vec<Hitch>,
    /// The longest in the frames just before the player last saved it.
    pub before_saving: Option<Hitch>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hitch {
    pub frame: u64,
    pub recorded_us: f32,
    /// The minimum over the replays.
    pub replayed_us: f32,
    pub verdict: Verdict,
    /// What took most of it, if it is ours and among the worst frames.
    pub cause: Option<String>,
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
    /// `column` is the index of the counter that has the recorded times.
    pub(super) fn judge(&mut self, timings: &Timings, column: usize) {
        self.frame_us = timings.counter_quantiles(column);
        let threshold = |median_us: f32| HITCH_RATIO * median_us.max(timings.budget_us as f32);
        let [there, here] = [self.frame_us.p50, timings.frame_us.p50].map(threshold);
        let marked = BTreeMap::from_iter(self.marked.drain(..));
        let frames = (self.first_frame..).zip(timings.rows()).zip(timings.counter(column));
        let mut hitches = Vec::from_iter(frames.filter_map(|((frame, row), &frame_us)| {
            let unmarked = (frame_us as f32 > there).then_some(HitchLength { us: frame_us, gpu_wait_us: 0 });
            let length = marked.get(&frame).copied().or(unmarked)?;
            let verdict = verdict(length, frame_us, row.frame_us, here);
            let cause = (verdict == Verdict::Ours).then(|| timings.cause_of(frame as usize)).flatten();
            Some(Hitch { frame, recorded_us: length.us as f32, replayed_us: row.frame_us, verdict, cause })
        }));
        hitches.sort_by(|a, b| b.recorded_us.total_cmp(&a.recorded_us));
        self.before_saving = self.saved_at.last().and_then(|&saved| {
            let lately = saved.saturating_sub(FRAMES_BEFORE_SAVING)..=saved;
            hitches.iter().find(|hitch| lately.contains(&hitch.frame)).cloned()
        });
        // No number of the machine's hitches may push one of ours off the list.
        hitches.sort_by_key(|hitch| hitch.verdict != Verdict::Ours);
        self.hitch_count = hitches.len();
        hitches.truncate(HITCHES_KEPT);
        self.hitches = hitches;
    }

    pub fn our_hitches(&self) -> impl Iterator<Item = &Hitch> {
        self.hitches.iter().filter(|hitch| hitch.verdict == Verdict::Ours)
    }

    /// One that says what was recorded, and then one for each of `count` hitches.
    pub(super) fn lines(&self, count: usize) -> impl Iterator<Item = String> {
        let Description { version, machine, .. } = &self.description;
        let saved = self.saved_at.last().map_or(String::new(), |frame| format!(", and saved after frame {frame}"));
        let cut = if self.is_cut_short { ". The file was cut short" } else { "" };
        let head = format!("Recorded by Landfall {version} on {machine}{saved}{cut}. Hitches: {}.", self.hitch_count);
        let meant = self.before_saving.iter().map(|hitch| format!("Just before it was saved: {hitch}"));
        let others = self.hitches.iter().filter(|&hitch| Some(hitch) != self.before_saving.as_ref());
        [head].into_iter().chain(meant.chain(others.map(Hitch::to_string)).take(count))
    }

    /// The moments to label in a trace, each with its frame.
    pub(super) fn marks(&self) -> impl Iterator<Item = (u64, String)> {
        let hitches = self.hitches.iter().map(|hitch| (hitch.frame, format!("hitch: {}", hitch.verdict)));
        hitches.chain(self.saved_at.iter().map(|&frame| (frame, "saved by the player".to_owned())))
    }
}

/// `frame_us` is the engine's part of the hitch, as it was recorded.
fn verdict(length: HitchLength, frame_us: u32, replayed_us: f32, hitch_here_us: f32) -> Verdict {
    let [whole_us, frame_us, gpu_wait_us] = [length.us, frame_us, length.gpu_wait_us].map(|us| us as f32);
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

impl Hitch {
    /// The verdict in words, and the cause.
    pub(super) fn explanation(&self) -> String {
        self.cause.as_ref().map_or(self.verdict.to_string(), |cause| format!("{}, with {cause}", self.verdict))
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
        let Self { frame, recorded_us, replayed_us, .. } = self;
        write!(f, "Frame {frame} took {recorded_us:.0} us, and {replayed_us:.0} us here: {}.", self.explanation())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::TERMS;
    use landfall_measure::{Event, EventKind, FrameRecord, Names, Schema, TimingsBuilder};
    use std::time::Duration;

    #[test]
    fn a_hitch_is_ours_only_if_it_is_still_one_in_the_replays() {
        for ([us, frame_us, gpu_wait_us], replayed_us, expected) in [
            ([30_000, 30_000, 0], 28_000.0, Verdict::Ours),
            ([30_000, 30_000, 0], 9000.0, Verdict::Ours),
            ([30_000, 30_000, 0], 5000.0, Verdict::Machine),
            ([9000, 9000, 0], 2500.0, Verdict::Machine),
            ([50_000, 1000, 48_000], 500.0, Verdict::Gpu),
            ([50_000, 1000, 9000], 500.0, Verdict::Outside),
        ] {
            let verdict = verdict(HitchLength { us, gpu_wait_us }, frame_us, replayed_us, 4000.0);
            assert_eq!(verdict, expected, "{us} {frame_us} {gpu_wait_us} {replayed_us}");
        }
    }

    #[test]
    fn our_hitch_and_the_one_that_the_player_meant_are_told_among_many_longer_ones() {
        let schema = Schema { counters: vec!["recorded_us".into()], budget_us: 2000, ..Schema::default() };
        let (mut builder, mut names) = (TimingsBuilder::new(schema), Names::default());
        for number in 0..2000 {
            let (recorded_us, replayed_us) = match number {
                ..200 => (90_000, 300),
                700 => (20_000, 18_000),
                _ => (300, 300),
            };
            let (mut frame, length) = (FrameRecord::default(), Duration::from_micros(replayed_us));
            (frame.row.frame_us, frame.counters) = (replayed_us as f32, vec![recorded_us]);
            let kind = EventKind::Job { is_critical: true };
            frame.set_events([Event { name: "sky", kind, thread: 0, start: Duration::ZERO, length }], &mut names);
            builder.add(&frame);
        }
        let marked = vec![(1900, HitchLength { us: 40_000, gpu_wait_us: 39_000 })];
        let mut recorded = Recorded { marked, saved_at: vec![1999], ..Recorded::default() };
        recorded.judge(&builder.finish(names, TERMS, 3), 0);

        assert_eq!((recorded.hitch_count, recorded.hitches.len(), recorded.our_hitches().count()), (202, 100, 1));
        assert_eq!(
            Vec::from_iter(recorded.lines(3).skip(1)),
            [
                "Just before it was saved: Frame 1900 took 40000 us, and 300 us here: a wait for the player's GPU or display.",
                "Frame 700 took 20000 us, and 18000 us here: ours, with 18000 us in the job sky.",
                "Frame 0 took 90000 us, and 300 us here: the player's machine.",
            ]
        );
    }
}
