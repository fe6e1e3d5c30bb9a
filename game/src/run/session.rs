//! One pass over a route: each step becomes frames of the engine.

use super::{
    collector::{Collector, RunSubject},
    engine::{EngineChoices, open_device},
    plan::{Plan, Start},
    results::Sink,
};
use crate::{
    cli::ClockChoice,
    connect,
    error::{Error, Result},
    heap,
    output::{OutputSet, write_png},
    recording::{self, Note},
    report::{Network, RunResult},
    slowdowns, stop,
    tracy::{self, TracyListener},
};
use glam::UVec2;
use landfall_host::{Command, Connection, Crowd, PacketCounts, ServerControl, Vitals};
use landfall_jobs::{FRAME_TIME, telemetry};
use landfall_measure::Ending;
use landfall_profiles::{CrowdStep, NamedPlace, Seconds, Step, limits::ROUTE_FRAMES_MAX};
use landfall_runtime::{Driver, Engine, EngineView, Intent, Recording, Settings};
use landfall_space::{Heading, Place};
use landfall_stream::{
    Outcome, Teleport,
    kinds::{self, Subject},
};
use landfall_world::{Aim, Controls, Gait};
use std::{
    thread,
    time::{Duration, Instant},
};
use xxhash_rust::xxh3::xxh3_64;

/// A wait gives up after this long without a step that succeeded. That is many times the longest back-off or build.
const STALL_MAX: Duration = Duration::from_secs(60);
/// A server does not answer `@teleloc` from an account that may not use it.
const TELEPORT_WAIT: Duration = Duration::from_secs(15);

/// Plays the route once. It adds the shots and the frame's graph to `outputs`, and without those takes no shots.
pub(super) fn play<'a>(
    plan: &'a Plan,
    outputs: Option<&'a mut OutputSet>,
    sink: Sink<'a>,
) -> Result<Ending<RunResult>> {
    let tracy = plan.arguments.engine.tracy.then(tracy::listen).transpose()?;
    let started = Instant::now();
    let size = UVec2::new(plan.arguments.size.width, plan.arguments.size.height);
    let settings = Settings::new(size, plan.profile.radii);
    let Plan { arguments, route, files, profile, .. } = plan;
    let recording =
        arguments.engine.record.as_deref().map(|path| recording::start_in_named_file(path, &route.name, files));
    let recording = recording.transpose()?;
    let choices = EngineChoices {
        profile: *profile,
        clock: arguments.clock.into(),
        mode: arguments.scheduler.into(),
        fault_seed: arguments.faults,
        workers: arguments.engine.workers,
        slow: &arguments.engine.slow,
        recording: recording.as_ref(),
    };
    let engine = choices.start(open_device(plan.gpu)?, plan.source.clone(), &settings)?;
    let (name, work_hash) = (&route.name, xxh3_64(route.canonical_steps().as_bytes()));
    let (clock, scheduler) = (arguments.clock, arguments.scheduler);
    let subject = RunSubject { name, work_hash, files, profile, size, clock, scheduler, gpu: plan.gpu };
    let collector = Collector::new(subject, engine.view(), started.elapsed());
    tracy.map(TracyListener::await_viewer).transpose()?;

    let (host, server) = start_host(plan)?;
    let driver = Driver::new(plan.arguments.clock.into(), host);
    let mut session = RouteRunner {
        plan,
        engine,
        driver,
        server,
        settings,
        collector,
        sink,
        outputs,
        next_frame: Instant::now(),
        chat_read: 0,
    };
    let played = session.play_route();
    if let Some(server) = &session.server {
        connect::leave(server);
        let PacketCounts { sent, received, resent, requested, dropped, .. } = server.status().packets;
        session.collector.result.network = Some(Network { sent, received, resent, requested, dropped });
    }
    match played {
        Ok(()) => {}
        Err(RunEnd::Route(cause)) => session.collector.result.stopped = Some(cause),
        Err(RunEnd::Requested) => {
            let frames = session.engine.view().stats().frames;
            session.collector.result.set_interrupted(format_args!("after {frames} frames"));
        }
        Err(RunEnd::Error(error)) => return Err(error),
    }
    session.collector.record_chat(session.driver.connection());
    let RouteRunner { engine, collector, outputs, .. } = session;
    if let Some(outputs) = outputs.filter(|_| plan.arguments.out.is_some()) {
        outputs.add("graph.dot", |file| file.write_all(engine.view().jobs().dot().as_bytes()));
    }
    let mut ending = collector.finish(engine, plan.source.counts());
    if let Some(Err(error)) = recording.map(Recording::finish) {
        ending.outcome.stopped.get_or_insert(format!("the recording is incomplete: {error}"));
    }
    telemetry::linger();
    Ok(ending)
}

