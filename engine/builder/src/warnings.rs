//! The warnings about what was left out of a build.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;

/// No more than this are logged, since a longer list would help nobody.
const LOGGED_MAX: usize = 1000;
/// No more than this are stored in one build.
const STORED_MAX: usize = 32;

/// Why something was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WarningKind {
    /// A record is damaged, or past a limit.
    Damaged,
    /// The files lack something, or have it in a form that is not supported. Intact files have such gaps too.
    Missing,
}

/// Where warnings go. Each different one goes there once.
pub(crate) enum WarningSink {
    /// With those that have been logged.
    Log(Mutex<FxHashSet<String>>),
    List(Mutex<BTreeSet<(WarningKind, String)>>),
}

impl WarningSink {
    pub fn add(&self, kind: WarningKind, warning: &str) {
        match self {
            Self::Log(_) => self.log(warning),
            Self::List(list) => _ = lock(list).insert((kind, warning.to_owned())),
        }
    }

    /// Does nothing to a list.
    pub fn log(&self, warning: &str) {
        let Self::Log(logged) = self else { return };
        let mut logged = lock(logged);
        if logged.len() < LOGGED_MAX && logged.insert(warning.to_owned()) {
            let last = if logged.len() == LOGGED_MAX { " (no further records will be named)" } else { "" };
            drop(logged);
            log::warn!("{warning}{last}");
        }
    }

    pub fn listed(&self, kind: WarningKind) -> Vec<String> {
        let Self::List(list) = self else { return Vec::new() };
        lock(list).iter().filter(|(its, _)| *its == kind).map(|(_, warning)| warning.clone()).collect()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The warnings to store in a build. Those that sort first are kept, so the order of the work makes no difference.
#[derive(Default)]
pub(crate) struct Warnings(BTreeSet<String>);

impl Warnings {
    pub fn insert(&mut self, warning: String) {
        self.0.insert(warning);
        if self.0.len() > STORED_MAX {
            self.0.pop_last();
        }
    }

    pub fn merge(&mut self, others: &Self) {
        others.0.iter().for_each(|warning| self.insert(warning.clone()));
    }

    pub fn into_vec(self) -> Vec<String> {
        self.0.into_iter().collect()
    }
}
