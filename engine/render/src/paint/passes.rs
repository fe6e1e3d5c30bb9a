//! Records the one render pass of a frame.
//!
//! The terrain has no holes, so it runs through floors and cellars. The stencil keeps it out:
//!
//! 1. The terrain's depth is drawn, and each entrance that is in front of it is marked.
//! 2. The backdrop paints the sky's colour and forgets that depth. The sky's figures follow.
//! 3. Cells' walls mark where they are drawn. Those seen from outdoors are drawn only within a marked entrance.
//! 4. Parts and figures are drawn, and then the terrain, wherever there is no wall.
//! 5. Blended surfaces come last, from far to near, and over them the tunnel.

use std::ops::Range;

use glam::UVec2;

use super::pipelines::{IN_ENTRANCE, ON_SHELL, Pipelines};
use super::tables::{Table, Tables};
use super::target::attachment;
use crate::device::DrawPath;
use crate::lists::{Command, Pass, State};
use crate::residency::{Pages, Store};
use crate::{AntiAliasing, Device, DrawLists, Radii};

/// A block's 64 cells have two triangles each.
const PATCH_VERTICES: Range<u32> = 0..64 * 6;
/// One triangle that covers the screen.
const COVER: Range<u32> = 0..3;

/// What is drawn in besides the target.
struct Attachments {
    size: UVec2,
    depth: wgpu::TextureView,
    multisampled: Option<wgpu::TextureView>,
}

pub(crate) struct Painter {
    tables: Tables,
    pipelines: Pipelines,
    attachments: Option<Attachments>,
}

impl Painter {
    pub fn new(device: &Device, pages: &Pages, radii: Radii, anti_aliasing: AntiAliasing) -> Self {
        let tables = Tables::new(device, radii);
        let pipelines = Pipelines::new(device, &tables.layout, pages, anti_aliasing.samples());
        Self { tables, pipelines, attachments: None }
    }

    pub fn set_anti_aliasing(&mut self, device: &Device, pages: &Pages, anti_aliasing: AntiAliasing) {
        if self.pipelines.samples != anti_aliasing.samples() {
            self.pipelines = Pipelines::new(device, &self.tables.layout, pages, anti_aliasing.samples());
            self.attachments = None;
        }
    }

    /// Binds every page once. wgpu clears memory when it is first bound, which must not happen in a frame.
    pub fn warm_up(&mut self, device: &Device, pages: &Pages) {
        let mut encoder = device.device.create_command_encoder(&Default::default());
        let target = attachment(device, UVec2::ONE, device.color_format, 1, wgpu::TextureUsages::empty());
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

    pub fn paint(
        &mut self,
        device: &Device,
        pages: &Pages,
        lists: &DrawLists,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
    ) {
        self.tables.write(device, lists);
        let stencil = if lists.ground.is_in_entrance { IN_ENTRANCE } else { 0 };
        let pass = self.begin(device, encoder, target, stencil);
        let Self { tables, pipelines, .. } = self;
        let mut recorder = Recorder { pass, tables, pipelines, pages, lists, path: device.draw_path };
        if lists.is_outdoors_seen {
            recorder.mark_entrances();
            recorder.cover(&pipelines.backdrop);
        }
        let runs = &lists.commands.runs;
        let (solid, blended) = runs.split_at(runs.partition_point(|(state, _)| state.pass < Pass::Blended));
        recorder.draw_runs(solid);
        recorder.draw_terrain();
        recorder.draw_runs(blended);
        if lists.view.tunnel_opacity > 0.0 {
            recorder.cover(&pipelines.tunnel);
        }
    }

    fn begin<'a>(
        &mut self,
        device: &Device,
        encoder: &'a mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        stencil: u32,
    ) -> wgpu::RenderPass<'a> {
        use wgpu::{LoadOp, Operations, StoreOp};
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
        pass
    }
}

