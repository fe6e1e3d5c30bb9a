//! Smooth and cellular noise, for the land (endless) and for textures (repeating).

use glam::{Vec2, vec2};

use crate::math::{Random, floor, mix};

#[derive(Clone, Copy)]
pub struct Noise(u32);

/// The cell around a point, as [`Noise::voronoi`] finds it.
pub struct VoronoiCell {
    /// Distance to the cell's border, in cell widths.
    pub edge: f32,
    /// From the cell's centre to the point, in cell widths.
    pub offset: Vec2,
    /// The same for the whole cell, in 0..1.
    pub tone: f32,
}

impl Noise {
    pub fn new(random: &mut Random) -> Self {
        Self(random.bits() as u32)
    }

    #[inline]
    fn hash(self, x: i32, y: i32) -> u32 {
        let mixed = self.0 ^ (x as u32).wrapping_mul(0x8DA6_B343) ^ (y as u32).wrapping_mul(0xD816_3841);
        let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x2C1B_3C6D);
        (mixed ^ (mixed >> 13)).wrapping_mul(0x297A_2D39)
    }

    /// An unrelated value in 0..1 for each lattice point.
    #[inline]
    pub fn white(self, x: i32, y: i32) -> f32 {
        (self.hash(x, y) >> 8) as f32 / (1 << 24) as f32
    }

    /// Gradient noise in about -1..1, whose lattice coordinates are masked by `wrap`.
    #[inline]
    fn gradient(self, point: Vec2, wrap: [i32; 2]) -> f32 {
        let (x, y) = (floor(point.x), floor(point.y));
        let (across, up) = (point.x - x as f32, point.y - y as f32);
        let corner = |east: i32, north: i32| {
            let hash = self.hash((x + east) & wrap[0], (y + north) & wrap[1]);
            f32::from((hash >> 24) as i8) * (across - east as f32) + f32::from((hash >> 16) as i8) * (up - north as f32)
        };
        let ease = |along: f32| along * along * (3.0 - 2.0 * along);
        let south = mix(corner(0, 0), corner(1, 0), ease(across));
        let north = mix(corner(0, 1), corner(1, 1), ease(across));
        mix(south, north, ease(up)) / 64.0
    }

    /// The lattice of successive octaves, each twice as fine and turned so that no direction stands out.
    fn octaves(self, point: Vec2, count: u32) -> impl Iterator<Item = f32> {
        (0..count).scan(point, move |point, octave| {
            *point = vec2(1.6 * point.x - 1.2 * point.y, 1.2 * point.x + 1.6 * point.y);
            Some(Self(self.0.wrapping_add(octave)).gradient(*point * 0.5, [-1; 2]))
        })
    }

    /// Rolling noise in about -1..1, with features one unit across.
    pub fn rolling(self, point: Vec2, octaves: u32) -> f32 {
        self.octaves(point, octaves).fold((0.0, 0.7), |(sum, weight), value| (sum + value * weight, weight * 0.5)).0
    }

    /// Sharp crests in about 0..1, with the finer octaves kept to the high ground.
    pub fn ridges(self, point: Vec2, octaves: u32) -> f32 {
        let add = |(sum, weight): (f32, f32), value: f32| {
            let crest = (1.0 - value.abs()).max(0.0);
            (sum + crest * crest * weight, weight * (0.2 + 0.35 * crest))
        };
        self.octaves(point, octaves).fold((0.0, 0.55), add).0
    }

    /// Noise in about -1..1 that repeats over the unit square. The counts of features are powers of two.
    #[inline]
    pub fn tile(self, point: Vec2, across: i32, down: i32) -> f32 {
        self.gradient(point * vec2(across as f32, down as f32), [across - 1, down - 1])
    }

    /// Three octaves of [`Self::tile`].
    pub fn cloudy(self, point: Vec2, features: i32) -> f32 {
        let octave = |scale: i32| self.tile(point, features * scale, features * scale) / scale as f32;
        0.7 * (octave(1) + octave(2) + octave(4))
    }

    /// Divides the repeating unit square into about `count` by `count` irregular cells; `count` is a power of two.
    pub fn voronoi(self, point: Vec2, count: i32) -> VoronoiCell {
        let point = point * count as f32;
        let (column, row) = (floor(point.x), floor(point.y));
        let (mut nearest, mut second, mut offset, mut tone) = (f32::MAX, f32::MAX, Vec2::ZERO, 0);
        for x in column - 1..column + 2 {
            for y in row - 1..row + 2 {
                let [own_tone, _, east, north] = self.hash(x & (count - 1), y & (count - 1)).to_le_bytes();
                let away = point - vec2(x as f32, y as f32) - 0.12 - vec2(east.into(), north.into()) * 0.003;
                let distance = away.length_squared();
                second = second.min(distance.max(nearest));
                if distance < nearest {
                    (nearest, offset, tone) = (distance, away, own_tone);
                }
            }
        }
        VoronoiCell { edge: (second.sqrt() - nearest.sqrt()) / 2.0, offset, tone: f32::from(tone) / 255.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texture_noise_repeats() {
        let noise = Noise::new(&mut Random::new(1));
        let point = vec2(0.3125, 0.71875);
        assert_ne!(noise.cloudy(point, 4), 0.0);
        assert_eq!(noise.cloudy(point, 4), noise.cloudy(point + Vec2::ONE, 4));
        assert_eq!(noise.voronoi(point, 8).tone, noise.voronoi(point - Vec2::ONE, 8).tone);
    }
}
