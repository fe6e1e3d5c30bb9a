//! The objects that the server believes we have.
//!
//! A server forgets an object 25 seconds after it went out of sight, and says nothing. Until then it does not send the
//! object again, and no message asks for one. So we keep the same clock. Since the two clocks differ a little, an object
//! is at first only hidden from the client, and comes back if the server still speaks of it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use glam::Vec3;
use landfall_protocol::{self as protocol, ServerMessage, Stamp};
use landfall_space::{EffectRequest, LiveId, LiveKind, ObjectEvent, ObjectState, Place, Position, Whereabouts};

use super::convert;
use super::object::{Attachment, Object, Visibility, advance};
use super::outbox::Outbox;
use super::sight::Sight;
use crate::HostEvent;

/// As many as the client shows. Further ones are ignored.
pub(super) const OBJECTS_MAX: usize = 16_384;
const EARLY_ATTACHMENTS_MAX: usize = 1024;

const FORGOTTEN_AFTER: Duration = Duration::from_secs(25);
/// Our reports reach the server late, so for this long after that it may still believe that we have the object.
const CLOCK_DIFFERENCE: Duration = Duration::from_secs(1);
const KEPT_HIDDEN: Duration = Duration::from_secs(10);
const LOOK_INTERVAL: Duration = Duration::from_millis(100);

/// The keys of a link from an item to what it is in, and to who wears it.
const OWNER_LINKS: [u32; 2] = [2, 3];

#[derive(Default)]
pub(super) struct Objects {
    by_id: BTreeMap<LiveId, Object>,
    /// Each holder with each thing that it holds.
    held: BTreeSet<(LiveId, LiveId)>,
    /// For items that were not known when they were put into someone's hand.
    early_attachments: BTreeMap<LiveId, Attachment>,
    /// The portals in the table, which the player's reports need in every frame.
    portals: BTreeSet<LiveId>,
    pub player: Option<LiveId>,
    pub sight: Sight,
    next_look: Duration,
    outbox: Outbox,
}

impl Objects {
    /// Ignores a message that is not about an object.
    pub fn receive(&mut self, now: Duration, message: ServerMessage) {
        match message {
            ServerMessage::CreateObject(object) | ServerMessage::UpdateObject(object) => self.create(now, *object),
            ServerMessage::DeleteObject { object, instance } if self.accepts(object, Some(instance)) => {
                self.delete(object);
            }
            ServerMessage::ItemGone { item } => self.delete(item),
            ServerMessage::UpdateModel { object, model, instance, appearance } => {
                self.change(now, object, Some(instance), |object| {
                    advance(&mut object.stamps.appearance, appearance)?;
                    object.appearance = convert::appearance(model);
                    Some(ObjectEvent::Dress(object.appearance.clone()))
                });
            }
            ServerMessage::Attach { parent, child, location, placement, child_position, .. } => {
                let attachment = Attachment { holder: parent, location, placement, stamp: child_position };
                if !self.by_id.contains_key(&child) {
                    if self.early_attachments.len() == EARLY_ATTACHMENTS_MAX {
                        self.early_attachments.pop_first();
                    }
                    self.early_attachments.insert(child, attachment);
                } else if parent != child && Some(child) != self.player {
                    self.change(now, child, None, |object| object.attach(attachment));
                }
            }
            ServerMessage::Pickup { object, instance, position } if Some(object) != self.player => {
                self.change(now, object, Some(instance), |object| {
                    advance(&mut object.stamps.position, position)?;
                    object.whereabouts = None;
                    None
                });
            }
            ServerMessage::SetState { object, state, instance, state_stamp } => {
                self.change(now, object, Some(instance), |object| {
                    advance(&mut object.stamps.state, state_stamp)?;
                    object.state = ObjectState::from_bits_truncate(state);
                    Some(ObjectEvent::State(object.state))
                });
            }
            ServerMessage::UpdatePosition { object, update } => {
                self.change(now, object, Some(update.instance), |object| object.put(&update));
            }
            ServerMessage::UpdateMotion { object, instance, movement, motion, .. } => {
                self.change(now, object, Some(instance), |object| {
                    advance(&mut object.stamps.movement, movement)?;
                    object.order(&motion).map(ObjectEvent::Move)
                });
            }
            ServerMessage::UpdateVector { object, velocity, spin, instance, vector } => {
                self.change(now, object, Some(instance), |object| {
                    advance(&mut object.stamps.vector, vector).map(|()| launch(velocity, spin))
                });
            }
            ServerMessage::Sound { object, sound, volume } => {
                self.change(now, object, None, |_| {
                    Some(ObjectEvent::Sound { kind: sound, volume: volume.clamp(0.0, 1.0) })
                });
            }
            ServerMessage::Effect { object, effect, strength } => {
                let effect = EffectRequest { number: effect, intensity: strength };
                self.change(now, object, None, |_| Some(ObjectEvent::Effect(effect)));
            }
            ServerMessage::Health { target, fraction } => self.change(now, target, None, |object| {
                Some(ObjectEvent::Health(*object.health.insert(fraction.clamp(0.0, 1.0))))
            }),
            ServerMessage::Contained { item, container, .. } => self.give(now, item, Some(container)),
            ServerMessage::Wielded { item, .. } => self.give(now, item, self.player),
            // Servers clear one link as they set the other, in either order.
            ServerMessage::ObjectLink { object, key, value, .. } if OWNER_LINKS.contains(&key) && value.0 != 0 => {
                self.give(now, object, Some(value));
            }
            _ => {}
        }
    }

