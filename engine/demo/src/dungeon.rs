//! Dungeons: a grid of chambers joined by straight passages, which slope where the levels differ.
//!
//! Every passage is at least twice as long as it is wide, so no line of sight passes through two that are at right
//! angles. That makes the lists of visible cells simple and safe.

use std::collections::BTreeMap;

use glam::{IVec2, Vec2, Vec3, ivec2, vec2, vec3};
use landfall_dat::records::EnvCellFlags;
use landfall_space::ModelId;

use crate::kit::{Interior, Library, Material, Mesh, Room, RoomShape, Side};
use crate::math::{Pose, Random, compass};
use crate::models::effects::Effects;
use crate::models::furniture::Furniture;
use crate::models::{landmarks, street};
use crate::noise::Noise;
use crate::paint::{building, ground, rgb};

/// Metres between the centres of chambers.
const PITCH: f32 = 24.0;
const PASSAGE: Vec2 = vec2(4.0, 4.0);
/// Metres between levels. Over the shortest passage that is a slope of 14 degrees.
const STEP: f32 = 2.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Chamber {
    Junction,
    Cellar,
    Hall,
}

impl Chamber {
    fn size(self) -> Vec3 {
        match self {
            Self::Junction => vec3(PASSAGE.x, PASSAGE.x, PASSAGE.y),
            Self::Cellar => vec3(10.0, 10.0, 5.5),
            Self::Hall => vec3(16.0, 16.0, 9.0),
        }
    }
}

/// The stone and furnishings of a dungeon.
pub struct Theme {
    floor: Material,
    walls: Material,
    trim: Material,
    banner: Material,
    torch: ModelId,
    /// What lights a hall.
    hall_light: ModelId,
    crystals: ModelId,
    props: [ModelId; 4],
}

impl Theme {
    /// `colours` are of the walls, the floor, the banners and the crystals.
    pub fn new(library: &mut Library, random: &mut Random, effects: &Effects, colours: [u32; 4]) -> Self {
        let [walls, floor, cloth, _] = colours.map(rgb);
        let trim = library.matt(2.0, building::masonry(walls * 1.15, 2, 3, random));
        let wood = library.matt(1.6, building::planks(rgb(0x8C6844), random));
        let furniture = Furniture::new(library, random, effects, [wood, trim], colours[2]);
        let theme = Self {
            floor: library.matt(5.0, ground::cobbles(256, floor, 8, Noise::new(random))),
            walls: library.matt(4.0, building::masonry(walls, 4, 8, random)),
            trim,
            banner: library.matt(1.0, building::tapestry(cloth, rgb(0xE0C070))),
            torch: landmarks::torch(library, effects),
            hall_light: landmarks::brazier(library, random, effects, trim),
            crystals: landmarks::crystals(library, random, colours[3]),
            props: [street::barrel(library, wood), furniture.chest, furniture.bookcase, furniture.table],
        };
        library.name(&[
            ("Torch", &[theme.torch]),
            ("Brazier", &[theme.hall_light]),
            ("Crystals", &[theme.crystals]),
            ("Barrel", &[theme.props[0]]),
        ]);
        theme
    }

    fn room(&self, size: Vec3, rise: f32, doors: [bool; 4]) -> Room {
        let doorways = doors.map(|open| open.then_some(PASSAGE));
        Room { size, rise, doorways, floor: self.floor, walls: self.walls, ceiling: self.walls }
    }

    /// An arch across the x axis, with its posts `half` from the middle.
    fn rib(&self, half: f32, height: f32, thickness: f32) -> Mesh {
        let mut mesh = Mesh::default();
        for side in [-half, half] {
            let points =
                [(1.0, -0.1), (1.0, 0.62), (0.62, 0.88), (0.0, 1.0)].map(|(x, z)| vec3(x * side, 0.0, z * height));
            for (joint, pair) in points.windows(2).enumerate() {
                // Each length is a little thinner than the last, so that no two faces lie in one plane.
                let overlap = (pair[1] - pair[0]).normalize() * thickness * 0.2;
                mesh.beam(self.trim, pair[0] - overlap, pair[1] + overlap, thickness - 0.02 * joint as f32);
            }
        }
        mesh
    }

