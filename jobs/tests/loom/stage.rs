//! Jobs whose every access loom checks, and a crew to run them.
#![expect(unsafe_code, reason = "loom's cells lend raw pointers, and panic if two uses are not ordered")]

use std::sync::Arc;
use std::time::Duration;

use loom::cell::UnsafeCell;
use loom::sync::Notify;

use crate::protocol::{CALLER, Crew, Failed, Outline, Placement, Plan, Seat, Word, Work};

/// Enough to catch the weakening of any one ordering. Each further one takes about ten times as long, and so does
/// a second worker, which therefore gets one fewer.
const PREEMPTIONS: usize = 2;

/// Every resource has this many items, and a chunked job has a chunk for each.
const ITEMS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Act {
    Compute,
    /// In a chunked job, only the first chunk does.
    Fail,
    /// Blocks until a `Signal` job has run, or in a chunked job the other chunk. That takes a second thread.
    Await,
    Signal,
    /// A chunked job that finds no items.
    Empty,
}

#[derive(Clone, Copy)]
pub struct Job {
    pub placement: Placement,
    pub reads: &'static [u32],
    pub act: Act,
}

/// Job `n` writes resource `n`, after reading those of the earlier jobs in `reads`.
pub const fn job(placement: Placement, reads: &'static [u32], act: Act) -> Job {
    Job { placement, reads, act }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Declared,
    Opened,
    Ran,
    Dropped,
}

struct Cell<T>(UnsafeCell<T>);

impl<T: Copy> Cell<T> {
    fn get(&self) -> T {
        // SAFETY: loom runs one thread at a time.
        self.0.with(|value| unsafe { *value })
    }

    fn replace(&self, new: T) -> T {
        // SAFETY: as above.
        self.0.with_mut(|value| unsafe { value.replace(new) })
    }
}

struct Frame {
    jobs: &'static [Job],
    /// Stands for each job's closure in the arena.
    fates: Vec<Cell<Fate>>,
    resources: Vec<[Cell<u32>; ITEMS]>,
    signal: Notify,
}

// SAFETY: that is what loom is checking.
unsafe impl Sync for Frame {}

impl Frame {
    fn act(&self, job: u32, item: usize) -> Result<(), Failed> {
        let Job { reads, act, .. } = self.jobs[job as usize];
        match (act, item) {
            (Act::Fail, 0) => return Err(Failed),
            (Act::Await, 0) => self.signal.wait(),
            (Act::Signal, 0) => self.signal.notify(),
            (Act::Await, 1) if self.is_chunked(job) => self.signal.notify(),
            _ => {}
        }
        for input in reads.iter().flat_map(|&input| &self.resources[input as usize]) {
            input.get();
        }
        assert_eq!(self.resources[job as usize][item].replace(1), 0, "job {job} did item {item} twice");
        Ok(())
    }

    fn is_chunked(&self, job: u32) -> bool {
        self.jobs[job as usize].placement == Placement::Chunked
    }

    fn begin(&self, job: u32, fate: Fate) {
        assert_eq!(self.fates[job as usize].replace(fate), Fate::Declared, "job {job} began twice");
        for &input in self.jobs[job as usize].reads {
            assert_eq!(self.fates[input as usize].get(), Fate::Ran, "job {job} began before job {input} had run");
        }
    }
}

impl Work for Frame {
    unsafe fn run(&self, job: u32, seat: &mut Seat) -> Result<(), Failed> {
        assert!(seat.thread == CALLER || self.jobs[job as usize].placement != Placement::Caller);
        self.begin(job, Fate::Ran);
        (0..ITEMS).try_for_each(|item| self.act(job, item))
    }

    unsafe fn open(&self, job: u32, _: &mut Seat) -> Result<usize, Failed> {
        self.begin(job, Fate::Opened);
        Ok(if self.jobs[job as usize].act == Act::Empty { 0 } else { ITEMS })
    }

    unsafe fn run_chunks(
        &self,
        job: u32,
        mut chunks: &mut dyn Iterator<Item = usize>,
        _: &mut Seat,
    ) -> Result<(), Failed> {
        assert_eq!(self.fates[job as usize].get(), Fate::Opened);
        (&mut chunks).try_for_each(|item| self.act(job, item))
    }

    unsafe fn discard(&self, job: u32) -> Result<(), Failed> {
        let fate = &self.fates[job as usize];
        match fate.get() {
            Fate::Declared => fate.replace(Fate::Dropped),
            Fate::Opened => fate.replace(Fate::Ran),
            Fate::Ran | Fate::Dropped => panic!("job {job} was dropped twice"),
        };
        Ok(())
    }
}

/// The caller's side of a crew.
pub struct Stage {
    crew: Arc<Crew>,
    plan: Plan,
    seat: Seat,
    /// How many workers the next frame may use.
    pub enlisted: usize,
}

impl Stage {
    pub fn rouse(&self) {
        self.crew.rouse(self.enlisted, 1);
    }

    /// Runs a frame, and then touches all its memory, as the next frame's declarations would.
    pub fn run(&mut self, jobs: &'static [Job]) -> Vec<Fate> {
        let mut outline = Outline { resources: jobs.len() as u32, words: Vec::new() };
        for (job, number) in jobs.iter().zip(0..) {
            outline.words.extend([Word::job(job.placement), Word::write(number)]);
            outline.words.extend(job.reads.iter().map(|&input| Word::read(input)));
        }
        let frame = Frame {
            jobs,
            fates: jobs.iter().map(|_| Cell(UnsafeCell::new(Fate::Declared))).collect(),
            resources: jobs.iter().map(|_| std::array::from_fn(|_| Cell(UnsafeCell::new(0)))).collect(),
            signal: Notify::new(),
        };
        // SAFETY: the outline is the frame's, and only this thread runs frames.
        unsafe { self.crew.run((&outline, 0), &frame, &mut self.plan, &mut self.seat, self.enlisted) };

        let fates: Vec<_> = frame.fates.iter().map(|fate| fate.replace(Fate::Declared)).collect();
        for ((job, items), &fate) in jobs.iter().zip(&frame.resources).zip(&fates) {
            let done: u32 = items.iter().map(|item| item.replace(0)).sum();
            let whole = fate == Fate::Ran && !matches!(job.act, Act::Fail | Act::Empty);
            assert!(!whole || done == ITEMS as u32, "a job ran, but not all of it");
        }
        fates
    }
}

/// Checks `script` in every interleaving with a few preemptions. Each ends with a shutdown, and a thread
/// left asleep fails it as a deadlock.
pub fn model(workers: usize, script: fn(&mut Stage)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(PREEMPTIONS + 1 - workers);
    builder.check(move || {
        let new_seat = |thread| Seat { thread, scratch: bumpalo::Bump::new() };
        let crew = Arc::new(Crew::new(workers, Duration::ZERO));
        let spawn = |thread| {
            let crew = Arc::clone(&crew);
            loom::thread::spawn(move || crew.serve(&mut new_seat(thread)))
        };
        // Loom ends an execution only when every thread has returned, so they need no joining.
        (1..=workers).map(spawn).for_each(drop);
        let mut stage = Stage { crew, plan: Plan::default(), seat: new_seat(CALLER), enlisted: workers };
        script(&mut stage);
        stage.crew.stop();
    });
}
