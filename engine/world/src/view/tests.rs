use glam::{Vec2, Vec3};
use landfall_archive::{CellRow, Generation};
use landfall_space::{Heading, Position, Sphere};

use super::cull::CellPack;
use super::*;
use crate::Ray;
use crate::fixtures::*;
use crate::test_world::{find_visible, rows_of, visible_parts, visible_terrain};

fn look(world: &World, eye: Position, forward: Vec3) -> Visible {
    let mut visible = Visible::default();
    find_visible(&mut visible, world, &camera(eye, forward));
    visible
}

fn only_block(visible: &Visible) -> &VisibleBlock {
    assert_eq!(visible.blocks().count(), 1);
    visible.blocks().next().unwrap()
}

fn cells(visible: &Visible) -> Vec<(u16, SeenFrom)> {
    visible.blocks().flat_map(VisibleBlock::cells).map(|seen| (seen.row.0, seen.sight)).collect()
}

#[test]
fn every_instruction_set_culls_as_the_scalar_test_does() {
    let (mut rng, mut visible, mut seen) = (fastrand::Rng::with_seed(1), Visible::default(), 0);
    for count in [0, 1, 15, 16, 17, 255, 256, 257, 3000] {
        let sphere = |row: usize| {
            let cluster = Vec3::new((row / 16 % 14) as f32, (row / 224) as f32, 0.0) * 13.0;
            Sphere::new(cluster + random_point(&mut rng) * 5.0, rng.f32() * 3.0)
        };
        let spheres: Vec<Sphere> = (0..count).map(sphere).collect();
        let world = spheres.iter().fold(TestBlock::new(HOME), |block, sphere| block.with_part(*sphere)).world();
        for _ in 0..30 {
            let eye = outdoors(rng.f32() * 192.0, rng.f32() * 192.0, 2.0);
            find_visible(&mut visible, &world, &camera(eye, random_point(&mut rng) * Vec3::new(1.0, 1.0, 0.2)));
            let wanted: Vec<u32> =
                (0..count as u32).filter(|&row| visible.view().frustum().sees_sphere(spheres[row as usize])).collect();
            seen += wanted.len();
            for level in levels() {
                let near = world.buckets.get(HOME).unwrap().near.unwrap();
                let mut mask = PartMask::default();
                visible.blocks().for_each(|block| mask.cull_with(level, block, near));
                assert_eq!(rows_of(&mask), wanted);
                assert!(wanted.iter().all(|&row| mask.contains(row)));
            }
        }
    }
    assert!(seen > 10_000, "only {seen} parts were ever in view");
}

#[test]
fn a_cells_parts_are_culled_by_its_own_rectangle_on_every_instruction_set() {
    let mut rng = fastrand::Rng::with_seed(3);
    let eye = outdoors(96.0, 9.0, 0.0);
    let sphere = |_| Sphere::new(eye.local + Vec3::Y * 40.0 + random_point(&mut rng) * 30.0, rng.f32() * 3.0);
    let spheres: Vec<Sphere> = (0..1000).map(sphere).collect();
    let world = spheres.iter().fold(TestBlock::new(HOME), |block, sphere| block.with_part(*sphere)).world();
    let mut visible = look(&world, eye, Vec3::new(0.1, 1.0, 0.1));
    let (block, mut wanted) = (&mut visible.as_mut()[0].blocks[0], Vec::new());
    block.is_seen_outdoors = false;
    for start in (0..1000).step_by(25) {
        let (rows, middle) = (start..start + rng.usize(1..=25), random_point(&mut rng).truncate() * 0.4);
        let rect = ScreenRect { min: middle - rng.f32() * 0.6, max: middle + 0.5 };
        CellPack::push(&mut block.cell_tests, rows.clone().into(), rect);
        wanted.extend(rows.filter(|&row| block.frustum.through(rect).sees_sphere(spheres[row])).map(|row| row as u32));
    }
    assert!((30..300).contains(&wanted.len()), "{} parts are in their rectangles", wanted.len());
    for level in levels() {
        let mut mask = PartMask::default();
        mask.cull_with(level, block, world.buckets.get(HOME).unwrap().near.unwrap());
        assert_eq!(rows_of(&mask), wanted);
    }
}

#[test]
fn a_maze_shows_every_cell_that_a_ray_reaches_and_few_others() {
    let mut rng = fastrand::Rng::with_seed(2);
    let world = maze(24, || rng.f32() < 0.3).world();
    let rooms = &world.cells.get(HOME).unwrap().cells.cells;
    let (mut visible, mut shown) = (Visible::default(), 0);
    for _ in 0..200 {
        let room = rooms[rng.usize(..rooms.len())];
        // A third of the coordinates lie exactly on a boundary.
        let place = (random_point(&mut rng) * Vec3::new(1.5, 1.5, 0.9)).clamp(Vec3::NEG_ONE, Vec3::ONE);
        let eye = Position { cell: room.id, local: room.bounds.center() + place * room.bounds.half_extents() };
        let camera = camera(eye, Heading(rng.f32() * 360.0).forward());
        find_visible(&mut visible, &world, &camera);
        assert!(visible.view().outdoors().is_none() && visible_terrain(&visible, &world).is_empty());
        shown += cells(&visible).len();
        for _ in 0..40 {
            let point = random_point(&mut rng).truncate() * Vec2::new(1.0, 0.1);
            let hit = world.ray(Ray { from: eye, direction: camera.direction_through(point), length: 500.0 });
            let Some(cell) = hit.map(|hit| hit.at.cell) else {
                assert_eq!(place.abs().max_element(), 1.0, "only a ray that starts in a wall gets out");
                continue;
            };
            let rect = visible.rect_of(&world, cell).unwrap_or_else(|| panic!("{cell} is hidden from {camera:?}"));
            assert!(point.cmpge(rect.min - 0.01).all() && point.cmple(rect.max + 0.01).all());
        }
    }
    assert!(shown / 200 < rooms.len() / 20, "{} of {} cells in a view", shown / 200, rooms.len());
}

