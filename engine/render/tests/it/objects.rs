//! Live objects: posed by the GPU, and painted by their looks.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec2, Vec3, vec3};
use landfall_archive::*;
use landfall_render::Device;
use landfall_space::{GfxObjId, Isometry, ModelId, PaletteId, SurfaceTextureId};
use landfall_world::{Gpu, GpuKey, PartRange, PosedObject};

use crate::shapes::*;
use crate::test_scene::TestScene;

const MODEL: AssetId = AssetId::new(AssetKey::Model(ModelId(1)));
const IMAGE: AssetId = AssetId::new(AssetKey::IndexedImage { texture: SurfaceTextureId(1), is_clip_map: true });

fn look_id(number: u32) -> AssetId {
    AssetKey::Look { number, generation: 0 }.into()
}

fn add_palette(scene: &mut TestScene, number: u32, [red, green, blue]: Color) {
    let colors = Column(vec![[red, green, blue, 255]; Palette::COLORS]);
    scene.add(AssetKey::Palette(PaletteId(number)).into(), Asset::Palette(Palette { colors }));
}

/// Two parts of mesh 1. The first group of colours is read from `palettes[0]`, and all others from `palettes[1]`.
fn look(material: Material, palettes: [u32; 2]) -> Asset {
    let piece = Piece { material, mesh: GfxObjId(1), scale: Vec3::ONE };
    let colors = (0..Palette::GROUPS).map(|group| PaletteId(palettes[group.min(1)])).collect();
    let pieces = Column(vec![piece, Piece { scale: Vec3::splat(0.5), ..piece }]);
    Asset::Look(Look { pieces, parts: Column(vec![0, 1]), colors, ..Look::default() })
}

fn dyed() -> Material {
    Material { texture: IMAGE, flags: MaterialFlags::CLIPPED, ..emissive(WHITE) }
}

/// Has a model whose second part rises from 2 to 4 m above the first, as both turn half round about the line of sight.
/// Both images have index 0 on the left and 8 on the right. The second is so fine that only its smaller level shows.
fn scene(device: Device) -> TestScene {
    let mut scene = TestScene::new(device);
    let pose = |height: f32, turn: f32| [0.0, height].map(|z| Isometry::new(Vec3::Z * z, Quat::from_rotation_y(turn)));
    let part = ModelPart { mesh: GfxObjId(1), resting: Isometry::IDENTITY, scale: Vec3::ONE };
    let poses = Column([pose(2.0, 0.0), pose(4.0, 0.999 * PI)].concat());
    scene.add(MODEL, Asset::Model(Model { parts: Column(vec![part; 2]), poses, ..Model::default() }));
    scene.add(mesh_id(1), card(emissive(WHITE), &[]));
    let mut words = vec![1, 5, 512 | 1 << 16, 261, 1 | 1 << 16];
    words.extend((0..256).map(|pair| if pair < 128 { 0 } else { 8 | 8 << 16 }).chain([8 << 12 | 128 << 24]));
    scene.add(
        AssetKey::IndexedImage { texture: SurfaceTextureId(2), is_clip_map: false }.into(),
        Asset::IndexedImage(IndexedImage { words: Column(words) }),
    );
    scene.add(IMAGE, Asset::IndexedImage(IndexedImage { words: Column(vec![0, 3, 4 | 1 << 16, 0, 8 | 8 << 16]) }));
    [RED, GREEN, BLUE].into_iter().zip(1..).for_each(|(color, number)| add_palette(&mut scene, number, color));
    scene
}

fn object(scene: &TestScene, look: u32, origin: Vec3, blend: f32) -> PosedObject {
    PosedObject {
        look: look_id(look),
        cell: scene.camera.eye.cell,
        origin,
        rotation: Quat::IDENTITY,
        scale: 1.0,
        frames: MODEL,
        pose: PoseBlend { from: 0, to: 2, parts: 2, blend },
        parts: PartRange::ALL,
        opacity: 1.0,
        luminosity: 0.0,
        scroll: Vec2::ZERO,
        keeps_detail: false,
        is_large: false,
    }
}

