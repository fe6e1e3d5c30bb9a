//! Following orders and positions, the ground and the cell.

use landfall_world::test_world::posed;

use super::*;

fn go_to(goal: Position, target: Option<LiveId>, final_heading: Option<Heading>) -> ObjectEvent {
    let (stance, pace) = (MotionCommand::NON_COMBAT, MotionCommand::WALK_FORWARD.at(1.0));
    ObjectEvent::Move(Movement::GoTo { stance, goal, target, stop_distance: 0.2, pace, final_heading })
}

impl Scene {
    /// Where someone is after each frame.
    fn track(&mut self, seconds: f32) -> Vec<Position> {
        let frames = 0..(seconds * 60.0) as u32;
        frames.map(|_| (self.tick(FRAME), self.live.get(SOMEONE).unwrap().position).1).collect()
    }
}

fn longest_move(track: &[Position]) -> f32 {
    track.windows(2).map(|pair| pair[1].relative_to(pair[0].block()).distance(pair[0].local)).fold(0.0, f32::max)
}

#[test]
fn a_walker_moves_evenly_at_the_pace_of_its_animation() {
    let mut scene = scene();
    scene.apply(SOMEONE, ObjectEvent::Move(perform(MotionCommand::WALK_FORWARD)));
    scene.run(1.0);
    let track = scene.track(4.0);
    let pace = (track[239].local.y - track[0].local.y) / (239.0 / 60.0);
    assert!((pace - WALK_PACE).abs() < 0.1, "{pace}");
    assert!(longest_move(&track) < 1.3 * WALK_PACE / 60.0, "{}", longest_move(&track));
}

#[test]
fn out_of_view_it_keeps_its_time_and_is_heard_but_is_not_posed() {
    let [(seen, heard), (unseen, heard_unseen)] = [Vec3::Y, Vec3::NEG_Y].map(|forward| {
        let mut scene = scene();
        scene.apply(SOMEONE, ObjectEvent::Move(perform(MotionCommand::WALK_FORWARD)));
        scene.camera.forward = forward;
        let steps: usize = (0..180).map(|_| (scene.tick(FRAME), scene.live.sounds().count()).1).sum();
        assert_eq!(scene.passes.poses.posed(), u64::from(forward == Vec3::Y));
        scene.camera.forward = Vec3::Y;
        scene.tick(FRAME);
        (scene.shown()[0], steps)
    });
    assert_eq!((seen.origin, seen.pose, heard), (unseen.origin, unseen.pose, heard_unseen));
    assert!(heard >= 3, "{heard} footsteps");
}

#[test]
fn it_turns_goes_to_its_goal_stops_there_and_takes_the_last_heading() {
    let (mut scene, goal) = (scene(), SPOT + Vec3::new(4.0, -3.0, 0.0));
    scene.apply(SOMEONE, go_to(at(SEA, goal), None, Some(Heading(270.0))));
    scene.run(0.5);
    assert_eq!(scene.feet(SOMEONE).truncate(), SPOT.truncate(), "it turns first");
    scene.run(6.0);
    assert!(scene.feet(SOMEONE).truncate().distance(goal.truncate()) < 0.5, "{}", scene.feet(SOMEONE));
    assert!((scene.live.get(SOMEONE).unwrap().heading.degrees() - 270.0).abs() < 1.0);
    assert_eq!(longest_move(&scene.track(1.0)), 0.0);
}

#[test]
fn it_follows_a_target_and_keeps_facing_an_opponent() {
    let (mut scene, other) = (scene(), LiveId(2));
    scene.apply(other, create(human(at(SEA, SPOT + Vec3::Y * 6.0))));
    scene.apply(SOMEONE, go_to(at(SEA, Vec3::ZERO), Some(other), None));
    scene.run(4.0);
    assert!((0.5..2.0).contains(&scene.feet(SOMEONE).distance(scene.feet(other))), "{}", scene.feet(SOMEONE));

    let update = MotionUpdate::in_stance(MotionCommand::HAND_COMBAT);
    scene.apply(SOMEONE, ObjectEvent::Move(Movement::Steady { update, facing: Some(other) }));
    scene.apply(other, move_to(at(SEA, scene.feet(SOMEONE) + Vec3::X * 2.0), true));
    scene.run(1.0);
    assert!((scene.live.get(SOMEONE).unwrap().heading.degrees() - 90.0).abs() < 5.0);
}

