//! The retirement ledger: what detached blocks have still to give back, and the fence that this puts on their ids.

use landfall_jobs::{Next, StepKind};
use landfall_space::BlockId;
use landfall_world::{BlockMap, GpuKey, Owner};

use crate::controller::Scope;
use crate::task::Context;
use crate::work::{PINS_PER_STEP, Work};
use crate::{Owners, kinds};

/// With more blocks than this retiring, the `near` and `far` lanes wait. One step across a border of the largest
/// window retires about half as many.
const RETIRING_BLOCKS_MAX: usize = 256;

/// With more bytes than this retiring, even a destination waits. That is several of the densest windows.
const RETIRING_BYTES_MAX: u64 = 256 << 20;

/// The stages of retirement. Each is a real owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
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

impl Stage {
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
        self.kind().name().trim_start_matches("retire_")
    }

    pub fn kind(self) -> &'static StepKind {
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
        let loses_ground = scope == Scope::Full && world.collision.ground(block).is_some();
        match self {
            Self::MeshReferences => Work::remaining(world.pins.held(block), PINS_PER_STEP),
            Self::StaticScripts => Work::releasing(owners.scripts, block),
            Self::DrawClassification => whole(owners.gpu.holds(GpuKey::Parts(block))),
            Self::Lights => Work::releasing(&world.lights, block),
            Self::Translucency => Work::releasing(&world.translucency, block),
            Self::PluginProjection => Work::releasing(owners.plugins, block),
            Self::Terrain => whole(scope == Scope::Full && owners.gpu.holds(GpuKey::Terrain(block))),
            Self::Physics => whole(loses_ground || world.collision.has_colliders(block)),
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

/// What a block owes. One that is unloaded while its demotion is still retiring has two receipts, served in turn.
struct Account {
    opened: u32,
    closed: u32,
}

#[derive(Default)]
pub(crate) struct Ledger {
    accounts: BlockMap<Account>,
    bytes: u64,
}

impl Ledger {
    /// Opens a receipt for a block that has just been detached, and whose archives of that scope have `bytes`.
    pub fn open(&mut self, block: BlockId, scope: Scope, bytes: u64) -> Receipt {
        let account = self.accounts.get_or_insert_with(block, || Account { opened: 0, closed: 0 });
        account.opened += 1;
        self.bytes += bytes;
        Receipt { block, scope, bytes, turn: account.opened - 1, phase: Phase::Parking, work: Work::Wait }
    }

    fn close(&mut self, receipt: &Receipt) {
        self.bytes -= receipt.bytes;
        let account = self.accounts.get_mut(receipt.block).expect("an open receipt has an account");
        account.closed += 1;
        if account.closed == account.opened {
            self.accounts.remove(receipt.block);
        }
    }

    /// Whether publishing the block has to wait: for its own receipts, or for memory.
    pub fn holds_up(&self, block: BlockId) -> bool {
        self.accounts.contains(block) || self.bytes > RETIRING_BYTES_MAX
    }

    pub fn is_behind(&self) -> bool {
        self.accounts.len() > RETIRING_BLOCKS_MAX
    }

    pub fn blocks(&self) -> impl ExactSizeIterator<Item = BlockId> {
        self.accounts.iter().map(|(block, _)| block)
    }
}

#[derive(Clone, Copy)]
enum Phase {
    Parking,
    /// At this stage of [`Stage::ORDER`].
    Releasing(usize),
    Freeing,
    Finished,
}

/// The record of one retirement: the stages that are finished, and the step that comes next.
pub(crate) struct Receipt {
    pub block: BlockId,
    scope: Scope,
    bytes: u64,
    /// How many of the block's receipts come before this one.
    turn: u32,
    phase: Phase,
    /// What `next` last described.
    work: Work,
}

impl Receipt {
    pub fn next(&mut self, Context { state, owners }: &Context<'_, '_>) -> Next {
        loop {
            let (work, kind, then) = match self.phase {
                Phase::Finished => return Next::Done,
                _ if state.ledger.accounts.get(self.block).is_some_and(|account| account.closed < self.turn) => {
                    return Next::Waiting;
                }
                Phase::Parking => {
                    let residents = if self.scope == Scope::Full { owners.live.resident_in(self.block) } else { 0 };
                    (Work::live_objects(residents), &kinds::PARK_LIVE_OBJECTS, Phase::Releasing(0))
                }
                Phase::Releasing(index) => {
                    let then =
                        if index + 1 < Stage::ORDER.len() { Phase::Releasing(index + 1) } else { Phase::Freeing };
                    (Stage::ORDER[index].next(self.block, self.scope, owners), Stage::ORDER[index].kind(), then)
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

    pub fn perform(&mut self, Context { state, owners }: &mut Context<'_, '_>) {
        match self.phase {
            Phase::Parking => owners.live.park(self.block, self.work.count(), state.now),
            Phase::Releasing(index) => Stage::ORDER[index].perform(self.work, self.block, self.scope, owners),
            Phase::Freeing => {
                state.archives.release(self.block, self.scope, &mut state.builds);
                state.ledger.close(self);
                self.phase = Phase::Finished;
            }
            Phase::Finished => unreachable!("a finished receipt has no step"),
        }
    }
}
