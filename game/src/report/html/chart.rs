//! Stacked figures over the whole route, with the portals marked.

use crate::report::{Report, Row, Text};
use std::io::{self, Write};

/// The plot's size in the picture's units, which are about a pixel. A longer route shares columns between frames.
pub(super) const WIDTH: f32 = 1100.0;
const HEIGHT: f32 = 170.0;
/// Room for the labels on the left.
pub(super) const MARGIN: f32 = 70.0;
/// More bands than this would paint the whole plot.
const PORTALS_MAX: usize = 400;

pub(super) struct Chart<'a> {
    pub title: &'a str,
    pub unit: &'a str,
    pub budget: Option<f32>,
    /// From the bottom up.
    pub series: Vec<Series>,
}

pub(super) struct Series {
    label: String,
    color: String,
    value: Box<dyn Fn(&Row) -> f32>,
}

impl Series {
    pub fn new(label: &str, color: &str, value: impl Fn(&Row) -> f32 + 'static) -> Self {
        Self { label: label.to_owned(), color: color.to_owned(), value: Box::new(value) }
    }
}

impl Chart<'_> {
    pub fn write(&self, page: &mut impl Write, report: &Report) -> io::Result<()> {
        let height_of =
            |row: &Row, layers: usize| self.series[..layers].iter().map(|series| (series.value)(row)).sum::<f32>();
        let total = |row: &Row| height_of(row, self.series.len());
        // A column shows the worst of its frames, so that no spike is averaged away.
        let frames_per_column = report.frames.div_ceil(WIDTH as usize).max(1);
        let columns = report.rows.chunks(frames_per_column);
        let columns: Vec<&Row> =
            columns.filter_map(|rows| rows.iter().max_by(|a, b| total(a).total_cmp(&total(b)))).collect();
        let top = 1.1 * columns.iter().map(|row| total(row)).chain(self.budget).fold(f32::EPSILON, f32::max);
        let x = |frame: f32| (frame / report.frames.max(1) as f32).min(1.0) * WIDTH;
        let y = |value: f32| HEIGHT - value / top * HEIGHT;

        self.write_heading(page)?;
        writeln!(
            page,
            "<svg role=img aria-label='{}' viewBox='-{MARGIN} -8 {} {}'>",
            self.title,
            WIDTH + MARGIN + 20.0,
            HEIGHT + 30.0
        )?;
        for value in ticks(top, 4.0) {
            let (y, unit) = (y(value), self.unit);
            writeln!(
                page,
                "<path class=grid d='M0 {y:.1}H{WIDTH}'/><text x=-8 y={:.1} text-anchor=end>{value} {unit}</text>",
                y + 4.0
            )?;
        }
        for frame in ticks(report.frames as f32, 10.0) {
            writeln!(page, "<text x={:.1} y={} text-anchor=middle>{frame}</text>", x(frame), HEIGHT + 16.0)?;
        }
        for (layer, series) in self.series.iter().enumerate().rev() {
            write!(page, "<path style='fill:{}' d='M0 {HEIGHT}", series.color)?;
            for (column, row) in (1..).zip(&columns) {
                write!(page, "V{:.1}H{:.1}", y(height_of(row, layer + 1)), x((column * frames_per_column) as f32))?;
            }
            writeln!(page, "V{HEIGHT}Z'/>")?;
        }
        for portal in report.facts.portals.iter().take(PORTALS_MAX) {
            let (left, width, to) = (x(portal.frame as f32), x(portal.frames as f32).max(1.0), Text(&portal.to));
            writeln!(
                page,
                "<rect class=portal x={left:.1} width={width:.1} height={HEIGHT}><title>Portal to {to}</title></rect>"
            )?;
        }
        if let Some(budget) = self.budget {
            writeln!(page, "<path class=limit d='M0 {:.1}H{WIDTH}'/>", y(budget))?;
        }
        writeln!(page, "</svg>")
    }

    fn write_heading(&self, page: &mut impl Write) -> io::Result<()> {
        write!(page, "<h2>{}</h2>\n<p>By frame:", self.title)?;
        let series = self.series.iter().map(|series| (series.label.as_str(), series.color.as_str()));
        let budget = self.budget.map(|_| ("streaming's budget", "var(--bad);height:2px;vertical-align:middle"));
        for (label, color) in series.chain([("portal", "var(--portal);opacity:.3")]).chain(budget) {
            write!(page, "<span class=key style='background:{color}'></span>{}", Text(label))?;
        }
        writeln!(page, "</p>")
    }
}

/// Round numbers from zero to `end`, of which there are about `count`.
pub(super) fn ticks(end: f32, count: f32) -> impl Iterator<Item = f32> {
    let rough = f64::from(end / count).max(0.001);
    let decade = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade * 1.3 >= rough).unwrap_or(10.0) * decade;
    (0..).map(move |index| (f64::from(index) * step) as f32).take_while(move |&value| value <= end)
}
