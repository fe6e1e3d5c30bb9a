//! Work that takes longer than a frame, on threads of its own at low priority.
//!
//! The owner and the threads share a table of slots. A slot's state says who owns its content, so its mutex is never
//! contended, and the frame never waits for a thread that was preempted. A queued slot's state is also its position in
//! the queue: threads take the smallest.
//!
//! ```text
//!            frame            thread            thread              frame
//!   VACANT --------> queued ---------> RUNNING --------> FINISHED --------> VACANT
//!                                         | frame cancels        thread drops the result
//!                                         +-------------> ABANDONED ----------------------> VACANT
//! ```
//!
//! Whatever else is cancelled, or is to be dropped, goes to the front of the queue, where a thread drops it.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crate::cores::{self, BackgroundCores};
use crate::panic::catch_panic;
use crate::protocol::Sleepers;
use crate::threads::Threads;
use crate::{Full, JobPanic, real_time, telemetry};

/// How urgent a background job is. Lower starts sooner, and equal ones start in the order submitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Priority(pub u8);

/// Names a submitted job until its result is taken or it is cancelled. After that it names nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket {
    /// Counts submissions from 1, so tickets sort in the order submitted.
    serial: u64,
    slot: usize,
}

impl Ticket {
    /// The serial gets 56 bits: two thousand years at a million jobs a second.
    fn position(self, priority: Priority) -> u64 {
        u64::from(priority.0) << 56 | self.serial
    }
}

/// When and where a background job ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BackgroundSpan {
    /// As it was submitted.
    pub name: &'static str,
    /// Likewise.
    pub subject: u32,
    /// Background threads count from 1. It is 0 if there are none, and the job ran inside `submit`.
    pub thread: usize,
    /// As [`real_time`].
    pub start: Duration,
    /// Likewise.
    pub end: Duration,
}

/// How to make a [`Background`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BackgroundOptions {
    /// The most jobs that run at once. At least one thread is started.
    pub threads: usize,
    /// The most jobs in flight, from being submitted until they are taken or cancelled. As many values again can be
    /// waiting to be dropped.
    pub capacity: usize,
}

impl BackgroundOptions {
    /// `threads` threads, with room for 4096 jobs: a queue that a thread can still scan in microseconds.
    pub fn new(threads: usize) -> Self {
        Self { threads, capacity: 4096 }
    }
}

/// A priority queue of jobs that each give a `T`, served by low-priority threads whether or not frames are running.
///
/// Only [`wait`](Self::wait) blocks. Dropping it cancels everything, and waits for the running jobs to return.
pub struct Background<T> {
    table: Arc<Table<T>>,
    threads: Threads,
    capacity: usize,
    /// For each slot that has been used, its ticket if that is live.
    tickets: Vec<Option<Ticket>>,
    in_flight: usize,
    submitted: u64,
    free: Vec<usize>,
    /// Slots whose content a thread is to drop, oldest first.
    garbage: VecDeque<usize>,
    /// While wakes are held, how many are owed.
    held_wakes: Option<usize>,
}

