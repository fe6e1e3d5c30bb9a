//! The graphs, and the work in them. Every contender calls the same function for a job.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::Instant;

use fastrand::Rng;

/// How many rounds of [`mix`] take a microsecond on this machine.
static ROUNDS_PER_MICROSECOND: LazyLock<f64> = LazyLock::new(|| {
    const ROUNDS: u32 = 100_000;
    let time = |_| {
        let start = Instant::now();
        black_box(mix(black_box(1), black_box(ROUNDS)));
        start.elapsed()
    };
    f64::from(ROUNDS) / ((0..50).map(time).min().expect("there are 50").as_secs_f64() * 1e6)
});

/// A graph in which each job computes one value, from nothing or from the values of two other jobs.
#[derive(Clone)]
pub struct Shape {
    /// For each job, the two whose values it takes. They may be the same one.
    pub inputs: Vec<Option<[usize; 2]>>,
    /// The order in which the jobs are declared. A job comes after its inputs.
    pub order: Vec<usize>,
    rounds: Vec<u32>,
}

impl Shape {
    /// Jobs in the order given, each with its microseconds and its inputs.
    pub fn new(jobs: impl IntoIterator<Item = (f64, Option<[usize; 2]>)>) -> Self {
        let (rounds, inputs): (Vec<_>, _) =
            jobs.into_iter().map(|(micros, inputs)| ((micros * *ROUNDS_PER_MICROSECOND) as u32, inputs)).unzip();
        Self { order: (0..rounds.len()).collect(), inputs, rounds }
    }

    /// `depth` levels of `width` jobs. A job after the first level takes the values of two neighbours in the level before.
    pub fn layered(width: usize, depth: usize, micros: f64) -> Self {
        let neighbours = |above: usize| [above, above - above % width + (above + 1) % width];
        Self::new((0..width * depth).map(|job| (micros, job.checked_sub(width).map(neighbours))))
    }

    /// The same jobs in a random order. A quarter have no inputs, and the rest take two of the twenty jobs before them.
    pub fn rewired(&self, rng: &mut Rng) -> Self {
        let mut shape = self.clone();
        rng.shuffle(&mut shape.order);
        for (place, &job) in shape.order.iter().enumerate() {
            let has_inputs = place > 0 && rng.u8(..4) > 0;
            shape.inputs[job] =
                has_inputs.then(|| [(); 2].map(|()| shape.order[rng.usize(place.saturating_sub(20)..place)]));
        }
        shape
    }

    pub fn jobs(&self) -> usize {
        self.order.len()
    }

    /// The jobs that `job` waits for, each once.
    pub fn predecessors(&self, job: usize) -> Vec<usize> {
        let mut predecessors = Vec::from_iter(self.inputs[job].into_iter().flatten());
        predecessors.dedup();
        predecessors
    }

    /// The value of `job`. It depends on both inputs, so a job that runs too early changes the result.
    #[inline]
    pub fn compute(&self, job: usize, [left, right]: [u64; 2]) -> u64 {
        mix(left.rotate_left(1).wrapping_add(right).wrapping_add(job as u64 + 1), self.rounds[job])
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
