//! What the game's own files hold and the sample worlds do not, spelled out in bytes where a round trip proves nothing.

use crate::*;
use glam::Vec3;
use landfall_dat::{Damage, Key, RecordKind, TREE_DEPTH_MAX, records::*};
use landfall_space::*;

const JUNK: u32 = 0xCDCD_CDCD;

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn script_with(hook_type: u32, payload: &[u8]) -> Result<Effect, Damage> {
    let bytes = [&words(&[0x3300_0001, 1, 0, 0, hook_type, 0]), payload].concat();
    ScriptId::parse(&bytes).map(|script| script.steps[0].hook.effect)
}

/// A mesh with no vertices whose drawing polygons and tree are the given bytes.
fn mesh_with(polygon_count: &[u8], polygons: &[u8], tree: &[u8]) -> Result<GfxObj, Damage> {
    GfxObjId::parse(
        &[&words(&[0x0100_0001, 2]), &[0][..], &words(&[1, 0, 0, 0, 0]), polygon_count, polygons, tree].concat(),
    )
}

#[test]
fn every_hook_has_its_length() {
    let lengths = [0, 4, 4, 28, 0, 4, 4, 16, 12, 16, 12, 16, 8, 40, 4, 4, 4, 0, 4, 8, 12, 16, 12, 8, 12, 4, 40];
    for (number, length) in (0..).zip(lengths) {
        assert_eq!(script_with(number, &vec![0; length]).map(|effect| effect.number()), Ok(number));
    }
    assert_eq!(script_with(27, &[]), Err(Damage::Unknown { what: "hook type", value: 27 }));
}

#[test]
fn a_replacement_has_a_one_byte_part_and_a_packed_id() {
    let replace = |part, id| Ok(Effect::ReplaceObject { replacement: Replacement { part, model: GfxObjId(id) } });
    assert_eq!(script_with(5, &[0x01, 0xB4, 0x0B, 0x00]), replace(1, 0x0100_0BB4));
    assert_eq!(script_with(5, &[0x02, 0x01, 0x80, 0x45, 0x23, 0xCD, 0xCD, 0xCD]), replace(2, 0x0101_2345));
}

#[test]
fn childless_and_unknown_tags_have_a_plane_that_may_be_junk() {
    for tag in [b"nIpB", b"LOPB", b"LFPB", b"????"] {
        let tree = [&tag[..], &words(&[JUNK, JUNK, JUNK, JUNK, 0, 0, 0, 0, 0])].concat();
        let nodes = mesh_with(&[0], &[], &tree).unwrap().drawing.unwrap().tree.nodes;
        assert_eq!((nodes.len(), nodes[0].plane.d.to_bits()), (1, JUNK));
    }
}

#[test]
fn texture_indices_are_present_by_sides_and_stippling_in_128_polygons() {
    for (stippling, sides, positive, negative) in
        [(0, 0, 3, 0), (4, 0, 0, 0), (0, 1, 3, 0), (0, 2, 3, 3), (8, 2, 3, 0), (4, 2, 0, 3)]
    {
        let polygon =
            [&[0, 0, 3, stippling], &words(&[sides, 0])[..], &[0; 6], &vec![1; positive], &vec![2; negative]].concat();
        let polygons =
            mesh_with(&[0x80, 0x80], &polygon.repeat(128), b"FAEL\0\0\0\0").unwrap().drawing.unwrap().polygons;
        let last = polygons.values().nth(127).unwrap();
        assert_eq!((&last.positive_uvs, &last.negative_uvs), (&vec![1; positive], &vec![2; negative]));
    }
}

#[test]
fn the_deepest_tree_needs_no_stack_and_one_deeper_is_refused() {
    let chain = |depth: usize| {
        let splits = [&b"nnPB"[..], &[0; 16]].concat().repeat(depth - 1);
        mesh_with(&[0], &[], &[&splits[..], b"FAEL\0\0\0\0", &vec![0; 20 * (depth - 1)]].concat())
    };
    let small_stack = std::thread::Builder::new().stack_size(64 << 10);
    let run = small_stack.spawn(move || {
        let deepest = chain(TREE_DEPTH_MAX).unwrap();
        assert_eq!(GfxObjId::parse(&GfxObjId(1).encode(&deepest).unwrap()), Ok(deepest));
        assert_eq!(chain(TREE_DEPTH_MAX + 1), Err(Damage::TreeTooDeep));
    });
    run.unwrap().join().unwrap();
}

#[test]
fn a_room_may_lack_a_drawing_tree_and_end_on_a_wall() {
    let walls = [Vec3::X, Vec3::NEG_X, Vec3::Z].map(|normal| Plane::new(normal, 2.0));
    let leaf = || Some(BspTree::join(BspNode::default(), None, None));
    let tree = BspTree::join(BspNode { tag: BspTag::BOTH, ..BspNode::default() }, leaf(), leaf());
    let physics = Faces { tree, ..Faces::default() };
    let room = CellStruct { portals: vec![7], cell_tree: BspTree::convex(&walls), physics, ..CellStruct::default() };
    let environment = Environment { cells: vec![room].into() };
    let read = EnvironmentId::parse(&EnvironmentId(1).encode(&environment).unwrap()).unwrap();
    assert!(read == environment && read.cells.get(0).unwrap().cell_tree.walls().eq(walls));
}

