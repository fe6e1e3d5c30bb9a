//! The character in the world: where the server has it, its teleports, and what it does.

use std::time::Duration;

use landfall_protocol::{ClientMessage, Location, OwnStamps, PositionUpdate, ServerMessage, Stamp};
use landfall_space::{Heading, LiveId, MotionCommand, Place};

use super::character_sheet::CharacterSheet;
use super::convert;
use super::fight::Fight;
use super::movement_reports::{Context, MovementReports};
use super::objects::Objects;
use super::status::Failure;
use crate::{Command, HostEvent};

/// In metres from a portal's middle, within which the player may be touching it.
const PORTAL_REACH: f32 = 6.0;
/// A server takes in a position a tick later than an action. Used too soon, a thing still counts as out of reach.
const USE_DELAY: Duration = Duration::from_millis(120);
/// A server that has not shown the player this long after they arrived is not going to, as with a cloaked one.
const SHOWN_WAIT: Duration = Duration::from_secs(5);
/// The client keeps a record of each portal, so their number is bounded. This is one every ten seconds for eleven days.
pub(super) const TELEPORTS_MAX: u32 = 100_000;

enum Presence {
    /// The server has not said where the character is.
    Absent,
    /// A teleport with this stamp is announced, and its destination is still to come.
    Leaving(Stamp),
    /// The client is loading the place. The server waits for our word, unless only the client has started again.
    Loading {
        place: Place,
        is_awaited: bool,
    },
    Present {
        since: Duration,
        reports: MovementReports,
    },
}

pub(super) struct World {
    pub objects: Objects,
    presence: Presence,
    /// The teleport or correction that the client has not taken yet.
    relocation: Option<HostEvent>,
    teleports: u32,
    context: Context,
    fight: Fight,
    to_use: Option<LiveId>,
    /// `None` until the server has described the character.
    sheet: Option<CharacterSheet>,
    has_sheet_changed: bool,
}

impl Default for World {
    fn default() -> Self {
        Self {
            objects: Objects::default(),
            presence: Presence::Absent,
            relocation: None,
            teleports: 0,
            context: Context { stamps: OwnStamps::default(), stance: MotionCommand::NON_COMBAT },
            fight: Fight::default(),
            to_use: None,
            sheet: None,
            has_sheet_changed: false,
        }
    }
}

impl World {
    pub fn has_player(&self) -> bool {
        !matches!(self.presence, Presence::Absent)
    }

    pub fn has_untaken_relocation(&self) -> bool {
        self.relocation.is_some()
    }

    /// The character has left the world.
    pub fn clear(&mut self) {
        self.objects.clear();
        *self = Self { objects: std::mem::take(&mut self.objects), teleports: self.teleports, ..Self::default() };
    }

    /// The client knows nothing, so it gets the player's place and everything else again.
    pub fn start_again(&mut self) {
        match &self.presence {
            Presence::Absent | Presence::Leaving(_) => {}
            &Presence::Loading { place, is_awaited } => self.teleport(place, is_awaited),
            Presence::Present { reports, .. } => self.teleport(reports.place(), false),
        }
        self.objects.start_again();
        self.has_sheet_changed = true;
    }

    pub fn receive(&mut self, now: Duration, message: ServerMessage) -> Result<(), Failure> {
        if self.teleports >= TELEPORTS_MAX {
            return Err(Failure::EndlessTeleports);
        }
        self.fight.receive(now, &message);
        if matches!(message, ServerMessage::PlayerDescription(_)) {
            self.sheet = Some(CharacterSheet::default());
        }
        self.has_sheet_changed |= self.sheet.as_mut().is_some_and(|sheet| sheet.receive(&message));
        let player = self.objects.player;
        match &message {
            ServerMessage::PlayerCreate { player } if !self.has_player() => self.objects.player = Some(*player),
            ServerMessage::CreateObject(body) if Some(body.id) == player && !self.has_player() => {
                let place = place(body.physics.location)?;
                let stamps = body.physics.stamps;
                self.context.stamps = OwnStamps {
                    instance: stamps.instance,
                    control: stamps.control,
                    teleport: stamps.teleport,
                    force: stamps.force,
                };
                self.objects.place_player(now, place);
                self.teleport(place, true);
            }
            ServerMessage::PlayerTeleport { teleport } if self.has_player() => {
                (self.presence, self.to_use) = (Presence::Leaving(*teleport), None);
            }
            ServerMessage::UpdatePosition { object, update } if Some(*object) == player => {
                return self.obey_position(now, update);
            }
            // Echoes of our own keys and jumps.
            ServerMessage::UpdateMotion { object, is_autonomous: true, .. }
            | ServerMessage::UpdateVector { object, .. }
                if Some(*object) == player =>
            {
                return Ok(());
            }
            ServerMessage::UpdateMotion { object, control, motion, .. } if Some(*object) == player => {
                (self.context.stamps.control, self.context.stance) = (*control, convert::stance(motion));
            }
            _ => {}
        }
        self.objects.receive(now, message);
        Ok(())
    }

