//! Times contenders in turns, so that whatever the machine is doing happens to all of them.

use std::fmt::Debug;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Serialize;

/// Long enough for the threads of the contender before to stop spinning.
const SETTLING_TIME: Duration = Duration::from_millis(1);

/// Measures the part of a run that counts. What a run does outside it, such as setting up and summing up, is not timed.
#[derive(Default)]
pub struct Stopwatch(Duration);

impl Stopwatch {
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = black_box(work());
        self.0 += start.elapsed();
        result
    }

    /// Counts a time that was worked out from others.
    pub fn add(&mut self, time: Duration) {
        self.0 += time;
    }
}

/// One way to compute a case's result `R`. Every run of every contender must give the same one.
pub struct Contender<'a, R> {
    name: &'static str,
    percentile: usize,
    run: Box<dyn FnMut(&mut Stopwatch) -> R + 'a>,
}

impl<'a, R> Contender<'a, R> {
    /// A contender that is judged by its median.
    pub fn new(name: &'static str, run: impl FnMut(&mut Stopwatch) -> R + 'a) -> Self {
        Self { name, percentile: 50, run: Box::new(run) }
    }

    pub fn judged_at_percentile(self, percentile: usize) -> Self {
        Self { percentile, ..self }
    }

    pub fn run(&mut self, stopwatch: &mut Stopwatch) -> R {
        (self.run)(stopwatch)
    }
}

/// How a case is sampled. Each turn also begins with one run that is not counted.
#[derive(Clone, Copy)]
pub struct Pace {
    pub turns: usize,
    pub runs_per_turn: usize,
    /// The sleep before each run. Zero runs them back to back.
    pub pause: Duration,
}

impl Pace {
    pub const HOT: Self = Self { turns: 25, runs_per_turn: 12, pause: Duration::ZERO };
    /// Long enough for every thread to park and its core to go idle, as between real frames.
    pub const AFTER_SLEEP: Self = Self { turns: 25, runs_per_turn: 5, pause: Duration::from_millis(2) };
}

#[derive(Serialize)]
pub struct Row {
    pub case: String,
    pub rival: &'static str,
    pub ours_ns: u64,
    pub rival_ns: u64,
}

/// Two contenders, or two runs of one, computed different results.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Disagreement(pub String);

/// Collects the rows of a suite.
pub struct Bench {
    filters: Vec<String>,
    rows: Vec<Row>,
}

impl Bench {
    pub fn new(filters: Vec<String>) -> Self {
        Self { filters, rows: Vec::new() }
    }

    /// Whether the user asked for this case. `race` checks it too; ask first to skip a costly set-up.
    pub fn wants(&self, case: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| case.contains(filter))
    }

    /// Those of the cases `NAME/hot` and `NAME/after-sleep` that the user asked for.
    pub fn at_both_paces(&self, name: &str) -> Vec<(String, Pace)> {
        let cases = [(format!("{name}/hot"), Pace::HOT), (format!("{name}/after-sleep"), Pace::AFTER_SLEEP)];
        cases.into_iter().filter(|(case, _)| self.wants(case)).collect()
    }

    /// Adds a row for each rival.
    pub fn race<'a, R: PartialEq + Debug>(
        &mut self,
        case: &str,
        pace: Pace,
        ours: Contender<'a, R>,
        rivals: impl IntoIterator<Item = Contender<'a, R>>,
    ) -> Result<()> {
        if !self.wants(case) {
            return Ok(());
        }
        eprintln!("{case}");
        let mut contenders: Vec<_> =
            std::iter::once(ours).chain(rivals).map(|contender| (contender, Vec::new())).collect();
        let expected = contenders[0].0.run(&mut Stopwatch::default());
        for _ in 0..pace.turns {
            for (contender, times) in &mut contenders {
                std::thread::sleep(SETTLING_TIME);
                for run in 0..=pace.runs_per_turn {
                    std::thread::sleep(pace.pause);
                    let mut stopwatch = Stopwatch::default();
                    let result = contender.run(&mut stopwatch);
                    let name = contender.name;
                    ensure!(
                        result == expected,
                        Disagreement(format!("{case}: {name} computed {result:?}, and our first run {expected:?}"))
                    );
                    times.extend((run > 0).then_some(stopwatch.0));
                }
            }
        }
        let mut figures = contenders.into_iter().map(|(contender, mut times)| {
            times.sort_unstable();
            (contender.name, times[(times.len() - 1) * contender.percentile / 100].as_nanos() as u64)
        });
        let (_, ours_ns) = figures.next().expect("ours is first");
        self.rows.extend(figures.map(|(rival, rival_ns)| Row { case: case.to_owned(), rival, ours_ns, rival_ns }));
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Row>> {
        ensure!(
            !self.rows.is_empty(),
            "no case has any of {:?} in its name; leave out --case to see all",
            self.filters
        );
        Ok(self.rows)
    }
}
