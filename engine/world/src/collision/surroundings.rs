//! Sphere queries. A sphere touches only the cells that it reaches through portals, and the outdoors if it reaches
//! that.

use arrayvec::ArrayVec;
use landfall_archive::{CellRow, Collider, Portal};
use landfall_space::{Aabb, BlockId, Plane, Position, Sphere};

use super::layer::{Item, PlacedLayer};
use super::limit::TestLimit;
use super::placed::PlacedCollider;
use super::tree::RoundedBox;
use super::{SolidPart, Target};
use crate::World;

/// A body at a junction of corridors touches eight cells. A query that reaches more than this ignores the furthest.
const CELLS_MAX: usize = 64;
/// A sphere that reaches this many doors and windows counts as outdoors throughout.
const EXITS_MAX: usize = 8;
/// The largest radius, in metres, so that a query covers no more than nine blocks.
const RADIUS_MAX: f32 = 192.0;
/// The most collision tests against one part of a live object. A door needs a dozen.
const PART_TESTS_MAX: u32 = 256;

pub(crate) struct Surroundings<'a> {
    world: &'a World,
    limit: &'a TestLimit,
    anchor: BlockId,
    is_outdoors: bool,
    cells: ArrayVec<(BlockId, CellRow), CELLS_MAX>,
    /// The plane and the box of each opening by which a sphere whose centre is indoors reaches the outdoors.
    exits: ArrayVec<(Plane, Aabb), EXITS_MAX>,
}

impl<'a> Surroundings<'a> {
    /// Everything is in the space of the centre's block.
    pub fn new(world: &'a World, center: Position, radius: f32, limit: &'a TestLimit) -> Self {
        let mut this = Self::empty(world, center.block(), limit);
        this.find_cells(center, radius, |_, _| {});
        this
    }

    #[inline]
    pub fn empty(world: &'a World, anchor: BlockId, limit: &'a TestLimit) -> Self {
        Self { world, limit, anchor, is_outdoors: false, cells: ArrayVec::new(), exits: ArrayVec::new() }
    }

