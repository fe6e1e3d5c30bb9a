//! Every pipeline of a frame, for one number of samples.

use std::mem::offset_of;

use glam::Vec3;
use landfall_archive::Vertex;
use wgpu::{BlendState, CompareFunction, StencilOperation, VertexFormat};

use super::shadow_map::{self, ShadowMap};
use crate::Device;
use crate::residency::Pages;

/// The stencil's bit for a sample in which an entrance is in front of the terrain.
pub(super) const IN_ENTRANCE: u32 = 1;
/// Its bit for a sample that shows a cell's wall, which terrain must leave alone.
pub(super) const ON_SHELL: u32 = 2;

pub(super) struct Pipelines {
    pub samples: u32,
    pub cast_opaque: wgpu::RenderPipeline,
    pub cast_clipped: wgpu::RenderPipeline,
    pub terrain_depth: wgpu::RenderPipeline,
    pub entrances: wgpu::RenderPipeline,
    pub backdrop: wgpu::RenderPipeline,
    pub sky: wgpu::RenderPipeline,
    pub shells: wgpu::RenderPipeline,
    pub opaque: wgpu::RenderPipeline,
    pub clipped: wgpu::RenderPipeline,
    pub terrain: wgpu::RenderPipeline,
    pub blended: wgpu::RenderPipeline,
    pub tunnel: wgpu::RenderPipeline,
}

#[derive(Clone, Copy)]
enum Paint {
    /// Depth alone, into the shadow map.
    Shadow,
    Nothing,
    Solid,
    /// Solid, with its alpha deciding which samples it covers.
    Cutout,
    /// Its colour is already multiplied by its alpha, so one pipeline serves additive surfaces too.
    Blended,
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Ignore,
    Test,
    TestAndWrite,
    Overwrite,
}

struct Recipe<'a> {
    layout: &'a wgpu::PipelineLayout,
    module: &'a wgpu::ShaderModule,
    entries: [&'a str; 2],
    vertices: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    cull: Option<wgpu::Face>,
    paint: Paint,
    depth: Depth,
    stencil: wgpu::StencilState,
}

impl Pipelines {
    pub fn new(
        device: &Device,
        tables: &wgpu::BindGroupLayout,
        pages: &Pages,
        shadow_map: &ShadowMap,
        samples: u32,
    ) -> Self {
        let module = |label, source: &'static str| {
            let source = wgpu::ShaderSource::Wgsl(source.into());
            device.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(label), source })
        };
        let layout = |bind_group_layouts| {
            let descriptor = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts, immediate_size: 0 };
            device.device.create_pipeline_layout(&descriptor)
        };
        let groups = |last| [tables, &pages.records_layout, &pages.textures_layout, last].map(Some);
        let [receiving, casting] = [&shadow_map.receiving_layout, &shadow_map.casting_layout].map(groups);
        let (paged, unpaged, casting) = (layout(&receiving), layout(&receiving[..1]), layout(&casting));
        let attribute = |shader_location, format, offset: usize| wgpu::VertexAttribute {
            format,
            offset: offset as u64,
            shader_location,
        };
        let attributes = [
            attribute(0, VertexFormat::Float32x3, offset_of!(Vertex, position)),
            attribute(1, VertexFormat::Snorm8x4, offset_of!(Vertex, normal)),
            attribute(2, VertexFormat::Float32x2, offset_of!(Vertex, uv)),
        ];
        let vertices = |stride: usize, attributes| {
            let step_mode = wgpu::VertexStepMode::Vertex;
            [Some(wgpu::VertexBufferLayout { array_stride: stride as u64, step_mode, attributes })]
        };
        let object = Recipe {
            layout: &paged,
            module: &module("objects", landfall_shaders::OBJECTS),
            entries: ["place", "paint_opaque"],
            vertices: &vertices(size_of::<Vertex>(), &attributes),
            cull: Some(wgpu::Face::Back),
            paint: Paint::Solid,
            depth: Depth::TestAndWrite,
            stencil: Default::default(),
        };
        let (terrain, screen) =
            (module("terrain", landfall_shaders::TERRAIN), module("screen", landfall_shaders::SCREEN));
        let object =
            |fragment, paint, depth, stencil| Recipe { entries: ["place", fragment], paint, depth, stencil, ..object };
        let terrain = |fragment, paint, stencil| Recipe {
            module: &terrain,
            vertices: &[],
            ..object(fragment, paint, Depth::TestAndWrite, stencil)
        };
        let screen = |entries, paint, depth| Recipe {
            layout: &unpaged,
            module: &screen,
            entries,
            vertices: &[],
            cull: None,
            paint,
            depth,
            stencil: Default::default(),
        };
        let make = |recipe: Recipe<'_>| recipe.make(device, samples);
        let free = wgpu::StencilState::default;
        let cast = |fragment| Recipe {
            layout: &casting,
            entries: ["cast_shadow", fragment],
            // A wall has only its outer side, which is not always the sun's.
            cull: None,
            ..object(fragment, Paint::Shadow, Depth::TestAndWrite, free())
        };
        Self {
            samples,
            cast_opaque: make(cast("keep_all")),
            cast_clipped: make(cast("keep_solid")),
            terrain_depth: make(terrain("paint_nothing", Paint::Nothing, free())),
            entrances: make(Recipe {
                vertices: &vertices(size_of::<Vec3>(), &attributes[..1]),
                stencil: stencil(CompareFunction::Always, 0, IN_ENTRANCE),
                ..screen(["place_entrance", "paint_nothing"], Paint::Nothing, Depth::Test)
            }),
            backdrop: make(screen(["cover", "paint_backdrop"], Paint::Solid, Depth::Overwrite)),
            sky: make(object("paint_blended", Paint::Blended, Depth::Ignore, free())),
            // With `IN_ENTRANCE` in the reference it draws only where that is set, and without it anywhere.
            shells: make(object("paint_clipped", Paint::Cutout, Depth::TestAndWrite, {
                stencil(CompareFunction::LessEqual, IN_ENTRANCE, ON_SHELL)
            })),
            opaque: make(object("paint_opaque", Paint::Solid, Depth::TestAndWrite, free())),
            clipped: make(object("paint_clipped", Paint::Cutout, Depth::TestAndWrite, free())),
            terrain: make(terrain("paint", Paint::Blended, stencil(CompareFunction::Equal, ON_SHELL, 0))),
            blended: make(object("paint_blended", Paint::Blended, Depth::Test, free())),
            tunnel: make(screen(["cover", "paint_tunnel"], Paint::Blended, Depth::Ignore)),
        }
    }
}

