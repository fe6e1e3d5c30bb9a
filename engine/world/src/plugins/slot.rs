//! Calls one plugin, and isolates it if it panics or is slow.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use super::plugin::{NotifiedObjects, Plugin, Snapshot};

/// What a call may take on average. Slower calls add to the plugin's excess time, and quicker calls reduce it.
const CALL_TIME_MAX: Duration = Duration::from_micros(3);
/// Reading the clock costs more than a quick call does, so this many calls are timed together.
pub(super) const CALLS_PER_READING: u32 = 8;
/// The most that one reading counts for, because the thread may have been preempted.
const READING_MAX: Duration = Duration::from_micros(500);
/// The excess time at which a plugin is isolated. It takes more than eight slow readings close together.
const EXCESS_MAX: Duration = READING_MAX.saturating_mul(8);
/// A plugin that hangs must not keep the client from closing.
const FINISH_WAIT_MAX: Duration = Duration::from_secs(1);

/// Why a plugin is no longer called from the frame.
#[derive(Clone, Copy)]
enum Cause {
    Panicked,
    Slow,
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Panicked => "it panicked",
            Self::Slow => "it is too slow",
        })
    }
}

#[derive(Clone, Copy)]
pub(super) enum Change {
    Spawned,
    Removed,
}

enum State {
    Active {
        plugin: Box<dyn Plugin>,
        excess: Duration,
    },
    /// `finished` disconnects once the plugin has had its removals.
    Isolated {
        finished: Mutex<mpsc::Receiver<()>>,
    },
}

/// What decides that a plugin is too slow.
#[derive(Clone, Copy)]
pub(super) enum SlownessRule {
    Clock,
    /// A recording says after how many calls it is, if ever.
    Recording(Option<u64>),
}

pub(super) struct PluginSlot {
    name: String,
    pub slowness_rule: SlownessRule,
    calls: u64,
    state: State,
}

impl PluginSlot {
    pub fn new(plugin: Box<dyn Plugin>) -> Self {
        let name = plugin.name().to_owned();
        Self {
            name,
            slowness_rule: SlownessRule::Clock,
            calls: 0,
            state: State::Active { plugin, excess: Duration::ZERO },
        }
    }

    pub fn plugin(&self) -> Option<&dyn Plugin> {
        if let State::Active { plugin, .. } = &self.state { Some(&**plugin) } else { None }
    }

    /// Tells the plugin of `objects`. `projection` already includes the change. If the plugin is now isolated as slow, it
    /// returns how many calls it has had in all.
    pub fn notify(&mut self, change: Change, objects: &[Snapshot], projection: &NotifiedObjects) -> Option<u64> {
        let mut undelivered = objects.iter();
        while let State::Active { plugin, excess } = &mut self.state
            && let before @ 1.. = undelivered.len()
        {
            // A plugin with excess time is timed call by call.
            let is_at_risk = match self.slowness_rule {
                SlownessRule::Clock => !excess.is_zero(),
                SlownessRule::Recording(limit) => limit.is_some(),
            };
            let mut batch = undelivered.by_ref().take(if is_at_risk { 1 } else { before });
            let start = Instant::now();
            let outcome = catch_unwind(AssertUnwindSafe(|| match change {
                Change::Spawned => batch.by_ref().for_each(|object| plugin.spawned(object)),
                Change::Removed => batch.by_ref().for_each(|object| plugin.removed(object)),
            }));
            let calls = (before - undelivered.len()) as u32;
            *excess = (*excess + start.elapsed().min(READING_MAX)).saturating_sub(CALL_TIME_MAX * calls);
            self.calls += u64::from(calls);
            let is_slow = match self.slowness_rule {
                SlownessRule::Clock => *excess > EXCESS_MAX,
                SlownessRule::Recording(limit) => limit.is_some_and(|limit| self.calls >= limit),
            };
            if outcome.is_err() || is_slow {
                let cause = if outcome.is_err() { Cause::Panicked } else { Cause::Slow };
                self.isolate(cause, projection, change, undelivered.as_slice());
                return outcome.is_ok().then_some(self.calls);
            }
        }
        None
    }

    /// Moves the plugin to a thread that gives it a removal for every spawn that it has had. Those are the objects in
    /// `projection`, except that it has not yet had `change` for `undelivered`.
    fn isolate(&mut self, cause: Cause, projection: &NotifiedObjects, change: Change, undelivered: &[Snapshot]) {
        log::warn!("the plugin `{}` was isolated, because {cause}", self.name);
        let (finishing, finished) = mpsc::channel();
        let isolated = State::Isolated { finished: finished.into() };
        let State::Active { mut plugin, .. } = std::mem::replace(&mut self.state, isolated) else { return };
        let blocks: Vec<_> =
            projection.blocks.iter().map(|(block, (near, held))| (block, near.clone(), *held)).collect();
        let live: Vec<_> = projection.live.values().cloned().collect();
        let (unspawned, unremoved) = match change {
            Change::Spawned => (undelivered.to_vec(), Vec::new()),
            Change::Removed => (Vec::new(), undelivered.to_vec()),
        };
        let deliver_removals = move || {
            let statics = blocks
                .iter()
                .flat_map(|(block, near, held)| (0..*held).rev().map(|row| Snapshot::of_static(*block, near, row)));
            let is_spawned = |object: &Snapshot| {
                let place = |object: &Snapshot| object.position.block();
                !unspawned.iter().any(|other| (place(other), &other.subject) == (place(object), &object.subject))
            };
            for object in unremoved.into_iter().chain(statics.chain(live).filter(is_spawned)) {
                // The plugin has already been named in the log, so a further panic is ignored.
                drop(catch_unwind(AssertUnwindSafe(|| plugin.removed(&object))));
            }
            drop::<mpsc::Sender<()>>(finishing);
        };
        if let Err(error) = std::thread::Builder::new().name("isolated plugin".into()).spawn(deliver_removals) {
            log::warn!("the plugin `{}` will not get its removals: {error}", self.name);
        }
    }

    pub fn finish(&mut self) {
        if let State::Isolated { finished } = &mut self.state
            && let Ok(finished) = finished.get_mut()
            && finished.recv_timeout(FINISH_WAIT_MAX) == Err(mpsc::RecvTimeoutError::Timeout)
        {
            log::warn!("the plugin `{}` has not finished its removals", self.name);
        }
    }
}
