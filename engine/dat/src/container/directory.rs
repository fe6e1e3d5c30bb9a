//! The B-tree of ids. A node is read when a search first passes through it, and kept.

use super::chain::Blocks;
use crate::Damage;
use crate::codec::{Codec, Decoder, Layout};
use std::{collections::HashSet, sync::OnceLock};

pub const ENTRIES_MAX: usize = 61;
pub const NODE_BYTES: usize = 4 * (ENTRIES_MAX + 1) + 4 + 24 * ENTRIES_MAX;
/// The game's files have four levels, and even nodes of one entry would fill the largest file before this many.
const DEPTH_MAX: usize = 32;
/// What one community tool leaves in the child slots of a leaf, where the game has zero.
const UNINITIALISED: u32 = 0xCDCD_CDCD;
pub const COMPRESSED: u16 = 0x1;

/// Where a record lies in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub id: u32,
    pub(super) flags: u16,
    pub(super) offset: u32,
    pub(super) stored_size: u32,
}

impl Entry {
    pub fn is_compressed(&self) -> bool {
        self.flags & COMPRESSED != 0
    }

    /// The offset of the record's first block.
    pub fn offset(&self) -> u32 {
        self.offset
    }
}

impl Layout for Entry {
    fn layout(&mut self, codec: &mut impl Codec) -> Result<(), Damage> {
        // These change nothing about a record. Writing fixed values keeps files reproducible.
        let (mut version, mut time, mut iteration) = (2_u16, 0_u32, 1_u32);
        fields!(codec: self.flags, version, self.id, self.offset, self.stored_size, time, iteration);
        Ok(())
    }
}

/// Every entry that a file's directory can still reach.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    /// In order of id.
    pub entries: Vec<Entry>,
    /// The nodes that could not be read, by offset. The entries in and below them are lost.
    pub lost: Vec<(u32, Damage)>,
}

#[derive(Debug)]
pub struct Node {
    entries: Box<[Entry]>,
    /// One more than the entries, or none in a leaf.
    children: Box<[Child]>,
}

#[derive(Debug)]
pub struct Child {
    offset: u32,
    node: OnceLock<Node>,
}

impl Child {
    pub fn new(offset: u32) -> Self {
        Self { offset, node: OnceLock::new() }
    }

    pub fn node(&self, blocks: &Blocks) -> Result<&Node, Damage> {
        if let Some(node) = self.node.get() {
            return Ok(node);
        }
        // Two threads may both read the node. That is cheaper than making one wait for the other's disk.
        let node = Node::read(blocks, self.offset)?;
        Ok(self.node.get_or_init(|| node))
    }

    pub fn find(&self, blocks: &Blocks, id: u32) -> Result<Option<Entry>, Damage> {
        let mut next = self;
        for _ in 0..DEPTH_MAX {
            let node = next.node(blocks)?;
            match node.entries.binary_search_by_key(&id, |entry| entry.id) {
                Ok(index) => return Ok(Some(node.entries[index])),
                Err(_) if node.children.is_empty() => return Ok(None),
                Err(index) => next = &node.children[index],
            }
        }
        Err(Damage::BrokenDirectory)
    }

    pub fn list(&self, blocks: &Blocks) -> Listing {
        let mut listing = Listing::default();
        self.visit(blocks, 1, &mut HashSet::new(), &mut listing);
        listing
    }

    fn visit(&self, blocks: &Blocks, depth: usize, seen: &mut HashSet<u32>, listing: &mut Listing) {
        // Each node of an intact file has blocks of its own, which bounds how many there can be.
        let is_plausible = depth <= DEPTH_MAX && seen.len() as u64 <= blocks.file_len() / NODE_BYTES as u64;
        let node =
            if is_plausible && seen.insert(self.offset) { self.node(blocks) } else { Err(Damage::BrokenDirectory) };
        match node {
            Ok(node) if node.children.is_empty() => listing.entries.extend(&node.entries),
            Ok(node) => {
                for (index, child) in node.children.iter().enumerate() {
                    child.visit(blocks, depth + 1, seen, listing);
                    listing.entries.extend(node.entries.get(index));
                }
            }
            Err(damage) => listing.lost.push((self.offset, damage)),
        }
    }
}

impl Node {
    fn read(blocks: &Blocks, offset: u32) -> Result<Self, Damage> {
        let bytes = blocks.read_chain(offset, NODE_BYTES)?;
        let (mut children, mut entries) = ([0; ENTRIES_MAX + 1], Vec::new());
        layout_node(&mut children, &mut entries, &mut Decoder::new(&bytes))?;
        let used = if matches!(children[0], 0 | UNINITIALISED) { 0 } else { entries.len() + 1 };
        Ok(Self { entries: entries.into(), children: children[..used].iter().copied().map(Child::new).collect() })
    }
}

/// Every child slot, then the entries that are in use. The other slots hold junk.
pub fn layout_node(
    children: &mut [u32; ENTRIES_MAX + 1],
    entries: &mut Vec<Entry>,
    codec: &mut impl Codec,
) -> Result<(), Damage> {
    u32::layout_slice(children, codec)?;
    match codec.count::<u32>(entries.len())? {
        count @ ..=ENTRIES_MAX => codec.items(entries, count),
        _ => Err(Damage::BrokenDirectory),
    }
}
