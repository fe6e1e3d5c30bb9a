//! What people and creatures do. Each method that acts returns when the character next acts by itself.
//!
//! Every choice comes from a generator that is seeded with the character's id, so it is the same in every run.

use std::sync::Arc;
use std::time::Duration;

use glam::Vec2;
use landfall_space::{
    Heading, LiveId, LiveKind, MotionCommand, Movement, NewObject, ObjectEvent, ObjectState, Position,
};

use super::body::{self, ActionCounter};
use super::context::{Context, offset};
use super::player::PLAYER;
use super::population::{Inhabitant, Pastime, Role, Territory};
use super::walker::{Gait, Walker};
use crate::message::{ChatKind, ChatLine, HostEvent};

const GESTURES: [MotionCommand; 4] =
    [MotionCommand::WAVE, MotionCommand::POINT, MotionCommand::BOW, MotionCommand::CHEER];
const APPLAUSE: [MotionCommand; 4] =
    [MotionCommand::CHEER, MotionCommand::CHEER, MotionCommand::CLAP, MotionCommand::WAVE];

/// The metres of one walk.
const WALK_MIN: f32 = 1.5;
const WALK_MAX: f32 = 12.0;
/// How many random spots a character tries before it gives up for now.
const TRIES: usize = 6;

/// A creature strikes from this many metres, and comes no closer than that.
const REACH: f32 = 2.4;
const PLAYER_GAP: f32 = 1.8;
/// It runs at most this many metres before it looks where the player is now.
const CHASE_LEG: f32 = 5.0;
/// It gives up on a player who is this many metres beyond its territory.
const PURSUIT: f32 = 35.0;
/// In seconds: between its blows, before it reacts, as a corpse, and before it is back.
const BLOW_INTERVAL: f32 = 1.8;
const REACTION_TIME: f32 = 0.6;
const CORPSE_TIME: f32 = 4.0;
const RESPAWN_TIME: f32 = 20.0;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Calm,
    Fighting,
    Dead {
        until: Duration,
    },
    /// The client does not know of it.
    Gone {
        until: Duration,
    },
}

pub(super) struct Character {
    state: State,
    walker: Walker,
    /// The blows that it has taken.
    wounds: u32,
    answers_given: usize,
    actions: ActionCounter,
    random: fastrand::Rng,
}

impl Character {
    pub fn new(id: LiveId, inhabitant: &Inhabitant) -> Self {
        let mut random = fastrand::Rng::with_seed(id.0.into());
        let scale = if let Role::Person { .. } = inhabitant.role { 0.9 + 0.14 * random.f32() } else { 1.0 };
        let walker = Walker::new(inhabitant.start, inhabitant.heading, scale);
        Self { state: State::Calm, walker, wounds: 0, answers_given: 0, actions: ActionCounter::default(), random }
    }

    pub fn position(&self, context: &mut Context) -> Position {
        self.walker.position_now(context)
    }

    /// Tells the client of it, unless it is dead and gone.
    pub fn create(&mut self, context: &mut Context) {
        let inhabitant = context.inhabitant;
        let Inhabitant { name, body, equipment, role, .. } = inhabitant;
        let movement = match (self.state, role) {
            (State::Gone { .. }, _) => return,
            (State::Dead { .. }, _) => Some(body::hold(MotionCommand::DEAD)),
            (_, Role::Person { pastime: Pastime::Spar, .. }) => Some(body::stand(equipment.stance())),
            _ => None,
        };
        self.walker = Walker::new(self.position(context), self.walker.heading, self.walker.scale);
        let mut object = NewObject {
            appearance: body.wardrobe.outfit(context.outfit()).map(Arc::new),
            state: ObjectState::GRAVITY,
            movement,
            ..body.object(LiveKind::Creature, Arc::clone(name), self.walker.position, self.walker.heading)
        };
        object.description.scale = self.walker.scale;
        object.description.is_attackable = matches!(role, Role::Creature { .. });
        body::create(context.id, object, *equipment, context.events);
        if self.wounds > 0 {
            self.report_health(context);
        }
    }

    /// When it first acts after the player has come. Characters do not all start at once.
    pub fn first_act(&mut self, now: Duration) -> Duration {
        now + Duration::from_secs_f32(self.random.f32())
    }

