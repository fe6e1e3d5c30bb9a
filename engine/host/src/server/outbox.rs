//! The changes to objects that the client has not taken yet.
//!
//! While no frames run, changes pile up. Past a limit they are all dropped, and the client is later given the objects
//! as they are by then. It loses the sounds and gestures of the meantime, and nothing else.

use std::collections::BTreeSet;

use landfall_space::{Appearance, LiveId, NewObject, ObjectEvent};

use crate::HostEvent;

/// Room to create the most objects that a session holds, all of them dressed.
const BYTES_MAX: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Outbox {
    /// `None` once they have been dropped, and before the client has first asked.
    changes: Option<Vec<(LiveId, ObjectEvent)>>,
    bytes: usize,
    /// The objects that the client has, by the events that it has taken.
    known: BTreeSet<LiveId>,
}

impl Outbox {
    pub fn push(&mut self, id: LiveId, event: ObjectEvent) {
        let Some(changes) = &mut self.changes else { return };
        self.bytes += bytes_of(&event);
        changes.push((id, event));
        if self.bytes > BYTES_MAX {
            self.start_again();
        }
    }

    /// The client is to be given every object anew.
    pub fn start_again(&mut self) {
        self.changes = None;
    }

    /// `present` describes every object that the client should have. It is read only if changes were dropped.
    pub fn take(&mut self, present: impl Iterator<Item = (LiveId, ObjectEvent)>, events: &mut impl Extend<HostEvent>) {
        let changes = self.changes.replace(Vec::new()).unwrap_or_else(|| {
            let present = Vec::from_iter(present);
            let ids = present.iter().map(|(id, _)| *id).collect();
            self.known.difference(&ids).map(|gone| (*gone, ObjectEvent::Destroy)).chain(present).collect()
        });
        self.bytes = 0;
        for (id, event) in &changes {
            match event {
                ObjectEvent::Create(_) => _ = self.known.insert(*id),
                ObjectEvent::Destroy => _ = self.known.remove(id),
                _ => {}
            }
        }
        events.extend(changes.into_iter().map(|(id, event)| HostEvent::Live(id, event)));
    }
}

fn bytes_of(event: &ObjectEvent) -> usize {
    let dress = |look: &Appearance| {
        size_of_val(&*look.parts) + size_of_val(&*look.textures) + size_of_val(&*look.colours) + size_of_val(look)
    };
    size_of::<HostEvent>()
        + match event {
            ObjectEvent::Create(object) => {
                size_of::<NewObject>() + object.description.name.len() + object.appearance.as_deref().map_or(0, dress)
            }
            ObjectEvent::Dress(look) => look.as_deref().map_or(0, dress),
            _ => 0,
        }
}
