//! The looks that are resident, as lists of rows in the table of meshes.
//!
//! Each [`Piece`] gets rows of its own there, so it is sorted and drawn like any mesh. Looks that have a piece in common
//! share its rows, and so its draw. A crowd's draws therefore follow the art that it wears, not its size.

use landfall_archive::{ArchivedLook, Asset, AssetId, Blob, MaterialFlags, Piece};
use landfall_world::AssetMap;
use rustc_hash::FxHashMap;

use super::meshes::{MeshSlot, Meshes};

/// A piece as bits, which can be hashed.
type PieceKey = [u64; size_of::<Piece>() / 8];

/// All that a frame reads of a piece of a visible object.
#[derive(Clone, Copy)]
pub(crate) struct PieceRow {
    pub slot: MeshSlot,
    pub part: u8,
    pub is_blended: bool,
    pub is_first_of_part: bool,
}

pub(crate) struct LookRow {
    /// In order of their parts.
    pub pieces: Box<[PieceRow]>,
    /// The word of the colour table at which its list of palettes starts.
    pub colors: u32,
    archive: Blob<Asset>,
}

impl LookRow {
    /// Brings its pieces into the cache, by reading one in each cache line.
    #[inline]
    pub fn prefetch(&self) {
        const PIECES_PER_LINE: usize = 64 / size_of::<PieceRow>();
        let read = self.pieces.iter().step_by(PIECES_PER_LINE).chain(self.pieces.last());
        std::hint::black_box(read.fold(0, |all, piece| all ^ piece.part));
    }
}

pub(crate) struct Looks {
    rows: AssetMap<LookRow>,
    /// Each piece's first row, and how many times looks have it.
    pieces: FxHashMap<PieceKey, (MeshSlot, u32)>,
    count: usize,
    piece_count: usize,
    pieces_max: usize,
}

impl Default for Looks {
    fn default() -> Self {
        let (pieces, count, piece_count, pieces_max) = Default::default();
        Self { rows: AssetMap::with_capacity(0), pieces, count, piece_count, pieces_max }
    }
}

impl Looks {
    #[inline]
    pub fn get(&self, id: AssetId) -> Option<&LookRow> {
        self.rows.get(id)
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
    pub(super) fn insert(
        &mut self,
        id: AssetId,
        archive: &Blob<Asset>,
        look: &ArchivedLook,
        colors: u32,
        meshes: &mut Meshes,
    ) {
        let mut last_part = None;
        let row = |(piece, &part): (&Piece, &u8)| {
            let (slot, users) =
                self.pieces.entry(bytemuck::cast(*piece)).or_insert_with(|| (meshes.add_piece(piece), 0));
            *users += 1;
            let is_blended = piece.material.flags.intersects(MaterialFlags::BLENDED);
            PieceRow { slot: *slot, part, is_blended, is_first_of_part: last_part.replace(part) != Some(part) }
        };
        let pieces: Box<[_]> = look.pieces.iter().zip(look.parts.iter()).map(row).collect();
        (self.count, self.piece_count) = (self.count + 1, self.piece_count + pieces.len());
        self.pieces_max = self.pieces_max.max(pieces.len());
        self.rows.shard_mut(id).insert(id, LookRow { pieces, colors, archive: archive.clone() });
    }

    pub(super) fn remove(&mut self, id: AssetId, meshes: &mut Meshes) {
        let Some(row) = self.rows.shard_mut(id).remove(&id) else { return };
        (self.count, self.piece_count) = (self.count - 1, self.piece_count - row.pieces.len());
        for key in row
            .archive
            .look()
            .iter()
            .flat_map(|look| look.pieces.iter())
            .map(|&piece| bytemuck::cast::<_, PieceKey>(piece))
        {
            let (slot, users) = self.pieces.get_mut(&key).expect("a look's pieces stay until it is removed");
            *users -= 1;
            if *users == 0 {
                meshes.remove_piece(*slot);
                self.pieces.remove(&key);
            }
        }
    }
}
