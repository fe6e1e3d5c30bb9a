//! Rays, which go from cell to cell through the portals that they cross.

use glam::{Quat, Vec3};
use landfall_archive::{ArchivedTree, CellRow, Collider, Portal};
use landfall_space::{BlockId, CellId, Position};

use super::layer::Layer;
use super::placed::{Crossing, Placed};
use super::{Beam, Body, Hit, Ray, Target};
use crate::World;

/// A ray's length is held to this, in metres. It is further than the highest quality sees.
const LENGTH_MAX: f32 = 4096.0;
/// The portals that one ray passes: a straight corridor through the largest dungeon has about two hundred.
const PORTALS_MAX: usize = 1024;
/// A portal counts as crossed this far outside its outline or behind the ray, in metres, so that no ray slips between
/// an opening and its wall.
const PORTAL_MARGIN: f32 = 0.01;

/// Where a stretch of a ray runs.
#[derive(Clone, Copy)]
pub(super) enum Space<'a> {
    Outdoors,
    Cell(Layer<'a>, CellRow),
}

/// A stretch of a ray that lies in one space, and the nearest thing on it so far.
pub(super) struct Stretch<'a> {
    pub world: &'a World,
    pub anchor: BlockId,
    pub space: Space<'a>,
    pub beam: Beam,
    /// Shortens as things are met.
    pub length: f32,
    met: Option<(Target, Vec3)>,
}

impl<'a> Stretch<'a> {
    pub fn meet(&mut self, target: Target, crossing: Option<Crossing>) {
        if let Some(crossing) = crossing.filter(|crossing| crossing.distance <= self.length) {
            (self.length, self.met) = (crossing.distance, Some((target, crossing.normal)));
        }
    }

    pub fn meet_solids(&mut self) {
        match self.space {
            Space::Cell(layer, row) => self.meet_colliders(layer, &layer.near.colliders.indoors, row),
            Space::Outdoors => {
                if let Some((block, crossing)) = self.world.cast_at_ground(self.anchor, &self.beam, self.length) {
                    self.meet(Target::Terrain(block), Some(crossing));
                }
                self.world.layers_in(self.anchor, self.beam.bounds(self.length), |layer| {
                    self.meet_colliders(layer, &layer.near.colliders.outdoors, CellRow::OUTDOORS);
                });
            }
        }
    }

    fn meet_colliders(&mut self, layer: Layer<'a>, tree: &ArchivedTree, cell: CellRow) {
        let beam = self.beam;
        layer.cast(tree, &beam, self.length, |collider| {
            if collider.object != Collider::WALLS || collider.cell == cell {
                self.meet(layer.target(collider), layer.place(collider).and_then(|it| it.cast(&beam, self.length)));
            }
            self.length
        });
    }

    /// The nearest portal on the stretch, as its distance and the space behind it.
    fn next_portal(&self) -> Option<(f32, Space<'a>)> {
        let (beam, mut nearest) = (&self.beam, None);
        let mut offer = |layer: Layer<'a>, portal: &Portal, side: f32, behind: CellRow| {
            let approach = -side * portal.plane.normal.dot(beam.direction);
            let height = side * portal.plane.distance(beam.origin - layer.offset);
            let distance = height.max(0.0) / approach;
            if approach > 0.0
                && height > -PORTAL_MARGIN
                && distance < nearest.map_or(self.length, |(distance, _)| distance)
                && layer.opening(portal).distance(beam.at(distance)) < PORTAL_MARGIN
            {
                let space = if behind == CellRow::OUTDOORS { Space::Outdoors } else { Space::Cell(layer, behind) };
                nearest = Some((distance, space));
            }
        };
        match self.space {
            Space::Cell(layer, row) => layer.portals(row).iter().for_each(|way| offer(layer, way, 1.0, way.to)),
            Space::Outdoors => {
                let bounds = beam.bounds(self.length).inflate(PORTAL_MARGIN);
                self.world.layers_in(self.anchor, bounds, |layer| {
                    layer.entrances(bounds).for_each(|way| offer(layer, way, -1.0, way.from));
                });
            }
        }
        nearest
    }

    fn end(&self) -> Position {
        let point = self.beam.at(self.length);
        match self.space {
            Space::Cell(layer, row) => Position { cell: layer.cell_id(row), local: point - layer.offset },
            Space::Outdoors => Position::outdoors(self.anchor, point)
                .unwrap_or(Position { cell: CellId::outdoor(self.anchor, point.truncate()), local: point }),
        }
    }
}

impl World {
    /// The first solid thing along a ray.
    pub fn ray(&self, ray: Ray) -> Option<Hit> {
        self.trace(ray, Stretch::meet_solids).0
    }

    /// Where a ray ends if nothing stops it, with the cell that its portals lead to.
    pub(crate) fn end_of(&self, ray: Ray) -> Position {
        self.trace(ray, |_| {}).1
    }

    /// Follows a ray until `search` meets something on one of its stretches. Also returns where it ended.
    pub(super) fn trace<'a>(&'a self, ray: Ray, search: impl Fn(&mut Stretch<'a>)) -> (Option<Hit>, Position) {
        let space = match self.room(ray.from.cell) {
            _ if !(ray.from.local.is_finite() && ray.direction.is_finite() && ray.length >= 0.0) => None,
            _ if !ray.from.cell.is_indoors() => Some(Space::Outdoors),
            room => room.map(|(layer, row)| Space::Cell(layer, row)),
        };
        let Some(space) = space else { return (None, ray.from) };
        let (beam, length) = (Beam::new(ray.from.local, ray.direction), ray.length.min(LENGTH_MAX));
        let mut stretch = Stretch { world: self, anchor: ray.from.block(), space, beam, length, met: None };
        let mut travelled = 0.0;
        for _ in 0..PORTALS_MAX {
            // Each space starts with the search that shortens the other most: a cell is small, and the outdoors full.
            let portal = if let Space::Outdoors = stretch.space {
                search(&mut stretch);
                stretch.next_portal()
            } else {
                let portal = stretch.next_portal();
                stretch.length = portal.map_or(stretch.length, |(distance, _)| distance);
                search(&mut stretch);
                portal.filter(|_| stretch.met.is_none())
            };
            let Some((distance, space)) = portal else { break };
            travelled += distance;
            stretch.beam.origin = beam.at(travelled);
            (stretch.space, stretch.length, stretch.met) = (space, length - travelled, None);
        }
        let (at, distance) = (stretch.end(), travelled + stretch.length);
        (stretch.met.map(|(target, normal)| Hit { target, distance, at, normal }), at)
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
