use super::*;
use landfall_space::{Place, Radii};
use std::{fs, thread};
use tempfile::TempDir;

const SETTINGS: &str = "settings.toml";
const BOOKMARKS: &str = "bookmarks.toml";

struct Folder(TempDir);

impl Folder {
    fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write(name, content);
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn settings(&self) -> (SettingsFile, Settings, Vec<String>) {
        SettingsFile::open(self.0.path())
    }

    fn bookmarks(&self) -> (BookmarksFile, Bookmarks, Vec<String>) {
        BookmarksFile::open(self.0.path())
    }

    /// Changes settings as a client does, and checks that the next client reads just that.
    fn change_settings(&self, change: impl FnOnce(&mut Settings)) {
        let (mut file, mut settings, _) = self.settings();
        change(&mut settings);
        assert_eq!(file.save(&settings).unwrap(), None);
        assert_eq!(self.settings().1, settings);
    }

    fn bookmark_names(&self) -> Vec<String> {
        self.bookmarks().1.list.into_iter().map(|bookmark| bookmark.name).collect()
    }
}

fn place() -> Place {
    "0x01D90100 [1 2 3]".parse().unwrap()
}

fn add(file: &mut BookmarksFile, name: &str) -> SavedBookmarks {
    file.save(Some(BookmarkChange::Add { name: name.into(), place: place() })).unwrap().unwrap()
}

fn key(name: &str) -> Binding {
    name.parse().unwrap()
}

