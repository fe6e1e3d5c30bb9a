//! The terrain layer: heights, and for each cell the textures that are blended over it.
//!
//! A set of a cell's corners is the sum of SW 1, SE 2, NE 4 and NW 8, so a quarter turn counter-clockwise is a rotation
//! of four bits. The region's `grounds` are indexed by terrain type.

use landfall_archive::{Blend, Overlay, Plain, Terrain};
use landfall_dat::records::{AlphaMap, LandBlock, Region, TerrainBlending};
use landfall_space::terrain::{Diagonal, Heightfield, TerrainWord, VERTEX_COUNT};
use landfall_space::{Aabb, BlockId};

use crate::numbers::usable_or;

/// The terrain type of the road's surface, which no vertex can have.
pub(crate) const ROAD: u8 = 32;

pub(crate) fn build(region: &Region, block: BlockId, record: &LandBlock) -> Terrain {
    let mut ground = record.heightfield(block, region);
    ground.heights = ground.heights.map(|height| usable_or(height, 0.0));
    let masks = mask_lists(&region.blending);
    let blends = std::array::from_fn(|cell| {
        let (x, y) = (cell / 8, cell % 8);
        let rising_diagonal = u8::from(ground.diagonal(x, y) == Diagonal::SouthWestToNorthEast);
        Blend { rising_diagonal, ..blend(Heightfield::corners(x, y).map(|index| ground.words[index]), masks) }
    });
    let bounds = Aabb::from_points((0..VERTEX_COUNT).map(|index| ground.vertex(index)));
    Terrain { ground: Plain(ground), bounds: Plain(bounds), blends: Plain(blends) }
}

/// The corner, side and road masks. The region's `masks` are these three lists, one after the other.
pub(crate) fn mask_lists(blending: &TerrainBlending) -> [&[AlphaMap]; 3] {
    [&blending.corner_maps, &blending.side_maps, &blending.road_maps]
}

/// Picks one of `count` choices by the top bits of a hash.
pub(crate) fn pick(count: usize, hash: u32) -> usize {
    ((count as u64 * u64::from(hash)) >> 32) as usize
}

fn blend(corners: [TerrainWord; 4], [corner_masks, side_masks, road_masks]: [&[AlphaMap]; 3]) -> Blend {
    let roads = corners.iter().rfold(0, |set, word| set << 1 | u32::from(word.is_road()));
    if roads == 15 {
        return Blend { base: ROAD, ..Blend::default() };
    }
    let hash = palette_code(corners).wrapping_mul(0x523A_A99E).wrapping_sub(0x51C9_E74A);
    let (base, overlays) = layers(corners.map(TerrainWord::terrain_type));

    let grounds = overlays.into_iter().flatten().filter_map(|(ground, set)| {
        let (masks, first_row) =
            if set.is_power_of_two() { (corner_masks, 0) } else { (side_masks, corner_masks.len()) };
        let index = pick(masks.len(), hash);
        overlay(ground, set, masks.get(index)?, first_row + index)
    });
    let roads = road_sets(roads).into_iter().filter(|&set| set != 0).filter_map(|set| {
        let (count, first_row) = (road_masks.len(), corner_masks.len() + side_masks.len());
        let mut indices = (0..count).map(|step| (pick(count, hash) + step) % count);
        indices.find_map(|index| overlay(ROAD, set, &road_masks[index], first_row + index))
    });

    let mut blend = Blend { base, ..Blend::default() };
    for (slot, overlay) in blend.overlays.iter_mut().zip(grounds.chain(roads)) {
        *slot = overlay;
        blend.overlay_count += 1;
    }
    blend
}

/// All that a blend depends on, as one number.
fn palette_code(corners: [TerrainWord; 4]) -> u32 {
    let roads = corners.iter().fold(1, |code, word| code << 2 | u32::from(word.road()));
    corners.iter().fold(roads, |code, word| code << 5 | u32::from(word.terrain_type()))
}

/// The base type, which is the first to occur twice, and each other type with the corners that it covers.
fn layers(types: [u8; 4]) -> (u8, [Option<(u8, u32)>; 3]) {
    let base =
        (0..3).find(|&corner| types[corner + 1..].contains(&types[corner])).map_or(types[0], |corner| types[corner]);
    let mut others = (0..4).filter(|&corner| types[corner] != base).map(|corner| (types[corner], 1 << corner));
    let overlays = match std::array::from_fn(|_| others.next()) {
        [Some((first, set)), Some((second, next)), None] if first == second && next == set << 1 => {
            [Some((first, set | next)), None, None]
        }
        separate => separate,
    };
    (base, overlays)
}

/// Three corners of road are drawn as two sides.
fn road_sets(roads: u32) -> [u32; 2] {
    match roads {
        7 => [3, 6],
        11 => [9, 3],
        13 => [9, 12],
        14 => [6, 12],
        _ => [roads, 0],
    }
}

/// Turns a mask until it covers `set`, if it ever does.
fn overlay(ground: u8, set: u32, mask: &AlphaMap, row: usize) -> Option<Overlay> {
    let code = mask.code & 15;
    let rotation = (0..4).find(|turns| (code << turns | code >> (4 - turns)) & 15 == set)?;
    Some(Overlay { ground, mask: row as u8, rotation, unused: 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The base, then each overlay as ground, mask and rotation, given four corner masks, a side and three roads.
    fn recipe(types: [u8; 4], roads: [u8; 4]) -> (u8, Vec<[u8; 3]>) {
        let maps = [8, 8, 8, 8, 9, 9, 8, 10].map(|code| AlphaMap { code, ..AlphaMap::default() });
        let corners = std::array::from_fn(|corner| TerrainWord::new(types[corner], 0, roads[corner]));
        let blend = blend(corners, [&maps[..4], &maps[4..5], &maps[5..]]);
        (blend.base, blend.overlays().iter().map(|overlay| [overlay.ground, overlay.mask, overlay.rotation]).collect())
    }

    #[test]
    fn terrain_types_choose_masks_and_rotations() {
        assert_eq!(recipe([1, 1, 1, 1], [0; 4]), (1, vec![]));
        assert_eq!(recipe([1, 1, 3, 1], [0; 4]), (1, vec![[3, 3, 3]]));
        assert_eq!(recipe([1, 3, 3, 1], [0; 4]), (1, vec![[3, 4, 2]]));
        assert_eq!(recipe([1, 3, 1, 3], [0; 4]), (1, vec![[3, 3, 2], [3, 3, 0]]));
        assert_eq!(recipe([3, 1, 1, 9], [0; 4]), (1, vec![[3, 2, 1], [9, 2, 0]]));
        assert_eq!(recipe([1, 3, 9, 14], [0; 4]), (1, vec![[3, 2, 2], [9, 2, 3], [14, 2, 0]]));
    }

    #[test]
    fn roads_come_last_and_four_corners_are_all_road() {
        assert_eq!(recipe([1; 4], [1, 1, 0, 0]), (1, vec![[ROAD, 5, 1]]));
        assert_eq!(recipe([1; 4], [1, 1, 1, 0]), (1, vec![[ROAD, 5, 1], [ROAD, 5, 2]]));
        assert_eq!(recipe([1, 3, 9, 14], [1, 1, 1, 0]).1.len(), 5);
        assert_eq!(recipe([1, 3, 9, 14], [1, 2, 3, 1]), (ROAD, vec![]));
    }
}
