use std::ops::ControlFlow;
use std::time::Duration;

use glam::{Vec2, Vec3};
use landfall_archive::{Asset, Blob, Generation, Near, Shape};
use landfall_space::{Aabb, Heading, Place, Sphere};
use parry3d::query::{self, PointQuery, RayCast};
use parry3d::shape::{FeatureId, Triangle};

use super::placed::PlacedCollider;
use super::*;
use crate::fixtures::*;
use crate::test_world::{self, Layers};
use crate::view::Visible;
use crate::{Controls, Gait, Player, Viewpoint, World};

fn cast(world: &World, from: Position, direction: Vec3) -> Option<(Target, f32)> {
    let hit = world.ray(Ray { from, direction: direction.normalize(), length: 300.0 })?;
    Some((hit.target, (hit.distance * 100.0).round() / 100.0))
}

fn touching(world: &World, center: Position, radius: f32) -> Vec<Target> {
    let mut touched = vec![Target::Body(LiveId(0))];
    world.sphere(center, radius, &mut touched);
    touched
}

fn object(block: BlockId, row: u32) -> Target {
    Target::Object { block, row }
}

#[test]
fn trees_of_every_size_agree_with_brute_force_on_every_instruction_set() {
    let (mut rng, mut found) = (fastrand::Rng::with_seed(1), 0);
    for count in [0, 1, 16, 17, 32, 33, 256, 257, 273, 1000, 4097, 5000] {
        let triangle = |_| {
            let center = random_point(&mut rng) * 50.0;
            [(); 3].map(|()| center + random_point(&mut rng) * 4.0)
        };
        let asset = Blob::new(&Asset::Shape(Shape::new((0..count).map(triangle).collect()))).unwrap();
        let shape = asset.shape().unwrap();
        let rows_where = |test: &dyn Fn(Aabb) -> bool| -> Vec<u32> {
            (0..count).filter(|&row| test(Aabb::from_points(shape.triangles[row as usize]))).collect()
        };
        for turn in 0..20 {
            let core = Sphere::new(random_point(&mut rng) * 50.0, if turn == 0 { 200.0 } else { 4.0 }).aabb();
            let region = tree::RoundedBox { core, radius: (turn % 3 * 6) as f32 };
            let direction = if turn < 3 { -Vec3::AXES[turn] } else { random_point(&mut rng).normalize() };
            let local_ray = LocalRay::new(core.center(), direction);
            let wanted = [
                rows_where(&|it| it.inflate(4.0).distance(core.center()) <= region.radius || turn == 0),
                rows_where(&|it| local_ray.span(it, 60.0).is_some()),
            ];
            found += wanted[1].len();
            let orders = levels().into_iter().map(|level| {
                let (mut touched, mut entered) = (Vec::new(), Vec::new());
                tree::overlap(level, &shape.tree, region, &TestLimit::new(u32::MAX), |row| {
                    touched.push(row);
                    ControlFlow::Continue(())
                });
                tree::cast(level, &shape.tree, &local_ray, 60.0, &TestLimit::new(u32::MAX), &mut |row| {
                    entered.push(row);
                    60.0
                });
                [touched, entered]
            });
            let mut orders: Vec<_> = orders.collect();
            orders.dedup();
            orders[0].iter_mut().for_each(|rows| rows.sort_unstable());
            assert_eq!(orders, [wanted]);
        }
    }
    assert!(found > 100, "rays entered only {found} boxes");
}

#[test]
fn a_walk_through_boxes_that_all_overlap_stops_at_its_limit() {
    let asset = Blob::new(&Asset::Shape(Shape::new(vec![[Vec3::X, Vec3::Y, Vec3::Z]; 20_000]))).unwrap();
    let (tree, limits, mut visits) = (&asset.shape().unwrap().tree, [(); 2].map(|()| TestLimit::new(500)), [0; 2]);
    tree::overlap(levels()[0], tree, Sphere::new(Vec3::ZERO, 1.0).into(), &limits[0], |_| {
        visits[0] += 1;
        ControlFlow::Continue(())
    });
    tree::cast(levels()[0], tree, &LocalRay::new(Vec3::ZERO, Vec3::ONE), 9.0, &limits[1], &mut |_| {
        visits[1] += 1;
        9.0
    });
    assert!(visits.iter().all(|visits| (300..500).contains(visits)), "{visits:?}");
    assert!(limits.iter().all(TestLimit::is_exceeded));
}

