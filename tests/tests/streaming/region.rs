//! Which blocks are wanted.

use std::time::Duration;

use landfall_space::{CellId, Heading, Place};
use landfall_stream::{Outcome, Progress, kinds};
use landfall_world::Tier;

use crate::client::*;

#[test]
fn a_block_gains_a_tier_inside_its_radius_and_loses_it_beyond_two_more() {
    let mut client = Client::at(SEA, 1, 3);
    let (near, far) = (Some(Tier::Near), Some(Tier::Far));
    let mut tier_from = |east| {
        client.walk_to(SEA.offset(east, 1).unwrap());
        client.settle();
        client.tier(SEA)
    };
    assert_eq!([1, 2, 3, 4, 5, 6].map(&mut tier_from), [near, near, near, far, far, None]);
    assert_eq!([5, 4, 3, 2, 1].map(&mut tier_from), [None, None, far, far, near]);
}

#[test]
fn nearer_blocks_and_those_ahead_are_requested_first() {
    let mut client = Client::new(1, 3);
    client.visit(Place { heading: Heading::from_degrees(270.0), ..middle_of(SEA) });
    let blocks: Vec<_> = client.requests().iter().map(|request| request.block).collect();
    assert!(blocks.len() == 49 && blocks.is_sorted_by_key(|block| block.distance(SEA)));
    assert_eq!([blocks[1], blocks[9], blocks[25]].map(Some), [-1, -2, -3].map(|east| SEA.offset(east, 0)));
}

#[test]
fn the_map_edge_and_holes_are_skipped() {
    let mut client = Client::new(1, 2);
    client.visit(named("map-corner"));
    assert_eq!((client.requests().len(), client.world.buckets.iter().count()), (9, 1));
    client.visit(named("beside-missing-landblock"));
    let status = client.diagnostics().blocks().find(|(other, _)| *other == block(0xA7B6)).unwrap().1;
    assert_eq!((status.terrain, status.near), (Progress::Absent, Some(Progress::Absent)));
}

#[test]
fn a_dungeon_is_resident_alone_though_it_has_dungeons_next_door() {
    let mut client = Client::new(2, 4);
    client.visit(named("dungeon-start"));
    assert!(test_source::near(DUNGEON.offset(1, 0).unwrap()).unwrap().summary.is_dungeon());
    client.set_radii(3, 5);
    // Its rooms reach into the square of the block to the south.
    client.player.as_mut().unwrap().position.local.y = -100.0;
    client.settle();
    assert_eq!(client.requests().iter().map(|request| request.block).collect::<Vec<_>>(), [DUNGEON]);
    assert_eq!(client.world.buckets.held(), 1);
}

#[test]
fn any_other_interior_asks_for_its_own_block_first_and_then_keeps_its_surroundings() {
    let mut client = Client::new(1, 2);
    client.teleport(named("building-interior"));
    client.run(2);
    assert_eq!(client.requests().len(), 1);
    client.settle();
    assert_eq!(
        (client.outcome(), client.world.buckets.held()),
        (Some(&Outcome::Revealed), 24),
        "the square, less its hole"
    );
}

#[test]
fn only_an_indoor_destination_has_all_its_cells_built() {
    for (name, whole) in [("building-interior", vec![TOWN]), ("town-square", vec![])] {
        let mut client = Client::new(1, 1);
        client.visit(named(name));
        let asked = client.requests().into_iter().filter(|request| request.cells == landfall_archive::CellScope::All);
        assert_eq!(Vec::from_iter(asked.map(|request| request.block)), whole);
    }
}

#[test]
fn a_sealed_cell_that_has_a_way_out_is_revealed_only_with_its_surroundings() {
    let (mut client, start) = (Client::new(1, 1), named("dungeon-start"));
    client.teleport(Place { cell: CellId::interior(test_source::cave(), start.cell.low()), ..start });
    client.run_until(|client| client.outcome() == Some(&Outcome::Revealed));
    let around = [DUNGEON, DUNGEON.offset(1, 0).unwrap(), DUNGEON.offset(0, 1).unwrap()];
    assert_eq!(around.map(|block| client.tier(block)), [Some(Tier::Near); 3]);
}

#[test]
fn the_window_of_a_sealed_place_widens_if_the_player_is_moved_out_of_it() {
    let mut client = Client::new(1, 1);
    client.visit(named("dungeon-start"));
    client.player.as_mut().unwrap().has_no_way_out = false;
    client.run(2);
    client.settle();
    assert_eq!(client.world.buckets.held(), 9);
}

#[test]
fn walking_into_a_dungeon_never_collapses_the_window() {
    let mut client = Client::at(DUNGEON, 1, 1);
    client.player.as_mut().unwrap().position.cell = CellId::interior(DUNGEON, 0x100);
    client.run(10);
    assert_eq!((client.trace.len(), client.world.buckets.held()), (0, 9));
}

#[test]
fn an_unload_that_comes_due_after_the_player_is_back_leaves_the_block() {
    let mut client = Client::at(TOWN, 1, 1);
    client.go_step_by_step();
    client.walk_to(SEA);
    client.run_until(|client| client.calls().any(|call| call.kind == &kinds::DETACH));
    client.walk_to(TOWN);
    client.set_time_budget(Duration::from_millis(2));
    client.settle();
    assert_eq!((client.steps_on(TOWN), client.tier(TOWN)), (vec![], Some(Tier::Near)));
}
