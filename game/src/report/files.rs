//! The files of a report.

use super::{html, model::Report};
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
    ("trace.json", |report, file| report.timings.write_trace(file, FRAME_TIME)),
];

impl Report {
    pub fn add_files(&self, outputs: &mut OutputSet, subfolder: &Path) {
        FILES.iter().for_each(|(name, write)| outputs.add(subfolder.join(name), |file| write(self, file)));
    }

    /// Removes those of an earlier report.
    pub fn remove_files(outputs: &mut OutputSet, subfolder: &Path) {
        FILES.iter().for_each(|(name, _)| outputs.remove(subfolder.join(name)));
    }
}
