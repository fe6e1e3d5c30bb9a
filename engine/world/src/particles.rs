//! Particles, computed afresh in every frame.
//!
//! A particle's path is a formula of its age, and its random numbers depend only on its emitter and its serial number.
//! So no particle is stored: none outlives its landblock, and a fire is already burning when it comes into range.
//!
//! An emitter has a fixed number of slots, each with at most one particle alive. A frame calls [`ParticlePlan::update`],
//! and then [`ParticlePlan::fill`] for each batch of slots, on any thread.

use std::ops::Range;

use fastrand::Rng;
use glam::{Affine3A, FloatExt, Quat, Vec2, Vec3};
use landfall_archive::{Emitter, Fade, Spread};
use landfall_space::BlockId;

use crate::batches::{Batches, Segments};
use crate::live::{Live, LivePoses};
use crate::posed_mesh::{PosedLists, PosedMesh, PosedMeshes};
use crate::scripts::{Emitting, NEAR_RANGE, PosedModel, Scripts, seeded_rng};
use crate::world::World;

/// Each particle is sorted and blended. When the emitters in view have more slots, the farthest are left out.
const SLOTS_MAX: usize = 8192;
/// The slots of one batch, which take a few microseconds.
const BATCH_SLOTS: usize = 64;
/// The game holds a particle's scale to this range.
const SCALES: [f32; 2] = [0.1, 10.0];
/// Emitters thin out over the last part of their range, so that they do not appear all at once.
const FADE_RANGE: f32 = 32.0;

#[derive(Clone, Copy)]
struct EmittingObject {
    /// The block of a static object. A live object has none.
    block: Option<BlockId>,
    emitting: Emitting,
}

/// The slots of every emitter in view as one list, which batches divide evenly.
#[repr(align(128))]
pub struct ParticlePlan {
    sources: Vec<EmittingObject>,
    slots: Segments<EmittingObject>,
}

impl Default for ParticlePlan {
    fn default() -> Self {
        Self { sources: Vec::with_capacity(2 * SLOTS_MAX), slots: Segments::with_capacity(SLOTS_MAX) }
    }
}

impl ParticlePlan {
    /// Lists this frame's emitters, and sets how many batches `particles` has. Call it after both ticks.
    pub fn update(&mut self, scripts: &Scripts, live: &LivePoses, particles: &mut Particles) {
        let nearer = |a: &EmittingObject, b: &EmittingObject| a.emitting.distance.total_cmp(&b.emitting.distance);
        let statics = scripts.emitting().map(|(block, emitting)| EmittingObject { block: Some(block), emitting });
        self.sources.clear();
        for source in statics.chain(live.emitting().map(|emitting| EmittingObject { block: None, emitting })) {
            // Each source has a slot at least, so only this many of the nearest can get any.
            if self.sources.len() == 2 * SLOTS_MAX {
                self.sources.select_nth_unstable_by(SLOTS_MAX, nearer);
                self.sources.truncate(SLOTS_MAX);
            }
            self.sources.push(source);
        }
        self.sources.sort_unstable_by(nearer);
        self.slots.reset(SLOTS_MAX);
        for &source in &self.sources {
            self.slots.push(source, (source.emitting.slots as usize).min(SLOTS_MAX - self.slots.items()));
        }
        particles.0.set_len(self.slots.items().div_ceil(BATCH_SLOTS));
    }

    /// Computes the particles of batch number `number`.
    pub fn fill(&self, number: usize, batch: &mut ParticleBatch, world: &World, scripts: &Scripts, live: &Live) {
        batch.0.clear();
        for (&EmittingObject { block, emitting }, slots) in self.slots.batch(number, BATCH_SLOTS) {
            let posed = match block {
                Some(block) => scripts.posed(world, block, emitting.object),
                None => live.posed(world, emitting.object),
            };
            let Some(posed) = posed else { continue };
            let opacity = posed.opacity * ((NEAR_RANGE - emitting.distance) / FADE_RANGE).min(1.0);
            emit(&PosedModel { opacity, ..posed }, slots.start as u32..slots.end as u32, &mut batch.0);
        }
    }
}

/// The particles that are alive in some slots.
#[repr(align(128))]
pub struct ParticleBatch(PosedMeshes);

impl Default for ParticleBatch {
    fn default() -> Self {
        Self(PosedMeshes::new(BATCH_SLOTS))
    }
}

/// The particles in view.
pub struct Particles(Batches<ParticleBatch>);

impl Default for Particles {
    fn default() -> Self {
        Self(Batches::with_capacity(SLOTS_MAX / BATCH_SLOTS))
    }
}

/// Lets a frame graph share the batches out among its threads.
impl AsMut<[ParticleBatch]> for Particles {
    fn as_mut(&mut self) -> &mut [ParticleBatch] {
        self.0.as_mut()
    }
}

impl PosedLists for Particles {
    fn list_count(&self) -> usize {
        self.0.len()
    }

    fn list(&self, number: usize) -> &[PosedMesh] {
        self.0[number].0.as_slice()
    }
}

