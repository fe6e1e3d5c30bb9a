//! Part one: figures that the virtual clock makes the same in every run, against a file of them.

use super::{
    route::GateRoute,
    verdict::{Finding, Judgement},
};
use crate::{
    error::{Error, OrBadInput, Result},
    output::{write_file, write_json},
    report::Report,
};
use landfall_profiles::TextFile;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, path::Path};

const VERSION: u32 = 1;

/// Each route's figures by name. Written out, that is one sorted line a figure, which diffs well.
#[derive(Serialize, Deserialize)]
pub(super) struct Baseline {
    version: u32,
    routes: BTreeMap<String, Figures>,
}

type Figures = BTreeMap<String, u64>;

/// Which way a figure gets worse, and how far it may go that way. The platforms' sines and cosines differ in their
/// last bits. That moves the player very slightly, which can add or remove a step, a frame or an object in view.
#[derive(Clone, Copy)]
enum Tolerance {
    /// Something spent, which may grow by this percentage and then by `slack`.
    Cost { percent: u64, slack: u64 },
    /// Something shown, which may shrink by this percentage.
    Content { percent: u64 },
}

impl Tolerance {
    const STEPS: Self = Self::Cost { percent: 5, slack: 20 };
    const BYTES: Self = Self::Cost { percent: 5, slack: 256 << 10 };
    const FRAMES: Self = Self::Cost { percent: 5, slack: 1 };
    const NO_MORE: Self = Self::Cost { percent: 0, slack: 0 };
    const NO_FEWER: Self = Self::Content { percent: 0 };
    const DRAWN: Self = Self::Content { percent: 2 };
    /// Smaller textures or coarser meshes show as less on the GPU.
    const DETAIL: Self = Self::Content { percent: 5 };
    /// Keeps a build whose frames never settle from passing as one that does not allocate.
    const SETTLED: Self = Self::Content { percent: 25 };

    /// The limit, if `now` is past it.
    fn exceeded_limit(self, before: u64, now: u64) -> Option<u64> {
        match self {
            Self::Cost { percent, slack } => {
                let limit = before.saturating_add(before.saturating_mul(percent) / 100).saturating_add(slack);
                (now > limit).then_some(limit)
            }
            Self::Content { percent } => {
                let limit = before - before.saturating_mul(percent) / 100;
                (now < limit).then_some(limit)
            }
        }
    }
}

struct Figure {
    name: String,
    value: u64,
    tolerance: Tolerance,
    /// Where in the run to look, if it belongs to one frame.
    place: String,
}

fn figures(report: &Report) -> Vec<Figure> {
    let (result, mut figures) = (&report.result, Vec::new());
    let mut add = |group: &str, place: &str, members: &[(&str, u64, Tolerance)]| {
        figures.extend(members.iter().map(|&(name, value, tolerance)| Figure {
            name: format!("{group}: {name}"),
            value,
            tolerance,
            place: place.to_owned(),
        }));
    };
    let (peak, allocations) = (&report.peak, result.allocations);
    add(
        "peak",
        "",
        &[("cpu_bytes", peak.cpu_bytes, Tolerance::BYTES), ("gpu_bytes", peak.gpu_bytes, Tolerance::BYTES)],
    );
    add("allocations", "", &[("settled_max", allocations.settled_max, Tolerance::NO_MORE)]);
    add("allocations", "", &[("settled_frames", allocations.settled_frames, Tolerance::SETTLED)]);
    for lane in &result.lanes {
        let members = [
            ("steps", lane.steps, Tolerance::STEPS),
            ("uploaded_bytes", lane.uploaded_bytes, Tolerance::BYTES),
            ("adopted_bytes", lane.adopted_bytes, Tolerance::BYTES),
        ];
        add(&format!("lane {}", lane.name), "", &members);
    }
    for (number, portal) in result.portals.iter().enumerate() {
        let members = [("ready_frames", portal.ready_frames, Tolerance::FRAMES)];
        add(&format!("portal {number:02} to {}", portal.to), &format!(" (frame {})", portal.frame), &members);
    }
    for point in &result.checkpoints {
        let members = [
            ("near_blocks", point.near_blocks, Tolerance::NO_FEWER),
            ("blocks", point.near_blocks + point.far_blocks, Tolerance::NO_FEWER),
            ("objects", point.objects, Tolerance::NO_FEWER),
            ("drawn", point.drawn, Tolerance::DRAWN),
            ("gpu_bytes", point.gpu_bytes, Tolerance::DETAIL),
        ];
        let (group, place) =
            (format!("checkpoint {}", point.name), format!(" (frame {}, cell {})", point.frame, point.cell));
        add(&group, &place, &members);
        // While there is a backlog, owners also hold what is retiring.
        for (owner, held) in point.owners.iter().filter(|_| point.backlog == 0) {
            add(&group, &place, &[(&format!("held by {owner}"), *held, Tolerance::NO_FEWER)]);
        }
    }
    figures
}

impl Default for Baseline {
    fn default() -> Self {
        Self { version: VERSION, routes: BTreeMap::new() }
    }
}

