//! What each job and operation of one build takes over a route, from several replays of it.

use crate::{
    report::{Frame, Names, Timed},
    run::Journal,
};
use std::collections::BTreeMap;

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
    pub us: f64,
    /// Where it takes longest, as text that follows its name. A sum has none.
    pub place: String,
}

impl Times {
    pub fn add(&mut self, journal: &Journal) -> anyhow::Result<()> {
        self.names.extend(journal.names());
        journal.for_each_frame(|number, frame| self.add_frame(number, frame))
    }

    fn add_frame(&mut self, number: usize, frame: &Frame) {
        for (timed, us) in frame.times() {
            let first = || Samples { us: Vec::new(), longest_step: frame.place_of(timed, &self.names) };
            self.samples.entry(timed).or_default().entry(number).or_insert_with(first).us.push(us);
        }
    }

    /// By name, as the sum of each frame's median. A minimum would drop interruptions as well, but it
    /// belongs to whichever build once had the machine at its best.
    pub fn totals(&mut self) -> BTreeMap<String, Total> {
        let mut totals = BTreeMap::<_, Total>::new();
        for (timed, frames) in &mut self.samples {
            let medians: Vec<_> =
                frames.iter_mut().map(|(number, samples)| (median(&mut samples.us), *number)).collect();
            let us = medians.iter().map(|(us, _)| f64::from(*us)).sum();
            let Some((_, number)) = medians.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
            let step = frames[&number].longest_step.as_ref().map_or(String::new(), |step| format!(", {step}"));
            let total = Total { us, place: format!(" (longest in frame {number}{step})") };
            let (kind, name) = match *timed {
                Timed::Job(name) => ("job", name),
                Timed::Operation(name) => ("operation", name),
            };
            totals.insert(format!("{kind} {}", &self.names[name]), total);
            // Work may have moved from one to another, so their sums are compared too.
            totals.entry(format!("all {kind}s")).or_default().us += us;
        }
        totals
    }
}

/// The lower of the two, where there are two.
fn median(samples: &mut [f32]) -> f32 {
    *samples.select_nth_unstable_by((samples.len() - 1) / 2, f32::total_cmp).1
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
        assert_eq!((&totals["operation publish"], totals["all operations"].us), (&Total { us: 36.0, place }, 36.0));
    }
}