impl<T: Send + 'static> Background<T> {
    /// A queue served by `threads` threads.
    ///
    /// If the system refuses that many, it logs a warning and has fewer. With none at all, each job runs inside `submit`.
    pub fn new(threads: usize) -> Self {
        Self::with_options(BackgroundOptions::new(threads))
    }

    /// A queue as described.
    pub fn with_options(options: BackgroundOptions) -> Self {
        let (threads, capacity) = (options.threads.max(1), options.capacity);
        // Garbage has slots of its own, so whether a job is accepted never depends on how quickly threads drop things.
        // Only a running job can be cancelled past that limit, while each thread is finishing one and starting one.
        let slots = 2 * (capacity + threads);
        let table = Arc::new(Table::new(slots, threads, capacity));
        let shared = Arc::clone(&table);
        let threads = Threads::spawn("background", threads, move |thread| {
            lower_thread_priority();
            let table = Arc::clone(&shared);
            move || table.run_thread(thread)
        });
        Self {
            table,
            threads,
            capacity,
            tickets: Vec::with_capacity(slots),
            in_flight: 0,
            submitted: 0,
            free: Vec::with_capacity(slots),
            garbage: VecDeque::with_capacity(slots),
            held_wakes: None,
        }
    }

    /// On Linux, keeps background threads off the core that the caller is on now. [`Executor::run`](crate::Executor::run)
    /// does this by itself, so it is only for a frame loop that has no executor.
    pub fn keep_off_this_core(&mut self) {
        cores::mark_frame_core();
    }

    /// Wakes no thread for what is queued from now until [`Self::release_wakes`], or until the caller waits for a job.
    /// Threads that are awake still take it. A thread woken in the middle of a frame may be given the core of the
    /// worker that woke it.
    pub fn hold_wakes(&mut self) {
        self.held_wakes.get_or_insert(0);
    }

    /// Makes the wakes that were held, and holds no more.
    pub fn release_wakes(&mut self) {
        if let Some(count @ 1..) = self.held_wakes.take() {
            self.wake(count);
        }
    }

    fn wake(&self, count: usize) {
        self.table.sleepers.wake(1..self.threads.started.len() + 1, count);
    }

    /// Queues `code`. `name` and `subject` label its Tracy zone, and `name` its panic.
    ///
    /// # Errors
    /// Hands it back if the queue is at its capacity.
    pub fn submit<F>(
        &mut self,
        priority: Priority,
        name: &'static str,
        subject: u32,
        code: F,
    ) -> Result<Ticket, Full<F>>
    where
        F: FnOnce(&Cancel) -> T + Send + 'static,
    {
        if self.in_flight == self.capacity {
            return Err(Full(code));
        }
        self.in_flight += 1;
        self.submitted += 1;
        let ticket = Ticket { serial: self.submitted, slot: self.vacant_slot() };
        self.tickets[ticket.slot] = Some(ticket);
        self.table.cancels[ticket.slot].0.store(false, Relaxed);
        self.enqueue(ticket.slot, ticket.position(priority), Content::Job { name, subject, code: Box::new(code) });
        Ok(ticket)
    }

    /// Changes the priority of a job that has not started. Among its new equals it keeps the order of submission.
    pub fn set_priority(&mut self, ticket: Ticket, priority: Priority) {
        if self.is_live(ticket) {
            let requeue = |state| (state < RUNNING).then_some(ticket.position(priority));
            // Failing means that it has started.
            let _ = self.table.states[ticket.slot].fetch_update(Release, Relaxed, requeue);
        }
    }

    /// Gives up on a job. It does not start, or is told to stop, and its closure or result is dropped off this thread.
    pub fn cancel(&mut self, ticket: Ticket) {
        if !self.is_live(ticket) {
            return;
        }
        let (slot, has_room) = (ticket.slot, self.has_room_for_garbage());
        self.invalidate_ticket(slot);
        // The flag is set after the state. A thread that saw it earlier would vacate the slot while we still use it.
        let take_over = |state| Some(if state == RUNNING { ABANDONED } else { VACANT });
        let (Ok(state) | Err(state)) = self.table.states[slot].fetch_update(AcqRel, Acquire, take_over);
        self.table.cancels[slot].0.store(true, Relaxed);
        if state == RUNNING {
            self.garbage.push_back(slot);
            return;
        }
        let content = self.table.replace(slot, Content::Nothing);
        if has_room {
            self.garbage.push_back(slot);
            self.enqueue(slot, FRONT, content);
        } else {
            self.free.push(slot);
        }
    }

    /// Drops `value` on a background thread, ahead of every job. If those are so far behind that as many values as
    /// the capacity are waiting, it is dropped here instead, which keeps memory bounded.
    pub fn discard(&mut self, value: impl Send + 'static) {
        if self.has_room_for_garbage() {
            let slot = self.vacant_slot();
            self.garbage.push_back(slot);
            self.enqueue(slot, FRONT, Content::Garbage { _value: Box::new(value) });
        }
    }

    /// The job's result, if it has finished and `ticket` is live.
    pub fn take(&mut self, ticket: Ticket) -> Option<Result<T, JobPanic>> {
        if !self.is_finished(ticket) {
            return None;
        }
        let Content::Outcome(outcome) = self.table.replace(ticket.slot, Content::Nothing) else {
            unreachable!("a finished slot holds an outcome")
        };
        self.table.states[ticket.slot].store(VACANT, Relaxed);
        self.invalidate_ticket(ticket.slot);
        self.free.push(ticket.slot);
        Some(outcome)
    }

    /// Takes results that are ready, in no particular order. Those that the iterator does not reach stay.
    pub fn drain(&mut self) -> impl Iterator<Item = (Ticket, Result<T, JobPanic>)> {
        let slots = if self.in_flight == 0 { 0 } else { self.tickets.len() };
        (0..slots).filter_map(|slot| {
            let ticket = self.tickets[slot]?;
            Some((ticket, self.take(ticket)?))
        })
    }

    /// Blocks until the job has finished, and takes its result. `None` if `ticket` is not live.
    pub fn wait(&mut self, ticket: Ticket) -> Option<Result<T, JobPanic>> {
        self.wait_until_finished(ticket);
        self.take(ticket)
    }

    /// Blocks until the job has finished, and leaves its result to be taken.
    pub fn wait_until_finished(&mut self, ticket: Ticket) {
        self.release_wakes();
        while self.is_live(ticket) && !self.is_finished(ticket) {
            self.table.sleepers.register(OWNER);
            self.table.sleepers.wait_unless(OWNER, || self.is_finished(ticket), thread::park);
        }
    }

    /// Whether [`take`](Self::take) would give a result.
    pub fn is_finished(&self, ticket: Ticket) -> bool {
        self.is_live(ticket) && self.table.states[ticket.slot].load(Acquire) == FINISHED
    }

    /// The number of live tickets: jobs that are queued, running, or finished and not taken.
    pub fn in_flight(&self) -> usize {
        self.in_flight
    }

    /// The number of threads that are busy now.
    pub fn running(&self) -> usize {
        self.table.running.load(Relaxed)
    }

    /// Replaces `spans` with those of the jobs that have ended since the last call, of which at most the queue's
    /// capacity are kept. It allocates only the first time that it is given a vector.
    ///
    /// It never waits. If a thread is adding a span just now, it gives none, and the next call gives them all.
    pub fn take_spans(&mut self, spans: &mut Vec<BackgroundSpan>) {
        spans.clear();
        spans.reserve(self.capacity);
        if let Ok(mut log) = self.table.spans.try_lock() {
            std::mem::swap(&mut *log, spans);
        }
    }

    fn is_live(&self, ticket: Ticket) -> bool {
        self.tickets.get(ticket.slot) == Some(&Some(ticket))
    }

    fn invalidate_ticket(&mut self, slot: usize) {
        self.tickets[slot] = None;
        self.in_flight -= 1;
    }

    fn enqueue(&mut self, slot: usize, position: u64, content: Content<T>) {
        self.table.replace(slot, content);
        if self.threads.started.is_empty() {
            self.table.states[slot].store(RUNNING, Relaxed);
            return self.table.work_on(slot, OWNER);
        }
        // Release hands the content and the cancel flag to the thread that takes the slot.
        self.table.states[slot].store(position, Release);
        match &mut self.held_wakes {
            Some(owed) => *owed += 1,
            None => self.wake(1),
        }
    }

    fn vacant_slot(&mut self) -> usize {
        while let Some(slot) = self.garbage.pop_front_if(|slot| self.table.states[*slot].load(Acquire) == VACANT) {
            self.free.push(slot);
        }
        self.free.pop().unwrap_or_else(|| {
            self.tickets.push(None);
            self.table.slots_used.store(self.tickets.len(), Relaxed);
            self.tickets.len() - 1
        })
    }

    fn has_room_for_garbage(&mut self) -> bool {
        if self.garbage.len() >= self.capacity {
            self.garbage.retain(|&slot| {
                let vacant = self.table.states[slot].load(Acquire) == VACANT;
                self.free.extend(vacant.then_some(slot));
                !vacant
            });
        }
        self.garbage.len() < self.capacity
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.table.stopping.store(true, Relaxed);
        self.table.cancels.iter().for_each(|cancel| cancel.0.store(true, Relaxed));
        self.table.sleepers.wake(1..self.threads.started.len() + 1, usize::MAX);
    }
}

