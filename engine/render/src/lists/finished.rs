//! The results of the draw lists' jobs, gathered for the jobs that copy and encode them.

use landfall_jobs::{Read, Resource, read};
use landfall_world::Batches;

use super::bins::SortedInstances;
use super::draw_list::DrawList;
use super::draws::MergedDraws;
use super::instance::{Instance, PosedMeshRecord};
use super::lights::{Lights, LightsUniform};
use super::posed::{self, PosedBatch};
use super::setup::Setup;
use super::shells::ShellList;
use super::terrain::TerrainList;

type FinishedAccess<'graph> = (
    (
        Read<'graph, Setup>,
        Read<'graph, Lights>,
        Read<'graph, TerrainList>,
        Read<'graph, ShellList>,
        Read<'graph, MergedDraws>,
    ),
    (Read<'graph, Batches<PosedBatch>>, Read<'graph, SortedInstances>, Read<'graph, DrawList>),
    (Read<'graph, SortedInstances>, Read<'graph, DrawList>),
);

/// The resources that hold the finished lists, in the graph that makes them.
pub struct DeclaredLists<'graph> {
    pub(super) setup: Resource<'graph, Setup>,
    pub(super) lights: Resource<'graph, Lights>,
    pub(super) terrain: Resource<'graph, TerrainList>,
    pub(super) shells: Resource<'graph, ShellList>,
    pub(super) merged: Resource<'graph, MergedDraws>,
    pub(super) posed_batches: Resource<'graph, Batches<PosedBatch>>,
    pub(super) posed_instances: Resource<'graph, SortedInstances>,
    pub(super) posed_draws: Resource<'graph, DrawList>,
    pub(super) part_instances: Resource<'graph, SortedInstances>,
    pub(super) part_draws: Resource<'graph, DrawList>,
}

impl<'graph> DeclaredLists<'graph> {
    /// The access of a job that reads the lists. It makes a [`FinishedLists`] from what it is lent.
    pub fn reads(&self) -> FinishedAccess<'graph> {
        (
            (read(self.setup), read(self.lights), read(self.terrain), read(self.shells), read(self.merged)),
            (read(self.posed_batches), read(self.posed_instances), read(self.posed_draws)),
            (read(self.part_instances), read(self.part_draws)),
        )
    }
}

/// What a job is lent for a [`FinishedAccess`].
type Lent<'a> = (
    (&'a Setup, &'a Lights, &'a TerrainList, &'a ShellList, &'a MergedDraws),
    (&'a Batches<PosedBatch>, &'a SortedInstances, &'a DrawList),
    (&'a SortedInstances, &'a DrawList),
);

/// A frame's tables, ready to be copied to the GPU and drawn.
pub struct FinishedLists<'a> {
    pub(crate) setup: &'a Setup,
    pub(crate) lights: &'a LightsUniform,
    pub(crate) terrain: &'a TerrainList,
    pub(crate) draws: &'a MergedDraws,
    /// The table of instances, in the order that [`MergedDraws::merge`] counts on.
    instances: [&'a [Instance]; 5],
    sky: &'a [PosedMeshRecord],
    posed_batches: &'a [PosedBatch],
}

impl<'a> From<Lent<'a>> for FinishedLists<'a> {
    fn from(lent: Lent<'a>) -> Self {
        let ((setup, lights, terrain, shells, draws), (posed_batches, posed, posed_draws), (parts, part_draws)) = lent;
        let instances: [&[Instance]; 5] =
            [&shells.list.singles, posed, &posed_draws.singles, parts, &part_draws.singles];
        Self { setup, lights: &lights.uniform, terrain, draws, instances, sky: &shells.sky, posed_batches }
    }
}

impl<'a> FinishedLists<'a> {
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
