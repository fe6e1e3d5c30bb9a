//! The state that a frame works on.

use landfall_audio::Audio;
use landfall_render::{Backdrop, DrawLists, Renderer};
use landfall_stream::Streamer;
use landfall_world::view::{View, Visible};
use landfall_world::{Live, LivePoses, LiveTargets, ParticlePlan, Particles, Player, Plugins, Scripts, Sky, World};

use crate::host_link::HostLink;
use crate::input::Settings;
use crate::radar::RadarMarker;
use crate::tunnel::TunnelFade;

/// Each field is a resource of the frame's graph.
pub(crate) struct Resources {
    pub link: HostLink,
    pub streamer: Streamer,
    pub world: World,
    pub scripts: Scripts,
    pub plugins: Plugins,
    pub live: Live,
    pub targets: LiveTargets,
    pub poses: LivePoses,
    pub emitters: ParticlePlan,
    pub particles: Particles,
    pub sky: Sky,
    pub player: Player,
    pub view: View,
    pub visible: Visible,
    /// The live objects around the player.
    pub radar: Vec<RadarMarker>,
    pub audio: Audio,
    pub tunnel: TunnelFade,
    pub backdrop: Backdrop,
    pub lists: DrawLists,
    pub renderer: Renderer,
}

impl Resources {
    /// Cheap when nothing has changed.
    pub fn apply(&mut self, settings: &Settings) {
        if settings.radii != self.streamer.diagnostics().settings().radii {
            self.streamer.set_radii(settings.radii);
            self.renderer.set_radii(settings.radii);
        }
        self.renderer.resize(settings.size);
        self.renderer.set_vsync(settings.vsync);
        self.renderer.set_anti_aliasing(settings.anti_aliasing);
        self.renderer.set_shadows(settings.shadows);
        self.audio.set_volume(settings.volume);
        if let Some(time_of_day) = settings.time_of_day {
            self.sky.set_time_of_day(time_of_day);
        }
    }
}
