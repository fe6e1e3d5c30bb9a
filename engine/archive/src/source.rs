//! Where streaming meets the builder: a request in, a build out.

pub use landfall_jobs::Generation;
use landfall_space::BlockId;

use crate::{Asset, AssetId, Blob, Near, Terrain};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BuildKind {
    /// The terrain alone.
    Far,
    /// The terrain and everything on and under it.
    Near,
    /// The same product as `Near`, for a block whose terrain was resident when it was asked for.
    Promote,
}

/// The generation and origin only travel through a build; they never change its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockRequest {
    pub block: BlockId,
    pub kind: BuildKind,
    pub generation: Generation,
    pub origin: BlockId,
}

impl BlockRequest {
    /// For all of a block, by someone who streams no world.
    pub fn near(block: BlockId) -> Self {
        Self { block, kind: BuildKind::Near, generation: Generation::default(), origin: block }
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

impl Product {
    pub fn size_bytes(&self) -> usize {
        match self {
            Self::Absent => 0,
            Self::Landblock { terrain, near } => terrain.bytes().len() + near.as_ref().map_or(0, |n| n.bytes().len()),
            Self::Asset(asset) => asset.bytes().len(),
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    #[error("the build was cancelled")]
    Cancelled,
    /// Worth another attempt, such as a read that failed.
    #[error("{0}")]
    Failed(String),
}

/// Makes builds. It is called from several background threads at once.
pub trait Source: Send + Sync {
    /// A long build asks `cancelled` between its stages.
    fn build(&self, request: Request, cancelled: &dyn Fn() -> bool) -> Result<Build, BuildError>;
}
