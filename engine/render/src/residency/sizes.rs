//! How much GPU memory each upload takes, for reports.

use landfall_world::{GpuKey, Upload};

use super::{Entry, GpuResidency, UploadData};

impl Entry {
    fn reserved_bytes(&self) -> u64 {
        u64::from(self.allocation.len) * u64::from(self.kind.unit_bytes())
    }
}

impl GpuResidency {
    /// The memory that `upload` would take.
    pub fn size_of(upload: Upload<'_>) -> u64 {
        UploadData::of(upload).map_or(0, |data| u64::from(data.units()) * u64::from(data.kind.unit_bytes()))
    }

    /// The memory that is reserved for `key`.
    pub fn size(&self, key: GpuKey) -> u64 {
        self.entries.get(key).map_or(0, Entry::reserved_bytes)
    }

    /// Every key with its memory, in no particular order.
    pub fn sizes(&self) -> impl Iterator<Item = (GpuKey, u64)> {
        let assets = self.entries.assets.iter().map(|(id, entry)| (GpuKey::Asset(id), entry));
        let all = self.entries.blocks.iter().map(|(key, entry)| (*key, entry)).chain(assets);
        all.map(|(key, entry)| (key, entry.reserved_bytes()))
    }
}
