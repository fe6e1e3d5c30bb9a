//! The lanes, and what they count besides time.

use landfall_jobs::{Budget, Counter, Lane, LaneOptions};

use crate::settings::Settings;

/// All that a pending teleport waits for, including the retirement of blocks that it has to publish again.
pub const DESTINATION: Lane = Lane::new("destination", 0xB0_7A_E8);
/// Creates, dresses and destroys live objects, and loads their looks and tables.
pub const LIVE: Lane = Lane::new("live", 0xE8_D0_4C);
pub const RETIRE: Lane = Lane::new("retire", 0xE8_8A_4C);
pub const NEAR: Lane = Lane::new("near", 0x4C_B8_7A);
pub const FAR: Lane = Lane::new("far", 0x4C_94_E8);

/// In falling order of priority.
pub const ALL: [Lane; 5] = [DESTINATION, LIVE, RETIRE, NEAR, FAR];

/// Bytes copied to the GPU.
pub const UPLOADED: Counter = Counter::new(0);
/// Bytes of archives taken over from the builders.
pub const ADOPTED: Counter = Counter::new(1);
/// GPU pages taken into use.
pub const GROWN: Counter = Counter::new(2);

/// Room for a receipt for every block of the largest window, with its margin. A task that finds its lane full waits
/// outside it, and no more builds are admitted until it has got in.
const CAPACITY: usize = 12_000;

/// A twentieth of the time is not handed out. It covers the passes between steps, and a last step that takes longer
/// than was predicted.
const MARGIN_DIVISOR: u32 = 20;

pub(crate) fn options(settings: &Settings) -> [LaneOptions; 5] {
    // A third of the reserve is the live lane's, with or without a teleport. What it leaves goes first to the destination.
    let live_percent = settings.reserve_percent / 3;
    [
        LaneOptions::new(DESTINATION, CAPACITY).reserve(settings.reserve_percent - live_percent),
        LaneOptions::new(LIVE, CAPACITY).floor(live_percent),
        LaneOptions::new(RETIRE, CAPACITY).floor(settings.retire_percent),
        LaneOptions::new(NEAR, CAPACITY).floor(settings.near_percent),
        LaneOptions::new(FAR, CAPACITY).floor(settings.far_percent),
    ]
}

pub(crate) fn budget(settings: &Settings) -> Budget {
    Budget::new(settings.time - settings.time / MARGIN_DIVISOR, settings.step_ceiling)
        .limiting(UPLOADED, settings.uploaded_bytes)
        .limiting(ADOPTED, settings.adopted_bytes)
        .limiting(GROWN, 1)
}
