//! How many rows of a frame's tables the resident world could fill.

use std::ops::{Add, Sub};

use landfall_space::Radii;
use landfall_world::Upload;

use crate::settings::blocks_within;

/// Most doors and windows are rectangles: two triangles.
const CORNERS_PER_ENTRANCE: u32 = 6;

/// The rows needed to draw some uploads if all of them are in view, or the rows that the tables have for that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TableRows {
    /// One for each part and each cell.
    pub instances: u32,
    /// One for each translucent part. Other parts share a draw with all the instances of their mesh.
    pub blended_draws: u32,
    pub patches: u32,
    pub entrance_corners: u32,
    /// One for each posed mesh and object. These two are counted by the draw lists, not by uploads.
    pub posed: u32,
    /// One for each piece of an object, and two for each posed mesh, which may be in a bin and also blended.
    pub posed_instances: u32,
}

impl TableRows {
    /// Tables are not made larger than this ahead of need, however much is resident. That keeps all of them together
    /// within the largest buffer that every adapter has, and is far more than a frame can draw in its time.
    const MAX: Self = Self {
        instances: 1 << 22,
        blended_draws: 1 << 19,
        patches: 1 << 18,
        entrance_corners: 1 << 21,
        posed: 1 << 19,
        posed_instances: 1 << 21,
    };

    /// What the tables have before the first frame: enough for an old window beside a new one, as during a portal.
    pub fn first(radii: Radii) -> Self {
        Self {
            instances: (1 << 15) + 512 * blocks_within(radii.near),
            blended_draws: 1 << 12,
            patches: 3 * blocks_within(radii.far),
            entrance_corners: 1 << 15,
            posed: 1 << 14,
            posed_instances: 1 << 16,
        }
        .min(Self::MAX)
    }

    pub fn of(upload: Upload<'_>) -> Self {
        match upload {
            Upload::Terrain(..) => Self { patches: 1, ..Self::default() },
            Upload::Parts(_, near) => Self {
                instances: (near.parts.meshes.len() + near.cells.cells.len()) as u32,
                blended_draws: near.translucent.len() as u32,
                entrance_corners: CORNERS_PER_ENTRANCE * near.cells.entrances.len() as u32,
                ..Self::default()
            },
            Upload::Shells(..) | Upload::Asset(..) => Self::default(),
        }
    }

    /// Whether tables of these rows need not grow for `needed`.
    pub fn covers(self, needed: Self) -> bool {
        self.max(needed.min(Self::MAX)) == self
    }

    pub fn max(self, other: Self) -> Self {
        self.zip(other, u32::max)
    }

    fn min(self, other: Self) -> Self {
        self.zip(other, u32::min)
    }

    /// Each table that `needed` would fill to more than three quarters gets twice the rows needed, up to the ceiling.
    pub fn grown_for(self, needed: Self) -> Self {
        let grow = |rows, needed| if needed > rows - rows / 4 { 2 * needed } else { rows };
        self.zip(needed.min(Self::MAX), grow).min(Self::MAX)
    }

    fn zip(self, other: Self, combine: impl Fn(u32, u32) -> u32) -> Self {
        Self {
            instances: combine(self.instances, other.instances),
            blended_draws: combine(self.blended_draws, other.blended_draws),
            patches: combine(self.patches, other.patches),
            entrance_corners: combine(self.entrance_corners, other.entrance_corners),
            posed: combine(self.posed, other.posed),
            posed_instances: combine(self.posed_instances, other.posed_instances),
        }
    }
}

impl Add for TableRows {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, u32::add)
    }
}

impl Sub for TableRows {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, u32::sub)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_stop_growing_at_their_ceiling_and_then_hold_up_no_upload() {
        // The largest block that the builder accepts, with every part translucent.
        let block = TableRows {
            instances: 147_456,
            blended_draws: 131_072,
            patches: 1,
            entrance_corners: 1 << 16,
            posed: 1 << 10,
            posed_instances: 1 << 12,
        };
        let (mut tables, mut resident) = (TableRows::first(Radii { near: 4, far: 12 }), TableRows::default());
        for _ in 0..1000 {
            resident = resident + block;
            tables = tables.grown_for(resident);
            assert!(tables.covers(resident) && tables.min(TableRows::MAX) == tables, "{tables:?} for {resident:?}");
        }
        assert_eq!(tables, TableRows { patches: tables.patches, ..TableRows::MAX });
    }
}
