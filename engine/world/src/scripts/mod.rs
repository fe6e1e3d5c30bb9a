//! The default animations and scripts of static objects.
//!
//! An object's script is run lazily: only in a frame in which the object is near or in view, and then up to the
//! present. So an object that is merely loaded costs at most a distance test, and looks the same when it is seen again
//! as if it had been running all along.

mod actor;
mod performance;

use std::hash::Hasher;
use std::time::Duration;

use glam::{Affine3A, Vec3};
use landfall_archive::{ArchivedModel, ArchivedNear, AssetKey, Blob, Near, Object, ObjectFlags, SoundChoice};
use landfall_space::{BlockId, CellId, ModelId, Position, Sphere, WaveId};

use crate::figure::PosedMeshes;
use crate::view::Visible;
use crate::{Assets, BlockMap, Owner, PosedMesh, World};

pub(crate) use actor::Actor;
pub(crate) use performance::{Performance, dice};

/// Within this many metres an object runs even when it is out of view, for its sounds and particles.
pub(crate) const NEAR_RANGE: f32 = 160.0;
/// Several times what the densest test town shows at once.
const FIGURES_MAX: usize = 1 << 14;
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
struct Troupe {
    near: Blob<Near>,
    /// Scanned every frame, so it is kept apart from the performances.
    marks: Vec<Mark>,
    performances: Vec<Performance>,
}

#[derive(Clone, Copy)]
struct Mark {
    position: Position,
    /// How far from there the script draws: infinite until the model has been seen, and negative if the object's
    /// parts stand still in the archive.
    reach: f32,
}

/// Holds the state of every scripted static, and poses those that move.
pub struct Scripts {
    troupes: BlockMap<Troupe>,
    total: u64,
    /// Seconds for which the world has been running.
    now: f64,
    figures: PosedMeshes,
    sounds: Vec<Sound>,
    emitting: Vec<(BlockId, u32)>,
    ticked: Vec<BlockId>,
}

impl Default for Scripts {
    fn default() -> Self {
        Self {
            troupes: BlockMap::default(),
            total: 0,
            now: 0.0,
            figures: PosedMeshes::new(FIGURES_MAX),
            sounds: Vec::with_capacity(SOUNDS_MAX),
            emitting: Vec::with_capacity(EMITTING_MAX),
            ticked: Vec::new(),
        }
    }
}

impl Scripts {
    /// Lets `elapsed` pass, and runs and poses what is near the camera or in its view.
    pub fn tick(&mut self, world: &World, visible: &Visible, elapsed: Duration) {
        self.figures.clear();
        self.sounds.clear();
        self.emitting.clear();
        self.ticked.clear();
        if !world.buckets.is_revealed() {
            return;
        }
        self.now += elapsed.as_secs_f64();
        let now = self.now;
        for (block, troupe) in self.troupes.iter_mut() {
            let Some(bucket) = world.buckets.get(block).filter(|bucket| bucket.near.is_some()) else { continue };
            let eye = visible.camera().eye.relative_to(block);
            if bucket.bounds.distance(eye) > NEAR_RANGE && visible.blocks().iter().all(|seen| seen.block() != block) {
                continue;
            }
            self.ticked.push(block);
            for (item, mark) in troupe.marks.iter_mut().enumerate() {
                let Mark { position, reach } = *mark;
                let is_near = position.local.distance_squared(eye) < NEAR_RANGE * NEAR_RANGE;
                let is_seen = reach >= 0.0 && visible.sees(world, position.cell, Sphere::new(position.local, reach));
                if !is_near && !is_seen {
                    continue;
                }
                let object = scripted(&troupe.near, item);
                let Some(model) = ready_model(&world.assets, object.model) else { continue };
                let performance = &mut troupe.performances[item];
                performance.advance(model, now, |choice| Sound::start(&mut self.sounds, choice, position));
                if is_near && performance.is_emitting(model) && self.emitting.len() < EMITTING_MAX {
                    self.emitting.push((block, item as u32));
                }
                if is_seen {
                    mark.reach = reach_of(model) * object.scale;
                    Actor::new(model, performance, position.cell, placement(object), now).draw(&mut self.figures);
                }
            }
        }
    }

    /// The parts that were posed in this frame.
    pub fn meshes(&self) -> &[PosedMesh] {
        self.figures.as_slice()
    }

