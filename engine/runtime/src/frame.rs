//! The frame: every job, top to bottom. Each says what it reads and writes, and the edges follow from that.

use std::ops::Range;

use landfall_jobs::{Executor, JobPanic, Lane, read, write};
use landfall_render::{Overlay, Scene, UploadPiece};
use landfall_stream::{Owners, PlayerPose, lanes};
use landfall_world::{Player, Viewpoint};

use crate::host_link::EventTargets;
use crate::input::FrameInput;
use crate::parts::Parts;
use crate::{frame_thread, radar};

/// A block's parts are culled in a microsecond or so, and handing a chunk to another core costs about as much.
const BLOCKS_PER_CULL_CHUNK: usize = 8;

const LANE_JOBS: [(&str, Lane); 4] = [
    ("lane_destination", lanes::DESTINATION),
    ("lane_retire", lanes::RETIRE),
    ("lane_near", lanes::NEAR),
    ("lane_far", lanes::FAR),
];

/// Declares frame `number` and runs it. Returns the numbers of the jobs whose time is streaming time.
pub(crate) fn run(
    executor: &mut Executor,
    parts: &mut Parts,
    number: u64,
    input: &FrameInput,
    overlay: impl FnOnce(Overlay<'_>),
) -> Result<Range<u32>, JobPanic> {
    let FrameInput { now, elapsed, intent, settings, .. } = *input;
    let size = parts.renderer.size().max(glam::UVec2::ONE).as_vec2();
    let (far_radius, shadow_side) = (settings.radii.far, parts.renderer.shadow_side());
    let mut streaming_jobs = 0..0;

    executor.run(|graph| {
        let (link, streamer) = (graph.resource(&mut parts.link), graph.resource(&mut parts.streamer));
        let (world, plugins) = (graph.resource(&mut parts.world), graph.resource(&mut parts.plugins));
        let (scripts, live) = (graph.resource(&mut parts.scripts), graph.resource(&mut parts.live));
        let (particles, sky) = (graph.resource(&mut parts.particles), graph.resource(&mut parts.sky));
        let (player, camera) = (graph.resource(&mut parts.player), graph.resource(&mut parts.camera));
        let (visible, radar) = (graph.resource(&mut parts.visible), graph.resource(&mut parts.radar));
        let (audio, tunnel) = (graph.resource(&mut parts.audio), graph.resource(&mut parts.tunnel));
        let (residency, staging, encoder) = parts.renderer.split();
        let (residency, staging) = (graph.resource(residency), graph.resource(staging));
        let (lists, encoder) = (graph.resource(&mut parts.lists), graph.resource(encoder));

        // What the player and the host have done.
        graph.job("input", (write(link), read(world), read(live), read(player)), move |(link, world, live, player)| {
            link.begin_frame(number, &intent, world, live, player);
        });
        graph.job(
            "host_events",
            (write(link), write(streamer), write(world), write(live), write(plugins), read(player)),
            move |(link, streamer, world, live, plugins, player)| {
                link.apply_events(number, input, player, &mut EventTargets { streamer, world, live, plugins });
            },
        );

        // Streaming. The lanes only plan their uploads, and then threads share the copying.
        let follow = graph.job("follow_player", (write(streamer), read(player)), move |(streamer, player)| {
            streamer.begin_frame(now, &input.arrivals.builds, pose(player));
        });
        streaming_jobs.start = follow.id().number() + 1;
        let streaming =
            || (write(streamer), write(world), write(scripts), write(plugins), write(live), write(residency));
        for (name, lane) in LANE_JOBS {
            graph
                .job(name, streaming(), move |(streamer, world, scripts, plugins, live, gpu)| {
                    streamer.run_lane(lane, &mut Owners { world, scripts, plugins, live, gpu });
                })
                .lane(lane);
        }
        graph.job("lane_spare", streaming(), |(streamer, world, scripts, plugins, live, gpu)| {
            streamer.run_spare(&mut Owners { world, scripts, plugins, live, gpu });
        });
        graph.job("take_uploads", (write(staging), write(residency)), |(staging, residency)| {
            staging.take_uploads(residency);
            staging.end_frame(residency);
        });
        graph.for_chunks("copy_uploads", write(staging), 1, (), |_, pieces, ()| {
            pieces.iter_mut().for_each(UploadPiece::copy);
        });
        let reveal = graph.job("reveal", (write(streamer), write(world), read(live)), |(streamer, world, live)| {
            streamer.update_reveal(world, live);
        });
        streaming_jobs.end = reveal.id().number();

        // The player. Behind the tunnel nothing moves, here or below.
        graph.job(
            "player_physics",
            (write(player), read(streamer), read(world), read(live)),
            move |(player, streamer, world, live)| match streamer.ready_for_player() {
                Some(to) if player.generation() != Some(to.generation) => player.arrive(world, to.to, to.generation),
                _ => {
                    let bodies = live.bodies_near(world, player.position(), Player::BODY_RANGE);
                    player.update(world, bodies, &intent.controls, elapsed);
                }
            },
        );
        graph.job("camera", (write(camera), read(player), read(world)), move |(camera, player, world)| {
            *camera = player.camera(world, settings.viewpoint, settings.field_of_view, size.x / size.y);
        });

        // All that follows from the viewpoint, side by side.
        graph.job("cell_visibility", (write(visible), read(world), read(camera)), |(visible, world, camera)| {
            visible.find(world, camera);
        });
        graph.for_chunks("cull_buckets", write(visible), BLOCKS_PER_CULL_CHUNK, read(world), |_, blocks, world| {
            blocks.iter_mut().for_each(|block| block.cull(world));
        });
        graph.job("scripts", (write(scripts), read(world), read(visible)), move |(scripts, world, visible)| {
            scripts.tick(world, visible, elapsed);
        });
        graph.job(
            "live_objects",
            (write(live), read(world), read(visible), read(player)),
            move |(live, world, visible, player)| {
                let body = (settings.viewpoint == Viewpoint::ThirdPerson).then(|| (player.shown(), player.heading()));
                live.tick(world, visible, body, elapsed);
            },
        );
        graph.job("sky", (write(sky), write(tunnel), read(world)), move |(sky, tunnel, world)| {
            sky.tick(world, elapsed);
            tunnel.tick(world.buckets.is_revealed(), elapsed);
        });
        graph.job(
            "particles",
            (write(particles), read(world), read(visible), read(scripts), read(live)),
            |(particles, world, visible, scripts, live)| particles.gather(world, visible, scripts, live),
        );
        graph.job("radar", (write(radar), read(world), read(live), read(player)), |(radar, world, live, player)| {
            radar::sweep(radar, world, live, player);
        });
        graph.job(
            "audio",
            (write(audio), read(world), read(camera), read(scripts), read(live)),
            move |(audio, world, camera, scripts, live)| {
                audio.tick(world, camera, scripts.sounds().iter().chain(live.sounds()), elapsed);
            },
        );

        // Drawing. The caller has nothing else to do by now, and would only fall asleep waiting for the lists.
        graph.job_on_caller(
            "draw_lists",
            (
                write(lists),
                read(residency),
                read(world),
                read(visible),
                read(scripts),
                read(live),
                read(particles),
                read(sky),
                read(tunnel),
            ),
            move |(lists, residency, world, visible, scripts, live, particles, sky, tunnel)| {
                let figures = &[scripts.meshes(), live.meshes(), particles.meshes()];
                let (atmosphere, sky, tunnel) = (sky.atmosphere(), sky.meshes(), tunnel.at(now));
                lists.build(
                    residency.catalog(),
                    &Scene { world, visible, figures, sky, atmosphere, far_radius, time: now, tunnel, shadow_side },
                );
            },
        );
        graph.job_on_caller("encode", (write(encoder), write(staging), read(lists)), |(encoder, staging, lists)| {
            frame_thread::outside(|| encoder.encode(staging, lists, overlay));
        });
        graph.job_on_caller("submit", write(encoder), |encoder| frame_thread::outside(|| encoder.submit()));
    })?;
    Ok(streaming_jobs)
}

fn pose(player: &Player) -> Option<PlayerPose> {
    Some(PlayerPose { generation: player.generation()?, position: player.position(), heading: player.heading() })
}
