//! What a tick of the live objects leaves for the rest of the frame.

use landfall_space::{BlockId, LiveId};

use crate::live_id_map::OBJECTS_MAX;
use crate::posed_mesh::PosedMeshes;
use crate::scripts::{SOUNDS_MAX, Sound};

/// Room for 240 human models, of 34 parts each, in view at once.
const MESHES_MAX: usize = 1 << 13;

pub(super) struct TickOutput {
    /// Seconds for which the world has been running.
    pub now: f64,
    pub meshes: PosedMeshes,
    pub sounds: Vec<Sound>,
    pub emitting: Vec<LiveId>,
    pub ticked: Vec<BlockId>,
}

impl Default for TickOutput {
    fn default() -> Self {
        Self {
            now: 0.0,
            meshes: PosedMeshes::new(MESHES_MAX),
            sounds: Vec::with_capacity(SOUNDS_MAX),
            emitting: Vec::with_capacity(OBJECTS_MAX),
            ticked: Vec::with_capacity(OBJECTS_MAX),
        }
    }
}
