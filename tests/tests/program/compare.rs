//! `landfall compare`. The reports are edited copies of one run, so that no verdict depends on the machine.

use landfall_tests::{Home, Outcome, route_text};
use serde_json::{Value, json};

#[test]
fn a_slower_machine_passes_and_a_slower_job_or_portal_is_named() {
    let home = Home::new();
    let mut report = home.play(&route_text(&["do = 'wait', seconds = 0.5"]), &["--slow", "radar=500"]);
    let radar = report["jobs"].as_array().unwrap().iter().find(|job| job["name"] == "radar").unwrap();
    assert!(radar["total_us"].as_f64().unwrap() >= 500.0 * report["frames"].as_f64().unwrap(), "{radar}");

    let set_times = |report: &mut Value, us: f64| {
        for kind in ["jobs", "operations"] {
            let times = report["times"][kind].as_object_mut().unwrap().values_mut();
            times.for_each(|time| *time = json!({"total_us": 16.0 * us, "typical_us": vec![us; 16]}));
        }
    };
    set_times(&mut report, 100.0);
    home.write("out/report.json", report.to_string());
    let compare = |report: &Value, options: &[&str]| {
        home.write("b.json", report.to_string());
        Outcome::of(home.landfall(["compare", "out", "b.json"]).args(options))
    };
    set_times(&mut report, 200.0);
    let table = compare(&report, &[]).expect(0).stdout;
    assert!(table.contains("+100.0%") && table.contains("peak: gpu_bytes") && !table.contains("WORSE"), "{table}");

    report["times"]["jobs"]["sky"] = json!({"total_us": 6400, "typical_us": vec![400; 16]});
    report["portals"][0]["ready_frames"] = 1000.into();
    let outcome = compare(&report, &["--json"]).expect(3).json();
    let [job, portal] = &outcome["findings"].as_array().unwrap()[..] else { panic!("{}", outcome["findings"]) };
    assert_eq!(job, "job sky went from 1.6 ms to 6.4 ms (+300%), which is +100% net of the machine");
    assert!(portal.as_str().unwrap().starts_with("portal 00 to"), "{portal}");
}

#[test]
fn other_work_is_not_compared_and_other_files_are_refused() {
    let home = Home::new();
    let compare = |other: &str| Outcome::of(&mut home.landfall(["compare", "a.json", other]));
    let turn = |degrees: u32| route_text(&[&format!("do = 'turn', degrees = {degrees}, seconds = 0.1")]);
    let report = home.play(&turn(90), &[]);
    home.write("a.json", report.to_string());
    assert_eq!(home.play(&format!("# The same.\n{}", turn(90)), &[])["route_hash"], report["route_hash"]);
    home.play(&turn(180), &["--size", "64x36"]);
    let text = compare("out").expect(4).stdout;
    assert!(text.contains("route's steps") && text.contains("64x36"), "{text}");
    compare("out/trace.json").expect_refusal(&["trace.json", "not a report"]);
    compare("nowhere").expect_refusal(&["nowhere"]);
}
