//! An open file whose reads give the bytes that it had when it was opened, or fail.
//!
//! A patcher may rewrite a file while the game has it open. Old directory nodes then point into new data, which can
//! look like a damaged record, a missing one, or a valid one with other contents. So the file's length and times are
//! compared after every read. The system updates them before it writes, so if they are as they were, so were the bytes.
//!
//! Times also change when the bytes do not: a file is touched, has its permissions set, or is overwritten with a copy
//! of itself. To tell, a checksum of the whole file is compared with one that was recorded earlier. Until one has been
//! recorded, any new time counts as a change.
//!
//! Reads are positioned, so threads share one handle. The file is not mapped, since a mapped file that is cut short
//! raises a signal in place of an error.

use crate::Damage;
use std::fs::{File, Metadata};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};
use std::{io, thread};
use xxhash_rust::xxh3::Xxh3;

/// File times advance in steps of up to 16 ms, so two writes this close together may leave the same time.
const TIME_STEP: Duration = Duration::from_millis(20);
/// A write sets the file's times when it begins, so its bytes may still be arriving for this long after.
const WRITE_TIME_MAX: Duration = Duration::from_millis(500);
/// How much is read at once for a checksum.
const CHUNK_BYTES: u64 = 256 << 10;

/// What the system says of a file, which changes whenever the file is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    pub len: u64,
    modified: Option<SystemTime>,
    /// The time of the last change of any kind, which a program cannot put back. Only Unix has it.
    changed: Option<(i64, i64)>,
    /// Whether the file has lost its last name, as when another is renamed over it.
    is_unlinked: bool,
}

impl Version {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (changed, is_unlinked) = {
            use std::os::unix::fs::MetadataExt;
            (Some((metadata.ctime(), metadata.ctime_nsec())), metadata.nlink() == 0)
        };
        #[cfg(not(unix))]
        let (changed, is_unlinked) = (None, false);
        Self { len: metadata.len(), modified: metadata.modified().ok(), changed, is_unlinked }
    }

    /// How long it is until the last write is `age` old.
    fn time_until_aged(&self, age: Duration) -> Duration {
        self.modified.and_then(|time| time.elapsed().ok()).map_or(Duration::ZERO, |now| age.saturating_sub(now))
    }
}

#[derive(Debug)]
pub struct Snapshot {
    file: File,
    /// The version that was opened.
    pub opened: Version,
    /// The checksum of the original bytes. `None` if the file changed before it could be recorded.
    checksum: OnceLock<Option<u64>>,
    /// Held for long only while a new version is compared, which the other readers have to wait for anyway.
    versions: Mutex<KnownVersions>,
}

#[derive(Debug)]
struct KnownVersions {
    /// The latest that is known to have the original bytes.
    same: Version,
    /// The latest that is known to have others.
    different: Option<Version>,
}

impl Snapshot {
    pub fn new(file: File) -> io::Result<Self> {
        let opened = Version::of(&file.metadata()?);
        // Any write after this is sure to give the file another version.
        thread::sleep(opened.time_until_aged(TIME_STEP));
        let versions = Mutex::new(KnownVersions { same: opened, different: None });
        Ok(Self { file, opened, checksum: OnceLock::new(), versions })
    }

    /// Returns what `read` makes of the original bytes, errors included, or else [`Damage::FileChanged`].
    pub fn read<T>(&self, mut read: impl FnMut(&File) -> Result<T, Damage>) -> Result<T, Damage> {
        let mut version = self.versions.lock().unwrap_or_else(PoisonError::into_inner).same;
        loop {
            let result = read(&self.file);
            if self.version()? == version {
                return result;
            }
            // The read is repeated even if the bytes are the same now, since it may have met a half-written file.
            version = self.verify()?;
        }
    }

    /// Reads the whole file for its checksum, unless that is done. It gives up if `proceed`, called between chunks,
    /// returns false.
    pub fn record_checksum(&self, proceed: &mut impl FnMut() -> bool) {
        self.checksum.get_or_init(|| {
            let read_chunk = |chunk: &mut [u8], offset| {
                if proceed() {
                    self.read(|file| Ok(read_exact_at(file, chunk, offset)?)).map_err(drop)
                } else {
                    Err(())
                }
            };
            self.checksum(read_chunk).ok()
        });
    }

    fn version(&self) -> io::Result<Version> {
        Ok(Version::of(&self.file.metadata()?))
    }

    /// The file's present version, if that has the original bytes.
    fn verify(&self) -> Result<Version, Damage> {
        let mut known = self.versions.lock().unwrap_or_else(PoisonError::into_inner);
        let now = self.version()?;
        if now == known.same {
            return Ok(now);
        } else if now.len != self.opened.len || known.different == Some(now) {
            return Err(Damage::FileChanged);
        }
        let is_same = match self.checksum.get().copied().flatten() {
            Some(original) => {
                self.wait_for_write_to_end(now)?;
                original == self.checksum(|chunk, offset| self.read_from_version(now, chunk, offset))?
            }
            None => now.is_unlinked && now.modified == known.same.modified,
        };
        if is_same {
            known.same = now;
            Ok(now)
        } else {
            known.different = Some(now);
            Err(Damage::FileChanged)
        }
    }

    /// Fails as soon as another write begins.
    fn wait_for_write_to_end(&self, version: Version) -> Result<(), Damage> {
        while !version.time_until_aged(WRITE_TIME_MAX).is_zero() {
            thread::sleep(TIME_STEP);
            if self.version()? != version {
                return Err(Damage::FileChanged);
            }
        }
        Ok(())
    }

    fn read_from_version(&self, version: Version, buffer: &mut [u8], offset: u64) -> Result<(), Damage> {
        let result = read_exact_at(&self.file, buffer, offset);
        if self.version()? == version { Ok(result?) } else { Err(Damage::FileChanged) }
    }

    fn checksum<E>(&self, mut read_chunk: impl FnMut(&mut [u8], u64) -> Result<(), E>) -> Result<u64, E> {
        let (mut hasher, mut buffer) = (Xxh3::new(), vec![0; CHUNK_BYTES as usize]);
        for offset in (0..self.opened.len).step_by(buffer.len()) {
            let chunk = &mut buffer[..CHUNK_BYTES.min(self.opened.len - offset) as usize];
            read_chunk(chunk, offset)?;
            hasher.update(chunk);
        }
        Ok(hasher.digest())
    }
}

#[cfg(unix)]
pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    let mut filled = 0;
    while filled < buffer.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut buffer[filled..], offset + filled as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => filled += read,
        }
    }
    Ok(())
}
