//! Whole numbers that a run measures, such as bytes and steps.

use super::{
    Reference,
    row::{Change, Row, Unit},
};
use std::collections::BTreeSet;

#[derive(Clone, Debug)]
pub struct Figure {
    pub name: String,
    pub value: u64,
    pub unit: Unit,
    pub tolerance: Tolerance,
    /// Where in the run to look, if it belongs to one frame.
    pub place: String,
    /// Whether a table has it even if it has not changed.
    pub is_headline: bool,
}

/// Which way a figure gets worse, and how far it may go that way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tolerance {
    /// Something spent, which may grow by this percentage and then by `slack`.
    Cost { percent: u64, slack: u64 },
    /// Something shown or gained, which may shrink by this percentage.
    Content { percent: u64 },
    /// Something spent that is only shown, since it varies between equal runs or another figure covers it.
    Unjudged,
}

impl Figure {
    /// A headline figure, with no place.
    pub fn new(name: impl Into<String>, value: u64, unit: Unit, tolerance: Tolerance) -> Self {
        Self { name: name.into(), value, unit, tolerance, place: String::new(), is_headline: true }
    }

    fn row(&self, before: Option<u64>) -> Row {
        let limit = before.and_then(|before| self.tolerance.exceeded_limit(before, self.value));
        let change = match before {
            Some(before) if before == self.value => Change::Same,
            _ if self.tolerance == Tolerance::Unjudged => Change::NotJudged,
            None => Change::New,
            Some(_) if limit.is_some() => Change::Worse,
            Some(before) if self.tolerance.exceeded_limit(self.value, before).is_some() => Change::Better,
            Some(_) => Change::Tolerated,
        };
        Row {
            change,
            limit,
            place: self.place.clone(),
            is_cost: !matches!(self.tolerance, Tolerance::Content { .. }),
            is_headline: self.is_headline,
            ..Row::new(self.name.clone(), self.unit, before.map(|value| value as f64), Some(self.value as f64))
        }
    }
}

impl Tolerance {
    /// The limit, if `after` is past it.
    fn exceeded_limit(self, before: u64, after: u64) -> Option<u64> {
        match self {
            Self::Cost { percent, slack } => {
                let limit = before.saturating_add(before.saturating_mul(percent) / 100).saturating_add(slack);
                (after > limit).then_some(limit)
            }
            Self::Content { percent } => {
                let limit = before.saturating_sub(before.saturating_mul(percent) / 100);
                (after < limit).then_some(limit)
            }
            Self::Unjudged => None,
        }
    }
}

pub(super) fn rows(before: &Reference, after: &[Figure]) -> Vec<Row> {
    let value_before = |name: &str| before.judged.get(name).or(before.unjudged.get(name)).copied();
    let names = BTreeSet::from_iter(after.iter().map(|figure| &figure.name));
    let lost = before.judged.iter().filter(|(name, _)| !names.contains(name)).map(|(name, &value)| Row {
        change: Change::Lost,
        ..Row::new(name.clone(), Unit::Count, Some(value as f64), None)
    });
    after.iter().map(|figure| figure.row(value_before(&figure.name))).chain(lost).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::Measured;
    use Change::*;

    fn figures(steps: u64, drawn: u64, resident: u64) -> Vec<Figure> {
        vec![
            Figure::new("steps", steps, Unit::Count, Tolerance::Cost { percent: 5, slack: 20 }),
            Figure::new("drawn", drawn, Unit::Count, Tolerance::Content { percent: 2 }),
            Figure::new("resident", resident, Unit::Bytes, Tolerance::Unjudged),
        ]
    }

    fn compared(before: &[Figure], after: &[Figure]) -> Vec<Row> {
        rows(&Reference::from(&Measured { figures: before.to_vec(), ..Measured::default() }), after)
    }

    fn changes(before: &[Figure], after: &[Figure]) -> Vec<Change> {
        compared(before, after).iter().map(|row| row.change).collect()
    }

    #[test]
    fn costing_more_and_showing_less_are_both_worse_just_past_their_tolerance() {
        let before = figures(1000, 1000, 1000);
        assert_eq!(changes(&before, &figures(1070, 980, 1000)), [Tolerated, Tolerated, Same]);
        assert_eq!(changes(&before, &figures(1071, 979, 9000)), [Worse, Worse, NotJudged]);
        assert_eq!(changes(&before, &figures(500, 2000, 1)), [Better, Better, NotJudged]);
        let sentence = compared(&before, &figures(1071, 0, 0))[0].to_string();
        assert_eq!(sentence, "steps went from 1000 to 1071 (+7.1%), past the limit of 1070");
    }

    #[test]
    fn only_a_judged_figure_is_missed_when_one_run_lacks_it() {
        let all = figures(1, 1, 1);
        assert_eq!(changes(&all[..1], &all), [Same, New, NotJudged]);
        assert_eq!(changes(&all, &all[..1]), [Same, Lost]);
    }
}
