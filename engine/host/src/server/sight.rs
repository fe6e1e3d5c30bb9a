//! Which cells a server counts as in sight of the player. That has nothing to do with what the client loads or draws.
//!
//! From outdoors, or from a room that can be seen from outside, the same kinds of cell are in sight, in the player's
//! landblock and its eight neighbours. From any room, so are the rooms that its record lists as visible.

use std::collections::BTreeMap;
use std::time::Duration;

use landfall_archive::{ArchivedCells, CellFlags};
use landfall_space::{BlockId, CellId};

/// What decides sight in one landblock.
#[derive(Debug, Default)]
pub struct Rooms(pub(super) BTreeMap<CellId, Room>);

#[derive(Debug)]
pub(super) struct Room {
    pub is_seen_outside: bool,
    pub visible: Vec<CellId>,
}

impl From<&ArchivedCells> for Rooms {
    fn from(cells: &ArchivedCells) -> Self {
        let rooms = cells.cells.iter().map(|cell| {
            let visible = cell.visible.of(&cells.visible).iter().filter_map(|row| Some(cells.cells[row.index()?].id));
            (
                cell.id,
                Room { is_seen_outside: cell.flags.contains(CellFlags::SEEN_OUTSIDE), visible: visible.collect() },
            )
        });
        Self(rooms.collect())
    }
}

#[derive(Default)]
pub(super) struct Sight {
    /// The player's cell.
    from: CellId,
    /// When the player entered it.
    pub since: Duration,
    /// Of the player's landblock and its neighbours only. `None` is wanted, and has not been read yet.
    blocks: BTreeMap<BlockId, Option<Rooms>>,
}

impl Sight {
    /// Returns whether that is another cell than before.
    pub fn look_from(&mut self, now: Duration, cell: CellId) -> bool {
        let has_changed = self.from != cell;
        if has_changed {
            (self.from, self.since) = (cell, now);
            self.blocks.retain(|block, _| block.distance(cell.block()) <= 1);
        }
        has_changed
    }

    /// A room that is not known counts as seen from outside: to forget too early would leave invisible monsters.
    pub fn sees(&mut self, cell: CellId) -> bool {
        let from = self.from;
        if cell.block().distance(from.block()) > 1 {
            return false;
        }
        match self.room(from) {
            Some(room) if cell == from || room.visible.contains(&cell) => true,
            Some(room) if !room.is_seen_outside => false,
            None if from.is_indoors() => true,
            _ => self.room(cell).is_none_or(|room| room.is_seen_outside),
        }
    }

    /// A landblock whose rooms [`Self::sees`] has lacked.
    pub fn wanted(&self) -> Option<BlockId> {
        self.blocks.iter().find_map(|(block, rooms)| rooms.is_none().then_some(*block))
    }

    pub fn add_rooms(&mut self, block: BlockId, rooms: Rooms) {
        self.blocks.entry(block).and_modify(|wanted| *wanted = Some(rooms));
    }

    fn room(&mut self, cell: CellId) -> Option<&Room> {
        if cell.is_indoors() { self.blocks.entry(cell.block()).or_default().as_ref()?.0.get(&cell) } else { None }
    }
}
