//! The settings that a renderer starts with.

use glam::UVec2;
use landfall_space::Radii;
use landfall_world::Tier;
use serde::{Deserialize, Serialize};

/// The most landblocks that can be resident within `radius`, counting those that are kept a little beyond it.
pub(crate) fn blocks_within(radius: u32) -> u32 {
    (2 * (radius + Tier::MARGIN) + 1).pow(2)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AntiAliasing {
    #[default]
    Off,
    /// Four samples a pixel, which every adapter has.
    Multisample,
}

impl AntiAliasing {
    pub(crate) fn samples(self) -> u32 {
        match self {
            Self::Off => 1,
            Self::Multisample => 4,
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// In pixels.
    pub size: UVec2,
    /// Sizes the first pages of GPU memory. [`Renderer::set_radii`](crate::Renderer::set_radii) asks for more.
    pub radii: Radii,
    /// The most that streaming uploads in a frame, which sizes the staging memory.
    pub upload_bytes: u32,
    /// The cap on all pages together. Staging memory, tables and attachments come on top.
    pub memory_bytes: u64,
    pub anti_aliasing: AntiAliasing,
    /// Whether the sun casts shadows.
    pub shadows: bool,
    /// Whether a window waits for the display's refresh.
    pub vsync: bool,
}

impl Settings {
    pub fn new(size: UVec2, radii: Radii) -> Self {
        Self {
            size,
            radii,
            upload_bytes: 8 << 20,
            memory_bytes: 1 << 30,
            anti_aliasing: AntiAliasing::Off,
            shadows: true,
            vsync: true,
        }
    }
}
