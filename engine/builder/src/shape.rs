//! Collision shapes.

use landfall_archive::Shape;
use landfall_space::{EnvironmentId, GfxObjId};

use crate::catalog::Catalog;
use crate::{Result, polygons};

pub(crate) fn of_gfx_obj(catalog: &Catalog, id: GfxObjId) -> Result<Option<Shape>> {
    let Some(record) = catalog.records.get(id)? else { return Ok(None) };
    Ok(record.physics.map(|faces| Shape::new(polygons::triangles(&record.vertices, &faces.polygons))))
}

pub(crate) fn of_room(catalog: &Catalog, id: EnvironmentId, key: u16) -> Result<Option<Shape>> {
    let Some(environment) = catalog.records.get(id)? else { return Ok(None) };
    let room = environment.cells.get(key.into());
    Ok(room.map(|room| Shape::new(polygons::triangles(&room.vertices, &room.physics.polygons))))
}