#[test]
fn a_ray_hits_a_triangle_exactly_as_in_parry3d() {
    let (mut rng, mut hits) = (fastrand::Rng::with_seed(6), 0);
    for turn in 0..20_000 {
        // Every other case lies on a coarse grid, so that rays start in the plane, run along it, and meet edges.
        let [a, b, c, origin, direction] = [(); 5].map(|()| random_point(&mut rng) * 2.0).map(|point| match turn % 2 {
            0 => point.round(),
            _ => point,
        });
        let ours = placed::cast_at_triangle([a, b, c], &LocalRay::new(origin, direction), 2.0);
        let theirs =
            Triangle::new(a, b, c).cast_local_ray_and_get_normal(&query::Ray::new(origin, direction), 2.0, false);
        let theirs = theirs.map(|hit| (hit.time_of_impact, hit.normal, hit.feature == FeatureId::Face(1)));
        assert_eq!(ours.map(|hit| (hit.distance, hit.normal, hit.is_from_behind)), theirs, "turn {turn}");
        hits += u32::from(ours.is_some());
    }
    assert!(hits > 500, "only {hits} rays hit");
}

#[test]
fn a_sphere_touches_a_round_collider_just_when_it_has_a_contact() {
    let (mut rng, mut touched) = (fastrand::Rng::with_seed(7), 0);
    for collider in [PlacedCollider::cylinder(Vec3::NEG_Z, 1.5, 3.0), PlacedCollider::Ball(Sphere::new(Vec3::X, 1.5))] {
        for _ in 0..2000 {
            let sphere = Sphere::new(random_point(&mut rng) * 3.0, rng.f32() * 1.5);
            assert_eq!(collider.touches(sphere), collider.contact(sphere).is_some(), "{sphere:?}");
            touched += u32::from(collider.touches(sphere));
        }
    }
    assert!((500..3500).contains(&touched), "{touched} spheres touched");
}

#[test]
fn rays_and_spheres_name_each_kind_of_solid() {
    let world = TestBlock::new(HOME)
        .with_box(cuboid([20.0, 9.0, 0.0], [22.0, 11.0, 3.0]))
        .with_round(Vec3::new(10.0, 20.0, 0.0), 1.0, 4.0)
        .with_round(Vec3::new(10.0, 4.0, 1.0), 2.0, 0.0)
        .world();
    let eye = outdoors(10.0, 10.0, 1.0);
    assert_eq!(cast(&world, eye, Vec3::X), Some((object(HOME, 0), 10.0)));
    assert_eq!(cast(&world, eye, Vec3::Y), Some((object(HOME, 1), 9.0)));
    assert_eq!(cast(&world, eye, Vec3::NEG_Y), Some((object(HOME, 2), 4.0)));
    assert_eq!(cast(&world, eye, Vec3::NEG_Z), Some((Target::Terrain(HOME), 1.0)));
    assert_eq!(cast(&world, eye, Vec3::Z), None);
    assert_eq!(cast(&world, outdoors(10.5, 20.0, 9.0), Vec3::NEG_Z), Some((object(HOME, 1), 5.0)));
    assert_eq!(touching(&world, eye, 0.9), []);
    assert_eq!(touching(&world, eye, 9.5), [Target::Terrain(HOME), object(HOME, 1), object(HOME, 2)]);
}

