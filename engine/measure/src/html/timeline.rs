//! Bars in rows over time: one frame thread by thread, or a longer wait such as a loading screen.

use super::chart::{MARGIN, WIDTH, ticks};
use crate::{
    bursts::Burst,
    frame::{FrameRecord, Interval, microseconds},
    markup::Escaped,
    timings::Timings,
    trace::{background_name, thread_name},
};
use std::{
    collections::BTreeSet,
    io::{self, Write},
    ops::Range,
    time::Duration,
};

const BAR_HEIGHT: f32 = 18.0;
const GAP_HEIGHT: f32 = 6.0;
/// Room on the right for how busy each thread was.
const BUSY_WIDTH: f32 = 80.0;
/// A narrower step would not show, and a frame without a budget has tens of thousands.
const BAR_WIDTH_MIN: f32 = 0.25;
/// Room for the first few letters.
const LABEL_WIDTH_MIN: f32 = 24.0;
/// Of a step in a lane that the schema does not name.
const GREY: u32 = 0xAAB6C8;

/// A row of jobs for each thread, and beneath it the steps that it performed.
pub(super) fn write(page: &mut impl Write, frame: &FrameRecord, timings: &Timings) -> io::Result<()> {
    let threads: BTreeSet<usize> = frame.job_runs.iter().map(|run| run.interval.thread).collect();
    let steps_of = |thread: usize| frame.steps.iter().filter(move |step| step.interval.thread == thread);
    let height_of = |thread: usize| GAP_HEIGHT + BAR_HEIGHT * if steps_of(thread).next().is_some() { 2.0 } else { 1.0 };
    let height: f32 = threads.iter().map(|&thread| height_of(thread)).sum();
    let scale = Scale { length_us: microseconds(frame.length()).max(1.0) };

    writeln!(page, "<svg viewBox='-{MARGIN} -4 {} {}'>", MARGIN + WIDTH + BUSY_WIDTH, height + 24.0)?;
    for us in ticks(scale.length_us, 8.0) {
        let (x, below) = (us / scale.length_us * WIDTH, height + 12.0);
        write!(page, "<path class=grid d='M{x:.1} 0V{height}'/>")?;
        writeln!(page, "<text x={x:.1} y={below} text-anchor=middle>{us} us</text>")?;
    }
    let mut top = 0.0;
    for thread in threads {
        let runs = frame.job_runs.iter().filter(|run| run.interval.thread == thread);
        let busy_percent = 100.0 * scale.width(runs.clone().map(|run| run.interval.length).sum()) / WIDTH;
        write!(page, "<text x=-8 y={} text-anchor=end>{}</text>", top + 13.0, thread_name(thread))?;
        writeln!(page, "<text x={} y={}>{busy_percent:.0}% busy</text>", WIDTH + 8.0, top + 13.0)?;
        for run in runs {
            let look = if run.is_critical { "class='job critical'" } else { "class=job" };
            scale.bar(page, run.interval, top, look, &timings.names[run.name], "")?;
        }
        let visible = steps_of(thread).filter(|step| scale.width(step.interval.length) >= BAR_WIDTH_MIN);
        // Shades tell neighbours apart where an outline would hide them.
        for (step, opacity) in visible.zip([1.0, 0.7].into_iter().cycle()) {
            let location = step.location(&timings.names, timings.terms);
            let lane = timings.table.schema.lanes.iter().find(|lane| lane.name == location.lane);
            let look = format!("fill='#{:06X}' opacity={opacity}", lane.map_or(GREY, |lane| lane.color));
            scale.bar(page, step.interval, top + BAR_HEIGHT, &look, &location.operation, &format!(", {location}"))?;
        }
        top += height_of(thread);
    }
    writeln!(page, "</svg>")
}

/// A stretch of time that is longer than a frame.
pub struct Timeline {
    pub summary: String,
    /// Each with its label.
    pub rows: Vec<(String, Vec<Bar>)>,
}

pub struct Bar {
    /// From the start of the timeline.
    pub ms: Range<f32>,
    /// As `0xRRGGBB`.
    pub color: u32,
    pub label: String,
    /// It ends the tooltip.
    pub details: String,
}

impl Timeline {
    /// Adds a row for each background thread.
    pub fn add_bursts(&mut self, bursts: &[Burst]) {
        let bar = |Burst { start_ms, end_ms, jobs, busy_ms, longest, longest_ms, .. }: &Burst| Bar {
            ms: *start_ms..*end_ms,
            color: GREY,
            label: if *jobs == 1 { longest.clone() } else { format!("{jobs} jobs") },
            details: format!(", busy for {busy_ms:.2} ms; the longest is {longest}, {longest_ms:.2} ms"),
        };
        let threads = bursts.chunk_by(|a, b| a.thread == b.thread);
        self.rows.extend(threads.map(|bursts| (background_name(bursts[0].thread), bursts.iter().map(bar).collect())));
    }

    pub(super) fn write(&self, page: &mut impl Write) -> io::Result<()> {
        let length_ms = self.rows.iter().flat_map(|(_, bars)| bars).map(|bar| bar.ms.end).fold(0.001, f32::max);
        let (scale, row_height) = (Scale { length_us: length_ms * 1e3 }, BAR_HEIGHT + GAP_HEIGHT);
        let (height, margin) = (row_height * self.rows.len() as f32, 1.5 * MARGIN);
        writeln!(page, "<svg viewBox='-{margin} -4 {} {}'>", MARGIN + WIDTH + BUSY_WIDTH, height + 24.0)?;
        for ms in ticks(length_ms, 8.0) {
            let (x, below) = (ms / length_ms * WIDTH, height + 12.0);
            write!(page, "<path class=grid d='M{x:.1} 0V{height}'/>")?;
            writeln!(page, "<text x={x:.1} y={below} text-anchor=middle>{ms} ms</text>")?;
        }
        let time = |ms: f32| Duration::from_secs_f32(ms.max(0.0) / 1e3);
        for (row, (label, bars)) in self.rows.iter().enumerate() {
            let top = row as f32 * row_height;
            writeln!(page, "<text x=-8 y={} text-anchor=end>{}</text>", top + 13.0, Escaped(label))?;
            for Bar { ms, color, label, details } in bars {
                let interval = Interval { thread: 0, start: time(ms.start), length: time(ms.end - ms.start) };
                scale.bar(page, interval, top, &format!("class=job style='fill:#{color:06X}'"), label, details)?;
            }
        }
        writeln!(page, "</svg>")
    }
}

/// Fits a time of this length to the picture's width.
struct Scale {
    length_us: f32,
}

impl Scale {
    fn width(&self, time: Duration) -> f32 {
        microseconds(time) / self.length_us * WIDTH
    }

    /// `look` is attributes, and `details` ends the tooltip.
    fn bar(
        &self,
        page: &mut impl Write,
        time: Interval,
        top: f32,
        look: &str,
        name: &str,
        details: &str,
    ) -> io::Result<()> {
        let (left, width) = (self.width(time.start), self.width(time.length).max(BAR_WIDTH_MIN));
        let place = format!("x={left:.2} y={top} width={width:.2} height={BAR_HEIGHT}");
        let (name, us) = (Escaped(name), microseconds(time.length));
        write!(page, "<rect {look} {place}><title>{name}: {us:.1} us{}</title></rect>", Escaped(details))?;
        // An inner picture clips the label to its bar.
        if width >= LABEL_WIDTH_MIN {
            writeln!(page, "<svg {place}><text x=3 y=13>{name}</text></svg>")
        } else {
            Ok(())
        }
    }
}
