//! `--record` and `landfall replay`.

use landfall_tests::server::{Account, Network, ServerSetup, TestServer};
use landfall_tests::{Home, Outcome, column, peopled_world, route_text, sample_world};
use serde_json::{Value, json};
use std::{fs, ops::Range, path::Path};

/// The text and the version that a recording begins with.
const PREAMBLE_BYTES: usize = 23;

fn walk() -> String {
    route_text(&[
        "do = 'run', heading = 45, seconds = 1",
        "do = 'jump'",
        "do = 'quality', to = 'low'",
        "do = 'teleport', to = 'dungeon-start'",
        "do = 'turn', degrees = 90, seconds = 1.5",
        "do = 'checkpoint', name = 'below'",
    ])
}

fn replay(home: &Home, file: &str, world: &Path, options: &[&str]) -> Outcome {
    let mut command = home.landfall(["replay", file, "--cache", "other-cache", "--out", "out", "--replays", "1"]);
    Outcome::of(command.arg("--dats").arg(world).args(options))
}

#[track_caller]
fn assert_replays(home: &Home, world: &Path, recorded: &Value, options: &[&str]) {
    replay(home, "a.rec", world, options).expect(0);
    let replayed = home.report();
    for field in ["state_hash", "frames", "lanes", "checkpoints", "faults_injected"] {
        assert_eq!(replayed[field], recorded[field], "{field} with {options:?}");
    }
    for field in ["to", "outcome", "frame", "ready_frames", "waits", "conditions"] {
        assert_eq!(
            column(&replayed["portals"], field),
            column(&recorded["portals"], field),
            "{field} with {options:?}"
        );
    }
}

fn chunks(file: &[u8]) -> Vec<Range<usize>> {
    let from = |start: usize| Some(start..start + 12 + u32::from_le_bytes(*file[start..].first_chunk()?) as usize);
    std::iter::successors(from(PREAMBLE_BYTES), |chunk| from(chunk.end)).collect()
}

/// Deflate allows a block to be stored as it is.
fn stored_chunk(content: &[u8]) -> Vec<u8> {
    let length = content.len() as u16;
    let deflated = [&[1][..], &length.to_le_bytes(), &(!length).to_le_bytes(), content].concat();
    let length = (deflated.len() as u32).to_le_bytes();
    [&length[..], &crc32fast::hash(&length).to_le_bytes(), &crc32fast::hash(&deflated).to_le_bytes(), &deflated]
        .concat()
}

#[test]
fn a_run_on_the_real_clock_replays_exactly_with_any_workers_and_cache() {
    let home = Home::new();
    let recorded = home.play(&walk(), &["--clock", "real", "--faults", "1", "--record", "a.rec"]);
    assert_replays(&home, &sample_world(), &recorded, &["--workers", "0"]);
    let mut first = home.report();
    assert_replays(&home, &sample_world(), &recorded, &["--workers", "3", "--replays", "2"]);

    // Replays perform the same steps, so their figures are judged although the clock was the real one.
    first["portals"][0]["ready_frames"] = 0.into();
    home.write("first.json", first.to_string());
    let table = Outcome::of(&mut home.landfall(["compare", "first.json", "out"])).expect(3).stdout;
    assert!(table.contains("ready_frames (frame") && table.contains("frame: worst"), "{table}");
}

#[test]
fn a_connected_session_with_loss_replays_without_the_server_and_holds_nothing_private() {
    let accounts = vec![Account::new("the-account", "the-password").with_character("Thecharacter")];
    let server = TestServer::start(ServerSetup { accounts, network: Network::lossy(7), ..ServerSetup::default() });
    let (home, address) = (Home::new(), server.address().to_string());
    let route = route_text(&[
        "do = 'say', text = 'the-secret'",
        "do = 'run', heading = 45, seconds = 1",
        "do = 'attack'",
        "do = 'await', chat = 'the-secret', seconds = 120",
        "do = 'teleport', to = 'Dungeon 1'",
        "do = 'checkpoint', name = 'below'",
    ]);
    let mut run = home.landfall(["run", "--near", "1", "--far", "2", "--out", "out", "--record", "a.rec"]);
    run.arg(home.write("route.toml", route)).arg("--dats").arg(peopled_world());
    Outcome::of(run.args(["--server", &address, "--account", "the-account"]).env("LANDFALL_PASSWORD", "the-password"))
        .expect(0);
    drop(server);
    assert_replays(&home, &peopled_world(), &home.report(), &[]);

    let (file, mut content) = (fs::read(home.path().join("a.rec")).unwrap(), Vec::new());
    for chunk in chunks(&file) {
        std::io::copy(&mut flate2::read::DeflateDecoder::new(&file[chunk][12..]), &mut content).unwrap();
    }
    let content = String::from_utf8_lossy(&content);
    assert!(content.contains("Dungeon 1"), "this does not read the recording");
    let folder = home.path().to_str().unwrap();
    for private in ["the-account", "the-password", "Thecharacter", "the-secret", "Welcome", "127.0.0.1", folder] {
        assert!(!content.contains(private), "{private}");
    }
}