#[test]
fn each_object_has_its_own_colours_and_stands_between_its_two_poses() {
    let mut scene = scene(Device::offscreen().unwrap());
    scene.add(look_id(1), look(dyed(), [1, 2]));
    scene.add(look_id(2), look(dyed(), [3, 1]));
    scene.objects =
        vec![object(&scene, 1, vec3(93.0, 100.0, 1.0), 0.0), object(&scene, 2, vec3(96.0, 100.0, 1.0), 0.5)];
    let small = PosedObject {
        scale: 0.5,
        rotation: Quat::from_rotation_y(-FRAC_PI_2),
        ..object(&scene, 1, vec3(100.0, 100.0, 1.0), 0.0)
    };
    scene.objects.push(PosedObject { parts: PartRange { start: 1, end: 2 }, ..small });
    let shot = scene.screenshot();
    for (x, z, color) in [
        (92.4, 1.0, RED),
        (93.6, 1.0, GREEN),
        (92.7, 3.0, RED),
        (92.2, 3.0, WHITE),
        // A quarter turn has brought the left side to the top.
        (96.0, 1.6, BLUE),
        (96.0, 0.4, RED),
        (96.0, 4.3, BLUE),
        (96.0, 3.0, WHITE),
        (99.0, 0.85, RED),
        (100.0, 1.0, WHITE),
    ] {
        shot.expect([x, 100.0, z], color);
    }
    assert_eq!((scene.lists.drawn(), scene.lists.missing()), (5, None));
}

#[test]
fn from_afar_the_colours_of_a_look_are_blended() {
    let mut scene = scene(Device::offscreen().unwrap());
    let texture = AssetKey::IndexedImage { texture: SurfaceTextureId(2), is_clip_map: false }.into();
    scene.add(look_id(1), look(Material { texture, ..emissive(WHITE) }, [1, 3]));
    scene.objects = vec![object(&scene, 1, vec3(96.0, 100.0, 1.0), 0.0)];
    scene.screenshot().expect([95.4, 100.0, 1.0], [127, 0, 128]);
}

#[test]
fn colours_survive_the_growth_of_their_page() {
    let mut scene = scene(Device::offscreen().unwrap());
    scene.add(look_id(1), look(dyed(), [1, 2]));
    let before = scene.renderer.capacity_bytes();
    (4..600).for_each(|number| add_palette(&mut scene, number, BLUE));
    scene.add(look_id(2), look(dyed(), [599, 1]));
    scene.objects =
        vec![object(&scene, 1, vec3(93.0, 100.0, 1.0), 0.0), object(&scene, 2, vec3(96.0, 100.0, 1.0), 0.0)];
    let shot = scene.screenshot();
    assert_eq!(scene.renderer.capacity_bytes() - before, 4 << 20);
    for (x, color) in [(92.4, RED), (93.6, GREEN), (95.4, BLUE), (96.6, RED)] {
        shot.expect([x, 100.0, 1.0], color);
    }
}

#[test]
fn every_part_of_a_vast_crowd_is_drawn_until_its_look_is_released() {
    let mut scene = scene(Device::noop());
    (0..500).for_each(|number| scene.add(look_id(number), look(dyed(), [1 + number % 3, 2])));
    scene.objects = (0..40_000).map(|number| object(&scene, number % 500, vec3(96.0, 120.0, 0.0), 0.0)).collect();
    scene.frame();
    assert_eq!((scene.lists.drawn(), scene.lists.missing()), (80_000, None));

    (1..500).for_each(|number| scene.renderer.residency_mut().release(GpuKey::Asset(look_id(number))));
    scene.frame();
    assert_eq!((scene.lists.drawn(), scene.lists.missing()), (160, Some(GpuKey::Asset(look_id(1)))));
}
