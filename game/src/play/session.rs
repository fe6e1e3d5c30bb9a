//! The engine on one device and in one world, and the status that is read from it for the interface.

use super::{
    game::Game,
    performance_monitor::PerformanceMonitor,
    status::{GameStatus, Location, NameLabel},
    targeting::Targeting,
    text::short_name,
    ui::EguiBackend,
    window::MainWindow,
};
use crate::{
    heap,
    recording::{HitchLength, Note},
    settings::Settings,
    slowdowns,
};
use glam::UVec2;
use landfall_audio::Audio;
use landfall_jobs::{ClockKind, real_time};
use landfall_measure::HITCH;
use landfall_render::{AntiAliasing, Device, Renderer};
use landfall_runtime::{self as runtime, Driver, Engine, EngineBuilder, EngineView, FrameError, Intent};
use landfall_space::{Place, Position, Radii};
use landfall_stream::Outcome;
use landfall_world::{Nearby, NearbyObject, Viewpoint};
use std::time::Duration;

pub struct EngineSession {
    pub engine: Engine,
    pub egui: EguiBackend,
    pub status: GameStatus,
    pub targeting: Targeting,
    pub monitor: PerformanceMonitor,
    device: wgpu::Device,
    /// Whether this engine has revealed a world yet. At the first reveal the client restores the camera's saved pitch.
    pub has_arrived: bool,
    /// The world's default login place, which is the way back if the first portal fails.
    default_login: Place,
}

impl EngineSession {
    pub fn start(device: Device, window: &MainWindow, game: &Game, settings: &Settings) -> Self {
        let &Game { ref files, profile, workers, view, .. } = game;
        let (egui, adapter) = (EguiBackend::new(window.raw(), &device), device.name());
        log::info!("Drawing with {adapter}.");
        let raw_device = device.raw().clone();
        let first_settings = engine_settings(settings, window.size(), profile.radii);
        let renderer = Renderer::new(device, &runtime::render_settings(&profile, &first_settings));
        let builder = EngineBuilder::new(files.source(&profile), renderer, profile, ClockKind::Real)
            .workers(workers)
            .audio(Audio::open())
            .record(game.recording.as_ref().map(|session| &session.recording))
            .plugin(Nearby::naming(files.data().model_names().clone()));
        let engine = heap::build_engine(slowdowns::plant(&game.slow, builder), profile.radii);
        let location = Location::InPortal { to: view.place, is_slow: false };
        let status = GameStatus {
            location,
            way_back: None,
            markers: Vec::new(),
            target: None,
            floor_plan: None,
            radii: profile.radii,
            hour: 0.0,
            adapter,
            sound: engine.view().sound(),
        };
        Self {
            engine,
            egui,
            status,
            monitor: PerformanceMonitor::default(),
            device: raw_device,
            targeting: Targeting::new(files.data().model_names().clone()),
            has_arrived: false,
            default_login: files.data().login(),
        }
    }

    /// Runs the engine for a frame, and says whether that frame was shown. `began` is when the client started
    /// on this frame, with the interface.
    pub fn frame(
        &mut self,
        driver: &mut Driver,
        intent: Intent,
        settings: runtime::Settings,
        began: Duration,
        interval: Duration,
    ) -> Result<bool, FrameError> {
        let (mut is_shown, handed_over) = (false, real_time());
        driver.frame(&mut self.engine, self.targeting.add_to(intent), settings, |overlay| {
            is_shown = true;
            self.egui.paint(overlay);
        })?;
        self.status.radii = settings.radii;
        let (spans, ended) = (self.engine.view().jobs().spans(), real_time());
        self.monitor.flight.note("interface", began..handed_over);
        self.monitor
            .flight
            .note("fences", handed_over..spans.iter().map(|span| span.start).min().unwrap_or(handed_over));
        self.monitor.flight.note("recording", ended - self.engine.view().stats().recording_time..ended);
        self.monitor.record(interval, self.engine.view());
        self.update_status();
        Ok(is_shown)
    }

