//! The flood of sight through the portals of one landblock.
//!
//! Each cell keeps one window, which covers all the ways in which it is seen. A cell is looked through again only when
//! its window has grown, so the work follows the visible cells and a loop of corridors ends by itself.

use std::collections::VecDeque;

use glam::Vec3;
use landfall_archive::{ArchivedCells, CellRow, Portal};
use landfall_space::{Aabb, BlockId};

use super::{Frustum, Window};

/// An eye this near to an opening, in metres, sees both sides of it in full. That is more than the near plane's
/// corners reach, so nothing depends on which of the two cells the eye is counted in.
const DOORWAY: f32 = 0.3;
/// A window that has grown this often becomes the whole screen, and so cannot grow again. Halls of many cells stay
/// well below it.
const GROWTHS_MAX: u8 = 12;

/// How sight gets to a cell or an opening.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    /// From the eye's own cell, without going outdoors.
    Indoors,
    /// From outdoors, through an entrance.
    FromOutdoors,
}

#[derive(Clone, Copy, Debug)]
pub struct VisibleCell {
    pub row: CellRow,
    /// [`Sight::Indoors`] if it is seen both ways.
    pub sight: Sight,
    /// Covers all that can be seen of it.
    pub window: Window,
    growths: u8,
    is_queued: bool,
}

/// A portal between a cell and the outdoors, through which one of them is seen from the other.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    pub block: BlockId,
    /// From the block's space to the anchor's.
    pub offset: Vec3,
    /// A row of the block's `portals`.
    pub portal: u32,
    pub way: Way,
    pub window: Window,
    /// The eye stands in it, so the near plane may cut its polygon. Take it to fill its `window`.
    pub is_at_eye: bool,
}

/// Which way one looks through an [`Opening`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// From outdoors into a cell.
    In,
    /// Out of a cell, which is itself seen in this way.
    Out(Sight),
}

/// Scratch space, shared by all blocks.
pub(super) struct Scratch {
    /// For each cell row, where it is in the visible list. An entry counts only if the list agrees, so this is never
    /// cleared.
    places: Box<[u16]>,
    queue: VecDeque<u16>,
}

impl Default for Scratch {
    fn default() -> Self {
        let rows = usize::from(u16::MAX);
        Self { places: vec![0; rows].into(), queue: VecDeque::with_capacity(rows) }
    }
}

pub(super) struct Flood<'a> {
    pub block: BlockId,
    pub offset: Vec3,
    pub cells: &'a ArchivedCells,
    /// In the block's space.
    pub frustum: Frustum,
    pub visible: &'a mut Vec<VisibleCell>,
    pub openings: &'a mut Vec<Opening>,
    pub scratch: &'a mut Scratch,
}

impl Flood<'_> {
    /// Floods from the cell that the eye is in. Returns the window in which the outdoors is seen.
    pub fn look_from(&mut self, row: CellRow) -> Option<Window> {
        self.reach(row, Window::WHOLE, Sight::Indoors);
        self.spread(Sight::Indoors);
        self.list_exits(Sight::Indoors);
        self.openings.iter().map(|opening| opening.window).reduce(Window::union)
    }

    /// Floods from the entrances of the buildings that `outdoors`, in the block's space, sees.
    pub fn look_in(&mut self, outdoors: &Frustum) {
        let cells = self.cells;
        for building in cells.buildings.iter().filter(|building| outdoors.sees_box(building.bounds.inflate(DOORWAY))) {
            for &row in building.entrances.of(&cells.entrances) {
                let portal = &cells.portals[row as usize];
                if let Some(window) = self.look_through(portal, -1.0, outdoors.window()) {
                    self.list(row, Way::In, window);
                    self.reach(portal.from, window, Sight::FromOutdoors);
                }
            }
        }
        self.spread(Sight::FromOutdoors);
        self.list_exits(Sight::FromOutdoors);
    }

    fn spread(&mut self, sight: Sight) {
        while let Some(place) = self.scratch.queue.pop_front() {
            let seen = &mut self.visible[usize::from(place)];
            seen.is_queued = false;
            let (cell, window) = (&self.cells.cells[usize::from(seen.row.0)], seen.window);
            for portal in cell.portals.of(&self.cells.portals).iter().filter(|portal| portal.to != CellRow::OUTDOORS) {
                if let Some(window) = self.look_through(portal, 1.0, window) {
                    self.reach(portal.to, window, sight);
                }
            }
        }
    }

    fn reach(&mut self, row: CellRow, window: Window, sight: Sight) {
        let place = &mut self.scratch.places[usize::from(row.0)];
        match self.visible.get_mut(usize::from(*place)).filter(|seen| seen.row == row) {
            Some(seen) => {
                let grown = seen.window.union(window);
                if grown == seen.window {
                    return;
                }
                seen.growths += 1;
                seen.window = if seen.growths < GROWTHS_MAX { grown } else { Window::WHOLE };
                if std::mem::replace(&mut seen.is_queued, true) {
                    return;
                }
            }
            None => {
                *place = self.visible.len() as u16;
                self.visible.push(VisibleCell { row, sight, window, growths: 0, is_queued: true });
            }
        }
        self.scratch.queue.push_back(*place);
    }

    /// Lists the ways out once the windows are final, so that each is listed once.
    fn list_exits(&mut self, sight: Sight) {
        for place in 0..self.visible.len() {
            let seen = self.visible[place];
            for row in self.cells.cells[usize::from(seen.row.0)].portals.range() {
                let portal = &self.cells.portals[row];
                if seen.sight == sight
                    && portal.to == CellRow::OUTDOORS
                    && let Some(window) = self.look_through(portal, 1.0, seen.window)
                {
                    self.list(row as u32, Way::Out(sight), window);
                }
            }
        }
    }

    fn list(&mut self, portal: u32, way: Way, window: Window) {
        let is_at_eye = self.is_at_eye(&self.cells.portals[portal as usize]);
        self.openings.push(Opening { block: self.block, offset: self.offset, portal, way, window, is_at_eye });
    }

    /// What is left of `window` behind a portal. `side` is 1 to look out of its cell, and -1 to look in.
    fn look_through(&self, portal: &Portal, side: f32, window: Window) -> Option<Window> {
        if self.is_at_eye(portal) {
            Some(window)
        } else if side * portal.plane.distance(self.frustum.eye()) > 0.0 {
            self.frustum.narrow(window, portal.corners.of(&self.cells.corners))
        } else {
            None
        }
    }

    fn is_at_eye(&self, portal: &Portal) -> bool {
        let (eye, corners) = (self.frustum.eye(), portal.corners.of(&self.cells.corners));
        portal.plane.distance(eye).abs() < DOORWAY && Aabb::from_points(corners.iter().copied()).distance(eye) < DOORWAY
    }
}
