//! Submeshes and their surfaces, in the layout that is uploaded to the GPU.

use glam::{Affine3A, Vec3};
use landfall_archive::{AssetId, AssetKey, Batch, Geometry, Material, MaterialFlags, Run, TextureUse, Vertex};
use landfall_dat::records::{Surface, SurfaceFlags};
use landfall_space::SurfaceId;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::numbers::usable_or;
use crate::polygons::Submesh;
use crate::records::Records;

/// What a surface without a texture stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Untextured {
    Colour,
    /// In a room, it marks a door or a window.
    Opening,
}

/// Gathers submeshes into one [`Geometry`], in which each material appears once.
#[derive(Default)]
pub(crate) struct Batcher {
    pub geometry: Geometry,
    /// Whether materials keep their place in the list of surfaces, even where that names one surface twice.
    numbers_surfaces: bool,
    rows: FxHashMap<(SurfaceId, u32, bool), u32>,
}

impl Batcher {
    /// For a mesh, each of whose surfaces a look may repaint.
    pub fn for_mesh() -> Self {
        Self { numbers_surfaces: true, ..Self::default() }
    }

    /// Adds the submeshes of a mesh or a room, with one batch for each material among them, and returns those batches.
    pub fn add(
        &mut self,
        records: &Records,
        submeshes: &[Submesh],
        surfaces: &[SurfaceId],
        untextured: Untextured,
        placement: &Affine3A,
    ) -> Result<Run> {
        let mut painted = Vec::with_capacity(submeshes.len());
        for submesh in submeshes {
            let id = surfaces.get(submesh.surface).copied().unwrap_or_default();
            let is_painted = |surface: &&Surface| surface.is_textured() || untextured == Untextured::Colour;
            if let Some(surface) = records.surface(id)?.filter(is_painted) {
                painted.push((self.material_row(id, surface, submesh), submesh));
            }
        }
        painted.sort_by_key(|&(material, _)| material);

        let first = self.geometry.batches.len();
        for alike in painted.chunk_by(|a, b| a.0 == b.0) {
            let start = self.geometry.indices.len();
            alike.iter().for_each(|(_, submesh)| self.place(submesh, placement));
            let indices = Run::from(start..self.geometry.indices.len());
            self.geometry.batches.push(Batch { indices, material: alike[0].0 });
        }
        Ok(Run::from(first..self.geometry.batches.len()))
    }

    fn material_row(&mut self, id: SurfaceId, surface: &Surface, submesh: &Submesh) -> u32 {
        let repeats = submesh.repeats && surface.is_textured();
        let index = if self.numbers_surfaces { submesh.surface as u32 } else { 0 };
        *self.rows.entry((id, index, repeats)).or_insert_with(|| {
            let mut material = material(surface, index);
            material.flags.set(MaterialFlags::REPEATS, repeats);
            self.geometry.materials.append_run([material]).start
        })
    }

    fn place(&mut self, submesh: &Submesh, placement: &Affine3A) {
        let base = self.geometry.vertices.len() as u32;
        self.geometry.indices.extend(submesh.indices.iter().map(|index| base + index));
        self.geometry.vertices.extend(submesh.corners.iter().map(|corner| Vertex {
            position: placement.transform_point3(corner.position),
            normal: pack(placement.transform_vector3(corner.normal)),
            uv: corner.uv,
        }));
    }
}

fn pack(normal: Vec3) -> [i8; 4] {
    (normal * 127.0 + Vec3::splat(0.5).copysign(normal)).extend(0.0).to_array().map(|axis| axis as i8)
}

/// The material of a surface that has this place in its mesh's list.
pub(crate) fn material(surface: &Surface, index: u32) -> Material {
    let has = |flags| surface.flags.intersects(flags);
    let is_translucent = has(SurfaceFlags::TRANSLUCENT);
    let is_clipped = has(SurfaceFlags::CLIP_MAP) && !is_translucent;
    let mut flags = match () {
        () if has(SurfaceFlags::CLIP_MAP) && is_translucent => MaterialFlags::ALPHA,
        () if surface.flags.contains(SurfaceFlags::ADDITIVE | SurfaceFlags::ALPHA) => {
            MaterialFlags::ADDITIVE | MaterialFlags::ALPHA
        }
        () if has(SurfaceFlags::ADDITIVE) => MaterialFlags::ADDITIVE,
        () if has(SurfaceFlags::INVERSE_ALPHA) => MaterialFlags::INVERSE_ALPHA,
        () if has(SurfaceFlags::ALPHA) || is_translucent => MaterialFlags::ALPHA,
        () => MaterialFlags::empty(),
    };
    flags.set(MaterialFlags::CLIPPED, is_clipped);
    let usage = match () {
        () if is_clipped => TextureUse::ClipMap,
        () if has(SurfaceFlags::CLIP_MAP) => TextureUse::TranslucentClipMap,
        () if has(SurfaceFlags::ADDITIVE) => TextureUse::Additive,
        () => TextureUse::Plain,
    };
    // The game ignores the alpha of a solid colour.
    let [red, green, blue, _] = if surface.is_textured() { [255; 4] } else { surface.color.rgba() };
    let opacity = 1.0 - usable_or(surface.translucency, 0.0).clamp(0.0, 1.0);
    Material {
        texture: surface.texture.some().map_or(AssetId::NONE, |id| AssetKey::Texture(id, usage).into()),
        color: [red, green, blue, (255.0 * opacity).round() as u8],
        luminosity: usable_or(surface.luminosity, 0.0),
        surface: index,
        flags,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_matching_blend_mode_wins() {
        use SurfaceFlags as Is;
        for (flags, mode) in [
            (Is::TRANSLUCENT | Is::CLIP_MAP | Is::ADDITIVE, MaterialFlags::ALPHA),
            (Is::ADDITIVE | Is::INVERSE_ALPHA | Is::TRANSLUCENT, MaterialFlags::ADDITIVE),
            (Is::INVERSE_ALPHA | Is::ALPHA, MaterialFlags::INVERSE_ALPHA),
            (Is::ALPHA | Is::CLIP_MAP, MaterialFlags::ALPHA | MaterialFlags::CLIPPED),
            (Is::ADDITIVE | Is::CLIP_MAP, MaterialFlags::ADDITIVE | MaterialFlags::CLIPPED),
            (Is::ADDITIVE | Is::ALPHA, MaterialFlags::ADDITIVE | MaterialFlags::ALPHA),
            (Is::TRANSLUCENT, MaterialFlags::ALPHA),
            (Is::CLIP_MAP, MaterialFlags::CLIPPED),
            (Is::IMAGE | Is::LUMINOUS, MaterialFlags::empty()),
        ] {
            assert_eq!(material(&Surface { flags, ..Surface::default() }, 0).flags, mode, "{flags:?}");
        }
    }

    #[test]
    fn neither_the_diffuse_factor_nor_the_alpha_of_a_solid_colour_reaches_a_material() {
        let solid = |alpha, diffuse| {
            let color = landfall_dat::records::Color::from_rgba([1, 2, 3, alpha]);
            material(
                &Surface { flags: SurfaceFlags::SOLID, color, diffuse, translucency: 0.2, ..Surface::default() },
                0,
            )
        };
        assert_eq!((solid(0, 0.1), solid(0, 0.1).color), (solid(255, 1.0), [1, 2, 3, 204]));
    }
}
