//! Portal culling: a flood fill through the cells of one landblock.
//!
//! Each visible cell keeps one screen rectangle, which covers all the paths by which it is seen. A cell's portals are
//! tested again only when its rectangle has grown, so the work follows the visible cells and a loop of corridors ends.

use std::collections::VecDeque;

use landfall_archive::{ArchivedCells, CellRow, Portal};
use landfall_space::Aabb;

use super::frustum::{Frustum, ScreenRect};

/// An eye within this many metres of a portal sees both sides of it in full. The near plane's corners are closer than
/// that, so it does not matter which of the two cells the eye is counted in.
const PORTAL_NEAR_DISTANCE: f32 = 0.3;
/// A rectangle that has grown this often becomes the whole screen, and so cannot grow again. Halls of many cells stay
/// well below it.
const GROWTHS_MAX: u8 = 12;

/// From where a cell or an opening is seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeenFrom {
    /// From the eye's own cell, without going outdoors.
    Indoors,
    /// From outdoors, through an entrance.
    FromOutdoors,
}

#[derive(Clone, Copy, Debug)]
pub struct VisibleCell {
    pub row: CellRow,
    /// [`SeenFrom::Indoors`] if it is seen both ways.
    pub sight: SeenFrom,
    /// Covers all that can be seen of it.
    pub rect: ScreenRect,
    growths: u8,
    is_queued: bool,
}

/// A portal between a cell and the outdoors, through which one of them is seen from the other.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    /// A row of the block's `portals`.
    pub portal: u32,
    pub way: OpeningDirection,
    pub rect: ScreenRect,
    /// The eye is in the opening, so the near plane may cut its polygon. Treat it as filling its whole `rect`.
    pub is_at_eye: bool,
}

/// Which way one looks through an [`Opening`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpeningDirection {
    /// From outdoors into a cell.
    In,
    /// Out of a cell, with where that cell is seen from.
    Out(SeenFrom),
}

/// Scratch space for the fills of one block.
#[derive(Default)]
pub(super) struct Scratch {
    /// For each cell row, where it is in the visible list. An entry counts only if the list agrees, so this is never
    /// cleared.
    index_of: Vec<u16>,
    queue: VecDeque<u16>,
}

impl Scratch {
    pub fn reserve(&mut self, cells: usize) {
        self.index_of.resize(cells, 0);
        self.queue.reserve(cells);
    }
}

pub(super) struct FloodFill<'a> {
    pub cells: &'a ArchivedCells,
    /// In the block's space.
    pub frustum: Frustum,
    pub visible: &'a mut Vec<VisibleCell>,
    pub openings: &'a mut Vec<Opening>,
    pub scratch: &'a mut Scratch,
}

impl FloodFill<'_> {
    /// Floods from the cell that the eye is in. Returns the rectangle in which the outdoors is seen.
    pub fn fill_from_cell(&mut self, row: CellRow) -> Option<ScreenRect> {
        self.visit(row, ScreenRect::WHOLE, SeenFrom::Indoors);
        self.drain_queue(SeenFrom::Indoors);
        self.add_exits(SeenFrom::Indoors);
        self.openings.iter().map(|opening| opening.rect).reduce(ScreenRect::union)
    }

    /// Floods from the entrances of the buildings that `outdoors`, in the block's space, sees.
    pub fn fill_from_outdoors(&mut self, outdoors: &Frustum) {
        let cells = self.cells;
        for building in
            cells.buildings.iter().filter(|building| outdoors.sees_box(building.bounds.inflate(PORTAL_NEAR_DISTANCE)))
        {
            for &row in building.entrances.of(&cells.entrances) {
                let portal = &cells.portals[row as usize];
                if let Some(rect) = self.clip_to_portal(portal, -1.0, outdoors.rect()) {
                    self.add_opening(row, OpeningDirection::In, rect);
                    self.visit(portal.from, rect, SeenFrom::FromOutdoors);
                }
            }
        }
        self.drain_queue(SeenFrom::FromOutdoors);
        self.add_exits(SeenFrom::FromOutdoors);
    }

    fn drain_queue(&mut self, sight: SeenFrom) {
        while let Some(index) = self.scratch.queue.pop_front() {
            let seen = &mut self.visible[usize::from(index)];
            seen.is_queued = false;
            let (cell, rect) = (&self.cells.cells[usize::from(seen.row.0)], seen.rect);
            for portal in cell.portals.of(&self.cells.portals).iter().filter(|portal| portal.to != CellRow::OUTDOORS) {
                if let Some(rect) = self.clip_to_portal(portal, 1.0, rect) {
                    self.visit(portal.to, rect, sight);
                }
            }
        }
    }

    fn visit(&mut self, row: CellRow, rect: ScreenRect, sight: SeenFrom) {
        let index = &mut self.scratch.index_of[usize::from(row.0)];
        match self.visible.get_mut(usize::from(*index)).filter(|seen| seen.row == row) {
            Some(seen) => {
                let grown = seen.rect.union(rect);
                if grown == seen.rect {
                    return;
                }
                seen.growths += 1;
                seen.rect = if seen.growths < GROWTHS_MAX { grown } else { ScreenRect::WHOLE };
                if std::mem::replace(&mut seen.is_queued, true) {
                    return;
                }
            }
            None => {
                *index = self.visible.len() as u16;
                self.visible.push(VisibleCell { row, sight, rect, growths: 0, is_queued: true });
            }
        }
        self.scratch.queue.push_back(*index);
    }

    /// Lists the exits once the rectangles are final, so that each is listed once.
    fn add_exits(&mut self, sight: SeenFrom) {
        for index in 0..self.visible.len() {
            let seen = self.visible[index];
            for row in self.cells.cells[usize::from(seen.row.0)].portals.range() {
                let portal = &self.cells.portals[row];
                if seen.sight == sight
                    && portal.to == CellRow::OUTDOORS
                    && let Some(rect) = self.clip_to_portal(portal, 1.0, seen.rect)
                {
                    self.add_opening(row as u32, OpeningDirection::Out(sight), rect);
                }
            }
        }
    }

    fn add_opening(&mut self, portal: u32, way: OpeningDirection, rect: ScreenRect) {
        let is_at_eye = self.is_at_eye(&self.cells.portals[portal as usize]);
        self.openings.push(Opening { portal, way, rect, is_at_eye });
    }

    /// What is left of `rect` behind a portal. `side` is 1 to look out of its cell, and -1 to look in.
    fn clip_to_portal(&self, portal: &Portal, side: f32, rect: ScreenRect) -> Option<ScreenRect> {
        if self.is_at_eye(portal) {
            Some(rect)
        } else if side * portal.plane.distance(self.frustum.eye()) > 0.0 {
            self.frustum.narrow(rect, portal.corners.of(&self.cells.corners))
        } else {
            None
        }
    }

    fn is_at_eye(&self, portal: &Portal) -> bool {
        let (eye, corners) = (self.frustum.eye(), portal.corners.of(&self.cells.corners));
        portal.plane.distance(eye).abs() < PORTAL_NEAR_DISTANCE
            && Aabb::from_points(corners.iter().copied()).distance(eye) < PORTAL_NEAR_DISTANCE
    }
}
