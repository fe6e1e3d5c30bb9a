//! Files that another program changes while they are open.

use crate::*;
use landfall_dat::Damage;
use landfall_space::BlockId;
use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;

type Change<'a> = &'a dyn Fn(&Path);

const CELL: &str = FileKind::Cell.name();

fn town() -> BlockId {
    BlockId::from_raw(0xA9B4).unwrap()
}

fn cell_bytes(world: &str) -> Vec<u8> {
    fs::read(fixture(world).join(CELL)).unwrap()
}

fn writable(path: &Path) -> File {
    File::options().write(true).open(path).unwrap()
}

/// Opens a copy of the sample world, reads from it, and then lets `change` at its cell file.
fn after(has_checksums: bool, change: impl Fn(&Path)) -> (TempDir, Dats) {
    let folder = copy("sample-world");
    let dats = Dats::open(folder.path()).unwrap();
    dats.record_checksums(|| has_checksums);
    dats.land_block(town()).unwrap();
    change(&folder.path().join(CELL));
    (folder, dats)
}

#[test]
fn any_change_to_the_bytes_fails_a_read_and_blames_no_record() {
    let changes: [Change; _] = [
        &|path| writable(path).write_all(&cell_bytes("sample-world-edited")).unwrap(),
        &|path| writable(path).write_all(&[0xFF]).unwrap(),
        &|path| writable(path).set_len(500).unwrap(),
        &|path| File::options().append(true).open(path).unwrap().write_all(&[0]).unwrap(),
        #[cfg(unix)]
        &|path| {
            let modified = fs::metadata(path).unwrap().modified().unwrap();
            writable(path).write_all(&[0xFF]).unwrap();
            writable(path).set_modified(modified).unwrap();
        },
    ];
    for (change, has_checksums) in changes.into_iter().flat_map(|change| [(change, false), (change, true)]) {
        let error = after(has_checksums, change).1.land_block(town()).unwrap_err();
        assert!(error.damage == Damage::FileChanged && error.is_transient(), "{error}");
        let message = error.to_string();
        assert!(message.contains("files changed") && message.contains(CELL) && !message.contains("A9B4"), "{message}");
    }
}

#[test]
fn a_file_whose_bytes_are_as_they_were_can_still_be_read() {
    let touch = |path: &Path| writable(path).set_modified(SystemTime::now()).unwrap();
    let restore = |path: &Path| fs::write(path, cell_bytes("sample-world")).unwrap();
    let replace = |path: &Path| {
        // Windows may refuse to rename over an open file, so a patcher moves that aside first.
        fs::rename(path, path.with_extension("old")).unwrap();
        fs::write(path, cell_bytes("sample-world-edited")).unwrap();
        fs::remove_file(path.with_extension("old")).unwrap();
    };
    let cases: [(bool, Change); _] = [(true, &touch), (true, &restore), (true, &replace), (false, &replace)];
    for (has_checksums, change) in cases {
        assert_eq!(after(has_checksums, change).1.land_block(town()), sample().land_block(town()));
    }
}

#[test]
fn reads_that_race_a_writer_give_the_original_bytes_or_fail() {
    let ((folder, dats), original) = (after(true, |_| ()), sample());
    let [file, original] = [&dats, &original].map(|dats| dats.files().next().unwrap());
    let ids: Vec<u32> = original.list().entries.iter().map(|entry| entry.id).collect();
    let (is_done, mut failures) = (AtomicBool::new(false), 0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let versions = ["sample-world-edited", "sample-world"].map(cell_bytes);
            while !is_done.load(Relaxed) {
                versions.iter().for_each(|bytes| writable(&folder.path().join(CELL)).write_all(bytes).unwrap());
            }
        });
        let wrong = ids.iter().cycle().find(|&&id| {
            let read = file.read(id);
            let has_failed = read == Err(file.error(id, Damage::FileChanged));
            failures += usize::from(has_failed);
            failures == 20 || (!has_failed && read != original.read(id))
        });
        is_done.store(true, Relaxed);
        assert_eq!(failures, 20, "record {wrong:X?} was misread");
    });
    assert!(ids.iter().all(|&id| file.read(id) == original.read(id)), "the writer's last bytes were the original ones");
}
