//! Poses the meshes of a model from its animation and script state.

use glam::{Affine3A, Quat, Vec2, Vec3};
use landfall_archive::{ArchivedEffect, ArchivedModel, ArchivedScriptSet, Emitter, Model, Spread, WHOLE_OBJECT};
use landfall_space::{CellId, GfxObjId, Sphere};

use super::state::{ScriptState, part_of};
use crate::objects::{PartFrames, reach_of};
use crate::posed_mesh::PosedMeshes;
use crate::view::Visible;
use crate::{PosedMesh, World};

/// An object whose particles may be in view.
#[derive(Clone, Copy)]
pub(crate) struct Emitting {
    /// Which it is, in the terms of `Scripts` or of `Live`, whichever ran its script.
    pub object: u32,
    /// From the eye.
    pub distance: f32,
    /// The most particles that its emitters can have alive.
    pub slots: u32,
}

/// What scripts have made of one part.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct PartLook {
    pub is_hidden: bool,
    pub replacement: Option<GfxObjId>,
    pub opacity: f32,
    pub luminosity: f32,
    pub scroll: Vec2,
}

impl PartLook {
    pub const PLAIN: Self =
        Self { is_hidden: false, replacement: None, opacity: 1.0, luminosity: 0.0, scroll: Vec2::ZERO };

    /// Applies the effects that are active on `part`, or on the whole object.
    pub fn apply(&mut self, state: &ScriptState, scripts: &ArchivedScriptSet, part: u32, now: f64) {
        for active in state.active() {
            let (effect, age) = (active.effect(scripts), now - active.since);
            match effect {
                _ if ![WHOLE_OBJECT, part].contains(&part_of(effect)) => {}
                ArchivedEffect::Hide(is_hidden) => self.is_hidden = *is_hidden,
                ArchivedEffect::Opacity { ramp, .. } => self.opacity = ramp.after(age as f32),
                ArchivedEffect::Luminosity { ramp, .. } => self.luminosity = ramp.after(age as f32),
                ArchivedEffect::Replace { mesh, .. } => self.replacement = Some(mesh.0),
                ArchivedEffect::Scroll { velocity, .. } => {
                    self.scroll = (velocity.as_dvec2() * age).fract_gl().as_vec2();
                }
                _ => {}
            }
        }
    }
}

/// A placed model at one moment.
#[derive(Clone, Copy)]
pub(crate) struct PosedModel<'a> {
    pub model: &'a ArchivedModel,
    /// The scripts that `state` runs.
    pub scripts: &'a ArchivedScriptSet,
    pub state: &'a ScriptState,
    /// Where its parts are. With `None` the model's default animation places them.
    pub parts: Option<PartFrames<'a>>,
    pub cell: CellId,
    /// From the object's space to that of the cell's block.
    pub placement: Affine3A,
    pub now: f64,
    pub opacity: f32,
}

impl<'a> PosedModel<'a> {
    pub fn new(model: &'a ArchivedModel, state: &'a ScriptState, cell: CellId, at: Affine3A, now: f64) -> Self {
        Self { model, scripts: &model.scripts, state, parts: None, cell, placement: at, now, opacity: 1.0 }
    }

    /// The transform from a part to the block, as it was `ago` seconds ago. If there is no such part, the whole
    /// object's.
    pub fn frame_of(&self, part: u32, ago: f64) -> Affine3A {
        let object = self.object_frame(ago);
        if part as usize >= self.model.parts.len() {
            return object;
        }
        if let Some(parts) = self.parts {
            return object * parts.of(part as usize).unwrap_or_default().affine();
        }
        let (rotation, origin) = self.pose(ago).of(part as usize);
        object * Affine3A::from_rotation_translation(rotation, origin)
    }

    /// `None` unless it has a running emitter whose particles may be in view.
    pub fn emitting(&self, object: u32, world: &World, visible: &Visible) -> Option<Emitting> {
        let emitters = self.state.active().iter().filter_map(|active| active.emitter(self.scripts));
        let (slots, origin) = (emitters.map(|emitter| emitter.slots).sum(), Vec3::from(self.placement.translation));
        let distance = visible.view().camera().eye.relative_to(self.cell.block()).distance(origin);
        let is_in_view = slots > 0 && visible.sees(world, self.cell, Sphere::new(origin, self.particle_reach()));
        is_in_view.then_some(Emitting { object, distance, slots })
    }

    /// How far from its origin its particles can get.
    fn particle_reach(&self) -> f32 {
        /// Allows for the size of the particle itself.
        const MARGIN: f32 = 4.0;
        let longest = |spread: Spread| spread.vector.length() * spread.min.abs().max(spread.max.abs());
        let trajectory = |emitter: &Emitter| {
            let (life, weight) = (emitter.lifespan + emitter.lifespan_variation, longest(emitter.c).max(1.0));
            let start = emitter.origin.length() + emitter.offset.max.abs() * weight;
            start + longest(emitter.a) * life + longest(emitter.b) * life * life + weight
        };
        let scale = self.placement.x_axis.length().max(1.0);
        (reach_of(self.model) + self.scripts.emitters.iter().map(trajectory).fold(0.0, f32::max)) * scale + MARGIN
    }

    pub fn draw(&self, is_building: bool, meshes: &mut PosedMeshes) {
        let (object, pose) = (self.object_frame(0.0), self.pose(0.0));
        let is_large = self.model.is_large(self.placement.x_axis.length());
        for (row, part) in self.model.parts.iter().enumerate() {
            let (rotation, origin) = pose.of(row);
            let mut look = PartLook::PLAIN;
            look.apply(self.state, self.scripts, row as u32, self.now);
            meshes.push(PosedMesh {
                mesh: look.replacement.unwrap_or(part.mesh),
                cell: self.cell,
                transform: object * Affine3A::from_scale_rotation_translation(part.scale, rotation, origin),
                opacity: if look.is_hidden { 0.0 } else { look.opacity * self.opacity },
                luminosity: look.luminosity,
                scroll: look.scroll,
                is_building,
                is_large,
            });
        }
    }

    fn object_frame(&self, ago: f64) -> Affine3A {
        let (rotation, scale) = self.state.rotation_and_scale(self.scripts, self.now - ago);
        self.placement * Affine3A::from_scale_rotation_translation(Vec3::splat(scale), rotation, Vec3::ZERO)
    }

    fn pose(&self, ago: f64) -> Pose<'a> {
        let parts = self.model.parts.len();
        let count = (self.model.poses.len() / parts.max(1)).max(1);
        let at = (self.now - self.state.start - ago).max(0.0) * f64::from(Model::POSES_PER_SECOND);
        let before = at as usize % count;
        Pose { model: self.model, rows: [before * parts, (before + 1) % count * parts], blend: at.fract() as f32 }
    }
}

/// A moment between two poses, so that an animation is smooth at any frame rate.
struct Pose<'a> {
    model: &'a ArchivedModel,
    rows: [usize; 2],
    blend: f32,
}

impl Pose<'_> {
    fn of(&self, part: usize) -> (Quat, Vec3) {
        if self.model.poses.is_empty() {
            let resting = self.model.parts[part].resting;
            return (resting.rotation(), resting.origin);
        }
        let [before, after] = self.rows.map(|row| self.model.poses[row + part]);
        (before.rotation().lerp(after.rotation(), self.blend), before.origin.lerp(after.origin, self.blend))
    }
}
