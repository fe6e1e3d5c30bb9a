//! Threads that each run one loop for as long as they live.

use std::sync::mpsc;

use bevy_tasks::{TaskPool, TaskPoolBuilder};

use crate::telemetry;

/// Starts `threads` threads, numbered from 1. Each calls `prepare` and then the loop that it returns.
///
/// Returns when all are prepared. The pool is private because the loops occupy its threads, and dropping it joins
/// them: tell the loops to stop first.
pub(crate) fn spawn_loops<Loop: FnOnce()>(
    name: &'static str,
    threads: usize,
    prepare: impl Fn(usize) -> Loop + Clone + Send + 'static,
) -> TaskPool {
    let pool = TaskPoolBuilder::new().num_threads(threads).thread_name(name.to_owned()).build();
    let (preparing, prepared) = mpsc::channel::<()>();
    for number in 1..=threads {
        let (prepare, preparing) = (prepare.clone(), preparing.clone());
        let task = pool.spawn(async move {
            telemetry::name_thread(&format!("{name} {number}"));
            let run = prepare(number);
            drop(preparing);
            run();
        });
        task.detach();
    }
    drop(preparing);
    // Nothing is ever sent: this ends when the last sender is gone, even if a thread panicked while preparing.
    let _ = prepared.recv();
    pool
}
