//! Decides whether a job or operation has become slower, on a machine whose own speed has changed too.
//!
//! A shared machine may run twice as fast from one second to the next, and not all code gains equally. So each
//! [slice](crate::slices) of the run is judged by itself. There, a job's ratio of after to before is set against the
//! ratios of the other jobs and operations, its **peers**. What the machine can explain ends at their upper fence: the
//! third quartile plus one and a half times the distance between the quartiles. A job is slower if it is past that
//! fence, by a margin, in slices that hold three quarters of its time.
//!
//! The fence is never below a ratio of 1, so a job that did not share in a fast spell is not called slower.

use super::row::{Change, Row, Unit, percent};
use crate::slices::{SLICES, Time, Times, to_a_tenth};
use std::collections::{BTreeMap, BTreeSet};

/// A shorter time in a slice says too little about the machine.
const PEER_US_MIN: f32 = 5.0;
/// Fewer have no quartiles.
const PEERS_MIN: usize = 4;
/// What runs in only one slice was measured only once, and its margin is this much wider. The widening falls with the
/// number of slices.
const ONE_SLICE_MARGIN: f64 = 1.5;
/// A table has the jobs and operations that take this share of the time in all jobs, and those that have changed.
const HEADLINE_SHARE: f64 = 0.01;
/// A smaller change over a whole run is never reported.
const CHANGE_US_MIN: f64 = 200.0;

/// What counts as slower. The same limits, with the runs exchanged, say what is faster.
#[derive(Clone, Copy, Debug)]
pub struct TimeLimits {
    /// By what ratio it must be past all that the machine can explain.
    pub margin: f64,
    /// It must also lose this share of the time in all jobs.
    pub loss_share: f64,
    /// No machine explains more than this ratio, even if every job has it.
    pub machine_ratio_max: f64,
}

impl TimeLimits {
    /// For two runs on one machine.
    pub const SAME_MACHINE: Self = Self { margin: 1.15, loss_share: 0.005, machine_ratio_max: 3.0 };
    /// Processors differ in which jobs they are good at, so only a gross change shows.
    pub const ANY_MACHINE: Self = Self { margin: 3.0, loss_share: 0.2, machine_ratio_max: f64::INFINITY };
}

/// One job or operation that both runs have.
#[derive(Clone, Copy)]
struct Pair<'a> {
    name: &'a str,
    before: &'a Time,
    after: &'a Time,
}

impl Pair<'_> {
    fn reversed(self) -> Self {
        Self { before: self.after, after: self.before, ..self }
    }

    /// The logarithm of after over before, if both ran for more than `us_min` in the slice.
    fn log_ratio(self, slice: usize, us_min: f32) -> Option<f64> {
        let (before, after) = (self.before.typical_us[slice], self.after.typical_us[slice]);
        (before.min(after) > us_min).then(|| f64::from(after / before).ln())
    }
}

