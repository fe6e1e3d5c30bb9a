//! The secrets that are mixed into checksums, one for each packet.

use std::collections::VecDeque;

/// How far ahead of the last key a packet's own is looked for, and how many that were passed over are kept.
pub const SEARCH_KEYS: usize = 1024;

const BATCH: usize = 256;

/// Bob Jenkins's ISAAC generator, but seeded through its three counters, and with each batch handed out backwards.
pub struct KeyStream {
    memory: Box<[u32; BATCH]>,
    a: u32,
    b: u32,
    c: u32,
    batch: Vec<u32>,
}

/// Left by a positive amount, and right by a negative one.
fn shift(word: u32, by: i32) -> u32 {
    if by > 0 { word << by } else { word >> -by }
}

fn mix(words: &mut [u32; 8]) {
    for (i, by) in [11, -2, 8, -16, 10, -4, 8, -9].into_iter().enumerate() {
        words[i] ^= shift(words[(i + 1) % 8], by);
        words[(i + 3) % 8] = words[(i + 3) % 8].wrapping_add(words[i]);
        words[(i + 1) % 8] = words[(i + 1) % 8].wrapping_add(words[(i + 2) % 8]);
    }
}

impl KeyStream {
    pub fn new(seed: u32) -> Self {
        let (mut words, mut memory) = ([0x9E37_79B9; 8], Box::new([0; BATCH]));
        (0..4).for_each(|_| mix(&mut words));
        for _ in 0..2 {
            for group in memory.as_chunks_mut::<8>().0 {
                words = std::array::from_fn(|i| words[i].wrapping_add(group[i]));
                mix(&mut words);
                *group = words;
            }
        }
        Self { memory, a: seed, b: seed, c: seed, batch: Vec::with_capacity(BATCH) }
    }

    pub fn next_key(&mut self) -> u32 {
        loop {
            match self.batch.pop() {
                Some(key) => return key,
                None => self.make_batch(),
            }
        }
    }

    fn make_batch(&mut self) {
        let Self { memory, a, b, c, batch } = self;
        *c = c.wrapping_add(1);
        *b = b.wrapping_add(*c);
        for i in 0..BATCH {
            let x = memory[i];
            *a = (*a ^ shift(*a, [13, -6, 2, -16][i % 4])).wrapping_add(memory[(i + BATCH / 2) % BATCH]);
            memory[i] = memory[(x >> 2) as usize % BATCH].wrapping_add(*a).wrapping_add(*b);
            *b = memory[(memory[i] >> 10) as usize % BATCH].wrapping_add(x);
            batch.push(*b);
        }
    }
}

/// The keys that the other end may still use.
///
/// A key does not follow from a packet's number, because some packets take a number but no key.
pub struct UnusedKeys {
    stream: KeyStream,
    /// Those that were passed over, then the next [`SEARCH_KEYS`].
    keys: VecDeque<u32>,
}

impl UnusedKeys {
    pub fn new(seed: u32) -> Self {
        let mut stream = KeyStream::new(seed);
        Self { keys: (0..SEARCH_KEYS).map(|_| stream.next_key()).collect(), stream }
    }

    /// Uses up `key`. If it is not one of them, returns false and changes nothing.
    pub fn take(&mut self, key: u32) -> bool {
        let Some(index) = self.keys.iter().position(|&unused| unused == key) else { return false };
        self.keys.remove(index);
        while self.keys.len() < index + SEARCH_KEYS {
            self.keys.push_back(self.stream.next_key());
        }
        self.keys.drain(..self.keys.len().saturating_sub(2 * SEARCH_KEYS));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_found_once_within_the_search_and_never_beyond() {
        let mut stream = KeyStream::new(5);
        let keys: Vec<_> = (0..5 * SEARCH_KEYS).map(|_| stream.next_key()).collect();
        let mut unused = UnusedKeys::new(5);
        assert!(!unused.take(keys[SEARCH_KEYS]));
        assert!(unused.take(keys[SEARCH_KEYS - 1]) && unused.take(keys[0]) && !unused.take(keys[0]));
        for lap in 2..5 {
            assert!(unused.take(keys[lap * SEARCH_KEYS - 1]));
            assert!(unused.keys.len() <= 2 * SEARCH_KEYS);
        }
        assert!(!unused.take(keys[1]) && unused.take(keys[3 * SEARCH_KEYS]));
    }
}
