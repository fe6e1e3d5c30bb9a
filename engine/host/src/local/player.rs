//! The player as the host keeps them: where they are, their vitals, and their death.

use std::sync::Arc;
use std::time::Duration;

use landfall_space::{
    Abilities, LiveId, LiveKind, MotionCommand, Movement, NewObject, ObjectEvent, ObjectState, Place, Position,
};

use super::body::{self, ActionCounter};
use super::population::{Body, Equipment, Population};
use crate::message::{ChatKind, ChatLine, HostEvent, Vital, Vitals};

pub(super) const PLAYER: LiveId = LiveId(0x5000_0001);

const NAME: &str = "You";
const FULL: Vital = Vital { now: 100, full: 100 };
const UNHURT: Vitals = Vitals { health: FULL, stamina: FULL, mana: FULL };
const BLOW_STAMINA: u32 = 2;
/// How long after the last blow, given or taken, the player is at ease again.
const FIGHT_TIME: Duration = Duration::from_secs(5);
/// How long the player lies dead.
const DEATH_TIME: Duration = Duration::from_secs(4);
/// At ease, the player regains so many points of health and of stamina so often.
const RECOVERY: (u32, Duration) = (4, Duration::from_secs(1));

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presence {
    NoClient,
    LoggingIn {
        updates_left: u32,
    },
    /// Until the client says that it has arrived.
    Teleporting,
    Playing,
}

#[derive(Clone, Copy)]
enum Condition {
    AtEase { recovers_at: Duration },
    Fighting { until: Duration },
    Dead { until: Duration },
}

pub(super) struct Player {
    pub presence: Presence,
    /// Where they stand, or are bound for.
    pub place: Place,
    /// Where they rise after a death.
    home: Place,
    pub body: Option<Arc<Body>>,
    equipment: Equipment,
    vitals: Vitals,
    condition: Condition,
    actions: ActionCounter,
    blows_struck: usize,
}

impl Player {
    pub fn new(population: &Population, start: Place) -> Self {
        Self {
            presence: Presence::NoClient,
            place: start,
            home: start,
            body: population.player.clone(),
            equipment: population.player_equipment,
            vitals: UNHURT,
            condition: Condition::AtEase { recovers_at: Duration::ZERO },
            actions: ActionCounter::default(),
            blows_struck: 0,
        }
    }

    pub fn is_logged_in(&self) -> bool {
        matches!(self.presence, Presence::Teleporting | Presence::Playing)
    }

    /// Where the player can act and be reached. `None` during a teleport, and while they lie dead.
    pub fn position(&self) -> Option<Position> {
        let is_alive = !matches!(self.condition, Condition::Dead { .. });
        (self.presence == Presence::Playing && is_alive).then(|| self.place.position(0.0))
    }

    /// Tells a client that knows nothing who its player is.
    pub fn describe(&self, events: &mut Vec<HostEvent>) {
        events.extend([HostEvent::Abilities(Abilities::OFFLINE), HostEvent::Vitals(self.vitals)]);
        if let Some(body) = &self.body {
            let object = NewObject {
                appearance: body.wardrobe.outfit(0).map(Arc::new),
                state: ObjectState::GRAVITY,
                ..body.object(LiveKind::Player, NAME.into(), self.place.position(0.0), self.place.heading)
            };
            body::create(PLAYER, object, self.equipment, events);
        }
    }

    /// A teleport ends a fight, and raises the dead.
    pub fn teleport(&mut self, to: Place, now: Duration, events: &mut Vec<HostEvent>) {
        (self.presence, self.place) = (Presence::Teleporting, to);
        events.push(HostEvent::Teleport(to));
        if matches!(self.condition, Condition::Dead { .. }) {
            self.set_vitals(UNHURT, events);
        }
        self.relax(now, events);
    }

    pub fn say(&self, text: &Arc<str>, events: &mut Vec<HostEvent>) {
        events.push(HostEvent::Chat(ChatLine { kind: ChatKind::Speech, speaker: NAME.into(), text: Arc::clone(text) }));
    }

    /// Costs what a server asks of a player who carries nothing.
    pub fn jump(&mut self, power: f32, events: &mut Vec<HostEvent>) {
        self.tire((4.0 * power.clamp(0.0, 1.0) + 2.0).ceil() as u32, events);
    }

    pub fn swing(&mut self, now: Duration, events: &mut Vec<HostEvent>) {
        let blows = self.equipment.blows();
        let blow = self.actions.order(self.equipment.stance(), blows[self.blows_struck % blows.len()], None);
        self.blows_struck += 1;
        self.condition = Condition::Fighting { until: now + FIGHT_TIME };
        self.order(blow, events);
        self.tire(BLOW_STAMINA, events);
    }

    pub fn take_blow(&mut self, from: &str, damage: u32, now: Duration, events: &mut Vec<HostEvent>) {
        let health = Vital { now: self.vitals.health.now.saturating_sub(damage), ..self.vitals.health };
        self.set_vitals(Vitals { health, ..self.vitals }, events);
        body::wound(PLAYER, health.now == 0, events);
        events.push(ChatLine::from_host(ChatKind::Combat, format!("{from} hits you for {damage}.")));
        self.condition = Condition::Fighting { until: now + FIGHT_TIME };
        if health.now == 0 {
            self.condition = Condition::Dead { until: now + DEATH_TIME };
            events.push(ChatLine::from_host(ChatKind::Combat, format!("{from} has killed you.")));
        }
    }

    /// Lets time pass. Returns where the player is to rise, once they have lain dead long enough.
    pub fn update(&mut self, now: Duration, events: &mut Vec<HostEvent>) -> Option<Place> {
        match self.condition {
            Condition::Dead { until } if now >= until => return Some(self.home),
            Condition::Fighting { until } if now >= until => self.relax(now, events),
            Condition::AtEase { recovers_at } if now >= recovers_at => {
                let (points, interval) = RECOVERY;
                let recover = |vital: Vital| Vital { now: vital.full.min(vital.now + points), ..vital };
                let Vitals { health, stamina, mana } = self.vitals;
                self.set_vitals(Vitals { health: recover(health), stamina: recover(stamina), mana }, events);
                self.condition = Condition::AtEase { recovers_at: now + interval };
            }
            _ => {}
        }
        None
    }

    fn relax(&mut self, now: Duration, events: &mut Vec<HostEvent>) {
        if !matches!(self.condition, Condition::AtEase { .. }) {
            self.condition = Condition::AtEase { recovers_at: now + RECOVERY.1 };
            self.order(body::stand(MotionCommand::NON_COMBAT), events);
        }
    }

    fn order(&self, movement: Movement, events: &mut Vec<HostEvent>) {
        events.push(HostEvent::Live(PLAYER, ObjectEvent::Move(movement)));
    }

    fn tire(&mut self, points: u32, events: &mut Vec<HostEvent>) {
        let stamina = Vital { now: self.vitals.stamina.now.saturating_sub(points), ..self.vitals.stamina };
        self.set_vitals(Vitals { stamina, ..self.vitals }, events);
    }

    fn set_vitals(&mut self, vitals: Vitals, events: &mut Vec<HostEvent>) {
        if std::mem::replace(&mut self.vitals, vitals) != vitals {
            events.push(HostEvent::Vitals(vitals));
        }
    }
}
