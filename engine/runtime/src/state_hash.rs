//! Hashes of the state that a frame leaves, part by part. They are the same on every platform.

use std::fmt;
use std::hash::{Hash, Hasher};

use landfall_world::PosedLists;
use xxhash_rust::xxh3::Xxh3Default;

use crate::resident;
use crate::resources::Resources;

/// Outside an audit, one of the large parts is hashed in every so many frames. That keeps recording cheap.
const FRAMES_PER_LARGE_PART: u64 = 16;

/// In the order of [`StatePart::ALL`].
pub(crate) type PartHashes = [Option<u64>; StatePart::ALL.len()];

/// In the order in which they follow from one another, so that the first to differ is nearest the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatePart {
    Steps,
    Player,
    Blocks,
    Scripts,
    LiveObjects,
    Poses,
    Particles,
    Drawn,
}

impl StatePart {
    pub const ALL: [Self; 8] = [
        Self::Steps,
        Self::Player,
        Self::Blocks,
        Self::Scripts,
        Self::LiveObjects,
        Self::Poses,
        Self::Particles,
        Self::Drawn,
    ];
    /// The first so many of [`Self::ALL`] are small. The others grow with the world.
    const SMALL: usize = 2;

    /// Whether a recording hashes it in that frame when nothing else has.
    pub(crate) fn is_sampled_in(self, frame: u64) -> bool {
        let large = Self::SMALL + (frame / FRAMES_PER_LARGE_PART) as usize % (Self::ALL.len() - Self::SMALL);
        (self as usize) < Self::SMALL || (frame.is_multiple_of(FRAMES_PER_LARGE_PART) && self as usize == large)
    }

    pub(crate) fn hash(self, resources: &Resources) -> u64 {
        let mut hasher = Xxh3Default::new();
        let state = &mut hasher;
        match self {
            Self::Steps => {
                for record in resources.streamer.diagnostics().steps() {
                    let step = record.step;
                    state.write(record.lane.name().as_bytes());
                    state.write(step.kind.name().as_bytes());
                    write_words(state, [step.subject, step.cursor, step.units, record.failed.into()]);
                }
            }
            Self::Player => {
                let (position, heading) = (resources.player.position(), resources.player.heading());
                let [x, y, z] = position.local.to_array().map(f32::to_bits);
                write_words(state, [position.cell.0, x, y, z, heading.degrees().to_bits()]);
            }
            Self::Blocks => {
                (resources.world.buckets.is_revealed(), resident::bytes(resources)).hash(state);
                resources.world.buckets.iter().for_each(|bucket| (bucket.block, bucket.tier()).hash(state));
            }
            Self::Scripts => {
                resources.scripts.hash_state(state);
                write_posed(state, &resources.scripts);
            }
            Self::LiveObjects => resources.live.hash_state(state),
            Self::Poses => write_posed(state, &resources.poses),
            Self::Particles => write_posed(state, &resources.particles),
            Self::Drawn => resources.lists.finished().hash_state(state),
        }
        hasher.finish()
    }
}

impl fmt::Display for StatePart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Steps => "streaming's steps",
            Self::Player => "the player's place",
            Self::Blocks => "the resident landblocks and their memory",
            Self::Scripts => "the scenery's scripts",
            Self::LiveObjects => "the live objects",
            Self::Poses => "the live objects' poses",
            Self::Particles => "the particles",
            Self::Drawn => "what is drawn",
        })
    }
}

fn write_words<const COUNT: usize>(state: &mut impl Hasher, words: [u32; COUNT]) {
    state.write(words.map(u32::to_le_bytes).as_flattened());
}

fn write_posed(state: &mut impl Hasher, lists: &impl PosedLists) {
    for posed in (0..lists.list_count()).flat_map(|number| lists.list(number)) {
        write_words(state, posed.transform.to_cols_array().map(f32::to_bits));
        write_words(state, [posed.mesh.0, posed.cell.0, posed.opacity.to_bits(), posed.luminosity.to_bits()]);
    }
    for object in (0..lists.list_count()).flat_map(|number| lists.objects(number)) {
        let ([x, y, z], [i, j, k, w], pose) = (object.origin.to_array(), object.rotation.to_array(), object.pose);
        write_words(state, [x, y, z, i, j, k, w, object.scale, object.opacity, pose.blend].map(f32::to_bits));
        write_words(state, [object.cell.0, object.look.record(), object.frames.record(), pose.from, pose.to]);
    }
}