    /// How many parts of this frame found no room in [`Self::figures`].
    pub fn dropped(&self) -> u64 {
        self.figures.dropped()
    }

    /// The sounds that began in this frame.
    pub fn sounds(&self) -> &[Sound] {
        &self.sounds
    }

    /// The blocks whose scripts ran in this frame.
    pub fn ticked(&self) -> &[BlockId] {
        &self.ticked
    }

    /// Adds what is the same in every replay.
    pub fn hash_state(&self, state: &mut impl Hasher) {
        state.write_u64(self.total);
        state.write_u64(self.now.to_bits());
        self.sounds.iter().for_each(|sound| state.write_u32(sound.wave.0));
    }

    /// How many nearby objects had a running emitter in this frame.
    pub(crate) fn emitting_count(&self) -> usize {
        self.emitting.len()
    }

    /// One of those, unless it has left the world since.
    pub(crate) fn emitting<'a>(&'a self, world: &'a World, index: usize) -> Option<Actor<'a>> {
        let (block, item) = self.emitting[index];
        world.buckets.get(block)?.near?;
        let troupe = self.troupes.get(block)?;
        let (performance, object) = (troupe.performances.get(item as usize)?, scripted(&troupe.near, item as usize));
        let (model, cell) = (ready_model(&world.assets, object.model)?, position(block, &troupe.near, object).cell);
        Some(Actor::new(model, performance, cell, placement(object), self.now))
    }
}

impl Owner for Scripts {
    fn wanted(&self, near: &ArchivedNear) -> u32 {
        near.scripted.len() as u32
    }

    fn held(&self, block: BlockId) -> u32 {
        self.troupes.get(block).map_or(0, |troupe| troupe.marks.len() as u32)
    }

    fn total(&self) -> u64 {
        self.total
    }

    /// A performance is some 500 bytes, so a step touches at most eight fresh pages.
    fn step_items(&self) -> u32 {
        64
    }

    fn acquire(&mut self, block: BlockId, near: &Blob<Near>, count: u32) {
        let troupe = self.troupes.get_or_insert_with(block, || Troupe {
            near: near.clone(),
            marks: Vec::with_capacity(near.scripted.len()),
            performances: Vec::with_capacity(near.scripted.len()),
        });
        let first = troupe.marks.len();
        for item in first..first + count as usize {
            let object = scripted(near, item);
            let reach = if object.flags.contains(ObjectFlags::ANIMATED) { f32::INFINITY } else { -1.0 };
            troupe.marks.push(Mark { position: position(block, near, object), reach });
            // A head start keeps neighbours out of step, and has the chimneys smoking when the player arrives.
            let seed = u64::from(block.raw()) << 32 | item as u64;
            troupe.performances.push(Performance::new(seed, self.now - 2.0 - 2.0 * dice(seed, 0).f64()));
        }
        self.total += u64::from(count);
        self.ticked.reserve(self.troupes.len());
    }

    fn release(&mut self, block: BlockId, count: u32) {
        let troupe = self.troupes.get_mut(block).expect("only what is held is released");
        let left = troupe.marks.len() - count as usize;
        troupe.marks.truncate(left);
        troupe.performances.truncate(left);
        self.total -= u64::from(count);
        if left == 0 {
            self.troupes.remove(block);
        }
    }
}

pub(crate) fn ready_model(assets: &Assets, model: ModelId) -> Option<&ArchivedModel> {
    assets.get(AssetKey::Model(model).into())?.model()
}

/// How far from its origin a model can extend, however it turns.
pub(crate) fn reach_of(model: &ArchivedModel) -> f32 {
    model.bounds.center.length() + model.bounds.radius
}

/// Where a static object stands.
#[inline]
pub(crate) fn position(block: BlockId, near: &ArchivedNear, object: &Object) -> Position {
    let local = object.frame.origin;
    let cell = object.cell.index().map_or(CellId::outdoor(block, local.truncate()), |row| near.cells.cells[row].id);
    Position { cell, local }
}

fn scripted(near: &ArchivedNear, item: usize) -> &Object {
    &near.objects[near.scripted[item] as usize]
}

fn placement(object: &Object) -> Affine3A {
    Affine3A::from_scale_rotation_translation(Vec3::splat(object.scale), object.frame.rotation(), object.frame.origin)
}
