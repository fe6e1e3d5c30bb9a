//! The plugin that ships with the client: a searchable list of what is nearby.

use std::collections::BTreeMap;
use std::sync::Arc;

use landfall_archive::ObjectFlags;
use landfall_space::{Heading, LiveKind, ModelId, Position};

use crate::{BlockMap, Buckets, Live, Plugin, Snapshot, Subject};

/// A search looks this many metres around the player: about as far as one can make an object out.
const RANGE: f32 = 150.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NearbyKind {
    Building,
    Scenery,
    /// A static object in a cell.
    Furnishing,
    /// Any other static object.
    Object,
    Live(LiveKind),
}

impl NearbyKind {
    /// The kind of a static object.
    pub fn of(flags: ObjectFlags) -> Self {
        match flags - ObjectFlags::ANIMATED {
            ObjectFlags::BUILDING => Self::Building,
            ObjectFlags::SCENERY => Self::Scenery,
            ObjectFlags::CELL_STATIC => Self::Furnishing,
            _ => Self::Object,
        }
    }

    /// What the list shows, and what a search matches.
    pub fn name(self) -> &'static str {
        match self {
            Self::Building => "building",
            Self::Scenery => "scenery",
            Self::Furnishing => "furnishing",
            Self::Object => "object",
            Self::Live(kind) => kind.name(),
        }
    }
}

/// One line of a search's result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NearbyObject {
    /// A static object has one only if its model has.
    pub name: Option<Arc<str>>,
    pub kind: NearbyKind,
    pub model: ModelId,
    pub position: Position,
    pub distance: f32,
    pub bearing: Heading,
}

struct Static {
    kind: NearbyKind,
    model: ModelId,
    position: Position,
}

/// Lists the objects around the player.
#[derive(Default)]
pub struct Nearby {
    /// Each block's list is sized once, so that taking an object is a push and giving it back a pop.
    statics: BlockMap<Vec<Static>>,
    model_names: BTreeMap<ModelId, Arc<str>>,
}

impl Nearby {
    /// The game's files name no model, so the names of static objects have to be given.
    pub fn naming(model_names: BTreeMap<ModelId, Arc<str>>) -> Self {
        Self { model_names, ..Self::default() }
    }

    /// The nearest `count` objects within 150 m of `from` whose name, kind or model id holds each word of `query`.
    pub fn search(
        &self,
        query: &str,
        from: Position,
        buckets: &Buckets,
        live: &Live,
        count: usize,
    ) -> Vec<NearbyObject> {
        if !buckets.is_revealed() {
            return Vec::new();
        }
        let find = |name: Option<&Arc<str>>, kind, model, position: Position| {
            let offset = position.relative_to(from.block()) - from.local;
            let (distance, bearing) = (offset.length(), Heading::from_direction(offset));
            (distance <= RANGE).then(|| NearbyObject { name: name.cloned(), kind, model, position, distance, bearing })
        };
        // The lists may still hold what is being retired, so the buckets say which of them count.
        let blocks = buckets.iter().filter(|bucket| bucket.near.is_some());
        let blocks = blocks.filter(|bucket| bucket.bounds.distance(from.relative_to(bucket.block)) <= RANGE);
        let statics = blocks.filter_map(|bucket| self.statics.get(bucket.block)).flatten();
        let moving = live
            .present(buckets)
            .filter_map(|it| find(Some(it.name), NearbyKind::Live(it.kind), it.model, it.position));
        let fixed = statics.filter_map(|it| find(self.model_names.get(&it.model), it.kind, it.model, it.position));
        let mut found: Vec<_> = fixed.chain(moving).collect();
        found.sort_by(|a, b| a.distance.total_cmp(&b.distance));

        let query = query.to_lowercase();
        let matches = |object: &NearbyObject| {
            let text = format!("{} {} 0x{}", object.name.as_deref().unwrap_or(""), object.kind.name(), object.model)
                .to_lowercase();
            query.split_whitespace().all(|word| text.contains(word))
        };
        found.into_iter().filter(matches).take(count).collect()
    }
}

impl Plugin for Nearby {
    fn name(&self) -> &str {
        "nearby"
    }

    fn spawned(&mut self, object: &Snapshot) {
        let (model, position) = (object.model, object.position);
        match &object.subject {
            Subject::Static { count, flags, .. } => {
                let list = self.statics.get_or_insert_with(position.block(), || Vec::with_capacity(*count as usize));
                list.push(Static { kind: NearbyKind::of(*flags), model, position });
            }
            // They move, so a search asks `Live` for them.
            Subject::Live { .. } => {}
        }
    }

    fn removed(&mut self, object: &Snapshot) {
        let block = object.position.block();
        match &object.subject {
            Subject::Static { row: 0, .. } => drop(self.statics.remove(block)),
            Subject::Static { .. } => drop(self.statics.get_mut(block).and_then(Vec::pop)),
            Subject::Live { .. } => {}
        }
    }
}
