//! What a front end may see of the engine.

use std::time::Duration;

use glam::Vec2;
use landfall_host::Command;
use landfall_jobs::{Executor, FrameReport};
use landfall_stream::{Diagnostics, Outcome};
use landfall_world::{Camera, Hit, Live, LiveKind, LiveObject, NameTag, Player, Plugin, Ray, World};

use crate::audit::Audit;
use crate::host_link::TeleportRecord;
use crate::radar::RadarMarker;
use crate::resident::ResidentCounts;
use crate::resources::Resources;

/// Live objects farther off than this many metres are a few pixels, and a click goes past them.
const PICK_RANGE: f32 = 150.0;

/// The figures of one frame.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct FrameStats {
    /// How many frames have run, this one included.
    pub frames: u64,
    /// The time that its input gave.
    pub now: Duration,
    /// From declaring the graph to the end of its last job, less waits for the GPU.
    pub frame_time: Duration,
    /// The time in all jobs on all threads, less waits for the GPU.
    pub work: Duration,
    /// The longest chain of dependent jobs, less waits for the GPU. No number of threads makes the frame shorter.
    pub span: Duration,
    /// The time in the lanes, and in copying their uploads.
    pub stream_time: Duration,
    /// The time to hash the state and record the frame, which follows `frame_time`. An audit hashes much more.
    pub recording_time: Duration,
    /// Streaming was idle for the whole frame, and no teleport was pending.
    pub is_settled: bool,
    /// Streaming took steps after the draw lists were made, so the next frame may show more or less.
    pub(crate) has_undrawn_steps: bool,
    /// The builds and operations that were not finished at its end.
    pub backlog: usize,
    /// The instances submitted.
    pub drawn: u64,
    pub cpu_bytes: u64,
    /// The GPU memory that is in use.
    pub gpu_bytes: u64,
    /// All the GPU memory that has been made for the world: pages, whether in use or spare, tables and staging.
    pub gpu_capacity_bytes: u64,
}

/// Live objects, without the player and held items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LiveCounts {
    pub objects: u64,
    /// Posed in the last frame.
    pub animated: u64,
    pub drawn: u64,
}

/// The state that the last frame left, read-only.
#[derive(Clone, Copy)]
pub struct EngineView<'a> {
    pub(crate) resources: &'a Resources,
    pub(crate) executor: &'a Executor,
    pub(crate) last: &'a FrameStats,
    pub(crate) audit: Option<&'a Audit>,
}

