use glam::{Quat, Vec2, Vec3, vec3};
use landfall_space::*;

fn block(raw: u16) -> BlockId {
    BlockId::from_raw(raw).unwrap()
}

#[test]
fn blocks_stop_at_the_edges_of_the_map() {
    assert_eq!(BlockId::all().count(), 255 * 255);
    assert_eq!(block(0xA9B4).offset(1, -2), Some(block(0xAAB2)));
    for (from, dx, dy) in [(0x0000, -1, 0), (0xFEFE, 0, 1), (0x00FE, 0, 2), (0x0101, i32::MAX, 0)] {
        assert_eq!(block(from).offset(dx, dy), None);
    }
    assert_eq!(block(0x1020).distance(block(0x131B)), 5);
    assert_eq!(block(0x0000).offset_from(block(0xFE01)), vec3(-48_768.0, -192.0, 0.0));
}

#[test]
fn outdoor_positions_move_to_their_block_and_indoor_ones_stay() {
    assert_eq!(CellId::outdoor(block(0xA9B4), Vec2::new(84.0, 7.1)), CellId(0xA9B4_0019));
    let stray = Position { cell: CellId(0xA9B4_0001), local: vec3(-1.0, 400.0, 5.0) };
    let moved = stray.normalized().unwrap();
    assert_eq!(moved, Position { cell: CellId(0xA8B6_0039), local: vec3(191.0, 16.0, 5.0) });
    assert_eq!(moved.relative_to(block(0xA9B4)), stray.local);
    let room = Position { cell: CellId(0xA9B4_0100), ..stray };
    assert_eq!(room.normalized(), Some(room));
    assert!(Position::outdoors(block(0xA9B4), vec3(-1e-9, 0.0, 0.0)).unwrap().local.x < BLOCK_SIDE);
    assert_eq!(Position::outdoors(block(0), vec3(-0.1, 0.0, 0.0)), None);
    assert_eq!(Position::outdoors(block(0), Vec3::NAN), None);
}

#[test]
fn frames_compose_and_invert() {
    let room = Isometry::new(vec3(10.0, -40.0, -12.0), Quat::from_xyzw(0.0, 0.0, -0.7, 0.7));
    assert!(room.affine().inverse().transform_point3(vec3(11.0, -44.0, -11.0)).abs_diff_eq(vec3(4.0, 1.0, 1.0), 1e-5));
    let (child, point) = (Isometry::new(Vec3::X, Quat::from_rotation_x(1.0)), vec3(1.0, 2.0, 3.0));
    let expected = room.transform_point(child.transform_point(point));
    assert!((room * child).affine().transform_point3(point).abs_diff_eq(expected, 1e-4));
    assert_eq!(Isometry::new(Vec3::ZERO, Quat::NAN).rotation(), Quat::IDENTITY);
}

#[test]
fn headings_turn_clockwise_from_north() {
    assert!(Heading(90.0).forward().abs_diff_eq(Vec3::X, 1e-6));
    assert!((Heading(90.0).to_quat() * Vec3::Y).abs_diff_eq(Vec3::X, 1e-6));
    assert!((Heading::from_quat(Heading(219.5).to_quat()).0 - 219.5).abs() < 1e-3);
    assert_eq!((Heading::from_degrees(-1e-9), Heading(350.0).turned(20.0)), (Heading(0.0), Heading(10.0)));
}

#[test]
fn bounds_follow_a_transform() {
    let transform = Isometry::new(vec3(10.0, 0.0, 0.0), Heading(90.0).to_quat()).affine();
    let turned = Aabb::new(Vec3::ZERO, vec3(1.0, 2.0, 3.0)).transformed(&transform);
    assert!(turned.min.abs_diff_eq(vec3(10.0, -1.0, 0.0), 1e-5) && turned.max.abs_diff_eq(vec3(12.0, 0.0, 3.0), 1e-5));
    assert!((turned.distance(vec3(15.0, 4.0, 1.0)) - 5.0).abs() < 1e-5);
    assert!(Aabb::EMPTY.transformed(&transform).is_empty() && !Aabb::EMPTY.intersects(turned));
    assert_eq!(Aabb::EMPTY.union(turned), turned);
    let plane = Plane::through(Vec3::Y, Vec3::Y).transformed(&transform);
    assert!((plane.distance(vec3(14.0, 7.0, 7.0)) - 3.0).abs() < 1e-5);
}
