mod allocations;
mod background;
mod chunks;
mod dependent;
mod graph;
mod lane_properties;
mod lanes;
mod priorities;
mod random_graphs;
mod support;
#[cfg(feature = "tracy")]
mod telemetry;
mod threads;
