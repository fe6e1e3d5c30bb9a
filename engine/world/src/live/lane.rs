//! The steps that create, dress and destroy objects. Streaming takes them within its budget.

use std::sync::Arc;

use glam::Quat;
use landfall_space::{BlockId, LiveId, LiveKind, NewObject, Whereabouts};

use super::columns::{Details, Entry, Presence, Row, Spatial};
use super::queue::Change;
use super::rig::{Pins, Rig};
use super::scripts::ObjectScripts;
use super::steering::Steering;
use super::{Live, distance_between};
use crate::{Assets, Plugins, Snapshot, Subject, World};

/// Each takes a few microseconds, and may take three more in each plugin.
const OBJECTS_PER_STEP: usize = 8;
/// A check is a few look-ups.
const CHECKS_PER_STEP: usize = 64;
/// A server sends what is within 112.5 m, so the reveal waits for all of that.
const AWAITED_RANGE: f32 = 120.0;
const SCALE_MAX: f32 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiveWork {
    /// Frees objects that have left the world.
    Destroy,
    /// Puts objects in the world whose assets are loaded.
    Create,
    /// Gives objects a new look that is loaded.
    Dress,
    /// Pins the assets of the nearest objects in the queue.
    Request,
    /// Looks which objects have their assets.
    Await,
}

impl Live {
    /// The next step, and the number of objects that it takes. Destroying comes first, so an id is free before it is
    /// used again. Requesting comes last, so that a stream of new objects cannot overtake those that are loading.
    pub fn next_step(&self) -> Option<(LiveWork, u32)> {
        let is_dress = |change: Option<&Change>| matches!(change, Some(Change::Dress(_)));
        let mut ready = self.queue.ready().take(OBJECTS_PER_STEP).map(is_dress).peekable();
        let (work, count) = if !self.destroyed.is_empty() {
            (LiveWork::Destroy, self.destroyed.len().min(OBJECTS_PER_STEP))
        } else if let Some(&first) = ready.peek() {
            (if first { LiveWork::Dress } else { LiveWork::Create }, ready.take_while(|next| *next == first).count())
        } else if self.queue.unchecked() > 0 {
            (LiveWork::Await, self.queue.unchecked().min(CHECKS_PER_STEP))
        } else {
            (LiveWork::Request, self.queue.requestable().min(OBJECTS_PER_STEP))
        };
        (count > 0).then_some((work, count as u32))
    }

    /// Performs the step that [`Self::next_step`] describes.
    pub fn step(&mut self, world: &mut World, plugins: &mut Plugins) {
        let Some((work, count)) = self.next_step() else { return };
        let loading = self.queue.not_ready();
        for _ in 0..count {
            match work {
                LiveWork::Destroy => {
                    let id = self.destroyed.pop().expect("the step was for this many");
                    self.remove(id, &mut world.assets, plugins);
                }
                LiveWork::Create | LiveWork::Dress => match self.queue.take_ready() {
                    Some((id, Change::Create(object), pins)) => self.create(id, &object, pins, world, plugins),
                    Some((id, Change::Dress(_), pins)) => {
                        let (group, index) = self.columns.at_mut(self.rows[&id]);
                        world.assets.unpin(std::mem::replace(&mut group.rigs[index].pins.look, pins.look));
                    }
                    None => {}
                },
                LiveWork::Request => self.request_nearest(&mut world.assets),
                LiveWork::Await => self.queue.check_next(&mut world.assets),
            }
        }
        // The assets are loaded within the same budget, so checks that find nothing must not use it up.
        if work == LiveWork::Await && self.queue.not_ready() == loading {
            self.queue.postpone_checks();
        }
    }

    /// How many objects wait to be created, dressed or destroyed.
    pub fn backlog(&self) -> usize {
        self.queue.len() + self.destroyed.len()
    }

    /// The landblock around which the nearest objects are taken first.
    pub fn focus(&self) -> BlockId {
        self.focus.block()
    }

    /// What has yet to be created at the destination of the latest teleport, in no fixed order: the player, what stands
    /// in that landblock or close by, and what any of those holds.
    pub fn arriving(&self) -> impl Iterator<Item = LiveId> {
        let is_awaited = |object: &NewObject| match object.whereabouts {
            _ if object.description.kind == LiveKind::Player => true,
            Whereabouts::Standing { position, .. } => {
                position.block() == self.focus() || distance_between(position, self.focus) <= AWAITED_RANGE
            }
            Whereabouts::Held { holder, .. } => self.distance_of(holder).is_some_and(|apart| apart <= AWAITED_RANGE),
        };
        self.queue.new_objects().filter(move |(_, object)| is_awaited(object)).map(|(id, _)| id)
    }