    fn chamber(&self, library: &mut Library, chamber: Chamber, doors: [bool; 4]) -> RoomShape {
        let (size, mut fixtures) = (chamber.size(), Mesh::default());
        for side in Side::ALL.into_iter().filter(|_| chamber != Chamber::Junction) {
            let towards = |distance: f32| Pose::facing(Vec3::ZERO, side.heading()).then(Pose::at(Vec3::Y * distance));
            let mut wall = self.rib(PASSAGE.x / 2.0 + 0.2, PASSAGE.y + 0.3, 0.6);
            if !doors[side as usize] {
                wall.picture(self.banner, vec3(0.0, -0.06, 1.0), Vec3::X * 1.7, Vec3::Z * 2.6);
            }
            fixtures.add(&wall, towards(size.x / 2.0));
            if chamber == Chamber::Hall {
                let mut pillar = self.rib(4.2, size.z - 0.3, 0.7);
                let shaft = [(0.95, 0.0), (0.95, 0.5), (0.65, 0.8), (0.6, 5.0), (0.95, 5.5), (0.0, 5.6)];
                pillar.lathe(self.trim, Vec3::X * 4.2, 8, &shaft).obstacle(Vec3::X * 4.2, vec3(1.3, 1.3, size.z));
                fixtures.add(&pillar, towards(4.2));
            }
        }
        self.room(size, 0.0, doors).store(&fixtures, library)
    }

    fn passage(&self, library: &mut Library, length: f32, rise: f32) -> RoomShape {
        let mut fixtures = Mesh::default();
        for along in [-0.3, 0.3] {
            fixtures.add(&self.rib(PASSAGE.x / 2.0, PASSAGE.y, 0.5), Pose::at(vec3(0.0, length, rise) * along));
        }
        self.room(vec3(PASSAGE.x, length, PASSAGE.y), rise, [true, false, true, false]).store(&fixtures, library)
    }

    fn furnish(&self, interior: &mut Interior, node: &Node, random: &mut Random) {
        let mut put = |model, at: Vec2, heading| {
            interior.furnish(node.cell, model, Pose::facing(node.centre + at.extend(0.0), heading))
        };
        let corner = |heading: f32| compass(heading + 45.0).signum();
        let turn = 90.0 * random.below(4) as f32;
        match node.chamber {
            Chamber::Junction => {}
            Chamber::Cellar => {
                put(if random.chance(0.5) { self.crystals } else { self.hall_light }, corner(turn) * 3.4, 0.0);
                put(*random.pick(&self.props), corner(turn + 90.0) * 3.6, turn);
                put(*random.pick(&self.props), corner(turn + 180.0) * 3.6, turn);
            }
            Chamber::Hall => {
                for heading in [0.0, 180.0] {
                    put(self.hall_light, corner(heading) * 2.7, 0.0);
                    put(self.crystals, corner(heading + 90.0) * 6.4, turn);
                    put(*random.pick(&self.props), corner(heading) * 6.6, heading + 180.0);
                }
            }
        }
    }
}

struct Node {
    chamber: Chamber,
    centre: Vec3,
    cell: u16,
    /// By [`Side`], the passage there and the node at its other end.
    passages: [Option<(u16, usize)>; 4],
}

