//! The pass that culls live objects and poses those in view. The GPU places their parts.

use glam::{Affine3A, Quat, Vec2, Vec3};
use landfall_archive::{AssetId, AssetKey, Light, WHOLE_OBJECT};
use landfall_space::{BlockId, CellId, ObjectState, Position, Sphere};

use super::Live;
use super::columns::{GROUP_ROWS, Presence, Row};
use super::scripts::Source;
use crate::posed_mesh::{PartRange, PosedLists, PosedMeshes, PosedObject};
use crate::prefetch::prefetch_row_to_write;
use crate::scripts::{Emitting, NEAR_RANGE, PartLook, PosedModel, part_of};
use crate::view::Visible;
use crate::{Batches, PosedMesh, World};

/// An object is listed twice if its animation leaves some parts at rest. The rest of the room is for the few whose
/// scripts change single parts.
const OBJECTS_MAX: usize = 2 * GROUP_ROWS + SPARE_OBJECTS;
const SPARE_OBJECTS: usize = 32;
/// As many as a whole frame draws.
const LIGHTS_MAX: usize = 128;
/// Posing this many objects takes longer than fetching a row from memory.
const ROWS_AHEAD: usize = 8;

/// Where an object's own space lies.
#[derive(Clone, Copy)]
struct Frame {
    position: Position,
    rotation: Quat,
    scale: f32,
}

impl Frame {
    fn affine(self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(Vec3::splat(self.scale), self.rotation, self.position.local)
    }
}

/// What is in view of one group.
#[repr(align(128))]
pub struct PosedGroup {
    objects: Vec<PosedObject>,
    /// The meshes that scripts have put in the place of parts.
    meshes: PosedMeshes,
    emitting: Vec<Emitting>,
    lights: Vec<(CellId, Light)>,
    /// How many of the objects stand in the world, and how many of those are not wholly transparent.
    posed: u32,
    drawn: u32,
}

impl Default for PosedGroup {
    fn default() -> Self {
        let (objects, emitting) = (Vec::with_capacity(OBJECTS_MAX), Vec::with_capacity(Source::ALL.len() * GROUP_ROWS));
        let lights = Vec::with_capacity(LIGHTS_MAX);
        Self { objects, meshes: PosedMeshes::new(SPARE_OBJECTS), emitting, lights, posed: 0, drawn: 0 }
    }
}

impl PosedGroup {
    /// Poses those of group number `number` that are in view. The player's body is among them if `shows_player`.
    pub fn fill(&mut self, number: usize, live: &Live, world: &World, visible: &Visible, shows_player: bool) {
        self.objects.clear();
        (0..ROWS_AHEAD).for_each(|row| prefetch_row_to_write(&self.objects, row));
        self.meshes.clear();
        self.emitting.clear();
        self.lights.clear();
        (self.posed, self.drawn) = (0, 0);
        let eye = visible.view().camera().eye;
        // A thread nearly always takes its groups in order.
        let (group, next_group) = (&live.columns.groups[number], live.columns.groups.get(number + 1));
        for (index, spatial) in group.spatial.iter().enumerate() {
            let row = Row::new(number, index);
            next_group.inspect(|next| next.prefetch_for_pose(index));
            prefetch_row_to_write(&self.objects, self.objects.len() + ROWS_AHEAD);
            let (is_scripted, is_held) =
                (group.scripted >> index & 1 == 1, matches!(spatial.presence, Presence::Held { .. }));
            // Particles show even if their object does not, such as those of a missile that has hit.
            if is_scripted && !is_held {
                self.find_emitters(row, live, world, visible);
            }
            let Some(carrier) = live.carrier(row).filter(|_| spatial.is_drawn()) else { continue };
            let (others, at) = live.columns.at(carrier);
            let (body, is_own) = (&others.spatial[at], others.spatial[at].presence == Presence::Player);
            let is_shown = match body.presence {
                Presence::Resident => live.nearest.shows(others.distances[at], carrier),
                _ => is_own && shows_player && body.is_drawn() && body.is_running(&world.buckets),
            };
            if !is_shown {
                continue;
            }
            let reach = if carrier == row { spatial.reach } else { spatial.reach + body.reach };
            let is_seen = visible.sees(world, body.position.cell, Sphere::new(body.position.local, reach))
                && !live.has_eye_inside(carrier, eye)
                && !live.has_eye_in_a_part(carrier, eye, world);
            if is_scripted && is_held {
                self.find_emitters(row, live, world, visible);
            }
            if spatial.state.contains(ObjectState::LIGHTS_ON) {
                self.add_lights(row, live);
            }
            let Some(object) = is_seen.then(|| live.posed_object(row, is_own)).flatten() else { continue };
            let listed = self.objects.len();
            if is_scripted {
                self.add_scripted(object, row, live, world);
            } else {
                self.add(object, row, live);
            }
            if spatial.presence == Presence::Resident {
                self.posed += 1;
                self.drawn += u32::from(self.objects.len() > listed);
            }
        }
    }

