//! Towns and hamlets: houses along the streets, and whatever fits in the gaps.

mod house;
mod style;

use std::f32::consts::PI;

use glam::{IVec2, Vec2, ivec2, vec2};
use landfall_dat::records::Building;
use landfall_space::{CELL_SIDE, ModelId};

use self::house::House;
pub use self::style::{Style, styles};
use crate::cells::{CellFile, Origin};
use crate::layout::{STREET_SPACING, is_street};
use crate::math::{Pose, Random, compass};
use crate::models::street::BED_HEIGHT;

/// From the middle of a street to its edge.
const KERB: f32 = 5.0;
/// From the middle of the square to its edge.
const SQUARE: f32 = CELL_SIDE + KERB;

/// A settlement being laid out on level ground. Positions are metres east and north of its centre.
struct Settlement<'a> {
    cells: &'a mut CellFile,
    origin: Origin,
    style: &'a Style,
    random: Random,
    /// The centres and half extents of the rectangles that are already in use.
    taken: Vec<(Vec2, Vec2)>,
}

impl Settlement<'_> {
    /// Takes a rectangle, if it is free.
    fn reserve(&mut self, centre: Vec2, half: Vec2) -> bool {
        let is_free =
            self.taken.iter().all(|&(other, reach)| ((other - centre).abs() - reach - half).max_element() >= 0.0);
        self.taken.extend(is_free.then_some((centre, half)));
        is_free
    }

    fn put(&mut self, model: ModelId, at: Vec2, heading: f32) {
        self.cells.put(self.origin, model, at.extend(0.0), heading);
    }

    fn put_any(&mut self, models: &[ModelId], at: Vec2) {
        let (model, heading) = (*self.random.pick(models), self.random.heading());
        self.put(model, at, heading);
    }

    /// Builds a house with its door at `door`, facing a point of the compass, if there is room.
    fn build(&mut self, house: &House, door: Vec2, heading: f32) -> bool {
        let front = compass(heading).round();
        let centre = door - front * house.half.y;
        if !self.reserve(centre, (front * house.half.y).abs() + (front.perp() * house.half.x).abs() + 0.7) {
            return false;
        }
        let (block, pose) = self.cells.locate(self.origin, centre.extend(0.0), heading);
        let portals = vec![house.add_rooms(pose, &self.style.furniture, &mut block.interior)];
        block.buildings.push(Building {
            model: house.shell.into(),
            frame: pose.into(),
            leaf_count: house.shell.leaf_count,
            portals,
        });
        if let Some(top) = house.chimney.filter(|_| self.random.chance(0.3)) {
            block.put(self.style.street.chimney_pot, pose.then(Pose::at(top)));
        }
        for side in [-1.0, 1.0] {
            let beside = door + front.perp() * side * self.random.between(2.2, 3.6) + front * 0.7;
            if self.random.chance(0.35) {
                self.put_any(&self.style.street.clutter, beside);
            }
        }
        true
    }

    /// Lines the frontage that runs `length` metres to the left from `start` with houses that face `heading`.
    fn build_row(&mut self, start: Vec2, heading: f32, length: f32, radius: f32) {
        let front = compass(heading).round();
        let mut along = 0.0;
        while along < length {
            let house = self.random.pick(&self.style.houses);
            let door = start + front.perp() * (along + house.half.x) - front * self.random.between(1.0, 2.2);
            // Towards the edge of town, gardens take the place of houses.
            let is_wanted =
                door.length() < radius * self.random.between(0.6, 1.0) && along + 2.0 * house.half.x < length;
            along += if is_wanted && self.build(house, door, heading) { 2.0 * house.half.x + 1.5 } else { 1.0 };
        }
    }

    /// Plants whatever room is left within `radius`, trying `density` places in every 100 square metres.
    fn plant(&mut self, radius: f32, density: f32) {
        for attempt in 0..(PI * radius * radius * density / 100.0) as u32 {
            let at = compass(self.random.heading()) * radius * self.random.unit().sqrt();
            let (species, room) = if attempt % 2 == 0 { (&self.style.trees, 3.2) } else { (&self.style.garden, 1.8) };
            if self.reserve(at, Vec2::splat(room)) {
                self.put_any(species, at);
            }
        }
    }

    fn flower_bed(&mut self, at: Vec2, has_tree: bool) {
        let Style { street, flowers, trees, .. } = self.style;
        self.put(street.bed, at, 0.0);
        for &flower in flowers {
            self.cells.put(self.origin, flower, at.extend(BED_HEIGHT), self.random.heading());
        }
        if has_tree {
            self.put_any(trees, at);
        }
    }

    fn square(&mut self) {
        let Style { street, arch, tower, flowers, .. } = self.style;
        self.put(street.fountain, Vec2::ZERO, 0.0);
        self.put(*arch, vec2(-12.0, 20.0), 180.0);
        self.put(street.cart, vec2(-21.0, -2.0), 20.0);
        self.put(street.cart, vec2(12.0, 21.0), 250.0);
        self.build(tower, vec2(11.0, SQUARE + 1.0), 180.0);
        for quarter in [0.0, 90.0, 180.0, 270.0] {
            let (out, left) = (compass(quarter).round(), compass(quarter).round().perp());
            self.put(street.bench, compass(quarter + 45.0) * 7.5, quarter + 225.0);
            self.put(street.lamp, compass(quarter + 45.0) * 9.5, quarter);
            self.put(street.bunting, out * (SQUARE + 3.0), quarter);
            self.flower_bed((out + left) * 22.0, true);
            self.flower_bed((out + left) * vec2(9.5, 12.5), flowers.is_empty());
            for across in [-1.0, 1.0] {
                self.put(street.lamp, out * 26.0 + left * 7.0 * across, quarter);
            }
            for across in [-14.0, -9.0, 9.0, 14.0].into_iter().filter(|_| quarter == 90.0 || quarter == 270.0) {
                let stall = *self.random.pick(&street.stalls);
                self.put(stall, out * 17.0 + left * across, quarter + 180.0);
                self.put_any(&street.clutter, out * 19.5 + left * (across + 1.5));
            }
            self.build_row(-out * SQUARE - left * SQUARE, quarter, 2.0 * SQUARE, f32::MAX);
        }
    }
}

