//! Makes the land and the art side by side, and then sets the one on the other.

use std::panic::resume_unwind;
use std::thread;

use glam::{Vec3, vec3};
use landfall_dat::{DatWriter, RecordError};
use landfall_space::ModelId;

use crate::atlas::{DEEP_HALLS, Purpose, SITES, UNDERCROFT};
use crate::cells::{Cells, Origin};
use crate::dungeon::{self, Theme};
use crate::kit::Library;
use crate::land::Land;
use crate::math::{Random, compass};
use crate::models::effects::Effects;
use crate::models::flora::Flora;
use crate::models::{creatures, landmarks};
use crate::paint::{building, rgb};
use crate::town::{self, Style};
use crate::{Seed, region};

/// How often [`generate`] reports that a stage is done.
pub const STAGES: u32 = Land::STAGES + 5;

/// The cell file and the portal file. The seed shapes the land; models, towns and dungeons are the same for all.
pub fn generate(seed: Seed, stage_done: &(dyn Fn() + Sync)) -> Result<[DatWriter; 2], RecordError> {
    let (random, fixed) = (Random::new(seed.0), Random::new(0));
    let (mut library, mut cells) = (Library::new(), Cells::default());
    let (land, (styles, monuments)) = thread::scope(|scope| {
        let land = scope.spawn(|| Land::generate(&random, stage_done));
        let effects = Effects::new(&mut library, &mut fixed.branch("effects"));
        creatures::store(&mut library, &effects);
        let flora = Flora::new(&mut library, &mut fixed.branch("flora"));
        stage_done();
        region::store(&mut library, &fixed, &flora);
        stage_done();
        let styles = town::styles(&mut library, &fixed, &flora, &effects);
        stage_done();
        let dungeons = [
            (UNDERCROFT, 9, [0xA89478, 0x948878, 0x9C3430, 0x78F0B0]),
            (DEEP_HALLS, 43, [0x8890A4, 0x787C8C, 0x34489C, 0x68C8FF]),
        ];
        for (block, side, colours) in dungeons {
            let random = &mut fixed.branch("dungeon");
            let theme = Theme::new(&mut library, random, &effects, colours);
            cells.block(block).interior = dungeon::dig(&mut library, &theme, side, random);
        }
        let monuments = Monuments::new(&mut library, &mut fixed.branch("monuments"), &effects);
        stage_done();
        (land.join().unwrap_or_else(|panic| resume_unwind(panic)), (styles, monuments))
    });

    let style_of = |biome| -> Option<&Style> { styles.iter().find(|style| style.biome == biome) };
    for site in &SITES {
        let origin = Origin::new(&land, site.vertex());
        match (site.purpose, style_of(site.biome)) {
            (Purpose::Town(radius), Some(style)) => {
                town::town(&mut cells, origin, radius, style, fixed.branch(site.name))
            }
            (Purpose::Hub, _) => monuments.hub(&mut cells, origin),
            _ => monuments.waymark(&mut cells, origin),
        }
    }
    for &vertex in &land.hamlets {
        let origin = Origin::new(&land, vertex);
        match style_of(land.biome(vertex)) {
            Some(style) => town::hamlet(&mut cells, origin, style, random.branch(&vertex.to_string())),
            None => monuments.waymark(&mut cells, origin),
        }
    }
    let cells = cells.into_file(&land)?;
    stage_done();
    Ok([cells, library.file])
}

/// What marks the places where nobody lives.
struct Monuments {
    arches: [ModelId; 4],
    obelisk: ModelId,
    brazier: ModelId,
}

impl Monuments {
    fn new(library: &mut Library, random: &mut Random, effects: &Effects) -> Self {
        let stone = library.matt(2.6, building::masonry(rgb(0xB4B4BC), 2, 4, random));
        Self {
            arches: [0x88DCF8, 0xB898FF, 0xFFC060, 0x88F0A8].map(|glow| landmarks::arch(library, random, stone, glow)),
            obelisk: landmarks::obelisk(library, random, effects, stone),
            brazier: landmarks::brazier(library, random, effects, stone),
        }
    }

    /// A ring of twelve arches, 20 m from an obelisk, none of them on the roads that leave by the compass.
    fn hub(&self, cells: &mut Cells, origin: Origin) {
        cells.put(origin, self.obelisk, Vec3::ZERO, 0.0);
        for (index, &arch) in self.arches.iter().cycle().take(12).enumerate() {
            let bearing = 15.0 + 30.0 * index as f32;
            cells.put(origin, arch, (compass(bearing) * 20.0).extend(0.0), bearing + 180.0);
            if index % 3 == 1 {
                cells.put(origin, self.brazier, (compass(bearing) * 7.0).extend(0.0), 0.0);
            }
        }
    }

    /// An arch between two fires.
    fn waymark(&self, cells: &mut Cells, origin: Origin) {
        cells.put(origin, self.arches[0], vec3(-9.0, 8.0, 0.0), 180.0);
        for x in [-13.0, -5.0] {
            cells.put(origin, self.brazier, vec3(x, 6.5, 0.0), 0.0);
        }
    }
}
