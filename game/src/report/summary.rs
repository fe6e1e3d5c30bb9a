//! The run in one screen of a terminal.

use super::{
    model::Report,
    result::{PortalOutcome, largest_first},
};
use crate::cli::{SchedulerChoice, word_for};
use indicatif::HumanBytes;
use landfall_measure::{Limits, Quantiles};
use std::fmt;

/// Each list is cut off here, so that the worst run still fits the screen.
const LINES_MAX: usize = 3;

struct Summary<'a>(&'a Report);

impl Report {
    /// One screen that says whether the budget held, and if not, why.
    pub fn summary(&self) -> impl fmt::Display {
        Summary(self)
    }

    /// How the run was made.
    pub(super) fn conditions(&self) -> String {
        let result = &self.result;
        let replays = if self.timings.replays > 1 {
            format!(", minimum of {} replays", self.timings.replays)
        } else {
            String::new()
        };
        format!(
            "{} frames, {} clock, {} scheduler, GPU {}, workers {}{replays}",
            self.timings.frames,
            word_for(result.clock),
            word_for(result.scheduler),
            result.gpu,
            result.workers
        )
    }

    pub(super) fn is_good(&self) -> bool {
        !self.result.has_failed() && self.timings.is_within(self.limits())
    }

    /// One line that says how the run went, and then the reasons.
    pub(super) fn verdict(&self) -> Vec<String> {
        let (result, timings, budget) = (&self.result, &self.timings, self.timings.budget());
        if let failures @ 1.. = result.failures().count() {
            let headline =
                if result.interrupted && failures == 1 { "The run did not finish." } else { "The run failed." };
            let more = (failures > LINES_MAX).then(|| format!("and {} more in report.json", failures - LINES_MAX));
            return [headline.to_owned()].into_iter().chain(result.failures().take(LINES_MAX)).chain(more).collect();
        }
        let within = |Limits { stream_us, step_us }| {
            format!("no frame streamed for over {stream_us} us, and no step took over {step_us} us.")
        };
        if self.timings.is_within(budget) {
            let interrupted = "The worst streaming time is longer because every replay of that frame \
                was interrupted, each in another step.";
            let remark = timings.seems_over_budget().then(|| interrupted.to_owned());
            return [format!("The budget held: {}", within(budget))].into_iter().chain(remark).collect();
        }
        let mut lines = vec![if self.timings.is_within(self.limits()) {
            format!("Inside the gate's limits: {}", within(self.limits()))
        } else {
            format!(
                "Over budget: streaming passed {} us in {} of {} frames; steps over {} us: {}.",
                budget.stream_us, timings.frames_over_budget, timings.frames, budget.step_us, timings.overrun_count
            )
        }];
        lines.extend(
            timings.frames_past(budget).take(1).map(|frame| format!("{:.0} us of streaming: {frame}", frame.us)),
        );
        lines.extend(
            timings.steps_past(budget).take(LINES_MAX).map(|step| format!("{:.0} us in one step: {step}", step.us)),
        );
        if timings.replays == 1 && result.is_repeatable() && result.scheduler == SchedulerChoice::Budgeted {
            lines.push("One pass includes the machine's own interruptions; `--replays 4` removes them.".to_owned());
        }
        lines
    }

    pub(super) fn peak_resident(&self) -> String {
        self.result.memory.peak_resident_bytes.map_or("unknown".to_owned(), |bytes| HumanBytes(bytes).to_string())
    }

    fn portals_line(&self) -> String {
        let portals = &self.result.portals;
        let with = |outcome| portals.iter().filter(move |portal| portal.outcome == outcome);
        let mut line = format!("{} revealed", with(PortalOutcome::Revealed).count());
        for outcome in [PortalOutcome::Superseded, PortalOutcome::Failed, PortalOutcome::Unfinished] {
            if let count @ 1.. = with(outcome).count() {
                line += &format!(", {count} {outcome}");
            }
        }
        if let Some(slowest) = with(PortalOutcome::Revealed).max_by_key(|portal| portal.ready_frames) {
            line += &format!(
                "; the slowest was ready in {} frames ({}), waiting for {}",
                slowest.ready_frames,
                slowest.to,
                slowest.waits_text()
            );
        }
        line
    }

    fn table(&self) -> Vec<String> {
        let quantiles = |label: &str, Quantiles { p50, p99, p999, max }| {
            format!("{label:<12}{p50:>9.0}{p99:>9.0}{p999:>9.0}{max:>9.0}")
        };
        let longest: Vec<_> =
            self.timings.ops.iter().take(LINES_MAX).map(|op| format!("{} {:.0} us", op.name, op.max_us)).collect();
        let (result, peak, cache) = (&self.result, &self.result.peak, self.result.cache);
        let parallel = self.timings.parallel;
        let largest = |kinds| {
            String::from_iter(
                largest_first(kinds).take(2).map(|(kind, bytes)| format!("; {kind} {}", HumanBytes(bytes))),
            )
        };
        let mut lines = vec![
            format!("{:<12}{:>9}{:>9}{:>9}{:>9}", "microseconds", "median", "99%", "99.9%", "worst"),
            quantiles("frame", self.timings.frame_us),
            quantiles("streaming", self.timings.stream_us),
        ];
        if let Some(gpu_us) = self.timings.gpu_us {
            lines.extend([quantiles("GPU", gpu_us), quantiles("GPU wait", self.timings.gpu_wait_us)]);
        }
        lines.extend([
            String::new(),
            match self.timings.ops.iter().map(|op| op.steps).sum::<u64>() {
                0 => "steps       0".to_owned(),
                steps => format!("steps       {steps}; longest: {}", longest.join(", ")),
            },
            format!(
                "parallel    work {:.0} us over span {:.0} us is {:.1}, at the median",
                parallel.work_us,
                parallel.span_us,
                parallel.work_over_span()
            ),
            format!(
                "draws       {} calls and {} triangles, at the median",
                result.draws.calls.p50, result.draws.triangles.p50
            ),
            format!("portals     {}", self.portals_line()),
            format!(
                "memory      at most {}, of which the world's data is {}{}",
                self.peak_resident(),
                HumanBytes(peak.cpu_bytes),
                largest(&result.memory.cpu)
            ),
            format!(
                "GPU memory  at most {}, of which {} is in use{}",
                HumanBytes(result.memory.peak_gpu_capacity_bytes),
                HumanBytes(peak.gpu_bytes),
                largest(&result.memory.gpu)
            ),
            format!(
                "settled     {} frames, with at most {} allocations in one",
                result.allocations.settled_frames, result.allocations.settled_max
            ),
            format!("cache       {} hits, {} misses, {} rebuilt", cache.hits, cache.misses, cache.rebuilt),
            format!("state hash  {}", result.state_hash),
        ]);
        lines.extend((result.faults_injected > 0).then(|| format!("faults      {} injected", result.faults_injected)));
        lines
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // A line end in one of the route's names must not look like a line of the summary.
        let plain = |line: &str| line.replace('\n', " ");
        let report = self.0;
        writeln!(f, "{}: {}", plain(&report.result.route), report.conditions())?;
        for line in report.table() {
            writeln!(f)?;
            f.write_str(&plain(&line))?;
        }
        if let Some(recording) = &report.result.recording {
            let lines = Vec::from_iter(recording.lines(LINES_MAX).map(|line| plain(&line)));
            write!(f, "\n\n{}", lines.join("\n  "))?;
        }
        let verdict: Vec<_> = report.verdict().iter().map(|line| plain(line)).collect();
        write!(f, "\n\n{}", verdict.join("\n  "))
    }
}
