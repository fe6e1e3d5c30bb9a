//! Sets two runs of the same work side by side, and tells what has changed from what is noise.
//!
//! A run is a list of [`Figure`]s, which the game chooses, and the [`Times`] of its jobs and operations. A figure is
//! judged by its [`Tolerance`]. A time is judged against the other times, which met the same machine.

mod figure;
mod row;
mod table;
mod times;

pub use figure::{Figure, Tolerance};
pub use row::{Change, Row, Unit};
pub use times::TimeLimits;

use crate::slices::Times;
use serde::Serialize;
use std::collections::BTreeMap;

/// One run.
#[derive(Clone, Debug, Default)]
pub struct Measured {
    /// No two may have the same name.
    pub figures: Vec<Figure>,
    pub times: Times,
}

/// An earlier run, as a [baseline](crate::gate::Baseline) keeps it.
#[derive(Clone, Debug, Default)]
pub struct Reference {
    /// The figures that had a tolerance. A later run must have them all.
    pub(crate) judged: BTreeMap<String, u64>,
    pub(crate) unjudged: BTreeMap<String, u64>,
    pub(crate) times: Option<Times>,
}

impl From<&Measured> for Reference {
    fn from(run: &Measured) -> Self {
        let values = |is_judged: bool| {
            let figures = run.figures.iter().filter(|figure| (figure.tolerance != Tolerance::Unjudged) == is_judged);
            figures.map(|figure| (figure.name.clone(), figure.value)).collect()
        };
        Self { judged: values(true), unjudged: values(false), times: Some(run.times.clone()) }
    }
}

/// It displays as a table.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// How many times as long the median job or operation took after as before. That much is put down to the machine.
    pub machine_ratio: Option<f64>,
    /// The frames, the GPU, the jobs and the operations.
    pub times: Vec<Row>,
    pub figures: Vec<Row>,
}

impl Comparison {
    pub fn new(before: &Reference, after: &Measured, limits: &TimeLimits) -> Self {
        let (machine_ratio, times) = times::rows(before.times.as_ref(), &after.times, limits);
        Self { machine_ratio, times, figures: figure::rows(before, &after.figures) }
    }

    pub fn regressions(&self) -> impl Iterator<Item = &Row> {
        self.times.iter().chain(&self.figures).filter(|row| row.is_regression())
    }
}
