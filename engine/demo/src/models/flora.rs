//! The species, and the scenes in which they grow together.

use glam::{Vec2, Vec3, vec2, vec3};
use landfall_dat::records::{Scene, SceneObject};
use landfall_space::{ModelId, SceneId};

use super::trees::{self, Crown};
use super::{plain, small};
use crate::kit::{Assembly, Detail, Library, Material, Mesh, SurfaceKind};
use crate::land::Scenery;
use crate::math::{Pose, Random, compass, fraction};
use crate::noise::Noise;
use crate::paint::foliage::{self, Leaves};
use crate::paint::{Canvas, building, ground, rgb};

/// The models of one kind of plant or stone.
pub type Species = Vec<ModelId>;

pub struct Flora {
    pub oaks: Species,
    pub birches: Species,
    pub maples: Species,
    pub cherries: Species,
    pub snow_pines: Species,
    pub palms: Species,
    pub bushes: Species,
    pub flowers: Species,
    pub boulders: Species,
    pub toadstools: Species,
    poplars: Species,
    willows: Species,
    acacias: Species,
    pines: Species,
    cacti: Species,
    snags: Species,
    ferns: Species,
    grass: Species,
    tussocks: Species,
    wheat: Species,
    reeds: Species,
    sandstone: Species,
    obsidian: Species,
    ruins: Species,
}

/// A patch of `count` tufts.
fn patch(library: &mut Library, random: &mut Random, tuft: Canvas, count: u32, size: Vec2) -> ModelId {
    let material = library.material(SurfaceKind::CutOut, tuft);
    let mut mesh = Mesh::default();
    for index in 0..count {
        let foot = (compass(index as f32 * 137.5) * 0.65 * (index as f32).sqrt()).extend(-0.08);
        let size = size * random.between(0.7, 1.2);
        mesh.card(material, foot, (compass(random.heading()) * size.x).extend(0.0), Vec3::Z * size.y, |_| Vec3::Z);
    }
    library.mesh(&mesh, Detail::Within(55.0)).into()
}

fn boulder(library: &mut Library, random: &mut Random, stone: Material, radii: Vec3) -> ModelId {
    let noise = Noise::new(random);
    let lumpy = |point: Vec3| point * (1.0 + 0.3 * noise.rolling((point.truncate() + point.z) / radii.x * 1.3, 1));
    let mesh = Mesh::default().ball(stone, Vec3::Z * radii.z * 0.25, radii, 7).faceted(lumpy);
    let part = library.mesh(&mesh, Detail::Within(200.0 * radii.x));
    Assembly::of(&[part]).sphere(radii.z * 0.1, radii.min_element()).store(library)
}

/// A column that has broken off at `height`, with a drum that fell from it.
fn ruin(library: &mut Library, stone: Material, height: f32) -> ModelId {
    let mut mesh = Mesh::default();
    mesh.cuboid(stone, Vec3::NEG_Z, vec3(2.0, 2.0, 1.5));
    mesh.lathe(stone, Vec3::ZERO, 8, &[(0.9, 0.5), (0.7, 0.9), (0.62, height), (0.0, height + 0.3)]);
    let drum = [(1.5, 0.0), (1.51, 0.6), (3.2, 0.6), (3.21, 0.0)].map(|(x, radius)| (vec3(x, x / 2.0, 0.3), radius));
    mesh.tube(stone, 7, &drum);
    Assembly::of(&[library.mesh(&mesh, Detail::Within(400.0))]).cylinder(0.9, height).store(library)
}

