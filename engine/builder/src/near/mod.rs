//! The Near layer of a landblock.
//!
//! Objects are added first, in the order of the files. Their parts, lights and colliders are laid out afterwards, in
//! the order that the frame reads them.

mod interiors;
mod layer;
mod overlaps;
mod rooms;
mod scenery;

use glam::Vec3;
use landfall_archive::{CellRow, CellScope, Near, ObjectFlags};
use landfall_dat::LandBlockInfoKey;
use landfall_dat::records::LandBlock;
use landfall_space::terrain::Heightfield;

use self::interiors::Interiors;
use self::layer::LayerBuilder;
use crate::catalog::Catalog;
use crate::error::{Result, refuse_past, stop_if};
use crate::limits;

pub(crate) fn build(
    catalog: &Catalog,
    record: &LandBlock,
    ground: &Heightfield,
    scope: CellScope,
    cancelled: &dyn Fn() -> bool,
) -> Result<Near> {
    let block = ground.block;
    let info = if record.has_info { catalog.records.get(LandBlockInfoKey(block))? } else { None }.unwrap_or_default();
    refuse_past(limits::CELLS, info.cell_count as usize)?;
    refuse_past(limits::BUILDINGS, info.buildings.len())?;
    let mut layer = LayerBuilder::new(catalog, block);

    for stab in &info.stabs {
        layer.add_object(stab.model, stab.frame, 1.0, CellRow::OUTDOORS, ObjectFlags::STAB)?;
    }
    for object in scenery::scatter(catalog, ground, &info.buildings)? {
        layer.add_object(object.model, object.frame, object.scale, CellRow::OUTDOORS, ObjectFlags::SCENERY)?;
    }
    let mut buildings = Vec::new();
    for building in &info.buildings {
        let row = layer.add_object(building.model, building.frame, 1.0, CellRow::OUTDOORS, ObjectFlags::BUILDING)?;
        buildings.extend(row.map(|row| (row, building)));
    }
    stop_if(cancelled)?;

    let mut outdoors: Vec<u32> = (0..layer.near.objects.len() as u32).collect();
    outdoors.sort_by_cached_key(|&row| morton(layer.near.objects[row as usize].frame.origin));
    (layer.near.summary.0.outdoor_parts, layer.near.summary.0.outdoor_lights) = layer.place(outdoors);

    let interiors = Interiors::read(catalog, block, &info, scope, cancelled)?;
    layer.near.summary.0.unreached_cells = interiors.unreached;
    interiors.add_cells(&mut layer, cancelled)?;
    for (row, building) in buildings {
        interiors.add_building(&mut layer, row, building)?;
    }
    layer.near.summary.0.dungeon = record.is_dungeon(block, &info).into();
    layer.finish()
}

/// A point's place along a Z-shaped curve through the block, to the metre. Any run of the curve is compact.
fn morton(point: Vec3) -> u16 {
    let spread = |metres: f32| (0..8).map(|bit| (u16::from(metres as u8) >> bit & 1) << (2 * bit)).sum::<u16>();
    spread(point.x) | spread(point.y) << 1
}
