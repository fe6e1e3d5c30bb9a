//! Small offscreen pictures of the sample world, against those in `tests/fixtures/pictures`.
//!
//! After a change that is meant to show, run these with `LANDFALL_UPDATE_PICTURES=1` and look at what was written.

use landfall_tests::{Home, Outcome, repository, route_text};
use std::{
    env,
    fs::{self, File},
    io::BufReader,
    path::{Path, PathBuf},
};

/// Between them they show blended terrain and roads, water, the test cards, shadows, a room from outside and inside,
/// and lamps in a dungeon.
const VIEWS: [(&str, &str); 5] = [
    ("square", "0xA9B40025 [97 97 74.196] 1 0 0 0"),
    ("test-cards", "0xA9B4001A [72 44] 1 0 0 0"),
    ("looking-in", "0xA9B40016 [60.5 121.5] 1 0 0 0"),
    ("looking-out", "0xA9B40101 [60 130.5 74.216] 0 0 0 1"),
    ("dungeon", "0x01D90105 [50 0 0.005] 0 0 0 1"),
];

/// Adapters filter textures and cover edges differently. So a pixel counts as changed only when a channel is this far
/// off, and a few may be.
const CHANNEL_TOLERANCE: u8 = 32;
const CHANGED_SHARE_MAX: f64 = 0.01;
/// Of 255, over all channels. This is what catches a change of light.
const MEAN_DIFFERENCE_MAX: f64 = 2.5;

fn stored(name: &str) -> PathBuf {
    repository().join(format!("tests/fixtures/pictures/{name}.png"))
}

/// Red, green and blue.
fn read(path: &Path) -> Vec<[u8; 3]> {
    let file = File::open(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let mut reader = png::Decoder::new(BufReader::new(file)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let channels = reader.next_frame(&mut bytes).unwrap().color_type.samples();
    bytes.chunks(channels).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect()
}

/// How two pictures differ, if by more than adapters do.
fn mismatch(ours: &[[u8; 3]], theirs: &[[u8; 3]]) -> Option<String> {
    assert_eq!(ours.len(), theirs.len(), "the pictures' sizes differ");
    let differences = ours.iter().zip(theirs).map(|(a, b)| [0, 1, 2].map(|channel| a[channel].abs_diff(b[channel])));
    let changed = differences
        .clone()
        .filter(|differences| differences.iter().any(|&difference| difference > CHANNEL_TOLERANCE))
        .count();
    let (share, mean) = (changed as f64 / ours.len() as f64, differences.flatten().map(f64::from).sum::<f64>());
    let mean = mean / (3 * ours.len()) as f64;
    (share > CHANGED_SHARE_MAX || mean > MEAN_DIFFERENCE_MAX)
        .then(|| format!("{:.1}% of pixels changed, and channels by {mean:.1} on average", 100.0 * share))
}

/// Takes every view, and returns each one's name and file.
fn take_screenshots(home: &Home, backend: Option<&str>, workers: &str) -> [(&'static str, PathBuf); VIEWS.len()] {
    let steps = VIEWS
        .map(|(name, place)| [format!("do = 'teleport', to = '{place}'"), format!("do = 'shot', name = '{name}'")]);
    let mut command = home.run(&route_text(&steps.iter().flatten().map(String::as_str).collect::<Vec<_>>()));
    command
        .args(["--gpu", "auto", "--size", "256x144", "--workers", workers])
        .envs(backend.map(|backend| ("WGPU_BACKEND", backend)));
    Outcome::of(&mut command).expect(0);
    VIEWS.map(|(name, _)| (name, home.path().join(format!("out/{name}.png"))))
}

fn expect_the_stored_pictures(shots: &[(&str, PathBuf)], label: &str) {
    let mut failures = Vec::new();
    for (name, shot) in shots {
        if let Some(how) = mismatch(&read(shot), &read(&stored(name))) {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{label}.png"));
            fs::copy(shot, &kept).unwrap();
            failures.push(format!("{name}: {how}; see {}", kept.display()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_sample_world_looks_as_it_should() {
    let home = Home::new();
    let shots = take_screenshots(&home, None, "1");
    if env::var_os("LANDFALL_UPDATE_PICTURES").is_some() {
        shots.iter().for_each(|(name, shot)| _ = fs::copy(shot, stored(name)).unwrap());
    }
    expect_the_stored_pictures(&shots, "default");
}

#[test]
fn every_pixel_is_the_same_for_any_number_of_workers() {
    let home = Home::new();
    let [alone, shared] = ["0", "5"].map(|workers| take_screenshots(&home, None, workers).map(|(_, shot)| read(&shot)));
    for (((name, _), alone), shared) in VIEWS.iter().zip(alone).zip(shared) {
        assert!(alone == shared, "{name} differs");
    }
}

/// OpenGL takes the plain path, with one call for each draw.
#[test]
#[cfg(target_os = "linux")]
fn it_looks_the_same_under_opengl() {
    let home = Home::new();
    let shots = take_screenshots(&home, Some("gl"), "1");
    assert!(home.report().to_string().contains("(gl)"), "the report names another adapter");
    expect_the_stored_pictures(&shots, "gl");
}

#[test]
fn the_tolerance_lets_no_real_change_through() {
    for (name, _) in VIEWS {
        let picture = read(&stored(name));
        let dimmed: Vec<_> = picture.iter().map(|pixel| pixel.map(|channel| channel - channel / 10)).collect();
        let mut blotted = picture.clone();
        blotted[..picture.len() / 50].fill([255, 0, 255]);
        assert!(mismatch(&picture, &dimmed).is_some() && mismatch(&picture, &blotted).is_some(), "{name}");
    }
}
