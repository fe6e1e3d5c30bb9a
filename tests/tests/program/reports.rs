//! The files that a run writes agree with one another, and keep a route's names as text.

use landfall_tests::{Home, Outcome, column, route_text, sample_place};
use serde_json::{Value, json};
use std::{cmp::Reverse, ops::Range};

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

    let header = "frame,phase,frame_us,stream_us,destination_us,live_us,retire_us,near_us,far_us,";
    assert!(home.read("out/frames.csv").starts_with(header));
    let rows = frames(&home);
    assert_eq!(rows.len(), report["frames"]);
    let time = |row: &csv::StringRecord, field: usize| row[field].parse::<f64>().unwrap();
    assert!(rows.iter().all(|row| time(row, 3) <= time(row, 2)), "streaming is a part of its frame");
    let worst_us = rows.iter().map(|row| time(row, 2)).fold(0.0, f64::max);
    assert_eq!(worst_us, report["frame_us"]["max"]);
    assert_eq!(
        (&rows[0][1], &rows[report["portals"][1]["frame"].as_u64().unwrap() as usize][1]),
        ("login", "teleport")
    );

    for (field, from_end) in [("work_us", 2), ("span_us", 1)] {
        let mut times: Vec<_> = rows.iter().map(|row| time(row, row.len() - from_end)).collect();
        times.sort_by(f64::total_cmp);
        assert_eq!(times[(times.len() - 1) / 2], report["parallel"][field], "{field}");
    }
    let (work, span_us) = (report["parallel"]["work_us"].as_f64(), report["parallel"]["span_us"].as_f64());
    assert!(Some(0.0) < span_us && span_us < work, "{}", report["parallel"]);

    let trace: Value = serde_json::from_str(&home.read("out/trace.json")).unwrap();
    let events = |category: &'static str| {
        trace["traceEvents"].as_array().unwrap().iter().filter(move |event| event["cat"] == category)
    };
    let first = events("frame").next().unwrap()["args"]["frame"].as_u64().unwrap();
    assert_eq!(time(&rows[first as usize], 2), worst_us);
    assert!(events("mark").any(|mark| mark["name"] == "checkpoint town") && events("counter").count() > 0);
    assert_eq!((&trace["metadata"], &report["environment"]["near"]), (&report["environment"], &json!(1)));
    let encloses = |outer: &Value, inner: &Value| {
        outer["tid"] == inner["tid"] && span(outer).start <= span(inner).start && span(inner).end <= span(outer).end
    };
    assert!(events("step").count() > 0);
    for step in events("step") {
        assert!(events("job").any(|job| encloses(job, step)), "{step} lies in no job");
    }

    let (process, world) = (&report["memory"]["peak_resident_bytes"], &report["peak"]["cpu_bytes"]);
    assert!(process.as_u64().unwrap() > world.as_u64().unwrap() + (4 << 20), "{process} and {world}");
}

/// Of an event in a trace, in nanoseconds.
fn span(event: &Value) -> Range<u64> {
    let [start, length] = ["ts", "dur"].map(|field| (event[field].as_f64().unwrap() * 1e3).round() as u64);
    start..start + length
}

#[test]
fn the_events_of_a_thread_nest_even_in_long_frames() {
    let home = Home::new();
    home.play(&route_text(&[]), &["--slow", "upload_asset=3000", "--workers", "2"]);
    let trace: Value = serde_json::from_str(&home.read("out/trace.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X");
    let mut events: Vec<_> = events.map(|event| (event["tid"].as_u64(), span(event))).collect();
    events.sort_by_key(|(thread, span)| (*thread, span.start, Reverse(span.end)));
    assert!(events.iter().any(|(_, span)| span.end - span.start > 30_000_000), "no frame was long");
    let mut open: Vec<(Option<u64>, u64)> = Vec::new();
    for (thread, span) in events {
        open.retain(|&(other, end)| other == thread && end > span.start);
        assert!(open.iter().all(|&(_, end)| span.end <= end), "{span:?} overlaps one of {open:?}");
        open.push((thread, span.end));
    }
}

#[test]
fn a_run_that_seems_over_budget_replays_by_itself_unless_told_how_often() {
    let (home, route) = (Home::new(), route_text(&[]));
    let play = |options: &[&str]| {
        let mut run = home.run_with_default_replays(&route);
        let summary = Outcome::of(run.args(["--slow", "publish_terrain=600"]).args(options)).expect(0).stdout;
        assert!(summary.contains("Over budget"), "{summary}");
        home.report()
    };
    let confirmed = play(&[]);
    assert!(confirmed["replays"].as_u64() > Some(1));
    assert!(confirmed["cache"]["misses"].as_u64() > Some(0), "the counts are those of the first pass");
    for options in [["--replays", "1"], ["--scheduler", "sync"]] {
        assert_eq!(play(&options)["replays"], 1, "{options:?}");
    }

    home.write("ample.toml", "budget = { frame_us = 1000000, step_ceiling_us = 1000000 }");
    Outcome::of(home.run_with_default_replays(&route).args(["--profile", "ample.toml"])).expect(0);
    assert_eq!(home.report()["replays"], 1);
}

#[cfg(unix)]
#[test]
fn replays_name_a_temporary_folder_that_cannot_hold_them() {
    let home = Home::new();
    let run = |options: &[&str]| {
        let mut run = home.run_with_default_replays(&route_text(&[]));
        Outcome::of(run.args(["--slow", "publish_terrain=600"]).args(options).env("TMPDIR", "no-room"))
    };
    assert!(run(&["--replays", "2"]).expect(1).stderr.contains("temporary folder no-room"));
    let unasked = run(&[]).expect(0);
    assert!(unasked.stderr.contains("temporary folder no-room") && unasked.stdout.contains("One pass"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_summary_and_the_files_each_survive_a_failure_to_write_the_other() {
    let (home, route) = (Home::new(), route_text(&[]));
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let unprinted = Outcome::of(home.run(&route).stdout(full)).expect(1).stderr;
    assert!(unprinted.contains("state hash") && unprinted.contains("No space left"), "{unprinted}");
    let earlier = home.read("out/report.json");

    std::fs::remove_file(home.path().join("out/trace.json")).unwrap();
    std::fs::create_dir(home.path().join("out/trace.json")).unwrap();
    let unwritten = Outcome::of(&mut home.run(&route)).expect(1);
    assert!(unwritten.stdout.contains("state hash") && unwritten.stderr.contains("trace.json"), "{unwritten:?}");
    assert_eq!(
        (home.read("out/report.json"), std::fs::read_dir(home.path().join("out")).unwrap().count()),
        (earlier, 5)
    );
}

#[test]
fn a_slowed_step_survives_the_minimum_and_is_named() {
    let home = Home::new();
    let options = ["--slow", "retire_building_registry=3000", "--replays", "2"];
    let summary = Outcome::of(home.run(&there_and_settle()).args(options)).expect(0).stdout;
    assert!(summary.contains("Over budget") && summary.lines().count() <= 25, "{summary}");
    let report = home.report();
    let mut overruns = report["overruns"].as_array().unwrap().iter();
    let overrun = overruns.find(|step| step["op"] == "retire_building_registry" && step["block"] == "A9B4").unwrap();
    assert!(overrun["lane"] == "retire" && overrun["us"].as_f64().unwrap() >= 3000.0, "{overrun}");
    assert!(frames(&home)[overrun["frame"].as_u64().unwrap() as usize][6].parse::<f64>().unwrap() >= 3000.0);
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
    assert_eq!(frames(&home).last().unwrap().iter().nth_back(2).unwrap(), format!("'{pasted}"));
}
