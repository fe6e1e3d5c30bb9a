//! Interiors, of houses and dungeons alike, as boxes joined at doorways.

use glam::{Vec2, Vec3, vec3};
use landfall_dat::records::*;
use landfall_space::{CellId, EnvironmentId, ModelId, Plane, SurfaceId};

use super::library::Indexed;
use super::mesh::{normal_of, ring};
use super::{Library, Material, Mesh};
use crate::math::Pose;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    South,
    East,
    North,
    West,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::South, Self::East, Self::North, Self::West];

    /// The compass heading that leads out through this side.
    pub fn heading(self) -> f32 {
        180.0 - 90.0 * self as u8 as f32
    }
}

/// A box whose origin is the middle of its floor.
pub struct Room {
    pub size: Vec3,
    /// How much higher the north end is than the south.
    pub rise: f32,
    /// The width and height of the doorway in the middle of each [`Side`].
    pub doorways: [Option<Vec2>; 4],
    pub floor: Material,
    pub walls: Material,
    pub ceiling: Material,
}

/// A [`Room`] in the library.
#[derive(Clone)]
pub struct RoomShape {
    environment: EnvironmentId,
    surfaces: Vec<SurfaceId>,
    /// Each doorway's side and polygon.
    doorways: Vec<(Side, u16)>,
}

impl Room {
    /// Stores the room, with `fixtures` built into it.
    pub fn store(&self, fixtures: &Mesh, library: &mut Library) -> RoomShape {
        let slope = |corner: Vec3| corner + vec3(0.0, 0.0, self.rise * corner.y / self.size.y);
        let floor = ring(self.size.truncate() / 2.0, 0.0).map(slope);
        let ceiling = [3, 2, 1, 0].map(|corner| floor[corner] + Vec3::Z * self.size.z);
        let mut mesh = Mesh::default();
        let mut planes = Vec::new();
        for (material, points) in [(self.floor, floor), (self.ceiling, ceiling)] {
            mesh.anchored(material, Vec3::ZERO, &points).hull.push(points.to_vec());
            planes.push(Plane::through(points[0], normal_of(&points)));
        }
        for (side, doorway) in self.doorways.into_iter().enumerate() {
            let (left, right) = (floor[(side + 1) % 4], floor[side]);
            mesh.wall(self.walls, left, right, self.size.z, doorway);
            planes.push(Plane::through(left, (right - left).cross(Vec3::Z).normalize()));
            if let Some(size) = doorway {
                mesh.picture(
                    Material::OPENING,
                    left.midpoint(right),
                    (right - left).normalize() * size.x,
                    Vec3::Z * size.y,
                );
            }
        }
        let Indexed { surfaces, vertices, polygons, openings, physics, bounds } =
            Indexed::new(mesh.add(fixtures, Pose::IDENTITY));
        let sides = Side::ALL.into_iter().filter(|&side| self.doorways[side as usize].is_some());
        let doorways = sides.zip(openings.iter().copied()).collect();
        let drawing_tree = Some(BspTree::unsplit(bounds.bounding_sphere(), (0..polygons.len() as u16).collect()));
        let shape = CellStruct {
            vertices,
            polygons,
            portals: openings,
            cell_tree: BspTree::convex(&planes),
            physics,
            drawing_tree,
        };
        let environment = library.add(0x0D, EnvironmentId, &Environment { cells: vec![shape].into() });
        RoomShape { environment, surfaces, doorways }
    }
}

/// The cells of one landblock. They are named by the low halves of their ids.
#[derive(Default)]
pub struct Interior {
    cells: Vec<(EnvCell, Vec<Side>)>,
}

impl Interior {
    /// Adds a room, whose doorways lead outdoors until they are joined.
    pub fn add(&mut self, shape: &RoomShape, pose: Pose, flags: EnvCellFlags) -> u16 {
        let leading_out = |&(_, polygon): &(Side, u16)| CellPortal {
            flags: PortalFlags::EXACT_MATCH | PortalFlags::POSITIVE_SIDE | PortalFlags::LEADS_OUTDOORS,
            polygon,
            other_cell: OUTDOORS,
            other_portal: OUTDOORS,
        };
        let cell = EnvCell {
            flags,
            surfaces: shape.surfaces.clone(),
            environment: shape.environment,
            frame: pose.into(),
            portals: shape.doorways.iter().map(leading_out).collect(),
            ..EnvCell::default()
        };
        self.cells.push((cell, shape.doorways.iter().map(|&(side, _)| side).collect()));
        CellId::FIRST_INTERIOR + self.cells.len() as u16 - 1
    }

    fn cell(&mut self, cell: u16) -> &mut EnvCell {
        &mut self.cells[usize::from(cell - CellId::FIRST_INTERIOR)].0
    }

    /// The place of a doorway among its cell's portals.
    pub fn portal(&self, cell: u16, side: Side) -> u16 {
        let sides = &self.cells[usize::from(cell - CellId::FIRST_INTERIOR)].1;
        sides.iter().position(|&known| known == side).expect("rooms are joined only at their doorways") as u16
    }

    pub fn join(&mut self, first: (u16, Side), second: (u16, Side)) {
        for ((cell, side), (other_cell, other_side)) in [(first, second), (second, first)] {
            let (own, other_portal) = (self.portal(cell, side), self.portal(other_cell, other_side));
            let portal = &mut self.cell(cell).portals[usize::from(own)];
            *portal =
                CellPortal { flags: portal.flags - PortalFlags::LEADS_OUTDOORS, other_cell, other_portal, ..*portal };
        }
    }

    pub fn furnish(&mut self, cell: u16, model: ModelId, pose: Pose) {
        self.cell(cell).statics.push(Stab { model, frame: pose.into() });
    }

    /// Records that `others` may be seen from `cell`.
    pub fn add_visible(&mut self, cell: u16, others: &[u16]) {
        let visible = &mut self.cell(cell).visible_cells;
        visible.extend(others.iter().filter(|&&other| other != cell));
        visible.sort_unstable();
        visible.dedup();
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = &EnvCell> {
        self.cells.iter().map(|(cell, _)| cell)
    }
}
