//! The objects nearest the player. Queries start here, so their cost does not grow with a crowd.

use arrayvec::ArrayVec;
use landfall_space::{LiveId, set_bits};

use super::columns::{Columns, Row};

/// The most standing objects that are shown. Beyond it, the farthest are not.
pub const SHOWN_MAX: usize = 16_384;
/// With more markers than this, they would overlap on the radar.
const NEAREST_MAX: usize = 256;
/// More doors and the like than fit around one player.
const BARRIERS_MAX: usize = 8;

/// Orders objects by distance, and those at one distance by row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u64);

impl Rank {
    /// After every finite distance.
    const END: Self = Self::new(f32::INFINITY, Row(0));

    /// The bits of a float that is not negative are in the order of its value.
    const fn new(distance: f32, row: Row) -> Self {
        Self((distance.to_bits() as u64) << 32 | row.0 as u64)
    }

    fn row(self) -> Row {
        Row(self.0 as u32)
    }
}

pub(super) struct Nearest {
    /// Nearest first. They are ids, because rows may move before the next update.
    pub objects: Vec<LiveId>,
    /// What collides by its parts near the player. A door is among these however many people stand closer.
    pub barriers: ArrayVec<LiveId, BARRIERS_MAX>,
    /// The rank of the nearest object that is not shown.
    shown_before: Rank,
    ranks: Vec<Rank>,
}

impl Default for Nearest {
    fn default() -> Self {
        let (objects, ranks) = (Vec::with_capacity(NEAREST_MAX), Vec::with_capacity(2 * NEAREST_MAX));
        Self { objects, barriers: ArrayVec::new(), shown_before: Rank::END, ranks }
    }
}

impl Nearest {
    pub fn update(&mut self, columns: &Columns) {
        let was_limited = self.shown_before != Rank::END;
        self.shown_before = if columns.len() > SHOWN_MAX { self.select(columns, SHOWN_MAX) } else { Rank::END };
        if self.shown_before != Rank::END && !was_limited {
            log::warn!("more than {SHOWN_MAX} live objects are about, so the farthest are not shown");
        }

        self.select(columns, NEAREST_MAX);
        self.ranks.sort_unstable();
        self.objects.clear();
        self.objects.extend(self.ranks.iter().map(|rank| columns.id(rank.row())));

        let mut barriers = ArrayVec::<Rank, { BARRIERS_MAX + 1 }>::new();
        for (number, group) in columns.groups.iter().enumerate() {
            for index in set_bits(group.barriers) {
                let rank = Rank::new(group.distances[index], Row::new(number, index));
                barriers.insert(barriers.partition_point(|nearer| *nearer < rank), rank);
                barriers.truncate(BARRIERS_MAX);
            }
        }
        self.barriers = barriers.iter().map(|rank| columns.id(rank.row())).collect();
    }

    /// Whether a standing object is among those that are shown. `distance` is as the last walk left it.
    #[inline]
    pub fn shows(&self, distance: f32, row: Row) -> bool {
        Rank::new(distance, row) < self.shown_before
    }

    /// Leaves the `count` nearest in `ranks`, and returns the rank of the next. Most rows cost one comparison, since
    /// they are further than that was at the last selection.
    fn select(&mut self, columns: &Columns, count: usize) -> Rank {
        let (ranks, mut limit) = (&mut self.ranks, Rank::END);
        let select = |ranks: &mut Vec<Rank>, limit: &mut Rank| {
            if ranks.len() > count {
                *limit = *ranks.select_nth_unstable(count).1;
                ranks.truncate(count);
            }
        };
        ranks.clear();
        ranks.reserve(2 * count);
        for (number, group) in columns.groups.iter().enumerate() {
            if ranks.len() + group.len() > 2 * count {
                select(ranks, &mut limit);
            }
            let all = group.distances.iter().enumerate().map(|(index, it)| Rank::new(*it, Row::new(number, index)));
            ranks.extend(all.filter(|rank| *rank < limit));
        }
        select(ranks, &mut limit);
        limit
    }
}
