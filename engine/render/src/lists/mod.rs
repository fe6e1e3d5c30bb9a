//! Decides everything that a frame draws, as plain tables that only have to be copied to the GPU.

mod bins;
mod commands;
mod ground;
mod instance;
mod lights;
mod objects;
mod shadows;
mod view;

use std::time::Duration;

use bytemuck::Zeroable;
use landfall_space::BlockId;
use landfall_world::view::Visible;
use landfall_world::{Atmosphere, GpuKey, PosedMesh, World};

pub(crate) use self::commands::{Command, Commands, DrawRecord, Pass, State};
pub(crate) use self::ground::{Ground, Patch};
pub(crate) use self::instance::{Instance, PosedMeshRecord};
use self::lights::Lights;
pub(crate) use self::lights::LightsUniform;
use self::objects::{Context, Objects};
pub(crate) use self::shadows::CASCADES;
use self::shadows::Shadows;
pub(crate) use self::view::ViewUniform;
use crate::Renderer;
use crate::settings::blocks_within;
use landfall_space::Radii;

/// The portal's tunnel, which is drawn over the world.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tunnel {
    /// Drives its motion.
    pub time: Duration,
    /// From 0, at which it is not drawn, to 1, at which it hides the world.
    pub opacity: f32,
}

/// What a frame shows. It is seen by the camera of `visible`.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub world: &'a World,
    /// Found and culled for this frame.
    pub visible: &'a Visible,
    /// All that moves, visible or not.
    pub figures: &'a [&'a [PosedMesh]],
    /// Back to front, and centred on the eye.
    pub sky: &'a [PosedMesh],
    pub atmosphere: &'a Atmosphere,
    /// The Far radius in force. The land fades into the sky before it ends.
    pub far_radius: u32,
    /// Drives the ripples on water.
    pub time: Duration,
    pub tunnel: Tunnel,
}

/// What a frame submitted, and what it could not.
#[derive(Default)]
struct Tally {
    drawn: u64,
    lacking: Option<GpuKey>,
}

impl Tally {
    /// Notes that a draw wanted `key`. An asset that the files lack is nobody's fault.
    #[cold]
    fn lack(&mut self, key: GpuKey, world: &World) {
        let is_absent = |id| world.assets.state(id) == Some(landfall_world::AssetState::Missing);
        if !matches!(key, GpuKey::Asset(id) if is_absent(id)) {
            self.lacking.get_or_insert(key);
        }
    }
}

/// One frame's draws. It is kept from frame to frame for its memory, and allocates only when more is visible than its
/// radii led it to expect.
pub struct DrawLists {
    pub(crate) view: Box<ViewUniform>,
    pub(crate) lights: Lights,
    pub(crate) ground: Ground,
    pub(crate) objects: Objects,
    pub(crate) commands: Commands,
    pub(crate) is_outdoors_seen: bool,
    /// The side of the cascades, if there are shadows.
    pub(crate) shadow_side: Option<u32>,
    near_blocks: Vec<BlockId>,
    tally: Tally,
}

impl DrawLists {
    /// Lists that draw nothing yet.
    pub fn new(radii: Radii) -> Self {
        Self {
            view: Box::new(ViewUniform::zeroed()),
            lights: Lights::default(),
            ground: Ground::new(radii),
            objects: Objects::new(radii),
            commands: Commands::default(),
            is_outdoors_seen: false,
            shadow_side: None,
            near_blocks: Vec::with_capacity(blocks_within(radii.near) as usize),
            tally: Tally::default(),
        }
    }

    /// Replaces the lists with those of `scene`. Nothing may be released between this and [`Renderer::encode`].
    pub fn build(&mut self, renderer: &Renderer, scene: &Scene<'_>) {
        let catalog = renderer.catalog();
        self.ground.clear();
        self.objects.clear();
        self.commands.clear();
        self.near_blocks.clear();
        (self.tally, self.is_outdoors_seen, self.shadow_side) = (Tally::default(), false, None);
        self.view.look(scene);
        if !scene.world.buckets.is_revealed() {
            return;
        }
        self.is_outdoors_seen = scene.visible.outdoors().is_some();
        if self.is_outdoors_seen {
            self.view.list_grounds(scene.world, catalog, &mut self.tally);
        }
        self.lights.gather(scene);
        self.ground.gather(scene, catalog, &mut self.tally);
        let shadows = renderer.shadow_side().and_then(|side| Shadows::new(scene, side));
        if let Some(shadows) = &shadows {
            self.view.cast(shadows);
            self.shadow_side = renderer.shadow_side();
        }
        let (casters, commands, tally) = (shadows.map(|shadows| shadows.casters), &mut self.commands, &mut self.tally);
        self.objects.gather(&mut Context { scene, catalog, casters, commands, tally });
        self.commands.sort();
        self.near_blocks.extend(scene.visible.blocks().iter().map(|seen| seen.block()));
    }

    /// The instances submitted: blocks of terrain, cells, parts and figures. Their shadows do not count.
    pub fn drawn(&self) -> u64 {
        self.tally.drawn
    }

    /// The blocks whose terrain is drawn.
    pub fn terrain_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.ground.blocks()
    }

    /// The blocks whose Near layer is drawn, as far as it is in view.
    pub fn near_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.near_blocks.iter().copied()
    }

    /// The first thing that should have been drawn but is not uploaded. Assets that the files lack do not count.
    pub fn lacking(&self) -> Option<GpuKey> {
        self.tally.lacking
    }
}
