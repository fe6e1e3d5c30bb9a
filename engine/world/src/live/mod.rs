//! Live objects: the creatures, portals and items that a host puts in the world.
//!
//! An object is on one of two lists of its landblock: resident, or parked while the block is not loaded. A resident
//! object's block may still be hidden, so each query checks the buckets first.

mod animation;
mod block_lists;
mod object;
mod query;

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use landfall_archive::{AssetId, AssetKey};
use landfall_space::{BlockId, Heading, LiveEvent, LiveId, LiveKind, Position, Spawn};
use rustc_hash::FxHashMap;

use crate::live_id_map::{OBJECTS_MAX, id_map};
use crate::{Assets, Buckets, Plugins, Snapshot, Subject};
use block_lists::{BlockLists, Slot};

pub use animation::LiveAnimation;
pub use object::{LiveObject, Presence};

/// How long an object stays parked before it is destroyed.
const PARKED_LIFETIME: Duration = Duration::from_secs(25);
/// All the parked objects of a town have the same deadline, so only a few are destroyed in each frame.
const DESTRUCTIONS_PER_FRAME_MAX: usize = 8;

/// Every live object that the client knows of.
pub struct Live {
    objects: Vec<Option<LiveObject>>,
    vacant: Vec<Slot>,
    slots: FxHashMap<LiveId, Slot>,
    resident: BlockLists,
    parked: BlockLists,
    player: Option<LiveId>,
    expired: Vec<LiveId>,
    spawns: u64,
}

impl Default for Live {
    fn default() -> Self {
        Self {
            objects: Vec::with_capacity(OBJECTS_MAX),
            vacant: Vec::with_capacity(OBJECTS_MAX),
            slots: id_map(),
            resident: BlockLists::default(),
            parked: BlockLists::default(),
            player: None,
            expired: Vec::with_capacity(DESTRUCTIONS_PER_FRAME_MAX),
            spawns: 0,
        }
    }
}

impl Live {
    /// Applies an event. One that concerns no known object changes nothing.
    pub fn apply(
        &mut self,
        event: &LiveEvent,
        now: Duration,
        buckets: &Buckets,
        assets: &mut Assets,
        plugins: &mut Plugins,
    ) {
        match *event {
            LiveEvent::Spawn(ref spawn) => self.spawn(spawn, now, buckets, assets, plugins),
            LiveEvent::Move { id, position, heading } => self.move_to(id, position, heading, now, buckets),
            LiveEvent::Struck { id, health_left } => {
                let Some(&slot) = self.slots.get(&id) else { return };
                self.at_mut(slot).health.left = health_left;
            }
            LiveEvent::Despawn(id) => self.destroy(id, assets, plugins),
        }
    }

    /// Moves an object, and parks or restores it if that takes it into another landblock.
    pub fn move_to(&mut self, id: LiveId, position: Position, heading: Heading, now: Duration, buckets: &Buckets) {
        let Some(&slot) = self.slots.get(&id) else { return };
        let object = self.at(slot);
        let stays = object.presence == Presence::Resident && object.position.block() == position.block();
        let presence = match object.presence {
            unchanged if stays || unchanged == Presence::Carried => unchanged,
            _ => presence_in(position.block(), buckets, now),
        };
        self.relocate(slot, position, presence);
        self.at_mut(slot).heading = heading;
    }

    /// Destroys a few of the parked objects whose deadline has come, and returns them, for the host to be told.
    pub fn expire(&mut self, now: Duration, assets: &mut Assets, plugins: &mut Plugins) -> &[LiveId] {
        self.expired.clear();
        while self.expired.len() < DESTRUCTIONS_PER_FRAME_MAX {
            let is_due =
                |object: &&LiveObject| matches!(object.presence, Presence::Parked { deadline } if deadline <= now);
            let Some(id) = self.parked.all().iter().map(|&(_, slot)| self.at(slot)).find(is_due).map(|due| due.id)
            else {
                break;
            };
            self.destroy(id, assets, plugins);
            self.expired.push(id);
        }
        &self.expired
    }

    /// Destroys every object.
    pub fn clear(&mut self, assets: &mut Assets, plugins: &mut Plugins) {
        for slot in 0..self.objects.len() {
            if let Some(id) = self.objects[slot].as_ref().map(|object| object.id) {
                self.destroy(id, assets, plugins);
            }
        }
    }

    /// Hashes the state that must be the same in every replay.
    pub fn hash_state(&self, state: &mut impl Hasher) {
        for object in self.iter() {
            (object.id, object.presence, object.health).hash(state);
            state.write(bytemuck::bytes_of(&object.position));
        }
    }

