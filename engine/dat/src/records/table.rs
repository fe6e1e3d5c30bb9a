//! Values by key.

use crate::codec::{Codec, Layout, Result};

/// Values by key, kept in their stored order. Keys may be sparse and unsorted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table<K, V> {
    entries: Vec<(K, V)>,
    /// The indices of `entries` in order of key. Empty in the usual case, where they are in order already.
    order: Vec<u32>,
}

impl<K: Copy + Ord, V> Table<K, V> {
    pub fn get(&self, key: K) -> Option<&V> {
        let index = if self.order.is_empty() {
            self.entries.binary_search_by_key(&key, |entry| entry.0).ok()?
        } else {
            self.order[self.order.binary_search_by_key(&key, |&index| self.entries[index as usize].0).ok()?] as usize
        };
        Some(&self.entries[index].1)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (K, &V)> {
        self.entries.iter().map(|(key, value)| (*key, value))
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &V> {
        self.entries.iter().map(|(_, value)| value)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    fn index(&mut self) {
        if !self.entries.is_sorted_by_key(|entry| entry.0) {
            self.order = (0..self.entries.len() as u32).collect();
            self.order.sort_by_key(|&index| self.entries[index as usize].0);
        }
    }

    /// Lays out `count` entries, leaving each value to `layout_value`.
    pub(crate) fn layout_with<C: Codec>(
        &mut self,
        codec: &mut C,
        count: usize,
        mut layout_value: impl FnMut(&mut V, &mut C) -> Result,
    ) -> Result
    where
        K: Layout,
        V: Default,
    {
        codec.size(&mut self.entries, count)?;
        for (key, value) in &mut self.entries {
            codec.field(key)?;
            layout_value(value, codec)?;
        }
        self.index();
        Ok(())
    }
}

impl<K: Copy + Ord, V> FromIterator<(K, V)> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut table = Self { entries: entries.into_iter().collect(), order: Vec::new() };
        table.index();
        table
    }
}

/// Keys the values from zero upwards.
impl<K: Copy + Ord + From<u16>, V> From<Vec<V>> for Table<K, V> {
    fn from(values: Vec<V>) -> Self {
        let key = |index| u16::try_from(index).expect("a table keyed by position holds at most 65,536 values").into();
        values.into_iter().enumerate().map(|(index, value)| (key(index), value)).collect()
    }
}

/// A `u32` count, then each key with its value.
impl<K: Layout + Copy + Ord, V: Layout> Layout for Table<K, V> {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        let count = codec.count::<u32>(self.len())?;
        self.layout_with(codec, count, V::layout)
    }
}