    #[inline]
    fn add(&mut self, object: PosedObject, row: Row, live: &Live) {
        let (group, index) = live.columns.at(row);
        let rig = &group.rigs[index];
        let Some(model) = rig.model().filter(|_| object.opacity > 0.0) else { return };
        self.objects.push(object);
        if (object.pose.parts as usize) < model.parts.len() {
            self.objects.extend(object.rest(AssetKey::Model(rig.model_id).into(), model.placement_pose(rig.placement)));
        }
    }

    /// Adds an object as its scripts have changed it, once for each run of parts that look alike.
    fn add_scripted(&mut self, mut object: PosedObject, row: Row, live: &Live, world: &World) {
        let (group, index) = live.columns.at(row);
        let (rig, now) = (&group.rigs[index], live.now);
        let (Some(model), busy) = (rig.model(), group.scripts[index].busy(rig, &world.assets)) else { return };
        for (_, state, scripts) in busy.clone() {
            let (rotation, scale) = state.rotation_and_scale(scripts, now);
            (object.rotation, object.scale) = (object.rotation * rotation, object.scale * scale);
        }
        let look_of = |part: u32| {
            let mut changed = PartLook::PLAIN;
            busy.clone().for_each(|(_, state, scripts)| changed.apply(state, scripts, part, now));
            changed
        };
        let changes_parts = busy.clone().any(|(_, state, scripts)| {
            state.active().iter().any(|active| part_of(active.effect(scripts)) != WHOLE_OBJECT)
        });
        let (mut start, count) = (0, model.parts.len() as u32);
        while start < count {
            // Without room for more runs, the parts that are left look as the whole object does.
            let has_room = self.objects.len() + 2 * (GROUP_ROWS - index + 1) <= OBJECTS_MAX;
            let (part, end) = match changes_parts && has_room {
                true => (look_of(start), (start + 1..count).find(|&next| look_of(next) != look_of(start))),
                false => (look_of(WHOLE_OBJECT), None),
            };
            let end = end.unwrap_or(count);
            let PartLook { luminosity, scroll, .. } = part;
            let opacity = if part.is_hidden { 0.0 } else { object.opacity * part.opacity };
            if let (Some(mesh), Some(frames)) = (part.replacement, rig.part_frames(&group.playheads[index], now)) {
                let whole = Affine3A::from_scale_rotation_translation(
                    Vec3::splat(object.scale),
                    object.rotation,
                    object.origin,
                );
                for part in start as usize..end as usize {
                    let frame = frames.of(part).unwrap_or_default().affine();
                    let transform = whole * frame * Affine3A::from_scale(model.parts[part].scale);
                    self.meshes.push(PosedMesh {
                        mesh,
                        cell: object.cell,
                        transform,
                        opacity,
                        luminosity,
                        scroll,
                        is_building: false,
                        is_large: object.is_large,
                    });
                }
            } else {
                let parts = PartRange { start: start as u16, end: end as u16 };
                self.add(PosedObject { parts, opacity, luminosity, scroll, ..object }, row, live);
            }
            start = end;
        }
    }

    fn add_lights(&mut self, row: Row, live: &Live) {
        let (group, index) = live.columns.at(row);
        let (Some(model), Some(frame)) = (group.rigs[index].model(), live.frame(row)) else { return };
        let placed = |light: &Light| Light { position: frame.affine().transform_point3(light.position), ..*light };
        let room = LIGHTS_MAX - self.lights.len();
        self.lights.extend(model.lights.iter().take(room).map(|light| (frame.position.cell, placed(light))));
    }

    fn find_emitters(&mut self, row: Row, live: &Live, world: &World, visible: &Visible) {
        for source in Source::ALL {
            let number = row.0 * Source::ALL.len() as u32 + source as u32;
            let emitting = live.posed(world, number).and_then(|posed| posed.emitting(number, world, visible));
            self.emitting.extend(emitting.filter(|emitting| emitting.distance < NEAR_RANGE));
        }
    }
}

