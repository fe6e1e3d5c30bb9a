//! The state of one object's scripts.
//!
//! Nothing here is integrated frame by frame. A cue that lasts is kept with the time at which it began, and what it
//! means at any later time is computed from that.

use arrayvec::ArrayVec;
use fastrand::Rng;
use glam::Quat;
use landfall_archive::{ArchivedEffect, ArchivedModel, Emitter, Model, Ramp, SoundChoice, WHOLE_OBJECT};

/// Scripts that one object runs at once. A further call is ignored, which also stops a script that calls itself twice.
const THREADS_MAX: usize = 6;
/// Emitters and changes of look on one object. The oldest gives way.
const STANDING_MAX: usize = 20;
/// Bounds the work of catching up. What is left over waits for the next frame.
const CUES_PER_FRAME_MAX: usize = 64;
/// A sound that is later than this was due while nobody was there to hear it.
const SOUND_DELAY_MAX: f64 = 0.25;
/// A cycle of calls skips the rounds that ended longer ago than this many seconds.
const CATCH_UP_MAX: f64 = 4.0;

/// The random numbers of one `occasion` of the thing that `seed` identifies.
pub(crate) fn dice(seed: u64, occasion: u64) -> Rng {
    Rng::with_seed(Rng::with_seed(seed).u64(..) ^ occasion.wrapping_mul(0x9E37_79B9_7F4A_7C15))
}

/// A running script.
#[derive(Clone, Copy)]
struct Thread {
    start: f64,
    /// The rows of the model's cues that are still to come.
    next: u32,
    end: u32,
}

/// A cue that has been performed and still has an effect.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub since: f64,
    /// For an emitter, the seconds after which it has no more births.
    pub lasts: f32,
    pub cue: u32,
}

impl Standing {
    pub fn effect<'a>(&self, model: &'a ArchivedModel) -> &'a ArchivedEffect {
        &model.cues[self.cue as usize].effect
    }

    pub fn emitter<'a>(&self, model: &'a ArchivedModel) -> Option<&'a Emitter> {
        let ArchivedEffect::Emit(row) = self.effect(model) else { return None };
        Some(&model.emitters[row.0 as usize])
    }
}

pub(crate) struct Performance {
    pub seed: u64,
    pub start: f64,
    /// `None` until the model has been seen.
    threads: Option<ArrayVec<Thread, THREADS_MAX>>,
    /// Oldest first.
    standing: ArrayVec<Standing, STANDING_MAX>,
    /// The turn and the scale that had been reached when the standing spin and scale began.
    turned: Quat,
    scaled: f32,
}

impl Performance {
    pub fn new(seed: u64, start: f64) -> Self {
        Self { seed, start, threads: None, standing: ArrayVec::new(), turned: Quat::IDENTITY, scaled: 1.0 }
    }

    pub fn standing(&self) -> &[Standing] {
        &self.standing
    }

    pub fn is_emitting(&self, model: &ArchivedModel) -> bool {
        self.standing.iter().any(|standing| standing.emitter(model).is_some())
    }

    /// The object's own turn and scale at `time`.
    pub fn turn_and_scale(&self, model: &ArchivedModel, time: f64) -> (Quat, f32) {
        let (mut turn, mut scale) = (self.turned, self.scaled);
        for standing in &self.standing {
            let age = (time - standing.since).max(0.0);
            match standing.effect(model) {
                ArchivedEffect::Spin(velocity) => {
                    let angle = (f64::from(velocity.length()) * age % std::f64::consts::TAU) as f32;
                    turn *= Quat::from_scaled_axis(velocity.normalize_or_zero() * angle);
                }
                ArchivedEffect::Scale { to, seconds } => {
                    scale = Ramp { from: scale, to: to.0, seconds: seconds.0 }.after(age as f32);
                }
                _ => {}
            }
        }
        (turn, scale)
    }

