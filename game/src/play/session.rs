//! The engine on one device and in one world, and the snapshots that are taken of it.

use super::{
    desktop::Desktop,
    recorder::Recorder,
    status::{Status, Target, Whereabouts},
    ui::Bridge,
};
use crate::{
    engine::{self, Engine, EngineOptions, Input, Parts},
    files::Files,
    host::LocalHost,
    settings::Settings,
};
use glam::{UVec2, Vec2};
use landfall_audio::Audio;
use landfall_jobs::{ClockKind, real_time};
use landfall_profiles::{Profile, Radii};
use landfall_render::{AntiAliasing, Device, DeviceError, Renderer};
use landfall_space::{Place, Position};
use landfall_stream::{Mode, Outcome};
use landfall_world::{Find, LiveId, Nearby, Target as Hit};
use std::time::Duration;

/// Creatures farther off than this are a few pixels, and a click goes past them.
const PICK_RANGE: f32 = 150.0;

pub struct Session {
    pub engine: Engine,
    pub bridge: Bridge,
    pub status: Status,
    pub recorder: Recorder,
    /// What was clicked on, if it is nothing that the engine would strike.
    picked: Option<(String, Position)>,
    /// The way back from a login that fails.
    home: Place,
}

impl Session {
    pub fn start(
        desktop: &Desktop,
        files: &Files,
        profile: Profile,
        workers: Option<usize>,
        settings: &Settings,
        at: Place,
    ) -> Result<Self, DeviceError> {
        let device = Device::for_window(desktop.window().clone())?;
        let (bridge, adapter) = (Bridge::new(desktop.window(), &device), device.name());
        log::info!("Drawing with {adapter}.");
        let mut render = engine::render_settings(&profile, desktop.size());
        render.anti_aliasing = anti_aliasing(settings);
        let mut engine = Engine::new(EngineOptions {
            source: files.source(&profile),
            renderer: Renderer::new(device, &render),
            host: Box::new(LocalHost::new(files.atlas(), Some(at))),
            profile,
            workers,
            clock: ClockKind::Real,
            mode: Mode::Budgeted,
            faults: None,
            slow: Vec::new(),
            audit: false,
        });
        engine.parts.audio = Audio::open();
        let sound = engine.parts.audio.status().to_string();
        log::info!("{sound}");
        let whereabouts = Whereabouts::InPortal { to: at, is_slow: false };
        let status = Status {
            whereabouts,
            way_back: None,
            blips: Vec::new(),
            target: None,
            radii: profile.radii,
            hour: 0.0,
            adapter,
            sound,
        };
        Ok(Self { engine, bridge, status, recorder: Recorder::default(), picked: None, home: files.atlas().login() })
    }

    /// Cheap when nothing has changed.
    pub fn apply(&mut self, settings: &Settings, size: UVec2) {
        let Parts { renderer, audio, sky, .. } = &mut self.engine.parts;
        renderer.resize(size);
        renderer.set_vsync(settings.graphics.vsync);
        renderer.set_anti_aliasing(anti_aliasing(settings));
        renderer.set_shadows(settings.graphics.shadows);
        audio.set_volume(settings.world.volume as f32);
        if let Some(hour) = settings.world.hour {
            sky.set_time_of_day(hour as f32 / 24.0);
        }
        self.bridge.context().set_zoom_factor(settings.interface.scale as f32);
    }

    pub fn set_radii(&mut self, radii: Radii) {
        self.engine.set_radii(radii);
        self.status.radii = radii;
    }

    /// Runs the engine for a frame, and says whether that frame was shown. The client's own frame `began` earlier.
    pub fn frame(&mut self, input: &Input, began: Duration, interval: Duration) -> anyhow::Result<bool> {
        let (mut is_shown, handed_over) = (false, real_time());
        let stats = self.engine.frame_with(input, |overlay| {
            is_shown = true;
            self.bridge.paint(overlay);
        })?;
        let spans = self.engine.jobs().spans();
        self.recorder.note("interface", began..handed_over);
        self.recorder.note("fences", handed_over..spans.iter().map(|span| span.start).min().unwrap_or(handed_over));
        self.recorder.record(interval, stats.frame_time, spans, self.engine.streaming());
        self.take_snapshot();
        Ok(is_shown)
    }

