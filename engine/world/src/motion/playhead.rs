//! The position within the clip that is playing.

use glam::{Quat, Vec3};
use landfall_archive::{ArchivedMotionTable, PoseBlend};

use super::clips::{ClipQueue, QueuedClip};

/// The game starts a clip that plays backwards this far into its first pose.
const BACKWARD_START: f32 = 0.0002;

/// A move in an object's own space, before its scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Travel {
    pub by: Vec3,
    pub turn: Quat,
}

impl Travel {
    pub const NONE: Self = Self { by: Vec3::ZERO, turn: Quat::IDENTITY };

    /// This move and then another, which is in the space that this one leads to.
    #[inline]
    pub fn then(self, next: Self) -> Self {
        // Few steps turn, and the test is cheaper than the products.
        if self.turn == Quat::IDENTITY {
            Self { by: self.by + next.by, turn: next.turn }
        } else {
            Self { by: self.by + self.turn * next.by, turn: self.turn * next.turn }
        }
    }

    fn undone(self) -> Self {
        let turn = self.turn.conjugate();
        Self { by: turn * -self.by, turn }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Playing {
    #[default]
    Nothing,
    Link,
    Loop,
}

/// A pose, as a row of the table's, and the rate of the clip that it is played in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct PoseAtRate {
    pose: u32,
    /// Poses a second.
    rate: f32,
}

/// All of an object's motion that changes from frame to frame. The default plays nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Playhead {
    /// How much of the present pose's time has passed, from 0 to 1.
    progress: f32,
    present: PoseAtRate,
    /// The clip's last pose in the direction of play.
    last: u32,
    /// The start of the next clip, which for the loop is its own.
    following: PoseAtRate,
    playing: Playing,
    /// Of the cycle and the modifiers together, in metres and radians a second along the object's axes.
    pub velocity: Vec3,
    pub turning: Vec3,
}

const _: () = assert!(size_of::<Playhead>() <= 64, "a playhead is to fit in a cache line");

impl Playhead {
    /// The pose to draw: between the present one and the next. `None` if nothing has been played.
    #[inline]
    pub fn pose(&self, table: &ArchivedMotionTable) -> Option<PoseBlend> {
        (self.playing != Playing::Nothing).then(|| {
            let (from, to) = (table.poses[self.present.pose as usize].frames, table.poses[self.next() as usize].frames);
            let to = if to.len >= from.len { to } else { from };
            PoseBlend { from: from.start, to: to.start, parts: from.len, blend: self.progress }
        })
    }

    /// The share of the next step that is due by now. An object moves in one step for each pose, so drawing it this
    /// far ahead makes it move evenly.
    #[inline]
    pub fn lead(&self, table: &ArchivedMotionTable) -> Travel {
        if self.is_held() {
            return Travel::NONE;
        }
        let Travel { by, turn } = self.step(table);
        let turn = if turn == Quat::IDENTITY { turn } else { Quat::IDENTITY.lerp(turn, self.progress) };
        Travel { by: by * self.progress, turn }
    }

    #[inline]
    pub(super) fn is_held(&self) -> bool {
        self.present.rate == 0.0
    }

    /// Spends time on the present pose. If that ends the pose, returns the seconds that are left.
    #[inline]
    pub(super) fn spend(&mut self, seconds: f32) -> Option<f32> {
        let rate = self.present.rate.abs();
        self.progress += rate * seconds;
        (self.progress >= 1.0).then(|| (std::mem::take(&mut self.progress) - 1.0) / rate)
    }

    /// The move that ends the present pose. As in the game, a clip that plays forwards takes no step for its last
    /// pose, but one for its first when it follows on from another.
    #[inline]
    pub(super) fn step(&self, table: &ArchivedMotionTable) -> Travel {
        if self.present.pose != self.last {
            return self.step_of(table, self.present);
        }
        let ending = if self.present.rate < 0.0 { self.step_of(table, self.present) } else { Travel::NONE };
        if self.following.rate > 0.0 { ending.then(self.step_of(table, self.following)) } else { ending }
    }

    #[inline]
    fn step_of(&self, table: &ArchivedMotionTable, PoseAtRate { pose, rate }: PoseAtRate) -> Travel {
        let root = &table.poses[pose as usize].root;
        let root = Travel { by: root.origin, turn: root.stored_rotation() };
        if rate < 0.0 { root.undone() } else { root }.then(self.drift(rate.abs().recip()))
    }

    /// The move that the velocity and turning make in some seconds.
    #[inline]
    pub(super) fn drift(&self, seconds: f32) -> Travel {
        let turn =
            if self.turning == Vec3::ZERO { Quat::IDENTITY } else { Quat::from_scaled_axis(self.turning * seconds) };
        Travel { by: self.velocity * seconds, turn }
    }

    /// Moves on from a pose that has ended. Returns false instead if it was the last of a link.
    #[inline]
    pub(super) fn next_pose(&mut self, table: &ArchivedMotionTable, fire: &mut impl FnMut(u32)) -> bool {
        if self.present.pose != self.last {
            let direction = if self.present.rate < 0.0 { -1 } else { 1 };
            for hook in table.poses[self.present.pose as usize].hooks.of(&table.hooks) {
                if hook.direction == 0 || hook.direction == direction {
                    fire(hook.effect);
                }
            }
            self.present.pose = self.next();
        } else if self.playing == Playing::Loop {
            self.begin(self.following);
        } else {
            return false;
        }
        true
    }

    #[inline]
    fn next(&self) -> u32 {
        match self.present {
            PoseAtRate { pose, .. } if pose == self.last => self.following.pose,
            PoseAtRate { pose, rate } if rate < 0.0 => pose - 1,
            PoseAtRate { pose, .. } => pose + 1,
        }
    }

    fn begin(&mut self, start: PoseAtRate) {
        self.present = start;
        self.progress = if start.rate < 0.0 { BACKWARD_START } else { 0.0 };
    }

    /// Takes up the changes to the queue. Where it has run out, the pose that was showing is held.
    pub(super) fn follow(&mut self, table: &ArchivedMotionTable, clips: &mut ClipQueue) {
        let is_new = clips.take_front_changed();
        let mut queued = clips.iter();
        let Some(front) = queued.next() else {
            (self.present.rate, self.progress, self.last) = (0.0, 0.0, self.present.pose);
            self.following = self.present;
            return;
        };
        let (start, last) = ends_of(table, front);
        if is_new {
            self.begin(start);
        }
        (self.present.rate, self.last) = (front.rate, last);
        (self.playing, self.following) = match queued.next() {
            Some(next) => (Playing::Link, ends_of(table, next).0),
            None if clips.has_links() => (Playing::Link, PoseAtRate { pose: last, rate: 0.0 }),
            None => (Playing::Loop, start),
        };
    }
}

/// Where a clip starts, and its last pose in the direction of play.
fn ends_of(table: &ArchivedMotionTable, QueuedClip { clip, rate }: QueuedClip) -> (PoseAtRate, u32) {
    let poses = table.clips[clip as usize].poses;
    let (low, high) = (poses.start, poses.start + poses.len - 1);
    let (pose, last) = if rate < 0.0 { (high, low) } else { (low, high) };
    (PoseAtRate { pose, rate }, last)
}
