//! Divides a frame's budget among the lanes. It knows nothing of operations.
//!
//! Each lane first runs within its own share, and what is left is then handed out by priority. That alone would
//! starve a lane whose next step is larger than its share. So after a few frames such a lane gets a *turn*: the cost
//! of its step is taken from the budget first, and the lanes of lowest priority get less in that frame.

use std::time::Duration;

use super::answers::Answer;
use super::budget::{Amounts, LaneOptions};
use super::operation::Generation;
use super::record::Limit;
use crate::lane::Lane;

/// A starved lane asks for a turn after this many frames at the latest, however small its share: an eighth of a second.
const STARVED_FRAMES_MAX: u32 = 8;

/// Which part of the budget a lane is spending: its own share, or what all the lanes have left.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Round {
    Share,
    Spare,
}

#[derive(Clone, Copy)]
enum Reservation {
    Held(Generation),
    /// Keeps the generation that released the reserve, so that an older generation cannot reserve the lane again.
    Ended(Generation),
}

/// What one lane has used in this frame.
#[derive(Default)]
pub(super) struct FrameUsage {
    pub(super) spent: Amounts,
    pub(super) real_time: Duration,
    pub(super) paused: bool,
    pub(super) stopped_by: Option<Limit>,
    /// The cost of the step that it was last refused.
    refused: Option<Amounts>,
}

/// One lane's share of the budget, and its use of it.
pub(super) struct LaneBudget {
    pub(super) options: LaneOptions,
    pub(super) usage: FrameUsage,
    reservation: Reservation,
    /// Frames in a row in which it had a step ready and took none.
    starved_frames: u32,
}

impl LaneBudget {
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

    /// How much of the next frame it needs for a turn, if it has waited long enough for one.
    fn turn_request(&self, budget: Amounts) -> Option<Amounts> {
        let cost = self.usage.refused.filter(|_| self.starved_frames > 0)?.min(budget);
        // Under the real clock, other lanes can exceed their shares a little and leave too little for the turn.
        // If that keeps happening, the lane asks for the whole budget.
        if self.starved_frames >= 2 * STARVED_FRAMES_MAX {
            return Some(budget);
        }
        let unused_shares = budget.percent(self.percent() * (self.starved_frames + 1));
        (cost.fits(unused_shares) || self.starved_frames >= STARVED_FRAMES_MAX).then_some(cost)
    }
}

/// The frame's budget, and every lane's use of it.
pub(super) struct LaneBudgets {
    /// In order of priority.
    pub(super) lanes: Vec<LaneBudget>,
    pub(super) budget: Amounts,
    spent: Amounts,
    /// The lane whose turn it is, and what is reserved for it.
    turn: Option<(usize, Amounts)>,
    /// Whether a step has run alone in this frame. Only one may.
    ran_alone: bool,
}

impl LaneBudgets {
    pub(super) fn new(lanes: &[LaneOptions], budget: Amounts) -> Self {
        let percent: u32 = lanes.iter().map(|lane| u32::from(lane.floor_percent.max(lane.reserve_percent))).sum();
        assert!(percent <= 100, "the lanes' floors and reserves add up to {percent}% of the budget");
        for (index, options) in lanes.iter().enumerate() {
            let name = options.lane.name();
            assert!(lanes[..index].iter().all(|other| other.lane.name() != name), "lane `{name}` is listed twice");
        }
        let reservation = Reservation::Ended(Generation::default());
        let lanes = lanes.iter().map(|&options| LaneBudget {
            options,
            usage: FrameUsage::default(),
            reservation,
            starved_frames: 0,
        });
        Self { lanes: lanes.collect(), budget, spent: Amounts::default(), turn: None, ran_alone: false }
    }

    pub(super) fn index(&self, lane: Lane) -> usize {
        let index = self.lanes.iter().position(|state| state.options.lane == lane);
        index.unwrap_or_else(|| panic!("the scheduler has no lane `{}`", lane.name()))
    }

