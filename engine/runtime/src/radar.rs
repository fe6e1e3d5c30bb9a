//! The live objects around the player.

use glam::Vec3;
use landfall_world::{Live, LiveId, LiveKind, Player, World};

/// In metres.
pub const RADAR_RANGE: f32 = 75.0;

/// More than a radar can show apart.
pub(crate) const BLIPS_MAX: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Blip {
    pub id: LiveId,
    pub kind: LiveKind,
    /// From the player, in metres east, north and up.
    pub offset: Vec3,
}

pub(crate) fn sweep(blips: &mut Vec<Blip>, world: &World, live: &Live, player: &Player) {
    let around = live.around(&world.buckets, player.position(), RADAR_RANGE).take(BLIPS_MAX);
    blips.clear();
    blips.extend(around.map(|(object, offset)| Blip { id: object.id, kind: object.kind, offset }));
}
