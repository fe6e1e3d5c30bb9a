use glam::Vec3;
use landfall_dat::records::{self, DegradeInfo, DegradeLevel, PixelFormat, RenderSurface, SurfaceTexture};
use landfall_dat::{DatWriter, FileKind};
use landfall_space::{DegradeId, GfxObjId, ModelId, RenderSurfaceId, SurfaceTextureId};

use crate::damage::EditedWorld;
use crate::*;

const BOULDER: GfxObjId = GfxObjId(0x0100_0141);

/// The texture of each image in the sample world.
fn textures(dats: &Dats) -> Vec<(SurfaceTextureId, RenderSurfaceId)> {
    let ids = (0x0500_0100..0x0500_0200).map(SurfaceTextureId);
    let best = |texture: SurfaceTexture| texture.images.into_iter().find(|&image| dats.contains(image).unwrap());
    ids.filter_map(|id| Some((id, best(dats.get(id).unwrap()?)?))).collect()
}

/// The width and height of a texture, and its texels as the GPU decodes them.
fn decoded(builder: &Builder, id: impl Into<AssetId>) -> ([usize; 2], Vec<[u8; 4]>) {
    let asset = asset(builder, id);
    let texture = asset.texture().unwrap();
    (
        [texture.layout().width, texture.layout().height].map(|side| side as usize),
        texture.expanded().bytes.as_chunks().0.to_vec(),
    )
}

#[test]
fn every_image_keeps_its_size_and_its_texels() {
    let (builder, mut compared) = (sample(), 0);
    for (id, image) in textures(&Dats::open(fixture("sample-world")).unwrap()) {
        let expected = &EXPECTED["textures"][image.to_string()];
        let ([width, height], texels) = decoded(&builder, AssetKey::Texture(id, TextureUse::Plain));
        // The independent reader shows an image of one channel as opaque grey.
        let is_one_channel = ["PFID_A8", "PFID_CUSTOM_LSCAPE_ALPHA"].iter().any(|format| expected["format"] == *format);
        // A JPEG's record need not state a size.
        let is_unstated = expected["width"] == 0;
        assert!(is_unstated || (expected["width"] == width && expected["height"] == height), "{image}");
        if !is_one_channel && !is_unstated {
            for [x, y, rgba @ ..] in expected["texels"].as_array().unwrap().iter().map(numbers::<6>) {
                let texel = texels[y as usize * width + x as usize];
                assert!(
                    texel.iter().zip(rgba).all(|(&ours, theirs)| (f32::from(ours) - theirs).abs() <= 7.0),
                    "{image}"
                );
            }
            compared += 1;
        }
    }
    assert!(compared >= 10, "only {compared} images were compared");
}

#[test]
fn test_cards_are_red_green_and_blue_in_their_corners() {
    let (builder, mut cards) = (sample(), 0);
    for (id, image) in textures(&Dats::open(fixture("sample-world")).unwrap()) {
        let label = EXPECTED["labels"][image.to_string()].as_str().unwrap_or_default();
        if (label.starts_with("test card") || label.starts_with("JPEG"))
            && !label.ends_with("_A8")
            && !label.ends_with("_ALPHA")
        {
            let ([width, height], texels) = decoded(&builder, AssetKey::Texture(id, TextureUse::Plain));
            let strongest = |(x, y): (usize, usize)| {
                (0..3).max_by_key(|&channel| texels[width * (height * y / 32) + width * x / 32][channel])
            };
            assert_eq!([(8, 8), (19, 8), (8, 24)].map(strongest), [Some(0), Some(1), Some(2)], "{label}");
            cards += 1;
        }
    }
    assert_eq!(cards, 13);
}

#[test]
fn terrain_textures_have_one_side_and_masks_have_their_weight_in_green() {
    let builder = sample();
    let region = asset(&builder, AssetId::REGION);
    let region = region.region().unwrap();
    for id in region.masks.iter().copied().chain([region.grounds[32].texture]) {
        assert!(region.needs.contains(&id));
        assert_eq!(decoded(&builder, id).0, [TextureLayout::TERRAIN_SIDE as usize; 2]);
    }
    let (_, texels) = decoded(&builder, region.masks[0]);
    assert_eq!([texels[0][1], texels[512 * 512 - 1][1]], [0, 255], "its overlay shows in the north-west");
}

