use glam::Vec2;
use landfall_space::terrain::{TerrainWord, VERTEX_COUNT};
use landfall_space::{BlockId, MotionCommand};

use super::*;
use crate::fixtures::*;
use crate::test_world;

const FRAME: Duration = Duration::from_nanos(16_666_667);
const EASTWARDS: Heading = Heading(90.0);

fn arrived(world: &World, feet: Position) -> Player {
    let mut player = Player::default();
    player.arrive(world, Place::new(feet, Heading::NORTH), world.buckets.generation());
    player
}

/// Holds the controls for so many frames, and returns where that ends in the space of [`HOME`].
fn hold(world: &World, player: &mut Player, controls: Controls, frames: u32) -> Vec3 {
    (0..frames).for_each(|_| player.update(world, &Default::default(), &controls, FRAME));
    player.position().relative_to(HOME)
}

fn is_airborne(player: &Player) -> bool {
    matches!(player.state, State::Placed(_, Walker { motion: Motion::Airborne(_), .. }))
}

fn run_east(world: &World, from: Position, frames: u32) -> Vec3 {
    hold(world, &mut arrived(world, from), Controls::towards(EASTWARDS, Gait::Run), frames)
}

#[track_caller]
fn assert_near(seen: Vec3, wanted: [f32; 3], slack: f32) {
    assert!(seen.distance(wanted.into()) <= slack, "at {seen}, not {wanted:?}");
}

#[test]
fn a_run_covers_the_same_ground_at_any_frame_rate() {
    let world = TestBlock::new(HOME)
        .with_heights(|point| point.x / 4.0)
        .with_round(Vec3::new(30.0, 10.2, 0.0), 1.0, 20.0)
        .world();
    let ends = [10, 25, 50, 125, 1000].map(|rate| {
        let mut player = arrived(&world, outdoors(10.0, 10.0, 0.0));
        (0..2 * rate).for_each(|_| {
            player.update(
                &world,
                &Default::default(),
                &Controls::towards(EASTWARDS, Gait::Run),
                Duration::from_secs(1) / rate,
            )
        });
        player.position()
    });
    assert_eq!(ends, [ends[0]; 5]);
    assert!(ends[0].local.x > 40.0 && ends[0].local.y < 9.0 && (ends[0].local.z - ends[0].local.x / 4.0).abs() < 0.001);
}

#[test]
fn the_camera_moves_evenly_between_steps() {
    let world = TestBlock::new(HOME).world();
    let mut player = arrived(&world, outdoors(10.0, 10.0, 0.0));
    let eyes = [(); 50].map(|()| {
        player.update(&world, &Default::default(), &Controls::towards(EASTWARDS, Gait::Run), Duration::from_millis(3));
        player.camera(&world, Viewpoint::FirstPerson, 1.0, 1.5).eye.local.x
    });
    assert!(eyes[3..].windows(2).all(|pair| (pair[1] - pair[0] - 18.0 * 0.003).abs() < 0.001), "{eyes:?}");
}

#[test]
fn a_step_is_climbed_and_a_higher_one_is_a_wall() {
    let heights = [(0.1, true), (0.61, true), (0.85, true), (0.89, true), (0.91, false), (0.94, false), (1.7, false)];
    for (height, is_climbed) in heights {
        let world = TestBlock::new(HOME).with_box(cuboid([20.0, 0.0, 0.0], [60.0, 20.0, height])).world();
        let end = run_east(&world, outdoors(10.0, 10.0, 0.0), 60);
        assert_near(end, if is_climbed { [28.0, 10.0, height] } else { [19.53, 10.0, 0.0] }, 0.03);
    }
    for (height, is_climbed) in [(0.59, true), (0.61, false), (0.85, false)] {
        let world = TestBlock::new(HOME).with_round(Vec3::new(30.0, 10.0, 0.0), 10.0, height).world();
        let end = run_east(&world, outdoors(10.0, 10.0, 0.0), 60);
        assert_near(end, if is_climbed { [28.0, 10.0, height] } else { [19.75, 10.0, 0.0] }, 0.26);
    }
}