    /// Marks the frame that `began` then in the recording, if it was a hitch. Returns its length if it is also time to
    /// save one.
    pub fn mark_hitch(&mut self, began: Duration) -> Option<Duration> {
        let (engine, now) = (self.engine.view(), real_time());
        // A software adapter is slow in every frame, so the wait for it is no hitch.
        let software_drawing = if engine.is_software_adapter() { engine.gpu_wait() } else { Duration::ZERO };
        let length = now.saturating_sub(began + software_drawing);
        if length < HITCH {
            return None;
        }
        Note::Hitch(HitchLength::new(length, engine.gpu_wait() - software_drawing)).add_to(&mut self.engine);
        // An engine's first frames are always long. Saving one would replace the last session's hitch with nothing.
        self.has_arrived.then(|| self.monitor.flight.hitch(now - length..now))?
    }

    /// The names over the heads that the last frame showed. Finding them casts rays.
    pub fn names(&self) -> Vec<NameLabel> {
        let camera = self.engine.view().camera();
        let labels = self.engine.view().name_tags().into_iter().filter_map(|tag| {
            let head = Position { local: tag.head, ..camera.eye };
            let (name, on_screen) = (short_name(&tag.name), camera.on_screen(head)?);
            Some(NameLabel { id: tag.id, kind: tag.kind, name, head, on_screen, distance: tag.distance })
        });
        labels.collect()
    }

    /// Makes the next frame fail as it does when a driver loses the device.
    pub fn destroy_device(&self) {
        self.device.destroy();
    }

    pub fn close(self) {
        for leak in self.engine.close() {
            log::warn!("still held after closing: {leak}");
        }
    }

    fn update_status(&mut self) {
        let (engine, status) = (self.engine.view(), &mut self.status);
        let Some(portal) = engine.portals().last() else { return };
        let (here, to) = (engine.player().position(), portal.teleport.to);
        let location = match &portal.teleport.outcome {
            Outcome::Revealed => Location::At(Place::new(here, engine.player().heading())),
            Outcome::Failed(missing) => Location::PortalFailed { to, missing: missing.to_string() },
            Outcome::Pending | Outcome::Superseded => Location::InPortal { to, is_slow: portal.teleport.wait_cue },
        };
        match (&status.location, &location) {
            (Location::InPortal { .. }, Location::At(place)) => log::info!("Arrived at {place}"),
            (_, Location::PortalFailed { missing, .. }) if status.location != location => {
                log::warn!("the portal failed: {missing}");
            }
            _ => {}
        }
        status.location = location;
        status.way_back = portal.from.or(Some(self.default_login).filter(|&login| login != to));
        engine.radar().clone_into(&mut status.markers);
        status.hour = f64::from(engine.time_of_day()) * 24.0;
        status.sound = engine.sound();
        status.target = self.targeting.update(engine);
    }
}

/// Asks the [`Nearby`] plugin for the `count` nearest objects that match `query`.
pub fn search(engine: EngineView, query: &str, count: usize) -> Vec<NearbyObject> {
    let from = engine.player().position();
    let search = |nearby: &Nearby| nearby.search(query, from, &engine.world().buckets, engine.live(), count);
    engine.plugin().map(search).unwrap_or_default()
}

/// Those of the player's settings that the engine needs.
pub fn engine_settings(settings: &Settings, size: UVec2, radii: Radii) -> runtime::Settings {
    let Settings { graphics, world, interface, .. } = settings;
    let mut chosen = runtime::Settings::new(size, radii);
    let distance = interface.camera_distance as f32;
    chosen.viewpoint =
        if interface.third_person { Viewpoint::ThirdPerson { distance } } else { Viewpoint::FirstPerson };
    chosen.field_of_view = (graphics.field_of_view as f32).to_radians();
    chosen.shadows = graphics.shadows;
    chosen.anti_aliasing = if graphics.anti_aliasing { AntiAliasing::Multisample } else { AntiAliasing::Off };
    chosen.vsync = graphics.vsync;
    chosen.volume = world.volume as f32;
    chosen.time_of_day = world.hour.map(|hour| hour as f32 / 24.0);
    chosen
}
