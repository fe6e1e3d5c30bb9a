//! The resident world: buckets, collision, cells, lights, scripts, live objects and plugins.
