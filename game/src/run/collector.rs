//! Collects a run's frame records and its result from what the engine shows after each frame.

use super::{memory, plan::Plan, portals::PortalLog};
use crate::{
    cli::{GpuChoice, word_for},
    report::{
        CacheCounts, ChatLine, Checkpoint, Counter, Environment, LaneTotal, ListedObject, LiveCounts, Memory,
        RunResult, frame_events, schema,
    },
};
use landfall_host::{Connection, Vitals};
use landfall_measure::{Ending, FrameRecord, GpuTimes, Name, Names, Row, Schema, microseconds, peak_resident_bytes};
use landfall_runtime::{Engine, EngineView};
use landfall_stream::lanes;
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
    portals: PortalLog,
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
            memory: Memory { startup_resident_bytes: peak_resident_bytes(), ..Memory::default() },
            ..RunResult::default()
        };
        let (names, frame, phase, place, requested_portals, portals) = Default::default();
        Self { schema: schema(&plan.profile), result, names, frame, phase, place, requested_portals, portals }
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
        memory::follow_peaks(&mut self.result.memory, engine);
        if stats.is_settled {
            let allocations = &mut self.result.allocations;
            allocations.settled_frames += 1;
            allocations.settled_max = allocations.settled_max.max(allocated);
        }
        self.portals.frame(engine);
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
        frame.counters.splice(.., Counter::ALL.map(|counter| counter.sample(engine)));
        frame.gpu = engine
            .gpu_times()
            .map(|gpu| GpuTimes { frames_ago: gpu.frames_ago, pass_us: gpu.passes.map(microseconds).into() });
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
        let mut portals = self.portals.finish(view);
        for (number, portal) in portals.iter_mut().enumerate() {
            if let Some(&to) = self.requested_portals.get(&number) {
                portal.to = self.names[to].to_owned();
            }
        }
        let outcome = RunResult {
            state_hash: format!("{:016X}", view.state_hash().expect("a run is audited")),
            portals,
            cache: CacheCounts { hits: cache.hits, misses: cache.misses, rebuilt: cache.rebuilt },
            faults_injected: view.streaming().faults_injected(),
            memory: Memory { peak_resident_bytes: peak_resident_bytes(), ..self.result.memory },
            violations: view.violations().expect("a run is audited").to_vec(),
            leaks: engine.close(),
            ..self.result
        };
        Ending { schema: self.schema, names: self.names, outcome }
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
