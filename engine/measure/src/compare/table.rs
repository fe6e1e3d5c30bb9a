//! A comparison as a table of text.

use super::{
    Comparison,
    row::{Change, Row},
};
use crate::markup::one_line;
use std::fmt;

/// A longer name loses its middle.
const NAME_WIDTH_MAX: usize = 56;

impl Row {
    fn is_shown(&self) -> bool {
        self.is_headline || matches!(self.change, Change::Better | Change::Worse | Change::Lost | Change::Tolerated)
    }

    fn cells(&self) -> [String; 6] {
        let [before, after] = [self.before, self.after].map(|value| value.map_or("-".into(), |it| self.unit.show(it)));
        let [percent, net] =
            [self.percent, self.net_percent].map(|percent| percent.map_or(String::new(), |it| format!("{it:+.1}%")));
        let change = match self.change {
            Change::Same | Change::NotJudged => "",
            Change::Tolerated => "within tolerance",
            Change::Noise => "noise",
            Change::Better => "better",
            Change::Worse => "WORSE",
            Change::New => "new",
            Change::Lost => "LOST",
        };
        [shortened(&one_line(&self.name)), before, after, percent, net, change.to_owned()]
    }
}

fn shortened(name: &str) -> String {
    let (length, kept) = (name.chars().count(), (NAME_WIDTH_MAX - "...".len()) / 2);
    if length <= NAME_WIDTH_MAX {
        return name.to_owned();
    }
    name.chars().take(kept).chain("...".chars()).chain(name.chars().skip(length - kept)).collect()
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rows = self.times.iter().chain(&self.figures);
        let shown = Vec::from_iter(rows.clone().filter(|row| row.is_shown()).map(Row::cells));
        let width = shown.iter().map(|[name, ..]| name.chars().count()).max().unwrap_or(0);
        let left_out = rows.count() - shown.len();
        let headings = ["", "before", "after", "change", "net", ""].map(String::from);
        for [name, before, after, percent, net, change] in [headings].into_iter().chain(shown) {
            let line = format!("{name:<width$} {before:>11} {after:>11} {percent:>9} {net:>9}  {change}");
            writeln!(f, "{}", line.trim_end())?;
        }
        write!(f, "{left_out} small or unchanged rows are left out.")?;
        self.machine_ratio.map_or(Ok(()), |ratio| {
            write!(f, " `net` leaves out interruptions, and a ratio of {ratio:.2} that is put down to the machine.")
        })
    }
}
