//! All that reaches a frame from outside.

use std::time::Duration;

use glam::UVec2;
use landfall_host::HostEvent;
use landfall_render::{AntiAliasing, FrameNumber, PageCount};
use landfall_space::{LiveId, Radii};
use landfall_stream::BuildId;
use landfall_world::{Controls, Viewpoint};
use serde::{Deserialize, Serialize};

/// The one input of a frame.
pub struct FrameInput<'a> {
    /// The frame's time, on a clock that never goes back.
    pub now: Duration,
    /// The time since the frame before.
    pub elapsed: Duration,
    pub intent: Intent,
    pub settings: Settings,
    /// What the host has said since the frame before.
    pub host_events: &'a [HostEvent],
    pub completions: Completions,
}

/// What the player does in one frame.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Intent {
    pub controls: Controls,
    pub target: TargetChange,
    /// Strikes the target, having chosen the nearest creature if there is none.
    pub attack: bool,
    /// Opens, enters or talks to the target, or else the nearest thing within reach.
    pub use_target: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TargetChange {
    #[default]
    Keep,
    Select(LiveId),
    Clear,
}

/// What the player has chosen. Any of it may differ from one frame to the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// Of the picture, in pixels. With no area nothing is drawn, but the world goes on.
    pub size: UVec2,
    pub radii: Radii,
    pub viewpoint: Viewpoint,
    /// Vertical, in radians.
    pub field_of_view: f32,
    pub shadows: bool,
    /// A change makes new pipelines, which takes longer than a frame.
    pub anti_aliasing: AntiAliasing,
    pub vsync: bool,
    /// From 0, which is silence, to 1.
    pub volume: f32,
    /// Holds the sky at this fraction of a day after midnight. With `None`, time passes.
    pub time_of_day: Option<f32>,
}

impl Settings {
    pub fn new(size: UVec2, radii: Radii) -> Self {
        Self {
            size,
            radii,
            viewpoint: Viewpoint::default(),
            field_of_view: 60_f32.to_radians(),
            shadows: true,
            anti_aliasing: AntiAliasing::Off,
            vsync: true,
            volume: 1.0,
            time_of_day: None,
        }
    }
}

/// What the GPU and the builders had finished when the frame began. The frame never asks them itself, so their timing
/// reaches it only through this.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Completions {
    /// The latest frame that the GPU has completed.
    pub gpu_frame: FrameNumber,
    /// How many pages of GPU memory have been made in the background.
    pub gpu_pages: PageCount,
    /// The builds that have finished since the frame before.
    pub builds: Vec<BuildId>,
}
