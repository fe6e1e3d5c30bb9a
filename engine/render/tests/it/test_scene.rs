//! A renderer with a world of its own, filled without streaming.

use glam::{UVec2, Vec3};
use landfall_archive::{Asset, AssetId, Blob, Near, Terrain};
use landfall_jobs::Executor;
use landfall_render::{Backdrop, Device, DrawLists, Overlay, Picture, Renderer, Scene, Settings, Tunnel, UploadPiece};
use landfall_space::{CellId, Position, Radii};
use landfall_world::view::Visible;
use landfall_world::{
    AssetState, Atmosphere, Camera, Gpu, GpuKey, Owner, PosedLists, PosedMesh, PosedObject, Upload, UploadStep, World,
    test_world,
};

use crate::shapes::{Color, home};

pub const STEP_BYTES: u32 = 256 << 10;
pub const RADII: Radii = Radii { near: 1, far: 5 };

#[derive(Default)]
struct OneList<'a>(&'a [PosedMesh], &'a [PosedObject]);

impl PosedLists for OneList<'_> {
    fn list_count(&self) -> usize {
        1
    }

    fn list(&self, _: usize) -> &[PosedMesh] {
        self.0
    }

    fn objects(&self, _: usize) -> &[PosedObject] {
        self.1
    }

    fn objects_max(&self) -> usize {
        self.1.len()
    }
}

pub struct TestScene {
    pub renderer: Renderer,
    pub lists: DrawLists,
    pub world: World,
    pub camera: Camera,
    pub atmosphere: Atmosphere,
    pub posed_meshes: Vec<PosedMesh>,
    pub objects: Vec<PosedObject>,
    pub tunnel: Tunnel,
    /// What is drawn in front of the world.
    pub weather: Vec<PosedMesh>,
    visible: Visible,
    executor: Executor,
}

impl TestScene {
    /// Looks north from (96, 90, 2), at noon under a white sky without fog.
    pub fn new(device: Device) -> Self {
        Self::with(device, &Settings::new(UVec2::splat(100), RADII))
    }

    pub fn with(device: Device, settings: &Settings) -> Self {
        let eye = Position::outdoors(home(), Vec3::new(96.0, 90.0, 2.0)).unwrap();
        let mut scene = Self {
            renderer: Renderer::new(device, settings),
            lists: DrawLists::new(RADII),
            world: World::default(),
            camera: Camera { eye, forward: Vec3::Y, field_of_view: 1.0, aspect: 1.0 },
            atmosphere: Atmosphere {
                sun_direction: Vec3::Z,
                sun_color: Vec3::splat(0.5),
                ambient: Vec3::splat(0.4),
                fog_start: 800.0,
                fog_end: 900.0,
                fog_color: Vec3::ONE,
                zenith: Vec3::ONE,
            },
            posed_meshes: Vec::new(),
            objects: Vec::new(),
            tunnel: Tunnel::default(),
            weather: Vec::new(),
            visible: Visible::default(),
            executor: Executor::new(2),
        };
        scene.world.buckets.reveal();
        scene
    }

    /// Takes the next step, and returns it.
    pub fn step(&mut self, upload: Upload<'_>) -> UploadStep {
        let step = self.renderer.residency().next_step(upload, STEP_BYTES);
        self.renderer.residency_mut().step(upload, step);
        step
    }

    /// Takes every step, ending frames where it has to wait, and returns them all.
    pub fn upload(&mut self, upload: Upload<'_>) -> Vec<UploadStep> {
        let mut steps = Vec::new();
        loop {
            match self.step(upload) {
                UploadStep::Done => return steps,
                step => steps.push(step),
            }
            if steps.ends_with(&[UploadStep::Wait]) {
                self.frame();
            }
        }
    }

    pub fn add(&mut self, id: AssetId, asset: Asset) {
        let mut blob = Blob::new(&asset).unwrap();
        if let Some(texture) = blob.texture().filter(|_| !self.renderer.device().has_block_compression()) {
            blob = Blob::new(&Asset::Texture(texture.expanded())).unwrap();
        }
        self.upload(Upload::Asset(id, &blob));
        self.world.assets.pin(id);
        self.world.assets.finish_loading(id, AssetState::Ready, Some(blob), 0);
    }

