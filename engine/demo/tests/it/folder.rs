use std::fs;

use landfall_dat::{DatWriter, FileKind, RegionKey};
use landfall_demo::{Seed, WriteError, generate};

use crate::{WORLD, checksum};

#[test]
fn other_worlds_files_are_left_alone() {
    let mut portal = DatWriter::new(FileKind::Portal);
    portal
        .insert(RegionKey, &landfall_dat::records::Region { name: "Elsewhere".into(), ..WORLD.region().unwrap() })
        .unwrap();
    let mut another_world = Vec::new();
    portal.write(&mut another_world).unwrap();
    let cases = [
        ("client_portal.dat", &another_world[..]),
        ("client_portal.dat", b"half a download"),
        ("client_cell_1.dat", b"a cell file alone"),
        ("Client_Cell_1.DAT", b"in capitals"),
        ("client_highres.dat", b"would be read along with ours"),
    ];
    for (name, bytes) in cases {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), bytes).unwrap();
        let error =
            generate(folder.path(), Seed::DEFAULT, &|_| panic!("the refusal comes before any work")).err().unwrap();
        assert!(matches!(&error, WriteError::ForeignFile(path) if path.ends_with(name)), "{name}: {error}");
        assert_eq!(fs::read(folder.path().join(name)).unwrap(), bytes);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn a_file_in_place_of_the_folder_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = generate(file.path(), Seed::DEFAULT, &|_| ()).err().unwrap();
    assert!(error.to_string().contains(&file.path().display().to_string()), "{error}");
}

#[test]
fn what_a_killed_run_left_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let portal = FileKind::Portal.name();
    fs::copy(WORLD.folder().join(portal), folder.path().join(portal)).unwrap();
    let partial = folder.path().join(".client_cell_1.dat.partial");
    fs::write(&partial, b"cut short").unwrap();
    generate(folder.path(), Seed::DEFAULT, &|_| ()).unwrap().write().unwrap();
    let dats = landfall_dat::Dats::open(folder.path()).unwrap();
    assert_eq!(checksum(&dats, FileKind::Cell), checksum(&WORLD, FileKind::Cell));
    assert!(!partial.exists());
}
