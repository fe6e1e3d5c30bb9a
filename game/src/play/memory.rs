//! The settings and bookmarks in use, and their saving.

use super::{errands::Errands, notices::Notice};
use crate::settings::{Bookmarks, Settings, Store, Stored};
use landfall_space::Place;
use std::time::{Duration, Instant};

/// A slider that is dragged changes a setting in every frame.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

pub struct Memory {
    pub settings: Settings,
    bookmarks: Bookmarks,
    saved: (Settings, Instant),
    store: Store,
}

impl Memory {
    pub fn load(store: Store, notices: &mut impl Extend<Notice>) -> Self {
        let ((settings, first), (bookmarks, second)) = (store.load::<Settings>(), store.load());
        notices.extend(first.into_iter().chain(second).map(Notice::warning));
        Self { saved: (settings.clone(), Instant::now()), settings, bookmarks, store }
    }

    pub fn parts(&mut self) -> (&mut Settings, &Bookmarks) {
        (&mut self.settings, &self.bookmarks)
    }

    pub fn save_if_due(&mut self, errands: &Errands) {
        if self.saved.1.elapsed() >= SAVE_INTERVAL {
            self.save_now(errands);
        }
    }

    pub fn save_now(&mut self, errands: &Errands) {
        if self.settings != self.saved.0 {
            let (before, _) = std::mem::replace(&mut self.saved, (self.settings.clone(), Instant::now()));
            let after = self.settings.clone();
            self.update(errands, move |stored: &mut Settings| *stored = stored.with_changes(&before, after));
        }
    }

    /// Returns the name that it was given.
    pub fn add_bookmark(&mut self, name: &str, place: Place, errands: &Errands) -> String {
        let name = self.bookmarks.add(name, place);
        let stored_name = name.clone();
        self.update(errands, move |stored: &mut Bookmarks| drop(stored.add(&stored_name, place)));
        name
    }

    pub fn remove_bookmark(&mut self, name: String, errands: &Errands) {
        self.bookmarks.remove(&name);
        self.update(errands, move |stored: &mut Bookmarks| stored.remove(&name));
    }

    fn update<T: Stored>(&self, errands: &Errands, change: impl FnOnce(&mut T) + Send + 'static) {
        let store = self.store.clone();
        errands.run(move || Ok(store.update(change)?.map(Notice::warning)));
    }
}
