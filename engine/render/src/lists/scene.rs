//! What the draw lists are built from, and what they count on the way.

use std::time::Duration;

use landfall_world::view::Visible;
use landfall_world::{AssetState, Atmosphere, GpuKey, PosedMesh, World};

/// The portal's tunnel, which is drawn over the world.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tunnel {
    /// The time of its animation.
    pub time: Duration,
    /// From 0, at which it is not drawn, to 1, at which it hides the world.
    pub opacity: f32,
}

/// What a frame shows. It is seen from the camera of `visible`.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub world: &'a World,
    /// This frame's visible blocks, cells and parts.
    pub visible: &'a Visible,
    /// Everything that moves. The draw lists cull these.
    pub figures: &'a [&'a [PosedMesh]],
    /// Back to front, and centred on the eye.
    pub sky: &'a [PosedMesh],
    pub atmosphere: &'a Atmosphere,
    /// The current Far radius. The land fades into the sky before it ends.
    pub far_radius: u32,
    /// The time of the water's animation.
    pub time: Duration,
    pub tunnel: Tunnel,
    /// The side of a shadow cascade in texels, or `None` for no shadows.
    pub shadow_side: Option<u32>,
}

/// How many instances a frame drew, and the first thing that it needed but found not uploaded.
#[derive(Default)]
pub(super) struct DrawStats {
    pub drawn: u64,
    pub missing: Option<GpuKey>,
}

impl DrawStats {
    /// Records that a draw needed `key`, unless it is an asset that the game's files do not have.
    #[cold]
    pub fn report_missing(&mut self, key: GpuKey, world: &World) {
        let is_absent = |id| world.assets.state(id) == Some(AssetState::Missing);
        if !matches!(key, GpuKey::Asset(id) if is_absent(id)) {
            self.missing.get_or_insert(key);
        }
    }
}
