//! Which crate can reach which, as cargo resolves it.

use landfall_tests::{Outcome, repository};
use serde_json::Value;
use std::{collections::BTreeSet, fs, path::Path, process::Command, sync::LazyLock};

static METADATA: LazyLock<Value> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository()).args(["metadata", "--format-version=1", "--filter-platform=host-tuple"]);
    Outcome::of(&mut cargo).expect(0).json()
});

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().expect("a list").iter()
}

fn name_of(id: &Value) -> &'static str {
    items(&METADATA["packages"]).find(|package| package["id"] == *id).unwrap()["name"].as_str().unwrap()
}

/// One for each version of the crate in the graph.
fn nodes_named(name: &str) -> Vec<&'static Value> {
    items(&METADATA["resolve"]["nodes"]).filter(|node| name_of(&node["id"]) == name).collect()
}

/// Every crate that goes into a build of `name`. Those that only its tests use do not.
fn reach(name: &'static str) -> BTreeSet<&'static str> {
    assert!(!nodes_named(name).is_empty(), "there is no crate {name}");
    let (mut reached, mut pending) = (BTreeSet::new(), vec![name]);
    while let Some(name) = pending.pop() {
        let edges = nodes_named(name).into_iter().flat_map(|node| items(&node["deps"]));
        let built = edges.filter(|edge| items(&edge["dep_kinds"]).any(|kind| kind["kind"] != "dev"));
        pending.extend(built.map(|edge| name_of(&edge["pkg"])).filter(|name| reached.insert(*name)));
    }
    reached
}

fn is_ours(name: &str) -> bool {
    name.starts_with("landfall")
}

/// Whether the file, or any file below the folder, has `word` in it.
fn mentions(path: &Path, word: &str) -> bool {
    match fs::read_dir(path) {
        Ok(mut entries) => entries.any(|entry| mentions(&entry.unwrap().path(), word)),
        Err(_) => fs::read_to_string(path).is_ok_and(|text| text.contains(word)),
    }
}

/// Whether the source of a crate has `word` in it.
fn has(name: &str, word: &str) -> bool {
    let package = items(&METADATA["packages"]).find(|package| package["name"] == name).unwrap();
    mentions(&Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src"), word)
}

#[test]
fn no_crate_reaches_one_that_it_must_not_use() {
    let everything = reach("landfall");
    for (name, forbidden) in [
        ("landfall-builder", &["wgpu", "landfall-world", "landfall-stream"][..]),
        ("landfall-world", &["landfall-dat", "wgpu"]),
        ("landfall-stream", &["landfall-dat", "wgpu"]),
        ("landfall-render", &["landfall-dat"]),
        ("landfall-host", &["landfall-world", "landfall-dat", "wgpu"]),
        ("landfall-runtime", &["winit", "egui", "clap", "landfall-dat", "landfall-builder"]),
    ] {
        let reached = reach(name);
        for other in forbidden {
            assert!(everything.contains(other), "{other} is no longer the name of a crate that the game uses");
            assert!(!reached.contains(other), "{name} can reach {other}");
        }
    }
}

#[test]
fn the_crates_for_any_game_depend_on_nothing_of_ours() {
    for (name, known) in [("landfall-jobs", "bumpalo"), ("landfall-measure", "postcard")] {
        let reached = reach(name);
        assert!(reached.contains(known) && !reached.iter().any(|name| is_ours(name)), "{name} reaches {reached:?}");
    }
    assert!(reach("landfall").contains("landfall-measure") && !reach("landfall-runtime").contains("landfall-measure"));
}

#[test]
fn the_protocol_stands_on_space_alone_and_has_no_socket_thread_or_clock() {
    let ours: Vec<_> = reach("landfall-protocol").into_iter().filter(|name| is_ours(name)).collect();
    assert_eq!(ours, ["landfall-space"]);
    assert!(has("landfall-protocol", "Duration"));
    for word in ["net::", "UdpSocket", "thread::", "Instant", "SystemTime"] {
        assert!(!has("landfall-protocol", word), "the protocol has {word}");
    }
}

#[test]
fn the_runtime_leaves_the_heap_to_its_front_end() {
    for word in ["#[global_allocator]", "mallopt("] {
        assert!(has("landfall", word), "the game no longer has {word}, so this test looks for the wrong thing");
        for name in reach("landfall-runtime").into_iter().filter(|name| is_ours(name)).chain(["landfall-runtime"]) {
            assert!(!has(name, word), "{name} has {word}");
        }
    }
}

#[test]
fn tracy_is_built_once_for_loopback_only_and_never_broadcasts() {
    let [tracy] = nodes_named("tracy-client-sys")[..] else { panic!("two versions of Tracy would both listen") };
    let features: BTreeSet<_> = items(&tracy["features"]).map(|feature| feature.as_str().unwrap()).collect();
    for needed in ["only-localhost", "ondemand", "manual-lifetime"] {
        assert!(features.contains(needed), "{needed} is not among {features:?}");
    }
    for forbidden in ["broadcast", "debuginfod", "code-transfer", "system-tracing"] {
        assert!(!features.contains(forbidden), "some crate has turned on Tracy's {forbidden}");
    }
}