    /// Replaces whatever the block of `terrain` held.
    pub fn publish(&mut self, terrain: Terrain, near: Near) {
        let (terrain, near) = (Blob::new(&terrain).unwrap(), Blob::new(&near).unwrap());
        let block = terrain.ground.block;
        self.world.buckets.detach(block);
        self.visible = Visible::default();
        for key in [GpuKey::Terrain(block), GpuKey::Parts(block), GpuKey::Shells(block)] {
            self.renderer.residency_mut().release(key);
        }
        for upload in [Upload::Terrain(block, &terrain), Upload::Parts(block, &near), Upload::Shells(block, &near)] {
            self.upload(upload);
        }
        let World { buckets, cells, buildings, lights, translucency, .. } = &mut self.world;
        for owner in [cells, buildings, lights, translucency] {
            if owner.held(block) > 0 {
                owner.release(block, owner.held(block));
            }
            if owner.wanted(&near) > 0 {
                owner.acquire(block, &near, owner.wanted(&near));
            }
        }
        buckets.set_bounds(block, buckets.generation(), Default::default(), near.summary.bounds);
        buckets.attach(block, terrain, Some(near));
        buckets.complete(block);
    }

    pub fn move_eye(&mut self, cell: Option<CellId>, local: Vec3) {
        self.camera.eye = Position { cell: cell.unwrap_or(CellId::outdoor(home(), local.truncate())), local };
    }

    pub fn build_lists(&mut self) {
        test_world::find_visible(&mut self.visible, &self.world, &self.camera);
        let mut backdrop = Backdrop {
            atmosphere: self.atmosphere,
            far_radius: RADII.far,
            tunnel: self.tunnel,
            sky: [Vec::new(), Vec::new(), self.weather.clone()],
            shadow_side: self.renderer.shadow_side(),
            ..Backdrop::default()
        };
        let (mut view, mut posed) =
            (*self.visible.view(), [OneList(&[], &self.objects), OneList(&self.posed_meshes, &[]), OneList::default()]);
        let [first, second, third] = posed.each_mut();
        let declared = self.executor.run(|graph| {
            let scene = Scene {
                catalog: graph.resource(self.renderer.residency_mut()),
                world: graph.resource(&mut self.world),
                view: graph.resource(&mut view),
                visible: graph.resource(&mut self.visible),
                backdrop: graph.resource(&mut backdrop),
                posed: (graph.resource(first), graph.resource(second), graph.resource(third)),
            };
            self.lists.build(graph, scene);
        });
        declared.unwrap();
    }

    /// Ends a frame and begins the next, as under the virtual clock.
    pub fn frame(&mut self) {
        self.build_lists();
        self.submit(|_| {});
        self.renderer.reclaim(self.renderer.await_fences());
        let pages = self.renderer.await_pages();
        self.renderer.receive_pages(pages);
        assert!(self.renderer.device().failure().is_none(), "{:?}", self.renderer.device().failure());
    }

    /// Copies the uploads, last piece first and on another thread, and submits them with the lists as they are.
    pub fn submit(&mut self, overlay: impl FnOnce(Overlay<'_>)) {
        let (residency, staging, encoder) = self.renderer.split();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                staging.take_uploads(residency);
                staging.end_frame(residency);
                staging.as_mut().iter_mut().rev().for_each(UploadPiece::copy);
            });
        });
        let lists = self.lists.finished();
        let mut copy = encoder.table_copy();
        encoder.encode(staging, &lists, overlay);
        copy.as_mut().iter_mut().enumerate().rev().for_each(|(number, share)| share.copy(number, &lists));
        encoder.submit(&copy, &lists);
    }

    pub fn screenshot(&mut self) -> Screenshot {
        self.frame();
        Screenshot { picture: self.renderer.picture(&self.lists).unwrap(), camera: self.camera }
    }
}

pub struct Screenshot {
    pub picture: Picture,
    camera: Camera,
}

impl Screenshot {
    /// The pixel onto which a point of the home block projects.
    #[track_caller]
    pub fn pixel_at(&self, point: [f32; 3]) -> Color {
        let (camera, size) = (&self.camera, self.picture.size);
        let ray = Vec3::from(point) - camera.eye.local;
        let screen = glam::vec2(ray.dot(camera.right()), -ray.dot(camera.up())) / ray.dot(camera.forward);
        let pixel = (screen / camera.half_extents() + 1.0) / 2.0 * size.as_vec2();
        assert!(pixel.min_element() >= 0.0 && pixel.cmplt(size.as_vec2()).all(), "{point:?} is out of view");
        let start = 4 * (pixel.y as usize * size.x as usize + pixel.x as usize);
        self.picture.rgba[start..start + 3].try_into().unwrap()
    }

    #[track_caller]
    pub fn expect(&self, point: [f32; 3], wanted: Color) {
        let found = self.pixel_at(point);
        assert!(found.iter().zip(wanted).all(|(a, b)| a.abs_diff(b) <= 6), "{found:?} at {point:?}, not {wanted:?}");
    }
}