impl Flora {
    pub fn new(library: &mut Library, random: &mut Random) -> Self {
        let [bark, dark_bark] = [0x7C5E42, 0x54443E].map(|hex| library.matt(2.0, foliage::bark(rgb(hex), random)));
        let birch_bark = library.matt(2.0, foliage::ringed_bark(rgb(0xE6E2D4), rgb(0x4A443E), random));
        let palm_bark = library.matt(1.5, foliage::ringed_bark(rgb(0xA48A62), rgb(0x745C40), random));

        let mut broadleaf = |bark, radii, clear, hues: &[Leaves]| -> Species {
            let crowns: Vec<_> = hues.iter().flat_map(|&leaves| [Crown::new(library, leaves, random); 3]).collect();
            crowns.into_iter().map(|crown| trees::broadleaf(library, random, bark, crown, radii, clear)).collect()
        };
        let oaks = broadleaf(bark, vec3(6.2, 6.2, 4.8), 4.2, &[Leaves(0x28582E, 0x86B448), Leaves(0x24523A, 0x66A04C)]);
        let birches = broadleaf(birch_bark, vec3(3.2, 3.2, 4.6), 4.0, &[Leaves(0x4C7C30, 0xBCD45C)]);
        let poplars = broadleaf(bark, vec3(2.4, 2.4, 7.5), 1.8, &[Leaves(0x2C5C34, 0x7CAC50)]);
        let autumn = [Leaves(0x8C3418, 0xF0902C), Leaves(0x701E1C, 0xD8502E), Leaves(0x9C6418, 0xF8CC48)];
        let maples = broadleaf(dark_bark, vec3(5.0, 5.0, 4.8), 3.6, &autumn);
        let cherries =
            broadleaf(dark_bark, vec3(4.8, 4.8, 3.2), 2.8, &[Leaves(0xC06890, 0xFFD0DE), Leaves(0xD0A0B4, 0xFFF0F2)]);
        let willows = broadleaf(dark_bark, vec3(5.6, 5.6, 5.4), 1.8, &[Leaves(0x24504C, 0x6CA478)]);
        let acacias = broadleaf(bark, vec3(5.4, 5.4, 1.6), 5.0, &[Leaves(0x4C642C, 0xA4B454)]);

        let [pines, snow_pines] = [Leaves(0x16382C, 0x548E54), Leaves(0x0E3830, 0xC4DCDC)].map(|needles| {
            let boughs = library.material(SurfaceKind::CutOut, foliage::boughs(needles, random)).two_sided();
            [13.0, 16.0, 19.0, 22.0].map(|height| trees::conifer(library, random, dark_bark, boughs, height)).to_vec()
        });
        let frond = library.material(SurfaceKind::CutOut, foliage::frond(Leaves(0x2A6634, 0x90C44C), random));
        let palms =
            [7.0, 9.0, 11.0, 13.0].map(|height| trees::palm(library, random, palm_bark, frond, height)).to_vec();
        let cactus = library.matt(1.5, foliage::bark(rgb(0x5E9458), random));
        let cacti = [3.5, 4.5, 6.0].map(|height| trees::branched_stem(library, random, cactus, height, 0.0)).to_vec();
        let snags =
            [6.0, 8.0, 10.0].map(|height| trees::branched_stem(library, random, dark_bark, height, 0.85)).to_vec();
        let stalk = plain(library, 0xE0D8C4);
        let toadstools = [(0x7A48B4, 0x8CF0E8, 9.0), (0x2E7CB0, 0xB0F8D0, 4.5), (0xC8483C, 0xFFDC98, 3.0)].map(
            |(cap, glow, height)| {
                let gills = library.material(SurfaceKind::Luminous, foliage::bark(rgb(glow), random));
                let cap = library.matt(4.0, foliage::spotted(rgb(cap), rgb(0xF0F4E8), random));
                trees::toadstool(library, random, [stalk, gills, cap], height)
            },
        );

        let bushes = [Leaves(0x2C6030, 0x7CB048), Leaves(0x386434, 0xA4BC54)].map(|leaves| {
            let mut mesh = Mesh::default();
            Crown::new(library, leaves, random).grow(&mut mesh, Vec3::Z * 0.7, vec3(1.4, 1.4, 1.1), 9, random);
            small(library, &mesh)
        });
        let ferns = [1.7, 2.3].map(|length| {
            let mut mesh = Mesh::default();
            trees::fronds(&mut mesh, frond, Vec3::Z * 0.25, length, 6, 2, random);
            library.mesh(&mesh, Detail::Within(50.0)).into()
        });
        let green = Leaves(0x4C8436, 0x9CC458);
        let mut tufts = |stalks, heads: &[u32], elongation, count, size| {
            let tuft = foliage::tuft(stalks, heads, elongation, random);
            patch(library, random, tuft, count, size)
        };
        let flowers = vec![
            tufts(green, &[0xE4483A, 0xF06A40], 1.0, 12, vec2(1.1, 0.75)),
            tufts(green, &[0xFFFFF4, 0xFFE070], 1.0, 12, vec2(1.1, 0.7)),
            tufts(green, &[0x8468D8, 0x6C88E8], 4.0, 12, vec2(1.1, 0.95)),
        ];
        let grass = vec![tufts(green, &[], 1.0, 14, vec2(1.3, 0.6))];
        let tussocks = vec![tufts(Leaves(0x907C48, 0xC8B878), &[], 1.0, 4, vec2(1.2, 0.8))];
        let wheat = vec![tufts(Leaves(0xB08C38, 0xE8CC6C), &[0xF0D680], 4.0, 44, vec2(2.0, 1.3))];
        let reeds = vec![tufts(Leaves(0x44703C, 0x94AC58), &[0x6C482C], 4.0, 10, vec2(1.3, 2.0))];
        let [boulders, sandstone, obsidian] = [0x94929A, 0xC08458, 0x504858].map(|hex| {
            let stone = library.matt(5.0, ground::crag(rgb(hex), Noise::new(random)));
            let sizes = [vec3(0.9, 0.7, 0.6), vec3(1.6, 1.3, 1.1), vec3(1.5, 1.7, 2.2), vec3(2.8, 2.1, 1.8)];
            sizes.map(|radii| boulder(library, random, stone, radii)).to_vec()
        });
        let marble = library.matt(3.0, building::masonry(rgb(0xDCD4C0), 1, 3, random));
        let ruins = [2.5, 4.5, 7.0].map(|height| ruin(library, marble, height)).to_vec();
        let (toadstools, bushes, ferns) = (toadstools.to_vec(), bushes.to_vec(), ferns.to_vec());
        let flora = Self {
            oaks,
            birches,
            maples,
            cherries,
            snow_pines,
            palms,
            bushes,
            flowers,
            boulders,
            toadstools,
            poplars,
            willows,
            acacias,
            pines,
            cacti,
            snags,
            ferns,
            grass,
            tussocks,
            wheat,
            reeds,
            sandstone,
            obsidian,
            ruins,
        };
        library.name(&[
            ("Oak", &flora.oaks),
            ("Birch", &flora.birches),
            ("Maple", &flora.maples),
            ("Cherry tree", &flora.cherries),
            ("Pine", &flora.snow_pines),
            ("Pine", &flora.pines),
            ("Palm", &flora.palms),
            ("Bush", &flora.bushes),
            ("Flowers", &flora.flowers),
            ("Boulder", &flora.boulders),
            ("Toadstool", &flora.toadstools),
            ("Poplar", &flora.poplars),
            ("Willow", &flora.willows),
            ("Acacia", &flora.acacias),
            ("Cactus", &flora.cacti),
            ("Dead tree", &flora.snags),
            ("Fern", &flora.ferns),
            ("Grass", &flora.grass),
            ("Grass", &flora.tussocks),
            ("Wheat", &flora.wheat),
            ("Reeds", &flora.reeds),
            ("Sandstone", &flora.sandstone),
            ("Obsidian", &flora.obsidian),
            ("Ruined column", &flora.ruins),
        ]);
        flora
    }

