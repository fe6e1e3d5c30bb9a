//! Where a character can walk, from the same archives that the client draws.
//!
//! It errs on the safe side: whatever is solid counts as the whole box around it, so nobody walks under an arch or into
//! a house. The client has the exact shapes, and puts a body on the floor.

use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{iter, thread};

use glam::{Affine3A, Vec2, Vec3};
use landfall_archive::{
    ArchivedAsset, ArchivedCells, AssetId, Blob, BlockRequest, CellRow, Collider, Near, Product, Request, Source,
};
use landfall_space::terrain::{Heightfield, is_walkable};
use landfall_space::{Aabb, BLOCK_SIDE, BlockId, Heading, Position};
use rustc_hash::FxHashMap;

use super::population::Territory;

/// The metres between the points of a path that are tested, and the side of a square of the outdoor grid.
const STEP: f32 = 0.5;
const SQUARES: usize = (BLOCK_SIDE / STEP) as usize;
/// The metres that a character leaves between its middle and anything solid.
const CLEARANCE: f32 = 0.45;
/// In metres: what is lower is stepped over, and what is higher is walked under.
const ANKLE: f32 = 0.25;
const HEAD: f32 = 2.0;
const SPOT_TRIES: usize = 24;
/// A landblock is read on another thread, and used this long after it was asked for. That is many times what reading
/// takes, so the host does not wait, and what it does never depends on that thread's timing.
const READ_TIME: Duration = Duration::from_millis(500);

pub(super) struct Obstacles {
    source: Arc<dyn Source>,
    blocks: FxHashMap<BlockId, BlockRead>,
    now: Duration,
}

/// A landblock that another thread is reading, or has read.
#[derive(Default)]
struct BlockRead {
    due: Duration,
    /// `None` inside if the landblock is missing or cannot be built.
    block: Arc<OnceLock<Option<Block>>>,
}

struct Block {
    ground: Heightfield,
    /// One bit for each outdoor square that is too close to something solid.
    blocked: Vec<u64>,
    near: Blob<Near>,
    /// In order of room.
    indoors: Vec<IndoorSolid>,
}

/// A room's walls, or something that stands in it.
struct IndoorSolid {
    room: CellRow,
    /// To the space of the boxes, which rooms of one shape share.
    from_block: Affine3A,
    boxes: Arc<[Aabb]>,
}

impl Obstacles {
    pub fn new(source: Arc<dyn Source>) -> Self {
        Self { source, blocks: FxHashMap::default(), now: Duration::ZERO }
    }

    pub fn set_time(&mut self, now: Duration) {
        self.now = now;
    }

    pub fn retain(&mut self, is_needed: impl Fn(BlockId) -> bool) {
        self.blocks.retain(|&id, _| is_needed(id));
    }

    /// From now on the landblock is read as soon as it is needed, however long that takes.
    pub fn hurry(&mut self, id: BlockId) {
        self.blocks.entry(id).or_default().due = Duration::ZERO;
    }

    /// Whether the landblock has been read. Asking starts the reading.
    pub fn knows(&mut self, id: BlockId) -> bool {
        self.block(id).is_some()
    }

    fn block(&mut self, id: BlockId) -> Option<&Block> {
        let reading = self.blocks.entry(id).or_insert_with(|| {
            let (source, block) = (Arc::clone(&self.source), Arc::new(OnceLock::new()));
            let result = Arc::clone(&block);
            let read = move || _ = result.get_or_init(|| Block::read(&*source, id));
            // If the system refuses a thread, the landblock is read on this one when it is due.
            _ = thread::Builder::new().name("obstacles".into()).spawn(read);
            BlockRead { due: self.now + READ_TIME, block }
        });
        (self.now >= reading.due).then(|| reading.block.get_or_init(|| Block::read(&*self.source, id)).as_ref())?
    }

    /// Whether a character has room to stand there. Not in a landblock that has yet to be read.
    pub fn is_clear(&mut self, at: Position) -> bool {
        self.block(at.block()).is_some_and(|block| block.is_clear(at))
    }

    /// The point at `offset` from `from`, on the terrain or at the same height in a room. It passes through all that is
    /// solid except the walls of rooms, where it stops.
    pub fn follow(&mut self, from: Position, offset: Vec2) -> Position {
        let steps = if from.cell.is_indoors() { steps(offset) } else { iter::repeat_n(offset, 1) };
        steps.fold(from, |at, step| self.step(at, step).unwrap_or(at))
    }

    /// How far a character gets on a straight way to `offset` from `from`.
    pub fn reach(&mut self, from: Position, offset: Vec2) -> Position {
        let mut at = from;
        for step in steps(offset) {
            let Some(next) = self.step(at, step).filter(|&next| self.is_clear(next)) else { break };
            at = next;
        }
        at
    }

    /// A random spot in `territory`: a clear one, unless many tries find none.
    pub fn random_spot(&mut self, territory: Territory, random: &mut fastrand::Rng) -> Position {
        let mut spot = territory.centre;
        for _ in 0..SPOT_TRIES {
            let metres = territory.radius * random.f32().sqrt();
            spot = self.follow(territory.centre, Heading(360.0 * random.f32()).forward().truncate() * metres);
            // A spot off the map comes back as the centre.
            if spot != territory.centre && self.is_clear(spot) {
                break;
            }
        }
        spot
    }

