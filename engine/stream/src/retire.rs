//! Retirement: has the owners release a detached block, one stage after another.
//!
//! Each retirement has a [`Receipt`], which records how far it has come. While a block has an open receipt, it cannot
//! be published again.

use landfall_jobs::{Next, StepKind};
use landfall_space::BlockId;
use landfall_world::{BlockMap, Gpu, GpuKey, Owner, Plugins, Scripts, World};

use crate::archives::Archives;
use crate::builds::Builds;
use crate::controller::Scope;
use crate::kinds;
use crate::owners::Owners;
use crate::work::{PINS_PER_STEP, Work};

/// With more blocks than this retiring, the `near` and `far` lanes wait. Crossing one landblock border with the largest
/// window retires about half as many.
const RETIRING_BLOCKS_MAX: usize = 256;

/// With more bytes than this retiring, even a destination waits. That is several of the densest windows.
const RETIRING_BYTES_MAX: u64 = 256 << 20;

/// The stages of retirement. Each releases what one owner holds of the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RetireStage {
    MeshReferences,
    StaticScripts,
    DrawClassification,
    Lights,
    Translucency,
    PluginProjection,
    /// In a full retirement only.
    Terrain,
    /// A demotion leaves the terrain's collision.
    Physics,
    CellVisibility,
    BuildingRegistry,
    InteriorShells,
}

impl RetireStage {
    pub const ORDER: [Self; 11] = [
        Self::MeshReferences,
        Self::StaticScripts,
        Self::DrawClassification,
        Self::Lights,
        Self::Translucency,
        Self::PluginProjection,
        Self::Terrain,
        Self::Physics,
        Self::CellVisibility,
        Self::BuildingRegistry,
        Self::InteriorShells,
    ];

    /// Its name in a checkpoint's `owners`.
    pub fn name(self) -> &'static str {
        match self {
            Self::MeshReferences => "mesh_references",
            Self::StaticScripts => "static_scripts",
            Self::DrawClassification => "draw_classification",
            Self::Lights => "lights",
            Self::Translucency => "translucency",
            Self::PluginProjection => "plugin_projection",
            Self::Terrain => "terrain",
            Self::Physics => "physics",
            Self::CellVisibility => "cell_visibility",
            Self::BuildingRegistry => "building_registry",
            Self::InteriorShells => "interior_shells",
        }
    }

    /// What the stage's owner holds for all landblocks.
    pub fn total(self, world: &World, scripts: &Scripts, plugins: &Plugins, gpu: &dyn Gpu) -> u64 {
        match self {
            Self::MeshReferences => world.pins.total(),
            Self::StaticScripts => scripts.total(),
            Self::DrawClassification => gpu.usage().parts,
            Self::Lights => world.lights.total(),
            Self::Translucency => world.translucency.total(),
            Self::PluginProjection => plugins.total(),
            Self::Terrain => gpu.usage().terrains,
            Self::Physics => world.collision.total(),
            Self::CellVisibility => world.cells.total(),
            Self::BuildingRegistry => world.buildings.total(),
            Self::InteriorShells => gpu.usage().shells,
        }
    }

    fn kind(self) -> &'static StepKind {
        match self {
            Self::MeshReferences => &kinds::RETIRE_MESH_REFERENCES,
            Self::StaticScripts => &kinds::RETIRE_STATIC_SCRIPTS,
            Self::DrawClassification => &kinds::RETIRE_DRAW_CLASSIFICATION,
            Self::Lights => &kinds::RETIRE_LIGHTS,
            Self::Translucency => &kinds::RETIRE_TRANSLUCENCY,
            Self::PluginProjection => &kinds::RETIRE_PLUGIN_PROJECTION,
            Self::Terrain => &kinds::RETIRE_TERRAIN,
            Self::Physics => &kinds::RETIRE_PHYSICS,
            Self::CellVisibility => &kinds::RETIRE_CELL_VISIBILITY,
            Self::BuildingRegistry => &kinds::RETIRE_BUILDING_REGISTRY,
            Self::InteriorShells => &kinds::RETIRE_INTERIOR_SHELLS,
        }
    }

    fn next(self, block: BlockId, scope: Scope, owners: &Owners<'_>) -> Option<Work> {
        let (world, whole) = (&*owners.world, |holds: bool| holds.then_some(Work::Whole));
        let loses_terrain = scope == Scope::Full && world.collision.ground(block).is_some();
        match self {
            Self::MeshReferences => Work::remaining(world.pins.held(block), PINS_PER_STEP),
            Self::StaticScripts => Work::releasing(owners.scripts, block),
            Self::DrawClassification => whole(owners.gpu.holds(GpuKey::Parts(block))),
            Self::Lights => Work::releasing(&world.lights, block),
            Self::Translucency => Work::releasing(&world.translucency, block),
            Self::PluginProjection => Work::releasing(owners.plugins, block),
            Self::Terrain => whole(scope == Scope::Full && owners.gpu.holds(GpuKey::Terrain(block))),
            Self::Physics => whole(loses_terrain || world.collision.has_colliders(block)),
            Self::CellVisibility => Work::releasing(&world.cells, block),
            Self::BuildingRegistry => Work::releasing(&world.buildings, block),
            Self::InteriorShells => whole(owners.gpu.holds(GpuKey::Shells(block))),
        }
    }

    fn perform(self, work: Work, block: BlockId, scope: Scope, owners: &mut Owners<'_>) {
        let world = &mut *owners.world;
        match self {
            Self::MeshReferences => {
                let near = world.pins.get(block).expect("it holds the pins that are to go");
                let pinned = &near.assets[..world.pins.held(block) as usize];
                pinned.iter().rev().take(work.count() as usize).for_each(|id| world.assets.unpin(*id));
                world.pins.release(block, work.count());
            }
            Self::StaticScripts => owners.scripts.release(block, work.count()),
            Self::DrawClassification => owners.gpu.release(GpuKey::Parts(block)),
            Self::Lights => world.lights.release(block, work.count()),
            Self::Translucency => world.translucency.release(block, work.count()),
            Self::PluginProjection => owners.plugins.release(block, work.count()),
            Self::Terrain => owners.gpu.release(GpuKey::Terrain(block)),
            Self::Physics => {
                world.collision.remove_colliders(block);
                if scope == Scope::Full {
                    world.collision.remove_terrain(block);
                }
            }
            Self::CellVisibility => world.cells.release(block, work.count()),
            Self::BuildingRegistry => world.buildings.release(block, work.count()),
            Self::InteriorShells => owners.gpu.release(GpuKey::Shells(block)),
        }
    }
}

