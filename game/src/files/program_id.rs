//! Tells one build of this program from another.

use std::{env, fs};
use xxhash_rust::xxh3::xxh3_64;

/// Differs for every build. Cached files are keyed by it, so that nobody has to remember to raise a version number
/// after changing a schema, the builder or the demo's generator.
pub(super) fn program_id() -> u64 {
    let file = env::current_exe().and_then(fs::metadata).and_then(|file| Ok((file.len(), file.modified()?))).ok();
    xxh3_64(format!("{} {file:?}", env!("CARGO_PKG_VERSION")).as_bytes())
}
