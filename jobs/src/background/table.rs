//! The slots that the frame and the background threads share.
//!
//! A slot's state says who owns its content, so its mutex is never contended, and the frame never waits for a thread
//! that was preempted. A queued slot's state is also its place in line: threads take the smallest.
//!
//! ```text
//!            frame            thread            thread              frame
//!   VACANT --------> queued ---------> RUNNING --------> FINISHED --------> VACANT
//!                                         | frame cancels        thread drops the result
//!                                         +-------------> ABANDONED ----------------------> VACANT
//! ```
//!
//! Whatever else is cancelled, or is to be dropped, goes to the front of the line, where a thread drops it.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::thread;
use std::time::Duration;

use crate::panic::contain;
use crate::protocol::Sleepers;
use crate::{JobPanic, telemetry};

pub(super) const VACANT: u64 = u64::MAX;
pub(super) const FINISHED: u64 = u64::MAX - 1;
pub(super) const ABANDONED: u64 = u64::MAX - 2;
/// Every smaller state is a place in line.
pub(super) const RUNNING: u64 = u64::MAX - 3;
/// The place of things that are only to be dropped. They free memory and take little time, so they go first.
pub(super) const FRONT: u64 = 0;

/// Work comes in bursts, and waking a sleeper costs the frame a system call of several microseconds. So a thread that
/// runs out first naps, and is not woken.
const NAP: Duration = Duration::from_micros(100);

/// The owner's number among the sleepers. Background threads count from 1.
pub(super) const OWNER: usize = 0;

/// Tells a background job that nobody wants its result any more. A long job should ask between its stages.
#[derive(Debug, Default)]
pub struct Cancel(pub(super) AtomicBool);

impl Cancel {
    /// Whether to stop. What the job returns after that is dropped unseen.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

type Code<T> = Box<dyn FnOnce(&Cancel) -> T + Send>;

pub(super) enum Content<T> {
    Nothing,
    Job { name: &'static str, subject: u32, code: Code<T> },
    Outcome(Result<T, JobPanic>),
    Litter { _value: Box<dyn Send> },
}

pub(super) struct Table<T> {
    /// Scanned for every job, so kept apart from the rest. Row `i` of all three is the same slot.
    pub(super) states: Box<[AtomicU64]>,
    pub(super) cancels: Box<[Cancel]>,
    contents: Box<[Mutex<Content<T>>]>,
    /// No slot from here on has ever been used.
    pub(super) high_water: AtomicUsize,
    pub(super) running: AtomicUsize,
    pub(super) stopping: AtomicBool,
    pub(super) sleepers: Sleepers,
}

impl<T> Table<T> {
    pub(super) fn new(slots: usize, threads: usize) -> Self {
        Self {
            states: (0..slots).map(|_| AtomicU64::new(VACANT)).collect(),
            cancels: (0..slots).map(|_| Cancel::default()).collect(),
            contents: (0..slots).map(|_| Mutex::new(Content::Nothing)).collect(),
            high_water: AtomicUsize::new(0),
            running: AtomicUsize::new(0),
            stopping: AtomicBool::new(false),
            sleepers: Sleepers::new(threads + 1),
        }
    }

    /// Exchanges the content of a slot that this thread owns.
    pub(super) fn replace(&self, slot: usize, content: Content<T>) -> Content<T> {
        std::mem::replace(&mut self.contents[slot].try_lock().expect("a slot has one owner at a time"), content)
    }

    /// A background thread's whole life.
    pub(super) fn serve(&self, me: usize) {
        self.sleepers.register(me);
        while !self.stopping.load(Relaxed) {
            let after_a_nap = || {
                thread::sleep(NAP);
                self.first_in_line()
            };
            let Some((place, slot)) = self.first_in_line().or_else(after_a_nap) else {
                self.sleepers.sleep_unless(me, || self.stopping.load(Relaxed) || self.first_in_line().is_some());
                continue;
            };
            // Acquire pairs with the owner's store of the place, which follows the content.
            if self.states[slot].compare_exchange(place, RUNNING, Acquire, Relaxed).is_ok() {
                self.running.fetch_add(1, Relaxed);
                self.work_on(slot);
                self.running.fetch_sub(1, Relaxed);
            }
        }
    }

    /// A scan is no snapshot: it can see a later job and miss an earlier one that was queued behind its back. Having
    /// seen the later one, a second scan cannot miss it, so scans repeat until two agree.
    fn first_in_line(&self) -> Option<(u64, usize)> {
        let scan = || {
            let states = self.states[..self.high_water.load(Relaxed)].iter().map(|state| state.load(Acquire));
            states.zip(0..).filter(|&(state, _)| state < RUNNING).min()
        };
        let mut first = scan()?;
        loop {
            let again = scan()?;
            if std::mem::replace(&mut first, again) == again {
                return Some(first);
            }
        }
    }

    fn work_on(&self, slot: usize) {
        let unwanted = match self.replace(slot, Content::Nothing) {
            Content::Job { name, subject, code } if !self.cancels[slot].is_cancelled() => {
                let zone = telemetry::zone(name).value(subject.into());
                self.replace(slot, Content::Outcome(contain(name, || code(&self.cancels[slot]))));
                drop(zone);
                // Release hands the outcome to the owner.
                if self.states[slot].compare_exchange(RUNNING, FINISHED, AcqRel, Acquire).is_ok() {
                    self.sleepers.wake(OWNER..OWNER + 1, 1);
                    return;
                }
                self.replace(slot, Content::Nothing)
            }
            other => other,
        };
        let _zone = telemetry::zone("drop");
        // Nobody is left to tell, and the panic hook has already printed it.
        let _ = contain("drop", || drop(unwanted));
        self.states[slot].store(VACANT, Release);
    }
}
