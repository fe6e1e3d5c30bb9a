//! Names, the radar, targeting and picking.

use landfall_world::{Ray, Target};

use super::*;

/// Whether someone is drawn, on the radar, a target, named, and under a ray.
fn queries(scene: &mut Scene) -> [bool; 5] {
    scene.tick(FRAME);
    let Scene { live, world, camera, visible, .. } = &*scene;
    let ray = Ray { from: camera.eye, direction: Vec3::Y, length: 50.0 };
    [
        !scene.shown().is_empty(),
        live.nearest(&world.buckets).count() > 0,
        live.find_nearest(&world.buckets, camera.eye, 50.0, |_| true).is_some(),
        !live.name_tags(world, visible).is_empty(),
        live.bodies_along(&world.buckets, ray).count() > 0,
    ]
}

#[test]
fn an_object_survives_demotion_but_is_in_no_query_without_its_block_or_while_it_is_hidden() {
    let mut scene = scene();
    assert_eq!(queries(&mut scene), [true; 5]);
    scene.world.buckets.detach_near(SEA);
    assert_eq!((queries(&mut scene), scene.live.resident_in(SEA)), ([false; 5], 1));
    scene.publish(SEA);
    for (state, is_there) in
        [(ObjectState::HIDDEN, false), (ObjectState::NOT_DRAWN, false), (ObjectState::GRAVITY, true)]
    {
        scene.apply(SOMEONE, ObjectEvent::State(state));
        assert_eq!(queries(&mut scene), [is_there; 5]);
    }
    scene.begin_portal();
    assert_eq!(queries(&mut scene), [false; 5]);
    scene.world.buckets.reveal();
    assert_eq!(queries(&mut scene), [false; 5]);
}

#[test]
fn in_a_crowd_each_query_gives_the_nearest() {
    let mut scene = Scene::new(Files::peopled());
    let place = |id: u32| at(SEA, SPOT + Vec3::Y * id as f32 / 20.0);
    scene.send((0..1000).map(|id| (LiveId(id), create(object(LiveKind::Creature, HUMAN, at(SEA, SPOT))))));
    scene.settle();
    // Their rows are now in another order than their distances.
    let id_at = |rank: u32| LiveId(rank * 389 % 1000);
    scene.send((0..1000).map(|rank| (id_at(rank), move_to(place(rank), true))));
    scene.tick(FRAME);

    let Scene { live, world, camera, visible, .. } = &scene;
    assert!(live.nearest(&world.buckets).map(|(id, ..)| id).eq((0..256).map(id_at)));
    assert!(live.name_tags(world, visible).iter().map(|tag| tag.id).eq((0..24).map(id_at)));
    let found = [[300, 7], [900, 300], [900, 901]].map(|ranks| {
        live.find_nearest(&world.buckets, camera.eye, 30.0, |it| ranks.map(id_at).contains(&it.id)).map(|it| it.id)
    });
    assert_eq!(found, [Some(id_at(7)), Some(id_at(300)), None]);
    let bodies = live.bodies_along(&world.buckets, Ray { from: camera.eye, direction: Vec3::Y, length: 99.0 });
    assert_eq!(world.pick(camera, glam::Vec2::ZERO, bodies).map(|hit| hit.target), Some(Target::Body(id_at(0))));
}

#[test]
fn no_name_shows_through_a_wall() {
    let mut scene = town(60.0, 115.0);
    // One stands before the house, and one behind it.
    for (id, x, y) in [(1, 60.0, 120.0), (2, 63.0, 142.0)] {
        scene.apply(LiveId(id), create(human(at(TOWN, Vec3::new(x, y, ANY_HEIGHT)))));
    }
    scene.tick(FRAME);
    let tags = scene.live.name_tags(&scene.world, &scene.visible);
    assert_eq!((scene.shown().len(), Vec::from_iter(tags.iter().map(|tag| tag.id))), (2, vec![SOMEONE]));
    assert!((1.5..2.2).contains(&(tags[0].head.z - scene.feet(SOMEONE).z)));
}
