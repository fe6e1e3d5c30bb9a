//! The places that are the same for every seed. `profiles/worlds/demo.toml` names them, and a test checks that the two
//! agree.

use glam::{IVec2, Vec2, ivec2, vec2};
use landfall_space::CELL_SIDE;

/// Cells along a landblock.
pub const BLOCK_CELLS: i32 = 8;
/// Landblocks along the map.
pub const BLOCKS: i32 = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Biome {
    Meadow,
    Tropic,
    Tundra,
    Desert,
    Blossom,
    Autumn,
    Fen,
    Ash,
}

/// What stands on a site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SiteKind {
    /// Streets and houses out to this many metres.
    Town(f32),
    /// The ring of portals.
    Hub,
    /// The fairground.
    Fair,
    /// A clearing in deep forest.
    Glade,
    /// A knoll with a view.
    Lookout,
}

/// A landform beside a site, given by its offset in metres to the east and north.
#[derive(Clone, Copy)]
pub enum Landform {
    Peak { offset: Vec2, radius: f32, height: f32 },
    Water { offset: Vec2, radius: f32 },
}

/// A level piece of ground at the centre of a landblock.
pub struct Site {
    pub name: &'static str,
    pub block: IVec2,
    /// Metres above the sea.
    pub level: f32,
    pub biome: Biome,
    pub kind: SiteKind,
    pub landforms: &'static [Landform],
}

impl Site {
    /// The terrain vertex at the centre.
    pub fn vertex(&self) -> IVec2 {
        self.block * BLOCK_CELLS + BLOCK_CELLS / 2
    }

    /// The radius of the level ground, in cells.
    pub fn level_radius(&self) -> f32 {
        match self.kind {
            SiteKind::Town(radius) => radius / CELL_SIDE + 2.0,
            SiteKind::Hub | SiteKind::Glade => 2.3,
            SiteKind::Fair => 4.4,
            SiteKind::Lookout => 1.45,
        }
    }
}

const fn peak(east: f32, north: f32, radius: f32, height: f32) -> Landform {
    Landform::Peak { offset: vec2(east, north), radius, height }
}

const fn water(east: f32, north: f32, radius: f32) -> Landform {
    Landform::Water { offset: vec2(east, north), radius }
}

/// The first is the capital, from which the roads spread.
pub const SITES: [Site; 13] = [
    Site {
        name: "Alderwick",
        block: ivec2(0x7F, 0x7F),
        level: 5.0,
        biome: Biome::Meadow,
        kind: SiteKind::Town(160.0),
        landforms: &[
            water(60.0, 460.0, 270.0),
            water(430.0, 300.0, 240.0),
            peak(-330.0, 1400.0, 900.0, 540.0),
            peak(720.0, 1350.0, 800.0, 450.0),
            peak(200.0, 1650.0, 700.0, 330.0),
            peak(-1050.0, 900.0, 800.0, 270.0),
            peak(-130.0, -350.0, 260.0, 52.0),
        ],
    },
    Site {
        name: "Gullhaven",
        block: ivec2(0xB8, 0x34),
        level: 3.0,
        biome: Biome::Tropic,
        kind: SiteKind::Town(125.0),
        landforms: &[
            water(20.0, -490.0, 290.0),
            water(300.0, -1500.0, 1100.0),
            water(1200.0, -4800.0, 3300.0),
            peak(-520.0, -820.0, 330.0, 130.0),
            peak(-200.0, 800.0, 650.0, 190.0),
        ],
    },
    Site {
        name: "Frostholm",
        block: ivec2(0x78, 0xCC),
        level: 60.0,
        biome: Biome::Tundra,
        kind: SiteKind::Town(115.0),
        landforms: &[
            peak(200.0, 1100.0, 900.0, 520.0),
            peak(-900.0, 600.0, 800.0, 400.0),
            peak(1100.0, 100.0, 700.0, 330.0),
        ],
    },
    Site {
        name: "Sunwell",
        block: ivec2(0x48, 0x48),
        level: 4.0,
        biome: Biome::Desert,
        kind: SiteKind::Town(130.0),
        landforms: &[water(320.0, 60.0, 110.0), peak(-300.0, 850.0, 520.0, 210.0), peak(600.0, 900.0, 430.0, 160.0)],
    },
    Site {
        name: "Blossomgate",
        block: ivec2(0xC4, 0x96),
        level: 5.0,
        biome: Biome::Blossom,
        kind: SiteKind::Town(120.0),
        landforms: &[
            water(-380.0, 150.0, 190.0),
            peak(150.0, 620.0, 300.0, 230.0),
            peak(-380.0, 820.0, 320.0, 290.0),
            peak(620.0, 380.0, 260.0, 170.0),
        ],
    },
    Site {
        name: "Emberfall",
        block: ivec2(0x3C, 0x9C),
        level: 24.0,
        biome: Biome::Autumn,
        kind: SiteKind::Town(120.0),
        landforms: &[peak(0.0, 620.0, 480.0, 110.0), peak(700.0, 1200.0, 850.0, 420.0), water(-560.0, -120.0, 220.0)],
    },
    Site {
        name: "Waystones",
        block: ivec2(0x8C, 0x70),
        level: 46.0,
        biome: Biome::Meadow,
        kind: SiteKind::Hub,
        landforms: &[water(0.0, 620.0, 330.0), peak(300.0, 1550.0, 850.0, 430.0)],
    },
    Site {
        name: "Elderwood",
        block: ivec2(0x68, 0x8C),
        level: 28.0,
        biome: Biome::Meadow,
        kind: SiteKind::Glade,
        landforms: &[],
    },
    Site {
        name: "Glimmerfen",
        block: ivec2(0xAC, 0x68),
        level: 2.0,
        biome: Biome::Fen,
        kind: SiteKind::Glade,
        landforms: &[water(40.0, 170.0, 70.0)],
    },
    Site {
        name: "Cinder Waste",
        block: ivec2(0xB0, 0xC0),
        level: 40.0,
        biome: Biome::Ash,
        kind: SiteKind::Lookout,
        landforms: &[peak(0.0, 1100.0, 950.0, 480.0)],
    },
    Site {
        name: "Eagle's Rest",
        block: ivec2(0x88, 0xA4),
        level: 175.0,
        biome: Biome::Meadow,
        kind: SiteKind::Lookout,
        landforms: &[
            water(60.0, 720.0, 250.0),
            peak(0.0, -110.0, 430.0, 115.0),
            peak(-600.0, 1450.0, 800.0, 580.0),
            peak(800.0, 1300.0, 750.0, 500.0),
            peak(100.0, 1750.0, 700.0, 430.0),
        ],
    },
    Site {
        name: "World's End",
        block: ivec2(0xFE, 0x80),
        level: 30.0,
        biome: Biome::Meadow,
        kind: SiteKind::Lookout,
        landforms: &[water(-120.0, 450.0, 380.0), peak(-900.0, -200.0, 600.0, 150.0)],
    },
    Site {
        name: "Midsummer Fair",
        block: ivec2(0xB0, 0x88),
        level: 5.0,
        biome: Biome::Meadow,
        kind: SiteKind::Fair,
        landforms: &[
            water(40.0, 470.0, 290.0),
            peak(-520.0, 1350.0, 800.0, 400.0),
            peak(520.0, 1500.0, 850.0, 460.0),
            peak(-620.0, 480.0, 380.0, 90.0),
            peak(680.0, 520.0, 360.0, 70.0),
        ],
    },
];