#[test]
fn a_position_is_made_up_smoothly_unless_it_is_a_jump_or_far_off() {
    let mut scene = scene();
    let start = scene.feet(SOMEONE);
    let (position, rotation) = (at(SEA, start + Vec3::X * 2.0), Heading(90.0).to_quat());
    scene.apply(SOMEONE, ObjectEvent::Position { position, rotation, is_jump: false });
    let track = scene.track(2.0);
    assert!(track[0].local.x < start.x + 0.2 && longest_move(&track) < 0.15);
    assert!(scene.feet(SOMEONE).distance(position.local) < 0.001);
    assert!((scene.live.get(SOMEONE).unwrap().heading.degrees() - 90.0).abs() < 0.1);
    for (by, is_jump) in [(3.0, true), (30.0, false)] {
        scene.apply(SOMEONE, move_to(at(SEA, start + Vec3::X * by), is_jump));
        assert_eq!(scene.feet(SOMEONE).x, start.x + by);
    }
}

#[test]
fn a_jump_rises_as_gravity_allows_and_lands() {
    let mut scene = scene();
    let (start, standing) = (scene.feet(SOMEONE), scene.shown()[0].pose);
    scene.apply(SOMEONE, ObjectEvent::Launch { velocity: Vec3::new(0.0, 2.0, 4.9), spin: Vec3::ZERO });
    let top = scene.track(0.6).iter().map(|at| at.local.z - start.z).fold(0.0, f32::max);
    assert!((top - 1.225).abs() < 0.06 && scene.shown()[0].pose.from.abs_diff(standing.from) > 34, "{top}");
    scene.run(2.0);
    assert!((scene.feet(SOMEONE) - start).abs_diff_eq(Vec3::Y * 2.0, 0.1), "{}", scene.feet(SOMEONE));
}

#[test]
fn it_follows_the_terrain_into_the_next_landblock_and_stops_where_none_is_loaded() {
    let mut scene = town(97.0, 97.0);
    let mut walker = human(at(TOWN, Vec3::new(186.0, 20.0, ANY_HEIGHT)));
    walker.movement = Some(perform(MotionCommand::RUN_FORWARD));
    let position = at(TOWN, Vec3::new(186.0, 20.0, ANY_HEIGHT));
    walker.whereabouts = Whereabouts::Standing { position, rotation: Heading(90.0).to_quat() };
    scene.apply(SOMEONE, create(walker));
    let mut track = scene.track(3.0);
    assert!(scene.feet(SOMEONE).x > 191.8 && scene.live.resident_in(TOWN) == 1);
    scene.publish(BESIDE_TOWN);
    track.extend(scene.track(3.0));
    assert_eq!([TOWN, BESIDE_TOWN].map(|block| scene.live.resident_in(block)), [0, 1]);
    for at in track {
        let ground = scene.world.ground(at.block()).unwrap().height(at.local.truncate());
        assert!((at.local.z - ground).abs() < 0.05 && at.normalized() == Some(at), "{at:?} over {ground}");
    }
}

#[test]
fn it_walks_into_a_house_onto_its_floor_and_no_further_than_the_wall() {
    let mut scene = town(60.0, 115.0);
    let walker = human(at(TOWN, Vec3::new(60.0, 120.0, ANY_HEIGHT)));
    scene.apply(SOMEONE, create(NewObject { movement: Some(perform(MotionCommand::WALK_FORWARD)), ..walker }));
    let track = scene.track(12.0);
    let end = track[track.len() - 1];
    assert!(!track[0].cell.is_indoors() && end.cell.is_indoors() && (end.local.z - 74.216).abs() < 0.02, "{end:?}");
    assert!(longest_move(&track) < 0.1 && longest_move(&track[660..]) < 0.01);

    scene.apply(SOMEONE, ObjectEvent::Move(perform(MotionCommand::READY)));
    scene.apply(SOMEONE, move_to(at(TOWN, end.local + Vec3::new(0.0, 6.0, 0.0)), false));
    scene.run(3.0);
    assert!((scene.feet(SOMEONE).y - end.local.y - 6.0).abs() < 0.5, "a position is obeyed through any wall");
}

