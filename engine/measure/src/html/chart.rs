//! Stacked figures over the whole run.

use crate::markup::Escaped;
use std::{
    io::{self, Write},
    ops::Range,
};

/// The plot's size in the picture's units, which are about a pixel. In a longer run several frames share a column.
pub(super) const WIDTH: f32 = 1100.0;
const HEIGHT: f32 = 170.0;
/// Room for the labels on the left.
pub(super) const MARGIN: f32 = 70.0;
/// More bands than this would cover the whole plot.
const BANDS_MAX: usize = 400;

pub struct Chart<'a> {
    pub title: &'a str,
    pub unit: &'a str,
    /// Where to draw a line for streaming's budget.
    pub budget: Option<f32>,
    /// From the bottom up.
    pub series: Vec<Series<'a>>,
}

pub struct Series<'a> {
    label: &'a str,
    color: u32,
    value: Box<dyn Fn(usize) -> f32 + 'a>,
}

impl<'a> Series<'a> {
    /// `color` is `0xRRGGBB`, and `value` is given a frame's index among those of the report.
    pub fn new(label: &'a str, color: u32, value: impl Fn(usize) -> f32 + 'a) -> Self {
        Self { label, color, value: Box::new(value) }
    }
}

/// Ranges of frames to shade, such as those of loading screens.
pub struct Bands<'a> {
    /// What they are, for the legend.
    pub label: &'a str,
    /// Each with its tooltip.
    pub ranges: Vec<(Range<u64>, String)>,
}

impl Chart<'_> {
    pub(super) fn write(
        &self,
        page: &mut impl Write,
        first_frame: usize,
        frames: usize,
        bands: &Bands,
    ) -> io::Result<()> {
        let height_of =
            |frame: usize, layers: usize| self.series[..layers].iter().map(|series| (series.value)(frame)).sum::<f32>();
        let total = |frame: usize| height_of(frame, self.series.len());
        // A column shows the worst of its frames, so that no spike is averaged away.
        let frames_per_column = frames.div_ceil(WIDTH as usize).max(1);
        let worst_from = |first| (first..frames).take(frames_per_column).max_by(|&a, &b| total(a).total_cmp(&total(b)));
        let columns: Vec<usize> = (0..frames).step_by(frames_per_column).filter_map(worst_from).collect();
        let top = 1.1 * columns.iter().map(|&frame| total(frame)).chain(self.budget).fold(f32::EPSILON, f32::max);
        let x = |frame: f32| (frame / frames.max(1) as f32).min(1.0) * WIDTH;
        let y = |value: f32| HEIGHT - value / top * HEIGHT;

        self.write_heading(page, bands)?;
        let (title, width, height) = (Escaped(self.title), WIDTH + MARGIN + 20.0, HEIGHT + 30.0);
        writeln!(page, "<svg role=img aria-label='{title}' viewBox='-{MARGIN} -8 {width} {height}'>")?;
        for value in ticks(top, 4.0) {
            let (y, unit) = (y(value), Escaped(self.unit));
            write!(page, "<path class=grid d='M0 {y:.1}H{WIDTH}'/>")?;
            writeln!(page, "<text x=-8 y={:.1} text-anchor=end>{value} {unit}</text>", y + 4.0)?;
        }
        for frame in ticks(frames as f32, 10.0).filter(|frame| frame.fract() == 0.0) {
            let number = first_frame + frame as usize;
            writeln!(page, "<text x={:.1} y={} text-anchor=middle>{number}</text>", x(frame), HEIGHT + 16.0)?;
        }
        for (layer, series) in self.series.iter().enumerate().rev() {
            write!(page, "<path fill='#{:06X}' d='M0 {HEIGHT}", series.color)?;
            for (column, &frame) in (1..).zip(&columns) {
                write!(page, "V{:.1}H{:.1}", y(height_of(frame, layer + 1)), x((column * frames_per_column) as f32))?;
            }
            writeln!(page, "V{HEIGHT}Z'/>")?;
        }
        for (range, tooltip) in bands.ranges.iter().take(BANDS_MAX) {
            let [left, right] =
                [range.start, range.end].map(|frame| x(frame.saturating_sub(first_frame as u64) as f32));
            let width = (right - left).max(1.0);
            write!(page, "<rect class=band x={left:.1} width={width:.1} height={HEIGHT}>")?;
            writeln!(page, "<title>{}</title></rect>", Escaped(tooltip))?;
        }
        if let Some(budget) = self.budget {
            writeln!(page, "<path class=limit d='M0 {:.1}H{WIDTH}'/>", y(budget))?;
        }
        writeln!(page, "</svg>")
    }

    fn write_heading(&self, page: &mut impl Write, bands: &Bands) -> io::Result<()> {
        write!(page, "<h2>{}</h2>\n<p>By frame:", Escaped(self.title))?;
        for series in &self.series {
            write!(page, "<span class=key style='background:#{:06X}'></span>{}", series.color, Escaped(series.label))?;
        }
        if !bands.ranges.is_empty() {
            write!(page, "<span class='key band'></span>{}", Escaped(bands.label))?;
        }
        if self.budget.is_some() {
            write!(page, "<span class='key limit'></span>streaming's budget")?;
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
