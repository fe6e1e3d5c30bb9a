//! The frame: every job, top to bottom. Each says what it reads and writes, and the edges follow from that.
//!
//! Streaming has two possible places. While a portal is pending the camera waits for the destination, so the lanes come
//! first. At all other times they come last: they run beside `encode` and `submit`, and the picture does not wait for
//! them. What they publish or detach then shows from the next frame on.

use landfall_host::HostEvent;
use landfall_jobs::{Executor, Graph, Job, JobId, JobPanic, Lane, Resource, read, write};
use landfall_render::{GpuResidency, Overlay, Scene, Staging};
use landfall_stream::{Owners, PlayerPose, Streamer, lanes};
use landfall_world::{Live, Player, Plugins, Scripts, SkyLayer, Walk, World};

use crate::host_link::EventTargets;
use crate::input::FrameInput;
use crate::resources::Resources;
use crate::{frame_thread, radar};

/// Most blocks' scripts are out of range and cost a distance test, while a town's take some microseconds.
const BLOCKS_PER_SCRIPT_CHUNK: usize = 8;

const LANE_JOBS: [(&str, Lane); 5] = [
    ("lane_destination", lanes::DESTINATION),
    ("lane_live", lanes::LIVE),
    ("lane_retire", lanes::RETIRE),
    ("lane_near", lanes::NEAR),
    ("lane_far", lanes::FAR),
];

/// Where a frame's lanes are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StreamingOrder {
    BeforeCamera,
    AfterDrawLists,
}

impl StreamingOrder {
    pub fn of(world: &World, input: &FrameInput) -> Self {
        let begins_portal = input.host_events.iter().any(|event| matches!(event, HostEvent::Teleport(_)));
        if begins_portal || !world.buckets.is_revealed() { Self::BeforeCamera } else { Self::AfterDrawLists }
    }
}

/// Some of the jobs of a frame, as one bit for each.
#[derive(Clone, Copy, Default)]
pub(crate) struct JobSet(u128);

impl JobSet {
    fn add<'graph>(&mut self, job: Job<'_, 'graph>) -> JobId<'graph> {
        let id = job.id();
        self.0 |= 1 << id.number();
        id
    }

    pub fn contains(self, job: u32) -> bool {
        self.0 >> job & 1 == 1
    }
}

/// The jobs whose times are reported apart.
#[derive(Default)]
pub(crate) struct TimedJobs {
    pub streaming: JobSet,
    /// Those that may wait for the GPU or the display.
    pub gpu: JobSet,
    /// The copy of the draw tables. Like streaming, it may run while another thread waits for the GPU.
    pub table_copy: JobSet,
}

