//! A host's events, and what the client should know once it has taken them all in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Quat;
use landfall_space::*;
use landfall_world::Live;

use super::spot_in;

/// A look of its own for each number but 0.
pub fn outfit(number: u32) -> Option<Arc<Appearance>> {
    let swap = TextureSwap { part: 0, old: SurfaceTextureId(number), new: SurfaceTextureId(number) };
    (number > 0).then(|| Arc::new(Appearance { textures: vec![swap], ..Appearance::default() }))
}

pub fn dressed(kind: LiveKind, model: ModelId, block: BlockId, outfit_number: u32) -> ObjectEvent {
    let (motions, sounds, scripts, default_effect) = Default::default();
    let (name, scale, translucency, is_attackable) = ("wisp".into(), 1.0, 0.0, true);
    let description = ObjectDescription {
        kind,
        name,
        model,
        motions,
        sounds,
        scripts,
        scale,
        translucency,
        is_attackable,
        default_effect,
    };
    ObjectEvent::Create(Arc::new(NewObject {
        description,
        appearance: outfit(outfit_number),
        whereabouts: Whereabouts::Standing { position: spot_in(block), rotation: Quat::IDENTITY },
        placement: PlacementId(0),
        state: ObjectState::empty(),
        movement: None,
    }))
}

pub fn move_to(block: BlockId) -> ObjectEvent {
    ObjectEvent::Position { position: spot_in(block), rotation: Quat::IDENTITY, is_jump: false }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Where {
    In(BlockId),
    HeldBy(LiveId),
    Player,
}

#[derive(Default)]
pub struct TestHost {
    unsent: Vec<(LiveId, ObjectEvent)>,
    /// What comes of applying each event at once: an object's model, its place and its health.
    objects: BTreeMap<LiveId, (ModelId, Where, Option<f32>)>,
    /// The objects of which nothing has been said since the frame of the latest teleport. `None` until that frame.
    unchanged: Option<BTreeSet<LiveId>>,
}

impl TestHost {
    pub fn send(&mut self, id: LiveId, event: ObjectEvent) {
        self.unsent.push((id, event));
    }

    pub fn take_events(&mut self) -> Vec<(LiveId, ObjectEvent)> {
        let events = std::mem::take(&mut self.unsent);
        events.iter().for_each(|(id, event)| self.apply(*id, event));
        match &mut self.unchanged {
            Some(unchanged) => events.iter().for_each(|(id, _)| _ = unchanged.remove(id)),
            None => self.unchanged = Some(self.objects.keys().copied().collect()),
        }
        events
    }

    pub fn begin_teleport(&mut self) {
        self.unchanged = None;
    }

    fn apply(&mut self, id: LiveId, event: &ObjectEvent) {
        match (event, self.objects.get_mut(&id)) {
            (ObjectEvent::Create(new), _) => {
                let place = match new.whereabouts {
                    _ if new.description.kind == LiveKind::Player => Where::Player,
                    Whereabouts::Standing { position, .. } => Where::In(position.block()),
                    Whereabouts::Held { holder, .. } => Where::HeldBy(holder),
                };
                self.objects.insert(id, (new.description.model, place, None));
            }
            (ObjectEvent::Destroy, _) => {
                self.objects.remove(&id);
                while let Some((&item, _)) = self.objects.iter().find(|(_, object)| object.1 == Where::HeldBy(id)) {
                    self.apply(item, event);
                }
            }
            (ObjectEvent::Position { position, .. }, Some(object)) => object.1 = Where::In(position.block()),
            (ObjectEvent::Attach { holder, .. }, Some(object)) => object.1 = Where::HeldBy(*holder),
            (ObjectEvent::Health(share), Some(object)) => object.2 = Some(*share),
            _ => {}
        }
    }

    /// With no backlog, the lane has made no difference to the outcome.
    pub fn check(&self, live: &Live) {
        let known = live.iter().map(|object| {
            let place = match object.holder {
                _ if object.kind == LiveKind::Player => Where::Player,
                Some(holder) => Where::HeldBy(holder),
                None => Where::In(object.position.block()),
            };
            (object.id, (object.model, place, object.health))
        });
        assert_eq!(BTreeMap::from_iter(known), self.objects);
    }

    pub fn check_revealed(&self, live: &Live, block: BlockId) {
        for (id, (_, place, _)) in &self.objects {
            let is_awaited =
                [Where::Player, Where::In(block)].contains(place) && self.unchanged.as_ref().unwrap().contains(id);
            assert!(!is_awaited || live.get(*id).is_some(), "{block} was revealed without {id}");
        }
    }
}
