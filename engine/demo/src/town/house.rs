//! Houses: a shell with its door on the +Y side, and the rooms of its ground floor.

use glam::{Vec2, Vec3, vec2, vec3};
use landfall_dat::records::{BuildingPortal, EnvCellFlags, PortalFlags};

use crate::kit::{Detail, Interior, Library, Material, Mesh, Part, Room, RoomShape, Side, ring};
use crate::math::Pose;
use crate::models::furniture::Furniture;

/// The width of wall that holds one window, and the height of a floor.
pub const BAY: f32 = 2.8;
pub const STOREY: f32 = 3.2;
const WALL: f32 = 0.4;
const DOOR: Vec2 = vec2(1.6, 2.4);
const ROOM_HEIGHT: f32 = 3.0;
/// The floor lies just above the terrain, which runs on beneath it.
const FLOOR: f32 = 0.08;
/// The depth of the bedroom behind the hall, in houses deep enough for one.
const BEDROOM: f32 = 3.4;

#[derive(Clone, Copy, PartialEq)]
pub enum Roof {
    /// With its ridge along the street.
    Gable,
    GableFront,
    /// With this slope, as rise over run.
    Hip(f32),
    Pagoda,
    Terrace,
    Dome,
}

/// What one house is made of.
#[derive(Clone, Copy)]
pub struct HouseMaterials {
    /// For the ground floor, and for those above.
    pub walls: [Material; 2],
    pub roof: Material,
    pub timber: Material,
    pub boards: Material,
    pub stone: Material,
    pub shutter: Material,
    pub window: Material,
    /// For window boxes, where anything grows.
    pub blooms: Option<Material>,
    pub indoors: Material,
}

pub struct HousePlan {
    /// Along the front, an odd number so that the door has the middle one, and along the side.
    pub bays: Vec2,
    pub storeys: u32,
    pub overhang: f32,
    pub roof: Roof,
}

pub struct House {
    pub shell: Part,
    /// Half the width and depth of the ground floor.
    pub half: Vec2,
    pub chimney: Option<Vec3>,
    /// From the door inwards: doorways and rooms in turn, each with its depth.
    rooms: Vec<(RoomShape, f32)>,
}

/// For each side of a rectangle, a pose at its middle that faces outwards, and its length.
fn facades(half: Vec2, z: f32) -> [(Side, Pose, f32); 4] {
    Side::ALL.map(|side| {
        let half = if matches!(side, Side::North | Side::South) { half } else { vec2(half.y, half.x) };
        (side, Pose::facing(Vec3::Z * z, side.heading()).then(Pose::at(Vec3::Y * half.y)), 2.0 * half.x)
    })
}

/// A window with its shutters, on a wall that faces +Y.
fn window(materials: &HouseMaterials) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.picture(materials.window, vec3(0.0, 0.05, 1.1), Vec3::X * -0.95, Vec3::Z * 1.3);
    for side in [-1.0, 1.0] {
        mesh.picture(materials.shutter, vec3(0.7 * side, 0.11, 1.1), vec3(-0.44, -0.12 * side, 0.0), Vec3::Z * 1.3);
    }
    mesh
}

/// Gables at the ends of the x axis.
fn gabled(materials: &HouseMaterials, half: Vec2) -> (Mesh, f32) {
    let (ridge, reach) = (half.y * 1.15, half.x + 0.6);
    // The eaves kick out at a gentler pitch.
    let section = [(half.y + 0.8, -0.3), (half.y - 0.6, 0.8), (0.0, ridge + 0.1)];
    let mut side = Mesh::default();
    for pair in section.windows(2) {
        let at = |x: f32, end: usize| vec3(x, pair[end].0, pair[end].1);
        side.flat(materials.roof.two_sided(), &[at(reach, 0), at(-reach, 0), at(-reach, 1), at(reach, 1)]);
        side.beam(materials.timber, at(reach, 0), at(reach, 1), 0.26).beam(
            materials.timber,
            at(-reach, 0),
            at(-reach, 1),
            0.26,
        );
    }
    let bay = 2.0 * half.y / (2.0 * half.y / BAY).round();
    let gable = [vec3(half.x, -half.y, 0.0), vec3(half.x, half.y, 0.0), vec3(half.x, 0.0, ridge)];
    side.flat(materials.walls[1].spanning(bay, STOREY), &gable)
        .add(&window(materials), Pose::facing(Vec3::X * half.x, 90.0));
    let mut roof = side.clone();
    roof.add(&side, Pose::facing(Vec3::ZERO, 180.0));
    roof.beam(materials.timber, vec3(-reach, 0.0, ridge + 0.1), vec3(reach, 0.0, ridge + 0.1), 0.3);
    (roof, ridge)
}

