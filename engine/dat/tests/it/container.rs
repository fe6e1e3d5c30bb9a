//! The writer against the reader, and directories and chains that are odd or broken.

use crate::*;
use landfall_dat::{Damage, DatFile, Packing, RECORD_BYTES_MAX};
use std::collections::BTreeMap;

const ROOT_FIELD: usize = 0x160;
/// Where a node's first child, and its first entry's size, lie in its first 1,024-byte block.
const FIRST_CHILD: usize = 4;
const FIRST_SIZE: usize = 4 + 252 + 12;

fn bytes_of(kind: FileKind, records: impl IntoIterator<Item = (u32, Vec<u8>)>, packing: Packing) -> Vec<u8> {
    let mut writer = DatWriter::new(kind);
    records.into_iter().for_each(|(id, bytes)| writer.insert_bytes(id, bytes, packing).unwrap());
    let mut bytes = Vec::new();
    writer.write(&mut bytes).unwrap();
    bytes
}

fn open(bytes: &[u8], kind: FileKind) -> (TempDir, DatFile) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("file"), bytes).unwrap();
    let file = DatFile::open(&folder.path().join("file"), kind).unwrap();
    (folder, file)
}

#[test]
fn any_number_of_records_of_any_size_read_back() {
    let mut rng = fastrand::Rng::with_seed(2);
    // With the iteration record, these lie on both sides of one full node and of two full levels.
    for count in [0, 1, 60, 61, 122, 123, 3842, 3843] {
        for (kind, packing) in
            [(FileKind::Cell, Packing::Plain), (FileKind::Portal, Packing::Plain), (FileKind::Highres, Packing::Zlib)]
        {
            let mut records = BTreeMap::new();
            while records.len() < if packing == Packing::Zlib { count.min(200) } else { count } {
                let len = rng.choice([1, 251, 252, 253, 504, 1020, 1021, 3000]).unwrap();
                records.insert(rng.u32(..0xFFFF_0000) & !1, (0..len).map(|_| rng.u8(..)).collect::<Vec<_>>());
            }
            let bytes = bytes_of(kind, records.clone(), packing);
            assert_eq!(word_at(&bytes, 0x148) as usize, bytes.len());
            assert!(bytes == bytes_of(kind, records.clone().into_iter().rev(), packing));
            let (_folder, file) = open(&bytes, kind);
            assert!(file.list().entries.iter().map(|entry| entry.id).eq(records.keys().copied().chain([0xFFFF_0001])));
            for (id, record) in records {
                assert_eq!((file.read(id), file.read(id + 1)), (Ok(Some(record)), Ok(None)));
            }
            assert_eq!(file.iteration(), Some(1));
        }
    }
}

#[test]
fn a_chain_may_run_in_any_order() {
    let mut rng = fastrand::Rng::with_seed(3);
    let record: Vec<u8> = (0..252 * 200 - 7).map(|_| rng.u8(..)).collect();
    for run in [1, 3, 50] {
        let mut bytes = bytes_of(FileKind::Cell, [(1, record.clone())], Packing::Plain);
        let mut blocks: Vec<usize> = (0..200).map(|block| 0x400 + 256 * block).collect();
        let mut runs: Vec<Vec<usize>> = blocks[1..].chunks(run).map(Vec::from).collect();
        rng.shuffle(&mut runs);
        blocks.splice(1.., runs.concat());
        for (index, payload) in record.chunks(252).enumerate() {
            // The last link is junk, as it may be in an edited file.
            set_word(&mut bytes, blocks[index], blocks.get(index + 1).map_or(0xCDCD_CDCD, |&next| next as u32));
            bytes[blocks[index] + 4..][..payload.len()].copy_from_slice(payload);
        }
        assert!(open(&bytes, FileKind::Cell).1.read(1) == Ok(Some(record.clone())));
    }
}

#[test]
fn a_large_compressed_record_reads_back() {
    let record: Vec<u8> = (0..3_000_000_u32).map(|index| (index * (index >> 12).min(999) / 128) as u8).collect();
    let (_folder, file) = open(&bytes_of(FileKind::Portal, [(1, record.clone())], Packing::Zlib), FileKind::Portal);
    assert!(file.read(1) == Ok(Some(record)));
}

#[test]
fn a_damaged_record_is_named_and_its_neighbour_still_reads() {
    let records = [(1, (0..9000_u32).map(|index| (index * index / 32) as u8).collect()), (2, vec![2])];
    let too_large = RECORD_BYTES_MAX as u32 + 1;
    for packing in [Packing::Plain, Packing::Zlib] {
        let intact = bytes_of(FileKind::Portal, records.clone(), packing);
        let size = word_at(&intact, ROOT_FIELD) as usize + FIRST_SIZE;
        let mut cases = vec![
            (0x400, 0, Damage::BrokenChain),
            (0x400, u32::MAX, Damage::BrokenChain),
            (size, 1 << 24, Damage::BrokenChain),
            (size, too_large, Damage::TooLarge),
        ];
        if packing == Packing::Zlib {
            cases.push((0x404, too_large, Damage::TooLarge));
            cases.extend(
                [(0x404, 8999), (0x404, 9001), (0x440, 0), (size, 3)]
                    .map(|(at, word)| (at, word, Damage::BrokenCompression)),
            );
        }
        for (offset, word, damage) in cases {
            let mut bytes = intact.clone();
            set_word(&mut bytes, offset, word);
            let (_folder, file) = open(&bytes, FileKind::Portal);
            assert_eq!(file.read(1), Err(file.error(1, damage)), "{offset:#X} = {word}");
            assert_eq!(file.read(2), Ok(Some(vec![2])));
        }
    }
}

#[test]
fn a_directory_that_loops_loses_only_that_branch() {
    let mut bytes = bytes_of(FileKind::Portal, (1..=100).map(|id| (id, vec![1])), Packing::Plain);
    let root = word_at(&bytes, ROOT_FIELD);
    set_word(&mut bytes, root as usize + FIRST_CHILD, root);
    let (_folder, file) = open(&bytes, FileKind::Portal);
    assert_eq!((file.read(1), file.read(100)), (Err(file.error(1, Damage::BrokenDirectory)), Ok(Some(vec![1]))));
    assert_eq!((file.list().entries.len(), file.list().lost), (51, vec![(root, Damage::BrokenDirectory)]));
}
