//! Damages the sample worlds at random. Nothing may panic, hang or take much memory.

use crate::*;
use landfall_dat::{AnyRecord, DatFile, RecordKind, records::*};

/// Overwrites a word with one of the values that do most harm as a count or an offset.
fn mutate(bytes: &mut [u8], at: usize, rng: &mut fastrand::Rng) {
    let at = at.min(bytes.len() - 4);
    let choices =
        [0, u32::MAX, 0x7FFF_FFFF, rng.u32(..), rng.u32(..4000) << 8, word_at(bytes, at) ^ 1 << rng.u32(..32)];
    set_word(bytes, at, rng.choice(choices).unwrap());
}

#[test]
fn damaged_records_are_refused_or_rewrite_to_the_same_record() {
    memory_cap::apply();
    let (mut rng, mut refused, mut accepted) = (fastrand::Rng::with_seed(4), 0, 0);
    let palette = Palette { colors: vec![Color(1); 100] };
    for file in sample().files() {
        for entry in file.list().entries {
            let Some(kind) = RecordKind::of(file.kind(), entry.id).filter(|&kind| kind != RecordKind::LandBlock) else {
                continue;
            };
            let intact = file.read_entry(&entry).unwrap();
            for _ in 0..60 {
                let mut bytes = intact.clone();
                // Counts gather near the start.
                let reach = rng.choice([32, 700, usize::MAX]).unwrap().min(bytes.len());
                mutate(&mut bytes, rng.usize(..reach), &mut rng);
                let Ok(record) = kind.parse(&bytes) else {
                    refused += 1;
                    continue;
                };
                accepted += 1;
                let rewritten = record.encode(entry.id).unwrap();
                assert!(kind.parse(&rewritten).and_then(|record| record.encode(entry.id)) == Ok(rewritten));
                if let AnyRecord::RenderSurface(surface) = record
                    && let Ok(image) = surface.decode(Some(&palette), SurfaceFlags::CLIP_MAP)
                {
                    assert_eq!(image.pixels.len(), (image.width * image.height) as usize);
                }
            }
        }
    }
    assert!(refused > 1000 && accepted > 1000, "{refused} refused, {accepted} accepted");
}

#[test]
fn damaged_containers_are_refused_or_read_in_part() {
    memory_cap::apply();
    let (mut rng, mut refused, mut read) = (fastrand::Rng::with_seed(5), 0, 0);
    let folder = tempfile::tempdir().unwrap();
    for round in 0..80 {
        let (name, kind) = (["sample-world", "sample-world-edited"][round % 2], REQUIRED[round / 2 % 2]);
        let mut bytes = fs::read(fixture(name).join(kind.name())).unwrap();
        let (root, len) = (word_at(&bytes, 0x160) as usize, bytes.len());
        let near_root = [0x140 + 4 * rng.usize(..20), root + 4 * rng.usize(..8), root + 4 * rng.usize(64..100)];
        mutate(&mut bytes, rng.choice(near_root).unwrap(), &mut rng);
        for _ in 0..100 {
            let (link, anywhere) = (rng.usize(4..len / 256) * 256, rng.usize(0x400..len));
            mutate(&mut bytes, rng.choice([link, anywhere]).unwrap(), &mut rng);
        }
        let path = folder.path().join(round.to_string());
        fs::write(&path, bytes).unwrap();
        let Ok(file) = DatFile::open(&path, kind) else { continue };
        for entry in file.list().entries {
            *if file.read(entry.id).is_ok() { &mut read } else { &mut refused } += 1;
        }
    }
    assert!(refused > 100 && read > refused, "{refused} refused, {read} read");
}