    /// The species of a kind of scenery, each with how many of it a terrain vertex has on average.
    fn species_mix(&self, scenery: Scenery) -> Vec<(&Species, f32)> {
        match scenery {
            Scenery::Nothing | Scenery::Surf | Scenery::Stream => Vec::new(),
            Scenery::Pasture => vec![
                (&self.grass, 1.8),
                (&self.flowers, 0.5),
                (&self.bushes, 0.3),
                (&self.oaks, 0.1),
                (&self.poplars, 0.14),
                (&self.ruins, 0.01),
                (&self.boulders, 0.1),
            ],
            Scenery::Flowers => vec![(&self.flowers, 2.6), (&self.bushes, 0.2), (&self.birches, 0.1)],
            Scenery::Wheat => vec![(&self.wheat, 6.0)],
            Scenery::Oaks => vec![
                (&self.oaks, 2.4),
                (&self.birches, 0.4),
                (&self.ferns, 3.6),
                (&self.bushes, 1.0),
                (&self.boulders, 0.2),
            ],
            Scenery::Birches => {
                vec![(&self.birches, 1.8), (&self.flowers, 0.6), (&self.grass, 0.6), (&self.bushes, 0.4)]
            }
            Scenery::Pines => vec![(&self.pines, 3.0), (&self.ferns, 0.4), (&self.boulders, 0.3)],
            Scenery::SnowPines => vec![(&self.snow_pines, 2.8), (&self.boulders, 0.2)],
            Scenery::Maples => vec![(&self.maples, 2.2), (&self.pines, 0.25), (&self.bushes, 0.4), (&self.ferns, 1.2)],
            Scenery::Cherries => {
                vec![(&self.cherries, 1.6), (&self.pines, 0.12), (&self.flowers, 1.2), (&self.bushes, 0.4)]
            }
            Scenery::Palms => vec![(&self.palms, 1.8), (&self.ferns, 1.5)],
            Scenery::Cacti => {
                vec![(&self.cacti, 0.4), (&self.sandstone, 0.4), (&self.tussocks, 0.9), (&self.ruins, 0.04)]
            }
            Scenery::Acacias => {
                vec![(&self.acacias, 0.7), (&self.tussocks, 1.3), (&self.cacti, 0.2), (&self.sandstone, 0.3)]
            }
            Scenery::Reeds => vec![(&self.reeds, 2.4)],
            Scenery::Willows => vec![(&self.willows, 1.3), (&self.reeds, 1.4), (&self.toadstools, 0.2)],
            Scenery::Toadstools => {
                vec![(&self.toadstools, 3.4), (&self.ferns, 1.6), (&self.willows, 0.3), (&self.reeds, 0.6)]
            }
            Scenery::Boulders => vec![(&self.boulders, 0.8), (&self.tussocks, 0.6)],
            Scenery::Snags => vec![(&self.snags, 0.7), (&self.obsidian, 1.0)],
        }
    }