#[test]
fn a_ray_hits_rough_ground_where_it_first_goes_under() {
    let mut world = World::default();
    let height = |point: Vec2| libm::sinf(point.x * 0.05) * 15.0 + libm::cosf(point.y * 0.09) * 10.0;
    TestBlock::new(HOME).with_heights(height).add_to(&mut world);
    TestBlock::new(EAST).with_heights(|point| height(point + Vec2::X * 192.0)).add_to(&mut world);
    let clearance = |point: Vec3| {
        let at = Position::outdoors(HOME, point)?;
        Some(point.z - world.ground(at.block())?.height(at.local.truncate()))
    };
    let (mut rng, mut hits) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..300 {
        let from = outdoors(rng.f32() * 384.0, rng.f32() * 192.0, 26.0);
        let direction = (random_point(&mut rng) * Vec3::new(1.0, 1.0, 0.3) - Vec3::Z * 0.2).normalize();
        let hit = world.ray(Ray { from, direction, length: 300.0 });
        let point = |distance: f32| from.relative_to(HOME) + direction * distance;
        let mut before = (0..hit.map_or(300.0, |hit| hit.distance) as u16).map(|metres| point(metres.into()));
        assert!(before.all(|point| clearance(point).is_none_or(|height| height > -0.01)));
        if let Some(hit) = hit {
            hits += 1;
            assert_eq!(hit.target, Target::Terrain(hit.at.block()));
            assert!(clearance(point(hit.distance)).unwrap().abs() < 0.01 && hit.normal.z > 0.0);
        }
    }
    assert!(hits > 80, "only {hits} rays came down");
}

#[test]
fn no_triangle_of_twisted_ground_is_passed_over() {
    let (mut rng, mut found) = (fastrand::Rng::with_seed(4), [0; 2]);
    let noise = |point: Vec2| fastrand::Rng::with_seed((point.x * 999.0 + point.y) as u64).f32();
    let world = TestBlock::new(HOME).with_heights(|point| point.x * 0.2 + noise(point) * 30.0).world();
    let ground = world.ground(HOME).unwrap();
    let triangles: Vec<_> = (0..64).flat_map(|cell| ground.triangles(cell / 8, cell % 8)).map(Triangle::from).collect();
    for turn in 0..3000 {
        // Every fourth starts on a line of the grid, and every third runs along an axis.
        let point = Vec2::new(rng.f32(), rng.f32()) * 191.0;
        let point = if turn % 4 == 0 { (point / 24.0).floor() * 24.0 + Vec2::Y * 0.5 } else { point };
        let from = outdoors(point.x, point.y, ground.height(point) + rng.f32() * 20.0 - 5.0);
        let direction = if turn % 3 == 0 { -Vec3::AXES[turn / 3 % 3] } else { random_point(&mut rng).normalize() };

        let ray = query::Ray::new(from.local, direction);
        let wanted = triangles.iter().filter_map(|it| it.cast_local_ray(&ray, 150.0, false)).reduce(f32::min);
        let hit = world.ray(Ray { from, direction, length: 150.0 }).map(|hit| hit.distance);
        assert!((hit.unwrap_or(-1.0) - wanted.unwrap_or(-1.0)).abs() < 1e-3, "{hit:?}, not {wanted:?}, in turn {turn}");

        let radius = rng.f32() * 8.0;
        let is_touched = triangles.iter().any(|it| it.distance_to_local_point(from.local, false) < radius);
        assert_eq!(touching(&world, from, radius).len(), usize::from(is_touched), "turn {turn}");
        found = [found[0] + usize::from(hit.is_some()), found[1] + usize::from(is_touched)];
    }
    assert!(found.iter().all(|count| (500..2500).contains(count)), "{found:?}");
}

