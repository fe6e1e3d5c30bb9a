//! What the scheduler adds to a step, beyond the one reading of the clock that any budget needs.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;
use landfall_jobs::{
    Budget, ClockKind, Generation, Lane, LaneOptions, Next, Operation, Retry, Scheduler, Step, StepKind,
};

use crate::harness::{Bench, Contender, Pace};

const LANE: Lane = Lane::new("lane", 0);
static ADD: StepKind = StepKind::new("add", Duration::from_nanos(100), Duration::ZERO);
const OPERATIONS: u32 = 100;
const STEPS_EACH: u32 = 10;

struct Add {
    cursor: u32,
}

impl Operation<u32> for Add {
    fn next(&mut self, _: &u32) -> Next {
        if self.cursor < STEPS_EACH { Next::Ready(Step::new(&ADD, 0, self.cursor, 1)) } else { Next::Done }
    }

    fn perform(&mut self, step: &Step, _: u32, sum: &mut u32) -> Result<(), Retry> {
        *sum += step.cursor;
        self.cursor += 1;
        Ok(())
    }
}

pub fn run(bench: &mut Bench) -> Result<()> {
    // So large that no stall can leave a step undone.
    let ample = Duration::from_secs(3600);
    let lanes = [LaneOptions::new(LANE, OPERATIONS as usize)];
    let mut scheduler = Scheduler::new(ClockKind::Real, Budget::new(ample, ample), &lanes);
    let ours = Contender::new("ours", |stopwatch| {
        let mut sum = 0;
        stopwatch.time(|| {
            scheduler.begin_frame(Duration::ZERO);
            for _ in 0..OPERATIONS {
                scheduler.push(LANE, Generation(0), Add { cursor: 0 }).expect("the lane has room");
            }
            scheduler.run_spare(&mut sum)
        });
        sum
    });
    let clock_only = Contender::new("clock-only", |stopwatch| {
        let cursors = (0..OPERATIONS).flat_map(|_| 0..STEPS_EACH);
        stopwatch.time(|| cursors.inspect(|_| _ = black_box(Instant::now())).sum())
    });
    bench.race("thousand-steps", Pace::HOT, ours, [clock_only])
}
