//! The state of one object's scripts.
//!
//! A script is a list of effects, each with a start time. Nothing is integrated frame by frame: an effect that
//! lasts is kept with its start time, and its value at any later time is computed from that.

use arrayvec::ArrayVec;
use fastrand::Rng;
use glam::Quat;
use landfall_archive::{ArchivedEffect, ArchivedScriptSet, Emitter, Model, Ramp, SoundChoice, WHOLE_OBJECT};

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

impl RunningScript {
    /// `None` for a script without effects.
    fn new(set: &ArchivedScriptSet, script: u32, start: f64) -> Option<Self> {
        let effects = set.scripts[script as usize];
        (effects.len > 0).then_some(Self { start, next: effects.start, end: effects.start + effects.len })
    }

    fn time_of(&self, set: &ArchivedScriptSet, row: u32) -> f64 {
        self.start + f64::from(set.effects[row as usize].at.0)
    }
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
    pub fn effect<'a>(&self, set: &'a ArchivedScriptSet) -> &'a ArchivedEffect {
        &set.effects[self.effect_row as usize].effect
    }

    pub fn emitter<'a>(&self, set: &'a ArchivedScriptSet) -> Option<&'a Emitter> {
        let ArchivedEffect::Emit(row) = self.effect(set) else { return None };
        Some(&set.emitters[row.0 as usize])
    }
}

pub(crate) struct ScriptState {
    pub seed: u64,
    pub start: f64,
    /// `None` until it has [begun](Self::begin).
    running: Option<ArrayVec<RunningScript, RUNNING_MAX>>,
    /// Oldest first.
    active: ArrayVec<ActiveEffect, EFFECTS_MAX>,
    /// The rotation and the scale at the moment when the active spin and scale effects began.
    base_rotation: Quat,
    base_scale: f32,
    /// Multiplies the speed of a spin.
    spin_rate: f32,
}

impl ScriptState {
    pub fn new(seed: u64, start: f64) -> Self {
        let (running, active) = (None, ArrayVec::new());
        Self { seed, start, running, active, base_rotation: Quat::IDENTITY, base_scale: 1.0, spin_rate: 1.0 }
    }

    /// The game reads a spin as the turn of a second on a live object, and as that of one pose on a static.
    pub fn for_live_object(seed: u64, start: f64) -> Self {
        Self { spin_rate: 1.0 / Model::POSES_PER_SECOND, ..Self::new(seed, start) }
    }

    pub fn active(&self) -> &[ActiveEffect] {
        &self.active
    }