#[test]
fn a_ray_hits_a_cylinder_where_it_first_gets_inside() {
    let (mut rng, mut hits) = (fastrand::Rng::with_seed(5), 0);
    let body = Body { id: LiveId(7), feet: outdoors(50.0, 50.0, 0.0), radius: 1.5, height: 3.0 };
    // Metres outside its surface.
    let gap = |point: Vec3| (point.truncate().distance(Vec2::splat(50.0)) - 1.5).max((point.z - 1.5).abs() - 1.5);
    for turn in 0..3000 {
        let start = Vec3::new(50.0, 50.0, 1.5) + random_point(&mut rng) * 3.0;
        let direction = if turn % 2 == 0 { Vec3::AXES[turn % 3] } else { random_point(&mut rng).normalize() };
        let hit = body.hit_by(Ray { from: outdoors(start.x, start.y, start.z), direction, length: 3.0 });
        let centimetres = (hit.map_or(3.0, |hit| hit.distance) * 100.0) as u16;
        assert!((0..centimetres).all(|step| gap(start + direction * f32::from(step) / 100.0) > -1e-3), "turn {turn}");
        let Some(Hit { distance, at, normal, .. }) = hit else { continue };
        hits += 1;
        assert!(distance <= 3.0 && gap(at.local) < 1e-3, "turn {turn}");
        assert!(distance == 0.0 || (gap(at.local + normal) - 1.0).abs() < 1e-3, "{normal} in turn {turn}");
    }
    assert!((300..2000).contains(&hits), "{hits} hits");
}

#[test]
fn a_straddling_object_is_solid_from_both_sides_until_its_own_block_goes() {
    let mut world = TestBlock::new(HOME).with_box(cuboid([188.0, 9.0, 0.0], [198.0, 11.0, 3.0])).world();
    let east = TestBlock::new(EAST).with_box(cuboid([-6.0, 19.0, 0.0], [4.0, 21.0, 3.0])).add_to(&mut world);
    let across_the_seam = |world: &World| {
        [outdoors(196.0, 15.0, 5.0), outdoors(188.0, 15.0, 5.0)].map(|center| touching(world, center, 4.9))
    };
    let (ours, theirs) = (object(HOME, 0), object(EAST, 0));
    assert_eq!(across_the_seam(&world), [[ours, theirs]; 2]);
    assert_eq!(touching(&world, outdoors(197.0, 11.2, 1.0), 0.5), [ours]);
    assert_eq!(cast(&world, outdoors(187.0, 15.0, 1.0), Vec3::Y), Some((theirs, 4.0)));
    // Detaching is enough, though the owners still hold everything.
    world.buckets.detach_near(EAST);
    assert_eq!(across_the_seam(&world), [[ours]; 2]);
    test_world::retire(&mut world, EAST);
    assert_eq!(touching(&world, outdoors(197.0, 11.2, 1.0), 0.5), [ours]);
    test_world::publish(&mut world, &east);
    assert_eq!(across_the_seam(&world), [[ours, theirs]; 2]);
    world.buckets.begin(Generation(1), HOME);
    assert_eq!(across_the_seam(&world), [[]; 2]);
    assert_eq!(cast(&world, outdoors(9.0, 9.0, 1.0), Vec3::NEG_Z), None);
}

#[test]
fn queries_change_space_only_at_portals() {
    let world = house().with_box(cuboid([51.0, 64.0, 0.0], [53.0, 65.0, 2.0])).world();
    // In by the door, and through a rock that is outdoors.
    assert_eq!(cast(&world, outdoors(52.0, 40.0, 1.0), Vec3::Y), Some((Target::Walls(room_id(1)), 30.0)));
    assert_eq!(cast(&world, indoors(1, 52.0, 68.0, 1.0), Vec3::NEG_Z), Some((Target::Walls(room_id(2)), 5.0)));
    let out =
        world.ray(Ray { from: indoors(1, 52.0, 68.0, 2.0), direction: Vec3::new(0.0, -0.998, -0.05), length: 99.0 });
    assert_eq!(out.map(|hit| (hit.target, hit.at.cell.is_indoors())), Some((Target::Terrain(HOME), false)));
    assert_eq!(touching(&world, indoors(1, 52.0, 65.0, 0.2), 1.0), []);
    assert_eq!(touching(&world, outdoors(52.0, 49.8, 0.2), 1.0), [Target::Terrain(HOME), Target::Walls(room_id(0))]);

    let dungeon = maze(2, || false).world();
    assert_eq!(cast(&dungeon, outdoors(5.0, 5.0, 1.0), Vec3::X), None);
    assert_eq!(touching(&dungeon, outdoors(1.0, 1.0, 3.0), 2.0), []);
    assert_eq!(cast(&dungeon, indoors(0, 5.0, 5.0, 1.0), Vec3::X), Some((Target::Walls(room_id(2)), 15.0)));
}

