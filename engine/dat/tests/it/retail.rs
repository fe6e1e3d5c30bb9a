//! Totals that other projects have published for the game's last files, for whoever has those files to check.

use crate::*;
use landfall_dat::{AnyRecord, RecordKind, records::*};
use std::collections::BTreeMap;

#[rustfmt::skip]
const PUBLISHED: &[(&str, u64)] = &[
    ("cell entries", 805_348), ("cell bytes", 210_460_134), ("cell ids", 885_331_203_500_348),
    ("portal entries", 79_694), ("portal bytes", 852_004_981), ("portal ids", 12_954_366_271_963),
    ("LandBlock", 65_025), ("height indices", 121_748_928), ("terrain words", 31_651_457_476),
    ("LandBlockInfo", 5_346), ("counted cells", 729_888), ("stabs", 42_942), ("buildings", 6_979),
    ("building portals", 16_937), ("restrictions", 7_140),
    ("EnvCell", 734_976), ("cell surfaces", 3_881_969), ("cell portals", 1_867_699), ("visible cells", 56_600_648),
    ("cell statics", 597_863), ("seen outside", 61_702), ("restricted cells", 103_766),
    ("GfxObj", 15_318), ("vertices", 615_119), ("uvs", 1_077_669), ("drawing polygons", 869_312),
    ("physics polygons", 115_159), ("physics nodes", 250_638), ("drawing nodes", 663_131),
    ("Setup", 5_935), ("parts", 22_960), ("placements", 19_466), ("lights", 608),
    ("Animation", 2_066), ("poses", 95_006), ("pose hooks", 6_419),
    ("Palette", 4_521), ("colours", 9_259_008), ("PaletteSet", 2_681), ("Surface", 6_152),
    ("SurfaceTexture", 7_221), ("texture images", 10_245), ("RenderSurface", 20_684), ("pixel bytes", 605_978_157),
    ("Wave", 786), ("sample bytes", 52_397_474), ("SoundTable", 190), ("sounds", 4_184),
    ("Environment", 772), ("room shapes", 3_168), ("DegradeInfo", 4_131), ("detail levels", 14_344),
    ("Scene", 179), ("scene objects", 1_167), ("Region", 1), ("day groups", 20),
    ("ParticleEmitterInfo", 2_051), ("PhysicsScript", 4_248), ("script steps", 12_268), ("PhysicsScriptTable", 164),
];

fn counts(record: &AnyRecord) -> Vec<(&'static str, usize)> {
    let polygons = |faces: &Option<Faces>| faces.as_ref().map_or(0, |faces| faces.polygons.len());
    let nodes = |faces: &Option<Faces>| faces.as_ref().map_or(0, |faces| faces.tree.nodes.len());
    match record {
        AnyRecord::LandBlock(land) => vec![
            ("height indices", land.heights.map(usize::from).iter().sum()),
            ("terrain words", land.words.map(|word| usize::from(word.0)).iter().sum()),
        ],
        AnyRecord::LandBlockInfo(info) => vec![
            ("counted cells", info.cell_count as usize),
            ("stabs", info.stabs.len()),
            ("buildings", info.buildings.len()),
            ("building portals", info.buildings.iter().map(|building| building.portals.len()).sum()),
            ("restrictions", info.restrictions.as_ref().map_or(0, |table| table.objects.len())),
        ],
        AnyRecord::EnvCell(cell) => vec![
            ("cell surfaces", cell.surfaces.len()),
            ("cell portals", cell.portals.len()),
            ("visible cells", cell.visible_cells.len()),
            ("cell statics", cell.statics.len()),
            ("seen outside", cell.flags.contains(EnvCellFlags::SEEN_OUTSIDE).into()),
            ("restricted cells", cell.restriction.is_some().into()),
        ],
        AnyRecord::GfxObj(mesh) => vec![
            ("vertices", mesh.vertices.len()),
            ("uvs", mesh.vertices.values().map(|vertex| vertex.uvs.len()).sum()),
            ("drawing polygons", polygons(&mesh.drawing)),
            ("physics polygons", polygons(&mesh.physics)),
            ("drawing nodes", nodes(&mesh.drawing)),
            ("physics nodes", nodes(&mesh.physics)),
        ],
        AnyRecord::Setup(setup) => {
            vec![("parts", setup.parts.len()), ("placements", setup.placements.len()), ("lights", setup.lights.len())]
        }
        AnyRecord::Animation(animation) => vec![
            ("poses", animation.poses.len()),
            ("pose hooks", animation.poses.iter().map(|pose| pose.hooks.len()).sum()),
        ],
        AnyRecord::Palette(palette) => vec![("colours", palette.colors.len())],
        AnyRecord::SurfaceTexture(texture) => vec![("texture images", texture.images.len())],
        AnyRecord::RenderSurface(image) => vec![("pixel bytes", image.pixels.len())],
        AnyRecord::Wave(wave) => vec![("sample bytes", wave.samples.len())],
        AnyRecord::SoundTable(table) => vec![("sounds", table.sounds.len())],
        AnyRecord::Environment(environment) => vec![("room shapes", environment.cells.len())],
        AnyRecord::DegradeInfo(degrade) => vec![("detail levels", degrade.levels.len())],
        AnyRecord::Scene(scene) => vec![("scene objects", scene.objects.len())],
        AnyRecord::Region(region) => vec![("day groups", region.sky.as_ref().map_or(0, |sky| sky.day_groups.len()))],
        AnyRecord::PhysicsScript(script) => vec![("script steps", script.steps.len())],
        _ => vec![],
    }
}

