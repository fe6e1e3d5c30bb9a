//! What reaches the picture, on a real adapter.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Vec2, Vec3, vec3};
use landfall_archive::{Blob, Level, Light, Material, MaterialFlags, Run};
use landfall_render::{AntiAliasing, Device};
use landfall_space::GfxObjId;
use landfall_world::{Gpu, Owner, Upload};

use crate::shapes::*;
use crate::test_scene::TestScene;

const FLAT: [f32; 9] = [0.0; 9];
/// Ground without a region, at noon.
const GROUND: Color = [119; 3];

fn device() -> Device {
    Device::offscreen().unwrap_or_else(|error| panic!("{error}"))
}

fn at(x: f32, y: f32, z: f32) -> Affine3A {
    Affine3A::from_translation(vec3(x, y, z))
}

#[test]
fn textures_of_every_size_are_upright_and_clipped() {
    let sides = [64, 256, 1024];
    let mut scene = TestScene::new(device());
    let x = |number: u32| 90.0 + 3.0 * number as f32;
    for (number, side) in (1..).zip(sides) {
        let material = Material { texture: texture_id(number), flags: MaterialFlags::CLIPPED, ..emissive(WHITE) };
        // The mesh comes first, so it cannot have been told where its texture is.
        scene.add(mesh_id(number), card(material, &[]));
        scene.add(texture_id(number), quarters(side));
    }
    scene.publish(terrain(home(), FLAT), outdoors(&[1, 2, 3].map(|number| (number, at(x(number), 100.0, 1.5)))));
    let [plain, smoothed] = [AntiAliasing::Off, AntiAliasing::Multisample].map(|anti_aliasing| {
        scene.renderer.set_anti_aliasing(anti_aliasing);
        let shot = scene.screenshot();
        for x in [1, 2, 3].map(x) {
            for (east, up, color) in [(-0.5, 2.0, RED), (0.5, 2.0, GREEN), (-0.5, 1.0, BLUE), (0.5, 1.0, GROUND)] {
                shot.expect([x + east, 100.0, up], color);
            }
        }
        shot.picture
    });
    assert!(plain != smoothed, "anti-aliasing changes nothing");
}

#[test]
fn terrain_stays_out_of_an_interior_from_outside_to_inside_and_a_hill_hides_it() {
    let mut scene = TestScene::new(device());
    scene.publish(terrain(home(), FLAT), cellar());
    let below_ground = [96.0, 110.0, -1.0];
    for y in [92.0, 99.0, 99.65, 99.95, 100.05, 101.0, 104.0] {
        scene.move_eye((y > 100.0).then(cellar_id), vec3(96.0, y, 2.0));
        scene.screenshot().expect(below_ground, BLUE);
    }
    scene.move_eye(None, vec3(96.0, 92.0, 2.0));
    let shot = scene.screenshot();
    shot.expect([96.0, 99.0, 0.0], GROUND);
    shot.expect([101.5, 110.0, 2.5], WHITE);

    scene.move_eye(None, vec3(96.0, 60.0, 2.0));
    scene.screenshot().expect([96.0, 110.0, 1.5], BLUE);
    scene.publish(terrain(home(), [0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0, 0.0]), cellar());
    scene.screenshot().expect([96.0, 110.0, 1.5], GROUND);
}

