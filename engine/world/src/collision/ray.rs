//! Rays, which go from cell to cell through the portals that they cross.

use glam::{Quat, Vec3};
use landfall_archive::{ArchivedTree, CellRow, Collider, Colliders, Portal};
use landfall_space::{BlockId, CellId, Position};

use super::layer::{Item, Layer};
use super::placed::{Crossing, Placed};
use super::{Beam, Body, Hit, Ray, Target};
use crate::World;

/// A ray's length is held to this, in metres. It is further than the highest quality sees.
const LENGTH_MAX: f32 = 4096.0;
/// The portals that one ray passes: a straight corridor through the largest dungeon has about two hundred.
const PORTALS_MAX: usize = 1024;

/// What a ray can meet, besides portals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Seek {
    Nothing,
    Solid,
    /// What is solid or drawn.
    Any,
}

/// Where a stretch of a ray runs.
#[derive(Clone, Copy)]
enum Space {
    Outdoors,
    Cell(BlockId, CellRow),
}

#[derive(Clone, Copy)]
enum End {
    /// The ray's own.
    Spent,
    /// With the normal.
    Surface(Target, Vec3),
    Portal(Space),
}

/// A stretch of a ray that lies in one space.
pub(super) struct Stretch<'a> {
    pub world: &'a World,
    anchor: BlockId,
    seek: Seek,
    space: Space,
    /// The length of the stretches before it.
    travelled: f32,
    pub beam: Beam,
    /// Shortens as nearer ends are found.
    pub length: f32,
    end: End,
}

impl<'a> Stretch<'a> {
    #[inline]
    pub fn meet(&mut self, target: Target, crossing: Option<Crossing>) {
        if let Some(crossing) = crossing.filter(|crossing| crossing.distance <= self.length) {
            (self.length, self.end) = (crossing.distance, End::Surface(target, crossing.normal));
        }
    }

    /// Finds where the stretch ends. Whatever is likely to be nearest is tried first, as it shortens the other tests.
    fn search(&mut self) {
        let world = self.world;
        let Space::Cell(block, row) = self.space else {
            world.layers_in(self.anchor, self.beam.origin, self.beam.at(self.length), |layer| {
                self.meet_items(&layer, &layer.near.colliders.outdoors, CellRow::OUTDOORS);
            });
            if self.seek != Seek::Nothing
                && let Some((block, crossing)) = world.cast_at_ground(self.anchor, &self.beam, self.length)
            {
                self.meet(Target::Terrain(block), Some(crossing));
            }
            return;
        };
        if let Some(layer) = world.layer(block, self.anchor) {
            layer.portals(row).iter().for_each(|portal| self.meet_portal(&layer, portal, 1.0, portal.to));
            self.meet_items(&layer, &layer.near.colliders.indoors, row);
        }
    }

    fn meet_items(&mut self, layer: &Layer<'a>, tree: &ArchivedTree, cell: CellRow) {
        let beam = self.beam;
        layer.cast(tree, &beam, self.length, |item| {
            match item {
                Item::Entrance(door) => self.meet_portal(layer, door, -1.0, door.from),
                Item::Solid(_) if self.seek == Seek::Nothing => {}
                Item::Solid(walls) if walls.object == Collider::WALLS && walls.cell != cell => {}
                Item::Solid(collider) => {
                    self.meet(layer.target(collider), layer.place(collider).and_then(|it| it.cast(&beam, self.length)));
                }
            }
            self.length
        });
        if self.seek == Seek::Any {
            self.meet_drawn(layer, cell);
        }
    }

    /// `side` is 1 on the way out of the portal's cell, and -1 on the way in.
    fn meet_portal(&mut self, layer: &Layer<'a>, portal: &Portal, side: f32, behind: CellRow) {
        let approach = -side * portal.plane.normal.dot(self.beam.direction);
        let height = side * portal.plane.distance(self.beam.origin - layer.offset);
        let distance = height.max(0.0) / approach;
        if approach > 0.0
            && height > -Colliders::PORTAL_MARGIN
            && distance < self.length
            && layer.opening(portal).distance(self.beam.at(distance)) < Colliders::PORTAL_MARGIN
        {
            let space = if behind == CellRow::OUTDOORS { Space::Outdoors } else { Space::Cell(layer.block, behind) };
            (self.length, self.end) = (distance, End::Portal(space));
        }
    }

    fn hit(&self) -> Option<Hit> {
        let End::Surface(target, normal) = self.end else { return None };
        Some(Hit { target, distance: self.travelled + self.length, at: self.position(), normal })
    }

    fn position(&self) -> Position {
        let point = self.beam.at(self.length);
        if let Space::Cell(block, row) = self.space
            && let Some(layer) = self.world.layer(block, self.anchor)
        {
            return Position { cell: layer.cell_id(row), local: point - layer.offset };
        }
        let off_the_map = || Position { cell: CellId::outdoor(self.anchor, point.truncate()), local: point };
        Position::outdoors(self.anchor, point).unwrap_or_else(off_the_map)
    }
}

impl World {
    /// The first solid thing along a ray.
    pub fn ray(&self, ray: Ray) -> Option<Hit> {
        self.last_stretch(ray, Seek::Solid)?.hit()
    }

    /// Where a ray ends if nothing stops it, with the cell that its portals lead to.
    pub(crate) fn end_of(&self, ray: Ray) -> Position {
        self.trace(ray, Seek::Nothing).1
    }

    /// What a ray meets, and where it ends.
    pub(super) fn trace(&self, ray: Ray, seek: Seek) -> (Option<Hit>, Position) {
        self.last_stretch(ray, seek).map_or((None, ray.from), |last| (last.hit(), last.position()))
    }

    /// `None` for a ray that starts nowhere.
    #[inline]
    fn last_stretch(&self, ray: Ray, seek: Seek) -> Option<Stretch<'_>> {
        let space = if ray.from.cell.is_indoors() {
            self.room(ray.from.cell).map(|(layer, row)| Space::Cell(layer.block, row))
        } else {
            Some(Space::Outdoors)
        };
        let is_sound = ray.from.local.is_finite() && ray.direction.is_finite() && ray.length >= 0.0;
        let (space, anchor) = (space.filter(|_| is_sound)?, ray.from.block());
        let (beam, length) = (Beam::new(ray.from.local, ray.direction), ray.length.min(LENGTH_MAX));
        let mut stretch = Stretch { world: self, anchor, seek, space, travelled: 0.0, beam, length, end: End::Spent };
        for _ in 0..PORTALS_MAX {
            stretch.search();
            let End::Portal(behind) = stretch.end else { break };
            stretch.travelled += stretch.length;
            stretch.beam.origin = beam.at(stretch.travelled);
            (stretch.space, stretch.length, stretch.end) = (behind, length - stretch.travelled, End::Spent);
        }
        Some(stretch)
    }
}

impl Body {
    /// Where a ray meets the body, whatever is in between.
    pub fn hit_by(&self, ray: Ray) -> Option<Hit> {
        let beam = Beam::new(ray.from.relative_to(self.feet.block()), ray.direction);
        let cylinder = Placed::cylinder(self.feet.local, Quat::IDENTITY, self.radius, self.height);
        let Crossing { distance, normal, .. } = cylinder.cast(&beam, ray.length)?;
        let at = Position { cell: self.feet.cell, local: beam.at(distance) };
        Some(Hit { target: Target::Body(self.id), distance, at, normal })
    }
}