    /// Whether an object with this id waits to be created.
    pub fn is_queued(&self, id: LiveId) -> bool {
        self.queue.new_object(id).is_some()
    }

    /// Makes the assets that objects wait for as urgent as ones pinned now.
    pub fn prioritize(&self, assets: &mut Assets) {
        self.queue.pins().flat_map(Pins::iter).for_each(|id| assets.prioritize(id));
    }

    /// Destroys every object at once, and drops what waits.
    pub fn clear(&mut self, assets: &mut Assets, plugins: &mut Plugins) {
        for row in self.columns.rows().rev() {
            self.remove(self.columns.id(row), assets, plugins);
        }
        self.queue.pins().for_each(|pins| pins.unpin(assets));
        *self = Self::default();
    }

    fn request_nearest(&mut self, assets: &mut Assets) {
        let Some((id, change)) = self.queue.take_nearest() else { return };
        let mut pins = Pins::default();
        let (model, appearance) = match &change {
            Change::Create(object) => {
                pins.pin_tables(&object.description, assets);
                (object.description.model, &object.appearance)
            }
            Change::Dress(appearance) => {
                let (group, index) = self.columns.at(self.rows[&id]);
                (group.rigs[index].model_id, appearance)
            }
        };
        pins.look = assets.pin_look(model, appearance.as_ref().unwrap_or(&self.undressed));
        self.queue.begin_loading(id, change, pins, assets);
    }

    /// Puts an object in the world, in place of any with its id.
    fn create(&mut self, id: LiveId, object: &NewObject, pins: Pins, world: &mut World, plugins: &mut Plugins) {
        self.remove(id, &mut world.assets, plugins);
        let NewObject { description, whereabouts, placement, state, .. } = object;
        let (rig, kind) = (Rig::new(pins, description, *placement, &world.assets, self.now), description.kind);
        let scale = if description.scale > 0.0 { description.scale.min(SCALE_MAX) } else { 1.0 };
        let spatial = Spatial {
            rotation: Quat::IDENTITY,
            position: self.focus,
            scale,
            reach: rig.reach() * scale,
            radius: rig.model().map_or(0.0, |model| model.body_size.radius * scale),
            presence: Presence::Player,
            state: *state,
            kind,
            is_dead: false,
            counted_in: self.focus(),
        };
        let row = self.columns.push(Entry {
            ids: id,
            spatial,
            distances: f32::INFINITY,
            targets: None,
            steering: Steering::default(),
            playheads: Default::default(),
            scripts: ObjectScripts::new(id, &rig, &world.assets, self.now),
            rigs: rig,
            queues: Default::default(),
            details: Details { description: description.clone(), health: None },
        });
        self.rows.insert(id, row);
        match *whereabouts {
            _ if kind == LiveKind::Player => {
                let former = self.player.replace_body(id).filter(|former| self.is_player(*former) && *former != id);
                former.into_iter().for_each(|former| self.destroy(former, &mut world.assets));
            }
            Whereabouts::Standing { position, rotation } => self.put_down(row, position, rotation, world),
            Whereabouts::Held { holder, location } => self.set_presence(row, Presence::Held { holder, location }),
        }
        self.start(row, id, object, world);

        let subject = Subject::Live { id, kind, name: Arc::clone(&description.name) };
        plugins.spawn_live(id, Snapshot { subject, model: description.model, position: self.position_of(row) });
    }

    /// Sets a new object in motion, as it was when it was sent, and applies what has happened to it since.
    fn start(&mut self, row: Row, id: LiveId, object: &NewObject, world: &World) {
        let (group, index) = self.columns.at_mut(row);
        group.motion_player(index).into_iter().for_each(|mut player| player.start());
        object.movement.iter().for_each(|movement| self.order(row, movement));
        let (group, index) = self.columns.at_mut(row);
        // A door that is created open does not swing.
        group.motion_player(index).into_iter().for_each(|mut player| player.discard_links());
        if group.spatial[index].presence == Presence::Resident
            && world.buckets.has_near(group.spatial[index].counted_in)
        {
            group.steering[index].find_footing(&mut group.spatial[index], world);
            self.set_presence(row, Presence::Resident);
        }
        for event in self.early.remove(&id).into_iter().flatten() {
            self.apply(row, &event, world);
        }
    }

    /// Frees an object's row and its assets, if it has any.
    fn remove(&mut self, id: LiveId, assets: &mut Assets, plugins: &mut Plugins) {
        let Some(row) = self.rows.remove(&id) else { return };
        self.set_presence(row, Presence::Destroyed);
        let pins = self.columns.swap_remove(row).rigs.pins;
        if (row.0 as usize) < self.columns.len() {
            self.rows.insert(self.columns.id(row), row);
        }
        plugins.remove_live(id);
        pins.unpin(assets);
    }
}