    pub fn act(&mut self, context: &mut Context) -> Option<Duration> {
        let inhabitant = context.inhabitant;
        Some(match (self.state, &inhabitant.role) {
            (State::Dead { until } | State::Gone { until }, _) if context.now < until => until,
            (State::Dead { .. }, _) => {
                context.send(ObjectEvent::Destroy);
                self.state = State::Gone { until: context.after(RESPAWN_TIME) };
                context.after(RESPAWN_TIME)
            }
            (State::Gone { .. }, _) => {
                *self = Self::new(context.id, inhabitant);
                self.create(context);
                self.first_act(context.now)
            }
            (State::Fighting, &Role::Creature { territory, .. }) => self.fight(territory, context),
            (_, &Role::Creature { territory, .. }) => self.pass_time(Pastime::Stroll(territory), context)?,
            (_, &Role::Person { pastime, .. }) => self.pass_time(pastime, context)?,
            (_, Role::Portal { .. } | Role::Door) => return None,
        })
    }

    fn pass_time(&mut self, pastime: Pastime, context: &mut Context) -> Option<Duration> {
        if self.walker.is_walking() {
            let rest = if let Pastime::Mingle(_) = pastime { 0.8 } else { 4.0 };
            return Some(self.walker.advance(context).unwrap_or_else(|| self.about(rest, context)));
        }
        let (equipment, heading) = (context.inhabitant.equipment, context.inhabitant.heading);
        let (peace, chance) = (MotionCommand::NON_COMBAT, self.random.f32());
        Some(match pastime {
            Pastime::Stroll(territory) if chance < 0.85 => self.wander(territory, Gait::Walk, context),
            Pastime::Mingle(territory) if chance < 0.55 => self.wander(territory, Gait::Walk, context),
            Pastime::Mingle(territory) if chance < 0.7 => self.wander(territory, Gait::Run, context),
            Pastime::Stroll(_) | Pastime::Mingle(_) => self.perform(peace, &GESTURES, 4.0, context),
            // It has turned to answer the player.
            Pastime::Stand | Pastime::Cheer if self.walker.heading != heading => {
                self.walker.heading = heading;
                context.order(Movement::TurnTo { stance: peace, heading, target: None, speed: 1.0 });
                self.about(4.0, context)
            }
            Pastime::Stand => self.perform(peace, &GESTURES, 14.0, context),
            Pastime::Cheer => self.perform(peace, &APPLAUSE, 4.0, context),
            Pastime::Spar => self.perform(equipment.stance(), equipment.blows(), 1.7, context),
            Pastime::Dance => {
                context.order(body::hold(MotionCommand::DANCE));
                return None;
            }
        })
    }

    /// A time about `seconds` from now, within a quarter either way.
    fn about(&mut self, seconds: f32, context: &Context) -> Duration {
        context.after(seconds * (0.75 + 0.5 * self.random.f32()))
    }

    /// Plays one of `actions`, and waits about `seconds`.
    fn perform(
        &mut self,
        stance: MotionCommand,
        actions: &[MotionCommand],
        seconds: f32,
        context: &mut Context,
    ) -> Duration {
        context.order(self.actions.order(stance, actions[self.random.usize(..actions.len())], None));
        self.about(seconds, context)
    }

    fn random_offset(&mut self, metres_min: f32, metres_max: f32) -> Vec2 {
        let metres = metres_min + (metres_max - metres_min) * self.random.f32();
        Heading(360.0 * self.random.f32()).forward().truncate() * metres
    }

    /// Sets off for a random spot in its territory, or nearer to it, to which the way is clear.
    fn wander(&mut self, territory: Territory, gait: Gait, context: &mut Context) -> Duration {
        let from = self.walker.position;
        if !context.obstacles.knows(from.block()) {
            return self.about(0.6, context);
        }
        let from_centre = offset(territory.centre, from).truncate();
        if !context.obstacles.is_clear(from) {
            return self.get_clear(territory, context);
        }
        for _ in 0..TRIES {
            let way = self.random_offset(WALK_MIN, territory.radius.clamp(WALK_MIN, WALK_MAX));
            if (from_centre + way).length() > territory.radius.max(from_centre.length()) {
                continue;
            }
            let goal = context.obstacles.reach(from, way);
            if offset(from, goal).length() >= WALK_MIN {
                return self.walker.go(goal, gait, MotionCommand::NON_COMBAT, context);
            }
        }
        self.about(1.0, context)
    }

    /// Where it starts was chosen without regard to what stands there. It steps off the edge of that, or else is moved.
    fn get_clear(&mut self, territory: Territory, context: &mut Context) -> Duration {
        let directions = [0.0, 90.0, 180.0, 270.0].map(|degrees| Heading(degrees).forward().truncate());
        for way in [0.75, 1.5, 2.25].into_iter().flat_map(|metres| directions.map(|direction| direction * metres)) {
            let spot = context.obstacles.follow(self.walker.position, way);
            if context.obstacles.is_clear(spot) {
                return self.walker.go(spot, Gait::Walk, MotionCommand::NON_COMBAT, context);
            }
        }
        let spot = context.obstacles.random_spot(territory, &mut self.random);
        if context.obstacles.is_clear(spot) {
            self.walker.jump_to(spot, context);
        }
        self.about(4.0, context)
    }

