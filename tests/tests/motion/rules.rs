//! The rules that the traces leave out, and the smoothing of the picture.

use landfall_dat::records::{Animation, Clip, Motion, MotionTable, Pose};
use landfall_space::{AnimationId, Isometry, MotionCommand as Command, MotionKey, MotionUpdate};

use crate::*;

pub const TABLE: MotionTableId = MotionTableId(0x0900_0001);
pub const TEN_POSES: AnimationId = AnimationId(0x0300_0001);

/// One part, which stands at x = 0 in the first pose, x = 1 in the second, and so on.
pub fn ten_poses() -> Animation {
    let pose = |x: u8| Pose { frames: vec![Isometry::at(Vec3::X * f32::from(x))], hooks: Vec::new() };
    Animation { poses: (0..10).map(pose).collect(), ..Animation::default() }
}

/// Tests tell motions apart by their rates.
pub fn at_rate(rate: f32) -> Motion {
    Motion { clips: vec![Clip { animation: TEN_POSES, low: 0, high: -1, rate }], ..Motion::default() }
}

/// A table in which these cycles and links are all in the peaceful stance, which rests in `READY`.
pub fn table_of(cycles: &[(Command, Motion)], links: &[(Command, Command, Motion)]) -> MotionTable {
    let key = |state| MotionKey::new(Command::NON_COMBAT, state);
    let links_from = |from| links.iter().filter(move |link| link.0 == from).map(|link| (link.1, link.2.clone()));
    MotionTable {
        default_stance: Command::NON_COMBAT,
        default_states: [(Command::NON_COMBAT, Command::READY)].into_iter().collect(),
        cycles: cycles.iter().map(|(state, cycle)| (key(*state), cycle.clone())).collect(),
        links: cycles.iter().map(|(state, _)| (key(*state), links_from(*state).collect())).collect(),
        ..MotionTable::default()
    }
}

pub fn body_with(table: &MotionTable, animation: &Animation) -> Body {
    let mut portal = DatWriter::new(FileKind::Portal);
    portal.insert(TABLE, table).unwrap();
    portal.insert(TEN_POSES, animation).unwrap();
    Body::new(build(&builder_of(&portal).0, AssetKey::Motions(TABLE)).unwrap())
}

/// Where the one part is drawn.
pub fn drawn_x(body: &Body) -> f32 {
    body.playhead.pose(body.table()).unwrap().part(&body.table().frames, 0).unwrap().1.x
}

fn moving(forward: Option<f32>, sidestep: Option<f32>, turn: Option<f32>) -> MotionUpdate {
    MotionUpdate {
        forward: forward.map(|speed| Command::RUN_FORWARD.at(speed)),
        sidestep: sidestep.map(|speed| Command::SIDESTEP_RIGHT.at(speed)),
        turn: turn.map(|speed| Command::TURN_RIGHT.at(speed)),
        ..MotionUpdate::in_stance(Command::NON_COMBAT)
    }
}

#[test]
fn two_modifiers_last_through_a_change_of_state_and_leave_nothing_behind() {
    let mut body = Body::of(HUMAN);
    body.player().update(&moving(None, Some(1.0), Some(1.0)));
    assert!(body.player().perform(Command::RUN_FORWARD.at(1.0)));
    assert_eq!((body.playhead.velocity, body.playhead.turning), (Vec3::X * 1.25, Vec3::Z * -1.5));
    assert!(body.player().stop(Command::TURN_RIGHT) && body.player().stop(Command::SIDESTEP_RIGHT));
    assert_eq!((body.playhead.velocity, body.playhead.turning), (Vec3::ZERO, Vec3::ZERO));
    assert!(!body.player().stop(Command::TURN_RIGHT));
}

#[test]
fn a_speed_of_zero_or_of_no_number_leaves_the_command_out() {
    for speed in [0.0, -0.0, 1e-20, f32::NAN] {
        let mut body = Body::of(HUMAN);
        assert!(!body.player().perform(Command::WAVE.at(speed)));
        body.player().update(&moving(Some(1.0), None, Some(1.0)));
        body.player().update(&moving(Some(speed), Some(speed), Some(speed)));
        body.advance(2.0);
        assert_eq!((body.queue.state(), body.rates().len(), body.playhead.turning), (Command::READY, 1, Vec3::ZERO));
    }
}

