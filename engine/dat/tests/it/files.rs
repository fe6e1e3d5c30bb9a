//! Finding and opening the files, as players have them.

use crate::*;
use landfall_dat::records::SurfaceFlags;
use landfall_space::PaletteId;

#[test]
fn a_folder_or_any_file_in_it_opens_in_any_case() {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("Asheron's Call \u{e9}");
    fs::create_dir(&folder).unwrap();
    assert!(!Dats::exist_at(&folder));
    for kind in REQUIRED {
        fs::copy(fixture("sample-world").join(kind.name()), folder.join(kind.name().to_uppercase())).unwrap();
    }
    fs::write(folder.join("acclient.exe"), "MZ").unwrap();
    for path in [folder.clone(), folder.join("CLIENT_PORTAL.DAT"), folder.join("acclient.exe")] {
        assert!(Dats::exist_at(&path));
        assert_eq!(Dats::open(path).unwrap().region().unwrap().name, "Samplemark");
    }
}

#[test]
fn a_bad_file_gives_its_path_the_cause_and_the_remedy() {
    let [cell, portal] = REQUIRED.map(|kind| fs::read(fixture("sample-world").join(kind.name())).unwrap());
    let mut rootless = portal.clone();
    set_word(&mut rootless, 0x160, 0);
    for (content, cause, remedy) in [
        (None, "no such file", "Name the folder"),
        (Some(&[][..]), "is empty", "Copy it again"),
        (Some(&portal[..5000]), "cut short, at 5000 of", "Copy it again"),
        (Some(&portal[..100]), "too short to be a DAT file", "Copy it again"),
        (Some(&cell[..]), "a cell file, not the portal file", "Copy it again"),
        (Some(&[b'x'; 5000][..]), "not a DAT file", "Copy it again"),
        (Some(&rootless[..]), "directory is damaged", "Copy it again"),
    ] {
        let folder = copy("sample-world");
        let path = folder.path().join("client_portal.dat");
        content.map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes)).unwrap();
        let message = Dats::open(folder.path()).unwrap_err().to_string();
        assert!([path.to_str().unwrap(), cause, remedy].iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn a_broken_high_resolution_file_only_warns() {
    let folder = copy("sample-world");
    assert!(Dats::open(folder.path()).unwrap().warning().is_none());
    fs::write(folder.path().join("client_highres.dat"), []).unwrap();
    let dats = Dats::open(folder.path()).unwrap();
    assert!(dats.warning().unwrap().to_string().contains("client_highres.dat: the file is empty"));
    assert_eq!(dats.files().count(), 2);
}

#[test]
fn the_fingerprint_holds_until_one_byte_is_edited() {
    let folder = copy("sample-world");
    let path = folder.path().join("client_cell_1.dat");
    let fingerprint = || Dats::open(folder.path()).unwrap().fingerprint();
    let before = fingerprint();
    assert_eq!(fingerprint(), before);

    let (mut bytes, modified) = (fs::read(&path).unwrap(), fs::metadata(&path).unwrap().modified().unwrap());
    bytes[300_000] ^= 1;
    fs::write(&path, bytes).unwrap();
    if cfg!(unix) {
        fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    }
    assert_ne!(fingerprint(), before);
}

#[test]
fn a_damaged_high_resolution_image_gives_way_to_the_ordinary_one() {
    let (folder, texture) = (copy("sample-world"), landfall_space::SurfaceTextureId(0x0500_0111));
    let mut highres = landfall_dat::DatWriter::new(landfall_dat::FileKind::Highres);
    highres.insert_bytes(0x0600_0119, vec![0; 10], landfall_dat::Packing::Plain).unwrap();
    highres.save(folder.path()).unwrap();
    let dats = Dats::open(folder.path().join("CLIENT_PORTAL.DAT")).unwrap();
    let decode = |dats: &Dats| dats.decode_texture(texture, PaletteId(0), SurfaceFlags::IMAGE).unwrap().unwrap();
    assert_eq!((dats.files().count(), decode(&dats)), (3, decode(&sample())));
}
