//! Moves an object between the host's occasional positions.
//!
//! Its animation carries it along, as it does on the host. When a position comes, the difference is made up over the
//! next moments, on top of that movement.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec2, Vec3, Vec4};
use landfall_space::{
    CommandAtSpeed, Heading, LiveId, LiveKind, MotionCommand, MotionUpdate, Movement, ObjectState, Position,
};

use super::columns::Spatial;
use super::footing::{Footing, Lost, terrain_over};
use crate::World;
use crate::motion::{MotionPlayer, Travel};

/// An object that is further than this many metres from where the host has it jumps there.
const GLIDE_MAX: f32 = 8.0;
/// A walker whose height is off by this many metres more than a stair would explain is on the wrong floor.
const HEIGHT_ERROR_MAX: f32 = 0.5;
/// A correction shrinks at this many times its length a second, and at no less than the speed in metres a second.
const GLIDE_RATE: f32 = 4.0;
const GLIDE_SPEED_MIN: f32 = 0.25;
/// Two reported positions within this many metres are the same.
const STILL_MAX: f32 = 0.02;
/// Radians a second on the spot, at speed 1. It is what the game's tables have.
const TURN_RATE: f32 = 1.5;
/// Radians a second while it walks, or keeps facing an opponent.
const VEER_RATE: f32 = 4.0;
/// The cosines of 20 and 60 degrees. It sets off once its goal is within the first, and stops to turn beyond the second.
const SET_OFF_COSINE: f32 = 0.94;
const STOP_COSINE: f32 = 0.5;
/// Metres and radians a second. Whatever a host sends is held to this.
const SPEED_MAX: f32 = 200.0;

/// Where another object is.
#[derive(Clone, Copy)]
pub(super) struct TargetBody {
    pub position: Position,
    /// Its radius and that of the object which looks for it, together.
    pub radii: f32,
}

/// An order that ends by itself: to go somewhere, to turn, or one and then the other.
#[derive(Clone, Copy)]
struct MoveOrder {
    stance: MotionCommand,
    way: Option<Way>,
    /// The direction to end in, unless it turns to a target.
    facing: Option<Vec2>,
    turn_speed: f32,
    /// What the animation has been told to do. `None` at first.
    gait: Option<Gait>,
}

#[derive(Clone, Copy)]
struct Way {
    goal: Position,
    stop_distance: f32,
    pace: CommandAtSpeed,
    /// The host's latest position since the order, within its landblock.
    reported: Option<Vec2>,
    /// The host has reported that position twice, so something is in the way there. The body then runs on the spot.
    is_blocked: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Gait {
    Still,
    /// At this speed, to the right.
    Turning(f32),
    Going(CommandAtSpeed),
}

/// What is still to be made up of the host's last position.
#[derive(Clone, Copy)]
struct Correction {
    offset: Vec3,
    turn: Quat,
    reported: Position,
}

#[derive(Default)]
pub(super) struct Steering {
    footing: Footing,
    /// How much of its animation's next step it has taken already. `None` after a command, which may change that step.
    lead: Option<Travel>,
    /// Radians a second about the world's axes.
    spin: Vec3,
    /// Whether its animation has been told that it is off the ground.
    shows_falling: bool,
    correction: Option<Correction>,
    order: Option<MoveOrder>,
}

/// For events.
impl Steering {
    /// Takes an order in place of the last. Returns the object whose position it needs from now on.
    pub fn obey(&mut self, movement: &Movement) -> Option<LiveId> {
        let direction = |heading: Heading| heading.forward().truncate().normalize_or(Vec2::Y);
        let (order, target) = match *movement {
            Movement::Steady { facing, .. } => (None, facing),
            Movement::GoTo { stance, goal, target, stop_distance, pace, final_heading } => {
                let way =
                    Some(Way { goal, stop_distance: stop_distance.max(0.0), pace, reported: None, is_blocked: false });
                let turn_speed = if pace.command == MotionCommand::RUN_FORWARD { 1.5 } else { 1.0 };
                (Some(MoveOrder { stance, way, facing: final_heading.map(direction), turn_speed, gait: None }), target)
            }
            Movement::TurnTo { stance, heading, target, speed } => {
                let turn_speed = if speed > 0.0 { speed.min(SPEED_MAX) } else { 1.0 };
                (
                    Some(MoveOrder { stance, way: None, facing: Some(direction(heading)), turn_speed, gait: None }),
                    target,
                )
            }
        };
        (self.order, self.lead) = (order, None);
        target
    }

