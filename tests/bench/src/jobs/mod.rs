//! The frame graph against other ways to run dependent jobs on two threads.

mod chunks;
mod graphs;
mod lanes;
mod rivals;
mod shape;

use anyhow::Result;

use crate::harness::Bench;

pub fn run(bench: &mut Bench) -> Result<()> {
    let pools = rivals::Pools::new()?;
    graphs::layered(bench, &pools)?;
    chunks::run(bench, &pools)?;
    graphs::uneven(bench, &pools)?;
    graphs::changing(bench)?;
    graphs::contended(bench)?;
    lanes::run(bench)
}
