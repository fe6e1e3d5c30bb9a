//! A report as one page, which has no scripts and needs no other file.

mod chart;
mod page;
mod timeline;

pub use chart::{Bands, Chart, Series};
pub use page::Page;
pub use timeline::{Bar, Timeline};
