//! Who may spend what in this frame. It knows nothing of operations.
//!
//! A share is a limit only while the lanes run in turn; what is left is then lent by priority. That alone would
//! starve a lane whose next step is larger than its share. Such a lane has been lending its share, so after a few
//! frames it gets a *turn*: its step is set aside first, and the lanes of lowest priority go short for that frame.

use std::time::Duration;

use super::budget::{Amounts, LaneOptions};
use super::operation::Generation;
use crate::Lane;

/// A starved lane asks for a turn after this many frames at the latest, however small its share: an eighth of a second.
const PATIENCE_FRAMES: u32 = 8;

/// Which money a lane is spending.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Round {
    Share,
    Spare,
}

/// Why a step may run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Admission {
    Fits,
    /// It is larger than the whole budget in some dimension, and has that dimension to itself.
    Alone,
}

#[derive(Clone, Copy)]
enum Reservation {
    Held(Generation),
    /// Remembers the generation, so that an older one cannot begin it again.
    Ended(Generation),
}

/// One lane's part of one frame.
#[derive(Default)]
pub(super) struct Tab {
    pub(super) spent: Amounts,
    pub(super) real_time: Duration,
    pub(super) paused: bool,
    /// The cost of the step that it was last refused.
    refused: Option<Amounts>,
}

pub(super) struct Account {
    pub(super) options: LaneOptions,
    pub(super) tab: Tab,
    reservation: Reservation,
    /// Frames in a row in which it had a step ready and took none.
    starved_frames: u32,
}

impl Account {
    fn percent(&self) -> u32 {
        let LaneOptions { floor_percent, reserve_percent, .. } = self.options;
        u32::from(if self.is_reserved() { floor_percent.max(reserve_percent) } else { floor_percent })
    }

    pub(super) fn is_reserved(&self) -> bool {
        matches!(self.reservation, Reservation::Held(_))
    }

    pub(super) fn set_reserved(&mut self, reserved: bool, generation: Generation) {
        let (Reservation::Held(newest) | Reservation::Ended(newest)) = self.reservation;
        if generation >= newest {
            self.reservation = if reserved { Reservation::Held(generation) } else { Reservation::Ended(generation) };
        }
    }

    /// What it asks to have set aside, if it has waited long enough.
    fn claim(&self, budget: Amounts) -> Option<Amounts> {
        let cost = self.tab.refused.filter(|_| self.starved_frames > 0)?.min(budget);
        // Under the real clock, lanes that overshoot a little can spoil a turn.
        // In the end they get nothing to spoil it with.
        if self.starved_frames >= 2 * PATIENCE_FRAMES {
            return Some(budget);
        }
        let saved = budget.percent(self.percent() * (self.starved_frames + 1));
        (cost.fits(saved) || self.starved_frames >= PATIENCE_FRAMES).then_some(cost)
    }
}

pub(super) struct Ledger {
    /// In order of priority.
    pub(super) accounts: Vec<Account>,
    pub(super) budget: Amounts,
    spent: Amounts,
    /// The lane whose turn it is, and what is set aside for it.
    turn: Option<(usize, Amounts)>,
    /// Whether a step has run alone in this frame. Only one may.
    overdrawn: bool,
}

impl Ledger {
    pub(super) fn new(lanes: &[LaneOptions], budget: Amounts) -> Self {
        let percent: u32 = lanes.iter().map(|lane| u32::from(lane.floor_percent.max(lane.reserve_percent))).sum();
        assert!(percent <= 100, "the lanes' floors and reserves add up to {percent}% of the budget");
        for (index, options) in lanes.iter().enumerate() {
            let name = options.lane.name();
            assert!(lanes[..index].iter().all(|other| other.lane.name() != name), "lane `{name}` is listed twice");
        }
        let reservation = Reservation::Ended(Generation::default());
        let accounts =
            lanes.iter().map(|&options| Account { options, tab: Tab::default(), reservation, starved_frames: 0 });
        Self { accounts: accounts.collect(), budget, spent: Amounts::default(), turn: None, overdrawn: false }
    }

    pub(super) fn index(&self, lane: Lane) -> usize {
        let index = self.accounts.iter().position(|account| account.options.lane == lane);
        index.unwrap_or_else(|| panic!("the scheduler has no lane `{}`", lane.name()))
    }

