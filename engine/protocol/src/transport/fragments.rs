//! Cutting messages into fragments, and joining them again in order.

use std::collections::BTreeMap;

use crate::codec::{Codec, DecodeError, Result, counted_bytes, value};

pub const HEADER_BYTES: usize = 16;
/// What fills a packet, less the fragment's header.
pub const DATA_BYTES_MAX: usize = 448;

/// A megabyte or so. The longest messages of play have about 70 fragments.
const FRAGMENTS_IN_MESSAGE_MAX: u16 = 2048;
/// For messages that are incomplete, early or not yet collected. Arriving in a full town takes a fiftieth of it.
const HELD_BYTES_MAX: usize = 8 << 20;
/// What the maps may spend on one fragment, so that empty ones count too.
const OVERHEAD_BYTES: usize = 384;

layouts! {
    pub struct Fragment {
        /// Of its message.
        pub number: u32,
        let _ = value(0x8000_0000_u32);
        /// How many fragments the message has.
        pub count: u16,
        let size = value((HEADER_BYTES + data.len()) as u16);
        pub index: u16,
        /// The kind of message. It has no effect on the order of delivery.
        pub queue: u16,
        pub data: Vec<u8> as after_header(size),
    }
}

fn after_header(codec: &mut Codec, data: &mut Vec<u8>, size: u16) -> Result {
    counted_bytes(codec, data, usize::from(size).checked_sub(HEADER_BYTES).ok_or(DecodeError::EndsEarly)?)
}

impl Fragment {
    pub(crate) fn size(&self) -> usize {
        HEADER_BYTES + self.data.len()
    }
}

pub fn cut(message: &[u8], number: u32, queue: u16) -> impl Iterator<Item = Fragment> {
    let pieces = message.chunks(DATA_BYTES_MAX);
    let count = u16::try_from(pieces.len()).unwrap_or(u16::MAX);
    (0..count).zip(pieces).map(move |(index, data)| Fragment { number, count, index, queue, data: data.to_vec() })
}

/// Fragments go in, in any order. Whole messages come out, in order of number.
pub struct Joiner {
    next_number: u32,
    messages: BTreeMap<u32, Pieces>,
    held_bytes: usize,
}

struct Pieces {
    count: u16,
    by_index: BTreeMap<u16, Vec<u8>>,
}

impl Joiner {
    pub fn new(first_number: u32) -> Self {
        Self { next_number: first_number, messages: BTreeMap::new(), held_bytes: 0 }
    }

    /// Returns false if the fragment cannot be kept. No message from its own onwards can then come out.
    #[must_use]
    pub fn add(&mut self, Fragment { number, count, index, data, .. }: Fragment) -> bool {
        if number < self.next_number {
            return true;
        }
        let held_bytes = self.held_bytes + OVERHEAD_BYTES + data.len();
        if index >= count || count > FRAGMENTS_IN_MESSAGE_MAX || held_bytes > HELD_BYTES_MAX {
            return false;
        }
        let pieces = self.messages.entry(number).or_insert(Pieces { count, by_index: BTreeMap::new() });
        if pieces.count == count && !pieces.by_index.contains_key(&index) {
            pieces.by_index.insert(index, data);
            self.held_bytes = held_bytes;
        }
        pieces.count == count
    }

    pub fn next_message(&mut self) -> Option<Vec<u8>> {
        let first = self.messages.first_entry()?;
        if *first.key() != self.next_number || first.get().by_index.len() < first.get().count.into() {
            return None;
        }
        let pieces: Vec<_> = first.remove().by_index.into_values().collect();
        let message = pieces.concat();
        self.held_bytes -= pieces.len() * OVERHEAD_BYTES + message.len();
        self.next_number = self.next_number.wrapping_add(1);
        Some(message)
    }
}
