//! Whatever happens to the cache, the world is the same and there is at most one warning.

use landfall_tests::{Home, Outcome, edited_world, route_text, sample_place, sample_world};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::LazyLock,
    time::Duration,
};

static ROUTE: LazyLock<String> = LazyLock::new(|| {
    let teleport = format!("do = 'teleport', to = '{}'", sample_place("dungeon-start"));
    route_text(&["do = 'settle'", &teleport, "do = 'settle'"])
});

/// The hash of the route with an empty cache and nothing amiss.
static RIGHT_HASH: LazyLock<String> =
    LazyLock::new(|| Home::new().play(&ROUTE, &[])["state_hash"].as_str().unwrap().into());

/// Plays the route, which must end in the right world after this many warnings about the cache. Returns its counts.
#[track_caller]
fn play(home: &Home, warnings: usize) -> Value {
    let outcome = Outcome::of(&mut home.run(&ROUTE)).expect(0);
    assert_eq!(cache_warnings(&outcome), warnings, "{}", outcome.stderr);
    assert_eq!(home.report()["state_hash"], *RIGHT_HASH);
    home.report()["cache"].clone()
}

fn cache_warnings(outcome: &Outcome) -> usize {
    outcome.stderr.lines().filter(|line| line.starts_with("warning") && line.contains("cache")).count()
}

fn bake(home: &Home, options: &[&str]) -> Command {
    let mut command = home.landfall(["bake", "--cache", "cache", "--dats"]);
    command.arg(sample_world()).args(options);
    command
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn cached(home: &Home) -> Vec<PathBuf> {
    files_under(&home.path().join("cache"))
}

fn start(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Returns as soon as `is_due` returns true, or the child finishes.
fn wait_until(child: &mut Child, is_due: impl Fn() -> bool) {
    while child.try_wait().unwrap().is_none() && !is_due() {
        std::thread::sleep(Duration::from_micros(200));
    }
}

fn kill_when(mut child: Child, is_due: impl Fn() -> bool) {
    wait_until(&mut child, is_due);
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_warm_cache_only_hits_and_a_damaged_one_is_rebuilt() {
    let (home, mut rng) = (Home::new(), fastrand::Rng::with_seed(1));
    let built = play(&home, 0)["misses"].clone();
    assert_eq!(built, cached(&home).len());
    assert_eq!(play(&home, 0), serde_json::json!({ "hits": built, "misses": 0, "rebuilt": 0 }));
    for path in cached(&home) {
        let mut bytes = fs::read(&path).unwrap();
        let at = rng.usize(..bytes.len());
        if rng.bool() {
            bytes[at] ^= 1 << rng.u8(..8)
        } else {
            bytes.truncate(at)
        }
        fs::write(path, bytes).unwrap();
    }
    assert_eq!(play(&home, 1)["rebuilt"], built);
    assert_eq!(play(&home, 0)["hits"], built);
}

/// The file is patched once the login has begun to fill the cache.
#[test]
fn files_that_are_patched_during_play_fail_a_portal_and_leave_only_right_builds() {
    let home = Home::new();
    let (world, name) = (home.path().join("world"), "client_portal.dat");
    fs::create_dir(&world).unwrap();
    for name in [name, "client_cell_1.dat"] {
        fs::write(world.join(name), fs::read(sample_world().join(name)).unwrap()).unwrap();
    }
    let teleport = format!("do = 'teleport', to = '{}'", sample_place("dungeon-start"));
    let route = home.write("route.toml", route_text(&["do = 'wait', seconds = 2", &teleport]));
    let mut run = home.landfall(["run", "--clock", "real", "--near", "1", "--far", "2", "--cache", "cache"]);
    let mut child = start(run.arg(route).arg("--dats").arg(&world));
    wait_until(&mut child, || !cached(&home).is_empty());
    fs::write(world.join(name), fs::read(edited_world().join(name)).unwrap()).unwrap();

    let outcome = Outcome::from(child.wait_with_output().unwrap()).expect(1);
    let output = outcome.stdout + &outcome.stderr;
    assert!(output.contains("files changed") && !output.contains("unusable"), "{output}");

    // Past its header, which is tied to the key, a cached file is the archive alone.
    let archives = |home: &Home| -> BTreeMap<_, _> {
        let archive = |path: PathBuf| (path.file_name().unwrap().to_owned(), fs::read(&path).unwrap().split_off(16));
        cached(home).into_iter().map(archive).collect()
    };
    let undisturbed = Home::new();
    play(&undisturbed, 0);
    let right = archives(&undisturbed);
    assert!(archives(&home).iter().all(|(name, archive)| right.get(name) == Some(archive)));
}

#[test]
fn a_bake_that_is_killed_at_any_moment_harms_nothing_and_resumes() {
    let home = Home::new();
    for more in [1, 2, 3, 5, 8, 13, 21, 34] {
        let goal = cached(&home).len() + more;
        kill_when(start(&mut bake(&home, &[])), || cached(&home).len() >= goal);
    }
    assert_eq!(play(&home, 0)["rebuilt"], 0);
    let ready = cached(&home).iter().filter(|path| path.extension().unwrap() == "build").count();
    let resumed = Outcome::of(&mut bake(&home, &[])).expect(0);
    let found: usize = resumed.stdout.split(' ').nth(5).unwrap().parse().unwrap();
    // The route also loads creatures and the like, which no landblock lists.
    assert!(found > ready / 2 && found <= ready && cache_warnings(&resumed) == 0, "{ready} were there: {resumed:?}");
    assert!(Outcome::of(&mut bake(&home, &[])).expect(0).stdout.starts_with("Built 0 archives"));
}

#[test]
fn a_bake_covers_what_it_is_asked_to_and_stops_at_the_limit() {
    let home = Home::new();
    home.write("profile.toml", "[radii]\nnear = 1\nfar = 1\n");
    Outcome::of(&mut bake(&home, &["--around", "town square", "--profile", "profile.toml"])).expect(0);
    let is_landblock = |path: &&PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with("000000000000");
    assert_eq!(cached(&home).iter().filter(is_landblock).count(), 9);

    let home = Home::new();
    home.write("profile.toml", "[memory]\ndisk_cache_mib = 2\n");
    let stopped = Outcome::of(&mut bake(&home, &["--profile", "profile.toml"])).expect(0);
    assert!(stopped.stderr.contains("raise disk_cache_mib"), "{stopped:?}");
    let shown =
        Outcome::of(home.landfall(["inspect", "dats", "--json", "--cache", "cache", "--dats"]).arg(sample_world()));
    let cache = &shown.expect(0).json()["cache"];
    assert!(
        (1 << 20..=2 << 20).contains(&cache["bytes"].as_u64().unwrap()) && cache["files"] == cached(&home).len(),
        "{cache}"
    );
}

#[test]
#[cfg(unix)]
fn two_clients_fill_one_folder_at_once() {
    let homes = [Home::new(), Home::new()];
    fs::create_dir(homes[0].path().join("cache")).unwrap();
    std::os::unix::fs::symlink(homes[0].path().join("cache"), homes[1].path().join("cache")).unwrap();
    std::thread::scope(|scope| {
        for home in &homes {
            scope.spawn(|| assert_eq!(play(home, 0)["rebuilt"], 0));
        }
    });
    assert_eq!(play(&homes[1], 0)["misses"], 0);
}

/// A limit on the size of files fails a write part of the way through, as a full disk does.
#[test]
#[cfg(unix)]
fn a_full_disk_gives_one_warning_and_leaves_no_partial_files() {
    let home = Home::new();
    let mut shell = Command::new("sh");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 32; exec \"$@\"", "sh"]).arg(landfall_tests::binary());
    shell.args(["run", "--near", "1", "--far", "2", "--cache", "cache", "--dats"]).arg(sample_world());
    let outcome = Outcome::of(shell.arg(home.write("route.toml", &*ROUTE)).current_dir(home.path())).expect(0);
    assert!(cache_warnings(&outcome) == 1 && outcome.stdout.contains(&*RIGHT_HASH), "{outcome:?}");
    assert!(cached(&home).iter().all(|path| path.extension().unwrap() == "build"));
    assert_eq!(play(&home, 0)["rebuilt"], 0);
}

#[test]
fn a_folder_that_cannot_be_written_to_gives_one_warning_and_fails_only_a_bake() {
    let home = Home::new();
    let folder = home.path().join("cache");
    fs::create_dir(&folder).unwrap();
    let mut permissions = fs::metadata(&folder).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&folder, permissions).unwrap();
    // Permissions stop neither root nor Windows. A file in the folder's place stops everyone.
    if fs::write(folder.join("probe"), []).is_ok() {
        fs::remove_dir_all(&folder).unwrap();
        fs::write(&folder, []).unwrap();
    }
    assert_eq!(play(&home, 1)["hits"], 0);
    assert_eq!(cache_warnings(&Outcome::of(&mut bake(&home, &[])).expect(1)), 1);
}

