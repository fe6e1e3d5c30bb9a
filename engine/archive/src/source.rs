//! The interface between streaming and the builder: a [`Source`] turns a [`Request`] into a [`Build`].

pub use landfall_jobs::Generation;
use landfall_space::BlockId;

use crate::{Asset, AssetId, Blob, LookRequest, Near, Terrain};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BuildKind {
    /// The terrain alone.
    Far,
    /// The terrain, its objects, and the cells that the request's [`CellScope`] selects.
    Near,
    /// The same product as `Near`, for a block whose terrain was resident when it was asked for.
    Promote,
}

/// Which of a landblock's cells are built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CellScope {
    /// Those that its buildings lead to. A dungeon under the same ground cannot be seen or entered from outdoors.
    FromOutdoors,
    All,
}

/// The generation and the origin are handed back with the build, and have no effect on its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockRequest {
    pub block: BlockId,
    pub kind: BuildKind,
    pub cells: CellScope,
    pub generation: Generation,
    pub origin: BlockId,
}

impl BlockRequest {
    /// A request for a whole block, for tools that build blocks without streaming them.
    pub fn near(block: BlockId) -> Self {
        Self { block, kind: BuildKind::Near, cells: CellScope::All, generation: Generation::default(), origin: block }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Request {
    Block(BlockRequest),
    Asset(AssetId),
}

#[derive(Clone, Debug)]
pub struct Build {
    pub request: Request,
    pub product: Product,
}

#[derive(Clone, Debug)]
pub enum Product {
    /// The files have no such landblock or asset, which is not a failure.
    Absent,
    /// The two layers are separate archives, so that a demotion frees one and keeps the other.
    Landblock {
        terrain: Blob<Terrain>,
        near: Option<Blob<Near>>,
    },
    Asset(Blob<Asset>),
}

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    #[error("the build was cancelled")]
    Cancelled,
    /// Worth another attempt, such as a read that failed.
    #[error("{0}")]
    Failed(String),
    /// The files hold more than a stated limit allows. Another attempt gives the same answer.
    #[error("{0}")]
    Refused(String),
}

/// Makes builds. It is called from several background threads at once.
pub trait Source: Send + Sync {
    /// A long build calls `cancelled` between its stages, and stops if it returns true.
    fn build(&self, request: Request, cancelled: &dyn Fn() -> bool) -> Result<Build, BuildError>;

    /// Builds a look, which takes microseconds. It is absent if its model is, and from a source that has no models.
    fn dress(&self, _request: &LookRequest) -> Result<Product, BuildError> {
        Ok(Product::Absent)
    }

    /// Logs a warning that this source stored in an earlier build. A cache calls it for each build that it reuses, so
    /// that what was left out is named on every visit.
    fn repeat_warning(&self, warning: &str) {
        log::warn!("{warning}");
    }
}
