//! The places that a world's folder names, as a list of `{"name", "loc"}`.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use landfall_profiles::Landmark;
use landfall_profiles::limits::FILE_BYTES_MAX;
use serde::Deserialize;

#[derive(Deserialize)]
struct Row {
    name: String,
    loc: String,
}

/// A faulty list is named and ignored, since the world is playable without it.
pub(super) fn places(folder: &Path) -> Vec<Landmark> {
    let path = folder.join("places.json");
    let listed = if path.is_file() { read(&path) } else { Ok(Vec::new()) };
    listed.inspect_err(|error| log::warn!("{} is ignored: {error:#}", path.display())).unwrap_or_default()
}

fn read(path: &Path) -> anyhow::Result<Vec<Landmark>> {
    ensure!(fs::metadata(path)?.len() <= FILE_BYTES_MAX, "it is larger than 1 MiB");
    let rows: Vec<Row> = serde_json::from_str(fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?;
    rows.into_iter().map(|Row { name, loc }| Ok(Landmark { place: loc.parse().context(name.clone())?, name })).collect()
}