    /// Begins to glide to where the host has the object. Returns false if that is too far.
    pub fn correct(&mut self, body: &mut Spatial, mut reported: Position, rotation: Quat, world: &World) -> bool {
        let Some(normalized) = reported.normalized().filter(|it| world.buckets.has_near(it.block())) else {
            return false;
        };
        reported = normalized;
        if let Some(MoveOrder { way: Some(way), .. }) = &mut self.order {
            let point = reported.local.truncate();
            way.is_blocked = way.reported.replace(point).is_some_and(|before| before.abs_diff_eq(point, STILL_MAX));
        }
        let terrain = terrain_over(reported, world);
        reported.local.z = terrain.unwrap_or(reported.local.z);
        let mut offset = reported.relative_to(body.position.block()) - body.position.local;
        match self.footing {
            Footing::Unknown => return false,
            Footing::Fixed if reported.block() != body.position.block() => return false,
            Footing::Fixed => body.position.cell = reported.cell,
            Footing::Flying { .. } => {}
            Footing::Standing | Footing::Walking(_) => {
                if terrain.is_none() && offset.z.abs() > HEIGHT_ERROR_MAX + offset.truncate().length() {
                    return false;
                }
                offset.z = 0.0;
            }
        }
        self.correction = Some(Correction { offset, turn: rotation * body.rotation.conjugate(), reported });
        offset.length() <= GLIDE_MAX
    }

    pub fn launch(&mut self, body: &Spatial, velocity: Vec3, spin: Vec3) {
        let usable =
            |vector: Vec3| if vector.length().is_finite() { vector.clamp_length_max(SPEED_MAX) } else { Vec3::ZERO };
        let (velocity, falls) = (usable(velocity), body.state.contains(ObjectState::GRAVITY));
        self.spin = usable(spin);
        let is_on_foot = matches!(self.footing, Footing::Standing | Footing::Walking(_));
        if velocity == Vec3::ZERO && !falls {
            self.footing = Footing::Unknown;
        } else if velocity.z > 0.0 || !is_on_foot {
            self.footing = Footing::Flying { velocity };
        }
    }

    /// Call it when the object has been put somewhere else.
    pub fn forget_footing(&mut self) {
        (self.footing, self.correction, self.spin) = (Footing::Unknown, None, Vec3::ZERO);
    }

    /// The velocity and the spin of an object that is in the air.
    pub fn flight(&self) -> Option<(Vec3, Vec3)> {
        if let Footing::Flying { velocity } = self.footing { Some((velocity, self.spin)) } else { None }
    }

