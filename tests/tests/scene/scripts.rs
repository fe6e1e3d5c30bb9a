use std::time::Duration;

use glam::{Vec2, Vec3};
use landfall_dat::records::{Effect, Ramp, Replacement};
use landfall_space::{GfxObjId, ScriptId, WaveId};
use landfall_world::Owner;

use crate::stage::*;

const BEEP: Effect = Effect::Sound { wave: WaveId(0x0A00_0105) };

fn sounds_in(stage: &mut Stage, seconds: u32) -> usize {
    let frame = |_| {
        stage.tick(FRAME);
        stage.scripts.sounds().len()
    };
    (0..60 * seconds).map(frame).sum()
}

#[test]
fn the_windmill_turns_its_sails_and_sounds_as_they_pass() {
    let mut stage = Stage::new(Files::new().with_placed(WINDMILL, 1));
    stage.tick(FRAME);
    let before = stage.scripts.meshes().to_vec();
    stage.tick(Duration::from_millis(100));
    let moved: Vec<_> = before.iter().zip(stage.scripts.meshes()).map(|(a, b)| a.transform != b.transform).collect();
    assert_eq!(moved, [false, true]);
    assert!(sounds_in(&mut stage, 10) >= 2);
}

#[test]
fn a_script_that_changes_no_look_leaves_its_parts_in_the_archive() {
    let mut stage = Stage::empty(Files::new().with_placed(LAMP, 1));
    let near = stage.publish(SEA);
    stage.tick(FRAME);
    assert!(!near.parts.meshes.is_empty() && stage.scripts.meshes().is_empty());
    assert!(!stage.particles.meshes().is_empty());
}

#[test]
fn hooks_fade_light_scroll_and_replace_the_parts_that_they_name() {
    let other = GfxObjId(0x0100_0169);
    let mut stage = Stage::empty(Files::new().with_performer(&[
        (5.0, Effect::TransparentPart { part: 1, ramp: Ramp { start: 0.0, end: 0.8, seconds: 2.0 } }),
        (5.0, Effect::Luminous { ramp: Ramp { start: 1.0, end: 0.0, seconds: 4.0 } }),
        (5.0, Effect::TextureVelocityPart { part: 0, velocity: Vec2::new(0.25, 0.0) }),
        (5.0, Effect::ReplaceObject { replacement: Replacement { part: 0, model: other } }),
        (5.0, Effect::Scale { end: 3.0, seconds: 2.0 }),
        (8.0, Effect::NoDraw { is_on: true }),
    ]));
    assert!(stage.publish(SEA).parts.meshes.is_empty(), "the parts would be drawn twice");
    stage.run_until(|stage| stage.scripts.meshes()[0].mesh == other);
    stage.run(1.0);
    let [first, second] = stage.scripts.meshes() else { panic!() };
    let seen =
        [first.opacity, second.opacity, first.luminosity, first.scroll.x, second.scroll.x, first.transform.x_axis.x];
    let is_close = seen.iter().zip([1.0, 0.6, 0.75, 0.25, 0.0, 2.0]).all(|(seen, due)| (seen - due).abs() < 0.02);
    assert!(is_close && second.mesh == SPARK, "{seen:?}");
    stage.run(2.1);
    assert!(stage.scripts.meshes().is_empty());
}

#[test]
fn a_spin_goes_on_from_where_the_last_one_had_got_to() {
    let spin = |speed| Effect::SetOmega { omega: Vec3::Z * speed / 30.0 };
    let mut stage = Stage::new(Files::new().with_performer(&[(5.0, spin(0.5)), (6.0, spin(1.0)), (6.5, spin(0.0))]));
    stage.run(6.0);
    assert!((stage.scripts.meshes()[0].transform.x_axis.truncate().to_angle() - 1.0).abs() < 1e-4);
}

#[test]
fn scripts_that_call_one_another_keep_their_rhythm() {
    let (second, call) = (ScriptId(SCRIPT.0 + 1), |script| Effect::CallScript { script, pause: 0.0 });
    let files = Files::new().with_performer(&[(0.0, BEEP), (0.75, call(second))]);
    let mut stage = Stage::new(files.with_script(second, &[(0.25, call(SCRIPT))]));
    stage.run(1.0);
    assert_eq!(sounds_in(&mut stage, 20), 20);
}

#[test]
fn a_script_that_calls_itself_twice_at_once_stays_bounded() {
    let again = (0.0, Effect::CallScript { script: SCRIPT, pause: 0.0 });
    let mut stage = Stage::new(Files::new().with_performer(&[(0.0, BEEP), again, again]));
    stage.run(1.0);
    assert!((30..=6 * 31).contains(&sounds_in(&mut stage, 1)));
}

#[test]
fn what_was_far_and_unseen_catches_up_without_its_missed_sounds() {
    let steps = [(0.0, Effect::SetOmega { omega: Vec3::Z / 30.0 }), (5.0, BEEP), (6.0, BEEP)];
    let [mut watched, mut left] = [(); 2].map(|()| Stage::new(Files::new().with_performer(&steps)));
    let camera = left.camera;
    (left.camera.eye, left.camera.forward) = (at(SEA, Vec3::new(96.0, -400.0, 1.0)), Vec3::NEG_Y);
    assert_eq!([sounds_in(&mut watched, 8), sounds_in(&mut left, 8)], [2, 0]);
    assert!(left.scripts.ticked().is_empty());
    left.camera = camera;
    assert_eq!([sounds_in(&mut watched, 1), sounds_in(&mut left, 1)], [0, 0]);
    assert_eq!(left.scripts.meshes()[0].transform, watched.scripts.meshes()[0].transform);
}

#[test]
fn a_detached_or_old_block_stops_at_once_though_it_is_still_held() {
    let detach: fn(&mut Stage) = |stage| stage.world.buckets.detach_near(SEA);
    let arrive_elsewhere: fn(&mut Stage) = |stage| {
        stage.begin_portal();
        stage.world.buckets.reveal();
    };
    for (model, leave) in [LAMP, WINDMILL]
        .into_iter()
        .flat_map(|model| [detach, Stage::begin_portal, arrive_elsewhere].map(|leave| (model, leave)))
    {
        let mut stage = Stage::new(Files::new().with_placed(model, 100));
        let shown = |stage: &Stage| stage.scripts.meshes().len() + stage.particles.meshes().len();
        stage.tick(FRAME);
        assert!(shown(&stage) >= 100 && stage.scripts.ticked() == [SEA]);
        leave(&mut stage);
        stage.tick(FRAME);
        assert_eq!((shown(&stage), stage.scripts.ticked().len(), stage.scripts.total()), (0, 0, 100));
        assert_eq!(sounds_in(&mut stage, 6), 0);
        stage.retire(SEA);
        assert_eq!(stage.scripts.total(), 0);
    }
}
