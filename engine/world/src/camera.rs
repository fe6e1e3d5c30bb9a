//! The viewpoint of a frame.

use glam::{Vec2, Vec3};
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
    /// How far the eye needs room to each side, above and below, in metres. The player's body leaves more around its head.
    pub(crate) const SIDE_CLEARANCE: f32 = 0.2;
    /// In metres. Depth is reversed and has no far plane, so this can be small at no cost in precision.
    pub(crate) const NEAR_PLANE_MAX: f32 = 0.1;

    /// The block whose space the frame is culled, drawn and heard in.
    pub fn anchor(&self) -> BlockId {
        self.eye.cell.block()
    }

    /// The level unit vector towards the right of the screen.
    pub fn right(&self) -> Vec3 {
        self.forward.cross(Vec3::Z).normalize_or(Vec3::X)
    }

    /// The unit vector towards the top of the screen.
    pub fn up(&self) -> Vec3 {
        self.right().cross(self.forward)
    }

    /// Half the width and height of the view, one metre from the eye.
    pub fn half_extents(&self) -> Vec2 {
        Vec2::new(self.aspect, 1.0) * libm::tanf(self.field_of_view / 2.0)
    }

    /// How far from the eye drawing begins, in metres. A wide view begins nearer, so that the near plane's corners stay
    /// between the four points that have clearance, and cut no wall.
    pub fn near_plane(&self) -> f32 {
        (Self::SIDE_CLEARANCE / self.half_extents().element_sum()).min(Self::NEAR_PLANE_MAX)
    }

    /// The point of the screen at which `position` shows, or `None` if it is behind the eye.
    pub fn on_screen(&self, position: Position) -> Option<Vec2> {
        let offset = position.relative_to(self.anchor()) - self.eye.local;
        let depth = Some(offset.dot(self.forward)).filter(|&depth| depth > 0.0)?;
        Some(Vec2::new(offset.dot(self.right()), offset.dot(self.up())) / (self.half_extents() * depth))
    }

    /// The unit vector through a point of the screen, which runs from -1 to 1 rightwards and upwards.
    pub fn direction_through(&self, point: Vec2) -> Vec3 {
        let across = point * self.half_extents();
        (self.forward + self.right() * across.x + self.up() * across.y).normalize_or(self.forward)
    }
}
