//! The first byte picks a type of record. Whatever parses as one can be written, reads back, and decodes safely.
#![no_main]

use landfall_dat::records::{Color, Palette, SurfaceFlags};
use landfall_dat::{AnyRecord, RecordKind};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, bytes)) = bytes.split_first() else { return };
    let kind = RecordKind::ALL[usize::from(choice) % RecordKind::ALL.len()];
    let Ok(record) = kind.parse(bytes) else { return };
    let written = record.encode(1).unwrap();
    assert_eq!(kind.parse(&written).unwrap().encode(1).unwrap(), written);
    if let AnyRecord::RenderSurface(surface) = record
        && let Ok(image) = surface.decode(Some(&Palette { colors: vec![Color(1); 20] }), SurfaceFlags::CLIP_MAP)
    {
        assert_eq!(image.pixels.len(), image.width as usize * image.height as usize);
    }
});
