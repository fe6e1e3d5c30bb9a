//! Particles, as scripts that a model starts when it enters the world.

use glam::{Vec3, vec3};
use landfall_dat::records::{
    Effect, OverLife, ParticleEmitterInfo, PhysicsScript, PhysicsScriptTable, RandomVector, ScriptChoice,
};
use landfall_space::{EmitterId, ScriptId, ScriptTableId};

use crate::kit::{Detail, Library, Mesh, SurfaceKind};
use crate::math::{Pose, Random};
use crate::paint::{Canvas, light, rgb};
use crate::sound::{self, Loops, step};

pub struct Effects {
    smoke: EmitterId,
    flame: EmitterId,
    spray: EmitterId,
    motes: EmitterId,
    pub sounds: Loops,
}

/// Particles that start within `spread` of the emitter and then fly freely.
struct ParticleStream {
    count: i32,
    seconds: f64,
    spread: f32,
    velocity: Vec3,
    acceleration: Vec3,
    /// In metres, at birth and at death.
    size: (f32, f32),
    translucency: f32,
}

impl ParticleStream {
    fn store(self, kind: SurfaceKind, canvas: Canvas, library: &mut Library) -> EmitterId {
        let emitter = self.record(kind, canvas, library);
        library.add(0x32, EmitterId, &emitter)
    }

    fn record(self, kind: SurfaceKind, canvas: Canvas, library: &mut Library) -> ParticleEmitterInfo {
        const BY_TIME: u32 = 1;
        const PARABOLIC_IN_WORLD_SPACE: u32 = 10;
        let material = library.material(kind, canvas).two_sided();
        let model =
            library.mesh(Mesh::default().picture(material, Vec3::Z * -0.5, Vec3::X, Vec3::Z), Detail::Billboard).id;
        ParticleEmitterInfo {
            emitter_type: BY_TIME,
            particle_type: PARABOLIC_IN_WORLD_SPACE,
            model,
            hardware_model: model,
            birth_interval: self.seconds / f64::from(self.count),
            max_particles: self.count,
            initial_particles: 1,
            lifespan: self.seconds,
            lifespan_variation: self.seconds / 8.0,
            offset: RandomVector { vector: Vec3::Z, min: 0.0, max: self.spread },
            a: RandomVector { vector: self.velocity, min: 0.8, max: 1.1 },
            b: RandomVector { vector: self.acceleration, min: 0.8, max: 1.1 },
            scale: OverLife { start: self.size.0, end: self.size.1, variation: self.size.0 / 5.0 },
            translucency: OverLife { start: self.translucency, end: 1.0, variation: 0.0 },
            ..ParticleEmitterInfo::default()
        }
    }
}

fn script(library: &mut Library, emitter: EmitterId, at: Vec3, sound: Option<ScriptId>) -> ScriptId {
    let emit = Effect::CreateParticle { emitter, part: -1, offset: Pose::at(at).into(), handle: 0 };
    let play = sound.map(|script| Effect::CallScript { script, pause: 0.0 });
    let steps = [emit].into_iter().chain(play).map(|effect| step(0.0, effect)).collect();
    library.add(0x33, ScriptId, &PhysicsScript { steps })
}

impl Effects {
    pub fn new(library: &mut Library, random: &mut Random) -> Self {
        let still = Vec3::ZERO;
        let breeze = vec3(0.16, 0.05, -0.04);
        let smoke = ParticleStream {
            count: 9,
            seconds: 6.0,
            spread: 0.15,
            velocity: Vec3::Z * 1.2,
            acceleration: breeze,
            size: (0.8, 3.6),
            translucency: 0.35,
        };
        let flame = ParticleStream {
            count: 7,
            seconds: 0.7,
            spread: 0.1,
            velocity: Vec3::Z * 0.9,
            acceleration: still,
            size: (0.7, 0.2),
            translucency: 0.0,
        };
        let spray = ParticleStream {
            count: 28,
            seconds: 1.3,
            spread: 0.35,
            velocity: Vec3::Z * 4.2,
            acceleration: Vec3::Z * -8.0,
            size: (0.3, 1.0),
            translucency: 0.1,
        };
        let motes = ParticleStream {
            count: 12,
            seconds: 3.5,
            spread: 1.5,
            velocity: Vec3::Z * 0.8,
            acceleration: still,
            size: (0.25, 0.1),
            translucency: 0.0,
        };
        Self {
            smoke: smoke.store(SurfaceKind::Translucent, light::puff(rgb(0xE4E2E0), random), library),
            flame: flame.store(SurfaceKind::Glow, light::glow(rgb(0xFF7A1E)), library),
            spray: spray.store(SurfaceKind::Translucent, light::puff(rgb(0xE0F4FF), random), library),
            motes: motes.store(SurfaceKind::Glow, light::glow(rgb(0x70D8FF)), library),
            sounds: sound::loops(library),
        }
    }

    /// A character's script table: a burst of sparks for a blow from any side and at any height.
    pub fn wounds(&self, library: &mut Library) -> ScriptTableId {
        const BLOWS: std::ops::RangeInclusive<u32> = 0x5B..=0x66;
        let sparks = ParticleStream {
            count: 14,
            seconds: 0.5,
            spread: 0.35,
            velocity: Vec3::Z * 2.2,
            acceleration: Vec3::Z * -9.0,
            size: (0.22, 0.1),
            translucency: 0.0,
        };
        let stream = sparks.record(SurfaceKind::Glow, light::glow(rgb(0xFF4820)), library);
        let count = stream.max_particles;
        let burst = ParticleEmitterInfo { initial_particles: count, total_particles: count, ..stream };
        let burst = library.add(0x32, EmitterId, &burst);
        let choice = ScriptChoice { modifier: 1.0, script: script(library, burst, Vec3::Z, None) };
        library.add(
            0x34,
            ScriptTableId,
            &PhysicsScriptTable { effects: BLOWS.map(|blow| (blow, vec![choice])).collect() },
        )
    }

    pub fn smoke(&self, library: &mut Library, at: Vec3) -> ScriptId {
        script(library, self.smoke, at, None)
    }

    pub fn fire(&self, library: &mut Library, at: Vec3) -> ScriptId {
        script(library, self.flame, at, Some(self.sounds.fire))
    }

    pub fn fountain(&self, library: &mut Library, at: Vec3) -> ScriptId {
        script(library, self.spray, at, Some(self.sounds.water))
    }

    pub fn magic(&self, library: &mut Library, at: Vec3) -> ScriptId {
        script(library, self.motes, at, Some(self.sounds.hum))
    }
}
