//! What each job and operation of one build takes over a route, from several replays of it.

use crate::{
    report::{Frame, Names, Timed},
    run::Journal,
};
use std::collections::BTreeMap;

/// A time that is more than this many of its median was interrupted, and counts as no longer.
const INTERRUPTED: f32 = 2.0;

#[derive(Default)]
pub(super) struct Times {
    /// For each job and operation, the frames in which it ran.
    samples: BTreeMap<Timed, BTreeMap<usize, Samples>>,
    names: Names,
}

/// One job or operation in one frame.
struct Samples {
    /// In each replay.
    us: Vec<f32>,
    longest_step: Option<String>,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Total {
    /// The sum of each frame's median. A minimum would drop interruptions as well, but it belongs to whichever build
    /// once had the machine at its best.
    pub us: f64,
    /// The sum in each replay, with interruptions cut short.
    pub replays_us: Vec<f64>,
    /// Where it takes longest, as text that follows its name. A sum of several has none.
    pub place: String,
}

impl Times {
    /// Returns the number of its frames.
    pub fn add(&mut self, journal: &Journal) -> anyhow::Result<usize> {
        self.names.extend(journal.names());
        journal.for_each_frame(|number, frame| self.add_frame(number, frame))
    }

    fn add_frame(&mut self, number: usize, frame: &Frame) {
        for (timed, us) in frame.times() {
            let first = || Samples { us: Vec::new(), longest_step: frame.place_of(timed, &self.names) };
            self.samples.entry(timed).or_default().entry(number).or_insert_with(first).us.push(us);
        }
    }

    /// By name. Work may move from one job or operation to another, so there is also a sum of each kind.
    pub fn totals(&self) -> BTreeMap<String, Total> {
        let mut totals = BTreeMap::<_, Total>::new();
        for (timed, frames) in &self.samples {
            let (kind, name) = match *timed {
                Timed::Job(name) => ("job", name),
                Timed::Operation(name) => ("operation", name),
            };
            let (sum, mut total) = (totals.entry(format!("all {kind}s")).or_default(), Total::default());
            let mut longest_us = 0.0;
            for (number, samples) in frames {
                let median_us = median(&samples.us);
                total.add(median_us, samples);
                sum.add(median_us, samples);
                if median_us > longest_us {
                    let step = samples.longest_step.as_ref().map_or(String::new(), |step| format!(", {step}"));
                    (longest_us, total.place) = (median_us, format!(" (longest in frame {number}{step})"));
                }
            }
            totals.insert(format!("{kind} {}", &self.names[name]), total);
        }
        totals
    }
}

impl Total {
    fn add(&mut self, median_us: f32, samples: &Samples) {
        self.us += f64::from(median_us);
        self.replays_us.resize(self.replays_us.len().max(samples.us.len()), 0.0);
        for (sum, us) in self.replays_us.iter_mut().zip(&samples.us) {
            *sum += f64::from(us.min(INTERRUPTED * median_us));
        }
    }

    /// The standard error of the difference between two totals whose replays were played side by side.
    pub fn error_against(&self, other: &Self) -> f64 {
        /// That of a median, over that of a mean.
        const OF_A_MEDIAN: f64 = 1.25;
        let differences: Vec<_> =
            self.replays_us.iter().zip(&other.replays_us).map(|(ours, theirs)| ours - theirs).collect();
        let count = differences.len() as f64;
        let mean = differences.iter().sum::<f64>() / count;
        let variance = differences.iter().map(|difference| (difference - mean).powi(2)).sum::<f64>() / (count - 1.0);
        OF_A_MEDIAN * (variance / count).sqrt()
    }
}

/// The lower of the two, where there are two.
fn median(samples: &[f32]) -> f32 {
    *samples.to_vec().select_nth_unstable_by((samples.len() - 1) / 2, f32::total_cmp).1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_an_interruption_nor_a_lucky_replay_moves_a_total() {
        let mut times = Times::default();
        for replay in [[[10.0, 20.0], [4000.0, 1.0]], [[6.0, 12.0], [3.0, 1.0]], [[10.0, 900.0], [5.0, 1.0]]] {
            for (number, steps) in replay.iter().enumerate() {
                let frame = Frame::of_steps(steps, &mut times.names);
                times.add_frame(number, &frame);
            }
        }
        let (totals, place) = (times.totals(), " (longest in frame 0, lane near, block 0000, cursor 1)".into());
        assert_eq!(totals["operation publish"], Total { us: 36.0, replays_us: vec![42.0, 22.0, 66.0], place });
        assert_eq!(totals["all operations"].us, 36.0);
    }
}
