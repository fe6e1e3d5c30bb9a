//! Applies the host's events to the world, and collects the commands to send to the host.

use std::time::Duration;

use landfall_archive::Generation;
use landfall_host::{Command, HostEvent, STRIKE_RANGE};
use landfall_jobs::telemetry::{self, FrameSet};
use landfall_space::{LiveId, LiveKind, ObjectEvent, Place};
use landfall_stream::{Outcome, Streamer, Teleport};
use landfall_world::{Jump, Live, LiveObject, Player, World};

use crate::input::{FrameInput, Intent, TargetChange};

/// More than a frame ever sends.
const COMMANDS_EXPECTED: usize = 16;
/// With no target, what is used is the nearest thing within this many metres.
const USE_RANGE: f32 = 5.0;

/// A login or a teleport.
#[derive(Clone, Debug)]
pub struct TeleportRecord {
    /// The frame in which it began.
    pub frame: u64,
    pub teleport: Teleport,
    /// Where the player last stood before it, which is the way back if it fails.
    pub from: Option<Place>,
}

/// What the host's events change.
pub(crate) struct EventTargets<'a> {
    pub streamer: &'a mut Streamer,
    pub world: &'a mut World,
    pub live: &'a mut Live,
    pub player: &'a mut Player,
}

pub(crate) struct HostLink {
    commands: Vec<Command>,
    portals: Vec<TeleportRecord>,
    /// It is dropped when the creature falls or leaves the world.
    target: Option<LiveId>,
    /// The target that the host was last told of.
    selected: Option<LiveId>,
    /// The last destination whose reveal the host was told of.
    arrived_in: Option<Generation>,
    /// Tracy shows each portal as one frame of this set.
    tracy_frames: FrameSet,
    /// The portal whose Tracy frame is open.
    traced: Option<Generation>,
}

impl HostLink {
    pub fn new() -> Self {
        Self {
            commands: Vec::with_capacity(COMMANDS_EXPECTED),
            portals: Vec::new(),
            target: None,
            selected: None,
            arrived_in: None,
            tracy_frames: FrameSet::new("portal"),
            traced: None,
        }
    }

    pub fn commands(&self) -> &[Command] {
        &self.commands
    }

    pub fn portals(&self) -> &[TeleportRecord] {
        &self.portals
    }

    pub fn target(&self) -> Option<LiveId> {
        self.target
    }

    /// Starts the frame's commands with what the player asks for.
    pub fn begin_frame(&mut self, frame: u64, intent: &Intent, world: &World, live: &Live, player: &Player) {
        self.commands.clear();
        self.commands.extend((frame == 0).then_some(Command::EnterWorld));
        let (buckets, from) = (&world.buckets, player.position());
        let can_be_struck = |object: &LiveObject<'_>| object.is_attackable && !object.is_dead;
        let opponent = || live.find_nearest(buckets, from, STRIKE_RANGE, can_be_struck).map(|it| it.id);
        match intent.target {
            TargetChange::Keep => {}
            TargetChange::Select(id) => self.target = Some(id),
            TargetChange::Clear => self.target = None,
        }
        let is_gone = |object: LiveObject<'_>| object.is_dead && object.kind == LiveKind::Creature;
        self.target.take_if(|target| live.target(buckets, *target).is_none_or(is_gone));
        if intent.attack {
            self.target = self.target.filter(|id| live.get(*id).is_some_and(|it| can_be_struck(&it)));
            self.target = self.target.or_else(opponent);
        }
        if std::mem::replace(&mut self.selected, self.target) != self.target {
            self.commands.push(Command::Select(self.target));
        }
        self.commands.extend(self.target.filter(|_| intent.attack).map(Command::Attack));
        if intent.use_target {
            let nearest = || live.find_nearest(buckets, from, USE_RANGE, |it| !is_gone(*it)).map(|it| it.id);
            self.commands.extend(self.target.or_else(nearest).map(Command::Use));
        }
    }

    /// Applies the host's events, also during a teleport.
    pub fn apply_events(&mut self, frame: u64, input: &FrameInput, to: &mut EventTargets<'_>) {
        for event in input.host_events {
            match *event {
                HostEvent::Teleport(place) => self.begin_portal(frame, input.now, place, to),
                HostEvent::PortalNear(place) => to.streamer.prefetch(place),
                HostEvent::Correction(place) if to.world.buckets.is_revealed() => to.player.correct(to.world, place),
                HostEvent::Abilities(abilities) => to.player.set_abilities(abilities),
                HostEvent::Live(id, ObjectEvent::Move(ref movement)) if to.live.player() == Some(id) => {
                    to.player.obey(movement);
                }
                _ => {}
            }
        }
        let pending = to.streamer.latest_teleport().filter(|_| !to.world.buckets.is_revealed());
        let focus = pending.map_or(to.player.position(), |teleport| teleport.to.position(0.0));
        let events = input.host_events.iter().filter_map(|event| match event {
            HostEvent::Live(id, event) => Some((*id, event)),
            _ => None,
        });
        to.live.receive(events, focus, to.world);
    }

    fn begin_portal(&mut self, frame: u64, now: Duration, place: Place, to: &mut EventTargets<'_>) {
        let from = standing_at(to.world, to.player).or(self.portals.last().and_then(|last| last.from));
        if let (Some(before), Some(last)) = (to.streamer.teleport(place, now, to.world), self.portals.last_mut()) {
            last.teleport = before;
        }
        let begun =
            to.streamer.latest_teleport().map(|teleport| TeleportRecord { frame, teleport: teleport.clone(), from });
        self.portals.extend(begun);
        self.target = None;
        self.trace_portal(to.streamer);
    }

    /// Records the latest teleport's progress, and tells the host of the reveal and of how the player has moved.
    pub fn end_frame(&mut self, streamer: &Streamer, world: &World, player: &Player) {
        self.trace_portal(streamer);
        if let (Some(last), Some(teleport)) = (self.portals.last_mut(), streamer.latest_teleport()) {
            last.teleport.clone_from(teleport);
        }
        if world.buckets.is_revealed() {
            let generation = world.buckets.generation();
            self.commands.extend((self.arrived_in.replace(generation) != Some(generation)).then_some(Command::Arrived));
            self.commands.extend(player.report().map(Command::Moved));
            self.commands.extend(player.last_jump().map(|Jump { power, velocity }| Command::Jump { power, velocity }));
        }
    }

    /// Call it when a portal may have begun or ended.
    fn trace_portal(&mut self, streamer: &Streamer) {
        let pending = streamer.latest_teleport().filter(|teleport| teleport.outcome == Outcome::Pending);
        // A viewer that attaches in mid-portal must see that frame begin: it gives up on one that only ends.
        let pending = pending.map(|teleport| teleport.generation).filter(|_| telemetry::is_connected());
        if std::mem::replace(&mut self.traced, pending) != pending {
            if pending.is_some() { self.tracy_frames.begin() } else { self.tracy_frames.end() }
        }
    }
}

/// `None` during a teleport.
fn standing_at(world: &World, player: &Player) -> Option<Place> {
    world.buckets.is_revealed().then(|| Place::new(player.position(), player.heading()))
}
