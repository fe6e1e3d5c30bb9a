//! Pages and tables that are made after the first frame, on the noop backend.

use glam::{Affine3A, UVec2};
use landfall_archive::{Blob, TextureFormat};
use landfall_render::{Device, PageCount, Renderer, Settings};
use landfall_space::Radii;
use landfall_world::UploadStep::{Done, Grow, RequestPage, Reserve, Wait};
use landfall_world::{Gpu, GpuKey, Upload};

use crate::shapes::*;
use crate::test_scene::{RADII, TestScene};

/// Runs frames until no more pages come, and returns how many have.
fn finish_growing(scene: &mut TestScene) -> u64 {
    loop {
        let before = scene.renderer.poll_pages();
        scene.frame();
        if scene.renderer.poll_pages() == before {
            return before.0;
        }
    }
}

#[test]
fn an_upload_waits_for_its_page_until_the_frame_is_told_of_it_and_holds_up_no_other() {
    let mut scene = TestScene::new(Device::noop());
    let [large, small] = [2048, 64].map(|side| Blob::new(&quarters(side)).unwrap());
    let [first, second] = [1, 2].map(|number| Upload::Asset(texture_id(number), &large));
    let before = scene.renderer.capacity_bytes();
    assert_eq!([first, first, second].map(|upload| scene.step(upload)), [RequestPage, Wait, Wait]);
    assert!(!scene.upload(Upload::Asset(texture_id(3), &small)).contains(&Wait));
    assert_eq!(scene.renderer.await_pages(), PageCount(0), "nothing is made before the frame has been submitted");

    scene.submit(|_| {});
    assert_eq!(scene.renderer.await_pages(), PageCount(1));
    scene.renderer.receive_pages(PageCount(0));
    assert_eq!((scene.step(first), scene.renderer.capacity_bytes()), (Wait, before));
    scene.renderer.receive_pages(PageCount(1));
    assert_eq!((scene.renderer.capacity_bytes() - before) >> 20, 42, "a spare page is counted");
    assert_eq!([first, first, second].map(|upload| scene.step(upload)), [Grow, Reserve, Reserve]);
}

#[test]
fn the_next_page_is_there_before_it_is_needed_and_no_more_than_that() {
    let (mut scene, texture) = (TestScene::new(Device::noop()), Blob::new(&quarters(64)).unwrap());
    // A page has 256 of these.
    let mut grown = 0;
    for number in 1..=1000 {
        let steps = scene.upload(Upload::Asset(texture_id(number), &texture));
        assert!(!steps.contains(&Wait) && !steps.contains(&RequestPage), "texture {number}: {steps:?}");
        grown += usize::from(steps[0] == Grow);
        if number % 50 == 0 {
            scene.frame();
        }
    }
    assert_eq!((grown, finish_growing(&mut scene)), (3, 4));
}

#[test]
fn a_spare_page_is_not_taken_while_released_memory_is_on_its_way_back() {
    let (mut scene, texture) = (TestScene::new(Device::noop()), Blob::new(&quarters(2048)).unwrap());
    let step = |scene: &mut TestScene, number| scene.step(Upload::Asset(texture_id(number), &texture));
    assert_eq!(step(&mut scene, 1), RequestPage);
    scene.frame();
    // Two of the largest textures fill a page.
    assert_eq!([1, 1, 2, 3].map(|number| step(&mut scene, number)), [Grow, Reserve, Reserve, Wait]);
    scene.renderer.residency_mut().release(GpuKey::Asset(texture_id(1)));
    assert_eq!([(); 2].map(|()| (scene.frame(), step(&mut scene, 3)).1), [Wait, Reserve]);
    assert_eq!(step(&mut scene, 4), Grow);
}

#[test]
fn wider_radii_get_what_they_would_have_started_with_and_get_it_once() {
    let (mut scene, wide) = (TestScene::new(Device::noop()), Radii { near: 5, far: 15 });
    assert_eq!(finish_growing(&mut scene), 0);
    scene.renderer.set_radii(wide);
    let pages = finish_growing(&mut scene);
    // A later page of each of the two kinds of buffer has at least 8 MiB.
    let wanted = Renderer::new(Device::noop(), &Settings::new(UVec2::ONE, wide)).capacity_bytes();
    assert!((wanted..wanted + (16 << 20)).contains(&scene.renderer.capacity_bytes()));
    [RADII, wide].into_iter().for_each(|radii| scene.renderer.set_radii(radii));
    assert_eq!(finish_growing(&mut scene), pages);
}

