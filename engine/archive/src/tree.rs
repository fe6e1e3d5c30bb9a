//! A tree of boxes with sixteen children to a node, so that one vector test decides a whole level.
//!
//! It is complete and stored in level order, like a binary heap: lane `l` of node `n` bounds child `16 n + l + 1`.
//! Children beyond the nodes are items. With no links in it, a damaged tree can give wrong answers but cannot loop.
//!
//! ```text
//! children: | root | inner nodes | leaves | unused | items, sixteen to a leaf |
//! ```

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use landfall_space::Aabb;
use rkyv::{Archive, Deserialize, Serialize};

use crate::{Column, Damage, LANES};

/// The levels of nodes that a query has room for. They hold a million items.
pub const TREE_DEPTH_MAX: usize = 5;

/// Sixteen boxes, by axis. An unused lane is [`Aabb::EMPTY`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BoxPack {
    /// The minima, then the maxima.
    pub sides: [[[f32; LANES]; 3]; 2],
}

impl BoxPack {
    const EMPTY: Self = Self { sides: [[[f32::INFINITY; LANES]; 3], [[f32::NEG_INFINITY; LANES]; 3]] };

    fn set(&mut self, lane: usize, bounds: Aabb) {
        for (side, corner) in self.sides.iter_mut().zip([bounds.min, bounds.max]) {
            side.iter_mut().zip(corner.to_array()).for_each(|(lanes, number)| lanes[lane] = number);
        }
    }
}

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Tree {
    pub nodes: Column<BoxPack>,
    /// For each item, its row in the column that the tree indexes.
    rows: Column<u32>,
}

impl Tree {
    /// Takes each item's row and bounds.
    pub(crate) fn new(items: impl IntoIterator<Item = (u32, Aabb)>) -> Self {
        let mut items: Vec<_> = items.into_iter().collect();
        let nodes = Column(vec![BoxPack::EMPTY; node_count(items.len())]);
        let mut tree = Self { nodes, rows: Column(vec![0; items.len()]) };
        if !items.is_empty() {
            tree.fill(0, 0..LANES, &mut items);
        }
        tree
    }

    /// Shares `items` out among some lanes of a node, by halving both along the axis on which the items spread most.
    fn fill(&mut self, node: usize, lanes: std::ops::Range<usize>, items: &mut [(u32, Aabb)]) {
        let first_child = node * LANES + 1;
        if items.is_empty() {
            return;
        }
        if lanes.len() == 1 {
            let child = first_child + lanes.start;
            self.nodes[node].set(lanes.start, items.iter().map(|item| item.1).fold(Aabb::EMPTY, Aabb::union));
            match child.checked_sub(first_item(self.rows.len())) {
                Some(item) => self.rows[item] = items[0].0,
                None => self.fill(child, 0..LANES, items),
            }
            return;
        }
        let middle = lanes.start.midpoint(lanes.end);
        let count = (lanes.start..middle).map(|lane| self.items_under(first_child + lane)).sum();
        if count < items.len() {
            let spread: Vec3 = Aabb::from_points(items.iter().map(|item| item.1.center())).half_extents();
            let key = |item: &(u32, Aabb)| item.1.center()[spread.max_position()];
            items.select_nth_unstable_by(count, |a, b| key(a).total_cmp(&key(b)).then(a.0.cmp(&b.0)));
        }
        let (low, high) = items.split_at_mut(count);
        self.fill(node, lanes.start..middle, low);
        self.fill(node, middle..lanes.end, high);
    }

    fn items_under(&self, child: usize) -> usize {
        let items = first_item(self.rows.len())..first_item(self.rows.len()) + self.rows.len();
        let (mut level, mut count) = (child..child + 1, 0);
        while level.start < items.end {
            count += level.end.min(items.end).saturating_sub(level.start.max(items.start));
            level = level.start * LANES + 1..level.end * LANES + 1;
        }
        count
    }
}

fn inner_count(items: usize) -> usize {
    items.div_ceil(LANES).saturating_sub(1).div_ceil(LANES - 1)
}

fn node_count(items: usize) -> usize {
    inner_count(items) + items.div_ceil(LANES)
}

fn first_item(items: usize) -> usize {
    inner_count(items) * LANES + 1
}

impl ArchivedTree {
    /// The row that a child stands for, if it is an item.
    #[inline]
    pub fn row(&self, child: usize) -> Option<u32> {
        let first_item = (self.nodes.len() - self.rows.len().div_ceil(LANES)) * LANES + 1;
        self.rows.get(child.checked_sub(first_item)?).copied()
    }

    pub(crate) fn check(&self, row_count: usize) -> Result<(), Damage> {
        let items = self.rows.len();
        let is_shaped = items <= LANES.pow(TREE_DEPTH_MAX as u32) && self.nodes.len() == node_count(items);
        Damage::unless(is_shaped && self.rows.iter().max().is_none_or(|&row| (row as usize) < row_count), "tree's rows")
    }
}
