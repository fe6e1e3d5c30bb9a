//! Real captures, taken over loopback from a program that the test has started.

use landfall_tests::{Capture, Home, Named, Outcome, Viewer, Zone, column, route_text, sample_world};
use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, TcpListener},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

/// Ends the program if its test fails first.
struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn start(home: &Home, route: &str, options: &[&str]) -> (KillOnDrop, u16) {
    start_on_free_port(home.run(route).args(options))
}

fn start_on_free_port(command: &mut Command) -> (KillOnDrop, u16) {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
    (KillOnDrop(command.env("TRACY_PORT", port.to_string()).stdout(Stdio::null()).spawn().unwrap()), port)
}

fn has_message(capture: &Capture, start: &str) -> bool {
    capture.messages.iter().any(|message| message.starts_with(start))
}

#[test]
fn a_capture_has_every_frame_job_and_step_of_the_report() {
    let home = Home::new();
    let route = route_text(&["do = 'teleport', to = 'dungeon-start'", "do = 'settle'"]);
    let (mut program, port) = start(&home, &route, &["--tracy", "--workers", "2", "--replays", "2"]);
    let mut viewer = Viewer::attach(&mut program.0, port);
    viewer.read_until(|_| false);
    assert!(program.0.wait().unwrap().success());
    let (capture, report) = (viewer.capture, home.report());

    assert_eq!(capture.frames, report["frames"]);
    assert_eq!((capture.set_frames, capture.names_of(Named::FrameSet)), ((2, 2), vec!["portal"]));
    assert_eq!(capture.open_zones(), 0);

    let jobs = column(&report["jobs"], "name");
    let is_job = |zone: usize| jobs.iter().any(|job| **job == capture.zones[zone].name);
    for job in &jobs {
        assert!(capture.zones.iter().any(|zone| **job == zone.name), "no zone for the job {job}");
    }
    // Steps that close the world after the last frame belong to no job, and to no report.
    let steps = capture.zones.iter().filter(|zone| zone.value.is_some() && zone.parent.is_some_and(is_job));
    let mut captured = BTreeMap::new();
    for step in steps.clone() {
        *captured.entry((step.name.clone(), format!("{:06X}", step.color.unwrap()))).or_insert(0) += 1;
    }
    let lanes = report["lanes"].as_array().unwrap();
    let reported = report["ops"].as_array().unwrap().iter().map(|op| {
        let color = &lanes.iter().find(|lane| lane["name"] == op["lane"]).unwrap()["color"];
        ((op["name"].as_str().unwrap().into(), color.as_str().unwrap().into()), op["steps"].as_u64().unwrap())
    });
    assert_eq!(captured, reported.collect());
    assert!(steps.clone().any(|step| step.name == "publish_terrain" && step.value.unwrap() >> 32 == 0xA9B4));

    let thread_of = |zone: &Zone| capture.names[&(Named::Thread, zone.thread)].as_str();
    assert!(capture.zones.iter().any(|zone| thread_of(zone).starts_with("background") && zone.value == Some(0xA9B4)));
    assert!(steps.clone().all(|step| !thread_of(step).starts_with("background")));
    let plots = capture.names_of(Named::Plot);
    for lane in column(&report["lanes"], "name") {
        assert!(plots.iter().any(|plot| plot.contains(lane.as_str().unwrap())), "no plot of {lane} in {plots:?}");
    }
    for message in ["quiesce", "ready: collision", "ready: scene", "ready: textures", "ready: player", "reveal"] {
        assert!(has_message(&capture, message), "no `{message}` in {:?}", capture.messages);
    }
}

#[test]
fn a_replay_shows_the_viewer_only_the_frames_asked_for() {
    let home = Home::new();
    home.play(&route_text(&["do = 'wait', seconds = 0.5"]), &["--record", "a.rec"]);
    let mut replay = home.landfall(["replay", "a.rec", "--tracy", "--frames", "20..30", "--replays", "2", "--dats"]);
    let (mut program, port) = start_on_free_port(replay.arg(sample_world()));
    let mut viewer = Viewer::attach(&mut program.0, port);
    viewer.read_until(|_| false);
    assert!(program.0.wait().unwrap().success());
    let cameras = viewer.capture.zones.iter().filter(|zone| zone.name == "camera").count();
    assert_eq!((cameras, viewer.capture.open_zones()), (10, 0));
}

#[test]
fn a_viewer_can_leave_and_attach_again_in_mid_portal() {
    let home = Home::new();
    home.write("long-tunnel.toml", "portal.tunnel_minimum_seconds = 5");
    let options = ["--tracy", "--clock", "real", "--profile", "long-tunnel.toml"];
    let (mut program, port) = start(&home, &route_text(&[]), &options);

    let mut first = Viewer::attach(&mut program.0, port);
    assert!(first.read_until(|capture| capture.set_frames.0 == 1));
    assert!(!has_message(&first.capture, "reveal"), "the portal was over before the viewer left");
    drop(first);
    // The engine looks for a viewer once a frame.
    thread::sleep(Duration::from_millis(500));

    let mut second = Viewer::attach(&mut program.0, port);
    second.read_until(|_| false);
    let capture = second.capture;
    assert!(capture.frames > 0 && has_message(&capture, "reveal") && capture.open_zones() == 0);
    // Tracy's viewer gives up on a capture in which a frame ends that never began.
    assert_eq!(capture.set_frames, (1, 1));
    assert!(program.0.wait().unwrap().success());
}

