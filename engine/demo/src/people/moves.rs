//! Postures over time. `time` runs from 0 to 1 over a cycle or an action.

use glam::{Vec3, vec3};

use super::skeleton::Posture;
use crate::math::{cos, fraction, mix, ramp, sin};

pub const REST: Posture = Posture {
    whole: Vec3::ZERO,
    shift: Vec3::ZERO,
    hips: Vec3::ZERO,
    chest: Vec3::ZERO,
    head: Vec3::ZERO,
    hands: [vec3(0.08, 0.06, -0.525); 2],
    blade: vec3(0.2, 0.75, 0.6),
    feet: [vec3(0.025, 0.0, 0.0); 2],
    toes: [0.0; 2],
};

pub const FISTS_UP: Posture = Posture {
    shift: vec3(0.0, 0.0, -0.08),
    hips: vec3(4.0, 0.0, 20.0),
    chest: vec3(8.0, 0.0, -4.0),
    head: vec3(-6.0, 0.0, -14.0),
    hands: [vec3(-0.08, 0.22, -0.02), vec3(-0.06, 0.34, 0.02)],
    feet: [vec3(0.08, -0.2, 0.0), vec3(0.05, 0.2, 0.0)],
    ..REST
};

pub const SWORD_UP: Posture =
    Posture { hands: [vec3(0.1, 0.3, -0.22), vec3(-0.04, 0.33, -0.14)], blade: vec3(-0.1, 0.6, 0.8), ..FISTS_UP };

pub const LYING: Posture = Posture {
    whole: vec3(-89.0, 0.0, 0.0),
    shift: vec3(0.0, 0.0, -0.03),
    head: vec3(4.0, 0.0, 45.0),
    hands: [vec3(0.45, -0.04, 0.15), vec3(0.3, -0.04, -0.4)],
    blade: vec3(0.8, 0.0, 0.5),
    feet: [vec3(0.15, 0.0, 0.0), vec3(0.06, -0.02, 0.14)],
    toes: [35.0, 50.0],
    ..REST
};

/// Eases from each posture to the next, at their times.
fn keys(time: f32, keys: &[(f32, Posture)]) -> Posture {
    let next = keys.partition_point(|key| key.0 < time).clamp(1, keys.len() - 1);
    keys[next - 1].1.blend(keys[next].1, ramp(keys[next - 1].0, keys[next].0, time))
}

/// Eases from `stance` into `posture`, and back at the end.
fn within(stance: Posture, time: f32, posture: Posture) -> Posture {
    stance.blend(posture, ramp(0.0, 0.2, time) * ramp(1.0, 0.8, time))
}

pub fn idle(stance: Posture, time: f32) -> Posture {
    let (sway, breath) = (sin(360.0 * time), sin(720.0 * time));
    Posture {
        shift: stance.shift + vec3(0.018 * sway, 0.0, -0.004 * sway * sway),
        chest: stance.chest + vec3(1.2 * breath, -1.5 * sway, 0.0),
        head: stance.head + vec3(-breath, 0.0, 12.0 * sway * sway * sway),
        hands: stance.hands.map(|hand| hand + Vec3::Y * 0.012 * breath),
        ..stance
    }
}

/// A way of stepping.
#[derive(Clone, Copy)]
pub struct Gait {
    /// Where one cycle, of two steps, takes the body.
    pub stride: Vec3,
    /// The share of a cycle for which a foot is on the ground, and how high it is lifted between.
    contact: f32,
    lift: f32,
    /// From 0 for a walk to 1 for a run.
    haste: f32,
}

pub const WALK: Gait = Gait { stride: vec3(0.0, 1.35, 0.0), contact: 0.55, lift: 0.1, haste: 0.0 };
pub const RUN: Gait = Gait { stride: vec3(0.0, 2.9, 0.0), contact: 0.26, lift: 0.36, haste: 1.0 };
pub const SIDESTEP: Gait = Gait { stride: vec3(0.6, 0.0, 0.0), contact: 0.5, lift: 0.07, haste: 0.0 };
pub const TURN: Gait = Gait { stride: Vec3::ZERO, contact: 0.5, lift: 0.06, haste: 0.0 };

impl Gait {
    /// When the left and the right foot come down. A cycle starts with the feet side by side, as they are at rest.
    pub fn footfalls(self) -> [f32; 2] {
        [0.5, 1.0].map(|middle| middle - self.contact / 2.0)
    }

