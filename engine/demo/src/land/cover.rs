//! What the ground is made of at each vertex, and what grows on it.

use glam::{IVec2, Vec2, ivec2};

use super::grid::{COARSE, COARSE_SIDE, Grid, NEIGHBOURS, SIDE};
use crate::layout::{BIOME_CENTRES, BLOCK_CELLS, Biome, SITES, SiteKind};
use crate::math::{Random, ramp};
use crate::noise::Noise;
use landfall_space::CELL_SIDE;

/// The terrain types in use, by the numbers that the format gives them. Only 16 to 20 are water to a walker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    Rock = 0,
    Grass = 1,
    LushGrass = 3,
    Marsh = 4,
    LeafLitter = 5,
    Basalt = 6,
    Stubble = 7,
    DryEarth = 8,
    DryGrass = 9,
    Dunes = 10,
    Beach = 11,
    RedRock = 13,
    Scree = 14,
    Snow = 15,
    River = 16,
    Shallows = 18,
    Sea = 19,
    DeepSea = 20,
    ForestFloor = 21,
    Jungle = 23,
    Lava = 25,
    Moss = 28,
    Petals = 29,
    Road = 32,
}

/// A kind of scenery. Its number is the terrain word's scenery selector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scenery {
    Nothing,
    Pasture,
    Flowers,
    Wheat,
    Oaks,
    Birches,
    Pines,
    SnowPines,
    Maples,
    Cherries,
    Palms,
    Cacti,
    Acacias,
    Reeds,
    Willows,
    Toadstools,
    Boulders,
    Snags,
    Surf,
    Stream,
}

impl Scenery {
    pub const ALL: [Self; 20] = {
        use Scenery::*;
        [
            Nothing, Pasture, Flowers, Wheat, Oaks, Birches, Pines, SnowPines, Maples, Cherries, Palms, Cacti, Acacias,
            Reeds, Willows, Toadstools, Boulders, Snags, Surf, Stream,
        ]
    };
}

pub type Cover = (Ground, Scenery);

pub fn biomes(random: &mut Random) -> Grid<Biome> {
    let [east, north] = [(); 2].map(|()| Noise::new(random));
    let centres: Vec<_> = SITES.iter().map(|site| (site.block, site.biome)).chain(BIOME_CENTRES).collect();
    Grid::compute(COARSE_SIDE, |node| {
        let point = (node * COARSE).as_vec2();
        let warp = 70.0 * Vec2::new(east.rolling(point / 130.0, 4), north.rolling(point / 130.0, 4));
        let point = (point + warp.clamp_length_max(55.0)).as_ivec2();
        let nearest = centres.iter().min_by_key(|(block, _)| (block * BLOCK_CELLS).distance_squared(point));
        nearest.map_or(Biome::Meadow, |&(_, biome)| biome)
    })
}

/// What decides the cover of a vertex on dry land.
struct Conditions {
    biome: Biome,
    /// Metres above the sea, blurred so that the snow line wanders.
    altitude: f32,
    /// Rise over run.
    slope: f32,
    /// Positive in woods.
    woodland: f32,
    /// Small patches, in about -1..1, that vary the rest.
    patch: f32,
}

pub fn generate(heights: &Grid<f32>, rivers: &Grid<bool>, biomes: &Grid<Biome>, random: &mut Random) -> Grid<Cover> {
    let [woods, patches, dither] = [(); 3].map(|()| Noise::new(random));
    let mut woodland = Grid::compute(COARSE_SIDE, |node| woods.rolling((node * COARSE).as_vec2() / 26.0, 3));
    for site in &SITES {
        let (reach, wanted) = if site.kind == SiteKind::Glade { (12.0, 0.6) } else { (3.6, -0.4) };
        woodland.stamp(site.vertex().as_vec2() / COARSE as f32, reach, |woodland, _, distance| {
            *woodland += (wanted - *woodland) * ramp(reach, reach / 2.0, distance);
        });
    }
    Grid::compute(SIDE, |vertex| {
        let height = heights[vertex];
        match height {
            ..-11.0 => return (Ground::DeepSea, Scenery::Nothing),
            ..-3.0 => return (Ground::Sea, Scenery::Nothing),
            ..=0.0 => return (Ground::Shallows, Scenery::Surf),
            _ if rivers[vertex] => return (Ground::River, Scenery::Stream),
            _ => {}
        }
        let rise = |step: IVec2| heights.clamped(vertex + step).max(0.0) - heights.clamped(vertex - step).max(0.0);
        let patch = patches.rolling(vertex.as_vec2() / 6.0, 2);
        let scatter = |x, y| (dither.white(x, y) * 7.0) as i32 - 1;
        let conditions = Conditions {
            biome: biomes.clamped((vertex + ivec2(scatter(vertex.x, vertex.y), scatter(vertex.y, -vertex.x))) / COARSE),
            altitude: height * (1.0 + 0.2 * patch),
            slope: Vec2::new(rise(IVec2::X), rise(IVec2::Y)).length() / (2.0 * CELL_SIDE),
            woodland: woodland.sample(vertex.as_vec2() / COARSE as f32) + 0.2 * patch,
            patch,
        };
        let is_coast = height < 1.0 && NEIGHBOURS.iter().any(|&step| heights.clamped(vertex + step) <= 0.0);
        if is_coast || NEIGHBOURS[..4].iter().any(|&step| rivers.clamped(vertex + step)) {
            conditions.shore()
        } else {
            conditions.highland().unwrap_or_else(|| conditions.lowland())
        }
    })
}