pub fn town(cells: &mut CellFile, origin: Origin, radius: f32, style: &Style, random: Random) {
    let mut town = Settlement { cells, origin, style, random, taken: vec![(Vec2::ZERO, Vec2::splat(SQUARE))] };
    let reach = (radius / CELL_SIDE) as i32 + 2;
    let vertices = || (-reach..=reach).flat_map(|x| (-reach..=reach).map(move |y| ivec2(x, y)));
    let mut streets = Vec::new();
    for (vertex, step) in vertices().flat_map(|vertex| [(vertex, IVec2::X), (vertex, IVec2::Y)]) {
        let middle = (vertex.as_vec2() + step.as_vec2() / 2.0) * CELL_SIDE;
        // The whole grid is kept clear, because the seed decides along which of its lines the roads leave.
        if vertex.dot(step.perp()) % STREET_SPACING == 0 {
            town.taken.push((middle, step.as_vec2() * CELL_SIDE / 2.0 + KERB));
            if is_street(vertex, radius) && is_street(vertex + step, radius) && middle.abs().max_element() > SQUARE {
                streets.push((middle, step.as_vec2()));
            }
        }
    }
    town.square();
    for bearing in [-38.0, 62.0, 150.0] {
        let is_free = |turn: &f32| town.reserve(compass(bearing + turn) * (radius + 6.0), Vec2::splat(9.0));
        if let Some(turn) = (0..30).map(|turn| turn as f32).find(is_free) {
            town.put(style.mill, compass(bearing + turn) * (radius + 6.0), 195.0);
        }
    }
    for &(middle, along) in &streets {
        let side = if (middle.dot(along) / CELL_SIDE).rem_euclid(2.0) < 1.0 { 1.0 } else { -1.0 };
        town.put(style.street.lamp, middle + along.perp() * side * (KERB - 0.4), 0.0);
        if middle.perp_dot(along) == 0.0 {
            town.put(style.street.bunting, middle + along * 4.0, 90.0 * along.x);
        }
    }
    // Some trees were there before the houses.
    town.plant(radius, 0.12);
    let pitch = STREET_SPACING as f32 * CELL_SIDE;
    for lot in vertices().filter(|vertex| vertex.x % STREET_SPACING != 0 && vertex.y % STREET_SPACING != 0) {
        let centre = lot.as_vec2() * CELL_SIDE;
        // The sides that face the middle of town are built first, and so get the corners.
        let mut headings = [0.0, 90.0, 180.0, 270.0];
        headings.sort_by_key(|&heading| compass(heading).round().dot(centre) as i32);
        for heading in headings {
            let (front, half) = (compass(heading).round(), pitch / 2.0 - KERB);
            town.build_row(centre + (front - front.perp()) * half, heading, 2.0 * half, radius - 12.0);
        }
    }
    town.plant(radius + 14.0, 1.2);
}

/// A few houses at a crossing, and often a mill.
pub fn hamlet(cells: &mut CellFile, origin: Origin, style: &Style, random: Random) {
    const RADIUS: f32 = 44.0;
    let taken = vec![(Vec2::ZERO, vec2(RADIUS, KERB)), (Vec2::ZERO, vec2(KERB, RADIUS))];
    let mut hamlet = Settlement { cells, origin, style, random, taken };
    if hamlet.random.chance(0.6) && hamlet.reserve(Vec2::splat(30.0), Vec2::splat(11.0)) {
        hamlet.put(style.mill, Vec2::splat(30.0), 195.0);
    }
    for heading in [0.0, 90.0, 180.0, 270.0] {
        let front = compass(heading).round();
        hamlet.put(style.street.lamp, (front + front.perp()) * KERB, 0.0);
        let length = hamlet.random.between(8.0, 32.0);
        hamlet.build_row((front.perp() * 1.6 - front) * KERB, heading, length, RADIUS);
    }
    hamlet.plant(RADIUS, 1.0);
}