/// The game.
impl<'a> EngineView<'a> {
    pub fn world(self) -> &'a World {
        &self.resources.world
    }

    pub fn player(self) -> &'a Player {
        &self.resources.player
    }

    pub fn live(self) -> &'a Live {
        &self.resources.live
    }

    pub fn camera(self) -> &'a Camera {
        self.resources.view.camera()
    }

    /// What the player has chosen to strike or to use.
    pub fn target(self) -> Option<LiveObject<'a>> {
        self.resources.live.get(self.resources.link.target()?)
    }

    /// The nearest live object of that name, in any case, that can be seen in the world.
    pub fn nearest_named(self, name: &str) -> Option<LiveObject<'a>> {
        let Resources { world, live, player, .. } = self.resources;
        let folded = |name: &str| name.trim().to_lowercase();
        let wanted = folded(name);
        live.find_nearest(&world.buckets, player.position(), f32::INFINITY, |it| folded(it.name) == wanted)
    }

    /// The names to show over the nearest heads. It casts a ray for each, so call it once a frame.
    pub fn name_tags(self) -> Vec<NameTag> {
        self.resources.live.name_tags(&self.resources.world, &self.resources.visible)
    }

    pub fn live_counts(self) -> LiveCounts {
        let Resources { live, poses, .. } = self.resources;
        LiveCounts { objects: live.standing(), animated: poses.posed(), drawn: poses.drawn() }
    }

    /// Every live object in order of id, without the player and what they hold.
    pub fn live_objects(self) -> Vec<LiveObject<'a>> {
        let live = &self.resources.live;
        let is_own = |it: &LiveObject| it.kind == LiveKind::Player || it.holder.is_some() && it.holder == live.player();
        let mut objects: Vec<_> = live.iter().filter(|object| !is_own(object)).collect();
        objects.sort_unstable_by_key(|object| object.id);
        objects
    }

    /// The 256 live objects that are nearest the player, nearest first.
    pub fn radar(self) -> &'a [RadarMarker] {
        &self.resources.radar
    }

    /// As a fraction of a day after midnight.
    pub fn time_of_day(self) -> f32 {
        self.resources.sky.time_of_day()
    }

    /// What is under a point of the picture.
    pub fn pick(self, point: Vec2) -> Option<Hit> {
        let Resources { world, live, view, .. } = self.resources;
        let camera = view.camera();
        let ray = Ray { from: camera.eye, direction: camera.direction_through(point), length: PICK_RANGE };
        world.pick(camera, point, live.bodies_along(&world.buckets, ray))
    }

    /// `None` if no such plugin was added, or it has been isolated.
    pub fn plugin<P: Plugin>(self) -> Option<&'a P> {
        self.resources.plugins.get()
    }

    /// The login and every teleport since.
    pub fn portals(self) -> &'a [TeleportRecord] {
        self.resources.link.portals()
    }

    /// Whether the world shows with no trace of the portal's tunnel.
    pub fn is_tunnel_gone(self) -> bool {
        self.resources.tunnel.is_gone()
    }

    /// What the last frame had to say to the host.
    pub fn commands(self) -> &'a [Command] {
        self.resources.link.commands()
    }
}

/// Measurements and diagnostics.
impl<'a> EngineView<'a> {
    pub fn stats(self) -> &'a FrameStats {
        self.last
    }

    /// Whether the last frame ended with no backlog and no portal pending, and drew all that streaming has done.
    pub fn has_caught_up(self) -> bool {
        self.last.backlog == 0
            && !self.last.has_undrawn_steps
            && self.portals().last().is_some_and(|last| last.teleport.outcome != Outcome::Pending)
    }

    /// What is resident.
    pub fn resident(self) -> ResidentCounts {
        ResidentCounts::take(self.resources)
    }

    /// The frame's threads besides the calling one.
    pub fn workers(self) -> usize {
        self.executor.workers()
    }

    /// The last frame's jobs.
    pub fn jobs(self) -> FrameReport<'a> {
        self.executor.last_frame()
    }

    /// The last frame's steps and lanes, and the state of every block.
    pub fn streaming(self) -> Diagnostics<'a> {
        self.resources.streamer.diagnostics()
    }

    /// The graphics adapter and its backend, in words.
    pub fn adapter_name(self) -> String {
        self.resources.renderer.device().name()
    }

    /// Whether the CPU does the drawing.
    pub fn is_software_adapter(self) -> bool {
        self.resources.renderer.device().is_software()
    }

    /// How long the last frame waited for the GPU or the display.
    pub fn gpu_wait(self) -> Duration {
        self.resources.renderer.gpu_wait()
    }

    /// The GPU's times that were read back in the last frame, if the adapter has timestamps and any were.
    pub fn gpu_times(self) -> Option<landfall_render::GpuTimes> {
        self.resources.renderer.gpu_times()
    }

    pub fn draw_counts(self) -> landfall_render::DrawCounts {
        self.resources.renderer.draw_counts()
    }

    /// Whether there is sound at present.
    pub fn sound(self) -> landfall_audio::Status {
        self.resources.audio.status()
    }

    /// A hash of every step taken and of the state after every frame. `None` unless the engine is
    /// [audited](crate::EngineBuilder::audited).
    pub fn state_hash(self) -> Option<u64> {
        self.audit.map(Audit::state_hash)
    }

    /// The rules of the streaming contract that were found broken. `None` unless the engine is audited.
    pub fn violations(self) -> Option<&'a [String]> {
        self.audit.map(Audit::violations)
    }
}
