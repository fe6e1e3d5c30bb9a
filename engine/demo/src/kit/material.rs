//! A surface, and how it is laid on polygons.

use glam::{Vec2, vec2};
use landfall_dat::records::Sides;
use landfall_space::SurfaceId;

#[derive(Clone, Copy)]
pub struct Material {
    pub(super) surface: SurfaceId,
    pub(super) sides: Sides,
    /// The metres that one repeat of the texture covers.
    pub span: Vec2,
}

impl Material {
    /// Untextured, which on a shell or in a room marks an opening.
    pub const OPENING: Self = Self { surface: SurfaceId(0x0800_0001), sides: Sides::POSITIVE, span: Vec2::ONE };

    pub fn spanning(self, across: f32, down: f32) -> Self {
        Self { span: vec2(across, down), ..self }
    }

    pub fn two_sided(self) -> Self {
        Self { sides: Sides::BOTH_ALIKE, ..self }
    }
}
