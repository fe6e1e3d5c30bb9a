//! The static publisher: lights, translucency, plugin projection and default scripts.

use landfall_jobs::StepKind;
use landfall_world::Owner;

use super::{Parcel, Stage};
use crate::work::Work;
use crate::{Owners, kinds};

pub(crate) enum Statics {
    Lights,
    Translucency,
    PluginProjection,
    Scripts,
}

impl Stage for Statics {
    fn kind(&self) -> &'static StepKind {
        match self {
            Self::Lights => &kinds::PUBLISH_LIGHTS,
            Self::Translucency => &kinds::PUBLISH_TRANSLUCENCY,
            Self::PluginProjection => &kinds::PUBLISH_PLUGIN_PROJECTION,
            Self::Scripts => &kinds::PUBLISH_STATIC_SCRIPTS,
        }
    }

    fn next(&self, parcel: Parcel<'_>, owners: &Owners<'_>) -> Option<Work> {
        let (block, near) = (parcel.request.block, parcel.near?);
        match self {
            Self::Lights => Work::acquiring(&owners.world.lights, block, near),
            Self::Translucency => Work::acquiring(&owners.world.translucency, block, near),
            Self::PluginProjection => Work::acquiring(owners.plugins, block, near),
            Self::Scripts => Work::acquiring(owners.scripts, block, near),
        }
    }

    fn perform(&self, work: Work, parcel: Parcel<'_>, owners: &mut Owners<'_>) {
        let owner: &mut dyn Owner = match self {
            Self::Lights => &mut owners.world.lights,
            Self::Translucency => &mut owners.world.translucency,
            Self::PluginProjection => owners.plugins,
            Self::Scripts => owners.scripts,
        };
        owner.acquire(parcel.request.block, parcel.near(), work.count());
    }
}