/// With a server, returns once the character is in the world.
fn start_host(plan: &Plan) -> Result<(Connection, Option<ServerControl>)> {
    match &plan.start {
        Start::Offline(at) => Ok((Connection::new(plan.files.local_host(at.place, &plan.source)), None)),
        Start::Server(login) => {
            let choice = plan.arguments.server.choice().unwrap_or_default();
            let (host, server) = connect::start(login, Some(choice), &plan.files, plan.source.clone());
            connect::await_entry(&server)?;
            Ok((host, Some(server)))
        }
    }
}

enum RunEnd {
    /// The route cannot go on, which its report will say.
    Route(String),
    /// By a signal, or by the process that started this replay.
    Requested,
    /// There can be no report.
    Error(Error),
}

impl From<anyhow::Error> for RunEnd {
    fn from(error: anyhow::Error) -> Self {
        Self::Error(error.into())
    }
}

type Played = std::result::Result<(), RunEnd>;

struct RouteRunner<'a> {
    plan: &'a Plan<'a>,
    engine: Engine,
    driver: Driver,
    server: Option<ServerControl>,
    settings: Settings,
    collector: Collector,
    sink: Sink<'a>,
    outputs: Option<&'a mut OutputSet>,
    /// When the real clock lets the next frame begin.
    next_frame: Instant,
    /// How many lines of chat `await` steps have read.
    chat_read: u64,
}

