//! The steps of uploads, and the lives of pages, on the noop backend.

use glam::{Affine3A, UVec2, Vec3};
use landfall_archive::{Asset, Blob, Material, Wave};
use landfall_render::{AntiAliasing, Device, DeviceError};
use landfall_world::{AssetState, Gpu, GpuKey, GpuUsage, Upload, UploadStep};

use crate::shapes::*;
use crate::stage::{STEP_BYTES, Stage};

fn ahead() -> Affine3A {
    Affine3A::from_translation(Vec3::new(96.0, 100.0, 2.0))
}

#[test]
fn a_texture_goes_up_in_bounded_steps_that_follow_one_another() {
    let (mut stage, texture) = (Stage::new(Device::noop()), Blob::new(&quarters(512)).unwrap());
    let steps = stage.upload(Upload::Asset(texture_id(1), &texture));
    assert_eq!(steps[0], UploadStep::Reserve);
    let mut copied = 0;
    for step in &steps[1..] {
        let UploadStep::Copy { cursor, bytes } = *step else { panic!("{step:?} among the copies") };
        assert!(cursor == copied && (1..=STEP_BYTES).contains(&bytes), "{step:?} after {copied} bytes");
        copied += bytes;
    }
    assert_eq!(stage.renderer.usage(), GpuUsage { assets: 1, bytes: copied.into(), ..Default::default() });
    assert!(copied > 4 * 512 * 512 / 100 * 133, "the mip levels are there too");
}

#[test]
fn an_asset_that_is_not_drawn_takes_no_step() {
    let (mut stage, wave) = (Stage::new(Device::noop()), Blob::new(&Asset::Wave(Wave::default())).unwrap());
    assert_eq!(stage.upload(Upload::Asset(mesh_id(1), &wave)), []);
    assert!(!stage.renderer.holds(GpuKey::Asset(mesh_id(1))));
}

#[test]
fn released_memory_comes_back_two_frames_later_even_with_nowhere_to_draw() {
    for size in [UVec2::splat(64), UVec2::ZERO] {
        let (mut stage, texture) = (Stage::new(Device::noop()), Blob::new(&quarters(512)).unwrap());
        stage.renderer.resize(size);
        let upload = Upload::Asset(texture_id(1), &texture);
        // Half an upload is released like a whole one.
        for _ in 0..3 {
            stage.renderer.step(upload, stage.renderer.next_step(upload, STEP_BYTES));
        }
        let bytes = stage.renderer.usage().bytes;
        stage.renderer.release(upload.key());
        assert!(bytes > 0 && !stage.renderer.holds(upload.key()));
        let later = [(); 3].map(|()| (stage.renderer.usage().bytes, stage.frame()).0);
        assert_eq!((later, stage.renderer.usage()), ([bytes, bytes, 0], GpuUsage::default()));
    }
}

#[test]
fn under_the_real_clock_memory_comes_back_when_its_frame_is_complete() {
    let mut stage = Stage::new(Device::noop());
    stage.add(texture_id(1), quarters(64));
    stage.renderer.release(GpuKey::Asset(texture_id(1)));
    stage.renderer.reclaim(stage.renderer.poll_fences());
    assert!(stage.renderer.usage().bytes > 0, "its frame has not even been submitted");
    stage.renderer.encode(&stage.lists, |_| {});
    stage.renderer.submit();
    stage.renderer.reclaim(stage.renderer.poll_fences());
    assert_eq!(stage.renderer.usage().bytes, 0);
}

#[test]
fn a_page_is_made_once_a_frame_and_not_while_memory_is_on_its_way_back() {
    let (mut stage, texture) = (Stage::new(Device::noop()), Blob::new(&quarters(2048)).unwrap());
    let step = |stage: &mut Stage, number| {
        let upload = Upload::Asset(texture_id(number), &texture);
        let step = stage.renderer.next_step(upload, STEP_BYTES);
        stage.renderer.step(upload, step);
        step
    };
    use UploadStep::{Grow, Reserve, Wait};
    // Two of the largest textures fill a page.
    assert_eq!([1, 1, 2, 3].map(|number| step(&mut stage, number)), [Grow, Reserve, Reserve, Wait]);
    stage.renderer.release(GpuKey::Asset(texture_id(1)));
    assert_eq!([(); 2].map(|()| (stage.frame(), step(&mut stage, 3)).1), [Wait, Reserve]);
    assert_eq!(step(&mut stage, 4), Grow);
}

