//! Which pages and tables have been asked for, and which have arrived.
//!
//! Making GPU memory takes milliseconds and cannot be divided into steps, so a background thread does it:
//!
//! ```text
//! requested --end of a frame--> being made --start of a later frame--> spare --`grow` step--> in use
//! ```
//!
//! One batch of requests is made at a time, starting when a frame has been submitted. So the thread normally holds wgpu's
//! locks only while no frame needs them. Only pages of images share a batch, since each size of image needs its own.
//! Larger tables go the same way, and replace the old ones as they arrive.
//!
//! All pages together, from the moment they are requested, stay within the cap.

use std::collections::VecDeque;

use landfall_space::Radii;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::page_kind::{PageGroup, PageKind, PagePlan};
use super::table_rows::TableRows;

/// A kind asks for its next page when less than this fraction of a page is free.
const LOW_WATER_DIVISOR: u64 = 4;

/// The most pages in a batch, and the most that one step takes into use.
const BATCH_PAGES: usize = 64;
/// Only a single page makes a larger batch.
const BATCH_BYTES: u64 = 16 << 20;

/// How many of the pages asked for since the first frame have been made. A set of larger tables counts as a page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PageCount(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GrowthRequest {
    Page(PagePlan),
    Tables(TableRows),
}

pub(super) struct Growth {
    /// Oldest first. None of them has arrived.
    requests: VecDeque<GrowthRequest>,
    /// How many of them are being made.
    making: usize,
    /// The units of the pages among them, oldest first. Every upload that waits looks here, in every pass.
    requested: FxHashMap<PageKind, VecDeque<u32>>,
    /// Oldest first.
    spare: Vec<PagePlan>,
    /// By group and number, all pages: in use, spare and requested.
    planned: [Vec<Option<PagePlan>>; PageGroup::COUNT],
    planned_bytes: u64,
    bytes_max: u64,
    tables: TableRows,
    /// What `tables` will be when every request has arrived.
    planned_tables: TableRows,
}

impl Growth {
    /// With the `first` pages, and the tables for `radii`, in use.
    pub fn new(first: &[PagePlan], radii: Radii, bytes_max: u64) -> Self {
        let mut growth = Self {
            requests: VecDeque::with_capacity(first.len()),
            making: 0,
            requested: FxHashMap::default(),
            spare: Vec::new(),
            planned: Default::default(),
            planned_bytes: 0,
            bytes_max,
            tables: TableRows::first(radii),
            planned_tables: TableRows::first(radii),
        };
        first.iter().for_each(|&page| growth.plan(page));
        growth
    }

    /// Records a page in place of whatever had its number.
    fn plan(&mut self, page: PagePlan) {
        let (pages, number) = (&mut self.planned[page.kind.group() as usize], usize::from(page.number));
        pages.resize(pages.len().max(number + 1), None);
        self.planned_bytes = self.planned_bytes + page.bytes() - pages[number].replace(page).map_or(0, PagePlan::bytes);
    }

    fn planned_units(&self, kind: PageKind) -> u64 {
        let pages = self.planned[kind.group() as usize].iter().flatten();
        pages.filter(|page| page.kind == kind).map(|page| u64::from(page.units)).sum()
    }

    /// Asks for what `radii` would have had before the first frame, and that is not here or on its way.
    pub fn request_for(&mut self, radii: Radii) {
        self.request_tables(TableRows::first(radii));
        // Radii do not change the first pages of any other kind.
        for kind in [PageKind::Geometry, PageKind::Records] {
            let missing = u64::from(kind.first_units(radii, true)).saturating_sub(self.planned_units(kind)) as u32;
            let page = self.next_page(kind, missing).filter(|_| missing > 0);
            if let Some(page) = page.filter(|page| self.planned_bytes + page.bytes() <= self.bytes_max / 2) {
                self.request(page);
            }
        }
    }

