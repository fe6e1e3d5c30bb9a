//! The files of one world, read as one.

use crate::records::{LandBlock, LandBlockInfo, Palette, Region, RenderSurface, SurfaceFlags};
use crate::{Damage, DatFile, FileError, FileKind, FileProblem, Image, Key, RecordError, RecordKind};
use crate::{LandBlockInfoKey, LandBlockKey, RegionKey};
use landfall_space::{BlockId, PaletteId, RenderSurfaceId, SurfaceTextureId};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A world's files, as they were when they were opened. Any number of threads may read at once.
///
/// Once another program has changed a file, reading from it fails with [`Damage::FileChanged`].
#[derive(Debug)]
pub struct Dats {
    folder: PathBuf,
    cell: DatFile,
    portal: DatFile,
    highres: Result<DatFile, FileError>,
}

impl Dats {
    /// Opens the world in a folder, or in the folder that holds a file. Names match in any letter case.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let folder = Folder::find(path.as_ref())?;
        let open = |kind| DatFile::open(&folder.file(kind), kind);
        let (portal, cell, highres) = (open(FileKind::Portal)?, open(FileKind::Cell)?, open(FileKind::Highres));
        Ok(Self { folder: folder.path, cell, portal, highres })
    }

    /// Whether `path` leads to a folder with either of the two files that a world needs, intact or not.
    pub fn exist_at(path: &Path) -> bool {
        Folder::find(path)
            .is_ok_and(|folder| [FileKind::Cell, FileKind::Portal].iter().any(|&kind| folder.file(kind).exists()))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The cell file, the portal file, and the high-resolution file if there is a usable one.
    pub fn files(&self) -> impl Iterator<Item = &DatFile> {
        [&self.cell, &self.portal].into_iter().chain(&self.highres)
    }

    /// Why the high-resolution file is left out although it exists. The world is whole without it.
    pub fn warning(&self) -> Option<&FileError> {
        self.highres.as_ref().err().filter(|error| !matches!(error.problem, FileProblem::Missing))
    }

    /// A number that changes whenever a file is edited, patched or replaced, for keying what is built from them.
    ///
    /// It covers each file's header, root node, length and times, so it costs nothing to compute. A copy of the same
    /// files has another.
    pub fn fingerprint(&self) -> u64 {
        let parts: Vec<u8> = self.files().flat_map(|file| file.fingerprint().to_le_bytes()).collect();
        xxhash_rust::xxh3::xxh3_64(&parts)
    }

    /// Reads each file to its end for a checksum, unless that has been done. From then on, a file whose times change but
    /// whose bytes do not can still be read.
    ///
    /// `proceed` is called between reads. It may sleep to slow the work down, or return false to give it up for good.
    pub fn record_checksums(&self, mut proceed: impl FnMut() -> bool) {
        self.files().for_each(|file| file.record_checksum(&mut proceed));
    }

    /// Reads and parses a record. An id that is absent, zero or of another type gives `None`.
    pub fn get<K: Key>(&self, key: K) -> Result<Option<K::Record>, RecordError> {
        for file in self.files_for(key) {
            if let Some(bytes) = file.read(key.into())? {
                return K::parse(&bytes).map(Some).map_err(|damage| file.error(key.into(), damage));
            }
        }
        Ok(None)
    }

    /// Whether a record exists, without reading it.
    pub fn contains<K: Key>(&self, key: K) -> Result<bool, RecordError> {
        self.files_for(key).try_fold(false, |found, file| Ok(found || file.find(key.into())?.is_some()))
    }

    fn files_for<K: Key>(&self, key: K) -> impl Iterator<Item = &DatFile> {
        let may_hold =
            |kind| kind == K::KIND.file() || (kind, K::KIND) == (FileKind::Highres, RecordKind::RenderSurface);
        self.files()
            .filter(move |file| may_hold(file.kind()) && RecordKind::of(file.kind(), key.into()) == Some(K::KIND))
    }

    pub fn land_block(&self, block: BlockId) -> Result<Option<LandBlock>, RecordError> {
        self.get(LandBlockKey(block))
    }

    pub fn land_block_info(&self, block: BlockId) -> Result<Option<LandBlockInfo>, RecordError> {
        self.get(LandBlockInfoKey(block))
    }

    /// The region, without which there is no world.
    pub fn region(&self) -> Result<Region, RecordError> {
        self.get(RegionKey)?
            .ok_or_else(|| self.portal.error(RegionKey.into(), Damage::Invalid("the region is missing")))
    }

    /// A texture's best image as RGBA, as a surface with these flags shows it. A `palette` of zero keeps its own.
    pub fn decode_texture(
        &self,
        texture: SurfaceTextureId,
        palette: PaletteId,
        flags: SurfaceFlags,
    ) -> Result<Option<Image>, RecordError> {
        self.read_texture(texture, palette, |image, palette| image.decode(palette, flags), drop)
    }

    /// What `read` makes of a texture's best image and, if that is paletted, of `palette` or else its own.
    ///
    /// If an image is damaged the next best is taken, so that the optional file can never make a texture worse. Each
    /// error that is not returned goes to `passed_over`.
    pub fn read_texture<T>(
        &self,
        texture: SurfaceTextureId,
        palette: PaletteId,
        read: impl Fn(&RenderSurface, Option<&Palette>) -> Result<T, Damage>,
        passed_over: impl FnMut(RecordError),
    ) -> Result<Option<T>, RecordError> {
        let decode = |id: RenderSurfaceId| {
            let Some(image) = self.get(id)? else { return Ok(None) };
            let palette =
                if image.format.is_paletted() { self.get(palette.some().unwrap_or(image.palette))? } else { None };
            let file = self.highres.iter().find(|_| matches!(self.portal.find(id.0), Ok(None))).unwrap_or(&self.portal);
            read(&image, palette.as_ref()).map(Some).map_err(|damage| file.error(id.0, damage))
        };
        let mut damaged = Vec::new();
        for id in self.get(texture)?.map(|texture| texture.images).unwrap_or_default() {
            match decode(id) {
                Ok(None) => {}
                Err(error) if !error.is_transient() => damaged.push(error),
                result => {
                    damaged.into_iter().for_each(passed_over);
                    return result;
                }
            }
        }
        let mut damaged = damaged.into_iter();
        let first = damaged.next();
        damaged.for_each(passed_over);
        first.map_or(Ok(None), Err)
    }
}

