//! The state of one object's scripts.
//!
//! A script is a list of effects, each with a start time. Nothing is integrated frame by frame: an effect that
//! lasts is kept with its start time, and its value at any later time is computed from that.

use arrayvec::ArrayVec;
use fastrand::Rng;
use glam::Quat;
use landfall_archive::{ArchivedEffect, ArchivedModel, Emitter, Model, Ramp, SoundChoice, WHOLE_OBJECT};

/// Scripts that one object runs at once. A further call is ignored, which also stops a script that calls itself twice.
const RUNNING_MAX: usize = 6;
/// The most emitters and changes of appearance on one object. A further one replaces the oldest.
const EFFECTS_MAX: usize = 20;
/// Bounds the work of catching up. What is left over waits for the next frame.
const EFFECTS_PER_FRAME_MAX: usize = 64;
/// A sound that is more seconds late than this is skipped: it was due while the object was out of range.
const SOUND_DELAY_MAX: f64 = 0.25;
/// A cycle of calls skips the rounds that ended longer ago than this many seconds.
const CATCH_UP_MAX: f64 = 4.0;

/// A generator that depends only on `seed`, which identifies an object, and on the number of an `event` of that object.
pub(crate) fn seeded_rng(seed: u64, event: u64) -> Rng {
    Rng::with_seed(Rng::with_seed(seed).u64(..) ^ event.wrapping_mul(0x9E37_79B9_7F4A_7C15))
}

#[derive(Clone, Copy)]
struct RunningScript {
    start: f64,
    /// The rows of the model's effects that are still to come.
    next: u32,
    end: u32,
}

/// An effect that has started and still changes the object.
#[derive(Clone, Copy)]
pub(crate) struct ActiveEffect {
    pub since: f64,
    /// For an emitter, the seconds after which it emits no more particles.
    pub lasts: f32,
    pub effect_row: u32,
}

impl ActiveEffect {
    pub fn effect<'a>(&self, model: &'a ArchivedModel) -> &'a ArchivedEffect {
        &model.scripts.effects[self.effect_row as usize].effect
    }

    pub fn emitter<'a>(&self, model: &'a ArchivedModel) -> Option<&'a Emitter> {
        let ArchivedEffect::Emit(row) = self.effect(model) else { return None };
        Some(&model.scripts.emitters[row.0 as usize])
    }
}

pub(crate) struct ScriptState {
    pub seed: u64,
    pub start: f64,
    /// `None` until the model has been seen.
    running: Option<ArrayVec<RunningScript, RUNNING_MAX>>,
    /// Oldest first.
    active: ArrayVec<ActiveEffect, EFFECTS_MAX>,
    /// The rotation and the scale at the moment when the active spin and scale effects began.
    base_rotation: Quat,
    base_scale: f32,
}

impl ScriptState {
    pub fn new(seed: u64, start: f64) -> Self {
        Self { seed, start, running: None, active: ArrayVec::new(), base_rotation: Quat::IDENTITY, base_scale: 1.0 }
    }

    pub fn active(&self) -> &[ActiveEffect] {
        &self.active
    }

    /// The rotation and scale that the scripts give the object at `time`.
    pub fn rotation_and_scale(&self, model: &ArchivedModel, time: f64) -> (Quat, f32) {
        let (mut rotation, mut scale) = (self.base_rotation, self.base_scale);
        for active in &self.active {
            let age = (time - active.since).max(0.0);
            match active.effect(model) {
                ArchivedEffect::Spin(velocity) => {
                    let angle = (f64::from(velocity.length()) * age % std::f64::consts::TAU) as f32;
                    rotation *= Quat::from_scaled_axis(velocity.normalize_or_zero() * angle);
                }
                ArchivedEffect::Scale { to, seconds } => {
                    scale = Ramp { from: scale, to: to.0, seconds: seconds.0 }.after(age as f32);
                }
                _ => {}
            }
        }
        (rotation, scale)
    }

