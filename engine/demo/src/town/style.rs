//! The style of each biome's towns: its houses, props and textures.

use glam::vec2;
use landfall_space::ModelId;

use super::house::{BAY, House, HouseMaterials, HousePlan, Roof, STOREY};
use crate::kit::{Library, SurfaceKind};
use crate::layout::Biome;
use crate::math::Random;
use crate::models::effects::Effects;
use crate::models::flora::{Flora, Species};
use crate::models::furniture::Furniture;
use crate::models::street::Street;
use crate::models::{landmarks, plain};
use crate::paint::building::{self, half_timbered, masonry, plaster, weathered};
use crate::paint::{Canvas, foliage, rgb};

#[derive(Clone, Copy)]
enum WallKind {
    /// With these braces in each bay.
    Timbered(&'static [[f32; 4]]),
    Plastered,
    Logs,
    Stone,
}

#[derive(Clone, Copy)]
enum RoofCovering {
    /// With this roundness, from 0 for square to 1 for scalloped.
    Tiles(f32),
    Thatch,
    Smooth,
}

/// How one biome's houses are built, with colours as hexadecimal red, green and blue.
struct Architecture {
    /// For the ground floor, and for those above.
    wall_kinds: [WallKind; 2],
    wall_colours: [u32; 3],
    roof_covering: RoofCovering,
    roof_colours: [u32; 3],
    roofs: &'static [Roof],
    spire: Roof,
    /// Metres by which the upper floors overhang.
    overhang: f32,
    storeys: &'static [u32],
    timber: u32,
    stone: u32,
    /// The colour of shutters, flags and rugs.
    accent: u32,
}

const ARCHITECTURES: [(Biome, Architecture); 6] = [
    (
        Biome::Meadow,
        Architecture {
            wall_kinds: [WallKind::Stone, WallKind::Timbered(&[[0.0, 1.0, 0.5, 0.72], [0.0, 0.3, 0.22, 0.0]])],
            wall_colours: [0xF4E8CC, 0xF0D8A4, 0xF2DCCC],
            roof_covering: RoofCovering::Tiles(1.0),
            roof_colours: [0xC86840, 0xB05440, 0x647C98],
            roofs: &[Roof::Gable, Roof::GableFront, Roof::GableFront, Roof::Hip(1.0)],
            spire: Roof::Hip(3.2),
            overhang: 0.4,
            storeys: &[1, 2, 2, 2, 3],
            timber: 0x74503A,
            stone: 0xCCBCA0,
            accent: 0x3C78A0,
        },
    ),
    (
        Biome::Tropic,
        Architecture {
            wall_kinds: [WallKind::Plastered; 2],
            wall_colours: [0xFAF6EC, 0xF8E0B0, 0xF4C8B4],
            roof_covering: RoofCovering::Tiles(0.5),
            roof_colours: [0x3C7CC0, 0xD87848, 0x3898B0],
            roofs: &[Roof::Hip(0.5), Roof::Hip(0.5), Roof::Dome, Roof::Terrace],
            spire: Roof::Dome,
            overhang: 0.0,
            storeys: &[1, 2, 2, 3],
            timber: 0xA88C68,
            stone: 0xDCD4C0,
            accent: 0x2868B8,
        },
    ),
    (
        Biome::Tundra,
        Architecture {
            wall_kinds: [WallKind::Logs; 2],
            wall_colours: [0xA47048, 0x8C5C40, 0xA8503C],
            roof_covering: RoofCovering::Smooth,
            roof_colours: [0xF0F4FA, 0xE6EEF8, 0xF4F6F8],
            roofs: &[Roof::GableFront, Roof::GableFront, Roof::Gable],
            spire: Roof::Hip(2.6),
            overhang: 0.25,
            storeys: &[1, 1, 2],
            timber: 0x58402E,
            stone: 0x8C909C,
            accent: 0xB83830,
        },
    ),
    (
        Biome::Desert,
        Architecture {
            wall_kinds: [WallKind::Plastered; 2],
            wall_colours: [0xE4BC88, 0xD8A070, 0xF0D8AC],
            roof_covering: RoofCovering::Tiles(0.0),
            roof_colours: [0x38B0A8, 0xE0B040, 0x3C90B8],
            roofs: &[Roof::Terrace, Roof::Terrace, Roof::Dome],
            spire: Roof::Dome,
            overhang: 0.0,
            storeys: &[1, 1, 2, 2, 3],
            timber: 0x80583A,
            stone: 0xD0A878,
            accent: 0x209890,
        },
    ),
    (
        Biome::Blossom,
        Architecture {
            wall_kinds: [WallKind::Timbered(&[[0.0, 0.14, 0.5, 0.14]]); 2],
            wall_colours: [0xF8F2E4, 0xF0E6CC, 0xECE8E0],
            roof_covering: RoofCovering::Tiles(0.3),
            roof_colours: [0x4C6470, 0x3C7868, 0x505468],
            roofs: &[Roof::Pagoda],
            spire: Roof::Pagoda,
            overhang: 0.0,
            storeys: &[1, 1, 2],
            timber: 0xA8382A,
            stone: 0xA0A4A0,
            accent: 0xD04838,
        },
    ),
    (
        Biome::Autumn,
        Architecture {
            wall_kinds: [WallKind::Stone, WallKind::Timbered(&[[0.0, 0.72, 0.25, 0.0], [0.25, 0.72, 0.25, 1.0]])],
            wall_colours: [0xE8D8B0, 0xD8C8A8, 0xE4C490],
            roof_covering: RoofCovering::Thatch,
            roof_colours: [0xC8A45C, 0xB08C50, 0x9C8858],
            roofs: &[Roof::Hip(1.25), Roof::Gable, Roof::GableFront],
            spire: Roof::Hip(2.8),
            overhang: 0.3,
            storeys: &[1, 1, 2, 2],
            timber: 0x544034,
            stone: 0x9C9488,
            accent: 0x4C7C48,
        },
    ),
];

pub struct Style {
    pub biome: Biome,
    pub houses: Vec<House>,
    pub tower: House,
    pub mill: ModelId,
    pub arch: ModelId,
    pub street: Street,
    pub furniture: Furniture,
    pub trees: Species,
    /// Bushes and flowers, where they grow.
    pub garden: Species,
    pub flowers: Species,
}

impl Architecture {
    fn wall(&self, kind: WallKind, colour: u32, random: &mut Random) -> Canvas {
        weathered(match kind {
            WallKind::Timbered(braces) => half_timbered(plaster(rgb(colour), random), rgb(self.timber), braces),
            WallKind::Plastered => plaster(rgb(colour), random),
            WallKind::Logs => building::logs(rgb(colour), random),
            WallKind::Stone => masonry(rgb(self.stone).lerp(rgb(colour), 0.3), 4, 8, random),
        })
    }

