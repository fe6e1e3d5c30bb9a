//! What a gate found.

use crate::{compare::Comparison, markup::one_line};
use serde::Serialize;
use std::fmt;

/// The result of one check. Each finding is one thing that is wrong, and the advice says what to do next.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum Judgement {
    Passed {
        remark: String,
    },
    Regressed {
        findings: Vec<String>,
        advice: Vec<String>,
    },
    /// The route could not be played cleanly.
    Broken {
        findings: Vec<String>,
        advice: Vec<String>,
    },
    /// There was nothing to compare with, which is never a pass.
    Incomparable {
        cause: String,
    },
    /// The check was not made, and the gate can pass without it.
    Skipped {
        cause: String,
    },
    /// The gate ended early.
    Aborted {
        cause: String,
    },
}

impl Judgement {
    /// Passed with `remark` if nothing was found.
    pub fn of(findings: Vec<String>, advice: Vec<String>, remark: String) -> Self {
        if findings.is_empty() { Self::Passed { remark } } else { Self::Regressed { findings, advice } }
    }

    pub fn is_failure(&self) -> bool {
        self.conclusion() >= Conclusion::Regression
    }

    fn conclusion(&self) -> Conclusion {
        match self {
            Self::Passed { .. } | Self::Skipped { .. } => Conclusion::Passed,
            Self::Incomparable { .. } => Conclusion::Incomparable,
            Self::Regressed { .. } => Conclusion::Regression,
            Self::Broken { .. } => Conclusion::Broken,
            Self::Aborted { .. } => Conclusion::Unfinished,
        }
    }

    pub(super) fn headline(&self) -> String {
        one_line(&match self {
            Self::Passed { remark } => format!("passed: {remark}"),
            Self::Regressed { .. } | Self::Broken { .. } | Self::Aborted { .. } => "FAILED".to_owned(),
            Self::Incomparable { cause } => format!("NOT COMPARED: {cause}"),
            Self::Skipped { cause } => format!("skipped: {cause}"),
        })
    }

    /// Single lines.
    pub(super) fn details(&self) -> Vec<String> {
        match self {
            Self::Regressed { findings, advice } | Self::Broken { findings, advice } => {
                findings.iter().chain(advice).map(|text| one_line(text)).collect()
            }
            Self::Aborted { cause } => cause.lines().map(one_line).collect(),
            _ => Vec::new(),
        }
    }
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Passed,
    Updated,
    Incomparable,
    Regression,
    Broken,
    Unfinished,
}

impl fmt::Display for Conclusion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "The gate passed.",
            Self::Updated => "The gate updated its baseline, and checked nothing.",
            Self::Incomparable => "The gate did not pass: it had nothing to compare with.",
            Self::Regression => "The gate found a regression.",
            Self::Broken => "The gate failed: a route could not be played cleanly.",
            Self::Unfinished => "The gate failed: it did not finish.",
        })
    }
}

#[derive(Serialize)]
pub(super) struct Check {
    pub route: String,
    pub part: &'static str,
    #[serde(flatten)]
    pub judgement: Judgement,
}

/// It displays as each route's table, and then every check.
#[derive(Default)]
pub struct Verdict {
    pub(super) checks: Vec<Check>,
    /// Each route against the baseline.
    pub(super) comparisons: Vec<(String, Comparison)>,
    /// The baseline that has been written.
    updated: Option<String>,
}

impl Verdict {
    /// What the files should say while the gate is running.
    pub fn unfinished() -> Self {
        let mut verdict = Self::default();
        verdict.abort("It is still running, or it was killed.");
        verdict
    }

    pub fn add(&mut self, route: &str, part: &'static str, judgement: Judgement) {
        self.checks.push(Check { route: route.to_owned(), part, judgement });
    }

    /// Adds a route's table. It judges nothing.
    pub fn add_comparison(&mut self, route: &str, comparison: Comparison) {
        self.comparisons.push((route.to_owned(), comparison));
    }

    pub fn abort(&mut self, cause: impl fmt::Display) {
        self.add("gate", "run", Judgement::Aborted { cause: cause.to_string() });
    }

    pub fn set_updated(&mut self, baseline: impl fmt::Display) {
        self.updated = Some(baseline.to_string());
    }

    /// That of the worst check.
    pub fn conclusion(&self) -> Conclusion {
        let best = if self.updated.is_some() { Conclusion::Updated } else { Conclusion::Passed };
        self.checks.iter().map(|check| check.judgement.conclusion()).fold(best, Conclusion::max)
    }

    pub fn has_failed(&self, route: &str) -> bool {
        self.checks.iter().any(|check| check.route == route && check.judgement.is_failure())
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (route, comparison) in &self.comparisons {
            writeln!(f, "{}, against the baseline\n{comparison}\n", one_line(route))?;
        }
        if let Some(baseline) = &self.updated {
            return write!(f, "Wrote {baseline}");
        }
        for Check { route, part, judgement } in &self.checks {
            writeln!(f, "{:<13} {part:<16} {}", one_line(route), judgement.headline())?;
            judgement.details().iter().try_for_each(|line| writeln!(f, "    {line}"))?;
        }
        write!(f, "\n{}", self.conclusion())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_check_decides_and_nothing_compared_is_no_pass() {
        let (mut verdict, findings) = (Verdict::default(), vec!["slow".to_owned()]);
        for (judgement, conclusion) in [
            (Judgement::of(Vec::new(), Vec::new(), String::new()), Conclusion::Passed),
            (Judgement::Incomparable { cause: String::new() }, Conclusion::Incomparable),
            (Judgement::of(findings.clone(), Vec::new(), String::new()), Conclusion::Regression),
            (Judgement::Broken { findings, advice: Vec::new() }, Conclusion::Broken),
            (Judgement::Skipped { cause: String::new() }, Conclusion::Broken),
        ] {
            verdict.add("tour", "real time", judgement);
            assert_eq!(verdict.conclusion(), conclusion);
        }
    }
}
