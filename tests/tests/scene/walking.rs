//! Walking in the sample world, as the builder makes it.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use glam::Vec3;
use landfall_archive::{ArchivedNear, Generation, Portal};
use landfall_builder::Builder;
use landfall_dat::Dats;
use landfall_space::{Aabb, BlockId, Heading, Place, Position};
use landfall_tests::{sample_place, sample_places, sample_world};
use landfall_world::view::Visible;
use landfall_world::{Controls, Gait, Player, Ray, Target, Viewpoint, World, test_world};

use crate::fixtures::FRAME;

/// The blocks around a place, and the place.
fn load_around(name: &str) -> (World, Place) {
    static BUILDER: LazyLock<Builder> = LazyLock::new(|| Builder::new(Arc::new(Dats::open(sample_world()).unwrap())));
    let place: Place = sample_place(name).parse().unwrap();
    (test_world::load(&*BUILDER, place.cell.block(), 1).unwrap(), place)
}

fn arrived(world: &World, place: Place) -> Player {
    let mut player = Player::default();
    player.arrive(world, place, Generation::default());
    player
}

fn layer(world: &World, block: BlockId) -> &ArchivedNear {
    world.buckets.get(block).unwrap().near.unwrap()
}

/// The middle of the lowest edge of an opening.
fn sill(near: &ArchivedNear, portal: &Portal) -> Vec3 {
    let opening = Aabb::from_points(portal.corners.of(&near.cells.corners).iter().copied());
    opening.center().with_z(opening.min.z)
}

/// Steers to a point of the player's block, and fails unless it gets there.
#[track_caller]
fn go_to(world: &World, player: &mut Player, goal: Vec3, gait: Gait, frame: Duration) {
    let pace = if gait == Gait::Run { 18.0 } else { landfall_space::WALK_PACE };
    for _ in 0..2000 {
        let way = (goal - player.position().local).with_z(0.0);
        if way.length() < pace * frame.as_secs_f32().max(0.01) {
            return;
        }
        player.update(world, &Default::default(), &Controls::towards(Heading::from_direction(way), gait), frame);
    }
    panic!("stuck at {:?} on the way to {goal}", player.position());
}

#[test]
fn every_place_is_stood_at_as_given() {
    for (name, _) in sample_places() {
        let (world, place) = load_around(&name);
        let mut player = arrived(&world, place);
        (0..60).for_each(|_| player.update(&world, &Default::default(), &Controls::default(), FRAME));
        assert_eq!((player.position().cell, player.heading()), (place.cell, place.heading), "{name}");
        assert!(player.position().local.distance(place.position(0.0).local) < 0.01, "{name}: {player:?}");
    }
}

#[test]
fn every_door_of_the_town_leads_in_and_out_again_at_any_frame_rate() {
    let (world, square) = load_around("town-square");
    let (town, mut visible) = (square.cell.block(), Visible::default());
    let near = layer(&world, town);
    assert!(near.cells.entrances.len() >= 4);
    for door in near.cells.entrances.iter().map(|&row| &near.cells.portals[row as usize]) {
        for (gait, rate) in [(Gait::Walk, 15), (Gait::Run, 30), (Gait::Run, 60), (Gait::Walk, 144), (Gait::Run, 500)] {
            let [outside, inside] = [-3.0, 1.5].map(|metres| sill(near, door) + door.plane.normal * metres);
            let heading = Heading::from_direction(door.plane.normal);
            let mut player = arrived(&world, Place { heading, ..Place::on_ground(town, outside.truncate()) });
            let hall = near.cells.cells[usize::from(door.from.0)].id;
            test_world::find_visible(&mut visible, &world, &player.camera(&world, Viewpoint::FirstPerson, 1.0, 1.5));
            assert!(!player.position().cell.is_indoors() && visible.rect_of(&world, hall).is_some());

            go_to(&world, &mut player, inside, gait, Duration::from_secs(1) / rate);
            assert!(player.position().cell.is_indoors() && (player.position().local.z - inside.z).abs() < 0.05);
            go_to(&world, &mut player, outside, gait, Duration::from_secs(1) / rate);
            assert!(!player.position().cell.is_indoors());
            test_world::find_visible(&mut visible, &world, &player.camera(&world, Viewpoint::FirstPerson, 1.0, 1.5));
            assert!(visible.rect_of(&world, hall).is_none(), "the hall is behind");
        }
    }
}

