//! A host's order to go to something or to turn to it, as when the player uses what is out of reach.

use glam::Vec3;
use landfall_space::{Abilities, Heading, LiveId, MotionCommand, Movement, Position};

use super::character::RADIUS;
use super::walker::STEP_SECONDS;
use super::{Controls, Gait};

/// An order that is still not carried out after this many seconds has met a wall, and is given up.
const SECONDS_MAX: f32 = 15.0;
/// The player turns on the spot until the goal is within this many degrees of straight ahead.
const AHEAD_DEGREES: f32 = 20.0;
/// What counts as facing the right way, in degrees, and as being there, in metres.
const HEADING_SLACK: f32 = 0.1;
const DISTANCE_SLACK: f32 = 0.01;

#[derive(Clone, Copy, Debug)]
pub(super) struct Order {
    pub target: Option<LiveId>,
    gait: Gait,
    stage: Stage,
    seconds_left: f32,
}

#[derive(Clone, Copy, Debug)]
enum Stage {
    Going {
        goal: Position,
        stop_distance: f32,
        /// The radii of the player and the target together.
        bodies: f32,
        then_facing: Option<Heading>,
    },
    Turning(Heading),
}

impl Order {
    /// `None` if the movement is no order.
    pub fn of(movement: &Movement) -> Option<Self> {
        let (target, gait, stage) = match *movement {
            Movement::GoTo { goal, target, stop_distance, pace, final_heading: then_facing, .. } => {
                let gait = if pace.command == MotionCommand::RUN_FORWARD { Gait::Run } else { Gait::Walk };
                (target, gait, Stage::Going { goal, stop_distance, bodies: 0.0, then_facing })
            }
            Movement::TurnTo { heading, target, .. } => (target, Gait::Run, Stage::Turning(heading)),
            _ => return None,
        };
        Some(Self { target, gait, stage, seconds_left: SECONDS_MAX })
    }

    /// Takes the target's present position, for a player at `feet`.
    pub fn aim_at(&mut self, feet: Position, target: Position, radius: f32) {
        match &mut self.stage {
            Stage::Going { goal, bodies, .. } => (*goal, *bodies) = (target, RADIUS + radius),
            Stage::Turning(heading) => *heading = Heading::from_direction(way_to(feet, target)),
        }
    }

    /// The controls that carry it out for the next `seconds`, without overshooting. `None` once it is over.
    pub fn controls(
        &mut self,
        feet: Position,
        facing: Heading,
        abilities: &Abilities,
        seconds: f32,
    ) -> Option<Controls> {
        self.seconds_left -= seconds;
        let (wanted, distance) = match self.stage {
            _ if self.seconds_left < 0.0 => return None,
            Stage::Turning(heading) => (heading, 0.0),
            Stage::Going { goal, stop_distance, bodies, then_facing } => {
                let way = way_to(feet, goal);
                let distance = way.length() - bodies - stop_distance.max(0.0);
                if distance > DISTANCE_SLACK {
                    (Heading::from_direction(way), distance)
                } else {
                    (self.target, self.stage) = (None, Stage::Turning(then_facing?));
                    (then_facing?, 0.0)
                }
            }
        };
        let angle = wanted.turned(180.0 - facing.degrees()).degrees() - 180.0;
        let full = Controls { axes: Vec3::Y, turn: 1.0, gait: self.gait, ..Controls::default() };
        // The frame may also complete a step that began before it.
        let stride = full.velocity(abilities).y * (seconds + STEP_SECONDS);
        let forward = if angle.abs() < AHEAD_DEGREES { distance / stride } else { 0.0 };
        let turn = if angle.abs() > HEADING_SLACK { angle / (full.turn_rate(abilities) * seconds) } else { 0.0 };
        Some(Controls { axes: Vec3::Y * forward, turn, ..full }.in_range()).filter(Controls::is_active)
    }
}

fn way_to(from: Position, to: Position) -> Vec3 {
    (to.relative_to(from.block()) - from.local).with_z(0.0)
}
