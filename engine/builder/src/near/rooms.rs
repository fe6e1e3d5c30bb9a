//! Room shapes, prepared once for all the cells of a landblock that share them.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use glam::Vec3;
use landfall_dat::records::{CellStruct, EnvCell, Environment};
use landfall_space::{Aabb, CellId, EnvironmentId, Plane};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::numbers::{is_usable, is_usable_point};
use crate::polygons::{self, Submesh};
use crate::records::Records;

/// A room shape, in its own space.
pub(super) struct Room {
    pub submeshes: Vec<Submesh>,
    pub planes: Vec<Plane>,
    pub bounds: Aabb,
    /// Empty if nothing in it is solid.
    pub solid_bounds: Aabb,
    shape: CellStruct,
}

/// The outline of a portal, counter-clockwise from the positive side of its plane.
pub(super) struct Opening {
    pub plane: Plane,
    pub corners: Vec<Vec3>,
}

#[derive(Default)]
pub(super) struct Rooms {
    environments: FxHashMap<EnvironmentId, Option<Environment>>,
    rooms: FxHashMap<(EnvironmentId, u16), Rc<Room>>,
}

impl Rooms {
    pub fn of(&mut self, records: &Records, id: CellId, cell: &EnvCell) -> Result<Option<Rc<Room>>> {
        let vacant = match self.rooms.entry((cell.environment, cell.structure)) {
            Entry::Occupied(known) => return Ok(Some(Rc::clone(known.get()))),
            Entry::Vacant(vacant) => vacant,
        };
        let environment = match self.environments.entry(cell.environment) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(records.get(cell.environment)?),
        };
        let Some(environment) = environment else { return Ok(None) };
        let Some(shape) = environment.cells.get(cell.structure.into()) else {
            records.leave_out(id, "names a room shape that does not exist");
            return Ok(None);
        };
        Ok(Some(Rc::clone(vacant.insert(Rc::new(Room::new(shape.clone()))))))
    }
}

impl Room {
    fn new(shape: CellStruct) -> Self {
        let is_plane = |plane: &Plane| is_usable_point(plane.normal) && is_usable(plane.d);
        let points = shape.vertices.values().map(|vertex| vertex.position);
        let solid = polygons::triangles(&shape.vertices, &shape.physics.polygons);
        Self {
            submeshes: polygons::submeshes(&shape.vertices, &shape.polygons),
            planes: shape.cell_tree.walls().filter(is_plane).collect(),
            bounds: Aabb::from_points(points.filter(|&point| is_usable_point(point))),
            solid_bounds: Aabb::from_points(solid.into_iter().flatten()),
            shape,
        }
    }

    /// How many rows of a layer each cell of this shape fills, openings included.
    pub fn rows(&self, cell: &EnvCell) -> usize {
        let walls = self.submeshes.iter().map(|submesh| submesh.corners.len() + submesh.indices.len());
        let openings = cell.portals.iter().filter_map(|portal| self.shape.polygons.get(portal.polygon));
        walls.chain(openings.map(|polygon| polygon.corners.len())).sum::<usize>() + self.planes.len()
    }

    pub fn opening(&self, polygon: u16) -> Option<Opening> {
        let mut vertices = Vec::new();
        polygons::resolve(&self.shape.vertices, self.shape.polygons.get(polygon)?, &mut vertices).then_some(())?;
        let corners: Vec<Vec3> = vertices.iter().map(|vertex| vertex.position).collect();
        let center = corners.iter().sum::<Vec3>() / corners.len() as f32;
        Some(Opening { plane: Plane::through(center, polygons::normal(&vertices)?), corners })
    }
}
