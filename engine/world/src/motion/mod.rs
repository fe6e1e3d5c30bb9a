//! Plays a motion table: commands choose clips, and clips pose the body, move it and fire hooks.
//!
//! An object's state is in two parts, so that they can be columns of their own. The [`Playhead`] is all that an ordinary
//! frame touches. The [`MotionQueue`] is read only when a command arrives or a link ends. Neither allocates.
//!
//! ```text
//! commands --> MotionQueue: [link, link, ..., loop] --> Playhead --> pose, travel, hooks
//! ```
//!
//! A *cycle* is what loops in a state, and a *link* plays once on the way from a state to a command.

mod clips;
mod commands;
mod playhead;

use landfall_archive::ArchivedMotionTable;
use landfall_space::{CommandAtSpeed, MotionCommand, MotionUpdate};

pub use clips::QueuedClip;
pub use commands::MotionQueue;
pub use playhead::{Playhead, Travel};

/// Bounds the work of one call, whatever the rate. The rest of the time is dropped.
const POSES_PER_ADVANCE_MAX: usize = 256;
/// Likewise bounds the travel of a body that holds a pose.
const SECONDS_PER_ADVANCE_MAX: f32 = 60.0;

/// One object's motion, borrowed for a call. The table must be the same in every call since [`Self::start`].
pub struct MotionPlayer<'a> {
    pub table: &'a ArchivedMotionTable,
    pub playhead: &'a mut Playhead,
    pub queue: &'a mut MotionQueue,
}

impl MotionPlayer<'_> {
    /// Forgets everything, and plays the default state of the default stance.
    pub fn start(&mut self) {
        (*self.playhead, *self.queue) = (Playhead::default(), MotionQueue::new(self.table));
        self.follow_queue();
    }

    /// Does what a host says that the body does from now on.
    pub fn update(&mut self, update: &MotionUpdate) {
        self.change(|queue, table| queue.update(table, update));
    }

    /// Returns false, having changed nothing, if the table does not allow it.
    pub fn perform(&mut self, command: CommandAtSpeed) -> bool {
        self.change(|queue, table| queue.perform(table, command))
    }

    /// Ends the present state or an active modifier. Returns false if `command` is neither.
    pub fn stop(&mut self, command: MotionCommand) -> bool {
        self.change(|queue, table| queue.stop(table, command))
    }

    /// Says whether a creature is off the ground. It shows that it falls, and resumes the latest update when it lands.
    pub fn set_falling(&mut self, is_falling: bool) {
        if self.queue.is_falling() != is_falling {
            self.change(|queue, table| queue.set_falling(table, is_falling));
        }
    }

    /// Goes straight to the loop, so that a door which is created open does not swing.
    pub fn discard_links(&mut self) {
        self.change(|queue, _| queue.clips.discard_links());
    }

    /// Lets time pass, and returns how the object has moved. `fire` gets the row of each effect whose hook is passed,
    /// among the effects of the table's scripts.
    #[inline]
    pub fn advance(&mut self, seconds: f32, mut fire: impl FnMut(u32)) -> Travel {
        let mut seconds = if seconds > 0.0 { seconds.min(SECONDS_PER_ADVANCE_MAX) } else { 0.0 };
        let mut travel = Travel::NONE;
        for _ in 0..POSES_PER_ADVANCE_MAX {
            if self.playhead.is_held() {
                return travel.then(self.playhead.drift(seconds));
            }
            let Some(left) = self.playhead.spend(seconds) else { break };
            seconds = left;
            travel = travel.then(self.playhead.step(self.table));
            if !self.playhead.next_pose(self.table, &mut fire) {
                self.queue.clips.end_link();
                self.follow_clips();
            }
        }
        travel
    }

    fn change<T>(&mut self, change: impl FnOnce(&mut MotionQueue, &ArchivedMotionTable) -> T) -> T {
        let result = change(self.queue, self.table);
        self.follow_queue();
        result
    }

    fn follow_queue(&mut self) {
        (self.playhead.velocity, self.playhead.turning) = self.queue.velocity_and_turning(self.table);
        self.follow_clips();
    }

    #[cold]
    fn follow_clips(&mut self) {
        self.playhead.follow(self.table, &mut self.queue.clips);
    }
}