    /// The player is at `place`, as far as the server knows or soon will.
    pub fn place_player(&mut self, now: Duration, place: Place) {
        if let Some(body) = self.player.and_then(|player| self.by_id.get_mut(&player)) {
            let (position, rotation) = (place.position(0.0), place.heading.to_quat());
            body.whereabouts = Some(Whereabouts::Standing { position, rotation });
        }
        if self.sight.look_from(now, place.cell) {
            self.look(now);
        }
    }

    /// Whether the server has the player in a portal, where it ignores what they do.
    pub fn is_player_hidden(&self) -> bool {
        let body = self.player.and_then(|player| self.by_id.get(&player));
        body.is_none_or(|body| body.state.contains(ObjectState::HIDDEN))
    }

    pub fn has_portal_within(&self, metres: f32, of: Position) -> bool {
        let mut portals = self.portals.iter().filter_map(|portal| self.by_id.get(portal)?.position());
        portals.any(|portal| portal.relative_to(of.block()).distance(of.local) <= metres)
    }

    pub fn tick(&mut self, now: Duration) {
        if now >= self.next_look {
            self.look(now);
        }
    }

    /// Forgets all of them, and the player.
    pub fn clear(&mut self) {
        while let Some(&id) = self.by_id.keys().next() {
            self.remove(id);
        }
        *self = Self { outbox: std::mem::take(&mut self.outbox), ..Self::default() };
    }

    /// The client has lost what it knew.
    pub fn start_again(&mut self) {
        self.outbox.start_again();
    }

    pub fn take_events(&mut self, events: &mut impl Extend<HostEvent>) {
        let present = self.by_id.iter().flat_map(|(id, object)| object.creation().map(|event| (*id, event)));
        self.outbox.take(present, events);
    }

    fn create(&mut self, now: Duration, sent: protocol::Object) {
        let id = sent.id;
        if self.by_id.len() >= OBJECTS_MAX && !self.by_id.contains_key(&id) && Some(id) != self.player {
            return;
        }
        let description = convert::description(&sent, Some(id) == self.player);
        let protocol::Object { model, physics, weenie, .. } = sent;
        let parent = physics.parent.filter(|(holder, _)| *holder != id && Some(id) != self.player);
        let held = parent.map(|(holder, location)| Whereabouts::Held { holder, location });
        let standing = physics.location.and_then(convert::location);
        let standing = standing.map(|(position, rotation)| Whereabouts::Standing { position, rotation });
        let mut object = Object {
            description,
            appearance: convert::appearance(model),
            whereabouts: held.or(standing),
            owner: weenie.container.or(weenie.wielder).or(parent.map(|(holder, _)| holder)),
            placement: physics.placement.unwrap_or_default(),
            state: ObjectState::from_bits_truncate(physics.state),
            movement: None,
            health: None,
            stamps: physics.stamps,
            visibility: Visibility::InSight,
            moved_at: now,
        };
        if let Some((motion, _)) = &physics.motion {
            object.order(motion);
        }
        if let Some(attachment) = self.early_attachments.remove(&id) {
            object.attach(attachment);
        }
        if self.by_id.get(&id).is_some_and(|old| old.is_shown() && !object.is_shown()) {
            self.outbox.push(id, ObjectEvent::Destroy);
        }
        object.creation().for_each(|event| self.outbox.push(id, event));
        if object.position().is_some() && (physics.velocity, physics.spin) != (Vec3::ZERO, Vec3::ZERO) {
            self.outbox.push(id, launch(physics.velocity, physics.spin));
        }
        match object.description.kind {
            LiveKind::Portal => self.portals.insert(id),
            _ => self.portals.remove(&id),
        };
        let holder = object.holder();
        let old = self.by_id.insert(id, object);
        self.change_holder(id, old.and_then(|old| old.holder()), holder);
    }

