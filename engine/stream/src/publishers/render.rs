//! The render publisher: terrain, bounds, cell visibility, buildings, interior shells and pins.

use landfall_jobs::StepKind;
use landfall_world::{GpuKey, Owner, Upload};

use super::{Parcel, Stage};
use crate::work::{PINS_PER_STEP, Work};
use crate::{Owners, kinds};

pub(crate) enum Render {
    Terrain,
    CellVisibility,
    Bounds,
    BuildingRegistry,
    /// Sets the shells' memory aside.
    InteriorShells,
    MeshReferences,
    DrawClassification,
    /// Fills the shells' memory.
    InteriorMeshes,
}

impl Stage for Render {
    fn kind(&self) -> &'static StepKind {
        match self {
            Self::Terrain => &kinds::PUBLISH_TERRAIN,
            Self::CellVisibility => &kinds::PUBLISH_CELL_VISIBILITY,
            Self::Bounds => &kinds::PUBLISH_BOUNDS,
            Self::BuildingRegistry => &kinds::PUBLISH_BUILDING_REGISTRY,
            Self::InteriorShells => &kinds::PUBLISH_INTERIOR_SHELLS,
            Self::MeshReferences => &kinds::PUBLISH_MESH_REFERENCES,
            Self::DrawClassification => &kinds::PUBLISH_DRAW_CLASSIFICATION,
            Self::InteriorMeshes => &kinds::PUBLISH_INTERIOR_MESHES,
        }
    }

    fn next(&self, parcel: Parcel<'_>, Owners { world, gpu, .. }: &Owners<'_>) -> Option<Work> {
        let (block, near) = (parcel.request.block, parcel.near);
        match self {
            Self::Terrain => Work::uploading(*gpu, Upload::Terrain(block, parcel.terrain)),
            Self::CellVisibility => Work::acquiring(&world.cells, block, near?),
            Self::Bounds => Some(Work::Whole),
            Self::BuildingRegistry => Work::acquiring(&world.buildings, block, near?),
            Self::InteriorShells if gpu.holds(GpuKey::Shells(block)) => None,
            Self::InteriorShells | Self::InteriorMeshes => Work::uploading(*gpu, Upload::Shells(block, near?)),
            Self::MeshReferences => Work::items(world.pins.held(block), world.pins.wanted(near?), PINS_PER_STEP),
            Self::DrawClassification => Work::uploading(*gpu, Upload::Parts(block, near?)),
        }
    }

    fn perform(&self, work: Work, parcel: Parcel<'_>, Owners { world, gpu, .. }: &mut Owners<'_>) {
        let (request, block) = (parcel.request, parcel.request.block);
        match self {
            Self::Terrain => work.upload(*gpu, Upload::Terrain(block, parcel.terrain)),
            Self::CellVisibility => world.cells.acquire(block, parcel.near(), work.count()),
            Self::Bounds => {
                let bounds =
                    parcel.near.iter().fold(*parcel.terrain.bounds, |all, near| all.union(near.summary.bounds));
                world.buckets.bound(block, request.generation, request.origin, bounds);
            }
            Self::BuildingRegistry => world.buildings.acquire(block, parcel.near(), work.count()),
            Self::InteriorShells | Self::InteriorMeshes => work.upload(*gpu, Upload::Shells(block, parcel.near())),
            Self::MeshReferences => {
                parcel.near().assets[work.rows()].iter().for_each(|id| world.assets.pin(*id));
                world.pins.acquire(block, parcel.near(), work.count());
            }
            Self::DrawClassification => work.upload(*gpu, Upload::Parts(block, parcel.near())),
        }
    }
}