#[test]
fn from_indoors_the_outdoors_shows_only_within_an_exit_and_it_does_not_rain() {
    let mut scene = TestScene::new(device());
    let flags = [MaterialFlags::empty(), MaterialFlags::CLIPPED, MaterialFlags::ALPHA];
    (1..)
        .zip(flags)
        .for_each(|(number, flags)| scene.add(mesh_id(number), card(Material { flags, ..emissive(RED) }, &[])));
    scene.add(mesh_id(4), card(emissive(GREEN), &[]));
    let facing_north = |x, y| at(x, y, 2.0) * Affine3A::from_rotation_z(2.0 * FRAC_PI_2);
    scene.weather = vec![posed(
        scene.camera.eye.cell,
        4,
        Affine3A::from_translation(Vec3::NEG_Y * 50.0)
            * Affine3A::from_rotation_z(2.0 * FRAC_PI_2)
            * Affine3A::from_scale(Vec3::splat(40.0)),
        1.0,
    )];
    scene.camera.forward = Vec3::NEG_Y;
    for mesh in 1..=3 {
        // One stands before the door, and one reaches into the room beside it.
        let outside = outdoors(&[(mesh, facing_north(96.0, 95.0)), (mesh, facing_north(98.6, 100.5))]);
        let mut near = landfall_archive::Near { summary: outside.summary, parts: outside.parts, ..cellar() };
        // The first object is the building.
        near.objects.extend_from_within(..);
        near.parts.objects.fill(1);
        near.translucent.extend(0..if mesh == 3 { 2 } else { 0 });
        scene.publish(terrain(home(), FLAT), near);
        scene.move_eye(Some(cellar_id()), vec3(96.0, 108.0, 2.0));
        let shot = scene.screenshot();
        shot.expect([96.0, 95.0, 2.0], RED);
        shot.expect([99.0, 100.5, 2.5], WHITE);
    }
    // The same two, animated: first opaque, and then fading.
    scene.publish(terrain(home(), FLAT), cellar());
    let outside = landfall_space::CellId::outdoor(home(), Vec2::splat(96.0));
    for opacity in [1.0, 0.99] {
        scene.posed_meshes =
            [(96.0, 95.0), (98.6, 100.5)].map(|(x, y)| posed(outside, 1, facing_north(x, y), opacity)).to_vec();
        let shot = scene.screenshot();
        shot.expect([96.0, 95.0, 2.0], RED);
        shot.expect([99.0, 100.5, 2.5], WHITE);
    }
    scene.move_eye(None, vec3(96.0, 99.0, 2.0));
    scene.screenshot().expect([96.0, 95.0, 2.0], GREEN);
}

#[test]
fn a_billboard_that_turns_about_one_axis_points_another_along_the_line_of_sight() {
    // By mode, what turns a card so that its back is along that axis.
    let turns = [
        (3, Affine3A::from_rotation_x(FRAC_PI_2)),
        (4, Affine3A::from_rotation_z(-FRAC_PI_2)),
        (5, Affine3A::IDENTITY),
    ];
    let mut scene = TestScene::new(device());
    for (mode, turn) in turns {
        let quad = wall(vec3(-1.0, 0.0, -1.0), 2.0, 2.0).map(|corner| turn.transform_point3(corner));
        let mut asset = card(emissive(RED), &[Level { mesh: GfxObjId(mode), distance: 100.0, mode }]);
        if let landfall_archive::Asset::Mesh(mesh) = &mut asset {
            mesh.geometry = geometry(&[quad], emissive(RED));
        }
        scene.add(mesh_id(mode), asset);
        // The axis that it turns about is upright.
        let upright = [Affine3A::from_rotation_y(FRAC_PI_2), Affine3A::from_rotation_x(FRAC_PI_2), Affine3A::IDENTITY];
        scene.publish(terrain(home(), FLAT), outdoors(&[(mode, at(96.0, 100.0, 4.0) * upright[mode as usize - 3])]));
        for from in [Vec3::NEG_Y, Vec3::X] {
            scene.move_eye(None, vec3(96.0, 100.0, 4.0) + from * 8.0);
            scene.camera.forward = -from;
            scene.screenshot().expect((vec3(96.0, 100.0, 4.7) + from.cross(Vec3::Z) * 0.7).into(), RED);
        }
    }
}

#[test]
fn blended_surfaces_are_drawn_from_far_to_near_each_in_its_own_way() {
    let mut scene = TestScene::new(device());
    let blended = |[red, green, blue]: Color, alpha, flags| Material {
        color: [red, green, blue, alpha],
        flags,
        ..emissive(WHITE)
    };
    let materials = [
        blended(RED, 128, MaterialFlags::ALPHA),
        blended(GREEN, 128, MaterialFlags::ALPHA),
        emissive(BLUE),
        blended(RED, 255, MaterialFlags::ADDITIVE),
        blended(RED, 64, MaterialFlags::INVERSE_ALPHA),
    ];
    (1..).zip(materials).for_each(|(number, material)| scene.add(mesh_id(number), card(material, &[])));
    for (nearest_first, wanted) in [
        (&[1, 2][..], [128, 64, 63]),
        (&[2, 1], [64, 128, 63]),
        (&[4], [255, 0, 255]),
        (&[5], [191, 0, 64]),
        (&[3, 4], BLUE),
    ] {
        let meshes = nearest_first.iter().copied().chain([3]);
        let parts: Vec<_> = meshes.zip(0..).map(|(mesh, step)| (mesh, at(96.0, 100.0 + step as f32, 2.0))).collect();
        let mut near = outdoors(&parts);
        near.translucent.extend(0..nearest_first.len() as u32);
        scene.publish(terrain(home(), FLAT), near);
        scene.screenshot().expect([96.0, 100.0, 2.0], wanted);
    }
    scene.publish(terrain(home(), FLAT), outdoors(&[]));
    scene.posed_meshes = vec![
        posed(scene.camera.eye.cell, 3, at(96.0, 100.0, 4.0), 0.5),
        posed(scene.camera.eye.cell, 3, at(96.0, 80.0, 2.0), 1.0),
    ];
    scene.screenshot().expect([96.0, 100.0, 4.0], [128, 128, 255]);
    assert_eq!(scene.lists.drawn(), 2, "the mesh behind the eye is left out");
}