#[derive(Clone, Copy, PartialEq)]
pub enum Landmark {
    Castle,
    Lighthouse,
}

/// A flat-topped rock in a site's water.
pub struct Islet {
    pub vertex: IVec2,
    /// Metres above the sea.
    pub level: f32,
    /// The radius of its top, in cells.
    pub radius: f32,
    pub landmark: Landmark,
}

pub const ISLETS: [Islet; 3] = [
    Islet {
        vertex: ivec2(0x80 * BLOCK_CELLS, 0x81 * BLOCK_CELLS + 4),
        level: 26.0,
        radius: 1.5,
        landmark: Landmark::Castle,
    },
    Islet {
        vertex: ivec2(0xB9 * BLOCK_CELLS, 0x32 * BLOCK_CELLS + 4),
        level: 12.0,
        radius: 1.0,
        landmark: Landmark::Lighthouse,
    },
    Islet {
        vertex: ivec2(0xFE * BLOCK_CELLS, 0x82 * BLOCK_CELLS),
        level: 18.0,
        radius: 1.0,
        landmark: Landmark::Lighthouse,
    },
];

/// Further landblocks around which a biome spreads, besides the sites.
pub const BIOME_CENTRES: [(IVec2, Biome); 10] = [
    (ivec2(0x48, 0xD0), Biome::Tundra),
    (ivec2(0x98, 0xE4), Biome::Tundra),
    (ivec2(0x6C, 0x2C), Biome::Desert),
    (ivec2(0x94, 0x3C), Biome::Tropic),
    (ivec2(0xD8, 0x54), Biome::Tropic),
    (ivec2(0x30, 0x74), Biome::Autumn),
    (ivec2(0x70, 0x60), Biome::Meadow),
    (ivec2(0xD0, 0xB4), Biome::Blossom),
    (ivec2(0xC4, 0xDC), Biome::Tundra),
    (ivec2(0x60, 0xB0), Biome::Meadow),
];

/// Dungeons lie under open sea, since a landblock counts as a dungeon only when its ground is all at height zero.
pub const UNDERCROFT: IVec2 = ivec2(0x02, 0x02);
pub const DEEP_HALLS: IVec2 = ivec2(0x02, 0xF0);

/// Cells between a town's parallel streets: room for two rows of houses, back to back.
pub const STREET_SPACING: i32 = 2;

/// Whether the vertex at `offset` from the centre of a town of `radius` metres is paved.
pub fn is_street(offset: IVec2, radius: f32) -> bool {
    let square = offset.abs().max_element() <= 1;
    let on_grid = offset.x % STREET_SPACING == 0 || offset.y % STREET_SPACING == 0;
    square || (on_grid && offset.as_vec2().length() * CELL_SIDE <= radius)
}
