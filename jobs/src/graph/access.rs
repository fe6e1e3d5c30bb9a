//! What a job declares, and the references that it gets for it.
#![expect(unsafe_code, reason = "turns declarations into references, as argued in `protocol`")]

use std::marker::PhantomData;
use std::ptr::NonNull;

use bumpalo::Bump;

use crate::protocol::{Declaration, Kind};

/// Ties a handle to one graph. It is invariant, and each frame's `'graph` is a lifetime of its own.
pub(super) type Brand<'graph> = PhantomData<fn(&'graph ()) -> &'graph ()>;

/// A value lent to the graph for one frame. Only [`read`] and [`write()`] lead back to the value.
pub struct Resource<'graph, T: ?Sized> {
    pub(super) value: NonNull<T>,
    pub(super) index: u32,
    /// Invariant in `T`, like the `&mut T` that it stands for.
    pub(super) marker: PhantomData<(Brand<'graph>, *mut T)>,
}

impl<T: ?Sized> Clone for Resource<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Resource<'_, T> {}

/// See [`read`].
pub struct Read<'graph, T: ?Sized>(pub(super) Resource<'graph, T>);

/// See [`write()`].
pub struct Write<'graph, T: ?Sized>(pub(super) Resource<'graph, T>);

/// See [`scratch`].
#[derive(Clone, Copy)]
pub struct Scratch(());

impl<T: ?Sized> Clone for Read<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Read<'_, T> {}

impl<T: ?Sized> Clone for Write<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Write<'_, T> {}

/// The job gets `&T`, after the last job declared to write it.
pub fn read<T: ?Sized>(resource: Resource<'_, T>) -> Read<'_, T> {
    Read(resource)
}

/// The job gets `&mut T`, after every job declared so far to read or write it.
pub fn write<T: ?Sized>(resource: Resource<'_, T>) -> Write<'_, T> {
    Write(resource)
}

/// The job gets its thread's arena, empty, as `&Bump`.
pub fn scratch() -> Scratch {
    Scratch(())
}

// SAFETY: it stands for a `&T`, and is `Send` when that is.
unsafe impl<T: ?Sized + Sync> Send for Read<'_, T> {}
// SAFETY: it stands for a `&T`, and is `Sync` when that is.
unsafe impl<T: ?Sized + Sync> Sync for Read<'_, T> {}
// SAFETY: it stands for a `&mut T`, and is `Send` when that is.
unsafe impl<T: ?Sized + Send> Send for Write<'_, T> {}

/// Not nameable outside the crate, which seals the public traits.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say how the job uses it",
    label = "expected `read(resource)`, `write(resource)`, `scratch()` or a tuple of them",
    note = "wrap each resource in `read(..)` or `write(..)`"
)]
pub trait Declare: Copy {
    /// How many resources it names.
    const RESOURCES: usize = 1;
    const USES_SCRATCH: bool = false;

    /// All that running a job needs of it. Every byte of a job has to travel to the core that runs it.
    type Pointers: Copy;

    fn pointers(self) -> Self::Pointers;

    /// Reports each resource that it names.
    fn declare(&self, report: &mut impl FnMut(Declaration));
}

/// The references that an [`Access`] turns into, for the length `'job` of one call.
///
/// The second parameter is never given. It limits `for<'job>` to the lifetimes that `Self` outlives, so resources
/// need not be `'static`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say how the job uses it",
    label = "expected `read(resource)`, `write(resource)`, `scratch()` or a tuple of them",
    note = "wrap each resource in `read(..)` or `write(..)`"
)]
pub trait Lend<'job, Outlives = &'job Self>: Declare {
    /// `&T` for a read, `&mut T` for a write, `&Bump` for scratch, and a tuple for a tuple.
    type Item;

    /// # Safety
    /// For `'job`, nothing else writes what this reads, or touches what this writes.
    #[doc(hidden)]
    unsafe fn lend(pointers: Self::Pointers, scratch: &'job Bump) -> Self::Item;
}

/// What a job declares: one [`read`], [`write()`] or [`scratch`], or a tuple of up to twelve accesses.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say how the job uses it",
    label = "expected `read(resource)`, `write(resource)`, `scratch()` or a tuple of them",
    note = "wrap each resource in `read(..)` or `write(..)`"
)]
pub trait Access<'graph>: for<'job> Lend<'job> {}

