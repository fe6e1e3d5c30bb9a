//! Collects a run's frame records and its result from what the engine shows after each frame.

use super::{memory, portals::PortalLog};
use crate::{
    cli::{ClockChoice, GpuChoice, SchedulerChoice, word_for},
    files::WorldFiles,
    report::{
        CacheCounts, ChatLine, Checkpoint, Counter, Environment, LaneTotal, ListedObject, LiveCounts, Memory,
        PortalOutcome, RECORDED_COUNTERS, RunResult, frame_events, schema,
    },
};
use glam::UVec2;
use landfall_host::Connection;
use landfall_measure::{Ending, FrameRecord, GpuTimes, Name, Names, Row, Schema, microseconds, peak_resident_bytes};
use landfall_profiles::Profile;
use landfall_runtime::{Engine, EngineView};
use landfall_stream::lanes;
use landfall_world::LiveObject;
use std::{collections::BTreeMap, time::Duration};
use xxhash_rust::xxh3::xxh3_64;

/// What is played, and how.
pub(super) struct RunSubject<'a> {
    pub name: &'a str,
    /// The same for two runs that were asked for the same work.
    pub work_hash: u64,
    pub files: &'a WorldFiles,
    pub profile: &'a Profile,
    pub size: UVec2,
    pub clock: ClockChoice,
    pub scheduler: SchedulerChoice,
    pub gpu: GpuChoice,
}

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
    /// Those of the engines that have been closed.
    earlier_frames: u64,
    is_replay: bool,
}

impl Collector {
    pub fn new(subject: RunSubject, engine: EngineView, startup: Duration) -> Self {
        let lane = |lane: landfall_jobs::Lane| LaneTotal {
            name: lane.name().to_owned(),
            color: format!("{:06X}", lane.color()),
            ..LaneTotal::default()
        };
        let result = RunResult {
            route: subject.name.to_owned(),
            route_hash: format!("{:016X}", subject.work_hash),
            environment: Environment::new(subject.files, engine, subject.size.into()),
            clock: subject.clock,
            scheduler: subject.scheduler,
            gpu: match subject.gpu {
                GpuChoice::None => word_for(subject.gpu),
                GpuChoice::Auto => engine.adapter_name(),
            },
            workers: engine.workers(),
            startup_ms: startup.as_micros() as f32 / 1e3,
            lanes: lanes::ALL.map(lane).into(),
            memory: Memory { startup_resident_bytes: peak_resident_bytes(), ..Memory::default() },
            ..RunResult::default()
        };
        let (names, frame, phase, place, requested_portals, portals) = Default::default();
        Self {
            schema: schema(subject.profile),
            earlier_frames: 0,
            is_replay: false,
            result,
            names,
            frame,
            phase,
            place,
            requested_portals,
            portals,
        }
    }

    /// For a replay, which adds the recorded times to each frame's counters, and measures from `first_frame` on.
    pub fn expect_recording(&mut self, first_frame: u64) {
        self.is_replay = true;
        self.schema.first_frame = first_frame as usize;
        self.schema.counters.extend(RECORDED_COUNTERS.map(str::to_owned));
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
    pub fn frame(&mut self, engine: EngineView, allocated: u64) -> &mut FrameRecord {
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
    pub fn checkpoint(&mut self, name: &str, lists_objects: bool, engine: EngineView, vitals: [u32; 3]) {
        let (resident, stats) = (engine.resident(), *engine.stats());
        let live = engine.live_counts();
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
            vitals,
            live: LiveCounts { objects: live.objects, animated: live.animated, drawn: live.drawn },
            live_objects: lists_objects.then(|| engine.live_objects().into_iter().map(listed).collect()),
        });
    }

    pub fn record_chat(&mut self, host: &Connection) {
        let lines = host.chat().iter();
        self.result.chat =
            lines.map(|line| ChatLine { speaker: line.speaker.to_string(), text: line.text.to_string() }).collect();
    }

    /// Closes an engine, to learn what it leaks. The run may go on with another.
    pub fn close_engine(&mut self, engine: Engine) {
        let view = engine.view();
        let mut portals = std::mem::take(&mut self.portals).finish(view);
        for (number, portal) in portals.iter_mut().enumerate() {
            portal.frame += self.earlier_frames;
            // A recording may end at any moment, but a route waits for its last portal unless it has to give up.
            if portal.outcome == PortalOutcome::Unfinished && !self.is_replay {
                portal.outcome = PortalOutcome::Failed;
            }
            if let Some(&to) = self.requested_portals.get(&number) {
                portal.to = self.names[to].to_owned();
            }
        }
        let (result, hash) = (&mut self.result, view.state_hash().expect("a run is audited"));
        result.state_hash = format!("{:016X}", xxh3_64(&[result.state_hash.as_bytes(), &hash.to_le_bytes()].concat()));
        result.portals.extend(portals);
        result.faults_injected += view.streaming().faults_injected();
        result.violations.extend_from_slice(view.violations().expect("a run is audited"));
        result.memory.peak_resident_bytes = peak_resident_bytes();
        self.earlier_frames += view.stats().frames;
        self.requested_portals.clear();
        result.leaks.extend(engine.close());
    }

    /// Closes the last engine.
    pub fn finish(mut self, engine: Engine, cache: landfall_archive::CacheCounts) -> Ending<RunResult> {
        self.close_engine(engine);
        self.result.cache = CacheCounts { hits: cache.hits, misses: cache.misses, rebuilt: cache.rebuilt };
        Ending { schema: self.schema, names: self.names, outcome: self.result }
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
