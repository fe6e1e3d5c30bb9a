//! Keys, mouse and gamepad, gathered between frames into the player's controls.

mod gamepad;
mod keyboard;
mod mouse;

use crate::settings::{self, Action, Button, Interface, LastView};
pub use gamepad::Gamepads;
use gamepad::Sticks;
use glam::{Vec2, Vec3};
pub use keyboard::{KeyboardLayout, key_code};
use landfall_world::{Aim, Controls, Gait};
use mouse::MouseMotion;
use std::{mem, time::Duration};
use winit::keyboard::ModifiersState;

const KEY_PITCH_DEGREES_PER_SECOND: f32 = 120.0;
const STICK_DEGREES_PER_SECOND: f32 = 180.0;
/// A stick that is pushed farther than this runs.
const STICK_RUN: f32 = 0.7;
/// A tap during a stall must not spin the view as if it had lasted the whole stall.
const TURN_TIME_MAX: Duration = Duration::from_millis(100);
const MOUSE_DEGREES_PER_COUNT: f32 = 0.12;
/// With the run key, the default speed becomes about a landblock a second.
const FLIGHT_BOOST: f32 = 200.0 / 30.0;
const BOOSTED_FLIGHT_SPEED_MAX: f32 = 400.0;
/// What a notch of the wheel multiplies a distance or a speed by.
const WHEEL_FACTOR: f64 = 1.25;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Movement {
    #[default]
    OnFoot,
    Flying,
}

/// What holds an action down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Button(Button),
    /// Each of its buttons has an action of its own.
    Gamepad(Action),
}

#[derive(Default)]
pub struct Input {
    pub movement: Movement,
    pub modifiers: ModifiersState,
    pub mouse: MouseMotion,
    pub sticks: Sticks,
    pub is_autorunning: bool,
    /// A release ends the action that its press began, whatever has been rebound or which modifiers have changed since.
    held: Vec<(Source, Action)>,
    /// Pressed since the last frame, so that a tap shorter than a frame still counts.
    pressed: Vec<Action>,
    /// From 0 to 1, while the jump key is down.
    jump_charge: Option<f32>,
}

impl Input {
    pub fn resuming(view: &LastView) -> Self {
        Self { movement: if view.flying { Movement::Flying } else { Movement::OnFoot }, ..Self::default() }
    }

    pub fn press(&mut self, source: Source, action: Action) {
        self.held.push((source, action));
        self.pressed.push(action);
        match action {
            Action::Autorun => self.is_autorunning ^= true,
            Action::Forward | Action::Back => self.is_autorunning = false,
            _ => {}
        }
    }

    pub fn release(&mut self, source: Source) {
        self.held.retain(|&(other, _)| other != source);
    }

    /// For when the window loses the keyboard, and so will not hear of releases. A jump that was charging is dropped.
    pub fn release_all(&mut self) {
        self.held.clear();
        self.jump_charge = None;
    }

    /// Ends every movement, autorun too.
    pub fn stop(&mut self) {
        self.release_all();
        (self.is_autorunning, self.sticks) = Default::default();
    }

    pub fn is_held(&self, source: Source) -> bool {
        self.held.iter().any(|&(other, _)| other == source)
    }

    pub fn jump_charge(&self) -> Option<f32> {
        self.jump_charge
    }

    pub fn toggle_flight(&mut self) {
        self.movement = if self.movement == Movement::OnFoot { Movement::Flying } else { Movement::OnFoot };
        // A player who stops flying hovers until they move. A jump in mid-air starts the fall and does nothing else.
        self.jump_charge = (self.movement == Movement::OnFoot).then_some(0.0);
    }

    /// Turning the wheel away from the player flies faster or, on foot, brings the camera in until it is in the head.
    pub fn turn_wheel(&self, notches: f64, interface: &mut Interface) {
        // Three decimals are tidy in the settings file, and fine enough for a touchpad.
        let turned = |value: f64, notches: f64| (value * WHEEL_FACTOR.powf(notches) * 1e3).round() / 1e3;
        if self.movement == Movement::Flying {
            let (slowest, fastest) = settings::FLIGHT_SPEED.into_inner();
            interface.flight_speed = turned(interface.flight_speed, notches).clamp(slowest, fastest);
            return;
        }
        if !interface.third_person && notches >= 0.0 {
            return;
        }
        let (nearest, farthest) = settings::CAMERA_DISTANCE.into_inner();
        let distance = turned(if interface.third_person { interface.camera_distance } else { nearest }, -notches);
        interface.third_person = distance >= nearest;
        interface.camera_distance =
            if interface.third_person { distance.min(farthest) } else { Interface::default().camera_distance };
    }

