//! The baseline's file, and the two checks of a route against it.

use crate::{
    error::{Error, OrBadInput, Result},
    output::{write_file, write_json},
};
use landfall_measure::{
    compare::{Change, Comparison, Row},
    gate::{Baseline, Judgement},
};
use landfall_profiles::TextFile;
use serde::Deserialize;
use std::path::Path;

/// A job that seems grossly slower is replayed this often before it fails.
const REPLAYS_FOR_A_SLOW_JOB: u32 = 6;

/// The inner error says why there is nothing to compare with. The outer one is a file that is no baseline.
pub(super) fn load(path: &Path) -> Result<std::result::Result<Baseline, String>> {
    if !path.exists() {
        return Ok(Err(format!(
            "{} does not exist; name one with --baseline, or write it with --update",
            path.display()
        )));
    }
    let file = TextFile::read_large(path).or_bad_input()?;
    let refuse = |error| Error::bad_input(format!("{error}\nThat is not a baseline. `--update` writes one."));
    // The version is read first, since another one may have another shape.
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    if file.json::<Versioned>().map_err(refuse)?.version != Baseline::VERSION {
        return Ok(Err(format!("{} is not of version {}", path.display(), Baseline::VERSION)));
    }
    file.json().map(Ok).map_err(refuse)
}

/// A damaged baseline, as after a merge, is begun afresh. Any other file is refused, since updating would destroy it.
pub(super) fn load_to_update(path: &Path) -> Result<Baseline> {
    match load(path) {
        Ok(Ok(baseline)) => return Ok(baseline),
        _ if !path.exists() => return Ok(Baseline::default()),
        _ => {}
    }
    let file = TextFile::read_large(path).or_bad_input()?;
    let text = file.text().trim();
    if !(text.is_empty() || text.contains("\"version\"") && text.contains("\"routes\"")) {
        return Err(Error::bad_input(format!("{} is not a baseline, so --update leaves it alone", path.display())));
    }
    log::warn!("{} cannot be read as a baseline, so it will hold only these routes", path.display());
    Ok(Baseline::default())
}

pub(super) fn save(baseline: &Baseline, path: &Path) -> anyhow::Result<()> {
    write_file(path, |file| write_json(file, baseline))
}

fn findings(rows: &[Row]) -> Vec<String> {
    rows.iter().filter(|row| row.is_regression()).map(ToString::to_string).collect()
}

pub(super) fn judge_figures(comparison: &Comparison, advice: Vec<String>) -> Judgement {
    let count = |change: Change| comparison.figures.iter().filter(|row| row.change == change).count();
    let (findings, known) = (findings(&comparison.figures), comparison.figures.len());
    let remark = match (count(Change::New), count(Change::Better)) {
        (lacking @ 1.., _) if findings.is_empty() => {
            return Judgement::Incomparable {
                cause: format!("the baseline lacks {lacking} figures, which --update adds"),
            };
        }
        (_, 0) => format!("{known} figures"),
        (_, better) => format!("{known} figures, of which {better} are now better; --update holds them there"),
    };
    Judgement::of(findings, advice, remark)
}

pub(super) fn are_times_decided(comparison: &Comparison, replays: u32) -> bool {
    replays >= REPLAYS_FOR_A_SLOW_JOB || !comparison.times.iter().any(Row::is_regression)
}

pub(super) fn judge_times(comparison: &Comparison, advice: Vec<String>) -> Judgement {
    match comparison.machine_ratio {
        Some(ratio) => {
            let remark = format!("the median one takes {ratio:.2} of its time in the baseline");
            Judgement::of(findings(&comparison.times), advice, remark)
        }
        None if comparison.times.iter().any(|row| row.before.is_some()) => {
            Judgement::Skipped { cause: "the route is too short to judge its jobs".to_owned() }
        }
        None => Judgement::Skipped { cause: "the baseline has no times of jobs, which --update adds".to_owned() },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use landfall_measure::compare::{Figure, Measured, TimeLimits, Tolerance, Unit};

    const SAMPLE: &str = include_str!("samples/baseline-1.json");

    /// The sample's three figures, and then one more.
    fn compared(baseline: &Baseline, count: usize, lights: u64) -> Comparison {
        let figures = [
            ("checkpoint login: held by lights", lights),
            ("lane retire: steps", 19862),
            ("portal 00 to Alderwick: ready_frames", 16),
            ("another", 1),
        ];
        let figure = |&(name, value)| Figure::new(name, value, Unit::Count, Tolerance::Content { percent: 0 });
        let run = Measured { figures: figures[..count].iter().map(figure).collect(), ..Measured::default() };
        Comparison::new(&baseline.get("tour").unwrap(), &run, &TimeLimits::ANY_MACHINE)
    }

    #[test]
    fn a_baseline_without_times_is_read_whole_as_editors_and_shells_save_it() {
        let folder = tempfile::tempdir().unwrap();
        let load = |bytes: &[u8]| {
            std::fs::write(folder.path().join("b.json"), bytes).unwrap();
            load(&folder.path().join("b.json"))
        };
        let marked = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
        let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [SAMPLE.as_bytes(), marked.as_bytes(), &wide] {
            let comparison = compared(&load(bytes).unwrap().unwrap(), 3, 561);
            assert_eq!(judge_figures(&comparison, Vec::new()), Judgement::Passed { remark: "3 figures".into() });
            assert!(matches!(judge_times(&comparison, Vec::new()), Judgement::Skipped { .. }));
        }
        assert!(load(br#"{"version": 2, "routes": []}"#).unwrap().is_err(), "another version is not compared");
    }

    #[test]
    fn a_figure_that_only_one_side_has_is_no_pass_and_hides_no_failure() {
        let baseline = serde_json::from_str(SAMPLE).unwrap();
        let judged = |count, lights| judge_figures(&compared(&baseline, count, lights), Vec::new());
        assert!(matches!(judged(4, 561), Judgement::Incomparable { .. }));
        assert!(judged(2, 561).is_failure() && judged(4, 560).is_failure());
    }
}
