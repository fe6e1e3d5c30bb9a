//! Where triangles lie in a page.

use landfall_archive::{ArchivedGeometry, Vertex};

use super::pool::Span;

/// A geometry's vertices, and then its indices, in one span.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placed {
    pub page: u8,
    pub first_vertex: u32,
    pub first_index: u32,
}

impl Placed {
    pub(super) fn new(geometry: &ArchivedGeometry, span: Span) -> Self {
        const INDICES_PER_VERTEX: u32 = (size_of::<Vertex>() / size_of::<u32>()) as u32;
        let first_index = (span.start + geometry.vertices.len() as u32) * INDICES_PER_VERTEX;
        Self { page: span.page, first_vertex: span.start, first_index }
    }
}
