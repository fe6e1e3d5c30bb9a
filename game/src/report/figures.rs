//! The figures of a run that `compare` and the gate set side by side.
//!
//! The virtual clock makes the judged ones the same in every run. Their tolerances let a change move the player very
//! slightly, which can add or remove a step, a frame or an object in view.

use super::result::RunResult;
use landfall_measure::compare::{Figure, Tolerance, Unit};
use std::collections::BTreeMap;

const STEPS: Tolerance = Tolerance::Cost { percent: 5, slack: 20 };
const BYTES: Tolerance = Tolerance::Cost { percent: 5, slack: 256 << 10 };
const FRAMES: Tolerance = Tolerance::Cost { percent: 5, slack: 1 };
const NO_MORE: Tolerance = Tolerance::Cost { percent: 0, slack: 0 };
const NO_FEWER: Tolerance = Tolerance::Content { percent: 0 };
const DRAWN: Tolerance = Tolerance::Content { percent: 2 };
/// Smaller textures or coarser meshes show as less on the GPU.
const DETAIL: Tolerance = Tolerance::Content { percent: 5 };
/// Keeps a build whose frames never settle from passing as one that does not allocate.
const SETTLED: Tolerance = Tolerance::Content { percent: 25 };

/// A table leaves out the kinds of memory that take less than a fiftieth.
const HEADLINE_DIVISOR: u64 = 50;

impl RunResult {
    /// Baselines store them by these names.
    pub fn figures(&self) -> Vec<Figure> {
        let details = self.streaming_figures().chain(self.checkpoint_figures());
        let details = details.map(|figure| Figure { is_headline: false, ..figure });
        let draws = [("draw calls", self.draws.calls), ("triangles", self.draws.triangles)].map(|(name, quantiles)| {
            Figure::new(format!("median frame: {name}"), quantiles.p50 as u64, Unit::Count, Tolerance::Unjudged)
        });
        self.portal_figures().chain(self.memory_figures()).chain(draws).chain(details).collect()
    }

    fn portal_figures(&self) -> impl Iterator<Item = Figure> {
        self.portals.iter().enumerate().map(|(number, portal)| {
            let name = format!("portal {number:02} to {}: ready_frames", portal.to);
            let place = format!("frame {}; it waited for {}", portal.frame, portal.waits_text());
            Figure { place, ..Figure::new(name, portal.ready_frames, Unit::Frames, FRAMES) }
        })
    }

    fn memory_figures(&self) -> impl Iterator<Item = Figure> {
        let (peak, memory) = (self.peak, &self.memory);
        let shown = |name: String, bytes| Figure::new(name, bytes, Unit::Bytes, Tolerance::Unjudged);
        let kinds = [("cpu", &memory.cpu, peak.cpu_bytes), ("gpu", &memory.gpu, peak.gpu_bytes)];
        let kinds = kinds.into_iter().flat_map(move |(side, kinds, all)| {
            kinds.iter().map(move |(kind, &bytes)| Figure {
                is_headline: bytes >= all / HEADLINE_DIVISOR,
                ..shown(format!("{side} memory: {kind}"), bytes)
            })
        });
        [("peak: cpu_bytes", peak.cpu_bytes), ("peak: gpu_bytes", peak.gpu_bytes)]
            .map(|(name, bytes)| Figure::new(name, bytes, Unit::Bytes, BYTES))
            .into_iter()
            .chain(kinds)
            .chain(memory.peak_resident_bytes.map(|bytes| shown("memory: whole process".to_owned(), bytes)))
    }

    fn streaming_figures(&self) -> impl Iterator<Item = Figure> {
        let lanes = self.lanes.iter().flat_map(|lane| {
            [
                ("steps", lane.steps, Unit::Count, STEPS),
                ("uploaded_bytes", lane.uploaded_bytes, Unit::Bytes, BYTES),
                ("adopted_bytes", lane.adopted_bytes, Unit::Bytes, BYTES),
            ]
            .map(|(name, value, unit, limit)| Figure::new(format!("lane {}: {name}", lane.name), value, unit, limit))
        });
        lanes.chain([
            Figure::new("allocations: settled_max", self.allocations.settled_max, Unit::Count, NO_MORE),
            Figure::new("allocations: settled_frames", self.allocations.settled_frames, Unit::Frames, SETTLED),
        ])
    }

    fn checkpoint_figures(&self) -> Vec<Figure> {
        let (mut figures, mut visits) = (Vec::new(), BTreeMap::<&str, u32>::new());
        for point in &self.checkpoints {
            // A route with laps passes each of its checkpoints again.
            let group = match *visits.entry(&point.name).and_modify(|visits| *visits += 1).or_insert(1) {
                1 => format!("checkpoint {}", point.name),
                visit => format!("visit {visit} to checkpoint {}", point.name),
            };
            let mut add = |name: &str, value, unit, tolerance| {
                let place = format!("frame {}, cell {}", point.frame, point.cell);
                figures.push(Figure { place, ..Figure::new(format!("{group}: {name}"), value, unit, tolerance) });
            };
            add("near_blocks", point.near_blocks, Unit::Count, NO_FEWER);
            add("blocks", point.near_blocks.saturating_add(point.far_blocks), Unit::Count, NO_FEWER);
            add("objects", point.objects, Unit::Count, NO_FEWER);
            add("drawn", point.drawn, Unit::Count, DRAWN);
            add("live objects", point.live.objects, Unit::Count, NO_FEWER);
            add("live objects posed", point.live.animated, Unit::Count, DRAWN);
            add("live objects drawn", point.live.drawn, Unit::Count, DRAWN);
            add("gpu_bytes", point.gpu_bytes, Unit::Bytes, DETAIL);
            // While there is a backlog, owners also hold what is retiring.
            for (owner, held) in point.owners.iter().filter(|_| point.backlog == 0) {
                add(&format!("held by {owner}"), *held, Unit::Count, NO_FEWER);
            }
        }
        figures
    }
}
