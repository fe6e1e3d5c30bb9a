//! Live objects: the people, creatures, doors, portals and items that a host puts in the world.
//!
//! A frame makes these calls. Threads share those with a `*` a group at a time.
//!
//! | Call | Does |
//! |---|---|
//! | [`Live::receive`] | Takes in the host's events |
//! | [`Live::begin_walk`] | Advances the time, and places the player's body |
//! | [`TargetGroup::find`]* | Looks up where holders, opponents and goals are |
//! | [`LiveGroup::walk`]* | Steers and animates every object, in view or not, and fires its hooks |
//! | [`Live::end_walk`] | Finds the nearest objects |
//! | [`PosedGroup::fill`]* | Culls, and poses what is in view |
//! | [`Live::step`] | Creates, dresses and destroys, as far as the budget goes |
//!
//! Only the host decides when an object is forgotten, since a server cannot be asked for one again. One whose landblock is
//! not loaded is parked. A resident object's block may still be hidden, so each query checks the buckets first.

mod columns;
mod events;
mod footing;
mod held;
mod lane;
mod nearest;
mod object;
mod player_body;
mod pose;
mod query;
mod queue;
mod rig;
mod scripts;
mod steering;
mod walk;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use landfall_space::{Appearance, BlockId, LiveId, ObjectEvent, Position};
use rustc_hash::FxHashMap;

use crate::scripts::SOUNDS_MAX;
use crate::{Buckets, Sound};
use columns::{Columns, Row};
use held::HeldItems;
use nearest::Nearest;
use player_body::PlayerBody;
use queue::Queue;

pub use columns::{LiveGroup, Presence};
pub use lane::LiveWork;
pub use nearest::SHOWN_MAX;
pub use object::LiveObject;
pub use pose::{LivePoses, PosedGroup};
pub use query::NameTag;
pub use walk::{LiveTargets, TargetGroup, Walk};

/// Room for all that can be shown to hold three items each. A host's further objects are refused.
const KNOWN_MAX: usize = 4 * SHOWN_MAX;
/// Several times the landblocks that a host's objects stand in at once.
const BLOCKS_EXPECTED: usize = 256;

/// How many objects stand in a landblock.
#[derive(Clone, Copy, Default, PartialEq)]
struct BlockCounts {
    resident: u32,
    parked: u32,
}

/// Every live object that the client knows of.
pub struct Live {
    columns: Columns,
    rows: FxHashMap<LiveId, Row>,
    blocks: FxHashMap<BlockId, BlockCounts>,
    held: HeldItems,
    queue: Queue,
    /// What has happened to objects that wait to be created, besides what their description holds.
    early: FxHashMap<LiveId, Vec<ObjectEvent>>,
    /// The objects whose rows are yet to be freed.
    destroyed: Vec<LiveId>,
    player: PlayerBody,
    nearest: Nearest,
    /// The sounds that the host has asked for in this frame.
    sounds: Vec<Sound>,
    /// The appearance of an object that was sent without one.
    undressed: Arc<Appearance>,
    /// Where the player is, or is going.
    focus: Position,
    sorted_around: Position,
    /// Where the last search for objects to park or restore ended.
    search_from: Row,
    /// Seconds for which the world has been running.
    now: f64,
    has_refused: bool,
}

impl Default for Live {
    fn default() -> Self {
        Self {
            columns: Columns::default(),
            rows: FxHashMap::default(),
            blocks: FxHashMap::with_capacity_and_hasher(BLOCKS_EXPECTED, Default::default()),
            held: HeldItems::default(),
            queue: Queue::default(),
            early: FxHashMap::default(),
            destroyed: Vec::new(),
            player: PlayerBody::default(),
            nearest: Nearest::default(),
            sounds: Vec::with_capacity(SOUNDS_MAX),
            undressed: Arc::default(),
            focus: Position::default(),
            sorted_around: Position::default(),
            search_from: Row(0),
            now: 0.0,
            has_refused: false,
        }
    }
}

impl Live {
    /// The sounds that began in this frame.
    pub fn sounds(&self) -> impl Iterator<Item = &Sound> {
        self.sounds.iter().chain(self.columns.groups.iter().flat_map(|group| &group.sounds))
    }

