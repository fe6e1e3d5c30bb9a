//! One live object, as queries give it.

use std::sync::Arc;

use landfall_space::{Heading, LiveId, LiveKind, ModelId, ObjectState, Position};

use super::Live;
use super::columns::{Presence, Row};

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LiveObject<'a> {
    pub id: LiveId,
    pub kind: LiveKind,
    pub name: &'a Arc<str>,
    pub model: ModelId,
    /// A held item has that of its holder.
    pub position: Position,
    pub heading: Heading,
    /// Of its body, in metres.
    pub height: f32,
    /// The share that is left, once the host has said.
    pub health: Option<f32>,
    pub is_attackable: bool,
    pub is_dead: bool,
    pub state: ObjectState,
    pub presence: Presence,
    pub holder: Option<LiveId>,
}

impl Live {
    pub(super) fn object(&self, row: Row) -> LiveObject<'_> {
        let (group, index) = self.columns.at(row);
        let (spatial, details) = (&group.spatial[index], &group.details[index]);
        LiveObject {
            id: group.ids[index],
            kind: spatial.kind,
            name: &details.description.name,
            model: details.description.model,
            position: self.position_of(row),
            heading: Heading::from_quat(spatial.rotation),
            height: group.rigs[index].model().map_or(0.0, |model| model.body_size.height * spatial.scale),
            health: details.health,
            is_attackable: details.description.is_attackable,
            is_dead: spatial.is_dead,
            state: spatial.state,
            presence: spatial.presence,
            holder: if let Presence::Held { holder, .. } = spatial.presence { Some(holder) } else { None },
        }
    }
}
