//! How a teleport stops the old world and reveals the new one.

use std::time::Duration;

use landfall_archive::{AssetKey, Request, Source};
use landfall_jobs::ClockKind;
use landfall_space::ObjectEvent;
use landfall_space::{CellId, Place};
use landfall_stream::{BuildFault, Missing, Outcome, Readiness, WAIT_MESSAGE_DELAY, kinds, lanes};
use landfall_world::LiveKind;
use landfall_world::test_world::visible_terrain;

use crate::builds::is_for;
use crate::client::*;

#[test]
fn the_old_world_stops_in_the_frame_of_the_teleport_and_before_any_step() {
    let mut client = Client::at(TOWN, 1, 2);
    client.spawn(1, LiveKind::Creature, MODEL, TOWN);
    client.settle();
    let in_use = |client: &Client| {
        let radar = client.live.present(&client.world.buckets).count();
        let terrain = visible_terrain(&client.visible, &client.world);
        [terrain.len(), client.scripts.ticked().count(), client.live.nearest(&client.world.buckets).count(), radar]
    };
    assert!(in_use(&client).iter().all(|count| *count > 0), "{:?}", in_use(&client));
    let held = client.totals();
    client.go_step_by_step();
    client.teleport(middle_of(SEA));
    assert_eq!(client.world.buckets.iter().count(), 0);
    client.tick();
    assert_eq!((in_use(&client), client.totals()), ([0; 4], held));
}

#[test]
fn a_teleport_to_where_one_stands_or_into_a_resident_block_keeps_nothing_and_completes() {
    let mut client = Client::at(TOWN, 1, 1);
    for to in [TOWN, block(0xA8B4)] {
        client.clear_trace();
        client.visit(middle_of(to));
        assert_eq!(
            [client.requests().len(), client.trace.iter().filter(|call| call.kind == &kinds::DETACH).count()],
            [9, 9]
        );
    }
}

#[test]
fn each_of_the_four_conditions_holds_the_reveal_back() {
    let mask = *Client::at(SEA, 0, 0).world.assets.region().unwrap().masks.last().unwrap();
    let all_but_textures = Readiness::all() - Readiness::TEXTURES;
    type IsLate = Box<dyn Fn(Request) -> bool + Send>;
    let cases: [(IsLate, _); 4] = [
        (Box::new(|request| is_for(request, SEA)), Readiness::TEXTURES),
        (Box::new(|request| is_for(request, SEA.offset(2, -2).unwrap())), Readiness::all() - Readiness::SCENE),
        (Box::new(move |request| request == Request::Asset(mask)), all_but_textures),
        (Box::new(|_| false), Readiness::all() - Readiness::PLAYER),
    ];
    for (is_late, readiness) in cases {
        let mut client = Client::new(1, 2);
        client.faults.on_build(move |request, _| is_late(request).then_some(BuildFault::Late(100)));
        client.delays_player = !readiness.contains(Readiness::PLAYER);
        client.teleport(middle_of(SEA));
        client.run(90);
        assert_eq!((client.outcome(), client.latest_teleport().readiness), (Some(&Outcome::Pending), readiness));
        client.delays_player = false;
        client.settle();
        assert_eq!(client.outcome(), Some(&Outcome::Revealed));
    }
}

#[test]
fn the_tunnel_lasts_its_minimum_which_is_not_counted_as_waiting() {
    let quick = Client::at(SEA, 0, 0).latest_teleport().ready_frames;
    let mut settings = settings(0, 0);
    settings.tunnel_minimum = Duration::from_millis(500);
    let mut client = Client::with(settings, test_source::TestSource, PluginFault::None);
    client.visit(middle_of(SEA));
    assert_eq!((client.frame, client.latest_teleport().ready_frames), (31, quick));
}

