//! A limit on the work of a query.
//!
//! Trees keep a query short only while few boxes overlap in one place. Damaged or absurd data can put any number of
//! colliders and triangles there, so each query stops after a number of tests that real data never needs.

use std::cell::Cell;

/// How many more boxes, colliders and triangles a query may test. Nested tree walks share one.
pub(crate) struct TestLimit {
    /// Negative once the query has been cut short.
    left: Cell<i64>,
}

impl TestLimit {
    #[inline]
    pub fn new(tests: u32) -> Self {
        Self { left: Cell::new(tests.into()) }
    }

    /// Counts `tests` more, and returns whether they are within the limit.
    #[inline]
    pub fn allows(&self, tests: u32) -> bool {
        self.left.set(self.left.get() - i64::from(tests));
        !self.is_exceeded()
    }

    /// Whether the query was cut short, so that it may have missed something.
    #[inline]
    pub fn is_exceeded(&self) -> bool {
        self.left.get() < 0
    }
}