#[test]
fn keys_move_and_turn_at_the_games_speeds() {
    let world = TestBlock::new(HOME).world();
    let cases = [
        (Gait::Walk, [0.0, 1.0], [0.0, 3.12], 85.94),
        (Gait::Walk, [-1.0, -1.0], [-1.56, -2.028], 85.94),
        (Gait::Run, [0.0, 1.0], [0.0, 7.9032], 128.92),
        (Gait::Run, [1.0, -1.0], [3.0823, -4.0069], 128.92),
        (Gait::Run, [0.0, 0.5], [0.0, 3.9516], 128.92),
    ];
    for (gait, axes, [east, north], degrees) in cases {
        let mut player = arrived(&world, outdoors(50.0, 50.0, 0.0));
        player.set_abilities(Abilities { run_skill: 110, jump_skill: 100, load: 0.0 });
        let keys = Controls { axes: Vec2::from(axes).extend(0.0), gait, ..Controls::default() };
        assert_near(hold(&world, &mut player, keys, 60), [50.0 + east, 50.0 + north, 0.0], 0.002);
        hold(&world, &mut player, Controls { turn: 1.0, gait, ..Controls::default() }, 60);
        assert!((player.heading().degrees() - degrees).abs() < 0.01, "{:?}", player.heading());
    }
}

#[test]
fn the_body_and_the_host_hear_of_keys_and_jumps() {
    let world = TestBlock::new(HOME).world();
    let mut player = arrived(&world, outdoors(50.0, 50.0, 0.0));
    let keys = Controls { axes: Vec3::new(-1.0, 1.0, 0.0), gait: Gait::Run, turn: 1.0, ..Controls::default() };
    hold(&world, &mut player, keys, 1);
    let commands =
        [(MotionCommand::RUN_FORWARD, 4.5), (MotionCommand::SIDESTEP_RIGHT, -3.0), (MotionCommand::TURN_RIGHT, 1.5)];
    let [forward, sidestep, turn] = commands.map(|(command, speed)| Some(command.at(speed)));
    assert_eq!(player.motion(), BodyMotion { forward, sidestep, turn, is_falling: false });
    let report = player.report().unwrap();
    assert_eq!(report.keys, MovementKeys { forward: 1, right: -1, turn_right: 1, is_running: true });
    assert_eq!((report.is_on_ground, player.last_jump()), (true, None));

    let jumping = Controls { jump: Some(0.1), ..keys };
    hold(&world, &mut player, jumping, 1);
    let Jump { power, velocity } = player.last_jump().unwrap();
    assert_near(velocity, [-3.671, 17.622, 2.619], 0.001);
    assert_eq!((power, player.motion().is_falling, player.report().unwrap().is_on_ground), (0.1, true, false));
    hold(&world, &mut player, jumping, 1);
    assert_eq!(player.last_jump(), None, "there is no jumping in the air");
}

#[test]
fn a_correction_moves_the_player_and_keeps_their_view_and_abilities() {
    let world = TestBlock::new(HOME).world();
    let mut player = arrived(&world, outdoors(50.0, 50.0, 0.0));
    player.set_abilities(Abilities { run_skill: 0, jump_skill: 0, load: 0.0 });
    hold(&world, &mut player, Controls::towards(EASTWARDS, Gait::Run), 10);
    player.correct(&world, Place::new(outdoors(20.0, 30.0, 0.0), Heading::NORTH));
    assert_eq!((player.interpolated_position(), player.heading()), (outdoors(20.0, 30.0, 0.0), EASTWARDS));
    player.arrive(&world, Place::new(outdoors(9.0, 9.0, 0.0), Heading::NORTH), world.buckets.generation());
    assert_near(hold(&world, &mut player, Controls::towards(EASTWARDS, Gait::Run), 60), [13.0, 9.0, 0.0], 0.002);
}

#[test]
fn an_order_is_carried_out_unless_a_key_or_a_wall_ends_it() {
    let world = TestBlock::new(HOME).with_box(cuboid([60.0, 0.0, 0.0], [61.0, 190.0, 5.0])).world();
    let go_to = |x, target| Movement::GoTo {
        stance: MotionCommand::NON_COMBAT,
        goal: outdoors(x, 50.0, 0.0),
        target,
        stop_distance: 0.6,
        pace: MotionCommand::RUN_FORWARD.at(1.0),
        final_heading: Some(Heading(180.0)),
    };
    let mut player = arrived(&world, outdoors(50.0, 50.0, 0.0));
    player.obey(&go_to(55.0, Some(LiveId(7))));
    player.aim_order_at(outdoors(30.0, 50.0, 0.0), 0.52);
    hold(&world, &mut player, Controls::default(), 50);
    assert_eq!((player.order_target(), player.report().unwrap().keys), (Some(LiveId(7)), MovementKeys::default()));
    assert!(player.motion().forward.is_some());
    assert_near(hold(&world, &mut player, Controls::default(), 200), [31.6, 50.0, 0.0], 0.05);
    assert!(player.order.is_none() && (player.heading().degrees() - 180.0).abs() < 0.2);

    player.obey(&go_to(90.0, None));
    hold(&world, &mut player, Controls::default(), 14 * 60);
    assert!(player.order.is_some());
    hold(&world, &mut player, Controls::default(), 2 * 60);
    assert!(player.order.is_none());
    player.obey(&go_to(10.0, None));
    hold(&world, &mut player, Controls { turn: 1.0, ..Controls::default() }, 1);
    assert!(player.order.is_none());
}

