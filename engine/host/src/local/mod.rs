//! The host of an offline game.

mod creature;
mod object;
mod population;
#[cfg(test)]
mod tests;

use std::time::Duration;

use landfall_space::{BlockId, Health, LiveEvent, LiveId, LiveKind, ModelId, Place, Position, Spawn};
use rustc_hash::FxHashSet;

use crate::Host;
use crate::message::{Command, HostEvent};
use object::{Object, State};
pub use population::{Inhabitant, Population, Role};

/// The login is answered this many updates late. A server takes a moment too, and the client must cope with that.
const LOGIN_DELAY: u32 = 2;
/// The most time that one update lets pass, so that creatures do not leap after a stall.
const STEP_MAX: Duration = Duration::from_millis(100);

const PLAYER: LiveId = LiveId(0x5000_0001);
/// Inhabitant `n` has this id plus `2n`, and what it holds has one more.
const FIRST_INHABITANT: u32 = 0x8000_0000;

#[derive(Clone, Copy, PartialEq)]
enum LoginState {
    NoClient,
    LoggingIn { updates_left: u32 },
    Teleporting,
    Playing,
}

/// Gives live objects their ids, and decides what they do.
pub struct LocalHost {
    login: LoginState,
    /// Where the player stands, or is bound for.
    player: Place,
    player_model: Option<ModelId>,
    objects: Vec<Object>,
    /// The landblocks of which the client holds everything.
    loaded: FxHashSet<BlockId>,
    last_update: Duration,
}

impl LocalHost {
    /// The player logs in at `start`.
    pub fn new(population: &Population, start: Place) -> Self {
        let ids = (FIRST_INHABITANT..).step_by(2).map(LiveId);
        Self {
            login: LoginState::NoClient,
            player: start,
            player_model: population.player_model,
            objects: ids.zip(&population.inhabitants).map(|(id, each)| Object::new(id, each.clone())).collect(),
            loaded: FxHashSet::default(),
            last_update: Duration::ZERO,
        }
    }

    fn apply_command(&mut self, command: Command, now: Duration, events: &mut Vec<HostEvent>) {
        let is_logged_in = matches!(self.login, LoginState::Teleporting | LoginState::Playing);
        match command {
            Command::EnterWorld => {
                self.login = LoginState::LoggingIn { updates_left: LOGIN_DELAY };
                self.objects.iter_mut().for_each(Object::forget);
            }
            Command::Teleport(to) if is_logged_in => self.teleport(to, events),
            Command::Teleport(to) => self.player = to,
            Command::PlayerAt(place) if is_logged_in => (self.login, self.player) = (LoginState::Playing, place),
            Command::PlayerAt(_)
            | Command::Arrived
            | Command::Moved(_)
            | Command::Jump { .. }
            | Command::Select(_)
            | Command::Use(_)
            | Command::Say(_)
            | Command::Crowd(_) => {}
            Command::Attack(id) => {
                if let (Some(from), Some(object)) = (self.standing_at(), self.object(id)) {
                    object.strike(now, from, events);
                }
            }
            Command::BlockLoaded(block) => _ = self.loaded.insert(block),
            Command::BlockUnloaded(block) => _ = self.loaded.remove(&block),
            Command::ObjectAt { id, position } => self.object(id).into_iter().for_each(|it| it.move_to(position)),
            Command::Forget(id) => self.object(id).into_iter().for_each(Object::forget),
        }
    }

    fn object(&mut self, id: LiveId) -> Option<&mut Object> {
        let offset = id.0.checked_sub(FIRST_INHABITANT).filter(|offset| offset.is_multiple_of(2))?;
        self.objects.get_mut(offset as usize / 2)
    }

    /// `None` during a teleport.
    fn standing_at(&self) -> Option<Position> {
        (self.login == LoginState::Playing).then(|| self.player.position(0.0))
    }

    fn teleport(&mut self, to: Place, events: &mut Vec<HostEvent>) {
        (self.login, self.player) = (LoginState::Teleporting, to);
        self.loaded.clear();
        events.push(HostEvent::Teleport(to));
    }

    fn log_in(&mut self, events: &mut Vec<HostEvent>) {
        self.teleport(self.player, events);
        let body = self.player_model.map(|model| Spawn {
            id: PLAYER,
            kind: LiveKind::Player,
            name: "You".into(),
            model,
            position: self.player.position(0.0),
            heading: self.player.heading,
            health: Health::default(),
        });
        events.extend(body.map(LiveEvent::Spawn).map(HostEvent::Object));
    }

    /// Teleports a player who has just walked into a portal.
    fn check_portals(&mut self, events: &mut Vec<HostEvent>) {
        let player = self.standing_at();
        // Two dungeons can share coordinates, so a portal works only while its own landblock is loaded.
        let check =
            |object: &mut Object| object.check_portal(player.filter(|_| self.loaded.contains(&object.block())), events);
        if let Some(to) = self.objects.iter_mut().find_map(check) {
            self.teleport(to, events);
        }
    }

    fn update_objects(&mut self, now: Duration, seconds: f32, events: &mut Vec<HostEvent>) {
        let player = self.standing_at();
        let destination = player.is_none().then_some(self.player.cell.block());
        // The client has to search for a floor, so it is asked for one in each update.
        let mut may_stand = true;
        for object in &mut self.objects {
            let is_loaded = self.loaded.contains(&object.block());
            match (object.state, player) {
                // What lives at the destination is spawned at once, so that the reveal can wait for its model.
                (State::Unknown, _) if is_loaded || destination == Some(object.block()) => object.spawn(events),
                (State::Spawned, _) if is_loaded && std::mem::take(&mut may_stand) => object.stand(events),
                (State::Standing, Some(player)) if is_loaded => object.act(now, seconds, player, events),
                (State::Fallen { until }, _) if now >= until => object.despawn(now, events),
                (State::Gone { until }, _) if now >= until => object.reset(),
                _ => {}
            }
        }
    }
}

impl Host for LocalHost {
    fn update(&mut self, now: Duration, commands: &[Command], events: &mut Vec<HostEvent>) {
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.last_update, now)).min(STEP_MAX);
        commands.iter().for_each(|command| self.apply_command(command.clone(), now, events));
        match &mut self.login {
            LoginState::NoClient => return,
            LoginState::LoggingIn { updates_left: 0 } => self.log_in(events),
            LoginState::LoggingIn { updates_left } => return *updates_left -= 1,
            LoginState::Teleporting | LoginState::Playing => {}
        }
        self.check_portals(events);
        self.update_objects(now, elapsed.as_secs_f32(), events);
    }
}
