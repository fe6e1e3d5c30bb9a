//! The looks that are resident, as lists of rows in the table of meshes.
//!
//! Each [`Piece`] gets rows of its own there, so it is sorted and drawn like any mesh. Looks that have a piece in common
//! share its rows, and so its draw. A crowd's draws therefore follow the art that it wears, not its size.

use std::ops::Range;

use landfall_archive::{ArchivedLook, AssetId, MaterialFlags, Piece};
use landfall_world::SHOWN_MAX;
use rustc_hash::FxHashMap;

use super::meshes::{MeshSlot, Meshes};
use super::packed_lists::{ListId, PackedLists};

/// The largest crowd with no two dressed alike, and their items.
const LOOKS_EXPECTED: usize = SHOWN_MAX + SHOWN_MAX / 4;

/// A piece as bits, which can be hashed.
type PieceKey = [u64; size_of::<Piece>() / 8];

/// All that a frame reads of a piece of a visible object. It is two whole words, so that it is compared in registers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct PieceRow {
    pub slot: MeshSlot,
    /// The part is in the low eight bits.
    part_and_flags: u32,
}

impl PieceRow {
    const BLENDED: u32 = 1 << 8;
    const FIRST_OF_PART: u32 = 1 << 9;

    pub fn new(slot: MeshSlot, part: u8, is_blended: bool, is_first_of_part: bool) -> Self {
        let flag = |is_set: bool, flag: u32| u32::from(is_set) * flag;
        let flags = flag(is_blended, Self::BLENDED) | flag(is_first_of_part, Self::FIRST_OF_PART);
        Self { slot, part_and_flags: u32::from(part) | flags }
    }

    pub fn part(self) -> u8 {
        self.part_and_flags as u8
    }

    pub fn is_blended(self) -> bool {
        self.part_and_flags & Self::BLENDED != 0
    }

    pub fn is_first_of_part(self) -> bool {
        self.part_and_flags & Self::FIRST_OF_PART != 0
    }
}

/// All that a frame reads of the look of a visible object.
#[derive(Clone, Copy)]
pub(crate) struct Look<'a> {
    /// In order of their parts.
    pub pieces: &'a [PieceRow],
    /// The word of the colour table at which its list of palettes starts.
    pub colors: u32,
}

impl<'a> Look<'a> {
    /// The pieces of some of its parts. That is nearly always all of them, so the search starts at the ends.
    #[inline]
    pub fn pieces_of(self, parts: Range<u16>) -> &'a [PieceRow] {
        let is_wanted = |piece: &PieceRow| parts.contains(&piece.part().into());
        let rest = &self.pieces[self.pieces.iter().position(is_wanted).unwrap_or(self.pieces.len())..];
        &rest[..rest.iter().rposition(is_wanted).map_or(0, |last| last + 1)]
    }
}

#[derive(Clone, Copy)]
struct LookRow {
    id: AssetId,
    pieces: ListId,
    colors: u32,
}

pub(crate) struct Looks {
    /// By the number of the look.
    rows: Vec<Option<LookRow>>,
    lists: PackedLists<PieceRow>,
    /// Each piece's first row in the table of meshes.
    slots: FxHashMap<PieceKey, MeshSlot>,
    /// For each of those rows, its piece and how many times looks have it.
    users: FxHashMap<MeshSlot, (PieceKey, u32)>,
    count: usize,
    piece_count: usize,
    pieces_max: usize,
}

impl Default for Looks {
    fn default() -> Self {
        let (lists, slots, users, count, piece_count, pieces_max) = Default::default();
        Self { rows: Vec::with_capacity(LOOKS_EXPECTED), lists, slots, users, count, piece_count, pieces_max }
    }
}

impl Looks {
    #[inline]
    pub fn get(&self, id: AssetId) -> Option<Look<'_>> {
        let row = self.rows.get(id.look_number())?.filter(|row| row.id == id)?;
        Some(Look { pieces: self.lists.get(row.pieces), colors: row.colors })
    }

    /// The most pieces that any look has had.
    pub fn pieces_max(&self) -> usize {
        self.pieces_max
    }

    /// The pieces of the average look, rounded up.
    pub fn pieces_mean(&self) -> usize {
        self.piece_count.div_ceil(self.count.max(1))
    }

    /// The meshes of its pieces must be in `meshes` already, and stay until it is removed.
    pub(super) fn insert(&mut self, id: AssetId, look: &ArchivedLook, colors: u32, meshes: &mut Meshes) {
        let mut last_part = None;
        let row = |(piece, &part): (&Piece, &u8)| {
            let key = bytemuck::cast(*piece);
            let slot = *self.slots.entry(key).or_insert_with(|| meshes.add_piece(piece));
            self.users.entry(slot).or_insert((key, 0)).1 += 1;
            let is_blended = piece.material.flags.intersects(MaterialFlags::BLENDED);
            PieceRow::new(slot, part, is_blended, last_part.replace(part) != Some(part))
        };
        let pieces = self.lists.insert(look.pieces.iter().zip(look.parts.iter()).map(row));
        (self.count, self.piece_count) = (self.count + 1, self.piece_count + look.pieces.len());
        self.pieces_max = self.pieces_max.max(look.pieces.len());
        self.rows.resize(self.rows.len().max(id.look_number() + 1), None);
        self.rows[id.look_number()] = Some(LookRow { id, pieces, colors });
    }

    pub(super) fn remove(&mut self, id: AssetId, meshes: &mut Meshes) {
        let Some(row) = self.rows.get_mut(id.look_number()).and_then(|row| row.take_if(|row| row.id == id)) else {
            return;
        };
        let pieces = self.lists.get(row.pieces);
        (self.count, self.piece_count) = (self.count - 1, self.piece_count - pieces.len());
        for &PieceRow { slot, .. } in pieces {
            let (key, users) = self.users.get_mut(&slot).expect("a look's pieces stay until it is removed");
            *users -= 1;
            if *users == 0 {
                meshes.remove_piece(slot);
                self.slots.remove(key);
                self.users.remove(&slot);
            }
        }
        self.lists.remove(row.pieces);
    }
}
