//! The engine, and what happens around each frame's graph.

use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use landfall_jobs::{Executor, JobPanic, real_time, telemetry};
use landfall_render::{DeviceError, Overlay, Picture};
use landfall_stream::Owners;

use crate::audit::{self, Audit};
use crate::frame::{self, JobSet, StreamingOrder};
use crate::frame_thread;
use crate::input::{Completions, FrameInput};
use crate::plots::Plots;
use crate::recording::{Entry, RecordedFrame, Recorder, Snapshot};
use crate::resident;
use crate::resources::Resources;
use crate::state_hash::{PartHashes, StatePart};
use crate::view::{EngineView, FrameStats};

/// Why a frame did not finish. The engine can then only be closed.
#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    /// A new engine on a new device may well succeed.
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Job(#[from] JobPanic),
}

/// The client's world on one graphics device.
pub struct Engine {
    resources: Resources,
    executor: Executor,
    last: FrameStats,
    audit: Option<Audit>,
    recorder: Option<Recorder>,
    /// Those that the audit or the recording needed after the last frame.
    hashes: PartHashes,
    plots: Plots,
    /// Scratch space for [`covered`].
    sorted_spans: Vec<Range<Duration>>,
}

impl Engine {
    pub(crate) fn new(
        resources: Resources,
        executor: Executor,
        audit: Option<Audit>,
        recorder: Option<Recorder>,
    ) -> Self {
        Self {
            resources,
            executor,
            last: FrameStats::default(),
            recorder,
            hashes: PartHashes::default(),
            audit,
            plots: Plots::new(),
            sorted_spans: Vec::new(),
        }
    }

    /// What has finished by now, for the next frame's input. It never waits.
    pub fn poll_completions(&mut self) -> Completions {
        let Resources { renderer, streamer, .. } = &mut self.resources;
        Completions {
            gpu_frame: renderer.poll_fences(),
            gpu_pages: renderer.poll_pages(),
            builds: streamer.poll_builds(),
        }
    }

    /// Waits for what a fixed schedule makes due in the next frame, and returns only that. With these, a run does the
    /// same work in the same frames on any machine.
    pub fn await_completions(&mut self) -> Completions {
        let Resources { renderer, streamer, .. } = &mut self.resources;
        let (builds, gpu_pages) = (streamer.await_builds(), renderer.await_pages());
        Completions { gpu_frame: renderer.await_fences(), gpu_pages, builds }
    }

