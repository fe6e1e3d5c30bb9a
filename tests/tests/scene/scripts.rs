use std::time::Duration;

use glam::{Vec2, Vec3};
use landfall_dat::records::{Effect, Ramp, Replacement};
use landfall_space::{GfxObjId, ScriptId, WaveId};
use landfall_world::Owner;
use landfall_world::test_world::posed;

use crate::fixtures::*;

const BEEP: Effect = Effect::Sound { wave: WaveId(0x0A00_0105) };

fn sounds_in(scene: &mut Scene, seconds: u32) -> usize {
    let frame = |_| {
        scene.tick(FRAME);
        scene.scripts.sounds().count()
    };
    (0..60 * seconds).map(frame).sum()
}

#[test]
fn the_windmill_turns_its_sails_and_sounds_as_they_pass() {
    let mut scene = Scene::new(Files::new().with_placed(WINDMILL, 1));
    scene.tick(FRAME);
    let before = posed(&scene.scripts);
    scene.tick(Duration::from_millis(100));
    let moved: Vec<_> = before.iter().zip(posed(&scene.scripts)).map(|(a, b)| a.transform != b.transform).collect();
    assert_eq!(moved, [false, true]);
    assert!(sounds_in(&mut scene, 10) >= 2);
}

#[test]
fn a_script_that_changes_no_look_leaves_its_parts_in_the_archive() {
    let mut scene = Scene::empty(Files::new().with_placed(LAMP, 1));
    let near = scene.publish(SEA);
    scene.tick(FRAME);
    assert!(!near.parts.meshes.is_empty() && posed(&scene.scripts).is_empty());
    assert!(!posed(&scene.particles).is_empty());
}

#[test]
fn hooks_fade_light_scroll_and_replace_the_parts_that_they_name() {
    let other = GfxObjId(0x0100_0169);
    let mut scene = Scene::empty(Files::new().with_scripted_model(&[
        (5.0, Effect::TransparentPart { part: 1, ramp: Ramp { start: 0.0, end: 0.8, seconds: 2.0 } }),
        (5.0, Effect::Luminous { ramp: Ramp { start: 1.0, end: 0.0, seconds: 4.0 } }),
        (5.0, Effect::TextureVelocityPart { part: 0, velocity: Vec2::new(0.25, 0.0) }),
        (5.0, Effect::ReplaceObject { replacement: Replacement { part: 0, model: other } }),
        (5.0, Effect::Scale { end: 3.0, seconds: 2.0 }),
        (8.0, Effect::NoDraw { is_on: true }),
    ]));
    assert!(scene.publish(SEA).parts.meshes.is_empty(), "the parts would be drawn twice");
    scene.run_until(|scene| posed(&scene.scripts)[0].mesh == other);
    scene.run(1.0);
    let [first, second] = posed(&scene.scripts)[..] else { panic!() };
    let seen =
        [first.opacity, second.opacity, first.luminosity, first.scroll.x, second.scroll.x, first.transform.x_axis.x];
    let is_close = seen.iter().zip([1.0, 0.6, 0.75, 0.25, 0.0, 2.0]).all(|(seen, due)| (seen - due).abs() < 0.02);
    assert!(is_close && second.mesh == SPARK, "{seen:?}");
    scene.run(2.1);
    assert!(posed(&scene.scripts).is_empty());
}

#[test]
fn a_spin_goes_on_from_where_the_last_one_had_got_to() {
    let spin = |speed| Effect::SetOmega { omega: Vec3::Z * speed / 30.0 };
    let mut scene =
        Scene::new(Files::new().with_scripted_model(&[(5.0, spin(0.5)), (6.0, spin(1.0)), (6.5, spin(0.0))]));
    scene.run(6.0);
    assert!((posed(&scene.scripts)[0].transform.x_axis.truncate().to_angle() - 1.0).abs() < 1e-4);
}

#[test]
fn scripts_that_call_one_another_keep_their_rhythm() {
    let (second, call) = (ScriptId(SCRIPT.0 + 1), |script| Effect::CallScript { script, pause: 0.0 });
    let files = Files::new().with_scripted_model(&[(0.0, BEEP), (0.75, call(second))]);
    let mut scene = Scene::new(files.with_script(second, &[(0.25, call(SCRIPT))]));
    scene.run(1.0);
    assert_eq!(sounds_in(&mut scene, 20), 20);
}

#[test]
fn a_script_that_calls_itself_twice_at_once_stays_bounded() {
    let again = (0.0, Effect::CallScript { script: SCRIPT, pause: 0.0 });
    let mut scene = Scene::new(Files::new().with_scripted_model(&[(0.0, BEEP), again, again]));
    scene.run(1.0);
    assert!((30..=6 * 31).contains(&sounds_in(&mut scene, 1)));
}

