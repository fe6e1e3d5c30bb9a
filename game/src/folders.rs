//! Decides where the program keeps its files. Nothing else asks the platform for a folder to write to.
//!
//! If `LANDFALL_HOME` is set, every folder is inside that one, under the name of its function here.

use std::{
    env,
    path::{Path, PathBuf},
};

/// Holds the settings and the bookmarks.
pub fn settings() -> PathBuf {
    relocated("settings").unwrap_or_else(|| dirs::config_dir().unwrap_or_default().join("landfall"))
}

pub fn cache() -> PathBuf {
    relocated("cache").unwrap_or_else(|| dirs::cache_dir().unwrap_or_else(env::temp_dir).join("landfall"))
}

pub fn logs() -> PathBuf {
    data("logs")
}

pub fn traces() -> PathBuf {
    data("traces")
}

pub fn recordings() -> PathBuf {
    data("recordings")
}

pub fn screenshots() -> PathBuf {
    let in_pictures = || Some(dirs::picture_dir()?.join("Landfall"));
    relocated("screenshots").or_else(in_pictures).unwrap_or_else(|| data("screenshots"))
}

fn data(name: &str) -> PathBuf {
    relocated(name).unwrap_or_else(|| dirs::data_local_dir().unwrap_or_default().join("landfall").join(name))
}

fn relocated(name: &str) -> Option<PathBuf> {
    env::var_os("LANDFALL_HOME").filter(|home| !home.is_empty()).map(|home| typed_path(home.as_ref()).join(name))
}

/// The path that someone meant by typing or pasting `typed`. A path that exists as it is written is left alone.
///
/// File managers copy a path in quotes, and only a shell expands `~`. On Windows, a quoted argument that ends in a
/// backslash arrives with its closing quote.
pub fn typed_path(typed: &Path) -> PathBuf {
    let Some(text) = typed.to_str().filter(|_| !typed.exists()) else { return typed.to_owned() };
    let text = text.trim().trim_matches(['"', '\u{201c}', '\u{201d}', '\u{202a}']);
    let path = Path::new(text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(text));
    path.strip_prefix("~").ok().zip(dirs::home_dir()).map_or_else(|| path.to_owned(), |(rest, home)| home.join(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_taken_as_it_was_pasted() {
        let typed = |text: &str| typed_path(text.as_ref());
        for text in [
            " \"X:\\Old Games\\Asheron's Call\"\r\n",
            "'X:\\Old Games\\Asheron's Call'",
            "X:\\Old Games\\Asheron's Call\"",
        ] {
            assert_eq!(typed(text), Path::new(r"X:\Old Games\Asheron's Call"));
        }
        assert_eq!(typed("~/games/ac"), dirs::home_dir().unwrap().join("games/ac"));
    }

    #[cfg(unix)]
    #[test]
    fn a_name_that_really_ends_in_a_quote_keeps_it() {
        let folder = tempfile::Builder::new().suffix("\"").tempdir().unwrap();
        assert_eq!(typed_path(folder.path()), folder.path());
    }
}