#[test]
fn far_away_only_the_parts_of_large_objects_are_drawn() {
    let mut scene = TestScene::new(device());
    let levels = [1, 0].map(|mesh| Level { mesh: GfxObjId(mesh), distance: 10.0, mode: 1 });
    scene.add(mesh_id(1), card(emissive(RED), &levels));
    let mut near = outdoors(&[86.0, 96.0, 106.0].map(|x| (1, at(x, 160.0, 10.0))));
    near.large.push(1);
    scene.publish(terrain(home(), FLAT), near);
    let animated = posed(scene.camera.eye.cell, 1, at(96.0, 160.0, 20.0), 1.0);
    let large = landfall_world::PosedMesh { transform: at(106.0, 160.0, 20.0), is_large: true, ..animated };
    scene.posed_meshes = vec![animated, large];
    let shot = scene.screenshot();
    let places = [(86.0, 10.0), (96.0, 10.0), (106.0, 10.0), (96.0, 20.0), (106.0, 20.0)];
    assert_eq!(places.map(|(x, z)| shot.pixel_at([x, 160.0, z]) == RED), [false, true, false, false, true]);
}

#[test]
fn the_translucency_owner_decides_which_parts_are_drawn_blended() {
    let mut scene = TestScene::new(device());
    scene.add(mesh_id(1), card(Material { flags: MaterialFlags::ALPHA, ..emissive(RED) }, &[]));
    // The first is behind the eye, so the visible rows are not the owner's first ones.
    let centers = [[96.0, 80.0, 4.0], [93.0, 100.0, 4.0], [96.0, 100.0, 4.0], [99.0, 100.0, 4.0]];
    let mut near = outdoors(&centers.map(|[x, y, z]| (1, at(x, y, z))));
    near.translucent.extend([0, 1, 3]);
    scene.publish(terrain(home(), FLAT), near);
    let shot = scene.screenshot();
    centers[1..].iter().zip([RED, WHITE, RED]).for_each(|(&center, color)| shot.expect(center, color));

    scene.world.translucency.release(home(), 3);
    let shot = scene.screenshot();
    centers[1..].iter().for_each(|&center| shot.expect(center, WHITE));
}

#[test]
fn a_distant_part_gives_way_to_a_billboard_and_then_to_nothing() {
    let mut scene = TestScene::new(device());
    let level = |mesh, distance, mode| Level { mesh: GfxObjId(mesh), distance, mode };
    scene.add(mesh_id(1), card(emissive(RED), &[level(1, 10.0, 1), level(2, 50.0, 5), level(0, 100.0, 1)]));
    scene.add(mesh_id(2), card(emissive(GREEN), &[]));
    scene.publish(terrain(home(), FLAT), outdoors(&[(1, at(96.0, 150.0, 4.0))]));
    // From the east the card itself is edge on, and from the north it is back to front.
    for (from, wanted) in
        [(Vec3::NEG_Y * 55.0, RED), (Vec3::Y * 20.0, WHITE), (Vec3::X * 65.0, GREEN), (Vec3::NEG_Y * 105.0, WHITE)]
    {
        scene.move_eye(None, vec3(96.0, 150.0, 4.0) + from);
        (scene.camera.forward, scene.camera.field_of_view) = (-from.normalize(), 0.2);
        scene.screenshot().expect([96.0, 150.0, 4.0], wanted);
    }
}

#[test]
fn a_lamp_lights_the_ground_and_a_roof_out_of_view_shades_it() {
    let mut scene = TestScene::new(device());
    scene.add(mesh_id(1), card(emissive(RED), &[]));
    let roof = at(99.0, 100.0, 12.0) * Affine3A::from_rotation_x(FRAC_PI_2) * Affine3A::from_scale(Vec3::splat(2.0));
    let mut near = outdoors(&[(1, roof)]);
    near.lights.push(Light { position: vec3(93.0, 100.0, 1.0), reach: 2.5, color: Vec3::X, intensity: 100.0 });
    near.summary.0.outdoor_lights = Run::from(0..1);
    scene.publish(terrain(home(), FLAT), near);
    let shot = scene.screenshot();
    assert_eq!(scene.lists.drawn(), 1, "the roof is out of view");
    let [lit, open, shaded] = [93.0, 96.0, 99.0].map(|x| shot.pixel_at([x, 100.0, 0.0]));
    assert!(lit[0] > open[0] + 10 && lit[1].abs_diff(open[1]) < 5, "{lit:?} beside {open:?}");
    assert!(shaded[0] < open[0] - 40, "{shaded:?} beside {open:?}");
    scene.renderer.set_shadows(false);
    scene.screenshot().expect([99.0, 100.0, 0.0], open);
}