#[test]
fn effects_and_sounds_are_looked_up_in_its_own_tables() {
    let mut scene = Scene::new(Files::peopled());
    let mut door = object(LiveKind::Door, ModelId(0x0200_024F), at(SEA, SPOT));
    (door.description.sounds, door.description.scripts) = (SoundTableId(0x2000_0022), ScriptTableId(0x3400_002B));
    scene.apply(SOMEONE, create(door));
    // Its effects show even though it does not.
    scene.apply(SOMEONE, ObjectEvent::State(ObjectState::NOT_DRAWN));
    let particles = [0.3, 0.9, 1.5].map(|intensity| {
        scene.apply(SOMEONE, ObjectEvent::Effect(EffectRequest { number: 0x51, intensity }));
        (0..300).map(|_| (scene.tick(FRAME), posed(&scene.particles).len()).1).max().unwrap()
    });
    assert!(0 < particles[0] && particles[0] < particles[1] && particles[2] == 0, "{particles:?}");

    let volumes = [0x42, 0x77].map(|kind| {
        scene.send([(SOMEONE, ObjectEvent::Sound { kind, volume: 0.25 })]);
        Vec::from_iter(scene.live.sounds().map(|sound| sound.volume))
    });
    assert_eq!(volumes, [vec![0.25], vec![]]);
}

#[test]
fn a_script_that_fades_one_part_leaves_the_others_as_they_are() {
    use landfall_dat::records::{Effect, Ramp};
    let fade = Effect::TransparentPart { part: 1, ramp: Ramp { start: 0.75, end: 0.75, seconds: 0.0 } };
    let mut scene = Scene::new(Files::peopled().with_scripted_model(&[(0.0, fade)]));
    let mut ghost = object(LiveKind::Thing, SCRIPTED.into(), at(SEA, SPOT));
    (ghost.description.translucency, ghost.description.scale) = (0.5, 2.0);
    scene.apply(SOMEONE, create(ghost));
    scene.tick(FRAME);
    let runs =
        posed_objects(&scene.passes.poses).into_iter().map(|it| (it.parts.start, it.parts.end, it.opacity, it.scale));
    assert_eq!(Vec::from_iter(runs), [(0, 1, 0.5, 2.0), (1, 2, 0.125, 2.0)]);
}

#[test]
fn a_portal_shines_only_while_its_lights_are_on_even_from_behind_the_camera() {
    use landfall_world::PosedLists;
    let mut scene = Scene::new(Files::peopled());
    scene.camera.forward = Vec3::NEG_Y;
    scene.apply(SOMEONE, create(object(LiveKind::Portal, ModelId(0x0200_01B3), at(SEA, SPOT))));
    let lights = [ObjectState::LIGHTS_ON, ObjectState::empty()].map(|state| {
        scene.apply(SOMEONE, ObjectEvent::State(state));
        scene.tick(FRAME);
        scene.passes.poses.lights(0).iter().filter(|(_, light)| light.position.distance(SPOT) < 3.0).count()
    });
    assert_eq!(lights, [1, 0]);
}

#[test]
fn a_missile_flies_on_from_a_distant_position_and_stops_at_a_jump() {
    let mut scene = Scene::new(Files::peopled());
    scene.apply(SOMEONE, create(object(LiveKind::Thing, SWORD, at(SEA, SPOT))));
    scene.apply(SOMEONE, ObjectEvent::Launch { velocity: Vec3::Y * 10.0, spin: Vec3::Z });
    for (is_jump, flown) in [(false, 10.0), (true, 0.0)] {
        scene.apply(SOMEONE, move_to(at(SEA, SPOT + Vec3::Y * 20.0), is_jump));
        scene.run(1.0);
        assert!((scene.feet(SOMEONE).y - SPOT.y - 20.0 - flown).abs() < 0.1, "{}", scene.feet(SOMEONE));
        assert_eq!(scene.shown()[0].rotation == Quat::IDENTITY, is_jump);
    }
}

#[test]
fn a_walker_that_is_reported_twice_in_one_place_stays_there_until_it_is_reported_elsewhere() {
    let mut scene = scene();
    let start = scene.feet(SOMEONE);
    scene.apply(SOMEONE, go_to(at(SEA, start + Vec3::Y * 30.0), None, None));
    let mut ahead_after = |reported: f32, seconds: f32| {
        let position = at(SEA, start + Vec3::Y * reported);
        scene.apply(SOMEONE, ObjectEvent::Position { position, rotation: Heading(0.0).to_quat(), is_jump: false });
        scene.run(seconds);
        scene.feet(SOMEONE).y - start.y
    };
    assert!(ahead_after(0.0, 1.0) > 1.0);
    assert!(ahead_after(0.0, 3.0).abs() < 0.1);
    assert!(ahead_after(0.5, 2.0) > 4.0);
}
