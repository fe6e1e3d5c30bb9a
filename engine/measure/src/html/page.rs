//! The sections of the page. A game writes those that it wants, in its own order.

use super::{
    chart::{Bands, Chart, Series},
    timeline::{self, Timeline},
};
use crate::{markup::Escaped, timings::Timings};
use std::io::{self, Write};

/// A table that grows with the run is cut off here.
const TABLE_ROWS_MAX: usize = 100;
/// The timelines that are open when the page loads.
const TIMELINES_OPEN: usize = 3;
const PASS_COLORS: [u32; 4] = [0x14B8A6, 0x64748B, 0xF59E0B, 0xB07AE8];

/// A page that is being written. All text that it is given stays text.
pub struct Page<'a, W> {
    output: W,
    timings: &'a Timings,
}

impl<'a, W: Write> Page<'a, W> {
    pub fn begin(mut output: W, timings: &'a Timings, title: &str, subtitle: &str) -> io::Result<Self> {
        let (title, program, style) = (Escaped(title), Escaped(timings.terms.program), include_str!("style.css"));
        writeln!(output, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>")?;
        writeln!(output, "<meta name=viewport content='width=device-width, initial-scale=1'>")?;
        let policy = "default-src 'none'; style-src 'unsafe-inline'";
        writeln!(output, "<meta http-equiv=Content-Security-Policy content=\"{policy}\">")?;
        writeln!(output, "<title>{title} - {program}</title>\n<style>\n{style}</style>")?;
        writeln!(output, "<h1>{title}</h1>\n<p>{}</p>", Escaped(subtitle))?;
        Ok(Self { output, timings })
    }

    /// A green or red box, whose first line is bold.
    pub fn verdict(&mut self, is_good: bool, lines: &[String]) -> io::Result<()> {
        write!(self.output, "<div class='verdict{}'>", if is_good { " good" } else { "" })?;
        lines.iter().try_for_each(|line| write!(self.output, "<div>{}</div>", Escaped(line)))?;
        writeln!(self.output, "</div>")
    }

    /// The main times in large type, followed by the game's `own` labels and figures.
    pub fn figures(&mut self, own: &[(&str, String)]) -> io::Result<()> {
        let (timings, milliseconds) = (self.timings, |us: f32| format!("{:.2} ms", us / 1e3));
        let times = [
            ("median frame", milliseconds(timings.frame_us.p50)),
            ("worst frame", milliseconds(timings.frame_us.max)),
            ("worst streaming", milliseconds(timings.stream_us.max)),
            (
                "median work / span",
                format!("{:.2} / {}", timings.parallel.work_us / 1e3, milliseconds(timings.parallel.span_us)),
            ),
        ];
        write!(self.output, "<div class=figures>")?;
        for (label, figure) in times.iter().chain(own) {
            write!(self.output, "<div><b>{}</b>{}</div>", Escaped(figure), Escaped(label))?;
        }
        writeln!(self.output, "</div>")
    }

    /// Charts of each frame's time and of its lanes, against the budget; and of the GPU's passes, if they were timed.
    pub fn time_charts(&mut self, bands: &Bands) -> io::Result<()> {
        let (table, budget) = (&self.timings.table, Some(self.timings.budget_us as f32 / 1e3).filter(|&ms| ms > 0.0));
        let rest_us = |frame: usize| (table.rows[frame].frame_us - table.rows[frame].stream_us).max(0.0);
        let series = vec![
            Series::new("streaming", 0x3B82F6, |frame| table.rows[frame].stream_us / 1e3),
            Series::new("the rest of the frame", 0x8E9BB0, |frame| rest_us(frame) / 1e3),
        ];
        self.chart(&Chart { title: "Frame time", unit: "ms", budget, series }, bands)?;
        if !table.lane_us.is_empty() {
            let lanes = table.schema.lanes.iter().zip(&table.lane_us);
            let series = lanes.map(|(lane, us)| Series::new(&lane.name, lane.color, |frame| us[frame] / 1e3)).collect();
            self.chart(&Chart { title: "Lanes", unit: "ms", budget, series }, bands)?;
        }
        if self.timings.gpu_us.is_none() {
            return Ok(());
        }
        let passes = table.schema.gpu_passes.iter().zip(&table.gpu_us).zip(PASS_COLORS.into_iter().cycle());
        let series = passes.map(|((pass, us), color)| Series::new(pass, color, |frame| us[frame].unwrap_or(0.0) / 1e3));
        self.chart(&Chart { title: "GPU time", unit: "ms", budget: None, series: series.collect() }, bands)
    }

    pub fn chart(&mut self, chart: &Chart, bands: &Bands) -> io::Result<()> {
        chart.write(&mut self.output, self.timings.table.schema.first_frame, self.timings.frames, bands)
    }

    /// A timeline of each.
    pub fn worst_frames(&mut self) -> io::Result<()> {
        let Self { output, timings } = self;
        writeln!(output, "<h2>The worst frames</h2>")?;
        writeln!(
            output,
            "<p>Each thread has a row of jobs, with the critical path in amber, and beneath it its steps in the \
             colours of their lanes. Point at a bar for its name and time.</p>"
        )?;
        for (rank, (number, frame)) in timings.worst_frames.iter().enumerate() {
            let (row, open) = (frame.row, if rank < TIMELINES_OPEN { " open" } else { "" });
            let [phase, place] = [row.phase, row.place].map(|name| Escaped(&timings.names[name]));
            write!(output, "<details{open}><summary>Frame {number}: {:.0} us", row.frame_us)?;
            writeln!(
                output,
                ", {:.0} streaming; work {:.0} us, span {:.0} us ({phase}, {place})</summary>",
                row.stream_us, row.work_us, row.span_us
            )?;
            timeline::write(output, frame, timings)?;
            writeln!(output, "</details>")?;
        }
        Ok(())
    }

    /// A section of timelines, such as one for each loading screen. Without any it is left out.
    pub fn timelines(&mut self, title: &str, legend: &str, timelines: &[Timeline]) -> io::Result<()> {
        let output = &mut self.output;
        if !timelines.is_empty() {
            writeln!(output, "<h2>{}</h2>\n<p>{}</p>", Escaped(title), Escaped(legend))?;
        }
        for (rank, timeline) in timelines.iter().enumerate() {
            let open = if rank < TIMELINES_OPEN { " open" } else { "" };
            writeln!(output, "<details{open}><summary>{}</summary>", Escaped(&timeline.summary))?;
            timeline.write(output)?;
            writeln!(output, "</details>")?;
        }
        Ok(())
    }

    /// Tables of the overruns, the operations and the jobs.
    pub fn time_tables(&mut self) -> io::Result<()> {
        let timings = self.timings;
        let overruns = timings.overruns.iter().map(|overrun| {
            let step = overrun.step.clone();
            let (frame, us) = (overrun.frame.to_string(), format!("{:.0}", overrun.us));
            [step.operation, step.lane, step.subject.to_string(), step.cursor.to_string(), frame, us]
        });
        self.table("Overruns", ["Operation", "Lane", "Subject", "Cursor", "Frame", "Time, us"], overruns)?;

        let operations = timings.ops.iter().map(|op| {
            let times = [op.total_us / 1e3, op.total_us / op.steps as f64, op.max_us.into()];
            let [total, mean, max] = times.map(|time| format!("{time:.1}"));
            [op.name.clone(), op.lane.clone(), op.steps.to_string(), total, mean, max]
        });
        let headings = ["Operation", "Lane", "Steps", "Total, ms", "Mean, us", "Longest, us"];
        self.table("Operations, by their longest step", headings, operations)?;

        let jobs = timings.jobs.iter().map(|job| {
            [job.name.clone(), format!("{:.1}", job.total_us / timings.frames as f64), format!("{:.1}", job.max_us)]
        });
        self.table("Jobs", ["Job", "Mean, us", "Longest, us"], jobs)
    }

    /// A table without rows is left out.
    pub fn table<const COLUMNS: usize>(
        &mut self,
        title: &str,
        headings: [&str; COLUMNS],
        rows: impl ExactSizeIterator<Item = [String; COLUMNS]>,
    ) -> io::Result<()> {
        if rows.len() == 0 {
            return Ok(());
        }
        let output = &mut self.output;
        writeln!(output, "<h2>{}</h2>", Escaped(title))?;
        if rows.len() > TABLE_ROWS_MAX {
            writeln!(output, "<p>The first {TABLE_ROWS_MAX} of {}.</p>", rows.len())?;
        }
        let headings = headings.map(|heading| Escaped(heading).to_string());
        writeln!(output, "<div class=scroll><table><tr><th>{}", headings.join("<th>"))?;
        for row in rows.take(TABLE_ROWS_MAX) {
            writeln!(output, "<tr><td>{}", row.map(|cell| Escaped(cell).to_string()).join("<td>"))?;
        }
        writeln!(output, "</table></div>")
    }
}
