//! The scripts, hooks and sounds of one live object.

use fastrand::Rng;
use landfall_archive::{ArchivedEffect, ArchivedScriptSet, SoundChoice};
use landfall_space::{EffectRequest, LiveId};

use super::rig::Rig;
use crate::Assets;
use crate::scripts::{ScriptState, choose_sound, is_passing, seeded_rng};

/// A model's own script starts this many seconds in the past, so that a portal already sparkles when it appears.
const HEAD_START: f64 = 2.0;

/// The assets whose scripts an object runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Model,
    /// The hooks of its motion table.
    Motions,
    /// Its effect table.
    Effects,
}

impl Source {
    pub const ALL: [Self; 3] = [Self::Model, Self::Motions, Self::Effects];

    fn scripts<'a>(self, rig: &'a Rig, assets: &'a Assets) -> Option<&'a ArchivedScriptSet> {
        Some(match self {
            Self::Model => &rig.model()?.scripts,
            Self::Motions => &rig.motions()?.scripts,
            Self::Effects => &assets.get(rig.pins.effects)?.effects()?.scripts,
        })
    }
}

/// What a script or a hook asks of the object itself.
pub(super) enum Cue {
    Sound(SoundChoice),
    Ethereal(bool),
    Lights(bool),
    /// Of the object, or of what it holds on this part.
    DefaultEffect(u32),
}

pub(super) struct ObjectScripts {
    /// By [`Source`]. A state is some 500 bytes, so one is made only where an effect can last.
    states: [Option<Box<ScriptState>>; 3],
    /// One bit for each state that is not idle. In a crowd nearly all are, and are then not touched.
    busy: u8,
    rng: Rng,
}

impl ObjectScripts {
    pub fn new(id: LiveId, rig: &Rig, assets: &Assets, now: f64) -> Self {
        let seed = u64::from(id.0) | 1 << 63;
        let mut busy = 0;
        let states = Source::ALL.map(|source| {
            let scripts = source.scripts(rig, assets)?;
            let initial = rig.model().filter(|_| source == Source::Model).map_or(&[][..], |it| &it.initial_scripts);
            let is_needed = match source {
                Source::Model => !initial.is_empty(),
                Source::Motions => !scripts.effects.iter().all(|timed| is_passing(&timed.effect)),
                Source::Effects => true,
            };
            is_needed.then(|| {
                let mut state = Box::new(ScriptState::for_live_object(seed | (source as u64) << 32, now - HEAD_START));
                state.begin(scripts, initial);
                busy |= u8::from(!state.is_idle()) << source as u8;
                state
            })
        });
        Self { states, busy, rng: seeded_rng(seed, 0) }
    }

    #[inline]
    pub fn is_busy(&self) -> bool {
        self.busy != 0
    }

    /// The states that are not idle, each with the scripts that it runs.
    pub fn busy<'a>(
        &'a self,
        rig: &'a Rig,
        assets: &'a Assets,
    ) -> impl Iterator<Item = (Source, &'a ScriptState, &'a ArchivedScriptSet)> + Clone {
        let busy = Source::ALL.into_iter().filter(|source| self.busy >> *source as u8 & 1 == 1);
        busy.filter_map(|source| Some((source, self.states[source as usize].as_deref()?, source.scripts(rig, assets)?)))
    }

    /// Starts a script of its effect table, after any that is running.
    pub fn play(&mut self, request: EffectRequest, rig: &Rig, assets: &Assets, now: f64) {
        if let Some(table) = assets.get(rig.pins.effects).and_then(|asset| asset.effects())
            && let (Some(script), Some(state)) = (table.script(request), &mut self.states[Source::Effects as usize])
        {
            state.queue(&table.scripts, script, now);
            self.busy |= 1 << Source::Effects as u8;
        }
    }

    /// Chooses a sound of its sound table.
    pub fn choose_sound(&mut self, kind: u32, rig: &Rig, assets: &Assets) -> Option<SoundChoice> {
        table_sound(kind, rig, assets, &mut self.rng)
    }

    /// Fires a hook, which is a row of the effects of its motion table.
    pub fn fire(&mut self, row: u32, rig: &Rig, assets: &Assets, now: f64, mut cue: impl FnMut(Cue)) {
        let Some(scripts) = Source::Motions.scripts(rig, assets) else { return };
        let effect = &scripts.effects[row as usize].effect;
        if is_passing(effect) {
            cue_of(effect, scripts, rig, assets, &mut self.rng).into_iter().for_each(&mut cue);
        } else if let Some(state) = &mut self.states[Source::Motions as usize] {
            state.run(scripts, row, now, now, |_, _| {});
            self.busy |= 1 << Source::Motions as u8;
        }
    }

    /// Runs its scripts up to `now`.
    pub fn advance(&mut self, rig: &Rig, assets: &Assets, now: f64, mut cue: impl FnMut(Cue)) {
        for source in Source::ALL {
            if self.busy >> source as u8 & 1 == 1
                && let (Some(state), Some(scripts)) = (&mut self.states[source as usize], source.scripts(rig, assets))
            {
                state.advance(scripts, now, |effect, rng| {
                    cue_of(effect, scripts, rig, assets, rng).into_iter().for_each(&mut cue);
                });
                self.busy &= !(u8::from(state.is_idle()) << source as u8);
            }
        }
    }
}

fn cue_of(
    effect: &ArchivedEffect,
    scripts: &ArchivedScriptSet,
    rig: &Rig,
    assets: &Assets,
    rng: &mut Rng,
) -> Option<Cue> {
    match effect {
        ArchivedEffect::Sound(own) => choose_sound(own.of(&scripts.sounds), rng).map(Cue::Sound),
        ArchivedEffect::TableSound { kind, .. } => table_sound(kind.0, rig, assets, rng).map(Cue::Sound),
        ArchivedEffect::Ethereal(is_on) => Some(Cue::Ethereal(*is_on)),
        ArchivedEffect::Lights(is_on) => Some(Cue::Lights(*is_on)),
        ArchivedEffect::DefaultEffect { part } => Some(Cue::DefaultEffect(part.0)),
        _ => None,
    }
}

fn table_sound(kind: u32, rig: &Rig, assets: &Assets, rng: &mut Rng) -> Option<SoundChoice> {
    choose_sound(assets.get(rig.pins.sounds)?.sounds()?.choices(kind), rng)
}
