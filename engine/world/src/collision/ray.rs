//! Ray casts and picking.
//!
//! A ray is traced in segments. Each lies in one cell or outdoors, and ends at a surface, at the ray's full length, or
//! at a portal, where the next segment begins.

use glam::{Affine3A, Vec2, Vec3};
use landfall_archive::{ArchivedTree, AssetKey, CellRow, Collider, Colliders, ObjectFlags, Portal};
use landfall_space::{BlockId, CellId, GfxObjId, Position, Sphere};

use super::layer::{Item, PlacedLayer};
use super::limit::TestLimit;
use super::placed::{Intersection, PlacedCollider, cast_at_triangle};
use super::tree::LocalRay;
use super::{Body, Hit, Ray, SolidPart, Target};
use crate::{Camera, World};

/// The longest ray, in metres. It is further than the highest quality sees.
const LENGTH_MAX: f32 = 4096.0;
/// The most portals that one ray passes. A straight corridor through the largest dungeon has about two hundred.
const PORTALS_MAX: usize = 1024;
/// How far a click reaches, in metres: two landblocks, where a person is a pixel or two.
const PICK_DISTANCE: f32 = 384.0;
/// The most tests of one ray: eighty for each cell of the longest corridor.
const RAY_TESTS_MAX: u32 = 1 << 14;
/// The most tests of one click, most of which are drawn triangles.
const PICK_TESTS_MAX: u32 = 1 << 19;

/// What a ray can hit, besides portals.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Filter {
    Nothing,
    Solid,
    /// What is solid or drawn.
    Any,
}

/// Where a segment lies.
#[derive(Clone, Copy)]
enum Space {
    Outdoors,
    Cell(BlockId, CellRow),
}

#[derive(Clone, Copy)]
enum End {
    /// The ray has reached its full length.
    Length,
    /// What was hit, and its normal.
    Surface(Target, Vec3),
    Portal(Space),
}

/// The part of a ray that lies in one cell, or outdoors.
struct Segment<'a> {
    world: &'a World,
    limit: &'a TestLimit,
    anchor: BlockId,
    filter: Filter,
    space: Space,
    /// The length of the segments before it.
    travelled: f32,
    local_ray: LocalRay,
    /// Shortens as nearer ends are found.
    length: f32,
    end: End,
}

impl<'a> Segment<'a> {
    #[inline]
    fn record_hit(&mut self, target: Target, intersection: Option<Intersection>) {
        if let Some(intersection) = intersection.filter(|intersection| intersection.distance <= self.length) {
            (self.length, self.end) = (intersection.distance, End::Surface(target, intersection.normal));
        }
    }

    /// Finds where the segment ends. Whatever is likely to be nearest is tried first, as a hit shortens the other
    /// tests.
    fn find_end(&mut self) {
        let world = self.world;
        let Space::Cell(block, row) = self.space else {
            world.layers_in(self.anchor, self.local_ray.origin, self.local_ray.at(self.length), |layer| {
                self.test_items(&layer, &layer.near.colliders.outdoors, CellRow::OUTDOORS);
            });
            if self.filter != Filter::Nothing
                && let Some((block, intersection)) = world.cast_at_terrain(self.anchor, &self.local_ray, self.length)
            {
                self.record_hit(Target::Terrain(block), Some(intersection));
            }
            return;
        };
        if let Some(layer) = world.layer(block, self.anchor)
            && self.limit.allows(layer.portals(row).len() as u32)
        {
            layer.portals(row).iter().for_each(|portal| self.test_portal(&layer, portal, 1.0, portal.to));
            self.test_items(&layer, &layer.near.colliders.indoors, row);
        }
    }

    fn test_items(&mut self, layer: &PlacedLayer<'a>, tree: &ArchivedTree, cell: CellRow) {
        let local_ray = self.local_ray;
        layer.cast(tree, &local_ray, self.length, self.limit, |item| {
            match item {
                Item::Entrance(door) => self.test_portal(layer, door, -1.0, door.from),
                Item::Solid(_) if self.filter == Filter::Nothing => {}
                Item::Solid(walls) if walls.object == Collider::WALLS && walls.cell != cell => {}
                Item::Solid(collider) => {
                    self.record_hit(
                        layer.target(collider),
                        layer.place(collider, self.limit).and_then(|it| it.cast(&local_ray, self.length)),
                    );
                }
            }
            self.length
        });
        if self.filter == Filter::Any {
            self.test_drawn(layer, cell);
        }
    }

