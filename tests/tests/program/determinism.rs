//! Under the virtual clock, a route gives the same result with any workers and any cache.

use landfall_tests::{Home, column, route_text};

fn tour(last_stop: &str) -> String {
    route_text(&[
        "do = 'run', heading = 45, seconds = 0.5",
        "do = 'attack'",
        "do = 'fly', heading = 0, speed = 400, seconds = 1",
        "do = 'teleport', to = 'dungeon-start'",
        "do = 'settle'",
        "do = 'checkpoint', name = 'below'",
        &format!("do = 'teleport', to = '{last_stop}'"),
        "do = 'settle'",
        "do = 'checkpoint', name = 'above'",
    ])
}

#[test]
fn workers_and_the_cache_change_nothing_but_another_route_does() {
    let (home, route) = (Home::new(), tour("building-interior"));
    let cold = home.play(&route, &["--workers", "1"]);
    assert!(cold["cache"]["misses"].as_u64().unwrap() > 0);
    for workers in ["0", "5"] {
        let warm = home.play(&route, &["--workers", workers]);
        assert!(warm["cache"]["hits"].as_u64().unwrap() > 0 && warm["cache"]["misses"] == 0);
        for field in ["state_hash", "frames", "lanes", "checkpoints", "peak"] {
            assert_eq!(warm[field], cold[field], "{field} with {workers} workers");
        }
        // A portal's timeline and builds are in real time.
        for field in ["to", "outcome", "frame", "frames", "ready_frames", "waits", "conditions"] {
            let [warm, cold] = [&warm, &cold].map(|report| column(&report["portals"], field));
            assert_eq!(warm, cold, "the portals' {field} with {workers} workers");
        }
    }
    assert_ne!(home.play(&tour("map-corner"), &[])["state_hash"], cold["state_hash"]);
}

#[test]
fn faults_delay_a_world_and_leave_it_the_same() {
    let (home, route) = (Home::new(), tour("town-square"));
    let clean = home.play(&route, &[]);
    assert_eq!(clean["faults_injected"], 0);
    for seed in ["1", "2", "3"] {
        let faulty = home.play(&route, &["--faults", seed]);
        assert!(faulty["faults_injected"].as_u64().unwrap() >= 10, "seed {seed}");
        assert_ne!(faulty["state_hash"], clean["state_hash"]);
        for field in ["owners", "objects", "near_blocks", "far_blocks", "cell"] {
            assert_eq!(column(&faulty["checkpoints"], field), column(&clean["checkpoints"], field), "seed {seed}");
        }
    }
    let [once, again] = ["0", "3"].map(|workers| home.play(&route, &["--faults", "1", "--workers", workers]));
    assert_eq!(once["state_hash"], again["state_hash"]);
}

#[test]
fn the_sync_scheduler_reaches_the_same_world() {
    let (home, route) = (Home::new(), tour("town-square"));
    let [budgeted, sync] = ["budgeted", "sync"].map(|scheduler| home.play(&route, &["--scheduler", scheduler]));
    assert_eq!(column(&sync["checkpoints"], "owners"), column(&budgeted["checkpoints"], "owners"));
    assert!(sync["portals"][0]["ready_frames"].as_u64() < budgeted["portals"][0]["ready_frames"].as_u64());
}
