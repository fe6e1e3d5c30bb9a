//! The steps of uploads, and the reuse of their memory.

use glam::{Affine3A, UVec2, Vec3};
use landfall_archive::{Asset, Blob, Material, TextureFormat, Wave};
use landfall_render::{AntiAliasing, Device, DeviceError, FrameNumber, UploadPiece};
use landfall_world::{AssetState, Gpu, GpuKey, GpuUsage, Upload, UploadStep};

use crate::shapes::*;
use crate::test_scene::{STEP_BYTES, TestScene};

fn ahead() -> Affine3A {
    Affine3A::from_translation(Vec3::new(96.0, 100.0, 2.0))
}

/// Red on the left.
fn compressed(side: u32) -> Asset {
    halves(TextureFormat::Bc1, [side; 2], [0xF800, 0])
}

#[test]
fn a_texture_is_uploaded_in_bounded_consecutive_steps() {
    let (mut scene, texture) = (TestScene::new(Device::noop()), Blob::new(&compressed(1024)).unwrap());
    let steps = scene.upload(Upload::Asset(texture_id(1), &texture));
    assert_eq!(steps[0], UploadStep::Reserve);
    let mut copied = 0;
    for step in &steps[1..] {
        let UploadStep::Copy { cursor, bytes } = *step else { panic!("{step:?} among the copies") };
        assert!(cursor == copied && (1..=STEP_BYTES).contains(&bytes), "{step:?} after {copied} bytes");
        copied += bytes;
    }
    assert_eq!(scene.renderer.residency().usage(), GpuUsage { assets: 1, bytes: copied.into(), ..Default::default() });
    assert!(copied > 1024 * 1024 / 2 / 100 * 133, "the mip levels are there too");
}

#[test]
fn an_asset_that_is_not_drawn_takes_no_step() {
    let (mut scene, wave) = (TestScene::new(Device::noop()), Blob::new(&Asset::Wave(Wave::default())).unwrap());
    assert_eq!(scene.upload(Upload::Asset(mesh_id(1), &wave)), []);
    assert!(!scene.renderer.residency().holds(GpuKey::Asset(mesh_id(1))));
}

#[test]
fn released_memory_comes_back_two_frames_later_even_with_nowhere_to_draw() {
    for size in [UVec2::splat(64), UVec2::ZERO] {
        let (mut scene, texture) = (TestScene::new(Device::noop()), Blob::new(&compressed(1024)).unwrap());
        scene.renderer.resize(size);
        let upload = Upload::Asset(texture_id(1), &texture);
        // Half an upload is released like a whole one.
        for _ in 0..3 {
            scene.step(upload);
        }
        let bytes = scene.renderer.residency().usage().bytes;
        scene.renderer.residency_mut().release(upload.key());
        assert!(bytes > 0 && !scene.renderer.residency().holds(upload.key()));
        let later = [(); 3].map(|()| (scene.renderer.residency().usage().bytes, scene.frame()).0);
        assert_eq!((later, scene.renderer.residency().usage()), ([bytes, bytes, 0], GpuUsage::default()));
    }
}

#[test]
fn under_the_real_clock_memory_comes_back_when_its_frame_is_complete() {
    let mut scene = TestScene::new(Device::noop());
    scene.add(texture_id(1), quarters(64));
    scene.renderer.residency_mut().release(GpuKey::Asset(texture_id(1)));
    scene.renderer.reclaim(scene.renderer.poll_fences());
    assert!(scene.renderer.residency().usage().bytes > 0, "its frame has not even been submitted");
    scene.submit(|_| {});
    scene.renderer.reclaim(scene.renderer.poll_fences());
    assert_eq!(scene.renderer.residency().usage().bytes, 0);
}

