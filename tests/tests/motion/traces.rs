//! What the ACE server's own motion code did with the same tables and commands.

use std::collections::HashMap;

use landfall_archive::ArchivedEffect;
use landfall_dat::records::Animation;
use landfall_space::{Action, AnimationId, Heading, MotionCommand, MotionUpdate};
use serde_json::Value;

use crate::*;

/// A hook of this type only says when a blow lands, which is the server's business.
const ATTACK_HOOK: u64 = 3;

#[test]
fn every_trace_plays_as_on_the_server_at_any_frame_length() {
    let text = std::fs::read(landfall_tests::peopled_world().join("motion-traces.json")).unwrap();
    let traces: Value = serde_json::from_slice(&text).unwrap();
    assert_eq!(items(&traces["traces"]).len(), 67);
    let mut animations = Animations::default();
    for trace in items(&traces["traces"]) {
        [7, 13, 91].into_iter().for_each(|step_ms| play(trace, step_ms, &mut animations));
    }
}

fn play(trace: &Value, step_ms: usize, animations: &mut Animations) {
    let mut body = Body::of(MotionTableId(hex(&trace["table"])));
    let (mut samples, mut commands) = (items(&trace["samples"]), items(&trace["commands"]));
    for ms in (0..).step_by(step_ms) {
        let at = format!("{} at {ms} ms, in steps of {step_ms}", trace["name"]);
        if samples.first().is_some_and(|sample| sample[0] == ms) {
            check_sample(&mut body, samples.split_off_first().unwrap(), number(&trace["scale"]), animations, &at);
        }
        while commands.first().is_some_and(|command| command["ms"] == ms) {
            let command = commands.split_off_first().unwrap();
            obey(&mut body.player(), command);
            check_queue(&body, &command["after"], animations, &at);
        }
        if samples.is_empty() && commands.is_empty() {
            return;
        }
        body.advance(step_ms as f32 / 1000.0);
    }
}

fn obey(player: &mut MotionPlayer, order: &Value) {
    let at_speed = |pair: &Value| command(&pair[0]).at(number(&pair[1]));
    let action = |it: &Value| Action { command: command(&it[0]), speed: number(&it[1]), stamp: number(&it[2]) as u16 };
    match order["do"].as_str().unwrap() {
        "perform" => _ = player.perform(command(&order["command"]).at(number(&order["speed"]))),
        "stop" => _ = player.stop(command(&order["command"])),
        "update" => player.update(&MotionUpdate {
            stance: command(&order["stance"]),
            forward: order.get("forward").map(at_speed),
            sidestep: order.get("sidestep").map(at_speed),
            turn: order.get("turn").map(at_speed),
            actions: order.get("actions").into_iter().flat_map(items).map(action).collect(),
        }),
        "leave_ground" => player.set_falling(true),
        "land" => player.set_falling(false),
        "discard_links" => player.discard_links(),
        other => panic!("no such command as {other}"),
    }
}

fn check_queue(body: &Body, expected: &Value, animations: &mut Animations, at: &str) {
    let (table, queue) = (body.table(), items(&expected["queue"]));
    let found = (body.queue.stance(), body.queue.state(), body.queue.clips().count());
    assert_eq!(found, (command(&expected["stance"]), command(&expected["state"]), queue.len()), "{at}");
    assert!(body.playhead.velocity.abs_diff_eq(vector(&expected["velocity"]), 0.001), "{at}");
    assert!(body.playhead.turning.abs_diff_eq(vector(&expected["turning"]), 0.001), "{at}");
    for (queued, expected) in body.queue.clips().zip(queue) {
        let poses = table.clips[queued.clip as usize].poses.of(&table.poses);
        assert_eq!(poses.len() as f32, number(&expected[2]) - number(&expected[1]) + 1.0, "{at}");
        assert!(animations.is_pose(table, poses[0].frames.start, &expected[0], &expected[1]), "{at}: {expected}");
        assert!((queued.rate - number(&expected[3])).abs() < 0.001, "{at}: {queued:?} for {expected}");
    }
}

fn check_sample(body: &mut Body, expected: &Value, scale: f32, animations: &mut Animations, at: &str) {
    let (fired, table) = (std::mem::take(&mut body.fired), body.table());
    let shown = body.playhead.pose(table).unwrap().from;
    assert!(animations.is_pose(table, shown, &expected[1], &expected[2]), "{at}: {expected}");
    let position = body.travelled.by * scale;
    assert!(position.abs_diff_eq(vector(&expected[3]), 0.002), "{at}: {position} for {expected}");
    let turned = Heading::from_quat(body.travelled.turn).turned(180.0 - number(&expected[4]));
    assert!((turned.degrees() - 180.0).abs() < 0.05, "{at}: {turned:?} for {expected}");
    let stored = |&row: &u32| match &table.scripts.effects[row as usize].effect {
        ArchivedEffect::TableSound { kind, .. } => serde_json::json!([2, kind.0]),
        ArchivedEffect::Ethereal(is_on) => serde_json::json!([6, u32::from(*is_on)]),
        _ => panic!("{at}: a hook that the traces do not have"),
    };
    let hooks = items(&expected[5]).iter().filter(|hook| hook[0] != ATTACK_HOOK).cloned();
    assert_eq!(Vec::from_iter(fired.iter().map(stored)), Vec::from_iter(hooks), "{at}");
}

#[derive(Default)]
struct Animations(HashMap<u32, Animation>);

impl Animations {
    /// Whether the table's frames from row `first` on are those of a pose of an animation in the files.
    fn is_pose(&mut self, table: &ArchivedMotionTable, first: u32, animation: &Value, pose: &Value) -> bool {
        let id = hex(animation);
        let animation = self.0.entry(id).or_insert_with(|| PEOPLED.get(AnimationId(id)).unwrap().unwrap());
        let mut pairs = animation.poses[number(pose) as usize].frames.iter().zip(&table.frames[first as usize..]);
        pairs.all(|(stored, built)| stored.origin == built.origin && stored.rotation() == built.stored_rotation())
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn hex(text: &Value) -> u32 {
    u32::from_str_radix(text.as_str().unwrap(), 16).unwrap()
}

fn command(text: &Value) -> MotionCommand {
    MotionCommand(hex(text))
}

fn number(value: &Value) -> f32 {
    value.as_f64().unwrap() as f32
}

fn vector(list: &Value) -> Vec3 {
    Vec3::from_array([0, 1, 2].map(|axis| number(&list[axis])))
}
