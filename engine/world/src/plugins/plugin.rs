//! What a plugin implements, and what it is told.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use landfall_archive::{ArchivedNear, Blob, Near, ObjectFlags};
use landfall_space::{BlockId, LiveId, LiveKind, ModelId, Position};

use crate::BlockMap;
use crate::objects::static_position;

/// Receives one [`removed`](Self::removed) for every [`spawned`](Self::spawned), whatever happens.
///
/// Calls are made inside the frame, and may take 3 microseconds on average. A plugin that takes more, or panics, is
/// isolated: it is told of no new objects, and gets its outstanding removals on a thread of its own.
///
/// ```
/// use landfall_world::{Plugin, Plugins, Snapshot};
///
/// struct Census(usize);
///
/// impl Plugin for Census {
///     fn name(&self) -> &str {
///         "census"
///     }
///     fn spawned(&mut self, _: &Snapshot) {
///         self.0 += 1;
///     }
///     fn removed(&mut self, _: &Snapshot) {
///         self.0 -= 1;
///     }
/// }
///
/// let mut plugins = Plugins::default();
/// plugins.add(Census(0));
/// assert_eq!(plugins.get::<Census>().unwrap().0, 0);
/// ```
pub trait Plugin: Any + Send + Sync {
    fn name(&self) -> &str;

    /// A landblock's statics arrive in the order of their rows.
    fn spawned(&mut self, object: &Snapshot);

    /// A landblock's statics leave in the reverse order. `object` is as it was when it spawned.
    fn removed(&mut self, object: &Snapshot);
}

/// An object as it entered the world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Snapshot {
    pub subject: Subject,
    pub model: ModelId,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Subject {
    /// Number `row` of the `count` objects of its landblock.
    Static {
        row: u32,
        count: u32,
        flags: ObjectFlags,
    },
    Live {
        id: LiveId,
        kind: LiveKind,
        name: Arc<str>,
    },
}

impl Snapshot {
    #[inline]
    pub(super) fn of_static(block: BlockId, near: &ArchivedNear, row: u32) -> Self {
        let object = &near.objects[row as usize];
        let subject = Subject::Static { row, count: near.objects.len() as u32, flags: object.flags };
        Self { subject, model: object.model, position: static_position(block, near, object) }
    }
}

/// The objects that the plugins have been told of. It is the same whether or not a plugin is isolated.
#[derive(Default)]
pub(super) struct NotifiedObjects {
    pub blocks: BlockMap<(Blob<Near>, u32)>,
    /// A tree, because a hash map would grow all at once, inside one step.
    pub live: BTreeMap<LiveId, Snapshot>,
}