#[test]
fn a_frames_copies_are_cut_into_even_pieces_and_timed_step_by_step() {
    let mut scene = TestScene::new(Device::noop());
    let mut keys = Vec::new();
    for (number, side) in (1..).zip([1024, 128, 128, 512, 1024]) {
        // The archive is dropped before its copies are made.
        let steps = scene.upload(Upload::Asset(texture_id(number), &Blob::new(&compressed(side)).unwrap()));
        keys.extend(std::iter::repeat_n(GpuKey::Asset(texture_id(number)), steps.len() - 1));
    }
    let bytes = scene.renderer.residency().usage().bytes as usize;
    let (residency, staging, _) = scene.renderer.split();
    staging.take_uploads(residency);
    let pieces = staging.as_mut();
    assert!((bytes >> 17..=(bytes >> 16) + 1).contains(&pieces.len()), "{} pieces of {bytes} bytes", pieces.len());
    pieces.iter_mut().for_each(UploadPiece::copy);
    let times: Vec<_> = scene.renderer.take_copy_times().collect();
    assert!(times.iter().map(|copy| copy.key).eq(keys) && times.iter().any(|copy| !copy.time.is_zero()), "{times:?}");
}

#[test]
fn steps_after_a_submission_have_a_whole_buffer_and_reach_the_next_picture() {
    let mut scene = TestScene::new(Device::offscreen().unwrap());
    scene.add(mesh_id(1), card(Material { texture: texture_id(12), ..emissive(WHITE) }, &[]));
    scene.publish(terrain(home(), [0.0; 9]), outdoors(&[(1, ahead())]));
    let texture = Blob::new(&compressed(1024)).unwrap();
    scene.submit(|_| {});
    for number in 1..=12 {
        assert!(!scene.upload(Upload::Asset(texture_id(number), &texture)).contains(&UploadStep::Wait));
    }
    let (residency, staging, _) = scene.renderer.split();
    staging.take_uploads(residency);
    staging.as_mut().iter_mut().for_each(UploadPiece::copy);
    scene.screenshot().expect([95.5, 100.0, 2.5], RED);
}

#[test]
fn steps_after_a_submission_do_not_wait_while_two_earlier_frames_are_in_flight() {
    let (mut scene, texture) = (TestScene::new(Device::noop()), Blob::new(&quarters(64)).unwrap());
    for frame in 1..=12_u32 {
        let completed = scene.renderer.poll_fences().min(FrameNumber(frame.saturating_sub(3).into()));
        scene.renderer.reclaim(completed);
        scene.submit(|_| {});
        assert!(!scene.upload(Upload::Asset(texture_id(frame), &texture)).contains(&UploadStep::Wait), "frame {frame}");
    }
}

#[test]
fn staging_memory_lasts_for_a_frames_budget_in_every_frame() {
    let (mut scene, texture) = (TestScene::new(Device::noop()), Blob::new(&quarters(2048)).unwrap());
    let steps: Vec<_> = (1..=2).flat_map(|number| scene.upload(Upload::Asset(texture_id(number), &texture))).collect();
    let copied = |step: &UploadStep| if let UploadStep::Copy { bytes, .. } = step { *bytes } else { 0 };
    let frames: Vec<u32> =
        steps.split(|step| *step == UploadStep::Wait).map(|all| all.iter().map(copied).sum()).skip(1).collect();
    assert!(frames.len() == 5 && frames[..4].iter().all(|bytes| (8 << 20..10 << 20).contains(bytes)), "{frames:?}");
}

#[test]
fn a_draw_names_what_is_not_uploaded_unless_the_files_lack_it() {
    let mut scene = TestScene::new(Device::noop());
    scene.publish(terrain(home(), [0.0; 9]), outdoors(&[(1, ahead())]));
    let outcome = |scene: &mut TestScene| (scene.frame(), (scene.lists.drawn(), scene.lists.missing())).1;
    assert_eq!(outcome(&mut scene), (1, Some(GpuKey::Asset(mesh_id(1)))));
    scene.add(mesh_id(1), card(Material { texture: texture_id(7), ..emissive(WHITE) }, &[]));
    assert_eq!(outcome(&mut scene), (2, Some(GpuKey::Asset(texture_id(7)))));
    scene.world.assets.pin(texture_id(7));
    scene.world.assets.finish_loading(texture_id(7), AssetState::Missing, None, 0);
    assert_eq!(outcome(&mut scene), (2, None));
    scene.renderer.residency_mut().release(GpuKey::Terrain(home()));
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
        scene.submit(|overlay| overlaid = Some(overlay.size));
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
        scene.step(upload);
        scene.submit(|_| {});
        scene.renderer.reclaim(scene.renderer.await_fences());
    }
    assert!(matches!(scene.renderer.device().failure(), Some(DeviceError::Lost(_))));
    assert!(scene.renderer.picture(&scene.lists).is_err());
}
