//! Routes on the sample world, with radii small enough that a run takes a moment.

use crate::{Home, Outcome, sample_place, sample_world};
use serde_json::Value;
use std::process::Command;

/// A route that logs in at the town square. Each step is what stands between a pair of braces.
pub fn route_text(steps: &[&str]) -> String {
    let steps: String = steps.iter().map(|step| format!("  {{ {step} }},\n")).collect();
    format!("start = '{}'\nstep = [\n{steps}]\n", sample_place("town-square"))
}

impl Home {
    /// `landfall run` on `route`, with its cache here and its files in `out`. It plays one pass unless a later
    /// `--replays` says otherwise, since a debug build is always over budget.
    pub fn run(&self, route: &str) -> Command {
        let mut command = self.run_with_default_replays(route);
        command.args(["--replays", "1"]);
        command
    }

    pub fn run_with_default_replays(&self, route: &str) -> Command {
        let mut command = self.landfall(["run", "--near", "1", "--far", "2", "--cache", "cache", "--out", "out"]);
        command.arg(self.write("route.toml", route)).arg("--dats").arg(sample_world());
        command
    }

    /// Plays a route that must succeed, and returns its report.
    #[track_caller]
    pub fn play(&self, route: &str, options: &[&str]) -> Value {
        Outcome::of(self.run(route).args(options)).expect(0);
        self.report()
    }

    /// The last run's `report.json`.
    pub fn report(&self) -> Value {
        serde_json::from_str(&self.read("out/report.json")).unwrap()
    }
}

/// One field of each item of a list in a report.
#[track_caller]
pub fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array().expect("a list").iter().map(|item| &item[field]).collect()
}
