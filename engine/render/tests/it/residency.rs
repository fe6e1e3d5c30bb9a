//! The steps of uploads, and the lives of pages, on the noop backend.

use glam::{Affine3A, UVec2, Vec3};
use landfall_archive::{Asset, Blob, Material, Wave};
use landfall_render::{AntiAliasing, Device, DeviceError};
use landfall_world::{AssetState, Gpu, GpuKey, GpuUsage, Upload, UploadStep};

use crate::shapes::*;
use crate::test_scene::{STEP_BYTES, TestScene};

fn ahead() -> Affine3A {
    Affine3A::from_translation(Vec3::new(96.0, 100.0, 2.0))
}

#[test]
fn a_texture_is_uploaded_in_bounded_consecutive_steps() {
    let (mut scene, texture) = (TestScene::new(Device::noop()), Blob::new(&quarters(512)).unwrap());
    let steps = scene.upload(Upload::Asset(texture_id(1), &texture));
    assert_eq!(steps[0], UploadStep::Reserve);
    let mut copied = 0;
    for step in &steps[1..] {
        let UploadStep::Copy { cursor, bytes } = *step else { panic!("{step:?} among the copies") };
        assert!(cursor == copied && (1..=STEP_BYTES).contains(&bytes), "{step:?} after {copied} bytes");
        copied += bytes;
    }
    assert_eq!(scene.renderer.usage(), GpuUsage { assets: 1, bytes: copied.into(), ..Default::default() });
    assert!(copied > 4 * 512 * 512 / 100 * 133, "the mip levels are there too");
}

#[test]
fn an_asset_that_is_not_drawn_takes_no_step() {
    let (mut scene, wave) = (TestScene::new(Device::noop()), Blob::new(&Asset::Wave(Wave::default())).unwrap());
    assert_eq!(scene.upload(Upload::Asset(mesh_id(1), &wave)), []);
    assert!(!scene.renderer.holds(GpuKey::Asset(mesh_id(1))));
}

#[test]
fn released_memory_comes_back_two_frames_later_even_with_nowhere_to_draw() {
    for size in [UVec2::splat(64), UVec2::ZERO] {
        let (mut scene, texture) = (TestScene::new(Device::noop()), Blob::new(&quarters(512)).unwrap());
        scene.renderer.resize(size);
        let upload = Upload::Asset(texture_id(1), &texture);
        // Half an upload is released like a whole one.
        for _ in 0..3 {
            scene.renderer.step(upload, scene.renderer.next_step(upload, STEP_BYTES));
        }
        let bytes = scene.renderer.usage().bytes;
        scene.renderer.release(upload.key());
        assert!(bytes > 0 && !scene.renderer.holds(upload.key()));
        let later = [(); 3].map(|()| (scene.renderer.usage().bytes, scene.frame()).0);
        assert_eq!((later, scene.renderer.usage()), ([bytes, bytes, 0], GpuUsage::default()));
    }
}

#[test]
fn under_the_real_clock_memory_comes_back_when_its_frame_is_complete() {
    let mut scene = TestScene::new(Device::noop());
    scene.add(texture_id(1), quarters(64));
    scene.renderer.release(GpuKey::Asset(texture_id(1)));
    scene.renderer.reclaim(scene.renderer.poll_fences());
    assert!(scene.renderer.usage().bytes > 0, "its frame has not even been submitted");
    scene.renderer.encode(&scene.lists, |_| {});
    scene.renderer.submit();
    scene.renderer.reclaim(scene.renderer.poll_fences());
    assert_eq!(scene.renderer.usage().bytes, 0);
}

#[test]
fn a_page_is_made_once_a_frame_and_not_while_memory_is_on_its_way_back() {
    let (mut scene, texture) = (TestScene::new(Device::noop()), Blob::new(&quarters(2048)).unwrap());
    let step = |scene: &mut TestScene, number| {
        let upload = Upload::Asset(texture_id(number), &texture);
        let step = scene.renderer.next_step(upload, STEP_BYTES);
        scene.renderer.step(upload, step);
        step
    };
    use UploadStep::{Grow, Reserve, Wait};
    // Two of the largest textures fill a page.
    assert_eq!([1, 1, 2, 3].map(|number| step(&mut scene, number)), [Grow, Reserve, Reserve, Wait]);
    scene.renderer.release(GpuKey::Asset(texture_id(1)));
    assert_eq!([(); 2].map(|()| (scene.frame(), step(&mut scene, 3)).1), [Wait, Reserve]);
    assert_eq!(step(&mut scene, 4), Grow);
}

