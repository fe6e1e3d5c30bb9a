//! The handle through which the frame holds an archive.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;

use memmap2::Mmap;
use rkyv::api::high::{HighSerializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Serialize};

/// A type that is the root of an archive.
pub trait Root:
    Archive<Archived: Sync + for<'a> CheckBytes<HighValidator<'a, rancor::Error>>>
    + for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, rancor::Error>>
{
    /// Checks what rkyv cannot know: that every index in the archive is in range, so that the frame may index freely.
    fn check(archived: &Self::Archived) -> Result<(), Damage>;
}

/// Why some bytes are not a usable archive.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    #[error("its layout is broken")]
    Layout(#[from] rancor::Error),
    #[error("its {0} are out of range")]
    Index(&'static str),
}

impl Damage {
    /// If `holds` is false, an error that says that `what` is out of range.
    pub(crate) fn unless(holds: bool, what: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::Index(what)) }
    }
}

enum Storage {
    Heap(AlignedVec),
    Mapped { map: Mmap, start: usize },
}

impl Storage {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped { map, start } => map.get(*start..).unwrap_or_default(),
        }
    }
}

/// A checked, immutable archive of a `T`, which dereferences to its root. A clone shares the bytes.
pub struct Blob<T: Root> {
    /// Points into `storage`, whose bytes neither move nor change while it lives.
    root: NonNull<T::Archived>,
    storage: Arc<Storage>,
    kind: PhantomData<fn() -> T>,
}

// SAFETY: a blob is a shared reference to a `Sync` root, kept alive by an `Arc`.
unsafe impl<T: Root> Send for Blob<T> {}
// SAFETY: as above.
unsafe impl<T: Root> Sync for Blob<T> {}

impl<T: Root> Blob<T> {
    /// Archives `value`. The result passes the same checks as one read from disk.
    pub fn new(value: &T) -> Result<Self, Damage> {
        Self::open(Storage::Heap(rkyv::to_bytes::<rancor::Error>(value)?))
    }

    /// Checks a copy of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Damage> {
        let mut aligned = AlignedVec::with_capacity(bytes.len());
        aligned.extend_from_slice(bytes);
        Self::open(Storage::Heap(aligned))
    }

    /// Checks the archive that runs from `start`, a multiple of 16, to the end of `map`, and uses it in place.
    pub(crate) fn from_mapping(map: Mmap, start: usize) -> Result<Self, Damage> {
        Self::open(Storage::Mapped { map, start })
    }

    fn open(storage: Storage) -> Result<Self, Damage> {
        let storage = Arc::new(storage);
        let root = rkyv::access::<T::Archived, rancor::Error>(storage.bytes())?;
        T::check(root)?;
        Ok(Self { root: NonNull::from(root), storage, kind: PhantomData })
    }

    pub fn bytes(&self) -> &[u8] {
        self.storage.bytes()
    }

    /// Whether both are handles to the very same bytes.
    pub fn is(&self, other: &Self) -> bool {
        self.root == other.root
    }
}

impl<T: Root> Deref for Blob<T> {
    type Target = T::Archived;

    fn deref(&self) -> &T::Archived {
        // SAFETY: `open` validated the root, and `self.storage` keeps its bytes alive.
        unsafe { self.root.as_ref() }
    }
}

impl<T: Root> Clone for Blob<T> {
    fn clone(&self) -> Self {
        Self { root: self.root, storage: Arc::clone(&self.storage), kind: PhantomData }
    }
}

impl<T: Root> std::fmt::Debug for Blob<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Blob({} bytes)", self.bytes().len())
    }
}