#[test]
fn a_shut_door_blocks_the_way_and_knows_when_it_has_closed_on_the_player() {
    let world = TestBlock::new(HOME).with_box(cuboid([0.0, -2.0, 0.0], [0.1, 2.0, 3.0])).world();
    let shape = world.buckets.get(HOME).unwrap().near.unwrap().colliders.statics[0].shape;
    let door = SolidPart { shape, position: outdoors(20.0, 10.0, 0.0), rotation: glam::Quat::IDENTITY, scale: 1.0 };
    let shut = Obstacles { shapes: [door].into_iter().collect(), ..Obstacles::default() };
    let mut player = arrived(&world, outdoors(10.0, 10.0, 0.0));
    for jump in [None, Some(1.0)] {
        let controls = Controls { jump, ..Controls::towards(EASTWARDS, Gait::Run) };
        (0..60).for_each(|_| player.update(&world, &shut, &controls, FRAME));
        assert!((player.position().local.x - 19.52).abs() < 0.01 && !player.is_inside(&world, &[door]));
    }
    assert!(arrived(&world, outdoors(19.8, 10.0, 0.0)).is_inside(&world, &[door]));
}

#[test]
fn a_hatch_beside_a_window_is_not_covered_by_what_lies_outdoors() {
    // The underside of the house, and a bush that reaches through its wall.
    let underside = [[40.0, 40.0, 0.0], [70.0, 40.0, 0.0], [70.0, 80.0, 0.0], [40.0, 80.0, 0.0]].map(Vec3::from);
    let world = TestBlock::new(HOME)
        .with_room(cuboid([50.0, 50.0, 0.0], [54.0, 60.0, 3.0]), Vec3::NEG_X)
        .with_room(cuboid([50.0, 60.0, 0.0], [54.0, 70.0, 3.0]), Vec3::NEG_X)
        .with_room(cuboid([50.0, 60.0, -4.0], [54.0, 70.0, 0.0]), Vec3::ZERO)
        .with_faces(&[underside])
        .with_round(Vec3::new(49.5, 57.0, 0.0), 2.0, 3.0)
        .world();
    let mut player = arrived(&world, indoors(0, 51.0, 52.0, 0.0));
    assert_near(
        hold(&world, &mut player, Controls::towards(Heading::NORTH, Gait::Run), 150),
        [51.0, 69.52, -4.0],
        0.01,
    );
}

#[test]
fn nothing_tunnels_through_a_sheet_or_out_of_a_sharp_corner() {
    let sheet = |from: Vec2, to: Vec2| [from.extend(-1.0), to.extend(-1.0), to.extend(9.0), from.extend(9.0)];
    let [a, b, c] = [Vec2::new(20.0, 20.0), Vec2::new(40.0, 22.0), Vec2::new(20.0, 24.0)];
    let world = TestBlock::new(HOME).with_faces(&[sheet(a, b), sheet(b, c), sheet(c, a)]).world();
    let (mut rng, mut furthest) = (fastrand::Rng::with_seed(1), 0f32);
    let mut player = arrived(&world, outdoors(22.0, 22.0, 0.0));
    for _ in 0..400 {
        let controls = Controls {
            jump: (rng.u8(..4) == 0).then_some(1.0),
            ..Controls::towards(Heading(rng.f32() * 300.0), Gait::Run)
        };
        let end = hold(&world, &mut player, controls, rng.u32(1..40)).truncate();
        assert!([(a, b), (b, c), (c, a)].iter().all(|&(from, to)| (to - from).normalize().perp_dot(end - from) > 0.47));
        furthest = furthest.max(end.x);
    }
    assert!(furthest > 34.0, "the corner was never reached: {furthest}");
}

