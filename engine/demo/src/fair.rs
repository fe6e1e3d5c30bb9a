//! The fair: a maypole in the middle, a stage to the north, a fighting ring to the west, and stalls and tents all round.
//!
//! The world's description puts its people at the same offsets.

use glam::{IVec2, Vec2, Vec3, ivec2, vec2, vec3};
use landfall_space::ModelId;

use crate::cells::{CellFile, Origin};
use crate::kit::Library;
use crate::math::{Random, compass};
use crate::models::fairground::Fairground;
use crate::models::flora::{Flora, Species};

/// From the middle of the fair to the terrain vertex beside its portal.
pub const ARCH_VERTEX: IVec2 = ivec2(0, -3);

const STAGE: Vec2 = vec2(0.0, 50.0);
const RING: Vec2 = vec2(-33.0, 4.0);
const RING_RADIUS: f32 = 7.0;
const WHEEL: Vec2 = vec2(40.0, 46.0);
const STALLS_RADIUS: f32 = 52.0;

pub struct Fair {
    maypole: ModelId,
    stage: ModelId,
    ring: ModelId,
    wheel: ModelId,
    great_tent: ModelId,
    lantern_line: ModelId,
    tents: [ModelId; 6],
    stalls: [ModelId; 6],
    standards: [ModelId; 6],
    balloons: [ModelId; 3],
    trees: Species,
    flowers: Species,
}

impl Fair {
    pub fn new(library: &mut Library, random: &mut Random, flora: &Flora) -> Self {
        let kit = Fairground::new(library, random);
        let fair = Self {
            maypole: kit.maypole(library),
            stage: kit.stage(library),
            ring: kit.ring(library, RING_RADIUS),
            wheel: kit.wheel(library),
            great_tent: kit.tent(library, 11.0, 2),
            lantern_line: kit.lantern_line(library, 16.0),
            tents: std::array::from_fn(|colour| kit.tent(library, 3.6 + 0.5 * (colour % 3) as f32, colour)),
            stalls: std::array::from_fn(|colour| kit.stall(library, colour)),
            standards: std::array::from_fn(|colour| kit.standard(library, colour)),
            balloons: [0, 1, 5].map(|colour| kit.balloon(library, colour)),
            trees: [&flora.oaks[..3], &flora.birches, &flora.cherries].concat(),
            flowers: flora.flowers.clone(),
        };
        library.name(&[
            ("Maypole", &[fair.maypole]),
            ("Stage", &[fair.stage]),
            ("Fighting ring", &[fair.ring]),
            ("Big wheel", &[fair.wheel]),
            ("Tent", &[fair.great_tent]),
            ("Lanterns", &[fair.lantern_line]),
            ("Tent", &fair.tents),
            ("Market stall", &fair.stalls),
            ("Banner", &fair.standards),
            ("Balloon", &fair.balloons),
        ]);
        fair
    }

    pub fn lay_out(&self, cells: &mut CellFile, origin: Origin, random: &mut Random) {
        let balloons = [vec3(-52.0, 105.0, 26.0), vec3(22.0, 170.0, 44.0), vec3(150.0, 120.0, 30.0)];
        self.balloons.iter().zip(balloons).for_each(|(&balloon, at)| cells.put(origin, balloon, at, 0.0));
        let mut put = |model, at: Vec2, heading| cells.put(origin, model, Vec3::from((at, 0.0)), heading);
        put(self.maypole, Vec2::ZERO, 0.0);
        put(self.stage, STAGE, 180.0);
        put(self.ring, RING, 0.0);
        put(self.wheel, WHEEL, 205.0);
        put(self.great_tent, vec2(-40.0, 48.0), 150.0);

        // The avenue from the south.
        for (number, y) in [-58.0, -49.0, -40.0, -31.0].into_iter().enumerate() {
            put(self.lantern_line, Vec2::Y * y, 0.0);
            for side in [-1.0, 1.0] {
                put(self.standards[number], vec2(10.5 * side, y + 4.5), 0.0);
            }
        }
        // An arc of stalls on either side, with tents behind them.
        for side in [-1.0, 1.0] {
            for number in 0..19 {
                let bearing = side * (58.0 + 5.8 * number as f32);
                let (outwards, inwards) = (compass(bearing), bearing + 180.0);
                let stall = if number % 4 == 3 { self.standards } else { self.stalls }[random.below(6)];
                put(stall, outwards * STALLS_RADIUS, inwards);
                if number % 2 == 0 {
                    put(
                        self.tents[(number / 2 + 3 * usize::from(side > 0.0)) % 6],
                        outwards * random.between(61.0, 66.0),
                        inwards,
                    );
                }
            }
            for number in 0..3 {
                put(self.standards[2 * number], vec2(side * 17.0, 22.0 + 9.0 * number as f32), 0.0);
            }
        }
        // A wood, which is open to the lake in the north and to the avenue in the south.
        for _ in 0..260 {
            let (bearing, distance) = (random.spread(170.0), random.between(73.0, 100.0));
            let is_tree = bearing.abs() > 42.0 && random.chance(0.5);
            put(
                *random.pick(if is_tree { &self.trees } else { &self.flowers }),
                compass(bearing) * distance,
                random.heading(),
            );
        }
    }
}
