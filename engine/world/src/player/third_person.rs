//! Places the camera behind the player, outside walls and bodies.

use glam::Vec3;
use landfall_space::Position;

use super::Viewpoint;
use super::character::offset_by;
use crate::collision::TestLimit;
use crate::{Body, Camera, Ray, World};

/// How far the eye keeps from what is behind it, and from what is beside it, in metres. Both are less than the room
/// that the player's body leaves around its head.
const CLEARANCE: f32 = 0.25;
const SIDE_CLEARANCE: f32 = 0.2;
/// The most collision tests in placing the eye.
const TESTS_MAX: u32 = 4096;

/// The eye up to `distance` behind that of `head`: as far as five parallel rays find room, and in none of `bodies`.
pub(super) fn eye(world: &World, head: &Camera, distance: f32, bodies: &[Body]) -> Position {
    let distance = distance.max(*Viewpoint::DISTANCES.start()).min(*Viewpoint::DISTANCES.end());
    let (back, limit) = (Ray { from: head.eye, direction: -head.forward, length: distance }, TestLimit::new(TESTS_MAX));
    let sides = [Vec3::ZERO, head.right(), -head.right(), head.up(), -head.up()];
    let starts = sides.into_iter().filter_map(|side| world.follow(offset_by(head.eye, side * SIDE_CLEARANCE)));
    let room = starts.fold(distance + CLEARANCE, |length, from| {
        world.ray_within(Ray { from, length, ..back }, &limit).map_or(length, |hit| hit.distance)
    });
    let mut length = (room - CLEARANCE).max(0.0);
    // Leaving one body may put the eye in the next.
    for _ in bodies {
        let Some(body) = bodies.iter().find(|body| is_in(body, offset_by(head.eye, back.direction * length))) else {
            break;
        };
        length = padded(body).hit_by(back).map_or(0.0, |hit| (hit.distance - 0.01).max(0.0));
    }
    world.end_of(Ray { length, ..back })
}

/// Whether an eye is in a body, or so near that it would see little else.
pub(super) fn is_in(body: &Body, eye: Position) -> bool {
    let Body { feet, radius, height, .. } = padded(body);
    let apart = eye.relative_to(feet.block()) - feet.local;
    apart.truncate().length() < radius && (0.0..height).contains(&apart.z)
}

fn padded(body: &Body) -> Body {
    Body { radius: body.radius + SIDE_CLEARANCE, height: body.height + SIDE_CLEARANCE, ..*body }
}
