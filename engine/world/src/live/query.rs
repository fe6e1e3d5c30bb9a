//! Finding live objects: by identity, and for names, the radar, targeting and collision.
//!
//! What every frame asks starts from the 256 nearest, which the walk has found. What only a key or a click asks passes
//! over one column.

use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::Vec3;
use landfall_archive::AssetId;
use landfall_space::{LiveId, LiveKind, ObjectState, Position, Sphere};

use super::columns::{Presence, Row};
use super::{Live, LiveObject};
use crate::view::Visible;
use crate::{Body, Buckets, Camera, Obstacles, Player, Ray, SolidPart, World};

/// More names than this cannot be read, nor any further off than this many metres.
const NAME_TAGS_MAX: usize = 24;
const NAME_RANGE: f32 = 50.0;
/// The most heads that one call looks at through walls.
const NAME_RAYS_MAX: usize = 2 * NAME_TAGS_MAX;
/// The least radius and height of what a click hits, in metres, so that a coin can be picked.
const PICK_SIZE_MIN: f32 = 0.25;

/// A name to show over a head.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NameTag {
    pub id: LiveId,
    pub kind: LiveKind,
    pub name: Arc<str>,
    /// In the space of the camera's anchor.
    pub head: Vec3,
    /// From the eye, in metres.
    pub distance: f32,
    pub health: Option<f32>,
}