    fn step(&mut self, from: Position, by: Vec2) -> Option<Position> {
        let to = Position { local: from.local + by.extend(0.0), ..from }.normalized()?;
        let block = self.block(to.block())?;
        if to.cell.is_indoors() {
            let cells = &block.near.cells;
            let room = room_at(cells, cells.row_of(from.cell)?, to.local)?;
            Some(Position { cell: cells.cells[room.index()?].id, ..to })
        } else {
            Some(Position { local: to.local.with_z(block.ground.height(to.local.truncate())), ..to })
        }
    }
}

/// Divides `offset` into equal parts of at most [`STEP`].
fn steps(offset: Vec2) -> iter::RepeatN<Vec2> {
    let count = (offset.length() / STEP).ceil();
    iter::repeat_n(offset / count, count as usize)
}

/// The room that holds `feet`: `room` itself, or one on the same floor that they have entered through an opening.
fn room_at(cells: &ArchivedCells, room: CellRow, feet: Vec3) -> Option<CellRow> {
    let point = feet + Vec3::Z * ANKLE;
    let holds = |room: CellRow| {
        let cell = room.index().map(|row| &cells.cells[row]);
        cell.is_some_and(|cell| {
            feet.z - cell.bounds.min.z < HEAD
                && cell.planes.of(&cells.planes).iter().all(|plane| plane.distance(point) >= 0.0)
        })
    };
    let openings = cells.cells[room.index()?].portals.of(&cells.portals).iter().filter(|portal| {
        let outline = Aabb::from_points(portal.corners.of(&cells.corners).iter().copied());
        outline.inflate(0.01).contains(point - portal.plane.normal * portal.plane.distance(point))
    });
    iter::once(room).chain(openings.map(|portal| portal.to)).find(|&room| holds(room))
}

fn is_in_the_way(solid: Aabb, floor: f32) -> bool {
    solid.max.z > floor + ANKLE && solid.min.z < floor + HEAD
}

fn square(metres: f32) -> usize {
    ((metres / STEP) as usize).min(SQUARES - 1)
}

impl Block {
    /// The client names in the log what cannot be built, so this says nothing.
    fn read(source: &dyn Source, id: BlockId) -> Option<Self> {
        let build = source.build(Request::Block(BlockRequest::near(id)), &|| false).ok()?;
        let Product::Landblock { terrain, near: Some(near) } = build.product else { return None };
        let ground = *terrain.ground;
        let (mut blocked, mut indoors) = (vec![0; SQUARES * SQUARES / 64], Vec::new());

        let solids = near.colliders.structures.iter().chain(near.colliders.statics.iter());
        for bounds in solids.clone().filter(|solid| solid.cell == CellRow::OUTDOORS).map(|solid| solid.bounds) {
            let Aabb { min, max } = bounds.inflate(CLEARANCE);
            for (x, y) in
                (square(min.x)..=square(max.x)).flat_map(|x| iter::repeat(x).zip(square(min.y)..=square(max.y)))
            {
                let floor = ground.height((Vec2::new(x as f32, y as f32) + 0.5) * STEP);
                blocked[(x * SQUARES + y) / 64] |= u64::from(is_in_the_way(bounds, floor)) << (y % 64);
            }
        }

        let mut shapes = FxHashMap::default();
        for solid in solids.filter(|solid| solid.cell != CellRow::OUTDOORS) {
            let (from_block, boxes) = if solid.object == Collider::WALLS {
                let boxes = shapes.entry(solid.shape).or_insert_with(|| walls(source, solid.shape).unwrap_or_default());
                (solid.frame.affine().inverse(), Arc::clone(boxes))
            } else {
                (Affine3A::IDENTITY, [solid.bounds].into())
            };
            indoors.push(IndoorSolid { room: solid.cell, from_block, boxes });
        }
        indoors.sort_by_key(|solid| solid.room);
        Some(Self { ground, blocked, near, indoors })
    }

    fn is_clear(&self, at: Position) -> bool {
        if !at.cell.is_indoors() {
            let (point, [x, y]) = (at.local.truncate(), [at.local.x, at.local.y].map(square));
            return self.blocked[(x * SQUARES + y) / 64] >> (y % 64) & 1 == 0
                && self.ground.water_depth(point) == 0.0
                && is_walkable(self.ground.normal(point));
        }
        let Some(room) = self.near.cells.row_of(at.cell) else { return false };
        let first = self.indoors.partition_point(|solid| solid.room < room);
        !self.indoors[first..].iter().take_while(|solid| solid.room == room).any(|solid| {
            let feet = solid.from_block.transform_point3(at.local);
            let touches = |bounds: Aabb| bounds.inflate(CLEARANCE).contains(feet.with_z(bounds.min.z));
            solid.boxes.iter().any(|&bounds| is_in_the_way(bounds, feet.z) && touches(bounds))
        })
    }
}

/// The box around each face of a room's shape that is too steep to walk on, which takes in its pillars.
fn walls(source: &dyn Source, shape: AssetId) -> Option<Arc<[Aabb]>> {
    let Product::Asset(asset) = source.build(Request::Asset(shape), &|| false).ok()?.product else { return None };
    let ArchivedAsset::Shape(shape) = &*asset else { return None };
    let steep = shape.triangles.iter().filter(|&&[a, b, c]| !is_walkable((b - a).cross(c - a).normalize().abs()));
    Some(steep.map(|&corners| Aabb::from_points(corners)).collect())
}
