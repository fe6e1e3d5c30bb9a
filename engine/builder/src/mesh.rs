//! The mesh of a GfxObj.

use glam::{Affine3A, Vec3};
use landfall_archive::{Column, Geometry, Mesh, Plain};
use landfall_dat::records::GfxObj;
use landfall_space::{Aabb, GfxObjId, Sphere};

use crate::catalog::Catalog;
use crate::geometry::{Batcher, Untextured};
use crate::limits::is_usable_point;
use crate::{Result, polygons};

/// A GfxObj that is never drawn has a mesh without triangles.
pub(crate) fn build(catalog: &Catalog, id: GfxObjId) -> Result<Option<Mesh>> {
    let Some(record) = catalog.records.get(id)? else { return Ok(None) };
    let Some(facts) = catalog.mesh(id)? else { return Ok(Some(Mesh::default())) };
    Ok(Some(Mesh {
        geometry: geometry(catalog, id, &record)?,
        bounds: Plain(facts.sphere),
        sort_center: Plain(if is_usable_point(record.sort_center) { record.sort_center } else { Vec3::ZERO }),
        levels: Column(facts.levels.clone()),
    }))
}

pub(crate) fn geometry(catalog: &Catalog, id: GfxObjId, record: &GfxObj) -> Result<Geometry> {
    let mut batcher = Batcher::default();
    if record.drawing.iter().chain(&record.physics).any(|faces| polygons::exceed_limit(&faces.polygons)) {
        catalog.records.warn(id, "has too many triangles; the rest are left out");
    }
    if let Some(faces) = &record.drawing {
        // A mesh is shared by all that name it, so its own tree has to say whether it is a building's shell.
        let is_shell = faces.tree.nodes.iter().any(|node| !node.portals.is_empty());
        let untextured = if is_shell { Untextured::Opening } else { Untextured::Colour };
        let patches = polygons::patches(&record.vertices, &faces.polygons);
        batcher.add(catalog, &patches, &record.surfaces, untextured, &Affine3A::IDENTITY)?;
    }
    Ok(batcher.geometry)
}

/// Measured from the vertices, since the stored spheres are loose or uninitialised.
pub(crate) fn bounds(geometry: &Geometry) -> (Aabb, Sphere) {
    let points = || geometry.vertices.iter().map(|vertex| vertex.position);
    let bounds = Aabb::from_points(points());
    let center = bounds.bounding_sphere().center;
    (bounds, Sphere::new(center, points().map(|point| point.distance_squared(center)).fold(0.0, f32::max).sqrt()))
}
