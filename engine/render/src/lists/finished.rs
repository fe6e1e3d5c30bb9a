//! The results of the draw lists' jobs, gathered for the jobs that copy and encode them.

use std::hash::Hasher;

use landfall_jobs::{Read, Resource, read};
use landfall_world::Batches;

use super::bins::SortedInstances;
use super::draws::MergedDraws;
use super::instance::{Instance, PosedMeshRecord};
use super::lights::{Lights, LightsUniform};
use super::posed::{self, PosedBatch, PosedPlan};
use super::setup::DrawSetup;
use super::shells::ShellList;
use super::terrain::TerrainList;
use crate::residency::TableRows;

/// The resources that hold the finished lists, in the graph that makes them.
pub struct DeclaredLists<'graph> {
    pub(super) setup: Resource<'graph, DrawSetup>,
    pub(super) lights: Resource<'graph, Lights>,
    pub(super) terrain: Resource<'graph, TerrainList>,
    pub(super) shells: Resource<'graph, ShellList>,
    pub(super) draws: Resource<'graph, MergedDraws>,
    pub(super) posed_plan: Resource<'graph, PosedPlan>,
    pub(super) posed_batches: Resource<'graph, Batches<PosedBatch>>,
    pub(super) posed: Resource<'graph, SortedInstances>,
    pub(super) parts: Resource<'graph, SortedInstances>,
}

/// Those fields as a job declares them, and as it is lent them.
type Reads<'g> = (
    Read<'g, DrawSetup>,
    Read<'g, Lights>,
    Read<'g, TerrainList>,
    Read<'g, ShellList>,
    Read<'g, MergedDraws>,
    (Read<'g, PosedPlan>, Read<'g, Batches<PosedBatch>>),
    Read<'g, SortedInstances>,
    Read<'g, SortedInstances>,
);
type Lent<'a> = (
    &'a DrawSetup,
    &'a Lights,
    &'a TerrainList,
    &'a ShellList,
    &'a MergedDraws,
    (&'a PosedPlan, &'a Batches<PosedBatch>),
    &'a SortedInstances,
    &'a SortedInstances,
);

impl<'graph> DeclaredLists<'graph> {
    /// The access of a job that reads the lists. It makes a [`FinishedLists`] from what it is lent.
    pub fn reads(&self) -> Reads<'graph> {
        let Self { setup, lights, terrain, shells, draws, posed_plan, posed_batches, posed, parts } = *self;
        (
            read(setup),
            read(lights),
            read(terrain),
            read(shells),
            read(draws),
            (read(posed_plan), read(posed_batches)),
            read(posed),
            read(parts),
        )
    }
}

/// A frame's tables, ready to be copied to the GPU and drawn.
pub struct FinishedLists<'a> {
    pub(crate) setup: &'a DrawSetup,
    pub(crate) lights: &'a LightsUniform,
    pub(crate) terrain: &'a TerrainList,
    pub(crate) draws: &'a MergedDraws,
    /// The table of instances, in three pieces: shells, posed meshes and parts.
    instances: [&'a [Instance]; 3],
    sky: &'a [PosedMeshRecord],
    posed_batches: &'a [PosedBatch],
    /// The rows that all that moves would fill if it were in view.
    pub(crate) posed_rows: TableRows,
}

impl<'a> From<Lent<'a>> for FinishedLists<'a> {
    fn from((setup, lights, terrain, shells, draws, (plan, posed_batches), posed, parts): Lent<'a>) -> Self {
        let instances: [&[Instance]; 3] = [&shells.instances, posed, parts];
        Self {
            setup,
            lights: &lights.uniform,
            terrain,
            draws,
            instances,
            sky: &shells.sky,
            posed_batches,
            posed_rows: plan.rows,
        }
    }
}

impl<'a> FinishedLists<'a> {
    /// Hashes what is drawn, and where.
    pub fn hash_state(&self, state: &mut impl Hasher) {
        self.instances().for_each(|(_, piece)| state.write(bytemuck::cast_slice(piece)));
        self.posed_meshes().for_each(|(_, piece)| state.write(bytemuck::cast_slice(piece)));
        state.write(bytemuck::cast_slice(&self.terrain.patches));
        state.write(bytemuck::cast_slice(&self.draws.args));
    }

    /// The table of instances, as pieces with the row at which each starts.
    pub(crate) fn instances(&self) -> impl Iterator<Item = (usize, &'a [Instance])> {
        self.instances.into_iter().scan(0, |row, piece| Some((std::mem::replace(row, *row + piece.len()), piece)))
    }

    /// The table of posed meshes, likewise. No instance refers to the rows between the pieces.
    pub(crate) fn posed_meshes(&self) -> impl Iterator<Item = (usize, &'a [PosedMeshRecord])> {
        let batches = self.posed_batches.iter().enumerate();
        [(0, self.sky)].into_iter().chain(batches.map(|(number, batch)| (posed::first_row(number), &batch.records[..])))
    }
}
