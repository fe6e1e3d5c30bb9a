//! The server's world: the peopled world, with a door, a portal, and drudges that one blow fells.

use std::sync::{Arc, LazyLock};

use glam::Vec3;
use landfall_builder::Builder;
use landfall_dat::Dats;
use landfall_host::{Body, Equipment, Host, Inhabitant, LocalHost, Paces, Population, Role, Territory};
use landfall_space::{CellId, Heading, ModelId, MotionTableId, Place, Position};

/// One of the sample world's places.
pub(super) fn place(name: &str) -> Place {
    crate::sample_place(name).parse().expect("the sample world's places can be read")
}

pub(super) fn new_host(start: Place) -> Box<dyn Host> {
    static SOURCE: LazyLock<Arc<Builder>> =
        LazyLock::new(|| Arc::new(Builder::new(Arc::new(Dats::open(crate::peopled_world()).unwrap()))));
    Box::new(LocalHost::new(&population(), start, SOURCE.clone()))
}

fn population() -> Population {
    let body = |model, motions| {
        let (model, motions) = (ModelId(model), MotionTableId(motions));
        Arc::new(Body { model, motions, paces: Some(Paces::HUMAN), ..Body::default() })
    };
    let inhabitant = |name: &str, body, start, role| Inhabitant {
        name: name.into(),
        body,
        equipment: Equipment::default(),
        start,
        heading: Heading::NORTH,
        role,
    };
    let beside = |name, east, north| {
        let position = place(name).position(0.0);
        Position { local: position.local + Vec3::new(east, north, 0.0), ..position }
    };

    let doorway = Position { cell: CellId(0xA9B4_0016), local: Vec3::new(60.0, 126.0, 74.2114) };
    let to_dungeon = Role::Portal { to: place("dungeon-start") };
    let mut inhabitants = vec![
        inhabitant("Door", body(0x0200_024F, 0x0900_0016), doorway, Role::Door),
        inhabitant("Portal", body(0x0200_01B3, 0x0900_0003), beside("town-square", 0.0, 13.0), to_dungeon),
    ];
    for name in ["town-square", "dungeon-start", "map-corner"] {
        for east in [-2.5, 0.0, 2.5] {
            let centre = beside(name, east, 3.0);
            let role = Role::Creature { territory: Territory { centre, radius: 1.0 }, health: 1 };
            inhabitants.push(inhabitant("Drudge", body(0x0200_07DD, 0x0900_0008), centre, role));
        }
    }
    let player_equipment = Equipment { weapon: Some(ModelId(0x0200_0065)), shield: None };
    Population { player: Some(body(0x0200_0001, 0x0900_0001)), player_equipment, inhabitants }
}