/// Adds the particles in some `slots` of an object, which counts those of all its running emitters in turn.
fn emit(posed: &PosedModel, mut slots: Range<u32>, meshes: &mut PosedMeshes) {
    for active in posed.state.active() {
        let Some(emitter) = active.emitter(posed.scripts) else { continue };
        let own_slots = slots.start..slots.end.min(emitter.slots);
        slots = slots.start.saturating_sub(emitter.slots)..slots.end.saturating_sub(emitter.slots);
        if own_slots.is_empty() {
            continue;
        }
        let frame = |ago: f64| {
            let (_, rotation, origin) = (posed.frame_of(emitter.part, ago)
                * Affine3A::from_translation(emitter.origin))
            .to_scale_rotation_translation();
            (rotation, origin)
        };
        let present = frame(0.0);
        let leaves_a_trail = emitter.follows_parent == 0 && posed.parts.is_none() && !posed.model.poses.is_empty();
        let seed = seeded_rng(posed.state.seed ^ u64::from(active.effect_row) << 48, active.since.to_bits()).u64(..);
        let running = posed.now - active.since;
        for slot in own_slots {
            let first = f64::from(emitter.interval) * f64::from((slot + 1).saturating_sub(emitter.initial));
            let round = ((running - first) / f64::from(emitter.period)).floor();
            let birth = first + round * f64::from(emitter.period);
            let number = round * f64::from(emitter.slots) + f64::from(slot);
            if round < 0.0 || birth > f64::from(active.lasts) || number >= f64::from(emitter.total) {
                continue;
            }
            let (mut rng, age) = (seeded_rng(seed, number as u64), (running - birth) as f32);
            let lifespan = emitter.lifespan + emitter.lifespan_variation * random_signed(&mut rng);
            if age >= lifespan {
                continue;
            }
            let mut fade = |fade: Fade, [least, most]: [f32; 2]| {
                let varied = |end: f32| (end + fade.variation * random_signed(&mut rng)).clamp(least, most);
                let [from, to] = [fade.from, fade.to].map(varied);
                from.lerp(to, age / lifespan)
            };
            let (scale, opacity) = (fade(emitter.scale, SCALES), fade(emitter.opacity, [0.0, 1.0]) * posed.opacity);
            let (rotation, origin) = if leaves_a_trail { frame(age.into()) } else { present };
            let (moved, spin) = trajectory(emitter, rotation, age, &mut rng);
            let transform =
                Affine3A::from_scale_rotation_translation(Vec3::splat(scale), spin * rotation, origin + moved);
            let (mesh, cell) = (emitter.mesh, posed.cell);
            meshes.push(PosedMesh {
                mesh,
                cell,
                transform,
                opacity,
                luminosity: 0.0,
                scroll: Vec2::ZERO,
                is_building: false,
                is_large: false,
            });
        }
    }
}

/// A particle's offset from its emitter after `t` seconds, and its spin. `rotation` is the emitter's.
fn trajectory(emitter: &Emitter, rotation: Quat, t: f32, rng: &mut Rng) -> (Vec3, Quat) {
    let [a, b, c] = [emitter.a, emitter.b, emitter.c].map(|spread| spread.vector * random_in(spread, rng));
    let aside =
        random_vector(rng).reject_from_normalized(emitter.offset.vector.normalize_or_zero()).normalize_or_zero();
    let offset = rotation * aside * random_in(emitter.offset, rng);
    let ballistic = |velocity: Vec3, acceleration: Vec3| velocity * t + acceleration * (t * t / 2.0);
    let moved = match emitter.motion {
        2 => rotation * a * t,
        12 => a * t,
        3 | 4 => ballistic(rotation * a, b),
        8 | 9 => rotation * ballistic(a, b),
        10 | 11 => ballistic(a, b),
        // A swarm circles as it drifts.
        5 => rotation * a * t + c * Vec3::new(libm::cosf(b.x * t), libm::sinf(b.y * t), libm::cosf(b.z * t)),
        // An explosion, and an implosion.
        6 => ((random_vector(rng) * c).normalize_or_zero() * a.x + Vec3::Z * a.z) * t + b * (t * t),
        7 => return (offset * c * (1.0 + libm::cosf(a.x * t)) + b * (t * t), Quat::IDENTITY),
        _ => Vec3::ZERO,
    };
    let spin = match emitter.motion {
        4 | 11 => Quat::from_scaled_axis(c * t),
        9 => Quat::from_scaled_axis(rotation * c * t),
        _ => Quat::IDENTITY,
    };
    (offset + moved, spin)
}

fn random_in(spread: Spread, rng: &mut Rng) -> f32 {
    spread.min.lerp(spread.max, rng.f32())
}

fn random_signed(rng: &mut Rng) -> f32 {
    rng.f32() * 2.0 - 1.0
}

fn random_vector(rng: &mut Rng) -> Vec3 {
    Vec3::new(random_signed(rng), random_signed(rng), random_signed(rng))
}