#[test]
fn picking_finds_the_nearest_of_what_is_drawn_solid_or_alive() {
    let world = TestBlock::new(HOME)
        .with_box(cuboid([0.0, 40.0, 0.0], [60.0, 41.0, 9.0]))
        .with_part(Sphere::new(Vec3::new(20.0, 30.0, 2.0), 2.0))
        .with_part(Sphere::new(Vec3::new(20.0, 50.0, 2.0), 8.0))
        .world();
    let camera = camera(outdoors(20.0, 10.0, 2.0), Vec3::Y);
    let pick = |x: f32, bodies: &[Body]| world.pick(&camera, Vec2::X * x, bodies.iter().copied()).map(|hit| hit.target);
    let body = |y: f32| Body { id: LiveId(7), feet: outdoors(20.0, y, 0.0), radius: 0.5, height: 3.0 };
    assert_eq!(pick(0.005, &[body(45.0)]), Some(object(HOME, 1)), "the wall hides it");
    assert_eq!(pick(0.005, &[body(35.0)]), Some(Target::Body(LiveId(7))), "what is only drawn does not");
    // Inside the near part's bounds but beside its triangles.
    assert_eq!(pick(0.09, &[]), Some(object(HOME, 0)));
}

#[test]
fn whatever_damage_passes_the_checks_leaves_every_query_running() {
    let mut world = World::default();
    world.buckets.reveal();
    let block = (0..40u8).fold(house(), |block, row| {
        let spot = Vec3::new(50.0 + f32::from(row % 5), 44.0 + f32::from(row / 5), 0.0);
        block.with_round(spot, 0.1, f32::from(row % 2)).with_part(Sphere::new(spot, 1.0))
    });
    let Layers { terrain, near } = block.add_to(&mut world);
    let (mut rng, mut visible, mut passed) = (fastrand::Rng::with_seed(3), Visible::default(), 0);
    for _ in 0..1500 {
        let mut bytes = near.bytes().to_vec();
        for _ in 0..8 {
            let words = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, 0.0, -1.0].map(f32::to_bits);
            let word = rng.choice(words.into_iter().chain([1, 2, rng.clone().u32(..)]).collect::<Vec<_>>()).unwrap();
            *rng.choice(bytes.as_chunks_mut::<4>().0).unwrap() = word.to_ne_bytes();
        }
        let Ok(near) = Blob::<Near>::from_bytes(&bytes) else { continue };
        passed += 1;
        test_world::retire(&mut world, HOME);
        test_world::publish(&mut world, &Layers { terrain: terrain.clone(), near });
        for start in [outdoors(52.5, 48.5, 0.0), indoors(0, 52.0, 58.0, 0.0)] {
            let mut player = Player::default();
            player.arrive(&world, Place::new(start, Heading::NORTH), Generation(0));
            player.update(
                &world,
                &Default::default(),
                &Controls::towards(Heading::NORTH, Gait::Run),
                Duration::from_millis(200),
            );
            assert!(player.position().local.is_finite());
            let camera = player.camera(&world, Viewpoint::THIRD_PERSON, 1.0, 1.5);
            test_world::find_visible(&mut visible, &world, &camera);
            visible.blocks().for_each(|block| _ = test_world::visible_parts(block, &world));
            world.pick(&camera, Vec2::ZERO, []);
            touching(&world, start, 12.0);
        }
    }
    assert!((100..1500).contains(&passed), "{passed} damaged archives passed");
}
