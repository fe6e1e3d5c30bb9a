//! The pass that moves every live object on by one frame, whether it is in view or not.

use std::time::Duration;

use landfall_archive::WHOLE_OBJECT;
use landfall_space::{BlockId, LiveId, ObjectState, Position, set_bits, squared};

use super::columns::{GROUP_ROWS, LiveGroup, Presence, Row, Spatial};
use super::scripts::Cue;
use super::steering::TargetBody;
use super::{Live, LivePoses};
use crate::motion::MotionPlayer;
use crate::{Batches, Player, Sound, World};

/// Time beyond this in one frame is dropped, as it is for the player.
const ELAPSED_MAX: Duration = Duration::from_millis(250);
/// The loudest sound is too faint to be started beyond this many metres.
const AUDIBLE_RANGE: f32 = 90.0;
/// Walking this many rows takes longer than fetching one from memory.
const ROWS_AHEAD: usize = 4;

/// What every group is walked with.
#[derive(Clone, Copy, Default)]
pub struct Walk {
    now: f64,
    seconds: f32,
    player: Position,
}

/// For each row of a group, the object that it needs the position of.
#[repr(align(128))]
pub struct TargetGroup([Option<Target>; GROUP_ROWS]);

#[derive(Clone, Copy)]
struct Target {
    body: TargetBody,
    /// Whether it stands in the world, or is the player.
    is_standing: bool,
}

impl Default for TargetGroup {
    fn default() -> Self {
        Self([None; GROUP_ROWS])
    }
}

impl TargetGroup {
    /// Looks up the targets of group number `number`. A group cannot do that while it walks, since the others are
    /// walking too.
    pub fn find(&mut self, number: usize, live: &Live) {
        let group = &live.columns.groups[number];
        for (index, (target, found)) in group.targets.iter().zip(&mut self.0).enumerate() {
            let Some(id) = *target else { continue };
            *found = live.row(id).map(|row| {
                let (other, at) = live.columns.at(row);
                let Spatial { position, presence, .. } = other.spatial[at];
                let body = TargetBody { position, radii: group.spatial[index].radius + other.spatial[at].radius };
                Target { body, is_standing: matches!(presence, Presence::Resident | Presence::Player) }
            });
        }
    }
}

/// A [`TargetGroup`] for each group.
#[derive(Default)]
pub struct LiveTargets(Batches<TargetGroup>);

impl AsRef<[TargetGroup]> for LiveTargets {
    fn as_ref(&self) -> &[TargetGroup] {
        &self.0
    }
}

impl AsMut<[TargetGroup]> for LiveTargets {
    fn as_mut(&mut self) -> &mut [TargetGroup] {
        self.0.as_mut()
    }
}

impl Live {
    /// Lets `elapsed` pass unless the world is stopped, and gives `targets` and `poses` one output for each group.
    pub fn begin_walk(
        &mut self,
        world: &World,
        player: &Player,
        elapsed: Duration,
        targets: &mut LiveTargets,
        poses: &mut LivePoses,
    ) -> Walk {
        targets.0.set_len(self.columns.groups.len());
        poses.set_len(self.columns.groups.len());
        let seconds = if world.buckets.is_revealed() { elapsed.min(ELAPSED_MAX).as_secs_f32() } else { 0.0 };
        self.now += f64::from(seconds);
        if let Some(row) = self.player().and_then(|id| self.row(id)) {
            let (group, index) = self.columns.at_mut(row);
            let spatial = &mut group.spatial[index];
            (spatial.position, spatial.rotation) = (player.interpolated_position(), player.heading().to_quat());
            self.player.follow(player, group.motion_player(index));
        }
        Walk { now: self.now, seconds, player: player.position() }
    }

    /// Does what concerns more than one group: it counts who has changed landblocks, and finds the nearest.
    pub fn end_walk(&mut self, world: &World) {
        for number in 0..self.columns.groups.len() {
            let group = &mut self.columns.groups[number];
            let (crossed, item_cues) = (std::mem::take(&mut group.crossed), std::mem::take(&mut group.item_cues));
            set_bits(crossed).for_each(|index| self.set_presence(Row::new(number, index), Presence::Resident));
            item_cues.into_iter().for_each(|(holder, part)| self.play_effect_of_item(holder, part, world));
        }
        self.nearest.update(&self.columns);
    }

