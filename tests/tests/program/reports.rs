//! The files that a run writes agree with one another, and keep a route's names as text.

use landfall_tests::{Home, Outcome, column, route_text, sample_place};
use serde_json::{Value, json};

fn there_and_settle() -> String {
    route_text(&[
        "do = 'settle'",
        "do = 'checkpoint', name = 'town'",
        "do = 'teleport', to = 'dungeon-start'",
        "do = 'settle'",
    ])
}

fn frames(home: &Home) -> Vec<csv::StringRecord> {
    csv::Reader::from_path(home.path().join("out/frames.csv")).unwrap().records().map(Result::unwrap).collect()
}

#[test]
fn the_report_the_table_and_the_trace_agree() {
    let home = Home::new();
    let report = home.play(&there_and_settle(), &["--replays", "2"]);
    for (field, value) in
        [("version", json!(1)), ("replays", json!(2)), ("budget_us", json!(2000)), ("leaks", json!([]))]
    {
        assert_eq!(report[field], value, "{field}");
    }
    let town = &report["checkpoints"][0];
    assert_eq!((&town["cell"], &town["near_blocks"], &town["backlog"]), (&json!("A9B40025"), &json!(9), &json!(0)));
    assert_eq!(town["owners"].as_object().unwrap().len(), 11);
    let steps = |list: &str| column(&report[list], "steps").iter().map(|steps| steps.as_u64().unwrap()).sum::<u64>();
    assert_eq!(steps("ops"), steps("lanes"));

    let header = "frame,phase,frame_us,stream_us,destination_us,retire_us,near_us,far_us,";
    assert!(home.read("out/frames.csv").starts_with(header));
    let rows = frames(&home);
    assert_eq!(rows.len(), report["frames"]);
    let time = |row: &csv::StringRecord, field: usize| row[field].parse::<f64>().unwrap();
    assert!(rows.iter().all(|row| time(row, 3) <= time(row, 2)), "streaming is a part of its frame");
    let worst = rows.iter().max_by(|a, b| time(a, 2).total_cmp(&time(b, 2))).unwrap();
    assert_eq!(time(worst, 2), report["frame_us"]["max"]);
    assert_eq!(
        (&rows[0][1], &rows[report["portals"][1]["frame"].as_u64().unwrap() as usize][1]),
        ("login", "teleport")
    );

    let trace: Value = serde_json::from_str(&home.read("out/trace.json")).unwrap();
    let events = |category: &'static str| {
        trace["traceEvents"].as_array().unwrap().iter().filter(move |event| event["cat"] == category)
    };
    assert_eq!(events("frame").next().unwrap()["args"]["frame"].to_string(), worst[0]);
    let span =
        |event: &Value| (event["ts"].as_f64().unwrap(), event["ts"].as_f64().unwrap() + event["dur"].as_f64().unwrap());
    assert!(events("step").count() > 0);
    for step in events("step") {
        let holds = |job: &&Value| {
            job["tid"] == step["tid"] && span(job).0 <= span(step).0 + 0.1 && span(step).1 <= span(job).1 + 0.1
        };
        assert!(events("job").any(|job| holds(&job)), "{step} lies in no job");
    }
}

#[test]
fn a_slowed_step_survives_the_minimum_and_is_named() {
    let home = Home::new();
    let options = ["--slow", "retire_building_registry=3000", "--replays", "2"];
    let summary = Outcome::of(home.run(&there_and_settle()).args(options)).expect(0).stdout;
    assert!(summary.contains("Over budget") && summary.lines().count() <= 24, "{summary}");
    let report = home.report();
    let mut overruns = report["overruns"].as_array().unwrap().iter();
    let overrun = overruns.find(|step| step["op"] == "retire_building_registry" && step["block"] == "A9B4").unwrap();
    assert!(overrun["lane"] == "retire" && overrun["us"].as_f64().unwrap() >= 3000.0, "{overrun}");
    assert!(frames(&home)[overrun["frame"].as_u64().unwrap() as usize][5].parse::<f64>().unwrap() >= 3000.0);
}

#[test]
fn names_from_a_route_stay_text() {
    let (home, markup) = (Home::new(), "<script>alert('&')</script>\u{1b}[2J");
    let pasted = format!("=HYPERLINK(\"<img>\", 1): {}", sample_place("map-corner"));
    let steps =
        [format!("do = 'checkpoint', name = {}", json!(markup)), format!("do = 'teleport', to = {}", json!(pasted))];
    let route = format!("name = {}\n{}", json!(markup), route_text(&[&steps[0], &steps[1]]));
    let summary = Outcome::of(&mut home.run(&route)).expect(0).stdout;

    assert!(!summary.contains('\u{1b}'));
    assert_eq!((&home.report()["route"], &home.report()["portals"][1]["to"]), (&json!(markup), &json!(pasted)));
    let page = home.read("out/report.html");
    assert!(!page.contains("<script") && !page.contains("<img") && page.contains("&#60;script&#62;alert"));
    assert_eq!(frames(&home).last().unwrap().iter().next_back().unwrap(), format!("'{pasted}"));
}
