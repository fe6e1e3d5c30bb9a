//! A per-frame job graph, with budget lanes for work that can wait.
