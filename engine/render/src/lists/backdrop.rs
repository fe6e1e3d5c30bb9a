//! What a frame shows besides the things in the world.

use std::time::Duration;

use landfall_world::{Atmosphere, PosedMesh, SkyLayer};

/// The most pieces of sky that are drawn. A retail day has about a dozen.
pub(super) const SKY_MESHES_MAX: usize = 256;

/// The portal's tunnel, which is drawn over the world.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tunnel {
    /// The time of its animation.
    pub time: Duration,
    /// From 0, at which it is not drawn, to 1, at which it hides the world.
    pub opacity: f32,
}

/// The light, the sky and the tunnel.
pub struct Backdrop {
    pub atmosphere: Atmosphere,
    /// By layer: back to front, and centred on the eye.
    pub sky: [Vec<PosedMesh>; SkyLayer::ALL.len()],
    /// The current Far radius. The land fades into the sky before it ends.
    pub far_radius: u32,
    /// The time of the water's animation.
    pub time: Duration,
    pub tunnel: Tunnel,
    /// The side of a shadow cascade in texels, or `None` for no shadows.
    pub shadow_side: Option<u32>,
}

impl Default for Backdrop {
    fn default() -> Self {
        let (atmosphere, far_radius, time, tunnel, shadow_side) = Default::default();
        Self {
            atmosphere,
            sky: SkyLayer::ALL.map(|_| Vec::with_capacity(SKY_MESHES_MAX)),
            far_radius,
            time,
            tunnel,
            shadow_side,
        }
    }
}
