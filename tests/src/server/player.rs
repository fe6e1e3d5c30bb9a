//! A character in the world: its client's messages become the host's commands, and the host's events messages.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use landfall_host::{ChatKind, ChatLine, Command, Host, HostEvent, LocalHost, MovementKeys, PlayerReport};
use landfall_protocol::{
    Attribute, Attributes, Character, ClientMessage, Contact, Keys, Location, PlayerDescription, ServerEnd,
    ServerMessage, Skill, Table, Vital,
};
use landfall_space::{
    Heading, LiveId, LiveKind, MotionCommand, MotionUpdate, Movement, NewObject, ObjectEvent, ObjectState, Place,
    Whereabouts,
};

use super::objects::KnownObjects;
use super::setup::ServerSetup;

/// For the body, a weapon and a shield.
pub(super) const IDS_PER_PLAYER: u32 = 3;

const COMBAT_MODE_KEY: u32 = 40;
const ATTACKS_OVER: u32 = 0x36;
const NO_SUCH_PLAYER: u32 = 0x52B;

pub(super) struct Player {
    character: Character,
    host: Box<dyn Host>,
    commands: Vec<Command>,
    place: Place,
    is_in_portal: bool,
    /// The body and what it holds. Empty until the host has let the player in.
    belongings: Vec<(LiveId, Arc<NewObject>)>,
    /// What the player has done since the last update.
    deeds: Vec<Deed>,
    objects: KnownObjects,
    players_in_sight: BTreeSet<LiveId>,
}

/// What other players can see and hear of one.
pub(super) struct SeenPlayer {
    character: Character,
    /// `None` in a portal.
    place: Option<Place>,
    belongings: Vec<(LiveId, Arc<NewObject>)>,
    deeds: Vec<Deed>,
}

enum Deed {
    Body(ObjectEvent),
    Speech(String),
    Tell { text: String, name: String },
}

impl Player {
    pub fn new(character: Character, setup: &ServerSetup) -> Self {
        Self {
            character,
            host: (setup.new_host)(setup.start),
            commands: vec![Command::EnterWorld],
            place: setup.start,
            is_in_portal: true,
            belongings: Vec::new(),
            deeds: Vec::new(),
            objects: KnownObjects::default(),
            players_in_sight: BTreeSet::new(),
        }
    }

    pub fn obey(&mut self, message: ClientMessage, connection: &mut ServerEnd) {
        match message {
            ClientMessage::LoginComplete => {
                self.is_in_portal = false;
                self.commands.push(Command::Arrived);
                self.objects.send(self.character.id, ObjectEvent::State(ObjectState::GRAVITY), connection);
            }
            ClientMessage::Say { text } => match text.strip_prefix('@').map(teleport_command) {
                Some(Some(place)) => self.commands.push(Command::Teleport(place)),
                Some(None) => connection.send(system_text(format!("Unknown command: {text}"))),
                None => self.deeds.push(Deed::Speech(text)),
            },
            ClientMessage::Tell { text, name } => self.deeds.push(Deed::Tell { text, name }),
            ClientMessage::SetCombatMode { mode } => {
                connection.send(ServerMessage::OwnInt { order: 0, key: COMBAT_MODE_KEY, value: mode.cast_signed() });
            }
            ClientMessage::MeleeAttack { target, .. } => {
                self.commands.push(Command::Attack(target));
                connection.send(ServerMessage::AttackDone { error: ATTACKS_OVER });
            }
            ClientMessage::QueryHealth { target } => {
                self.commands.push(Command::Select((target.0 != 0).then_some(target)))
            }
            ClientMessage::Use { object } => {
                self.commands.push(Command::Use(object));
                connection.send(ServerMessage::UseDone { error: 0 });
            }
            ClientMessage::Ping => connection.send(ServerMessage::Pong),
            _ if self.is_in_portal => {}
            ClientMessage::MoveToState { keys, location, contact, .. } => {
                self.deeds.push(Deed::Body(ObjectEvent::Move(movement_of(&keys))));
                self.move_to(location, contact, connection);
            }
            ClientMessage::AutonomousPosition { location, contact, .. } => self.move_to(location, contact, connection),
            ClientMessage::Jump { power, velocity, location, .. } => {
                self.commands.push(Command::Jump { power, velocity });
                let launch = ObjectEvent::Launch { velocity: location.rotation * velocity, spin: glam::Vec3::ZERO };
                self.deeds.push(Deed::Body(launch));
            }
            _ => {}
        }
    }

