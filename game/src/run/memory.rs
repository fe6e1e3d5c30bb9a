//! Notes where the memory was whenever the world's data took more than ever before.

use crate::report::{LargeAsset, Memory};
use landfall_runtime::{AssetSize, EngineView};
use std::collections::BTreeMap;

const LARGEST_ASSETS: usize = 20;

/// Takes the frame that has just ended.
pub(super) fn follow_peaks(memory: &mut Memory, engine: EngineView) {
    let stats = engine.stats();
    let owned = |kinds: BTreeMap<&str, u64>| kinds.into_iter().map(|(kind, bytes)| (kind.to_owned(), bytes)).collect();
    memory.peak_gpu_capacity_bytes = memory.peak_gpu_capacity_bytes.max(stats.gpu_capacity_bytes);
    if stats.cpu_bytes > memory.cpu.values().sum() {
        memory.cpu = owned(engine.cpu_bytes_by_kind());
    }
    if stats.gpu_bytes > memory.gpu.values().sum() {
        memory.gpu = owned(engine.gpu_bytes_by_kind());
        let asset = |AssetSize { id, cpu_bytes, gpu_bytes }| LargeAsset {
            id: format!("{:08X}", id.record()),
            kind: id.kind().to_owned(),
            cpu_bytes,
            gpu_bytes,
        };
        memory.largest_assets = engine.largest_assets(LARGEST_ASSETS).into_iter().map(asset).collect();
    }
}