/// Declares frame `number` and runs it.
pub(crate) fn run(
    executor: &mut Executor,
    resources: &mut Resources,
    number: u64,
    input: &FrameInput,
    order: StreamingOrder,
    overlay: &mut dyn FnMut(Overlay<'_>),
) -> Result<TimedJobs, JobPanic> {
    let FrameInput { now, elapsed, intent, settings, .. } = *input;
    let (size, shadow_side) =
        (resources.renderer.size().max(glam::UVec2::ONE).as_vec2(), resources.renderer.shadow_side());
    let (residency, staging, encoder) = resources.renderer.split();
    let mut table_copy = frame_thread::outside(|| encoder.table_copy());
    let (mut script_time, mut walk, mut timed) = (0.0, Walk::default(), TimedJobs::default());

    executor.run(|graph| {
        let (link, streamer) = (graph.resource(&mut resources.link), graph.resource(&mut resources.streamer));
        let (world, plugins) = (graph.resource(&mut resources.world), graph.resource(&mut resources.plugins));
        let (scripts, script_time) = (graph.resource(&mut resources.scripts), graph.resource(&mut script_time));
        let (live, poses) = (graph.resource(&mut resources.live), graph.resource(&mut resources.poses));
        let (targets, walk) = (graph.resource(&mut resources.targets), graph.resource(&mut walk));
        let (emitters, particles) = (graph.resource(&mut resources.emitters), graph.resource(&mut resources.particles));
        let (player, view) = (graph.resource(&mut resources.player), graph.resource(&mut resources.view));
        let (visible, radar) = (graph.resource(&mut resources.visible), graph.resource(&mut resources.radar));
        let (sky, tunnel) = (graph.resource(&mut resources.sky), graph.resource(&mut resources.tunnel));
        let (backdrop, audio) = (graph.resource(&mut resources.backdrop), graph.resource(&mut resources.audio));
        let (residency, staging) = (graph.resource(residency), graph.resource(staging));
        let (encoder, table_copy) = (graph.resource(encoder), graph.resource(&mut table_copy));
        let streaming = Streaming { streamer, world, scripts, plugins, live, player, residency, staging };

        // What the player and the host have done.
        graph.job("input", (write(link), read(world), read(live), read(player)), move |(link, world, live, player)| {
            link.begin_frame(number, &intent, world, live, player);
        });
        let host_events = graph
            .job(
                "host_events",
                (write(link), write(streamer), write(world), write(live), write(player)),
                move |(link, streamer, world, live, player)| {
                    link.apply_events(number, input, &mut EventTargets { streamer, world, live, player });
                },
            )
            .id();

        if order == StreamingOrder::BeforeCamera {
            streaming.declare(graph, host_events, input, &mut timed.streaming);
        }
        graph.job("end_uploads", (write(staging), write(residency)), |(staging, residency)| {
            staging.end_frame(residency);
        });

        // The player. During a portal nothing moves, here or below.
        graph.job(
            "player_physics",
            (write(player), read(streamer), read(world), read(live)),
            move |(player, streamer, world, live)| match streamer.ready_for_player() {
                Some(to) if player.generation() != Some(to.generation) => player.arrive(world, to.to, to.generation),
                _ => {
                    if let Some(body) = player.order_target().and_then(|id| live.body_of(&world.buckets, id)) {
                        player.aim_order_at(body.feet, body.radius);
                    }
                    player.update(world, &live.obstacles(world, player), &intent.controls, elapsed);
                }
            },
        );
        if order == StreamingOrder::BeforeCamera {
            streaming.declare_reveal(graph);
        }
        graph.job(
            "camera",
            (write(view), write(visible), read(player), read(world)),
            move |(view, visible, player, world)| {
                let camera = player.camera(world, settings.viewpoint, settings.field_of_view, size.x / size.y);
                *view = visible.begin(world, &camera);
            },
        );

        // What does not depend on the view.
        graph.job(
            "plan_live",
            (write(live), write(walk), write(targets), write(poses), read(world), read(player)),
            move |(live, walk, targets, poses, world, player)| {
                *walk = live.begin_walk(world, player, elapsed, targets, poses);
            },
        );
        graph.for_each("find_targets", write(targets), read(live), |number, group, live| group.find(number, live));
        graph.for_each(
            "walk_creatures",
            write(live),
            (read(targets), read(walk), read(world)),
            |number, group, (targets, walk, world)| group.walk(&targets.as_ref()[number], walk, world),
        );
        graph.job("find_nearest", (write(live), read(world)), |(live, world)| live.end_walk(world));
        graph.job("radar", (write(radar), read(world), read(live), read(player)), |(radar, world, live, player)| {
            radar::collect(radar, world, live, player);
        });
        graph.job(
            "sky",
            (write(sky), write(tunnel), write(backdrop), read(world)),
            move |(sky, tunnel, backdrop, world)| {
                for event in input.host_events {
                    if let HostEvent::WorldTime(seconds) = *event {
                        sky.set_world_time(seconds);
                    }
                }
                sky.tick(world, elapsed);
                tunnel.tick(world.buckets.is_revealed(), elapsed);
                SkyLayer::ALL.into_iter().for_each(|it| sky.meshes(it).clone_into(&mut backdrop.sky[it as usize]));
                (backdrop.atmosphere, backdrop.tunnel) = (*sky.atmosphere(), tunnel.at(now));
                (backdrop.time, backdrop.far_radius, backdrop.shadow_side) = (now, settings.radii.far, shadow_side);
            },
        );
        graph.job("script_clock", (write(scripts), write(script_time), read(world)), move |(scripts, time, world)| {
            *time = scripts.begin_tick(world, elapsed);
        });

        // What is in view, and how it moves and sounds.
        graph.for_each("cell_visibility", write(visible), (read(world), read(view)), |number, group, (world, view)| {
            group.find(number, world, view);
        });
        graph.for_chunks(
            "scripts",
            write(scripts),
            BLOCKS_PER_SCRIPT_CHUNK,
            (read(world), read(visible), read(script_time)),
            |_, blocks, (world, visible, time)| {
                blocks.iter_mut().for_each(|(block, scripts)| scripts.tick(*block, world, visible, *time));
            },
        );
        graph.for_each(
            "live_objects",
            write(poses),
            (read(live), read(world), read(visible), read(player)),
            |number, group, (live, world, visible, player)| {
                group.fill(number, live, world, visible, player.shows_body(visible.view().camera()));
            },
        );
        graph.job(
            "plan_particles",
            (write(emitters), write(particles), read(scripts), read(poses)),
            |(emitters, particles, scripts, poses)| emitters.update(scripts, poses, particles),
        );
        graph.for_each(
            "particles",
            write(particles),
            (read(emitters), read(world), read(scripts), read(live)),
            |number, batch, (emitters, world, scripts, live)| {
                emitters.fill(number, batch, world, scripts, live);
            },
        );
        graph.job(
            "audio",
            (write(audio), read(world), read(view), read(scripts), read(live)),
            move |(audio, world, view, scripts, live)| {
                audio.tick(world, view.camera(), scripts.sounds().chain(live.sounds()), elapsed);
            },
        );

        // Drawing. Only `encode` and `submit` call the GPU, which belongs to the calling thread.
        let posed = (poses, particles, scripts);
        let lists = resources.lists.build(graph, Scene { catalog: residency, world, view, visible, backdrop, posed });
        let copy_tables = timed.table_copy.add(graph.for_each(
            "copy_tables",
            write(table_copy),
            lists.reads(),
            |number, share, lists| {
                frame_thread::outside(|| share.copy(number, &lists.into()));
            },
        ));
        timed.gpu.add(graph.job_on_caller(
            "encode",
            (write(encoder), write(staging), lists.reads()),
            |(encoder, staging, lists)| {
                frame_thread::outside(|| encoder.encode(staging, &lists.into(), overlay));
            },
        ));
        timed.gpu.add(graph.job_on_caller(
            "submit",
            (write(encoder), read(table_copy), lists.reads()),
            |(encoder, table_copy, lists)| frame_thread::outside(|| encoder.submit(table_copy, &lists.into())),
        ));

        if order == StreamingOrder::AfterDrawLists {
            // The lanes wait for `copy_tables`, as `submit` does. So when the calling thread is free to take a lane,
            // `submit` is ready too, and comes first.
            streaming.declare(graph, copy_tables, input, &mut timed.streaming);
            streaming.declare_reveal(graph);
        }
    })?;
    Ok(timed)
}

/// The resources that streaming uses.
#[derive(Clone, Copy)]
struct Streaming<'graph> {
    streamer: Resource<'graph, Streamer>,
    world: Resource<'graph, World>,
    scripts: Resource<'graph, Scripts>,
    plugins: Resource<'graph, Plugins>,
    live: Resource<'graph, Live>,
    player: Resource<'graph, Player>,
    residency: Resource<'graph, GpuResidency>,
    staging: Resource<'graph, Staging>,
}