struct Recorder<'a> {
    pass: wgpu::RenderPass<'a>,
    tables: &'a Tables,
    pipelines: &'a Pipelines,
    pages: &'a Pages,
    lists: &'a DrawLists,
    path: DrawPath,
}

impl Recorder<'_> {
    fn cover(&mut self, pipeline: &wgpu::RenderPipeline) {
        self.pass.set_pipeline(pipeline);
        self.pass.draw(COVER, 0..1);
    }

    fn mark_entrances(&mut self) {
        let ground = &self.lists.ground;
        if ground.entrances.is_empty() || ground.is_in_entrance {
            return;
        }
        self.pass.set_pipeline(&self.pipelines.terrain_depth);
        ground.runs.iter().for_each(|run| self.draw_patches(run.page, run.screening.clone()));
        self.pass.set_pipeline(&self.pipelines.entrances);
        self.pass.set_stencil_reference(IN_ENTRANCE);
        self.pass.set_vertex_buffer(0, self.tables.buffer(Table::Entrances).slice(..));
        self.pass.draw(0..ground.entrances.len() as u32, 0..1);
    }

    fn draw_terrain(&mut self) {
        self.pass.set_pipeline(&self.pipelines.terrain);
        self.pass.set_stencil_reference(0);
        self.lists.ground.runs.iter().for_each(|run| self.draw_patches(run.page, run.rows.clone()));
    }

    fn draw_patches(&mut self, page: u8, rows: Range<u32>) {
        self.pass.set_bind_group(1, self.pages.binding(Store::Records, page), &[]);
        self.pass.set_bind_group(2, self.pages.binding(Store::Ground, 0), &[]);
        self.pass.draw(PATCH_VERTICES, rows);
    }

    fn draw_runs(&mut self, runs: &[(State, Range<u32>)]) {
        let mut bound = None;
        for (state, rows) in runs {
            self.bind(bound.replace(*state), *state);
            match self.path {
                DrawPath::Indirect => {
                    let offset = u64::from(rows.start) * size_of::<Command>() as u64;
                    self.pass.multi_draw_indexed_indirect(
                        self.tables.buffer(Table::Commands),
                        offset,
                        rows.len() as u32,
                    );
                }
                DrawPath::Plain => {
                    for draw in &self.lists.commands.sorted[rows.start as usize..rows.end as usize] {
                        let indices = draw.first_index..draw.first_index + draw.index_count;
                        let instances = draw.first_instance..draw.first_instance + draw.instance_count;
                        self.pass.draw_indexed(indices, draw.base_vertex, instances);
                    }
                }
            }
        }
    }

    fn bind(&mut self, bound: Option<State>, state: State) {
        let Self { pass, pipelines, pages, .. } = self;
        if bound.is_none_or(|bound| bound.pass != state.pass) {
            let (pipeline, reference) = match state.pass {
                Pass::Sky => (&pipelines.sky, 0),
                Pass::OwnShells => (&pipelines.shells, ON_SHELL),
                Pass::EnteredShells => (&pipelines.shells, ON_SHELL | IN_ENTRANCE),
                Pass::Opaque => (&pipelines.opaque, 0),
                Pass::Clipped => (&pipelines.clipped, 0),
                Pass::Blended => (&pipelines.blended, 0),
            };
            pass.set_pipeline(pipeline);
            pass.set_stencil_reference(reference);
        }
        if bound.is_none_or(|bound| bound.geometry != state.geometry) {
            let buffer = pages.buffer(Store::Geometry, state.geometry);
            pass.set_vertex_buffer(0, buffer.slice(..));
            pass.set_index_buffer(buffer.slice(..), wgpu::IndexFormat::Uint32);
        }
        // wgpu itself drops a group that is bound already.
        pass.set_bind_group(1, pages.binding(Store::Records, state.records), &[]);
        pass.set_bind_group(2, pages.binding(state.textures.0, state.textures.1), &[]);
    }
}
