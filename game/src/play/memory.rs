//! The settings and bookmarks in use, and their saving.

use super::{errands::Errands, notices::Notice};
use crate::settings::{Bookmarks, Settings, Store, Stored};
use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

/// A slider that is dragged changes a setting in every frame.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

pub struct Memory {
    pub settings: Settings,
    pub bookmarks: Bookmarks,
    files: (Saver<Settings>, Saver<Bookmarks>),
    next_save: Instant,
}

impl Memory {
    pub fn load(store: Store, notices: &mut impl Extend<Notice>) -> Self {
        let ((settings, first), (bookmarks, second)) = (store.load(), store.load());
        notices.extend(first.into_iter().chain(second).map(Notice::warning));
        let files = (Saver::new(store.clone(), &settings), Saver::new(store, &bookmarks));
        Self { settings, bookmarks, files, next_save: Instant::now() }
    }

    pub fn save_if_due(&mut self, errands: &Errands) {
        let has_changed = self.settings != self.files.0.sent || self.bookmarks != self.files.1.sent;
        if has_changed && Instant::now() >= self.next_save {
            self.save_now(errands);
        }
    }

    /// Saves whatever has not been, which includes what could not be before.
    pub fn save_now(&mut self, errands: &Errands) {
        self.files.0.save(&self.settings, errands);
        self.files.1.save(&self.bookmarks, errands);
        self.next_save = Instant::now() + SAVE_INTERVAL;
    }
}

/// How far one file has been brought up to date.
struct Saver<T> {
    store: Store,
    /// What the latest errand was given.
    sent: T,
    /// What the latest errand that succeeded was given. Only errands lock it.
    written: Arc<Mutex<T>>,
}

impl<T: Stored> Saver<T> {
    fn new(store: Store, loaded: &T) -> Self {
        Self { store, sent: loaded.clone(), written: Arc::new(loaded.clone().into()) }
    }

    fn save(&mut self, value: &T, errands: &Errands) {
        self.sent.clone_from(value);
        let (store, written, value) = (self.store.clone(), Arc::clone(&self.written), value.clone());
        errands.run(move || {
            let mut written = written.lock().expect("no errand has panicked");
            let warning = if *written == value { None } else { store.update(&*written, &value)? };
            *written = value;
            Ok(warning.map(Notice::warning))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn what_could_not_be_saved_goes_along_with_the_next_save() {
        let home = tempfile::tempdir().unwrap();
        let (folder, mut notices) = (home.path().join("config"), Vec::new());
        let store = Store::new(folder.clone());
        let mut memory = Memory::load(store.clone(), &mut notices);
        memory.settings.world.volume = 0.25;
        memory.bookmarks.add("home", "42.1N, 33.6E".parse().unwrap());

        // A file in the folder's place stops everyone, and dropping the errands waits for them.
        fs::write(&folder, []).unwrap();
        memory.save_now(&Errands::start());
        fs::remove_file(&folder).unwrap();
        memory.save_now(&Errands::start());
        memory.save_now(&Errands::start());
        assert_eq!((store.load::<Settings>().0.world.volume, store.load::<Bookmarks>().0.list.len()), (0.25, 1));
    }
}
