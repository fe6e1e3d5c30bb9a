//! A verdict in the formats that CI systems read.

use super::verdict::{Check, Conclusion, Judgement, Verdict};
use crate::{
    machine::Machine,
    markup::{Escaped, one_line},
};
use serde_json::{Map, json};
use std::io::{self, Write};

/// Of `gate.json`. Fields may be added within one.
const VERSION: u32 = 1;

pub type WriteFile = fn(&Verdict, &mut dyn Write) -> io::Result<()>;

impl Verdict {
    /// Each file's name, and what writes it.
    pub const FILES: [(&str, WriteFile); 4] = [
        ("gate.md", Self::write_markdown),
        ("junit.xml", Self::write_junit),
        ("gate.json", Self::write_json),
        ("benchmark.json", Self::write_benchmark),
    ];

    fn write_markdown(&self, page: &mut dyn Write) -> io::Result<()> {
        writeln!(page, "## {}\n\n| Route | Part | Result |\n|---|---|---|", self.conclusion())?;
        for Check { route, part, judgement } in &self.checks {
            writeln!(page, "| {} | {part} | {} |", markdown_text(route), markdown_text(&judgement.headline()))?;
        }
        // Indented lines are shown as they are.
        for Check { route, part, judgement } in self.checks.iter().filter(|check| check.judgement.is_failure()) {
            writeln!(page, "\n### {}: {part}\n", markdown_text(route))?;
            judgement.details().iter().try_for_each(|line| writeln!(page, "    {line}"))?;
        }
        for (route, comparison) in &self.comparisons {
            writeln!(page, "\n### {}, against the baseline\n", markdown_text(route))?;
            comparison.to_string().lines().try_for_each(|line| writeln!(page, "    {line}"))?;
        }
        Ok(())
    }

    fn write_junit(&self, file: &mut dyn Write) -> io::Result<()> {
        let count = |is: fn(&Judgement) -> bool| self.checks.iter().filter(|check| is(&check.judgement)).count();
        let (tests, failures) = (self.checks.len(), count(Judgement::is_failure));
        let errors = count(|judgement| matches!(judgement, Judgement::Incomparable { .. }));
        let skipped = count(|judgement| matches!(judgement, Judgement::Skipped { .. }));
        writeln!(file, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(
            file,
            r#"<testsuite name="gate" tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}">"#
        )?;
        for Check { route, part, judgement } in &self.checks {
            let body = match judgement {
                Judgement::Passed { remark } => format!("<system-out>{}</system-out>", Escaped(remark)),
                Judgement::Regressed { .. } | Judgement::Broken { .. } | Judgement::Aborted { .. } => {
                    let details = judgement.details();
                    let first = details.first().map_or("", String::as_str);
                    format!(r#"<failure message="{}">{}</failure>"#, Escaped(first), Escaped(details.join("\n")))
                }
                Judgement::Incomparable { cause } => format!(r#"<error message="{}"/>"#, Escaped(cause)),
                Judgement::Skipped { cause } => format!(r#"<skipped message="{}"/>"#, Escaped(cause)),
            };
            writeln!(file, r#"  <testcase classname="{}" name="{part}">{body}</testcase>"#, Escaped(route))?;
        }
        writeln!(file, "</testsuite>")
    }

    fn write_json(&self, file: &mut dyn Write) -> io::Result<()> {
        let comparisons = self.comparisons.iter().map(|(route, comparison)| (route.clone(), json!(comparison)));
        let verdict = json!({
            "version": VERSION,
            "passed": self.conclusion() <= Conclusion::Updated,
            "conclusion": self.conclusion(),
            "machine": Machine::this(),
            "checks": self.checks,
            "routes": Map::from_iter(comparisons),
        });
        writeln!(file, "{verdict:#}")
    }

    /// What github-action-benchmark reads as `customSmallerIsBetter`.
    fn write_benchmark(&self, file: &mut dyn Write) -> io::Result<()> {
        let entries = self.comparisons.iter().flat_map(|(route, comparison)| {
            let costs = comparison.times.iter().chain(&comparison.figures).filter(|row| row.is_cost);
            costs.filter_map(move |row| {
                Some(json!({"name": format!("{route}: {}", row.name), "unit": row.unit, "value": row.after?}))
            })
        });
        writeln!(file, "{:#}", serde_json::Value::from_iter(entries))
    }
}

fn markdown_text(text: &str) -> String {
    let escape = |c: char| if "\\`*_[]<>|&~#".contains(c) { format!("\\{c}") } else { c.to_string() };
    one_line(text).chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::{Comparison, Figure, Measured, TimeLimits, Tolerance, Unit};
    use serde_json::Value;

    #[test]
    fn every_file_has_the_failure_and_keeps_names_as_text() {
        let run = |bytes| Measured {
            figures: vec![
                Figure::new("peak", bytes, Unit::Bytes, Tolerance::Cost { percent: 0, slack: 0 }),
                Figure::new("drawn", 5, Unit::Count, Tolerance::Content { percent: 0 }),
            ],
            ..Measured::default()
        };
        let (mut verdict, route) = (Verdict::default(), "a|<b>\n");
        verdict.add(route, "real time", Judgement::of(vec!["a <step> & more".into()], Vec::new(), String::new()));
        verdict.add(route, "exact figures", Judgement::Incomparable { cause: "none".into() });
        verdict.add_comparison(route, Comparison::new(&(&run(1024)).into(), &run(1536), &TimeLimits::ANY_MACHINE));
        let [markdown, junit, json, benchmark] = Verdict::FILES.map(|(_, write)| {
            let mut file = Vec::new();
            write(&verdict, &mut file).unwrap();
            String::from_utf8(file).unwrap()
        });

        assert!(junit.contains(r#"tests="2" failures="1" errors="1" skipped="0""#), "{junit}");
        assert!(
            junit.contains(r#"<failure message="a &#60;step&#62; &#38; more">"#) && !junit.contains("<b>"),
            "{junit}"
        );
        for text in [r"| a\|\<b\>  | real time |", "\n    a <step> & more\n", "1.0 KiB     1.5 KiB    +50.0%"] {
            assert!(markdown.contains(text), "{markdown}");
        }
        let [json, benchmark] = [json, benchmark].map(|text| serde_json::from_str::<Value>(&text).unwrap());
        assert_eq!((&json["passed"], &json["conclusion"]), (&json!(false), &json!("regression")));
        assert_eq!(json["checks"][0]["findings"], json!(["a <step> & more"]));
        assert_eq!(json["routes"][route]["figures"][0]["percent"], 50.0);
        let last = benchmark.as_array().unwrap().last();
        assert_eq!(last, Some(&json!({"name": "a|<b>\n: peak", "unit": "bytes", "value": 1536.0})));
    }
}
