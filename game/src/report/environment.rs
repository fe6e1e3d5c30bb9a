//! What was run, and on what.

use crate::files::WorldFiles;
use landfall_measure::Machine;
use landfall_runtime::EngineView;
use serde::{Deserialize, Serialize};
use std::fmt;
use xxhash_rust::xxh3::xxh3_64;

/// It names no folder and no person, since players send it with their traces.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    pub version: String,
    /// `release` or `debug`.
    pub build: String,
    #[serde(flatten)]
    pub machine: Machine,
    pub adapter: String,
    /// `demo`, or a hash of the DATs' sizes and iterations, which any copy of them shares.
    pub world: String,
    pub near: u32,
    pub far: u32,
    /// Of the picture, in pixels.
    pub size: [u32; 2],
}

impl Environment {
    pub fn new(files: &WorldFiles, engine: EngineView, size: [u32; 2]) -> Self {
        let radii = engine.streaming().settings().radii;
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            build: if cfg!(debug_assertions) { "debug" } else { "release" }.to_owned(),
            machine: Machine::this(),
            adapter: engine.adapter_name(),
            world: world_name(files),
            near: radii.near,
            far: radii.far,
            size,
        }
    }
}

fn world_name(files: &WorldFiles) -> String {
    if files.is_demo() {
        return "demo".to_owned();
    }
    let parts = files.dats().files().flat_map(|file| {
        [file.path().metadata().map_or(0, |file| file.len()), file.iteration().unwrap_or(0) as u64]
            .map(u64::to_le_bytes)
    });
    format!("DATs {:08X}", xxh3_64(Vec::from_iter(parts).as_flattened()) as u32)
}

impl fmt::Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { version, build, machine, adapter, world, near, far, size: [width, height] } = self;
        write!(f, "Landfall {version} ({build}) on {machine}; {adapter}, {width}x{height}; ")?;
        write!(f, "world {world}, Near {near}, Far {far}")
    }
}
