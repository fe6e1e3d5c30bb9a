//! The default animations and scripts of static objects.
//!
//! An object's script is run lazily: only in a frame in which the object is near or in view, and then up to the
//! present. So an object that is merely loaded costs at most a distance test, and looks the same when it is seen again
//! as if it had been running all along.

mod instance;
mod state;

use std::hash::Hasher;
use std::time::Duration;

use glam::{Affine3A, Vec3};
use landfall_archive::{ArchivedNear, Blob, Near, Object, ObjectFlags, SoundChoice};
use landfall_space::{BlockId, Position, Sphere, WaveId};

use crate::objects::{reach_of, static_position};
use crate::posed_mesh::PosedMeshes;
use crate::view::Visible;
use crate::{BlockMap, Owner, PosedMesh, World};

pub(crate) use instance::Instance;
pub(crate) use state::{ScriptState, seeded_rng};

/// Within this many metres an object runs even when it is out of view, for its sounds and particles.
pub(crate) const NEAR_RANGE: f32 = 160.0;
/// Several times what the densest test town shows at once.
const MESHES_MAX: usize = 1 << 14;
const EMITTING_MAX: usize = 1 << 11;
/// More than the mixer has voices for.
pub(crate) const SOUNDS_MAX: usize = 64;

/// A sound that starts in this frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sound {
    pub wave: WaveId,
    pub volume: f32,
    pub position: Position,
}

impl Sound {
    /// Adds a sound to a frame's list, if that has room.
    pub(crate) fn start(sounds: &mut Vec<Self>, choice: SoundChoice, position: Position) {
        if sounds.len() < SOUNDS_MAX {
            sounds.push(Self { wave: choice.wave, volume: choice.volume, position });
        }
    }
}

/// The scripted objects of one landblock. Row `i` of both columns is item `i` of the layer's `scripted`.
struct BlockScripts {
    near: Blob<Near>,
    /// Scanned every frame, so it is kept apart from the much larger states.
    bounds: Vec<ScriptBounds>,
    states: Vec<ScriptState>,
}

#[derive(Clone, Copy)]
struct ScriptBounds {
    position: Position,
    /// The radius within which the object is drawn. It is infinite until the model has first been seen, and negative if
    /// the object is not animated, so that its parts are drawn from the archive.
    reach: f32,
}

/// Holds the state of every scripted static, and poses those that move.
pub struct Scripts {
    blocks: BlockMap<BlockScripts>,
    total: u64,
    /// Seconds for which the world has been running.
    now: f64,
    meshes: PosedMeshes,
    sounds: Vec<Sound>,
    emitting: Vec<(BlockId, u32)>,
    ticked: Vec<BlockId>,
}

impl Default for Scripts {
    fn default() -> Self {
        Self {
            blocks: BlockMap::default(),
            total: 0,
            now: 0.0,
            meshes: PosedMeshes::new(MESHES_MAX),
            sounds: Vec::with_capacity(SOUNDS_MAX),
            emitting: Vec::with_capacity(EMITTING_MAX),
            ticked: Vec::new(),
        }
    }
}

impl Scripts {
    /// Advances time by `elapsed`, and runs and poses the objects that are near the camera or in its view.
    pub fn tick(&mut self, world: &World, visible: &Visible, elapsed: Duration) {
        self.meshes.clear();
        self.sounds.clear();
        self.emitting.clear();
        self.ticked.clear();
        if !world.buckets.is_revealed() {
            return;
        }
        self.now += elapsed.as_secs_f64();
        let now = self.now;
        for (block, scripts) in self.blocks.iter_mut() {
            let Some(bucket) = world.buckets.get(block).filter(|bucket| bucket.near.is_some()) else { continue };
            let eye = visible.camera().eye.relative_to(block);
            if bucket.bounds.distance(eye) > NEAR_RANGE && visible.blocks().iter().all(|seen| seen.block() != block) {
                continue;
            }
            self.ticked.push(block);
            for (item, bounds) in scripts.bounds.iter_mut().enumerate() {
                let ScriptBounds { position, reach } = *bounds;
                let is_near = position.local.distance_squared(eye) < NEAR_RANGE * NEAR_RANGE;
                let is_seen = reach >= 0.0 && visible.sees(world, position.cell, Sphere::new(position.local, reach));
                if !is_near && !is_seen {
                    continue;
                }
                let object = scripted(&scripts.near, item);
                let Some(model) = world.assets.model(object.model) else { continue };
                let state = &mut scripts.states[item];
                state.advance(model, now, |choice| Sound::start(&mut self.sounds, choice, position));
                if is_near && state.is_emitting(model) && self.emitting.len() < EMITTING_MAX {
                    self.emitting.push((block, item as u32));
                }
                if is_seen {
                    bounds.reach = reach_of(model) * object.scale;
                    Instance::new(model, state, position.cell, placement(object), now).draw(&mut self.meshes);
                }
            }
        }
    }

