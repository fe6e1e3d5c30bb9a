//! The resident world: buckets, collision, cells, lights, scripts, live objects and plugins.
//!
//! Each kind of state has an [`Owner`], which acquires and releases a landblock's part of it in steps. An owner may
//! hold data of a block that is not in the world: every query starts at the [`Buckets`], which list only the complete
//! blocks of the current generation. So a block leaves the world at once, however many frames its owners take to
//! release it.

mod asset_map;
mod assets;
mod batches;
mod block_map;
mod buckets;
mod camera;
mod collision;
mod collision_data;
#[cfg(test)]
mod fixtures;
mod gpu;
mod live;
mod look_ids;
pub mod motion;
mod nearby;
mod objects;
mod owner;
mod particles;
mod player;
mod plugins;
mod posed_mesh;
mod prefetch;
mod scripts;
mod simd;
mod sky;
#[doc(hidden)]
pub mod test_world;
pub mod view;
mod world;

pub use asset_map::AssetMap;
pub use assets::{AssetState, Assets};
pub use batches::{Batches, Segments, make_room};
pub use block_map::BlockMap;
pub use buckets::{Bucket, Buckets, Tier};
pub use camera::Camera;
pub use collision::{Body, Hit, Obstacles, Ray, SolidPart, Target};
pub use collision_data::Collision;
pub use gpu::{CopyTime, Gpu, GpuKey, GpuUsage, Upload, UploadStep};
pub use landfall_space::{LiveId, LiveKind};
pub use live::{
    Live, LiveGroup, LiveObject, LivePoses, LiveTargets, LiveWork, NameTag, PosedGroup, Presence, SHOWN_MAX,
    TargetGroup, Walk,
};
pub use nearby::{Nearby, NearbyKind, NearbyObject};
pub use owner::{BlockRefs, Owner};
pub use particles::{ParticleBatch, ParticlePlan, Particles};
pub use player::{Aim, BodyMotion, Controls, Gait, Jump, Player, Viewpoint};
pub use plugins::{Isolation, Plugin, Plugins, Snapshot, Subject};
pub use posed_mesh::{PartRange, PosedLists, PosedMesh, PosedObject};
pub use prefetch::{clear_to_refill, prefetch, prefetch_to_write};
pub use scripts::{BlockScripts, Scripts, Sound};
pub use sky::{Atmosphere, Sky, SkyLayer};
pub use world::World;