impl Baseline {
    /// The inner error says why there is nothing to compare with. The outer one is a file that is no baseline.
    pub fn load(path: &Path) -> Result<std::result::Result<Self, String>> {
        let Some(file) = TextFile::read_if_present(path).or_bad_input()? else {
            return Ok(Err(format!("{} does not exist; name one with --baseline", path.display())));
        };
        let refuse = |error| Error::bad_input(format!("{error}\nThat is not a baseline. `--update` writes one."));
        // The version is read first, since another one may have another shape.
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        if file.json::<Versioned>().map_err(refuse)?.version != VERSION {
            return Ok(Err(format!("{} is not of version {VERSION}", path.display())));
        }
        file.json().map(Ok).map_err(refuse)
    }

    pub fn insert(&mut self, route: &str, report: &Report) {
        let figures = figures(report).into_iter().map(|figure| (figure.name, figure.value));
        self.routes.insert(route.to_owned(), figures.collect());
    }

    pub fn figure(&self, route: &str, name: &str) -> Option<u64> {
        self.routes.get(route)?.get(name).copied()
    }

    pub fn set_figure(&mut self, route: &str, name: &str, value: u64) {
        self.routes.entry(route.to_owned()).or_default().insert(name.to_owned(), value);
    }

    pub fn save(&self, path: &Path) -> anyhow::Result<()> {
        write_file(path, |file| write_json(file, self))
    }

    pub fn judge(&self, report: &Report, route: &GateRoute) -> Judgement {
        compare(self.routes.get(route.name).unwrap_or(&Figures::new()), &figures(report), route.reproduction(1))
    }
}

fn compare(before: &Figures, now: &[Figure], reproduction: String) -> Judgement {
    let known: Vec<_> = now.iter().filter_map(|figure| Some((figure, *before.get(&figure.name)?))).collect();
    let worse = known.iter().filter_map(|&(Figure { name, value, tolerance, place }, was)| {
        let limit = tolerance.exceeded_limit(was, *value)?;
        Some(Finding(format!("{name}{place} is {value}, past the limit of {limit}; the baseline has {was}")))
    });
    let lost = before.keys().filter(|name| now.iter().all(|figure| figure.name != **name));
    let lost = lost.map(|name| Finding(format!("{name} is in the baseline, but the route no longer measures it")));
    let findings: Vec<_> = worse.chain(lost).collect();
    let lacking = now.iter().filter(|figure| !before.contains_key(&figure.name)).count();
    if findings.is_empty() && lacking > 0 {
        return Judgement::Incomparable(format!("the baseline lacks {lacking} figures, which --update adds"));
    }
    let remark = match known
        .iter()
        .filter(|(figure, was)| figure.tolerance.exceeded_limit(figure.value, *was).is_some())
        .count()
    {
        0 => format!("{} figures", known.len()),
        better => format!("{} figures, of which {better} are now better; --update holds them there", known.len()),
    };
    Judgement::of(findings, reproduction, remark)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(before: &[(&str, u64)], steps: u64, drawn: u64) -> String {
        let figure =
            |name: &str, value, tolerance| Figure { name: name.into(), value, tolerance, place: String::new() };
        let before = before.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
        let now = [figure("steps", steps, Tolerance::STEPS), figure("drawn", drawn, Tolerance::DRAWN)];
        format!("{:?}", compare(&before, &now, String::new()))
    }

    #[test]
    fn costing_more_and_showing_less_both_fail_just_past_their_tolerance() {
        let before = [("steps", 1000), ("drawn", 1000)];
        assert_eq!(judged(&before, 1070, 980), r#"Passed("2 figures")"#);
        assert!(judged(&before, 1071, 1000).contains("steps is 1071, past the limit of 1070; the baseline has 1000"));
        assert!(judged(&before, 1000, 979).contains("drawn is 979, past the limit of 980"));
        assert!(judged(&before, 500, 1000).contains("1 are now better"));
    }

    #[test]
    fn a_baseline_is_read_as_editors_and_shells_save_it() {
        let (folder, text) = (tempfile::tempdir().unwrap(), include_str!("samples/baseline-1.json"));
        let load = |bytes: &[u8]| {
            std::fs::write(folder.path().join("b.json"), bytes).unwrap();
            Baseline::load(&folder.path().join("b.json"))
        };
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), marked.as_bytes(), &wide] {
            assert_eq!(load(bytes).unwrap().unwrap().routes["tour"]["checkpoint login: held by lights"], 561);
        }
        assert!(load(br#"{"version": 2, "routes": []}"#).unwrap().is_err(), "another version is not compared");
    }

    #[test]
    fn a_figure_that_only_one_side_has_is_no_pass() {
        assert!(judged(&[], 1, 1).starts_with("Incomparable"));
        assert!(judged(&[("steps", 1)], 1, 1).starts_with("Incomparable"));
        assert!(judged(&[("steps", 1), ("drawn", 1), ("objects", 1)], 1, 1).contains("no longer measures"));
    }
}