/// Parses every record and decodes every image. The totals leave out the high-resolution file, which is optional.
fn totals(dats: &Dats) -> BTreeMap<String, u64> {
    let mut totals = BTreeMap::new();
    for file in dats.files() {
        let listing = file.list();
        assert_eq!(listing.lost, []);
        let mut add = |name: String, count: usize| {
            *totals.entry(name).or_default() += if file.kind() == FileKind::Highres { 0 } else { count as u64 };
        };
        for entry in listing.entries {
            let bytes = file.read_entry(&entry).unwrap();
            for (name, count) in [("entries", 1), ("bytes", bytes.len()), ("ids", entry.id as usize)] {
                add(format!("{} {name}", file.kind()), count);
            }
            let Some(kind) = RecordKind::of(file.kind(), entry.id) else { continue };
            let record = kind.parse(&bytes).map_err(|damage| file.error(entry.id, damage)).unwrap();
            if let AnyRecord::RenderSurface(image) = &record {
                let decoded = image.decode(dats.get(image.palette).unwrap().as_ref(), SurfaceFlags::IMAGE);
                decoded.map_err(|damage| file.error(entry.id, damage)).unwrap();
            }
            add(format!("{kind:?}"), 1);
            counts(&record).into_iter().for_each(|(name, count)| add(name.into(), count));
        }
    }
    totals
}

/// A line for each total that is not as published.
fn differences(totals: &BTreeMap<String, u64>) -> Vec<String> {
    let difference = |&(name, published): &(&str, u64)| {
        let found = totals.get(name).copied().unwrap_or(0);
        (found != published).then(|| format!("{name}: found {found}, published {published}"))
    };
    PUBLISHED.iter().filter_map(difference).collect()
}

#[test]
#[ignore = "needs the game's own files: set LANDFALL_RETAIL_DATS to their folder"]
fn the_retail_files_parse_and_have_the_published_totals() {
    let folder = std::env::var_os("LANDFALL_RETAIL_DATS").expect("LANDFALL_RETAIL_DATS names the game's folder");
    let differences = differences(&totals(&Dats::open(folder).unwrap()));
    assert!(differences.is_empty(), "either the files are patched or the reader is wrong:\n{}", differences.join("\n"));
}

#[test]
fn a_total_that_differs_is_named() {
    let mut totals: BTreeMap<_, _> = PUBLISHED.iter().map(|&(name, total)| (name.to_owned(), total)).collect();
    assert!(differences(&totals).is_empty());
    totals.insert("lights".into(), 607);
    assert_eq!(differences(&totals), ["lights: found 607, published 608"]);
}

#[test]
fn the_sample_world_exercises_every_total_but_those_of_two_types_that_it_lacks() {
    let totals = totals(&sample());
    let unseen: Vec<_> = PUBLISHED.iter().map(|total| total.0).filter(|&name| !totals.contains_key(name)).collect();
    assert_eq!(unseen, ["PaletteSet", "PhysicsScriptTable"]);
    assert_eq!((totals["cell entries"], totals["EnvCell"], totals["GfxObj"]), (2339, 140, 36));
}
