//! GPU residency, fences and drawing. The same renderer runs in a window, offscreen, and on wgpu's noop backend.
//!
//! A frame goes through it in this order:
//!
//! 1. [`Renderer::poll_fences`] or [`Renderer::await_fences`] says which frames the GPU has completed, and
//!    [`Renderer::reclaim`] frees the memory that they were using.
//! 2. Streaming uploads and releases, through [`landfall_world::Gpu`].
//! 3. [`DrawLists::build`] decides everything that is drawn. It makes no GPU call, so it runs on any thread.
//! 4. [`Renderer::encode`] and [`Renderer::submit`] hand the result to the GPU.

mod device;
mod fences;
mod lists;
mod passes;
mod renderer;
mod residency;
mod settings;

pub use device::{AdapterKey, Device, DeviceError};
pub use fences::FrameNumber;
pub use lists::{DrawLists, Scene, Tunnel};
pub use passes::{Overlay, Picture};
pub use renderer::Renderer;
pub use residency::Catalog;
pub use settings::{AntiAliasing, Settings};
pub use wgpu;