    /// `side` is 1 on the way out of the portal's cell, and -1 on the way in.
    fn test_portal(&mut self, layer: &PlacedLayer<'a>, portal: &Portal, side: f32, behind: CellRow) {
        let approach = -side * portal.plane.normal.dot(self.local_ray.direction);
        let height = side * portal.plane.distance(self.local_ray.origin - layer.offset);
        let distance = height.max(0.0) / approach;
        if approach > 0.0
            && height > -Colliders::PORTAL_MARGIN
            && distance < self.length
            && layer.opening(portal).distance(self.local_ray.at(distance)) < Colliders::PORTAL_MARGIN
        {
            let space = if behind == CellRow::OUTDOORS { Space::Outdoors } else { Space::Cell(layer.block, behind) };
            (self.length, self.end) = (distance, End::Portal(space));
        }
    }

    fn test_drawn(&mut self, layer: &PlacedLayer<'a>, cell: CellRow) {
        let (near, placement) = (layer.near, Affine3A::from_translation(layer.offset));
        let parts = cell.index().map_or(near.summary.outdoor_parts, |row| near.cells.cells[row].parts);
        // Sixteen bounding spheres cost about as much as a triangle.
        if !self.limit.allows((parts.len + near.scripted.len() as u32) / 16) {
            return;
        }
        for row in parts.range() {
            if self.touches(near.parts.bounds.get(row).translate(layer.offset)) {
                let target = Target::Object { block: layer.block, row: near.parts.objects[row] };
                let transform = placement * Affine3A::from(near.parts.transforms[row]);
                self.test_mesh(target, near.parts.meshes[row], transform);
            }
        }
        // An animated object has no rows in `parts`, so its model is tested in the resting pose.
        for &row in near.scripted.iter() {
            let object = &near.objects[row as usize];
            if object.cell == cell
                && object.flags.contains(ObjectFlags::ANIMATED)
                && let Some(model) = self.world.assets.model(object.model)
                && self.limit.allows(model.parts.len() as u32)
            {
                let whole = placement * object.frame.affine() * Affine3A::from_scale(Vec3::splat(object.scale));
                for part in model.parts.iter() {
                    let transform = whole * part.resting.affine() * Affine3A::from_scale(part.scale);
                    self.test_mesh(Target::Object { block: layer.block, row }, part.mesh, transform);
                }
            }
        }
    }

    fn touches(&self, sphere: Sphere) -> bool {
        let along = (sphere.center - self.local_ray.origin).dot(self.local_ray.direction).max(0.0).min(self.length);
        self.local_ray.at(along).distance_squared(sphere.center) <= sphere.radius * sphere.radius
    }

    fn test_mesh(&mut self, target: Target, mesh: GfxObjId, transform: Affine3A) {
        let Some(mesh) = self.world.assets.get(AssetKey::Mesh(mesh).into()).and_then(|asset| asset.mesh()) else {
            return;
        };
        // The game's editor markers have no mesh at any level of detail beyond a metre. They are invisible, so skip
        // them.
        let nearest = mesh.levels.iter().find(|level| level.distance > 1.0).or(mesh.levels.last());
        if nearest.is_some_and(|level| level.mesh.0 == 0) || !self.touches(mesh.bounds.transformed(&transform)) {
            return;
        }
        let (geometry, limit) = (&mesh.geometry, self.limit);
        for indices in geometry.indices.as_chunks::<3>().0.iter().take_while(|_| limit.allows(1)) {
            let corners = indices.map(|index| transform.transform_point3(geometry.vertices[index as usize].position));
            self.record_hit(target, cast_at_triangle(corners, &self.local_ray, self.length));
        }
    }

    fn hit(&self) -> Option<Hit> {
        let End::Surface(target, normal) = self.end else { return None };
        Some(Hit { target, distance: self.travelled + self.length, at: self.position(), normal })
    }

    fn position(&self) -> Position {
        let point = self.local_ray.at(self.length);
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
        self.ray_within(ray, &TestLimit::new(RAY_TESTS_MAX))
    }

    /// The first solid thing along a ray, of those that it tests within `limit`.
    #[inline]
    pub(crate) fn ray_within(&self, ray: Ray, limit: &TestLimit) -> Option<Hit> {
        self.trace(ray, Filter::Solid, limit)?.hit()
    }

