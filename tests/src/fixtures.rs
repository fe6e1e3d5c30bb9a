//! The small worlds under `tests/fixtures`.

use serde_json::Value;
use std::{
    fs,
    path::{Path, PathBuf},
};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests are a folder of the repository")
}

pub fn sample_world() -> PathBuf {
    repository().join("tests/fixtures/sample-world")
}

/// The sample world as community tools leave it.
pub fn edited_world() -> PathBuf {
    repository().join("tests/fixtures/sample-world-edited")
}

/// The sample world, with the records of people, doors and weapons.
pub fn peopled_world() -> PathBuf {
    repository().join("tests/fixtures/peopled-world")
}

/// The name and `/loc` text of each place of the sample world.
pub fn sample_places() -> Vec<(String, String)> {
    let places: Vec<Value> = serde_json::from_slice(&fs::read(sample_world().join("places.json")).unwrap()).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    places.iter().map(|place| (text(&place["name"]), text(&place["loc"]))).collect()
}

/// The `/loc` text of a place of the sample world, such as `town-square`.
pub fn sample_place(name: &str) -> String {
    sample_places().into_iter().find(|(known, _)| known == name).expect("the sample world has the place").1
}