    /// A foot on the ground moves back exactly as fast as the body moves on, so it does not slide.
    pub fn step(self, stance: Posture, time: f32) -> Posture {
        let Self { stride, contact, lift, haste } = self;
        let (swing, bounce) = (sin(360.0 * time) * stride.y.min(1.0), cos(720.0 * time));
        let mut posture = Posture {
            shift: Vec3::Z * mix(0.024 * (bounce - 1.4) * stride.y.min(1.0) - 0.005, -0.06 - 0.04 * bounce, haste),
            hips: vec3(8.0 * haste, 0.0, 7.0 * swing),
            chest: vec3(2.0 + 6.0 * haste, 0.0, -13.0 * swing),
            head: vec3(-10.0 * haste, 0.0, 6.0 * swing),
            ..stance
        };
        for (side, sign) in [1.0, -1.0].into_iter().enumerate() {
            let phase = fraction(time + contact / 2.0 + 0.5 * side as f32);
            let aloft = ((phase - contact) / (1.0 - contact)).max(0.0);
            let ahead = if phase < contact { 0.5 - phase / contact } else { ramp(0.0, 1.0, aloft) - 0.5 };
            let wide = Vec3::X * stride.x * 0.12;
            posture.feet[side] =
                stride * vec3(sign, 1.0, 1.0) * contact * ahead + wide + Vec3::Z * lift * sin(180.0 * aloft.sqrt());
            posture.toes[side] = (25.0 + 35.0 * haste) * sin(180.0 * aloft.sqrt()) * (1.0 - aloft);
            // An arm swings freely unless it is on guard.
            if stance.hands[side] == REST.hands[side] {
                let walking = REST.hands[side] + vec3(0.0, 0.19 * sign * swing, 0.025 * swing * swing);
                let running = vec3(0.05, 0.1 + 0.2 * sign * swing, -0.3 + 0.08 * sign * swing);
                posture.hands[side] = walking.lerp(running, haste);
            }
        }
        posture
    }
}

pub fn fall(stance: Posture, time: f32) -> Posture {
    let flail = sin(360.0 * time);
    Posture {
        hands: [1.0, -1.0].map(|sign| vec3(0.42, 0.08 + 0.08 * sign * flail, 0.05)),
        feet: [vec3(0.04, 0.2 + 0.05 * flail, 0.3), vec3(0.04, -0.18 - 0.05 * flail, 0.14)],
        toes: [25.0, 40.0],
        ..stance
    }
}

pub fn die(time: f32) -> Posture {
    let struck = Posture {
        whole: vec3(-8.0, 0.0, 0.0),
        shift: vec3(0.0, -0.05, -0.2),
        chest: vec3(22.0, 0.0, 10.0),
        hands: [vec3(0.25, 0.25, -0.25), vec3(-0.15, 0.2, -0.15)],
        ..REST
    };
    let rebound = Posture { whole: vec3(-83.0, 0.0, 0.0), head: vec3(20.0, 0.0, 20.0), ..LYING };
    keys(time, &[(0.0, REST), (0.35, struck), (0.72, LYING), (0.85, rebound), (1.0, LYING)])
}

pub fn wave(time: f32) -> Posture {
    let hands = [vec3(0.24 + 0.13 * sin(1440.0 * time), 0.12, 0.4), REST.hands[1]];
    within(REST, time, Posture { hands, blade: Vec3::Z, chest: vec3(0.0, -5.0, 0.0), ..REST })
}

pub fn point(time: f32) -> Posture {
    let hands = [vec3(0.08, 0.53, 0.14), vec3(0.0, 0.02, -0.36)];
    within(REST, time, Posture { hands, chest: vec3(-3.0, 0.0, -12.0), head: vec3(-8.0, 0.0, 10.0), ..REST })
}

pub fn bow(time: f32) -> Posture {
    let bent = Posture {
        shift: vec3(0.0, -0.1, -0.04),
        hips: vec3(28.0, 0.0, 0.0),
        chest: vec3(24.0, 0.0, 0.0),
        head: vec3(12.0, 0.0, 0.0),
        hands: [vec3(-0.2, 0.19, -0.2), vec3(0.42, -0.08, -0.25)],
        ..REST
    };
    keys(time, &[(0.0, REST), (0.35, bent), (0.6, bent), (1.0, REST)])
}

pub fn cheer(time: f32) -> Posture {
    let pump = sin(1440.0 * time);
    let hop = Vec3::Z * 0.1 * pump.max(0.0);
    let cheering = Posture {
        shift: hop + Vec3::Z * 0.05 * pump.min(0.0),
        chest: vec3(-6.0, 0.0, 0.0),
        head: vec3(-12.0, 0.0, 0.0),
        hands: [vec3(0.2, 0.1, 0.43 + 0.07 * pump); 2],
        blade: vec3(0.3 * pump, 0.0, 1.0),
        feet: REST.feet.map(|foot| foot + hop),
        ..REST
    };
    within(REST, time, cheering)
}

