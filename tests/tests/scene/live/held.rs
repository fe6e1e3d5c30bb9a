//! Items in their holders' hands.

use landfall_dat::records::{Clip, Motion, MotionTable};
use serde_json::Value;

use super::*;

const SHIELD: ModelId = ModelId(0x0200_0162);

/// A table in which the body only ever holds one pose.
fn holding_pose(animation: AnimationId, pose: i32) -> MotionTable {
    let (stance, state) = (MotionCommand::NON_COMBAT, MotionCommand::READY);
    let cycle = Motion { clips: vec![Clip { animation, low: pose, high: pose, rate: 0.0 }], ..Motion::default() };
    MotionTable {
        default_stance: stance,
        default_states: [(stance, state)].into_iter().collect(),
        cycles: [(MotionKey::new(stance, state), cycle)].into_iter().collect(),
        ..MotionTable::default()
    }
}

#[test]
fn the_parts_of_held_items_are_where_another_reader_puts_them() {
    let text = std::fs::read(landfall_tests::peopled_world().join("appearances.json")).unwrap();
    let cases = serde_json::from_slice::<Value>(&text).unwrap()["held"].as_array().unwrap().clone();
    let id = |value: &Value| u32::from_str_radix(value.as_str().unwrap(), 16).unwrap();
    let number = |value: &Value| value.as_f64().unwrap() as f32;
    let frame = |value: &Value| {
        let [x, y, z, w, i, j, k] = std::array::from_fn(|index| number(&value[index]));
        (Vec3::new(x, y, z), Quat::from_xyzw(i, j, k, w))
    };
    let table = |case: usize| MotionTableId(0x0900_E000 + case as u32);
    let files = cases.iter().enumerate().fold(Files::peopled(), |files, (row, case)| {
        files.with(table(row), holding_pose(AnimationId(id(&case["animation"])), number(&case["pose"]) as i32))
    });
    let mut scene = Scene::new(files);
    scene.camera.eye.local = Vec3::new(0.0, -100.0, 0.0);

    assert_eq!(cases.len(), 6);
    for (row, case) in cases.iter().enumerate() {
        let (origin, rotation) = frame(&case["frame"]);
        let mut holder = object(LiveKind::Creature, ModelId(id(&case["holder"])), at(SEA, origin));
        holder.whereabouts = Whereabouts::Standing { position: at(SEA, origin), rotation };
        (holder.description.motions, holder.description.scale) = (table(row), number(&case["scale"]));
        let held = item(ModelId(id(&case["item"])), SOMEONE, number(&case["location"]) as u32);
        scene.apply(SOMEONE, create(holder));
        scene.apply(LiveId(2), create(NewObject { placement: PlacementId(number(&case["placement"]) as u32), ..held }));
        scene.tick(FRAME);

        let posed = scene.shown().into_iter().find(|it| it.frames.record() == id(&case["item"])).unwrap();
        for (part, expected) in case["parts"].as_array().unwrap().iter().map(frame).enumerate() {
            let own = scene.world.assets.get(posed.frames).unwrap().part_frame(posed.pose, part).unwrap();
            let (origin, rotation) =
                (posed.origin + posed.rotation * own.origin * posed.scale, posed.rotation * own.rotation());
            let is_turned_alike = [rotation, -rotation].iter().any(|it| it.abs_diff_eq(expected.1, 0.001));
            assert!(origin.abs_diff_eq(expected.0, 0.001) && is_turned_alike, "case {row}: {origin} {rotation}");
        }
    }
}

#[test]
fn several_items_may_arrive_before_their_holder_and_all_go_with_it() {
    let mut scene = Scene::new(Files::peopled());
    scene.apply(LiveId(2), create(item(SWORD, SOMEONE, 1)));
    // A human has no such holding location.
    scene.apply(LiveId(3), create(item(SWORD, SOMEONE, 7)));
    scene.tick(FRAME);
    assert_eq!(scene.shown().len(), 0);
    scene.apply(SOMEONE, create(human(at(SEA, SPOT))));
    scene.apply(LiveId(4), create(item(SHIELD, SOMEONE, 3)));
    scene.tick(FRAME);
    assert_eq!((scene.shown().len(), scene.passes.poses.posed(), scene.live.standing()), (3, 1, 1));
    assert_eq!(scene.feet(LiveId(2)), scene.feet(SOMEONE));

    scene.apply(SOMEONE, ObjectEvent::State(ObjectState::HIDDEN));
    scene.tick(FRAME);
    assert_eq!(scene.shown().len(), 0);
    scene.send([(LiveId(5), create(item(SWORD, SOMEONE, 2))), (SOMEONE, ObjectEvent::Destroy)]);
    scene.settle();
    assert_eq!((scene.live.len(), scene.plugins.live_count()), (0, 0));
}

#[test]
fn an_item_is_picked_up_and_put_down_and_then_outlives_its_holder() {
    let (mut scene, sword) = (scene(), LiveId(2));
    scene.apply(sword, create(object(LiveKind::Thing, SWORD, at(SEA, SPOT + Vec3::X * 3.0))));
    scene
        .apply(sword, ObjectEvent::Attach { holder: SOMEONE, location: HoldingLocation(1), placement: PlacementId(1) });
    scene.apply(SOMEONE, ObjectEvent::Move(perform(MotionCommand::WALK_FORWARD)));
    scene.run(1.0);
    let [holder, held] = scene.shown()[..] else { panic!("two are shown") };
    assert!(holder.origin.y > SPOT.y + 1.0 && held.origin.distance(holder.origin) < 1.5);
    assert_eq!((scene.live.get(sword).unwrap().holder, scene.live.standing()), (Some(SOMEONE), 1));

    scene.apply(sword, move_to(at(SEA, SPOT), false));
    scene.apply(SOMEONE, ObjectEvent::Destroy);
    scene.tick(FRAME);
    assert_eq!((scene.shown()[0].origin, scene.live.standing()), (SPOT, 1));
}

#[test]
fn a_body_with_the_eye_inside_is_not_drawn_nor_what_it_holds() {
    let head = Vec3::Z * 1.6;
    let cases = [
        (LiveKind::OtherPlayer, None, head, 0),
        (LiveKind::Creature, None, head - Vec3::Y * 0.4, 0),
        (LiveKind::OtherPlayer, None, head - Vec3::Y * 0.9, 2),
        (LiveKind::OtherPlayer, None, head + Vec3::Z * 0.5, 2),
        (LiveKind::Creature, Some(perform(MotionCommand::DEAD)), head, 2),
        (LiveKind::Portal, None, head, 2),
    ];
    let mut scene = Scene::new(Files::peopled());
    for (kind, movement, eye, shown) in cases {
        scene.apply(SOMEONE, create(NewObject { movement, ..object(kind, HUMAN, at(SEA, SPOT)) }));
        scene.apply(LiveId(2), create(item(SWORD, SOMEONE, 1)));
        scene.camera.eye = at(SEA, scene.feet(SOMEONE) + eye);
        scene.tick(FRAME);
        assert_eq!(scene.shown().len(), shown, "{kind:?} from {eye}");
    }
}
