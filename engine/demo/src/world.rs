//! Makes the land and the art side by side, and then sets the one on the other.

use std::panic::resume_unwind;
use std::thread;

use landfall_dat::{DatWriter, RecordError};

use crate::atlas::{DEEP_HALLS, ISLETS, Purpose, SITES, UNDERCROFT};
use crate::cells::{Cells, Origin};
use crate::dungeon::{self, Theme};
use crate::kit::Library;
use crate::land::Land;
use crate::math::Random;
use crate::models::creatures;
use crate::models::effects::Effects;
use crate::models::flora::Flora;
use crate::monuments::Monuments;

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
        let monuments = Monuments::new(&mut library, &mut fixed.branch("monuments"), &effects, &flora);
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
    for islet in &ISLETS {
        monuments.islet(&mut cells, &land, islet, &mut fixed.branch("boats"));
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
