//! Keeps one plugin from harming the frame.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use super::{Plugin, Projection, Snapshot};

/// What a call may take on average. Time beyond it is a debt, which quicker calls pay off.
const ALLOWANCE: Duration = Duration::from_micros(3);
/// The most that one call is charged, because the thread may have been preempted through no fault of the plugin's.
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

    pub fn tell(&mut self, news: News, object: &Snapshot, told: &Projection) {
        let State::Trusted { plugin, debt } = &mut self.state else { return };
        let start = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| match news {
            News::Spawned => {
                self.spawns += 1;
                plugin.spawned(object);
            }
            News::Removed => {
                self.removals.fetch_add(1, Relaxed);
                plugin.removed(object);
            }
        }));
        *debt = (*debt + start.elapsed().min(CHARGE_MAX)).saturating_sub(ALLOWANCE);
        if outcome.is_err() {
            self.isolate(Isolation::Panicked, told);
        } else if *debt > DEBT_MAX {
            self.isolate(Isolation::Slow, told);
        }
    }

    fn isolate(&mut self, cause: Isolation, told: &Projection) {
        log::warn!("the plugin `{}` was isolated, because {cause}", self.name);
        let (finishing, finished) = mpsc::channel();
        let isolated = State::Isolated { cause, finished: finished.into() };
        let State::Trusted { mut plugin, .. } = std::mem::replace(&mut self.state, isolated) else { return };
        let blocks: Vec<_> = told.blocks.iter().map(|(block, (near, held))| (block, near.clone(), *held)).collect();
        let live: Vec<_> = told.live.values().cloned().collect();
        let removals = Arc::clone(&self.removals);
        let settle = move || {
            let statics = blocks
                .iter()
                .flat_map(|(block, near, held)| (0..*held).rev().map(|row| Snapshot::of_static(*block, near, row)));
            for object in statics.chain(live) {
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