#[test]
fn the_demo_world_survives_a_kill_two_clients_and_damage() {
    let home = Home::new();
    let inspect = || start(&mut home.landfall(["inspect", "place", "A9B4", "--cache", "cache"]));
    let finish = |child: Child| Outcome::from(child.wait_with_output().unwrap()).expect(0);
    let find = |name: &str| cached(&home).into_iter().find(|path| path.ends_with(name));
    kill_when(inspect(), || find(".client_portal.dat.partial").is_some());

    let pair = [inspect(), inspect()].map(finish);
    assert!(pair[0].stdout == pair[1].stdout && pair.iter().any(|outcome| outcome.stderr.is_empty()), "{pair:?}");

    let path = find("client_cell_1.dat").unwrap();
    let intact = fs::read(&path).unwrap();
    fs::write(&path, [&intact[..5000], &[!intact[5000]], &intact[5001..]].concat()).unwrap();
    assert_eq!(finish(inspect()).stdout, pair[0].stdout);
    assert!(fs::read(path).unwrap() == intact);
}

#[test]
fn a_bake_takes_the_world_that_would_be_played() {
    let home = Home::new();
    let mut bake = home.landfall(["bake", "--around", "A9B4", "--cache", "cache"]);
    let opened = Outcome::of(bake.env("LANDFALL_DATS", landfall_tests::sample_world())).expect(0).stderr;
    assert!(opened.contains("Opened the world in"), "{opened}");
}
