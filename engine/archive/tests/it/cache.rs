//! The cache in front of a source whose answers are known.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use landfall_archive::*;
use landfall_space::WaveId;

const AMPLE_BYTES: u64 = 1 << 30;
/// Wave lengths on either side of the size from which files are mapped.
const SMALL: u32 = 100;
const LARGE: u32 = 20_000;

/// Wave `n` is `n` samples of the given value, and wave 0 is absent.
struct Waves(i16);

impl Source for Waves {
    fn build(&self, request: Request, _: &dyn Fn() -> bool) -> Result<Build, BuildError> {
        let Request::Asset(id) = request else { return Err(BuildError::Failed("no landblocks".into())) };
        let wave = Wave { samples: Column(vec![self.0; id.record() as usize]), ..Wave::default() };
        let product =
            if id.record() == 0 { Product::Absent } else { Product::Asset(Blob::new(&Asset::Wave(wave)).unwrap()) };
        Ok(Build { request, product })
    }
}

fn cache(folder: &Path, world: i16, limit_bytes: u64) -> Cache<Waves> {
    Cache::new(Waves(world), folder, world as u64, limit_bytes)
}

fn request(len: u32) -> Request {
    Request::Asset(AssetKey::Wave(WaveId(len)).into())
}

/// Asks for a wave, and checks that it is the right one.
fn fetch(cache: &Cache<Waves>, world: i16, len: u32) -> Blob<Asset> {
    let Product::Asset(asset) = cache.build(request(len), &|| false).unwrap().product else { panic!("no asset") };
    assert!(*asset.wave().unwrap().samples == *vec![world; len as usize]);
    asset
}

fn counts(cache: &Cache<Waves>) -> [u64; 3] {
    [cache.counts().hits, cache.counts().misses, cache.counts().rebuilt]
}

fn file(folder: &Path, world: i16, len: u32) -> PathBuf {
    folder.join(format!("builds-{world:016X}/{:016X}.build", AssetId::new(AssetKey::Wave(WaveId(len))).raw()))
}

fn age(path: &Path, hours: u64) {
    File::options()
        .write(true)
        .open(path)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_hours(hours))
        .unwrap();
}

#[test]
fn a_second_visit_hits_with_the_same_bytes_and_worlds_stay_apart() {
    let folder = tempfile::tempdir().unwrap();
    for world in [1, 2] {
        let (first, second) = (cache(folder.path(), world, AMPLE_BYTES), cache(folder.path(), world, AMPLE_BYTES));
        for len in [SMALL, LARGE] {
            assert!(fetch(&first, world, len).bytes() == fetch(&second, world, len).bytes());
        }
        assert!(matches!(first.build(request(0), &|| false).unwrap().product, Product::Absent));
        assert!(matches!(second.build(request(SMALL), &|| true), Err(BuildError::Cancelled)));
        assert_eq!((counts(&first), counts(&second)), ([0, 2, 0], [2, 0, 0]));
    }
    assert_eq!(cache_usage(folder.path()).files, 4);
}

#[test]
fn any_damage_is_noticed_and_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    for len in [SMALL, LARGE] {
        let read = |world, len| {
            fetch(&cache(folder.path(), world, AMPLE_BYTES), world, len);
            fs::read(file(folder.path(), world, len)).unwrap()
        };
        let intact = read(1, len);
        let flipped = (0..intact.len()).step_by(intact.len() / 12).chain(0..16).map(|at| {
            let mut bytes = intact.clone();
            bytes[at] ^= 1 << (at % 8);
            bytes
        });
        let cut = [0, 7, 16, intact.len() / 2, intact.len() - 1].map(|len| intact[..len].to_vec());
        let others = [[&intact[..], &[0; 16]].concat(), vec![0; intact.len()], read(2, len), read(1, len + 1)];
        for damaged in flipped.chain(cut).chain(others) {
            fs::write(file(folder.path(), 1, len), damaged).unwrap();
            let cache = cache(folder.path(), 1, AMPLE_BYTES);
            fetch(&cache, 1, len);
            fetch(&cache, 1, len);
            assert_eq!(counts(&cache), [1, 0, 1]);
        }
    }
}

#[test]
#[cfg(unix)]
fn a_mapped_build_outlives_its_file_and_a_cleared_folder_fills_again() {
    let folder = tempfile::tempdir().unwrap();
    let cache = cache(&folder.path().join("cache"), 1, AMPLE_BYTES);
    fetch(&cache, 1, LARGE);
    let mapped = fetch(&cache, 1, LARGE);
    fs::remove_dir_all(folder.path().join("cache")).unwrap();
    assert!(mapped.bytes() == fetch(&cache, 1, LARGE).bytes());
    fetch(&cache, 1, LARGE);
    assert_eq!(counts(&cache), [2, 2, 0]);
}

#[test]
fn a_folder_that_cannot_be_made_costs_only_time() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let cache = cache(file.path(), 1, AMPLE_BYTES);
    fetch(&cache, 1, SMALL);
    fetch(&cache, 1, SMALL);
    assert!(cache.failure().is_some() && counts(&cache) == [0, 2, 0]);
}

#[test]
fn the_limit_holds_at_every_moment() {
    let (folder, limit) = (tempfile::tempdir().unwrap(), 256 << 10);
    let cache = cache(folder.path(), 1, limit);
    for len in 1..100 {
        fetch(&cache, 1, len);
        assert!(cache_usage(folder.path()).bytes <= limit);
    }
    assert!(cache_usage(folder.path()).bytes > limit * 7 / 8);
}

#[test]
fn the_least_recently_used_goes_first_whatever_its_world() {
    let (folder, room_for_two) = (tempfile::tempdir().unwrap(), 100 << 10);
    let earlier = cache(folder.path(), 1, room_for_two);
    for (len, hours) in [(LARGE, 9), (LARGE + 1, 5)] {
        fetch(&earlier, 1, len);
        age(&file(folder.path(), 1, len), hours);
    }
    fetch(&earlier, 1, LARGE);
    fetch(&cache(folder.path(), 2, room_for_two), 2, LARGE);
    assert_eq!([LARGE, LARGE + 1].map(|len| file(folder.path(), 1, len).exists()), [true, false]);
}

#[test]
fn only_its_own_files_are_deleted() {
    let folder = tempfile::tempdir().unwrap();
    let world_folder = "builds-0000000000000001";
    let kept = [
        "0000000000000002.build".to_owned(),
        "builds-mine/0000000000000002.build".into(),
        format!("{world_folder}/notes.build"),
        format!("{world_folder}/0000000000000002.build.txt"),
        format!("{world_folder}/0000000000000002.build/inside"),
        format!("{world_folder}/0000000000000003.young.part"),
    ];
    let deleted =
        [format!("{world_folder}/0000000000000004.build"), format!("{world_folder}/0000000000000005.old.part")];
    for name in kept.iter().chain(&deleted) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, [0; 9000]).unwrap();
        age(&path, if name.contains("young") { 0 } else { 2 });
    }
    fetch(&cache(folder.path(), 1, 8192), 1, SMALL);
    assert!(kept.iter().all(|name| folder.path().join(name).exists()));
    assert!(!deleted.iter().any(|name| folder.path().join(name).exists()));
}

#[test]
fn clients_that_write_and_evict_the_same_files_never_see_half_of_one() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let cache = cache(folder.path(), 1, 400 << 10);
                (0..100).for_each(|turn| _ = fetch(&cache, 1, LARGE + turn * turn % 23));
                assert!(cache.failure().is_none() && cache.counts().rebuilt == 0 && cache.counts().hits > 0);
            });
        }
    });
}