/// A folder and the names in it that end in `.dat`.
struct Folder {
    path: PathBuf,
    files: Vec<PathBuf>,
}

impl Folder {
    fn find(path: &Path) -> Result<Self, FileError> {
        let list = || -> io::Result<Self> {
            let absolute = std::path::absolute(path)?;
            // A DAT's name may be typed in any case, so it need not exist as it is spelt.
            let names_dat = !path.is_dir() && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("dat"));
            let is_file = names_dat || !fs::metadata(path)?.is_dir();
            let folder = if is_file { absolute.parent().unwrap_or(path) } else { &absolute };
            let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
            let mut files: Vec<_> =
                paths.filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("dat"))).collect();
            files.sort();
            Ok(Self { path: folder.to_owned(), files })
        };
        list().map_err(|error| {
            let problem = if error.kind() == io::ErrorKind::NotFound { FileProblem::Missing } else { error.into() };
            FileError { path: path.to_owned(), problem }
        })
    }

    /// The path of a file, which need not exist. Of names that differ only in case, the lower-case one is taken.
    fn file(&self, kind: FileKind) -> PathBuf {
        let is_named = |path: &&PathBuf| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(kind.name()));
        self.files.iter().rfind(is_named).cloned().unwrap_or_else(|| self.path.join(kind.name()))
    }
}
