//! The cell file under construction: what has been placed on each landblock.

use std::collections::BTreeMap;

use glam::{IVec2, Vec3, ivec2};
use landfall_dat::records::{Building, LandBlock, LandBlockInfo, Stab};
use landfall_dat::{DatWriter, FileKind, LandBlockInfoKey, LandBlockKey, RecordError};
use landfall_space::terrain::{TerrainWord, vertex_index};
use landfall_space::{BLOCK_SIDE, BlockId, CELL_SIDE, ModelId};

use crate::kit::Interior;
use crate::land::Land;
use crate::layout::BLOCK_CELLS;
use crate::math::Pose;

/// A terrain vertex and its height, from which things are placed.
#[derive(Clone, Copy)]
pub struct Origin {
    vertex: IVec2,
    height: f32,
}

impl Origin {
    pub fn new(land: &Land, vertex: IVec2) -> Self {
        Self { vertex, height: land.height(vertex) }
    }
}

#[derive(Default)]
pub struct Block {
    stabs: Vec<Stab>,
    pub buildings: Vec<Building>,
    pub interior: Interior,
}

impl Block {
    pub fn put(&mut self, model: ModelId, pose: Pose) {
        self.stabs.push(Stab { model, frame: pose.into() });
    }
}

#[derive(Default)]
pub struct CellFile {
    blocks: BTreeMap<[i32; 2], Block>,
}

impl CellFile {
    pub fn block(&mut self, block: IVec2) -> &mut Block {
        self.blocks.entry(block.to_array()).or_default()
    }

    /// The landblock in which `offset` from `origin` falls, and the pose there.
    pub fn locate(&mut self, origin: Origin, offset: Vec3, heading: f32) -> (&mut Block, Pose) {
        let local = ((origin.vertex % BLOCK_CELLS).as_vec2() * CELL_SIDE).extend(origin.height) + offset;
        let shift = (local.truncate() / BLOCK_SIDE).floor();
        let pose = Pose::facing(local - (shift * BLOCK_SIDE).extend(0.0), heading);
        (self.block(origin.vertex / BLOCK_CELLS + shift.as_ivec2()), pose)
    }

    pub fn put(&mut self, origin: Origin, model: ModelId, offset: Vec3, heading: f32) {
        let (block, pose) = self.locate(origin, offset, heading);
        block.put(model, pose);
    }

    pub fn into_file(mut self, land: &Land) -> Result<DatWriter, RecordError> {
        let mut file = DatWriter::new(FileKind::Cell);
        for id in BlockId::all() {
            let block = ivec2(id.x().into(), id.y().into());
            let mut terrain = LandBlock::default();
            for (x, y) in (0..=BLOCK_CELLS).flat_map(|x| (0..=BLOCK_CELLS).map(move |y| (x, y))) {
                let (vertex, index) =
                    (land.vertex(block * BLOCK_CELLS + ivec2(x, y)), vertex_index(x as usize, y as usize));
                terrain.heights[index] = vertex.height_index;
                terrain.words[index] = TerrainWord::new(vertex.ground as u8, vertex.scenery as u8, vertex.paved.into());
            }
            if let Some(Block { stabs, buildings, interior }) = self.blocks.remove(&block.to_array()) {
                let info =
                    LandBlockInfo { cell_count: interior.cells().len() as u32, stabs, buildings, restrictions: None };
                info.cell_ids(id).zip(interior.cells()).try_for_each(|(id, cell)| file.insert(id, cell))?;
                file.insert(LandBlockInfoKey(id), &info)?;
                terrain.has_info = true;
            }
            file.insert(LandBlockKey(id), &terrain)?;
        }
        Ok(file)
    }
}
