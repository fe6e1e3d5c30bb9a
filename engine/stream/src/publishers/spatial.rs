//! The stages that change the spatial state itself: the bucket, and the live objects that were parked for it.

use landfall_jobs::StepKind;

use super::{Parcel, Stage};
use crate::work::Work;
use crate::{Owners, kinds};

pub(crate) enum Spatial {
    Bucket,
    LiveObjects,
}

impl Stage for Spatial {
    fn kind(&self) -> &'static StepKind {
        match self {
            Self::Bucket => &kinds::PUBLISH_BUCKET,
            Self::LiveObjects => &kinds::PUBLISH_LIVE_OBJECTS,
        }
    }

    fn next(&self, parcel: Parcel<'_>, owners: &Owners<'_>) -> Option<Work> {
        match self {
            Self::Bucket => Some(Work::Whole),
            Self::LiveObjects => {
                parcel.near.and_then(|_| Work::live_objects(owners.live.parked_in(parcel.request.block)))
            }
        }
    }

    fn perform(&self, work: Work, parcel: Parcel<'_>, owners: &mut Owners<'_>) {
        let block = parcel.request.block;
        match self {
            Self::Bucket => owners.world.buckets.attach(block, parcel.terrain.clone(), parcel.near.cloned()),
            Self::LiveObjects => owners.live.restore(block, work.count()),
        }
    }
}