/// Counts a block's receipts. A block that is unloaded while its demotion is still retiring has two, which run one
/// after the other.
struct ReceiptCounts {
    opened: u32,
    closed: u32,
}

/// The open receipts of all blocks.
pub(crate) struct Retirements {
    blocks: BlockMap<ReceiptCounts>,
    bytes: u64,
}

impl Default for Retirements {
    fn default() -> Self {
        Self { blocks: BlockMap::for_window(), bytes: 0 }
    }
}

impl Retirements {
    /// Opens a receipt for a block that has just been detached, and whose archives of that scope have `bytes`.
    pub fn open(&mut self, block: BlockId, scope: Scope, bytes: u64) -> Receipt {
        let counts = self.blocks.get_or_insert_with(block, || ReceiptCounts { opened: 0, closed: 0 });
        counts.opened += 1;
        self.bytes += bytes;
        Receipt { block, scope, bytes, position: counts.opened - 1, phase: Phase::Parking, work: Work::Wait }
    }

    fn close(&mut self, receipt: &Receipt) {
        self.bytes -= receipt.bytes;
        let counts = self.blocks.get_mut(receipt.block).expect("an open receipt is counted");
        counts.closed += 1;
        if counts.closed == counts.opened {
            self.blocks.remove(receipt.block);
        }
    }

    /// Whether publishing the block has to wait: for its own receipts, or for memory.
    pub fn must_wait(&self, block: BlockId) -> bool {
        self.blocks.contains(block) || self.bytes > RETIRING_BYTES_MAX
    }

    pub fn is_behind(&self) -> bool {
        self.blocks.len() > RETIRING_BLOCKS_MAX
    }

    pub fn blocks(&self) -> impl ExactSizeIterator<Item = BlockId> {
        self.blocks.iter().map(|(block, _)| block)
    }
}

#[derive(Clone, Copy)]
enum Phase {
    Parking,
    /// At this stage of [`RetireStage::ORDER`].
    Releasing(usize),
    Freeing,
    Finished,
}

/// The task that retires one block or Near layer. It records the stage that it has reached.
pub(crate) struct Receipt {
    pub block: BlockId,
    scope: Scope,
    bytes: u64,
    /// How many of the block's receipts come before this one.
    position: u32,
    phase: Phase,
    /// What `next` last described.
    work: Work,
}

impl Receipt {
    pub fn next(&mut self, retirements: &Retirements, owners: &Owners<'_>) -> Next {
        loop {
            let (work, kind, then) = match self.phase {
                Phase::Finished => return Next::Done,
                _ if retirements.blocks.get(self.block).is_some_and(|counts| counts.closed < self.position) => {
                    return Next::Waiting;
                }
                Phase::Parking => {
                    let residents = if self.scope == Scope::Full { owners.live.resident_in(self.block) } else { 0 };
                    (Work::live_objects(residents), &kinds::PARK_LIVE_OBJECTS, Phase::Releasing(0))
                }
                Phase::Releasing(index) => {
                    let then =
                        if index + 1 < RetireStage::ORDER.len() { Phase::Releasing(index + 1) } else { Phase::Freeing };
                    (
                        RetireStage::ORDER[index].next(self.block, self.scope, owners),
                        RetireStage::ORDER[index].kind(),
                        then,
                    )
                }
                Phase::Freeing => (Some(Work::Whole), &kinds::FREE_ARCHIVES, Phase::Finished),
            };
            match work {
                Some(work) => {
                    self.work = work;
                    return work.describe(kind, self.block.raw().into());
                }
                None => self.phase = then,
            }
        }
    }

    pub fn perform(
        &mut self,
        retirements: &mut Retirements,
        archives: &mut Archives,
        builds: &mut Builds,
        owners: &mut Owners<'_>,
    ) {
        match self.phase {
            Phase::Parking => owners.live.park(self.block, self.work.count()),
            Phase::Releasing(index) => RetireStage::ORDER[index].perform(self.work, self.block, self.scope, owners),
            Phase::Freeing => {
                archives.release(self.block, self.scope, builds);
                retirements.close(self);
                self.phase = Phase::Finished;
            }
            Phase::Finished => unreachable!("a finished receipt has no step"),
        }
    }
}
