//! Quality and budget presets, routes and world descriptions.