    /// The length of the frame that `began` then, if it was a hitch and it is time for another trace of one.
    pub fn hitch(&mut self, began: Duration) -> Option<Duration> {
        let renderer = &self.engine.parts.renderer;
        // Drawing in software takes that long in every frame.
        let excused = if renderer.device().is_software() { renderer.gpu_wait() } else { Duration::ZERO };
        self.recorder.hitch(began + excused..real_time())
    }

    /// Targets what is under a point of the screen, or nothing if that is the ground or the sky.
    pub fn pick(&mut self, point: Vec2) {
        let Parts { world, live, camera, link, .. } = &mut self.engine.parts;
        let bodies = live.bodies_near(world, camera.eye, PICK_RANGE);
        let hit = world.pick(camera, point, bodies);
        (link.target, self.picked) = match hit.map(|hit| (hit.target, hit.at)) {
            Some((Hit::Body(id), _)) => (Some(LiveId(id)), None),
            Some((Hit::Object { block, row }, at)) => {
                let object = world.buckets.get(block).and_then(|bucket| bucket.near?.objects.get(row as usize));
                (None, object.map(|object| (format!("Model {}", object.model), at)))
            }
            _ => (None, None),
        };
    }

    pub fn close(self) {
        for leak in self.engine.close() {
            log::warn!("still held after closing: {leak}");
        }
    }

    fn take_snapshot(&mut self) {
        let (Parts { player, live, link, radar, sky, .. }, status) = (&self.engine.parts, &mut self.status);
        let Some(portal) = self.engine.portals().last() else { return };
        let (here, to) = (player.position(), portal.passage.to);
        let whereabouts = match &portal.passage.outcome {
            Outcome::Revealed => Whereabouts::At(Place::new(here, player.heading())),
            Outcome::Failed(missing) => Whereabouts::Stranded { to, missing: missing.to_string() },
            Outcome::Pending | Outcome::Superseded => Whereabouts::InPortal { to, is_slow: portal.passage.wait_cue },
        };
        match (&status.whereabouts, &whereabouts) {
            (Whereabouts::InPortal { .. }, Whereabouts::At(place)) => log::info!("Arrived at {place}"),
            (_, Whereabouts::Stranded { missing, .. }) if status.whereabouts != whereabouts => {
                log::warn!("the portal failed: {missing}");
            }
            (_, Whereabouts::InPortal { .. }) => self.picked = None,
            _ => {}
        }
        status.whereabouts = whereabouts;
        status.way_back = portal.from.or(Some(self.home).filter(|&home| home != to));
        status.blips.clone_from(radar);
        status.hour = f64::from(sky.time_of_day()) * 24.0;

        let distance = |to: Position| to.relative_to(here.block()).distance(here.local);
        let creature = link.target.and_then(|id| live.get(id)).map(|object| Target {
            id: Some(object.id),
            name: object.name.to_string(),
            distance: distance(object.position),
            health: Some(object.health.left as f32 / object.health.full.max(1) as f32),
        });
        self.picked.take_if(|_| creature.is_some());
        let still = |(name, at): &(String, Position)| Target {
            id: None,
            name: name.clone(),
            distance: distance(*at),
            health: None,
        };
        status.target = creature.or_else(|| self.picked.as_ref().map(still));
    }
}

/// Asks the shipped plugin what is around the player.
pub fn search(parts: &Parts, query: &str, count: usize) -> Vec<Find> {
    let search =
        |nearby: &Nearby| nearby.search(query, parts.player.position(), &parts.world.buckets, &parts.live, count);
    parts.plugins.get().map(search).unwrap_or_default()
}

fn anti_aliasing(settings: &Settings) -> AntiAliasing {
    if settings.graphics.anti_aliasing { AntiAliasing::Multisample } else { AntiAliasing::Off }
}