    /// Several arrangements of a kind of scenery; each vertex takes one of them.
    pub fn scenes(&self, scenery: Scenery, library: &mut Library, random: &mut Random) -> Vec<SceneId> {
        let species_mix = self.species_mix(scenery);
        let arrangements = if species_mix.is_empty() { 0 } else { 6 };
        let arrange = |_| {
            let mut objects = Vec::new();
            let mut place = random.point();
            for &(species, mean) in &species_mix {
                let slots = (mean * 1.3).ceil();
                for _ in 0..slots as u32 {
                    // The game's displacements in x and y are not independent, so each object has a base of its own.
                    // These steps spread any number of them evenly.
                    place = (place + vec2(0.754_877_7, 0.569_840_3)).map(fraction);
                    objects.push(SceneObject {
                        model: *random.pick(species),
                        base: Pose::at((place * 20.0 - 12.0).extend(0.0)).into(),
                        frequency: mean / slots,
                        displacement: Vec2::splat(4.0),
                        min_scale: 0.75,
                        max_scale: 1.3,
                        max_rotation: 360.0,
                        min_slope: if [&self.flowers, &self.grass, &self.tussocks, &self.wheat, &self.reeds]
                            .contains(&species)
                        {
                            0.98
                        } else {
                            0.7
                        },
                        max_slope: 1.01,
                        ..SceneObject::default()
                    });
                }
            }
            library.add(0x12, SceneId, &Scene { objects })
        };
        (0..arrangements).map(arrange).collect()
    }
}
