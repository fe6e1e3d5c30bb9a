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
