//! Hooks, the scripts that time them, and particle emitters.

use super::Table;
use crate::Damage;
use crate::codec::{Codec, Layout, Result};
use glam::{Vec2, Vec3};
use landfall_space::{EmitterId, GfxObjId, Isometry, ScriptId, WaveId};

/// Something that happens at a moment of an animation or a script.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hook {
    /// 0 always, 1 only when playing forwards, -1 only backwards.
    pub direction: i32,
    pub effect: Effect,
}

impl Layout for Hook {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        let number = codec.value(self.effect.number())?;
        if number != self.effect.number() {
            // No length is stored, so nothing after an unknown hook can be read.
            self.effect = Effect::blank(number).ok_or(Damage::Unknown { what: "hook type", value: number })?;
        }
        codec.field(&mut self.direction)?;
        self.effect.layout_payload(codec)
    }
}

macro_rules! effects {
    ($($(#[$meta:meta])* $number:literal $name:ident $({ $($field:ident: $type:ty),+ })?,)*) => {
        /// What a hook does. Parts are indices into the object's parts.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub enum Effect { $($(#[$meta])* $name $({ $($field: $type),+ })?,)* }

        impl Effect {
            /// The number under which this type of hook is stored.
            pub fn number(&self) -> u32 {
                match self { $(Self::$name { .. } => $number,)* }
            }

            fn blank(number: u32) -> Option<Self> {
                match number {
                    $($number => Some(Self::$name $({ $($field: Default::default()),+ })?),)*
                    _ => None,
                }
            }

            fn layout_payload(&mut self, codec: &mut impl Codec) -> Result {
                match self { $(Self::$name $({ $($field),+ })? => { $($(codec.field($field)?;)+)? })* }
                Ok(())
            }
        }
    };
}

effects! {
    #[default]
    0 NoOp,
    1 Sound { wave: WaveId },
    2 SoundTable { sound_type: u32 },
    3 Attack { part: u32, left: Vec2, right: Vec2, radius: f32, height: f32 },
    4 AnimationDone,
    5 ReplaceObject { replacement: Replacement },
    6 Ethereal { is_on: bool },
    7 TransparentPart { part: u32, ramp: Ramp },
    8 Luminous { ramp: Ramp },
    9 LuminousPart { part: u32, ramp: Ramp },
    10 Diffuse { ramp: Ramp },
    11 DiffusePart { part: u32, ramp: Ramp },
    12 Scale { end: f32, seconds: f32 },
    /// Part -1 is the object itself.
    13 CreateParticle { emitter: EmitterId, part: i32, offset: Isometry, handle: u32 },
    14 DestroyParticle { handle: u32 },
    15 StopParticle { handle: u32 },
    16 NoDraw { is_on: bool },
    17 DefaultScript,
    18 DefaultScriptPart { part: u32 },
    /// Scripts may call one another in a cycle.
    19 CallScript { script: ScriptId, pause: f32 },
    20 Transparent { ramp: Ramp },
    21 SoundTweaked { wave: WaveId, probability: f32, priority: f32, volume: f32 },
    22 SetOmega { omega: Vec3 },
    23 TextureVelocity { velocity: Vec2 },
    24 TextureVelocityPart { part: u32, velocity: Vec2 },
    25 SetLight { is_on: bool },
    26 CreateBlockingParticle { emitter: EmitterId, part: i32, offset: Isometry, handle: u32 },
}

/// Another mesh for a part.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Replacement {
    pub part: u8,
    pub model: GfxObjId,
}

/// The mesh is stored as its offset from the first mesh id, in one `u16` or, when the top bit is set, two.
impl Layout for Replacement {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        const BASE: u32 = 0x0100_0000;
        codec.field(&mut self.part)?;
        let offset = self.model.0.wrapping_sub(BASE);
        let first = codec.value(if offset < 0x4000 { offset as u16 } else { 0x8000 | (offset >> 16) as u16 })?;
        let offset = match first {
            ..0x8000 => first.into(),
            _ => u32::from(first & 0x3FFF) << 16 | u32::from(codec.value(offset as u16)?),
        };
        self.model = GfxObjId(BASE + offset);
        codec.align()
    }
}

plain! {
    /// A value that changes linearly.
    #[derive(Copy)]
    pub struct Ramp {
        pub start: f32,
        pub end: f32,
        pub seconds: f32,
    }

    pub struct PhysicsScript {
        pub steps: Vec<ScriptStep>,
    }

    #[derive(Copy)]
    pub struct ScriptStep {
        pub start_seconds: f64,
        pub hook: Hook,
    }

    /// Scripts by effect number.
    pub struct PhysicsScriptTable {
        pub effects: Table<u32, Vec<ScriptChoice>>,
    }

    #[derive(Copy)]
    pub struct ScriptChoice {
        pub modifier: f32,
        pub script: ScriptId,
    }

    /// A vector and the range of a random factor.
    #[derive(Copy)]
    pub struct RandomVector {
        pub vector: Vec3,
        pub min: f32,
        pub max: f32,
    }

    /// A value at a particle's birth and at its death.
    #[derive(Copy)]
    pub struct OverLife {
        pub start: f32,
        pub end: f32,
        pub variation: f32,
    }

    pub struct ParticleEmitterInfo {
        pub unknown: u32,
        /// 1 emits by time, and 2 by distance moved.
        pub emitter_type: u32,
        /// Which law of motion reads `a`, `b` and `c`.
        pub particle_type: u32,
        pub model: GfxObjId,
        pub hardware_model: GfxObjId,
        /// Seconds or metres between particles.
        pub birth_interval: f64,
        pub max_particles: i32,
        pub initial_particles: i32,
        /// Zero for no limit.
        pub total_particles: i32,
        /// Zero for no limit.
        pub total_seconds: f64,
        pub lifespan: f64,
        pub lifespan_variation: f64,
        /// Particles start at right angles to this axis, at a distance within its range.
        pub offset: RandomVector,
        pub a: RandomVector,
        pub b: RandomVector,
        pub c: RandomVector,
        pub scale: OverLife,
        /// Zero is opaque.
        pub translucency: OverLife,
        pub follows_parent: bool,
    }
}
