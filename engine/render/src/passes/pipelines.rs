//! Every pipeline of a frame, for one number of samples.

use std::mem::offset_of;

use glam::Vec3;
use landfall_archive::Vertex;
use wgpu::{BlendState, CompareFunction, StencilOperation, VertexFormat};

use super::shadow_map::{self, ShadowMap};
use crate::Device;
use crate::pages::Pages;

/// The stencil's bit for a sample in which an entrance is in front of the terrain.
pub(super) const IN_ENTRANCE: u32 = 1;
/// Its bit for a sample that shows a cell's wall, which terrain must not draw over.
pub(super) const ON_SHELL: u32 = 2;
/// Its bit for a sample in which the outdoors is seen through an exit.
pub(super) const IN_EXIT: u32 = 4;

/// A pipeline that samples textures, and then the same for indexed images.
type ByImage = [wgpu::RenderPipeline; 2];

pub(super) struct Pipelines {
    pub samples: u32,
    pub cast_opaque: wgpu::RenderPipeline,
    pub cast_clipped: ByImage,
    pub terrain_depth: wgpu::RenderPipeline,
    pub openings: wgpu::RenderPipeline,
    pub backdrop: wgpu::RenderPipeline,
    pub sky: wgpu::RenderPipeline,
    pub shells: wgpu::RenderPipeline,
    pub opaque: ByImage,
    pub clipped: ByImage,
    pub terrain: wgpu::RenderPipeline,
    pub blended: ByImage,
    /// For blended clip maps, which hide what is drawn behind them later.
    pub blended_solid: ByImage,
    pub tunnel: wgpu::RenderPipeline,
}

