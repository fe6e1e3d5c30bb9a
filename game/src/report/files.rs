//! The files of a report.

use super::{hitches::Recorded, html, model::Report};
use crate::output::{OutputSet, write_json};
use landfall_jobs::FRAME_TIME;
use std::{
    io::{self, Write},
    path::Path,
};

type Writer = fn(&Report, &mut dyn Write) -> io::Result<()>;

const FILES: [(&str, Writer); 4] = [
    ("report.json", |report, file| write_json(file, report)),
    ("frames.csv", |report, file| report.timings.write_csv(file)),
    ("report.html", |report, file| html::write(file, report)),
    ("trace.json", |report, file| {
        report.timings.write_trace(file, FRAME_TIME, &report.marks(), &report.result.environment)
    }),
];

impl Report {
    pub fn add_files(&self, outputs: &mut OutputSet, subfolder: &Path) {
        FILES.iter().for_each(|(name, write)| outputs.add(subfolder.join(name), |file| write(self, file)));
    }

    /// The moments to label in the trace, each with its frame.
    fn marks(&self) -> Vec<(u64, String)> {
        let portals = self.result.portals.iter().flat_map(|portal| {
            let end = (portal.frame + portal.frames - 1, format!("portal {}", portal.outcome));
            let met = portal
                .conditions
                .iter()
                .filter_map(|(name, frames)| Some((portal.frame + frames.as_ref()? - 1, format!("ready: {name}"))));
            [(portal.frame, format!("portal to {}", portal.to)), end].into_iter().chain(met)
        });
        let checkpoints =
            self.result.checkpoints.iter().map(|point| (point.frame, format!("checkpoint {}", point.name)));
        portals.chain(checkpoints).chain(self.result.recording.iter().flat_map(Recorded::marks)).collect()
    }

    /// Removes those of an earlier report.
    pub fn remove_files(outputs: &mut OutputSet, subfolder: &Path) {
        FILES.iter().for_each(|(name, _)| outputs.remove(subfolder.join(name)));
    }
}