#[test]
fn a_wall_met_at_an_angle_is_slid_along() {
    let world = TestBlock::new(HOME).with_box(cuboid([20.0, 0.0, 0.0], [21.0, 90.0, 5.0])).world();
    let mut player = arrived(&world, outdoors(19.0, 10.0, 0.0));
    let end = hold(&world, &mut player, Controls::towards(Heading(45.0), Gait::Run), 60);
    assert_near(end, [19.52, 10.0 + 18.0 / 2f32.sqrt(), 0.0], 0.02);
}

#[test]
fn slopes_are_climbed_up_to_the_walkable_limit_and_slid_down_beyond_it() {
    let hill =
        |rise: f32| TestBlock::new(HOME).with_heights(move |point| (point.x / 24.0 - 1.0).max(0.0) * rise).world();
    let ramp = |rise: f32| {
        let corners = [[24.0, 0.0, 0.0], [72.0, 0.0, 2.0 * rise], [72.0, 20.0, 2.0 * rise], [24.0, 20.0, 0.0]];
        TestBlock::new(HOME).with_faces(&[corners.map(Vec3::from)]).world()
    };
    for slope in [&hill as &dyn Fn(f32) -> World, &ramp] {
        assert_near(run_east(&slope(26.9), outdoors(12.0, 10.0, 0.0), 120), [48.0, 10.0, 26.9], 0.02);
        let steep = slope(27.1);
        assert_near(run_east(&steep, outdoors(12.0, 10.0, 0.0), 120), [24.0, 10.0, 0.0], 0.4);
        let mut player = arrived(&steep, outdoors(12.0, 10.0, 0.0));
        let leaping = Controls { jump: Some(1.0), ..Controls::towards(EASTWARDS, Gait::Run) };
        assert!((0..600).all(|_| hold(&steep, &mut player, leaping, 1).z < 2.5));
        let mut player = arrived(&steep, outdoors(48.0, 10.0, 30.0));
        assert_near(hold(&steep, &mut player, Controls::default(), 400), [24.0, 10.0, 0.0], 0.6);
        assert!(!is_airborne(&player));
    }
}

#[test]
fn a_jump_rises_and_lands_and_a_ceiling_stops_it() {
    for (ceiling, peak) in [(9.0, 1.26), (2.335, 0.5)] {
        let world = TestBlock::new(HOME).with_box(cuboid([0.0, 0.0, ceiling], [20.0, 20.0, 10.0])).world();
        let mut player = arrived(&world, outdoors(10.0, 10.0, 0.0));
        // The frame is too short for a step, and the jump is kept.
        player.update(
            &world,
            &Default::default(),
            &Controls { jump: Some(1.0), ..Controls::default() },
            Duration::from_millis(1),
        );
        let highest = (0..70).map(|_| hold(&world, &mut player, Controls::default(), 1).z).fold(0.0, f32::max);
        assert!((highest - peak).abs() < 0.02, "rose {highest}");
        assert_eq!((player.position().local.z, is_airborne(&player)), (0.0, false));
    }
}

#[test]
fn a_long_fall_ends_on_a_thin_floor_and_a_ledge_is_fallen_from() {
    let world = TestBlock::new(HOME).with_box(cuboid([0.0, 0.0, 5.0], [20.0, 20.0, 5.01])).world();
    let mut player = arrived(&world, outdoors(10.0, 10.0, 400.0));
    assert_near(hold(&world, &mut player, Controls::default(), 700), [10.0, 10.0, 5.01], 0.001);
    let end = hold(&world, &mut player, Controls::towards(EASTWARDS, Gait::Walk), 300);
    assert_near(end, [25.6, 10.0, 0.0], 0.3);
}

#[test]
fn a_body_stuck_in_a_crevice_can_jump_again() {
    let world = TestBlock::new(HOME).with_heights(|point| (point.x - 48.0).abs() * 3.0).world();
    let mut player = arrived(&world, outdoors(47.0, 10.0, 6.0));
    assert_near(hold(&world, &mut player, Controls::default(), 240), [48.0, 10.0, 0.0], 0.2);
    assert!(hold(&world, &mut player, Controls { jump: Some(1.0), ..Controls::default() }, 20).z > 0.9);
}

