//! Looks for an installed game.

use crate::folders;
use landfall_dat::Dats;
use landfall_profiles::name_key;
use std::{
    env, fs,
    path::{Path, PathBuf},
};

const GAME: &str = "Asheron's Call";
/// Where Wine, Winetricks, Lutris, Bottles and CrossOver keep prefixes, from the home folder.
const WINE_PREFIXES: [&str; 6] = [
    ".wine",
    ".local/share/wineprefixes/*",
    "Games/*",
    ".local/share/bottles/bottles/*",
    ".var/app/com.usebottles.bottles/data/bottles/bottles/*",
    "Library/Application Support/CrossOver/Bottles/*",
];
const PARENTS_IN_PREFIX: [&str; 3] = ["drive_c/Turbine", "drive_c/users/*/Documents", "drive_c/users/*/My Documents"];

/// The folder that `LANDFALL_DATS` names.
pub fn named() -> Option<PathBuf> {
    env::var_os("LANDFALL_DATS").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// The [`named`] folder if there is one. Otherwise the first with DAT files among `saved` and the usual folders.
pub fn find(saved: Option<&Path>) -> Option<PathBuf> {
    if let Some(named) = named() {
        return Some(named);
    }
    if let Some(saved) = saved.map(folders::typed_path).filter(|saved| Dats::exist_at(saved)) {
        return Some(saved);
    }
    let home = dirs::home_dir();
    let mut parents = if cfg!(windows) { vec![PathBuf::from(r"C:\Turbine")] } else { Vec::new() };
    parents.extend(dirs::document_dir());
    parents.extend(usual_parents(home.as_deref(), env::var_os("WINEPREFIX").map(PathBuf::from)));
    first_game(&parents)
}

fn usual_parents(home: Option<&Path>, wine_prefix: Option<PathBuf>) -> Vec<PathBuf> {
    let in_home = |pattern| home.map(|home| expand(home, pattern)).unwrap_or_default();
    let prefixes = wine_prefix.into_iter().chain(WINE_PREFIXES.into_iter().flat_map(in_home));
    let in_prefixes = prefixes.flat_map(|prefix| PARENTS_IN_PREFIX.map(|pattern| expand(&prefix, pattern))).flatten();
    in_home("Documents").into_iter().chain(in_prefixes).collect()
}

fn first_game(parents: &[PathBuf]) -> Option<PathBuf> {
    parents.iter().flat_map(|parent| expand(parent, GAME)).find(|folder| Dats::exist_at(folder))
}

/// The paths below `start` that match `pattern`, in order. `*` matches any name, and other names match whatever their
/// case, spaces and apostrophes.
fn expand(start: &Path, pattern: &str) -> Vec<PathBuf> {
    pattern.split('/').fold(vec![start.to_owned()], |folders, wanted| {
        let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
        let matching =
            entries.filter(|entry| wanted == "*" || name_key(&entry.file_name().to_string_lossy()) == name_key(wanted));
        let mut paths: Vec<_> = matching.map(|entry| entry.path()).collect();
        paths.sort();
        paths
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_usual_folder_is_found_ahead_of_those_after_it() {
        let home = tempfile::tempdir().unwrap();
        let find = || first_game(&usual_parents(Some(home.path()), Some(home.path().join("chosen"))));
        fs::create_dir_all(home.path().join("Documents/Asheron's Call")).unwrap();
        assert_eq!(find(), None, "a folder of chat logs is no game");
        for folder in [
            "Games/ac/drive_c/users/player/My Documents/AsheronsCall",
            ".wine/drive_c/users/player/Documents/Asheron\u{2019}s Call",
            ".wine/drive_c/TURBINE/asheron's call",
            "chosen/drive_c/Turbine/Asheron's Call",
            "Documents/Asheron's Call",
        ] {
            let folder = home.path().join(folder);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("Client_Portal.dat"), []).unwrap();
            assert_eq!(find(), Some(folder));
        }
    }
}
