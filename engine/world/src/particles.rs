//! Particles, computed afresh in every frame.
//!
//! A particle's path is a formula of its age, and its random numbers depend only on its emitter and its serial number.
//! So no particle is stored: none outlives its landblock, and a fire is already burning when it comes into range.

use fastrand::Rng;
use glam::{Affine3A, FloatExt, Quat, Vec2, Vec3};
use landfall_archive::{Emitter, Fade, Spread};
use landfall_space::Sphere;

use crate::objects::reach_of;
use crate::posed_mesh::PosedMeshes;
use crate::scripts::{Instance, NEAR_RANGE, seeded_rng};
use crate::view::Visible;
use crate::{Live, PosedMesh, Scripts, World};

/// Each is sorted and blended. When more are in view, those of the farthest objects are left out.
const PARTICLES_MAX: usize = 4096;
/// Emitters thin out over the last part of their range, so that they do not appear all at once.
const FADE_RANGE: f32 = 32.0;
/// More than the scripts and the live objects can list together.
const SOURCES_MAX: usize = 4096;

#[derive(Clone, Copy)]
enum Source {
    Static(usize),
    Live(usize),
}

/// The particles in view.
pub struct Particles {
    /// With their distances from the eye.
    sources: Vec<(f32, Source)>,
    meshes: PosedMeshes,
}

impl Default for Particles {
    fn default() -> Self {
        Self { sources: Vec::with_capacity(SOURCES_MAX), meshes: PosedMeshes::new(PARTICLES_MAX) }
    }
}

impl Particles {
    /// Finds this frame's particles. Call it after the ticks of `scripts` and `live`.
    pub fn gather(&mut self, world: &World, visible: &Visible, scripts: &Scripts, live: &Live) {
        self.sources.clear();
        self.meshes.clear();
        if !world.buckets.is_revealed() {
            return;
        }
        let instance = |source| match source {
            Source::Static(index) => scripts.emitting(world, index),
            Source::Live(index) => live.emitting(world, index),
        };
        let statics = (0..scripts.emitting_count()).map(Source::Static);
        for source in statics.chain((0..live.emitting_count()).map(Source::Live)) {
            let Some(instance) = instance(source) else { continue };
            let bounds = Sphere::new(instance.placement.translation.into(), reach(&instance));
            if visible.sees(world, instance.cell, bounds) {
                self.sources
                    .push((visible.camera().eye.relative_to(instance.cell.block()).distance(bounds.center), source));
            }
        }
        self.sources.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for &(distance, source) in &self.sources {
            let Some(instance) = instance(source).filter(|_| !self.meshes.is_full()) else { break };
            let opacity = instance.opacity * ((NEAR_RANGE - distance) / FADE_RANGE).min(1.0);
            emit(&Instance { opacity, ..instance }, &mut self.meshes);
        }
    }

    pub fn meshes(&self) -> &[PosedMesh] {
        self.meshes.as_slice()
    }
}

/// How far from an object's origin its particles can get.
fn reach(instance: &Instance) -> f32 {
    /// Allows for the size of the particle itself.
    const MARGIN: f32 = 4.0;
    let longest = |spread: Spread| spread.vector.length() * spread.min.abs().max(spread.max.abs());
    let trajectory = |emitter: &Emitter| {
        let (life, weight) = (emitter.lifespan + emitter.lifespan_variation, longest(emitter.c).max(1.0));
        let start = emitter.frame.origin.length() + emitter.offset.max.abs() * weight;
        start + longest(emitter.a) * life + longest(emitter.b) * life * life + weight
    };

    let scale = instance.placement.x_axis.length().max(1.0);
    (reach_of(instance.model) + instance.model.emitters.iter().map(trajectory).fold(0.0, f32::max)) * scale + MARGIN
}

fn emit(instance: &Instance, meshes: &mut PosedMeshes) {
    for active in instance.state.active() {
        let Some(emitter) = active.emitter(instance.model) else { continue };
        let frame = |ago: f64| {
            let (_, rotation, origin) =
                (instance.frame_of(emitter.part, ago) * emitter.frame.affine()).to_scale_rotation_translation();
            (rotation, origin)
        };
        let present = frame(0.0);
        let leaves_a_trail = emitter.carries == 0 && !instance.model.poses.is_empty();
        let seed = seeded_rng(instance.state.seed ^ u64::from(active.cue) << 48, active.since.to_bits()).u64(..);
        let running = instance.now - active.since;
        for slot in 0..emitter.slots {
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
            let mut fade = |fade: Fade| {
                let [from, to] = [fade.from, fade.to].map(|end| end + fade.variation * random_signed(&mut rng));
                from.lerp(to, age / lifespan)
            };
            let (scale, opacity) = (fade(emitter.scale).max(0.01), fade(emitter.opacity).min(1.0) * instance.opacity);
            let (rotation, origin) = if leaves_a_trail { frame(age.into()) } else { present };
            let (moved, spin) = trajectory(emitter, rotation, age, &mut rng);
            let transform =
                Affine3A::from_scale_rotation_translation(Vec3::splat(scale), spin * rotation, origin + moved);
            let (mesh, cell) = (emitter.mesh, instance.cell);
            meshes.push(PosedMesh { mesh, cell, transform, opacity, luminosity: 0.0, scroll: Vec2::ZERO });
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
        5 => rotation * a * t + c * Vec3::new((b.x * t).cos(), (b.y * t).sin(), (b.z * t).cos()),
        // An explosion, and an implosion.
        6 => ((random_vector(rng) * c).normalize_or_zero() * a.x + Vec3::Z * a.z) * t + b * (t * t),
        7 => return (offset * c * (1.0 + (a.x * t).cos()) + b * (t * t), Quat::IDENTITY),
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