    /// Takes a reported position as it is, and echoes it.
    fn move_to(&mut self, Location { position, rotation }: Location, contact: Contact, connection: &mut ServerEnd) {
        if position.block().distance(self.place.cell.block()) > 1 {
            return;
        }
        self.place = Place::new(position, Heading::from_quat(rotation));
        let (is_on_ground, keys) = (contact.contains(Contact::ON_GROUND), MovementKeys::default());
        self.commands.push(Command::Moved(PlayerReport { place: self.place, is_on_ground, keys }));
        let moved = ObjectEvent::Position { position, rotation, is_jump: false };
        self.objects.send(self.character.id, moved.clone(), connection);
        self.deeds.push(Deed::Body(moved));
    }

    pub fn update(&mut self, now: Duration, connection: &mut ServerEnd) -> SeenPlayer {
        let mut events = Vec::new();
        self.host.update(now, &std::mem::take(&mut self.commands), &mut events);
        events.into_iter().for_each(|event| self.pass_on(event, connection));
        SeenPlayer {
            character: self.character.clone(),
            place: (!self.is_in_portal).then_some(self.place),
            belongings: self.belongings.clone(),
            deeds: std::mem::take(&mut self.deeds),
        }
    }

    fn pass_on(&mut self, event: HostEvent, connection: &mut ServerEnd) {
        let player = self.character.id;
        match event {
            HostEvent::Teleport(_) if self.belongings.is_empty() => {
                connection.send(ServerMessage::PlayerDescription(description()));
                connection.send(ServerMessage::PlayerCreate { player });
                connection.send(system_text(format!("Welcome, {}.", self.character.name)));
            }
            HostEvent::Teleport(to) => {
                (self.place, self.is_in_portal) = (to, true);
                self.objects.teleport(player, to, connection);
            }
            HostEvent::Live(id, event) => self.pass_on_change(id, event, connection),
            HostEvent::Vitals(vitals) => {
                for (vital, current) in [(2, vitals.health.now), (4, vitals.stamina.now), (6, vitals.mana.now)] {
                    connection.send(ServerMessage::VitalNow { order: 0, vital, current });
                }
            }
            HostEvent::Chat(ChatLine { kind, speaker, text }) => connection.send(match kind {
                ChatKind::Combat => ServerMessage::SystemText { text: text.to_string(), kind: 6 },
                _ if speaker.is_empty() => system_text(text.to_string()),
                _ => speech(&text, &speaker, LiveId(0)),
            }),
            // The description has given the abilities, and a server gives no warning of a portal.
            _ => {}
        }
    }

    fn pass_on_change(&mut self, id: LiveId, mut event: ObjectEvent, connection: &mut ServerEnd) {
        // Every host calls its player the same, so those ids are replaced by the character's.
        let player = self.character.id;
        let own_id = |id: LiveId| id.0.checked_sub(LocalHost::PLAYER.0).filter(|&offset| offset < IDS_PER_PLAYER);
        let rename = |id| own_id(id).map_or(id, |offset| LiveId(player.0 + offset));
        match &mut event {
            ObjectEvent::Create(object) if own_id(id).is_some() => {
                let own = Arc::make_mut(object);
                match &mut own.whereabouts {
                    Whereabouts::Held { holder, .. } => *holder = player,
                    Whereabouts::Standing { .. } => own.description.name = self.character.name.as_str().into(),
                }
                self.belongings.push((rename(id), Arc::clone(object)));
                Arc::make_mut(object).state.set(ObjectState::HIDDEN, id == LocalHost::PLAYER);
            }
            ObjectEvent::Move(
                Movement::Steady { facing: Some(target), .. }
                | Movement::GoTo { target: Some(target), .. }
                | Movement::TurnTo { target: Some(target), .. },
            ) => *target = rename(*target),
            // A server forgets what is out of sight without a word.
            ObjectEvent::Destroy if !self.objects.is_near(id, self.place) => return self.objects.forget(id),
            _ => {}
        }
        if id == LocalHost::PLAYER && !matches!(event, ObjectEvent::Create(_)) {
            self.deeds.push(Deed::Body(event.clone()));
        }
        self.objects.send(rename(id), event, connection);
    }

