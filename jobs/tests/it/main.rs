mod allocations;
mod background;
mod graph;
mod lane_properties;
mod lanes;
mod random_graphs;
mod support;
mod telemetry;