    /// Plays the default effect of what `holder` holds on a part.
    fn play_effect_of_item(&mut self, holder: LiveId, part: u32, world: &World) {
        let Some(model) = self.get(holder).and_then(|holder| world.assets.model(holder.model)) else { return };
        let is_on_part = |row: &Row| match self.columns.spatial(*row).presence {
            Presence::Held { location, .. } => model.holding(location).is_some_and(|grip| grip.part == part),
            _ => false,
        };
        let Some(row) = self.held.items_of(holder).filter_map(|item| self.row(item)).find(is_on_part) else { return };
        let (group, index) = self.columns.at_mut(row);
        let request = group.details[index].description.default_effect;
        group.scripts[index].play(request, &group.rigs[index], &world.assets, self.now);
    }
}

impl LiveGroup {
    /// Steers and animates each object whose landblock is in the world, and runs its hooks and scripts.
    pub fn walk(&mut self, targets: &TargetGroup, walk: &Walk, world: &World) {
        (0..ROWS_AHEAD).for_each(|index| self.prefetch_for_walk(index));
        self.sounds.clear();
        (self.barriers, self.scripted) = (0, 0);
        self.distances.fill(f32::INFINITY);
        // Neighbouring rows are nearly always in one landblock.
        let mut last = None::<(BlockId, bool)>;
        let mut is_running = |block: BlockId| {
            last.take_if(|(known, _)| *known != block);
            last.get_or_insert_with(|| (block, world.buckets.is_revealed() && world.buckets.has_near(block))).1
        };
        for index in 0..self.len() {
            self.prefetch_for_walk(index + ROWS_AHEAD);
            let target = self.targets[index].and_then(|_| targets.0[index]).filter(|target| target.is_standing);
            let spatial = &mut self.spatial[index];
            match (spatial.presence, target) {
                (Presence::Resident | Presence::Player, _) => {}
                (Presence::Held { .. }, Some(holder)) => spatial.position = holder.body.position,
                _ => continue,
            }
            if is_running(spatial.position.block()) {
                self.walk_row(index, target.map(|target| target.body), walk, world);
            }
        }
    }

    #[inline]
    fn walk_row(&mut self, index: usize, mut target: Option<TargetBody>, walk: &Walk, world: &World) {
        let (spatial, rig, scripts) = (&mut self.spatial[index], &self.rigs[index], &mut self.scripts[index]);
        let (assets, position, mut state, mut wants_effect) = (&world.assets, spatial.position, spatial.state, false);
        let distance = (position.relative_to(walk.player.block()) - walk.player.local).length_squared();
        let mut cue = |cue: Cue| match cue {
            Cue::Sound(_) if distance > AUDIBLE_RANGE * AUDIBLE_RANGE => {}
            Cue::Sound(choice) => Sound::start(&mut self.sounds, choice, position),
            Cue::Ethereal(is_on) => state.set(ObjectState::ETHEREAL, is_on),
            Cue::Lights(is_on) => state.set(ObjectState::LIGHTS_ON, is_on),
            Cue::DefaultEffect(WHOLE_OBJECT) => wants_effect = true,
            Cue::DefaultEffect(part) => _ = self.item_cues.try_push((self.ids[index], part)),
        };

        let (playhead, queue) = (&mut self.playheads[index], &mut self.queues[index]);
        let player = rig.motions().map(|table| MotionPlayer { table, playhead, queue });
        let fire = |row| scripts.fire(row, rig, assets, walk.now, &mut cue);
        match (spatial.presence, player) {
            _ if spatial.state.contains(ObjectState::HIDDEN) => {}
            (Presence::Resident, player) => {
                let had_target = target.is_some();
                self.steering[index].advance(spatial, player, &mut target, walk.seconds, world, fire);
                if had_target && target.is_none() {
                    self.targets[index] = None;
                }
            }
            (_, Some(mut player)) => _ = player.advance(walk.seconds, fire),
            (_, None) => {}
        }
        if scripts.is_busy() {
            scripts.advance(rig, assets, walk.now, &mut cue);
        }
        if wants_effect {
            scripts.play(self.details[index].description.default_effect, rig, assets, walk.now);
        }
        spatial.state = state;
        self.scripted |= u64::from(scripts.is_busy()) << index;

        if spatial.presence == Presence::Resident {
            self.crossed |= u64::from(spatial.position.block() != spatial.counted_in) << index;
            if spatial.is_drawn() {
                self.distances[index] =
                    (spatial.position.relative_to(walk.player.block()) - walk.player.local).length_squared();
                let is_near = self.distances[index] <= squared(Player::BARRIER_RANGE + spatial.reach);
                self.barriers |= u64::from(spatial.is_barrier() && is_near) << index;
            }
        }
    }
}
