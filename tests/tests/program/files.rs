//! Players' files, sound and otherwise, through `inspect` and `run`.

use landfall_dat::{DatFile, FileKind};
use landfall_tests::{Home, Outcome, edited_world, route_text, sample_place, sample_world};
use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
};

const NAMES: [&str; 2] = [FileKind::Cell.name(), FileKind::Portal.name()];

fn copy_world(home: &Home, folder: &str) -> PathBuf {
    let folder = home.path().join(folder);
    fs::create_dir_all(&folder).unwrap();
    for name in NAMES {
        fs::write(folder.join(name), fs::read(sample_world().join(name)).unwrap()).unwrap();
    }
    folder
}

/// Overwrites bytes within the first block of a record.
fn patch(world: &Path, kind: FileKind, id: u32, at: usize, patch: &[u8]) {
    let path = world.join(kind.name());
    let block = DatFile::open(&path, kind).unwrap().find(id).unwrap().unwrap().offset() as usize;
    let mut bytes = fs::read(&path).unwrap();
    bytes[block + 4 + at..][..patch.len()].copy_from_slice(patch);
    fs::write(path, bytes).unwrap();
}

fn inspect(world: &Path, subject: &[&str]) -> Outcome {
    Outcome::of(Home::new().landfall(["inspect"]).args(subject).arg("--dats").arg(world))
}

/// Settles in the town, and returns the warnings and the count of objects.
fn visit(home: &Home, world: &Path) -> (String, u64) {
    let route = home.write("route.toml", route_text(&["do = 'settle'", "do = 'checkpoint', name = 'town'"]));
    let mut run = home.landfall(["run", "--near", "1", "--far", "1", "--cache", "cache", "--out", "out", "--dats"]);
    let outcome = Outcome::of(run.args([world, &route])).expect(0);
    (outcome.stderr, home.report()["checkpoints"][0]["objects"].as_u64().unwrap())
}

#[test]
fn inspect_agrees_with_an_independent_reader_on_clean_and_edited_files() {
    let expected: Value = serde_json::from_slice(&fs::read(sample_world().join("expected.json")).unwrap()).unwrap();
    for world in [sample_world(), edited_world()] {
        let found = inspect(&world, &["dats", "--records", "--json"]).expect(0).json();
        for name in NAMES {
            for field in ["iteration", "record_count", "records"] {
                assert!(found["files"][name][field] == expected["files"][name][field], "{field} of {name}");
            }
        }
        let (town, truth) =
            (inspect(&world, &["block", "a9b4", "--json"]).expect(0).json(), &expected["landblocks"]["A9B4"]);
        for (ours, theirs) in
            [("stabs", "stabs"), ("buildings", "buildings"), ("cells", "num_cells"), ("dungeon", "is_dungeon")]
        {
            assert_eq!(town[ours], truth[theirs]);
        }
        assert_eq!(town["scenery"].as_array().unwrap().len(), truth["scenery_count"]);
    }
}

#[test]
fn a_place_is_shown_in_all_its_forms_or_refused() {
    let place = |text: &str| inspect(&sample_world(), &["place", text, "--json"]);
    let square = place("a9b4").expect(0).json();
    assert_eq!((&square["cell"], &square["map"]), (&json!("A9B40025"), &json!("42.5N, 33.7E")));
    assert!(square["position"][2] == square["ground_z"] && (square["ground_z"].as_f64().unwrap() - 74.19).abs() < 0.01);
    assert_eq!(place(square["loc"].as_str().unwrap()).expect(0).json(), square);
    let room = place(&sample_place("dungeon-start")).expect(0).json();
    assert!(room["map"].is_null() && room["ground_z"].is_null() && room["heading"] == 180.0, "{room}");
    place("150N, 20E").expect_refusal(&["150N", "off the map"]);
    place("42.1, 33.6").expect_refusal(&["ambiguous"]);
    place("42.1N, -33.6E").expect_refusal(&["ambiguous"]);
    inspect(&sample_world(), &["block", "A7B6"]).expect_refusal(&["no landblock A7B6"]);
}

#[test]
fn a_bad_file_is_refused_by_every_command_with_its_path_and_cause() {
    let home = Home::new();
    let world = copy_world(&home, "world");
    let (portal, sound) = (world.join(NAMES[1]), fs::read(world.join(NAMES[1])).unwrap());
    let cell = fs::read(world.join(NAMES[0])).unwrap();
    for (content, cause) in [
        (Some(&[][..]), "empty"),
        (Some(&sound[..5000]), "cut short"),
        (Some(&cell), "a cell file"),
        (None, "no such file"),
    ] {
        content.map_or_else(|| fs::remove_file(&portal), |bytes| fs::write(&portal, bytes)).unwrap();
        for command in [&["inspect", "dats"][..], &["bake"], &["run", "tour"]] {
            Outcome::of(home.landfall(command).arg("--dats").arg(&world))
                .expect_refusal(&[portal.to_str().unwrap(), cause]);
        }
    }
}