#[test]
fn feet_sink_in_water_and_the_open_sea_cannot_be_entered() {
    let mut world = World::default();
    world.buckets.reveal();
    let [mut shore, mut sea] = [HOME, EAST].map(TestBlock::new);
    shore.ground.words[18..].fill(TerrainWord::new(17, 0, 0));
    sea.ground.words = [TerrainWord::new(20, 0, 0); VERTEX_COUNT];
    shore.add_to(&mut world);
    sea.add_to(&mut world);
    for (frames, wanted) in
        [(30, [19.0, 10.0, 0.0]), (60, [28.0, 10.0, -0.1]), (100, [40.0, 10.0, -0.45]), (900, [191.9, 10.0, -0.9])]
    {
        let end = run_east(&world, outdoors(10.0, 10.0, 0.0), frames);
        assert_near(end, wanted, 0.1);
        assert_eq!(end.z, wanted[2]);
    }
    assert_near(run_east(&world, outdoors(200.0, 10.0, 0.005), 0), [200.0, 10.0, 0.0], 0.001);
    assert_near(run_east(&world, outdoors(200.0, 10.0, 0.005), 60), [218.0, 10.0, -0.9], 0.01);
}

#[test]
fn a_walker_waits_at_a_block_that_is_not_ready_and_freezes_in_one() {
    let mut world = TestBlock::new(HOME).world();
    let mut player = arrived(&world, outdoors(190.0, 10.0, 0.0));
    let east = Controls::towards(EASTWARDS, Gait::Run);
    assert_near(hold(&world, &mut player, east, 30), [191.9, 10.0, 0.0], 0.1);
    let layers = TestBlock::new(EAST).add_to(&mut world);
    world.buckets.detach_near(EAST);
    assert_near(hold(&world, &mut player, east, 30), [191.9, 10.0, 0.0], 0.1);
    test_world::retire(&mut world, EAST);
    test_world::publish(&mut world, &layers);
    assert_near(hold(&world, &mut player, east, 30), [200.9, 10.0, 0.0], 0.1);
    assert_eq!(player.position().block(), EAST);
    let in_the_air = hold(&world, &mut player, Controls { jump: Some(1.0), ..east }, 10);
    test_world::retire(&mut world, EAST);
    assert_eq!(hold(&world, &mut player, east, 30), in_the_air);
}

#[test]
fn nothing_moves_during_a_teleport_and_an_early_arrival_waits_for_its_block() {
    let mut world = World::default();
    let mut player = Player::default();
    assert_eq!(player.generation(), None);
    player.arrive(&world, Place::on_ground(HOME, Vec2::splat(10.0)), Generation(0));
    TestBlock::new(HOME).with_heights(|_| 7.0).add_to(&mut world);
    let east = Controls::towards(EASTWARDS, Gait::Run);
    assert_eq!((hold(&world, &mut player, east, 9).x, player.heading()), (10.0, Heading::NORTH));
    world.buckets.reveal();
    assert_near(hold(&world, &mut player, east, 60), [28.0, 10.0, 7.0], 0.01);
}

#[test]
fn a_flier_passes_walls_stops_at_the_edge_of_the_map_and_then_hovers() {
    let world = TestBlock::new(HOME).with_box(cuboid([20.0, 0.0, 0.0], [21.0, 90.0, 50.0])).world();
    let mut player = arrived(&world, outdoors(10.0, 10.0, 0.0));
    let flight = Controls::towards(EASTWARDS, Gait::Fly(20.0));
    hold(&world, &mut player, Controls { axes: Vec3::Z, ..flight }, 30);
    hold(&world, &mut player, flight, 60);
    assert_near(hold(&world, &mut player, Controls::default(), 60), [30.0, 10.0, 10.0], 0.01);
    assert_eq!(hold(&world, &mut player, Controls::towards(EASTWARDS, Gait::Walk), 120).z, 0.0);
    for (heading, corner) in [(45.0, 0xFEFE_0040), (225.0, 0x0000_0001)] {
        hold(&world, &mut player, Controls::towards(Heading(heading), Gait::Fly(1e5)), 120);
        assert_eq!(player.position().cell.0, corner);
    }
}

#[test]
fn a_flier_with_collision_slides_along_walls_and_over_hills_at_any_speed() {
    let wall = cuboid([20.0, 0.0, 0.0], [20.05, 190.0, 50.0]);
    let world = TestBlock::new(HOME).with_heights(|point| point.y / 4.0).with_box(wall).world();
    for (speed, frames) in [(10.0, 240), (400.0, 6)] {
        let mut player = arrived(&world, outdoors(10.0, 10.0, 5.0));
        let end = hold(&world, &mut player, Controls::towards(Heading(45.0), Gait::FlyWithCollision(speed)), frames);
        let north = 10.0 + 40.0 / 2_f32.sqrt();
        assert_near(end, [19.52, north, north / 4.0], 0.05);
    }
}

