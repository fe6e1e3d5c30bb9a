//! Generates the land and the models in parallel, and then places the models on the land.

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::thread;

use landfall_dat::{DatWriter, RecordError};
use landfall_space::ModelId;

use crate::cells::{CellFile, Origin};
use crate::dungeon::{self, Theme};
use crate::fair::{self, Fair};
use crate::kit::Library;
use crate::land::Land;
use crate::layout::{DEEP_HALLS, ISLETS, SITES, SiteKind, UNDERCROFT};
use crate::math::Random;
use crate::models::creatures;
use crate::models::effects::Effects;
use crate::models::flora::Flora;
use crate::monuments::Monuments;
use crate::region;
use crate::town::{self, Style};

/// Decides the shape of the land and its hamlets. Towns, dungeons and the hub of portals are the same for every seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Seed(pub u64);

impl Seed {
    pub const DEFAULT: Self = Self(1);
}

/// How often [`generate`] reports that a stage is done.
pub const STAGES: u32 = Land::STAGES + 5;

pub struct World {
    pub cell: DatWriter,
    pub portal: DatWriter,
    pub model_names: BTreeMap<ModelId, &'static str>,
}

/// The seed shapes the land; models, towns and dungeons are the same for all.
pub fn generate(seed: Seed, stage_done: &(dyn Fn() + Sync)) -> Result<World, RecordError> {
    let (random, fixed) = (Random::new(seed.0), Random::new(0));
    let (mut library, mut cells) = (Library::new(), CellFile::default());
    let (land, (styles, monuments, fair)) = thread::scope(|scope| {
        let generate_land = || Land::generate(&random, stage_done);
        let land_thread = thread::Builder::new().spawn_scoped(scope, generate_land);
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
            cells.block(block).interior = dungeon::generate(&mut library, &theme, side, random);
        }
        let monuments = Monuments::new(&mut library, &mut fixed.branch("monuments"), &effects, &flora);
        let fair = Fair::new(&mut library, &mut fixed.branch("fair"), &flora);
        stage_done();
        let land = match land_thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
            Err(_) => generate_land(),
        };
        (land, (styles, monuments, fair))
    });

    let style_of = |biome| -> Option<&Style> { styles.iter().find(|style| style.biome == biome) };
    for site in &SITES {
        let origin = Origin::new(&land, site.vertex());
        match (site.kind, style_of(site.biome)) {
            (SiteKind::Town(radius), Some(style)) => {
                town::town(&mut cells, origin, radius, style, fixed.branch(site.name))
            }
            (SiteKind::Hub, _) => monuments.hub(&mut cells, origin),
            (SiteKind::Fair, _) => {
                fair.lay_out(&mut cells, origin, &mut fixed.branch(site.name));
                monuments.return_arch(&mut cells, Origin::new(&land, site.vertex() + fair::ARCH_VERTEX));
            }
            _ => monuments.return_arch(&mut cells, origin),
        }
    }
    for islet in &ISLETS {
        monuments.islet(&mut cells, &land, islet, &mut fixed.branch("boats"));
    }
    for &vertex in &land.hamlets {
        let origin = Origin::new(&land, vertex);
        match style_of(land.biome(vertex)) {
            Some(style) => town::hamlet(&mut cells, origin, style, random.branch(&vertex.to_string())),
            None => monuments.return_arch(&mut cells, origin),
        }
    }
    let cell = cells.into_file(&land)?;
    stage_done();
    Ok(World { cell, portal: library.file, model_names: library.names })
}
