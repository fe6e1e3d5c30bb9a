//! Keeps an object on the floor and in its cell as it moves.
//!
//! Testing the floor and the walls in every frame would be most of the cost of a crowd. So a walker looks ahead once for
//! each stretch of its way, and between looks follows the terrain, or the slope that it found.

use glam::{Vec2, Vec3};
use landfall_space::terrain::is_walkable;
use landfall_space::{BLOCK_SIDE, CellId, GRAVITY, Position};

use crate::collision::TestLimit;
use crate::player::{CHEST, CharacterQuery, KNEE, STEP_DOWN, offset_by};
use crate::{Ray, Target, World};

/// The metres between two looks where there are floors or walls about: the length of a stair or two.
const STRETCH: f32 = 0.5;
/// The same where there is nothing but terrain.
const OPEN_STRETCH: f32 = 2.0;
/// The metres that a walker leaves between its middle and a wall. It fits through a narrow doorway.
const WALL_GAP: f32 = 0.3;
/// The most collision tests of one look.
const TESTS_MAX: u32 = 2048;
/// The longest move of one frame, in metres, which bounds the work that a host's absurd speed can cause.
const MOVE_MAX: f32 = 8.0;
/// A shorter move is rounding.
const MOVE_MIN: f32 = 1e-5;
/// What is further below the terrain than this many metres was sent without a height. Water is less deep.
const BURIED: f32 = 2.0;
const FALL_SPEED_MAX: f32 = 55.0;

#[derive(Clone, Copy, Default)]
pub(super) enum Footing {
    /// It has been put somewhere, and has not yet looked at what is under it.
    #[default]
    Unknown,
    /// It stays where the host has it, like a door or an item.
    Fixed,
    Standing,
    Walking(Stretch),
    Flying {
        velocity: Vec3,
    },
}

/// What a walker found when it last looked ahead.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    start: Position,
    /// The metres to the next look.
    left: f32,
    /// The rise in a metre. With `None` it follows the terrain.
    slope: Option<f32>,
    /// The level normal of a wall ahead, or zero, and the metres that it may still go towards that wall.
    wall: Vec2,
    room: f32,
}

/// A walker has left its cell, and is in no other. It has been put back to where it last looked.
pub(super) struct Lost;

impl Footing {
    /// Finds what is under an object that has been put at `feet`.
    pub fn find(feet: &mut Position, is_walker: bool, world: &World) -> Self {
        if let Some(height) = terrain_over(*feet, world) {
            feet.local.z = height;
        }
        if !is_walker {
            return Self::Fixed;
        }
        if !is_open(*feet, world) {
            *feet = world.locate(offset_by(*feet, KNEE)).map_or(*feet, |knee| offset_by(knee, -KNEE));
        }
        Self::stand(feet, world)
    }

    fn stand(feet: &mut Position, world: &World) -> Self {
        let Some(height) = floor_under(*feet, world) else { return Self::Flying { velocity: Vec3::ZERO } };
        feet.local.z = height;
        Self::Standing
    }

    /// Moves a walker by its `stride`, which slides along walls, and by `glide`, which passes through them.
    #[inline]
    pub fn walk(&mut self, feet: &mut Position, stride: Vec2, glide: Vec2, world: &World) -> Result<(), Lost> {
        let length = (stride + glide).length();
        if !(MOVE_MIN..f32::INFINITY).contains(&length) {
            if let Self::Walking(_) = self {
                self.find_cell(feet, world)?;
                *self = Self::stand(feet, world);
            }
            return Ok(());
        }
        let pieces = (length.min(MOVE_MAX) / STRETCH) as u32 + 1;
        let share = (MOVE_MAX / length).min(1.0) / pieces as f32;
        let (stride, glide, length) = (stride * share, glide * share, length * share);
        for _ in 0..pieces {
            if !matches!(self, Self::Walking(stretch) if stretch.left >= length) {
                self.look_ahead(feet, (stride + glide) / length, length, world)?;
            }
            let Self::Walking(stretch) = self else { break };
            stretch.advance(feet, stride, glide, length, world);
        }
        Ok(())
    }

    fn look_ahead(&mut self, feet: &mut Position, direction: Vec2, length: f32, world: &World) -> Result<(), Lost> {
        let mut stretch = Stretch { start: *feet, left: OPEN_STRETCH, slope: None, wall: Vec2::ZERO, room: 0.0 };
        if is_open(*feet, world) && terrain_at(*feet, world).is_some_and(|height| height >= feet.local.z - STRETCH) {
            *self = Self::Walking(stretch);
            return Ok(());
        }
        self.find_cell(feet, world)?;
        let (limit, way) = (&TestLimit::new(TESTS_MAX), direction.extend(0.0));
        let ray = Ray { from: offset_by(*feet, CHEST), direction: way, length: STRETCH + WALL_GAP };
        let is_wall = |hit: &crate::Hit| !is_walkable(hit.normal) && !matches!(hit.target, Target::Terrain(_));
        if let Some(hit) = world.ray_within(ray, limit).filter(is_wall) {
            stretch.wall = hit.normal.truncate().normalize_or_zero();
            stretch.room = (-direction.dot(stretch.wall) * hit.distance - WALL_GAP).max(0.0);
        }
        let query = CharacterQuery::new(world, *feet, limit);
        let ahead = (stretch.wall == Vec2::ZERO).then(|| floor_at(&query, feet.local + way * STRETCH)).flatten();
        *self = match ahead.or_else(|| floor_at(&query, feet.local)) {
            Some(height) => {
                let slope = Some((height - feet.local.z) / STRETCH);
                Self::Walking(Stretch { start: *feet, left: STRETCH, slope, ..stretch })
            }
            // It steps off an edge at the speed of a frame at 60 Hz, which is near enough until the host's next position.
            None => Self::Flying { velocity: way * (length * 60.0).min(MOVE_MAX) },
        };
        Ok(())
    }

