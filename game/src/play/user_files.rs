//! The settings and bookmarks in use, and their saving.

use super::{file_writer::FileWriter, notices::Notice};
use crate::settings::{Bookmarks, Settings, Store, Stored};
use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

/// A slider that is dragged changes a setting in every frame.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

pub struct UserFiles {
    pub settings: Settings,
    pub bookmarks: Bookmarks,
    files: (Saver<Settings>, Saver<Bookmarks>),
    next_save: Instant,
}

impl UserFiles {
    pub fn load(store: Store, notices: &mut impl Extend<Notice>) -> Self {
        let ((settings, first), (bookmarks, second)) = (store.load(), store.load());
        notices.extend(first.into_iter().chain(second).map(Notice::warning));
        let files = (Saver::new(store.clone(), &settings), Saver::new(store, &bookmarks));
        Self { settings, bookmarks, files, next_save: Instant::now() }
    }

    pub fn save_if_due(&mut self, writer: &FileWriter) {
        let has_changed = self.settings != self.files.0.sent || self.bookmarks != self.files.1.sent;
        if has_changed && Instant::now() >= self.next_save {
            self.save_now(writer);
        }
    }

    /// Saves whatever has not been, which includes what could not be before.
    pub fn save_now(&mut self, writer: &FileWriter) {
        self.files.0.save(&self.settings, writer);
        self.files.1.save(&self.bookmarks, writer);
        self.next_save = Instant::now() + SAVE_INTERVAL;
    }
}

/// How far one file has been brought up to date.
struct Saver<T> {
    store: Store,
    /// What the latest write was given.
    sent: T,
    /// What the latest successful write was given. Only the writer's thread locks it.
    written: Arc<Mutex<T>>,
}

impl<T: Stored> Saver<T> {
    fn new(store: Store, loaded: &T) -> Self {
        Self { store, sent: loaded.clone(), written: Arc::new(loaded.clone().into()) }
    }

    fn save(&mut self, value: &T, writer: &FileWriter) {
        self.sent.clone_from(value);
        let (store, written, value) = (self.store.clone(), Arc::clone(&self.written), value.clone());
        writer.run(move || {
            let mut written = written.lock().expect("no write has panicked");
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
        let mut user_files = UserFiles::load(store.clone(), &mut notices);
        user_files.settings.world.volume = 0.25;
        user_files.bookmarks.add("home", "42.1N, 33.6E".parse().unwrap());

        // A file in the folder's place makes every write fail. Dropping the writer waits for its writes.
        fs::write(&folder, []).unwrap();
        user_files.save_now(&FileWriter::start());
        fs::remove_file(&folder).unwrap();
        user_files.save_now(&FileWriter::start());
        user_files.save_now(&FileWriter::start());
        assert_eq!((store.load::<Settings>().0.world.volume, store.load::<Bookmarks>().0.list.len()), (0.25, 1));
    }
}
