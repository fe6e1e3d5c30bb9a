//! What the client keeps between runs: settings and bookmarks.

mod bookmarks;
mod editable;
mod keys;
mod settings_file;
mod stored_file;
#[cfg(test)]
mod tests;
mod values;

pub use bookmarks::{Bookmark, BookmarkChange, Bookmarks, BookmarksFile, SavedBookmarks};
pub use keys::{Action, Key, Keys};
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