    /// Hashes the state that must be the same in every replay.
    pub fn hash_state(&self, state: &mut impl Hasher) {
        (self.queue.len(), self.destroyed.len()).hash(state);
        for group in &self.columns.groups {
            for (index, (id, spatial)) in group.ids.iter().zip(&group.spatial).enumerate() {
                let pose = group.rigs[index].animation(&group.playheads[index], self.now).map(|(.., pose)| pose);
                (id, spatial.presence, spatial.state, group.rigs[index].pins.look).hash(state);
                state.write(bytemuck::bytes_of(&spatial.position));
                state.write(bytemuck::bytes_of(&spatial.rotation));
                state.write(bytemuck::bytes_of(&pose.unwrap_or_default()));
            }
        }
        self.sounds().for_each(|sound| state.write_u32(sound.wave.0));
    }

    /// The row of an object that has not been destroyed.
    #[inline]
    fn row(&self, id: LiveId) -> Option<Row> {
        self.rows.get(&id).copied().filter(|row| self.columns.spatial(*row).presence != Presence::Destroyed)
    }

    fn is_player(&self, id: LiveId) -> bool {
        self.row(id).is_some_and(|row| self.columns.spatial(row).presence == Presence::Player)
    }

    /// The row of the object's holder, or its own if it has none. `None` while its holder is not there.
    fn carrier(&self, row: Row) -> Option<Row> {
        match self.columns.spatial(row).presence {
            Presence::Held { holder, .. } => self.row(holder),
            _ => Some(row),
        }
    }

    /// A held item is where its holder is.
    fn position_of(&self, row: Row) -> Position {
        self.columns.spatial(self.carrier(row).unwrap_or(row)).position
    }

    /// Whether time passes for the object.
    fn is_running(&self, row: Row, buckets: &Buckets) -> bool {
        self.carrier(row).is_some_and(|row| self.columns.spatial(row).is_running(buckets))
    }

    /// The only place where an object's presence or its landblock changes, so that the counts always agree with them.
    fn set_presence(&mut self, row: Row, presence: Presence) {
        let (group, index) = self.columns.at_mut(row);
        let spatial = &mut group.spatial[index];
        let before = (spatial.counted_in, spatial.presence);
        (spatial.counted_in, spatial.presence) = (spatial.position.block(), presence);
        if let Presence::Held { holder, .. } = presence {
            group.targets[index] = Some(holder);
        }
        for ((block, presence), change) in [((spatial.counted_in, presence), 1), (before, -1)] {
            if let Presence::Resident | Presence::Parked = presence {
                let counts = self.blocks.entry(block).or_default();
                let count = if presence == Presence::Resident { &mut counts.resident } else { &mut counts.parked };
                *count = count.wrapping_add_signed(change);
                if *counts == BlockCounts::default() {
                    self.blocks.remove(&block);
                }
            }
        }
    }
}

/// The operations that publishing and retiring a landblock use.
impl Live {
    pub fn parked_in(&self, block: BlockId) -> u32 {
        self.blocks.get(&block).map_or(0, |counts| counts.parked)
    }

    pub fn resident_in(&self, block: BlockId) -> u32 {
        self.blocks.get(&block).map_or(0, |counts| counts.resident)
    }

    /// Brings up to `count` parked objects back.
    pub fn restore(&mut self, block: BlockId, count: u32) {
        self.change_presence(block, count, Presence::Parked, Presence::Resident);
    }

    /// Parks up to `count` resident objects.
    pub fn park(&mut self, block: BlockId, count: u32) {
        self.change_presence(block, count, Presence::Resident, Presence::Parked);
    }

    /// It searches on from where the last call stopped, so the steps of one block pass each row once between them.
    fn change_presence(&mut self, block: BlockId, mut count: u32, from: Presence, to: Presence) {
        let (rows, first) = (self.columns.len() as u32, self.search_from.0.min(self.columns.len() as u32));
        for row in (first..rows).chain(0..first).map(Row) {
            let spatial = self.columns.spatial(row);
            if count == 0 {
                break;
            } else if (spatial.counted_in, spatial.presence) == (block, from) {
                self.set_presence(row, to);
                (count, self.search_from) = (count - 1, row);
            }
        }
    }
}

/// Lets a frame graph share the groups out among its threads.
impl AsMut<[LiveGroup]> for Live {
    fn as_mut(&mut self) -> &mut [LiveGroup] {
        &mut self.columns.groups
    }
}

/// On the level, since a host may not know heights.
fn distance_between(one: Position, other: Position) -> f32 {
    (one.relative_to(other.block()) - other.local).truncate().length()
}
