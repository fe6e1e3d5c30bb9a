//! What stands in the way of the player and of the camera.

use landfall_world::{Aim, Controls, Gait, Viewpoint};

use super::*;

const DOOR: LiveId = LiveId(9);
/// The doorway's wall runs from east to west here.
const SILL: f32 = 126.0;

/// The player stands four metres in front of a door.
fn before_a_door(command: MotionCommand, state: ObjectState) -> Scene {
    let mut scene = town(60.0, SILL - 4.0);
    let mut door = object(LiveKind::Door, ModelId(0x0200_024F), at(TOWN, Vec3::new(60.0, SILL, 74.2114)));
    (door.description.motions, door.description.sounds) = (MotionTableId(0x0900_0016), SoundTableId(0x2000_0022));
    let (movement, state) = (Some(perform(command)), state | ObjectState::COLLIDES_BY_PARTS);
    scene.apply(DOOR, create(NewObject { movement, state, ..door }));
    scene.tick(FRAME);
    scene
}

impl Scene {
    /// Walks north or south until the player has passed `y`, or for three seconds. Returns how far north they are.
    fn walk_to(&mut self, y: f32) -> f32 {
        let side = (y - self.player.position().local.y).signum();
        let controls = Controls::towards(Heading(90.0 - 90.0 * side), Gait::Walk);
        for _ in 0..180 {
            if (y - self.player.position().local.y) * side > 0.0 {
                self.player.update(&self.world, &self.live.obstacles(&self.world, &self.player), &controls, FRAME);
                self.tick(FRAME);
            }
        }
        self.player.position().local.y
    }
}

#[test]
fn a_door_blocks_the_way_from_both_sides_until_its_own_hook_opens_it() {
    let mut scene = before_a_door(MotionCommand::OFF, ObjectState::empty());
    assert!((SILL - 0.7..SILL).contains(&scene.walk_to(SILL + 2.0)));
    let shut = scene.shown()[0].pose;
    scene.apply(DOOR, ObjectEvent::Move(perform(MotionCommand::ON)));
    scene.run(2.0);
    assert!(scene.live.get(DOOR).unwrap().state.contains(ObjectState::ETHEREAL) && scene.shown()[0].pose != shut);
    assert!(scene.walk_to(SILL + 3.0) >= SILL + 3.0 && scene.player.position().cell.is_indoors());

    scene.apply(DOOR, ObjectEvent::Move(perform(MotionCommand::OFF)));
    scene.run(2.0);
    assert!((SILL..SILL + 0.7).contains(&scene.walk_to(SILL - 2.0)));
}

#[test]
fn a_door_that_is_created_open_does_not_swing_and_collides_in_that_pose() {
    let mut scene = before_a_door(MotionCommand::ON, ObjectState::empty());
    let first = scene.shown()[0].pose;
    scene.run(2.0);
    assert_eq!(scene.shown()[0].pose, first);
    assert!(scene.walk_to(SILL + 2.0) >= SILL + 2.0);
}

#[test]
fn a_name_shows_through_a_doorway_only_while_the_door_is_open() {
    let names = [MotionCommand::OFF, MotionCommand::ON].map(|command| {
        let mut scene = before_a_door(command, ObjectState::empty());
        let inside = scene.world.stand(Place::on_ground(TOWN, glam::Vec2::new(60.0, SILL + 2.0))).unwrap();
        scene.apply(SOMEONE, create(human(inside)));
        scene.tick(FRAME);
        scene.live.name_tags(&scene.world, &scene.visible).len()
    });
    assert_eq!(names, [0, 1]);
}