impl<'graph> Streaming<'graph> {
    fn declare<'env>(
        self,
        graph: &mut Graph<'graph, 'env>,
        after: JobId<'graph>,
        input: &'env FrameInput,
        timed: &mut JobSet,
    ) {
        let Self { streamer, world, scripts, plugins, live, player, residency, staging } = self;
        graph
            .job("follow_player", (write(streamer), read(player), read(world)), move |(streamer, player, world)| {
                streamer.begin_frame(input.now, &input.completions.builds, pose(player, world));
            })
            .after(after);
        let owners = || (write(streamer), write(world), write(scripts), write(plugins), write(live), write(residency));
        for (name, lane) in LANE_JOBS {
            let job = graph.job(name, owners(), move |(streamer, world, scripts, plugins, live, gpu)| {
                streamer.run_lane(lane, &mut Owners { world, scripts, plugins, live, gpu });
            });
            timed.add(job.lane(lane));
        }
        timed.add(graph.job("lane_spare", owners(), |(streamer, world, scripts, plugins, live, gpu)| {
            streamer.run_spare(&mut Owners { world, scripts, plugins, live, gpu });
        }));

        // An upload step only reserves its place in the staging memory. The bytes are copied here, by all threads.
        timed.add(graph.job("take_uploads", (write(staging), write(residency)), |(staging, residency)| {
            staging.take_uploads(residency);
        }));
        timed.add(graph.for_each("copy_uploads", write(staging), (), |_, piece, ()| piece.copy()));
    }

    /// It follows the lanes and `player_physics`, so a portal is ready in the frame in which the player arrives.
    fn declare_reveal(self, graph: &mut Graph<'graph, '_>) {
        let Self { streamer, world, live, player, .. } = self;
        graph.job(
            "reveal",
            (write(streamer), write(world), read(live), read(player)),
            |(streamer, world, live, player)| {
                streamer.update_reveal(world, live, player.generation());
            },
        );
    }
}

fn pose(player: &Player, world: &World) -> Option<PlayerPose> {
    let (generation, position) = (player.generation()?, player.position());
    let has_no_way_out = world.has_no_way_out(position.cell);
    Some(PlayerPose { generation, position, heading: player.heading(), has_no_way_out })
}