    pub fn find_footing(&mut self, body: &mut Spatial, world: &World) {
        let is_walker = is_walker(body);
        self.footing = Footing::find(&mut body.position, is_walker, world);
    }
}

/// For each frame.
impl Steering {
    /// Plays the object's animation for `seconds` and moves it. `fire` gets the hooks that the animation passes.
    #[inline]
    pub fn advance(
        &mut self,
        body: &mut Spatial,
        mut player: Option<MotionPlayer<'_>>,
        target: &mut Option<TargetBody>,
        seconds: f32,
        world: &World,
        fire: impl FnMut(u32),
    ) {
        if let Footing::Unknown = self.footing {
            self.find_footing(body, world);
        }
        let to_goal = self.steer(body, &mut player, target, seconds);
        let travel = player.as_mut().map_or(Travel::NONE, |player| self.play(player, body, seconds, fire));
        let mut stride = (body.rotation * travel.by * body.scale).truncate();
        if let Some(to_goal) = to_goal {
            let is_blocked = matches!(self.order, Some(MoveOrder { way: Some(Way { is_blocked: true, .. }), .. }));
            stride = if is_blocked { Vec2::ZERO } else { to_goal.clamp_length_max(stride.length()) };
        }
        let is_steered = self.order.is_some() || target.is_some();
        let (glide, turn) = self.glide(seconds);
        if !is_steered && (travel.turn != Quat::IDENTITY || turn != Quat::IDENTITY || self.spin != Vec3::ZERO) {
            body.rotation = unit(Quat::from_scaled_axis(self.spin * seconds) * turn * body.rotation * travel.turn);
        }

        match &mut self.footing {
            Footing::Unknown | Footing::Fixed => body.position.local += glide,
            Footing::Flying { velocity } => {
                let falls = body.state.contains(ObjectState::GRAVITY);
                if Footing::fly(velocity, &mut body.position, glide, falls, seconds, world) {
                    self.footing = if is_walker(body) { Footing::Standing } else { Footing::Fixed };
                    self.spin = Vec3::ZERO;
                }
            }
            footing => {
                // A glide round a corner passes through the wall.
                if let Err(Lost) = footing.walk(&mut body.position, stride, glide.truncate(), world)
                    && let Some(correction) = self.correction
                {
                    body.position = correction.reported;
                    self.forget_footing();
                }
            }
        }
        self.correction.take_if(|left| left.offset == Vec3::ZERO && left.turn == Quat::IDENTITY);
    }

    /// Returns the travel of this frame. The animation moves in steps, and this spreads each over the time before it.
    #[inline]
    fn play(&mut self, player: &mut MotionPlayer<'_>, body: &Spatial, seconds: f32, fire: impl FnMut(u32)) -> Travel {
        let is_falling = matches!(self.footing, Footing::Flying { .. }) && is_walker(body);
        if std::mem::replace(&mut self.shows_falling, is_falling) != is_falling {
            player.set_falling(is_falling);
            self.lead = None;
        }
        let before = self.lead.unwrap_or_else(|| player.playhead.lead(player.table));
        let steps = player.advance(seconds, fire);
        let lead = *self.lead.insert(player.playhead.lead(player.table));
        Travel { by: steps.by + lead.by - before.by, turn: before.turn.conjugate() * steps.turn * lead.turn }
    }

    /// Turns the body as its order says, and tells its animation what to do. Returns what is left of its way, if it
    /// is on one. An order that ends drops its `target`.
    #[inline]
    fn steer(
        &mut self,
        body: &mut Spatial,
        player: &mut Option<MotionPlayer<'_>>,
        target: &mut Option<TargetBody>,
        seconds: f32,
    ) -> Option<Vec2> {
        // It steers from where it will be once it has been corrected.
        let here = body.position.local + self.correction.map_or(Vec3::ZERO, |correction| correction.offset);
        let block = body.position.block();
        let towards = |position: Position| (position.relative_to(block) - here).truncate();
        let Some(order) = &mut self.order else {
            if let Some(direction) = target.and_then(|target| towards(target.position).try_normalize()) {
                turn_to(&mut body.rotation, direction, VEER_RATE * seconds);
            }
            return None;
        };

        let (mut gait, mut to_goal) = (Gait::Still, None);
        if let Some(way) = order.way {
            let (apart, radii) = target.map_or((towards(way.goal), 0.0), |it| (towards(it.position), it.radii));
            let (distance, direction) = (apart.length(), apart.normalize_or_zero());
            let left = distance - radii - way.stop_distance;
            if left > 0.01 && direction != Vec2::ZERO {
                let cosine_min = if let Some(Gait::Going(_)) = order.gait { STOP_COSINE } else { SET_OFF_COSINE };
                if forward(body.rotation).dot(direction) >= cosine_min {
                    turn_to(&mut body.rotation, direction, VEER_RATE * seconds);
                    (gait, to_goal) = (Gait::Going(way.pace), Some(direction * left));
                } else {
                    gait = order.turn(body, direction, seconds);
                    to_goal = Some(Vec2::ZERO);
                }
            } else {
                (order.way, *target) = (None, None);
            }
        }
        if let (None, Some(facing)) = (order.way, order.facing) {
            let direction = target.and_then(|target| towards(target.position).try_normalize()).unwrap_or(facing);
            gait = order.turn(body, direction, seconds);
        }

        if order.gait.replace(gait) != Some(gait) {
            let mut update = MotionUpdate::in_stance(order.stance);
            match gait {
                Gait::Still => {}
                Gait::Turning(speed) => update.turn = Some(MotionCommand::TURN_RIGHT.at(speed)),
                Gait::Going(pace) => update.forward = Some(pace),
            }
            player.iter_mut().for_each(|player| player.update(&update));
            self.lead = None;
        }
        if order.way.is_none() && gait == Gait::Still {
            (self.order, *target) = (None, None);
        }
        to_goal
    }

