//! Compressed textures, clip maps, and what is particular to walls.

use bytemuck::Zeroable;
use glam::{Affine3A, Quat, Vec3, vec3};
use landfall_archive::*;
use landfall_render::Device;
use landfall_space::SurfaceTextureId;
use landfall_world::PosedMesh;

use crate::shapes::*;
use crate::test_scene::TestScene;

fn scene() -> TestScene {
    TestScene::new(Device::offscreen().unwrap())
}

/// Cards that stand against the white sky, each given by its mesh, x and y.
fn cards(cards: &[(u32, f32, f32)]) -> Near {
    outdoors(&Vec::from_iter(cards.iter().map(|&(mesh, x, y)| (mesh, Affine3A::from_translation(vec3(x, y, 4.0))))))
}

fn show(scene: &mut TestScene, near: Near) {
    scene.publish(terrain(home(), [0.0; 9]), near);
}

fn textured(number: u32, flags: MaterialFlags) -> Asset {
    card(Material { texture: texture_id(number), flags, ..emissive(WHITE) }, &[])
}

#[test]
fn textures_of_any_format_and_size_are_drawn_whole() {
    use TextureFormat::*;
    let mut scene = scene();
    let layouts = [
        (Bc1, [128, 128]),
        (Bc3, [4096, 32]),
        (Bc1, [128, 256]),
        (Bc1, [8, 4]),
        (Bc3, [200, 36]),
        (Rgba8, [1025, 1]),
        (Rgba8, [5, 3]),
    ];
    for (number, (format, size)) in (1..).zip(layouts) {
        scene.add(texture_id(number), halves(format, size, [0xF800, 0x001F]));
        scene.add(mesh_id(number), textured(number, MaterialFlags::empty()));
        show(&mut scene, cards(&[(number, 96.0, 100.0)]));
        let shot = scene.screenshot();
        for z in [3.3, 4.7] {
            shot.expect([95.3, 100.0, z], [252, 0, 0]);
            shot.expect([96.7, 100.0, z], [0, 0, 252]);
        }
    }
}

#[test]
fn a_clip_map_is_cut_at_200_and_a_blended_one_still_hides_what_is_drawn_after_it() {
    let mut scene = scene();
    scene.add(texture_id(1), painted(32, |is_right, _| [0, 0, 255, if is_right { 204 } else { 160 }]));
    scene.add(mesh_id(1), textured(1, MaterialFlags::CLIPPED));
    scene.move_eye(None, vec3(96.0, 97.0, 4.0));
    show(&mut scene, cards(&[(1, 96.0, 100.0)]));
    let shot = scene.screenshot();
    shot.expect([95.5, 100.0, 4.0], WHITE);
    shot.expect([96.5, 100.0, 4.0], BLUE);

    // One mesh whose second card is behind its first, so that no sorting can help.
    let quads = [0.0, 0.1].map(|y| wall(vec3(-1.0, y, -1.0), 2.0, 2.0));
    let material =
        Material { texture: texture_id(1), flags: MaterialFlags::CLIPPED | MaterialFlags::ALPHA, ..emissive(WHITE) };
    scene.add(mesh_id(2), Asset::Mesh(Mesh { geometry: geometry(&quads, material), ..Mesh::default() }));
    show(&mut scene, Near { translucent: Column(vec![0]), ..cards(&[(2, 96.0, 100.0)]) });
    let shot = scene.screenshot();
    shot.expect([95.5, 100.0, 4.0], WHITE);
    shot.expect([96.5, 100.0, 4.0], [51, 51, 255]);

    // The same through a door, from indoors.
    let facing_north =
        Affine3A::from_rotation_translation(Quat::from_rotation_z(std::f32::consts::PI), vec3(96.0, 99.0, 2.0));
    let Near { summary, parts, .. } = outdoors(&[(2, facing_north)]);
    show(&mut scene, Near { summary, parts, translucent: Column(vec![0]), ..cellar() });
    scene.move_eye(Some(cellar_id()), vec3(96.0, 102.0, 2.0));
    scene.camera.forward = Vec3::NEG_Y;
    scene.screenshot().expect([95.5, 99.0, 2.4], [51, 51, 255]);
}

/// Makes the last part a building without any portal.
fn with_building(mut near: Near) -> Near {
    near.objects.push(Object { cell: CellRow::OUTDOORS, flags: ObjectFlags::BUILDING, ..Zeroable::zeroed() });
    *near.parts.objects.last_mut().unwrap() = 1;
    near.cells.buildings.push(Building { object: 1, ..Zeroable::zeroed() });
    near
}

#[test]
fn an_untextured_face_is_hidden_only_where_its_mesh_is_placed_as_a_building() {
    let mut scene = scene();
    scene.add(mesh_id(1), card(emissive(RED), &[]));
    show(&mut scene, with_building(cards(&[(1, 94.0, 100.0), (1, 98.0, 100.0)])));
    let animated = |(x, is_building)| PosedMesh {
        is_building,
        ..posed(scene.camera.eye.cell, 1, Affine3A::from_translation(vec3(x, 100.0, 6.5)), 1.0)
    };
    scene.posed_meshes = [(94.0, false), (98.0, true)].map(animated).to_vec();
    let shot = scene.screenshot();
    for z in [4.0, 6.5] {
        shot.expect([94.0, 100.0, z], RED);
        shot.expect([98.0, 100.0, z], WHITE);
    }
}

#[test]
fn buildings_and_cells_each_have_their_detail_texture_from_close_by() {
    let mut scene = scene();
    // The first is black, and the second white.
    let details = [1, 2].map(|number| {
        let texture = AssetKey::Texture(SurfaceTextureId(number), TextureUse::Detail).into();
        scene.add(texture, halves(TextureFormat::Bc1, [512; 2], [if number == 1 { 0 } else { u16::MAX }; 2]));
        Detail { texture, tiling: 4.0, unused: 0 }
    });
    scene.add(AssetId::REGION, Asset::Region(Region { details: Plain(details), ..Region::default() }));
    scene.add(texture_id(1), painted(32, |_, _| [100, 100, 100, 255]));
    scene.add(mesh_id(1), textured(1, MaterialFlags::empty()));

    let mut room = cellar();
    room.shells.materials[0] = Material { texture: texture_id(1), ..emissive(WHITE) };
    show(&mut scene, room);
    scene.move_eye(Some(cellar_id()), vec3(96.0, 105.0, 2.0));
    scene.screenshot().expect([96.0, 110.0, 2.0], [150; 3]);

    show(&mut scene, with_building(cards(&[(1, 93.9, 100.0), (1, 96.0, 100.0)])));
    for (distance, grey) in [(5.0, 50), (12.0, 100)] {
        scene.move_eye(None, vec3(96.0, 100.0 - distance, 4.0));
        let shot = scene.screenshot();
        shot.expect([96.0, 100.0, 4.0], [grey; 3]);
        shot.expect([94.2, 100.0, 4.0], [100; 3]);
    }
}
