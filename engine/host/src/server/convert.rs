//! Turns what a server sends into the client's terms, and holds it to limits that the client can work with.

use std::sync::Arc;

use glam::{Quat, Vec3};
use landfall_protocol::{GoTo, Location, Manner, Motion, Object, Order, SteadyMotion, Traits, TurnTo};
use landfall_space::{
    Action, Appearance, BlockId, CommandAtSpeed, EffectRequest, Heading, Isometry, LiveId, LiveKind, MotionCommand,
    MotionUpdate, Movement, ObjectDescription, Position,
};

const NAME_LENGTH_MAX: usize = 128;
/// In metres from a landblock's corner. Dungeons reach about 1 km.
const COORDINATE_MAX: f32 = 20_000.0;
/// Of an animation's own speed. The fastest run is 4.5.
const SPEED_MAX: f32 = 20.0;
/// In metres, or radians, a second.
const VELOCITY_MAX: f32 = 200.0;
const CREATURE_TYPE: u32 = 0x10;

/// The start of a text, on one line.
pub(super) fn line(text: &str, length_max: usize) -> String {
    text.chars().take(length_max).map(|character| if character.is_control() { ' ' } else { character }).collect()
}

pub(super) fn name(text: &str) -> Arc<str> {
    line(text, NAME_LENGTH_MAX).into()
}

/// `None` if it is nowhere on the map.
pub(super) fn position(position: Position) -> Option<Position> {
    BlockId::from_raw(position.block().raw())?;
    position.normalized().filter(|_| position.local.abs().max_element() <= COORDINATE_MAX)
}

pub(super) fn location(location: Location) -> Option<(Position, Quat)> {
    Some((position(location.position)?, Isometry::new(Vec3::ZERO, location.rotation).rotation()))
}

pub(super) fn velocity(velocity: Vec3) -> Vec3 {
    velocity.clamp(Vec3::splat(-VELOCITY_MAX), Vec3::splat(VELOCITY_MAX))
}

pub(super) fn appearance(model: Appearance) -> Option<Arc<Appearance>> {
    let is_plain = model.parts.is_empty() && model.textures.is_empty() && model.colours.is_empty();
    (!is_plain).then(|| Arc::new(model))
}

pub(super) fn description(object: &Object, is_player: bool) -> ObjectDescription {
    let Object { physics, weenie, .. } = object;
    let kind = match weenie.traits {
        _ if is_player => LiveKind::Player,
        traits if traits.contains(Traits::PLAYER) => LiveKind::OtherPlayer,
        traits if traits.contains(Traits::PORTAL) => LiveKind::Portal,
        traits if traits.contains(Traits::DOOR) => LiveKind::Door,
        _ if weenie.item_type & CREATURE_TYPE != 0 => LiveKind::Creature,
        _ => LiveKind::Thing,
    };
    ObjectDescription {
        kind,
        name: name(&weenie.name),
        model: physics.setup,
        motions: physics.motion_table,
        sounds: physics.sound_table,
        scripts: physics.script_table,
        scale: physics.scale.map_or(1.0, |scale| scale.clamp(0.01, 100.0)),
        translucency: physics.translucency.clamp(0.0, 1.0),
        // Servers give this trait to nearly everything, chairs and other players included.
        is_attackable: kind == LiveKind::Creature && weenie.traits.contains(Traits::ATTACKABLE),
        default_effect: EffectRequest { number: physics.default_effect, intensity: physics.default_strength },
    }
}

pub(super) fn stance(motion: &Motion) -> MotionCommand {
    let stance = MotionCommand::from_low_half(motion.stance).filter(|stance| stance.is_stance());
    stance.unwrap_or(MotionCommand::NON_COMBAT)
}

/// The order for a body that stands `at` some position.
pub(super) fn movement(motion: &Motion, at: Option<Position>) -> Option<Movement> {
    let stance = stance(motion);
    let turn_to = |target, heading: Heading, turn: &TurnTo| Movement::TurnTo {
        stance,
        heading: Heading::from_degrees(heading.degrees()),
        target,
        speed: speed(turn.speed),
    };
    match &motion.order {
        Order::Steady { motion, stuck_to } => {
            Some(Movement::Steady { update: steady(stance, motion), facing: *stuck_to })
        }
        Order::GoToObject(target, order) => go_to(stance, Some(*target), order, at),
        Order::GoToPlace(order) => go_to(stance, None, order, at),
        Order::TurnToObject(target, heading, turn) => Some(turn_to(Some(*target), *heading, turn)),
        Order::TurnToHeading(turn) => Some(turn_to(None, turn.heading, turn)),
        Order::Other => None,
    }
}

fn steady(stance: MotionCommand, motion: &SteadyMotion) -> MotionUpdate {
    let command = |low_half: Option<u16>, given: Option<f32>| -> Option<CommandAtSpeed> {
        Some(MotionCommand::from_low_half(low_half?)?.at(given.map_or(1.0, speed)))
    };
    let mut update = MotionUpdate {
        forward: command(motion.forward, motion.forward_speed),
        sidestep: command(motion.sideways, motion.sideways_speed),
        turn: command(motion.turn, motion.turn_speed),
        ..MotionUpdate::in_stance(stance)
    };
    let actions = motion.actions.iter().filter_map(|action| {
        let command = MotionCommand::from_low_half(action.command)?;
        Some(Action { command, speed: speed(action.speed), stamp: action.counter & 0x7FFF })
    });
    update.actions.extend(actions.take(update.actions.capacity()));
    update
}

fn go_to(stance: MotionCommand, target: Option<LiveId>, order: &GoTo, at: Option<Position>) -> Option<Movement> {
    let goal = position(order.goal)?;
    let is_far = at.is_none_or(|at| at.relative_to(goal.block()).distance(goal.local) > order.run_beyond);
    let must_hurry = is_far || order.manner.contains(Manner::CHARGES) || !order.manner.contains(Manner::MAY_WALK);
    let pace = match order.manner.contains(Manner::MAY_RUN) && must_hurry {
        true => MotionCommand::RUN_FORWARD.at(speed(order.speed * order.run_rate)),
        false => MotionCommand::WALK_FORWARD.at(speed(order.speed)),
    };
    let ends_on_heading = order.manner.contains(Manner::ENDS_ON_HEADING);
    let final_heading = ends_on_heading.then(|| Heading::from_degrees(order.heading.degrees()));
    Some(Movement::GoTo { stance, goal, target, stop_distance: order.stop_distance.max(0.0), pace, final_heading })
}

fn speed(speed: f32) -> f32 {
    speed.clamp(-SPEED_MAX, SPEED_MAX)
}