#[test]
fn a_flier_with_collision_stays_above_the_ground_at_the_edge_of_the_map() {
    let west = BlockId::new(0, 100).unwrap();
    let world = TestBlock::new(west).with_heights(|_| 7.0).world();
    let mut player = arrived(&world, Position::outdoors(west, Vec3::new(2.0, 10.0, 8.0)).unwrap());
    let flight = Controls::towards(Heading(270.0), Gait::FlyWithCollision(20.0));
    hold(&world, &mut player, Controls { axes: Vec3::new(0.0, 1.0, -1.0), ..flight }, 60);
    assert_near(player.position().relative_to(west), [0.0, 10.0, 7.0], 0.01);
}

#[test]
fn a_flier_with_collision_can_leave_an_object_that_has_loaded_around_them() {
    let mut world = TestBlock::new(HOME).world();
    let mut player = arrived(&world, outdoors(186.0, 10.0, 3.0));
    let flight = Controls::towards(EASTWARDS, Gait::FlyWithCollision(10.0));
    assert_near(hold(&world, &mut player, flight, 96), [202.0, 10.0, 3.0], 0.01);
    TestBlock::new(EAST).with_box(cuboid([5.0, 5.0, 0.0], [15.0, 15.0, 10.0])).add_to(&mut world);
    assert!(hold(&world, &mut player, flight, 60).x > 211.0);
}

#[test]
fn a_flier_with_collision_is_in_a_room_that_has_loaded_around_them() {
    let mut world = TestBlock::new(HOME).world();
    let mut player = arrived(&world, outdoors(186.0, 10.0, 0.5));
    let flight = Controls::towards(EASTWARDS, Gait::FlyWithCollision(10.0));
    hold(&world, &mut player, flight, 96);
    TestBlock::new(EAST).with_room(cuboid([5.0, 2.0, 0.0], [15.0, 18.0, 4.0]), Vec3::NEG_Y).add_to(&mut world);
    let end = hold(&world, &mut player, flight, 60);
    assert!(player.position().cell.is_indoors() && end.x < 207.0, "{:?}", player.position());
}

#[test]
fn a_flier_with_collision_never_takes_the_camera_into_a_wall_or_out_of_the_house() {
    let (world, mut rng, mut touched) = (house().world(), fastrand::Rng::with_seed(14), Vec::new());
    let (mut player, mut cells) = (arrived(&world, indoors(1, 52.0, 65.0, 0.0)), Vec::new());
    for _ in 0..400 {
        let (heading, pitch) = (Aim::To(rng.f32() * 360.0), Aim::To(rng.f32() * 180.0 - 90.0));
        // It turns back before the front door.
        let heading = if player.position().local.y < 58.0 { Aim::To(0.0) } else { heading };
        let (axes, gait) = (Vec3::new(0.0, 1.0, 2.0 * rng.f32() - 1.0), Gait::FlyWithCollision(150.0 * rng.f32()));
        hold(&world, &mut player, Controls { axes, gait, heading, pitch, ..Controls::default() }, 2);
        for viewpoint in [Viewpoint::FirstPerson, Viewpoint::THIRD_PERSON] {
            let camera = player.camera(&world, viewpoint, 1.0, 1.5);
            world.sphere(camera.eye, Camera::NEAR_PLANE_MAX, &mut touched);
            assert!(touched.is_empty() && player.position().cell.is_indoors(), "{camera:?}");
        }
        cells.push(player.position().cell);
    }
    assert!((0..3).all(|room| cells.contains(&room_id(room))));
}

#[test]
fn a_walker_goes_in_at_the_door_and_falls_through_the_ground_into_the_cellar() {
    let world = house().world();
    let mut player = arrived(&world, outdoors(52.0, 45.0, 0.0));
    let mut cells = vec![];
    for _ in 0..150 {
        hold(&world, &mut player, Controls::towards(Heading::NORTH, Gait::Run), 1);
        cells.push(player.position().cell);
    }
    cells.retain(|cell| cell.is_indoors());
    cells.dedup();
    assert_eq!(cells, [0, 1, 2].map(room_id));
    assert_near(player.position().local, [52.0, 69.52, -4.0], 0.01);
}