#[test]
fn staging_memory_lasts_for_a_frames_budget_in_every_frame() {
    let (mut stage, texture) = (Stage::new(Device::noop()), Blob::new(&quarters(2048)).unwrap());
    let steps: Vec<_> = (1..=2).flat_map(|number| stage.upload(Upload::Asset(texture_id(number), &texture))).collect();
    let copied = |step: &UploadStep| if let UploadStep::Copy { bytes, .. } = step { *bytes } else { 0 };
    let frames: Vec<u32> =
        steps.split(|step| *step == UploadStep::Wait).map(|all| all.iter().map(copied).sum()).collect();
    assert!(frames.len() == 5 && frames[..4].iter().all(|bytes| (8 << 20..10 << 20).contains(bytes)), "{frames:?}");
}

#[test]
fn a_draw_names_what_is_not_uploaded_unless_the_files_lack_it() {
    let mut stage = Stage::new(Device::noop());
    stage.publish(terrain(home(), [0.0; 9]), outdoors(&[(1, ahead())]));
    let outcome = |stage: &mut Stage| (stage.frame(), (stage.lists.drawn(), stage.lists.lacking())).1;
    assert_eq!(outcome(&mut stage), (1, Some(GpuKey::Asset(mesh_id(1)))));
    stage.add(mesh_id(1), card(Material { texture: texture_id(7), ..glowing(WHITE) }, &[]));
    assert_eq!(outcome(&mut stage), (2, Some(GpuKey::Asset(texture_id(7)))));
    stage.world.assets.pin(texture_id(7));
    stage.world.assets.settle(texture_id(7), AssetState::Missing, None, 0);
    assert_eq!(outcome(&mut stage), (2, None));
    stage.renderer.release(GpuKey::Terrain(home()));
    assert_eq!(outcome(&mut stage), (1, Some(GpuKey::Terrain(home()))));
}

#[test]
fn nothing_of_an_old_generation_or_behind_the_tunnel_is_drawn() {
    let mut stage = Stage::new(Device::noop());
    stage.add(mesh_id(1), card(glowing(RED), &[]));
    stage.publish(terrain(home(), [0.0; 9]), outdoors(&[(1, ahead())]));
    let blocks = |stage: &mut Stage| {
        stage.frame();
        (stage.lists.drawn(), stage.lists.terrain_blocks().chain(stage.lists.near_blocks()).collect::<Vec<_>>())
    };
    assert_eq!(blocks(&mut stage), (2, vec![home(); 2]));
    stage.world.buckets.begin(stage.world.buckets.generation().next(), Default::default());
    assert_eq!(blocks(&mut stage), (0, vec![]));
    stage.publish(terrain(home(), [0.0; 9]), outdoors(&[(1, ahead())]));
    assert_eq!(blocks(&mut stage), (0, vec![]));
    stage.world.buckets.reveal();
    assert_eq!(blocks(&mut stage), (2, vec![home(); 2]));
}

#[test]
fn any_size_and_any_change_of_settings_is_survived() {
    let mut stage = Stage::new(Device::noop());
    stage.publish(terrain(home(), [0.0; 9]), cellar());
    let sizes = [[0, 0], [1, 1], [0, 700], [8192, 3], [u32::MAX, u32::MAX], [333, 777]];
    for (turn, size) in sizes.into_iter().enumerate() {
        stage.renderer.resize(size.into());
        stage.renderer.set_anti_aliasing([AntiAliasing::Off, AntiAliasing::Multisample][turn % 2]);
        stage.renderer.set_shadows(turn % 3 != 2);
        stage.frame();
        let mut overlaid = None;
        stage.renderer.encode(&stage.lists, |overlay| overlaid = Some(overlay.size));
        assert_eq!(overlaid, Some(stage.renderer.size()).filter(|size| size.min_element() > 0));
    }
    assert_eq!(stage.shoot().picture.rgba.len(), 4 * 333 * 777);
}

#[test]
fn a_lost_device_is_noticed_and_nothing_panics() {
    let mut stage = Stage::new(Device::noop());
    stage.publish(terrain(home(), [0.0; 9]), cellar());
    stage.frame();
    stage.renderer.device().raw().destroy();
    let texture = Blob::new(&quarters(64)).unwrap();
    let upload = Upload::Asset(texture_id(1), &texture);
    for _ in 0..6 {
        stage.renderer.reclaim(stage.renderer.poll_fences());
        stage.renderer.step(upload, stage.renderer.next_step(upload, STEP_BYTES));
        stage.renderer.encode(&stage.lists, |_| {});
        stage.renderer.submit();
        stage.renderer.reclaim(stage.renderer.await_fences());
    }
    assert!(matches!(stage.renderer.device().failure(), Some(DeviceError::Lost(_))));
    assert!(stage.renderer.picture(&stage.lists).is_err());
}
