//! What the client keeps between runs: settings, bookmarks, and the history of places and logins.

mod binding;
mod bookmarks;
mod editable;
mod history;
mod keys;
mod settings_file;
mod stored_file;
#[cfg(test)]
mod tests;
mod values;

pub use binding::{Binding, Button};
pub use bookmarks::{Bookmark, BookmarkChange, Bookmarks, BookmarksFile, SavedBookmarks};
pub use history::{History, HistoryChange, HistoryFile, LastView, RememberedLogin};
pub use keys::{Action, Keys, Preset};
pub use settings_file::SettingsFile;
pub use values::*;

use crate::{cli::WorldArguments, files, folders};
use std::path::PathBuf;

/// The game folder in the player's settings, for a command that has no window. The settings are not read if
/// `arguments` name a world, and what is wrong with them is logged.
pub fn saved_game_folder(arguments: &WorldArguments) -> Option<PathBuf> {
    if files::is_named(arguments) {
        return None;
    }
    let (_, settings, warnings) = SettingsFile::open(&folders::settings());
    warnings.iter().for_each(|warning| log::warn!("{warning}"));
    settings.world.game_folder
}
