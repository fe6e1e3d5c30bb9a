//! The places that a world's folder names, as a list of `{"name", "loc"}`.

use std::path::Path;

use anyhow::Context;
use landfall_profiles::{Landmark, TextFile};
use landfall_space::Place;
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
    let rows: Vec<Row> = TextFile::read(path)?.json()?;
    rows.into_iter()
        .map(|Row { name, loc }| Ok(Landmark { place: loc.parse::<Place>().context(name.clone())?, name }))
        .collect()
}