    fn find_cell(&mut self, feet: &mut Position, world: &World) -> Result<(), Lost> {
        let found = follow(*feet, world);
        let start = if let Self::Walking(stretch) = self { stretch.start } else { *feet };
        *feet = found.unwrap_or(start);
        found.map(drop).ok_or_else(|| {
            *self = Self::Standing;
            Lost
        })
    }

    /// Moves what is in the air for `seconds`, and by `glide`. Returns whether it has come to rest.
    pub fn fly(
        velocity: &mut Vec3,
        feet: &mut Position,
        glide: Vec3,
        falls: bool,
        seconds: f32,
        world: &World,
    ) -> bool {
        if falls {
            velocity.z = (velocity.z - GRAVITY * seconds).max(-FALL_SPEED_MAX);
        }
        let by = (*velocity * seconds + glide).clamp_length_max(MOVE_MAX);
        let pieces = by.length() as u32 + 1;
        for _ in 0..pieces {
            let mut to = offset_by(*feet, by / pieces as f32);
            let above = Position { local: to.local.with_z(feet.local.z), ..to };
            let floor = falls.then(|| floor_under(above, world)).flatten().filter(|floor| *floor >= to.local.z);
            to.local.z = floor.unwrap_or(to.local.z);
            let Some(to) = follow(to, world) else {
                // It has met a wall or a ceiling, and drops from there if it can.
                let is_stuck = !falls || (velocity.truncate() == Vec2::ZERO && velocity.z < 0.0);
                *velocity = Vec3::Z * velocity.z.min(0.0);
                return is_stuck;
            };
            *feet = to;
            if floor.is_some() && velocity.z <= 0.0 {
                return true;
            }
        }
        false
    }
}

impl Stretch {
    #[inline]
    fn advance(&mut self, feet: &mut Position, stride: Vec2, glide: Vec2, length: f32, world: &World) {
        let towards_wall = -stride.dot(self.wall);
        let blocked = (towards_wall - self.room).max(0.0);
        (self.room, self.left) = (self.room - towards_wall + blocked, self.left - length);
        let mut to =
            offset_by(*feet, (stride + glide + self.wall * blocked).extend(self.slope.unwrap_or(0.0) * length));
        if !to.cell.is_indoors() {
            let point = to.local.truncate();
            if point.min_element() >= 0.0 && point.max_element() < BLOCK_SIDE {
                to.cell = CellId::outdoor(to.block(), point);
            } else {
                to = to.normalized().filter(|to| world.buckets.has_near(to.block())).unwrap_or(*feet);
            }
        }
        if self.slope.is_none() {
            to.local.z = terrain_at(to, world).unwrap_or(to.local.z);
        }
        *feet = to;
    }
}

/// The height of the terrain over a position that was sent without a height.
pub(super) fn terrain_over(position: Position, world: &World) -> Option<f32> {
    let ground = world.ground(position.block()).filter(|_| !position.cell.is_indoors())?;
    Some(ground.height(position.local.truncate())).filter(|height| position.local.z < height - BURIED)
}

/// The height at which feet stand on the terrain. They sink into water.
#[inline]
fn terrain_at(feet: Position, world: &World) -> Option<f32> {
    let point = feet.local.truncate();
    world.ground(feet.block()).map(|ground| ground.height(point) - ground.water_depth(point))
}

/// Whether there is nothing but terrain for an [`OPEN_STRETCH`] in every direction.
fn is_open(feet: Position, world: &World) -> bool {
    !feet.cell.is_indoors() && world.is_open(offset_by(feet, KNEE), OPEN_STRETCH + WALL_GAP, &TestLimit::new(TESTS_MAX))
}

/// The highest floor or terrain from the chest down to a step below the feet.
fn floor_under(feet: Position, world: &World) -> Option<f32> {
    match is_open(feet, world) {
        true => terrain_at(feet, world).filter(|height| *height >= feet.local.z - STEP_DOWN),
        false => floor_at(&CharacterQuery::new(world, feet, &TestLimit::new(TESTS_MAX)), feet.local),
    }
}

fn floor_at(query: &CharacterQuery<'_>, feet: Vec3) -> Option<f32> {
    let support = query.support(feet);
    let highest = support.floor.into_iter().chain(support.ground.map(|ground| ground.height)).reduce(f32::max);
    highest.filter(|height| *height >= feet.z - STEP_DOWN)
}

/// The same feet after a short move, in the cell that they have come to. `None` if that is in no loaded cell.
fn follow(feet: Position, world: &World) -> Option<Position> {
    let knee = world.follow(offset_by(feet, KNEE)).filter(|knee| world.buckets.has_near(knee.block()))?;
    Some(Position { local: knee.local.with_z(feet.local.z), ..knee })
}
