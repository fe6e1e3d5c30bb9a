//! Keeps one plugin from harming the frame.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use super::{Plugin, Projection, Snapshot};

/// What a call may take on average. Time beyond it is a debt, which quicker calls pay off.
const ALLOWANCE: Duration = Duration::from_micros(3);
/// Reading the clock costs more than a quick call does, so so many are timed together.
pub(super) const CALLS_PER_READING: u32 = 8;
/// The most that one reading is charged, because the thread may have been preempted through no fault of the plugin's.
const CHARGE_MAX: Duration = Duration::from_micros(500);
/// Eight stalls in close succession are no accident.
const DEBT_MAX: Duration = CHARGE_MAX.saturating_mul(8);
/// A plugin that hangs must not keep the client from closing.
const FINISH_WAIT_MAX: Duration = Duration::from_secs(1);

/// Why a plugin is no longer called from the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Isolation {
    Panicked,
    Slow,
}

impl fmt::Display for Isolation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Panicked => "it panicked",
            Self::Slow => "it is too slow",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PluginReport<'a> {
    pub name: &'a str,
    pub isolation: Option<Isolation>,
    /// The calls made so far, including any that panicked.
    pub spawns: u64,
    pub removals: u64,
}

#[derive(Clone, Copy)]
pub(super) enum News {
    Spawned,
    Removed,
}

enum State {
    Trusted {
        plugin: Box<dyn Plugin>,
        debt: Duration,
    },
    /// `finished` hangs up once the plugin has had its removals.
    Isolated {
        cause: Isolation,
        finished: Mutex<mpsc::Receiver<()>>,
    },
}

pub(super) struct Guest {
    name: String,
    state: State,
    spawns: u64,
    removals: Arc<AtomicU64>,
}

impl Guest {
    pub fn new(plugin: Box<dyn Plugin>) -> Self {
        let name = plugin.name().to_owned();
        Self { name, state: State::Trusted { plugin, debt: Duration::ZERO }, spawns: 0, removals: Arc::default() }
    }

    pub fn plugin(&self) -> Option<&dyn Plugin> {
        if let State::Trusted { plugin, .. } = &self.state { Some(&**plugin) } else { None }
    }

    pub fn report(&self) -> PluginReport<'_> {
        let isolation = if let State::Isolated { cause, .. } = self.state { Some(cause) } else { None };
        PluginReport { name: &self.name, isolation, spawns: self.spawns, removals: self.removals.load(Relaxed) }
    }

    /// Tells it of `objects`, of which `told` already knows.
    pub fn tell(&mut self, news: News, objects: &[Snapshot], told: &Projection) {
        let mut unheard = objects.iter();
        while let State::Trusted { plugin, debt } = &mut self.state
            && let before @ 1.. = unheard.len()
        {
            // One that is in debt is watched call by call.
            let mut batch = unheard.by_ref().take(if debt.is_zero() { before } else { 1 });
            let start = Instant::now();
            let outcome = catch_unwind(AssertUnwindSafe(|| match news {
                News::Spawned => batch.by_ref().for_each(|object| plugin.spawned(object)),
                News::Removed => batch.by_ref().for_each(|object| plugin.removed(object)),
            }));
            let calls = (before - unheard.len()) as u32;
            *debt = (*debt + start.elapsed().min(CHARGE_MAX)).saturating_sub(ALLOWANCE * calls);
            match news {
                News::Spawned => self.spawns += u64::from(calls),
                News::Removed => _ = self.removals.fetch_add(calls.into(), Relaxed),
            }
            if outcome.is_err() || *debt > DEBT_MAX {
                let cause = if outcome.is_err() { Isolation::Panicked } else { Isolation::Slow };
                self.isolate(cause, told, news, unheard.as_slice());
            }
        }
    }

    /// The plugin is owed the removals of what it has heard of: what `told` holds, but for the `news` of `unheard`.
    fn isolate(&mut self, cause: Isolation, told: &Projection, news: News, unheard: &[Snapshot]) {
        log::warn!("the plugin `{}` was isolated, because {cause}", self.name);
        let (finishing, finished) = mpsc::channel();
        let isolated = State::Isolated { cause, finished: finished.into() };
        let State::Trusted { mut plugin, .. } = std::mem::replace(&mut self.state, isolated) else { return };
        let blocks: Vec<_> = told.blocks.iter().map(|(block, (near, held))| (block, near.clone(), *held)).collect();
        let live: Vec<_> = told.live.values().cloned().collect();
        let (unspawned, unremoved) = match news {
            News::Spawned => (unheard.to_vec(), Vec::new()),
            News::Removed => (Vec::new(), unheard.to_vec()),
        };
        let removals = Arc::clone(&self.removals);
        let settle = move || {
            let statics = blocks
                .iter()
                .flat_map(|(block, near, held)| (0..*held).rev().map(|row| Snapshot::of_static(*block, near, row)));
            let is_spawned = |object: &Snapshot| {
                let place = |object: &Snapshot| object.position.block();
                !unspawned.iter().any(|other| (place(other), &other.subject) == (place(object), &object.subject))
            };
            for object in unremoved.into_iter().chain(statics.filter(is_spawned)).chain(live) {
                removals.fetch_add(1, Relaxed);
                // It has been named once already.
                drop(catch_unwind(AssertUnwindSafe(|| plugin.removed(&object))));
            }
            drop::<mpsc::Sender<()>>(finishing);
        };
        if let Err(error) = std::thread::Builder::new().name("isolated plugin".into()).spawn(settle) {
            log::warn!("the plugin `{}` will not get its removals: {error}", self.name);
        }
    }

    pub fn finish(&mut self) {
        if let State::Isolated { finished, .. } = &mut self.state
            && let Ok(finished) = finished.get_mut()
            && finished.recv_timeout(FINISH_WAIT_MAX) == Err(mpsc::RecvTimeoutError::Timeout)
        {
            log::warn!("the plugin `{}` has not finished its removals", self.name);
        }
    }
}
