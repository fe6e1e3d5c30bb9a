//! Takes in the host's events. What needs assets or frees memory is queued for the lane, and all else happens at once.

use std::mem::discriminant;
use std::sync::Arc;

use glam::Quat;
use landfall_archive::SoundChoice;
use landfall_space::{
    BlockId, LiveId, LiveKind, MotionCommand, Movement, NewObject, ObjectEvent, ObjectState, Position, Whereabouts,
};

use super::columns::{Presence, Row, Spatial};
use super::queue::Change;
use super::steering::unit;
use super::{KNOWN_MAX, Live, distance_between};
use crate::{Assets, Sound, World};

/// The queue is sorted anew when the player is this many metres from where it was last sorted.
const SORT_DISTANCE: f32 = 24.0;

impl Live {
    /// Begins a frame, with the player or their destination at `focus`, and takes in its events. One that concerns no
    /// known object changes nothing.
    pub fn receive<'a>(
        &mut self,
        events: impl Iterator<Item = (LiveId, &'a ObjectEvent)> + Clone,
        focus: Position,
        world: &mut World,
    ) {
        self.sounds.clear();
        self.queue.begin_frame();
        self.focus = focus;
        if distance_between(focus, self.sorted_around) > SORT_DISTANCE || self.queue.is_cluttered() {
            self.queue.set_order(self.queue.sorted(|id, change| self.distance_for(id, change)));
            self.sorted_around = focus;
        }
        let changes =
            events.clone().filter(|(_, event)| matches!(event, ObjectEvent::Create(_) | ObjectEvent::Dress(_)));
        if let changes @ 1.. = changes.count().min(KNOWN_MAX) {
            self.queue.reserve(changes);
            self.rows.reserve(self.queue.len() + changes);
        }
        events.clone().filter_map(|(id, _)| self.rows.get(&id)).for_each(|row| self.columns.prefetch_for_event(*row));
        events.for_each(|(id, event)| self.receive_one(id, event, world));
    }

    fn receive_one(&mut self, id: LiveId, event: &ObjectEvent, world: &mut World) {
        match event {
            ObjectEvent::Create(object) => self.queue_creation(id, object, &mut world.assets),
            ObjectEvent::Dress(appearance) => {
                let change = match self.queue.take(id, &mut world.assets) {
                    Some(Change::Create(mut object)) => {
                        Arc::make_mut(&mut object).appearance.clone_from(appearance);
                        Change::Create(object)
                    }
                    _ if self.row(id).is_some() => Change::Dress(appearance.clone()),
                    _ => return,
                };
                self.enqueue(id, change);
            }
            ObjectEvent::Destroy => self.destroy(id, &mut world.assets),
            ObjectEvent::Position { position, .. } if !is_on_map(*position) => {}
            // An object that is being replaced gets the event twice: as it is shown, and as it will be.
            _ => {
                let (is_queued, row) = (self.fold_into_new_object(id, event), self.row(id));
                match *event {
                    _ if !is_queued && row.is_none() => {}
                    ObjectEvent::Attach { holder, .. } => self.held.set_holder(id, Some(holder)),
                    ObjectEvent::Position { .. } => self.held.set_holder(id, None),
                    _ => {}
                }
                row.into_iter().for_each(|row| self.apply(row, event, world));
            }
        }
    }

    fn queue_creation(&mut self, id: LiveId, object: &Arc<NewObject>, assets: &mut Assets) {
        let holder = match object.whereabouts {
            Whereabouts::Standing { position, .. } if !is_on_map(position) => return self.destroy(id, assets),
            Whereabouts::Standing { .. } => None,
            Whereabouts::Held { holder, .. } => Some(holder),
        };
        let is_known = self.queue.take(id, assets).is_some() || self.row(id).is_some();
        if !is_known && self.columns.len() + self.queue.len() >= KNOWN_MAX {
            if !std::mem::replace(&mut self.has_refused, true) {
                log::warn!("the host has sent more than {KNOWN_MAX} live objects; any more are left out");
            }
            return;
        }
        if is_known {
            self.early.remove(&id);
        }
        if is_known || holder.is_some() {
            self.held.set_holder(id, holder);
        }
        self.enqueue(id, Change::Create(Arc::clone(object)));
    }