    /// Performs, in order of time, the cues that are due by `now`.
    pub fn advance(&mut self, model: &ArchivedModel, now: f64, mut play: impl FnMut(SoundChoice)) {
        let thread = |script: u32, start: f64| {
            let cues = model.scripts[script as usize];
            (cues.len > 0).then_some(Thread { start, next: cues.start, end: cues.start + cues.len })
        };
        let due = |thread: &Thread| thread.start + f64::from(model.cues[thread.next as usize].at.0);
        let openers = model.openers.iter().filter_map(|&script| thread(script, self.start)).take(THREADS_MAX);
        let mut threads = self.threads.take().unwrap_or_else(|| openers.collect());

        for _ in 0..CUES_PER_FRAME_MAX {
            let earliest = threads.iter().map(due).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
            let Some((index, time)) = earliest.filter(|(_, time)| *time <= now) else { break };
            let row = threads[index].next;
            threads[index].next += 1;
            threads.retain(|thread| thread.next < thread.end);

            let cue = &model.cues[row as usize];
            let mut dice = dice(self.seed ^ u64::from(row) << 48, time.to_bits());
            match &cue.effect {
                ArchivedEffect::Sound(choices) => {
                    let choice = dice.choice(choices.of(&model.sounds)).filter(|_| now - time <= SOUND_DELAY_MAX);
                    choice.copied().filter(|choice| dice.f32() < choice.probability).into_iter().for_each(&mut play);
                }
                ArchivedEffect::Call { script, pause } => {
                    // A round takes at least one pose, or a script that calls itself at once would never end.
                    let round = f64::from((cue.at.0 + pause.0 * dice.f32()).max(1.0 / Model::POSES_PER_SECOND));
                    let skipped = ((now - time - CATCH_UP_MAX) / round).floor().max(0.0);
                    let called = thread(script.0, time - f64::from(cue.at.0) + round * (1.0 + skipped));
                    threads.extend(called.filter(|_| !threads.is_full()));
                }
                _ => self.stand(model, Standing { since: time, lasts: f32::INFINITY, cue: row }),
            }
        }
        self.threads = Some(threads);
        self.standing.retain(|standing| {
            let last_death = |emitter: &Emitter| standing.lasts + emitter.lifespan + emitter.lifespan_variation;
            standing.emitter(model).is_none_or(|emitter| now - standing.since <= f64::from(last_death(emitter)))
        });
    }

    fn stand(&mut self, model: &ArchivedModel, mut new: Standing) {
        let named = |old: &Standing, handle: u32| handle != 0 && old.emitter(model).is_some_and(|e| e.handle == handle);
        match new.effect(model) {
            ArchivedEffect::StopEmitter(handle) => {
                for old in self.standing.iter_mut().filter(|old| named(old, handle.0)) {
                    old.lasts = old.lasts.min((new.since - old.since) as f32);
                }
                return;
            }
            ArchivedEffect::DestroyEmitter(handle) => return self.standing.retain(|old| !named(old, handle.0)),
            ArchivedEffect::Emit(row) => {
                let emitter = &model.emitters[row.0 as usize];
                // A cycle that starts an endless emitter in every round means one emitter, not a growing pile.
                let stays = |old: &Standing| {
                    (old.cue == new.cue && old.lasts.is_infinite())
                        || (emitter.yields != 0 && named(old, emitter.handle))
                };
                if self.standing.iter().any(stays) {
                    return;
                }
                self.standing.retain(|old| !named(old, emitter.handle));
                new.lasts = emitter.seconds;
            }
            effect => {
                let (turn, scale) = self.turn_and_scale(model, new.since);
                match effect {
                    ArchivedEffect::Spin(_) => self.turned = turn.normalize(),
                    ArchivedEffect::Scale { .. } => self.scaled = scale,
                    _ => {}
                }
                self.standing.retain(|old| !supersedes(effect, old.effect(model)));
            }
        }
        if self.standing.is_full() {
            self.standing.remove(0);
        }
        self.standing.push(new);
    }
}

/// The part whose look an effect changes.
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
