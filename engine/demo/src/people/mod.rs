//! The human, and the skeleton and movements that creatures share with it.

mod dyes;
mod figure;
mod headwear;
mod moves;
mod skeleton;
mod table;

pub use figure::{HEAD_CENTRE, HEAD_RADII, Outfit, body_parts, with_simpler_level};
pub use moves::REST;
pub use skeleton::{Build, Posture};
pub use table::{Repertoire, motion_table};

use landfall_space::{ScriptTableId, SoundTableId};

use crate::kit::{Assembly, Library, Part};
use dyes::Fabrics;

/// The world's description names the human's palettes, textures and garments. Their ids count from this number, whatever
/// was made before them.
const FIRST_NAMED: u32 = 0x101;

/// What a character sounds like, and what is seen when it is hit.
#[derive(Clone, Copy)]
pub struct Voice {
    pub sounds: SoundTableId,
    pub scripts: ScriptTableId,
}

/// Gives parts in the skeleton's order their motions, two hands that hold, and a shape that collides.
pub fn biped(library: &mut Library, parts: &[Part], build: Build, repertoire: Repertoire, voice: Voice) -> Assembly {
    let motion_table = motion_table(library, repertoire, build.stature, &|posture| build.pose(posture));
    Assembly::of(parts)
        .posed(build.pose(moves::REST))
        .tables(motion_table, voice.sounds, voice.scripts)
        .hands(skeleton::RIGHT_HAND, skeleton::LEFT_HAND)
        .sphere(0.475 * build.stature, 0.48 * build.stature)
        .sphere(1.35 * build.stature, 0.48 * build.stature)
}

/// Stores the human, and everything that it can wear.
pub fn store(library: &mut Library, voice: Voice) {
    [0x01, 0x04, 0x05].into_iter().for_each(|range| library.skip_to(range, FIRST_NAMED));
    dyes::store_palettes(library);
    let fabrics = Fabrics::new(library);
    let [short_hair, ..] =
        headwear::STYLES.map(|style| with_simpler_level(library, |sides| style.mesh(&fabrics, sides)));
    for garment in figure::GARMENTS {
        with_simpler_level(library, |sides| garment(&fabrics, sides));
    }
    let parts = body_parts(library, &fabrics.outfit, Build::HUMAN, short_hair);
    biped(library, &parts, Build::HUMAN, Repertoire::Person, voice).store(library);
}
