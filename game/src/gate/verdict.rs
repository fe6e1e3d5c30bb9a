//! What the gate found, as plain text, Markdown and JUnit.

use crate::{error::Status, output::OutputSet, terminal};
use landfall_measure::Escaped;
use std::{
    fmt,
    io::{self, Write},
    path::{Path, PathBuf},
};

const MARKDOWN_FILE: &str = "gate.md";
const JUNIT_FILE: &str = "junit.xml";

/// For each check. One cause often breaks a limit in hundreds of places.
const FINDINGS_SHOWN: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// Whether the route can be played at all.
    Run,
    Exact,
    Timing,
    Race,
    Parallel,
}

impl Part {
    fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Exact => "exact figures",
            Self::Timing => "real time",
            Self::Race => "against a build",
            Self::Parallel => "parallel frame",
        }
    }
}

/// One thing that is wrong: where, the figure and the limit.
#[derive(Debug, PartialEq)]
pub(super) struct Finding(pub String);

#[derive(Debug, PartialEq)]
pub(super) enum Judgement {
    Passed(String),
    Failed {
        findings: Vec<Finding>,
        reproduction: String,
    },
    Incomparable(String),
    /// Not tried, since an earlier route failed.
    Skipped,
    /// The gate ended early, for this reason.
    Aborted(String),
}

impl Judgement {
    /// Passed with `remark` if nothing was found.
    pub fn of(findings: Vec<Finding>, reproduction: String, remark: String) -> Self {
        if findings.is_empty() { Self::Passed(remark) } else { Self::Failed { findings, reproduction } }
    }

    fn is_failure(&self) -> bool {
        matches!(self, Self::Failed { .. } | Self::Aborted(_))
    }

    fn headline(&self) -> String {
        match self {
            Self::Passed(remark) => format!("passed: {remark}"),
            Self::Failed { .. } | Self::Aborted(_) => "FAILED".to_owned(),
            Self::Incomparable(cause) => format!("NOT COMPARED: {cause}"),
            Self::Skipped => "skipped after a failure".to_owned(),
        }
    }

    fn details(&self) -> Vec<String> {
        let (findings, reproduction) = match self {
            Self::Failed { findings, reproduction } => (findings, reproduction),
            Self::Aborted(cause) => return vec![cause.clone()],
            _ => return Vec::new(),
        };
        let shown = findings.iter().take(FINDINGS_SHOWN).map(|finding| finding.0.clone());
        let more = (findings.len() > FINDINGS_SHOWN).then(|| format!("and {} more", findings.len() - FINDINGS_SHOWN));
        shown.chain(more).chain([format!("To reproduce: {reproduction}")]).collect()
    }
}

struct Check {
    route: &'static str,
    part: Part,
    judgement: Judgement,
}

impl Check {
    fn status(&self) -> Status {
        match (&self.judgement, self.part) {
            (Judgement::Passed(_) | Judgement::Skipped, _) => Status::Success,
            (Judgement::Failed { .. }, Part::Run) | (Judgement::Aborted(_), _) => Status::Failed,
            (Judgement::Failed { .. }, _) => Status::Regression,
            (Judgement::Incomparable(_), _) => Status::Incomparable,
        }
    }
}

#[derive(Default)]
pub(super) struct Verdict {
    checks: Vec<Check>,
    /// The baseline that `--update` has written.
    updated: Option<PathBuf>,
}

impl Verdict {
    /// What the files say while the gate is running.
    pub fn unfinished() -> Self {
        let mut verdict = Self::default();
        verdict.abort("It is still running, or it was killed.");
        verdict
    }

    pub fn add(&mut self, route: &'static str, part: Part, judgement: Judgement) {
        self.checks.push(Check { route, part, judgement });
    }

    pub fn abort(&mut self, cause: impl fmt::Display) {
        self.add("gate", Part::Run, Judgement::Aborted(cause.to_string()));
    }

    pub fn set_updated(&mut self, baseline: &Path) {
        self.updated = Some(baseline.to_owned());
    }