#[test]
fn the_dungeons_ramp_leads_down_and_up_again_with_feet_on_the_floor() {
    let (world, start) = load_around("dungeon-start");
    let near = layer(&world, start.cell.block());
    let mut ramps = 0;
    for cell in near.cells.cells.iter() {
        let [one, other] = cell.portals.of(&near.cells.portals) else { continue };
        let beyond = |portal: &Portal| Position {
            cell: near.cells.cells[usize::from(portal.to.0)].id,
            local: sill(near, portal) - portal.plane.normal,
        };
        if (beyond(one).local.z - beyond(other).local.z).abs() < 1.0 {
            continue;
        }
        ramps += 1;
        let mut player = arrived(&world, Place::new(beyond(one), Heading::NORTH));
        for goal in [beyond(other), beyond(one)] {
            go_to(&world, &mut player, goal.local, Gait::Run, FRAME);
            assert_eq!(player.position().cell, goal.cell);
            assert!((player.position().local.z - goal.local.z).abs() < 0.01);
        }
    }
    assert!(ramps > 0);
}

/// Runs and jumps at random. Returns how often something was in the way, and how many cells were entered.
fn run_at_random(world: &World, place: Place, turns: u32) -> (u32, usize) {
    let (mut rng, mut player) = (fastrand::Rng::with_seed(1), arrived(world, place));
    let (mut stops, mut cells) = (0, std::collections::BTreeSet::new());
    for _ in 0..turns {
        let mut controls = Controls::towards(Heading(rng.f32() * 360.0), Gait::Run);
        for _ in 0..rng.u8(1..60) {
            controls.jump = (rng.u8(..100) == 0).then_some(1.0);
            let from = player.camera(world, Viewpoint::FirstPerson, 1.0, 1.5).eye;
            player.update(world, &Default::default(), &controls, FRAME / 2);
            let eye = player.camera(world, Viewpoint::FirstPerson, 1.0, 1.5).eye;
            let (direction, length) = (eye.relative_to(from.block()) - from.local).normalize_and_length();
            let passed = world.ray(Ray { from, direction, length });
            assert!(passed.is_none(), "went through {passed:?} from {from:?}");
            // It slants, since an eye may be a hair outside its cell, where a vertical ray passes beside the floor.
            let down = Vec3::new(0.01, 0.01, -1.0).normalize();
            let below = world.ray(Ray { from: eye, direction: down, length: 1000.0 });
            assert!(below.is_some(), "nothing is under {eye:?}");
            let mut touched = Vec::new();
            world.sphere(eye, 0.2, &mut touched);
            assert!(touched.iter().all(|it| matches!(it, Target::Terrain(_))), "{eye:?} is in {touched:?}");
            stops += u32::from(length < 0.1);
            cells.insert(player.position().cell);
        }
    }
    (stops, cells.len())
}

#[test]
fn running_into_walls_never_gets_through_one() {
    for name in ["building-interior", "dungeon-start", "town-square"] {
        let (world, place) = load_around(name);
        let (stops, cells) = run_at_random(&world, place, 2000);
        assert!(stops > 20 && cells > 3, "{name}: {stops} stops in {cells} cells");
    }
}

#[test]
fn a_walker_stops_at_a_missing_block_and_at_the_edge_of_the_map() {
    for name in ["beside-missing-landblock", "map-corner"] {
        let (world, place) = load_around(name);
        let mut player = arrived(&world, place);
        (0..300).for_each(|_| {
            player.update(&world, &Default::default(), &Controls::towards(Heading(270.0), Gait::Run), FRAME)
        });
        let Position { cell, local } = player.position();
        assert_eq!(cell.block(), place.cell.block());
        assert!(local.x < 0.2, "{name}: {local}");
        assert!((local.z - world.ground(cell.block()).unwrap().height(local.truncate())).abs() < 0.01);
    }
}
