//! `report.html`.

use super::{model::Report, records::Counter, result::Portal};
use indicatif::HumanBytes;
use landfall_measure::html::{Bands, Chart, Page, Series};
use std::io::{self, Write};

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
    let mebibytes = |kib: Counter| move |frame: usize| timings.counter(kib as usize)[frame] as f32 / 1024.0;
    let series = vec![
        Series::new("main memory", 0x14B8A6, mebibytes(Counter::CpuKib)),
        Series::new("GPU memory", 0xF59E0B, mebibytes(Counter::GpuKib)),
    ];
    page.chart(&Chart { title: "Memory of the world's data", unit: "MiB", budget: None, series }, &portals)?;
    page.worst_frames()?;
    page.time_tables()?;

    let portals = result.portals.iter().map(|Portal { to, frame, outcome, ready_frames, missing, .. }| {
        [to.clone(), frame.to_string(), outcome.to_string(), ready_frames.to_string(), missing.join("; ")]
    });
    page.table("Portals", ["To", "Frame", "Outcome", "Frames to ready", "Missing"], portals)?;
    let checkpoints = result.checkpoints.iter().map(|point| {
        let counts = [point.frame, point.near_blocks, point.far_blocks, point.objects, point.drawn, point.backlog];
        let [frame, near, far, objects, drawn, backlog] = counts.map(|count| count.to_string());
        [point.name.clone(), frame, point.cell.clone(), near, far, objects, drawn, backlog]
    });
    page.table("Checkpoints", ["Name", "Frame", "Cell", "Near", "Far", "Objects", "Drawn", "Backlog"], checkpoints)
}
