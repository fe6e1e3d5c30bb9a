//! Collision shapes.

use landfall_archive::Shape;
use landfall_space::{EnvironmentId, GfxObjId};

use crate::error::Result;
use crate::polygons;
use crate::records::Records;

pub(crate) fn of_gfx_obj(records: &Records, id: GfxObjId) -> Result<Option<Shape>> {
    let Some(record) = records.get(id)? else { return Ok(None) };
    Ok(record.physics.map(|faces| Shape::new(polygons::triangles(&record.vertices, &faces.polygons))))
}

pub(crate) fn of_room(records: &Records, id: EnvironmentId, key: u16) -> Result<Option<Shape>> {
    let Some(environment) = records.get(id)? else { return Ok(None) };
    let room = environment.cells.get(key.into());
    Ok(room.map(|room| Shape::new(polygons::triangles(&room.vertices, &room.physics.polygons))))
}