    /// Runs one frame, with `overlay` drawing over the world.
    pub fn frame(&mut self, input: &FrameInput, overlay: impl FnOnce(Overlay<'_>)) -> Result<FrameStats, FrameError> {
        // Behind a pointer, so that the whole frame is compiled once and not for each overlay.
        let mut overlay = Some(overlay);
        self.run_frame(input, &mut |pass| overlay.take().map_or((), |draw| draw(pass)))
    }

    fn run_frame(
        &mut self,
        input: &FrameInput,
        overlay: &mut dyn FnMut(Overlay<'_>),
    ) -> Result<FrameStats, FrameError> {
        self.resources.renderer.reclaim(input.completions.gpu_frame);
        self.resources.renderer.receive_pages(input.completions.gpu_pages);
        self.resources.apply(&input.settings);

        let (number, order, start) = (self.last.frames, StreamingOrder::of(&self.resources.world, input), real_time());
        let result =
            frame_thread::inside(|| frame::run(&mut self.executor, &mut self.resources, number, input, order, overlay));
        self.resources.streamer.wake_builders();
        let wall_time = real_time() - start;
        // A lost device can make a job panic, so it is reported ahead of any panic.
        self.resources.renderer.device().failure().cloned().map_or(Ok(()), Err)?;
        self.hashes = PartHashes::default();
        let timed = result.inspect_err(|_| {
            // The frame that panics is the one that most needs replaying, and the engine may now never be closed.
            self.record(input, wall_time);
            self.snapshot();
        })?;
        self.resources.streamer.report_copy_times(self.resources.renderer.take_copy_times());

        let spans = self.executor.last_frame().spans();
        let of =
            |jobs: JobSet| spans.iter().filter(move |span| jobs.contains(span.job)).map(|span| span.start..span.end);
        let stream_time = covered(of(timed.streaming), &mut self.sorted_spans);
        let (gpu_wait, others) = (self.resources.renderer.gpu_wait(), of(timed.streaming).chain(of(timed.table_copy)));
        let frame_time = wall_time.saturating_sub(idle_wait(gpu_wait, of(timed.gpu), others, &mut self.sorted_spans));
        // The waits are somewhere in the GPU jobs, which never overlap, so each gives up its share.
        let gpu_time = of(timed.gpu).map(|job| job.end - job.start);
        let busy_share = (1.0 - gpu_wait.div_duration_f64(gpu_time.sum())).max(0.0);
        let work = self.executor.last_frame().work().saturating_sub(gpu_wait);
        let span =
            self.executor.span_with(|job, time| if timed.gpu.contains(job) { time.mul_f64(busy_share) } else { time });
        let streamer = &self.resources.streamer;
        let backlog = streamer.backlog(&self.resources.world, &self.resources.live);
        let has_steps = !streamer.diagnostics().steps().is_empty();
        let is_idle = self.last.backlog + backlog == 0 && !self.last.has_undrawn_steps && !has_steps;
        let [cpu_bytes, gpu_bytes] = resident::bytes(&self.resources);
        self.last = FrameStats {
            frames: number + 1,
            now: input.now,
            frame_time,
            stream_time,
            recording_time: Duration::ZERO,
            work,
            span,
            is_settled: is_idle && self.resources.world.buckets.is_revealed(),
            has_undrawn_steps: has_steps && order == StreamingOrder::AfterDrawLists,
            backlog,
            drawn: self.resources.lists.drawn(),
            cpu_bytes,
            gpu_bytes,
            gpu_capacity_bytes: self.resources.renderer.capacity_bytes(),
        };

        let Resources { link, streamer, world, player, .. } = &mut self.resources;
        link.end_frame(streamer, world, player);
        let recording_start = real_time();
        // So that an allocation here would count against the frame.
        frame_thread::inside(|| {
            let _zone = telemetry::zone("recording");
            self.hash_state(number);
            self.record(input, frame_time);
        });
        self.last.recording_time = real_time() - recording_start;
        self.audit.iter_mut().for_each(|audit| audit.after_frame(number, order, &self.resources, &self.hashes));
        self.plots.after_frame(&self.last, &self.resources);
        telemetry::frame_mark();
        Ok(self.last)
    }

    /// Repeats a recorded frame, having waited for all that had finished before it. The engine must have been made as
    /// the recording says, and have replayed its frames so far. Returns the first part of the state that now differs.
    pub fn replay(
        &mut self,
        frame: &RecordedFrame<'_>,
        overlay: impl FnOnce(Overlay<'_>),
    ) -> Result<Option<StatePart>, FrameError> {
        let Resources { renderer, streamer, plugins, .. } = &mut self.resources;
        streamer.prepare_replay(&frame.completions.builds, frame.answers.clone().into_owned());
        plugins.give_isolations(&frame.isolations);
        renderer.await_frame(frame.completions.gpu_frame);
        self.frame(&frame.input(), overlay)?;
        let ours = |part: StatePart| self.hashes[part as usize].unwrap_or_else(|| part.hash(&self.resources));
        Ok(StatePart::ALL
            .into_iter()
            .find(|part| frame.hashes[*part as usize].is_some_and(|hash| hash != ours(*part) as u16)))
    }

    /// Adds a text to the recording, between two frames. Without a recording, `text` is not called.
    pub fn note(&mut self, text: impl FnOnce() -> String) {
        if let Some(recorder) = &mut self.recorder {
            recorder.add(Entry::Note(text().into()));
        }
    }

    /// The recording up to now, if there is one.
    pub fn snapshot(&mut self) -> Option<Snapshot> {
        self.recorder.as_mut().map(Recorder::snapshot)
    }

    fn hash_state(&mut self, frame: u64) {
        let is_needed =
            |part: StatePart| self.audit.is_some() || (self.recorder.is_some() && part.is_sampled_in(frame));
        self.hashes = StatePart::ALL.map(|part| is_needed(part).then(|| part.hash(&self.resources)));
    }

    fn record(&mut self, input: &FrameInput, frame_time: Duration) {
        let Some(recorder) = &mut self.recorder else { return };
        let Resources { renderer, streamer, plugins, .. } = &self.resources;
        let microseconds = |time: Duration| time.as_micros().try_into().unwrap_or(u32::MAX);
        let FrameInput { now, elapsed, intent, settings, .. } = *input;
        recorder.add(Entry::Frame(RecordedFrame {
            now,
            elapsed,
            intent,
            settings,
            host_events: Cow::Borrowed(input.host_events),
            completions: Cow::Borrowed(&input.completions),
            answers: Cow::Borrowed(streamer.answers()),
            isolations: Cow::Borrowed(plugins.isolations()),
            hashes: self.hashes.map(|hash| hash.map(|hash| hash as u16)),
            frame_us: microseconds(frame_time),
            gpu_wait_us: microseconds(renderer.gpu_wait()),
        }));
    }

    /// The state that the last frame left.
    pub fn view(&self) -> EngineView<'_> {
        EngineView {
            resources: &self.resources,
            executor: &self.executor,
            last: &self.last,
            audit: self.audit.as_ref(),
        }
    }

    /// Draws the last frame's picture again, without the overlay. It changes nothing that a later frame reads.
    pub fn screenshot(&mut self) -> Result<Picture, DeviceError> {
        self.resources.renderer.picture(&self.resources.lists)
    }

    /// Retires everything, and says what was still held after that.
    pub fn close(self) -> Vec<String> {
        let Resources { streamer, mut world, mut scripts, mut plugins, mut live, mut renderer, .. } = self.resources;
        let (world, scripts, plugins, live) = (&mut world, &mut scripts, &mut plugins, &mut live);
        let mut owners = Owners { world, scripts, plugins, live, gpu: renderer.residency_mut() };
        streamer.close(&mut owners);
        owners.plugins.finish();
        audit::leaks(&owners)
    }
}

/// For how long at least one of `spans` was running. Threads that copy side by side cost the frame that time only once.
fn covered(spans: impl Iterator<Item = Range<Duration>>, sorted: &mut Vec<Range<Duration>>) -> Duration {
    sorted.clear();
    sorted.extend(spans);
    sorted.sort_unstable_by_key(|span| span.start);
    let (mut total, mut counted_to) = (Duration::ZERO, Duration::ZERO);
    for span in sorted {
        total += span.end.saturating_sub(span.start.max(counted_to));
        counted_to = counted_to.max(span.end);
    }
    total
}

/// How much of `gpu_wait`, which happened within `gpu_jobs`, made the frame longer. The `others` that ran beside those jobs
/// would have kept the frame going for that long anyway.
fn idle_wait(
    gpu_wait: Duration,
    gpu_jobs: impl Iterator<Item = Range<Duration>>,
    others: impl Iterator<Item = Range<Duration>> + Clone,
    sorted: &mut Vec<Range<Duration>>,
) -> Duration {
    let unshared = gpu_jobs.map(|job| {
        let beside = others.clone().map(|other| job.start.max(other.start)..job.end.min(other.end));
        (job.end - job.start).saturating_sub(covered(beside.filter(|part| !part.is_empty()), sorted))
    });
    gpu_wait.min(unshared.sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streaming_on_two_threads_at_once_counts_once() {
        let ms = Duration::from_millis;
        let spans = [ms(10)..ms(14), ms(0)..ms(3), ms(11)..ms(12), ms(9)..ms(13)];
        assert_eq!(covered(spans.into_iter(), &mut Vec::new()), ms(3 + 5));
    }

    #[test]
    fn work_beside_a_wait_for_the_gpu_stays_in_the_time_of_the_frame() {
        let ms = Duration::from_millis;
        let idle = |lanes: Range<u64>| {
            idle_wait(
                ms(10),
                [ms(0)..ms(1), ms(1)..ms(12)].into_iter(),
                std::iter::repeat_n(ms(lanes.start)..ms(lanes.end), 2),
                &mut Vec::new(),
            )
        };
        assert_eq!([idle(12..20), idle(0..1), idle(0..8), idle(0..30)], [ms(10), ms(10), ms(4), ms(0)]);
    }
}
