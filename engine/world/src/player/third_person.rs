//! Places the camera behind the player, outside walls and shut doors.

use glam::Vec3;
use landfall_space::Position;

use super::Viewpoint;
use super::character::offset_by;
use crate::collision::TestLimit;
use crate::{Camera, Ray, SolidPart, World};

/// How far the eye keeps from what is behind it, in metres. It is less than the player's body leaves behind its head.
const CLEARANCE: f32 = 0.25;
/// The most collision tests in placing the eye.
const TESTS_MAX: u32 = 4096;

/// The eye up to `distance` behind that of `head`: as far as five parallel rays find room in the world and among `parts`.
pub(super) fn eye(world: &World, head: &Camera, distance: f32, parts: &[SolidPart]) -> Position {
    let distance = distance.max(*Viewpoint::DISTANCES.start()).min(*Viewpoint::DISTANCES.end());
    let (back, limit) = (Ray { from: head.eye, direction: -head.forward, length: distance }, TestLimit::new(TESTS_MAX));
    let sides = [Vec3::ZERO, head.right(), -head.right(), head.up(), -head.up()];
    let starts = sides.into_iter().filter_map(|side| world.follow(offset_by(head.eye, side * Camera::SIDE_CLEARANCE)));
    let room = starts
        .fold(distance + CLEARANCE, |length, from| world.free_length(Ray { from, length, ..back }, parts, &limit));
    world.end_of(Ray { length: (room - CLEARANCE).max(0.0), ..back })
}
