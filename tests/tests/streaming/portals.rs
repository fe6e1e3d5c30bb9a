//! The quiesce edge and the reveal.

use std::time::Duration;

use landfall_archive::{AssetKey, Request, Source};
use landfall_jobs::ClockKind;
use landfall_space::{CellId, Place};
use landfall_stream::{BuildFault, Missing, Outcome, Readiness, WAIT_CUE_DELAY, lanes};
use landfall_world::{LiveEvent, LiveKind};

use crate::builds::is_for;
use crate::rig::*;

#[test]
fn the_old_world_stops_in_the_frame_of_the_teleport_and_before_any_step() {
    let mut rig = Rig::at(TOWN, 1, 2);
    rig.spawn(1, LiveKind::Creature, MODEL, TOWN);
    rig.settle();
    let senses = |rig: &Rig| {
        let radar = rig.live.present(&rig.world.buckets).count();
        [rig.visible.terrain().len(), rig.scripts.ticked().len(), rig.live.ticked().len(), radar]
    };
    assert!(senses(&rig).iter().all(|count| *count > 0), "{:?}", senses(&rig));
    let held = rig.totals();
    rig.go_step_by_step();
    rig.teleport(middle_of(SEA));
    assert_eq!(rig.world.buckets.iter().count(), 0);
    rig.tick();
    assert_eq!((senses(&rig), rig.totals()), ([0; 4], held));
}

#[test]
fn a_teleport_to_where_one_stands_or_into_a_resident_block_keeps_nothing_and_completes() {
    let mut rig = Rig::at(TOWN, 1, 1);
    for to in [TOWN, block(0xA8B4)] {
        rig.forget();
        rig.visit(middle_of(to));
        assert_eq!([rig.requests().len(), rig.trace.iter().filter(|call| call.name == "detach").count()], [9, 9]);
    }
}

#[test]
fn each_of_the_four_conditions_holds_the_reveal_back() {
    let mask = *Rig::at(SEA, 0, 0).world.assets.region().unwrap().masks.last().unwrap();
    let all_but_textures = Readiness::all() - Readiness::TEXTURES;
    type IsLate = Box<dyn Fn(Request) -> bool + Send>;
    let cases: [(IsLate, _); 4] = [
        (Box::new(|request| is_for(request, SEA)), Readiness::TEXTURES),
        (Box::new(|request| is_for(request, SEA.offset(2, -2).unwrap())), Readiness::all() - Readiness::SCENE),
        (Box::new(move |request| request == Request::Asset(mask)), all_but_textures),
        (Box::new(|_| false), Readiness::all() - Readiness::VIEWER),
    ];
    for (is_late, readiness) in cases {
        let mut rig = Rig::new(1, 2);
        rig.hazards.on_build(move |request, _| is_late(request).then_some(BuildFault::Late(100)));
        rig.holds_player = !readiness.contains(Readiness::VIEWER);
        rig.teleport(middle_of(SEA));
        rig.run(90);
        assert_eq!((rig.outcome(), rig.latest_teleport().readiness), (Some(&Outcome::Pending), readiness));
        rig.holds_player = false;
        rig.settle();
        assert_eq!(rig.outcome(), Some(&Outcome::Revealed));
    }
}

#[test]
fn the_tunnel_lasts_its_minimum_which_is_not_counted_as_waiting() {
    let quick = Rig::at(SEA, 0, 0).latest_teleport().ready_frames;
    let mut settings = settings(0, 0);
    settings.tunnel_minimum = Duration::from_millis(500);
    let mut rig = Rig::with(settings, atlas::Atlas, Vice::None);
    rig.visit(middle_of(SEA));
    assert_eq!((rig.frame, rig.latest_teleport().ready_frames), (31, quick));
}