    /// What was asked for since the last call. A flier goes where it looks, `pitch` degrees above level.
    pub fn take_controls(&mut self, elapsed: Duration, pitch: f32, settings: &Interface) -> Controls {
        let (pressed, held) = (mem::take(&mut self.pressed), &self.held);
        let is_held = |action| held.iter().any(|&(_, other)| other == action);
        let is_active = |action| is_held(action) || pressed.contains(&action);
        let axis = |less, more| f32::from(is_active(more)) - f32::from(is_active(less));

        let stick = self.sticks.left;
        self.is_autorunning &= stick.y.abs() < STICK_RUN;
        let forward = if self.is_autorunning { 1.0 } else { axis(Action::Back, Action::Forward) };
        let level = (Vec2::new(axis(Action::Left, Action::Right), forward) + stick.normalize_or_zero())
            .clamp(Vec2::NEG_ONE, Vec2::ONE);

        let mut controls = Controls::default();
        match self.movement {
            Movement::OnFoot => {
                let runs = if stick == Vec2::ZERO { settings.always_run } else { stick.length() > STICK_RUN };
                controls.axes = level.extend(0.0);
                controls.gait =
                    if (runs || self.is_autorunning) != is_active(Action::Run) { Gait::Run } else { Gait::Walk };
                // The frame in which the key goes down adds nothing, since most of its time had passed by then.
                let charged = self
                    .jump_charge
                    .map(|charge| (charge + elapsed.as_secs_f32() / Controls::JUMP_CHARGE_SECONDS).min(1.0));
                self.jump_charge = charged.or(is_active(Action::Jump).then_some(0.0));
                controls.jump = self.jump_charge.take_if(|_| !is_held(Action::Jump));
            }
            Movement::Flying => {
                let (rise, ahead) = pitch.to_radians().sin_cos();
                controls.axes =
                    Vec3::new(level.x, level.y * ahead, level.y * rise + axis(Action::Descend, Action::Jump));
                let boost = if is_active(Action::Run) { FLIGHT_BOOST } else { 1.0 };
                controls.gait =
                    Gait::FlyWithCollision((settings.flight_speed as f32 * boost).min(BOOSTED_FLIGHT_SPEED_MAX));
            }
        }

        let seconds = elapsed.min(TURN_TIME_MAX).as_secs_f32();
        // Squaring a stick's push gives fine aim near its middle.
        let stick = self.sticks.right * self.sticks.right.length() * STICK_DEGREES_PER_SECOND * seconds;
        let mouse = self.mouse.take() * Vec2::new(1.0, -1.0) * MOUSE_DEGREES_PER_COUNT * settings.mouse_speed as f32;
        let look = (stick + mouse) * Vec2::new(1.0, if settings.invert_mouse { -1.0 } else { 1.0 });
        let pitch_keys = axis(Action::LookDown, Action::LookUp) * KEY_PITCH_DEGREES_PER_SECOND * seconds;
        controls.turn = axis(Action::TurnLeft, Action::TurnRight);
        (controls.heading, controls.pitch) = (Aim::By(look.x), Aim::By(look.y + pitch_keys));
        controls
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take(input: &mut Input, pitch: f32) -> Controls {
        input.take_controls(Duration::from_millis(250), pitch, &Interface::default())
    }

    fn press(input: &mut Input, action: Action) {
        input.press(Source::Gamepad(action), action);
    }

    fn tap(input: &mut Input, action: Action) {
        press(input, action);
        input.release(Source::Gamepad(action));
    }

    #[test]
    fn a_jump_charges_while_its_key_is_down_and_a_tap_between_two_frames_counts_once() {
        let mut input = Input::default();
        let jumps = |input: &mut Input| [(); 2].map(|()| take(input, 0.0).jump);
        tap(&mut input, Action::Jump);
        assert_eq!(jumps(&mut input), [Some(0.0), None]);
        for (frames, power) in [(2, 0.5), (6, 1.0)] {
            press(&mut input, Action::Jump);
            assert!((0..frames).all(|_| take(&mut input, 0.0).jump.is_none()));
            input.release(Source::Gamepad(Action::Jump));
            assert_eq!(jumps(&mut input), [Some(power), None]);
        }
    }

    #[test]
    fn a_flier_goes_where_it_looks_and_a_walker_stays_level() {
        let mut input = Input::default();
        press(&mut input, Action::Forward);
        assert_eq!(take(&mut input, 30.0).axes, Vec3::Y);
        input.movement = Movement::Flying;
        assert!(take(&mut input, 30.0).axes.abs_diff_eq(Vec3::new(0.0, 0.866, 0.5), 0.001));
        input.release_all();
        assert_eq!(take(&mut input, 30.0).axes, Vec3::ZERO);
    }

    #[test]
    fn autorun_goes_on_with_no_key_held_until_the_player_steps_back() {
        let mut input = Input::default();
        tap(&mut input, Action::Autorun);
        tap(&mut input, Action::TurnLeft);
        input.release_all();
        let controls = [(); 2].map(|()| take(&mut input, 0.0))[1];
        assert_eq!((controls.axes, controls.gait), (Vec3::Y, Gait::Run));
        tap(&mut input, Action::Back);
        assert_eq!([(); 2].map(|()| take(&mut input, 0.0).axes), [Vec3::NEG_Y, Vec3::ZERO]);
    }

    #[test]
    fn a_stick_walks_or_runs_by_how_far_it_is_pushed() {
        let mut input = Input::default();
        for (push, gait) in [(0.4, Gait::Walk), (0.9, Gait::Run)] {
            input.sticks = Sticks { left: Vec2::new(-push, 0.0), right: Vec2::X };
            let controls = take(&mut input, 0.0);
            assert_eq!((controls.axes, controls.gait, controls.heading), (Vec3::NEG_X, gait, Aim::By(18.0)));
        }
    }

    #[test]
    fn the_wheel_zooms_out_of_the_head_and_back_in_or_sets_the_flying_speed() {
        let (mut input, mut interface) = (Input::default(), Interface::default());
        let mut zoom = |notches| {
            input.turn_wheel(notches, &mut interface);
            interface.third_person.then_some(interface.camera_distance)
        };
        assert_eq!([1.0, -1.0, -30.0, 30.0].map(&mut zoom), [None, Some(1.25), Some(12.0), None]);
        input.movement = Movement::Flying;
        input.turn_wheel(1.0, &mut interface);
        assert_eq!(interface, Interface { flight_speed: 37.5, ..Interface::default() });

        let mut in_the_head = Interface { third_person: false, camera_distance: 9.0, ..Interface::default() };
        Input::default().turn_wheel(1.0, &mut in_the_head);
        assert_eq!((in_the_head.third_person, in_the_head.camera_distance), (false, 9.0));
    }
}
