//! Looks up what a world's files hold. A damaged record counts as missing here; the builder reports it when it is needed.

use landfall_dat::records::Region;
use landfall_dat::{Dats, FileKind, Key};
use landfall_space::{ModelId, Place, Position, SetupId};

#[derive(Clone, Copy)]
pub(super) struct Records<'a> {
    pub dats: &'a Dats,
    pub region: &'a Region,
}

pub(super) fn has_model(dats: &Dats, model: ModelId) -> bool {
    match model.as_gfx_obj() {
        Some(mesh) => dats.contains(mesh),
        None => dats.contains(SetupId(model.0)),
    }
    .unwrap_or(false)
}

impl Records<'_> {
    pub fn has(self, key: impl Key) -> bool {
        self.dats.contains(key).unwrap_or(false)
    }

    pub fn has_model(self, model: ModelId) -> bool {
        has_model(self.dats, model)
    }

    pub fn get<K: Key>(self, key: K) -> Option<K::Record> {
        self.dats.get(key).ok()?
    }

    /// Every id in one of the files.
    pub fn ids(self, kind: FileKind) -> impl Iterator<Item = u32> {
        let entries = self.dats.files().filter(move |file| file.kind() == kind).flat_map(|file| file.list().entries);
        entries.map(|entry| entry.id)
    }

    /// `None` if the place's landblock or room does not exist.
    pub fn position(self, place: Place) -> Option<Position> {
        let block = place.cell.block();
        let ground = self.dats.land_block(block).ok()??.heightfield(block, self.region).height(place.xy);
        (!place.cell.is_indoors() || self.has(place.cell)).then(|| place.position(ground))
    }
}