#[test]
fn a_destination_delayed_thirty_seconds_holds_the_tunnel_with_the_cue_from_five() {
    let mut rig = Rig::at(TOWN, 1, 2);
    rig.hazards.on_build(|request, _| is_for(request, SEA).then_some(BuildFault::Late(30 * 60)));
    rig.teleport(middle_of(SEA));
    rig.run_until(|rig| rig.latest_teleport().wait_cue);
    assert_eq!((rig.now() - rig.latest_teleport().began).as_millis(), WAIT_CUE_DELAY.as_millis());
    assert_eq!((rig.diagnostics().retiring().len(), rig.world.buckets.held()), (0, 24), "the other lanes have drained");
    assert!(rig.streamer().arrival().is_none(), "nobody is put where there is no ground");
    rig.settle();
    assert!(rig.latest_teleport().ready_frames > 30 * 60 && rig.outcome() == Some(&Outcome::Revealed));
}

#[test]
fn a_tiny_upload_budget_makes_the_reveal_late_and_not_incomplete() {
    let mut usual = Rig::at(TOWN, 1, 2);
    let mut rig = Rig::new(1, 2);
    rig.streamer().set_budget(Duration::from_millis(2), 4 << 10, 8 << 20);
    rig.visit(middle_of(TOWN));
    assert!(rig.latest_teleport().ready_frames > 5 * usual.latest_teleport().ready_frames);
    assert_eq!(rig.totals(), usual.totals());
}

#[test]
fn a_cell_or_landblock_that_does_not_exist_fails_with_the_cause_and_the_way_back_works() {
    let (cell, hole) = (CellId::interior(TOWN, 0x7777), block(0xA7B6));
    let mut rig = Rig::at(TOWN, 1, 1);
    for (place, missing, cause) in [
        (Place { cell, ..named("building-interior") }, Missing::Cell(cell), "this world has no cell A9B47777"),
        (middle_of(hole), Missing::Landblock(hole), "this world has no landblock A7B6"),
    ] {
        rig.teleport(place);
        rig.settle();
        assert_eq!(missing.to_string(), cause);
        assert_eq!((rig.outcome(), rig.world.buckets.held()), (Some(&Outcome::Failed(missing)), 0));
        rig.visit(middle_of(TOWN));
    }
}

#[test]
fn a_reveal_stops_waiting_for_an_object_that_despawns() {
    let mut rig = Rig::new(0, 0);
    let model = Request::Asset(AssetKey::Model(MODEL).into());
    rig.hazards.on_build(move |request, _| (request == model).then_some(BuildFault::Late(100_000)));
    rig.teleport(middle_of(SEA));
    let id = rig.spawn(1, LiveKind::Creature, MODEL, SEA);
    rig.run(60);
    assert_eq!(rig.outcome(), Some(&Outcome::Pending));
    rig.tell(LiveEvent::Despawn(id));
    rig.run(1);
    assert_eq!((rig.backlog(), rig.outcome()), (0, Some(&Outcome::Revealed)));
}

#[test]
fn the_requirement_and_the_reservation_follow_a_radius_that_changes_during_a_reveal() {
    let edge = SEA.offset(3, 0).unwrap();
    for (before, after) in [(1, 3), (3, 1)] {
        let mut rig = Rig::new(0, before);
        rig.hazards.on_build(move |request, _| is_for(request, edge).then_some(BuildFault::Late(100)));
        rig.teleport(middle_of(SEA));
        rig.run(2);
        rig.set_radii(0, after);
        rig.run_until(|rig| rig.world.buckets.is_revealed());
        assert_eq!(rig.frame > 100, after == 3);
        rig.settle();
        let lane =
            rig.trace.iter().find(|call| call.name == "publish_bucket" && call.block() == Some(edge)).unwrap().lane;
        assert_eq!(lane, if after == 3 { lanes::DESTINATION } else { lanes::FAR });
    }
}

