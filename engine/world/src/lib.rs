//! The resident world: buckets, collision, cells, lights, scripts, live objects and plugins.
//!
//! Each kind of state has an [`Owner`], which takes a landblock's share of it in steps and gives it back in steps.
//! Holding is not showing: every query starts at the [`Buckets`], which list only what is whole and current. So a
//! block leaves the world at once, however many frames its owners take to let go.

mod assets;
mod block_map;
mod buckets;
mod camera;
mod collision;
mod figure;
mod gpu;
mod lanes;
mod live;
mod owner;
mod particles;
mod player;
mod plugins;
mod scripts;
#[cfg(test)]
mod set;
mod sky;
#[doc(hidden)]
pub mod stage;
pub mod view;
mod world;

pub use assets::{AssetState, Assets};
pub use block_map::BlockMap;
pub use buckets::{Bucket, Buckets, Tier};
pub use camera::Camera;
pub use collision::{Body, Collision, Hit, Ray, Target};
pub use figure::PosedMesh;
pub use gpu::{Gpu, GpuKey, GpuUsage, Upload, UploadStep};
pub use live::{Health, Live, LiveEvent, LiveId, LiveKind, LiveObject, Residency, Spawn};
pub use owner::{BlockRefs, Owner};
pub use particles::Particles;
pub use player::{Aim, Controls, Gait, Player, Viewpoint};
pub use plugins::{Isolation, Nearby, NearbyObject, Plugin, PluginReport, Plugins, Snapshot, Subject};
pub use scripts::{Scripts, Sound};
pub use sky::{Atmosphere, Sky};
pub use world::World;