    fn enqueue(&mut self, id: LiveId, change: Change) {
        let distance = self.distance_for(id, &change);
        self.queue.push(id, change, distance);
    }

    /// How far from the player an object stands, or will. `None` if it is not known, or is itself held.
    pub(super) fn distance_of(&self, id: LiveId) -> Option<f32> {
        let position = match self.queue.new_object(id) {
            Some(object) if object.description.kind == LiveKind::Player => self.focus,
            Some(NewObject { whereabouts: Whereabouts::Standing { position, .. }, .. }) => *position,
            _ => match self.columns.spatial(self.row(id)?) {
                Spatial { presence: Presence::Player, .. } => self.focus,
                Spatial { presence: Presence::Held { .. }, .. } => return None,
                standing => standing.position,
            },
        };
        Some(distance_between(position, self.focus))
    }

    /// How far from the player a change shows. An item whose holder is not known yet goes first.
    fn distance_for(&self, id: LiveId, change: &Change) -> f32 {
        match change {
            Change::Create(object) => match object.whereabouts {
                _ if object.description.kind == LiveKind::Player => None,
                Whereabouts::Standing { position, .. } => Some(distance_between(position, self.focus)),
                Whereabouts::Held { holder, .. } => self.distance_of(holder),
            },
            Change::Dress(_) => self.distance_of(id),
        }
        .unwrap_or(0.0)
    }

    /// Takes an object and what it holds out of the world, and leaves their memory to the lane.
    pub(super) fn destroy(&mut self, first: LiveId, assets: &mut Assets) {
        // It goes down to an item that holds nothing, and destroys on the way back, so nothing is left without its holder.
        self.held.set_holder(first, None);
        let mut next = Some(first);
        while let Some(id) = next {
            next = self.held.items_of(id).next();
            if next.is_none() {
                next = self.held.holder_of(id);
                self.held.set_holder(id, None);
                self.early.remove(&id);
                self.queue.take(id, assets);
                if let Some(row) = self.row(id) {
                    self.set_presence(row, Presence::Destroyed);
                    self.destroyed.push(id);
                }
            }
        }
    }

    /// Makes an event part of an object that waits to be created. Returns whether there is one.
    fn fold_into_new_object(&mut self, id: LiveId, event: &ObjectEvent) -> bool {
        let Some(object) = self.queue.new_object_mut(id) else { return false };
        match *event {
            ObjectEvent::Position { position, rotation, .. } => {
                Arc::make_mut(object).whereabouts = Whereabouts::Standing { position, rotation };
            }
            ObjectEvent::Attach { holder, location, placement } => {
                let object = Arc::make_mut(object);
                (object.whereabouts, object.placement) = (Whereabouts::Held { holder, location }, placement);
            }
            ObjectEvent::Move(ref movement) => Arc::make_mut(object).movement = Some(movement.clone()),
            ObjectEvent::State(state) => Arc::make_mut(object).state = state,
            // Only the latest of each of the other kinds is kept.
            _ => {
                let early = self.early.entry(id).or_default();
                early.retain(|earlier| discriminant(earlier) != discriminant(event));
                early.push(event.clone());
            }
        }
        true
    }