const VACANT: u64 = u64::MAX;
const FINISHED: u64 = u64::MAX - 1;
const ABANDONED: u64 = u64::MAX - 2;
/// Every smaller state is a position in the queue.
const RUNNING: u64 = u64::MAX - 3;
/// The position of things that are only to be dropped. They free memory and take little time, so they go first.
const FRONT: u64 = 0;

/// Work comes in bursts, and waking a sleeper costs the frame a system call of several microseconds. So a thread that
/// runs out first sleeps for this long and looks again, which needs no wake.
const IDLE_SLEEP: Duration = Duration::from_micros(100);

/// The owner's number among the sleepers. Background threads count from 1.
const OWNER: usize = 0;

/// Tells a background job that nobody wants its result any more. A long job should ask between its stages.
#[derive(Debug, Default)]
pub struct Cancel(AtomicBool);

impl Cancel {
    /// Whether to stop. What the job returns after that is dropped unseen.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

type Code<T> = Box<dyn FnOnce(&Cancel) -> T + Send>;

enum Content<T> {
    Nothing,
    Job { name: &'static str, subject: u32, code: Code<T> },
    Outcome(Result<T, JobPanic>),
    Garbage { _value: Box<dyn Send> },
}

struct Table<T> {
    /// Scanned for every job, so kept apart from the rest. Row `i` of all three is the same slot.
    states: Box<[AtomicU64]>,
    cancels: Box<[Cancel]>,
    contents: Box<[Mutex<Content<T>>]>,
    /// No slot from here on has ever been used.
    slots_used: AtomicUsize,
    /// It never grows: a span that finds it full is lost.
    spans: Mutex<Vec<BackgroundSpan>>,
    running: AtomicUsize,
    stopping: AtomicBool,
    sleepers: Sleepers,
}

impl<T> Table<T> {
    fn new(slots: usize, threads: usize, capacity: usize) -> Self {
        Self {
            states: (0..slots).map(|_| AtomicU64::new(VACANT)).collect(),
            cancels: (0..slots).map(|_| Cancel::default()).collect(),
            contents: (0..slots).map(|_| Mutex::new(Content::Nothing)).collect(),
            slots_used: AtomicUsize::new(0),
            spans: Mutex::new(Vec::with_capacity(capacity)),
            running: AtomicUsize::new(0),
            stopping: AtomicBool::new(false),
            sleepers: Sleepers::new(threads + 1),
        }
    }