#[test]
fn the_high_resolution_file_is_preferred() {
    let dats = Dats::open(fixture("sample-world")).unwrap();
    let absent = RenderSurfaceId(0x0600_0119);
    let lists_it = |texture: SurfaceTexture| texture.images[0] == absent;
    let (id, _) = textures(&dats).into_iter().find(|&(id, _)| lists_it(dats.get(id).unwrap().unwrap())).unwrap();
    let folder = EditedWorld::of_sample().save();
    let mut highres = DatWriter::new(FileKind::Highres);
    let (format, pixels) = (PixelFormat::A8R8G8B8, [255, 0, 0, 255].repeat(256 * 256));
    highres.insert(absent, &RenderSurface { width: 256, height: 256, format, pixels, ..Default::default() }).unwrap();
    highres.save(folder.path()).unwrap();

    let (size, texels) = decoded(&open(folder.path()), AssetKey::Texture(id, TextureUse::Plain));
    assert_eq!((size, texels[0]), ([256; 2], [0, 0, 255, 255]));
}

#[test]
fn a_two_sided_clip_map_has_holes_and_faces_both_ways() {
    let builder = sample();
    let crown = asset(&builder, AssetKey::Mesh(GfxObjId(0x0100_013A)));
    let geometry = &crown.mesh().unwrap().geometry;
    assert_eq!(
        geometry.indices.len() / 3,
        2 * 2 * EXPECTED["geometry"]["0100013A"]["polygons"].as_u64().unwrap() as usize
    );
    for triangle in geometry.indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| geometry.vertices[index as usize]);
        let normal = Vec3::from_slice(&a.normal.map(f32::from));
        assert!((b.position - a.position).cross(c.position - a.position).dot(normal) > 0.0);
    }
    let material = geometry.materials[0];
    assert!(material.flags.contains(MaterialFlags::CLIPPED));
    assert!(decoded(&builder, material.texture).1.iter().any(|texel| texel[3] == 0));
}

#[test]
fn the_boulder_has_levels_and_a_hull_that_faces_outwards() {
    let builder = sample();
    let levels = asset(&builder, AssetKey::Mesh(BOULDER)).mesh().unwrap().levels.to_vec();
    assert_eq!(Vec::from_iter(levels.iter().take(2).map(|level| level.mesh.0)), [BOULDER.0, 0x0100_0143]);
    let shape = asset(&builder, AssetKey::Shape(BOULDER));
    let volume = shape.shape().unwrap().triangles.iter().map(|[a, b, c]| a.dot(b.cross(*c))).sum::<f32>() / 6.0;
    assert!(volume > 0.1, "{volume}");
}

#[test]
fn an_editor_marker_is_counted_and_never_drawn() {
    let mut edit = EditedWorld::of_sample();
    let level = |model| DegradeLevel { model, mode: 1, ..DegradeLevel::default() };
    edit.set(DegradeId(0x1100_0104), &DegradeInfo { levels: vec![level(BOULDER), level(GfxObjId(0))] });
    let (before, after) = (layers(&sample(), 0).1, layers(&open(edit.save().path()), 0).1);
    assert_eq!(after.summary.object_count(), before.summary.object_count());
    assert!(before.parts.meshes.contains(&BOULDER) && !after.parts.meshes.contains(&BOULDER));
    assert!(!after.assets.contains(&AssetKey::Mesh(BOULDER).into()));
}

#[test]
fn the_windmill_has_a_pose_for_each_frame() {
    let mill = asset(&sample(), AssetKey::Model(ModelId(0x0200_0115)));
    let mill = mill.model().unwrap();
    let sails = mill.parts.iter().position(|part| part.mesh == GfxObjId(0x0100_015C)).unwrap();
    assert_ne!(mill.poses[sails], mill.poses[mill.parts.len() + sails]);
    assert!(mill.needs.contains(&AssetKey::Mesh(mill.parts[sails].mesh).into()));
}

#[test]
fn levels_change_at_their_maximum_distance() {
    let mut edit = EditedWorld::of_sample();
    let level = |model| DegradeLevel { model, mode: 1, min_distance: 10.0, ideal_distance: 25.0, max_distance: 50.0 };
    edit.set(DegradeId(0x1100_0104), &DegradeInfo { levels: vec![level(BOULDER), level(GfxObjId(0))] });
    let levels = asset(&open(edit.save().path()), AssetKey::Mesh(BOULDER)).mesh().unwrap().levels.to_vec();
    assert_eq!(
        Vec::from_iter(levels.iter().map(|level| (level.mesh.0, level.distance))),
        [(BOULDER.0, 50.0), (0, 50.0)]
    );
}

