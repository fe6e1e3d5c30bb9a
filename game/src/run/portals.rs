//! Follows each portal frame by frame, to say afterwards what it waited for.
//!
//! A frame is put down to whatever stopped the frame before it from getting further. The first has none before it: it is
//! the one in which the host's word arrived.

use crate::report::{Portal, PortalOutcome, TERMS, WaitRun, build_events};
use landfall_measure::{Burst, Event};
use landfall_runtime::{EngineView, TeleportRecord};
use landfall_stream::{Outcome, Readiness, Wait};
use std::{collections::BTreeMap, time::Duration};

/// Later portals have their totals and no timelines, so that the memory of a long run stays small.
const TIMELINES_MAX: usize = 200;

#[derive(Default)]
pub(super) struct PortalLog {
    ended: Vec<Portal>,
    current: Progress,
}

/// Of the portal after those that have ended.
#[derive(Default)]
struct Progress {
    began: Duration,
    /// What each frame is put down to, and when it ended.
    frames: Vec<(Wait, Duration)>,
    /// What the next frame will be put down to. `None` before the first.
    next_wait: Option<Wait>,
    pending_frames: u64,
    /// Each condition that holds, and how many frames it took until it last began to.
    met: BTreeMap<&'static str, u64>,
    builds: Vec<Event<'static>>,
}

impl PortalLog {
    /// Takes the frame that has just ended.
    pub fn frame(&mut self, engine: EngineView) {
        while let Some(portal) = engine.portals().get(self.ended.len()) {
            if self.ended.len() + 1 == engine.portals().len() {
                self.current.add_frame(engine, portal);
                if portal.teleport.outcome == Outcome::Pending {
                    return;
                }
            }
            self.end(portal);
        }
    }

    /// Each has its place as its destination. One that is still pending is `Unfinished`.
    pub fn finish(mut self, engine: EngineView) -> Vec<Portal> {
        engine.portals().iter().skip(self.ended.len()).for_each(|portal| self.end(portal));
        self.ended
    }

    fn end(&mut self, portal: &TeleportRecord) {
        let mut portal = std::mem::take(&mut self.current).into_portal(portal);
        if self.ended.len() >= TIMELINES_MAX {
            (portal.timeline, portal.builds) = Default::default();
        }
        self.ended.push(portal);
    }
}

impl Progress {
    fn add_frame(&mut self, engine: EngineView, TeleportRecord { teleport, .. }: &TeleportRecord) {
        let spans = engine.jobs().spans().iter();
        if self.frames.is_empty() {
            self.began = spans.clone().map(|span| span.start).min().unwrap_or_default();
        }
        let wait = self.next_wait.replace(engine.streaming().wait()).unwrap_or(Wait::Host);
        self.frames.push((wait, spans.map(|span| span.end).max().unwrap_or_default()));
        self.pending_frames += u64::from(teleport.outcome == Outcome::Pending);
        for (name, condition) in Readiness::all().iter_names() {
            if teleport.readiness.contains(condition) {
                self.met.entry(name).or_insert(self.frames.len() as u64);
            } else {
                self.met.remove(name);
            }
        }
        self.builds.extend(build_events(engine).filter(|build| build.start + build.length > self.began));
    }

    fn into_portal(mut self, TeleportRecord { teleport, frame, .. }: &TeleportRecord) -> Portal {
        let (outcome, missing) = match &teleport.outcome {
            Outcome::Revealed => (PortalOutcome::Revealed, Vec::new()),
            Outcome::Superseded => (PortalOutcome::Superseded, Vec::new()),
            Outcome::Failed(missing) => (PortalOutcome::Failed, vec![missing.to_string()]),
            Outcome::Pending => {
                let unmet = teleport.readiness.complement();
                (PortalOutcome::Unfinished, unmet.iter_names().map(|(name, _)| name.to_lowercase()).collect())
            }
        };
        // The frames after it was ready only wait for the tunnel's minimum.
        self.frames.truncate(teleport.ready_frames as usize);
        let ready_at = self.frames.last().map_or(self.began, |(_, end)| *end);
        self.builds.retain(|build| build.start < ready_at);

        let frames_of = |wait: Wait| self.frames.iter().filter(|(other, _)| *other == wait).count() as u64;
        let mut start_ms = 0.0;
        let timeline = self.frames.chunk_by(|a, b| a.0 == b.0).map(|run| {
            let (wait, end) = run[run.len() - 1];
            let end_ms = (end - self.began).as_micros() as f32 / 1e3;
            let start_ms = std::mem::replace(&mut start_ms, end_ms);
            WaitRun { wait: wait.name().to_owned(), frames: run.len() as u64, start_ms, end_ms }
        });
        let met = |(name, _): (&str, _)| (name.to_lowercase(), self.met.get(name).copied());
        Portal {
            to: teleport.to.to_string(),
            outcome,
            frame: *frame,
            frames: self.pending_frames + 1,
            ready_frames: teleport.ready_frames.into(),
            wait_cue: teleport.wait_cue,
            missing,
            waits: Wait::ALL.map(|wait| (wait.name().to_owned(), frames_of(wait))).into(),
            conditions: Readiness::all().iter_names().map(met).collect(),
            timeline: timeline.collect(),
            builds: Burst::group(self.builds, self.began, TERMS),
        }
    }
}