impl Conditions {
    fn shore(&self) -> Cover {
        match self.biome {
            Biome::Tropic | Biome::Desert => (Ground::Beach, Scenery::Palms),
            Biome::Tundra | Biome::Ash => (Ground::Scree, Scenery::Boulders),
            Biome::Fen => (Ground::Marsh, Scenery::Reeds),
            _ => (Ground::Beach, if self.patch > 0.0 { Scenery::Reeds } else { Scenery::Nothing }),
        }
    }

    fn highland(&self) -> Option<Cover> {
        let Self { altitude, slope, patch, .. } = *self;
        Some(match self.biome {
            Biome::Desert if slope > 0.33 || altitude > 110.0 => (Ground::RedRock, Scenery::Nothing),
            Biome::Ash if altitude > 150.0 && patch.abs() < 0.12 => (Ground::Lava, Scenery::Nothing),
            Biome::Ash if slope > 0.4 || altitude > 150.0 => (Ground::Basalt, Scenery::Nothing),
            Biome::Tundra if slope > 1.15 + 0.4 * patch => (Ground::Rock, Scenery::Nothing),
            Biome::Tundra if altitude > 260.0 => (Ground::Snow, Scenery::Nothing),
            Biome::Desert | Biome::Ash | Biome::Tundra => return None,
            Biome::Blossom if slope < 1.25 + patch && (90.0..280.0).contains(&altitude) => {
                (Ground::Moss, Scenery::Pines)
            }
            _ if altitude > 270.0 && slope < 0.9 + (altitude - 270.0) / 130.0 => (Ground::Snow, Scenery::Nothing),
            _ if slope > 1.2 - altitude / 500.0 + 0.3 * patch || altitude > 245.0 => (Ground::Rock, Scenery::Nothing),
            Biome::Tropic => return None,
            _ if altitude > 205.0 => (Ground::Scree, Scenery::Boulders),
            _ if altitude > 90.0 && self.woodland > -0.25 => (Ground::Moss, Scenery::Pines),
            _ => return None,
        })
    }

    fn lowland(&self) -> Cover {
        let Self { woodland, patch, .. } = *self;
        match self.biome {
            Biome::Meadow if woodland > 0.24 => (Ground::ForestFloor, Scenery::Oaks),
            Biome::Meadow | Biome::Autumn if (0.12..=0.24).contains(&woodland) => (Ground::LushGrass, Scenery::Birches),
            Biome::Meadow | Biome::Autumn if woodland < -0.3 && self.slope < 0.07 && patch < -0.2 => {
                (Ground::Stubble, Scenery::Wheat)
            }
            Biome::Meadow | Biome::Blossom if patch > 0.22 => (Ground::LushGrass, Scenery::Flowers),
            Biome::Autumn if woodland > -0.15 => (Ground::LeafLitter, Scenery::Maples),
            Biome::Autumn => (Ground::DryGrass, Scenery::Pasture),
            Biome::Blossom if woodland > -0.1 => (Ground::Petals, Scenery::Cherries),
            Biome::Tropic if woodland > -0.1 => (Ground::Jungle, Scenery::Palms),
            Biome::Tropic => (Ground::Grass, Scenery::Flowers),
            Biome::Meadow | Biome::Blossom => (Ground::Grass, Scenery::Pasture),
            Biome::Tundra if woodland > -0.15 => (Ground::Snow, Scenery::SnowPines),
            Biome::Tundra => (Ground::Snow, Scenery::Boulders),
            Biome::Desert if woodland > 0.25 => (Ground::DryEarth, Scenery::Acacias),
            Biome::Desert => (Ground::Dunes, Scenery::Cacti),
            Biome::Fen if woodland > 0.25 => (Ground::Moss, Scenery::Toadstools),
            Biome::Fen if woodland > -0.1 => (Ground::Marsh, Scenery::Willows),
            Biome::Fen => (Ground::Marsh, Scenery::Reeds),
            Biome::Ash => (if patch > 0.35 { Ground::Lava } else { Ground::Basalt }, Scenery::Snags),
        }
    }
}

/// The bare ground between a biome's houses.
pub fn yard(biome: Biome) -> Ground {
    match biome {
        Biome::Tundra => Ground::Snow,
        Biome::Desert => Ground::Dunes,
        Biome::Autumn => Ground::DryGrass,
        Biome::Ash => Ground::Basalt,
        Biome::Fen => Ground::Moss,
        Biome::Meadow | Biome::Tropic | Biome::Blossom => Ground::Grass,
    }
}
