//! The order in which a frame is drawn: the sun's shadows, and then the world.
//!
//! The terrain has no holes, so it runs through floors and cellars. The stencil keeps it out:
//!
//! 1. The terrain's depth is drawn, and each entrance that is in front of it is marked.
//! 2. The backdrop draws the sky's colour and resets that depth. The sky's meshes follow.
//! 3. Cells' walls mark where they are drawn. Those seen from outdoors are drawn only within a marked entrance.
//! 4. From indoors, each exit that no wall hides is marked. Outdoor parts are drawn only there, since they often reach
//!    through a house's walls.
//! 5. Parts and posed meshes are drawn, and then the terrain, wherever there is no wall.
//! 6. Blended surfaces come last, from far to near, and over them the weather and the tunnel.

use std::time::Duration;

use glam::UVec2;
use wgpu::{LoadOp, Operations, StoreOp};

use super::pass_encoder::{DrawCounts, PassEncoder};
use super::pipelines::{IN_ENTRANCE, Pipelines};
use super::shadow_map::ShadowMap;
use super::table_copy::TableCopy;
use super::tables::{TableLayout, Tables};
use super::target::attachment;
use crate::lists::Pass;
use crate::pages::Pages;
use crate::residency::TableRows;
use crate::{AntiAliasing, Device, FinishedLists, Settings};

/// The attachments of the main pass, other than the target.
struct Attachments {
    size: UVec2,
    depth: wgpu::TextureView,
    multisampled: Option<wgpu::TextureView>,
}

/// The pipelines, tables and attachments with which frames are drawn.
pub(crate) struct Passes {
    tables: Tables,
    tables_binding: wgpu::BindGroup,
    pipelines: Pipelines,
    shadow_map: ShadowMap,
    attachments: Option<Attachments>,
    /// Since it was last reset.
    pub counts: DrawCounts,
}

