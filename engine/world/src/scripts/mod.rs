//! The default animations and scripts of static objects.
//!
//! An object's script is run lazily: only in a frame in which the object is near or in view, and then up to the
//! present. So an object that is merely loaded costs at most a distance test, and looks the same when it is seen again
//! as if it had been running all along.
//!
//! A frame calls [`Scripts::begin_tick`], and then [`BlockScripts::tick`] for each block, on any thread.

mod posed_model;
mod state;

use std::hash::Hasher;
use std::time::Duration;

use glam::{Affine3A, Vec3};
use landfall_archive::{ArchivedEffect, ArchivedNear, Blob, Near, Object, ObjectFlags, SoundChoice};
use landfall_space::{BlockId, Position, Sphere, WaveId};

use crate::objects::{reach_of, static_position};
use crate::posed_mesh::{PosedLists, PosedMeshes};
use crate::view::Visible;
use crate::{BlockMap, Owner, PosedMesh, World};

pub(crate) use posed_model::{Emitting, PartLook, PosedModel};
pub(crate) use state::{ScriptState, choose_sound, is_passing, part_of, seeded_rng};

/// Within this many metres an object runs even when it is out of view, for its sounds and particles.
pub(crate) const NEAR_RANGE: f32 = 160.0;
/// Several times what the densest test town shows at once.
const BLOCK_MESHES_MAX: usize = 1 << 14;
/// A state is some 500 bytes, so a step of this many touches at most eight fresh pages.
const STEP_ITEMS: usize = 64;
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
    /// Adds a sound to a frame's list, unless that would have to grow.
    pub(crate) fn start(sounds: &mut Vec<Self>, choice: SoundChoice, position: Position) {
        if sounds.len() < sounds.capacity() {
            sounds.push(Self { wave: choice.wave, volume: choice.volume, position });
        }
    }
}

/// The scripted objects of one landblock. Row `i` of both columns is item `i` of the layer's `scripted`.
pub struct BlockScripts {
    /// Whether the last tick ran any of them. If not, `output` is stale.
    has_run: bool,
    near: Blob<Near>,
    /// Scanned every frame, so it is kept apart from the much larger states.
    bounds: Vec<ScriptBounds>,
    /// In chunks of [`STEP_ITEMS`], so that a step allocates or frees only what it acquires or releases.
    states: Vec<Vec<ScriptState>>,
    /// Made once the block is in the world, when its models are known.
    output: Option<TickOutput>,
}

#[derive(Clone, Copy)]
struct ScriptBounds {
    position: Position,
    /// The radius within which the object is drawn. It is infinite until the model has first been seen, and negative if
    /// the object is not animated, so that its parts are drawn from the archive.
    reach: f32,
    spans_cells: bool,
}

/// What one tick of a block leaves for the rest of the frame, with room for all of its objects to be in view at once.
struct TickOutput {
    meshes: PosedMeshes,
    sounds: Vec<Sound>,
    emitting: Vec<Emitting>,
}

impl TickOutput {
    fn new(near: &ArchivedNear, world: &World) -> Self {
        let objects = (0..near.scripted.len()).map(|item| scripted(near, item));
        let animated = objects.filter(|object| object.flags.contains(ObjectFlags::ANIMATED));
        let parts = animated.filter_map(|object| world.assets.model(object.model)).map(|model| model.parts.len());
        Self {
            meshes: PosedMeshes::new(parts.sum::<usize>().min(BLOCK_MESHES_MAX)),
            sounds: Vec::with_capacity(SOUNDS_MAX),
            emitting: Vec::with_capacity(near.scripted.len()),
        }
    }
}

impl BlockScripts {
    /// Runs up to `now`, and poses, the objects of `block` that are near the camera or in its view.
    pub fn tick(&mut self, block: BlockId, world: &World, visible: &Visible, now: f64) {
        self.has_run = false;
        let Some(bucket) = world.buckets.get(block).filter(|bucket| bucket.near.is_some()) else { return };
        let output = self.output.get_or_insert_with(|| TickOutput::new(&self.near, world));
        let eye = visible.view().camera().eye.relative_to(block);
        let is_wanted = visible.block(world, block).is_some() || bucket.bounds.distance(eye) <= NEAR_RANGE;
        if !is_wanted || !world.buckets.is_revealed() {
            return;
        }
        self.has_run = true;
        output.meshes.clear();
        output.sounds.clear();
        output.emitting.clear();
        for (item, bounds) in self.bounds.iter_mut().enumerate() {
            let ScriptBounds { position, reach, spans_cells } = *bounds;
            let is_near = position.local.distance_squared(eye) < NEAR_RANGE * NEAR_RANGE;
            // While its own cell is hidden, it is drawn in another that it reaches into.
            let overlapped = (spans_cells && visible.rect_of(world, position.cell).is_none())
                .then(|| visible.block(world, block)?.cell_overlapped_by(self.near.scripted[item], &self.near.cells));
            let cell = overlapped.flatten().unwrap_or(position.cell);
            let is_seen = reach >= 0.0 && visible.sees(world, cell, Sphere::new(position.local, reach));
            if !is_near && !is_seen {
                continue;
            }
            let object = scripted(&self.near, item);
            let Some(model) = world.assets.model(object.model) else { continue };
            let state = &mut self.states[item / STEP_ITEMS][item % STEP_ITEMS];
            state.begin(&model.scripts, &model.initial_scripts);
            state.advance(&model.scripts, now, |effect, rng| {
                if let ArchivedEffect::Sound(own) | ArchivedEffect::TableSound { own, .. } = effect
                    && let Some(choice) = choose_sound(own.of(&model.scripts.sounds), rng)
                {
                    Sound::start(&mut output.sounds, choice, position);
                }
            });
            let posed = PosedModel::new(model, state, cell, placement(object), now);
            if is_near {
                output.emitting.extend(posed.emitting(item as u32, world, visible));
            }
            if is_seen {
                bounds.reach = reach_of(model) * object.scale;
                posed.draw(object.flags.contains(ObjectFlags::BUILDING), &mut output.meshes);
            }
        }
    }