impl Live {
    /// `None` for an item whose holder is not there, or has no such holding location.
    #[inline]
    fn frame(&self, row: Row) -> Option<Frame> {
        let spatial = self.columns.spatial(row);
        let Presence::Held { holder, location } = spatial.presence else {
            return Some(Frame { position: spatial.position, rotation: spatial.rotation, scale: spatial.scale });
        };
        let (group, index) = self.columns.at(self.row(holder)?);
        let (holder, rig) = (&group.spatial[index], &group.rigs[index]);
        let grip = rig.model()?.holding(location)?;
        let mut part = rig.part_frames(&group.playheads[index], self.now)?.of(grip.part as usize).unwrap_or_default();
        // The holder's scale moves the part, and reaches nothing beyond it.
        part.origin *= holder.scale;
        let held = part * grip.frame;
        let position = Position { local: holder.position.local + holder.rotation * held.origin, ..holder.position };
        Some(Frame { position, rotation: holder.rotation * held.stored_rotation(), scale: spatial.scale })
    }

    #[inline]
    fn posed_object(&self, row: Row, keeps_detail: bool) -> Option<PosedObject> {
        let (group, index) = self.columns.at(row);
        let (rig, Frame { position, rotation, scale }) = (&group.rigs[index], self.frame(row)?);
        let model = rig.model()?;
        let (frames, pose): (AssetId, _) = match rig.animation(&group.playheads[index], self.now) {
            Some((_, frames, pose)) => (frames, pose),
            None => (AssetKey::Model(rig.model_id).into(), model.placement_pose(rig.placement)),
        };
        Some(PosedObject {
            look: rig.pins.look,
            cell: position.cell,
            origin: position.local,
            rotation,
            scale,
            frames,
            pose,
            parts: PartRange::ALL,
            opacity: rig.opacity,
            luminosity: 0.0,
            scroll: Vec2::ZERO,
            keeps_detail,
            is_large: model.is_large(scale),
        })
    }

    /// The object and the scripts that [`Emitting::object`] names.
    pub(crate) fn posed<'a>(&'a self, world: &'a World, number: u32) -> Option<PosedModel<'a>> {
        let sources = Source::ALL.len() as u32;
        let (row, wanted) = (Row(number / sources), Source::ALL[(number % sources) as usize]);
        let (group, index) = self.columns.at(row);
        let rig = &group.rigs[index];
        let (_, state, scripts) = group.scripts[index].busy(rig, &world.assets).find(|busy| busy.0 == wanted)?;
        let (frame, parts) = (self.frame(row)?, rig.part_frames(&group.playheads[index], self.now));
        let posed = PosedModel::new(rig.model()?, state, frame.position.cell, frame.affine(), self.now);
        Some(PosedModel { scripts, parts, ..posed })
    }
}

/// The live objects that are in view.
#[derive(Default)]
pub struct LivePoses(Batches<PosedGroup>);

impl LivePoses {
    pub(super) fn set_len(&mut self, groups: usize) {
        self.0.set_len(groups);
    }

    /// How many objects were posed, without the player and held items.
    pub fn posed(&self) -> u64 {
        self.0.iter().map(|group| u64::from(group.posed)).sum()
    }

    /// How many of those went to the renderer.
    pub fn drawn(&self) -> u64 {
        self.0.iter().map(|group| u64::from(group.drawn)).sum()
    }

    /// The landblocks of what is in view. One may be listed more than once.
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        let runs = self.0.iter().flat_map(|group| group.objects.chunk_by(|a, b| a.cell.block() == b.cell.block()));
        runs.map(|run| run[0].cell.block())
    }

    /// The nearby objects whose particles may be in view.
    pub(crate) fn emitting(&self) -> impl Iterator<Item = Emitting> {
        self.0.iter().flat_map(|group| &group.emitting).copied()
    }
}

/// Lets a frame graph share the groups out among its threads.
impl AsMut<[PosedGroup]> for LivePoses {
    fn as_mut(&mut self) -> &mut [PosedGroup] {
        self.0.as_mut()
    }
}

impl PosedLists for LivePoses {
    fn list_count(&self) -> usize {
        self.0.len()
    }

    fn list(&self, number: usize) -> &[PosedMesh] {
        self.0[number].meshes.as_slice()
    }

    fn objects(&self, number: usize) -> &[PosedObject] {
        &self.0[number].objects
    }

    fn lights(&self, number: usize) -> &[(CellId, Light)] {
        &self.0[number].lights
    }

    fn objects_max(&self) -> usize {
        self.0.len() * OBJECTS_MAX
    }
}
