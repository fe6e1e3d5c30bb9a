//! The hash table in which a batch finds out which of its items belong together.

use arrayvec::ArrayVec;

/// The most keys that it holds.
pub(super) const KEYS_MAX: usize = 4096;

/// A value for each key, numbered in the order in which the keys came. It is small enough for the stack.
pub(super) struct SmallMap<K, V> {
    entries: ArrayVec<(K, V), KEYS_MAX>,
    /// Probed linearly, and never more than half full. It holds the number of an entry plus one, or zero.
    places: [u16; 2 * KEYS_MAX],
}

impl<K: Copy + PartialEq, V: Default> SmallMap<K, V> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { entries: ArrayVec::new(), places: [0; 2 * KEYS_MAX] }
    }

    /// The number and the value of `key`, which is added if it is new. Only the low bits of `hash` count.
    ///
    /// # Panics
    /// If that makes more than [`KEYS_MAX`] keys.
    #[inline(always)]
    pub fn entry(&mut self, key: K, hash: usize) -> (u16, &mut V) {
        let mut place = hash % self.places.len();
        let number = loop {
            match self.places[place].checked_sub(1) {
                Some(number) if self.entries[usize::from(number)].0 == key => break number,
                Some(_) => place = (place + 1) % self.places.len(),
                None => {
                    self.entries.push((key, V::default()));
                    self.places[place] = self.entries.len() as u16;
                    break self.places[place] - 1;
                }
            }
        };
        (number, &mut self.entries[usize::from(number)].1)
    }

    pub fn as_slice(&self) -> &[(K, V)] {
        &self.entries
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.places.fill(0);
    }
}