#[test]
fn a_shut_door_stops_the_camera_at_any_zoom() {
    let eye_north = |command, south_of_sill: f32| {
        let mut scene = before_a_door(command, ObjectState::empty());
        scene.stand_at(Place::on_ground(TOWN, glam::Vec2::new(60.0, SILL - south_of_sill)));
        scene.tick(FRAME);
        // Aimed so that the eye passes the sill at the height of a chest, however the ground slopes.
        let rise = 75.4 - scene.camera.eye.local.z;
        let pitch = Aim::To(-(rise / south_of_sill).atan().to_degrees());
        let mut controls = Controls::default();
        (controls.heading, controls.pitch) = (Aim::To(180.0), pitch);
        scene.player.update(&scene.world, &scene.live.obstacles(&scene.world, &scene.player), &controls, FRAME);
        scene.player.camera(&scene.world, Viewpoint::ThirdPerson { distance: 12.0 }, 1.0, 1.5).eye.local.y
    };
    for south_of_sill in [2.0, 11.5] {
        let [shut, open] = [MotionCommand::OFF, MotionCommand::ON].map(|command| eye_north(command, south_of_sill));
        assert!((SILL - 0.6..SILL).contains(&shut) && open > SILL, "{south_of_sill} m: {shut}, {open}");
    }
}

#[test]
fn a_door_shuts_nobody_in() {
    let mut scene = before_a_door(MotionCommand::ON, ObjectState::ETHEREAL);
    assert!(scene.walk_to(SILL) < SILL + 0.1);
    scene.apply(DOOR, ObjectEvent::Move(perform(MotionCommand::OFF)));
    scene.run(2.0);
    assert!(!scene.live.get(DOOR).unwrap().state.contains(ObjectState::ETHEREAL));
    assert!(scene.walk_to(SILL - 2.0) <= SILL - 2.0);
    assert!(scene.walk_to(SILL + 2.0) < SILL, "once they are out, it is shut");
}

#[test]
fn the_camera_of_a_player_who_arrives_in_a_shut_door_is_never_in_what_is_drawn_of_it() {
    let mut scene = before_a_door(MotionCommand::OFF, ObjectState::empty());
    let mut arrive = |north_of_sill: f32| {
        scene.stand_at(Place::on_ground(TOWN, glam::Vec2::new(60.0, SILL + north_of_sill)));
        scene.tick(FRAME);
        let controls = Controls::towards(Heading(180.0), Gait::Walk);
        scene.player.update(
            &scene.world,
            &scene.live.obstacles(&scene.world, &scene.player),
            &controls,
            Default::default(),
        );
        (scene.shown().len(), scene.player.camera(&scene.world, Viewpoint::THIRD_PERSON, 1.0, 1.5).eye.local.y)
    };
    assert_eq!(arrive(0.0).0, 0);
    let (shown, eye_north) = arrive(-0.35);
    assert!(shown == 1 && eye_north < SILL - 0.2, "{shown}, {eye_north}");
}

#[test]
fn a_door_that_can_be_walked_through_is_drawn_wherever_the_eye_is() {
    let mut scene = before_a_door(MotionCommand::OFF, ObjectState::ETHEREAL);
    scene.stand_at(Place::on_ground(TOWN, glam::Vec2::new(60.0, SILL)));
    scene.tick(FRAME);
    assert_eq!(scene.shown().len(), 1);
}

#[test]
fn only_the_living_and_the_solid_are_in_the_way() {
    let dead = Some(perform(MotionCommand::DEAD));
    let cases = [
        (LiveKind::Creature, ObjectState::empty(), None, 1),
        (LiveKind::Creature, ObjectState::ETHEREAL, None, 0),
        (LiveKind::Creature, ObjectState::HIDDEN, None, 0),
        (LiveKind::Creature, ObjectState::empty(), dead, 0),
        (LiveKind::OtherPlayer, ObjectState::empty(), None, 0),
    ];
    let mut scene = Scene::new(Files::peopled());
    for (kind, state, movement, bodies) in cases {
        let other = object(kind, HUMAN, at(SEA, scene.player.position().local + Vec3::Y * 2.0));
        scene.apply(SOMEONE, create(NewObject { state, movement, ..other }));
        scene.tick(FRAME);
        assert_eq!(scene.live.obstacles(&scene.world, &scene.player).bodies.len(), bodies, "{kind:?} {state:?}");
    }
}
