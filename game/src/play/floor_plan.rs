//! The floor plan of a dungeon or a building, made from its cells.

use glam::{Vec2, Vec3, Vec3Swizzles};
use landfall_dat::{
    Dats,
    records::{CellStruct, EnvCell, OUTDOORS, Polygon},
};
use landfall_profiles::NamedPlace;
use landfall_space::{CellId, Place};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{collections::VecDeque, ops::RangeInclusive};

/// More than the largest dungeon has. Beyond it, the rooms nearest to the player are shown.
const ROOMS_MAX: usize = 4096;
/// Floors that are less than this many metres apart are one level.
const LEVEL_HEIGHT: f32 = 2.5;
/// A face whose normal rises more than this is a floor, and one whose normal is nearer to level is a wall.
const FLOOR_SLOPE: f32 = 0.5;
/// In metres. Anything lower is a step, and a lower opening is a window.
const WALL_HEIGHT_MIN: f32 = 0.8;
const DOORWAY_HEIGHT_MIN: f32 = 1.5;
/// What begins this far above a room's highest floor is part of its ceiling.
const HEADROOM: f32 = 1.5;
/// A wall whose middle is this near to a doorway's line is above or below the doorway.
const DOORWAY_DEPTH: f32 = 0.2;

/// The rooms that are joined to one another, seen from above. Points are in the landblock's space.
pub struct FloorPlan {
    pub name: String,
    pub rooms: Vec<Room>,
    /// The height at which each level begins, lowest first.
    pub levels: Vec<f32>,
    cells: FxHashSet<CellId>,
}

#[derive(Default)]
pub struct Room {
    /// Convex polygons.
    pub floors: Vec<Vec<Vec2>>,
    pub walls: Vec<[Vec2; 2]>,
    /// Openings to the outdoors.
    pub exits: Vec<[Vec2; 2]>,
    /// The corners of the box around it.
    pub bounds: [Vec2; 2],
    /// Of its lowest and its highest floor.
    heights: [f32; 2],
}

impl FloorPlan {
    /// The level of something that stands at this height.
    pub fn level_at(&self, height: f32) -> usize {
        self.levels.partition_point(|&start| start <= height + LEVEL_HEIGHT / 5.0).saturating_sub(1)
    }

    /// A stair or a ramp is on several.
    pub fn levels_of(&self, room: &Room) -> RangeInclusive<usize> {
        self.level_at(room.heights[0])..=self.level_at(room.heights[1])
    }

    pub fn contains(&self, cell: CellId) -> bool {
        self.cells.contains(&cell)
    }

    /// Follows the openings from `start`. A room that cannot be read is left out; the builder reports it.
    pub fn read(dats: &Dats, start: &Place, places: &[NamedPlace]) -> Self {
        let (mut cells, mut waiting) = (FxHashSet::from_iter([start.cell]), VecDeque::from([start.cell]));
        let (mut environments, mut rooms) = (FxHashMap::default(), Vec::new());
        while let Some(id) = waiting.pop_front() {
            let Ok(Some(cell)) = dats.get(id) else { continue };
            let environment =
                environments.entry(cell.environment).or_insert_with(|| dats.get(cell.environment).ok().flatten());
            let shape = environment.as_ref().and_then(|environment| environment.cells.get(cell.structure.into()));
            rooms.extend(shape.and_then(|shape| Room::new(&cell, shape)));
            for portal in cell.portals.iter().filter(|portal| portal.other_cell != OUTDOORS) {
                let other = CellId(id.0 & 0xFFFF_0000 | u32::from(portal.other_cell));
                waiting.extend((cells.len() < ROOMS_MAX && cells.insert(other)).then_some(other));
            }
        }
        let mut levels = Vec::from_iter(rooms.iter().map(|room| room.heights[0]));
        levels.sort_by(f32::total_cmp);
        levels.dedup_by(|height, start| *height - *start < LEVEL_HEIGHT);

        let is_building = rooms.iter().any(|room| !room.exits.is_empty());
        Self { name: name(start, &cells, is_building, places), rooms, levels, cells }
    }
}

/// That of the first named place inside, or else what it is and where.
fn name(start: &Place, cells: &FxHashSet<CellId>, is_building: bool, places: &[NamedPlace]) -> String {
    let block = start.cell.block();
    let distance = |named: &&NamedPlace| named.place.cell.block().distance(block);
    let inside = places.iter().find(|named| cells.contains(&named.place.cell));
    let nearby = places.iter().filter(|named| !named.place.cell.is_indoors() && distance(named) <= 1);
    match (inside, nearby.min_by_key(distance)) {
        (Some(named), _) => named.name.clone(),
        (None, _) if !is_building => format!("Dungeon {block}"),
        (None, Some(named)) => format!("A building in {}", named.name),
        (None, None) => {
            Place::on_ground(block, start.xy).map().map_or("A building".into(), |at| format!("A building at {at}"))
        }
    }
}

