//! Particles, computed afresh in every frame.
//!
//! A particle's path is a formula of its age, and its random numbers follow from its emitter and its place in the
//! emitter's timetable. So no particle is stored: none outlives its landblock, and a fire is already burning when it
//! comes into range.

use fastrand::Rng;
use glam::{Affine3A, FloatExt, Quat, Vec2, Vec3};
use landfall_archive::{Emitter, Fade, Spread};
use landfall_space::Sphere;

use crate::figure::PosedMeshes;
use crate::scripts::{Actor, NEAR_RANGE, dice, reach_of};
use crate::view::Visible;
use crate::{Live, PosedMesh, Scripts, World};

/// Each is sorted and blended. When more are in view, the farthest objects go without.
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
    figures: PosedMeshes,
}

impl Default for Particles {
    fn default() -> Self {
        Self { sources: Vec::with_capacity(SOURCES_MAX), figures: PosedMeshes::new(PARTICLES_MAX) }
    }
}

impl Particles {
    /// Finds this frame's particles. `scripts` and `live` have had their ticks.
    pub fn gather(&mut self, world: &World, visible: &Visible, scripts: &Scripts, live: &Live) {
        self.sources.clear();
        self.figures.clear();
        if !world.buckets.is_revealed() {
            return;
        }
        let actor = |source| match source {
            Source::Static(index) => scripts.emitting(world, index),
            Source::Live(index) => live.emitting(world, index),
        };
        let statics = (0..scripts.emitting_count()).map(Source::Static);
        for source in statics.chain((0..live.emitting_count()).map(Source::Live)) {
            let Some(actor) = actor(source) else { continue };
            let bounds = Sphere::new(actor.placement.translation.into(), reach(&actor));
            if visible.sees(world, actor.cell, bounds) {
                self.sources
                    .push((visible.camera().eye.relative_to(actor.cell.block()).distance(bounds.center), source));
            }
        }
        self.sources.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for &(distance, source) in &self.sources {
            let Some(actor) = actor(source).filter(|_| !self.figures.is_full()) else { break };
            let opacity = actor.opacity * ((NEAR_RANGE - distance) / FADE_RANGE).min(1.0);
            emit(&Actor { opacity, ..actor }, &mut self.figures);
        }
    }

    pub fn meshes(&self) -> &[PosedMesh] {
        self.figures.as_slice()
    }
}

/// How far from an object's origin its particles can get.
fn reach(actor: &Actor) -> f32 {
    /// Allows for the size of the particle itself.
    const MARGIN: f32 = 4.0;
    let most = |spread: Spread| spread.vector.length() * spread.min.abs().max(spread.max.abs());
    let flight = |emitter: &Emitter| {
        let (life, weight) = (emitter.lifespan + emitter.lifespan_variation, most(emitter.c).max(1.0));
        let start = emitter.frame.origin.length() + emitter.offset.max.abs() * weight;
        start + most(emitter.a) * life + most(emitter.b) * life * life + weight
    };

    let scale = actor.placement.x_axis.length().max(1.0);
    (reach_of(actor.model) + actor.model.emitters.iter().map(flight).fold(0.0, f32::max)) * scale + MARGIN
}

fn emit(actor: &Actor, figures: &mut PosedMeshes) {
    for standing in actor.performance.standing() {
        let Some(emitter) = standing.emitter(actor.model) else { continue };
        let frame = |ago: f64| {
            let (_, turn, origin) =
                (actor.frame_of(emitter.part, ago) * emitter.frame.affine()).to_scale_rotation_translation();
            (turn, origin)
        };
        let present = frame(0.0);
        let leaves_a_trail = emitter.carries == 0 && !actor.model.poses.is_empty();
        let seed = dice(actor.performance.seed ^ u64::from(standing.cue) << 48, standing.since.to_bits()).u64(..);
        let running = actor.now - standing.since;
        for slot in 0..emitter.slots {
            let first = f64::from(emitter.interval) * f64::from((slot + 1).saturating_sub(emitter.initial));
            let round = ((running - first) / f64::from(emitter.period)).floor();
            let birth = first + round * f64::from(emitter.period);
            let number = round * f64::from(emitter.slots) + f64::from(slot);
            if round < 0.0 || birth > f64::from(standing.lasts) || number >= f64::from(emitter.total) {
                continue;
            }
            let (mut dice, age) = (dice(seed, number as u64), (running - birth) as f32);
            let lifespan = emitter.lifespan + emitter.lifespan_variation * either_way(&mut dice);
            if age >= lifespan {
                continue;
            }
            let mut fade = |fade: Fade| {
                let [from, to] = [fade.from, fade.to].map(|end| end + fade.variation * either_way(&mut dice));
                from.lerp(to, age / lifespan)
            };
            let (scale, opacity) = (fade(emitter.scale).max(0.01), fade(emitter.opacity).min(1.0) * actor.opacity);
            let (turn, origin) = if leaves_a_trail { frame(age.into()) } else { present };
            let (moved, spin) = flight(emitter, turn, age, &mut dice);
            let transform = Affine3A::from_scale_rotation_translation(Vec3::splat(scale), spin * turn, origin + moved);
            let (mesh, cell) = (emitter.mesh, actor.cell);
            figures.push(PosedMesh { mesh, cell, transform, opacity, luminosity: 0.0, scroll: Vec2::ZERO });
        }
    }
}

/// Where a particle is after `t` seconds, from an emitter that was turned by `turn`, and how far it has spun.
fn flight(emitter: &Emitter, turn: Quat, t: f32, dice: &mut Rng) -> (Vec3, Quat) {
    let [a, b, c] = [emitter.a, emitter.b, emitter.c].map(|spread| spread.vector * within(spread, dice));
    let aside = anywhere(dice).reject_from_normalized(emitter.offset.vector.normalize_or_zero()).normalize_or_zero();
    let offset = turn * aside * within(emitter.offset, dice);
    let thrown = |velocity: Vec3, acceleration: Vec3| velocity * t + acceleration * (t * t / 2.0);
    let moved = match emitter.motion {
        2 => turn * a * t,
        12 => a * t,
        3 | 4 => thrown(turn * a, b),
        8 | 9 => turn * thrown(a, b),
        10 | 11 => thrown(a, b),
        // A swarm circles as it drifts.
        5 => turn * a * t + c * Vec3::new((b.x * t).cos(), (b.y * t).sin(), (b.z * t).cos()),
        // An explosion, and an implosion.
        6 => ((anywhere(dice) * c).normalize_or_zero() * a.x + Vec3::Z * a.z) * t + b * (t * t),
        7 => return (offset * c * (1.0 + (a.x * t).cos()) + b * (t * t), Quat::IDENTITY),
        _ => Vec3::ZERO,
    };
    let spin = match emitter.motion {
        4 | 11 => Quat::from_scaled_axis(c * t),
        9 => Quat::from_scaled_axis(turn * c * t),
        _ => Quat::IDENTITY,
    };
    (offset + moved, spin)
}

fn within(spread: Spread, dice: &mut Rng) -> f32 {
    spread.min.lerp(spread.max, dice.f32())
}

fn either_way(dice: &mut Rng) -> f32 {
    dice.f32() * 2.0 - 1.0
}

fn anywhere(dice: &mut Rng) -> Vec3 {
    Vec3::new(either_way(dice), either_way(dice), either_way(dice))
}
