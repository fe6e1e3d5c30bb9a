//! Models that move or run scripts.

use glam::{Affine3A, Vec3};
use landfall_archive::{Column, Model, ModelPart, Plain};
use landfall_dat::records::Setup;
use landfall_space::{Frame, GfxObjId, ModelId, SetupId};

use crate::catalog::{Catalog, resting_parts};
use crate::limits::{POSE_FRAMES_MAX, is_usable_point};
use crate::{Result, mesh};

/// The catalog calls this to learn what a scripted object needs, so it must not ask the catalog for a model.
pub(crate) fn build(catalog: &Catalog, id: ModelId) -> Result<Option<Model>> {
    let (mut parts, poses) = if let Some(mesh) = id.as_gfx_obj() {
        let Some(_) = catalog.outline(mesh)? else { return Ok(None) };
        (vec![ModelPart { mesh, resting: Frame::IDENTITY, scale: Vec3::ONE }], Vec::new())
    } else {
        let Some(setup) = catalog.records.get(SetupId(id.0))? else { return Ok(None) };
        let parts = resting_parts(catalog, SetupId(id.0), &setup);
        let poses = poses(catalog, &setup, &parts)?;
        (parts, poses)
    };

    let (mut needs, mut spheres, count) = (Vec::new(), Vec::new(), parts.len());
    for (index, part) in parts.iter_mut().enumerate() {
        let Some(facts) = catalog.mesh(part.mesh)? else {
            part.mesh = GfxObjId::default();
            continue;
        };
        needs.extend(&facts.needs);
        let frames = poses.iter().skip(index).step_by(count).chain([&part.resting]);
        spheres
            .extend(frames.map(|frame| facts.sphere.transformed(&(frame.affine() * Affine3A::from_scale(part.scale)))));
    }
    needs.sort_unstable();
    needs.dedup();
    let bounds = Plain(mesh::enclose(&spheres));
    Ok(Some(Model { needs: Column(needs), parts: Column(parts), bounds, poses: Column(poses), ..Model::default() }))
}

/// The default animation. A part that it does not move stays at rest.
fn poses(catalog: &Catalog, setup: &Setup, parts: &[ModelPart]) -> Result<Vec<Frame>> {
    let Some(animation) = catalog.records.get(setup.animation)? else { return Ok(Vec::new()) };
    let poses = catalog.at_most(POSE_FRAMES_MAX / parts.len().max(1), setup.animation, &animation.poses);
    let frame = |stored: Option<&Frame>, part: &ModelPart| match stored {
        Some(frame) if is_usable_point(frame.origin) => Frame::new(frame.origin, frame.rotation()),
        _ => part.resting,
    };
    let frames =
        poses.iter().flat_map(|pose| (0..).zip(parts).map(|(index, part)| frame(pose.frames.get(index), part)));
    Ok(frames.collect())
}