#[test]
fn staging_memory_lasts_for_a_frames_budget_in_every_frame() {
    let (mut scene, texture) = (TestScene::new(Device::noop()), Blob::new(&quarters(2048)).unwrap());
    let steps: Vec<_> = (1..=2).flat_map(|number| scene.upload(Upload::Asset(texture_id(number), &texture))).collect();
    let copied = |step: &UploadStep| if let UploadStep::Copy { bytes, .. } = step { *bytes } else { 0 };
    let frames: Vec<u32> =
        steps.split(|step| *step == UploadStep::Wait).map(|all| all.iter().map(copied).sum()).collect();
    assert!(frames.len() == 5 && frames[..4].iter().all(|bytes| (8 << 20..10 << 20).contains(bytes)), "{frames:?}");
}

#[test]
fn a_draw_names_what_is_not_uploaded_unless_the_files_lack_it() {
    let mut scene = TestScene::new(Device::noop());
    scene.publish(terrain(home(), [0.0; 9]), outdoors(&[(1, ahead())]));
    let outcome = |scene: &mut TestScene| (scene.frame(), (scene.lists.drawn(), scene.lists.lacking())).1;
    assert_eq!(outcome(&mut scene), (1, Some(GpuKey::Asset(mesh_id(1)))));
    scene.add(mesh_id(1), card(Material { texture: texture_id(7), ..emissive(WHITE) }, &[]));
    assert_eq!(outcome(&mut scene), (2, Some(GpuKey::Asset(texture_id(7)))));
    scene.world.assets.pin(texture_id(7));
    scene.world.assets.settle(texture_id(7), AssetState::Missing, None, 0);
    assert_eq!(outcome(&mut scene), (2, None));
    scene.renderer.release(GpuKey::Terrain(home()));
    assert_eq!(outcome(&mut scene), (1, Some(GpuKey::Terrain(home()))));
}

#[test]
fn nothing_of_an_old_generation_or_behind_the_tunnel_is_drawn() {
    let mut scene = TestScene::new(Device::noop());
    scene.add(mesh_id(1), card(emissive(RED), &[]));
    scene.publish(terrain(home(), [0.0; 9]), outdoors(&[(1, ahead())]));
    let blocks = |scene: &mut TestScene| {
        scene.frame();
        (scene.lists.drawn(), scene.lists.terrain_blocks().chain(scene.lists.near_blocks()).collect::<Vec<_>>())
    };
    assert_eq!(blocks(&mut scene), (2, vec![home(); 2]));
    scene.world.buckets.begin(scene.world.buckets.generation().next(), Default::default());
    assert_eq!(blocks(&mut scene), (0, vec![]));
    scene.publish(terrain(home(), [0.0; 9]), outdoors(&[(1, ahead())]));
    assert_eq!(blocks(&mut scene), (0, vec![]));
    scene.world.buckets.reveal();
    assert_eq!(blocks(&mut scene), (2, vec![home(); 2]));
}

#[test]
fn any_size_and_any_change_of_settings_is_survived() {
    let mut scene = TestScene::new(Device::noop());
    scene.publish(terrain(home(), [0.0; 9]), cellar());
    let sizes = [[0, 0], [1, 1], [0, 700], [8192, 3], [u32::MAX, u32::MAX], [333, 777]];
    for (number, size) in sizes.into_iter().enumerate() {
        scene.renderer.resize(size.into());
        scene.renderer.set_anti_aliasing([AntiAliasing::Off, AntiAliasing::Multisample][number % 2]);
        scene.renderer.set_shadows(number % 3 != 2);
        scene.frame();
        let mut overlaid = None;
        scene.renderer.encode(&scene.lists, |overlay| overlaid = Some(overlay.size));
        assert_eq!(overlaid, Some(scene.renderer.size()).filter(|size| size.min_element() > 0));
    }
    assert_eq!(scene.screenshot().picture.rgba.len(), 4 * 333 * 777);
}

#[test]
fn a_lost_device_is_noticed_and_nothing_panics() {
    let mut scene = TestScene::new(Device::noop());
    scene.publish(terrain(home(), [0.0; 9]), cellar());
    scene.frame();
    scene.renderer.device().raw().destroy();
    let texture = Blob::new(&quarters(64)).unwrap();
    let upload = Upload::Asset(texture_id(1), &texture);
    for _ in 0..6 {
        scene.renderer.reclaim(scene.renderer.poll_fences());
        scene.renderer.step(upload, scene.renderer.next_step(upload, STEP_BYTES));
        scene.renderer.encode(&scene.lists, |_| {});
        scene.renderer.submit();
        scene.renderer.reclaim(scene.renderer.await_fences());
    }
    assert!(matches!(scene.renderer.device().failure(), Some(DeviceError::Lost(_))));
    assert!(scene.renderer.picture(&scene.lists).is_err());
}