#[test]
fn a_second_teleport_supersedes_the_first_and_nothing_of_the_first_ends_its_reservation() {
    let mut rig = Rig::new(0, 1);
    rig.hazards.on_build(|request, _| is_for(request, SEA).then_some(BuildFault::Late(40)));
    // It would fail in the frame in which its build arrives.
    rig.teleport(middle_of(block(0xA7B6)));
    rig.run(2);
    assert_eq!(rig.teleport(middle_of(SEA)).unwrap().outcome, Outcome::Superseded);
    rig.run_until(|rig| {
        assert!(rig.diagnostics().is_destination_reserved());
        rig.world.buckets.is_revealed()
    });
    rig.tick();
    assert!(rig.frame > 40 && !rig.diagnostics().is_destination_reserved());
}

#[test]
fn approaching_a_portal_builds_its_destination_and_publishes_nothing() {
    let (tell, told) = std::sync::mpsc::channel();
    let source = atlas::Scripted(move |request, cancelled: &dyn Fn() -> bool| {
        tell.send(request).unwrap();
        atlas::Atlas.build(request, cancelled)
    });
    let mut settings = settings(1, 1);
    settings.clock = ClockKind::Real;
    let mut rig = Rig::with(settings, source, Vice::None);
    rig.streamer().prefetch(named("dungeon-start"));
    let next = || told.recv_timeout(Duration::from_secs(60)).unwrap();
    assert!(is_for(next(), DUNGEON));
    atlas::near(DUNGEON).unwrap().assets.iter().for_each(|id| assert_eq!(next(), Request::Asset(*id)));
    rig.run(10);
    assert_eq!((rig.trace.len(), rig.backlog()), (0, 0));
    drop(rig);
    assert_eq!(told.iter().count(), 0, "a dungeon has no surroundings");
}

#[test]
fn a_forecast_gives_the_only_builder_up_to_a_real_build_and_then_begins_again() {
    let (tell, told) = std::sync::mpsc::channel();
    let source = atlas::Scripted(move |request, cancelled: &dyn Fn() -> bool| {
        if is_for(request, DUNGEON) {
            tell.send("began").unwrap();
            (0..60_000).take_while(|_| !cancelled()).for_each(|_| std::thread::sleep(Duration::from_millis(1)));
            (!cancelled()).then(|| tell.send("kept the builder"));
        }
        atlas::Atlas.build(request, cancelled)
    });
    let mut settings = settings(0, 0);
    (settings.clock, settings.build_threads) = (ClockKind::Real, 1);
    let mut rig = Rig::with(settings, source, Vice::None);
    let has_begun = |rig: &mut Rig| {
        rig.run(1);
        told.recv_timeout(Duration::from_secs(60)) == Ok("began")
    };
    rig.teleport(named("town-square"));
    rig.settle();
    rig.streamer().prefetch(named("dungeon-start"));
    assert!(has_begun(&mut rig));
    rig.streamer().set_radii(landfall_space::Radii { near: 0, far: 1 });
    rig.settle();
    assert!(has_begun(&mut rig));
}

#[test]
fn an_arrival_on_a_floor_on_a_boundary_or_far_from_its_cell_ends_in_that_cell_cold_and_warm() {
    let (start, room, dungeon) = (named("dungeon-start"), named("building-interior"), atlas::near(DUNGEON).unwrap());
    let door = dungeon.cells.cells[0].portals.of(&dungeon.cells.portals)[0].corners.of(&dungeon.cells.corners);
    let doorway = (door.iter().sum::<glam::Vec3>() / door.len() as f32).truncate();
    let on_floor = Place { height: Some(0.0), ..start };
    for place in [on_floor, Place { xy: doorway, ..on_floor }, Place { xy: room.xy + 1500.0, ..room }] {
        let mut rig = Rig::new(0, 8);
        let [cold, warm] = [(); 2].map(|()| {
            rig.teleport(place);
            rig.run_until(|rig| rig.streamer().arrival().is_some());
            let feet = rig.world.stand(place).unwrap();
            rig.settle();
            feet
        });
        assert_eq!((cold.cell, cold), (place.cell, warm));
    }
}