#[test]
fn a_damaged_record_is_named_once_and_the_rest_loads() {
    let home = Home::new();
    let world = copy_world(&home, "world");
    let (_, whole) = visit(&home, &world);
    // The count of a tree's parts.
    patch(&world, FileKind::Portal, 0x0200_0103, 8, &[0xFF; 4]);
    let errors = inspect(&world, &["dats", "--json"]).expect(1).json()["errors"].clone();
    assert!(errors.as_array().unwrap().len() == 1 && errors[0].as_str().unwrap().contains("02000103"), "{errors}");

    // The cache is warm, so this also shows that it does not serve what the file held before.
    let (warnings, rest) = visit(&home, &world);
    assert_eq!(warnings.matches("02000103").count(), 1, "{warnings}");
    assert!(rest < whole && rest > whole / 2, "{rest} of {whole}");
    assert_eq!(fs::read_dir(world).unwrap().count(), 2, "something was written beside the files");
}

#[test]
fn a_world_without_a_sound_region_is_refused() {
    let home = Home::new();
    let world = copy_world(&home, "world");
    patch(&world, FileKind::Portal, 0x1300_0000, 12, &[0xFE; 2]);
    inspect(&world, &["place", "A9B4"]).expect_refusal(&["client_portal.dat", "13000000", "Copy it again"]);
}

#[test]
fn a_folder_is_opened_as_it_was_typed_or_its_stray_quote_is_named() {
    let home = Home::new();
    let world = copy_world(&home, "my game");
    let open = |typed: &str| Outcome::of(&mut home.landfall(["inspect", "place", "A9B4", "--dats", typed]));
    open(&format!("{}\"", world.display())).expect(0);
    open(&format!("{}\" --json", world.display())).expect_refusal(&["stray quote"]);
    if cfg!(unix) {
        open("~/my game").expect(0);
    }
}

#[test]
fn a_places_file_loses_only_its_bad_rows_and_its_names_stay_text() {
    let home = Home::new();
    let world = copy_world(&home, "world");
    let rows = [("Ford", "42.5N, 33.7E"), ("Lost", "150N, 1E"), ("ford", "42.1N, 33.6E"), ("\u{1b}[2JPit", "01D9")];
    let rows = rows.map(|(name, loc)| json!({ "name": name, "loc": loc }).to_string());
    let text = format!("\u{feff}[{}]", rows.join(",\r\n"));
    fs::write(world.join("places.json"), Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    let place = |text: &str| inspect(&world, &["place", text, "--json"]);

    place("Ford").expect_refusal(&["places.json, line 2", "off the map", "Ford (42.5N, 33.7E) or ford (42.1N, 33.6E)"]);
    assert_eq!(place("/telepoi ford 42.1").expect(0).json()["cell"], "A9B40019");
    assert_eq!(place(r"\u001b[2JPit").expect(0).json()["cell"], "01D90100");
    let listing = place("Nowhere").expect(2).stderr;
    assert!(listing.contains("[2JPit") && !listing.contains('\u{1b}'), "{listing}");
}

#[test]
fn landfall_home_moves_the_programs_folders() {
    let home = Home::new();
    let found =
        Outcome::of(home.landfall(["inspect", "dats", "--json", "--dats"]).arg(sample_world())).expect(0).json();
    assert_eq!(Path::new(found["cache"]["path"].as_str().unwrap()), home.path().join("landfall/cache"));
}

#[test]
fn a_deep_inspection_builds_everything_and_lists_what_fails() {
    let home = Home::new();
    let world = copy_world(&home, "world");
    let deep = inspect(&world, &["dats", "--deep", "--json"]).expect(0).json()["deep"].clone();
    assert!(deep["landblocks"].as_u64() > Some(2000) && deep["assets"].as_u64() > Some(100), "{deep}");
    assert_eq!(deep["warnings"][0], "Setup 0200011A is missing from the files; it is left out");

    // The count of the dungeon's cells, which parses well and is past a limit.
    patch(&world, FileKind::Cell, 0x01D9_FFFE, 4, &20_000_u32.to_le_bytes());
    inspect(&world, &["dats"]).expect(0);
    let text = inspect(&world, &["dats", "--deep"]).expect(1).stdout;
    assert!(
        text.contains("failure: landblock 01D9") && text.contains("16384 cells") && text.contains("Failures: 1."),
        "{text}"
    );

    // The length of the region's name.
    patch(&world, FileKind::Portal, 0x1300_0000, 12, &[0xFF; 6]);
    let text = inspect(&world, &["dats", "--deep"]).expect(1).stdout;
    assert!(text.contains("13000000") && text.contains("Failures: 1."), "{text}");
}
