use glam::{Quat, Vec3};
use landfall_dat::records::{Effect, OverLife, ParticleEmitterInfo, Pose, RandomVector, Setup};
use landfall_space::{EmitterId, Isometry};
use landfall_world::test_world::posed;

use crate::fixtures::*;

const EMITTER: EmitterId = EmitterId(0x3200_0F00);

fn exactly(vector: Vec3) -> RandomVector {
    RandomVector { vector, min: 1.0, max: 1.0 }
}

/// Ten particles a second, each living for two.
fn fountain() -> ParticleEmitterInfo {
    ParticleEmitterInfo {
        emitter_type: 1,
        particle_type: 1,
        hardware_model: SPARK,
        birth_interval: 0.1,
        max_particles: 100,
        lifespan: 2.0,
        scale: OverLife { start: 1.0, end: 3.0, variation: 0.0 },
        translucency: OverLife { start: 0.0, end: 0.5, variation: 0.0 },
        ..Default::default()
    }
}

/// The hook is turned a quarter to the left, which is to have no effect.
fn create(at: f64) -> (f64, Effect) {
    let offset = Isometry::new(Vec3::ZERO, Quat::from_rotation_z(std::f32::consts::FRAC_PI_2));
    (at, Effect::CreateParticle { emitter: EMITTER, part: 0, offset, handle: 7 })
}

fn scene(info: ParticleEmitterInfo, steps: &[(f64, Effect)]) -> Scene {
    Scene::new(Files::new().with(EMITTER, info).with_scripted_model(steps))
}

#[test]
fn every_type_of_particle_follows_its_law() {
    let (a, b, c) = (Vec3::new(2.0, 0.0, 1.0), Vec3::new(1.0, 0.0, -1.0), Vec3::new(0.0, 0.0, 0.5));
    // The part that carries the emitter is turned a quarter to the right.
    let (turned_a, turned_b) = (Vec3::new(0.0, -2.0, 1.0), Vec3::new(0.0, -1.0, -1.0));
    let quarter = Quat::from_rotation_z(-std::f32::consts::FRAC_PI_2);
    let scene = |info, steps: &[(f64, Effect)]| {
        let files = Files::new().with(EMITTER, info).with_scripted_model(steps);
        let pose = Pose { frames: vec![Isometry::new(Vec3::ZERO, quarter)], hooks: Vec::new() };
        let setup = Setup { parts: vec![SPARK], placements: vec![pose].into(), script: SCRIPT, ..Setup::default() };
        Scene::new(files.with(SCRIPTED, setup))
    };
    for particle_type in 1..=12 {
        let one = ParticleEmitterInfo { particle_type, initial_particles: 1, total_particles: 1, ..fountain() };
        let mut scene =
            scene(ParticleEmitterInfo { a: exactly(a), b: exactly(b), c: exactly(c), ..one }, &[create(5.0)]);
        scene.run_until(|scene| !posed(&scene.particles).is_empty());
        scene.run(1.5);
        let [particle] = posed(&scene.particles)[..] else { panic!("type {particle_type}") };
        // It grows by one each second, which gives its exact age.
        let (scale, turn, origin) = particle.transform.to_scale_rotation_translation();
        let (t, moved) = (scale.x - 1.0, origin - SPOT);
        let due = match particle_type {
            1 => Vec3::ZERO,
            2 => turned_a * t,
            3 | 4 => turned_a * t + b * t * t / 2.0,
            5 => turned_a * t + c * (b.z * t).cos(),
            6 => Vec3::Z * (a.x * (moved - b * t * t).z.signum() + a.z) * t + b * t * t,
            7 => b * t * t,
            8 | 9 => turned_a * t + turned_b * t * t / 2.0,
            10 | 11 => a * t + b * t * t / 2.0,
            _ => a * t,
        };
        let spun = turn.angle_between(quarter);
        assert!((t - 1.5).abs() < 0.02 && moved.abs_diff_eq(due, 1e-3), "type {particle_type}: {moved}, not {due}");
        assert!((spun - if [4, 9, 11].contains(&particle_type) { c.z * t } else { 0.0 }).abs() < 1e-2);
        assert!((particle.opacity - (1.0 - t / 4.0)).abs() < 1e-3);
    }
}

#[test]
fn only_the_hardware_mesh_is_drawn_and_at_a_tenth_to_ten_times_its_size() {
    let scales = |info| {
        let mut scene = scene(info, &[create(0.0)]);
        scene.run(1.0);
        Vec::from_iter(posed(&scene.particles).iter().map(|mesh| mesh.transform.x_axis.length()))
    };
    assert_eq!(
        scales(ParticleEmitterInfo { model: SPARK, hardware_model: Default::default(), ..fountain() }),
        [0.0; 0]
    );
    for (stored, held) in [(0.001, 0.1), (50.0, 10.0)] {
        let found = scales(ParticleEmitterInfo {
            scale: OverLife { start: stored, end: stored, variation: 0.0 },
            ..fountain()
        });
        assert!(!found.is_empty() && found.iter().all(|scale| (scale - held).abs() < 1e-4), "{found:?}");
    }
}

#[test]
fn an_emitter_keeps_to_its_rate_and_its_limits() {
    let alive_after_five_seconds = |info| {
        let mut scene = scene(info, &[create(5.0)]);
        scene.run_until(|scene| !posed(&scene.particles).is_empty());
        scene.run(5.04);
        posed(&scene.particles).len()
    };
    assert_eq!(alive_after_five_seconds(fountain()), 20);
    assert_eq!(alive_after_five_seconds(ParticleEmitterInfo { max_particles: 6, ..fountain() }), 6);
    assert_eq!(alive_after_five_seconds(ParticleEmitterInfo { total_particles: 40, ..fountain() }), 9);
    assert_eq!(alive_after_five_seconds(ParticleEmitterInfo { total_seconds: 3.55, ..fountain() }), 4);
}

#[test]
fn a_stopped_emitter_lets_its_particles_die_and_a_destroyed_one_does_not() {
    for (ending, seconds) in [(Effect::StopParticle { handle: 7 }, 2.9), (Effect::DestroyParticle { handle: 7 }, 0.95)]
    {
        let mut scene = scene(fountain(), &[create(5.0), (6.05, ending)]);
        scene.run_until(|scene| !posed(&scene.particles).is_empty());
        let first = scene.now;
        scene.run_until(|scene| posed(&scene.particles).is_empty());
        assert!(((scene.now - first).as_secs_f32() - seconds).abs() < 0.04, "{:?}", scene.now - first);
    }
}

#[test]
fn a_crowd_of_emitters_fills_the_frames_pool_and_no_more() {
    let files = Files::new().with(EMITTER, fountain()).with_scripted_model(&[create(0.0)]);
    let mut scene = Scene::new(files.with_placed(SCRIPTED, 3000));
    scene.tick(FRAME);
    let count = posed(&scene.particles).len();
    assert!((4096..=8192).contains(&count), "{count} particles");
}

#[test]
fn nonsense_in_an_emitter_draws_nothing_that_is_not_finite() {
    let nowhere = RandomVector { vector: Vec3::NAN, min: f32::INFINITY, max: -1e30 };
    let info =
        ParticleEmitterInfo { birth_interval: f64::NAN, max_particles: i32::MAX, lifespan: 60_000.0, ..fountain() };
    let mut scene =
        scene(ParticleEmitterInfo { particle_type: 6, a: nowhere, offset: nowhere, ..info }, &[create(f64::NAN)]);
    scene.run(10.0);
    assert_eq!(posed(&scene.particles).iter().filter(|mesh| mesh.transform.is_finite()).count(), 256);
}
