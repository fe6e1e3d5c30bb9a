//! Records the moves as animations, and makes the motion table that chooses among them.

use glam::Vec3;
use landfall_dat::records::{Clip, Effect, Motion, MotionRules};
use landfall_space::{MotionCommand, MotionTableId, RUN_PACE, SIDESTEP_PACE, WALK_PACE};

use super::moves::{self, FISTS_UP, Gait, LYING, REST, SWORD_UP};
use super::skeleton::Posture;
use crate::kit::{Library, MotionTableBuilder, Take};
use crate::math::{Pose, ramp};
use crate::sound::{FOOTSTEPS, SWOOSH};

const PEACE: MotionCommand = MotionCommand::NON_COMBAT;
const READY: MotionCommand = MotionCommand::READY;
/// Radians a second about the upright axis, as in the game.
const TURNING: Vec3 = Vec3::new(0.0, 0.0, -1.5);
const CYCLE_POSES: u32 = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Repertoire {
    /// It moves, fights with or without a weapon, and dies.
    Creature,
    /// It also gestures and dances.
    Person,
}

struct MotionWriter<'a> {
    library: &'a mut Library,
    table: MotionTableBuilder,
    stature: f32,
    skeleton: &'a dyn Fn(Posture) -> Vec<Pose>,
}

/// `skeleton` places the parts of a body that is `stature` times as tall as a human, and whose paces are as much longer.
pub fn motion_table(
    library: &mut Library,
    repertoire: Repertoire,
    stature: f32,
    skeleton: &dyn Fn(Posture) -> Vec<Pose>,
) -> MotionTableId {
    let mut writer = MotionWriter { library, table: MotionTableBuilder::default(), stature, skeleton };
    writer.stance(PEACE, REST);
    writer.combat(MotionCommand::HAND_COMBAT, FISTS_UP, &MotionCommand::PUNCHES, moves::punch);
    writer.combat(MotionCommand::SWORD_COMBAT, SWORD_UP, &MotionCommand::SWORD_STROKES, moves::sword_stroke);
    writer.death();
    if repertoire == Repertoire::Person {
        writer.gestures();
    }
    let MotionWriter { library, mut table, .. } = writer;
    table.modifier(MotionCommand::TURN_RIGHT, Motion { turning: Some(TURNING), ..Motion::default() });
    let sideways = Some(Vec3::X * SIDESTEP_PACE * stature);
    table.modifier(MotionCommand::SIDESTEP_RIGHT, Motion { velocity: sideways, ..Motion::default() });
    table.store(library, READY)
}

