//! One frame's jobs and steps on their threads.

use super::chart::{MARGIN, WIDTH, ticks};
use crate::{
    frame::{FrameRecord, Interval, microseconds},
    markup::Escaped,
    timings::Timings,
    trace::thread_name,
};
use std::{
    collections::BTreeSet,
    io::{self, Write},
};

const BAR_HEIGHT: f32 = 18.0;
/// A bar of jobs, a bar of steps and a gap.
const THREAD_HEIGHT: f32 = 2.0 * BAR_HEIGHT + 8.0;
/// A narrower step would not show, and a frame without a budget has tens of thousands.
const STEP_WIDTH_MIN: f32 = 0.25;
/// Room for the first few letters.
const LABEL_WIDTH_MIN: f32 = 24.0;

pub(super) fn write(page: &mut impl Write, frame: &FrameRecord, timings: &Timings) -> io::Result<()> {
    let threads: BTreeSet<usize> = frame.job_runs.iter().map(|run| run.interval.thread).collect();
    let (length_us, height) = (microseconds(frame.length()).max(1.0), threads.len() as f32 * THREAD_HEIGHT);
    let x = |us: f32| us / length_us * WIDTH;
    let y = |thread: usize| threads.range(..thread).count() as f32 * THREAD_HEIGHT;

    writeln!(page, "<svg viewBox='-{MARGIN} -4 {} {}'>", WIDTH + MARGIN + 20.0, height + 24.0)?;
    for us in ticks(length_us, 8.0) {
        let (x, below) = (x(us), height + 12.0);
        writeln!(
            page,
            "<path class=grid d='M{x:.1} 0V{height}'/><text x={x:.1} y={below} text-anchor=middle>{us} us</text>"
        )?;
    }
    for &thread in &threads {
        writeln!(page, "<text x=-8 y={} text-anchor=end>{}</text>", y(thread) + 13.0, thread_name(thread))?;
    }
    let mut bar = |interval: Interval, row: f32, look: &str, name: &str, details: &str| {
        let (left, width) = (x(microseconds(interval.start)), x(microseconds(interval.length)).max(STEP_WIDTH_MIN));
        let place =
            format!("x={left:.2} y={} width={width:.2} height={BAR_HEIGHT}", y(interval.thread) + row * BAR_HEIGHT);
        let (name, us) = (Escaped(name), microseconds(interval.length));
        write!(page, "<rect {look} {place}><title>{name}: {us:.1} us{}</title></rect>", Escaped(details))?;
        // An inner picture clips the label to its bar.
        if width >= LABEL_WIDTH_MIN {
            writeln!(page, "<svg {place}><text x=3 y=13>{name}</text></svg>")
        } else {
            Ok(())
        }
    };
    for run in &frame.job_runs {
        let look = if run.is_critical { "class='job critical'" } else { "class=job" };
        bar(run.interval, 0.0, look, &timings.names[run.name], "")?;
    }
    let visible = frame.steps.iter().filter(|step| x(microseconds(step.interval.length)) >= STEP_WIDTH_MIN);
    // Shades tell neighbours apart where an outline would hide them.
    for (step, opacity) in visible.zip([1.0, 0.7].into_iter().cycle()) {
        let lane = &timings.names[step.lane];
        let color =
            timings.table.schema.lanes.iter().find(|known| known.name == lane).map_or(0xAAB6C8, |lane| lane.color);
        let details = format!(", {}", step.location(&timings.names, timings.terms));
        bar(
            step.interval,
            1.0,
            &format!("fill='#{color:06X}' opacity={opacity}"),
            &timings.names[step.operation],
            &details,
        )?;
    }
    writeln!(page, "</svg>")
}
