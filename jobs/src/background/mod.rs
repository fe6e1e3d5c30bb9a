//! Work that takes longer than a frame, on threads of its own at low priority.

mod priority;
mod table;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use bevy_tasks::TaskPool;
pub use table::Cancel;
use table::{ABANDONED, Content, FINISHED, FRONT, OWNER, RUNNING, Table, VACANT};

use crate::affinity::Affinity;
use crate::{Full, JobPanic, pool};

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
    fn place(self, priority: Priority) -> u64 {
        u64::from(priority.0) << 56 | self.serial
    }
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
    /// `threads` threads, with room for 4096 jobs: a line that a thread can still scan in microseconds.
    pub fn new(threads: usize) -> Self {
        Self { threads, capacity: 4096 }
    }
}

/// A priority queue of jobs that each give a `T`, served by low-priority threads whether or not frames are running.
///
/// Only [`wait`](Self::wait) blocks. Dropping it cancels everything, and waits for the running jobs to return.
pub struct Background<T> {
    table: Arc<Table<T>>,
    /// Dropping it joins the threads.
    _pool: TaskPool,
    affinity: Affinity,
    threads: usize,
    capacity: usize,
    /// For each slot that has been used, its ticket if that is live.
    tickets: Vec<Option<Ticket>>,
    in_flight: usize,
    submitted: u64,
    free: Vec<usize>,
    /// Slots whose content a thread is to drop, oldest first.
    littered: VecDeque<usize>,
}

impl<T: Send + 'static> Background<T> {
    /// A queue served by `threads` threads.
    pub fn new(threads: usize) -> Self {
        Self::with_options(BackgroundOptions::new(threads))
    }

    /// A queue as described.
    pub fn with_options(options: BackgroundOptions) -> Self {
        let (threads, capacity) = (options.threads.max(1), options.capacity);
        // Litter has slots of its own, so whether a job is accepted never depends on how quickly threads drop things.
        // Only a running job can be cancelled past that limit, while each thread is finishing one and starting one.
        let slots = 2 * (capacity + threads);
        let table = Arc::new(Table::new(slots, threads));
        let affinity = Affinity::new();
        let (shared, enrol) = (Arc::clone(&table), affinity.enroller());
        let pool = pool::resident("background", threads, move |thread| {
            priority::lower_this_thread();
            enrol();
            let table = Arc::clone(&shared);
            move || table.serve(thread)
        });
        Self {
            table,
            _pool: pool,
            affinity,
            threads,
            capacity,
            tickets: Vec::with_capacity(slots),
            in_flight: 0,
            submitted: 0,
            free: Vec::with_capacity(slots),
            littered: VecDeque::with_capacity(slots),
        }
    }

    /// On Linux, keeps the threads off the core that the caller is on now. Call it at the start of each frame.
    pub fn keep_off_this_core(&mut self) {
        self.affinity.steer_workers_away();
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
        self.enqueue(ticket.slot, ticket.place(priority), Content::Job { name, subject, code: Box::new(code) });
        Ok(ticket)
    }

    /// Changes the priority of a job that has not started. Among its new equals it keeps the order of submission.
    pub fn set_priority(&mut self, ticket: Ticket, priority: Priority) {
        if self.is_live(ticket) {
            let requeue = |state| (state < RUNNING).then_some(ticket.place(priority));
            // Failing means that it has started.
            let _ = self.table.states[ticket.slot].fetch_update(Release, Relaxed, requeue);
        }
    }

    /// Gives up on a job. It does not start, or is told to stop, and its closure or result is dropped off this thread.
    pub fn cancel(&mut self, ticket: Ticket) {
        if !self.is_live(ticket) {
            return;
        }
        let (slot, has_room) = (ticket.slot, self.has_room_for_litter());
        self.retire(slot);
        // The flag comes last for a job that may be starting: a thread that saw it would vacate the slot under us.
        let seize = |state| Some(if state == RUNNING { ABANDONED } else { VACANT });
        let (Ok(state) | Err(state)) = self.table.states[slot].fetch_update(AcqRel, Acquire, seize);
        self.table.cancels[slot].0.store(true, Relaxed);
        if state == RUNNING {
            self.littered.push_back(slot);
            return;
        }
        let content = self.table.replace(slot, Content::Nothing);
        if has_room {
            self.littered.push_back(slot);
            self.enqueue(slot, FRONT, content);
        } else {
            self.free.push(slot);
        }
    }

    /// Drops `value` on a background thread, ahead of every job. If those are so far behind that as many values as
    /// the capacity are waiting, it is dropped here instead, which keeps memory bounded.
    pub fn discard(&mut self, value: impl Send + 'static) {
        if self.has_room_for_litter() {
            let slot = self.vacant_slot();
            self.littered.push_back(slot);
            self.enqueue(slot, FRONT, Content::Litter { _value: Box::new(value) });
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
        self.retire(ticket.slot);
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
        while self.is_live(ticket) && !self.is_finished(ticket) {
            self.table.sleepers.register(OWNER);
            self.table.sleepers.sleep_unless(OWNER, || self.is_finished(ticket));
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

    fn is_live(&self, ticket: Ticket) -> bool {
        self.tickets.get(ticket.slot) == Some(&Some(ticket))
    }

    fn retire(&mut self, slot: usize) {
        self.tickets[slot] = None;
        self.in_flight -= 1;
    }

    fn enqueue(&self, slot: usize, place: u64, content: Content<T>) {
        self.table.replace(slot, content);
        // Release hands the content and the cancel flag to the thread that takes the slot.
        self.table.states[slot].store(place, Release);
        self.table.sleepers.wake(1..self.threads + 1, 1);
    }

    fn vacant_slot(&mut self) -> usize {
        while let Some(slot) = self.littered.pop_front_if(|slot| self.table.states[*slot].load(Acquire) == VACANT) {
            self.free.push(slot);
        }
        self.free.pop().unwrap_or_else(|| {
            self.tickets.push(None);
            self.table.high_water.store(self.tickets.len(), Relaxed);
            self.tickets.len() - 1
        })
    }

    fn has_room_for_litter(&mut self) -> bool {
        if self.littered.len() >= self.capacity {
            self.littered.retain(|&slot| {
                let vacant = self.table.states[slot].load(Acquire) == VACANT;
                self.free.extend(vacant.then_some(slot));
                !vacant
            });
        }
        self.littered.len() < self.capacity
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.table.stopping.store(true, Relaxed);
        self.table.cancels.iter().for_each(|cancel| cancel.0.store(true, Relaxed));
        self.table.sleepers.wake(1..self.threads + 1, usize::MAX);
    }
}
