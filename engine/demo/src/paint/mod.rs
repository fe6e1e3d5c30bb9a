//! Texture painting. Coordinates run from 0 to 1, right and down, and every brush wraps around the edges.

pub mod building;
pub mod foliage;
pub mod ground;
pub mod light;

use glam::{Vec2, Vec3, vec2};

use crate::math::{Random, floor};

/// Red, green and blue in 0..1, as they are stored: not linear.
pub type Colour = Vec3;

pub const fn rgb(hex: u32) -> Colour {
    let [_, red, green, blue] = hex.to_be_bytes();
    Vec3::new(red as f32 / 255.0, green as f32 / 255.0, blue as f32 / 255.0)
}

/// Lighter and warmer for a positive `amount`, darker and cooler for a negative one, as a painter would shade it.
#[inline]
pub fn shade(colour: Colour, amount: f32) -> Colour {
    colour * (Vec3::ONE + Vec3::new(1.1, 1.0, 0.75) * amount)
}

#[derive(Clone, Copy)]
pub struct Texel {
    pub colour: Colour,
    pub alpha: f32,
}

/// A square image.
pub struct Canvas {
    /// A power of two.
    pub side: i32,
    pub texels: Vec<Texel>,
}

impl Canvas {
    pub fn translucent(side: i32, paint: impl Fn(Vec2) -> (Colour, f32)) -> Self {
        let mut texels = Vec::with_capacity((side * side) as usize);
        for y in 0..side {
            texels.extend((0..side).map(|x| {
                let (colour, alpha) = paint((vec2(x as f32, y as f32) + 0.5) / side as f32);
                Texel { colour, alpha }
            }));
        }
        Self { side, texels }
    }

    pub fn opaque(side: i32, paint: impl Fn(Vec2) -> Colour) -> Self {
        Self::translucent(side, |point| (paint(point), 1.0))
    }

    /// Wholly transparent. Filtering bleeds `fringe` into the edges of what is painted later.
    pub fn clear(side: i32, fringe: Colour) -> Self {
        Self::translucent(side, |_| (fringe, 0.0))
    }

    /// Paints the texels between `low` and `high`, each by as much as it lies inside a shape. `depth` is the distance
    /// inside the shape's outline.
    fn brush(&mut self, low: Vec2, high: Vec2, colour: Colour, depth: impl Fn(Vec2) -> f32) {
        let (side, wrap) = (self.side as f32, self.side - 1);
        for y in floor(low.y * side)..floor(high.y * side) + 1 {
            for x in floor(low.x * side)..floor(high.x * side) + 1 {
                let coverage = (depth((vec2(x as f32, y as f32) + 0.5) / side) * side + 0.5).min(1.0);
                if coverage > 0.0 {
                    let texel = &mut self.texels[((y & wrap) * self.side + (x & wrap)) as usize];
                    texel.colour = texel.colour.lerp(colour, coverage);
                    texel.alpha += (1.0 - texel.alpha) * coverage;
                }
            }
        }
    }

    /// A stroke whose half-width is `thickness` times `profile` of the fraction along it.
    fn shaped_stroke(&mut self, from: Vec2, to: Vec2, thickness: f32, colour: Colour, profile: impl Fn(f32) -> f32) {
        let span = to - from;
        let projector = span / span.length_squared().max(1e-9);
        self.brush(from.min(to) - thickness, from.max(to) + thickness, colour, |point| {
            let along = (point - from).dot(projector).clamp(0.0, 1.0);
            thickness * profile(along) - point.distance(from + span * along)
        });
    }

    pub fn line(&mut self, from: Vec2, to: Vec2, thickness: f32, colour: Colour) {
        self.shaped_stroke(from, to, thickness, colour, |_| 1.0);
    }

    /// A stroke that tapers to a point, as grass and needles do.
    pub fn blade(&mut self, root: Vec2, tip: Vec2, thickness: f32, colour: Colour) {
        self.shaped_stroke(root, tip, thickness, colour, |along| 1.0 - along * along);
    }

    /// A stroke that is pointed at both ends.
    pub fn leaf(&mut self, stem: Vec2, tip: Vec2, thickness: f32, colour: Colour) {
        self.shaped_stroke(stem, tip, thickness, colour, |along| 4.0 * along * (1.0 - along));
    }

    pub fn disc(&mut self, centre: Vec2, radius: f32, colour: Colour) {
        self.line(centre, centre, radius, colour);
    }

    pub fn rectangle(&mut self, low: Vec2, high: Vec2, colour: Colour) {
        self.brush(low, high, colour, |point| (point - low).min(high - point).min_element());
    }

    pub fn colour_at(&self, point: Vec2) -> Colour {
        let [x, y] = (point * self.side as f32).to_array().map(|along| floor(along) & (self.side - 1));
        self.texels[(y * self.side + x) as usize].colour
    }

    /// Calls `mark` at `count` random points, with the colour that is there.
    pub fn scatter(
        mut self,
        count: u32,
        random: &mut Random,
        mark: impl Fn(&mut Self, Vec2, Colour, &mut Random),
    ) -> Self {
        for _ in 0..count {
            let point = random.point();
            let beneath = self.colour_at(point);
            mark(&mut self, point, beneath, random);
        }
        self
    }

    /// Lightens or darkens each texel by what `amount` says of its place.
    pub fn shaded(mut self, amount: impl Fn(Vec2) -> f32) -> Self {
        for (index, texel) in (0..).zip(&mut self.texels) {
            let point = (vec2((index % self.side) as f32, (index / self.side) as f32) + 0.5) / self.side as f32;
            texel.colour = shade(texel.colour, amount(point));
        }
        self
    }
}