    /// What the last tick left, if it ran.
    fn output(&self) -> Option<&TickOutput> {
        self.output.as_ref().filter(|_| self.has_run)
    }
}

/// Holds the state of every scripted static, and poses those that move.
#[derive(Default)]
pub struct Scripts {
    blocks: BlockMap<BlockScripts>,
    total: u64,
    /// Seconds for which the world has been running.
    now: f64,
}

impl Scripts {
    /// Lets `elapsed` pass unless the world is stopped, and returns the time to tick the blocks to.
    pub fn begin_tick(&mut self, world: &World, elapsed: Duration) -> f64 {
        if world.buckets.is_revealed() {
            self.now += elapsed.as_secs_f64();
        }
        self.now
    }

    fn outputs(&self) -> impl Iterator<Item = (BlockId, &TickOutput)> {
        self.blocks.iter().filter_map(|(block, scripts)| Some((block, scripts.output()?)))
    }

    /// The sounds that began in this frame.
    pub fn sounds(&self) -> impl Iterator<Item = &Sound> {
        self.outputs().flat_map(|(_, output)| &output.sounds)
    }

    /// The blocks whose scripts ran in this frame.
    pub fn ticked(&self) -> impl Iterator<Item = BlockId> {
        self.outputs().map(|(block, _)| block)
    }

    /// Hashes the state that must be the same in every replay.
    pub fn hash_state(&self, state: &mut impl Hasher) {
        state.write_u64(self.total);
        state.write_u64(self.now.to_bits());
        self.sounds().for_each(|sound| state.write_u32(sound.wave.0));
    }

    /// The nearby objects whose particles may be in view.
    pub(crate) fn emitting(&self) -> impl Iterator<Item = (BlockId, Emitting)> {
        self.outputs().flat_map(|(block, output)| output.emitting.iter().map(move |emitting| (block, *emitting)))
    }

    /// The object that [`Emitting::object`] names.
    pub(crate) fn posed<'a>(&'a self, world: &'a World, block: BlockId, item: u32) -> Option<PosedModel<'a>> {
        let (scripts, item) = (self.blocks.get(block)?, item as usize);
        let (object, cell) = (scripted(&scripts.near, item), scripts.bounds[item].position.cell);
        Some(PosedModel::new(
            world.assets.model(object.model)?,
            &scripts.states[item / STEP_ITEMS][item % STEP_ITEMS],
            cell,
            placement(object),
            self.now,
        ))
    }
}

/// Lets a frame graph share the blocks out among its threads.
impl AsMut<[(BlockId, BlockScripts)]> for Scripts {
    fn as_mut(&mut self) -> &mut [(BlockId, BlockScripts)] {
        self.blocks.rows_mut()
    }
}

impl PosedLists for Scripts {
    fn list_count(&self) -> usize {
        self.blocks.len()
    }

    fn list(&self, number: usize) -> &[PosedMesh] {
        self.blocks.rows()[number].1.output().map_or(&[], |output| output.meshes.as_slice())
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

    fn step_items(&self) -> u32 {
        STEP_ITEMS as u32
    }

    fn acquire(&mut self, block: BlockId, near: &Blob<Near>, count: u32) {
        let scripts = self.blocks.get_or_insert_with(block, || BlockScripts {
            has_run: false,
            near: near.clone(),
            bounds: Vec::with_capacity(near.scripted.len()),
            states: Vec::with_capacity(near.scripted.len().div_ceil(STEP_ITEMS)),
            output: None,
        });
        let first = scripts.bounds.len();
        for item in first..first + count as usize {
            let object = scripted(near, item);
            let reach = if object.flags.contains(ObjectFlags::ANIMATED) { f32::INFINITY } else { -1.0 };
            let spans_cells = object.flags.contains(ObjectFlags::ANIMATED | ObjectFlags::SPANS_CELLS);
            scripts.bounds.push(ScriptBounds { position: static_position(block, near, object), reach, spans_cells });
            // Each script starts 2 to 4 s in the past, so that neighbours are out of phase and emitters are already
            // running when the player arrives.
            let seed = u64::from(block.raw()) << 32 | item as u64;
            let state = ScriptState::new(seed, self.now - 2.0 - 2.0 * seeded_rng(seed, 0).f64());
            if item.is_multiple_of(STEP_ITEMS) {
                scripts.states.push(Vec::with_capacity((near.scripted.len() - item).min(STEP_ITEMS)));
            }
            scripts.states[item / STEP_ITEMS].push(state);
        }
        self.total += u64::from(count);
    }

    fn release(&mut self, block: BlockId, count: u32) {
        let scripts = self.blocks.get_mut(block).expect("only what is held is released");
        let left = scripts.bounds.len() - count as usize;
        scripts.bounds.truncate(left);
        scripts.states.truncate(left.div_ceil(STEP_ITEMS));
        if let Some(chunk) = scripts.states.get_mut(left / STEP_ITEMS) {
            chunk.truncate(left % STEP_ITEMS);
        }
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
