//! Collects a run's frame records and its result from what the engine shows after each frame.

use super::plan::Plan;
use crate::{
    cli::{GpuChoice, word_for},
    report::{
        CacheCounts, ChatLine, Checkpoint, Counter, Environment, LaneTotal, ListedObject, LiveCounts, Memory, Portal,
        PortalOutcome, RunResult, frame_events, schema,
    },
};
use landfall_host::{Connection, Vitals};
use landfall_measure::{Ending, FrameRecord, Name, Names, Row, Schema, microseconds, peak_resident_bytes};
use landfall_runtime::{Engine, EngineView};
use landfall_stream::{self as stream, lanes};
use landfall_world::LiveObject;
use std::{collections::BTreeMap, time::Duration};
use xxhash_rust::xxh3::xxh3_64;

pub(super) struct Collector {
    schema: Schema,
    pub result: RunResult,
    names: Names,
    /// Reused, so that measuring does not allocate between frames.
    frame: FrameRecord,
    phase: Name,
    place: Name,
    /// The route's text for each portal that it asked for, by the portal's number. The player may walk into others.
    requested_portals: BTreeMap<usize, Name>,
    /// For each portal, the frames that it has been pending.
    portal_frames: Vec<u64>,
}

impl Collector {
    pub fn new(plan: &Plan, engine: EngineView, startup: Duration) -> Self {
        let arguments = plan.arguments;
        let lane = |lane: landfall_jobs::Lane| LaneTotal {
            name: lane.name().to_owned(),
            color: format!("{:06X}", lane.color()),
            ..LaneTotal::default()
        };
        let result = RunResult {
            route: plan.route.name.clone(),
            route_hash: format!("{:016X}", xxh3_64(plan.route.canonical_steps().as_bytes())),
            environment: Environment::new(&plan.files, engine, [arguments.size.width, arguments.size.height]),
            clock: arguments.clock,
            scheduler: arguments.scheduler,
            gpu: match plan.gpu {
                GpuChoice::None => word_for(plan.gpu),
                GpuChoice::Auto => engine.adapter_name(),
            },
            workers: engine.workers(),
            startup_ms: startup.as_micros() as f32 / 1e3,
            lanes: lanes::ALL.map(lane).into(),
            ..RunResult::default()
        };
        let (names, frame, phase, place, requested_portals, portal_frames) = Default::default();
        Self { schema: schema(&plan.profile), result, names, frame, phase, place, requested_portals, portal_frames }
    }

    pub fn begin_phase(&mut self, phase: &str) {
        self.phase = self.names.intern(phase);
    }

    pub fn expect_portal(&mut self, number: usize, to: &str) {
        self.place = self.names.intern(to);
        self.requested_portals.insert(number, self.place);
    }

    /// Where the route last went.
    pub fn place(&self) -> &str {
        &self.names[self.place]
    }

    /// Makes the record of the frame that has just ended, which allocated so many times.
    pub fn frame(&mut self, engine: EngineView, allocated: u64) -> &FrameRecord {
        let stats = engine.stats();
        let uses = lanes::ALL.map(|lane| engine.streaming().lane_use(lane));
        for (total, used) in self.result.lanes.iter_mut().zip(&uses) {
            total.steps += used.steps;
            total.uploaded_bytes += used.counted[lanes::UPLOADED];
            total.adopted_bytes += used.counted[lanes::ADOPTED];
        }
        let capacity = &mut self.result.memory.peak_gpu_capacity_bytes;
        *capacity = stats.gpu_capacity_bytes.max(*capacity);
        if stats.is_settled {
            let allocations = &mut self.result.allocations;
            allocations.settled_frames += 1;
            allocations.settled_max = allocations.settled_max.max(allocated);
        }
        self.portal_frames.resize(engine.portals().len(), 0);
        if let Some((portal, frames)) = engine.portals().last().zip(self.portal_frames.last_mut()) {
            *frames += u64::from(portal.teleport.outcome == stream::Outcome::Pending);
        }
        let (frame, [work_us, span_us]) =
            (&mut self.frame, [engine.stats().work, engine.stats().span].map(microseconds));
        frame.row = Row {
            phase: self.phase,
            place: self.place,
            frame_us: microseconds(stats.frame_time),
            stream_us: microseconds(stats.stream_time),
            work_us,
            span_us,
            gpu_wait_us: microseconds(engine.gpu_wait()),
        };
        frame.lane_us.splice(.., uses.map(|used| microseconds(used.real)));
        frame.counters.splice(.., Counter::ALL.map(|counter| counter.sample(stats)));
        frame.set_events(frame_events(engine, &engine.jobs().critical_path()), &mut self.names);
        frame
    }

