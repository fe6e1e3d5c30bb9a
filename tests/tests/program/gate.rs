//! The gate's exit statuses and files. That unchanged code passes in time is for the gate itself to show.

use landfall_tests::{Home, Outcome, demo_cache};
use serde_json::Value;

#[test]
fn a_missing_baseline_never_passes_and_a_damaged_one_is_refused() {
    let home = Home::new();
    let outcome = Outcome::of(&mut home.landfall(["gate", "--baseline", "none.json", "--out", "out"])).expect(4);
    assert!(outcome.stdout.contains("none.json") && home.read("out/junit.xml").contains("<error "));
    home.write("cut.json", "{\"version\": 1, \"routes\": {");
    Outcome::of(&mut home.landfall(["gate", "--baseline", "cut.json"])).expect_refusal(&["cut.json", "--update"]);
    Outcome::of(&mut home.landfall(["gate", "--against", "cut.json"])).expect_refusal(&["cut.json", "not a build"]);
}

#[test]
fn a_slow_step_and_a_worse_figure_are_each_named_with_a_way_to_reproduce_them() {
    let home = Home::new();
    let gate = |options: &[&str]| {
        Outcome::of(home.landfall(["gate", "--baseline", "baseline.json", "--cache"]).arg(demo_cache()).args(options))
    };
    gate(&["--update"]).expect(0);
    let mut baseline: Value = serde_json::from_str(&home.read("baseline.json")).unwrap();
    let objects = &mut baseline["routes"]["tour"]["checkpoint login: objects"];
    *objects = (objects.as_u64().unwrap() + 1).into();
    home.write("baseline.json", baseline.to_string());

    let outcome = gate(&["--slow", "retire_building_registry=600", "--out", "out"]).expect(3);
    for text in [outcome.stdout, home.read("out/gate.md"), home.read("out/junit.xml")] {
        assert_eq!(text.matches("the baseline has").count(), if text.starts_with("<?xml") { 2 } else { 1 }, "{text}");
        for words in
            ["checkpoint login: objects", "past the limit of 500 us", "landfall run tour --demo --workers 0 --slow"]
        {
            assert!(text.contains(words), "`{words}` is not in: {text}");
        }
    }
    let report: Value = serde_json::from_str(&home.read("out/tour/report.json")).unwrap();
    assert!(report["overruns"].as_array().unwrap().iter().any(|step| step["op"] == "retire_building_registry"));
}
