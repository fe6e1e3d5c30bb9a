//! What scripts and hooks do: timed effects, and the particle emitters that they start.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use landfall_space::GfxObjId;
use rkyv::{Archive, Deserialize, Serialize};

use crate::{Column, Damage, Plain, Run, SoundChoice};

/// Used in place of a part's row to mean the whole object.
pub const WHOLE_OBJECT: u32 = u32::MAX;

/// The scripts of a model or a table, with all that their effects refer to.
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct ScriptSet {
    /// Each is a run of `effects` in order of time.
    pub scripts: Column<Run>,
    pub effects: Vec<TimedEffect>,
    pub emitters: Column<Emitter>,
    pub sounds: Column<SoundChoice>,
}

impl ArchivedScriptSet {
    pub(crate) fn check(&self) -> Result<(), Damage> {
        Damage::unless(self.scripts.iter().all(|script| script.fits(&self.effects)), "scripts")?;
        Damage::unless(self.emitters.iter().all(|emitter| emitter.slots <= Emitter::SLOTS_MAX), "emitters")?;
        Damage::unless(self.effects.iter().all(|timed| self.has_rows_for(&timed.effect)), "effects")
    }

    fn has_rows_for(&self, effect: &ArchivedEffect) -> bool {
        match effect {
            ArchivedEffect::Sound(own) | ArchivedEffect::TableSound { own, .. } => own.fits(&self.sounds),
            ArchivedEffect::Emit(row) => (row.0 as usize) < self.emitters.len(),
            ArchivedEffect::Call { script, .. } => (script.0 as usize) < self.scripts.len(),
            _ => true,
        }
    }
}

#[derive(Archive, Serialize, Deserialize, Clone, Debug)]
pub struct TimedEffect {
    /// Seconds from the start of its script.
    pub at: Plain<f32>,
    pub effect: Effect,
}

/// What a hook of a script or an animation does, with every record that it names already looked up.
#[derive(Archive, Serialize, Deserialize, Clone, Debug)]
pub enum Effect {
    /// Plays one of these rows of the set's `sounds`.
    Sound(Plain<Run>),
    /// Plays a kind of sound from the object's sound table.
    TableSound {
        kind: Plain<u32>,
        /// The rows of the set's `sounds` that a model's own table has for it, which is all that a static needs.
        own: Plain<Run>,
    },
    /// Starts a row of the set's `emitters`.
    Emit(Plain<u32>),
    /// Stops the emitter with this handle from making more particles.
    StopEmitter(Plain<u32>),
    /// Removes the emitter with this handle, and its particles.
    DestroyEmitter(Plain<u32>),
    /// Starts a row of the set's `scripts`, after a random delay of up to `pause` seconds.
    Call {
        script: Plain<u32>,
        pause: Plain<f32>,
    },
    /// The radians a second at which a static turns about its own axes. A live object turns 30 times more slowly.
    Spin(Plain<Vec3>),
    /// Grows or shrinks from the present scale.
    Scale {
        to: Plain<f32>,
        seconds: Plain<f32>,
    },
    Opacity {
        part: Plain<u32>,
        ramp: Plain<Ramp>,
    },
    Luminosity {
        part: Plain<u32>,
        ramp: Plain<Ramp>,
    },
    Scroll {
        part: Plain<u32>,
        velocity: Plain<Vec2>,
    },
    Replace {
        part: Plain<u32>,
        mesh: Plain<GfxObjId>,
    },
    Hide(bool),
    /// Whether a live object can be walked through from now on.
    Ethereal(bool),
    /// Switches a live object's lights.
    Lights(bool),
    /// Plays the default effect of a live object, or of what it holds on this part.
    DefaultEffect {
        part: Plain<u32>,
    },
}

impl Effect {
    /// Whether it changes how the object's own parts are drawn.
    pub fn changes_look(&self) -> bool {
        use Effect::*;
        matches!(
            self,
            Spin(_) | Scale { .. } | Opacity { .. } | Luminosity { .. } | Scroll { .. } | Replace { .. } | Hide(_)
        )
    }
}

/// A value that changes evenly, and then stays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Ramp {
    pub from: f32,
    pub to: f32,
    pub seconds: f32,
}

impl Ramp {
    pub fn after(self, seconds: f32) -> f32 {
        if seconds < self.seconds { self.from + (self.to - self.from) * seconds / self.seconds } else { self.to }
    }
}

/// A particle emitter. It has a fixed number of slots, and each slot starts a new particle every `period` seconds.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Emitter {
    pub mesh: GfxObjId,
    /// The part that carries it, or [`WHOLE_OBJECT`].
    pub part: u32,
    /// In that part's space.
    pub origin: Vec3,
    /// The number by which later effects refer to it, or zero for none.
    pub handle: u32,
    /// 1 if it does not start while an emitter with the same handle is running. Otherwise it replaces that one.
    pub is_blocking: u32,
    /// 1 if living particles move with the emitter.
    pub follows_parent: u32,
    /// The particle type of the files, 1 to 12.
    pub motion: u32,
    pub slots: u32,
    /// How many slots start at once. The others follow an `interval` apart.
    pub initial: u32,
    pub interval: f32,
    pub period: f32,
    /// It stops making particles after this many of them, or after this many seconds.
    pub total: u32,
    pub seconds: f32,
    pub lifespan: f32,
    pub lifespan_variation: f32,
    pub offset: Spread,
    /// The three vectors that `motion` combines.
    pub a: Spread,
    pub b: Spread,
    pub c: Spread,
    pub scale: Fade,
    pub opacity: Fade,
}

impl Emitter {
    /// So that one emitter cannot take more than a sixteenth of a frame's particles.
    pub const SLOTS_MAX: u32 = 256;
}

/// A vector, with the range of a random multiplier.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Spread {
    pub vector: Vec3,
    pub min: f32,
    pub max: f32,
}

/// A value at birth and at death, each varied by up to `variation` either way.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Fade {
    pub from: f32,
    pub to: f32,
    pub variation: f32,
}
