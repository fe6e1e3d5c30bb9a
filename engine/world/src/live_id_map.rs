//! The limit on live objects, and maps that are sized for it.

use landfall_space::LiveId;
use rustc_hash::FxHashMap;

/// Several times what a busy town of the retail game holds. A host's further objects are refused.
pub(crate) const OBJECTS_MAX: usize = 2048;

/// A map that never has to grow. It is at most half full, so it reclaims removed entries in place.
pub(crate) fn id_map<T>() -> FxHashMap<LiveId, T> {
    FxHashMap::with_capacity_and_hasher(2 * OBJECTS_MAX, Default::default())
}