#[test]
fn settings_of_release_0_1_open_whole_in_any_encoding() {
    let sample = include_str!("samples/settings-1.toml");
    let windows = format!("\u{feff}{}", sample.replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [sample.into(), windows.into_bytes(), wide] {
        let (_, settings, warnings) = Folder::with(SETTINGS, bytes).settings();
        assert_eq!(warnings, [""; 0]);
        let (read, written) = (toml::Table::try_from(&settings).unwrap(), sample.parse::<toml::Table>().unwrap());
        for (name, table) in written.iter().filter(|(name, _)| *name != "version") {
            for (key, value) in table.as_table().unwrap() {
                assert_eq!(read[name].get(key), Some(value), "{name}.{key}");
            }
        }
    }
}

#[test]
fn bookmarks_of_release_0_1_open_whole_and_none_hides_another() {
    let sample = include_str!("samples/bookmarks-1.toml");
    let folder = Folder::with(BOOKMARKS, sample);
    let (mut file, bookmarks, warnings) = folder.bookmarks();
    let cellar = bookmarks.find(" the\u{a0}\"CELLAR\" ").unwrap().coordinates().unwrap();
    assert_eq!((cellar.cell.0, cellar.height, warnings.len()), (0x01D9_0100, Some(0.005), 0));
    assert_eq!(bookmarks.list[0].coordinates().unwrap().cell.0, 0xA9B4_0019);

    assert_eq!(add(&mut file, "home").added, ["home (2)"]);
    let added = folder.bookmarks().1.list.remove(2);
    assert_eq!(added.coordinates(), Some(place()));
    file.save(Some(BookmarkChange::Remove(added))).unwrap();
    assert_eq!(folder.read(BOOKMARKS), sample);
}

#[test]
fn saving_settings_keeps_comments_layout_and_line_ends() {
    let text = "# Mine\ninterface = { scale = 2 }\n\n[graphics]\n# For the laptop\nframe_cap = 30\n  vsync   = true # tears\n# End\n";
    let folder = Folder::with(SETTINGS, text.replace('\n', "\r\n"));
    folder.change_settings(|settings| {
        (settings.graphics.vsync, settings.graphics.frame_cap) = (false, None);
        (settings.interface.scale, settings.world.volume) = (1.5, 0.5);
    });
    let expected = "# Mine\ninterface = { scale = 1.5 }\n\n[graphics]\n# For the laptop\n  vsync   = false # tears\n# End\n\n\
        [world]\nvolume = 0.5\n";
    assert_eq!(folder.read(SETTINGS), expected.replace('\n', "\r\n"));
}

#[test]
fn a_bad_setting_alone_is_passed_over_and_named_and_stays_in_the_file() {
    for (lines, cause) in [
        ("[graphics]\nvsinc = true", "unknown field `vsinc`"),
        ("[graphics]\nframe_cap = 3", "`frame_cap` must be from 10 to 1000"),
        ("[graphics]\nfield_of_view = nan", "not NaN"),
        ("[graphics]\nfar = 49", "at most 48"),
        ("graphics.near = 9\ngraphics.far = 8", "larger than the Far radius"),
        ("[graphics]\nshadows = 'no'", "expected a boolean"),
        ("[graphics]\nfield_of_view = 70,5", "decimal comma"),
        ("[graphics]\nwindow = [800, 600", "not closed"),
        ("graphics.vsync = true\ngraphics.vsync = false", "duplicate key"),
        ("\n[graphics\nfullscreen = true", "expected `]`"),
        ("\n[sound]\nvolume = 0.1\nmusic = 0", "unknown field `sound`"),
        ("\ngraphics = 5", "expected a table"),
        ("[world]\ngame_folder = \"D:\\Old\\AC\"", "backslash"),
        ("[world]\ngame_folder = \"D:\\new\\turbine\"", "backslash"),
        ("[keys]\nforward = 'Hyper'", "`Hyper` is not a key"),
        ("[keys]\npreset = 'classic'", "`classic` is not a preset"),
        ("[keys]\nfroward = 'W'", "`froward` is not an action"),
        ("keys.map = 'M'\nkeys.fly = 'm'", "two actions have the key M"),
    ] {
        let folder = Folder::with(SETTINGS, format!("{lines}\n[interface]\nscale = 2\n"));
        let (_, settings, warnings) = folder.settings();
        assert!(warnings.len() == 1 && warnings[0].contains(cause), "{lines}: {warnings:?}");
        assert!(warnings[0].contains("\n2 | ") && settings.interface.scale == 2.0, "{lines}: {warnings:?}");
        folder.change_settings(|settings| settings.interface.invert_mouse = true);
        assert_eq!(folder.read(SETTINGS), format!("{lines}\n[interface]\nscale = 2\ninvert_mouse = true\n"));
    }
}

#[test]
fn a_bad_bookmark_alone_is_passed_over_and_named_and_stays_in_the_file() {
    let by_name = "# Favourites\n[[bookmark]]\nname = 'Inn'\nplace = 'Saltby'\n";
    for (lines, cause) in [
        ("[[bookmark]]\nname = 'Far'\nplace = '150N, 3E'", "line 7: `150N, 3E` is off the map"),
        ("[[bookmark]]\nname = 'Far'", "line 5: missing field `place`"),
        ("[[bookmark]]\nname = 'Far'\nplace = “1N, 3E”", "line 7: this is a curly quote"),
        ("[[bookmark]\nname = 'Far'\nplace = '1N, 3E'", "line 5"),
        ("[[bookmarks]]\nname = 'Far'\nplace = '1N, 3E'", "line 5: each entry starts with `[[bookmark]]`"),
    ] {
        let folder = Folder::with(BOOKMARKS, format!("{by_name}{lines}\n"));
        let (mut file, mut bookmarks, warnings) = folder.bookmarks();
        assert!(warnings.len() == 1 && warnings[0].contains(cause), "{lines}: {warnings:?}");
        assert!(matches!(&bookmarks.list[..], [inn] if inn.name == "Inn" && inn.place == "Saltby"), "{bookmarks:?}");
        add(&mut file, "New");
        file.save(bookmarks.list.pop().map(BookmarkChange::Remove)).unwrap();
        let text = folder.read(BOOKMARKS);
        assert!(text.contains(lines) && text.contains("# Favourites"), "{text}");
        assert_eq!(folder.bookmark_names(), ["New"]);
    }
}

#[test]
fn removing_a_bookmark_keeps_the_next_one_that_lacks_its_header() {
    let text = "[[bookmark]]\nname = 'Inn'\nplace = 'A9B4'\nname = 'Mill'\nplace = 'A9B5'\n";
    let folder = Folder::with(BOOKMARKS, text);
    let (mut file, mut bookmarks, _) = folder.bookmarks();
    file.save(bookmarks.list.pop().map(BookmarkChange::Remove)).unwrap();
    assert_eq!(folder.bookmark_names(), ["Mill"]);
}

#[test]
fn bookmarks_in_an_inline_list_are_changed_one_at_a_time() {
    let folder =
        Folder::with(BOOKMARKS, "bookmark = [3, { name = 'Inn', place = 'A9B4' }, { name = 'Inn', place = 'A9B5' }]");
    let (mut file, mut bookmarks, _) = folder.bookmarks();
    file.save(bookmarks.list.pop().map(BookmarkChange::Remove)).unwrap();
    add(&mut file, "Bell\u{7}");
    assert_eq!(folder.bookmark_names(), ["Inn", r"Bell\u0007"]);
    assert!(folder.read(BOOKMARKS).starts_with("bookmark = [3, { name = 'Inn', place = 'A9B4' },"));
}

#[test]
fn clients_that_bookmark_at_once_lose_nothing() {
    let folder = Folder::with(BOOKMARKS, "");
    let client = || {
        let mut file = folder.bookmarks().0;
        Vec::from_iter((0..6).flat_map(|_| add(&mut file, "Here").added))
    };
    let mut told = thread::scope(|scope| [(); 4].map(|()| scope.spawn(client)).map(|it| it.join().unwrap()).concat());
    let mut stored = folder.bookmark_names();
    told.sort();
    stored.sort();
    stored.dedup();
    assert_eq!((stored.len(), stored), (24, told));
}

#[test]
fn a_save_keeps_what_another_client_changed_unless_the_two_conflict() {
    let folder = Folder::with(SETTINGS, "");
    let (mut file, mut ours, _) = folder.settings();
    folder.change_settings(|theirs| (theirs.graphics.fullscreen, theirs.graphics.far) = (true, Some(8)));
    ours.graphics.window = [900, 500];
    file.save(&ours).unwrap();
    let both = folder.settings().1.graphics;
    assert_eq!((both.fullscreen, both.far, both.window), (true, Some(8), [900, 500]));

    ours.graphics.near = Some(10);
    file.save(&ours).unwrap();
    assert_eq!(folder.settings().1.graphics.radii().ok(), Radii::new(10, 12).ok());
}

#[test]
fn a_key_that_the_file_only_implied_survives_a_change_to_another() {
    // Taking Up for Forward gives W to Look up.
    let folder = Folder::with(SETTINGS, "keys.forward = 'Up'");
    folder.change_settings(|settings| settings.keys.bind(Action::Forward, key("X")));
    assert_eq!(folder.settings().1.keys.binding(Action::LookUp), key("W"));
}

#[test]
fn a_preset_lies_under_the_keys_that_are_given_and_a_new_action_gives_way_to_an_old_binding() {
    let folder = Folder::with(SETTINGS, "[keys]\nattack = 'Q'\npreset = 'Original'");
    let keys = folder.settings().1.keys;
    let bound = [Action::Back, Action::Attack, Action::Autorun].map(|action| keys.binding(action));
    assert_eq!(bound, ["X", "Q", "E"].map(key));
    folder.change_settings(|settings| settings.keys = Keys::default());
    folder.change_settings(|settings| settings.keys = Keys::of(Preset::Original));
}

#[test]
fn the_history_keeps_each_clients_entries_and_passes_over_a_bad_one() {
    let folder = Folder::with("history.toml", "[worlds]\nlost = { place = '150N, 3E' }\n");
    let open = || HistoryFile::open(folder.0.path());
    let login = |account: &str, used| RememberedLogin { server: "localhost".into(), account: account.into(), used };
    let view = LastView { place: place(), pitch: -12.5, flying: true };
    let (mut files, mut expected) = ([open().0, open().0], History::default());
    let changes = [
        HistoryChange::LoggedIn(login("ann", 1)),
        HistoryChange::View { world: r"C:\Asheron's Call".into(), view },
        HistoryChange::LoggedIn(login("bob", 2)),
        HistoryChange::LoggedIn(login("cy", 3)),
        HistoryChange::LoggedIn(login("Ann", 4)),
        HistoryChange::Forget(login("bob", 2)),
    ];
    for (turn, change) in changes.into_iter().enumerate() {
        files[turn % 2].save(&change).unwrap();
        expected.apply(change);
    }
    let (_, history, warnings) = open();
    assert_eq!(history.logins, [login("Ann", 4), login("cy", 3)]);
    assert_eq!(history, expected);
    assert!(warnings.len() == 1 && warnings[0].contains("off the map"), "{warnings:?}");
}

#[test]
fn an_editors_save_during_ours_is_kept() {
    let folder = Folder::with(SETTINGS, "a = 1\n");
    let mut editor = Some(|| folder.write(SETTINGS, "a = 2\n"));
    let mut file = stored_file::StoredFile::open(folder.0.path().join(SETTINGS)).0;
    file.change(|content| {
        editor.take().inspect(|save| save());
        content.edit(|document| {
            document["b"] = 3.into();
            Ok(())
        })
    })
    .unwrap();
    assert_eq!(folder.read(SETTINGS), "a = 2\nb = 3\n");
}

#[test]
fn a_wholly_unreadable_file_is_left_alone_until_a_save_copies_it() {
    let large = vec![b'#'; 2 << 20];
    let faults: [(&[u8], &str); 4] = [
        (b"mirrors = true\nversion = 2", "`version = 1` only"),
        (b"# caf\xE9", "not UTF-8"),
        (&b"?\n".repeat(100), "line 1"),
        (&large, "limit of 1 MiB"),
    ];
    for (content, cause) in faults {
        let folder = Folder::with(SETTINGS, content);
        let (mut file, mut settings, warnings) = folder.settings();
        assert!(warnings[0].contains(cause) && fs::read_dir(folder.0.path()).unwrap().count() == 1, "{warnings:?}");
        settings.world.volume = 0.5;
        let (warning, copy) = (file.save(&settings).unwrap().unwrap(), "settings.unreadable-1.toml");
        assert!(warning.contains(copy) && fs::read(folder.0.path().join(copy)).unwrap() == content, "{warning}");
        assert_eq!(folder.settings().1, settings);
    }
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_stays_one_whatever_it_leads_to() {
    use std::os::unix::fs::symlink;
    for content in [None, Some(&b"# Synced\n"[..]), Some(b"\xE9")] {
        let folder = Folder(TempDir::new().unwrap());
        content.inspect(|content| folder.write("synced.toml", content));
        symlink("synced.toml", folder.0.path().join(BOOKMARKS)).unwrap();
        add(&mut folder.bookmarks().0, "Inn");
        assert!(folder.0.path().join(BOOKMARKS).is_symlink() && folder.read("synced.toml").contains("Inn"));
    }
}

#[cfg(unix)]
#[test]
fn a_game_folder_whose_name_is_not_text_is_refused_and_costs_no_setting() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    let folder = Folder::with(SETTINGS, "world.volume = 0.5");
    let (mut file, mut settings, _) = folder.settings();
    settings.world.game_folder = Some(OsStr::from_bytes(b"caf\xE9").into());
    assert!(format!("{:#}", file.save(&settings).unwrap_err()).contains("UTF-8"));
    assert_eq!(folder.read(SETTINGS), "world.volume = 0.5");
}
