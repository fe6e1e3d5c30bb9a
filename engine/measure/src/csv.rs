//! A run as a table, with a row for each frame.

use crate::timings::{Table, Timings};
use std::io::{self, Write};

impl Timings {
    pub fn write_csv(&self, output: impl Write) -> io::Result<()> {
        let Table { schema, rows, lane_us, counters, gpu_us } = &self.table;
        let mut csv = csv::Writer::from_writer(output);
        let lanes: Vec<_> = schema.lanes.iter().map(|lane| format!("{}_us", lane.name)).collect();
        let passes: Vec<_> = schema.gpu_passes.iter().map(|pass| format!("gpu_{pass}_us")).collect();
        csv.serialize((
            ["frame", "phase", "frame_us", "stream_us"],
            lanes,
            &schema.counters,
            passes,
            "gpu_wait_us",
            ["place", "work_us", "span_us"],
        ))?;
        for (number, row) in rows.iter().enumerate() {
            let [phase, place] = [row.phase, row.place].map(|name| as_text(&self.names[name]));
            let lane_us: Vec<_> = lane_us.iter().map(|column| column[number]).collect();
            let counters: Vec<_> = counters.iter().map(|column| column[number]).collect();
            let gpu_us: Vec<_> = gpu_us.iter().map(|column| column[number]).collect();
            csv.serialize((
                schema.first_frame + number,
                phase,
                row.frame_us,
                row.stream_us,
                lane_us,
                counters,
                gpu_us,
                row.gpu_wait_us,
                place,
                row.work_us,
                row.span_us,
            ))?;
        }
        csv.flush()
    }
}

/// Marks what a spreadsheet would otherwise run as a formula.
fn as_text(cell: &str) -> String {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell.to_owned() }
}
