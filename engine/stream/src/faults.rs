//! Faults injected on purpose, to show that streaming survives them.

use std::hash::{BuildHasher, Hash};

use landfall_archive::Request;
use landfall_jobs::Step;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildFault {
    Fails,
    /// It arrives this many frames later, and so after builds that were asked for after it.
    Late(u32),
    /// It arrives again, this many frames after the first time.
    Duplicated(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepFault {
    /// The step fails having done nothing.
    Before,
    /// The step does its work, and then reports a failure.
    After,
}

/// Decides what goes wrong. `attempt` counts the failures in a row so far.
pub trait Faults: Send + Sync {
    fn build(&mut self, request: Request, attempt: u32) -> Option<BuildFault>;

    /// Asked for each step that publishes, uploads or retires.
    fn step(&mut self, step: &Step, attempt: u32) -> Option<StepFault>;
}

/// Temporary faults that depend only on the seed, the operation, its subject and the attempt.
#[derive(Clone, Copy, Debug)]
pub struct SeededFaults(pub u64);

impl SeededFaults {
    /// Injected failures in a row stay below the five at which a build is reported as failed.
    const IN_A_ROW_MAX: u32 = 3;

    fn rng(self, thing: impl Hash, attempt: u32) -> Option<fastrand::Rng> {
        let seed = FxBuildHasher.hash_one((self.0, thing, attempt));
        (attempt < Self::IN_A_ROW_MAX).then(|| fastrand::Rng::with_seed(seed))
    }
}

impl Faults for SeededFaults {
    fn build(&mut self, request: Request, attempt: u32) -> Option<BuildFault> {
        let mut rng = match request {
            Request::Block(request) => self.rng((request.kind, request.block), attempt)?,
            Request::Asset(id) => self.rng(id, attempt)?,
        };
        match rng.u32(0..16) {
            0 | 1 => Some(BuildFault::Fails),
            2 => Some(BuildFault::Late(rng.u32(1..12))),
            3 => Some(BuildFault::Duplicated(rng.u32(1..12))),
            _ => None,
        }
    }

    fn step(&mut self, step: &Step, attempt: u32) -> Option<StepFault> {
        match self.rng((step.kind.name(), step.subject, step.cursor), attempt)?.u32(0..32) {
            0 => Some(StepFault::Before),
            1 => Some(StepFault::After),
            _ => None,
        }
    }
}

/// The faults of a streamer, if it has any, and how many were injected.
#[derive(Default)]
pub(crate) struct FaultInjector {
    pub faults: Option<Box<dyn Faults>>,
    pub injected: u64,
}

impl FaultInjector {
    pub fn ask<T>(&mut self, question: impl FnOnce(&mut dyn Faults) -> Option<T>) -> Option<T> {
        let fault = question(self.faults.as_deref_mut()?)?;
        self.injected += 1;
        Some(fault)
    }
}