    pub(super) fn begin_frame(&mut self) {
        for account in &mut self.accounts {
            let starved = account.tab.refused.is_some() && account.tab.spent.steps() == 0;
            if starved || !account.tab.paused {
                account.starved_frames = if starved { account.starved_frames.saturating_add(1) } else { 0 };
            }
        }
        let claims =
            self.accounts.iter().enumerate().filter_map(|(lane, account)| Some((lane, account.claim(self.budget)?)));
        // The longest wait wins, and of equal waits the highest priority.
        self.turn = claims.rev().max_by_key(|&(lane, _)| self.accounts[lane].starved_frames);
        self.accounts.iter_mut().for_each(|account| account.tab = Tab::default());
        self.spent = Amounts::default();
        self.overdrawn = false;
    }

    /// The order in which the spare is handed out: by priority, after a lane that has yet to use its turn.
    pub(super) fn spare_order(&self) -> impl Iterator<Item = usize> + use<> {
        self.order(self.turn.map(|(lane, _)| lane).filter(|&lane| self.accounts[lane].tab.spent.steps() == 0))
    }

    fn order(&self, first: Option<usize>) -> impl Iterator<Item = usize> + use<> {
        first.into_iter().chain((0..self.accounts.len()).filter(move |&lane| Some(lane) != first))
    }

    /// What `lane` may still spend in this round.
    pub(super) fn room(&self, lane: usize, round: Round) -> Amounts {
        let left = self.budget.minus(self.spent);
        match round {
            Round::Share => left.min(self.share(lane).minus(self.accounts[lane].tab.spent)),
            Round::Spare => left,
        }
    }

    fn share(&self, lane: usize) -> Amounts {
        let mut unassigned = self.budget;
        for other in self.order(self.turn.map(|(lane, _)| lane)) {
            let set_aside = self.turn.filter(|&(turn, _)| turn == other).map(|(_, cost)| cost).unwrap_or_default();
            let share = self.budget.percent(self.accounts[other].percent()).max(set_aside).min(unassigned);
            if other == lane {
                return share;
            }
            unassigned = unassigned.minus(share);
        }
        unreachable!("every lane is in the order")
    }

    /// Decides on a step that is predicted to cost `cost`, when the lane has `room` left.
    #[inline]
    pub(super) fn admit(&mut self, lane: usize, cost: Amounts, room: Amounts) -> Option<Admission> {
        if cost.fits(room) { Some(Admission::Fits) } else { self.admit_alone(lane, cost, room) }
    }

    fn admit_alone(&mut self, lane: usize, cost: Amounts, room: Amounts) -> Option<Admission> {
        // Looking at the queues takes a little time in every frame, so no step can ever have that part of the budget.
        let is_first = self.spent.steps() == 0;
        let whole = if is_first { self.budget.minus(self.spent) } else { self.budget };
        let has_it_to_itself = is_first || self.spent.is_untouched_where_over(cost, whole);
        if !self.overdrawn && !cost.fits(whole) && has_it_to_itself && cost.min(whole).fits(room) {
            self.overdrawn = true;
            return Some(Admission::Alone);
        }
        self.accounts[lane].tab.refused = Some(cost);
        None
    }

    #[inline]
    pub(super) fn charge(&mut self, lane: usize, cost: Amounts) {
        let tab = &mut self.accounts[lane].tab;
        tab.spent = tab.spent.plus(cost);
        self.spent = self.spent.plus(cost);
    }
}

#[cfg(test)]
mod tests {
    use super::super::Counted;
    use super::*;

    #[test]
    fn time_spent_looking_neither_widens_a_share_nor_shuts_out_the_largest_step() {
        let [nanoseconds, step] = [0, 1].map(|steps| move |time| Amounts::new(time, steps, Counted::ZERO));
        let lanes = [LaneOptions::new(Lane::new("lane", 0), 1).floor(10)];
        let mut ledger = Ledger::new(&lanes, Amounts::new(1000, 100, Counted::ZERO));
        ledger.charge(0, nanoseconds(5));
        assert!(ledger.admit(0, step(98), ledger.room(0, Round::Share)).is_none());
        assert!(ledger.admit(0, step(998), ledger.room(0, Round::Spare)) == Some(Admission::Alone));
    }
}
