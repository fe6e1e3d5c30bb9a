//! `frames.csv`.

use super::Report;
use std::io::{self, Write};

pub(super) fn write(output: impl Write, report: &Report) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(output);
    let lanes = report.facts.lanes.iter().map(|lane| format!("{}_us", lane.name));
    let (first, last) = (["frame", "phase", "frame_us", "stream_us"], ["backlog", "cpu_kib", "gpu_kib", "place"]);
    table.write_record(first.map(String::from).into_iter().chain(lanes).chain(last.map(String::from)))?;
    for (number, row) in report.rows.iter().enumerate() {
        let (phase, place) = (&report.names[row.phase], as_text(&report.names[row.place]));
        let counts = (row.backlog, row.cpu_kib, row.gpu_kib);
        table.serialize((number, phase, row.frame_us, row.stream_us, row.lane_us, counts, place))?;
    }
    table.flush()
}

/// Marks what a spreadsheet would otherwise run as a formula.
fn as_text(cell: &str) -> String {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell.to_owned() }
}