    /// `is_current` says whether the client had seen the latest teleport or correction when it gave the command.
    pub fn obey(&mut self, now: Duration, command: Command, is_current: bool, out: &mut Vec<ClientMessage>) {
        match (command, &mut self.presence) {
            (Command::Arrived, &mut Presence::Loading { place, is_awaited }) if is_current => {
                out.extend(is_awaited.then_some(ClientMessage::LoginComplete));
                self.presence = Presence::Present { since: now, reports: MovementReports::new(now, place) };
            }
            (Command::Moved(report), Presence::Present { reports, .. }) if is_current => {
                reports.note(now, report);
                self.objects.place_player(now, report.place);
            }
            (Command::Jump { power, velocity }, Presence::Present { reports, .. }) if is_current => {
                out.push(reports.jump(power, velocity, self.context));
            }
            (Command::Use(object), Presence::Present { reports, .. }) => {
                reports.flush(now, self.context, out);
                self.to_use = Some(object);
            }
            (Command::Attack(target), Presence::Present { reports, .. }) => {
                reports.flush(now, self.context, out);
                self.fight.attack(now, target, out);
            }
            (Command::Select(target), _) => {
                out.push(ClientMessage::QueryHealth { target: target.unwrap_or(LiveId(0)) });
                if target.is_none() {
                    self.fight.stop(now, out);
                }
            }
            (Command::Teleport(to), _) => {
                let (at, turn) = (to.position(0.0).local, to.heading.to_quat());
                let text = format!("@teleloc 0x{} {} {} {} {} 0 0 {}", to.cell, at.x, at.y, at.z, turn.w, turn.z + 0.0);
                out.push(ClientMessage::Say { text });
            }
            _ => {}
        }
    }

    pub fn tick(&mut self, now: Duration, out: &mut Vec<ClientMessage>) {
        self.objects.tick(now);
        let Presence::Present { since, reports } = &mut self.presence else { return };
        // Until the server has loaded the place too, it would ignore all of this.
        if self.objects.is_player_hidden() && now < *since + SHOWN_WAIT {
            return;
        }
        let is_at_portal = self.objects.has_portal_within(PORTAL_REACH, reports.place().position(0.0));
        // Beside a portal, reports would follow one another too closely to leave the delay.
        reports.tick(now, is_at_portal && self.to_use.is_none(), self.context, out);
        if let Some(object) = self.to_use.take_if(|_| now >= reports.sent_at() + USE_DELAY) {
            out.push(ClientMessage::Use { object });
        }
        self.fight.tick(now, out);
    }

    pub fn take_relocation(&mut self) -> Option<HostEvent> {
        self.relocation.take()
    }

    pub fn take_events(&mut self, events: &mut impl Extend<HostEvent>) {
        if let Some(sheet) = self.sheet.as_ref().filter(|_| std::mem::take(&mut self.has_sheet_changed)) {
            events.extend([HostEvent::Abilities(sheet.abilities()), HostEvent::Vitals(sheet.vitals())]);
        }
        self.objects.take_events(events);
    }

    /// Most updates of the player's position are late echoes of our own reports. Only a newer stamp makes one an order.
    fn obey_position(&mut self, now: Duration, update: &PositionUpdate) -> Result<(), Failure> {
        let stamps = &mut self.context.stamps;
        let is_order = match self.presence {
            Presence::Absent => false,
            Presence::Leaving(announced) => !announced.is_newer_than(update.teleport),
            _ => update.teleport.is_newer_than(stamps.teleport) || update.force.is_newer_than(stamps.force),
        };
        if !is_order {
            return Ok(());
        }
        (stamps.teleport, stamps.force) = (update.teleport, update.force);
        let to = place(Some(update.location))?;
        self.objects.place_player(now, to);
        match &mut self.presence {
            Presence::Present { reports, .. } if is_loaded_with(reports.place(), to) => {
                *reports = MovementReports::new(now, to);
                self.relocation = Some(HostEvent::Correction(to));
            }
            Presence::Present { .. } => self.teleport(to, false),
            &mut Presence::Loading { is_awaited, .. } => self.teleport(to, is_awaited),
            Presence::Absent | Presence::Leaving(_) => self.teleport(to, true),
        }
        Ok(())
    }

    fn teleport(&mut self, place: Place, is_awaited: bool) {
        self.teleports += 1;
        self.presence = Presence::Loading { place, is_awaited };
        self.relocation = Some(HostEvent::Teleport(place));
    }
}

fn place(location: Option<Location>) -> Result<Place, Failure> {
    let (position, rotation) = location.and_then(convert::location).ok_or(Failure::OffTheMap)?;
    Ok(Place::new(position, Heading::from_quat(rotation)))
}

/// Whether a client that shows one place can show the other without a portal.
fn is_loaded_with(here: Place, there: Place) -> bool {
    let blocks_apart = here.cell.block().distance(there.cell.block());
    blocks_apart == 0 || (blocks_apart == 1 && !here.cell.is_indoors() && !there.cell.is_indoors())
}
