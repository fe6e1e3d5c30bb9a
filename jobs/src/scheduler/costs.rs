//! What steps really take, learned as they run.

use std::time::Duration;

use super::operation::{Step, StepKind};

/// Costs are learned separately for each power of two of units, since no model is right at every size.
const SIZES: usize = u32::BITS as usize + 1;

/// A measurement counts as at most this many times the prediction. So a stall of any length raises the prediction by
/// three quarters, while a real tenfold rise is learned in about six steps.
const OUTLIER_RATIO_MAX: f32 = 4.0;

/// How far the prediction moves towards a slower measurement. Guessing too low breaks the budget, so it rises quickly.
const RISE: f32 = 1.0 / 4.0;

/// How far it moves towards a faster one. Guessing too high only leaves a little of the budget unused.
const FALL: f32 = 1.0 / 8.0;

/// More kinds than this still work, but meeting one may allocate.
pub(super) const KINDS_EXPECTED: usize = 128;

/// Deferred work is charged this many times its prediction. It is measured only when the frame's steps are over, so an
/// error in its prediction is repeated in every one of them.
const DEFERRED_MARGIN: f32 = 1.25;

/// Measured time over modelled time.
pub(super) struct Ratios {
    /// For each size, once there is a measurement.
    by_size: [Option<f32>; SIZES],
    /// The ratio learned last, which is used for sizes that have not been measured.
    latest: f32,
}

/// What is known of one kind.
pub(super) struct Cost {
    /// Of the steps themselves.
    pub(super) immediate: Ratios,
    /// Of the work that they defer.
    pub(super) deferred: Ratios,
    /// Time to spin in each step, from `Scheduler::slow_down`.
    pub(super) delay: Duration,
}

fn size(step: &Step) -> usize {
    (u32::BITS - step.units.leading_zeros()) as usize
}

/// Never zero, so that a ratio to it can grow.
fn modelled(step: &Step) -> f32 {
    step.kind.cost_ns(step.units).max(1) as f32
}

impl Cost {
    /// What a step is charged for the work that it defers.
    #[inline]
    pub(super) fn deferred_ns(&self, step: &Step) -> u64 {
        if step.defers { (DEFERRED_MARGIN * self.deferred.predict_ns(step) as f32) as u64 } else { 0 }
    }
}

impl Ratios {
    const UNMEASURED: Self = Self { by_size: [None; SIZES], latest: 1.0 };

    #[inline]
    fn ratio(&self, step: &Step) -> f32 {
        self.by_size[size(step)].unwrap_or(self.latest)
    }

    #[inline]
    pub(super) fn predict_ns(&self, step: &Step) -> u64 {
        (self.ratio(step) * modelled(step)) as u64
    }

    #[inline]
    pub(super) fn learn(&mut self, step: &Step, measured_ns: u64) {
        let predicted = self.ratio(step);
        let measured = (measured_ns.max(1) as f32 / modelled(step)).min(predicted * OUTLIER_RATIO_MAX);
        self.latest = predicted + (measured - predicted) * if measured > predicted { RISE } else { FALL };
        self.by_size[size(step)] = Some(self.latest);
    }
}

pub(super) struct Costs {
    /// Searched for every step, so kept apart from the costs. Row `i` of both is the same kind.
    kinds: Vec<&'static StepKind>,
    costs: Vec<Cost>,
    /// By name, since a kind may be slowed before its first step is seen.
    delays: Vec<(String, Duration)>,
}

impl Costs {
    pub(super) fn new() -> Self {
        let (kinds, costs) = (Vec::with_capacity(KINDS_EXPECTED), Vec::with_capacity(KINDS_EXPECTED));
        Self { kinds, costs, delays: Vec::new() }
    }

    #[inline]
    pub(super) fn row(&mut self, kind: &'static StepKind) -> usize {
        self.kinds.iter().position(|&known| std::ptr::eq(known, kind)).unwrap_or_else(|| self.add(kind))
    }

    #[inline]
    pub(super) fn at(&mut self, row: usize) -> &mut Cost {
        &mut self.costs[row]
    }

    #[cold]
    fn add(&mut self, kind: &'static StepKind) -> usize {
        let delay = self.delays.iter().rfind(|(name, _)| name == kind.name()).map(|&(_, time)| time);
        self.kinds.push(kind);
        self.costs.push(Cost {
            immediate: Ratios::UNMEASURED,
            deferred: Ratios::UNMEASURED,
            delay: delay.unwrap_or_default(),
        });
        self.costs.len() - 1
    }

    pub(super) fn add_delay(&mut self, name: &str, time: Duration) {
        self.delays.push((name.to_owned(), time));
        for (_, cost) in self.kinds.iter().zip(&mut self.costs).filter(|(kind, _)| kind.name() == name) {
            cost.delay = time;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static KIND: StepKind = StepKind::new("kind", Duration::ZERO, Duration::from_micros(1));

    /// The prediction for `units` after `count` steps of that size that each took `measured_ns`.
    fn after(costs: &mut Costs, count: usize, units: u32, measured_ns: u64) -> u64 {
        let row = costs.row(&KIND);
        let (cost, step) = (&mut costs.at(row).immediate, Step::new(&KIND, 0, 0, units));
        (0..count).for_each(|_| cost.learn(&step, measured_ns));
        cost.predict_ns(&step)
    }

    #[test]
    fn one_stall_is_soon_forgotten() {
        let costs = &mut Costs::new();
        assert_eq!(after(costs, 1, 100, 100_000), 100_000);
        assert_eq!(after(costs, 1, 100, 50_000_000), 175_000);
        assert!(after(costs, 16, 100, 100_000) < 110_000);
    }

    #[test]
    fn a_lasting_change_is_learned_in_both_directions() {
        let costs = &mut Costs::new();
        assert!(after(costs, 9, 100, 1_000_000) > 850_000);
        assert!(after(costs, 60, 100, 10_000) < 11_000);
    }

    #[test]
    fn sizes_are_learned_apart_when_the_model_has_the_wrong_shape() {
        let costs = &mut Costs::new();
        for _ in 0..50 {
            after(costs, 1, 1, 20_000);
            after(costs, 1, 200, 40_000);
        }
        assert!(after(costs, 0, 1, 0).abs_diff(20_000) < 1000);
        assert!(after(costs, 0, 200, 0).abs_diff(40_000) < 2000);
    }
}
