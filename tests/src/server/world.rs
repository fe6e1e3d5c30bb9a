//! The server's world, in which there is only the player.

use std::time::Duration;

use landfall_host::{Command, Host, HostEvent};
use landfall_space::{
    EffectRequest, LiveId, LiveKind, ModelId, MotionTableId, NewObject, ObjectDescription, ObjectEvent, ObjectState,
    Place, Whereabouts,
};

/// What a host calls its player.
pub(super) const HOST_PLAYER: LiveId = LiveId(0x5000_0001);

pub(super) fn place(name: &str) -> Place {
    crate::sample_place(name).parse().expect("the sample world's places can be read")
}

pub(super) fn new_host(start: Place) -> Box<dyn Host> {
    Box::new(EmptyWorld(start))
}

struct EmptyWorld(Place);

impl Host for EmptyWorld {
    fn update(&mut self, _: Duration, commands: &[Command], events: &mut Vec<HostEvent>) {
        for command in commands {
            match *command {
                Command::EnterWorld => events.extend([HostEvent::Teleport(self.0), body(self.0)]),
                Command::Teleport(to) => events.push(HostEvent::Teleport(to)),
                _ => {}
            }
        }
    }
}

fn body(place: Place) -> HostEvent {
    let description = ObjectDescription {
        kind: LiveKind::Player,
        name: "".into(),
        model: ModelId(0x0200_0001),
        motions: MotionTableId(0x0900_0001),
        sounds: Default::default(),
        scripts: Default::default(),
        scale: 1.0,
        translucency: 0.0,
        is_attackable: false,
        default_effect: EffectRequest::default(),
    };
    let whereabouts = Whereabouts::Standing { position: place.position(0.0), rotation: place.heading.to_quat() };
    let (placement, state) = (Default::default(), ObjectState::GRAVITY);
    let object = NewObject { description, appearance: None, whereabouts, placement, state, movement: None };
    HostEvent::Live(HOST_PLAYER, ObjectEvent::Create(object.into()))
}
