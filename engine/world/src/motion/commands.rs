//! Chooses the clips for each command, by the game's rules. `rest` is always the default state of the present stance.

use arrayvec::ArrayVec;
use glam::Vec3;
use landfall_archive::{ArchivedMotionTable as Table, CycleRules, MotionEntry};
use landfall_space::{CommandAtSpeed, MotionCommand, MotionUpdate};

use super::clips::{ClipQueue, QueuedClip};

/// The game has two: turning and sidestepping. A further one is refused.
const MODIFIERS_MAX: usize = 4;
/// A modifier can become the state, which makes the old state a modifier, and so on for ever if a table lacks
/// [`CycleRules::ONLY_FROM_REST`]. After this many rounds, modifiers stay modifiers.
const ROUNDS_MAX: u32 = 2;
/// A slower command counts as left out, and a faster one is slowed.
const SPEED_MIN: f32 = 0.01;
const SPEED_MAX: f32 = 100.0;
const STAMP_MASK: u16 = 0x7FFF;

/// The part of a [`MotionUpdate`] that lasts.
#[derive(Clone, Copy, Debug, Default)]
struct LastingMotion {
    stance: MotionCommand,
    forward: Option<CommandAtSpeed>,
    sidestep: Option<CommandAtSpeed>,
    turn: Option<CommandAtSpeed>,
}

/// What an object has been told to do, and the clips that follow from it.
#[derive(Clone, Debug)]
pub struct MotionQueue {
    stance: MotionCommand,
    state: CommandAtSpeed,
    /// Oldest first.
    modifiers: ArrayVec<CommandAtSpeed, MODIFIERS_MAX>,
    latest: LastingMotion,
    /// That of the latest action.
    stamp: u16,
    is_falling: bool,
    pub(super) clips: ClipQueue,
}

impl Default for MotionQueue {
    fn default() -> Self {
        let (stance, modifiers, latest, clips) = Default::default();
        Self { stance, state: MotionCommand::ANY.at(1.0), modifiers, latest, stamp: 0, is_falling: false, clips }
    }
}

impl MotionQueue {
    pub fn stance(&self) -> MotionCommand {
        self.stance
    }

    pub fn state(&self) -> MotionCommand {
        self.state.command
    }

    pub fn is_falling(&self) -> bool {
        self.is_falling
    }

    /// The first is playing, and the last loops.
    pub fn clips(&self) -> impl Iterator<Item = QueuedClip> {
        self.clips.iter()
    }

    pub(super) fn new(table: &Table) -> Self {
        let mut queue = Self { stance: table.default_stance.0, ..Self::default() };
        (queue.latest.stance, queue.state.command) = (queue.stance, rest_of(table, queue.stance));
        if let Some(cycle) = table.cycle(queue.stance, queue.state.command) {
            queue.clips.remove_loop();
            queue.clips.push_cycle(table, cycle, 1.0);
        }
        queue
    }

    pub(super) fn velocity_and_turning(&self, table: &Table) -> (Vec3, Vec3) {
        let cycle = (self.cycle_of(table, self.state.command), self.state.speed);
        let modifiers = self.modifiers.iter().map(|active| (self.modifier_of(table, active.command), active.speed));
        modifiers.chain([cycle]).fold((Vec3::ZERO, Vec3::ZERO), |sum, (entry, speed)| {
            entry.map_or(sum, |entry| (sum.0 + entry.velocity * speed, sum.1 + entry.turning * speed))
        })
    }

    pub(super) fn update(&mut self, table: &Table, update: &MotionUpdate) {
        let [forward, sidestep, turn] = [update.forward, update.sidestep, update.turn].map(|it| it.and_then(playable));
        self.latest = LastingMotion { stance: update.stance, forward, sidestep, turn };
        self.perform_latest(table);
        for action in &update.actions {
            let is_newer = (1..=STAMP_MASK / 2).contains(&(action.stamp.wrapping_sub(self.stamp) & STAMP_MASK));
            if is_newer {
                self.stamp = action.stamp;
                if !self.is_falling {
                    self.perform(table, action.command.at(action.speed));
                }
            }
        }
    }

    pub(super) fn set_falling(&mut self, table: &Table, is_falling: bool) {
        self.is_falling = is_falling;
        self.clips.discard_links();
        self.perform_latest(table);
    }

