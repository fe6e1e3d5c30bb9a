//! What a finished frame can tell.

use std::fmt::Write as _;
use std::time::Duration;

use super::jobs::{JobSpan, Jobs};
use super::sharing::Parallelism;
use crate::clock::nanoseconds;
use crate::protocol::{Declaration, Edges, Kind, Placement};

/// A finished frame. It has no spans and no times unless [`record_spans`](crate::Executor::record_spans) is on.
#[derive(Clone, Copy)]
pub struct FrameReport<'a> {
    pub(super) jobs: &'a Jobs,
    pub(super) spans: &'a [JobSpan],
    pub(super) parallelism: Parallelism,
}

impl<'a> FrameReport<'a> {
    /// When and where each job ran, in declaration order.
    pub fn spans(&self) -> &'a [JobSpan] {
        self.spans
    }

    /// The names of its jobs, in declaration order. They are known even when no spans are recorded.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<'a> {
        let jobs = self.jobs;
        (0..jobs.len()).map(move |job| jobs.name(job))
    }

    /// The time in all jobs and chunks, on all threads together.
    pub fn work(&self) -> Duration {
        self.parallelism.work
    }

    /// The length of the [critical path](Self::critical_path): no number of threads could make the frame shorter. So
    /// `work` over `span` is the most threads that the frame can keep busy. Neither allocates, and both are measured with
    /// no workers too.
    pub fn span(&self) -> Duration {
        self.parallelism.span
    }

    /// The chain of dependent jobs that took longest, first to last. A chunked job counts as its longest chunk, and is
    /// represented by the span that has that chunk. It allocates, so ask only about frames of interest.
    pub fn critical_path(&self) -> Vec<JobSpan> {
        let (edges, mut paths) = (self.edges(), Vec::new());
        let mut longest = vec![None; edges.jobs() as usize];
        for spans in self.spans.chunk_by(|a, b| a.job == b.job) {
            longest[spans[0].job as usize] = spans.iter().copied().max_by_key(|span| span.longest_chunk);
        }
        edges.longest_paths(|job| longest[job as usize].map_or(0, |span| nanoseconds(span.longest_chunk)), &mut paths);
        let path = |job: &u32| paths[*job as usize];
        let first = (0..edges.jobs()).rev().max_by_key(path);
        let jobs = std::iter::successors(first, |&job| edges.successors(job).max_by_key(path));
        jobs.filter_map(|job| longest[job as usize]).collect()
    }

    /// The graph in Graphviz's DOT language. An edge is labelled with the resources that cause it, or `after`. Jobs of a
    /// lane have its name and colour, jobs pinned to the caller a double border, and chunked jobs a stacked shape.
    pub fn dot(&self) -> String {
        let (edges, uses) = (self.edges(), Vec::from_iter(self.jobs.declarations.by_job()));
        let resources = self.resource_labels();
        let mut dot = String::from("digraph frame {\n  node [shape=box];\n");
        for job in 0..edges.jobs() {
            let name = escape(self.jobs.name(job));
            let look = match self.jobs.lane(job) {
                Some(lane) => {
                    let (lane, color) = (escape(lane.name()), lane.color());
                    format!(r##"label="{name}\nlane {lane}", style=filled, fillcolor="#{color:06X}""##)
                }
                None => format!(r#"label="{name}""#),
            };
            let shape = match edges.placement(job) {
                Placement::Anywhere => "",
                Placement::Caller => ", peripheries=2",
                Placement::Chunked => ", shape=box3d",
            };
            // Writing to a string cannot fail.
            let _ = writeln!(dot, "  {job} [{look}{shape}];");
            for successor in edges.successors(job) {
                let causes = conflicts(uses[job as usize], uses[successor as usize]);
                let causes = Vec::from_iter(causes.iter().map(|&resource| resources[resource as usize].as_str()));
                let label = if causes.is_empty() { "after".to_owned() } else { causes.join(r"\n") };
                let _ = writeln!(dot, r#"  {job} -> {successor} [label="{label}"];"#);
            }
        }
        dot + "}\n"
    }

    /// Each resource's name without module paths, followed by its number if another has the same name.
    fn resource_labels(&self) -> Vec<String> {
        let resources = 0..self.jobs.declarations.resources;
        let names = Vec::from_iter(resources.map(|resource| without_paths(self.jobs.resource_name(resource))));
        let label = |(number, name): (usize, &String)| match names.iter().filter(|&other| other == name).nth(1) {
            Some(_) => format!("{} #{number}", escape(name)),
            None => escape(name),
        };
        names.iter().enumerate().map(label).collect()
    }

    fn edges(&self) -> Edges {
        let mut edges = Edges::default();
        edges.update(&self.jobs.declarations);
        edges
    }
}

/// The resources that both jobs use, and at least one writes.
fn conflicts(earlier: &[Declaration], later: &[Declaration]) -> Vec<u32> {
    let conflict = |a: Declaration, b: Declaration| {
        let kinds = (a.kind(), b.kind());
        a.number() == b.number() && matches!(kinds, (Kind::Write, Kind::Read | Kind::Write) | (Kind::Read, Kind::Write))
    };
    let conflicting = later.iter().filter(|&&b| earlier.iter().any(|&a| conflict(a, b)));
    let mut resources = Vec::from_iter(conflicting.map(|item| item.number()));
    resources.sort_unstable();
    resources.dedup();
    resources
}

/// Shortens `alloc::vec::Vec<game::Blip>` to `Vec<Blip>`.
fn without_paths(type_name: &str) -> String {
    let is_in_identifier = |character: char| character.is_alphanumeric() || character == '_';
    let mut pieces = Vec::from_iter(type_name.split("::"));
    let last = pieces.pop();
    pieces.into_iter().map(|piece| piece.trim_end_matches(is_in_identifier)).chain(last).collect()
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
