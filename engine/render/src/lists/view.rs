//! What all of a frame's draws share: the camera, the atmosphere, and the region's terrain textures.

use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec3, Vec4};
use landfall_archive::AssetId;
use landfall_space::BLOCK_SIDE;
use landfall_world::{Camera, GpuKey, World};

use super::backdrop::Backdrop;
use super::shadows::{CASCADES, Cascade, Shadows};
use super::stats::DrawStats;
use crate::residency::{Catalog, PageKind};

/// A vertex has one of 32 terrain types, and the road is one more.
const GROUNDS_MAX: usize = 64;

/// Stands for a texture that is not in the terrain's array.
const NO_LAYER: u32 = u32::MAX;

/// The shaders' animations all repeat in this many seconds, so time wraps here and stays precise.
const PERIOD_SECONDS: f64 = 600.0;

/// `Ground` in the shader: a row of the region's grounds, and the same row of its masks.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GroundRow {
    layer: u32,
    tiling: f32,
    color: [u8; 4],
    mask_layer: u32,
}

impl GroundRow {
    const NONE: Self = Self { layer: NO_LAYER, tiling: 1.0, color: [128; 4], mask_layer: NO_LAYER };
}

/// `View` in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ViewUniform {
    /// From a space centred on the eye.
    to_clip: Mat4,
    /// In the anchor's space.
    eye: Vec3,
    time: f32,
    /// The ray through a point of the screen is `forward + x * right + y * up`.
    forward: Vec3,
    fog_start: f32,
    right: Vec3,
    fog_end: f32,
    up: Vec3,
    /// Metres to the nearest place where the terrain may end.
    horizon: f32,
    sun_direction: Vec3,
    tunnel_time: f32,
    sun_color: Vec3,
    pub tunnel_opacity: f32,
    ambient: Vec3,
    aspect: f32,
    fog_color: Vec4,
    zenith: Vec4,
    anchor: UVec2,
    shadow_strength: f32,
    unused: f32,
    cascades: [Cascade; CASCADES],
    grounds: [GroundRow; GROUNDS_MAX],
    details: [GroundRow; 2],
}

impl ViewUniform {
    pub(super) fn set_view(&mut self, camera: &Camera, backdrop: &Backdrop) {
        let atmosphere = &backdrop.atmosphere;
        let (right, up, half) = (camera.right(), camera.up(), camera.half_extents());
        let rows = [(right / half.x).extend(0.0), (up / half.y).extend(0.0), Vec4::W * camera.near_plane()];
        self.to_clip = Mat4::from_cols(rows[0], rows[1], rows[2], camera.forward.extend(0.0)).transpose();
        (self.eye, self.forward, self.right, self.up) = (camera.eye.local, camera.forward, right * half.x, up * half.y);
        (self.anchor, self.aspect) =
            (UVec2::new(camera.anchor().x().into(), camera.anchor().y().into()), camera.aspect);

        // Fog that would end beyond the terrain is shortened, and keeps the ratio of its start to its end.
        self.horizon = backdrop.far_radius.max(1) as f32 * BLOCK_SIDE;
        self.fog_end = atmosphere.fog_end.max(1.0).min(self.horizon);
        self.fog_start = self.fog_end * (atmosphere.fog_start / atmosphere.fog_end.max(1.0)).clamp(0.0, 0.9);
        (self.sun_direction, self.sun_color, self.ambient) =
            (atmosphere.sun_direction, atmosphere.sun_color, atmosphere.ambient);
        (self.fog_color, self.zenith) = (atmosphere.fog_color.extend(1.0), atmosphere.zenith.extend(1.0));

        let wrapped = |time: Duration| (time.as_secs_f64() % PERIOD_SECONDS) as f32;
        (self.time, self.tunnel_time) = (wrapped(backdrop.time), wrapped(backdrop.tunnel.time));
        self.tunnel_opacity = backdrop.tunnel.opacity.clamp(0.0, 1.0);
        self.shadow_strength = 0.0;
    }

    pub(super) fn set_shadows(&mut self, shadows: &Shadows) {
        (self.cascades, self.shadow_strength) = (shadows.cascades, shadows.strength);
    }

    pub(super) fn set_grounds(&mut self, world: &World, catalog: &Catalog, stats: &mut DrawStats) {
        self.grounds.fill(GroundRow::NONE);
        let Some(region) = world.assets.region() else { return };
        for (row, ground) in self.grounds.iter_mut().zip(region.grounds.iter()) {
            (row.layer, row.tiling, row.color) =
                (layer_of(ground.texture, world, catalog, stats), ground.tiling, ground.color);
        }
        for (row, &mask) in self.grounds.iter_mut().zip(region.masks.iter()) {
            row.mask_layer = layer_of(mask, world, catalog, stats);
        }
    }

    /// A detail texture that is not there is only not shown.
    pub(super) fn set_details(&mut self, world: &World, catalog: &Catalog) {
        self.details = world.assets.region().map_or_else(Default::default, |region| *region.details).map(|detail| {
            let layer = layer_of(detail.texture, world, catalog, &mut DrawStats::default());
            GroundRow { layer, tiling: detail.tiling, ..GroundRow::NONE }
        });
    }
}

fn layer_of(id: AssetId, world: &World, catalog: &Catalog, stats: &mut DrawStats) -> u32 {
    let layer = catalog.textures.get(&id).filter(|layer| matches!((layer.kind, layer.page), (PageKind::Ground(_), 0)));
    if layer.is_none() && id != AssetId::NONE {
        stats.report_missing(GpuKey::Asset(id), world);
    }
    layer.map_or(NO_LAYER, |layer| layer.layer)
}
