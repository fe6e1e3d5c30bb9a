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
mod image;
mod key;
pub mod records;

pub use container::{DatFile, DatWriter, Entry, FileKind, Listing, Packing};
pub use dats::Dats;
pub use error::{Damage, FileError, FileProblem, RecordError};
pub use image::Image;
pub use key::{AnyRecord, Key, LandBlockInfoKey, LandBlockKey, RecordKind, RegionKey};

/// The most that a record may hold, stored or unpacked. A 4,096 by 4,096 image of four bytes a pixel is this size.
pub const RECORD_BYTES_MAX: usize = 64 << 20;
/// The most levels in a record's BSP tree. The deepest known in the game's files has 63.
pub const TREE_DEPTH_MAX: usize = 1024;
