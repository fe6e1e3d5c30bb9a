//! What a finished frame can tell.

use std::fmt::Write as _;
use std::time::Duration;

use super::jobs::{JobSpan, Jobs};
use crate::protocol::{Edges, Placement};

/// A finished frame.
#[derive(Clone, Copy)]
pub struct FrameReport<'a> {
    pub(super) jobs: &'a Jobs,
    pub(super) spans: &'a [JobSpan],
}

impl<'a> FrameReport<'a> {
    /// The spans, in declaration order. Empty unless [`record_spans`](crate::Executor::record_spans) is on.
    pub fn spans(&self) -> &'a [JobSpan] {
        self.spans
    }

    /// The chain of dependent jobs that took longest, first to last: more threads cannot make the frame shorter than
    /// this. A chunked job counts with its longest span. It allocates, so ask only about frames of interest.
    pub fn critical_path(&self) -> Vec<JobSpan> {
        let (edges, jobs) = (self.edges(), self.jobs.len());
        let length = |span: &JobSpan| span.end - span.start;
        let mut longest = vec![None; jobs as usize];
        for spans in self.spans.chunk_by(|a, b| a.job == b.job) {
            longest[spans[0].job as usize] = spans.iter().copied().max_by_key(length);
        }
        // For each job, the time of the longest chain that starts with it, and the next job of that chain.
        let mut chains = vec![(Duration::ZERO, None); jobs as usize];
        for job in (0..jobs).rev() {
            let next = edges.successors(job).max_by_key(|&next| chains[next as usize].0);
            let rest = next.map_or(Duration::ZERO, |next| chains[next as usize].0);
            chains[job as usize] = (longest[job as usize].as_ref().map_or(Duration::ZERO, length) + rest, next);
        }
        let first = (0..jobs).rev().max_by_key(|&job| chains[job as usize].0);
        std::iter::successors(first, |&job| chains[job as usize].1).filter_map(|job| longest[job as usize]).collect()
    }

    /// The graph in Graphviz's DOT language. Jobs of a lane have its name and colour, jobs pinned to the caller a
    /// double border, and chunked jobs a stacked shape.
    pub fn dot(&self) -> String {
        let escape = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
        let edges = self.edges();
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
                let _ = writeln!(dot, "  {job} -> {successor};");
            }
        }
        dot + "}\n"
    }

    fn edges(&self) -> Edges {
        let mut edges = Edges::default();
        edges.link(&self.jobs.declarations, 0);
        edges
    }
}
