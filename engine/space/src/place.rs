//! A position and a heading, as players exchange them. `place_text` reads one from text.

use crate::{
    grid::{BLOCK_SIDE, BlockId, CellId, Position},
    isometry::Heading,
    map::MapCoordinates,
};
use glam::Vec2;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Somewhere to stand, and a way to face.
///
/// ```
/// use landfall_space::Place;
///
/// let pasted: Place = "Your location is: 0xA9B40019 [84 7.1 94] 1 0 0 0".parse().unwrap();
/// let typed: Place = "42.1n 33.6e".parse().unwrap();
/// assert_eq!(pasted.cell, typed.cell);
/// assert_eq!((pasted.height, typed.height), (Some(94.0), None));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub cell: CellId,
    /// Relative to the corner of the cell's landblock.
    pub xy: Vec2,
    /// `None` means on the ground. A place read from text always has a height indoors.
    pub height: Option<f32>,
    pub heading: Heading,
}

impl Place {
    pub fn new(position: Position, heading: Heading) -> Self {
        Self { cell: position.cell, xy: position.local.truncate(), height: Some(position.local.z), heading }
    }

    /// On the ground at a point of `block`, facing north.
    pub fn on_ground(block: BlockId, xy: Vec2) -> Self {
        Self { cell: CellId::outdoor(block, xy), xy, height: None, heading: Heading::NORTH }
    }

    /// What a landblock id alone means: on the ground in its middle.
    pub fn landblock(block: BlockId) -> Self {
        Self::on_ground(block, Vec2::splat(BLOCK_SIDE / 2.0))
    }

    /// The position, at `ground_height` if the place has no height of its own.
    pub fn position(&self, ground_height: f32) -> Position {
        Position { cell: self.cell, local: self.xy.extend(self.height.unwrap_or(ground_height)) }
    }

    /// The coordinates that the game's map shows, which rooms do not have.
    pub fn map(&self) -> Option<MapCoordinates> {
        MapCoordinates::of(self.position(0.0))
    }
}

/// Writes the game's `/loc` text, leaving out a height that is not known.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "0x{} [{:.6} {:.6}", self.cell, self.xy.x, self.xy.y)?;
        if let Some(height) = self.height {
            write!(f, " {height:.6}")?;
        }
        let rotation = self.heading.to_quat();
        write!(f, "] {:.6} 0.000000 0.000000 {:.6}", rotation.w, rotation.z + 0.0)
    }
}