    /// Finds the cells that the sphere reaches. The search for entrances passes the outdoor colliders too, and gives
    /// them to `visit`.
    #[inline]
    fn find_cells(&mut self, center: Position, radius: f32, mut visit: impl FnMut(&PlacedLayer<'a>, &Collider)) {
        let (world, sphere) = (self.world, Sphere::new(center.local, radius));
        if !center.cell.is_indoors() {
            self.go_outdoors(sphere, &mut visit);
        } else if let Some((layer, row)) = world.interior_cell(center.cell) {
            self.add(layer.block, row);
        }
        let mut done = 0;
        while let Some(&(block, row)) = self.cells.get(done) {
            done += 1;
            let Some(layer) = world.layer(block, self.anchor) else { continue };
            for portal in layer.portals(row).iter().filter(|portal| touches(&layer, portal, sphere)) {
                match portal.to {
                    CellRow::OUTDOORS => {
                        if center.cell.is_indoors() {
                            let plane = Plane { d: portal.plane.distance(-layer.offset), ..portal.plane };
                            _ = self.exits.try_push((plane, layer.opening(portal)));
                        }
                        self.go_outdoors(sphere, &mut visit);
                    }
                    to => self.add(block, to),
                }
            }
        }
    }

    fn go_outdoors(&mut self, sphere: Sphere, visit: &mut impl FnMut(&PlacedLayer<'a>, &Collider)) {
        if !std::mem::replace(&mut self.is_outdoors, true) {
            outdoors(self.world, self.anchor, sphere.into(), self.limit, |layer, item| match item {
                Item::Solid(collider) => visit(layer, collider),
                Item::Entrance(door) if touches(layer, door, sphere) => self.add(layer.block, door.from),
                Item::Entrance(_) => {}
            });
        }
    }

    fn add(&mut self, block: BlockId, row: CellRow) {
        if !self.cells.is_full() && !self.cells.contains(&(block, row)) {
            self.cells.push((block, row));
        }
    }

    /// Whether a smaller sphere within this one is at least partly outdoors.
    pub fn is_outdoors(&self, sphere: Sphere) -> bool {
        let passes = |(plane, opening): &(Plane, Aabb)| {
            let inside = plane.distance(sphere.center);
            inside < sphere.radius && opening.distance(sphere.center) < sphere.radius + (-inside).max(0.0)
        };
        self.is_outdoors && (self.exits.is_empty() || self.exits.is_full() || self.exits.iter().any(passes))
    }

    /// Visits the outdoor colliders whose boxes touch `bounds`. Terrain is not among them.
    pub fn outdoor_colliders(&self, bounds: Aabb, mut visit: impl FnMut(PlacedCollider<'a>)) {
        if self.is_outdoors {
            outdoors(self.world, self.anchor, bounds.into(), self.limit, |layer, item| {
                if let Item::Solid(collider) = item {
                    layer.place(collider, self.limit).into_iter().for_each(&mut visit);
                }
            });
        }
    }

    /// Visits the walls and furniture whose boxes touch `bounds`.
    pub fn indoor_colliders(&self, bounds: Aabb, mut visit: impl FnMut(PlacedCollider<'a>)) {
        self.indoors(bounds.into(), |layer, collider| {
            layer.place(collider, self.limit).into_iter().for_each(&mut visit)
        });
    }

    fn indoors(&self, region: RoundedBox, mut visit: impl FnMut(&PlacedLayer<'a>, &Collider)) {
        for (count, &(block, _)) in self.cells.iter().enumerate() {
            if self.cells[..count].iter().all(|earlier| earlier.0 != block)
                && let Some(layer) = self.world.layer(block, self.anchor)
            {
                // Furniture counts whichever cell it stands in, because it may reach into the next.
                layer.overlap(&layer.near.colliders.indoors, region, self.limit, |item| {
                    if let Item::Solid(collider) = item
                        && (collider.object != Collider::WALLS || self.cells.contains(&(block, collider.cell)))
                    {
                        visit(&layer, collider);
                    }
                });
            }
        }
    }
}

#[inline]
fn outdoors<'a>(
    world: &'a World,
    anchor: BlockId,
    region: RoundedBox,
    limit: &TestLimit,
    mut visit: impl FnMut(&PlacedLayer<'a>, Item<'a>),
) {
    let bounds = region.core.inflate(region.radius);
    world.layers_in(anchor, bounds.min, bounds.max, |layer| {
        layer.overlap(&layer.near.colliders.outdoors, region, limit, |item| visit(&layer, item));
    });
}

fn touches(layer: &PlacedLayer<'_>, portal: &Portal, sphere: Sphere) -> bool {
    portal.plane.distance(sphere.center - layer.offset).abs() <= sphere.radius
        && layer.opening(portal).distance(sphere.center) <= sphere.radius
}

impl World {
    /// Whether no collider and no entrance is within `radius` of a point outdoors, so that there is only the terrain.
    pub(crate) fn is_open(&self, center: Position, radius: f32, limit: &TestLimit) -> bool {
        let mut is_open = true;
        outdoors(self, center.block(), Sphere::new(center.local, radius).into(), limit, |_, _| is_open = false);
        is_open && !limit.is_exceeded()
    }

    /// Whether a part of a live object is within `radius` of a point.
    pub(crate) fn is_near_part(&self, center: Position, radius: f32, part: &SolidPart) -> bool {
        let limit = TestLimit::new(PART_TESTS_MAX);
        let placed = PlacedCollider::of_part(&self.assets, part, center.block(), &limit);
        placed.is_some_and(|placed| placed.touches(Sphere::new(center.local, radius)))
    }

    /// Replaces the contents of `touched` with all that a sphere touches, in order and once each.
    pub fn sphere(&self, center: Position, radius: f32, touched: &mut Vec<Target>) {
        touched.clear();
        if !(center.local.is_finite() && radius > 0.0) {
            return;
        }
        let sphere = Sphere::new(center.local, radius.min(RADIUS_MAX));
        // No frame makes this query, and its answer has to be complete.
        let limit = &TestLimit::new(u32::MAX);
        let mut test = |layer: &PlacedLayer<'_>, collider: &Collider| {
            let target = layer.target(collider);
            if touched.last() != Some(&target)
                && layer.place(collider, limit).is_some_and(|placed| placed.touches(sphere))
            {
                touched.push(target);
            }
        };
        let mut surroundings = Surroundings::empty(self, center.block(), limit);
        surroundings.find_cells(center, sphere.radius, &mut test);
        surroundings.indoors(sphere.into(), test);
        if surroundings.is_outdoors {
            self.terrains_touching(center.block(), sphere).for_each(|block| touched.push(Target::Terrain(block)));
        }
        touched.sort_unstable();
        touched.dedup();
    }
}
