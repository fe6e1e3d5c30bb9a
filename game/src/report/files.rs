//! The files of a report.

use super::{html, model::Report};
use crate::output::{write_file, write_json};
use landfall_jobs::FRAME_TIME;
use std::path::Path;

impl Report {
    pub fn write_files(&self, folder: &Path) -> anyhow::Result<()> {
        write_file(&folder.join("report.json"), |file| write_json(file, self))?;
        write_file(&folder.join("frames.csv"), |file| self.timings.write_csv(file))?;
        write_file(&folder.join("report.html"), |file| html::write(file, self))?;
        write_file(&folder.join("trace.json"), |file| self.timings.write_trace(file, FRAME_TIME))
    }
}