#[test]
fn parts_wait_for_tables_that_can_hold_them_so_that_encoding_makes_none() {
    let mut scene = TestScene::new(Device::noop());
    scene.add(mesh_id(1), card(emissive(RED), &[]));
    let parts = vec![(1, Affine3A::from_translation([96.0, 100.0, 2.0].into())); 100_000];
    let near = Blob::new(&outdoors(&parts)).unwrap();
    assert_eq!([(); 2].map(|()| scene.step(Upload::Parts(home(), &near))), [RequestPage, Wait]);
    scene.publish(terrain(home(), [0.0; 9]), outdoors(&parts));
    let before = scene.renderer.capacity_bytes();
    scene.build_lists();
    scene.submit(|_| {});
    assert_eq!((scene.lists.drawn(), scene.renderer.capacity_bytes()), (100_001, before));
}

#[test]
fn pages_stay_within_the_cap_and_empty_ones_make_way_for_another_kind() {
    let mut settings = Settings::new(UVec2::ONE, RADII);
    settings.memory_bytes = 128 << 20;
    let mut scene = TestScene::with(Device::noop(), &settings);
    let most = scene.renderer.capacity_bytes() + settings.memory_bytes;
    // Uploads the texture again and again until there is no room; returns the numbers that it used.
    let fill = |scene: &mut TestScene, asset, first: u32| {
        let (texture, mut number) = (Blob::new(&asset).unwrap(), first);
        while !scene.renderer.residency().is_full() {
            match scene.step(Upload::Asset(texture_id(number), &texture)) {
                Done => number += 1,
                Wait => scene.frame(),
                _ => assert!(scene.renderer.capacity_bytes() < most),
            }
        }
        assert_eq!(scene.step(Upload::Asset(texture_id(number), &texture)), Wait);
        let bytes = scene.renderer.residency().usage().bytes;
        assert!((80 << 20..=settings.memory_bytes).contains(&bytes), "{bytes} bytes are in use");
        first..number
    };
    let numbers = fill(&mut scene, quarters(1024), 1);
    numbers.for_each(|number| scene.renderer.residency_mut().release(GpuKey::Asset(texture_id(number))));
    (0..3).for_each(|_| scene.frame());
    fill(&mut scene, halves(TextureFormat::Bc3, [2048; 2], [0; 2]), 100);
}

#[test]
fn a_town_of_compressed_textures_needs_no_new_page() {
    let mut scene = TestScene::new(Device::noop());
    let common = [[16, 16], [64, 64], [128, 128], [256, 128], [128, 256], [256, 256], [512, 512]];
    let rare = [[4, 4], [8, 64], [256, 16], [64, 512], [1024, 1024]].repeat(3);
    for (number, size) in (1..=211).zip(rare.into_iter().chain(common.into_iter().cycle())) {
        scene.add(texture_id(number), halves(TextureFormat::Bc1, size, [0; 2]));
    }
    assert_eq!(finish_growing(&mut scene), 0);
}

#[test]
fn a_texture_takes_the_memory_of_its_own_texels_however_many_sizes_there_are() {
    let mut scene = TestScene::new(Device::noop());
    let (capacity, mut texels) = (scene.renderer.capacity_bytes(), 0);
    let sizes = [[1025, 1], [1, 4096]].into_iter().chain((0..150).map(|number| [33 + number, 7]));
    for (number, [width, height]) in (1..).zip(sizes) {
        scene.add(texture_id(number), halves(TextureFormat::Rgba8, [width, height], [0; 2]));
        texels += u64::from(width * height);
    }
    // The smaller levels of a thin image add up to as much again.
    assert!((4 * texels..8 * texels).contains(&scene.renderer.residency().usage().bytes));
    // An array has at least two layers.
    assert_eq!(scene.renderer.capacity_bytes() - capacity, 2 * scene.renderer.residency().usage().bytes);
}

#[test]
fn images_of_many_sizes_or_many_of_one_new_size_take_few_frames_and_little_memory() {
    // The number of sizes, the images of each, and the frames that they may take.
    for (sizes, each, frames_max) in [(200, 1, 5), (1000, 1, 17), (30, 8, 4), (1, 200, 6)] {
        let mut scene = TestScene::new(Device::noop());
        let size = |number: u32| [33 + number % 30, 3 + number / 30];
        let images = (0..sizes).map(|number| Blob::new(&halves(TextureFormat::Rgba8, size(number), [0; 2])).unwrap());
        let images = Vec::from_iter(images);
        let uploads = (1..=sizes * each).zip(images.iter().cycle());
        let mut waiting = Vec::from_iter(uploads.map(|(number, image)| Upload::Asset(texture_id(number), image)));
        let (capacity, mut frames) = (scene.renderer.capacity_bytes(), 0);
        while !waiting.is_empty() {
            waiting.retain(|&upload| {
                std::iter::repeat_with(|| scene.step(upload)).find(|step| [Wait, Done].contains(step)) == Some(Wait)
            });
            scene.frame();
            frames += 1;
            assert!(frames <= frames_max, "{sizes} sizes, {each} of each");
        }
        let used = scene.renderer.residency().usage().bytes;
        assert!(scene.renderer.capacity_bytes() - capacity <= 4 * used, "{sizes} sizes, {each} of each");
    }
}
