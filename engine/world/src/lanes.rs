//! Sets of vector lanes.

/// One bit for each lane of a pack.
pub(crate) type Lanes = u16;

/// The lanes in a set, lowest first.
#[inline(always)]
pub(crate) fn ones(lanes: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut lanes = lanes.into();
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then_some(lanes.trailing_zeros() as usize)?;
        lanes &= lanes - 1;
        Some(lane)
    })
}
