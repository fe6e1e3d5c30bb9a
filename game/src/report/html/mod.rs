//! `report.html`: one page with no scripts, which needs no other file.

mod chart;
mod timeline;

use super::{Report, Row, Text};
use chart::{Chart, Series};
use indicatif::HumanBytes;
use std::io::{self, Write};

/// Of a table that grows with the route. `report.json` has the rest.
const TABLE_ROWS_MAX: usize = 100;
/// The timelines that are open when the page loads.
const TIMELINES_OPEN: usize = 3;

pub(super) fn write(page: &mut impl Write, report: &Report) -> io::Result<()> {
    let (route, style) = (Text(&report.facts.route), include_str!("style.css"));
    writeln!(page, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>")?;
    writeln!(page, "<meta name=viewport content='width=device-width, initial-scale=1'>")?;
    writeln!(
        page,
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">"
    )?;
    writeln!(page, "<title>{route} - Landfall</title>\n<style>\n{style}</style>")?;
    writeln!(page, "<h1>{route}</h1>\n<p>{}; state hash {}</p>", Text(report.conditions()), report.facts.state_hash)?;
    headline(page, report)?;
    charts(page, report)?;
    worst_frames(page, report)?;
    times(page, report)?;
    stops(page, report)
}

fn headline(page: &mut impl Write, report: &Report) -> io::Result<()> {
    write!(page, "<div class='verdict{}'>", if report.held() { " held" } else { "" })?;
    report.verdict().iter().try_for_each(|line| write!(page, "<div>{}</div>", Text(line)))?;
    write!(page, "</div>\n<div class=tiles>")?;
    let milliseconds = |us: f32| format!("{:.2} ms", us / 1e3);
    let slowest_portal = report.facts.portals.iter().map(|portal| portal.ready_frames).max().unwrap_or(0);
    for (label, figure) in [
        ("median frame", milliseconds(report.frame_us.p50)),
        ("worst frame", milliseconds(report.frame_us.max)),
        ("worst streaming", milliseconds(report.stream_us.max)),
        ("slowest portal", format!("{slowest_portal} frames")),
        ("peak memory", HumanBytes(report.peak.cpu_bytes).to_string()),
        ("peak on the GPU", HumanBytes(report.peak.gpu_bytes).to_string()),
    ] {
        write!(page, "<div><b>{figure}</b>{label}</div>")?;
    }
    writeln!(page, "</div>")
}

fn charts(page: &mut impl Write, report: &Report) -> io::Result<()> {
    let budget = Some(report.facts.budget_us as f32 / 1e3);
    let frames = vec![
        Series::new("streaming", "#3b82f6", |row| row.stream_us / 1e3),
        Series::new("the rest of the frame", "var(--frame)", |row| (row.frame_us - row.stream_us).max(0.0) / 1e3),
    ];
    let lanes = report.facts.lanes.iter().enumerate().map(|(index, lane)| {
        Series::new(&lane.name, &format!("#{}", lane.color), move |row: &Row| row.lane_us[index] / 1e3)
    });
    let memory = vec![
        Series::new("main memory", "#14b8a6", |row| row.cpu_kib as f32 / 1024.0),
        Series::new("GPU memory", "#f59e0b", |row| row.gpu_kib as f32 / 1024.0),
    ];
    Chart { title: "Frame time", unit: "ms", budget, series: frames }.write(page, report)?;
    Chart { title: "Lanes", unit: "ms", budget, series: lanes.collect() }.write(page, report)?;
    Chart { title: "Memory", unit: "MiB", budget: None, series: memory }.write(page, report)
}

fn worst_frames(page: &mut impl Write, report: &Report) -> io::Result<()> {
    writeln!(page, "<h2>The worst frames</h2>")?;
    writeln!(page, "<p>Jobs on their threads, the critical path in amber, and beneath them the steps by lane.</p>")?;
    for (rank, (number, frame)) in report.worst_frames.iter().enumerate() {
        let (row, open) = (frame.row, if rank < TIMELINES_OPEN { " open" } else { "" });
        let (phase, place) = (Text(&report.names[row.phase]), Text(&report.names[row.place]));
        write!(page, "<details{open}><summary>Frame {number}: {:.0} us, {:.0} streaming", row.frame_us, row.stream_us)?;
        writeln!(page, " ({phase}, {place})</summary>")?;
        timeline::write(page, frame, report)?;
        writeln!(page, "</details>")?;
    }
    Ok(())
}

fn times(page: &mut impl Write, report: &Report) -> io::Result<()> {
    let overruns = report.overruns.iter().map(|step| {
        let [frame, cursor, us] = [step.frame.to_string(), step.cursor.to_string(), format!("{:.0}", step.us)];
        [step.op.clone(), step.lane.clone(), step.block.clone(), cursor, frame, us]
    });
    table(page, "Overruns", ["Operation", "Lane", "Block", "Cursor", "Frame", "us"], overruns)?;

    let operations = report.ops.iter().map(|op| {
        let times = [op.total_us / 1e3, op.total_us / op.steps as f64, op.max_us.into()];
        let [total, mean, max] = times.map(|time| format!("{time:.1}"));
        [op.name.clone(), op.lane.clone(), op.steps.to_string(), total, mean, max]
    });
    let heads = ["Operation", "Lane", "Steps", "Total ms", "Mean us", "Longest us"];
    table(page, "Operations, by their longest step", heads, operations)?;

    let jobs = report.jobs.iter().map(|job| {
        [job.name.clone(), format!("{:.1}", job.total_us / report.frames as f64), format!("{:.1}", job.max_us)]
    });
    table(page, "Jobs", ["Job", "us a frame", "Longest us"], jobs)
}

fn stops(page: &mut impl Write, report: &Report) -> io::Result<()> {
    let portals = report.facts.portals.iter().map(|portal| {
        let outcome = format!("{:?}", portal.outcome).to_lowercase();
        [
            portal.to.clone(),
            portal.frame.to_string(),
            outcome,
            portal.ready_frames.to_string(),
            portal.missing.join("; "),
        ]
    });
    table(page, "Portals", ["To", "Frame", "Outcome", "Frames to ready", "Missing"], portals)?;

    let checkpoints = report.facts.checkpoints.iter().map(|point| {
        let counts = [point.frame, point.near_blocks, point.far_blocks, point.objects, point.drawn, point.backlog];
        let [frame, near, far, objects, drawn, backlog] = counts.map(|count| count.to_string());
        [point.name.clone(), frame, point.cell.clone(), near, far, objects, drawn, backlog]
    });
    table(page, "Checkpoints", ["Name", "Frame", "Cell", "Near", "Far", "Objects", "Drawn", "Backlog"], checkpoints)
}

fn table<const COLUMNS: usize>(
    page: &mut impl Write,
    title: &str,
    heads: [&str; COLUMNS],
    rows: impl ExactSizeIterator<Item = [String; COLUMNS]>,
) -> io::Result<()> {
    if rows.len() == 0 {
        return Ok(());
    }
    writeln!(page, "<h2>{title}</h2>")?;
    if rows.len() > TABLE_ROWS_MAX {
        writeln!(page, "<p>The first {TABLE_ROWS_MAX} of {}.</p>", rows.len())?;
    }
    writeln!(page, "<div class=scroll><table><tr><th>{}", heads.join("<th>"))?;
    for row in rows.take(TABLE_ROWS_MAX) {
        writeln!(page, "<tr><td>{}", row.map(|cell| Text(cell).to_string()).join("<td>"))?;
    }
    writeln!(page, "</table></div>")
}
