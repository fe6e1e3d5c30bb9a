//! The client's side of its talk with the host: commands out, events in.

use landfall_space::Place;
use landfall_stream::{Passage, Streamer};
use landfall_world::{HostEvent, Live, LiveId, Player, Plugins, World};

use super::frame::Moment;
use super::instruments::PortalFrames;
use crate::host::{Command, Host};

/// A move for every live object that the client can hold.
const EVENTS_EXPECTED: usize = 2048;

/// A login or a teleport.
#[derive(Clone, Debug)]
pub struct Portal {
    /// The frame in which it began.
    pub frame: u64,
    pub passage: Passage,
    /// Where the player last stood before it, which is the way back if it fails.
    pub from: Option<Place>,
}

pub struct Link {
    host: Box<dyn Host>,
    events: Vec<HostEvent>,
    portals: Vec<Portal>,
    frames: PortalFrames,
    /// It lapses when the creature falls or leaves the world.
    pub target: Option<LiveId>,
}

impl Link {
    pub fn new(host: Box<dyn Host>) -> Self {
        Self {
            host,
            events: Vec::with_capacity(EVENTS_EXPECTED),
            portals: Vec::new(),
            frames: PortalFrames::new(),
            target: None,
        }
    }

    pub fn command(&mut self, command: Command) {
        self.host.send(command);
    }

    pub fn portals(&self) -> &[Portal] {
        &self.portals
    }

    /// Keeps the target valid, and strikes it on request.
    pub(super) fn aim(&mut self, attack: bool, world: &World, live: &Live, player: &Player) {
        self.target.take_if(|target| live.target(&world.buckets, *target).is_none());
        if attack {
            self.target = self
                .target
                .or_else(|| live.nearest_target(&world.buckets, player.position(), self.host.strike_range()));
            self.target.into_iter().for_each(|target| self.host.send(Command::Attack(target)));
        }
    }

    /// Lets the host's time pass, and applies what it says. This goes on behind the tunnel too.
    pub(super) fn exchange(
        &mut self,
        moment: Moment,
        streamer: &mut Streamer,
        world: &mut World,
        live: &mut Live,
        plugins: &mut Plugins,
        player: &Player,
    ) {
        let standing = world.buckets.is_revealed().then(|| player.position());
        self.host.poll(moment.now, world, standing, &mut self.events);
        for event in self.events.drain(..) {
            let HostEvent::Teleport(to) = event else {
                match event {
                    HostEvent::PortalNear(to) => streamer.anticipate(to),
                    _ => live.apply(&event, moment.now, &world.buckets, &mut world.assets, plugins),
                }
                continue;
            };
            let stood = standing.map(|position| Place::new(position, player.heading()));
            let from = stood.or(self.portals.last().and_then(|portal| portal.from));
            if let (Some(before), Some(portal)) = (streamer.teleport(to, moment.now, world), self.portals.last_mut()) {
                portal.passage = before;
            }
            let begun =
                streamer.passage().map(|passage| Portal { frame: moment.number, passage: passage.clone(), from });
            self.portals.extend(begun);
            self.target = None;
            self.frames.follow(streamer);
        }
        for id in live.expire(moment.now, &mut world.assets, plugins) {
            self.host.send(Command::Forget(*id));
        }
    }

    pub(super) fn note_progress(&mut self, streamer: &Streamer) {
        self.frames.follow(streamer);
        if let (Some(portal), Some(passage)) = (self.portals.last_mut(), streamer.passage()) {
            portal.passage.clone_from(passage);
        }
    }
}
