//! Models that move or run scripts.

use glam::{Affine3A, Vec3};
use landfall_archive::{
    AssetId, AssetKey, Attachment, BodySize, Column, DefaultTables, Effect, Light, Model, ModelPart, Plain,
};
use landfall_dat::records::{Pose, Setup};
use landfall_space::{GfxObjId, HoldingLocation, Isometry, ModelId, PlacementId, SetupId, Sphere};

use crate::error::Result;
use crate::limits;
use crate::mesh::Meshes;
use crate::numbers::{is_usable_point, is_usable_size, usable_or};
use crate::records::Records;
use crate::script;
use crate::warnings::WarningKind;

/// A light reaches this many times its stored falloff.
const REACH_PER_FALLOFF: f32 = 1.3;

pub(crate) fn build(meshes: &Meshes, id: ModelId) -> Result<Option<Model>> {
    let mut model = if let Some(mesh) = id.as_gfx_obj() {
        let Some(_) = meshes.gfx_obj(mesh)? else { return Ok(None) };
        Model {
            parts: Column(vec![only_part(mesh)]),
            placements: Column(vec![PlacementId::default()]),
            placed: Column(vec![Isometry::IDENTITY]),
            ..Model::default()
        }
    } else {
        let Some(setup) = meshes.records.get(SetupId(id.0))? else { return Ok(None) };
        assembly(meshes, SetupId(id.0), &setup)?
    };

    let (mut spheres, count) = (Vec::new(), model.parts.len());
    for (index, part) in model.parts.iter_mut().enumerate() {
        let physics = meshes.gfx_obj(part.mesh)?.and_then(|gfx_obj| gfx_obj.physics);
        let is_solid = physics.is_some_and(|physics| !physics.bounds.is_empty()) && is_usable_size(part.scale.z);
        let shape = is_solid.then(|| AssetId::from(AssetKey::Shape(part.mesh)));
        model.shapes.push(shape.unwrap_or(AssetId::NONE));
        model.needs.extend(shape);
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

/// A bare GfxObj as the one part of a model.
pub(crate) fn only_part(mesh: GfxObjId) -> ModelPart {
    ModelPart { mesh, resting: Isometry::IDENTITY, scale: Vec3::ONE }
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
    // The default placement comes first. A Setup without one stands as a static does.
    let default = (0, setup.placements.get(0).or(setup.static_pose()));
    let others = setup.placements.iter().filter(|(key, _)| *key != 0).map(|(key, pose)| (key, Some(pose)));
    let placements = Vec::from_iter([default].into_iter().chain(others));
    let locations = setup.holding_locations.iter().filter(|(_, location)| is_usable_point(location.frame.origin));
    let poses = animation.iter().flat_map(|animation| &animation.poses);
    let mut model = Model {
        poses: poses.flat_map(|pose| frames(Some(pose), &parts)).collect(),
        placements: placements.iter().map(|&(key, _)| PlacementId(key)).collect(),
        placed: placements.iter().flat_map(|&(_, pose)| frames(pose, &parts)).collect(),
        parts: Column(parts),
        tables: Plain(DefaultTables {
            motions: setup.motion_table,
            sounds: setup.sound_table,
            effects: setup.script_table,
        }),
        lights: setup.lights.values().filter_map(light).collect(),
        body_size: Plain(BodySize { height: setup.height, radius: setup.radius }),
        attachments: locations
            .map(|(key, held)| Attachment { location: HoldingLocation(key), part: held.part as u32, frame: held.frame })
            .collect(),
        ..Model::default()
    };
    script::add(meshes, setup, animation.as_ref(), &mut model)?;
    Ok(model)
}

/// One frame for each part. A part that the pose does not place stays at rest.
fn frames(pose: Option<&Pose>, parts: &[ModelPart]) -> impl Iterator<Item = Isometry> {
    parts.iter().enumerate().map(move |(index, part)| match pose.and_then(|pose| pose.frames.get(index)) {
        Some(frame) if is_usable_point(frame.origin) => Isometry::new(frame.origin, frame.rotation()),
        _ => part.resting,
    })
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
            records.warn(WarningKind::Damaged, id, "places a part nowhere; the part is left out");
            ModelPart { mesh: GfxObjId::default(), resting: Isometry::IDENTITY, scale: Vec3::ONE }
        }
    };
    setup.parts.iter().enumerate().map(part).collect()
}

pub(crate) fn light(stored: &landfall_dat::records::Light) -> Option<Light> {
    let [red, green, blue, _] = stored.color.rgba().map(f32::from);
    (is_usable_point(stored.frame.origin) && is_usable_size(stored.falloff)).then(|| Light {
        position: stored.frame.origin,
        reach: REACH_PER_FALLOFF * stored.falloff,
        color: Vec3::new(red, green, blue) / 255.0,
        intensity: usable_or(stored.intensity, 0.0),
    })
}