    /// Applies an event to an object that is in the columns.
    pub(super) fn apply(&mut self, row: Row, event: &ObjectEvent, world: &World) {
        let (is_running, now) = (self.is_running(row, &world.buckets), self.now);
        let (group, index) = self.columns.at_mut(row);
        let (spatial, steering) = (&mut group.spatial[index], &mut group.steering[index]);
        match *event {
            ObjectEvent::Position { .. } | ObjectEvent::Launch { .. } | ObjectEvent::Attach { .. }
                if spatial.presence == Presence::Player => {}
            ObjectEvent::Position { position, rotation, is_jump } => {
                let may_glide = !is_jump && is_running && spatial.presence == Presence::Resident;
                if !(may_glide && steering.correct(spatial, position, unit(rotation), world)) {
                    let flight = steering.flight().filter(|_| may_glide);
                    self.put_down(row, position, rotation, world);
                    if let Some((velocity, spin)) = flight {
                        let (group, index) = self.columns.at_mut(row);
                        group.steering[index].launch(&group.spatial[index], velocity, spin);
                    }
                }
            }
            ObjectEvent::Move(ref movement) => {
                self.order(row, movement);
                if !is_running {
                    let (group, index) = self.columns.at_mut(row);
                    group.motion_player(index).into_iter().for_each(|mut player| player.discard_links());
                }
            }
            ObjectEvent::Launch { velocity, spin } => steering.launch(spatial, velocity, spin),
            ObjectEvent::State(state) => {
                if (std::mem::replace(&mut spatial.state, state) ^ state).contains(ObjectState::GRAVITY) {
                    steering.forget_footing();
                }
            }
            ObjectEvent::Attach { holder, location, placement } => {
                group.rigs[index].placement = placement;
                self.set_presence(row, Presence::Held { holder, location });
            }
            ObjectEvent::Effect(request) => group.scripts[index].play(request, &group.rigs[index], &world.assets, now),
            ObjectEvent::Sound { kind, volume } if is_running => {
                let sound = group.scripts[index].choose_sound(kind, &group.rigs[index], &world.assets);
                let (volume, position) = (volume.max(0.0), self.position_of(row));
                if let Some(sound) = sound {
                    Sound::start(&mut self.sounds, SoundChoice { volume, ..sound }, position);
                }
            }
            ObjectEvent::Health(share) => {
                group.details[index].health = Some(if share > 0.0 { share.min(1.0) } else { 0.0 });
            }
            ObjectEvent::Sound { .. } | ObjectEvent::Create(_) | ObjectEvent::Dress(_) | ObjectEvent::Destroy => {}
        }
    }

    /// Puts an object at a position at once.
    pub(super) fn put_down(&mut self, row: Row, position: Position, rotation: Quat, world: &World) {
        let (group, index) = self.columns.at_mut(row);
        let (spatial, position) = (&mut group.spatial[index], position.normalized().unwrap_or(position));
        if matches!(spatial.presence, Presence::Held { .. }) {
            group.targets[index] = None;
        }
        (spatial.position, spatial.rotation) = (position, unit(rotation));
        group.steering[index].forget_footing();
        let is_loaded = world.buckets.get(position.block()).is_some();
        self.set_presence(row, if is_loaded { Presence::Resident } else { Presence::Parked });
    }

    pub(super) fn order(&mut self, row: Row, movement: &Movement) {
        let (group, index) = self.columns.at_mut(row);
        let update = if let Movement::Steady { update, .. } = movement { Some(update) } else { None };
        let spatial = &mut group.spatial[index];
        spatial.is_dead = update.and_then(|it| it.forward).is_some_and(|it| it.command == MotionCommand::DEAD);
        if spatial.presence == Presence::Player {
            return update.into_iter().for_each(|update| self.player.obey(update, group.motion_player(index)));
        }
        if !matches!(spatial.presence, Presence::Held { .. }) {
            group.targets[index] = group.steering[index].obey(movement);
        }
        update.zip(group.motion_player(index)).into_iter().for_each(|(update, mut player)| player.update(update));
    }
}

fn is_on_map(position: Position) -> bool {
    BlockId::from_raw(position.block().raw()).is_some() && position.local.is_finite() && position.normalized().is_some()
}