impl Room {
    /// `None` if it has no corners, or damaged ones.
    fn new(cell: &EnvCell, shape: &CellStruct) -> Option<Self> {
        let face = |polygon: &Polygon| {
            let corners = polygon.corners.iter().filter_map(|&key| shape.vertices.get(key));
            Face(corners.map(|vertex| cell.frame.transform_point(vertex.position)).collect())
        };
        let all = Face(shape.vertices.values().map(|vertex| cell.frame.transform_point(vertex.position)).collect());
        let [low, high] = all.bounds().filter(|_| all.0.iter().all(|corner| corner.is_finite()))?;
        let mut room = Self { bounds: [low.xy(), high.xy()], ..Self::default() };

        let (mut doorways, mut highest_sill) = (Vec::new(), low.z);
        for portal in &cell.portals {
            let Some(opening) = shape.polygons.get(portal.polygon).map(face) else { continue };
            highest_sill = highest_sill.max(opening.bottom());
            let line = opening.line(DOORWAY_HEIGHT_MIN);
            doorways.extend(line);
            room.exits.extend(line.filter(|_| portal.other_cell == OUTDOORS));
        }
        let faces = shape.polygons.iter().filter(|(key, _)| !shape.portals.contains(key)).map(|(_, it)| face(it));
        let (mut floors, others): (Vec<_>, Vec<_>) = faces.partition(|face| face.normal().z > FLOOR_SLOPE);
        // A floor that is higher than every way out leads nowhere: it is a ledge, or the top of a pillar.
        let lowest = floors.iter().map(Face::bottom).reduce(f32::min).unwrap_or(low.z);
        floors.retain(|floor| floor.bottom() < highest_sill.max(lowest) + WALL_HEIGHT_MIN);
        let highest = floors.iter().flat_map(|floor| &floor.0).map(|corner| corner.z).fold(lowest, f32::max);
        room.heights = [lowest, highest];
        room.floors = floors.iter().map(|floor| floor.0.iter().map(|corner| corner.xy()).collect()).collect();

        let is_in_doorway = |[from, to]: [Vec2; 2]| {
            doorways.iter().any(|&doorway| distance_to(from.midpoint(to), doorway) < DOORWAY_DEPTH)
        };
        let walls = others.iter().filter(|face| face.bottom() < highest + HEADROOM);
        room.walls = walls.filter_map(|face| face.line(WALL_HEIGHT_MIN)).filter(|&wall| !is_in_doorway(wall)).collect();
        Some(room)
    }
}

/// The corners of a flat, convex polygon.
struct Face(Vec<Vec3>);

impl Face {
    fn normal(&self) -> Vec3 {
        let triangles = self.0.windows(2).map(|edge| (edge[0] - self.0[0]).cross(edge[1] - self.0[0]));
        triangles.sum::<Vec3>().normalize_or_zero()
    }

    fn bounds(&self) -> Option<[Vec3; 2]> {
        Some([self.0.iter().copied().reduce(Vec3::min)?, self.0.iter().copied().reduce(Vec3::max)?])
    }

    fn bottom(&self) -> f32 {
        self.bounds().map_or(f32::NEG_INFINITY, |[low, _]| low.z)
    }

    /// The line that it makes from above, if it is upright and at least `height` tall.
    fn line(&self, height: f32) -> Option<[Vec2; 2]> {
        let ([low, high], normal) = (self.bounds()?, self.normal());
        let along = normal.xy().perp();
        let order = |a: &&Vec3, b: &&Vec3| along.dot(a.xy()).total_cmp(&along.dot(b.xy()));
        let ends = [self.0.iter().min_by(order)?.xy(), self.0.iter().max_by(order)?.xy()];
        (normal.z.abs() <= FLOOR_SLOPE && high.z - low.z >= height && ends[0] != ends[1]).then_some(ends)
    }
}

fn distance_to(point: Vec2, [from, to]: [Vec2; 2]) -> f32 {
    let share = (point - from).dot(to - from) / from.distance_squared(to);
    point.distance(from.lerp(to, share.clamp(0.0, 1.0)))
}