    /// The nearest thing under a point of the screen, which runs from -1 to 1 rightwards and upwards. Only what is solid
    /// hides a body, since leaves and flowers are drawn on triangles that are mostly transparent.
    ///
    /// It tests drawn triangles as well as solid ones, so it is for a click and not for every frame.
    pub fn pick(&self, camera: &Camera, point: Vec2, bodies: impl IntoIterator<Item = Body>) -> Option<Hit> {
        if !self.buckets.is_revealed() {
            return None;
        }
        let ray = Ray { from: camera.eye, direction: camera.direction_through(point), length: PICK_DISTANCE };
        let body_hits = bodies.into_iter().filter_map(|body| body.hit_by(ray));
        let nearest = body_hits.min_by(|one, other| one.distance.total_cmp(&other.distance));
        let body_hit = nearest.filter(|hit| self.ray(Ray { length: hit.distance, ..ray }).is_none());
        body_hit.or_else(|| self.trace(ray, Filter::Any, &TestLimit::new(PICK_TESTS_MAX))?.hit())
    }

    /// Whether a ray reaches its end without meeting anything solid, be it of the world or one of `parts`.
    pub(crate) fn is_clear(&self, ray: Ray, parts: &[SolidPart]) -> bool {
        self.free_length(ray, parts, &TestLimit::new(RAY_TESTS_MAX)) >= ray.length
    }

    /// How far a ray goes before it meets something solid, be it of the world or one of `parts`.
    pub(crate) fn free_length(&self, ray: Ray, parts: &[SolidPart], limit: &TestLimit) -> f32 {
        let local_ray = LocalRay::new(ray.from.local, ray.direction);
        let colliders =
            parts.iter().filter_map(|part| PlacedCollider::of_part(&self.assets, part, ray.from.block(), limit));
        let hits = colliders.filter_map(|collider| collider.cast(&local_ray, ray.length));
        let length = hits.fold(ray.length, |length, hit| length.min(hit.distance));
        self.ray_within(Ray { length, ..ray }, limit).map_or(length, |hit| hit.distance)
    }

    /// Where a ray ends if nothing stops it, with the cell that its portals lead to.
    pub(crate) fn end_of(&self, ray: Ray) -> Position {
        self.trace(ray, Filter::Nothing, &TestLimit::new(RAY_TESTS_MAX)).map_or(ray.from, |last| last.position())
    }

    /// Returns the ray's last segment. `None` for a ray that is not finite, or starts in a cell that is not resident.
    #[inline]
    fn trace<'a>(&'a self, ray: Ray, filter: Filter, limit: &'a TestLimit) -> Option<Segment<'a>> {
        let space = if ray.from.cell.is_indoors() {
            self.interior_cell(ray.from.cell).map(|(layer, row)| Space::Cell(layer.block, row))
        } else {
            Some(Space::Outdoors)
        };
        let is_valid = ray.from.local.is_finite() && ray.direction.is_finite() && ray.length >= 0.0;
        let (space, anchor) = (space.filter(|_| is_valid)?, ray.from.block());
        let (local_ray, length) = (LocalRay::new(ray.from.local, ray.direction), ray.length.min(LENGTH_MAX));
        let mut segment =
            Segment { world: self, limit, anchor, filter, space, travelled: 0.0, local_ray, length, end: End::Length };
        for _ in 0..PORTALS_MAX {
            segment.find_end();
            let End::Portal(behind) = segment.end else { break };
            segment.travelled += segment.length;
            segment.local_ray.origin = local_ray.at(segment.travelled);
            (segment.space, segment.length, segment.end) = (behind, length - segment.travelled, End::Length);
        }
        Some(segment)
    }
}

impl Body {
    /// Whether `point` is in the body, or within `margin` metres of its side or its top.
    pub(crate) fn contains(&self, point: Position, margin: f32) -> bool {
        let apart = point.relative_to(self.feet.block()) - self.feet.local;
        apart.truncate().length() < self.radius + margin && (0.0..self.height + margin).contains(&apart.z)
    }

    /// Where a ray hits the body, ignoring whatever is in between.
    pub(crate) fn hit_by(&self, ray: Ray) -> Option<Hit> {
        let local_ray = LocalRay::new(ray.from.relative_to(self.feet.block()), ray.direction);
        let cylinder = PlacedCollider::cylinder(self.feet.local, self.radius, self.height);
        let Intersection { distance, normal, .. } = cylinder.cast(&local_ray, ray.length)?;
        let at = Position { cell: self.feet.cell, local: local_ray.at(distance) };
        Some(Hit { target: Target::Body(self.id), distance, at, normal })
    }
}