    /// The status of the worst check.
    pub fn status(&self) -> Status {
        let has = |status: &Status| self.checks.iter().any(|check| check.status() == *status);
        [Status::Failed, Status::Regression, Status::Incomparable].into_iter().find(has).unwrap_or(Status::Success)
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.status(), Status::Failed | Status::Regression)
    }

    pub fn add_files(&self, outputs: &mut OutputSet) {
        outputs.add(MARKDOWN_FILE, |file| self.write_markdown(file));
        outputs.add(JUNIT_FILE, |file| self.write_junit(file));
    }

    pub fn remove_files(outputs: &mut OutputSet) {
        [MARKDOWN_FILE, JUNIT_FILE].into_iter().for_each(|name| outputs.remove(name));
    }

    fn conclusion(&self) -> &'static str {
        let is_aborted = self.checks.iter().any(|check| matches!(check.judgement, Judgement::Aborted(_)));
        match self.status() {
            _ if is_aborted => "The gate failed: it did not finish.",
            Status::Success if self.updated.is_some() => "The gate updated its baseline, and checked nothing.",
            Status::Success => "The gate passed.",
            Status::Regression => "The gate found a regression.",
            Status::Incomparable => "The gate did not pass: it had nothing to compare with.",
            Status::Failed | Status::BadInput => "The gate failed: a route could not be played cleanly.",
        }
    }

    fn write_markdown(&self, mut page: impl Write) -> io::Result<()> {
        writeln!(page, "## {}\n\n| Route | Part | Result |\n|---|---|---|", self.conclusion())?;
        for Check { route, part, judgement } in &self.checks {
            writeln!(page, "| {route} | {} | {} |", part.name(), markdown_text(&judgement.headline()))?;
        }
        for Check { route, part, judgement } in &self.checks {
            if judgement.is_failure() {
                writeln!(page, "\n### {route}: {}\n", part.name())?;
            }
            // Indented, so that it is shown as it is.
            judgement
                .details()
                .iter()
                .flat_map(|text| text.lines())
                .try_for_each(|line| writeln!(page, "    {}", terminal::Escaped(line)))?;
        }
        Ok(())
    }

    fn write_junit(&self, mut file: impl Write) -> io::Result<()> {
        let count = |is: fn(&Judgement) -> bool| self.checks.iter().filter(|check| is(&check.judgement)).count();
        let failures = count(Judgement::is_failure);
        let errors = count(|judgement| matches!(judgement, Judgement::Incomparable(_)));
        let (tests, skipped) = (self.checks.len(), count(|judgement| *judgement == Judgement::Skipped));
        writeln!(file, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(
            file,
            r#"<testsuite name="gate" tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}">"#
        )?;
        for Check { route, part, judgement } in &self.checks {
            let body = match judgement {
                Judgement::Passed(remark) => format!("<system-out>{}</system-out>", Escaped(remark)),
                Judgement::Failed { .. } | Judgement::Aborted(_) => {
                    let details = judgement.details();
                    format!(r#"<failure message="{}">{}</failure>"#, Escaped(&details[0]), Escaped(details.join("\n")))
                }
                Judgement::Incomparable(cause) => format!(r#"<error message="{}"/>"#, Escaped(cause)),
                Judgement::Skipped => "<skipped/>".to_owned(),
            };
            writeln!(file, r#"  <testcase classname="{route}" name="{}">{body}</testcase>"#, part.name())?;
        }
        writeln!(file, "</testsuite>")
    }
}

fn markdown_text(text: &str) -> String {
    let escape = |c: char| if "\\`*_[]<>|&~".contains(c) { format!("\\{c}") } else { c.to_string() };
    text.replace(char::is_control, " ").chars().map(escape).collect()
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(baseline) = &self.updated {
            return write!(f, "Wrote {}", baseline.display());
        }
        for Check { route, part, judgement } in &self.checks {
            writeln!(f, "{route:<14}{:<17}{}", part.name(), judgement.headline())?;
            judgement.details().iter().try_for_each(|line| writeln!(f, "    {line}"))?;
        }
        write!(f, "\n{}", self.conclusion())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failed() -> Judgement {
        Judgement::of(vec![Finding("a <step> & more".into())], "landfall run tour".into(), String::new())
    }

    #[test]
    fn the_worst_check_decides_and_nothing_compared_is_no_pass() {
        let mut verdict = Verdict::default();
        verdict.add("tour", Part::Exact, Judgement::Passed(String::new()));
        assert_eq!(verdict.status(), Status::Success);
        for (part, judgement, status) in [
            (Part::Race, Judgement::Incomparable(String::new()), Status::Incomparable),
            (Part::Timing, failed(), Status::Regression),
            (Part::Run, failed(), Status::Failed),
        ] {
            verdict.add("tour", part, judgement);
            assert_eq!(verdict.status(), status);
        }
    }

    #[test]
    fn findings_and_paths_stay_text_in_junit_and_markdown() {
        let missing = Judgement::Incomparable("a|<b>.json".into());
        let mut verdict = Verdict::default();
        verdict.add("tour", Part::Timing, failed());
        verdict.add("tour", Part::Exact, missing);
        let (mut junit, mut markdown) = (Vec::new(), Vec::new());
        verdict.write_junit(&mut junit).unwrap();
        verdict.write_markdown(&mut markdown).unwrap();
        let (junit, markdown) = (String::from_utf8(junit).unwrap(), String::from_utf8(markdown).unwrap());
        assert!(junit.contains(r#"tests="2" failures="1" errors="1" skipped="0""#), "{junit}");
        assert!(junit.contains(r#"<failure message="a &#60;step&#62; &#38; more">"#), "{junit}");
        assert!(markdown.contains(r"a\|\<b\>.json |") && markdown.contains("\n    a <step> & more\n"), "{markdown}");
    }
}