#[test]
fn a_destination_delayed_thirty_seconds_holds_the_tunnel_with_the_cue_from_five() {
    let mut client = Client::at(TOWN, 1, 2);
    client.faults.on_build(|request, _| is_for(request, SEA).then_some(BuildFault::Late(30 * 60)));
    client.teleport(middle_of(SEA));
    client.run_until(|client| client.latest_teleport().wait_cue);
    assert_eq!((client.now() - client.latest_teleport().began).as_millis(), WAIT_MESSAGE_DELAY.as_millis());
    assert_eq!(
        (client.diagnostics().retiring().len(), client.world.buckets.held()),
        (0, 24),
        "the other lanes have drained"
    );
    assert!(client.streamer().ready_for_player().is_none(), "nobody is put where there is no ground");
    client.settle();
    assert!(client.latest_teleport().ready_frames > 30 * 60 && client.outcome() == Some(&Outcome::Revealed));
}

#[test]
fn a_tiny_upload_budget_makes_the_reveal_late_and_not_incomplete() {
    let usual = Client::at(TOWN, 1, 2);
    let mut client = Client::new(1, 2);
    client.streamer().set_budget(Duration::from_millis(2), 4 << 10, 8 << 20);
    client.visit(middle_of(TOWN));
    assert!(client.latest_teleport().ready_frames > 5 * usual.latest_teleport().ready_frames);
    assert_eq!(client.totals(), usual.totals());
}

#[test]
fn a_cell_or_landblock_that_does_not_exist_fails_with_the_cause_and_the_way_back_works() {
    let (cell, hole) = (CellId::interior(TOWN, 0x7777), block(0xA7B6));
    let mut client = Client::at(TOWN, 1, 1);
    for (place, missing, cause) in [
        (Place { cell, ..named("building-interior") }, Missing::Cell(cell), "this world has no cell A9B47777"),
        (middle_of(hole), Missing::Landblock(hole), "this world has no landblock A7B6"),
    ] {
        client.teleport(place);
        client.settle();
        assert_eq!(missing.to_string(), cause);
        assert_eq!((client.outcome(), client.world.buckets.held()), (Some(&Outcome::Failed(missing)), 0));
        client.visit(middle_of(TOWN));
    }
}

#[test]
fn a_reveal_stops_waiting_for_an_object_that_despawns() {
    let mut client = Client::new(0, 0);
    let model = Request::Asset(AssetKey::Model(MODEL).into());
    client.faults.on_build(move |request, _| (request == model).then_some(BuildFault::Late(100_000)));
    client.teleport(middle_of(SEA));
    let id = client.spawn(1, LiveKind::Creature, MODEL, SEA);
    client.run(60);
    assert_eq!(client.outcome(), Some(&Outcome::Pending));
    client.send(id, ObjectEvent::Destroy);
    client.run(1);
    assert_eq!((client.backlog(), client.outcome()), (0, Some(&Outcome::Revealed)));
}

#[test]
fn the_requirement_and_the_reservation_follow_a_radius_that_changes_during_a_reveal() {
    let edge = SEA.offset(3, 0).unwrap();
    for (before, after) in [(1, 3), (3, 1)] {
        let mut client = Client::new(0, before);
        client.faults.on_build(move |request, _| is_for(request, edge).then_some(BuildFault::Late(100)));
        client.teleport(middle_of(SEA));
        client.run(2);
        client.set_radii(0, after);
        client.run_until(|client| client.world.buckets.is_revealed());
        assert_eq!(client.frame > 100, after == 3);
        client.settle();
        let lane = client
            .trace
            .iter()
            .find(|call| call.kind == &kinds::PUBLISH_BUCKET && call.block() == Some(edge))
            .unwrap()
            .lane;
        assert_eq!(lane, if after == 3 { lanes::DESTINATION } else { lanes::FAR });
    }
}

