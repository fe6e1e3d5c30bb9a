//! Landblocks made of boxes, for tests.

use glam::{Affine3A, Vec2, Vec3};
use landfall_archive::*;
use landfall_space::terrain::{Heightfield, TerrainWord, VERTEX_COUNT};
use landfall_space::{Aabb, BlockId, CellId, GfxObjId, Isometry, ModelId, Plane, Position, Sphere};

use crate::test_world::{self, Layers};
use crate::{Camera, World};

pub const HOME: BlockId = BlockId::new(100, 100).unwrap();
pub const EAST: BlockId = BlockId::new(101, 100).unwrap();

pub fn cuboid(min: [f32; 3], max: [f32; 3]) -> Aabb {
    Aabb::new(min.into(), max.into())
}

pub fn outdoors(x: f32, y: f32, z: f32) -> Position {
    Position::outdoors(HOME, Vec3::new(x, y, z)).unwrap()
}

pub fn room_id(row: usize) -> CellId {
    CellId::interior(HOME, CellId::FIRST_INTERIOR + row as u16)
}

pub fn indoors(row: usize, x: f32, y: f32, z: f32) -> Position {
    Position { cell: room_id(row), local: Vec3::new(x, y, z) }
}

pub fn camera(eye: Position, forward: Vec3) -> Camera {
    Camera { eye, forward: forward.normalize(), field_of_view: 1.0, aspect: 1.5 }
}

/// A point from -1 to 1 on each axis.
pub fn random_point(rng: &mut fastrand::Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

/// The face of a box that looks along `out`, counter-clockwise from outside.
fn face(bounds: Aabb, out: Vec3) -> [Vec3; 4] {
    let across = Vec3::new(out.z, out.x, out.y).abs();
    let along = out.cross(across);
    [across + along, along - across, -across - along, across - along]
        .map(|corner| bounds.center() + (out + corner) * bounds.half_extents())
}

fn triangles([a, b, c, d]: [Vec3; 4]) -> [[Vec3; 3]; 2] {
    [[a, b, c], [a, c, d]]
}

const SIDES: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];

pub struct TestBlock {
    pub ground: Heightfield,
    near: Near,
    spheres: Vec<Sphere>,
    colliders: [Vec<Collider>; 2],
    assets: Vec<(AssetId, Asset)>,
    /// Each with the side that is open to the outdoors, or zero.
    rooms: Vec<(Aabb, Vec3)>,
}

impl TestBlock {
    /// Level ground at height 0.
    pub fn new(block: BlockId) -> Self {
        let ground = Heightfield::new(block, [0.0; VERTEX_COUNT], [TerrainWord::default(); VERTEX_COUNT]);
        let (near, spheres, colliders, assets, rooms) = Default::default();
        Self { ground, near, spheres, colliders, assets, rooms }
    }

    pub fn with_heights(mut self, height: impl Fn(Vec2) -> f32) -> Self {
        self.ground.heights = std::array::from_fn(|index| height(self.ground.vertex(index).truncate()));
        self
    }

    /// A room opens into those with which it shares a whole face. If no room of the block has a `door`, all are sealed.
    pub fn with_room(mut self, bounds: Aabb, door: Vec3) -> Self {
        self.rooms.push((bounds, door));
        self
    }

    pub fn with_box(self, bounds: Aabb) -> Self {
        self.with_faces(&SIDES.map(|out| face(bounds, out)))
    }

    pub fn with_faces(mut self, faces: &[[Vec3; 4]]) -> Self {
        let object = self.object();
        let collider = self.shape(faces.iter().copied().flat_map(triangles).collect(), object, CellRow::OUTDOORS);
        self.colliders[1].push(collider);
        self
    }

    /// A cylinder, or with no `height` a sphere.
    pub fn with_round(mut self, origin: Vec3, size: f32, height: f32) -> Self {
        let bounds = Sphere::new(origin, size).aabb().grow(origin + Vec3::Z * height);
        let (object, cell, frame) = (self.object(), CellRow::OUTDOORS, Isometry::at(origin));
        self.colliders[1].push(Collider {
            shape: AssetId::NONE,
            frame,
            size,
            height,
            bounds,
            object,
            cell,
            unused: [0; 3],
        });
        self
    }

    /// An object that is not solid. It is drawn as a square that faces south.
    pub fn with_part(mut self, sphere: Sphere) -> Self {
        let (object, scale) = (self.object(), Vec3::splat(sphere.radius));
        self.spheres.push(sphere);
        self.near.parts.meshes.push(GfxObjId(1));
        self.near.parts.objects.push(object);
        self.near
            .parts
            .transforms
            .push((Affine3A::from_translation(sphere.center) * Affine3A::from_scale(scale)).into());
        self
    }

    fn object(&mut self) -> u32 {
        let (frame, cell, flags) = (Isometry::IDENTITY, CellRow::OUTDOORS, ObjectFlags::STAB);
        self.near.objects.push(Object { model: ModelId(1), frame, scale: 1.0, cell, flags });
        self.near.objects.len() as u32 - 1
    }

    fn shape(&mut self, triangles: Vec<[Vec3; 3]>, object: u32, cell: CellRow) -> Collider {
        let shape =
            AssetKey::Shape(GfxObjId(u32::from(self.ground.block.raw()) << 16 | self.assets.len() as u32)).into();
        let bounds = Aabb::from_points(triangles.iter().flatten().copied());
        self.assets.push((shape, Asset::Shape(Shape::new(triangles))));
        Collider { shape, frame: Isometry::IDENTITY, size: 1.0, height: 0.0, bounds, object, cell, unused: [0; 3] }
    }

