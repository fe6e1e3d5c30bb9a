//! What each job and operation of one build takes over a route, from several replays of it.

use crate::{
    report::{Frame, Names, Timed},
    run::Journal,
};
use std::collections::BTreeMap;

/// For each job and operation, and each frame in which it ran, its microseconds in every replay.
#[derive(Default)]
pub(super) struct Times {
    samples: BTreeMap<Timed, BTreeMap<usize, Vec<f32>>>,
    names: Names,
}

impl Times {
    pub fn add(&mut self, journal: &Journal) -> anyhow::Result<()> {
        self.names.extend(journal.names());
        journal.for_each_frame(|number, frame| self.add_frame(number, frame))
    }

    fn add_frame(&mut self, number: usize, frame: &Frame) {
        for (timed, us) in frame.times() {
            self.samples.entry(timed).or_default().entry(number).or_default().push(us);
        }
    }

    /// Microseconds by name, as the sum of each frame's median. A minimum would drop interruptions as well, but it
    /// belongs to whichever build once had the machine at its best.
    pub fn totals(&mut self) -> BTreeMap<String, f64> {
        let mut totals = BTreeMap::new();
        for (timed, frames) in &mut self.samples {
            let total: f64 = frames.values_mut().map(|samples| f64::from(median(samples))).sum();
            let (kind, name) = match *timed {
                Timed::Job(name) => ("job", name),
                Timed::Operation(name) => ("operation", name),
            };
            totals.insert(format!("{kind} {}", &self.names[name]), total);
            // Work may have moved from one to another, so their sums are compared too.
            *totals.entry(format!("all {kind}s")).or_default() += total;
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
        assert_eq!(times.totals(), [("all operations".into(), 36.0), ("operation publish".into(), 36.0)].into());
    }
}
