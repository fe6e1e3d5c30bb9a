//! The exact calls that owners get for each change of a block.

use landfall_archive::{BuildKind, Request};
use landfall_stream::{BuildFault, StepFault};
use landfall_world::Tier;

use crate::rig::*;

/// The steps on the town, with the number of times that each came in a row. Waiting for assets takes as many looks as
/// their arrival needs.
fn trace(rig: &Rig) -> String {
    let mut steps = rig.steps_on(TOWN);
    steps.retain(|name| !["await_assets", "grow"].contains(name));
    let runs = steps.chunk_by(PartialEq::eq);
    let words = runs.map(|run| if run.len() == 1 { run[0].to_owned() } else { format!("{}*{}", run[0], run.len()) });
    words.collect::<Vec<_>>().join(" ").replace("publish_", "+").replace("retire_", "-")
}

const FAR: &str = "request_block adopt +terrain*2 +bounds +terrain_collision +bucket";
const NEAR_REST: &str = "+structure_collision +building_registry +interior_shells +static_collision +lights \
    +translucency +plugin_projection*2 +reflood +mesh_references +draw_classification*2 +static_scripts +bucket \
    +interior_meshes complete";
const RETIRE_FIRST: &str =
    "-mesh_references -static_scripts -draw_classification -lights -translucency -plugin_projection*2";
const RETIRE_REST: &str = "-physics -cell_visibility -building_registry -interior_shells free_archives";

fn load() -> String {
    format!("request_block adopt +terrain*2 +cell_visibility +bounds +terrain_collision {NEAR_REST}")
}

fn unload() -> String {
    format!("detach {RETIRE_FIRST} -terrain {RETIRE_REST}")
}

#[test]
fn a_load() {
    let mut rig = Rig::new(0, 0);
    rig.visit(middle_of(TOWN));
    assert_eq!(trace(&rig), load());
}

#[test]
fn a_far_load_and_then_a_promotion() {
    let mut rig = Rig::new(0, 1);
    rig.visit(middle_of(block(0xA8B4)));
    assert_eq!(trace(&rig), FAR);
    rig.forget();
    rig.walk_to(TOWN);
    rig.settle();
    assert_eq!(trace(&rig), format!("request_block adopt +cell_visibility +bounds {NEAR_REST}"));
    assert_eq!(rig.requests()[0].kind, BuildKind::Promote);
}

#[test]
fn a_near_build_for_a_block_now_wanted_far_publishes_its_terrain_only() {
    let mut rig = Rig::at(block(0xA6B4), 0, 0);
    rig.hazards.on_build(|request, _| matches!(request, Request::Block(_)).then_some(BuildFault::Late(10)));
    rig.walk_to(TOWN);
    rig.run(2);
    rig.set_radii(0, 3);
    rig.walk_to(block(0xA6B4));
    rig.settle();
    assert_eq!(trace(&rig), FAR.replace("request_block", "request_block detach"));
    assert_eq!((rig.requests()[0].kind, rig.tier(TOWN)), (BuildKind::Near, Some(Tier::Far)));
}

#[test]
fn a_demotion_and_then_an_unload() {
    let mut rig = Rig::at(TOWN, 0, 1);
    rig.walk_to(block(0xA6B4));
    rig.settle();
    assert_eq!(trace(&rig), format!("detach {RETIRE_FIRST} {RETIRE_REST}"));
    rig.forget();
    rig.walk_to(block(0xA5B4));
    rig.settle();
    assert_eq!(trace(&rig), "detach -terrain -physics free_archives");
}

#[test]
fn an_unload() {
    let mut rig = Rig::at(TOWN, 0, 0);
    rig.visit(middle_of(SEA));
    assert_eq!(trace(&rig), unload());
}

#[test]
fn a_replacement() {
    let mut rig = Rig::at(TOWN, 0, 0);
    rig.visit(middle_of(TOWN));
    let (unload, load) = (unload().replace("detach", "detach request_block"), load().replace("request_block ", ""));
    assert_eq!(trace(&rig), format!("{unload} {load}"));
}

#[test]
fn a_retry() {
    let mut rig = Rig::at(TOWN, 0, 0);
    rig.hazards.on_step(|step, attempt| match step.kind.name() {
        "retire_lights" if attempt < 2 => Some(StepFault::Before),
        "retire_physics" => Some(StepFault::After),
        _ => None,
    });
    rig.visit(middle_of(SEA));
    assert_eq!(trace(&rig), unload().replace("-lights", "-lights*3"));
}