    fn perform_latest(&mut self, table: &Table) {
        let LastingMotion { stance, forward, sidestep, turn } = self.latest;
        if !self.is_falling {
            self.perform(table, stance.at(1.0));
        }
        let mut forward = forward.unwrap_or(MotionCommand::READY.at(1.0));
        if forward.command == MotionCommand::DEAD {
            self.clips.discard_links();
        } else if self.is_falling {
            forward = MotionCommand::FALLING.at(1.0);
        }
        self.perform(table, forward);
        if !self.is_falling {
            self.perform_or_stop(table, sidestep, MotionCommand::SIDESTEP_RIGHT);
        }
        self.perform_or_stop(table, turn, MotionCommand::TURN_RIGHT);
    }

    fn perform_or_stop(&mut self, table: &Table, wanted: Option<CommandAtSpeed>, otherwise: MotionCommand) {
        match wanted {
            Some(wanted) => self.perform(table, wanted),
            None => self.stop(table, otherwise),
        };
    }

    pub(super) fn perform(&mut self, table: &Table, wanted: CommandAtSpeed) -> bool {
        let Some(wanted) = playable(wanted) else { return false };
        // Only stopping ends a turn or a sidestep on the spot.
        if wanted.command == rest_of(table, self.stance) && self.state.command.is_modifier() {
            return true;
        }
        self.try_classes(table, wanted, 0).map(|links| self.clips.add_request(wanted.command, links)).is_some()
    }

    pub(super) fn stop(&mut self, table: &Table, command: MotionCommand) -> bool {
        if command != self.state.command {
            let active = self.modifiers.iter().position(|active| active.command == command);
            return active.map(|row| self.modifiers.remove(row)).is_some();
        }
        let links = self.try_classes(table, rest_of(table, self.stance).at(1.0), 0);
        links.map(|links| self.clips.add_request(MotionCommand::READY, links)).is_some()
    }

    /// Tries each class that the command has, until one works. This and the four that it calls return how many links
    /// they queued.
    fn try_classes(&mut self, table: &Table, wanted: CommandAtSpeed, round: u32) -> Option<u32> {
        let (command, may_replace) = (wanted.command, round < ROUNDS_MAX);
        None.or_else(|| (command.is_stance() && may_replace).then(|| self.enter_stance(table, wanted, round))?)
            .or_else(|| (command.is_state() && may_replace).then(|| self.enter_state(table, wanted, round))?)
            .or_else(|| (command.is_action() && may_replace).then(|| self.act(table, wanted, round))?)
            .or_else(|| command.is_modifier().then(|| self.add_modifier(table, wanted))?)
    }

    fn enter_stance(&mut self, table: &Table, wanted: CommandAtSpeed, round: u32) -> Option<u32> {
        let CommandAtSpeed { command: stance, speed } = wanted;
        if stance == self.stance {
            return Some(0);
        }
        let state = table.default_state(stance)?;
        let cycle = table.cycle(stance, state)?;
        let (rest, default) = (rest_of(table, self.stance), table.default_stance.0);
        let to_rest = self.link(table, self.state, rest.at(speed)).filter(|_| self.state.command != rest);
        let [first, second] = match self.link(table, rest.at(self.state.speed), wanted) {
            Some(direct) => [Some(direct), None],
            None => [
                self.link(table, rest.at(1.0), default.at(1.0)),
                link_in(table, default, rest_of(table, default).at(1.0), stance.at(1.0)),
            ],
        };
        (self.stance, self.state) = (stance, state.at(speed));
        self.clear_modifiers_for(cycle);
        let links = self.replace_loop(table, [to_rest, first, second].map(|link| (link, speed)), cycle, round);
        Some(links.before_cycle + links.in_cycle)
    }

    fn enter_state(&mut self, table: &Table, wanted: CommandAtSpeed, round: u32) -> Option<u32> {
        let cycle = self.cycle_of(table, wanted.command)?;
        let (old, rest) = (self.state, rest_of(table, self.stance).at(1.0));
        let is_same = old.command == wanted.command;
        if cycle.rules.contains(CycleRules::ONLY_FROM_REST) && !is_same && old.command != rest.command {
            return None;
        }
        self.state = wanted;
        let keeps_direction = (old.speed < 0.0) == (wanted.speed < 0.0);
        if is_same && keeps_direction {
            self.clips.set_loop_speed(table, wanted.speed);
            return Some(0);
        }
        let links = match (self.link(table, old, wanted).filter(|_| keeps_direction), self.link(table, rest, wanted)) {
            (Some(direct), _) => [(Some(direct), wanted.speed), (None, 0.0)],
            (None, Some(second)) => [(self.link(table, old, rest), old.speed), (Some(second), wanted.speed)],
            (None, None) => [(self.link(table, old, rest), wanted.speed.copysign(old.speed)), (None, 0.0)],
        };
        self.clear_modifiers_for(cycle);
        if old.command.is_modifier() && !is_same && wanted.command != rest.command {
            _ = self.modifiers.try_push(old);
        }
        let links = self.replace_loop(table, links, cycle, round);
        Some(links.before_cycle + links.in_cycle)
    }

