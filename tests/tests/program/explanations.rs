//! A report says why a portal waited, where the memory is and what the GPU did.

use landfall_tests::{Home, Outcome, route_text, sample_world};
use serde_json::Value;

fn sum(counts: &Value) -> u64 {
    counts.as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum()
}

#[test]
fn a_portal_puts_its_frames_down_to_what_held_it_up() {
    let home = Home::new();
    let route =
        route_text(&["do = 'teleport', to = 'dungeon-start', wait = false", "do = 'teleport', to = 'town-square'"]);
    let login_with = |budget: &str, options: &[&str]| {
        home.write("profile.toml", format!("budget = {{ {budget} }}"));
        let report = home.play(&route, &[&["--profile", "profile.toml"], options].concat());
        for portal in report["portals"].as_array().unwrap() {
            assert_eq!(sum(&portal["waits"]), portal["ready_frames"], "{portal}");
        }
        report["portals"][0].clone()
    };
    let longest_wait = |portal: &Value| {
        portal["waits"].as_object().unwrap().iter().max_by_key(|(_, frames)| frames.as_u64()).unwrap().0.clone()
    };
    let ample = login_with("frame_us = 100000", &[]);
    assert!(longest_wait(&ample) == "build" && ample["waits"]["time"] == 0 && ample["waits"]["bytes"] == 0, "{ample}");
    assert_eq!(longest_wait(&login_with("frame_us = 100000, upload_mib = 1", &[])), "bytes");
    assert_eq!(longest_wait(&login_with("frame_us = 100, step_ceiling_us = 100", &[])), "time");
    login_with("", &["--faults", "3"]);

    let conditions = ample["conditions"].as_object().unwrap();
    assert_eq!(conditions.values().map(|frames| frames.as_u64().unwrap()).max(), ample["ready_frames"].as_u64());
    assert!(conditions["collision"].as_u64() == conditions["player"].as_u64(), "{conditions:?}");
    let builds: u64 = ample["builds"].as_array().unwrap().iter().map(|burst| burst["jobs"].as_u64().unwrap()).sum();
    assert!(builds >= 9, "{}", ample["builds"]);
    assert!(home.read("out/report.html").contains("background 1"));
}

#[test]
fn the_kinds_of_memory_add_up_and_an_asset_can_be_inspected() {
    let home = Home::new();
    let report = home.play(&route_text(&["do = 'wait', seconds = 0.5"]), &[]);
    for side in ["cpu", "gpu"] {
        assert_eq!(sum(&report["memory"][side]) >> 10 << 10, report["peak"][format!("{side}_bytes")], "{side}");
    }
    assert!(report["draws"]["triangles"]["max"].as_f64() > report["draws"]["calls"]["max"].as_f64());
    assert!(report["gpu_us"].is_null());

    let inspect =
        |id: &str| Outcome::of(home.landfall(["inspect", "asset", id, "--json", "--dats"]).arg(sample_world()));
    assert!(!report["memory"]["largest_assets"].as_array().unwrap().is_empty());
    let model = inspect("model 0x0200010c").expect(0).json();
    let mesh = model["needs"].as_array().unwrap().iter().find(|need| need["kind"] == "mesh").unwrap();
    assert!(mesh["triangles"].as_u64() > Some(0) && model["gpu_bytes"].as_u64() >= mesh["gpu_bytes"].as_u64());
    assert_eq!(inspect(mesh["id"].as_str().unwrap()).expect(0).json()["assets"][0], *mesh);
    inspect("0200FFFF").expect_refusal(&["has no model 0200FFFF"]);
    inspect("06000001").expect_refusal(&["not built into an asset"]);
    inspect("tree").expect_refusal(&["hex digits"]);
}
