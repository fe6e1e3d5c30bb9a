//! Landfall's WGSL.
