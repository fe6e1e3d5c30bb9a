//! Bit masks.

/// The positions of the bits that are set in `mask`, lowest first.
#[inline(always)]
pub fn set_bits(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut mask = mask.into();
    std::iter::from_fn(move || {
        let position = (mask != 0).then_some(mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(position)
    })
}