#[cfg(target_os = "linux")]
mod relative_to_the_system {
    use super::*;
    use std::fs;

    /// The table and local address of each TCP or UDP socket that the program has open.
    fn sockets(program: &Child) -> Vec<(&'static str, String)> {
        let files = fs::read_dir(format!("/proc/{}/fd", program.id())).into_iter().flatten().flatten();
        let files: Vec<_> = files.filter_map(|file| fs::read_link(file.path()).ok()).collect();
        let mut sockets = Vec::new();
        for table in ["tcp", "tcp6", "udp", "udp6"] {
            for line in fs::read_to_string(format!("/proc/self/net/{table}")).unwrap_or_default().lines().skip(1) {
                let fields: Vec<_> = line.split_whitespace().collect();
                if files.iter().any(|file| *file.as_os_str() == *format!("socket:[{}]", fields[9])) {
                    sockets.push((table, fields[1].to_owned()));
                }
            }
        }
        sockets
    }

    /// Calls `look` again and again until the program has ended well.
    fn watch(program: &mut Child, mut look: impl FnMut(&Child)) {
        while program.try_wait().unwrap().is_none() {
            look(program);
            thread::sleep(Duration::from_millis(5));
        }
        assert!(program.wait().unwrap().success());
    }

    #[test]
    fn there_is_no_socket_without_the_flag_and_only_loopback_with_it() {
        let (home, route) = (Home::new(), route_text(&[]));
        let (mut program, _) = start(&home, &route, &["--clock", "real"]);
        watch(&mut program.0, |program| assert_eq!(sockets(program), []));

        let (mut program, port) = start(&home, &route, &["--clock", "real", "--tracy"]);
        let _viewer = Viewer::attach(&mut program.0, port);
        let (open, loopback) = (sockets(&program.0), ("tcp", format!("0100007F:{port:04X}")));
        assert!(!open.is_empty() && open.iter().all(|socket| *socket == loopback), "{open:?}");
    }

    #[test]
    fn memory_does_not_grow_once_the_viewer_has_left() {
        let home = Home::new();
        let peak_kib = |seconds: u32| {
            let route = route_text(&[&format!("do = 'wait', seconds = {seconds}")]);
            let (mut program, port) = start(&home, &route, &["--tracy"]);
            assert!(Viewer::attach(&mut program.0, port).read_until(|capture| capture.frames > 0));
            let mut peak_kib = 0u64;
            watch(&mut program.0, |program| {
                let status = fs::read_to_string(format!("/proc/{}/status", program.id())).unwrap_or_default();
                let line = status.lines().find(|line| line.starts_with("VmHWM:"));
                peak_kib = line.and_then(|line| line.split_whitespace().nth(1)?.parse().ok()).unwrap_or(peak_kib);
            });
            peak_kib
        };
        // Were they kept, the zones and plots of 6,000 more frames would take some 20 MiB.
        let (short, long) = (peak_kib(5), peak_kib(105));
        assert!(short > 0 && long < short + (8 << 10), "{short} KiB after 5 s of frames, and {long} KiB after 105 s");
    }
}

#[test]
fn a_port_that_is_taken_is_refused_even_before_the_first_run_listens_on_it() {
    let (home, route) = (Home::new(), route_text(&[]));
    let run = |port: &str| Outcome::of(home.run(&route).arg("--tracy").env("TRACY_PORT", port));
    let other_program = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = other_program.local_addr().unwrap().port().to_string();
    run(&port).expect_refusal(&[&port, "taken"]);
    run("http").expect_refusal(&["TRACY_PORT"]);

    drop(other_program);
    let mut command = home.run(&route);
    command.arg("--tracy").env("TRACY_PORT", &port).env("TMPDIR", home.path()).stdout(Stdio::null());
    let mut both = [(); 2].map(|()| KillOnDrop(command.spawn().unwrap()));
    let ended = (0..12_000).find_map(|_| {
        thread::sleep(Duration::from_millis(10));
        both.iter_mut().find_map(|program| program.0.try_wait().unwrap())
    });
    assert_eq!(ended.and_then(|status| status.code()), Some(2));
}

/// Software Vulkan has timestamps.
#[cfg(target_os = "linux")]
#[test]
fn an_adapter_with_timestamps_has_gpu_zones_in_every_frame() {
    let home = Home::new();
    let (mut program, port) =
        start(&home, &route_text(&["do = 'settle'"]), &["--tracy", "--gpu", "auto", "--size", "64x36"]);
    let mut viewer = Viewer::attach(&mut program.0, port);
    viewer.read_until(|_| false);
    assert!(program.0.wait().unwrap().success());
    let (capture, frames) = (viewer.capture, home.report()["frames"].as_u64().unwrap() as usize);

    assert!(
        capture.gpu_zones.chunks(4).all(|frame| frame == ["uploads", "shadows", "world", "overlay"]),
        "{:?}",
        capture.gpu_zones
    );
    assert!(capture.gpu_zones.len() >= 4 * frames, "{} zones in {frames} frames", capture.gpu_zones.len());
    let report = home.report();
    assert!(report["gpu_us"]["max"].as_f64() > Some(0.0) && report["gpu_passes_us"]["world"].is_object(), "{report}");
    // Those of the last two frames may still be on the GPU when the program ends.
    assert!(capture.gpu_times >= 2 * (capture.gpu_zones.len() - 8), "only {} timestamps came", capture.gpu_times);
}
