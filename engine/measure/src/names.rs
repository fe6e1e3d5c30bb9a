//! Interned strings, so that a frame's record holds only numbers.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::Index;
use xxhash_rust::xxh3::xxh3_64;

/// A string in [`Names`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name(u32);

/// Strings, numbered by their hashes so that all processes give a string the same number, whenever they meet it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Names(FxHashMap<u32, String>);

impl Names {
    pub fn intern(&mut self, text: &str) -> Name {
        let mut number = xxh3_64(text.as_bytes()) as u32;
        while self.0.entry(number).or_insert_with(|| text.to_owned()) != text {
            number = number.wrapping_add(1);
        }
        Name(number)
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }
}

impl Index<Name> for Names {
    type Output = str;

    /// A name that was never interned, such as the default one, is the empty string.
    fn index(&self, name: Name) -> &str {
        self.0.get(&name.0).map_or("", String::as_str)
    }
}
