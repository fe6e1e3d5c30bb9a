//! Places a biped's parts for a posture. Lengths are those of a human, in metres, unless a [`Build`] scales them.
//!
//! The parts, in order: hips, chest, head and crown; upper arm, forearm and hand on the right and then on the left;
//! thigh, shin and foot likewise. A limb's mesh hangs from its joint along -Z.

use glam::{Vec3, vec3};

use crate::math::Pose;

pub const RIGHT_HAND: i32 = 6;
pub const LEFT_HAND: i32 = 9;

pub const UPPER_ARM: f32 = 0.27;
pub const FOREARM: f32 = 0.28;
pub const THIGH: f32 = 0.42;
pub const SHIN: f32 = 0.42;
pub const ANKLE_HEIGHT: f32 = 0.08;
const HIP_HEIGHT: f32 = 0.912;
const HIP_WIDTH: f32 = 0.088;
/// From the hips, and then from the waist.
const WAIST: f32 = 0.1;
const NECK: f32 = 0.45;
const SHOULDER: Vec3 = vec3(0.195, 0.0, 0.37);

/// How a body is held. Angles are degrees of leaning forwards, leaning right and turning right. Of a pair, the right one
/// comes first, and +X is away from the body.
#[derive(Clone, Copy)]
pub struct Posture {
    /// Angles of the whole body about its feet.
    pub whole: Vec3,
    /// How far the hips are from where they rest.
    pub shift: Vec3,
    pub hips: Vec3,
    pub chest: Vec3,
    pub head: Vec3,
    /// From the shoulders, along the chest's axes.
    pub hands: [Vec3; 2],
    /// Where what the right hand holds points, along the chest's axes.
    pub blade: Vec3,
    /// From where they rest.
    pub feet: [Vec3; 2],
    /// Degrees that the toes point down.
    pub toes: [f32; 2],
}

impl Posture {
    pub fn blend(self, other: Self, amount: f32) -> Self {
        Self {
            whole: self.whole.lerp(other.whole, amount),
            shift: self.shift.lerp(other.shift, amount),
            hips: self.hips.lerp(other.hips, amount),
            chest: self.chest.lerp(other.chest, amount),
            head: self.head.lerp(other.head, amount),
            hands: [0, 1].map(|side| self.hands[side].lerp(other.hands[side], amount)),
            blade: self.blade.lerp(other.blade, amount),
            feet: [0, 1].map(|side| self.feet[side].lerp(other.feet[side], amount)),
            toes: [0, 1].map(|side| crate::math::mix(self.toes[side], other.toes[side], amount)),
        }
    }
}

/// Height, and the width of the body for that height, relative to a human's.
#[derive(Clone, Copy)]
pub struct Build {
    pub stature: f32,
    pub bulk: f32,
}

impl Build {
    pub const HUMAN: Self = Self { stature: 1.0, bulk: 1.0 };

    pub fn pose(self, posture: Posture) -> Vec<Pose> {
        let mirror = |side: usize, vector: Vec3| vector * vec3(1.0 - 2.0 * side as f32, 1.0, 1.0);
        let hips = Pose::at(Vec3::Z * HIP_HEIGHT + posture.shift).leaning(posture.hips);
        let chest = hips.then(Pose::at(Vec3::Z * WAIST)).leaning(posture.chest);
        let head = chest.then(Pose::at(Vec3::Z * NECK)).leaning(posture.head);
        let mut parts = vec![hips, chest, head, head];
        for (side, held) in [posture.blade, Vec3::Z].into_iter().enumerate() {
            let shoulder = SHOULDER * vec3(self.bulk, 1.0, 1.0);
            let [from, to] = [shoulder, shoulder + posture.hands[side]].map(|point| chest.point(mirror(side, point)));
            let elbow_way = chest.direction(mirror(side, vec3(0.55, -0.6, -0.5)));
            let (bones, hand) = limb(from, to, [UPPER_ARM, FOREARM], elbow_way);
            parts.extend(bones);
            parts.push(Pose::along(hand, chest.direction(held), chest.direction(vec3(1.0, 0.4 * side as f32, 0.1))));
        }
        for side in 0..2 {
            let hip = mirror(side, Vec3::X * HIP_WIDTH * self.bulk);
            let ankle = hip + mirror(side, posture.feet[side]) + Vec3::Z * ANKLE_HEIGHT;
            let knee_way = hips.direction(mirror(side, vec3(0.15, 1.0, 0.0)));
            let (bones, foot) = limb(hips.point(hip), ankle, [THIGH, SHIN], knee_way);
            parts.extend(bones);
            parts.push(Pose::at(foot).leaning(vec3(posture.toes[side], 0.0, 8.0 - 16.0 * side as f32)));
        }
        // A body that lies rests on its back, and not on its spine.
        let whole = Pose::at(Vec3::Z * 0.12 * posture.whole.x.abs() / 90.0).leaning(posture.whole);
        parts.into_iter().map(|part| whole.then(part).scaled(self.stature)).collect()
    }
}

/// Two bones that reach from `from` as near to `to` as they can, with their joint towards `bend`; and where they end.
fn limb(from: Vec3, to: Vec3, [upper, lower]: [f32; 2], bend: Vec3) -> ([Pose; 2], Vec3) {
    let (way, reach) = ((to - from).normalize(), from.distance(to).clamp(0.1, upper + lower - 0.001));
    let bend = bend.reject_from_normalized(way).normalize();
    let along = (upper * upper - lower * lower + reach * reach) / (2.0 * reach);
    let joint = from + way * along + bend * (upper * upper - along * along).sqrt();
    let (end, hinge) = (from + way * reach, way.cross(bend));
    ([Pose::along(from, from - joint, hinge), Pose::along(joint, joint - end, hinge)], end)
}
