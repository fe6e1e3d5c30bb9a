//! Moves a character as a server does: an order to go somewhere, and then only occasional positions.

use std::time::Duration;

use glam::Vec2;
use landfall_space::{Heading, MotionCommand, Movement, ObjectEvent, Position};

use super::context::{Context, offset};

/// Metres a second.
const WALK_SPEED: f32 = 1.4;
const RUN_SPEED: f32 = 4.0;
/// A body turns on the spot until its goal is within this many degrees, at this many degrees a second.
const TURN_FIRST: f32 = 20.0;
const WALK_TURN_RATE: f32 = 86.0;
const RUN_TURN_RATE: f32 = 129.0;
/// The seconds between positions: for a body that the client walks, and for one that only positions move.
const POSITION_INTERVAL: f32 = 2.0;
const GLIDE_INTERVAL: f32 = 0.2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gait {
    Walk,
    Run,
}

/// Where a character is, as of its last [`advance`](Self::advance), and where it is going.
pub(super) struct Walker {
    pub position: Position,
    pub heading: Heading,
    /// Its animations move it this much farther than they move its model.
    pub scale: f32,
    way: Option<Way>,
}

#[derive(Clone, Copy)]
struct Way {
    goal: Position,
    velocity: Vec2,
    /// When it leaves [`Walker::position`], and when it reaches the goal.
    leaves: Duration,
    arrives: Duration,
}

impl Walker {
    pub fn new(position: Position, heading: Heading, scale: f32) -> Self {
        Self { position, heading, scale, way: None }
    }

    pub fn is_walking(&self) -> bool {
        self.way.is_some()
    }

    /// Sets off in a straight line, and returns when to [`advance`](Self::advance).
    pub fn go(&mut self, goal: Position, gait: Gait, stance: MotionCommand, context: &mut Context) -> Duration {
        let way = offset(self.position, goal).truncate();
        let heading = Heading::from_direction(way.extend(0.0));
        let turn = ((heading.0 - self.heading.0 + 180.0).rem_euclid(360.0) - 180.0).abs();
        let (speed, turn_rate) =
            if gait == Gait::Run { (RUN_SPEED, RUN_TURN_RATE) } else { (WALK_SPEED, WALK_TURN_RATE) };
        let mut turn_seconds = 0.0;
        if let Some(paces) = context.inhabitant.body.paces {
            let pace = match gait {
                Gait::Walk => MotionCommand::WALK_FORWARD.at(speed / (paces.walk * self.scale)),
                Gait::Run => MotionCommand::RUN_FORWARD.at(speed / (paces.run * self.scale)),
            };
            context.order(Movement::GoTo { stance, goal, target: None, stop_distance: 0.1, pace, final_heading: None });
            turn_seconds = (turn - TURN_FIRST).max(0.0) / turn_rate;
        }
        let (leaves, arrives) = (context.after(turn_seconds), context.after(turn_seconds + way.length() / speed));
        self.heading = heading;
        self.way = Some(Way { goal, velocity: way.normalize_or_zero() * speed, leaves, arrives });
        next_position(leaves, arrives, context)
    }

    /// Walks on to where it is by now, and tells the client. Returns when to do so again, or `None` if it stands still.
    pub fn advance(&mut self, context: &mut Context) -> Option<Duration> {
        let way = self.way?;
        if context.now < way.leaves {
            return Some(next_position(way.leaves, way.arrives, context));
        }
        self.position = self.position_now(context);
        self.way = (context.now < way.arrives).then_some(Way { leaves: context.now, ..way });
        self.report(false, context);
        self.way.map(|way| next_position(way.leaves, way.arrives, context))
    }

    /// Stops where it is by now. The caller gives the client a new order.
    pub fn halt(&mut self, context: &mut Context) {
        self.advance(context);
        self.way = None;
    }

    /// Moves it without a walk.
    pub fn jump_to(&mut self, position: Position, context: &mut Context) {
        (self.position, self.way) = (position, None);
        self.report(true, context);
    }

    pub fn position_now(&self, context: &mut Context) -> Position {
        match self.way {
            None => self.position,
            Some(way) if context.now >= way.arrives => way.goal,
            Some(way) => {
                let seconds = context.now.saturating_sub(way.leaves).as_secs_f32();
                context.obstacles.follow(self.position, way.velocity * seconds)
            }
        }
    }

    fn report(&self, is_jump: bool, context: &mut Context) {
        context.send(ObjectEvent::Position { position: self.position, rotation: self.heading.to_quat(), is_jump });
    }
}

fn next_position(leaves: Duration, arrives: Duration, context: &Context) -> Duration {
    let interval = if context.inhabitant.body.paces.is_some() { POSITION_INTERVAL } else { GLIDE_INTERVAL };
    arrives.min(leaves + Duration::from_secs_f32(interval))
}
