//! The calls that draw the lists within a pass.

use std::ops::Range;

use super::pipelines::{IN_ENTRANCE, IN_EXIT, ON_SHELL, Pipelines};
use super::table_copy::Table;
use super::tables::Tables;
use crate::FinishedLists;
use crate::device::DrawPath;
use crate::lists::{DrawArgs, DrawState, Openings, Pass};
use crate::pages::Pages;
use crate::residency::PageGroup;

/// A block's 64 cells have two triangles each.
const PATCH_VERTICES: Range<u32> = 0..64 * 6;
/// One triangle that covers the screen.
const FULLSCREEN_TRIANGLE: Range<u32> = 0..3;

/// What a frame draws in its shadows and its world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DrawCounts {
    /// Each draw in an indirect call counts, so that it is the same on every adapter.
    pub calls: u32,
    pub triangles: u64,
}

impl DrawCounts {
    fn count(&mut self, vertices: u32, instances: u32) {
        self.calls += 1;
        self.triangles += u64::from(vertices / 3) * u64::from(instances);
    }
}

impl std::ops::AddAssign for DrawCounts {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.triangles += other.triangles;
    }
}

pub(super) struct PassEncoder<'a> {
    pub pass: wgpu::RenderPass<'a>,
    pub tables: &'a Tables,
    pub pipelines: &'a Pipelines,
    pub pages: &'a Pages,
    pub lists: &'a FinishedLists<'a>,
    pub path: DrawPath,
    pub counts: DrawCounts,
}

impl PassEncoder<'_> {
    /// Ends the pass.
    pub fn finish(self) -> DrawCounts {
        self.counts
    }

    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.counts.count(vertices.len() as u32, instances.len() as u32);
        self.pass.draw(vertices, instances);
    }

    pub fn draw_fullscreen(&mut self, pipeline: &wgpu::RenderPipeline) {
        self.pass.set_pipeline(pipeline);
        self.draw(FULLSCREEN_TRIANGLE, 0..1);
    }

    pub fn mark_entrances(&mut self) {
        let terrain = &self.lists.terrain;
        if terrain.entrances.corners.is_empty() || terrain.entrances.is_at_eye {
            return;
        }
        self.pass.set_pipeline(&self.pipelines.terrain_depth);
        terrain.runs.iter().for_each(|run| self.draw_patches(run.page, run.occluders.clone()));
        self.mark(&terrain.entrances, IN_ENTRANCE);
    }

    pub fn mark_exits(&mut self) {
        self.mark(&self.lists.terrain.exits, IN_EXIT);
    }

    fn mark(&mut self, openings: &Openings, bit: u32) {
        if !openings.corners.is_empty() {
            self.pass.set_pipeline(&self.pipelines.openings);
            self.pass.set_stencil_reference(bit);
            self.pass.set_vertex_buffer(0, self.tables.buffer(Table::Openings).slice(..));
            self.draw(openings.corners.clone(), 0..1);
        }
    }

    pub fn draw_terrain(&mut self) {
        self.pass.set_pipeline(&self.pipelines.terrain);
        self.pass.set_stencil_reference(0);
        self.lists.terrain.runs.iter().for_each(|run| self.draw_patches(run.page, run.rows.clone()));
    }

    fn draw_patches(&mut self, page: u16, rows: Range<u32>) {
        self.pass.set_bind_group(1, self.pages.binding(PageGroup::Records, page), &[]);
        self.pass.set_bind_group(2, self.pages.binding(PageGroup::Ground, 0), &[]);
        self.draw(PATCH_VERTICES, rows);
    }

    pub fn draw_runs(&mut self, runs: &[(DrawState, Range<u32>)]) {
        let mut bound = None;
        for (state, rows) in runs {
            self.bind(bound.replace(*state), *state);
            let draws = &self.lists.draws.args[rows.start as usize..rows.end as usize];
            draws.iter().for_each(|draw| self.counts.count(draw.index_count, draw.instance_count));
            match self.path {
                DrawPath::Indirect => {
                    let offset = u64::from(rows.start) * size_of::<DrawArgs>() as u64;
                    self.pass.multi_draw_indexed_indirect(
                        self.tables.buffer(Table::DrawArgs),
                        offset,
                        rows.len() as u32,
                    );
                }
                DrawPath::Plain => {
                    for draw in draws {
                        let indices = draw.first_index..draw.first_index + draw.index_count;
                        let instances = draw.first_instance..draw.first_instance + draw.instance_count;
                        self.pass.draw_indexed(indices, draw.base_vertex, instances);
                    }
                }
            }
        }
    }

    fn bind(&mut self, bound: Option<DrawState>, state: DrawState) {
        let in_exit = if self.lists.terrain.exits.is_at_eye { 0 } else { IN_EXIT };
        let Self { pass, pipelines, pages, .. } = self;
        let image = |state: DrawState| usize::from(state.textures.0 == PageGroup::Indexed);
        if bound.is_none_or(|bound| {
            (bound.pass, bound.is_solid, image(bound)) != (state.pass, state.is_solid, image(state))
        }) {
            let blended = if state.is_solid { &pipelines.blended_solid } else { &pipelines.blended };
            let (pipeline, reference) = match state.pass {
                Pass::CastOpaque => (&pipelines.cast_opaque, 0),
                Pass::CastClipped => (&pipelines.cast_clipped[image(state)], 0),
                Pass::Sky | Pass::Weather => (&pipelines.sky, 0),
                Pass::OwnShells => (&pipelines.shells, ON_SHELL),
                Pass::EnteredShells => (&pipelines.shells, ON_SHELL | IN_ENTRANCE),
                Pass::OpaqueBeyondExits => (&pipelines.opaque[image(state)], in_exit),
                Pass::ClippedBeyondExits => (&pipelines.clipped[image(state)], in_exit),
                Pass::BlendedBeyondExits => (&blended[image(state)], in_exit),
                Pass::Opaque => (&pipelines.opaque[image(state)], 0),
                Pass::Clipped => (&pipelines.clipped[image(state)], 0),
                Pass::Blended => (&blended[image(state)], 0),
            };
            pass.set_pipeline(pipeline);
            pass.set_stencil_reference(reference);
        }
        if bound.is_none_or(|bound| bound.geometry != state.geometry) {
            let buffer = pages.buffer(PageGroup::Geometry, state.geometry);
            pass.set_vertex_buffer(0, buffer.slice(..));
            pass.set_index_buffer(buffer.slice(..), wgpu::IndexFormat::Uint32);
        }
        // wgpu itself drops a group that is bound already.
        pass.set_bind_group(1, pages.binding(PageGroup::Records, state.records), &[]);
        pass.set_bind_group(2, pages.binding(state.textures.0, state.textures.1), &[]);
    }
}