/// The roof over walls of `half` extents that end at height zero, and the height of its chimney if it has one.
fn roof(materials: &HouseMaterials, kind: Roof, half: Vec2) -> (Mesh, Option<f32>) {
    let (mut mesh, run) = (Mesh::default(), half.min_element());
    let chimney = match kind {
        Roof::Gable => return (gabled(materials, half).0, Some(half.y * 1.15 + 0.7)),
        Roof::GableFront => {
            let (roof, ridge) = gabled(materials, vec2(half.y, half.x));
            mesh.add(&roof, Pose::facing(Vec3::ZERO, 90.0));
            Some(ridge + 0.3)
        }
        Roof::Hip(pitch) => {
            mesh.loft(materials.timber, &[(half, -0.1), (half + 0.8, -0.3), (half + 0.8, -0.1)]);
            mesh.loft(
                materials.roof,
                &[(half + 0.8, -0.1), (half - 0.5, 0.5 + 0.3 * pitch), (half - run, run * pitch + 0.3)],
            );
            (pitch < 2.0).then_some(run * pitch + 0.5)
        }
        Roof::Pagoda => {
            mesh = eaves(materials, half);
            mesh.loft(materials.roof, &[(half, 0.4), (half - run * 0.55, run * 0.42), (half - run, run * 0.95)]);
            mesh.lathe(materials.timber, Vec3::Z * run * 0.9, 4, &[(0.3, 0.0), (0.1, 0.5), (0.25, 0.8), (0.0, 1.8)]);
            None
        }
        Roof::Terrace | Roof::Dome => {
            let rings = [(0.0, -0.2), (0.2, 0.0), (0.2, 0.6), (-0.25, 0.6), (-0.25, 0.1), (-run, 0.1)];
            mesh.loft(materials.stone, &rings.map(|(outset, z)| (half + outset, z)));
            if kind == Roof::Dome {
                let dome = [(0.74, 0.25), (0.78, 0.5), (0.64, 0.82), (0.34, 1.06), (0.05, 1.2), (0.0, 1.5)];
                mesh.lathe(materials.stone, Vec3::ZERO, 10, &[(run * 0.76, 0.0), (run * 0.76, run * 0.26)]);
                mesh.lathe(materials.roof, Vec3::ZERO, 10, &dome.map(|(radius, z)| (radius * run, z * run)));
            }
            (kind == Roof::Terrace).then_some(1.8)
        }
    };
    (mesh, chimney)
}

/// A wide skirt of roof.
fn eaves(materials: &HouseMaterials, half: Vec2) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.loft(materials.timber, &[(half, -0.5), (half + 1.5, -0.25), (half + 1.55, -0.1)]);
    mesh.loft(materials.roof, &[(half + 1.55, -0.1), (half + 0.7, 0.02), (half, 0.4)]);
    mesh
}

fn door_frame(materials: &HouseMaterials) -> Mesh {
    let mut mesh = Mesh::default();
    for side in [-1.0, 1.0] {
        let foot = vec3(side * (DOOR.x / 2.0 + 0.09), 0.04, 0.0);
        mesh.beam(materials.timber, foot, foot + Vec3::Z * DOOR.y, 0.2);
    }
    mesh.cuboid(materials.timber, Vec3::Z * (DOOR.y - 0.01), vec3(DOOR.x + 0.6, 0.3, 0.22));
    let canopy = [vec3(1.4, 1.1, 2.55), vec3(-1.4, 1.1, 2.55), vec3(-1.4, 0.0, 3.1), vec3(1.4, 0.0, 3.1)];
    mesh.flat(materials.roof.two_sided(), &canopy).cuboid(materials.stone, vec3(0.0, 0.35, -0.2), vec3(2.2, 0.7, 0.2));
    mesh.picture(Material::OPENING, Vec3::ZERO, Vec3::X * -DOOR.x, Vec3::Z * DOOR.y);
    mesh
}

fn shell(plan: &HousePlan, materials: &HouseMaterials, ground: Vec2) -> (Mesh, Option<Vec3>) {
    let (mut mesh, bare) = (Mesh::default(), window(materials));
    let mut flowered = bare.clone();
    if let Some(blooms) = materials.blooms {
        flowered.picture(blooms, vec3(0.0, 0.2, 0.68), Vec3::X * -1.35, Vec3::Z * 0.7);
    }
    let mut half = ground;
    mesh.loft(materials.stone, &[(half + 0.1, -0.5), (half, FLOOR)]);
    for storey in 0..plan.storeys {
        let z = FLOOR + storey as f32 * STOREY;
        if storey == 1 && plan.overhang > 0.0 {
            mesh.loft(materials.timber, &[(half, z - 0.35), (half + plan.overhang, z)]);
            half += plan.overhang;
        }
        if storey > 0 && plan.roof == Roof::Pagoda {
            mesh.add(&eaves(materials, half), Pose::at(Vec3::Z * z));
        }
        for (side, pose, length) in facades(half, z) {
            let has_door = storey == 0 && side == Side::North;
            let [left, right] = [0.5, -0.5].map(|end| pose.point(Vec3::X * length * end));
            mesh.wall(materials.walls[storey.min(1) as usize], left, right, STOREY, has_door.then_some(DOOR));
            if has_door {
                mesh.add(&door_frame(materials), pose);
            }
            let bays = (length / BAY).round() as u32;
            // The front has a window in every bay but the door's, and the other sides in every second one.
            for bay in (0..bays)
                .filter(|bay| if side == Side::North { !has_door || *bay != bays / 2 } else { (bay + storey) % 2 == 1 })
            {
                mesh.add(
                    if side == Side::North || storey == 0 { &flowered } else { &bare },
                    pose.then(Pose::at(Vec3::X * length * ((bay as f32 + 0.5) / bays as f32 - 0.5))),
                );
            }
        }
    }
    let top = FLOOR + plan.storeys as f32 * STOREY;
    let (roof, chimney) = roof(materials, plan.roof, half);
    mesh.add(&roof, Pose::at(Vec3::Z * top));
    mesh.hull.push(ring(half, top).to_vec());
    let chimney = chimney.map(|height| {
        let foot = vec3(half.x * 0.45, -1.0, top);
        mesh.cuboid(materials.stone, foot, vec3(0.9, 0.9, height)).cuboid(
            materials.stone,
            foot + Vec3::Z * height,
            vec3(1.15, 1.15, 0.2),
        );
        foot + Vec3::Z * (height + 0.2)
    });
    (mesh, chimney)
}