    /// The parts that were posed in this frame.
    pub fn meshes(&self) -> &[PosedMesh] {
        self.meshes.as_slice()
    }

    /// The sounds that began in this frame.
    pub fn sounds(&self) -> &[Sound] {
        &self.sounds
    }

    /// The blocks whose scripts ran in this frame.
    pub fn ticked(&self) -> &[BlockId] {
        &self.ticked
    }

    /// Hashes the state that must be the same in every replay.
    pub fn hash_state(&self, state: &mut impl Hasher) {
        state.write_u64(self.total);
        state.write_u64(self.now.to_bits());
        self.sounds.iter().for_each(|sound| state.write_u32(sound.wave.0));
    }

    /// How many nearby objects had a running emitter in this frame.
    pub(crate) fn emitting_count(&self) -> usize {
        self.emitting.len()
    }

    /// Object number `index` of those, unless it has left the world since.
    pub(crate) fn emitting<'a>(&'a self, world: &'a World, index: usize) -> Option<Instance<'a>> {
        let (block, item) = self.emitting[index];
        world.buckets.get(block)?.near?;
        let scripts = self.blocks.get(block)?;
        let (state, object) = (scripts.states.get(item as usize)?, scripted(&scripts.near, item as usize));
        let (model, cell) = (world.assets.model(object.model)?, static_position(block, &scripts.near, object).cell);
        Some(Instance::new(model, state, cell, placement(object), self.now))
    }
}

impl Owner for Scripts {
    fn wanted(&self, near: &ArchivedNear) -> u32 {
        near.scripted.len() as u32
    }

    fn held(&self, block: BlockId) -> u32 {
        self.blocks.get(block).map_or(0, |scripts| scripts.bounds.len() as u32)
    }

    fn total(&self) -> u64 {
        self.total
    }

    /// A state is some 500 bytes, so a step touches at most eight fresh pages.
    fn step_items(&self) -> u32 {
        64
    }

    fn acquire(&mut self, block: BlockId, near: &Blob<Near>, count: u32) {
        let scripts = self.blocks.get_or_insert_with(block, || BlockScripts {
            near: near.clone(),
            bounds: Vec::with_capacity(near.scripted.len()),
            states: Vec::with_capacity(near.scripted.len()),
        });
        let first = scripts.bounds.len();
        for item in first..first + count as usize {
            let object = scripted(near, item);
            let reach = if object.flags.contains(ObjectFlags::ANIMATED) { f32::INFINITY } else { -1.0 };
            scripts.bounds.push(ScriptBounds { position: static_position(block, near, object), reach });
            // Each script starts 2 to 4 s in the past, so that neighbours are out of phase and emitters are already
            // running when the player arrives.
            let seed = u64::from(block.raw()) << 32 | item as u64;
            scripts.states.push(ScriptState::new(seed, self.now - 2.0 - 2.0 * seeded_rng(seed, 0).f64()));
        }
        self.total += u64::from(count);
        self.ticked.reserve(self.blocks.len());
    }

    fn release(&mut self, block: BlockId, count: u32) {
        let scripts = self.blocks.get_mut(block).expect("only what is held is released");
        let left = scripts.bounds.len() - count as usize;
        scripts.bounds.truncate(left);
        scripts.states.truncate(left);
        self.total -= u64::from(count);
        if left == 0 {
            self.blocks.remove(block);
        }
    }
}

fn scripted(near: &ArchivedNear, item: usize) -> &Object {
    &near.objects[near.scripted[item] as usize]
}

fn placement(object: &Object) -> Affine3A {
    Affine3A::from_scale_rotation_translation(Vec3::splat(object.scale), object.frame.rotation(), object.frame.origin)
}
