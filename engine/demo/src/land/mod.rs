//! The terrain of the whole map: relief, then rivers, then level ground to build on, then roads, then what covers it.

mod cover;
mod grid;
mod relief;
mod rivers;
mod roads;

use glam::{IVec2, ivec2};

pub use self::cover::{Ground, Scenery};
use self::grid::{COARSE, Grid, NEIGHBOURS, SHORE, SIDE};
use crate::layout::{BLOCK_CELLS, BLOCKS, Biome, ISLETS, SITES, SiteKind};
use crate::math::Random;

/// The radius of a hamlet's level ground, in cells.
const HAMLET_RADIUS: f32 = 2.9;

/// Metres for each height index: fine steps on the plains, where terraces would show, and 700 m at the top.
pub fn height_table() -> [f32; 256] {
    std::array::from_fn(|index| {
        let high = index as f32 / 255.0;
        127.5 * high + 572.5 * high * high * high
    })
}

/// One terrain vertex.
pub struct Vertex {
    pub height_index: u8,
    pub ground: Ground,
    pub scenery: Scenery,
    pub paved: bool,
}

pub struct Land {
    height_indices: Grid<u8>,
    cover: Grid<cover::Cover>,
    paved: Grid<bool>,
    biomes: Grid<Biome>,
    /// The vertices, each at the centre of a landblock, where a few houses stand by a road.
    pub hamlets: Vec<IVec2>,
}

impl Land {
    pub const STAGES: u32 = 4;

    pub fn generate(random: &Random, stage_done: &dyn Fn()) -> Self {
        let mut heights = relief::generate(&mut random.branch("relief"));
        stage_done();
        let rivers = rivers::carve(&mut heights, &mut random.branch("rivers"));
        stage_done();
        let hamlets = choose_hamlets(&heights, &rivers, &mut random.branch("hamlets"));
        for &hamlet in &hamlets {
            let level = heights[hamlet];
            relief::level(&mut heights, hamlet.as_vec2(), HAMLET_RADIUS, level);
        }
        // Water is a ground texture, so it would appear to run uphill unless each shore starts level with it.
        let mut heights = Grid::compute(SIDE, |vertex| {
            let is_shore =
                heights[vertex] > SHORE && NEIGHBOURS.iter().any(|&step| heights.clamped(vertex + step) <= 0.0);
            if is_shore { SHORE } else { heights[vertex] }
        });
        for site in &SITES {
            relief::level(&mut heights, site.vertex().as_vec2(), site.level_radius(), site.level);
        }
        let paved = roads::generate(&heights, &rivers, &hamlets);
        stage_done();

        let biomes = cover::biomes(&mut random.branch("biomes"));
        let mut cover = cover::generate(&heights, &rivers, &biomes, &mut random.branch("cover"));
        for site in &SITES {
            let yard = cover::yard(site.biome);
            let (radius, clearing) = match site.kind {
                SiteKind::Town(_) | SiteKind::Hub => (site.level_radius() - 0.8, (yard, Scenery::Nothing)),
                SiteKind::Fair => (site.level_radius() - 0.4, (Ground::LushGrass, Scenery::Nothing)),
                SiteKind::Glade => (0.5, (Ground::LushGrass, Scenery::Flowers)),
                SiteKind::Lookout if site.biome == Biome::Meadow => (2.0, (Ground::LushGrass, Scenery::Flowers)),
                SiteKind::Lookout => (0.5, (yard, Scenery::Nothing)),
            };
            cover.stamp(site.vertex().as_vec2(), radius, |cover, _, _| *cover = clearing);
        }
        for islet in &ISLETS {
            let trees = if biomes[islet.vertex / COARSE] == Biome::Tropic { Scenery::Palms } else { Scenery::Pines };
            cover.stamp(islet.vertex.as_vec2(), islet.radius + 1.4, |cover, _, distance| {
                *cover =
                    if distance <= islet.radius { (Ground::Grass, Scenery::Nothing) } else { (Ground::Scree, trees) };
            });
        }
        for &hamlet in &hamlets {
            cover.stamp(hamlet.as_vec2(), 2.0, |cover, _, _| {
                *cover = (cover::yard(biomes[hamlet / COARSE]), Scenery::Nothing)
            });
        }
        let table = height_table();
        let height_indices =
            Grid::compute(SIDE, |vertex| table[1..].partition_point(|&step| step <= heights[vertex]) as u8);
        stage_done();
        Self { height_indices, cover, paved, biomes, hamlets }
    }

    pub fn vertex(&self, vertex: IVec2) -> Vertex {
        let (ground, scenery) = self.cover[vertex];
        Vertex { height_index: self.height_indices[vertex], ground, scenery, paved: self.paved[vertex] }
    }

    pub fn height(&self, vertex: IVec2) -> f32 {
        height_table()[usize::from(self.height_indices[vertex])]
    }

    /// Whether there is nothing but sea or lake for a cell around `vertex`.
    pub fn is_open_water(&self, vertex: IVec2) -> bool {
        let is_water = |at| {
            self.cover.contains(at) && matches!(self.cover[at].0, Ground::Shallows | Ground::Sea | Ground::DeepSea)
        };
        NEIGHBOURS.iter().all(|&step| is_water(vertex + step))
    }

    pub fn biome(&self, vertex: IVec2) -> Biome {
        self.biomes[vertex / COARSE]
    }
}

/// Tries a few landblocks in each district of the map, and takes the first that is dry, gentle and far from a site.
fn choose_hamlets(heights: &Grid<f32>, rivers: &Grid<bool>, random: &mut Random) -> Vec<IVec2> {
    const DISTRICT: i32 = 12;
    let suits = |block: IVec2| {
        let centre = block * BLOCK_CELLS + BLOCK_CELLS / 2;
        let mut around = (-7..=7).flat_map(|x| (-7..=7).map(move |y| centre + ivec2(x, y)));
        let gentle = around.all(|at| heights[at] > 1.0 && !rivers[at] && (heights[at] - heights[centre]).abs() < 22.0);
        (gentle && SITES.iter().all(|site| site.block.distance_squared(block) > 16)).then_some(centre)
    };
    let districts = (0..BLOCKS / DISTRICT).flat_map(|x| (0..BLOCKS / DISTRICT).map(move |y| ivec2(x, y) * DISTRICT));
    let mut hamlets: Vec<_> = districts
        .filter_map(|corner| {
            (0..4).find_map(|_| suits(corner + 2 + (random.point() * (DISTRICT - 2) as f32).as_ivec2()))
        })
        .collect();
    // Roads then grow outwards from the capital, as branches of a tree.
    hamlets.sort_by_key(|hamlet| hamlet.distance_squared(SITES[0].vertex()));
    hamlets
}