impl MotionWriter<'_> {
    fn record(&mut self, take: Take, posture: impl Fn(f32) -> Posture) -> Clip {
        take.record(self.library, |time| (self.skeleton)(posture(time)))
    }

    fn transition(&mut self, take: Take, from: Posture, to: Posture) -> Clip {
        self.record(take, |time| from.blend(to, ramp(0.0, 1.0, time)))
    }

    /// A cycle of two steps that takes `seconds`.
    fn stepping(&mut self, gait: Gait, stance: Posture, seconds: f32) -> Clip {
        let sounds = gait.footfalls().into_iter().zip(FOOTSTEPS);
        let take = sounds.fold(Take::cycle(seconds, CYCLE_POSES), |take, (time, sound_type)| {
            take.with_hook(time, 0, Effect::SoundTable { sound_type })
        });
        self.record(take.travelling(gait.stride * self.stature), |time| gait.step(stance, time))
    }

    /// Standing, walking, running, turning, sidestepping and falling.
    fn stance(&mut self, stance: MotionCommand, held: Posture) {
        let idle = self.record(Take::cycle(4.0, 48), |time| moves::idle(held, time));
        self.table.cycle(stance, READY, idle.into());
        let fall = self.record(Take::cycle(0.8, 12), |time| moves::fall(held, time));
        self.table.cycle(stance, MotionCommand::FALLING, fall.into());

        let forwards =
            [(MotionCommand::WALK_FORWARD, moves::WALK, WALK_PACE), (MotionCommand::RUN_FORWARD, moves::RUN, RUN_PACE)];
        for (state, gait, pace) in forwards {
            let cycle = self.stepping(gait, held, gait.stride.y / pace);
            self.table.cycle(stance, state, cycle.into());
            // It sets off at full pace, so that the host knows where it is from the time alone.
            let start = Take::once(0.1).travelling(Vec3::Y * 0.1 * pace * self.stature);
            let start = self.transition(start, held, gait.step(held, 0.0));
            self.table.link(stance, READY, state, start);
            let stop = self.transition(Take::once(0.15), gait.step(held, 0.0), held);
            self.table.link(stance, state, READY, stop);
        }
        for [from, to] in [[0, 1], [1, 0]].map(|pair| pair.map(|index| forwards[index])) {
            let change = Take::once(0.1).travelling(Vec3::Y * 0.1 * to.2 * self.stature);
            let change = self.transition(change, from.1.step(held, 0.0), to.1.step(held, 0.0));
            self.table.link(stance, from.0, to.0, change);
        }

        let only_from_rest = |clip: Clip| Motion { rules: MotionRules::ONLY_FROM_REST, ..clip.into() };
        let turn = only_from_rest(self.stepping(moves::TURN, held, 0.7));
        self.table.cycle(stance, MotionCommand::TURN_RIGHT, Motion { turning: Some(TURNING), ..turn });
        let sidestep = self.stepping(moves::SIDESTEP, held, moves::SIDESTEP.stride.x / SIDESTEP_PACE);
        self.table.cycle(stance, MotionCommand::SIDESTEP_RIGHT, only_from_rest(sidestep));
    }

    fn combat(
        &mut self,
        stance: MotionCommand,
        guard: Posture,
        blows: &[MotionCommand],
        blow: fn(usize, f32) -> Posture,
    ) {
        self.stance(stance, guard);
        let raise = self.transition(Take::once(0.2), REST, guard);
        self.table.link(PEACE, READY, stance, raise);
        self.table.link(stance, READY, PEACE, Clip { rate: -raise.rate / 2.0, ..raise });
        for (kind, &command) in blows.iter().enumerate() {
            let take = Take::once(0.8).with_hook(0.35, 0, Effect::SoundTable { sound_type: SWOOSH });
            let clip = self.record(take, |time| blow(kind, time));
            self.table.link(stance, READY, command, clip);
        }
    }

    fn death(&mut self) {
        let fall = self.record(Take::once(1.1), moves::die);
        self.table.link(PEACE, MotionCommand::ANY, MotionCommand::DEAD, fall);
        self.table.link(PEACE, MotionCommand::DEAD, READY, Clip { rate: -2.0 * fall.rate, ..fall });
        let lie = Clip { rate: 0.0, ..self.record(Take::cycle(1.0, 1), |_| LYING) };
        self.table.cycle(PEACE, MotionCommand::DEAD, Motion { rules: MotionRules::NO_MODIFIERS, ..lie.into() });
    }

    fn gestures(&mut self) {
        let gestures = [
            (MotionCommand::WAVE, 2.2, moves::wave as fn(f32) -> Posture),
            (MotionCommand::POINT, 2.0, moves::point),
            (MotionCommand::BOW, 2.2, moves::bow),
            (MotionCommand::CHEER, 2.6, moves::cheer),
            (MotionCommand::CLAP, 2.6, moves::clap),
        ];
        for (command, seconds, gesture) in gestures {
            let clip = self.record(Take::once(seconds), gesture);
            self.table.link(PEACE, READY, command, clip);
        }
        let dance = self.record(Take::cycle(3.6, 108), moves::dance);
        self.table.cycle(PEACE, MotionCommand::DANCE, dance.into());
        let begin = self.transition(Take::once(0.3), REST, moves::dance(0.0));
        self.table.link(PEACE, READY, MotionCommand::DANCE, begin);
        self.table.link(PEACE, MotionCommand::DANCE, READY, Clip { rate: -begin.rate, ..begin });
    }
}
