//! One line of a comparison.

use serde::Serialize;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    #[serde(rename = "us")]
    Microseconds,
    Bytes,
    Frames,
    Count,
}

impl Unit {
    /// For a reader.
    pub(super) fn show(self, value: f64) -> String {
        match self {
            Self::Microseconds if value >= 1e3 => format!("{:.1} ms", value / 1e3),
            Self::Microseconds => format!("{value:.0} us"),
            Self::Bytes if value >= f64::from(1 << 20) => format!("{:.2} MiB", value / f64::from(1 << 20)),
            Self::Bytes => format!("{:.1} KiB", value / 1024.0),
            Self::Frames | Self::Count => value.to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Same,
    /// A figure that differs by no more than its tolerance.
    Tolerated,
    /// A time that differs by no more than the machine could explain.
    Noise,
    Better,
    Worse,
    /// A figure with a tolerance, which only the later run has.
    New,
    /// Likewise for the earlier run. That is a regression.
    Lost,
    NotJudged,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub name: String,
    pub unit: Unit,
    pub before: Option<f64>,
    pub after: Option<f64>,
    pub percent: Option<f64>,
    /// For a time: the change in its typical length, without interruptions and had the machine been equally fast.
    pub net_percent: Option<f64>,
    pub change: Change,
    /// For a figure that is worse: the value that it has passed.
    pub limit: Option<u64>,
    /// Where in the run to look, or nothing.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub place: String,
    /// Whether less of it is better.
    #[serde(skip)]
    pub(crate) is_cost: bool,
    /// Whether the table has it even if it has not changed.
    #[serde(skip)]
    pub(super) is_headline: bool,
}

impl Row {
    pub(super) fn new(name: String, unit: Unit, before: Option<f64>, after: Option<f64>) -> Self {
        let percent =
            before.zip(after).filter(|&(before, _)| before > 0.0).map(|(before, after)| percent(after / before));
        let (change, place) = (Change::NotJudged, String::new());
        Self {
            name,
            unit,
            before,
            after,
            percent,
            net_percent: None,
            change,
            limit: None,
            place,
            is_cost: true,
            is_headline: false,
        }
    }

    pub fn is_regression(&self) -> bool {
        matches!(self.change, Change::Worse | Change::Lost)
    }
}

/// To a tenth.
pub(super) fn percent(ratio: f64) -> f64 {
    // Adding zero turns a negative zero into a plain one.
    ((ratio - 1.0) * 1e3).round() / 10.0 + 0.0
}

/// A sentence about a regression.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.name)?;
        if !self.place.is_empty() {
            write!(f, " ({})", self.place)?;
        }
        let (Some(before), Some(after)) = (self.before, self.after) else {
            return write!(f, " is measured in only one of the two runs");
        };
        let percent = self.percent.map_or(String::new(), |percent| format!(" ({percent:+}%)"));
        match (self.limit, self.net_percent) {
            (Some(limit), _) => write!(f, " went from {before} to {after}{percent}, past the limit of {limit}"),
            (None, net) => {
                write!(f, " went from {} to {}{percent}", self.unit.show(before), self.unit.show(after))?;
                net.map_or(Ok(()), |net| write!(f, ", which is {net:+}% net of the machine"))
            }
        }
    }
}
