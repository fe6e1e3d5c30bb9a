//! The square of landblocks that is wanted, and the order in which it is asked for.

use landfall_space::{BlockId, Heading, Radii};
use landfall_world::Tier;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StreamingWindow {
    pub center: BlockId,
    /// `None` for the centre alone.
    radii: Option<Radii>,
    /// The way the player faced when the window was chosen, in eighths of a turn from north.
    ahead: u32,
}

impl StreamingWindow {
    pub fn around(center: BlockId, radii: Radii, heading: Heading) -> Self {
        let radii = Radii { far: radii.far.max(radii.near), ..radii };
        Self { center, radii: Some(radii), ahead: (heading.degrees() / 45.0).round() as u32 % 8 }
    }

    pub fn alone(center: BlockId) -> Self {
        Self { center, radii: None, ahead: 0 }
    }

    pub fn is_alone(self) -> bool {
        self.radii.is_none()
    }

    /// The tier to which `block` is raised.
    pub fn wants(self, block: BlockId) -> Option<Tier> {
        self.tier(block, 0)
    }

    /// The highest tier that `block` may keep.
    pub fn allows(self, block: BlockId) -> Option<Tier> {
        self.tier(block, Tier::MARGIN)
    }

    fn tier(self, block: BlockId, margin: u32) -> Option<Tier> {
        let (near, far) = self.radii.map_or((0, 0), |radii| (radii.near + margin, radii.far + margin));
        match self.center.distance(block) {
            distance if distance <= near => Some(Tier::Near),
            distance if distance <= far => Some(Tier::Far),
            _ => None,
        }
    }

    /// The number of positions in the square, on the map or off it.
    pub fn len(self) -> u32 {
        self.radii.map_or(1, |radii| (2 * radii.far + 1).pow(2))
    }

    /// The block at an index, unless that is off the map. Indices run outwards ring by ring, and around each ring from
    /// straight ahead, right and left in turn.
    pub fn block_at(self, index: u32) -> Option<BlockId> {
        let ring = index.isqrt().div_ceil(2) as i32;
        if ring == 0 {
            return Some(self.center);
        }
        let in_ring = index as i32 - (2 * ring - 1).pow(2);
        let from_ahead = if in_ring % 2 == 1 { (in_ring + 1) / 2 } else { -in_ring / 2 };
        let from_north_west = ((self.ahead as i32 + 1) * ring + from_ahead).rem_euclid(8 * ring);
        let along = from_north_west % (2 * ring) - ring;
        let (east, north) = match from_north_west / (2 * ring) {
            0 => (along, ring),
            1 => (ring, -along),
            2 => (-along, -ring),
            _ => (-ring, along),
        };
        self.center.offset(east, north)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn block(x: u8, y: u8) -> BlockId {
        BlockId::new(x, y).unwrap()
    }

    fn order(window: StreamingWindow) -> Vec<BlockId> {
        (0..window.len()).filter_map(|index| window.block_at(index)).collect()
    }

    #[test]
    fn every_wanted_block_is_listed_once_and_nearer_ones_first() {
        for (center, degrees) in [(block(100, 100), 0.0), (block(1, 253), 135.0), (block(254, 0), 359.0)] {
            let window = StreamingWindow::around(center, Radii { near: 2, far: 5 }, Heading::from_degrees(degrees));
            let order = order(window);
            let wanted: BTreeSet<_> = BlockId::all().filter(|block| window.wants(*block).is_some()).collect();
            assert_eq!(order.len(), wanted.len());
            assert_eq!(order.iter().copied().collect::<BTreeSet<_>>(), wanted);
            assert!(order.is_sorted_by_key(|block| block.distance(center)));
        }
    }

    #[test]
    fn each_ring_starts_ahead_and_ends_behind() {
        let order =
            order(StreamingWindow::around(block(100, 100), Radii { near: 1, far: 2 }, Heading::from_degrees(90.0)));
        assert_eq!([order[1], order[8]], [block(101, 100), block(99, 100)]);
        assert_eq!([order[9], order[24]], [block(102, 100), block(98, 100)]);
    }

    #[test]
    fn a_tier_is_kept_for_two_blocks_beyond_its_radius() {
        let window = StreamingWindow::around(block(100, 100), Radii { near: 1, far: 4 }, Heading::NORTH);
        let (near, far) = (Some(Tier::Near), Some(Tier::Far));
        let along = |tier: fn(StreamingWindow, BlockId) -> _| {
            [0, 1, 2, 3, 4, 5, 6, 7].map(|x| tier(window, block(100 + x, 99)))
        };
        assert_eq!(along(StreamingWindow::wants), [near, near, far, far, far, None, None, None]);
        assert_eq!(along(StreamingWindow::allows), [near, near, near, near, far, far, far, None]);
    }

    #[test]
    fn a_block_alone_allows_no_neighbour() {
        let window = StreamingWindow::alone(block(7, 7));
        assert_eq!((order(window), window.allows(block(7, 8))), (vec![block(7, 7)], None));
    }
}
