//! What a sphere can touch: the cells that it reaches through their portals, and perhaps the outdoors.

use arrayvec::ArrayVec;
use landfall_archive::{CellRow, Collider, Portal};
use landfall_space::{Aabb, BlockId, Position, Sphere};

use super::Target;
use super::layer::Layer;
use super::placed::Placed;
use crate::World;

/// A body at a junction touches eight cells. A query that reaches more than this ignores those furthest along.
const CELLS_MAX: usize = 64;
/// A query's radius is held to this, in metres, so that it looks at no more than nine blocks and their guests.
const RADIUS_MAX: f32 = 192.0;

pub(crate) struct Surroundings<'a> {
    world: &'a World,
    anchor: BlockId,
    is_outdoors: bool,
    cells: ArrayVec<(BlockId, CellRow), CELLS_MAX>,
}

impl<'a> Surroundings<'a> {
    /// Everything is in the space of the centre's block.
    pub fn new(world: &'a World, center: Position, radius: f32) -> Self {
        let mut this = Self { world, anchor: center.block(), is_outdoors: false, cells: ArrayVec::new() };
        let sphere = Sphere::new(center.local, radius);
        if !center.cell.is_indoors() {
            this.go_outdoors(sphere);
        } else if let Some((layer, row)) = world.room(center.cell) {
            this.add(layer.block, row);
        }
        let mut done = 0;
        while let Some(&(block, row)) = this.cells.get(done) {
            done += 1;
            let Some(layer) = world.layer(block, this.anchor) else { continue };
            for portal in layer.portals(row).iter().filter(|portal| touches(&layer, portal, sphere)) {
                match portal.to {
                    CellRow::OUTDOORS => this.go_outdoors(sphere),
                    to => this.add(block, to),
                }
            }
        }
        this
    }

    fn go_outdoors(&mut self, sphere: Sphere) {
        if !std::mem::replace(&mut self.is_outdoors, true) {
            self.world.layers_in(self.anchor, sphere.aabb(), |layer| {
                let doors = layer.entrances(sphere.aabb()).filter(|portal| touches(&layer, portal, sphere));
                doors.for_each(|portal| self.add(layer.block, portal.from));
            });
        }
    }

    fn add(&mut self, block: BlockId, row: CellRow) {
        if !self.cells.is_full() && !self.cells.contains(&(block, row)) {
            self.cells.push((block, row));
        }
    }

    /// Visits the colliders whose boxes touch `bounds`. Terrain is not among them.
    pub fn colliders(&self, bounds: Aabb, mut visit: impl FnMut(Target, Placed<'a>)) {
        let mut offer = |layer: &Layer<'a>, collider: &Collider| {
            if let Some(placed) = layer.place(collider) {
                visit(layer.target(collider), placed);
            }
        };
        if self.is_outdoors {
            self.world.layers_in(self.anchor, bounds, |layer| {
                layer.overlap(&layer.near.colliders.outdoors, bounds, |collider| offer(&layer, collider));
            });
        }
        for (count, &(block, _)) in self.cells.iter().enumerate() {
            if self.cells[..count].iter().all(|earlier| earlier.0 != block)
                && let Some(layer) = self.world.layer(block, self.anchor)
            {
                // Furniture counts whichever cell it stands in, because it may reach into the next.
                layer.overlap(&layer.near.colliders.indoors, bounds, |collider| {
                    if collider.object != Collider::WALLS || self.cells.contains(&(block, collider.cell)) {
                        offer(&layer, collider);
                    }
                });
            }
        }
    }
}

fn touches(layer: &Layer<'_>, portal: &Portal, sphere: Sphere) -> bool {
    portal.plane.distance(sphere.center - layer.offset).abs() <= sphere.radius
        && layer.opening(portal).distance(sphere.center) <= sphere.radius
}

impl World {
    /// Replaces the contents of `touched` with all that a sphere touches, in order and once each.
    pub fn sphere(&self, center: Position, radius: f32, touched: &mut Vec<Target>) {
        touched.clear();
        if !(center.local.is_finite() && radius > 0.0) {
            return;
        }
        let sphere = Sphere::new(center.local, radius.min(RADIUS_MAX));
        let surroundings = Surroundings::new(self, center, sphere.radius);
        if surroundings.is_outdoors {
            touched.extend(self.grounds_touching(center.block(), sphere).map(Target::Terrain));
        }
        surroundings.colliders(sphere.aabb(), |target, placed| {
            if !touched.contains(&target) && placed.contact(sphere).is_some() {
                touched.push(target);
            }
        });
        touched.sort_unstable();
    }
}
