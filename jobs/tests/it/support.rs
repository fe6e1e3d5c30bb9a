use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use landfall_jobs::{
    Budget, ClockKind, Counter, Executor, ExecutorOptions, Generation, Lane, LaneOptions, Next, Operation, Retry,
    Scheduler, Sharing, Step, StepKind,
};

/// Only a hang takes this long, however busy the machine is.
pub const TIMEOUT: Duration = Duration::from_secs(120);

/// Turns a hang into a failure.
pub fn with_watchdog(test: impl FnOnce() + Send + 'static) {
    let (running, ended) = mpsc::channel::<()>();
    let thread = std::thread::spawn(move || {
        let _running = running;
        test();
    });
    assert_eq!(ended.recv_timeout(TIMEOUT), Err(RecvTimeoutError::Disconnected), "the test hung");
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

/// An executor that shares even the smallest frame.
pub fn always_sharing(workers: usize) -> Executor {
    let mut options = ExecutorOptions::new(workers);
    options.sharing = Sharing::Always;
    Executor::with_options(options)
}

pub const fn micros(count: u64) -> Duration {
    Duration::from_micros(count)
}

pub const URGENT: Lane = Lane::new("urgent", 0xFF8000);
pub const RETIRE: Lane = Lane::new("retire", 0x808080);
pub const NEAR: Lane = Lane::new("near", 0x00C000);
pub const FAR: Lane = Lane::new("far", 0x0080FF);
pub const LANES: [Lane; 4] = [URGENT, RETIRE, NEAR, FAR];
pub const CAPACITY: usize = 64;

pub const BYTES: Counter = Counter::new(0);
/// 2000 us and 2000 bytes, so that a percent is 20 of either.
pub const BUDGET: Budget = Budget::new(micros(2000), micros(250)).limiting(BYTES, 2000);
/// A unit is a microsecond.
pub static WORK: StepKind = StepKind::new("work", Duration::ZERO, micros(1));

pub fn scheduler<Op>(clock: ClockKind) -> Scheduler<Op> {
    let [urgent, retire, near, far] = LANES.map(|lane| LaneOptions::new(lane, CAPACITY));
    Scheduler::new(clock, BUDGET, &[urgent.reserve(75), retire.floor(15), near.floor(5), far.floor(5)])
}

/// An operation of equal steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TestOperation {
    pub id: u32,
    pub cursor: u32,
    pub steps: u32,
    pub units: u32,
    pub bytes: u64,
    /// How often each step fails before it succeeds.
    pub failures: u32,
    /// The first frame in which it is ready.
    pub ready_from: u32,
}

pub const fn operation(id: u32, steps: u32, units: u32) -> TestOperation {
    TestOperation { id, cursor: 0, steps, units, bytes: 0, failures: 0, ready_from: 0 }
}

#[derive(Default)]
pub struct World {
    pub frame: u32,
    /// The id and cursor of each step that succeeded.
    pub done: Vec<(u32, u32)>,
    pub finished: Vec<u32>,
}

impl Operation<World> for TestOperation {
    fn next(&mut self, world: &World) -> Next {
        if world.frame < self.ready_from {
            Next::Waiting
        } else if self.cursor == self.steps {
            Next::Done
        } else {
            Next::Ready(Step::new(&WORK, self.id, self.cursor, self.units).counting(BYTES, self.bytes))
        }
    }

    fn perform(&mut self, step: &Step, attempt: u32, world: &mut World) -> Result<(), Retry> {
        if attempt < self.failures {
            return Err(Retry);
        }
        world.done.push((step.subject, step.cursor));
        self.cursor += 1;
        Ok(())
    }

    fn finish(self, world: &mut World) {
        world.finished.push(self.id);
    }
}

pub fn push(scheduler: &mut Scheduler<TestOperation>, lane: Lane, operation: TestOperation) {
    scheduler.push(lane, Generation(0), operation).unwrap();
}

/// Runs a whole frame, and returns the microseconds charged to each lane.
pub fn frame(scheduler: &mut Scheduler<TestOperation>, world: &mut World) -> [u128; 4] {
    scheduler.begin_frame(landfall_jobs::FRAME_TIME * world.frame);
    for lane in LANES {
        scheduler.run_lane(lane, world);
    }
    scheduler.run_spare(world);
    world.frame += 1;
    LANES.map(|lane| scheduler.used(lane).charged.as_micros())
}