    /// The page to ask for, to have room for `units`. Near the cap it is smaller than usual, and at the cap there is none.
    pub fn next_page(&self, kind: PageKind, units: u32) -> Option<PagePlan> {
        let (pages, planned) = (&self.planned[kind.group() as usize], self.planned_units(kind));
        let room = self.bytes_max.saturating_sub(self.planned_bytes) / u64::from(kind.unit_bytes());
        let room = room.min(kind.page_units_max().into()) as u32;
        if kind == PageKind::Colors {
            let added = room.min(planned as u32).min(kind.page_units_max() - planned as u32);
            return (added >= units).then_some(PagePlan { kind, number: 0, units: planned as u32 + added });
        }
        let number = pages.iter().position(Option::is_none).unwrap_or(pages.len());
        // Half of what is left stays for the other kinds.
        let size = kind.usable(kind.next_page_units(planned).min(room / 2).max(units));
        (number < kind.group().pages_max() && (units..=room).contains(&size)).then_some(PagePlan {
            kind,
            number: number as u16,
            units: size,
        })
    }

    pub fn request(&mut self, page: PagePlan) {
        self.plan(page);
        self.requests.push_back(GrowthRequest::Page(page));
        self.requested.entry(page.kind).or_default().push_back(page.units);
    }

    /// Asks for another page if the kind is about to run out, unless little is left below the cap.
    pub fn request_page_if_low(&mut self, kind: PageKind, allocated_units: u64) {
        let planned = self.planned_units(kind);
        let is_low = (planned - allocated_units) * LOW_WATER_DIVISOR < planned.min(kind.page_units().into());
        // Shaders read only the first page of the region's textures.
        if is_low
            && !matches!(kind, PageKind::Ground(_))
            && let Some(page) = self.next_page(kind, kind.next_page_units(planned).min(kind.page_units()))
        {
            self.request(page);
        }
    }

    /// Forgets the pages that are spare or that `is_empty` says hold nothing, and adds them to `removed`.
    pub fn remove_unused(&mut self, mut is_empty: impl FnMut(PagePlan) -> bool, removed: &mut Vec<PagePlan>) {
        for planned in self.planned.iter_mut().flatten() {
            let is_unused =
                |page: &mut PagePlan| !page.is_permanent() && (self.spare.contains(page) || is_empty(*page));
            if let Some(page) = planned.take_if(is_unused) {
                self.spare.retain(|spare| *spare != page);
                self.planned_bytes -= page.bytes();
                removed.push(page);
            }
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
        self.requested.get(&kind).is_some_and(|pages| pages.iter().any(|&page| page >= units))
    }

    pub fn has_spare(&self, kind: PageKind, units: u32) -> bool {
        self.spare.iter().any(|page| page.kind == kind && page.units >= units)
    }

    /// The oldest spare page that has room for `units`, and with it a batch of spare pages of images.
    pub fn take_spare(&mut self, kind: PageKind, units: u32) -> impl Iterator<Item = PagePlan> {
        let found = self.spare.iter().position(|page| page.kind == kind && page.units >= units);
        let needed = self.spare.remove(found.expect("`grow` was described without a spare page"));
        let images = self.spare.extract_if(.., |page| page.kind.group() == PageGroup::Images);
        std::iter::once(needed).chain(images).take(BATCH_PAGES)
    }

    pub fn tables(&self) -> TableRows {
        self.tables
    }

    pub fn planned_tables(&self) -> TableRows {
        self.planned_tables
    }

    /// The batch to start making now. It is empty while another is being made.
    pub fn start_next(&mut self) -> Vec<GrowthRequest> {
        if self.making > 0 {
            return Vec::new();
        }
        let mut bytes = 0;
        let images = self.requests.iter().take(BATCH_PAGES).take_while(|request| match request {
            GrowthRequest::Page(page) if page.kind.group() == PageGroup::Images => {
                bytes += page.bytes();
                bytes <= BATCH_BYTES
            }
            _ => false,
        });
        self.making = images.count().max(1).min(self.requests.len());
        self.requests.iter().take(self.making).copied().collect()
    }

    /// Records that the batch that was being made has arrived.
    pub fn receive(&mut self) {
        for request in self.requests.drain(..std::mem::take(&mut self.making)) {
            match request {
                GrowthRequest::Page(page) => {
                    self.requested.get_mut(&page.kind).and_then(VecDeque::pop_front);
                    self.spare.push(page);
                }
                GrowthRequest::Tables(rows) => self.tables = rows,
            }
        }
    }
}
