//! Whole-program tests and the seeded simulation.
