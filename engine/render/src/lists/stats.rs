//! What the draw lists count on the way.

use landfall_archive::AssetKey;
use landfall_space::GfxObjId;
use landfall_world::{AssetState, GpuKey, World};

/// How many instances were drawn, and the first thing that a draw needed but found not uploaded.
#[derive(Clone, Copy, Default)]
pub(super) struct DrawStats {
    pub drawn: u64,
    pub missing: Option<GpuKey>,
}

impl DrawStats {
    /// Records that a draw needed `key`, unless it is an asset that the game's files do not have.
    #[cold]
    pub fn report_missing(&mut self, key: GpuKey, world: &World) {
        let is_absent = |id| world.assets.state(id) == Some(AssetState::Missing);
        if !matches!(key, GpuKey::Asset(id) if is_absent(id)) {
            self.missing.get_or_insert(key);
        }
    }

    /// Likewise for a mesh. The id 0 stands for nothing to draw, so it is never missing.
    pub fn report_missing_mesh(&mut self, id: GfxObjId, world: &World) {
        if id.some().is_some() {
            self.report_missing(GpuKey::Asset(AssetKey::Mesh(id).into()), world);
        }
    }
}

impl std::iter::Sum for DrawStats {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, next| Self {
            drawn: sum.drawn + next.drawn,
            missing: sum.missing.or(next.missing),
        })
    }
}
