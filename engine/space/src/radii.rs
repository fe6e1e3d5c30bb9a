//! How far around the player the world is resident.

use serde::{Deserialize, Serialize};

/// Distances from the player's landblock, counted in landblocks along the longer axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Radii {
    /// Within this, everything is resident.
    pub near: u32,
    /// Within this, at least the terrain is resident.
    pub far: u32,
}

/// Radii that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RadiiError {
    #[error("the Near radius is at most {}, not {_0}", Radii::NEAR_MAX)]
    Near(u32),
    #[error("the Far radius is at most {}, not {_0}", Radii::FAR_MAX)]
    Far(u32),
    #[error("the Near radius ({near}) cannot be larger than the Far radius ({far})")]
    NearBeyondFar { near: u32, far: u32 },
}

impl Radii {
    /// 1,089 fully populated landblocks, thirteen times the default.
    pub const NEAR_MAX: u32 = 16;
    /// Terrain for 9 km in every direction, four times the default.
    pub const FAR_MAX: u32 = 48;

    /// Checks radii that a user gave.
    pub fn new(near: u32, far: u32) -> Result<Self, RadiiError> {
        if near > Self::NEAR_MAX {
            Err(RadiiError::Near(near))
        } else if far > Self::FAR_MAX {
            Err(RadiiError::Far(far))
        } else if near > far {
            Err(RadiiError::NearBeyondFar { near, far })
        } else {
            Ok(Self { near, far })
        }
    }

    /// Changes the radii that are given. One that is not given moves if it must, so that Near stays inside Far.
    pub fn with(self, near: Option<u32>, far: Option<u32>) -> Result<Self, RadiiError> {
        let near = near.unwrap_or(self.near.min(far.unwrap_or(u32::MAX)));
        Self::new(near, far.unwrap_or(self.far.max(near)))
    }
}