    fn spawn(&mut self, spawn: &Spawn, now: Duration, buckets: &Buckets, assets: &mut Assets, plugins: &mut Plugins) {
        let &Spawn { id, kind, ref name, model, position, heading, health } = spawn;
        self.destroy(id, assets, plugins);
        if self.len() == OBJECTS_MAX {
            return log::warn!("{name} ({id}) was left out: the client holds {OBJECTS_MAX} live objects already");
        }
        let presence = match kind {
            LiveKind::Creature | LiveKind::Portal | LiveKind::OtherPlayer | LiveKind::Door | LiveKind::Thing => {
                presence_in(position.block(), buckets, now)
            }
            LiveKind::Player => {
                self.player.into_iter().for_each(|former| self.destroy(former, assets, plugins));
                self.player = Some(id);
                Presence::Carried
            }
            LiveKind::Item { holder } => {
                let Some(&slot) = self.slots.get(&holder) else { return };
                self.at(slot).holds.into_iter().for_each(|former| self.destroy(former, assets, plugins));
                self.at_mut(slot).holds = Some(id);
                Presence::Carried
            }
        };
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.objects.push(None);
            (self.objects.len() - 1) as Slot
        });
        let (name, spawn_number) = (Arc::clone(name), self.spawns);
        self.spawns += 1;
        let subject = Subject::Live { id, kind, name: Arc::clone(&name) };
        let unlisted = Presence::Carried;
        let object = LiveObject {
            id,
            kind,
            name,
            model,
            position,
            heading,
            health,
            presence: unlisted,
            holds: None,
            spawn_number,
        };
        self.objects[usize::from(slot)] = Some(object);
        self.slots.insert(id, slot);
        self.relocate(slot, position, presence);
        assets.pin(AssetKey::Model(model).into());
        plugins.spawn_live(id, Snapshot { subject, model, position });
    }

    /// Unlinks the object from its landblock and its holder, destroys what it holds, and then frees its slot.
    fn destroy(&mut self, id: LiveId, assets: &mut Assets, plugins: &mut Plugins) {
        let Some(slot) = self.slots.remove(&id) else { return };
        let &LiveObject { kind, model, position, holds, .. } = self.at(slot);
        self.relocate(slot, position, Presence::Carried);
        self.player.take_if(|player| *player == id);
        if let LiveKind::Item { holder } = kind
            && let Some(&holder) = self.slots.get(&holder)
        {
            self.at_mut(holder).holds = None;
        }
        holds.into_iter().for_each(|item| self.destroy(item, assets, plugins));
        plugins.remove_live(id);
        assets.unpin(AssetKey::Model(model).into());
        self.objects[usize::from(slot)] = None;
        self.vacant.push(slot);
    }

    /// The only place where an object's position or presence changes, so that the lists always agree with them.
    fn relocate(&mut self, slot: Slot, position: Position, presence: Presence) {
        let object = self.at_mut(slot);
        let before = (object.position.block(), object.presence);
        (object.position, object.presence) = (position, presence);
        if before != (position.block(), presence) {
            self.lists_for(before.1).into_iter().for_each(|lists| lists.remove(before.0, slot));
            self.lists_for(presence).into_iter().for_each(|lists| lists.insert(position.block(), slot));
        }
    }

    fn lists_for(&mut self, presence: Presence) -> Option<&mut BlockLists> {
        match presence {
            Presence::Resident => Some(&mut self.resident),
            Presence::Parked { .. } => Some(&mut self.parked),
            Presence::Carried => None,
        }
    }

    fn at(&self, slot: Slot) -> &LiveObject {
        self.objects[usize::from(slot)].as_ref().expect("a listed slot is occupied")
    }

    fn at_mut(&mut self, slot: Slot) -> &mut LiveObject {
        self.objects[usize::from(slot)].as_mut().expect("a listed slot is occupied")
    }
}

/// The operations that streaming uses.
impl Live {
    pub fn parked_in(&self, block: BlockId) -> u32 {
        self.parked.of(block).len() as u32
    }

    pub fn resident_in(&self, block: BlockId) -> u32 {
        self.resident.of(block).len() as u32
    }

    /// Brings up to `count` parked objects back, which cancels their deadlines.
    pub fn restore(&mut self, block: BlockId, count: u32) {
        for _ in 0..count {
            let Some(&(_, slot)) = self.parked.of(block).last() else { break };
            self.relocate(slot, self.at(slot).position, Presence::Resident);
        }
    }

    /// Parks up to `count` resident objects.
    pub fn park(&mut self, block: BlockId, count: u32, now: Duration) {
        for _ in 0..count {
            let Some(&(_, slot)) = self.resident.of(block).last() else { break };
            self.relocate(slot, self.at(slot).position, Presence::Parked { deadline: now + PARKED_LIFETIME });
        }
    }

    /// How many objects that would be seen in `block`, the player and held items included, still wait for their model.
    pub fn awaited(&self, block: BlockId, assets: &Assets) -> u32 {
        self.models_in(block).filter(|model| !assets.is_loaded(*model)).count() as u32
    }

    /// Makes the [awaited](Self::awaited) models as urgent as ones pinned now.
    pub fn prioritize(&self, block: BlockId, assets: &mut Assets) {
        self.models_in(block).for_each(|model| assets.prioritize(model));
    }

    fn models_in(&self, block: BlockId) -> impl Iterator<Item = AssetId> {
        let listed = self.resident.of(block).iter().chain(self.parked.of(block)).map(|&(_, slot)| self.at(slot));
        let holders = listed.chain(self.player.and_then(|id| self.get(id)));
        let objects = holders.flat_map(|holder| std::iter::successors(Some(holder), |object| self.get(object.holds?)));
        objects.map(|object| AssetKey::Model(object.model).into())
    }
}

fn presence_in(block: BlockId, buckets: &Buckets, now: Duration) -> Presence {
    if buckets.get(block).is_some() { Presence::Resident } else { Presence::Parked { deadline: now + PARKED_LIFETIME } }
}