    fn act(&mut self, table: &Table, action: CommandAtSpeed, round: u32) -> Option<u32> {
        let cycle = table.cycle(self.stance, self.state.command)?;
        let rest = rest_of(table, self.stance).at(1.0);
        let [before, link, after] = match self.link(table, self.state, action) {
            Some(direct) => [None, Some(direct), None],
            None => [
                Some(self.link(table, self.state, rest)?),
                Some(self.link(table, rest, action)?),
                self.link(table, rest, self.state),
            ],
        };
        Some(self.replace_loop(table, [(before, 1.0), (link, action.speed), (after, 1.0)], cycle, round).before_cycle)
    }

    fn add_modifier(&mut self, table: &Table, wanted: CommandAtSpeed) -> Option<u32> {
        table.cycle(self.stance, self.state.command).filter(|cycle| !cycle.rules.contains(CycleRules::NO_MODIFIERS))?;
        self.modifier_of(table, wanted.command)?;
        self.modifiers.retain(|active| active.command != wanted.command);
        self.modifiers.try_push(wanted).ok().map(|()| 0)
    }

    /// Queues links, each at its speed, and then the cycle of the present state. Then asks again for the modifiers,
    /// since each may now be a state, or be refused.
    fn replace_loop<const N: usize>(
        &mut self,
        table: &Table,
        links: [(Option<&MotionEntry>, f32); N],
        cycle: &MotionEntry,
        round: u32,
    ) -> LinksQueued {
        self.clips.remove_loop();
        let before_cycle = links.into_iter().map(|(link, speed)| self.clips.push_link(table, link, speed)).sum();
        let in_cycle = self.clips.push_cycle(table, cycle, self.state.speed);
        for modifier in self.modifiers.take().into_iter().rev() {
            self.try_classes(table, modifier, round + 1);
        }
        LinksQueued { before_cycle, in_cycle }
    }

    fn clear_modifiers_for(&mut self, cycle: &MotionEntry) {
        if cycle.rules.contains(CycleRules::NO_MODIFIERS) {
            self.modifiers.clear();
        }
    }

    fn cycle_of<'t>(&self, table: &'t Table, state: MotionCommand) -> Option<&'t MotionEntry> {
        table.cycle(self.stance, state).or_else(|| table.cycle(table.default_stance.0, state))
    }

    fn modifier_of<'t>(&self, table: &'t Table, modifier: MotionCommand) -> Option<&'t MotionEntry> {
        table.modifier(self.stance, modifier).or_else(|| table.modifier(MotionCommand::ANY, modifier))
    }

    fn link<'t>(&self, table: &'t Table, from: CommandAtSpeed, to: CommandAtSpeed) -> Option<&'t MotionEntry> {
        link_in(table, self.stance, from, to)
    }
}

/// How many clips that play once a command has queued.
struct LinksQueued {
    before_cycle: u32,
    in_cycle: u32,
}

fn rest_of(table: &Table, stance: MotionCommand) -> MotionCommand {
    table.default_state(stance).unwrap_or(MotionCommand::READY)
}

/// If either end goes backwards, the link for the opposite way serves.
fn link_in(table: &Table, stance: MotionCommand, from: CommandAtSpeed, to: CommandAtSpeed) -> Option<&MotionEntry> {
    let link = |from, to| table.link(stance, from, to);
    if from.speed < 0.0 || to.speed < 0.0 {
        link(to.command, from.command).or_else(|| link(from.command, rest_of(table, stance)))
    } else {
        link(from.command, to.command).or_else(|| link(MotionCommand::ANY, to.command))
    }
}

/// The command as a table has it, at a speed that can be played. A speed that is not a number cannot.
fn playable(wanted: CommandAtSpeed) -> Option<CommandAtSpeed> {
    let CommandAtSpeed { command, speed } = wanted.animated();
    (speed.abs() >= SPEED_MIN).then(|| command.at(speed.clamp(-SPEED_MAX, SPEED_MAX)))
}