impl RouteRunner<'_> {
    fn play_route(&mut self) -> Played {
        let route = &self.plan.route;
        self.begin_phase("login");
        if let Start::Offline(at) = &self.plan.start {
            self.expect_portal(&at.name);
        }
        self.wait("the host", |engine| !engine.portals().is_empty())?;
        self.await_outcome()?;
        for step in (0..route.laps).flat_map(|_| &route.steps) {
            self.begin_phase(step.verb());
            self.play_step(step)?;
        }
        self.await_outcome()
    }

    fn play_step(&mut self, step: &Step) -> Played {
        let mut controls = Controls::default();
        match step {
            Step::Teleport { to, wait } => {
                self.teleport(self.plan.place(to))?;
                if *wait { self.await_outcome() } else { Ok(()) }
            }
            // Work that the step before has caused shows as a backlog only after a frame has run.
            Step::Settle {} => {
                self.frame(Intent::default()).and_then(|()| self.wait("settling", |engine| engine.has_caught_up()))
            }
            Step::Checkpoint { name, list } => {
                let Vitals { health, stamina, mana } = self.driver.connection().vitals();
                let vitals = [health.now, stamina.now, mana.now];
                self.collector.checkpoint(name, *list, self.engine.view(), vitals);
                Note::Checkpoint { name: name.clone(), list: *list, vitals }.add_to(&mut self.engine);
                Ok(())
            }
            Step::Wait { seconds } => self.hold_controls(controls, *seconds),
            Step::Turn { degrees, seconds } => {
                controls.heading = Aim::By(degrees / seconds.frames() as f32);
                self.hold_controls(controls, *seconds)
            }
            Step::Run { heading, seconds } => {
                self.hold_controls(Controls::towards(Heading(*heading), Gait::Run), *seconds)
            }
            Step::Fly { heading, speed, seconds } => {
                self.hold_controls(Controls::towards(Heading(*heading), Gait::Fly(*speed)), *seconds)
            }
            Step::Jump {} => {
                controls.jump = Some(1.0);
                self.frame(Intent { controls, ..Intent::default() })
            }
            Step::Attack {} => self.frame(Intent { attack: true, ..Intent::default() }),
            Step::Quality { to } => {
                self.settings.radii = to.radii();
                Ok(())
            }
            Step::Shot { name } => {
                self.wait("the tunnel to fade", |engine| engine.is_tunnel_gone())?;
                if let Some(outputs) = &mut self.outputs {
                    let picture = self.engine.screenshot().map_err(anyhow::Error::from)?;
                    outputs.add(format!("{name}.png"), |file| write_png(file, &picture));
                }
                Ok(())
            }
            &Step::Crowd(CrowdStep { count, radius, ahead, setup, motions }) => {
                let (model, motions) = (setup.map(|id| id.0), motions.map(|id| id.0));
                self.send(Command::Crowd(Crowd { count, radius, ahead, model, motions }))
            }
            Step::Use { name } => {
                let nearest = self.engine.view().nearest_named(name.trim()).map(|object| object.id);
                let id = nearest.ok_or_else(|| RunEnd::Route(format!("there is nothing named {name:?} to use")))?;
                self.send(Command::Use(id))
            }
            Step::Say { text } => self.send(Command::Say(text.as_str().into())),
            Step::Await { chat, seconds } => self.await_chat(chat, *seconds),
        }
    }

    fn begin_phase(&mut self, verb: &str) {
        self.collector.begin_phase(verb);
        Note::Phase(verb.to_owned()).add_to(&mut self.engine);
    }

    /// The next portal leads to the place that the route calls `to`.
    fn expect_portal(&mut self, to: &str) {
        self.collector.expect_portal(self.engine.view().portals().len(), to);
        Note::Destination(to.to_owned()).add_to(&mut self.engine);
    }

    /// Plays the frame in which the host gets `command`.
    fn send(&mut self, command: Command) -> Played {
        self.driver.send(command);
        self.frame(Intent::default())
    }

    /// Plays until a line that contains `text` has come after the line that the last `await` found.
    fn await_chat(&mut self, text: &str, limit: Seconds) -> Played {
        let deadline = self.engine.view().stats().now + limit.duration();
        loop {
            let (lines, count) = (self.driver.connection().chat(), self.driver.connection().chat_count());
            let first_unread = lines.len().saturating_sub((count - self.chat_read) as usize);
            let mut unread = lines.range(first_unread..);
            let is_found = unread.any(|line| line.text.contains(text));
            self.chat_read = count - unread.len() as u64;
            if is_found {
                return Ok(());
            } else if self.engine.view().stats().now >= deadline {
                return Err(RunEnd::Route(format!("no line of chat had {text:?} within {:?}", limit.duration())));
            }
            self.frame(Intent::default())?;
        }
    }

    /// Asks for a portal, and plays until the host has begun it.
    fn teleport(&mut self, to: &NamedPlace) -> Played {
        let portals_before = self.engine.view().portals().len();
        let has_begun = |engine: EngineView| engine.portals().len() > portals_before;
        self.expect_portal(&to.name);
        if self.server.is_none() {
            self.driver.teleport(to.place);
            return self.wait("the host", has_begun);
        }
        // A server needs to be told the height.
        let height = to.place.height.or_else(|| self.plan.files.ground_height(&to.place));
        self.driver.teleport(Place { height, ..to.place });
        let deadline = self.engine.view().stats().now + TELEPORT_WAIT;
        self.wait("the server", |engine| has_begun(engine) || engine.stats().now > deadline)?;
        match has_begun(self.engine.view()) {
            true => Ok(()),
            false => Err(RunEnd::Route("the server ignored `@teleloc`, which needs a developer's account".into())),
        }
    }

    fn await_outcome(&mut self) -> Played {
        self.wait("the portal", |engine| {
            engine.portals().last().is_none_or(|portal| portal.teleport.outcome != Outcome::Pending)
        })
    }

    fn hold_controls(&mut self, controls: Controls, seconds: Seconds) -> Played {
        (0..seconds.frames()).try_for_each(|_| self.frame(Intent { controls, ..Intent::default() }))
    }

    fn wait(&mut self, what: &str, is_over: impl Fn(EngineView) -> bool) -> Played {
        let mut last_progress = self.engine.view().stats().now;
        while !is_over(self.engine.view()) {
            self.frame(Intent::default())?;
            let streaming = self.engine.view().streaming();
            // Admitting a build is no progress, since one that fails is admitted again for ever.
            if streaming.steps().iter().any(|record| !record.failed && *record.step.kind != kinds::ADMIT_BUILDS) {
                last_progress = self.engine.view().stats().now;
            } else if self.engine.view().stats().now - last_progress > STALL_MAX {
                let cause = match streaming.stuck().first() {
                    Some(step) => format!("; {} of {} keeps failing", step.kind.name(), Subject(step.subject)),
                    None if streaming.builds_in_flight() > 0 => "; a build keeps failing, which the log names".into(),
                    None => String::new(),
                };
                return Err(RunEnd::Route(format!("the wait for {what} made no progress in {STALL_MAX:?}{cause}")));
            }
        }
        Ok(())
    }

    fn frame(&mut self, intent: Intent) -> Played {
        if self.engine.view().stats().frames >= ROUTE_FRAMES_MAX {
            return Err(RunEnd::Route(format!("the route has reached its limit of {ROUTE_FRAMES_MAX} frames")));
        }
        if self.plan.arguments.clock == ClockChoice::Real {
            thread::sleep(self.next_frame.saturating_duration_since(Instant::now()));
            // As on a display, the frames after a late one do not hurry to make up the time.
            self.next_frame = (self.next_frame + FRAME_TIME).max(Instant::now());
        }
        let allocated_before = heap::frame_allocations();
        self.driver.frame(&mut self.engine, intent, self.settings, |_| {}).map_err(anyhow::Error::from)?;
        let record = self.collector.frame(self.engine.view(), heap::frame_allocations() - allocated_before);
        if self.engine.view().stats().frames == 1 {
            slowdowns::check(&self.plan.arguments.engine.slow, self.engine.view()).map_err(RunEnd::Error)?;
        }
        if (self.sink)(record)?.is_break() || stop::is_requested() {
            return Err(RunEnd::Requested);
        }
        if let Some(cause) = self.server.as_ref().and_then(|server| connect::cause_of_end(&server.status())) {
            log::error!("{cause}");
            return Err(RunEnd::Route(cause));
        }
        match self.engine.view().portals().last().map(|portal| &portal.teleport) {
            Some(Teleport { outcome: Outcome::Failed(missing), .. }) => {
                Err(RunEnd::Route(format!("the portal to {} failed: {missing}", self.collector.place())))
            }
            _ => Ok(()),
        }
    }
}