#[test]
fn a_crowd_that_arrives_in_one_frame_replays() {
    let home = Home::new();
    let route = route_text(&["do = 'crowd', count = 2500, radius = 30, ahead = 40", "do = 'wait', seconds = 0.1"]);
    let mut run = home.landfall(["run", "--near", "1", "--far", "1", "--replays", "1", "--out", "out"]);
    Outcome::of(run.arg(home.write("route.toml", route)).args(["--record", "a.rec", "--dats"]).arg(peopled_world()))
        .expect(0);
    assert_replays(&home, &peopled_world(), &home.report(), &[]);
}

#[test]
fn a_replay_measures_the_frames_asked_for_beside_their_recorded_times() {
    let home = Home::new();
    let recorded = home.play(&walk(), &["--record", "a.rec", "--slow", "camera=2000"]);
    assert!(
        recorded["allocations"]["settled_frames"].as_u64() > Some(60) && recorded["allocations"]["settled_max"] == 0
    );
    replay(&home, "a.rec", &sample_world(), &["--frames", "40..50"]).expect(0);
    let (report, table) = (home.report(), home.read("out/frames.csv"));
    let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split(','))));
    let recorded_us = rows[0].iter().position(|name| *name == "recorded_us").unwrap();
    assert_eq!((&report["frames"], rows[1][0], rows[10][0]), (&json!(10), "40", "49"));
    assert!(rows[1..].iter().all(|row| row[recorded_us].parse::<u32>().unwrap() >= 2000), "{table}");
    assert!(
        column(&report["recording"]["hitches"], "frame")
            .iter()
            .all(|frame| (40..50).contains(&frame.as_u64().unwrap()))
    );

    replay(&home, "a.rec", &sample_world(), &["--frames", "0..8"]).expect(0);
    assert_eq!(column(&home.report()["portals"], "outcome"), ["unfinished"]);

    let past_the_end = format!("{}..", recorded["frames"]);
    replay(&home, "a.rec", &sample_world(), &["--frames", &past_the_end]).expect_refusal(&["--frames", "only"]);
    replay(&home, "a.rec", &sample_world(), &["--frames", "5..5"]).expect_refusal(&["a later one"]);
}

#[test]
fn what_cannot_be_replayed_says_why() {
    let (home, world) = (Home::new(), sample_world());
    let frames = home.play(&walk(), &["--record", "a.rec"])["frames"].as_u64().unwrap();
    let file = fs::read(home.path().join("a.rec")).unwrap();
    let chunks = chunks(&file);
    let changed = |bytes: &[&[u8]]| {
        home.write("b.rec", bytes.concat());
        replay(&home, "b.rec", &world, &[])
    };

    replay(&home, "a.rec", &peopled_world(), &[]).expect_refusal(&["other DAT files"]);
    replay(&home, "route.toml", &world, &[]).expect_refusal(&["not a Landfall recording"]);
    changed(&[&file[..PREAMBLE_BYTES - 4], &[99, 0, 0, 0]]).expect_refusal(&["format 99"]);
    changed(&[&file[..chunks[0].end + 5]]).expect_refusal(&["before its first frame"]);
    for at in [chunks[1].start + 2, chunks[1].end - 1] {
        changed(&[&file[..at], &[!file[at]], &file[at + 1..]]).expect_refusal(&["damaged"]);
    }
    let power_cut = [&file[chunks[3].start..(chunks[3].start + 1).next_multiple_of(512)], &[0; 1 << 16]].concat();
    for tail in [&file[chunks[3].start..chunks[3].end - 1], &[0; 4096], &power_cut] {
        changed(&[&file[..chunks[3].start], tail]).expect(0);
        let report = home.report();
        assert!(
            (1..frames).contains(&report["frames"].as_u64().unwrap()) && report["recording"]["is_cut_short"] == true
        );
    }

    // With a second of play taken out, the rest no longer follows.
    let gapped = [&file[chunks[1].clone()], &file[chunks[3].start..]].concat();
    let diverged = changed(&[&file[..chunks[0].end], &gapped]).expect(1);
    assert!(diverged.stderr.contains("diverges from the recording at frame 1, in "), "{}", diverged.stderr);
    let description = json!({"dats": home.report()["recording"]["dats"], "version": "9.9.9", "program": "another"});
    changed(&[&file[..PREAMBLE_BYTES], &stored_chunk(description.to_string().as_bytes()), &gapped]).expect_refusal(&[
        "another build",
        "9.9.9",
        "frame 1",
    ]);

    Outcome::of(home.run(&walk()).args(["--record", "route.toml"])).expect_refusal(&["not a recording"]);
    assert_eq!(home.read("route.toml"), walk());
    Outcome::of(home.run(&walk()).args(["--record", "a.rec", "--slow", "nothing=1"])).expect_refusal(&["nothing"]);
    assert_eq!(fs::read(home.path().join("a.rec")).unwrap(), file);
}