#[test]
fn an_arrival_finds_its_cell_and_room_to_stand() {
    let rock = cuboid([100.0, 100.0, -1.0], [110.0, 110.0, 9.0]);
    let world = house().with_box(rock).with_round(Vec3::new(20.0, 20.0, 0.0), 2.0, 9.0).world();
    let stand = |feet| arrived(&world, feet).position();
    // On a floor that is also another cell's ceiling, on a boundary, and with the wrong cell id.
    assert_eq!(stand(indoors(1, 52.0, 60.0, 0.0)), indoors(1, 52.0, 60.0, 0.0));
    assert_eq!(stand(indoors(0, 52.0, 60.0, 0.0)), indoors(0, 52.0, 60.0, 0.0));
    assert_eq!(stand(indoors(2, 52.0, 65.0, 0.0)).cell, room_id(1));
    assert_eq!(stand(indoors(0, 52.0, 65.0, -4.0)), indoors(2, 52.0, 65.0, -4.0));
    assert_eq!(world.stand(Place::on_ground(HOME, Vec2::new(52.0, 55.0))), Some(indoors(0, 52.0, 55.0, 0.0)));
    assert_eq!(stand(outdoors(9.0, 9.0, -30.0)), outdoors(9.0, 9.0, 0.0));
    assert_eq!(world.stand(Place::new(indoors(9, 0.0, 0.0, 0.0), Heading::NORTH)), None);

    assert_near(stand(indoors(0, 50.0, 55.0, 0.0)).local, [50.55, 55.0, 0.0], 0.3);
    assert!((0.48..3.0).contains(&rock.distance(stand(outdoors(105.0, 105.0, 0.0)).local)));
    assert!((2.48..3.5).contains(&stand(outdoors(20.0, 20.0, 0.0)).local.distance(Vec3::new(20.0, 20.0, 0.0))));
    let dungeon = maze(2, || false).world();
    assert_eq!(arrived(&dungeon, indoors(3, 500.0, 0.0, 90.0)).position(), indoors(3, 15.0, 15.0, 0.0));
}

fn is_trapped(player: &Player) -> bool {
    matches!(player.state, State::Placed(_, Walker { motion: Motion::Trapped, .. }))
}

#[test]
fn a_player_inside_a_huge_collider_walks_out_and_cannot_walk_back_in() {
    let world = TestBlock::new(HOME).with_round(Vec3::new(90.0, 90.0, 1.0), 60.0, 0.0).world();
    let mut player = arrived(&world, outdoors(90.0, 90.0, 0.0));
    assert!(is_trapped(&player));
    assert_near(hold(&world, &mut player, Controls::towards(EASTWARDS, Gait::Run), 220), [156.0, 90.0, 0.0], 0.01);
    assert_near(hold(&world, &mut player, Controls::towards(Heading(270.0), Gait::Run), 60), [150.48, 90.0, 0.0], 0.2);
}

#[test]
fn too_many_triangles_in_one_place_block_a_walker_outside_and_release_one_inside() {
    // A diagonal wall, so that the box of each triangle covers the whole square.
    let wall = [[20.0, 20.0, -1.0], [40.0, 40.0, -1.0], [40.0, 40.0, 9.0], [20.0, 20.0, 9.0]].map(Vec3::from);
    let world = TestBlock::new(HOME).with_faces(&[wall; 40_000]).world();
    assert_near(run_east(&world, outdoors(10.0, 35.0, 0.0), 60), [19.5, 35.0, 0.0], 0.2);

    let mut player = arrived(&world, outdoors(38.0, 25.0, 0.0));
    assert!(is_trapped(&player));
    assert_near(hold(&world, &mut player, Controls::towards(EASTWARDS, Gait::Run), 20), [44.0, 25.0, 0.0], 0.2);
    assert!(!is_trapped(&player));
}

#[test]
fn the_third_person_eye_stays_out_of_walls_and_knows_its_cell() {
    let world = house().world();
    let eye = |feet, heading| {
        let mut player = arrived(&world, feet);
        hold(&world, &mut player, Controls { heading: Aim::To(heading), ..Controls::default() }, 1);
        player.camera(&world, Viewpoint::THIRD_PERSON, 1.0, 1.5).eye
    };
    let cramped = eye(indoors(0, 52.0, 55.0, 0.0), 90.0);
    assert_near(cramped.local, [50.25, 55.0, 1.6], 0.01);
    let through_the_door = eye(indoors(0, 52.0, 51.0, 0.0), 0.0);
    assert_near(through_the_door.local, [52.0, 47.0, 1.6], 0.01);
    let left_behind = eye(outdoors(52.0, 49.0, 0.0), 180.0);
    assert_eq!((cramped.cell, through_the_door.cell.is_indoors(), left_behind.cell), (room_id(0), false, room_id(0)));
}