impl Live {
    /// Finds an object, whether it is resident, parked or held. One that waits for its assets is not there yet.
    pub fn get(&self, id: LiveId) -> Option<LiveObject<'_>> {
        self.row(id).map(|row| self.object(row))
    }

    /// Every object that [`Self::get`] finds.
    pub fn iter(&self) -> impl Iterator<Item = LiveObject<'_>> {
        let rows = self.columns.rows().filter(|row| self.columns.spatial(*row).presence != Presence::Destroyed);
        rows.map(|row| self.object(row))
    }

    /// How many objects take memory, those that wait to be freed included.
    pub fn len(&self) -> usize {
        self.columns.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many objects stand in the world or are parked, which leaves out the player and held items.
    pub fn standing(&self) -> u64 {
        self.blocks.values().map(|counts| u64::from(counts.resident + counts.parked)).sum()
    }

    /// The id of the player's own body.
    pub fn player(&self) -> Option<LiveId> {
        self.player.body().filter(|id| self.is_player(*id))
    }

    /// The objects that can be seen in the world now, without the player and held items.
    pub fn present<'a>(&'a self, buckets: &'a Buckets) -> impl Iterator<Item = LiveObject<'a>> {
        self.present_rows(buckets).map(|row| self.object(row))
    }

    /// An object, for as long as it is [present](Self::present).
    pub fn target(&self, buckets: &Buckets, id: LiveId) -> Option<LiveObject<'_>> {
        self.row(id).filter(|row| self.is_present(*row, buckets)).map(|row| self.object(row))
    }

    /// The present objects that were nearest the player in the last frame, nearest first: 256 at most. Each comes with
    /// its kind and its position. This is the radar.
    pub fn nearest<'a>(&'a self, buckets: &'a Buckets) -> impl Iterator<Item = (LiveId, LiveKind, Position)> {
        self.nearest_rows(buckets).map(|row| {
            let spatial = self.columns.spatial(row);
            (self.columns.id(row), spatial.kind, spatial.position)
        })
    }

    /// The nearest present object within `range` metres that `is_wanted`.
    pub fn find_nearest(
        &self,
        buckets: &Buckets,
        from: Position,
        range: f32,
        is_wanted: impl Fn(&LiveObject<'_>) -> bool,
    ) -> Option<LiveObject<'_>> {
        let (mut found, mut range) = (None, range);
        for row in self.present_rows(buckets) {
            let distance = self.columns.spatial(row).position.relative_to(from.block()).distance(from.local);
            if distance <= range && is_wanted(&self.object(row)) {
                (found, range) = (Some(row), distance);
            }
        }
        found.map(|row| self.object(row))
    }

    /// The names of the nearest objects whose heads the camera can see.
    pub fn name_tags(&self, world: &World, visible: &Visible) -> Vec<NameTag> {
        let eye = visible.view().camera().eye;
        let in_view = self.nearest_rows(&world.buckets).map(|row| self.object(row)).filter_map(|object| {
            let LiveObject { id, kind, name, position, health, .. } = object;
            let top = position.local + Vec3::Z * object.height;
            let head = top + position.block().offset_from(eye.block());
            let distance = head.distance(eye.local);
            let is_named = kind != LiveKind::Door && !name.is_empty() && distance <= NAME_RANGE;
            let is_seen = is_named && visible.sees(world, position.cell, Sphere::new(top, 0.0));
            is_seen.then(|| NameTag { id, kind, name: Arc::clone(name), head, distance, health })
        });
        let barriers = self.nearest.barriers.iter().filter_map(|id| self.row(*id));
        let is_door = |row: &Row| self.columns.spatial(*row).kind == LiveKind::Door;
        let doors = barriers.filter(is_door).filter(|row| self.is_present(*row, &world.buckets));
        let door_parts: ArrayVec<_, 16> = doors.flat_map(|row| self.solid_parts(row)).take(16).collect();
        let is_clear = |tag: &NameTag| {
            let direction = (tag.head - eye.local).normalize_or(Vec3::Z);
            world.is_clear(Ray { from: eye, direction, length: tag.distance }, &door_parts)
        };
        in_view.take(NAME_RAYS_MAX).filter(is_clear).take(NAME_TAGS_MAX).collect()
    }

    /// The bodies that a ray passes close to, for [`World::pick`].
    pub fn bodies_along<'a>(&'a self, buckets: &'a Buckets, ray: Ray) -> impl Iterator<Item = Body> {
        let is_close = move |row: &Row| {
            let spatial = self.columns.spatial(*row);
            let offset = spatial.position.relative_to(ray.from.block()) - ray.from.local;
            let along = offset.dot(ray.direction).clamp(0.0, ray.length);
            offset.distance(ray.direction * along) <= spatial.reach + spatial.radius + PICK_SIZE_MIN
        };
        let close = self.present_rows(buckets).filter(is_close).filter(move |row| !self.has_eye_inside(*row, ray.from));
        close.filter_map(|row| self.body(row)).map(|body| Body {
            radius: body.radius.max(PICK_SIZE_MIN),
            height: body.height.max(PICK_SIZE_MIN),
            ..body
        })
    }

    /// The cylinder that a present object fills. `None` if the files lack its model.
    pub fn body_of(&self, buckets: &Buckets, id: LiveId) -> Option<Body> {
        self.body(self.row(id).filter(|row| self.is_present(*row, buckets))?)
    }

    /// What blocks the player's way in this frame. Players pass through one another, as they do in the game.
    pub fn obstacles(&self, world: &World, player: &Player) -> Obstacles {
        let (buckets, feet) = (&world.buckets, player.position());
        let is_solid = |row: &Row| {
            let spatial = self.columns.spatial(*row);
            !spatial.state.contains(ObjectState::ETHEREAL) && !spatial.is_dead && spatial.kind != LiveKind::OtherPlayer
        };
        let mut obstacles = Obstacles::default();
        let barriers = self.nearest.barriers.iter().filter_map(|id| self.row(*id));
        for row in barriers.filter(|row| self.is_present(*row, buckets)).filter(is_solid) {
            let room = obstacles.shapes.remaining_capacity().min(obstacles.entered.remaining_capacity());
            let parts: ArrayVec<_, 16> = self.solid_parts(row).take(room).collect();
            // A door that has closed on the player stays open to them until they are out of it.
            if player.is_inside(world, &parts) { &mut obstacles.entered } else { &mut obstacles.shapes }.extend(parts);
        }
        let is_in_range = |row: &Row| {
            let position = self.columns.spatial(*row).position;
            position.relative_to(feet.block()).distance(feet.local) <= Player::BODY_RANGE
        };
        let near = self.nearest_rows(buckets).take_while(is_in_range).filter(is_solid);
        let bodies = near.filter(|row| self.solid_parts(*row).next().is_none()).filter_map(|row| self.body(row));
        obstacles.bodies.extend(bodies.take(obstacles.bodies.capacity()));
        obstacles
    }

    /// Whether `eye` is inside a character or a solid thing, which is then neither drawn nor picked. Nearly every object
    /// is ruled out by its distance, without a look at its model.
    #[inline]
    pub(super) fn has_eye_inside(&self, row: Row, eye: Position) -> bool {
        let spatial = self.columns.spatial(row);
        let apart = (eye.relative_to(spatial.position.block()) - spatial.position.local).truncate();
        let radius = spatial.radius + Camera::NEAR_PLANE_MAX;
        apart.length_squared() < radius * radius
            && self.filled_body(row).is_some_and(|body| body.contains(eye, Camera::NEAR_PLANE_MAX))
    }

    /// Whether `eye` is in a part of a shut door or the like, or so near one that the view would be cut. The object is
    /// then not drawn.
    #[inline]
    pub(super) fn has_eye_in_a_part(&self, row: Row, eye: Position, world: &World) -> bool {
        let spatial = self.columns.spatial(row);
        let is_near = || {
            eye.relative_to(spatial.position.block()).distance(spatial.position.local)
                < spatial.reach + Camera::NEAR_PLANE_MAX
        };
        spatial.is_barrier()
            && !spatial.state.contains(ObjectState::ETHEREAL)
            && is_near()
            && self.solid_parts(row).any(|part| world.is_near_part(eye, Camera::NEAR_PLANE_MAX, &part))
    }

    /// The cylinder of an object that fills one. Of a door, a portal or a fence, most of the cylinder is air.
    #[cold]
    fn filled_body(&self, row: Row) -> Option<Body> {
        let (spatial, body) = (self.columns.spatial(row), self.body(row)?);
        let is_solid = !spatial.state.contains(ObjectState::ETHEREAL);
        let is_filled = match spatial.kind {
            LiveKind::Creature | LiveKind::OtherPlayer => true,
            LiveKind::Thing => is_solid && self.solid_parts(row).next().is_none(),
            // `Player::shows_body` decides for the player.
            LiveKind::Player | LiveKind::Portal | LiveKind::Door => false,
        };
        // The dead lie on the ground.
        let height = if spatial.is_dead { body.height.min(body.radius) } else { body.height };
        is_filled.then_some(Body { height, ..body })
    }

    /// The parts by which an object collides, in their present pose.
    fn solid_parts(&self, row: Row) -> impl Iterator<Item = SolidPart> {
        let (group, index) = self.columns.at(row);
        let (spatial, rig) = (&group.spatial[index], &group.rigs[index]);
        let model = rig.model().filter(|_| spatial.is_barrier());
        let frames = model.and_then(|_| rig.part_frames(&group.playheads[index], self.now));
        let shapes = model.into_iter().flat_map(|model| model.shapes.iter().zip(model.parts.iter()).enumerate());
        shapes.filter(|(_, (shape, _))| **shape != AssetId::NONE).filter_map(move |(number, (&shape, part))| {
            let frame = frames?.of(number)?;
            let local = spatial.position.local + spatial.rotation * frame.origin * spatial.scale;
            let (position, rotation) = (Position { local, ..spatial.position }, spatial.rotation * frame.rotation());
            Some(SolidPart { shape, position, rotation, scale: spatial.scale * part.scale.z })
        })
    }

    fn body(&self, row: Row) -> Option<Body> {
        let (group, index) = self.columns.at(row);
        let (spatial, model) = (&group.spatial[index], group.rigs[index].model()?);
        let height = model.body_size.height * spatial.scale;
        Some(Body { id: group.ids[index], feet: spatial.position, radius: spatial.radius, height })
    }

    fn is_present(&self, row: Row, buckets: &Buckets) -> bool {
        let spatial = self.columns.spatial(row);
        spatial.presence == Presence::Resident && spatial.is_drawn() && spatial.is_running(buckets)
    }

    fn present_rows(&self, buckets: &Buckets) -> impl Iterator<Item = Row> {
        self.columns.rows().filter(|row| self.is_present(*row, buckets))
    }

    fn nearest_rows(&self, buckets: &Buckets) -> impl Iterator<Item = Row> {
        self.nearest.objects.iter().filter_map(|id| self.row(*id)).filter(|row| self.is_present(*row, buckets))
    }
}
