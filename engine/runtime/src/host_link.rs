//! Applies the host's events to the world, and collects the commands to send to the host.

use std::time::Duration;

use landfall_archive::Generation;
use landfall_host::{Command, HostEvent, STRIKE_RANGE};
use landfall_jobs::telemetry::{self, FrameSet};
use landfall_space::{BlockId, LiveId, Place};
use landfall_stream::{Outcome, Streamer, Teleport, kinds};
use landfall_world::{Live, LiveObject, Player, Plugins, World};

use crate::input::{FrameInput, Intent, TargetChange};

/// Room for an answer about every live object that the client can hold, so that a frame need not allocate.
const COMMANDS_EXPECTED: usize = 4096;
/// The metres that a walking creature leaves between its middle and a wall.
const WALL_GAP: f32 = 0.6;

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
    pub plugins: &'a mut Plugins,
}

pub(crate) struct HostLink {
    commands: Vec<Command>,
    portals: Vec<TeleportRecord>,
    /// It is dropped when the creature falls or leaves the world.
    target: Option<LiveId>,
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
        match intent.target {
            TargetChange::Keep => {}
            TargetChange::Select(id) => self.target = Some(id),
            TargetChange::Clear => self.target = None,
        }
        self.target.take_if(|target| live.target(&world.buckets, *target).is_none());
        if intent.attack {
            self.target = self.target.or_else(|| live.nearest_target(&world.buckets, player.position(), STRIKE_RANGE));
            self.commands.extend(self.target.map(Command::Attack));
        }
    }

    /// Applies the host's events, also during a teleport. `Stand` and `Walk` are left to [`Self::walk_creatures`].
    pub fn apply_events(&mut self, frame: u64, input: &FrameInput, player: &Player, to: &mut EventTargets<'_>) {
        for event in input.host_events {
            match *event {
                HostEvent::Teleport(place) => self.begin_portal(frame, input.now, place, player, to),
                HostEvent::PortalNear(place) => to.streamer.prefetch(place),
                HostEvent::Object(ref event) => {
                    to.live.apply(event, input.now, &to.world.buckets, &mut to.world.assets, to.plugins);
                }
                _ => {}
            }
        }
        let expired = to.live.expire(input.now, &mut to.world.assets, to.plugins);
        self.commands.extend(expired.iter().copied().map(Command::Forget));
    }

    /// Moves objects as the host has asked, as far as collision lets them, and tells it where they have got to.
    pub fn walk_creatures(&mut self, input: &FrameInput, live: &mut Live, world: &World) {
        for event in input.host_events {
            let (HostEvent::Stand(id) | HostEvent::Walk { id, .. }) = *event else { continue };
            let Some(&LiveObject { position: from, heading, .. }) = live.get(id) else { continue };
            let (position, heading) = match *event {
                HostEvent::Walk { heading, by, .. } => (world.step_creature(from, by, WALL_GAP), heading),
                _ => (world.stand(Place::new(from, heading)).unwrap_or(from), heading),
            };
            live.move_to(id, position, heading, input.now, &world.buckets);
            self.commands.push(Command::ObjectAt { id, position });
        }
    }

    fn begin_portal(&mut self, frame: u64, now: Duration, place: Place, player: &Player, to: &mut EventTargets<'_>) {
        let from = standing_at(to.world, player).or(self.portals.last().and_then(|last| last.from));
        if let (Some(before), Some(last)) = (to.streamer.teleport(place, now, to.world), self.portals.last_mut()) {
            last.teleport = before;
        }
        let begun =
            to.streamer.latest_teleport().map(|teleport| TeleportRecord { frame, teleport: teleport.clone(), from });
        self.portals.extend(begun);
        self.target = None;
        self.trace_portal(to.streamer);
    }

    /// Records the latest teleport's progress, and tells the host which blocks changed and where the player is.
    pub fn end_frame(&mut self, streamer: &Streamer, world: &World, player: &Player) {
        self.trace_portal(streamer);
        if let (Some(last), Some(teleport)) = (self.portals.last_mut(), streamer.latest_teleport()) {
            last.teleport.clone_from(teleport);
        }
        let steps = streamer.diagnostics().steps().iter().map(|record| &record.step);
        let changes = steps.filter(|step| *step.kind == kinds::COMPLETE || *step.kind == kinds::DETACH);
        let blocks = changes.filter_map(|step| BlockId::from_raw(step.subject.try_into().ok()?));
        self.commands.extend(blocks.map(|block| match world.buckets.has_near(block) {
            true => Command::BlockLoaded(block),
            false => Command::BlockUnloaded(block),
        }));
        self.commands.extend(standing_at(world, player).map(Command::PlayerAt));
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