/// Compares the bits in `read_mask` with the reference's, and where a sample is drawn copies those in `write_mask`.
fn stencil(compare: CompareFunction, read_mask: u32, write_mask: u32) -> wgpu::StencilState {
    let pass_op = if write_mask == 0 { StencilOperation::Keep } else { StencilOperation::Replace };
    let face = wgpu::StencilFaceState { compare, pass_op, ..wgpu::StencilFaceState::IGNORE };
    wgpu::StencilState { front: face, back: face, read_mask, write_mask }
}

impl Recipe<'_> {
    fn make(self, device: &Device, samples: u32) -> wgpu::RenderPipeline {
        let [vertex, fragment] = self.entries.map(Some);
        let target = wgpu::ColorTargetState {
            format: device.color_format,
            blend: matches!(self.paint, Paint::Blended).then_some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            // The target's alpha stays as it was cleared, or a window would show the desktop through it.
            write_mask: match self.paint {
                Paint::Nothing => wgpu::ColorWrites::empty(),
                _ => wgpu::ColorWrites::COLOR,
            },
        };
        let (targets, format, samples, slope_scale) = match self.paint {
            // A surface that slants from the sun is pushed away from it, or it would shade itself in stripes.
            Paint::Shadow => (&[][..], shadow_map::FORMAT, 1, -2.0),
            _ => (&[Some(target)][..], device.depth_format, samples, 0.0),
        };
        let has_coverage = samples > 1 && matches!(self.paint, Paint::Cutout);
        let constants: &[_] = if has_coverage { &[("HAS_COVERAGE", 1.0)] } else { &[] };
        device.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: fragment,
            layout: Some(self.layout),
            vertex: wgpu::VertexState {
                module: self.module,
                entry_point: vertex,
                compilation_options: Default::default(),
                buffers: self.vertices,
            },
            primitive: wgpu::PrimitiveState { cull_mode: self.cull, ..Default::default() },
            depth_stencil: Some(wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(matches!(self.depth, Depth::TestAndWrite | Depth::Overwrite)),
                depth_compare: Some(match self.depth {
                    Depth::Ignore | Depth::Overwrite => CompareFunction::Always,
                    Depth::Test | Depth::TestAndWrite => CompareFunction::GreaterEqual,
                }),
                stencil: self.stencil,
                bias: wgpu::DepthBiasState { slope_scale, ..Default::default() },
            }),
            multisample: wgpu::MultisampleState { count: samples, mask: !0, alpha_to_coverage_enabled: has_coverage },
            fragment: Some(wgpu::FragmentState {
                module: self.module,
                entry_point: fragment,
                compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
                targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
