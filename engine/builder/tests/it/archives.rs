//! Real builds as the cache serves them, and as they are when damaged.

use landfall_space::ModelId;

use crate::*;

const TOWN: u16 = 0xA9B4;
const DUNGEON: u16 = 0x01D9;

#[test]
#[cfg(target_os = "linux")]
fn the_columns_of_a_cached_block_lie_in_its_mapped_file() {
    let folder = tempfile::tempdir().unwrap();
    let open = |kind| match Cache::new(sample(), folder.path(), 1, 1 << 30).build(block_request(TOWN, kind), &|| false)
    {
        Ok(Build { product: Product::Landblock { terrain, near: Some(near) }, .. }) => (terrain, near),
        other => panic!("{other:?}"),
    };
    let (built, (terrain, near)) = (open(BuildKind::Near), open(BuildKind::Promote));
    assert!(built.0.bytes() == terrain.bytes() && built.1.bytes() == near.bytes());

    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps.lines().find(|line| line.contains(folder.path().to_str().unwrap())).expect("the file is mapped");
    let [start, end] = [0, 1].map(|word| usize::from_str_radix(line.split(['-', ' ']).nth(word).unwrap(), 16).unwrap());
    let columns = [
        near.parts.bounds.packs.as_ptr().addr(),
        near.parts.transforms.as_ptr().addr(),
        near.cells.portals.as_ptr().addr(),
        near.colliders.statics.as_ptr().addr(),
        near.lights.as_ptr().addr(),
    ];
    assert!(columns.iter().all(|address| (start..end).contains(address)), "{columns:X?} are not all in {line}");
}

/// Damages `intact` at random, and hands `walk` whatever still passes the checks that follow a checksum.
fn mutate<T: Root>(intact: &Blob<T>, rng: &mut fastrand::Rng, walk: impl Fn(&T::Archived)) -> usize {
    let refused = (0..400).filter(|_| {
        let mut bytes = intact.bytes().to_vec();
        // The root, with every column's place and length, is at the end.
        let start = if rng.bool() { 0 } else { bytes.len().saturating_sub(400) };
        let at = rng.usize(start..bytes.len());
        bytes[at] = if rng.bool() { bytes[at] ^ 1 << rng.u8(..8) } else { 0xFF };
        Blob::<T>::from_bytes(&bytes).map(|blob| walk(&blob)).is_err()
    });
    refused.count()
}

#[test]
fn a_damaged_archive_is_refused_or_its_indices_can_be_followed() {
    crate::memory_cap::apply();
    let (builder, mut rng) = (sample(), fastrand::Rng::with_seed(6));
    for block in [TOWN, DUNGEON] {
        let (terrain, near) = layers(&builder, block);
        assert!(mutate(&terrain, &mut rng, |terrain| terrain.blends.iter().for_each(|blend| _ = blend.overlays())) > 0);
        let refused = mutate(&near, &mut rng, |near| {
            for cell in near.cells.cells.iter() {
                cell.parts
                    .range()
                    .for_each(|row| _ = (near.parts.bounds.get(row), near.objects[near.parts.objects[row] as usize]));
                cell.visible.of(&near.cells.visible).iter().for_each(|row| _ = near.cells.cells[row.index().unwrap()]);
                cell.portals
                    .of(&near.cells.portals)
                    .iter()
                    .for_each(|portal| _ = portal.corners.of(&near.cells.corners));
                _ = (cell.lights.of(&near.lights), cell.shell.of(&near.shells.batches));
            }
        });
        assert!(refused > 50, "only {refused} were refused");
    }
    let ids = layers(&builder, TOWN).1.assets.iter().copied().step_by(5).collect::<Vec<_>>();
    for id in ids.into_iter().chain([AssetId::REGION, AssetKey::Model(ModelId(0x0200_0103)).into()]) {
        let needs_are_known = |asset: &ArchivedAsset| assert!(asset.needs().iter().all(|id| id.key().is_some()));
        assert!(mutate(&asset(&builder, id), &mut rng, needs_are_known) > 0, "{id}");
    }
}
