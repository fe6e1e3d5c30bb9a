use std::process::Command;

use landfall_jobs::telemetry::{self, FrameSet, Plot, tracy_client};

use crate::support::TIMEOUT;

#[test]
fn nothing_starts_tracy_but_start() {
    let mut portals = FrameSet::new("portals");
    portals.begin();
    drop(telemetry::zone("zone").color(0xFF).value(1));
    Plot::new("plot").set(1.0);
    telemetry::message(format_args!("message"));
    telemetry::frame_mark();
    portals.end();
    telemetry::linger();
    assert!(!telemetry::wait_for_viewer(TIMEOUT) && !tracy_client::Client::is_running());
}

/// Cargo unites features, so any crate of the workspace could turn on broadcasting for all.
#[test]
fn tracy_is_built_for_loopback_only_and_for_the_stated_viewer() {
    let arguments = "tree --workspace --invert tracy-client-sys --depth 0 --format {p};{f}";
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(arguments.split(' ')).current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let line = String::from_utf8(output.stdout).unwrap();
    let (package, features) = line.trim().split_once(';').unwrap();
    assert_eq!(features, "enable,manual-lifetime,ondemand,only-localhost,timer-fallback");
    assert!(package.starts_with("tracy-client-sys v0.30.") && telemetry::VIEWER_VERSION == "0.14.x", "{package}");
}