pub fn clap(time: f32) -> Posture {
    let hands = [vec3(-0.075 + 0.08 * cos(2880.0 * time), 0.32, 0.0); 2];
    within(REST, time, Posture { hands, head: vec3(-5.0, 0.0, 0.0), ..REST })
}

/// Four kicks with an arm in the air, and then a spin with both arms out.
pub fn dance(time: f32) -> Posture {
    let beat = sin(1080.0 * time);
    let [right, left] = [beat.max(0.0), (-beat).max(0.0)];
    let arm = |raised: f32| vec3(0.14, 0.06, -0.32).lerp(vec3(0.3, 0.1, 0.45), ramp(0.0, 0.8, raised));
    let jig = Posture {
        shift: vec3(-0.06 * beat, 0.0, 0.08 * beat.abs() - 0.08),
        hips: vec3(0.0, 5.0 * beat, -14.0 * beat),
        chest: vec3(0.0, 6.0 * beat, 24.0 * beat),
        head: vec3(-6.0, -8.0 * beat, 0.0),
        hands: [arm(left), arm(right)],
        blade: Vec3::Z,
        feet: [right, left].map(|kick| vec3(0.04, 0.24 * kick, 0.22 * kick * kick)),
        toes: [right, left].map(|kick| 30.0 * kick),
        ..REST
    };
    let spinning = Posture { hands: [vec3(0.5, 0.05, 0.12); 2], feet: jig.feet.map(|foot| foot * 0.4), ..jig };
    let whole = Vec3::Z * 360.0 * ramp(0.66, 1.0, time);
    Posture { whole, ..jig.blend(spinning, ramp(0.62, 0.72, time) * ramp(1.0, 0.92, time)) }
}

/// From a guard, draws back, lunges and recovers. Each of the two is a hand's place and a blade's direction.
fn blow(guard: Posture, time: f32, side: usize, [drawn, landed]: [(Vec3, Vec3); 2]) -> Posture {
    let twist = 1.0 - 2.0 * side as f32;
    let moment = |(hand, blade): (Vec3, Vec3), lunge: f32| {
        let mut hands = guard.hands;
        hands[side] = hand;
        Posture {
            shift: guard.shift + vec3(0.0, 0.16 * lunge, -0.05 * lunge.abs()),
            hips: guard.hips + vec3(6.0, 0.0, -16.0 * twist) * lunge,
            chest: guard.chest + vec3(10.0, 0.0, -26.0 * twist) * lunge,
            head: guard.head + vec3(-12.0, 0.0, 36.0 * twist) * lunge,
            hands,
            blade,
            feet: [guard.feet[0], guard.feet[1] + Vec3::Y * 0.16 * lunge.max(0.0)],
            ..guard
        }
    };
    let (drawn, landed) = (moment(drawn, -0.6), moment(landed, 1.0));
    keys(time, &[(0.0, guard), (0.3, drawn), (0.48, landed), (0.62, landed), (1.0, guard)])
}

/// High, middle and low.
pub fn punch(kind: usize, time: f32) -> Posture {
    let landed = vec3(0.0, 0.54, [0.2, 0.05, -0.15][kind]);
    blow(FISTS_UP, time, kind % 2, [vec3(0.05, 0.12, -0.08), landed].map(|hand| (hand, REST.blade)))
}

/// A thrust, a high and a middle slash, and a backhand.
pub fn sword_stroke(kind: usize, time: f32) -> Posture {
    let strokes = [
        [(vec3(0.12, 0.0, -0.3), vec3(-0.5, 1.0, 0.1)), (vec3(0.1, 0.54, 0.05), vec3(0.3, 1.0, 0.35))],
        [(vec3(0.14, 0.08, 0.4), vec3(0.0, -0.6, 0.8)), (vec3(0.05, 0.5, -0.05), vec3(0.2, 1.0, 0.1))],
        [(vec3(0.45, 0.08, 0.0), vec3(0.8, -0.2, 0.5)), (vec3(-0.1, 0.5, -0.02), vec3(-0.4, 1.0, 0.3))],
        [(vec3(-0.28, 0.28, 0.05), vec3(-0.9, 0.1, 0.5)), (vec3(0.35, 0.42, 0.0), vec3(0.8, 0.7, 0.25))],
    ];
    blow(SWORD_UP, time, 0, strokes[kind])
}