    /// Describes the world as the last frame left it.
    pub fn checkpoint(&mut self, name: &str, lists_objects: bool, engine: &mut Engine, host: &Connection) {
        let Vitals { health, stamina, mana } = host.vitals();
        let (resident, stats) = (engine.view().resident(), *engine.view().stats());
        let live = engine.view().live_counts();
        self.result.checkpoints.push(Checkpoint {
            name: name.to_owned(),
            frame: stats.frames - 1,
            cell: resident.position.cell.to_string(),
            position: resident.position.local.into(),
            near_blocks: resident.near_blocks,
            far_blocks: resident.far_blocks,
            objects: resident.objects,
            drawn: stats.drawn,
            backlog: stats.backlog as u64,
            owners: resident.owners.into_iter().map(|(stage, count)| (stage.to_owned(), count)).collect(),
            cpu_bytes: stats.cpu_bytes,
            gpu_bytes: stats.gpu_bytes,
            vitals: [health.now, stamina.now, mana.now],
            live: LiveCounts { objects: live.objects, animated: live.animated, drawn: live.drawn },
            live_objects: lists_objects.then(|| engine.view().live_objects().into_iter().map(listed).collect()),
        });
    }

    pub fn record_chat(&mut self, host: &Connection) {
        let lines = host.chat().iter();
        self.result.chat =
            lines.map(|line| ChatLine { speaker: line.speaker.to_string(), text: line.text.to_string() }).collect();
    }

    /// Closes the engine, to learn what it leaks.
    pub fn finish(self, engine: Engine, cache: landfall_archive::CacheCounts) -> Ending<RunResult> {
        let view = engine.view();
        let outcome = RunResult {
            state_hash: format!("{:016X}", view.state_hash().expect("a run is audited")),
            portals: view.portals().iter().enumerate().map(|(number, portal)| self.portal(number, portal)).collect(),
            cache: CacheCounts { hits: cache.hits, misses: cache.misses, rebuilt: cache.rebuilt },
            faults_injected: view.streaming().faults_injected(),
            memory: Memory { peak_resident_bytes: peak_resident_bytes(), ..self.result.memory },
            violations: view.violations().expect("a run is audited").to_vec(),
            leaks: engine.close(),
            ..self.result
        };
        Ending { schema: self.schema, names: self.names, outcome }
    }

    fn portal(&self, number: usize, portal: &landfall_runtime::TeleportRecord) -> Portal {
        let teleport = &portal.teleport;
        let (outcome, missing) = match &teleport.outcome {
            stream::Outcome::Revealed => (PortalOutcome::Revealed, Vec::new()),
            stream::Outcome::Superseded => (PortalOutcome::Superseded, Vec::new()),
            stream::Outcome::Failed(missing) => (PortalOutcome::Failed, vec![missing.to_string()]),
            // The run ended first.
            stream::Outcome::Pending => {
                let unmet = teleport.readiness.complement();
                (PortalOutcome::Failed, unmet.iter_names().map(|(name, _)| name.to_lowercase()).collect())
            }
        };
        Portal {
            to: self
                .requested_portals
                .get(&number)
                .map_or_else(|| teleport.to.to_string(), |&name| self.names[name].to_owned()),
            outcome,
            frame: portal.frame,
            frames: self.portal_frames[number] + 1,
            ready_frames: teleport.ready_frames.into(),
            wait_cue: teleport.wait_cue,
            missing,
        }
    }
}

fn listed(object: LiveObject) -> ListedObject {
    ListedObject {
        id: object.id.to_string(),
        name: object.name.to_string(),
        setup: object.model.to_string(),
        cell: object.position.cell.to_string(),
        position: object.position.local.into(),
        holder: object.holder.map(|holder| holder.to_string()),
    }
}