    /// The rotation and scale that the scripts give the object at `time`.
    pub fn rotation_and_scale(&self, set: &ArchivedScriptSet, time: f64) -> (Quat, f32) {
        let (mut rotation, mut scale) = (self.base_rotation, self.base_scale);
        for active in &self.active {
            let age = (time - active.since).max(0.0);
            match active.effect(set) {
                ArchivedEffect::Spin(velocity) => {
                    let angle = (f64::from(velocity.length() * self.spin_rate) * age % std::f64::consts::TAU) as f32;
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

    /// Whether [`Self::advance`] has nothing to do, and no effect lasts.
    pub fn is_idle(&self) -> bool {
        self.running.as_ref().is_some_and(|running| running.is_empty()) && self.active.is_empty()
    }

    /// Starts the scripts that an object has from the first, unless that has been done.
    pub fn begin(&mut self, set: &ArchivedScriptSet, scripts: &[u32]) {
        let initial = scripts.iter().filter_map(|&script| RunningScript::new(set, script, self.start));
        self.running.get_or_insert_with(|| initial.take(RUNNING_MAX).collect());
    }

    /// Starts a script at the last step of those that are running, or else `now`.
    pub fn queue(&mut self, set: &ArchivedScriptSet, script: u32, now: f64) {
        let running = self.running.get_or_insert_default();
        let start = running.iter().map(|earlier| earlier.time_of(set, earlier.end - 1)).fold(now, f64::max);
        running.extend(RunningScript::new(set, script, start).filter(|_| !running.is_full()));
    }

    /// Runs the effects that are due by `now`, in order of time. Those that leave nothing in the state go to `passing`.
    pub fn advance(&mut self, set: &ArchivedScriptSet, now: f64, mut passing: impl FnMut(&ArchivedEffect, &mut Rng)) {
        for _ in 0..EFFECTS_PER_FRAME_MAX {
            let running = self.running.get_or_insert_default();
            let due = running.iter().map(|script| script.time_of(set, script.next));
            let earliest = due.enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
            let Some((index, time)) = earliest.filter(|(_, time)| *time <= now) else { break };
            let row = running[index].next;
            running[index].next += 1;
            running.retain(|script| script.next < script.end);
            self.run(set, row, time, now, &mut passing);
        }
        self.active.retain(|active| {
            let last_death = |emitter: &Emitter| active.lasts + emitter.lifespan + emitter.lifespan_variation;
            active.emitter(set).is_none_or(|emitter| now - active.since <= f64::from(last_death(emitter)))
        });
    }

    /// Runs one row of the set's effects, which was due at `time`.
    pub fn run(
        &mut self,
        set: &ArchivedScriptSet,
        row: u32,
        time: f64,
        now: f64,
        mut passing: impl FnMut(&ArchivedEffect, &mut Rng),
    ) {
        let timed = &set.effects[row as usize];
        let mut rng = seeded_rng(self.seed ^ u64::from(row) << 48, time.to_bits());
        match &timed.effect {
            ArchivedEffect::Sound(_) | ArchivedEffect::TableSound { .. } if now - time > SOUND_DELAY_MAX => {}
            effect if is_passing(effect) => passing(effect, &mut rng),
            ArchivedEffect::Call { script, pause } => {
                // A round takes at least one pose, or a script that calls itself at once would never end.
                let round = f64::from((timed.at.0 + pause.0 * rng.f32()).max(1.0 / Model::POSES_PER_SECOND));
                let skipped = ((now - time - CATCH_UP_MAX) / round).floor().max(0.0);
                let called = RunningScript::new(set, script.0, time - f64::from(timed.at.0) + round * (1.0 + skipped));
                let running = self.running.get_or_insert_default();
                running.extend(called.filter(|_| !running.is_full()));
            }
            _ => self.activate(set, ActiveEffect { since: time, lasts: f32::INFINITY, effect_row: row }),
        }
    }

    fn activate(&mut self, set: &ArchivedScriptSet, mut new: ActiveEffect) {
        let named =
            |old: &ActiveEffect, handle: u32| handle != 0 && old.emitter(set).is_some_and(|e| e.handle == handle);
        match new.effect(set) {
            ArchivedEffect::StopEmitter(handle) => {
                for old in self.active.iter_mut().filter(|old| named(old, handle.0)) {
                    old.lasts = old.lasts.min((new.since - old.since) as f32);
                }
                return;
            }
            ArchivedEffect::DestroyEmitter(handle) => return self.active.retain(|old| !named(old, handle.0)),
            ArchivedEffect::Emit(row) => {
                let emitter = &set.emitters[row.0 as usize];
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
                let (rotation, scale) = self.rotation_and_scale(set, new.since);
                match effect {
                    ArchivedEffect::Spin(_) => self.base_rotation = rotation.normalize(),
                    ArchivedEffect::Scale { .. } => self.base_scale = scale,
                    _ => {}
                }
                self.active.retain(|old| !supersedes(effect, old.effect(set)));
            }
        }
        if self.active.is_full() {
            self.active.remove(0);
        }
        self.active.push(new);
    }
}

/// Whether an effect is over at once as far as scripts go, so that it needs no [`ScriptState`].
pub(crate) fn is_passing(effect: &ArchivedEffect) -> bool {
    use ArchivedEffect::*;
    matches!(effect, Sound(_) | TableSound { .. } | Ethereal(_) | Lights(_) | DefaultEffect { .. })
}

/// Chooses one of some sounds, and then whether it plays.
pub(crate) fn choose_sound(choices: &[SoundChoice], rng: &mut Rng) -> Option<SoundChoice> {
    rng.choice(choices).copied().filter(|choice| rng.f32() < choice.probability)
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
