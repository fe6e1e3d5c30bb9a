//! Records the passes of a frame: the sun's shadows, and then the world.
//!
//! The terrain has no holes, so it runs through floors and cellars. The stencil keeps it out:
//!
//! 1. The terrain's depth is drawn, and each entrance that is in front of it is marked.
//! 2. The backdrop paints the sky's colour and forgets that depth. The sky's figures follow.
//! 3. Cells' walls mark where they are drawn. Those seen from outdoors are drawn only within a marked entrance.
//! 4. Parts and figures are drawn, and then the terrain, wherever there is no wall.
//! 5. Blended surfaces come last, from far to near, and over them the tunnel.

use glam::UVec2;
use wgpu::{LoadOp, Operations, StoreOp};

use super::pipelines::{IN_ENTRANCE, Pipelines};
use super::recorder::Recorder;
use super::shadow_map::ShadowMap;
use super::tables::{Table, Tables};
use super::target::attachment;
use crate::lists::Pass;
use crate::residency::{Pages, Store};
use crate::{AntiAliasing, Device, DrawLists};
use landfall_space::Radii;

/// What is drawn in besides the target.
struct Attachments {
    size: UVec2,
    depth: wgpu::TextureView,
    multisampled: Option<wgpu::TextureView>,
}

pub(crate) struct Painter {
    tables: Tables,
    pipelines: Pipelines,
    shadow_map: ShadowMap,
    attachments: Option<Attachments>,
}

impl Painter {
    pub fn new(device: &Device, pages: &Pages, radii: Radii, anti_aliasing: AntiAliasing) -> Self {
        let (tables, shadow_map) = (Tables::new(device, radii), ShadowMap::new(device));
        let pipelines = Pipelines::new(device, &tables.layout, pages, &shadow_map, anti_aliasing.samples());
        Self { tables, pipelines, shadow_map, attachments: None }
    }

    pub fn set_anti_aliasing(&mut self, device: &Device, pages: &Pages, anti_aliasing: AntiAliasing) {
        if self.pipelines.samples != anti_aliasing.samples() {
            self.pipelines =
                Pipelines::new(device, &self.tables.layout, pages, &self.shadow_map, anti_aliasing.samples());
            self.attachments = None;
        }
    }

    /// Makes the attachments for a target of `size`, and binds every page once. wgpu clears memory when it is first
    /// bound, which must not happen in a frame.
    pub fn warm_up(&mut self, device: &Device, pages: &Pages, size: UVec2, shadow_side: Option<u32>) {
        self.shadow_map.resize(device, shadow_side.unwrap_or(1));
        let mut encoder = device.device.create_command_encoder(&Default::default());
        let target = attachment(device, size.max(UVec2::ONE), device.color_format, 1, wgpu::TextureUsages::empty());
        let mut pass = self.begin(device, &mut encoder, &target, 0);
        pass.set_pipeline(&self.pipelines.opaque);
        pass.set_vertex_buffer(0, pages.buffer(Store::Geometry, 0).slice(..));
        pass.set_bind_group(1, pages.binding(Store::Records, 0), &[]);
        for store in Store::all().filter(|store| store.side().is_some()) {
            for page in 0..pages.count(store) {
                pass.set_bind_group(2, pages.binding(store, page as u8), &[]);
                pass.draw(0..0, 0..0);
            }
        }
        pass.set_vertex_buffer(0, self.tables.buffer(Table::Entrances).slice(..));
        pass.draw(0..0, 0..0);
        drop(pass);
        device.queue.submit([encoder.finish()]);
        _ = device.device.poll(wgpu::PollType::wait_indefinitely());
    }

    /// Writes the frame's tables, and draws its shadows.
    pub fn prepare(&mut self, device: &Device, pages: &Pages, lists: &DrawLists, encoder: &mut wgpu::CommandEncoder) {
        self.tables.write(device, lists);
        if let Some(side) = lists.shadow_side {
            self.shadow_map.resize(device, side);
            let mut recorder = self.recorder(self.begin_shadows(encoder), device, pages, lists);
            for (place, cascade) in (0..).zip(&self.shadow_map.cascades) {
                recorder.pass.set_viewport((place * side) as f32, 0.0, side as f32, side as f32, 0.0, 1.0);
                recorder.pass.set_bind_group(3, cascade, &[]);
                recorder.draw_runs(lists.commands.runs_of(..Pass::Sky));
            }
        }
    }

    /// Draws lists that have been [prepared](Self::prepare).
    pub fn paint(
        &mut self,
        device: &Device,
        pages: &Pages,
        lists: &DrawLists,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
    ) {
        let stencil = if lists.ground.is_in_entrance { IN_ENTRANCE } else { 0 };
        let pass = self.begin(device, encoder, target, stencil);
        let (mut recorder, pipelines) = (self.recorder(pass, device, pages, lists), &self.pipelines);
        if lists.is_outdoors_seen {
            recorder.mark_entrances();
            recorder.cover(&pipelines.backdrop);
        }
        recorder.draw_runs(lists.commands.runs_of(Pass::Sky..Pass::Blended));
        recorder.draw_terrain();
        recorder.draw_runs(lists.commands.runs_of(Pass::Blended..));
        if lists.view.tunnel_opacity > 0.0 {
            recorder.cover(&pipelines.tunnel);
        }
    }

    fn recorder<'a>(
        &'a self,
        pass: wgpu::RenderPass<'a>,
        device: &Device,
        pages: &'a Pages,
        lists: &'a DrawLists,
    ) -> Recorder<'a> {
        Recorder { pass, tables: &self.tables, pipelines: &self.pipelines, pages, lists, path: device.draw_path }
    }

    fn begin_shadows<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::RenderPass<'a> {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.shadow_map.depth,
                depth_ops: Some(Operations { load: LoadOp::Clear(0.0), store: StoreOp::Store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.tables.binding, &[]);
        pass
    }

    fn begin<'a>(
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
        pass.set_bind_group(0, &self.tables.binding, &[]);
        pass.set_bind_group(3, &self.shadow_map.receiving, &[]);
        pass
    }
}
