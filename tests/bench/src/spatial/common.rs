//! What all the spatial cases share.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::time::Duration;

use crate::harness::Pace;

pub const PACE: Pace = Pace { turns: 7, runs_per_turn: 5, pause: Duration::ZERO };

/// A hash of a result, by which both sides are shown to agree.
pub fn digest(result: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(result)
}