#[test]
fn no_count_is_trusted() {
    assert_eq!(PaletteId::parse(&words(&[1, u32::MAX, 0])), Err(Damage::Count(u32::MAX as usize)));
    let endless = LandBlockInfo { cell_count: u32::MAX, ..LandBlockInfo::default() };
    assert_eq!(endless.cell_ids(BlockId::default()).last(), Some(CellId(0xFFFD)));
    let vast =
        RenderSurface { width: u32::MAX, height: u32::MAX, format: PixelFormat::DXT1, ..RenderSurface::default() };
    assert_eq!(vast.decode(None, SurfaceFlags::IMAGE), Err(Damage::TooLarge));
}

#[test]
fn the_type_follows_from_the_file_and_the_id() {
    assert_eq!(
        REQUIRED.map(|file| RecordKind::of(file, 0x0100_0100)),
        [Some(RecordKind::EnvCell), Some(RecordKind::GfxObj)]
    );
    assert_eq!(RecordKind::of(FileKind::Cell, 0xFFFF_0001), None);
    assert_eq!(sample().get(GfxObjId(0x0200_0103)), Ok(None));
    assert!(DatWriter::new(FileKind::Cell).insert(PaletteId(0x0400_0100), &Palette::default()).is_err());
}

#[test]
fn placements_are_found_by_key_and_markers_by_their_levels() {
    let pose = |key: u32| (key, Pose { frames: vec![Isometry::at(Vec3::X * key as f32)], hooks: vec![] });
    for (keys, chosen) in [(&[0, 121, 103, 101, 3][..], 101), (&[3, 0, 1], 0), (&[7, 2], 7)] {
        let setup = Setup { placements: keys.iter().copied().map(pose).collect(), ..Setup::default() };
        assert_eq!(setup.static_pose(), Some(&pose(chosen).1));
    }
    let levels =
        vec![DegradeLevel { model: GfxObjId(0x0100_0001), ..DegradeLevel::default() }, DegradeLevel::default()];
    assert!(DegradeInfo { levels }.is_editor_marker());
    assert!(!sample().get(DegradeId(0x1100_0104)).unwrap().unwrap().is_editor_marker());
}

#[test]
fn a_texture_takes_the_first_image_that_any_file_has() {
    let (texture, large, small) =
        (SurfaceTextureId(0x0500_0001), RenderSurfaceId(0x0600_0001), RenderSurfaceId(0x0600_0002));
    let image = |width| RenderSurface {
        width,
        height: 1,
        format: PixelFormat::A8,
        pixels: vec![9; 2],
        ..RenderSurface::default()
    };
    let [mut portal, mut highres] = [FileKind::Portal, FileKind::Highres].map(DatWriter::new);
    portal.insert(texture, &SurfaceTexture::new(vec![large, small, small])).unwrap();
    portal.insert(small, &image(1)).unwrap();
    highres.insert(large, &image(2)).unwrap();
    let decode = |files, flags| world(files).1.decode_texture(texture, PaletteId(0), flags).unwrap().unwrap().pixels;
    let (both, one) = ([&portal, &highres], [&portal]);
    assert_eq!(decode(&one[..], SurfaceFlags::IMAGE), [[255, 255, 255, 9]]);
    assert_eq!(decode(&both[..], SurfaceFlags::ADDITIVE), [[9; 4]; 2]);
}

#[test]
fn clip_maps_have_holes_and_sizes_need_not_fill_blocks() {
    let palette = Palette { colors: vec![Color::rgb(1, 2, 3); 9] };
    let indexed = RenderSurface {
        width: 3,
        height: 1,
        format: PixelFormat::P8,
        pixels: vec![7, 8, 9],
        ..RenderSurface::default()
    };
    let alphas = |image: &RenderSurface, flags| {
        image.decode(Some(&palette), flags).unwrap().pixels.iter().map(|pixel| pixel[3]).collect::<Vec<_>>()
    };
    assert_eq!(
        [SurfaceFlags::IMAGE, SurfaceFlags::CLIP_MAP].map(|flags| alphas(&indexed, flags)),
        [[255, 255, 0], [0, 255, 0]]
    );

    let (white, black) = (words(&[0xFFFF, 0]), words(&[0xFFFF, 0x5555_5555]));
    let blocks = RenderSurface {
        width: 5,
        height: 5,
        format: PixelFormat::DXT1,
        pixels: [&white[..], &black, &black, &white].concat(),
        ..indexed
    };
    let reds = blocks.decode(None, SurfaceFlags::CLIP_MAP).unwrap().pixels.into_iter().map(|pixel| pixel[0]);
    assert!(reds.eq([[255, 255, 255, 255, 0].repeat(4), vec![0, 0, 0, 0, 255]].concat()));
    assert_eq!(alphas(&blocks, SurfaceFlags::CLIP_MAP), [255; 25], "opaque black stays opaque");
}