/// How the jobs and operations changed, slice by slice.
struct Peers<'a> {
    /// Their log ratios, in rising order.
    slices: [Vec<(f64, &'a str)>; SLICES],
    limits: &'a TimeLimits,
    loss_us_min: f64,
}

impl<'a> Peers<'a> {
    fn new(pairs: impl Iterator<Item = Pair<'a>> + Clone, all_jobs_before: &Time, limits: &'a TimeLimits) -> Self {
        let slices = std::array::from_fn(|slice| {
            let ratios = pairs.clone().filter_map(|pair| Some((pair.log_ratio(slice, PEER_US_MIN)?, pair.name)));
            let mut ratios = Vec::from_iter(ratios);
            ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
            ratios
        });
        let all_jobs_us = f64::from(all_jobs_before.typical_us.iter().sum::<f32>());
        Self { slices, limits, loss_us_min: CHANGE_US_MIN.max(limits.loss_share * all_jobs_us) }
    }

    /// The log ratio that is put down to the machine.
    fn median(&self, slice: usize) -> Option<f64> {
        let (ratios, max) = (&self.slices[slice], self.limits.machine_ratio_max.ln());
        (ratios.len() >= PEERS_MIN).then(|| ratios[ratios.len() / 2].0.clamp(-max, max))
    }

    /// The largest log ratio that the machine can explain, by the peers of `name`.
    fn fence(&self, slice: usize, name: &str) -> f64 {
        let ratios = Vec::from_iter(self.slices[slice].iter().filter(|peer| peer.1 != name).map(|peer| peer.0));
        let max = self.limits.machine_ratio_max.ln();
        if ratios.len() < PEERS_MIN {
            return max;
        }
        let (lower, upper) = (ratios[ratios.len() / 4], ratios[ratios.len() * 3 / 4]);
        (upper.max(0.0) + 1.5 * (upper - lower)).min(max)
    }

    /// What it would typically have taken before, on the machine as it was after; and what it typically took after.
    fn at_equal_speed(&self, pair: Pair) -> [f64; 2] {
        let before = |slice: usize| f64::from(pair.before.typical_us[slice]) * self.median(slice).unwrap_or(0.0).exp();
        [(0..SLICES).map(before).sum(), pair.after.typical_us.iter().sum::<f32>().into()]
    }

    fn is_slower(&self, pair: Pair) -> bool {
        // How far past the fence it is in each slice, and its time there. That is the geometric mean of the two runs', so
        // that one slice of a run cannot outweigh the others just by being interrupted.
        let excess = |slice: usize| {
            let us = f64::from(pair.before.typical_us[slice] * pair.after.typical_us[slice]).sqrt();
            Some((pair.log_ratio(slice, 0.0)? - self.fence(slice, pair.name), us))
        };
        let slices = Vec::from_iter((0..SLICES).filter_map(excess));
        let total_us: f64 = slices.iter().map(|(_, us)| us).sum();
        // 1 if all its time is in one slice, and 1/n if it is spread evenly over n.
        let concentration: f64 = slices.iter().map(|(_, us)| (us / total_us).powi(2)).sum();
        let margin = self.limits.margin.ln() + concentration * ONE_SLICE_MARGIN.ln();
        let past_us: f64 = slices.iter().filter(|(excess, _)| *excess > margin).map(|(_, us)| us).sum();
        let [before_us, after_us] = self.at_equal_speed(pair);
        past_us > 0.75 * total_us && after_us - before_us > self.loss_us_min
    }
}

/// With the ratio that is put down to the machine.
pub(super) fn rows(before: Option<&Times>, after: &Times, limits: &TimeLimits) -> (Option<f64>, Vec<Row>) {
    let none = Times::default();
    let (has_before, before) = (before.is_some(), before.unwrap_or(&none));
    let named = |times: &Times| -> BTreeMap<String, Time> {
        let jobs = times.jobs.iter().map(|(name, time)| (format!("job {name}"), *time));
        jobs.chain(times.operations.iter().map(|(name, time)| (format!("operation {name}"), *time))).collect()
    };
    let ([named_before, named_after], [all_before, all_after]) =
        ([before, after].map(named), [before, after].map(Times::all_jobs));
    let pairs =
        named_after.iter().filter_map(|(name, after)| Some(Pair { name, before: named_before.get(name)?, after }));
    let forwards = Peers::new(pairs.clone(), &all_before, limits);
    let backwards = Peers::new(pairs.map(Pair::reversed), &all_after, limits);

    let row = |name: &str, before: Option<&Time>, after: Option<&Time>| {
        let [before_us, after_us] = [before, after].map(|time| time.map(|time| to_a_tenth(time.total_us)));
        let mut row = Row::new(name.to_owned(), Unit::Microseconds, before_us, after_us);
        row.is_headline = after_us >= Some(HEADLINE_SHARE * all_after.total_us)
            || before_us >= Some(HEADLINE_SHARE * all_before.total_us);
        if let Some(pair) = before.zip(after).map(|(before, after)| Pair { name, before, after }) {
            let [before_us, after_us] = forwards.at_equal_speed(pair);
            row.net_percent = (before_us.min(after_us) > 0.0).then(|| percent(after_us / before_us));
            row.change = if forwards.is_slower(pair) {
                Change::Worse
            } else if backwards.is_slower(pair.reversed()) {
                Change::Better
            } else if before_us.min(after_us) == 0.0 {
                Change::NotJudged
            } else {
                Change::Noise
            };
        }
        row
    };
    // A frame also grows when another process takes a worker's core, which none of its jobs would show.
    let frames = row("all frames", has_before.then_some(&before.frames), Some(&after.frames));
    // This catches a new job, which has no time before.
    let all_jobs = row("all jobs", has_before.then_some(&all_before), Some(&all_after));
    let names = BTreeSet::from_iter(named_before.keys().chain(named_after.keys()));
    let mut each =
        Vec::from_iter(names.into_iter().map(|name| row(name, named_before.get(name), named_after.get(name))));
    let order = |row: &Row| (row.name.starts_with("operation "), -row.after.or(row.before).unwrap_or(0.0) as i64);
    each.sort_by_key(order);

    let mut medians = Vec::from_iter((0..SLICES).filter_map(|slice| forwards.median(slice)));
    medians.sort_by(f64::total_cmp);
    let machine_ratio = medians.get(medians.len() / 2).map(|median| (median.exp() * 100.0).round() / 100.0);
    let sums = [Row { change: Change::NotJudged, ..frames }, all_jobs];
    (machine_ratio, quantile_rows(before, after).chain(sums).chain(each).collect())
}

/// They are shown and not judged: one interruption moves the worst frame, and the jobs say nothing of the GPU's speed.
fn quantile_rows<'a>(before: &'a Times, after: &'a Times) -> impl Iterator<Item = Row> {
    let names = BTreeSet::from_iter(before.quantiles_us.keys().chain(after.quantiles_us.keys()));
    names.into_iter().map(move |name| {
        let [before, after] =
            [before, after].map(|times| times.quantiles_us.get(name).map(|&us| to_a_tenth(us.into())));
        Row { is_headline: true, ..Row::new(name.clone(), Unit::Microseconds, before, after) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Twelve jobs of 50 to 600 us a slice, on a machine whose speed swings by up to 2x from slice to slice. Some jobs
    /// feel a slow spell fully and others not at all, and each time has 5% of noise besides.
    fn run(random: &mut fastrand::Rng, cost: impl Fn(usize) -> f32) -> Times {
        let (is_slow_throughout, is_swinging) = (random.bool(), random.bool());
        let machine: [f32; SLICES] =
            std::array::from_fn(|_| if is_swinging { 1.0 + random.f32() } else { 1.0 + f32::from(is_slow_throughout) });
        let mut job = |job: usize| {
            let (us, sensitivity) = (50.0 * (job + 1) as f32 * cost(job), [1.0, 0.8, 0.6, 0.9, 0.7, 0.0][job % 6]);
            let typical_us = machine.map(|slowness| us * slowness.powf(sensitivity) * (0.95 + 0.1 * random.f32()));
            (format!("j{job}"), Time { total_us: typical_us.iter().sum::<f32>().into(), typical_us })
        };
        Times { jobs: (0..12).map(&mut job).collect(), ..Times::default() }
    }

    fn changed(before: &Times, after: &Times, limits: &TimeLimits) -> Vec<(String, Change)> {
        let rows = rows(Some(before), after, limits).1.into_iter();
        rows.filter(|row| matches!(row.change, Change::Worse | Change::Better))
            .map(|row| (row.name, row.change))
            .collect()
    }

    #[test]
    fn a_machine_that_swings_by_two_changes_nothing_and_does_not_hide_a_slow_job() {
        let random = &mut fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let before = run(random, |_| 1.0);
            assert_eq!(changed(&before, &run(random, |_| 1.0), &TimeLimits::SAME_MACHINE), []);
            let slowed = run(random, |job| if job == 0 { 6.0 } else { 1.0 });
            assert_eq!(changed(&before, &slowed, &TimeLimits::SAME_MACHINE), [("job j0".to_owned(), Change::Worse)]);
            assert_eq!(changed(&slowed, &before, &TimeLimits::SAME_MACHINE), [("job j0".to_owned(), Change::Better)]);
        }
    }

    /// On a steady machine.
    fn scaled(times: &Times, ratio: impl Fn(&str) -> f32) -> Times {
        let job = |(name, time): (&String, &Time)| {
            (name.clone(), Time { typical_us: time.typical_us.map(|us| us * ratio(name)), ..*time })
        };
        Times { jobs: times.jobs.iter().map(job).collect(), ..Times::default() }
    }

    #[test]
    fn a_steady_machine_shows_a_quarter_more_and_another_machine_only_a_gross_change() {
        let before = run(&mut fastrand::Rng::with_seed(2), |_| 1.0);
        let is_seen = |ratio: f32, limits| {
            let after = scaled(&before, |name| if name == "j11" { ratio } else { 1.0 });
            changed(&before, &after, limits).contains(&("job j11".to_owned(), Change::Worse))
        };
        assert_eq!([1.1, 1.25].map(|ratio| is_seen(ratio, &TimeLimits::SAME_MACHINE)), [false, true]);
        assert_eq!([2.5, 4.0].map(|ratio| is_seen(ratio, &TimeLimits::ANY_MACHINE)), [false, true]);
    }

    #[test]
    fn one_interrupted_slice_is_no_change() {
        let before = run(&mut fastrand::Rng::with_seed(4), |_| 1.0);
        let mut after = before.clone();
        after.jobs.get_mut("j0").unwrap().typical_us[3] *= 500.0;
        assert_eq!(changed(&before, &after, &TimeLimits::SAME_MACHINE), []);
    }

    #[test]
    fn a_new_job_and_a_fourfold_slowdown_of_everything_show_in_the_sum() {
        let before = run(&mut fastrand::Rng::with_seed(3), |_| 1.0);
        let sum = ("all jobs".to_owned(), Change::Worse);
        let mut added = before.clone();
        added.jobs.insert("new".to_owned(), before.all_jobs());
        assert_eq!(changed(&before, &added, &TimeLimits::SAME_MACHINE), std::slice::from_ref(&sum));
        assert!(changed(&before, &scaled(&before, |_| 4.0), &TimeLimits::SAME_MACHINE).contains(&sum));
        assert_eq!(changed(&before, &scaled(&before, |_| 4.0), &TimeLimits::ANY_MACHINE), []);
    }
}
