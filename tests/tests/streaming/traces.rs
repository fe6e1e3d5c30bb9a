//! The exact calls that owners get for each change of a block.

use landfall_archive::{BuildKind, Request};
use landfall_stream::{BuildFault, StepFault, kinds};
use landfall_world::Tier;

use crate::client::*;

/// The steps on the town, with the number of times that each came in a row. Waiting for assets takes as many steps as
/// their arrival needs.
fn trace(client: &Client) -> String {
    let mut steps = client.steps_on(TOWN);
    steps.retain(|kind| ![&kinds::AWAIT_ASSETS, &kinds::REQUEST_PAGE, &kinds::GROW].contains(kind));
    let runs = steps.chunk_by(PartialEq::eq);
    let words = runs
        .map(|run| if run.len() == 1 { run[0].name().to_owned() } else { format!("{}*{}", run[0].name(), run.len()) });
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
    let mut client = Client::new(0, 0);
    client.visit(middle_of(TOWN));
    assert_eq!(trace(&client), load());
}

#[test]
fn a_far_load_and_then_a_promotion() {
    let mut client = Client::new(0, 1);
    client.visit(middle_of(block(0xA8B4)));
    assert_eq!(trace(&client), FAR);
    client.clear_trace();
    client.walk_to(TOWN);
    client.settle();
    assert_eq!(trace(&client), format!("request_block adopt +cell_visibility +bounds {NEAR_REST}"));
    assert_eq!(client.requests()[0].kind, BuildKind::Promote);
}

#[test]
fn a_near_build_for_a_block_now_wanted_far_publishes_its_terrain_only() {
    let mut client = Client::at(block(0xA6B4), 0, 0);
    client.faults.on_build(|request, _| matches!(request, Request::Block(_)).then_some(BuildFault::Late(10)));
    client.walk_to(TOWN);
    client.run(2);
    client.set_radii(0, 3);
    client.walk_to(block(0xA6B4));
    client.settle();
    assert_eq!(trace(&client), FAR.replace("request_block", "request_block detach"));
    assert_eq!((client.requests()[0].kind, client.tier(TOWN)), (BuildKind::Near, Some(Tier::Far)));
}

#[test]
fn a_demotion_and_then_an_unload() {
    let mut client = Client::at(TOWN, 0, 1);
    client.walk_to(block(0xA6B4));
    client.settle();
    assert_eq!(trace(&client), format!("detach {RETIRE_FIRST} {RETIRE_REST}"));
    client.clear_trace();
    client.walk_to(block(0xA5B4));
    client.settle();
    assert_eq!(trace(&client), "detach -terrain -physics free_archives");
}

#[test]
fn an_unload() {
    let mut client = Client::at(TOWN, 0, 0);
    client.visit(middle_of(SEA));
    assert_eq!(trace(&client), unload());
}

#[test]
fn a_replacement() {
    let mut client = Client::at(TOWN, 0, 0);
    client.visit(middle_of(TOWN));
    let (unload, load) = (unload().replace("detach", "detach request_block"), load().replace("request_block ", ""));
    assert_eq!(trace(&client), format!("{unload} {load}"));
}

#[test]
fn a_retry() {
    let mut client = Client::at(TOWN, 0, 0);
    client.faults.on_step(|step, attempt| match step.kind {
        kind if kind == &kinds::RETIRE_LIGHTS && attempt < 2 => Some(StepFault::Before),
        kind if kind == &kinds::RETIRE_PHYSICS => Some(StepFault::After),
        _ => None,
    });
    client.visit(middle_of(SEA));
    assert_eq!(trace(&client), unload().replace("-lights", "-lights*3"));
}