#[test]
fn an_object_is_large_by_all_its_parts_together_and_by_its_scale() {
    // The smallest and the largest radius of any part, as placed, for small objects and for large ones.
    let (builder, mut radii) = (sample(), [[f32::MAX, 0.0]; 2]);
    for (block, _) in expected_blocks("scenery") {
        let near = layers(&builder, block).1;
        let mut first = 0;
        for parts in near.parts.objects.chunk_by(PartialEq::eq) {
            let rows = first..first + parts.len();
            first = rows.end;
            let is_large = near.large.contains(&(rows.start as u32));
            for row in rows {
                assert_eq!(near.large.contains(&(row as u32)), is_large, "part {row} of {block:04X}");
                let mesh = asset(&builder, AssetKey::Mesh(near.parts.meshes[row]));
                let mesh = mesh.mesh().unwrap();
                // With levels, its bounds are more than those of the last.
                if mesh.levels.is_empty() {
                    let radius = mesh.bounds.transformed(&near.parts.transforms[row].into()).radius;
                    let [least, most] = &mut radii[usize::from(is_large)];
                    (*least, *most) = (least.min(radius), most.max(radius));
                }
            }
        }
    }
    let [[_, largest_of_small], [smallest_of_large, _]] = radii;
    assert!(largest_of_small < 2.0 && smallest_of_large < 2.0, "{radii:?}");
}

#[test]
fn a_mesh_is_large_only_where_it_is_scaled_to_two_metres() {
    let mut boulder = Dats::open(fixture("sample-world")).unwrap().get(BOULDER).unwrap().unwrap();
    let boulders = |boulder: &records::GfxObj| {
        let mut edit = EditedWorld::of_sample();
        edit.set(BOULDER, boulder);
        let builder = open(edit.save().path());
        let (near, bounds) = (layers(&builder, 0).1, *asset(&builder, AssetKey::Mesh(BOULDER)).mesh().unwrap().bounds);
        let rows = (0..near.parts.meshes.len()).filter(|&row| near.parts.meshes[row] == BOULDER);
        let radius = |row: usize| bounds.transformed(&near.parts.transforms[row].into()).radius;
        Vec::from_iter(rows.map(|row| (radius(row), near.large.contains(&(row as u32)))))
    };
    boulder.degrade = None;
    // Resized, so that about half of those placed reach two metres.
    let radii = Vec::from_iter(boulders(&boulder).into_iter().map(|(radius, _)| radius));
    let size = 2.0 * radii.len() as f32 / radii.iter().sum::<f32>();
    let resized =
        |(key, it): (u16, &records::Vertex)| (key, records::Vertex { position: it.position * size, ..it.clone() });
    boulder.vertices = boulder.vertices.iter().map(resized).collect();
    let placed = boulders(&boulder);
    assert!(placed.iter().all(|&(radius, is_large)| is_large == (radius >= 2.0)), "{placed:?}");
    assert!([false, true].iter().all(|wanted| placed.iter().any(|(_, is_large)| is_large == wanted)), "{placed:?}");
}

#[test]
fn a_volume_above_one_is_kept() {
    let (mut edit, id) = (EditedWorld::of_sample(), landfall_space::SoundTableId(0x2000_0F00));
    let entry = |volume| records::SoundEntry {
        wave: landfall_space::WaveId(0x0A00_0105),
        priority: 0.0,
        probability: 1.0,
        volume,
    };
    let choices = records::SoundChoices { entries: [4.0, -1.0, f32::NAN].map(entry).to_vec(), unknown: 0 };
    edit.set(
        id,
        &records::SoundTable { key: 0, placeholders: Vec::new(), sounds: [(1, choices)].into_iter().collect() },
    );
    let table = asset(&open(edit.save().path()), AssetKey::Sounds(id));
    let ArchivedAsset::Sounds(table) = &*table else { panic!("{table:?}") };
    assert_eq!(Vec::from_iter(table.sounds.iter().map(|sound| sound.volume)), [4.0, 0.0, 1.0]);
}

#[test]
fn an_image_that_cannot_be_decoded_is_named_though_another_takes_its_place() {
    let (dats, mut edit) = (Dats::open(fixture("sample-world")).unwrap(), EditedWorld::of_sample());
    let ((texture, good), bad) = (textures(&dats)[0], RenderSurfaceId(0x0600_0F00));
    edit.set(
        bad,
        &RenderSurface { width: 8, height: 8, format: PixelFormat::DXT1, pixels: vec![0; 3], ..Default::default() },
    );
    edit.set(texture, &SurfaceTexture { images: vec![bad, good], ..dats.get(texture).unwrap().unwrap() });
    let folder = edit.save();
    let builder = Builder::listing_warnings(Arc::new(Dats::open(folder.path()).unwrap()));
    let id = AssetKey::Texture(texture, TextureUse::Plain);
    assert_eq!(decoded(&builder, id), decoded(&sample(), id));
    let warnings = builder.warnings(landfall_builder::WarningKind::Damaged);
    assert!(matches!(&warnings[..], [only] if only.contains("06000F00")), "{warnings:?}");
}