    /// Takes this frame's part of the correction: a move and a turn.
    #[inline]
    fn glide(&mut self, seconds: f32) -> (Vec3, Quat) {
        let Some(Correction { offset, turn: left, .. }) = &mut self.correction else {
            return (Vec3::ZERO, Quat::IDENTITY);
        };
        let share = (GLIDE_RATE * seconds).min(1.0);
        let glide = offset.clamp_length_max((offset.length() * share).max(GLIDE_SPEED_MIN * seconds));
        *offset -= glide;
        // Within half a degree.
        if left.w.abs() > 0.99999 {
            return (glide, std::mem::take(left));
        }
        let turn = Quat::IDENTITY.lerp(*left, share);
        *left = (*left * turn.conjugate()).normalize();
        (glide, turn)
    }
}

impl MoveOrder {
    /// Turns the body on the spot.
    fn turn(&self, body: &mut Spatial, direction: Vec2, seconds: f32) -> Gait {
        let side = -forward(body.rotation).perp_dot(direction).signum();
        let is_done = turn_to(&mut body.rotation, direction, TURN_RATE * self.turn_speed * seconds);
        if is_done { Gait::Still } else { Gait::Turning(side * self.turn_speed) }
    }
}

/// The rotation at unit length, or no rotation if it is zero or not finite.
pub(super) fn unit(rotation: Quat) -> Quat {
    Quat::from_vec4(Vec4::from(rotation).normalize_or(Vec4::W))
}

fn is_walker(body: &Spatial) -> bool {
    matches!(body.kind, LiveKind::Creature | LiveKind::OtherPlayer) && body.state.contains(ObjectState::GRAVITY)
}

#[inline]
fn forward(rotation: Quat) -> Vec2 {
    (rotation * Vec3::Y).truncate()
}

/// Turns by at most `radians` towards a level unit vector. Returns whether that is the whole way.
#[inline]
fn turn_to(rotation: &mut Quat, direction: Vec2, radians: f32) -> bool {
    // Both are tangents of half an angle, which is what a quaternion holds. A small one equals half the angle.
    let ahead = forward(*rotation).normalize_or(direction);
    let (sine, cosine) = (ahead.perp_dot(direction), ahead.dot(direction));
    let wanted = if cosine > -0.99 { sine / (1.0 + cosine) } else { f32::MAX.copysign(sine) };
    let most = radians.min(FRAC_PI_2) / 2.0;
    *rotation = (Quat::from_xyzw(0.0, 0.0, wanted.clamp(-most, most), 1.0) * *rotation).normalize();
    wanted.abs() <= most
}