#[test]
fn left_and_backwards_are_right_and_forwards_reversed() {
    let mut body = Body::of(HUMAN);
    body.player().perform(Command::WALK_BACKWARDS.at(1.0));
    body.player().perform(Command::TURN_LEFT.at(1.0));
    assert_eq!((body.queue.state(), body.playhead.turning), (Command::WALK_FORWARD, Vec3::Z * 1.5));
    assert_eq!(body.rates().last(), Some(&-19.5));
}

#[test]
fn a_new_stance_plays_its_own_default_state() {
    let mut table = table_of(&[(Command::READY, at_rate(10.0))], &[]);
    table.default_states =
        [(Command::NON_COMBAT, Command::READY), (Command::HAND_COMBAT, Command::ON)].into_iter().collect();
    let fighting = [(Command::READY, 11.0), (Command::ON, 12.0)];
    let fighting = fighting.map(|(state, rate)| (MotionKey::new(Command::HAND_COMBAT, state), at_rate(rate)));
    table.cycles = table.cycles.iter().map(|(key, cycle)| (key, cycle.clone())).chain(fighting).collect();
    let mut body = body_with(&table, &ten_poses());
    assert!(body.player().perform(Command::HAND_COMBAT.at(1.0)));
    assert_eq!((body.queue.state(), body.rates()), (Command::ON, vec![12.0]));
}

#[test]
fn the_only_link_by_way_of_rest_keeps_the_old_direction() {
    let cycles = [(Command::READY, at_rate(10.0)), (Command::ON, at_rate(11.0)), (Command::OFF, at_rate(12.0))];
    let mut body = body_with(&table_of(&cycles, &[(Command::ON, Command::READY, at_rate(20.0))]), &ten_poses());
    body.player().perform(Command::ON.at(1.0));
    body.player().perform(Command::OFF.at(-2.0));
    assert_eq!(body.rates(), [40.0, -24.0]);
}

#[test]
fn modifiers_that_may_displace_each_other_come_to_an_end() {
    let states = [Command::READY, Command::TURN_RIGHT, Command::SIDESTEP_RIGHT];
    let mut table = table_of(&states.map(|state| (state, at_rate(10.0))), &[]);
    table.modifiers = states.iter().map(|&it| (MotionKey::new(Command::ANY, it), Motion::default())).collect();
    let mut body = body_with(&table, &ten_poses());
    body.player().update(&moving(None, Some(1.0), Some(1.0)));
    assert!(body.queue.state().is_modifier());
}

#[test]
fn a_full_queue_cuts_its_oldest_link_short() {
    let mut body = Body::of(HUMAN);
    (0..1000).for_each(|_| assert!(body.player().perform(Command::WAVE.at(1.0))));
    body.player().perform(Command::WAVE.at(2.0));
    let rates = body.rates();
    assert_eq!((rates.len(), rates[23]), (25, 2.0 * rates[0]));
    (0..40).for_each(|_| body.advance(1.0));
    assert_eq!(body.rates().len(), 1);
}

#[test]
fn the_picture_blends_each_pose_into_the_next_and_into_the_next_clip() {
    let opening = (Command::READY, Command::ON, at_rate(-10.0));
    let held = Motion { clips: vec![Clip { animation: TEN_POSES, low: 4, high: 4, rate: 0.0 }], ..Motion::default() };
    let mut body =
        body_with(&table_of(&[(Command::READY, at_rate(10.0)), (Command::ON, held)], &[opening]), &ten_poses());
    let mut expect = |command: Option<Command>, seconds, x: f32| {
        command.map(|command| body.player().perform(command.at(1.0)));
        body.advance(seconds);
        assert!((drawn_x(&body) - x).abs() < 0.01, "{} for {x}", drawn_x(&body));
    };
    expect(None, 0.25, 2.5);
    expect(None, 0.7, 4.5);
    expect(Some(Command::ON), 0.125, 7.75);
    expect(None, 0.825, 2.0);
    expect(None, 5.0, 4.0);
}

#[test]
fn drawn_with_its_lead_a_body_moves_evenly_at_any_frame_rate() {
    for speed in [1.0, -0.65] {
        let mut body = Body::of(DRUDGE);
        body.player().perform(Command::WALK_FORWARD.at(speed));
        body.player().discard_links();
        let (mut drawn, pace) = (Vec3::ZERO, body.playhead.velocity);
        assert_ne!(pace, Vec3::ZERO);
        for _ in 0..1000 {
            body.advance(1.0 / 240.0);
            let before = std::mem::replace(&mut drawn, body.travelled.then(body.playhead.lead(body.table())).by);
            assert!((drawn - before).abs_diff_eq(pace / 240.0, 0.0005), "{} at {speed}", drawn - before);
        }
    }
}
