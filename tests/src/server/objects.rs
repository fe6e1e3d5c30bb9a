//! Turns a host's events about objects into a server's messages.

use std::collections::BTreeMap;

use landfall_protocol::{
    GoTo, Location, Manner, Motion, MotionAction, Object, Order, Physics, PositionUpdate, ServerEnd, ServerMessage,
    Stamps, SteadyMotion, Traits, TurnTo, Weenie,
};
use landfall_space::{
    BlockId, CommandAtSpeed, LiveId, LiveKind, MotionCommand, Movement, NewObject, ObjectEvent, ObjectState, Place,
    Whereabouts,
};

const CREATURE_TYPE: u32 = 0x10;

/// The objects that one client has been told of.
#[derive(Default)]
pub(super) struct KnownObjects(BTreeMap<LiveId, Known>);

#[derive(Default)]
struct Known {
    stamps: Stamps,
    block: BlockId,
}

impl KnownObjects {
    pub fn is_near(&self, id: LiveId, place: Place) -> bool {
        self.0.get(&id).is_some_and(|known| known.block.distance(place.cell.block()) <= 1)
    }

    pub fn forget(&mut self, id: LiveId) {
        self.0.remove(&id);
    }

    pub fn teleport(&mut self, player: LiveId, to: Place, connection: &mut ServerEnd) {
        let teleport = self.0.entry(player).or_default().stamps.teleport.advance();
        connection.send(ServerMessage::PlayerTeleport { teleport });
        let arrival =
            ObjectEvent::Position { position: to.position(0.0), rotation: to.heading.to_quat(), is_jump: false };
        self.send(player, arrival, connection);
        self.send(player, ObjectEvent::State(ObjectState::GRAVITY | ObjectState::HIDDEN), connection);
    }

    pub fn send(&mut self, object: LiveId, event: ObjectEvent, connection: &mut ServerEnd) {
        let Known { stamps, block } = self.0.entry(object).or_default();
        let instance = stamps.instance;
        connection.send(match event {
            ObjectEvent::Create(new) => {
                if let Whereabouts::Standing { position, .. } = new.whereabouts {
                    *block = position.block();
                }
                ServerMessage::CreateObject(Box::new(describe(object, &new, *stamps)))
            }
            ObjectEvent::Dress(appearance) => {
                let model = appearance.as_deref().cloned().unwrap_or_default();
                ServerMessage::UpdateModel { object, model, instance, appearance: stamps.appearance.advance() }
            }
            ObjectEvent::Position { position, rotation, is_jump } => {
                *block = position.block();
                let update = PositionUpdate {
                    is_on_ground: true,
                    location: Location { position, rotation },
                    instance,
                    position: stamps.position.advance(),
                    teleport: if is_jump { stamps.teleport.advance() } else { stamps.teleport },
                    force: stamps.force,
                    ..PositionUpdate::default()
                };
                ServerMessage::UpdatePosition { object, update }
            }
            ObjectEvent::Move(order) => {
                let (movement, control, motion) = (stamps.movement.advance(), stamps.control.advance(), motion(&order));
                ServerMessage::UpdateMotion { object, instance, movement, control, is_autonomous: false, motion }
            }
            ObjectEvent::Launch { velocity, spin } => {
                ServerMessage::UpdateVector { object, velocity, spin, instance, vector: stamps.vector.advance() }
            }
            ObjectEvent::State(state) => {
                ServerMessage::SetState { object, state: state.bits(), instance, state_stamp: stamps.state.advance() }
            }
            ObjectEvent::Attach { holder, location, placement } => ServerMessage::Attach {
                parent: holder,
                child: object,
                location,
                placement,
                parent_instance: instance,
                child_position: stamps.position.advance(),
            },
            ObjectEvent::Effect(effect) => {
                ServerMessage::Effect { object, effect: effect.number, strength: effect.intensity }
            }
            ObjectEvent::Sound { kind, volume } => ServerMessage::Sound { object, sound: kind, volume },
            ObjectEvent::Health(fraction) => ServerMessage::Health { target: object, fraction },
            ObjectEvent::Destroy => {
                self.forget(object);
                ServerMessage::DeleteObject { object, instance }
            }
        });
    }
}

fn describe(id: LiveId, new: &NewObject, stamps: Stamps) -> Object {
    let description = &new.description;
    let (location, parent) = match new.whereabouts {
        Whereabouts::Standing { position, rotation } => (Some(Location { position, rotation }), None),
        Whereabouts::Held { holder, location } => (None, Some((holder, location))),
    };
    let physics = Physics {
        state: new.state.bits(),
        motion: new.movement.as_ref().map(|movement| (motion(movement), false)),
        placement: new.movement.is_none().then_some(new.placement),
        location,
        parent,
        motion_table: description.motions,
        sound_table: description.sounds,
        script_table: description.scripts,
        setup: description.model,
        scale: Some(description.scale),
        translucency: description.translucency,
        default_effect: description.default_effect.number,
        default_strength: description.default_effect.intensity,
        stamps,
        ..Physics::default()
    };
    let (item_type, mut traits) = match description.kind {
        LiveKind::Player | LiveKind::OtherPlayer => (CREATURE_TYPE, Traits::PLAYER),
        LiveKind::Creature => (CREATURE_TYPE, Traits::empty()),
        LiveKind::Portal => (0, Traits::PORTAL),
        LiveKind::Door => (0, Traits::DOOR),
        LiveKind::Thing => (0, Traits::empty()),
    };
    traits.set(Traits::ATTACKABLE, description.is_attackable);
    let weenie = Weenie { name: description.name.to_string(), item_type, traits, ..Weenie::default() };
    Object { id, model: new.appearance.as_deref().cloned().unwrap_or_default(), physics, weenie }
}

/// Only the low half of each command is sent.
fn motion(movement: &Movement) -> Motion {
    let (stance, order) = match *movement {
        Movement::Steady { ref update, facing } => {
            let command = |part: Option<CommandAtSpeed>| part.map(|part| part.command.0 as u16);
            let speed = |part: Option<CommandAtSpeed>| part.map(|part| part.speed);
            let actions = update.actions.iter();
            let motion = SteadyMotion {
                style: Some(update.stance.0 as u16),
                forward: command(update.forward),
                sideways: command(update.sidestep),
                turn: command(update.turn),
                forward_speed: speed(update.forward),
                sideways_speed: speed(update.sidestep),
                turn_speed: speed(update.turn),
                actions: actions
                    .map(|it| MotionAction { command: it.command.0 as u16, counter: it.stamp, speed: it.speed })
                    .collect(),
            };
            (update.stance, Order::Steady { motion, stuck_to: facing })
        }
        Movement::GoTo { stance, goal, target, stop_distance, pace, final_heading } => {
            let mut manner =
                if pace.command == MotionCommand::RUN_FORWARD { Manner::MAY_RUN } else { Manner::MAY_WALK };
            manner.set(Manner::ENDS_ON_HEADING, final_heading.is_some());
            let (speed, heading) = (pace.speed, final_heading.unwrap_or_default());
            let go_to = GoTo { goal, manner, stop_distance, speed, heading, run_rate: 1.0, ..GoTo::default() };
            (stance, target.map_or(Order::GoToPlace(go_to), |target| Order::GoToObject(target, go_to)))
        }
        Movement::TurnTo { stance, heading, target, speed } => {
            let turn_to = TurnTo { manner: Manner::empty(), speed, heading };
            (stance, target.map_or(Order::TurnToHeading(turn_to), |it| Order::TurnToObject(it, heading, turn_to)))
        }
    };
    Motion { stance: stance.0 as u16, is_crouched: false, order }
}
