//! The settings, bookmarks and history in use. They are saved on the file writer's thread.

use super::{file_writer::FileWriter, notices::Notice};
use crate::files::WorldFiles;
use crate::settings::{
    Bookmark, BookmarkChange, Bookmarks, BookmarksFile, History, HistoryChange, HistoryFile, LastView, SavedBookmarks,
    Settings, SettingsFile,
};
use landfall_space::Place;
use std::{
    path::Path,
    sync::{Arc, Mutex, PoisonError, mpsc},
    time::{Duration, Instant},
};

/// A slider that is dragged changes a setting in every frame.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

pub struct UserFiles {
    pub settings: Settings,
    /// Follows the file: a change shows here once the writer has made it.
    pub bookmarks: Arc<Bookmarks>,
    pub history: History,
    /// The settings that the writer was last given.
    sent_settings: Settings,
    next_save: Instant,
    /// Only the writer's thread locks these three, until it has finished.
    settings_file: Arc<Mutex<SettingsFile>>,
    bookmarks_file: Arc<Mutex<BookmarksFile>>,
    history_file: Arc<Mutex<HistoryFile>>,
    new_bookmarks: (mpsc::Sender<Bookmarks>, mpsc::Receiver<Bookmarks>),
}

impl UserFiles {
    pub fn load(folder: &Path, notices: &mut impl Extend<Notice>) -> Self {
        let (settings_file, settings, about_settings) = SettingsFile::open(folder);
        let (bookmarks_file, bookmarks, about_bookmarks) = BookmarksFile::open(folder);
        let (history_file, history, about_history) = HistoryFile::open(folder);
        notices.extend([about_settings, about_bookmarks, about_history].into_iter().flatten().map(Notice::warning));
        Self {
            sent_settings: settings.clone(),
            settings,
            bookmarks: Arc::new(bookmarks),
            history,
            next_save: Instant::now(),
            settings_file: Arc::new(settings_file.into()),
            bookmarks_file: Arc::new(bookmarks_file.into()),
            history_file: Arc::new(history_file.into()),
            new_bookmarks: mpsc::channel(),
        }
    }

    /// The writer tells the player the bookmark's name once it is on the disk.
    pub fn add_bookmark(&mut self, name: String, place: Place, writer: &FileWriter) {
        self.save(Some(BookmarkChange::Add { name, place }), writer);
    }

    pub fn remove_bookmark(&mut self, bookmark: Bookmark, writer: &FileWriter) {
        self.save(Some(BookmarkChange::Remove(bookmark)), writer);
    }

    /// Where an offline game in this world begins.
    pub fn first_view(&self, files: &WorldFiles) -> LastView {
        let last = self.history.worlds.get(&world_key(files)).filter(|_| self.settings.world.resume);
        last.copied().unwrap_or(LastView::at(files.data().login()))
    }

    pub fn remember_view(&mut self, files: &WorldFiles, view: LastView, writer: &FileWriter) {
        let world = world_key(files);
        if self.history.worlds.get(&world) != Some(&view) {
            self.change_history(HistoryChange::View { world, view }, writer);
        }
    }

    /// The player has not asked for this save, so a failure goes only to the log.
    pub fn change_history(&mut self, change: HistoryChange, writer: &FileWriter) {
        self.history.apply(change.clone());
        let file = Arc::clone(&self.history_file);
        writer.run(move || {
            let saved = file.lock().unwrap_or_else(PoisonError::into_inner).save(&change);
            Ok(saved.inspect_err(|error| log::warn!("{error:#}")).ok().flatten().map(Notice::warning))
        });
    }

    /// Call it every frame. It also takes in the bookmarks that the writer has changed.
    pub fn save_if_due(&mut self, writer: &FileWriter) {
        if let Some(bookmarks) = self.new_bookmarks.1.try_iter().last() {
            self.bookmarks = Arc::new(bookmarks);
        }
        if self.settings != self.sent_settings && Instant::now() >= self.next_save {
            self.save(None, writer);
        }
    }

    /// The last save, once the writer has finished. What it cannot save is lost, so that is an error.
    pub fn save_on_closing(&self) -> anyhow::Result<()> {
        let bookmarks = self.bookmarks_file.lock().unwrap_or_else(PoisonError::into_inner).save(None);
        let settings = self.settings_file.lock().unwrap_or_else(PoisonError::into_inner).save(&self.settings);
        [bookmarks?.and_then(|saved| saved.warning), settings?].iter().flatten().for_each(|text| log::warn!("{text}"));
        Ok(())
    }

