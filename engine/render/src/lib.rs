//! GPU residency, fences and drawing.