    fn style(
        &self,
        biome: Biome,
        library: &mut Library,
        random: &mut Random,
        flora: &Flora,
        effects: &Effects,
    ) -> Style {
        let timber = library.matt(1.0, building::plain(rgb(self.timber), random));
        let boards = library.matt(1.6, building::planks(rgb(self.timber).lerp(rgb(0xC89C64), 0.6), random));
        let stone = library.matt(2.2, masonry(rgb(self.stone), 3, 6, random));
        let shutter = library.matt(1.0, building::planks(rgb(self.accent), random));
        let window = library.material(SurfaceKind::Luminous, building::window(rgb(self.timber), 2, 3));
        let indoors = self.wall(WallKind::Timbered(&[]), self.wall_colours[0], random);
        let indoors = library.matt(BAY, indoors).spanning(BAY, STOREY);
        let walls = self.wall_colours.map(|colour| {
            self.wall_kinds.map(|kind| library.matt(BAY, self.wall(kind, colour, random)).spanning(BAY, STOREY))
        });
        let roofs = self.roof_colours.map(rgb).map(|colour| match self.roof_covering {
            RoofCovering::Tiles(roundness) => library.matt(3.6, building::tiles(colour, roundness, random)),
            RoofCovering::Thatch => library.matt(4.0, building::thatch(colour, random)),
            RoofCovering::Smooth => library.matt(5.0, plaster(colour, random)),
        });
        let is_barren = matches!(biome, Biome::Tundra | Biome::Desert);
        let blooms =
            (!is_barren).then(|| library.material(SurfaceKind::CutOut, foliage::window_box(rgb(self.timber), random)));
        let materials =
            |walls, roof| HouseMaterials { walls, roof, timber, boards, stone, shutter, window, blooms, indoors };

        let design = |index: usize| {
            let roof = self.roofs[index % self.roofs.len()];
            let width = if index % 5 == 4 && roof != Roof::GableFront { 5.0 } else { 3.0 };
            let bays = vec2(width, if index.is_multiple_of(3) { 4.0 } else { 3.0 });
            let plan = HousePlan { bays, storeys: *random.pick(self.storeys), overhang: self.overhang, roof };
            House::new(library, &plan, &materials(*random.pick(&walls), roofs[(index + index / 4) % roofs.len()]))
        };
        let houses = (0..16).map(design).collect();
        let tower = HousePlan { bays: vec2(3.0, 3.0), storeys: 6, overhang: self.overhang, roof: self.spire };
        let trees = match biome {
            Biome::Tropic | Biome::Desert => flora.palms.clone(),
            Biome::Tundra => flora.snow_pines[..2].to_vec(),
            Biome::Blossom => flora.cherries.clone(),
            Biome::Autumn => flora.maples.clone(),
            _ => [&flora.oaks[..3], &flora.birches, &flora.cherries[..1]].concat(),
        };
        let soil = plain(
            library,
            match biome {
                Biome::Tundra => 0xE6EDF5,
                Biome::Desert => 0xD8B478,
                _ => 0x5C7C3C,
            },
        );
        let mill_wall = library.matt(3.0, plaster(rgb(self.wall_colours[0]), random));
        let style = Style {
            biome,
            houses,
            tower: House::new(library, &tower, &materials(walls[0], roofs[2])),
            mill: landmarks::mill(library, effects, [mill_wall, stone, roofs[0], boards, window]),
            arch: landmarks::arch(library, random, stone, 0xB898FF),
            street: Street::new(library, random, effects, [boards, stone, soil], self.accent),
            furniture: Furniture::new(library, random, effects, [boards, stone], self.accent),
            trees,
            flowers: if is_barren { Vec::new() } else { flora.flowers.clone() },
            garden: if is_barren { flora.boulders[..1].to_vec() } else { [&flora.bushes[..], &flora.flowers].concat() },
        };
        library.name(&[("Windmill", &[style.mill]), ("Arch", &[style.arch])]);
        style
    }
}

pub fn styles(library: &mut Library, random: &Random, flora: &Flora, effects: &Effects) -> Vec<Style> {
    let style = |(biome, architecture): &(Biome, Architecture)| {
        architecture.style(*biome, library, &mut random.branch(&format!("{biome:?}")), flora, effects)
    };
    ARCHITECTURES.iter().map(style).collect()
}