    /// Runs the effects that are due by `now`, in order of time.
    pub fn advance(&mut self, model: &ArchivedModel, now: f64, mut play: impl FnMut(SoundChoice)) {
        let script_at = |script: u32, start: f64| {
            let effects = model.scripts.scripts[script as usize];
            (effects.len > 0).then_some(RunningScript { start, next: effects.start, end: effects.start + effects.len })
        };
        let due = |script: &RunningScript| script.start + f64::from(model.scripts.effects[script.next as usize].at.0);
        let initial_scripts =
            model.initial_scripts.iter().filter_map(|&script| script_at(script, self.start)).take(RUNNING_MAX);
        let mut running = self.running.take().unwrap_or_else(|| initial_scripts.collect());

        for _ in 0..EFFECTS_PER_FRAME_MAX {
            let earliest = running.iter().map(due).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
            let Some((index, time)) = earliest.filter(|(_, time)| *time <= now) else { break };
            let row = running[index].next;
            running[index].next += 1;
            running.retain(|script| script.next < script.end);

            let timed = &model.scripts.effects[row as usize];
            let mut rng = seeded_rng(self.seed ^ u64::from(row) << 48, time.to_bits());
            match &timed.effect {
                ArchivedEffect::Sound(choices) | ArchivedEffect::TableSound { own: choices, .. } => {
                    let choice =
                        rng.choice(choices.of(&model.scripts.sounds)).filter(|_| now - time <= SOUND_DELAY_MAX);
                    choice.copied().filter(|choice| rng.f32() < choice.probability).into_iter().for_each(&mut play);
                }
                ArchivedEffect::Call { script, pause } => {
                    // A round takes at least one pose, or a script that calls itself at once would never end.
                    let round = f64::from((timed.at.0 + pause.0 * rng.f32()).max(1.0 / Model::POSES_PER_SECOND));
                    let skipped = ((now - time - CATCH_UP_MAX) / round).floor().max(0.0);
                    let called = script_at(script.0, time - f64::from(timed.at.0) + round * (1.0 + skipped));
                    running.extend(called.filter(|_| !running.is_full()));
                }
                ArchivedEffect::Ethereal(_) | ArchivedEffect::Lights(_) | ArchivedEffect::DefaultEffect { .. } => {}
                _ => self.activate(model, ActiveEffect { since: time, lasts: f32::INFINITY, effect_row: row }),
            }
        }
        self.running = Some(running);
        self.active.retain(|active| {
            let last_death = |emitter: &Emitter| active.lasts + emitter.lifespan + emitter.lifespan_variation;
            active.emitter(model).is_none_or(|emitter| now - active.since <= f64::from(last_death(emitter)))
        });
    }

    fn activate(&mut self, model: &ArchivedModel, mut new: ActiveEffect) {
        let named =
            |old: &ActiveEffect, handle: u32| handle != 0 && old.emitter(model).is_some_and(|e| e.handle == handle);
        match new.effect(model) {
            ArchivedEffect::StopEmitter(handle) => {
                for old in self.active.iter_mut().filter(|old| named(old, handle.0)) {
                    old.lasts = old.lasts.min((new.since - old.since) as f32);
                }
                return;
            }
            ArchivedEffect::DestroyEmitter(handle) => return self.active.retain(|old| !named(old, handle.0)),
            ArchivedEffect::Emit(row) => {
                let emitter = &model.scripts.emitters[row.0 as usize];
                // A looping script that starts an endless emitter in every round gets one emitter, not one for each
                // round.
                let stays = |old: &ActiveEffect| {
                    (old.effect_row == new.effect_row && old.lasts.is_infinite())
                        || (emitter.is_blocking != 0 && named(old, emitter.handle))
                };
                if self.active.iter().any(stays) {
                    return;
                }
                self.active.retain(|old| !named(old, emitter.handle));
                new.lasts = emitter.seconds;
            }
            effect => {
                let (rotation, scale) = self.rotation_and_scale(model, new.since);
                match effect {
                    ArchivedEffect::Spin(_) => self.base_rotation = rotation.normalize(),
                    ArchivedEffect::Scale { .. } => self.base_scale = scale,
                    _ => {}
                }
                self.active.retain(|old| !supersedes(effect, old.effect(model)));
            }
        }
        if self.active.is_full() {
            self.active.remove(0);
        }
        self.active.push(new);
    }
}

/// The part whose appearance an effect changes.
pub(crate) fn part_of(effect: &ArchivedEffect) -> u32 {
    use ArchivedEffect::*;
    match effect {
        Opacity { part, .. } | Luminosity { part, .. } | Scroll { part, .. } | Replace { part, .. } => part.0,
        _ => WHOLE_OBJECT,
    }
}

fn supersedes(new: &ArchivedEffect, old: &ArchivedEffect) -> bool {
    std::mem::discriminant(new) == std::mem::discriminant(old) && [WHOLE_OBJECT, part_of(old)].contains(&part_of(new))
}
