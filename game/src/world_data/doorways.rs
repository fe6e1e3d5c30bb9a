//! Finds the openings of buildings that a door fits.

use std::collections::HashMap;

use glam::Vec3;
use landfall_dat::records::{BuildingPortal, Environment};
use landfall_dat::{FileKind, RecordKind};
use landfall_space::{Aabb, BlockId, CellId, EnvironmentId, Heading, Position};

use super::records::Records;

/// How many metres an opening may be wider or narrower than the door.
const TOLERANCE: f32 = 0.05;

/// The middle of the foot of every opening that is `width` metres wide, and the way out of it.
pub(super) fn doorways(records: Records, width: f32) -> Vec<(Position, Heading)> {
    let infos =
        records.ids(FileKind::Cell).filter(|&id| RecordKind::of(FileKind::Cell, id) == Some(RecordKind::LandBlockInfo));
    let (mut shapes, mut found) = (HashMap::new(), Vec::new());
    for block in infos.filter_map(|id| BlockId::from_raw((id >> 16) as u16)) {
        let buildings = records.dats.land_block_info(block).ok().flatten().unwrap_or_default().buildings;
        let openings = buildings.iter().flat_map(|building| &building.portals);
        found.extend(openings.filter_map(|opening| doorway(records, &mut shapes, block, opening, width)));
    }
    found
}

fn doorway(
    records: Records,
    shapes: &mut HashMap<EnvironmentId, Option<Environment>>,
    block: BlockId,
    opening: &BuildingPortal,
    width: f32,
) -> Option<(Position, Heading)> {
    let room = records.get(CellId::interior(block, opening.other_cell))?;
    let shapes = shapes.entry(room.environment).or_insert_with(|| records.get(room.environment));
    let shape = shapes.as_ref()?.cells.get(room.structure.into())?;
    let outline = &shape.polygons.get(room.portals.get(usize::from(opening.other_portal))?.polygon)?.corners;
    let bounds = Aabb::from_points(outline.iter().filter_map(|&key| Some(shape.vertices.get(key)?.position)));
    let across = bounds.half_extents().with_z(0.0);
    let fits = (2.0 * across.length() - width).abs() <= TOLERANCE && bounds.half_extents().z > width / 2.0;

    let middle_of_room = Aabb::from_points(shape.vertices.values().map(|vertex| vertex.position)).center();
    let normal = across.cross(Vec3::Z);
    let outwards = normal * normal.dot(bounds.center() - middle_of_room).signum();
    let foot = Position::outdoors(block, room.frame.transform_point(bounds.center().with_z(bounds.min.z)))?;
    fits.then(|| (foot, Heading::from_direction(room.frame.rotation() * outwards)))
}
