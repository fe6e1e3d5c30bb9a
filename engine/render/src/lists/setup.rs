//! What all of a frame's draws share, worked out once before the others.

use bytemuck::Zeroable;
use landfall_space::Position;
use landfall_world::view::View;
use landfall_world::{Camera, World};

use super::backdrop::Backdrop;
use super::shadows::{CasterVolume, Shadows};
use super::stats::DrawStats;
use super::view::ViewUniform;
use crate::residency::Catalog;

pub struct DrawSetup {
    pub(crate) uniform: Box<ViewUniform>,
    pub(crate) camera: Camera,
    pub(crate) is_outdoors_seen: bool,
    /// The side of a shadow cascade in texels, or `None` if this frame has no shadows.
    pub(crate) shadow_side: Option<u32>,
    /// Its block is the anchor, in whose space the frame is drawn.
    pub(super) eye: Position,
    pub(super) casters: Option<CasterVolume>,
    pub(super) stats: DrawStats,
}

impl Default for DrawSetup {
    fn default() -> Self {
        let (is_outdoors_seen, shadow_side, eye, casters, stats) = Default::default();
        let camera = *View::default().camera();
        Self { uniform: Box::new(ViewUniform::zeroed()), camera, is_outdoors_seen, shadow_side, eye, casters, stats }
    }
}

impl DrawSetup {
    pub(super) fn update(&mut self, world: &World, catalog: &Catalog, view: &View, backdrop: &Backdrop) {
        (self.eye, self.is_outdoors_seen) = (view.camera().eye, view.outdoors().is_some());
        (self.camera, self.stats) = (*view.camera(), DrawStats::default());
        self.uniform.set_view(view.camera(), backdrop);
        self.uniform.set_details(world, catalog);
        if self.is_outdoors_seen {
            self.uniform.set_grounds(world, catalog, &mut self.stats);
        }
        let sun = backdrop.atmosphere.sun_direction;
        let shadows = backdrop.shadow_side.and_then(|side| Shadows::new(view, sun, side));
        shadows.iter().for_each(|shadows| self.uniform.set_shadows(shadows));
        self.shadow_side = backdrop.shadow_side.filter(|_| shadows.is_some());
        self.casters = shadows.map(|shadows| shadows.casters);
    }
}
