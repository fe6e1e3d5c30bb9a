//! Reads and writes the DAT container and its records.
//!
//! A DAT file maps 32-bit ids to byte strings. [`Dats`] opens a world's files and hands out parsed [`records`];
//! [`DatWriter`] makes such files. Nothing read from a file is trusted: see [`Damage`] for what is refused.
//!
//! ```
//! use landfall_dat::{DatWriter, Dats, FileKind, records::*};
//! use landfall_space::PaletteId;
//!
//! let folder = tempfile::tempdir()?;
//! let (id, palette) = (PaletteId(0x0400_0001), Palette { colors: vec![Color::rgb(200, 40, 0)] });
//! let mut portal = DatWriter::new(FileKind::Portal);
//! portal.insert(id, &palette)?;
//! portal.save(folder.path())?;
//! DatWriter::new(FileKind::Cell).save(folder.path())?;
//!
//! assert_eq!(Dats::open(folder.path())?.get(id)?, Some(palette));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[macro_use]
mod codec;
#[cfg(test)]
mod arbitrary;
mod container;
mod dats;
mod error;
mod file_kind;
mod image;
mod key;
mod limits;
pub mod records;

pub use container::{DatFile, DatWriter, Entry, Listing, Packing};
pub use dats::Dats;
pub use error::{Damage, FileError, FileProblem, RecordError};
pub use file_kind::FileKind;
pub use image::Image;
pub use key::{AnyRecord, Key, LandBlockInfoKey, LandBlockKey, RecordKind, RegionKey};
pub use limits::{RECORD_BYTES_MAX, TREE_DEPTH_MAX};
