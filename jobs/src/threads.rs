//! Threads that each run one loop for as long as they live.

use std::cell::Cell;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use crate::cores::{self, SystemThread};
use crate::telemetry;

thread_local! {
    /// This thread's number if it is a frame worker, else 0.
    pub(crate) static WORKER_NUMBER: Cell<usize> = const { Cell::new(0) };
}

/// Dropping it joins the threads, so tell their loops to stop first.
pub(crate) struct Threads {
    handles: Vec<JoinHandle<()>>,
    /// The threads that are running their loops, in order of number.
    pub(crate) started: Vec<SystemThread>,
}

impl Threads {
    /// Starts `count` threads, numbered from 1. Each calls `prepare` and then the loop that it returns.
    ///
    /// Returns when all are prepared. If the system refuses one, it logs a warning and starts no more.
    pub(crate) fn spawn<Loop: FnOnce()>(
        name: &'static str,
        count: usize,
        prepare: impl Fn(usize) -> Loop + Clone + Send + 'static,
    ) -> Self {
        let mut threads = Self { handles: Vec::new(), started: Vec::new() };
        let (sender, prepared) = mpsc::channel();
        for number in 1..=count {
            let (prepare, sender, label) = (prepare.clone(), sender.clone(), format!("{name} {number}"));
            let spawned = thread::Builder::new().name(label.clone()).spawn(move || {
                telemetry::name_thread(&label);
                // Sent first, so that a `prepare` that panics leaves no gap in the numbers.
                let _ = sender.send((number, SystemThread::current()));
                let run = prepare(number);
                cores::lengthen_time_slice();
                drop(sender);
                run();
            });
            match spawned {
                Ok(handle) => threads.handles.push(handle),
                Err(error) => {
                    log::warn!("{name} thread {number} of {count} cannot be started, so fewer are used: {error}");
                    break;
                }
            }
        }
        drop(sender);
        // This ends when the last sender is gone.
        let mut started = Vec::from_iter(prepared);
        started.sort_unstable_by_key(|&(number, _)| number);
        threads.started.extend(started.into_iter().map(|(_, thread)| thread));
        threads
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        // The panic hook has already printed the panic of a thread that had one.
        self.handles.drain(..).for_each(|handle| _ = handle.join());
    }
}
