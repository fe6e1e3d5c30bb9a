//! One frame's jobs and steps on their threads.

use super::chart::{MARGIN, WIDTH, ticks};
use crate::report::{
    Report, Text,
    frame::{Frame, Interval},
    trace::thread_name,
};
use landfall_stream::kinds::Subject;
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

pub(super) fn write(page: &mut impl Write, frame: &Frame, report: &Report) -> io::Result<()> {
    let threads: BTreeSet<u32> = frame.spans.iter().map(|span| span.interval.thread).collect();
    let (length_us, height) = (frame.length_us().max(1.0), threads.len() as f32 * THREAD_HEIGHT);
    let x = |us: f32| us / length_us * WIDTH;
    let y = |thread: u32| threads.range(..thread).count() as f32 * THREAD_HEIGHT;

    writeln!(page, "<svg viewBox='-{MARGIN} -4 {} {}'>", WIDTH + MARGIN + 20.0, height + 24.0)?;
    for us in ticks(length_us, 8.0) {
        let (x, below) = (x(us), height + 12.0);
        writeln!(
            page,
            "<path class=grid d='M{x:.1} 0V{height}'/><text x={x:.1} y={below} text-anchor=middle>{us} us</text>"
        )?;
    }
    for &thread in &threads {
        writeln!(page, "<text x=-8 y={} text-anchor=end>{}</text>", y(thread) + 13.0, thread_name(thread as usize))?;
    }
    let mut bar = |interval: Interval, row: f32, look: &str, name: &str, details: &str| {
        let (left, width) = (x(interval.start_us), x(interval.length_us).max(STEP_WIDTH_MIN));
        let place =
            format!("x={left:.2} y={} width={width:.2} height={BAR_HEIGHT}", y(interval.thread) + row * BAR_HEIGHT);
        let (name, us) = (Text(name), interval.length_us);
        write!(page, "<rect {look} {place}><title>{name}: {us:.1} us{}</title></rect>", Text(details))?;
        // An inner picture clips the label to its bar.
        if width >= LABEL_WIDTH_MIN {
            writeln!(page, "<svg {place}><text x=3 y=13>{name}</text></svg>")
        } else {
            Ok(())
        }
    };
    for span in &frame.spans {
        let look = if span.critical != 0 { "class='job critical'" } else { "class=job" };
        bar(span.interval, 0.0, look, &report.names[span.name], "")?;
    }
    let visible = frame.steps.iter().filter(|step| x(step.interval.length_us) >= STEP_WIDTH_MIN);
    // Shades tell neighbours apart where an outline would hide them.
    for (step, opacity) in visible.zip([1.0, 0.7].into_iter().cycle()) {
        let lane = &report.names[step.lane];
        let color = report.facts.lanes.iter().find(|known| known.name == lane).map_or("AAB6C8", |lane| &lane.color);
        let details = format!(", lane {lane}, block {}, cursor {}", Subject(step.subject), step.cursor);
        bar(
            step.interval,
            1.0,
            &format!("fill='#{color}' opacity={opacity}"),
            &report.names[step.operation],
            &details,
        )?;
    }
    writeln!(page, "</svg>")
}
