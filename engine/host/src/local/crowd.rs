//! Makes up the characters of a [`Crowd`].

use std::sync::Arc;

use landfall_space::{BLOCK_SIDE, Heading, Place};

use super::obstacles::Obstacles;
use super::population::{Body, Equipment, Inhabitant, Paces, Pastime, Role, Territory};
use crate::message::Crowd;

const NAMES: [&str; 8] = ["Farmer", "Weaver", "Pilgrim", "Trader", "Miller", "Shepherd", "Potter", "Traveller"];
/// Of every so many characters, the last two fight each other.
const PAIR_EVERY: u32 = 16;
/// The metres between two who fight.
const PAIR_GAP: f32 = 1.3;

impl Crowd {
    /// As many live objects as a client shows.
    const COUNT_MAX: u32 = 16_384;

    /// How many landblocks from the player's it reaches.
    pub(super) fn reach(&self) -> u32 {
        ((self.ahead.abs() + self.radius) / BLOCK_SIDE).ceil() as u32
    }

    /// The world's `human`, with whatever this crowd asks for in its place.
    fn body(&self, human: Option<&Body>) -> Option<Body> {
        let mut body = match (human, self.model) {
            (Some(human), model) if model.is_none_or(|model| model == human.model) => human.clone(),
            (_, model) => Body { model: model?, ..Body::default() },
        };
        if let Some(motions) = self.motions.filter(|&motions| motions != body.motions) {
            (body.motions, body.paces) = (motions, Some(Paces::HUMAN));
        }
        Some(body)
    }

    /// Nobody, if there is no model to draw them with. It reads the landblocks that they stand on, and waits for that.
    pub(super) fn members(&self, human: Option<&Body>, player: Place, obstacles: &mut Obstacles) -> Vec<Inhabitant> {
        let Some(body) = self.body(human).map(Arc::new) else { return Vec::new() };
        let (from, ahead) = (player.position(0.0), player.heading.forward().truncate() * self.ahead);
        let reach = -(self.reach() as i32)..=self.reach() as i32;
        let offsets = reach.clone().flat_map(|x| reach.clone().map(move |y| (x, y)));
        offsets.filter_map(|(x, y)| from.block().offset(x, y)).for_each(|block| obstacles.hurry(block));
        let territory = Territory { centre: obstacles.follow(from, ahead), radius: self.radius };
        let (names, sayings) = (NAMES.map(Arc::<str>::from), Arc::<[_]>::from([]));
        let mut random = fastrand::Rng::with_seed(self.count.into());

        let mut members: Vec<Inhabitant> = Vec::new();
        let count = self.count.min(Self::COUNT_MAX);
        for number in 0..count {
            let (start, heading, pastime) = match (PAIR_EVERY - number % PAIR_EVERY, members.last()) {
                (1, Some(rival)) => {
                    let start = obstacles.follow(rival.start, rival.heading.forward().truncate() * PAIR_GAP);
                    (start, rival.heading.turned(180.0), Pastime::Spar)
                }
                (2, _) if number + 1 < count => {
                    let inner = Territory { radius: (self.radius - PAIR_GAP).max(0.0), ..territory };
                    (obstacles.random_spot(inner, &mut random), Heading(360.0 * random.f32()), Pastime::Spar)
                }
                _ => {
                    let start = obstacles.random_spot(territory, &mut random);
                    (start, Heading(360.0 * random.f32()), Pastime::Mingle(territory))
                }
            };
            members.push(Inhabitant {
                name: Arc::clone(&names[random.usize(..names.len())]),
                body: Arc::clone(&body),
                equipment: Equipment::default(),
                start,
                heading,
                role: Role::Person { pastime, sayings: Arc::clone(&sayings) },
            });
        }
        members
    }
}
