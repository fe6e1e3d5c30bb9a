//! Keys and mouse, gathered between frames into the player's controls.

use crate::settings::{Action, Interface};
use glam::{Vec2, Vec3};
use landfall_world::{Aim, Controls, Gait};
use std::{mem, time::Duration};

const KEY_TURN_DEGREES_PER_SECOND: f32 = 120.0;
/// A tap during a stall must not spin the view as if it had lasted the whole stall.
const KEY_TURN_TIME_MAX: Duration = Duration::from_millis(100);
const MOUSE_DEGREES_PER_COUNT: f32 = 0.12;
/// Metres a second, without and with the run key. The second is about a landblock a second.
const FLIGHT_SPEEDS: [f32; 2] = [30.0, 200.0];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Movement {
    #[default]
    OnFoot,
    Flying,
}

/// A set of actions, with a bit for each.
#[derive(Clone, Copy, Default)]
struct Actions(u64);

impl Actions {
    fn has(self, action: Action) -> bool {
        self.0 >> action as u32 & 1 == 1
    }

    fn set(&mut self, action: Action, is_member: bool) {
        self.0 = self.0 & !(1 << action as u32) | u64::from(is_member) << action as u32;
    }
}

#[derive(Default)]
pub struct Input {
    pub movement: Movement,
    held: Actions,
    /// Pressed since the last frame, so that a tap shorter than a frame still counts.
    pressed: Actions,
    mouse: Vec2,
}

impl Input {
    pub fn press(&mut self, action: Action) {
        self.held.set(action, true);
        self.pressed.set(action, true);
    }

    pub fn release(&mut self, action: Action) {
        self.held.set(action, false);
    }

    /// For when the window loses the keyboard, and so will not hear of releases.
    pub fn release_all(&mut self) {
        self.held = Actions::default();
    }

    pub fn toggle_flight(&mut self) {
        self.movement = if self.movement == Movement::OnFoot { Movement::Flying } else { Movement::OnFoot };
        // A player who stops flying hovers until they move. A jump in mid-air starts the fall and does nothing else.
        self.pressed.set(Action::Jump, self.movement == Movement::OnFoot);
    }

    pub fn is_held(&self, action: Action) -> bool {
        self.held.has(action)
    }

    /// Adds mouse motion, rightwards and downwards, in the mouse's own counts.
    pub fn look(&mut self, counts: Vec2) {
        self.mouse += counts;
    }

    /// What was asked for since the last call. A flier goes where it looks, `pitch` degrees above level.
    pub fn take_controls(&mut self, elapsed: Duration, pitch: f32, settings: &Interface) -> Controls {
        let active = Actions(self.held.0 | mem::take(&mut self.pressed).0);
        let axis = |less, more| f32::from(active.has(more)) - f32::from(active.has(less));
        let (right, forward) = (axis(Action::Left, Action::Right), axis(Action::Back, Action::Forward));

        let mut controls = Controls::default();
        match self.movement {
            Movement::OnFoot => {
                controls.axes = Vec3::new(right, forward, 0.0);
                controls.gait = if active.has(Action::Run) { Gait::Run } else { Gait::Walk };
                controls.jump = active.has(Action::Jump).then_some(1.0);
            }
            Movement::Flying => {
                let (rise, level) = pitch.to_radians().sin_cos();
                controls.axes = Vec3::new(right, forward * level, forward * rise + axis(Action::Descend, Action::Jump));
                controls.gait = Gait::Fly(FLIGHT_SPEEDS[usize::from(active.has(Action::Run))]);
            }
        }

        let keys = Vec2::new(axis(Action::TurnLeft, Action::TurnRight), axis(Action::LookDown, Action::LookUp));
        let mouse = mem::take(&mut self.mouse) * Vec2::new(1.0, if settings.invert_mouse { 1.0 } else { -1.0 });
        let turn = keys * KEY_TURN_DEGREES_PER_SECOND * elapsed.min(KEY_TURN_TIME_MAX).as_secs_f32()
            + mouse * MOUSE_DEGREES_PER_COUNT * settings.mouse_speed as f32;
        (controls.heading, controls.pitch) = (Aim::By(turn.x), Aim::By(turn.y));
        controls
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take(input: &mut Input, pitch: f32) -> Controls {
        input.take_controls(Duration::from_millis(16), pitch, &Interface::default())
    }

    #[test]
    fn a_tap_between_two_frames_counts_once() {
        let mut input = Input::default();
        input.press(Action::Jump);
        input.release(Action::Jump);
        assert_eq!([take(&mut input, 0.0).jump, take(&mut input, 0.0).jump], [Some(1.0), None]);
    }

    #[test]
    fn a_flier_goes_where_it_looks_and_a_walker_stays_level() {
        let mut input = Input::default();
        input.press(Action::Forward);
        assert_eq!(take(&mut input, 30.0).axes, Vec3::Y);
        input.movement = Movement::Flying;
        assert!(take(&mut input, 30.0).axes.abs_diff_eq(Vec3::new(0.0, 0.866, 0.5), 0.001));
        input.release_all();
        assert_eq!(take(&mut input, 30.0).axes, Vec3::ZERO);
    }
}
