//! The commands that need no engine.

pub mod bake;
pub mod compare;
pub mod demo_world;
pub mod inspect;

use crate::error::Result;
use std::{num::NonZero, thread};

/// Runs `work` once on each core. This thread works too, so the work is done even if no other can be started.
fn on_every_core(work: impl Fn() -> Result<()> + Sync) -> Result<()> {
    thread::scope(|scope| {
        let others = 1..thread::available_parallelism().map_or(1, NonZero::get);
        let others = Vec::from_iter(others.map_while(|_| thread::Builder::new().spawn_scoped(scope, &work).ok()));
        work()?;
        others.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
