//! The frustum of a frame, and the terrain that is in it.

use std::ops::Range;

use glam::Vec3;
use landfall_space::BlockId;

use super::frustum::{Frustum, ScreenRect};
use crate::{Camera, World};

/// A block whose ground is in view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VisibleTerrain {
    pub block: BlockId,
    /// What to add to the block's coordinates to have them in the anchor's.
    pub offset: Vec3,
}

/// A camera, and how much of the outdoors it sees.
#[derive(Clone, Copy)]
pub struct View {
    camera: Camera,
    frustum: Frustum,
    outdoors: Option<Frustum>,
    /// The block that the eye is in, if the eye is indoors.
    pub(super) eye_block: Option<BlockId>,
}

/// It sees nothing.
impl Default for View {
    fn default() -> Self {
        Self::new(&Camera { eye: Default::default(), forward: Vec3::Y, field_of_view: 1.0, aspect: 1.0 }, false)
    }
}

impl View {
    pub(super) fn new(camera: &Camera, sees_outdoors: bool) -> Self {
        let frustum = Frustum::new(camera);
        Self { camera: *camera, frustum, outdoors: sees_outdoors.then_some(frustum), eye_block: None }
    }

    /// The eye is in a cell of `block`, and sees the outdoors within `exits`, if at all.
    pub(super) fn look_out_of(&mut self, block: BlockId, exits: Option<ScreenRect>) {
        self.eye_block = Some(block);
        self.outdoors = exits.map(|rect| self.frustum.through(rect));
    }

    #[inline]
    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    /// The whole view, in the anchor's space.
    #[inline]
    pub fn frustum(&self) -> &Frustum {
        &self.frustum
    }

    /// The part of the view in which the outdoors can be seen. With `None` there is no sky or terrain to draw.
    #[inline]
    pub fn outdoors(&self) -> Option<&Frustum> {
        self.outdoors.as_ref()
    }

    /// Visits the blocks whose ground is in view, Near and Far alike, among some of the rows that the buckets
    /// [hold](crate::Buckets::held).
    #[inline]
    pub fn terrain(&self, world: &World, rows: Range<usize>, mut visit: impl FnMut(VisibleTerrain)) {
        let Some(outdoors) = self.outdoors() else { return };
        world.buckets.for_each_bounds(rows, self.camera.anchor(), |block, offset, bounds| {
            if outdoors.sees_box(bounds) {
                visit(VisibleTerrain { block, offset });
            }
        });
    }
}
