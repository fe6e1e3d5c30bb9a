//! The first byte picks a root. Any bytes either are refused, or are an archive whose indices can be followed.
//!
//! A fuzzer would never get past the cache's checksum, so this starts with the checks that follow it.
#![no_main]

use landfall_archive::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match bytes {
        [0, bytes @ ..] => {
            _ = Blob::<Terrain>::from_bytes(bytes).map(|terrain| terrain.blends.map(|blend| blend.overlays().len()))
        }
        [1, bytes @ ..] => _ = Blob::<Near>::from_bytes(bytes).map(|near| walk(&near)),
        [2, bytes @ ..] => {
            _ = Blob::<Asset>::from_bytes(bytes).map(|asset| assert!(asset.needs().iter().all(|id| id.key().is_some())))
        }
        _ => {}
    }
});

fn walk(near: &ArchivedNear) {
    let cells = &near.cells;
    for row in cells.cells.iter().map(|cell| cell.parts).chain([near.summary.outdoor_parts]).flat_map(Run::range) {
        _ = (near.parts.bounds.get(row), near.parts.transforms[row], near.objects[near.parts.objects[row] as usize]);
    }
    for cell in cells.cells.iter() {
        _ = (cell.planes.of(&cells.planes), cell.lights.of(&near.lights), cell.shell.of(&near.shells.batches));
        cell.visible.of(&cells.visible).iter().for_each(|row| _ = cells.cells[row.index().unwrap()]);
        cell.portals.of(&cells.portals).iter().for_each(|portal| _ = portal.corners.of(&cells.corners));
    }
    for building in cells.buildings.iter() {
        building.entrances.of(&cells.entrances).iter().for_each(|&row| _ = cells.portals[row as usize]);
    }
}