/// For each node of a grid of `side` by `side`, the sides on which it is open: a maze with some loops.
fn maze(side: i32, random: &mut Random) -> Vec<[bool; 4]> {
    let index = |node: IVec2| (node.y * side + node.x) as usize;
    let steps = [IVec2::NEG_Y, IVec2::X, IVec2::Y, IVec2::NEG_X];
    let mut doors = vec![[false; 4]; (side * side) as usize];
    // The first hall opens on every side, and the rest is reached from there.
    let mut frontier: Vec<_> = (0..4).map(|way| (IVec2::splat(side / 2), way)).collect();
    while !frontier.is_empty() {
        let (node, way) = frontier.swap_remove(random.below(frontier.len()));
        let next = node + steps[way];
        if next.min_element() < 0 || next.max_element() >= side {
            continue;
        }
        let is_new = doors[index(next)] == [false; 4];
        if is_new || node == IVec2::splat(side / 2) || random.chance(0.08) {
            (doors[index(node)][way], doors[index(next)][(way + 2) % 4]) = (true, true);
            frontier.extend((0..4).filter(|_| is_new).map(|way| (next, way)));
        }
    }
    doors
}

/// Makes `side` by `side` chambers. The first cell is a hall whose floor is centred on the landblock's origin.
pub fn generate(library: &mut Library, theme: &Theme, side: i32, random: &mut Random) -> Interior {
    let doors = maze(side, random);
    let mut interior = Interior::default();
    let (mut chambers, mut passages) = (BTreeMap::new(), BTreeMap::new());
    let offset = |index: usize| ivec2(index as i32 % side, index as i32 / side) - side / 2;
    let mut nodes: Vec<_> = (0..doors.len())
        .map(|index| {
            let rings = offset(index).abs().max_element();
            let chamber = if rings <= 1 {
                Chamber::Hall
            } else {
                *random.pick(&[Chamber::Junction, Chamber::Junction, Chamber::Cellar, Chamber::Cellar, Chamber::Hall])
            };
            let centre = (offset(index).as_vec2() * PITCH).extend(-STEP * (rings / 2) as f32);
            Node { chamber, centre, cell: 0, passages: [None; 4] }
        })
        .collect();
    let mut order: Vec<_> = (0..nodes.len()).collect();
    order.sort_by_key(|&index| offset(index).length_squared());
    for index in order {
        let (node, key) = (&mut nodes[index], doors[index]);
        let shape = chambers.entry((node.chamber, key)).or_insert_with(|| theme.chamber(library, node.chamber, key));
        node.cell = interior.add(shape, Pose::at(node.centre), EnvCellFlags::empty());
        theme.furnish(&mut interior, node, random);
    }
    for (from, way, back) in
        (0..nodes.len()).flat_map(|from| [(from, Side::East, Side::West), (from, Side::North, Side::South)])
    {
        if !doors[from][way as usize] {
            continue;
        }
        let to = from + if way == Side::East { 1 } else { side as usize };
        let forward = compass(way.heading()).round().extend(0.0);
        let start = nodes[from].centre + forward * nodes[from].chamber.size().x / 2.0;
        let end = nodes[to].centre - forward * nodes[to].chamber.size().x / 2.0;
        let (length, rise) = ((end - start).dot(forward), end.z - start.z);
        let shape =
            passages.entry((length as i32, rise as i32)).or_insert_with(|| theme.passage(library, length, rise));
        let pose = Pose::facing(start.midpoint(end), way.heading());
        let cell = interior.add(shape, pose, EnvCellFlags::empty());
        interior.join((nodes[from].cell, way), (cell, Side::South));
        interior.join((nodes[to].cell, back), (cell, Side::North));
        if length > 10.0 {
            interior.furnish(cell, theme.torch, pose.then(Pose::facing(vec3(-PASSAGE.x / 2.0, 0.0, 2.3), 90.0)));
        }
        nodes[from].passages[way as usize] = Some((cell, to));
        nodes[to].passages[back as usize] = Some((cell, from));
    }
    let own_cells = |node: &Node| node.passages.into_iter().flatten().map(|(cell, _)| cell).chain([node.cell]);
    for node in &nodes {
        let nodes = &nodes;
        let straight_on =
            |way: usize| std::iter::successors(Some(node), move |node| Some(&nodes[node.passages[way]?.1]));
        let visible: Vec<_> = (0..4).flat_map(straight_on).flat_map(own_cells).collect();
        own_cells(node).for_each(|cell| interior.add_visible(cell, &visible));
    }
    interior
}