    /// Exchanges the content of a slot that this thread owns.
    fn replace(&self, slot: usize, content: Content<T>) -> Content<T> {
        std::mem::replace(&mut self.contents[slot].try_lock().expect("a slot has one owner at a time"), content)
    }

    /// The loop of a background thread.
    fn run_thread(&self, me: usize) {
        self.sleepers.register(me);
        let mut cores = BackgroundCores::of_current_thread();
        while !self.stopping.load(Relaxed) {
            let after_a_sleep = || {
                thread::sleep(IDLE_SLEEP);
                self.first_in_queue()
            };
            let Some((position, slot)) = self.first_in_queue().or_else(after_a_sleep) else {
                let has_reason = || self.stopping.load(Relaxed) || self.first_in_queue().is_some();
                self.sleepers.wait_unless(me, has_reason, thread::park);
                continue;
            };
            // Acquire pairs with the owner's store of the position, which follows the content.
            if self.states[slot].compare_exchange(position, RUNNING, Acquire, Relaxed).is_ok() {
                self.running.fetch_add(1, Relaxed);
                cores.run(|| self.work_on(slot, me));
                self.running.fetch_sub(1, Relaxed);
            }
        }
    }

    /// The position and slot of the first in the queue. One scan can see a later job and miss an earlier one that was
    /// queued during the scan. The next scan cannot miss it, so scans repeat until two agree.
    fn first_in_queue(&self) -> Option<(u64, usize)> {
        let scan = || {
            let states = self.states[..self.slots_used.load(Relaxed)].iter().map(|state| state.load(Acquire));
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

    fn work_on(&self, slot: usize, thread: usize) {
        let unwanted = match self.replace(slot, Content::Nothing) {
            Content::Job { name, subject, code } if !self.cancels[slot].is_cancelled() => {
                let (zone, start) = (telemetry::zone(name).value(subject.into()), real_time());
                self.replace(slot, Content::Outcome(catch_panic(|| name, || code(&self.cancels[slot]))));
                drop(zone);
                let span = BackgroundSpan { name, subject, thread, start, end: real_time() };
                if let Some(mut spans) = self.spans.lock().ok().filter(|spans| spans.len() < spans.capacity()) {
                    spans.push(span);
                }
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
        let _ = catch_panic(|| "drop", || drop(unwanted));
        self.states[slot].store(VACANT, Release);
    }
}

/// Asks the system to prefer other threads to the calling one, as each background thread does. A refusal costs only
/// smoothness, so it is ignored.
pub fn lower_thread_priority() {
    #[cfg(target_os = "linux")]
    {
        use thread_priority::{NormalThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy};
        // Niceness 10, or about a tenth of a contested core. Less would starve builds whenever frames fill the machine.
        let priority = ThreadPriority::Crossplatform(22.try_into().expect("the scale runs to 99"));
        // A batch thread does not preempt the thread that wakes it.
        let policy = ThreadSchedulePolicy::Normal(NormalThreadSchedulePolicy::Batch);
        let _ = thread_priority::set_thread_priority_and_policy(thread_priority::thread_native_id(), priority, policy);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = thread_priority::set_current_thread_priority(thread_priority::ThreadPriority::Min);
}
