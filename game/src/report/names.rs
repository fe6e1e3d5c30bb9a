//! Texts as small numbers, so that a frame's record is plain data.

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::Index;
use xxhash_rust::xxh3::xxh3_64;

/// Stands for a text in [`Names`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Name(u32);

/// Texts, numbered by their hashes: replays must agree on the numbers, and need not meet the texts in one order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Names(FxHashMap<u32, String>);

impl Names {
    pub fn of(&mut self, text: &str) -> Name {
        let mut number = xxh3_64(text.as_bytes()) as u32;
        while self.0.entry(number).or_insert_with(|| text.to_owned()) != text {
            number = number.wrapping_add(1);
        }
        Name(number)
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }
}

impl Index<Name> for Names {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        &self.0[&name.0]
    }
}