#[test]
fn the_eye_is_never_in_the_players_drawn_body_nor_against_a_wall() {
    let (world, mut rng, mut shown) = (house().world(), fastrand::Rng::with_seed(12), 0);
    for _ in 0..500 {
        let mut player = arrived(&world, indoors(0, 50.5 + 3.0 * rng.f32(), 56.0 + 3.0 * rng.f32(), 0.0));
        let (heading, pitch) = (Aim::To(rng.f32() * 360.0), Aim::To(rng.f32() * 180.0 - 90.0));
        hold(&world, &mut player, Controls { heading, pitch, ..Controls::default() }, 1);
        assert!(!player.shows_body(&player.camera(&world, Viewpoint::FirstPerson, 1.0, 1.5)));
        let camera = player.camera(&world, Viewpoint::ThirdPerson { distance: rng.f32() * 14.0 }, 1.0, 1.5);
        let (eye, mut touched) = (camera.eye.local, Vec::new());
        world.sphere(camera.eye, 0.1, &mut touched);
        assert_eq!(touched, [], "{camera:?}");
        let is_in = |feet: Position| (eye - feet.local).truncate().length() < 0.5 && (0.0..1.9).contains(&eye.z);
        assert!(!(is_in(player.position()) && player.shows_body(&camera)), "{camera:?}");
        shown += u32::from(player.shows_body(&camera));
    }
    assert!((200..480).contains(&shown), "{shown}");
}

#[test]
fn the_near_plane_cuts_no_wall_however_wide_the_view() {
    let (world, mut rng) = (house().world(), fastrand::Rng::with_seed(13));
    for _ in 0..500 {
        let mut player = arrived(&world, indoors(0, 50.5 + 3.0 * rng.f32(), 56.0 + 3.0 * rng.f32(), 0.0));
        let (heading, pitch) = (Aim::To(rng.f32() * 360.0), Aim::To(rng.f32() * 180.0 - 90.0));
        hold(&world, &mut player, Controls { heading, pitch, ..Controls::default() }, 1);
        for viewpoint in [Viewpoint::FirstPerson, Viewpoint::THIRD_PERSON] {
            let camera = player.camera(&world, viewpoint, 110_f32.to_radians(), 32.0 / 9.0);
            for corner in [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] {
                let direction = camera.direction_through(corner.into());
                let length = camera.near_plane() / direction.dot(camera.forward);
                assert!(world.ray(crate::Ray { from: camera.eye, direction, length }).is_none(), "{camera:?}");
            }
        }
    }
}

#[test]
fn bodies_stop_the_player() {
    let world = house().world();
    let mut player = arrived(&world, outdoors(10.0, 10.0, 0.0));
    let body = Body { id: LiveId(1), feet: outdoors(15.0, 10.0, 0.0), radius: 0.5, height: 2.0 };
    let obstacles = Obstacles { bodies: [body].into_iter().collect(), ..Obstacles::default() };
    (0..30).for_each(|_| player.update(&world, &obstacles, &Controls::towards(EASTWARDS, Gait::Run), FRAME));
    assert_near(player.position().local, [13.95, 10.0, 0.0], 0.1);
}

#[test]
fn controls_that_are_not_numbers_do_nothing() {
    let world = TestBlock::new(HOME).world();
    let mut player = arrived(&world, outdoors(10.0, 10.0, 0.0));
    let (heading, pitch) = (Aim::By(f32::NAN), Aim::To(f32::INFINITY));
    for (axes, gait) in [(Vec3::NAN, Gait::Run), (Vec3::Y, Gait::Fly(f32::INFINITY))] {
        assert_eq!(
            hold(&world, &mut player, Controls { axes, gait, turn: f32::NAN, jump: None, heading, pitch }, 5),
            Vec3::new(10.0, 10.0, 0.0)
        );
    }
    assert_eq!(player.camera(&world, Viewpoint::FirstPerson, 1.0, 1.5).forward, Vec3::Y);
}