    /// Applies `change` to an object that a message names. The client gets the event that it returns, unless the object
    /// has come or gone from the scene with it.
    fn change(
        &mut self,
        now: Duration,
        id: LiveId,
        instance: Option<Stamp>,
        change: impl FnOnce(&mut Object) -> Option<ObjectEvent>,
    ) {
        if !self.accepts(id, instance) {
            return;
        }
        self.bring_back(now, id);
        let Some(object) = self.by_id.get_mut(&id) else { return };
        let site = |object: &Object| (object.position().map(|position| position.cell), object.holder());
        let (was_shown, site_before) = (object.is_shown(), site(object));
        let event = change(object);
        if site(object) != site_before {
            object.moved_at = now;
        }
        match (was_shown, object.is_shown()) {
            (true, true) => event.into_iter().for_each(|event| self.outbox.push(id, event)),
            (true, false) => self.outbox.push(id, ObjectEvent::Destroy),
            (false, _) => object.creation().for_each(|event| self.outbox.push(id, event)),
        }
        let holder = object.holder();
        self.change_holder(id, site_before.1, holder);
    }

    /// Whether the object is known, and the message is not from an earlier login of that player.
    fn accepts(&self, id: LiveId, instance: Option<Stamp>) -> bool {
        let is_current = |object: &Object| instance.is_none_or(|sent| !object.stamps.instance.is_newer_than(sent));
        self.by_id.get(&id).is_some_and(is_current)
    }

    fn give(&mut self, now: Duration, item: LiveId, owner: Option<LiveId>) {
        self.change(now, item, None, |object| {
            object.owner = owner;
            None
        });
    }

    fn change_holder(&mut self, item: LiveId, from: Option<LiveId>, to: Option<LiveId>) {
        if let Some(from) = from {
            self.held.remove(&(from, item));
        }
        self.held.extend(to.map(|to| (to, item)));
    }

    /// The object, then what it holds.
    fn with_held(&self, id: LiveId) -> Vec<LiveId> {
        let held = self.held.range((id, LiveId(0))..=(id, LiveId(u32::MAX))).map(|(_, item)| *item);
        [id].into_iter().chain(held).collect()
    }

    /// Servers delete the player's own body during a log-off, but the client needs it until the end.
    fn delete(&mut self, id: LiveId) {
        if Some(id) != self.player {
            self.with_held(id).into_iter().for_each(|id| self.remove(id));
        }
    }

    fn remove(&mut self, id: LiveId) {
        let Some(object) = self.by_id.remove(&id) else { return };
        if object.is_shown() {
            self.outbox.push(id, ObjectEvent::Destroy);
        }
        self.portals.remove(&id);
        self.change_holder(id, object.holder(), None);
    }

    fn hide(&mut self, since: Duration, id: LiveId) {
        for id in self.with_held(id) {
            let Some(object) = self.by_id.get_mut(&id) else { continue };
            if object.is_shown() {
                self.outbox.push(id, ObjectEvent::Destroy);
            }
            object.visibility = Visibility::Hidden { since };
        }
    }

    fn bring_back(&mut self, now: Duration, id: LiveId) {
        if !self.by_id.get(&id).is_some_and(Object::is_hidden) {
            return;
        }
        for id in self.with_held(id) {
            let Some(object) = self.by_id.get_mut(&id).filter(|object| object.is_hidden()) else { continue };
            (object.visibility, object.moved_at) = (Visibility::InSight, now);
            object.creation().for_each(|event| self.outbox.push(id, event));
        }
    }

    /// Starts, stops and ends each object's 25 seconds.
    fn look(&mut self, now: Duration) {
        self.next_look = now + LOOK_INTERVAL;
        for id in Vec::from_iter(self.by_id.keys().copied()) {
            let Some(object) = self.by_id.get(&id).filter(|_| Some(id) != self.player) else { continue };
            let is_in_sight = match object.whereabouts {
                Some(Whereabouts::Standing { position, .. }) => self.sight.sees(position.cell),
                Some(Whereabouts::Held { holder, .. }) => self.by_id.get(&holder).is_some_and(Object::is_shown),
                None => object.owner.is_some_and(|owner| Some(owner) == self.player || self.by_id.contains_key(&owner)),
            };
            let visibility = match (object.visibility, is_in_sight) {
                (Visibility::Hidden { since }, true) if now <= since + CLOCK_DIFFERENCE => {
                    self.bring_back(now, id);
                    continue;
                }
                (Visibility::Hidden { since }, _) => {
                    if now >= since + KEPT_HIDDEN {
                        self.remove(id);
                    }
                    continue;
                }
                (Visibility::OutOfSight { since }, false) if now >= since + FORGOTTEN_AFTER => {
                    self.hide(since + FORGOTTEN_AFTER, id);
                    continue;
                }
                (Visibility::OutOfSight { .. }, false) => continue,
                // It may have taken a while to read the rooms that show this, but the server knew at once.
                (Visibility::InSight, false) => Visibility::OutOfSight { since: object.moved_at.max(self.sight.since) },
                (_, true) => Visibility::InSight,
            };
            self.by_id.entry(id).and_modify(|object| object.visibility = visibility);
        }
    }
}

fn launch(velocity: Vec3, spin: Vec3) -> ObjectEvent {
    ObjectEvent::Launch { velocity: convert::velocity(velocity), spin: convert::velocity(spin) }
}
