//! The live objects around the player.

use glam::Vec3;
use landfall_space::BlockId;
use landfall_world::{Live, LiveId, LiveKind, Player, World};

/// In metres.
pub const RADAR_RANGE: f32 = 75.0;

/// With more markers than this, they would overlap on the radar anyway.
pub(crate) const MARKERS_MAX: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct RadarMarker {
    pub id: LiveId,
    pub kind: LiveKind,
    /// From the player, in metres east, north and up.
    pub offset: Vec3,
    pub(crate) block: BlockId,
}

pub(crate) fn collect(markers: &mut Vec<RadarMarker>, world: &World, live: &Live, player: &Player) {
    let from = player.position();
    let nearest = live.nearest(&world.buckets).take(MARKERS_MAX);
    let all = nearest.map(|(id, kind, at)| RadarMarker {
        id,
        kind,
        offset: at.relative_to(from.block()) - from.local,
        block: at.block(),
    });
    markers.clear();
    markers.extend(all.take_while(|marker| marker.offset.length() <= RADAR_RANGE));
}