/// An [`Access`] with no [`write()`] in it, which many chunks can hold at once.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be given to every chunk at once",
    label = "expected `read(resource)`, `scratch()` or a tuple of them",
    note = "wrap each resource in `read(..)`; what chunks write belongs among the columns"
)]
pub trait ReadOnly: Declare {}

impl<T: ?Sized> Declare for Read<'_, T> {
    type Pointers = NonNull<T>;

    #[inline]
    fn pointers(self) -> Self::Pointers {
        self.0.value
    }

    #[inline]
    fn declare(&self, report: &mut impl FnMut(Declaration)) {
        report(Declaration::new(Kind::Read, self.0.index));
    }
}

impl<'job, T: ?Sized> Lend<'job> for Read<'_, T> {
    type Item = &'job T;

    unsafe fn lend(value: NonNull<T>, _: &'job Bump) -> &'job T {
        // SAFETY: the graph borrows the value for the frame, and the caller rules out writers.
        unsafe { value.as_ref() }
    }
}

impl<'graph, T: ?Sized> Access<'graph> for Read<'graph, T> {}
impl<T: ?Sized> ReadOnly for Read<'_, T> {}

impl<T: ?Sized> Declare for Write<'_, T> {
    type Pointers = NonNull<T>;

    #[inline]
    fn pointers(self) -> Self::Pointers {
        self.0.value
    }

    #[inline]
    fn declare(&self, report: &mut impl FnMut(Declaration)) {
        report(Declaration::new(Kind::Write, self.0.index));
    }
}

impl<'job, T: ?Sized> Lend<'job> for Write<'_, T> {
    type Item = &'job mut T;

    unsafe fn lend(mut value: NonNull<T>, _: &'job Bump) -> &'job mut T {
        // SAFETY: the graph borrows the value mutably for the frame, and the caller rules out everyone else.
        unsafe { value.as_mut() }
    }
}

impl<'graph, T: ?Sized> Access<'graph> for Write<'graph, T> {}

impl Declare for Scratch {
    const RESOURCES: usize = 0;
    const USES_SCRATCH: bool = true;

    type Pointers = ();

    fn pointers(self) {}

    fn declare(&self, _: &mut impl FnMut(Declaration)) {}
}

impl<'job> Lend<'job> for Scratch {
    type Item = &'job Bump;

    unsafe fn lend((): (), scratch: &'job Bump) -> &'job Bump {
        scratch
    }
}

impl Access<'_> for Scratch {}
impl ReadOnly for Scratch {}

macro_rules! tuples {
    () => { tuples!(@one); };
    ($head:ident $($tail:ident)*) => { tuples!(@one $head $($tail)*); tuples!($($tail)*); };
    (@one $($part:ident)*) => {
        #[allow(non_snake_case, unused_variables, reason = "parts are named for their types, and there may be none")]
        impl<$($part: Declare),*> Declare for ($($part,)*) {
            const RESOURCES: usize = 0 $(+ $part::RESOURCES)*;
            const USES_SCRATCH: bool = false $(|| $part::USES_SCRATCH)*;

            type Pointers = ($($part::Pointers,)*);

            #[inline]
            #[allow(clippy::unused_unit, reason = "there may be no parts")]
            fn pointers(self) -> Self::Pointers {
                let ($($part,)*) = self;
                ($($part.pointers(),)*)
            }

            #[inline]
            fn declare(&self, report: &mut impl FnMut(Declaration)) {
                let ($($part,)*) = self;
                $($part.declare(report);)*
            }
        }

        #[allow(non_snake_case, unused_variables, clippy::unused_unit, reason = "as above")]
        impl<'job, $($part: Lend<'job>),*> Lend<'job> for ($($part,)*) {
            type Item = ($($part::Item,)*);

            #[inline]
            unsafe fn lend(($($part,)*): Self::Pointers, scratch: &'job Bump) -> Self::Item {
                ($(
                    // SAFETY: the caller's promise covers each part, and parts that conflict are refused.
                    unsafe { $part::lend($part, scratch) },
                )*)
            }
        }

        impl<'graph, $($part: Access<'graph>),*> Access<'graph> for ($($part,)*) {}
        impl<$($part: ReadOnly),*> ReadOnly for ($($part,)*) {}
    };
}

tuples!(A B C D E F G H I J K L);