impl Passes {
    /// Makes everything for a target of `size`. `encoder` takes the commands that use it all for the first time.
    pub fn new(
        device: &Device,
        pages: &Pages,
        settings: &Settings,
        size: UVec2,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Self {
        let tables = Tables::new(&device.device, &TableLayout::new(device), TableRows::first(settings.radii), encoder);
        let mut shadow_map = ShadowMap::new(device);
        shadow_map.resize(device, if settings.shadows { ShadowMap::side_for(device, size) } else { 1 });
        let pipelines =
            Pipelines::new(device, &tables.layout.group, pages, &shadow_map, settings.anti_aliasing.samples());
        let mut passes = Self {
            tables_binding: tables.bind(device, pages),
            tables,
            pipelines,
            shadow_map,
            attachments: None,
            counts: DrawCounts::default(),
        };
        let target = attachment(device, size.max(UVec2::ONE), device.color_format, 1, wgpu::TextureUsages::empty());
        passes.begin_shadow_pass(encoder);
        passes.begin_main_pass(device, encoder, &target, 0);
        passes
    }

    pub fn set_anti_aliasing(&mut self, device: &Device, pages: &Pages, anti_aliasing: AntiAliasing) {
        if self.pipelines.samples != anti_aliasing.samples() {
            self.pipelines =
                Pipelines::new(device, &self.tables.layout.group, pages, &self.shadow_map, anti_aliasing.samples());
            self.attachments = None;
        }
    }

    pub fn table_layout(&self) -> &TableLayout {
        &self.tables.layout
    }

    pub fn table_bytes(&self) -> u64 {
        self.tables.bytes()
    }

    /// Returns the old ones.
    pub fn replace_tables(&mut self, tables: Tables) -> Tables {
        std::mem::replace(&mut self.tables, tables)
    }

    /// Call it when the tables or the page of colours have been replaced.
    pub fn bind_tables(&mut self, device: &Device, pages: &Pages) {
        self.tables_binding = self.tables.bind(device, pages);
    }

    pub fn begin_table_copy(&mut self) -> TableCopy {
        self.tables.begin_copy()
    }

    /// Call it after [`Self::draw_shadows`], before its commands are submitted. Returns how long it waited for the GPU.
    pub fn end_table_copy(&mut self, device: &Device, copy: &TableCopy, lists: &FinishedLists) -> Duration {
        self.tables.end_copy(device, copy, lists)
    }

    /// Records the writing of the frame's tables, and draws its shadows.
    pub fn draw_shadows(
        &mut self,
        device: &Device,
        pages: &Pages,
        lists: &FinishedLists,
        encoder: &mut wgpu::CommandEncoder,
    ) {
        if self.tables.record(device, lists, encoder) {
            self.bind_tables(device, pages);
        }
        if let Some(side) = lists.setup.shadow_side {
            self.shadow_map.resize(device, side);
            let mut pass_encoder = self.pass_encoder(self.begin_shadow_pass(encoder), device, pages, lists);
            for (number, cascade) in (0..).zip(&self.shadow_map.cascades) {
                pass_encoder.pass.set_viewport((number * side) as f32, 0.0, side as f32, side as f32, 0.0, 1.0);
                pass_encoder.pass.set_bind_group(3, cascade, &[]);
                pass_encoder.draw_runs(lists.draws.runs_of(..Pass::Sky));
            }
            let counts = pass_encoder.finish();
            self.counts += counts;
        }
    }

    /// Draws the main pass. [`Self::draw_shadows`] must have been called with the same lists.
    pub fn draw_world(
        &mut self,
        device: &Device,
        pages: &Pages,
        lists: &FinishedLists,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
    ) {
        let stencil = if lists.terrain.entrances.is_at_eye { IN_ENTRANCE } else { 0 };
        let pass = self.begin_main_pass(device, encoder, target, stencil);
        let (mut pass_encoder, pipelines) = (self.pass_encoder(pass, device, pages, lists), &self.pipelines);
        if lists.setup.is_outdoors_seen {
            pass_encoder.mark_entrances();
            pass_encoder.draw_fullscreen(&pipelines.backdrop);
        }
        pass_encoder.draw_runs(lists.draws.runs_of(Pass::Sky..Pass::OpaqueBeyondExits));
        pass_encoder.mark_exits();
        pass_encoder.draw_runs(lists.draws.runs_of(Pass::OpaqueBeyondExits..Pass::BlendedBeyondExits));
        pass_encoder.draw_terrain();
        pass_encoder.draw_runs(lists.draws.runs_of(Pass::BlendedBeyondExits..));
        if lists.setup.uniform.tunnel_opacity > 0.0 {
            pass_encoder.draw_fullscreen(&pipelines.tunnel);
        }
        let counts = pass_encoder.finish();
        self.counts += counts;
    }

    fn pass_encoder<'a>(
        &'a self,
        pass: wgpu::RenderPass<'a>,
        device: &Device,
        pages: &'a Pages,
        lists: &'a FinishedLists<'a>,
    ) -> PassEncoder<'a> {
        PassEncoder {
            pass,
            tables: &self.tables,
            pipelines: &self.pipelines,
            pages,
            lists,
            path: device.draw_path,
            counts: DrawCounts::default(),
        }
    }

    fn begin_shadow_pass<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::RenderPass<'a> {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.shadow_map.depth,
                depth_ops: Some(Operations { load: LoadOp::Clear(0.0), store: StoreOp::Store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.tables_binding, &[]);
        pass
    }

    fn begin_main_pass<'a>(
        &mut self,
        device: &Device,
        encoder: &'a mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        stencil: u32,
    ) -> wgpu::RenderPass<'a> {
        let (size, samples) = (UVec2::new(target.texture().width(), target.texture().height()), self.pipelines.samples);
        self.attachments.take_if(|attachments| attachments.size != size);
        let attachments = self.attachments.get_or_insert_with(|| {
            let make = |format| attachment(device, size, format, samples, wgpu::TextureUsages::empty());
            let multisampled = (samples > 1).then(|| make(device.color_format));
            Attachments { size, depth: make(device.depth_format), multisampled }
        });
        let (view, resolve_target, store) = match &attachments.multisampled {
            Some(multisampled) => (multisampled, Some(target), StoreOp::Discard),
            None => (target, None, StoreOp::Store),
        };
        let ops = Operations { load: LoadOp::Clear(wgpu::Color::BLACK), store };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target,
                ops,
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &attachments.depth,
                depth_ops: Some(Operations { load: LoadOp::Clear(0.0), store: StoreOp::Discard }),
                stencil_ops: Some(Operations { load: LoadOp::Clear(stencil), store: StoreOp::Discard }),
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.tables_binding, &[]);
        pass.set_bind_group(3, &self.shadow_map.receiving, &[]);
        pass
    }
}