#[test]
fn a_second_teleport_supersedes_the_first_and_nothing_of_the_first_ends_its_reservation() {
    let budget = Duration::from_micros(200);
    let mut client = Client::at(SEA.offset(-11, 0).unwrap(), 0, 10);
    // It would fail in the frame in which its build arrives.
    client.set_radii(0, 0);
    client.set_time_budget(Duration::from_micros(20));
    client.teleport(middle_of(block(0xA7B6)));
    client.run(2);
    client.set_radii(0, 10);
    client.set_time_budget(budget);
    client.gpu.capacity = u64::MAX;
    assert_eq!(client.teleport(middle_of(SEA.offset(11, 0).unwrap())).unwrap().outcome, Outcome::Superseded);
    // Without its reserve, the destination would get most of the budget only after retirement had had its turn.
    for _ in 0..6 {
        client.tick();
        let steps = client.diagnostics().steps();
        let turn = steps.iter().take_while(|record| record.lane == lanes::DESTINATION);
        let cost: Duration = turn.map(|record| record.step.kind.cost(record.step.units)).sum();
        assert!(cost > budget.mul_f32(0.4) && steps.iter().any(|record| record.lane == lanes::RETIRE), "{cost:?}");
    }
    client.settle();
    assert_eq!(client.outcome(), Some(&Outcome::Revealed));
}

#[test]
fn approaching_a_portal_builds_its_destination_and_publishes_nothing() {
    let (tell, told) = std::sync::mpsc::channel();
    let source = test_source::Scripted(move |request, cancelled: &dyn Fn() -> bool| {
        tell.send(request).unwrap();
        test_source::TestSource.build(request, cancelled)
    });
    let mut client = Client::with(settings(1, 1), source, PluginFault::None);
    client.streamer().prefetch(named("dungeon-start"));
    // On the fixed schedule all of it is built before the next frame.
    client.tick();
    let next = || told.try_recv().unwrap();
    assert!(is_for(next(), DUNGEON));
    test_source::near(DUNGEON).unwrap().assets.iter().for_each(|id| assert_eq!(next(), Request::Asset(*id)));
    client.run(10);
    assert_eq!((client.trace.len(), client.backlog()), (0, 0));
    drop(client);
    assert_eq!(told.iter().count(), 0, "a dungeon has no surroundings");
}

#[test]
fn a_prefetch_gives_the_only_builder_up_to_a_real_build_and_then_begins_again() {
    let (tell, told) = std::sync::mpsc::channel();
    let source = test_source::Scripted(move |request, cancelled: &dyn Fn() -> bool| {
        if is_for(request, DUNGEON) {
            tell.send("began").unwrap();
            (0..60_000).take_while(|_| !cancelled()).for_each(|_| std::thread::sleep(Duration::from_millis(1)));
            (!cancelled()).then(|| tell.send("kept the builder"));
        }
        test_source::TestSource.build(request, cancelled)
    });
    let mut settings = settings(0, 0);
    (settings.clock, settings.build_threads) = (ClockKind::Real, 1);
    let mut client = Client::with(settings, source, PluginFault::None);
    let has_begun = |client: &mut Client| {
        client.run(1);
        told.recv_timeout(Duration::from_secs(60)) == Ok("began")
    };
    client.teleport(named("town-square"));
    client.settle();
    client.streamer().prefetch(named("dungeon-start"));
    assert!(has_begun(&mut client));
    client.streamer().set_radii(landfall_space::Radii { near: 0, far: 1 });
    client.settle();
    assert!(has_begun(&mut client));
}

#[test]
fn an_arrival_on_a_floor_on_a_boundary_or_far_from_its_cell_ends_in_that_cell_cold_and_warm() {
    let (start, room, dungeon) =
        (named("dungeon-start"), named("building-interior"), test_source::near(DUNGEON).unwrap());
    let door = dungeon.cells.cells[0].portals.of(&dungeon.cells.portals)[0].corners.of(&dungeon.cells.corners);
    let doorway = (door.iter().sum::<glam::Vec3>() / door.len() as f32).truncate();
    let on_floor = Place { height: Some(0.0), ..start };
    for place in [on_floor, Place { xy: doorway, ..on_floor }, Place { xy: room.xy + 1500.0, ..room }] {
        let mut client = Client::new(0, 8);
        let [cold, warm] = [(); 2].map(|()| {
            client.teleport(place);
            client.delays_player = true;
            client.run_until(|client| client.streamer().ready_for_player().is_some());
            let feet = client.world.stand(place).unwrap();
            client.delays_player = false;
            client.settle();
            feet
        });
        assert_eq!((cold.cell, cold), (place.cell, warm));
    }
}
