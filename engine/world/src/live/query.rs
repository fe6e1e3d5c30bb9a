//! Finding live objects: by identity, and for the radar, targeting and collision.

use glam::Vec3;
use landfall_archive::BodySize;
use landfall_space::{BlockId, LiveId, Position};

use super::{Live, LiveObject};
use crate::{Body, Buckets, World};

impl Live {
    /// Finds an object, whether it is resident, parked or carried.
    pub fn get(&self, id: LiveId) -> Option<&LiveObject> {
        self.slots.get(&id).map(|&slot| self.at(slot))
    }

    /// Every object, whatever its presence.
    pub fn iter(&self) -> impl Iterator<Item = &LiveObject> {
        self.objects.iter().flatten()
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// The objects that are in the world now, without the player and held items.
    pub fn present<'a>(&'a self, buckets: &'a Buckets) -> impl Iterator<Item = &'a LiveObject> + Clone {
        self.resident.all().iter().filter(|(block, _)| is_running(buckets, *block)).map(|&(_, slot)| self.at(slot))
    }

    /// The present objects within `range` metres, each with its offset from `from`. This is the radar.
    pub fn around<'a>(
        &'a self,
        buckets: &'a Buckets,
        from: Position,
        range: f32,
    ) -> impl Iterator<Item = (&'a LiveObject, Vec3)> + Clone {
        let offset = move |object: &'a LiveObject| (object, object.position.relative_to(from.block()) - from.local);
        self.present(buckets).map(offset).filter(move |(_, offset)| offset.length_squared() <= range * range)
    }

    /// The nearest creature within `range` metres that can be struck.
    pub fn nearest_target(&self, buckets: &Buckets, from: Position, range: f32) -> Option<LiveId> {
        let alive = self.around(buckets, from, range).filter(|(object, _)| object.is_alive());
        alive.min_by(|a, b| a.1.length_squared().total_cmp(&b.1.length_squared())).map(|(object, _)| object.id)
    }

    /// A chosen target, for as long as it is present and alive.
    pub fn target<'a>(&'a self, buckets: &'a Buckets, id: LiveId) -> Option<&'a LiveObject> {
        self.present(buckets).find(|object| object.id == id && object.is_alive())
    }

    /// The living creatures within `range` metres, to be bumped into and picked. One whose model is not ready
    /// cannot be seen, and so is not solid either.
    pub fn bodies_near<'a>(
        &'a self,
        world: &'a World,
        from: Position,
        range: f32,
    ) -> impl Iterator<Item = Body> + Clone + 'a {
        let alive = self.around(&world.buckets, from, range).filter(|(object, _)| object.is_alive());
        alive.filter_map(|(object, _)| {
            let BodySize { height, radius } = world.assets.model(object.model)?.body_size.0;
            Some(Body { id: object.id, feet: object.position, radius, height })
        })
    }
}

pub(super) fn is_running(buckets: &Buckets, block: BlockId) -> bool {
    buckets.is_revealed() && buckets.has_near(block)
}
