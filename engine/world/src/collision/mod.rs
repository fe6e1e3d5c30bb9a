//! What is solid: who holds it, and the queries on it.

mod holdings;

pub use holdings::Collision;
