//! Those who hand a build to its owners. Each knows its own stages, and none knows the order.

mod physics;
mod render;
mod spatial;
mod statics;

use landfall_archive::{Blob, BlockRequest, Near, Terrain};
use landfall_jobs::StepKind;
pub(crate) use physics::Physics;
pub(crate) use render::Render;
pub(crate) use spatial::Spatial;
pub(crate) use statics::Statics;

use crate::Owners;
use crate::work::Work;

/// What is being published.
#[derive(Clone, Copy)]
pub(crate) struct Parcel<'a> {
    pub request: BlockRequest,
    pub terrain: &'a Blob<Terrain>,
    pub near: Option<&'a Blob<Near>>,
}

impl<'a> Parcel<'a> {
    /// For performing a stage whose work showed that there is a Near layer.
    fn near(self) -> &'a Blob<Near> {
        self.near.expect("only a Near layer has this stage")
    }
}

/// One stage of a publisher.
pub(crate) trait Stage: Sync {
    fn kind(&self) -> &'static StepKind;

    /// `None` when it has nothing more to do for this parcel.
    fn next(&self, parcel: Parcel<'_>, owners: &Owners<'_>) -> Option<Work>;

    fn perform(&self, work: Work, parcel: Parcel<'_>, owners: &mut Owners<'_>);
}
