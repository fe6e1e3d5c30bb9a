//! Plain data that has the same type inside an archive as outside it.
//!
//! rkyv would give every `f32` and `Vec3` a separate archived type. These two wrappers store the native bytes instead,
//! so the frame gets `&[Vertex]` straight out of the mapping, and validating a column of any length is one bounds
//! check. The `unsafe` here is sound because any bytes are a valid [`Pod`]. The cache never leaves its machine, so
//! native byte order is enough.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut, Range};

use bytemuck::{Pod, TransparentWrapper, Zeroable};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Fallible;
use rkyv::ser::{Writer, WriterExt};
use rkyv::traits::NoUndef;
use rkyv::vec::{ArchivedVec, VecResolver};
use rkyv::{Archive, Deserialize, Place, Portable, Serialize};

/// One value of plain data, which is its own archived form.
#[derive(Clone, Copy, Debug, Default, PartialEq, TransparentWrapper)]
#[repr(transparent)]
pub struct Plain<T>(pub T);

// SAFETY: a `Pod` has a stable layout and no interior mutability.
unsafe impl<T: Pod> Portable for Plain<T> {}

// SAFETY: a `Pod` has no padding.
unsafe impl<T: Pod> NoUndef for Plain<T> {}

// SAFETY: any bytes are a valid `Pod`.
unsafe impl<T: Pod, C: Fallible + ?Sized> CheckBytes<C> for Plain<T> {
    unsafe fn check_bytes(_: *const Self, _: &mut C) -> Result<(), C::Error> {
        Ok(())
    }
}

impl<T: Pod> Archive for Plain<T> {
    type Archived = Self;
    type Resolver = ();

    fn resolve(&self, (): (), out: Place<Self>) {
        out.write(*self);
    }
}

impl<T: Pod, S: Fallible + ?Sized> Serialize<S> for Plain<T> {
    fn serialize(&self, _: &mut S) -> Result<(), S::Error> {
        Ok(())
    }
}

impl<T: Pod, D: Fallible + ?Sized> Deserialize<Self, D> for Plain<T> {
    fn deserialize(&self, _: &mut D) -> Result<Self, D::Error> {
        Ok(*self)
    }
}

impl<T> Deref for Plain<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A list of plain data while it is being built.
#[derive(Clone, Debug, PartialEq)]
pub struct Column<T>(pub Vec<T>);

/// A [`Column`] in an archive: a slice.
#[derive(Portable, CheckBytes)]
#[bytecheck(crate = rkyv::bytecheck)]
#[repr(transparent)]
pub struct ArchivedColumn<T>(ArchivedVec<Plain<T>>);

impl<T: Pod> Archive for Column<T> {
    type Archived = ArchivedColumn<T>;
    type Resolver = VecResolver;

    fn resolve(&self, resolver: VecResolver, out: Place<ArchivedColumn<T>>) {
        rkyv::munge::munge!(let ArchivedColumn(items) = out);
        ArchivedVec::resolve_from_len(self.len(), resolver, items);
    }
}

impl<T: Pod, S: Fallible + Writer + ?Sized> Serialize<S> for Column<T> {
    fn serialize(&self, serializer: &mut S) -> Result<VecResolver, S::Error> {
        let start = serializer.align_for::<T>()?;
        serializer.write(bytemuck::cast_slice(self))?;
        Ok(VecResolver::from_pos(start))
    }
}

impl<T: Pod, D: Fallible + ?Sized> Deserialize<Column<T>, D> for ArchivedColumn<T> {
    fn deserialize(&self, _: &mut D) -> Result<Column<T>, D::Error> {
        Ok(Column(self.to_vec()))
    }
}

impl<T> Deref for ArchivedColumn<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        Plain::peel_slice(self.0.as_slice())
    }
}

impl<T> Column<T> {
    /// Appends `items` and says where they went.
    pub fn append_run(&mut self, items: impl IntoIterator<Item = T>) -> Run {
        let start = self.len();
        self.extend(items);
        Run::from(start..self.len())
    }
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Column<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Column<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T> FromIterator<T> for Column<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

/// Consecutive rows of a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Run {
    pub start: u32,
    pub len: u32,
}

impl Run {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    pub fn of<T>(self, column: &[T]) -> &[T] {
        &column[self.range()]
    }

    pub fn fits<T>(self, column: &[T]) -> bool {
        self.range().end <= column.len()
    }
}

impl From<Range<usize>> for Run {
    fn from(rows: Range<usize>) -> Self {
        Self { start: rows.start as u32, len: rows.len() as u32 }
    }
}
