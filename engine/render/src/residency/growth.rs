//! Which pages and tables have been asked for, and which have arrived.
//!
//! Making GPU memory takes milliseconds and cannot be divided into steps, so a background thread does it:
//!
//! ```text
//! requested --end of a frame--> being made --start of a later frame--> spare --`grow` step--> in use
//! ```
//!
//! One request is made at a time, starting when a frame has been submitted. So the thread normally holds wgpu's locks
//! only while no frame needs them. Larger tables go the same way, and replace the old ones as they arrive.

use std::collections::VecDeque;

use landfall_space::Radii;

use super::page_kind::PageKind;
use super::table_rows::TableRows;

/// A kind asks for its next page when less than this fraction of a page is free.
const LOW_WATER_DIVISOR: u64 = 4;

/// How many of the pages asked for since the first frame have been made. A set of larger tables counts as a page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PageCount(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GrowthRequest {
    Page { kind: PageKind, units: u32 },
    Tables(TableRows),
}

pub(super) struct Growth {
    /// Oldest first. None of them has arrived.
    requests: VecDeque<GrowthRequest>,
    /// Whether the first of them is being made.
    is_making: bool,
    /// For each kind, the units of each spare page, oldest first.
    spare: [VecDeque<u32>; PageKind::COUNT],
    /// For each kind, the units of all its pages: in use, spare and requested.
    planned_units: [u64; PageKind::COUNT],
    tables: TableRows,
    /// What `tables` will be when every request has arrived.
    planned_tables: TableRows,
}

impl Growth {
    /// With the first pages for `radii` in use.
    pub fn new(radii: Radii) -> Self {
        Self {
            requests: VecDeque::with_capacity(4 * PageKind::COUNT),
            is_making: false,
            spare: Default::default(),
            planned_units: std::array::from_fn(|kind| PageKind::from_index(kind).first_units(radii)),
            tables: TableRows::first(radii),
            planned_tables: TableRows::first(radii),
        }
    }

    /// Asks for all that `radii` would have had before the first frame, and that is not here or on its way.
    pub fn request_for(&mut self, radii: Radii) {
        self.request_tables(TableRows::first(radii));
        for kind in PageKind::all() {
            while let missing @ 1.. = kind.first_units(radii).saturating_sub(self.planned_units[kind.index()]) {
                // A buffer can have any size, but the arrays of one kind of texture all have the same.
                self.request_page(kind, if kind.side().is_some() { 1 } else { missing as u32 });
            }
        }
    }

    /// Asks for a page with room for `units`. A page of colours replaces the last, and is twice as large.
    pub fn request_page(&mut self, kind: PageKind, units: u32) {
        let planned = &mut self.planned_units[kind.index()];
        let units = if kind == PageKind::Colors {
            *planned *= 2;
            *planned as u32
        } else {
            *planned += u64::from(units.max(kind.page_units()));
            units.max(kind.page_units())
        };
        self.requests.push_back(GrowthRequest::Page { kind, units });
    }

    /// Asks for another page if the kind is about to run out.
    pub fn request_page_if_low(&mut self, kind: PageKind, allocated_units: u64) {
        let free = self.planned_units[kind.index()] - allocated_units;
        if self.may_grow(kind) && free * LOW_WATER_DIVISOR < kind.page_units().into() {
            self.request_page(kind, 1);
        }
    }

    /// Whether another page of the kind can be asked for.
    pub fn may_grow(&self, kind: PageKind) -> bool {
        match kind {
            // Terrain reads only the first page of ground textures.
            PageKind::Ground => false,
            PageKind::Colors => 2 * self.planned_units[kind.index()] <= kind.page_units_max().into(),
            _ => true,
        }
    }

    /// Asks for larger tables if they are about to be too small for `needed`.
    pub fn request_tables_if_low(&mut self, needed: TableRows) {
        self.request_tables(self.planned_tables.grown_for(needed));
    }

    fn request_tables(&mut self, rows: TableRows) {
        if !self.planned_tables.covers(rows) {
            self.planned_tables = self.planned_tables.max(rows);
            self.requests.push_back(GrowthRequest::Tables(self.planned_tables));
        }
    }

    pub fn has_requested(&self, kind: PageKind, units: u32) -> bool {
        let fits = |request: &GrowthRequest| matches!(*request, GrowthRequest::Page { kind: its, units: all } if its == kind && all >= units);
        self.requests.iter().any(fits)
    }

    pub fn has_spare(&self, kind: PageKind, units: u32) -> bool {
        self.spare[kind.index()].iter().any(|&spare| spare >= units)
    }

    /// The units of the oldest spare page. Pages are taken in the order in which they arrived, which numbers them.
    pub fn take_spare(&mut self, kind: PageKind) -> u32 {
        self.spare[kind.index()].pop_front().expect("`grow` was described without a spare page")
    }

    pub fn tables(&self) -> TableRows {
        self.tables
    }

    pub fn planned_tables(&self) -> TableRows {
        self.planned_tables
    }

    /// The request to start making now, unless one is being made already.
    pub fn start_next(&mut self) -> Option<GrowthRequest> {
        let request = *self.requests.front().filter(|_| !self.is_making)?;
        self.is_making = true;
        Some(request)
    }

    /// Records that the request that was being made has arrived.
    pub fn receive(&mut self) {
        self.is_making = false;
        match self.requests.pop_front().expect("only what was requested arrives") {
            GrowthRequest::Page { kind, units } => self.spare[kind.index()].push_back(units),
            GrowthRequest::Tables(rows) => self.tables = rows,
        }
    }
}
