//! Files that the program writes for its user.

use crate::error::{Error, Result};
use anyhow::Context;
use landfall_render::Picture;
use serde::Serialize;
use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::Path,
};

/// Refuses a folder that cannot be written to, before any work has been done.
pub fn make_folder(folder: &Path) -> Result<()> {
    let writable = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder).map(drop));
    writable.map_err(|error| Error::bad_input(format!("cannot write to the folder {}: {error}", folder.display())))
}

pub fn write_file(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> anyhow::Result<()> {
    let written = File::create(path).map(BufWriter::new).and_then(|mut file| write(&mut file).and(file.flush()));
    written.with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_json(mut output: impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut output, value)?;
    writeln!(output)
}

pub fn write_png(output: impl Write, picture: &Picture) -> io::Result<()> {
    let mut encoder = png::Encoder::new(output, picture.size.x, picture.size.y);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&picture.rgba)?;
    Ok(writer.finish()?)
}