    fn build_room(&mut self, row: usize) {
        let ((bounds, door), from) = (self.rooms[row], CellRow(row as u16));
        let (cells, mut walls) = (&mut self.near.cells, Vec::new());
        let plane = |out: Vec3| Plane::through(face(bounds, out)[0], -out);
        let first_portal = cells.portals.len();
        for out in SIDES {
            let mut corners = face(bounds, out);
            corners.reverse();
            let is_behind = |room: &(Aabb, Vec3)| face(room.0, -out).iter().all(|corner| corners.contains(corner));
            let neighbour = self.rooms.iter().position(is_behind).map(|to| CellRow(to as u16));
            match neighbour.or((out == door).then_some(CellRow::OUTDOORS)) {
                None => walls.extend(triangles(corners)),
                Some(to) => {
                    if to == CellRow::OUTDOORS {
                        let entrances = cells.entrances.append_run([cells.portals.len() as u32]);
                        cells.buildings.push(Building { object: 0, bounds, entrances });
                    }
                    let corners = cells.corners.append_run(corners);
                    cells.portals.push(Portal { plane: plane(out), corners, from, to });
                }
            }
        }
        let is_sealed = self.rooms.iter().all(|room| room.1 == Vec3::ZERO);
        let cell = Cell {
            id: CellId::interior(self.ground.block, CellId::FIRST_INTERIOR + from.0),
            flags: if is_sealed { CellFlags::empty() } else { CellFlags::SEEN_OUTSIDE },
            bounds,
            planes: cells.planes.append_run(SIDES.map(plane)),
            portals: Run::from(first_portal..cells.portals.len()),
            ..bytemuck::Zeroable::zeroed()
        };
        cells.cells.push(cell);
        let collider = self.shape(walls, Collider::WALLS, from);
        self.colliders[0].push(collider);
    }

    /// Builds the block and publishes it.
    pub fn add_to(mut self, world: &mut World) -> Layers {
        self.object();
        (0..self.rooms.len()).for_each(|row| self.build_room(row));
        let solid = self.colliders.iter().flatten().map(|collider| collider.bounds);
        self.near.summary.0.bounds =
            solid.chain(self.spheres.iter().map(|it| it.aabb())).fold(Aabb::EMPTY, Aabb::union);
        self.near.summary.0.outdoor_parts = Run::from(0..self.spheres.len());
        self.near.parts.bounds = Spheres::new(&self.spheres);
        let [structures, statics] = self.colliders;
        self.near.colliders = Colliders::new(structures, statics, &self.near.cells);

        for (id, asset) in self.assets.into_iter().chain([(AssetKey::Mesh(GfxObjId(1)).into(), square())]) {
            if world.assets.state(id).is_none() {
                test_world::add_asset(world, id, Blob::new(&asset).unwrap());
            }
        }
        let bounds = Plain(Aabb::from_points((0..VERTEX_COUNT).map(|index| self.ground.vertex(index))));
        let terrain = Terrain { ground: Plain(self.ground), bounds, blends: Plain([Blend::default(); 64]) };
        let layers = Layers { terrain: Blob::new(&terrain).unwrap(), near: Blob::new(&self.near).unwrap() };
        test_world::publish(world, &layers);
        layers
    }

    /// A revealed world of this block alone.
    pub fn world(self) -> World {
        let mut world = World::default();
        world.buckets.reveal();
        self.add_to(&mut world);
        world
    }
}

fn square() -> Asset {
    let corners = face(cuboid([-0.5, 0.0, -0.5], [0.5, 0.0, 0.5]), Vec3::NEG_Y);
    let vertices = corners.into_iter().map(|position| Vertex { position, ..Default::default() }).collect();
    let geometry = Geometry { vertices, indices: Column(vec![0, 1, 2, 0, 2, 3]), ..Default::default() };
    Asset::Mesh(Mesh { geometry, bounds: Plain(Sphere::new(Vec3::ZERO, 1.0)), ..Default::default() })
}

/// Sealed rooms of 10 m on a square grid from the origin, without those at which `is_rock`.
pub fn maze(side: u8, mut is_rock: impl FnMut() -> bool) -> TestBlock {
    let spots = (0..side).flat_map(|x| (0..side).map(move |y| Vec3::new(x.into(), y.into(), 0.0) * 10.0));
    let room = |corner: Vec3| Aabb::new(corner, corner + Vec3::new(10.0, 10.0, 4.0));
    spots.filter(|_| !is_rock()).fold(TestBlock::new(HOME), |block, corner| block.with_room(room(corner), Vec3::ZERO))
}

/// A hall from y = 50 to 60 with its door to the south, a room behind it, and a cellar under that room.
pub fn house() -> TestBlock {
    TestBlock::new(HOME)
        .with_room(cuboid([50.0, 50.0, 0.0], [54.0, 60.0, 3.0]), Vec3::NEG_Y)
        .with_room(cuboid([50.0, 60.0, 0.0], [54.0, 70.0, 3.0]), Vec3::ZERO)
        .with_room(cuboid([50.0, 60.0, -4.0], [54.0, 70.0, 0.0]), Vec3::ZERO)
}

/// Every instruction set that this processor has.
pub fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let between = [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)];
    #[cfg(not(target_arch = "x86_64"))]
    let between = [None];
    between.into_iter().flatten().chain([Level::baseline(), best]).collect()
}