    /// `decide_turn` has the last word on which lane gets a turn.
    pub(super) fn begin_frame(&mut self, decide_turn: impl FnOnce(Option<usize>) -> Option<usize>) {
        for state in &mut self.lanes {
            let starved = state.usage.refused.is_some() && state.usage.spent.steps() == 0;
            if starved || !state.usage.paused {
                state.starved_frames = if starved { state.starved_frames.saturating_add(1) } else { 0 };
            }
        }
        let requests =
            self.lanes.iter().enumerate().filter_map(|(lane, state)| Some((lane, state.turn_request(self.budget)?)));
        // The longest wait wins, and of equal waits the highest priority.
        let chosen = requests.rev().max_by_key(|&(lane, _)| self.lanes[lane].starved_frames);
        let lane = decide_turn(chosen.map(|(lane, _)| lane)).filter(|&lane| lane < self.lanes.len());
        self.turn = lane.map(|lane| (lane, chosen.map(|(_, cost)| cost).unwrap_or_default()));
        self.lanes.iter_mut().for_each(|state| state.usage = FrameUsage::default());
        self.spent = Amounts::default();
        self.ran_alone = false;
    }

    /// The order in which the spare is handed out: by priority, after a lane that has yet to use its turn.
    pub(super) fn spare_order(&self) -> impl Iterator<Item = usize> + use<> {
        self.order(self.turn.map(|(lane, _)| lane).filter(|&lane| self.lanes[lane].usage.spent.steps() == 0))
    }

    fn order(&self, first: Option<usize>) -> impl Iterator<Item = usize> + use<> {
        first.into_iter().chain((0..self.lanes.len()).filter(move |&lane| Some(lane) != first))
    }

    /// What `lane` may still spend in this round.
    pub(super) fn room(&self, lane: usize, round: Round) -> Amounts {
        let left = self.budget.minus(self.spent);
        match round {
            Round::Share => left.min(self.share(lane).minus(self.lanes[lane].usage.spent)),
            Round::Spare => left,
        }
    }

    fn share(&self, lane: usize) -> Amounts {
        let mut unassigned = self.budget;
        for other in self.order(self.turn.map(|(lane, _)| lane)) {
            let set_aside = self.turn.filter(|&(turn, _)| turn == other).map(|(_, cost)| cost).unwrap_or_default();
            let share = self.budget.percent(self.lanes[other].percent()).max(set_aside).min(unassigned);
            if other == lane {
                return share;
            }
            unassigned = unassigned.minus(share);
        }
        unreachable!("every lane is in the order")
    }

    /// Decides on a step that is predicted to cost `cost`, when the lane has `room` left.
    #[inline]
    pub(super) fn admit(&mut self, lane: usize, cost: Amounts, room: Amounts) -> Answer {
        if cost.fits(room) { Answer::Fits } else { self.admit_alone(lane, cost, room) }
    }

    fn admit_alone(&mut self, lane: usize, cost: Amounts, room: Amounts) -> Answer {
        // Scanning the queues takes a little time in every frame, so even the first step cannot have the whole budget.
        let is_first = self.spent.steps() == 0;
        let whole = if is_first { self.budget.minus(self.spent) } else { self.budget };
        let has_it_to_itself = is_first || self.spent.is_untouched_where_over(cost, whole);
        if !self.ran_alone && !cost.fits(whole) && has_it_to_itself && cost.min(whole).fits(room) {
            self.ran_alone = true;
            return Answer::Alone;
        }
        self.lanes[lane].usage.refused = Some(cost);
        Answer::Refused(if Amounts::new(0, 0, cost.counted()).fits(room) { Limit::Time } else { Limit::Counter })
    }

    #[inline]
    pub(super) fn charge(&mut self, lane: usize, cost: Amounts) {
        let usage = &mut self.lanes[lane].usage;
        usage.spent = usage.spent.plus(cost);
        self.spent = self.spent.plus(cost);
    }
}

#[cfg(test)]
mod tests {
    use super::super::budget::Counted;
    use super::*;

    #[test]
    fn time_spent_scanning_neither_widens_a_share_nor_shuts_out_the_largest_step() {
        let [nanoseconds, step] = [0, 1].map(|steps| move |time| Amounts::new(time, steps, Counted::ZERO));
        let lanes = [LaneOptions::new(Lane::new("lane", 0), 1).floor(10)];
        let mut budgets = LaneBudgets::new(&lanes, Amounts::new(1000, 100, Counted::ZERO));
        budgets.charge(0, nanoseconds(5));
        assert_eq!(budgets.admit(0, step(98), budgets.room(0, Round::Share)), Answer::Refused(Limit::Time));
        assert_eq!(budgets.admit(0, step(998), budgets.room(0, Round::Spare)), Answer::Alone);
    }
}
