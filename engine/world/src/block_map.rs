//! A map from landblock to value, indexed directly by the id.

use landfall_space::{BlockId, Radii};

const VACANT: u16 = u16::MAX;

/// Looks a block up in two loads and iterates densely. Removal moves the last row, so the order of rows depends only
/// on the sequence of insertions and removals.
pub struct BlockMap<T> {
    row_of: Box<[u16]>,
    rows: Vec<(BlockId, T)>,
}

impl<T> Default for BlockMap<T> {
    fn default() -> Self {
        Self { row_of: vec![VACANT; 1 << 16].into(), rows: Vec::new() }
    }
}

impl<T> BlockMap<T> {
    /// A map with room for the largest window and a margin of two, so that no step has to move all its rows. Room that
    /// is never used costs only address space.
    pub fn for_window() -> Self {
        let side = 2 * (Radii::FAR_MAX as usize + 2) + 1;
        Self { rows: Vec::with_capacity(side * side), ..Self::default() }
    }

    /// The block's place in [`Self::iter`], until the next removal.
    pub fn row(&self, block: BlockId) -> Option<usize> {
        let row = self.row_of[usize::from(block.raw())];
        (row != VACANT).then_some(usize::from(row))
    }

    pub fn contains(&self, block: BlockId) -> bool {
        self.row(block).is_some()
    }

    pub fn get(&self, block: BlockId) -> Option<&T> {
        self.row(block).map(|row| &self.rows[row].1)
    }

    pub fn get_mut(&mut self, block: BlockId) -> Option<&mut T> {
        self.row(block).map(|row| &mut self.rows[row].1)
    }

    pub fn get_or_insert_with(&mut self, block: BlockId, value: impl FnOnce() -> T) -> &mut T {
        let row = self.row(block).unwrap_or_else(|| self.push(block, value()));
        &mut self.rows[row].1
    }

    pub fn insert(&mut self, block: BlockId, value: T) -> Option<T> {
        if let Some(held) = self.get_mut(block) {
            return Some(std::mem::replace(held, value));
        }
        self.push(block, value);
        None
    }

    fn push(&mut self, block: BlockId, value: T) -> usize {
        let row = self.rows.len();
        self.row_of[usize::from(block.raw())] = row as u16;
        self.rows.push((block, value));
        row
    }

    pub fn remove(&mut self, block: BlockId) -> Option<T> {
        let row = self.row(block)?;
        let (_, value) = self.rows.swap_remove(row);
        if let Some((moved, _)) = self.rows.get(row) {
            self.row_of[usize::from(moved.raw())] = row as u16;
        }
        self.row_of[usize::from(block.raw())] = VACANT;
        Some(value)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn at(&self, row: usize) -> Option<(BlockId, &T)> {
        self.rows.get(row).map(|(block, value)| (*block, value))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (BlockId, &T)> {
        self.rows.iter().map(|(block, value)| (*block, value))
    }

    /// The rows of [`Self::iter`]. The blocks must stay as they are.
    pub(crate) fn rows_mut(&mut self) -> &mut [(BlockId, T)] {
        &mut self.rows
    }

    pub(crate) fn rows(&self) -> &[(BlockId, T)] {
        &self.rows
    }

    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (BlockId, &mut T)> {
        self.rows.iter_mut().map(|(block, value)| (*block, value))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn agrees_with_a_tree_map() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut map, mut expected) = (BlockMap::default(), BTreeMap::new());
        for value in 0..2000 {
            let block = BlockId::new(rng.u8(250..255), rng.u8(0..5)).unwrap();
            if rng.bool() {
                assert_eq!(map.insert(block, value), expected.insert(block, value));
            } else {
                assert_eq!(map.remove(block), expected.remove(&block));
            }
            assert_eq!(map.iter().map(|(block, value)| (block, *value)).collect::<BTreeMap<_, _>>(), expected);
        }
    }
}