#[test]
fn a_hall_of_many_loops_shows_what_is_in_front_and_nothing_behind() {
    let world = maze(31, || false).world();
    let visible = look(&world, indoors(15 * 31 + 15, 155.0, 155.0, 2.0), Vec3::new(1.0, 0.3, 0.0));
    for room in world.cells.get(HOME).unwrap().cells.cells.iter() {
        let is_shown = visible.rect_of(&world, room.id).is_some();
        assert!(is_shown || !visible.view().frustum().sees_sphere(Sphere::new(room.bounds.center(), 0.0)));
        assert!(!is_shown || visible.view().frustum().sees_box(room.bounds.inflate(10.0)));
    }
}

#[test]
fn a_door_is_seen_through_from_its_own_side_only() {
    let world = house().world();
    let from_front = look(&world, outdoors(52.0, 30.0, 1.6), Vec3::Y);
    assert_eq!(cells(&from_front), [0, 1, 2].map(|row| (row, SeenFrom::FromOutdoors)));
    assert!(matches!(
        only_block(&from_front).openings(),
        [Opening { way: OpeningDirection::In, is_at_eye: false, .. }]
    ));
    assert!(only_block(&from_front).cell(CellRow(0)).unwrap().rect.max.x < 0.2);
    assert_eq!(cells(&look(&world, outdoors(52.0, 90.0, 1.6), Vec3::NEG_Y)), []);

    let looking_out = look(&world, indoors(0, 52.0, 58.0, 1.6), Vec3::NEG_Y);
    assert!(matches!(
        only_block(&looking_out).openings(),
        [Opening { way: OpeningDirection::Out(SeenFrom::Indoors), .. }]
    ));
    assert!(looking_out.view().outdoors().unwrap().rect().max.x < 0.4);
    assert_eq!(visible_terrain(&looking_out, &world).len(), 1);

    let looking_in = look(&world, indoors(0, 52.0, 52.0, 1.6), Vec3::Y);
    assert!(looking_in.view().outdoors().is_none() && visible_terrain(&looking_in, &world).is_empty());
    assert!(!looking_in.sees(&world, outdoors(52.0, 80.0, 1.0).cell, Sphere::new(Vec3::new(52.0, 80.0, 1.0), 1.0)));
    assert!(looking_in.sees(&world, room_id(1), Sphere::new(Vec3::new(52.0, 65.0, 1.0), 1.0)));
}

#[test]
fn both_sides_of_a_doorway_stay_visible_whichever_cell_the_eye_is_counted_in() {
    let world = house().world();
    for y in [49.99, 49.9999, 50.0, 50.0001, 50.01] {
        for eye in [outdoors(52.0, y, 1.6), indoors(0, 52.0, y, 1.6)] {
            for forward in [Vec3::X, Vec3::Y, Vec3::NEG_Y] {
                let visible = look(&world, eye, forward);
                assert_eq!(visible.rect_of(&world, room_id(0)), Some(ScreenRect::WHOLE));
                assert_eq!(visible.view().outdoors().map(Frustum::rect), Some(ScreenRect::WHOLE));
            }
        }
    }
}

#[test]
fn sealed_cells_are_not_relative_to_the_ground_that_they_share() {
    let world = maze(3, || false).world();
    let visible = look(&world, outdoors(5.0, 5.0, 1.6), Vec3::X);
    assert_eq!((cells(&visible), visible_terrain(&visible, &world).len()), (vec![], 1));
}

#[test]
fn only_the_revealed_generation_and_whole_layers_are_seen() {
    let mut world = TestBlock::new(HOME).world();
    TestBlock::new(EAST).with_part(Sphere::new(Vec3::splat(9.0), 1.0)).add_to(&mut world);
    let counts = |world: &World| {
        let visible = look(world, outdoors(100.0, 9.0, 2.0), Vec3::X);
        (
            visible_terrain(&visible, world).len(),
            visible.blocks().map(|block| visible_parts(block, world).len()).sum::<usize>(),
        )
    };
    assert_eq!(counts(&world), (2, 1));
    world.buckets.detach_near(EAST);
    assert_eq!(counts(&world), (2, 0));
    world.buckets.begin(Generation(1), Default::default());
    TestBlock::new(HOME.offset(2, 0).unwrap()).add_to(&mut world);
    assert_eq!(counts(&world), (0, 0));
    world.buckets.reveal();
    assert_eq!(counts(&world), (1, 0));
}

#[test]
fn a_block_that_is_back_with_more_cells_after_a_teleport_shows_them() {
    let (mut world, mut visible) = (TestBlock::new(HOME).world(), Visible::default());
    find_visible(&mut visible, &world, &camera(outdoors(55.0, 40.0, 2.0), Vec3::Y));
    crate::test_world::retire(&mut world, HOME);
    world.buckets.begin(world.buckets.generation().next(), HOME);
    house().add_to(&mut world);
    world.buckets.reveal();
    find_visible(&mut visible, &world, &camera(indoors(0, 52.0, 55.0, 2.0), Vec3::NEG_Y));
    assert_eq!(cells(&visible), [(0, SeenFrom::Indoors)]);
}
