//! Who holds what. It goes by ids alone, since an item may be known before its holder.

use landfall_space::LiveId;
use rustc_hash::FxHashMap;

/// An item's place in the list of its holder's items.
#[derive(Clone, Copy)]
struct Link {
    holder: LiveId,
    before: Option<LiveId>,
    after: Option<LiveId>,
}

/// A linked list for each holder, so that no change allocates or depends on how much is held.
#[derive(Default)]
pub(super) struct HeldItems {
    first: FxHashMap<LiveId, LiveId>,
    links: FxHashMap<LiveId, Link>,
}

impl HeldItems {
    pub fn holder_of(&self, item: LiveId) -> Option<LiveId> {
        self.links.get(&item).map(|link| link.holder)
    }

    pub fn items_of(&self, holder: LiveId) -> impl Iterator<Item = LiveId> {
        std::iter::successors(self.first.get(&holder).copied(), |item| self.links[item].after)
    }

    /// Takes an item from whoever holds it, and gives it to `holder` if there is one.
    pub fn set_holder(&mut self, item: LiveId, holder: Option<LiveId>) {
        if let Some(Link { holder, before, after }) = self.links.remove(&item) {
            match (before, after) {
                (Some(before), _) => self.link_mut(before).after = after,
                (None, Some(after)) => _ = self.first.insert(holder, after),
                (None, None) => _ = self.first.remove(&holder),
            }
            after.into_iter().for_each(|after| self.link_mut(after).before = before);
        }
        if let Some(holder) = holder {
            let after = self.first.insert(holder, item);
            after.into_iter().for_each(|after| self.link_mut(after).before = Some(item));
            self.links.insert(item, Link { holder, before: None, after });
        }
    }

    fn link_mut(&mut self, item: LiveId) -> &mut Link {
        self.links.get_mut(&item).expect("an item's neighbours are listed")
    }
}
