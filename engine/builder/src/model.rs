//! Models that move or run scripts.

use glam::{Affine3A, Vec3};
use landfall_archive::{Attachment, BodySize, Column, Effect, Model, ModelPart, Plain};
use landfall_dat::records::{Animation, Setup};
use landfall_space::{GfxObjId, Isometry, ModelId, SetupId, Sphere};

use crate::error::Result;
use crate::limits;
use crate::mesh::Meshes;
use crate::numbers::{is_usable_point, is_usable_size};
use crate::records::Records;
use crate::script;

/// The holding location of the right hand.
const RIGHT_HAND: u32 = 1;

pub(crate) fn build(meshes: &Meshes, id: ModelId) -> Result<Option<Model>> {
    let mut model = if let Some(mesh) = id.as_gfx_obj() {
        let Some(_) = meshes.gfx_obj(mesh)? else { return Ok(None) };
        Model {
            parts: Column(vec![ModelPart { mesh, resting: Isometry::IDENTITY, scale: Vec3::ONE }]),
            ..Model::default()
        }
    } else {
        let Some(setup) = meshes.records.get(SetupId(id.0))? else { return Ok(None) };
        assembly(meshes, SetupId(id.0), &setup)?
    };

    let (mut spheres, count) = (Vec::new(), model.parts.len());
    for (index, part) in model.parts.iter_mut().enumerate() {
        let Some(summary) = meshes.summary(part.mesh)? else {
            part.mesh = GfxObjId::default();
            continue;
        };
        model.needs.extend(&summary.needs);
        let frames = model.poses.iter().skip(index).step_by(count).chain([&part.resting]);
        spheres.extend(
            frames.map(|frame| summary.sphere.transformed(&(frame.affine() * Affine3A::from_scale(part.scale)))),
        );
    }
    model.needs.sort_unstable();
    model.needs.dedup();

    let still = Sphere::enclosing(&spheres);
    let size = |stated: f32, seen: f32| if is_usable_size(stated) { stated } else { seen };
    let BodySize { height, radius } = model.body_size.0;
    model.body_size.0 =
        BodySize { height: size(height, still.center.z + still.radius), radius: size(radius, still.radius / 2.0) };
    model.bounds.0 = model.scripts.effects.iter().fold(still, |bounds, timed| match timed.effect {
        Effect::Spin(_) => about_origin(bounds, 1.0),
        Effect::Scale { to, .. } => Sphere::enclosing(&[bounds, about_origin(still, to.abs())]),
        _ => bounds,
    });
    Ok(Some(model))
}

/// Whether the model must be posed in every frame, because its animation or its scripts change how it looks.
pub(crate) fn is_animated(model: &Model) -> bool {
    !model.poses.is_empty() || model.scripts.effects.iter().any(|timed| timed.effect.changes_look())
}

/// The sphere that encloses `bounds` after scaling and after any rotation about the origin.
fn about_origin(bounds: Sphere, scale: f32) -> Sphere {
    Sphere::new(Vec3::ZERO, (bounds.center.length() + bounds.radius) * scale)
}

fn assembly(meshes: &Meshes, id: SetupId, setup: &Setup) -> Result<Model> {
    let (records, parts) = (meshes.records, resting_parts(meshes.records, id, setup));
    let animation = records.get(setup.animation)?.filter(|animation| {
        let checked = limits::POSE_FRAMES.check(animation.poses.len() * parts.len());
        checked.map_err(|limit| records.leave_out(setup.animation, limit)).is_ok()
    });
    let others = setup.holding_locations.iter().filter(|(key, _)| *key != RIGHT_HAND).map(|(_, location)| location);
    let locations = setup.holding_locations.get(RIGHT_HAND).into_iter().chain(others);
    let mut model = Model {
        poses: animation.as_ref().map(|animation| poses(animation, &parts)).unwrap_or_default(),
        parts: Column(parts),
        body_size: Plain(BodySize { height: setup.height, radius: setup.radius }),
        attachments: locations
            .map(|location| Attachment { part: location.part as u32, frame: location.frame })
            .collect(),
        ..Model::default()
    };
    script::add(meshes, setup, animation.as_ref(), &mut model)?;
    Ok(model)
}

/// A part that the animation does not move stays at rest.
fn poses(animation: &Animation, parts: &[ModelPart]) -> Column<Isometry> {
    let poses = &animation.poses;
    let frame = |stored: Option<&Isometry>, part: &ModelPart| match stored {
        Some(frame) if is_usable_point(frame.origin) => Isometry::new(frame.origin, frame.rotation()),
        _ => part.resting,
    };
    poses.iter().flat_map(|pose| (0..).zip(parts).map(|(index, part)| frame(pose.frames.get(index), part))).collect()
}

/// A Setup's parts in the pose of a static object. A part whose placement is unusable has mesh 0.
pub(crate) fn resting_parts(records: &Records, id: SetupId, setup: &Setup) -> Vec<ModelPart> {
    let frames = setup.static_pose().map_or(&[][..], |pose| &pose.frames);
    let part = |(index, &mesh): (usize, &GfxObjId)| {
        let frame = frames.get(index).copied().unwrap_or_default();
        let scale = setup.scales.get(index).copied().unwrap_or(Vec3::ONE);
        if is_usable_point(frame.origin) && is_usable_point(scale) {
            ModelPart { mesh, resting: Isometry::new(frame.origin, frame.rotation()), scale }
        } else {
            records.warn(id, "places a part nowhere; the part is left out");
            ModelPart { mesh: GfxObjId::default(), resting: Isometry::IDENTITY, scale: Vec3::ONE }
        }
    };
    setup.parts.iter().enumerate().map(part).collect()
}
