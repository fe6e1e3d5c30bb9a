//! The graphs, and the work in them. Every contender calls the same function for a job.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// `depth` levels of `width` jobs. A job after the first level takes the values of two neighbours in the level before.
#[derive(Clone, Copy)]
pub struct Shape {
    pub width: usize,
    pub depth: usize,
    /// Rounds of mixing in each job.
    rounds: u32,
}

impl Shape {
    /// A shape whose jobs each take about `work` on this machine.
    pub fn new(width: usize, depth: usize, work: Duration) -> Self {
        const ROUNDS: u32 = 100_000;
        let time = |_| {
            let start = Instant::now();
            black_box(mix(black_box(1), black_box(ROUNDS)));
            start.elapsed()
        };
        let best = (0..50).map(time).min().expect("there are 50");
        Self { width, depth, rounds: (work.div_duration_f64(best) * f64::from(ROUNDS)) as u32 }
    }

    pub fn jobs(self) -> usize {
        self.width * self.depth
    }

    /// The two jobs whose values `job` takes. In a chain they are the same one.
    pub fn inputs(self, job: usize) -> Option<[usize; 2]> {
        let above = job.checked_sub(self.width)?;
        Some([above, above - above % self.width + (above + 1) % self.width])
    }

    /// The value of `job`. It depends on both inputs, so a job that runs too early changes the result.
    #[inline]
    pub fn compute(self, job: usize, [left, right]: [u64; 2]) -> u64 {
        mix(left.rotate_left(1).wrapping_add(right).wrapping_add(job as u64 + 1), self.rounds)
    }
}

/// Each round needs the one before, so the time is the same however the caller was compiled.
#[inline]
fn mix(value: u64, rounds: u32) -> u64 {
    (0..rounds).fold(value, |value, _| (value ^ value >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15))
}

/// Sums up a run's values.
pub fn digest(values: impl Iterator<Item = u64>) -> u64 {
    values.fold(0, |digest, value| mix(digest ^ value, 1))
}
