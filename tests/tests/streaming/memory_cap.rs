//! The cap on GPU memory.

use landfall_stream::{Missing, Outcome};
use landfall_world::Gpu;

use crate::client::*;

/// The GPU memory that a place takes by itself.
fn bytes_of(place: landfall_space::Place) -> u64 {
    let mut client = Client::new(1, 1);
    client.visit(place);
    client.gpu.usage().bytes
}

fn cap(client: &mut Client, bytes: u64) {
    (client.gpu.capacity, client.gpu.capacity_max) = (bytes, bytes);
}

#[test]
fn at_the_cap_unused_assets_make_room_for_the_next_place() {
    let (bytes, mut clients) = (bytes_of(middle_of(SEA)), [(); 2].map(|()| Client::at(TOWN, 1, 1)));
    cap(&mut clients[0], bytes);
    clients.iter_mut().for_each(|client| client.visit(middle_of(SEA)));
    let [capped, uncapped] = clients;
    assert_eq!((capped.outcome(), capped.totals()), (Some(&Outcome::Revealed), uncapped.totals()));
    assert!(capped.gpu.usage().bytes <= bytes && uncapped.gpu.usage().bytes > bytes);
}

#[test]
fn a_place_that_does_not_fit_is_never_revealed_and_a_smaller_one_still_is() {
    let mut client = Client::new(1, 1);
    cap(&mut client, bytes_of(middle_of(TOWN)) - 1);
    client.teleport(middle_of(TOWN));
    client.settle();
    assert_eq!(client.outcome(), Some(&Outcome::Failed(Missing::GpuMemory)));
    assert!(!client.world.buckets.is_revealed());
    client.visit(middle_of(SEA));
    assert_eq!(client.outcome(), Some(&Outcome::Revealed));
}