    fn fight(&mut self, territory: Territory, context: &mut Context) -> Duration {
        self.walker.halt(context);
        let inhabitant = context.inhabitant;
        let (from, stance) = (self.walker.position, inhabitant.equipment.stance());
        let is_within_pursuit =
            |&player: &Position| offset(territory.centre, player).length() < territory.radius + PURSUIT;
        let Some(player) = context.player.position().filter(is_within_pursuit) else {
            self.state = State::Calm;
            context.order(body::stand(MotionCommand::NON_COMBAT));
            return self.about(2.0, context);
        };
        let way = offset(from, player);
        let towards = Heading::from_direction(way);
        // A player in a house is behind its wall, however near.
        if way.length() <= REACH && player.cell.is_indoors() == from.cell.is_indoors() {
            let blows = inhabitant.equipment.blows();
            self.walker.heading = towards;
            context.order(self.actions.order(stance, blows[self.random.usize(..blows.len())], Some(PLAYER)));
            context.player.take_blow(&inhabitant.name, self.random.u32(4..=9), context.now, context.events);
            return context.after(BLOW_INTERVAL);
        }
        // It goes straight at the player, or else a few steps round what is in the way.
        let gap = (way.truncate().length() - PLAYER_GAP).clamp(0.0, CHASE_LEG);
        for turn in [0.0, 50.0, -50.0, 90.0, -90.0] {
            let goal = context.obstacles.reach(from, towards.turned(turn).forward().truncate() * gap);
            if offset(from, goal).length() >= 0.9 * gap.min(WALK_MIN) && goal != from {
                return self.walker.go(goal, Gait::Run, stance, context);
            }
        }
        context.order(body::stand(stance));
        context.after(REACTION_TIME)
    }

    pub fn can_be_struck(&self, context: &Context) -> bool {
        matches!((self.state, &context.inhabitant.role), (State::Calm | State::Fighting, Role::Creature { .. }))
    }

    /// Takes a blow from the player. Returns `None` if it goes on as it was.
    pub fn take_blow(&mut self, context: &mut Context) -> Option<Duration> {
        self.wounds += 1;
        let is_fatal = self.health(context) == Some(0.0);
        if is_fatal {
            self.walker.halt(context);
        }
        self.report_health(context);
        body::wound(context.id, is_fatal, context.events);
        let text = format!("You {} {}.", if is_fatal { "kill" } else { "hit" }, context.inhabitant.name);
        context.events.push(ChatLine::from_host(ChatKind::Combat, text));

        if is_fatal {
            self.state = State::Dead { until: context.after(CORPSE_TIME) };
            return Some(context.after(CORPSE_TIME));
        }
        (std::mem::replace(&mut self.state, State::Fighting) == State::Calm).then(|| context.after(REACTION_TIME))
    }

    /// The share that is left. `None` for a person.
    fn health(&self, context: &Context) -> Option<f32> {
        let Role::Creature { health, .. } = context.inhabitant.role else { return None };
        Some(health.saturating_sub(self.wounds) as f32 / health.max(1) as f32)
    }

    pub fn report_health(&self, context: &mut Context) {
        if let Some(share) = self.health(context) {
            context.send(ObjectEvent::Health(share));
        }
    }

    /// A person says something to the player, and turns to them unless busy. Returns `None` if it goes on as it was.
    pub fn answer(&mut self, context: &mut Context) -> Option<Duration> {
        let inhabitant = context.inhabitant;
        let Role::Person { pastime, sayings } = &inhabitant.role else { return None };
        let saying = self.answers_given.checked_rem(sayings.len()).map(|turn| Arc::clone(&sayings[turn]));
        let (speaker, text) = (Arc::clone(&inhabitant.name), saying.unwrap_or_else(|| "Good day to you.".into()));
        context.events.push(HostEvent::Chat(ChatLine { kind: ChatKind::Tell, speaker, text }));
        self.answers_given += 1;
        if matches!(pastime, Pastime::Dance | Pastime::Spar) {
            return None;
        }
        self.walker.halt(context);
        self.walker.heading = Heading::from_direction(context.offset_to_player(self.walker.position)?);
        context.order(self.actions.order(MotionCommand::NON_COMBAT, MotionCommand::WAVE, Some(PLAYER)));
        Some(self.about(6.0, context))
    }
}
