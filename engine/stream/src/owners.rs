//! The state that streaming fills and empties.

use landfall_world::{Gpu, Live, Owner, Plugins, Scripts, World};

use crate::RetireStage;

/// Borrowed for one call. Streaming keeps none of it.
pub struct Owners<'a> {
    pub world: &'a mut World,
    pub scripts: &'a mut Scripts,
    pub plugins: &'a mut Plugins,
    pub live: &'a mut Live,
    pub gpu: &'a mut dyn Gpu,
}

impl Owners<'_> {
    /// What the owner behind a stage of retirement holds for all landblocks.
    pub fn total(&self, stage: RetireStage) -> u64 {
        let world = &*self.world;
        match stage {
            RetireStage::MeshReferences => world.pins.total(),
            RetireStage::StaticScripts => self.scripts.total(),
            RetireStage::DrawClassification => self.gpu.usage().parts,
            RetireStage::Lights => world.lights.total(),
            RetireStage::Translucency => world.translucency.total(),
            RetireStage::PluginProjection => self.plugins.total(),
            RetireStage::Terrain => self.gpu.usage().terrains,
            RetireStage::Physics => world.collision.total(),
            RetireStage::CellVisibility => world.cells.total(),
            RetireStage::BuildingRegistry => world.buildings.total(),
            RetireStage::InteriorShells => self.gpu.usage().shells,
        }
    }
}