    /// Tells the client of every player, itself included.
    pub fn show(&mut self, players: &[SeenPlayer], connection: &mut ServerEnd) {
        let mut in_sight = BTreeSet::new();
        for SeenPlayer { character: Character { id, name, .. }, place, belongings, deeds } in players {
            let is_self = *id == self.character.id;
            let place = place.filter(|place| place.cell.block().distance(self.place.cell.block()) <= 1);
            let seen_at = place.filter(|_| !is_self && !self.belongings.is_empty());
            if let Some(place) = seen_at {
                in_sight.insert(*id);
                for (item, object) in belongings.iter().filter(|_| !self.players_in_sight.contains(id)) {
                    self.objects.send(*item, ObjectEvent::Create(as_seen_by_others(object, place)), connection);
                }
            }
            for deed in deeds {
                match deed {
                    Deed::Body(event) if seen_at.is_some() => self.objects.send(*id, event.clone(), connection),
                    Deed::Speech(text) if is_self || place.is_some() => connection.send(speech(text, name, *id)),
                    Deed::Tell { text, name: listener } if listener.eq_ignore_ascii_case(&self.character.name) => {
                        let (text, name, listener) = (text.clone(), name.clone(), self.character.id);
                        connection.send(ServerMessage::Told { text, name, speaker: *id, listener, kind: 3 });
                    }
                    Deed::Tell { name, .. }
                        if is_self && !players.iter().any(|other| other.character.name.eq_ignore_ascii_case(name)) =>
                    {
                        connection.send(ServerMessage::Refusal { error: NO_SUCH_PLAYER });
                    }
                    _ => {}
                }
            }
        }
        for &gone in self.players_in_sight.difference(&in_sight) {
            self.objects.send(gone, ObjectEvent::Destroy, connection);
        }
        self.players_in_sight = in_sight;
    }
}

/// The destination, if the command is `teleloc` with a cell and a position.
fn teleport_command(command: &str) -> Option<Place> {
    command.strip_prefix("teleloc ")?.parse().ok().filter(|place: &Place| place.height.is_some())
}

fn system_text(text: String) -> ServerMessage {
    ServerMessage::SystemText { text, kind: 5 }
}

fn speech(text: &str, name: &str, speaker: LiveId) -> ServerMessage {
    ServerMessage::Speech { text: text.to_owned(), name: name.to_owned(), speaker, kind: 2 }
}

fn as_seen_by_others(object: &NewObject, place: Place) -> Arc<NewObject> {
    let mut object = object.clone();
    if let Whereabouts::Standing { position, rotation } = &mut object.whereabouts {
        (*position, *rotation) = (place.position(0.0), place.heading.to_quat());
        object.description.kind = LiveKind::OtherPlayer;
    }
    Arc::new(object)
}

/// What others see a player do who holds these keys.
fn movement_of(keys: &Keys) -> Movement {
    let pressed = |command: Option<MotionCommand>, speed: Option<f32>| Some(command?.at(speed.unwrap_or(1.0)));
    let is_running = keys.gait == Some(2) && keys.forward == Some(MotionCommand::WALK_FORWARD);
    let update = MotionUpdate {
        forward: pressed(if is_running { Some(MotionCommand::RUN_FORWARD) } else { keys.forward }, keys.forward_speed),
        sidestep: pressed(keys.sideways, keys.sideways_speed),
        turn: pressed(keys.turn, keys.turn_speed),
        ..MotionUpdate::in_stance(keys.stance.unwrap_or(MotionCommand::NON_COMBAT))
    };
    Movement::Steady { update, facing: None }
}

/// Each vital's maximum comes to 100, as the local host has it. Skills 22 and 24 are jumping and running.
fn description() -> Box<PlayerDescription> {
    let mut description = Box::<PlayerDescription>::default();
    description.abilities.attributes = Some(Attributes {
        attributes: [Attribute { start: 50, ..Attribute::default() }; 6],
        vitals: [75, 50, 50].map(|start| Vital { start, current: 100, ..Vital::default() }),
    });
    let trained = Skill { training: 2, start: 50, ..Skill::default() };
    description.abilities.skills = Table(vec![(22, trained), (24, trained)]);
    description
}
