//! The engine without a window: the state of the world, and the frame that advances and draws it.
//!
//! A frame is a function of the state before it and one [`FrameInput`]. Real time decides only two things within it:
//! which steps the real clock admits, and when a slow plugin is isolated. A [`Recording`] keeps all of that, and
//! [`Engine::replay`] repeats it.
//!
//! A front end makes an [`Engine`] with an
//! [`EngineBuilder`], gives it an input for each frame, and reads the outcome through an [`EngineView`]. A [`Driver`]
//! makes those inputs from a clock and a host:
//!
//! ```no_run
//! # use std::sync::Arc;
//! use landfall_host::{Connection, Host};
//! use landfall_jobs::ClockKind;
//! use landfall_profiles::Profile;
//! use landfall_render::{Device, Renderer};
//! use landfall_runtime::{Driver, EngineBuilder, FrameError, Intent, Settings, render_settings};
//!
//! fn log_in(source: Arc<dyn landfall_archive::Source>, host: impl Host + 'static) -> Result<(), FrameError> {
//!     let (profile, clock) = (Profile::default(), ClockKind::Virtual);
//!     let settings = Settings::new(glam::UVec2::new(1280, 720), profile.radii);
//!     let renderer = Renderer::new(Device::noop(), &render_settings(&profile, &settings));
//!     let mut engine = EngineBuilder::new(source, renderer, profile, clock).build();
//!     let mut driver = Driver::new(clock, Connection::new(host));
//!     while !engine.view().has_caught_up() {
//!         driver.frame(&mut engine, Intent::default(), settings, |_| {})?;
//!     }
//!     Ok(())
//! }
//! ```

mod audit;
mod builder;
mod driver;
mod engine;
mod frame;
mod frame_thread;
mod host_link;
mod input;
mod memory;
mod plots;
mod radar;
mod recording;
mod resident;
mod resources;
mod state_hash;
mod tunnel;
mod view;

pub use builder::{EngineBuilder, render_settings};
pub use driver::Driver;
pub use engine::{Engine, FrameError};
pub use frame_thread::is_frame_work;
pub use host_link::TeleportRecord;
pub use input::{Completions, FrameInput, Intent, Settings, TargetChange};
pub use memory::AssetSize;
pub use radar::{RADAR_RANGE, RadarMarker};
pub use recording::{
    EngineSetup, Entry, RecordedFrame, Recording, RecordingError, RecordingReader, Snapshot, is_recording,
};
pub use resident::ResidentCounts;
pub use state_hash::StatePart;
pub use view::{EngineView, FrameStats, LiveCounts};