#[test]
fn what_was_far_and_unseen_catches_up_without_its_missed_sounds() {
    let steps = [(0.0, Effect::SetOmega { omega: Vec3::Z / 30.0 }), (5.0, BEEP), (6.0, BEEP)];
    let [mut watched, mut left] = [(); 2].map(|()| Scene::new(Files::new().with_scripted_model(&steps)));
    let camera = left.camera;
    (left.camera.eye, left.camera.forward) = (at(SEA, Vec3::new(96.0, -400.0, 1.0)), Vec3::NEG_Y);
    assert_eq!([sounds_in(&mut watched, 8), sounds_in(&mut left, 8)], [2, 0]);
    assert!(left.scripts.ticked().next().is_none());
    left.camera = camera;
    assert_eq!([sounds_in(&mut watched, 1), sounds_in(&mut left, 1)], [0, 0]);
    assert_eq!(posed(&left.scripts)[0].transform, posed(&watched.scripts)[0].transform);
}

#[test]
fn a_detached_or_old_block_stops_at_once_though_it_is_still_held() {
    let detach: fn(&mut Scene) = |scene| scene.world.buckets.detach_near(SEA);
    let arrive_elsewhere: fn(&mut Scene) = |scene| {
        scene.begin_portal();
        scene.world.buckets.reveal();
    };
    for (model, leave) in [LAMP, WINDMILL]
        .into_iter()
        .flat_map(|model| [detach, Scene::begin_portal, arrive_elsewhere].map(|leave| (model, leave)))
    {
        let mut scene = Scene::new(Files::new().with_placed(model, 100));
        let shown = |scene: &Scene| posed(&scene.scripts).len() + posed(&scene.particles).len();
        scene.tick(FRAME);
        assert!(shown(&scene) >= 100 && scene.scripts.ticked().eq([SEA]));
        leave(&mut scene);
        scene.tick(FRAME);
        assert_eq!((shown(&scene), scene.scripts.ticked().count(), scene.scripts.total()), (0, 0, 100));
        assert_eq!(sounds_in(&mut scene, 6), 0);
        scene.retire(SEA);
        assert_eq!(scene.scripts.total(), 0);
    }
}

#[test]
fn a_static_that_reaches_into_the_next_room_is_drawn_there_while_its_own_is_hidden() {
    use landfall_dat::records::{Setup, Stab};
    use landfall_space::{CellId, Isometry, Position};
    use landfall_world::test_world::visible_parts;

    let (own, next) = (CellId::interior(DUNGEON, 0x100), CellId::interior(DUNGEON, 0x10A));
    let glow = Effect::Luminous { ramp: Default::default() };
    for (is_animated, y, is_drawn) in
        [(false, -8.0, true), (true, -8.0, true), (false, -2.0, false), (true, -2.0, false)]
    {
        // A beam of two parts, of which the first is in its own room.
        let frames = [0.0, y].map(|y| Isometry::at(Vec3::new(0.0, y, 1.5))).to_vec();
        let placements = vec![landfall_dat::records::Pose { frames, hooks: Vec::new() }].into();
        let script = if is_animated { SCRIPT } else { Default::default() };
        let files = Files::new().with_script(SCRIPT, &[(0.0, glow)]);
        let mut room = files.sample.get(own).unwrap().unwrap();
        room.statics = vec![Stab { model: SCRIPTED.into(), frame: Isometry::IDENTITY }];
        let setup = Setup { parts: vec![SPARK; 2], placements, script, ..Setup::default() };
        let mut scene = Scene::empty(files.with(SCRIPTED, setup).with(own, room));
        let near = scene.publish(DUNGEON);
        (scene.camera.eye, scene.camera.forward) =
            (Position { cell: next, local: Vec3::new(0.0, -6.0, 1.5) }, Vec3::NEG_Y);
        scene.tick(FRAME);
        assert!(scene.visible.rect_of(&scene.world, own).is_none());
        let rows = visible_parts(scene.visible.block(&scene.world, DUNGEON).unwrap(), &scene.world);
        let is_beam = |row: &u32| near.objects[near.parts.objects[*row as usize] as usize].model == SCRIPTED.into();
        let is_posed = posed(&scene.scripts).iter().any(|mesh| mesh.mesh == SPARK && mesh.cell == next);
        assert_eq!(rows.iter().any(is_beam) || is_posed, is_drawn, "{is_animated} {y}");
    }
}
