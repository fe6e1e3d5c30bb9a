//! The viewpoint of a frame.

use glam::Vec3;
use landfall_space::{BlockId, Position};

#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// With the cell that the eye is really in, which need not be the player's.
    pub eye: Position,
    /// A unit vector. Up is +Z.
    pub forward: Vec3,
    /// Vertical, in radians.
    pub field_of_view: f32,
    /// Width over height.
    pub aspect: f32,
}

impl Camera {
    /// The block whose space the frame is culled, drawn and heard in.
    pub fn anchor(&self) -> BlockId {
        self.eye.cell.block()
    }
}