#[derive(Clone, Copy)]
enum Output {
    /// Depth alone, into the shadow map.
    Shadow,
    NoColor,
    Opaque,
    /// Opaque, with its alpha deciding which samples it covers.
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

#[derive(Clone)]
struct PipelineSpec<'a> {
    layout: &'a wgpu::PipelineLayout,
    module: &'a wgpu::ShaderModule,
    entry_points: [&'a str; 2],
    vertices: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    cull: Option<wgpu::Face>,
    output: Output,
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
        let groups = |last| [tables, &pages.layouts.records, &pages.layouts.textures, last].map(Some);
        let [receiving, casting] = [&shadow_map.receiving_layout, &shadow_map.casting_layout].map(groups);
        let (paged, unpaged, casting) = (layout(&receiving), layout(&receiving[..1]), layout(&casting));
        let indexed_groups = |last| [tables, &pages.layouts.records, &pages.layouts.indexed, last].map(Some);
        let indexed_groups = [&shadow_map.receiving_layout, &shadow_map.casting_layout].map(indexed_groups);
        let (indexed, casting_indexed) = (layout(&indexed_groups[0]), layout(&indexed_groups[1]));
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
        let object = PipelineSpec {
            layout: &paged,
            module: &module("objects", landfall_shaders::OBJECTS),
            entry_points: ["vertex_main", "shade_opaque"],
            vertices: &vertices(size_of::<Vertex>(), &attributes),
            cull: Some(wgpu::Face::Back),
            output: Output::Opaque,
            depth: Depth::TestAndWrite,
            stencil: Default::default(),
        };
        let (terrain, screen) =
            (module("terrain", landfall_shaders::TERRAIN), module("screen", landfall_shaders::SCREEN));
        let object = |fragment, output, depth, stencil| PipelineSpec {
            entry_points: ["vertex_main", fragment],
            output,
            depth,
            stencil,
            ..object
        };
        let terrain = |fragment, output, stencil| PipelineSpec {
            module: &terrain,
            vertices: &[],
            ..object(fragment, output, Depth::TestAndWrite, stencil)
        };
        let screen = |entry_points, output, depth| PipelineSpec {
            layout: &unpaged,
            module: &screen,
            entry_points,
            vertices: &[],
            cull: None,
            output,
            depth,
            stencil: Default::default(),
        };
        let make = |spec: PipelineSpec<'_>| spec.make(device, samples);
        let by_image = |spec: PipelineSpec<'_>| {
            let layout = if matches!(spec.output, Output::Shadow) { &casting_indexed } else { &indexed };
            let entry_points = [spec.entry_points[0], &format!("{}_indexed", spec.entry_points[1])];
            [make(spec.clone()), make(PipelineSpec { layout, entry_points, ..spec })]
        };
        let no_stencil = wgpu::StencilState::default;
        // With `IN_EXIT` in the stencil reference, this draws only where that bit is set. Otherwise anywhere.
        let in_exit = || stencil(CompareFunction::LessEqual, IN_EXIT, 0);
        let cast = |fragment| PipelineSpec {
            layout: &casting,
            entry_points: ["shadow_vertex", fragment],
            // A wall is one-sided, and that side does not always face the sun.
            cull: None,
            ..object(fragment, Output::Shadow, Depth::TestAndWrite, no_stencil())
        };
        Self {
            samples,
            cast_opaque: make(cast("shadow_opaque")),
            cast_clipped: by_image(cast("shadow_clipped")),
            terrain_depth: make(terrain("no_color", Output::NoColor, no_stencil())),
            openings: make(PipelineSpec {
                vertices: &vertices(size_of::<Vec3>(), &attributes[..1]),
                stencil: stencil(CompareFunction::Always, 0, IN_ENTRANCE | IN_EXIT),
                ..screen(["opening_vertex", "no_color"], Output::NoColor, Depth::Test)
            }),
            backdrop: make(screen(["fullscreen_vertex", "shade_backdrop"], Output::Opaque, Depth::Overwrite)),
            sky: make(object("shade_blended", Output::Blended, Depth::Ignore, no_stencil())),
            // If the stencil reference has `IN_ENTRANCE`, this draws only where that bit is set. Otherwise anywhere.
            shells: make(object("shade_clipped", Output::Cutout, Depth::TestAndWrite, {
                stencil(CompareFunction::LessEqual, IN_ENTRANCE, ON_SHELL)
            })),
            opaque: by_image(object("shade_opaque", Output::Opaque, Depth::TestAndWrite, in_exit())),
            clipped: by_image(object("shade_clipped", Output::Cutout, Depth::TestAndWrite, in_exit())),
            terrain: make(terrain("shade_terrain", Output::Blended, stencil(CompareFunction::Equal, ON_SHELL, 0))),
            blended: by_image(object("shade_blended", Output::Blended, Depth::Test, in_exit())),
            blended_solid: by_image(object("shade_blended", Output::Blended, Depth::TestAndWrite, in_exit())),
            tunnel: make(screen(["fullscreen_vertex", "shade_tunnel"], Output::Blended, Depth::Ignore)),
        }
    }
}

/// Compares the bits in `read_mask` with the reference's, and where a sample is drawn copies those in `write_mask`.
fn stencil(compare: CompareFunction, read_mask: u32, write_mask: u32) -> wgpu::StencilState {
    let pass_op = if write_mask == 0 { StencilOperation::Keep } else { StencilOperation::Replace };
    let face = wgpu::StencilFaceState { compare, pass_op, ..wgpu::StencilFaceState::IGNORE };
    wgpu::StencilState { front: face, back: face, read_mask, write_mask }
}

impl PipelineSpec<'_> {
    fn make(self, device: &Device, samples: u32) -> wgpu::RenderPipeline {
        let [vertex, fragment] = self.entry_points.map(Some);
        let target = wgpu::ColorTargetState {
            format: device.color_format,
            blend: matches!(self.output, Output::Blended).then_some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            // The target's alpha stays as it was cleared, or a window would show the desktop through it.
            write_mask: match self.output {
                Output::NoColor => wgpu::ColorWrites::empty(),
                _ => wgpu::ColorWrites::COLOR,
            },
        };
        let (targets, format, samples, slope_scale) = match self.output {
            // The slope-scaled bias keeps a surface at an angle to the sun from shadowing itself in stripes.
            Output::Shadow => (&[][..], shadow_map::FORMAT, 1, -2.0),
            _ => (&[Some(target)][..], device.depth_format, samples, 0.0),
        };
        let has_coverage = samples > 1 && matches!(self.output, Output::Cutout);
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
