use glam::{Vec2, vec2, vec3};
use landfall_space::terrain::{Diagonal::*, *};
use landfall_space::{BlockId, CELL_SIDE};

/// A block whose cell in column `x` of the southern row has the given corners, in the order SW, SE, NE, NW.
fn field(x: usize, heights: [f32; 4], words: [TerrainWord; 4]) -> Heightfield {
    let mut field = Heightfield::new(BlockId::default(), [0.0; 81], [TerrainWord(0); 81]);
    for (corner, index) in Heightfield::corners(x, 0).into_iter().enumerate() {
        (field.heights[index], field.words[index]) = (heights[corner], words[corner]);
    }
    field
}

#[test]
fn diagonals_follow_the_hash() {
    let rising = |block| (0..64).map(move |bit| Diagonal::of(block, bit / 8, bit % 8) == SouthWestToNorthEast);
    let mask: u64 = rising(BlockId::from_raw(0xA9B4).unwrap()).enumerate().map(|(bit, is)| u64::from(is) << bit).sum();
    assert_eq!(mask, 0xDBC9_CCC7_C3E0_FCFF);
    assert_eq!(BlockId::all().flat_map(rising).filter(|&is| is).count(), 2_081_396);
}

#[test]
fn heights_and_normals_come_from_the_triangle() {
    let cases = [
        (0, SouthWestToNorthEast, vec2(18.0, 3.0), 15.0, vec3(-0.137361, -0.549442, 0.824163)),
        (0, SouthWestToNorthEast, vec2(6.0, 12.0), 15.5, vec3(-0.598671, -0.066519, 0.798228)),
        (0, SouthWestToNorthEast, vec2(12.0, 12.0), 20.0, vec3(-0.137361, -0.549442, 0.824163)),
        (1, SouthEastToNorthWest, vec2(18.0, 3.0), 13.25, vec3(-0.163846, -0.081923, 0.983078)),
        (1, SouthEastToNorthWest, vec2(18.0, 15.0), 19.5, vec3(-0.529412, -0.470588, 0.705882)),
    ];
    for (x, diagonal, offset, height, normal) in cases {
        let field = field(x, [10.0, 14.0, 30.0, 12.0], [TerrainWord(0); 4]);
        let ground = field.ground(offset + Vec2::X * CELL_SIDE * x as f32);
        assert_eq!(field.diagonal(x, 0), diagonal);
        assert!((ground.height - height).abs() < 1e-5 && ground.normal.abs_diff_eq(normal, 1e-5), "{ground:?}");
        let faces = field.triangles(x, 0).map(|[a, b, c]| (b - a).cross(c - a).normalize());
        assert!(faces.iter().any(|face| face.abs_diff_eq(normal, 1e-5)));
    }
}

#[test]
fn the_far_edge_and_beyond_use_the_last_cell() {
    let field = field(7, [0.0, 14.0, 0.0, 0.0], [TerrainWord(0); 4]);
    assert_eq!([vec2(192.0, 0.0), vec2(500.0, -9.0)].map(|point| field.height(point)), [14.0; 2]);
}

#[test]
fn walking_stops_at_a_rise_of_27_metres_a_cell() {
    let slope = |rise| field(0, [0.0, rise, rise, 0.0], [TerrainWord(0); 4]).normal(vec2(5.0, 1.0));
    assert!(is_walkable(slope(27.0)) && !is_walkable(slope(27.02)));
}

#[test]
fn words_unpack() {
    assert_eq!((TerrainWord::new(1, 15, 0), TerrainWord::new(3, 0, 1)), (TerrainWord(0x7804), TerrainWord(0x000D)));
    let word = TerrainWord(0x7F85);
    assert_eq!((word.terrain_type(), word.scenery(), word.road()), (1, 15, 1));
}

#[test]
fn water_is_deeper_the_more_corners_are_wet() {
    let depth = |types: [u8; 4], at| field(0, [0.0; 4], types.map(|kind| TerrainWord::new(kind, 0, 0))).water_depth(at);
    assert_eq!(depth([15, 21, 22, 1], Vec2::ONE), 0.0);
    assert_eq!(depth([16, 17, 19, 20], Vec2::ONE), 0.9);
    assert_eq!((depth([1, 18, 1, 1], vec2(12.0, 11.9)), depth([1, 18, 1, 1], vec2(11.9, 0.0))), (0.45, 0.1));
}

#[test]
fn every_road_pattern_turns_with_its_corners() {
    let on_road =
        |code: u8, at| field(0, [0.0; 4], [0, 1, 2, 3].map(|bit| TerrainWord::new(0, 0, code >> bit & 1))).on_road(at);
    assert!(on_road(0b0001, vec2(2.0, 2.0)) && !on_road(0b0001, vec2(3.0, 2.0)));
    assert!(on_road(0b0101, vec2(12.0, 8.0)) && !on_road(0b0101, vec2(12.0, 7.0)));
    assert!(on_road(0b0011, vec2(12.0, 4.0)) && !on_road(0b0011, vec2(12.0, 5.0)));
    assert!(on_road(0b1011, vec2(4.0, 20.0)) && !on_road(0b1011, vec2(6.0, 6.0)));
    for code in 0..16 {
        for at in (1..24).flat_map(|x| (1..24).map(move |y| vec2(x as f32, y as f32))) {
            assert_eq!(
                on_road(code, at),
                on_road((code << 1 | code >> 3) & 15, vec2(24.0 - at.y, at.x)),
                "{code} {at}"
            );
        }
    }
}
