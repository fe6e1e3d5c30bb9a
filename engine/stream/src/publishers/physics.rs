//! The physics publisher: terrain, structure and static collision, and the reflood across blocks.

use landfall_jobs::StepKind;
use landfall_world::Owner;

use super::{Parcel, Stage};
use crate::work::Work;
use crate::{Owners, kinds};

pub(crate) enum Physics {
    Terrain,
    /// Cells, their portals, and buildings.
    Structures,
    Statics,
    Reflood,
}

impl Stage for Physics {
    fn kind(&self) -> &'static StepKind {
        match self {
            Self::Terrain => &kinds::PUBLISH_TERRAIN_COLLISION,
            Self::Structures => &kinds::PUBLISH_STRUCTURE_COLLISION,
            Self::Statics => &kinds::PUBLISH_STATIC_COLLISION,
            Self::Reflood => &kinds::PUBLISH_REFLOOD,
        }
    }

    fn next(&self, parcel: Parcel<'_>, owners: &Owners<'_>) -> Option<Work> {
        let (block, collision) = (parcel.request.block, &owners.world.collision);
        match self {
            Self::Terrain => collision.ground(block).is_none().then_some(Work::Whole),
            Self::Structures => Work::acquiring(&collision.structures, block, parcel.near?),
            Self::Statics => Work::acquiring(&collision.statics, block, parcel.near?),
            Self::Reflood => collision.has_colliders(block).then_some(Work::Whole),
        }
    }

    fn perform(&self, work: Work, parcel: Parcel<'_>, owners: &mut Owners<'_>) {
        let (block, collision) = (parcel.request.block, &mut owners.world.collision);
        match self {
            Self::Terrain => collision.add_terrain(block, parcel.terrain),
            Self::Structures => collision.structures.acquire(block, parcel.near(), work.count()),
            Self::Statics => collision.statics.acquire(block, parcel.near(), work.count()),
            Self::Reflood => collision.register_overlaps(block, parcel.near()),
        }
    }
}