    /// Saves all that is not on the disk: changes, earlier saves that failed, and files that were deleted.
    fn save(&mut self, change: Option<BookmarkChange>, writer: &FileWriter) {
        let (file, sender) = (Arc::clone(&self.bookmarks_file), self.new_bookmarks.0.clone());
        writer.run(move || {
            let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(saved) = file.save(change).transpose() else { return Ok(None) };
            _ = sender.send(file.bookmarks());
            let SavedBookmarks { added, warning } = saved?;
            let confirmations = added.iter().map(|name| format!("Bookmarked as {name}"));
            let text = Vec::from_iter(confirmations.chain(warning.clone())).join("\n");
            Ok((!text.is_empty()).then(|| if warning.is_some() { Notice::warning(text) } else { Notice::info(text) }))
        });

        let (file, settings) = (Arc::clone(&self.settings_file), self.settings.clone());
        writer
            .run(move || Ok(file.lock().unwrap_or_else(PoisonError::into_inner).save(&settings)?.map(Notice::warning)));
        self.sent_settings.clone_from(&self.settings);
        self.next_save = Instant::now() + SAVE_INTERVAL;
    }
}

/// A world's name in the history, which is the same however its folder was typed.
fn world_key(files: &WorldFiles) -> String {
    let folder = files.dats().folder();
    if files.is_demo() {
        "demo".into()
    } else {
        folder.canonicalize().as_deref().unwrap_or(folder).display().to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    fn load(folder: &Path) -> UserFiles {
        UserFiles::load(folder, &mut Vec::new())
    }

    /// Waits for the writes that `save` asks for, and returns what the player is told.
    fn notices_of(save: impl FnOnce(&FileWriter)) -> Vec<String> {
        let (writer, (done, wait)) = (FileWriter::start().unwrap(), mpsc::channel());
        save(&writer);
        writer.run(move || Ok(done.send(()).map(|()| None)?));
        wait.recv().unwrap();
        writer.notices().map(|notice| notice.text).collect()
    }

    #[test]
    fn a_bookmark_is_confirmed_only_once_it_is_saved_and_a_failed_save_is_made_up_for() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("settings");
        let mut files = load(&folder);
        files.settings.world.volume = 0.25;

        // A file in the folder's place makes every write fail.
        fs::write(&folder, []).unwrap();
        let told = notices_of(|writer| files.add_bookmark("Home".into(), "42.1N, 33.6E".parse().unwrap(), writer));
        assert!(told.len() == 2 && told.iter().all(|text| text.contains("cannot be saved")), "{told:?}");
        notices_of(|writer| files.save_if_due(writer));
        assert!(files.bookmarks.find("home").is_some(), "it can be used meanwhile");
        assert!(files.save_on_closing().is_err(), "closing now would lose it");

        fs::remove_file(&folder).unwrap();
        assert_eq!(notices_of(|writer| files.save(None, writer)), ["Bookmarked as Home"]);
        assert_eq!(notices_of(|writer| files.save(None, writer)), [""; 0]);
        files.settings.world.volume = 0.5;
        files.save_on_closing().unwrap();
        let next = load(&folder);
        assert_eq!((next.settings, next.bookmarks), (files.settings, files.bookmarks));
    }

    #[test]
    fn a_folder_that_was_deleted_is_written_again_whole() {
        let folder = tempfile::tempdir().unwrap();
        let texts = [
            ("settings.toml", "[world]\nvolume = 0.25 # quiet\n"),
            ("bookmarks.toml", "[[bookmark]]\nname = 'Home'\nplace = 'A9B4'\n"),
        ];
        texts.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let mut files = load(folder.path());
        fs::remove_dir_all(&folder).unwrap();
        files.settings.world.hour = Some(6.0);
        notices_of(|writer| files.save_if_due(writer));
        let [settings, bookmarks] = texts.map(|(name, _)| fs::read_to_string(folder.path().join(name)).unwrap());
        assert_eq!((settings, &*bookmarks), (format!("{}hour = 6.0\n", texts[0].1), texts[1].1));
    }
}