#[test]
fn blocks_meet_without_a_crack_and_the_land_ends_unseen() {
    let mut scene = TestScene::new(device());
    (scene.atmosphere.fog_start, scene.atmosphere.fog_end, scene.atmosphere.fog_color) = (9e3, 1e4, Vec3::X);
    scene.atmosphere.zenith = Vec3::X;
    for block in (-1..=1).flat_map(|east| (0..=5).map(move |north| home().offset(east, north).unwrap())) {
        scene.publish(terrain(block, [0.0, 7.3, 1.1, 2.9, 0.0, 0.0, 4.7, 9.1, 0.0]), outdoors(&[]));
    }
    scene.move_eye(None, vec3(1.3, 150.7, 80.0));
    scene.camera.forward = vec3(0.1, 0.4, -0.9).normalize();
    assert!(
        scene.screenshot().picture.rgba.chunks(4).all(|pixel| pixel[0] == pixel[2]),
        "the sky shows through the ground"
    );
    (scene.camera.forward, scene.camera.field_of_view) = (Vec3::Y, 0.3);
    let shot = scene.screenshot();
    assert!(shot.pixel_at([1.3, 900.0, 0.0])[2] > 80, "the fog ends too soon");
    shot.expect([1.3, 1140.0, 0.0], RED);
}

#[test]
fn the_tunnel_fades_over_the_world_and_moves() {
    let mut scene = TestScene::new(device());
    scene.publish(terrain(home(), FLAT), outdoors(&[]));
    let mut screenshot = |opacity, seconds| {
        (scene.tunnel.opacity, scene.tunnel.time) = (opacity, std::time::Duration::from_secs_f32(seconds));
        scene.screenshot().picture.rgba
    };
    let [world, faint, half, whole, later] =
        [(0.0, 0.0), (0.01, 0.0), (0.5, 0.0), (1.0, 0.0), (1.0, 0.3)].map(|(a, b)| screenshot(a, b));
    let apart = |a: &[u8], b: &[u8]| a.iter().zip(b).map(|(a, b)| usize::from(a.abs_diff(*b))).sum::<usize>() / a.len();
    assert!(
        apart(&world, &faint) == 0
            && apart(&world, &half) > 10
            && apart(&half, &whole) > 10
            && apart(&whole, &later) > 5
    );
    scene.world.buckets.begin(scene.world.buckets.generation().next(), Default::default());
    assert!(scene.screenshot().picture.rgba == later, "the world shows through a whole tunnel");
}

#[test]
fn later_pages_and_larger_tables_are_drawn_from_and_every_step_is_the_same_on_noop() {
    let outcomes = [(device(), true), (Device::noop(), false)].map(|(device, draws)| {
        let mut scene = TestScene::new(device);
        let (texture, mut steps) = (Blob::new(&quarters(2048)).unwrap(), Vec::new());
        (1..=3).for_each(|number| steps.extend(scene.upload(Upload::Asset(texture_id(number), &texture))));
        scene.add(mesh_id(1), card(Material { texture: texture_id(3), ..emissive(WHITE) }, &[]));
        scene.add(mesh_id(2), card(emissive(GREEN), &[]));
        // More than the first page of records holds, and than the table of instances. Only the last can be seen.
        let mut parts = vec![(2, at(96.0, 100.0, 6.0) * Affine3A::from_scale(Vec3::splat(0.001))); 140_000];
        parts.push((1, at(96.0, 100.0, 2.0)));
        scene.publish(terrain(home(), FLAT), outdoors(&parts));
        scene.publish(terrain(home().offset(0, 1).unwrap(), FLAT), outdoors(&[(2, at(99.0, -92.0, 2.0))]));
        scene.renderer.set_shadows(false);
        let shot = scene.screenshot();
        if draws {
            shot.expect([95.5, 100.0, 2.5], RED);
            shot.expect([99.0, 100.0, 2.0], GREEN);
        }
        (steps, scene.renderer.residency().usage(), scene.lists.drawn())
    });
    assert_eq!(outcomes[0], outcomes[1]);
    assert_eq!(outcomes[0].2, 140_004);
}
