//! The results of the draw lists' jobs, gathered for the jobs that copy and encode them.

use std::hash::Hasher;
use std::ops::Range;

use bytemuck::Zeroable;
use landfall_jobs::{Read, Resource, read};
use landfall_world::Batches;

use super::batch::{Batch, InstanceBatch};
use super::bins::Bins;
use super::draws::MergedDraws;
use super::instance::{Instance, PosedMeshRecord};
use super::lights::{Lights, LightsUniform};
use super::posed::{self, PosedBatch, PosedPlan};
use super::setup::DrawSetup;
use super::shells::ShellList;
use super::terrain::TerrainList;
use crate::residency::TableRows;

/// So many instances fit well within the nearest cache.
const GATHERED_ROWS: usize = 1024;

/// The resources that hold the finished lists, in the graph that makes them.
pub struct DeclaredLists<'graph> {
    pub(super) setup: Resource<'graph, DrawSetup>,
    pub(super) lights: Resource<'graph, Lights>,
    pub(super) terrain: Resource<'graph, TerrainList>,
    pub(super) shells: Resource<'graph, ShellList>,
    pub(super) draws: Resource<'graph, MergedDraws>,
    pub(super) posed_plan: Resource<'graph, PosedPlan>,
    pub(super) posed: (Resource<'graph, Bins>, Resource<'graph, Batches<PosedBatch>>),
    pub(super) parts: (Resource<'graph, Bins>, Resource<'graph, Batches<InstanceBatch>>),
}

/// Those fields as a job declares them, and as it is lent them.
type Reads<'g> = (
    Read<'g, DrawSetup>,
    Read<'g, Lights>,
    Read<'g, TerrainList>,
    Read<'g, ShellList>,
    Read<'g, MergedDraws>,
    Read<'g, PosedPlan>,
    (Read<'g, Bins>, Read<'g, Batches<PosedBatch>>),
    (Read<'g, Bins>, Read<'g, Batches<InstanceBatch>>),
);
type Lent<'a> = (
    &'a DrawSetup,
    &'a Lights,
    &'a TerrainList,
    &'a ShellList,
    &'a MergedDraws,
    &'a PosedPlan,
    (&'a Bins, &'a Batches<PosedBatch>),
    (&'a Bins, &'a Batches<InstanceBatch>),
);

impl<'graph> DeclaredLists<'graph> {
    /// The access of a job that reads the lists. It makes a [`FinishedLists`] from what it is lent.
    pub fn reads(&self) -> Reads<'graph> {
        let Self { setup, lights, terrain, shells, draws, posed_plan, posed, parts } = *self;
        let (posed, parts) = ((read(posed.0), read(posed.1)), (read(parts.0), read(parts.1)));
        (read(setup), read(lights), read(terrain), read(shells), read(draws), read(posed_plan), posed, parts)
    }
}

/// A frame's tables, ready to be copied to the GPU and drawn.
pub struct FinishedLists<'a> {
    pub(crate) setup: &'a DrawSetup,
    pub(crate) lights: &'a LightsUniform,
    pub(crate) terrain: &'a TerrainList,
    pub(crate) draws: &'a MergedDraws,
    shells: &'a ShellList,
    posed: (&'a Bins, &'a [PosedBatch]),
    parts: (&'a Bins, &'a [InstanceBatch]),
    /// The rows that all that moves would fill if it were in view.
    pub(crate) posed_rows: TableRows,
}

impl<'a> From<Lent<'a>> for FinishedLists<'a> {
    fn from((setup, lights, terrain, shells, draws, plan, posed, parts): Lent<'a>) -> Self {
        let (posed, parts) = ((posed.0, &posed.1[..]), (parts.0, &parts.1[..]));
        Self { setup, lights: &lights.uniform, terrain, draws, shells, posed, parts, posed_rows: plan.rows }
    }
}

impl<'a> FinishedLists<'a> {
    /// Hashes what is drawn, and where.
    pub fn hash_state(&self, state: &mut impl Hasher) {
        self.visit_instances(0..self.instance_count(), |piece| state.write(bytemuck::cast_slice(piece)));
        self.posed_meshes().for_each(|(_, piece)| state.write(bytemuck::cast_slice(piece)));
        state.write(bytemuck::cast_slice(&self.terrain.patches));
        state.write(bytemuck::cast_slice(&self.draws.args));
    }

    /// The length of the table of instances, which has the shells, then the posed meshes, then the parts.
    pub(crate) fn instance_count(&self) -> u32 {
        self.shells.instances.len() as u32 + self.posed.0.rows() + self.parts.0.rows()
    }

    /// Calls `visit` with the instances at `rows` of that table, in order and many at a time.
    pub(crate) fn visit_instances(&self, rows: Range<u32>, mut visit: impl FnMut(&[Instance])) {
        let (shells, first_posed) = (&self.shells.instances, self.shells.instances.len() as u32);
        let counted_from = |first: u32| rows.start.saturating_sub(first)..rows.end.saturating_sub(first);
        visit(&shells[rows.start.min(first_posed) as usize..rows.end.min(first_posed) as usize]);
        visit_rows(self.posed, counted_from(first_posed), &mut visit);
        visit_rows(self.parts, counted_from(first_posed + self.posed.0.rows()), &mut visit);
    }

    /// The table of posed meshes, as pieces with the row at which each starts. No instance refers to the rows between.
    pub(crate) fn posed_meshes(&self) -> impl Iterator<Item = (usize, &'a [PosedMeshRecord])> {
        let batches = self.posed.1.iter().enumerate();
        let batches = batches.map(|(number, batch)| (posed::first_row(number), &batch.records[..]));
        [(0, &self.shells.sky[..])].into_iter().chain(batches)
    }
}

/// Visits those of `rows` that `bins` has. Short runs are gathered first, since mapped memory is slow to write in bits.
fn visit_rows((bins, batches): (&Bins, &[impl Batch]), rows: Range<u32>, visit: &mut impl FnMut(&[Instance])) {
    let (end, mut buffer) = (rows.end.min(bins.rows()), [Instance::zeroed(); GATHERED_ROWS]);
    for first in (rows.start..end).step_by(GATHERED_ROWS) {
        let gathered = &mut buffer[..GATHERED_ROWS.min((end - first) as usize)];
        bins.read(batches, first, gathered);
        visit(gathered);
    }
}
