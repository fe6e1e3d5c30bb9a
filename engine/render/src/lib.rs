//! GPU residency, fences and drawing. The same renderer runs in a window, offscreen, and on wgpu's noop backend.
//!
//! A frame goes through it in this order:
//!
//! 1. [`Renderer::reclaim`] frees the memory of the frames that the GPU has completed, and [`Renderer::receive_pages`]
//!    takes in the pages that have been made. The caller polls or waits for both first.
//! 2. Streaming's steps change the [`GpuResidency`], through [`landfall_world::Gpu`]. They copy nothing themselves.
//! 3. [`Staging`] takes their copies as [`UploadPiece`]s, which threads share.
//! 4. The jobs of [`DrawLists::build`] decide everything that is drawn, from the [`Catalog`].
//! 5. Threads share the [`TableCopy`], which writes the result to mapped memory.
//! 6. The [`FrameEncoder`] records the GPU's commands meanwhile, and then submits them.
//!
//! Steps 2 to 5 make no call to the driver, so they run on any thread. Steps 2 and 3 may also follow step 4, and then
//! belong to the next frame.

mod device;
mod fences;
mod frame_encoder;
mod lists;
mod mapped_buffer;
mod page_maker;
mod pages;
mod passes;
mod renderer;
mod residency;
mod settings;
mod staging;

pub use device::{AdapterKey, Device, DeviceError, GpuTraits};
pub use fences::FrameNumber;
pub use frame_encoder::FrameEncoder;
pub use lists::{Backdrop, DeclaredLists, DrawLists, FinishedLists, Scene, Tunnel};
pub use passes::{DrawCounts, GPU_PASSES, GpuTimes, Overlay, Picture, TableCopy, TableShare};
pub use renderer::Renderer;
pub use residency::{Catalog, GpuResidency, PageCount};
pub use settings::{AntiAliasing, Settings};
pub use staging::{Staging, UploadPiece};
pub use wgpu;
