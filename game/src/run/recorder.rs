//! Turns what the engine shows after each frame into what a report is made of.

use super::{
    Plan,
    journal::{Ending, Sink},
};
use crate::{
    cli::GpuChoice,
    report::{CacheCounts, Checkpoint, Facts, Frame, LaneWork, Name, Names, Outcome, Portal, Row, microseconds},
};
use clap::ValueEnum;
use landfall_runtime::{Engine, EngineView};
use landfall_stream::{self as stream, lanes};
use std::{collections::BTreeMap, time::Duration};

pub(super) struct Recorder<'a> {
    sink: Sink<'a>,
    facts: Facts,
    names: Names,
    /// Reused, so that recording does not stir the heap between frames.
    frame: Frame,
    phase: Name,
    place: Name,
    /// The route's own words for the portals that it asked for, by their number. The player may walk into others.
    asked: BTreeMap<usize, Name>,
    /// For each portal, the frames that it has been pending.
    portal_frames: Vec<u64>,
}

impl<'a> Recorder<'a> {
    pub fn new(plan: &Plan, engine: EngineView, startup: Duration, sink: Sink<'a>) -> Self {
        let (arguments, budget) = (plan.arguments, plan.profile.budget);
        let lane = |lane: landfall_jobs::Lane| LaneWork {
            name: lane.name().to_owned(),
            color: format!("{:06X}", lane.color()),
            ..LaneWork::default()
        };
        let facts = Facts {
            route: plan.itinerary.route.name.clone(),
            clock: word_for(arguments.clock),
            scheduler: word_for(arguments.scheduler),
            gpu: match arguments.gpu {
                GpuChoice::None => word_for(arguments.gpu),
                GpuChoice::Auto => engine.device().name(),
            },
            workers: engine.workers(),
            budget_us: budget.frame_time.as_micros() as u64,
            ceiling_us: budget.step_ceiling.as_micros() as u64,
            startup_ms: startup.as_micros() as f32 / 1e3,
            lanes: lanes::ALL.map(lane).into(),
            ..Facts::default()
        };
        let (names, frame, phase, place, asked, portal_frames) = Default::default();
        Self { sink, facts, names, frame, phase, place, asked, portal_frames }
    }

    pub fn begin_phase(&mut self, phase: &str) {
        self.phase = self.names.of(phase);
    }

    pub fn expect_portal(&mut self, number: usize, to: &str) {
        self.place = self.names.of(to);
        self.asked.insert(number, self.place);
    }

    /// Where the route last went.
    pub fn place(&self) -> &str {
        &self.names[self.place]
    }

    pub fn frame(&mut self, engine: EngineView, allocated: u64) -> anyhow::Result<()> {
        let stats = engine.stats();
        let uses = lanes::ALL.map(|lane| engine.streaming().lane_use(lane));
        for (total, used) in self.facts.lanes.iter_mut().zip(&uses) {
            total.steps += used.steps;
            total.uploaded_bytes += used.counted[lanes::UPLOADED];
            total.adopted_bytes += used.counted[lanes::ADOPTED];
        }
        if stats.is_settled {
            let allocations = &mut self.facts.allocations;
            allocations.settled_frames += 1;
            allocations.settled_max = allocations.settled_max.max(allocated);
        }
        self.portal_frames.resize(engine.portals().len(), 0);
        if let Some((portal, frames)) = engine.portals().last().zip(self.portal_frames.last_mut()) {
            *frames += u64::from(portal.teleport.outcome == stream::Outcome::Pending);
        }
        let row = Row {
            phase: self.phase,
            place: self.place,
            frame_us: microseconds(stats.frame_time),
            stream_us: microseconds(stats.stream_time),
            lane_us: uses.map(|used| microseconds(used.real)),
            backlog: stats.backlog as u32,
            cpu_kib: (stats.cpu_bytes >> 10) as u32,
            gpu_kib: (stats.gpu_bytes >> 10) as u32,
        };
        self.frame.capture(row, engine.jobs(), engine.streaming().steps(), &mut self.names);
        (self.sink)(&self.frame)
    }

    /// Describes the world as the last frame left it.
    pub fn checkpoint(&mut self, name: &str, engine: &mut Engine) {
        let (census, stats) = (engine.census(), *engine.view().stats());
        self.facts.checkpoints.push(Checkpoint {
            name: name.to_owned(),
            frame: stats.frames - 1,
            cell: census.position.cell.to_string(),
            position: census.position.local.into(),
            near_blocks: census.near_blocks,
            far_blocks: census.far_blocks,
            objects: census.objects,
            drawn: stats.drawn,
            backlog: stats.backlog as u64,
            owners: census.owners.into_iter().map(|(stage, count)| (stage.to_owned(), count)).collect(),
            cpu_bytes: stats.cpu_bytes,
            gpu_bytes: stats.gpu_bytes,
        });
    }

    /// Closes the engine, to learn what it leaks.
    pub fn finish(self, engine: Engine, cache: landfall_archive::CacheCounts, stopped: Option<String>) -> Ending {
        let view = engine.view();
        let facts = Facts {
            state_hash: format!("{:016X}", view.state_hash().expect("a run is audited")),
            portals: view.portals().iter().enumerate().map(|(number, portal)| self.portal(number, portal)).collect(),
            cache: CacheCounts { hits: cache.hits, misses: cache.misses, rebuilt: cache.rebuilt },
            faults_injected: view.streaming().faults_injected(),
            stopped,
            violations: view.violations().expect("a run is audited").to_vec(),
            leaks: engine.close(),
            ..self.facts
        };
        Ending { facts, names: self.names }
    }

    fn portal(&self, number: usize, portal: &landfall_runtime::Portal) -> Portal {
        let teleport = &portal.teleport;
        let (outcome, missing) = match &teleport.outcome {
            stream::Outcome::Revealed => (Outcome::Revealed, Vec::new()),
            stream::Outcome::Superseded => (Outcome::Superseded, Vec::new()),
            stream::Outcome::Failed(missing) => (Outcome::Failed, vec![missing.to_string()]),
            // The run gave up on it.
            stream::Outcome::Pending => {
                let unmet = teleport.readiness.complement();
                (Outcome::Failed, unmet.iter_names().map(|(name, _)| name.to_lowercase()).collect())
            }
        };
        Portal {
            to: self.asked.get(&number).map_or_else(|| teleport.to.to_string(), |&name| self.names[name].to_owned()),
            outcome,
            frame: portal.frame,
            frames: self.portal_frames[number] + 1,
            ready_frames: teleport.ready_frames.into(),
            wait_cue: teleport.wait_cue,
            missing,
        }
    }
}

/// As it is typed on the command line.
fn word_for(choice: impl ValueEnum) -> String {
    choice.to_possible_value().expect("no choice is hidden").get_name().to_owned()
}
