//! What a run found, for scripts, for a browser and for the terminal.

mod environment;
mod figures;
mod files;
mod hitches;
mod html;
mod model;
mod records;
mod result;
mod summary;

pub use environment::Environment;
pub use hitches::{RECORDED_COUNTERS, Recorded};
pub use model::{Report, StoredReport};
pub use records::{Counter, TERMS, build_events, frame_events, schema};
pub use result::{
    CacheCounts, ChatLine, Checkpoint, LaneTotal, LargeAsset, ListedObject, LiveCounts, Memory, Network, Portal,
    PortalOutcome, RunResult, WaitRun,
};
