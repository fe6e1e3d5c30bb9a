//! The warnings about what was left out of a build.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;

/// No more than this are logged, since a longer list would help nobody.
const LOGGED_MAX: usize = 1000;
/// No more than this are stored in one build.
const STORED_MAX: usize = 32;

/// Logs each different warning once.
#[derive(Default)]
pub(crate) struct WarningLog(Mutex<FxHashSet<String>>);

impl WarningLog {
    pub fn log_once(&self, warning: &str) {
        let mut logged = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if logged.len() < LOGGED_MAX && logged.insert(warning.to_owned()) {
            let last = if logged.len() == LOGGED_MAX { " (no further records will be named)" } else { "" };
            drop(logged);
            log::warn!("{warning}{last}");
        }
    }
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
