//! Any text either is refused or names a place on the map, whose own text reads back as the same place.
#![no_main]

use landfall_space::{BlockId, Place};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(block) = text.parse::<BlockId>() {
        assert_eq!(block.to_string().parse(), Ok(block));
    }
    let Ok(place) = text.parse::<Place>() else { return };
    assert!(BlockId::from_raw(place.cell.block().raw()).is_some() && (0.0..360.0).contains(&place.heading.0));
    let again: Place = place.to_string().parse().unwrap();
    assert_eq!(again.cell, place.cell);
    assert!(again.xy.abs_diff_eq(place.xy, 1e-5) && again.heading.forward().abs_diff_eq(place.heading.forward(), 1e-4));
    if let Some(map) = place.map() {
        let centre: Place = map.to_string().parse().unwrap();
        assert!(centre.position(0.0).relative_to(place.cell.block()).truncate().abs_diff_eq(place.xy, 12.001));
    }
});