/// Ceiling beams, and windows in the side walls.
fn fixtures(materials: &HouseMaterials, size: Vec2) -> Mesh {
    let mut mesh = Mesh::default();
    for y in [-0.3, 0.3] {
        let end = vec3(size.x / 2.0, size.y * y, ROOM_HEIGHT - 0.12);
        mesh.beam(materials.timber, end * vec3(-1.0, 1.0, 1.0), end, 0.26);
    }
    for side in [-1.0, 1.0] {
        mesh.add(&window(materials), Pose::facing(vec3(side * size.x / 2.0, size.y * 0.22, 0.0), -90.0 * side));
    }
    mesh
}

impl House {
    pub fn new(library: &mut Library, plan: &HousePlan, materials: &HouseMaterials) -> Self {
        let half = plan.bays * BAY / 2.0;
        let inside = 2.0 * (half - WALL);
        let mut room = |size: Vec3, leads_on: bool, fixtures: Mesh| {
            let doorways = [leads_on.then_some(DOOR), None, Some(DOOR), None];
            let walls = if size.y == WALL { materials.timber } else { materials.indoors };
            let room = Room { size, rise: 0.0, doorways, floor: materials.boards, walls, ceiling: materials.boards };
            (room.store(&fixtures, library), size.y)
        };
        let doorway = room(vec3(DOOR.x, WALL, DOOR.y), true, Mesh::default());
        let mut chamber = |depth, leads_on| {
            room(vec3(inside.x, depth, ROOM_HEIGHT), leads_on, fixtures(materials, inside.with_y(depth)))
        };
        let rooms = if plan.bays.y > 3.0 {
            vec![doorway.clone(), chamber(inside.y - BEDROOM - WALL, true), doorway, chamber(BEDROOM, false)]
        } else {
            vec![doorway, chamber(inside.y, false)]
        };
        let (mesh, chimney) = shell(plan, materials, half);
        Self { shell: library.mesh(&mesh, Detail::Always), half, chimney, rooms }
    }

    /// Adds the furnished rooms of a house at `pose`, and returns the way into them.
    pub fn add_rooms(&self, pose: Pose, furniture: &Furniture, interior: &mut Interior) -> BuildingPortal {
        let mut cells: Vec<u16> = Vec::new();
        let mut front = self.half.y;
        for (index, (shape, depth)) in self.rooms.iter().enumerate() {
            let centre = pose.then(Pose::at(vec3(0.0, front - depth / 2.0, FLOOR)));
            let cell = interior.add(shape, centre, EnvCellFlags::SEEN_OUTSIDE);
            if let Some(&previous) = cells.last() {
                interior.join((previous, Side::South), (cell, Side::North));
            }
            let (wall, back) = (self.half.x - WALL, -depth / 2.0);
            let mut put =
                |model, at: Vec3, heading| interior.furnish(cell, model, centre.then(Pose::facing(at, heading)));
            if index % 2 == 1 {
                put(furniture.chandelier, Vec3::Z * ROOM_HEIGHT, 0.0);
            }
            if index == 1 {
                put(furniture.rug, Vec3::ZERO, 0.0);
                put(furniture.hearth, vec3(wall - 0.4, -0.8, 0.0), -90.0);
                put(furniture.table, vec3(1.3 - wall, 0.6, 0.0), 0.0);
                put(furniture.bookcase, vec3(1.5 - wall, back + 0.25, 0.0), 0.0);
                put(furniture.chest, vec3(wall - 1.6, back + 0.4, 0.0), 0.0);
            } else if index == 3 {
                put(furniture.bed, vec3(wall - 1.2, back + 1.15, 0.0), 0.0);
                put(furniture.chest, vec3(1.2 - wall, back + 0.4, 0.0), 0.0);
            }
            cells.push(cell);
            front -= depth;
        }
        cells.iter().for_each(|&cell| interior.add_visible(cell, &cells));
        BuildingPortal {
            flags: PortalFlags::EXACT_MATCH | PortalFlags::POSITIVE_SIDE,
            other_cell: cells[0],
            other_portal: interior.portal(cells[0], Side::North),
            visible_cells: cells,
        }
    }
}
