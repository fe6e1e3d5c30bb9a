//! `report.html`.

use super::{
    model::Report,
    records::Counter,
    result::{Portal, WaitRun, largest_first},
};
use indicatif::HumanBytes;
use landfall_measure::html::{Bands, Bar, Chart, Page, Series, Timeline};
use landfall_stream::Wait;
use std::{
    cmp::Reverse,
    io::{self, Write},
};

/// As many as someone will scroll through.
const PORTAL_TIMELINES: usize = 12;
/// For each of [`Wait::ALL`].
const WAIT_COLORS: [u32; Wait::ALL.len()] = [0xC4CBD6, 0xF2B134, 0xC9A2F5, 0x5ED3C4, 0xF0A070, 0x86B8F5];

pub(super) fn write(output: impl Write, report: &Report) -> io::Result<()> {
    let Report { result, timings, .. } = report;
    let subtitle = format!("{}; state hash {}. {}.", report.conditions(), result.state_hash, result.environment);
    let mut page = Page::begin(output, timings, &result.route, &subtitle)?;
    page.verdict(report.is_good(), &report.verdict())?;
    let slowest_portal = result.portals.iter().map(|portal| portal.ready_frames).max().unwrap_or(0);
    page.figures(&[
        ("slowest portal", format!("{slowest_portal} frames")),
        ("peak memory", report.peak_resident()),
        ("peak on the GPU", HumanBytes(result.memory.peak_gpu_capacity_bytes).to_string()),
    ])?;

    let band = |portal: &Portal| (portal.frame..portal.frame + portal.frames, format!("Portal to {}", portal.to));
    let portals = Bands { label: "portal", ranges: result.portals.iter().map(band).collect() };
    page.time_charts(&portals)?;
    if let Some(recording) = &result.recording {
        let series = vec![
            Series::new("recorded", 0xF59E0B, |frame| timings.counter(Counter::ALL.len())[frame] as f32),
            Series::new("replayed", 0x14B8A6, |frame| timings.rows()[frame].frame_us),
        ];
        page.chart(&Chart { title: "Frames as recorded and as replayed", unit: "us", budget: None, series }, &portals)?;
        let hitches = recording.hitches.iter().map(|hitch| {
            let [recorded, replayed] = [hitch.recorded_us, hitch.replayed_us].map(|us| format!("{us:.0}"));
            [hitch.frame.to_string(), recorded, replayed, hitch.explanation()]
        });
        page.table("Hitches", ["Frame", "Recorded, us", "Replayed, us", "Cause"], hitches)?;
    }
    let mebibytes = |kib: Counter| move |frame: usize| timings.counter(kib as usize)[frame] as f32 / 1024.0;
    let series = vec![
        Series::new("main memory", 0x14B8A6, mebibytes(Counter::CpuKib)),
        Series::new("GPU memory", 0xF59E0B, mebibytes(Counter::GpuKib)),
    ];
    page.chart(&Chart { title: "Memory of the world's data", unit: "MiB", budget: None, series }, &portals)?;
    page.worst_frames()?;

    let portals = result.portals.iter().map(|portal @ Portal { to, frame, outcome, ready_frames, missing, .. }| {
        [
            to.clone(),
            frame.to_string(),
            outcome.to_string(),
            ready_frames.to_string(),
            portal.waits_text(),
            missing.join("; "),
        ]
    });
    page.table("Portals", ["To", "Frame", "Outcome", "Frames to ready", "Waits", "Missing"], portals)?;
    let mut slowest = Vec::from_iter(result.portals.iter().filter(|portal| !portal.timeline.is_empty()));
    slowest.sort_by_key(|portal| Reverse(portal.ready_frames));
    let timelines = Vec::from_iter(slowest.into_iter().take(PORTAL_TIMELINES).map(timeline));
    let legend = "What each waited for, and what the builders did meanwhile, in real time in the run's first pass.";
    page.timelines("The slowest portals", legend, &timelines)?;

    let bytes = |bytes: u64| HumanBytes(bytes).to_string();
    for (title, kinds) in
        [("Main memory at its peak", &result.memory.cpu), ("GPU memory at its peak", &result.memory.gpu)]
    {
        page.table(title, ["Kind", "Size"], largest_first(kinds).map(|(kind, size)| [kind.clone(), bytes(size)]))?;
    }
    let assets = result.memory.largest_assets.iter();
    let assets = assets.map(|it| [format!("{} {}", it.kind, it.id), bytes(it.cpu_bytes), bytes(it.gpu_bytes)]);
    page.table("The largest assets", ["Asset", "Main memory", "GPU memory"], assets)?;
    page.time_tables()?;
    let checkpoints = result.checkpoints.iter().map(|point| {
        let counts = [point.frame, point.near_blocks, point.far_blocks, point.objects, point.drawn, point.backlog];
        let [frame, near, far, objects, drawn, backlog] = counts.map(|count| count.to_string());
        [point.name.clone(), frame, point.cell.clone(), near, far, objects, drawn, backlog]
    });
    page.table("Checkpoints", ["Name", "Frame", "Cell", "Near", "Far", "Objects", "Drawn", "Backlog"], checkpoints)
}

fn timeline(portal: &Portal) -> Timeline {
    let bar = |WaitRun { wait, frames, start_ms, end_ms }: &WaitRun| Bar {
        ms: *start_ms..*end_ms,
        color: WAIT_COLORS[Wait::ALL.iter().position(|known| known.name() == wait).unwrap_or(0)],
        label: wait.clone(),
        details: format!(", {frames} frames"),
    };
    let conditions = portal.conditions.iter().map(|(name, frames)| match frames {
        Some(frames) => format!("{name} after {frames}"),
        None => format!("{name} never"),
    });
    let conditions = Vec::from_iter(conditions).join(", ");
    let summary = format!("To {}: ready in {} frames ({conditions})", portal.to, portal.ready_frames);
    let mut timeline =
        Timeline { summary, rows: vec![("waits for".to_owned(), portal.timeline.iter().map(bar).collect())] };
    timeline.add_bursts(&portal.builds);
    timeline
}
