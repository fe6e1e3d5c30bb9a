//! Where triangles lie in a page.

use landfall_archive::{ArchivedGeometry, Vertex};

use super::allocator::Allocation;

/// A geometry's vertices, and then its indices, in one allocation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GeometryOffsets {
    pub page: u16,
    pub first_vertex: u32,
    pub first_index: u32,
}

impl GeometryOffsets {
    pub(super) fn new(geometry: &ArchivedGeometry, allocation: Allocation) -> Self {
        const INDICES_PER_VERTEX: u32 = (size_of::<Vertex>() / size_of::<u32>()) as u32;
        let first_index = (allocation.start + geometry.vertices.len() as u32) * INDICES_PER_VERTEX;
        Self { page: allocation.page, first_vertex: allocation.start, first_index }
    }
}
