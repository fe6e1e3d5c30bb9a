//! The parts of a CI gate: a file of figures to compare with, a check of the budget, and a verdict in the formats that
//! CI systems read.

mod baseline;
mod files;
pub mod timing;
mod verdict;

pub use baseline::Baseline;
pub use files::WriteFile;
pub use verdict::{Conclusion, Judgement, Verdict};
