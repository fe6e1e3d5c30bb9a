//! What is placed outside the towns.

use glam::{Vec3, vec3};
use landfall_space::{CELL_SIDE, ModelId};

use crate::cells::{CellFile, Origin};
use crate::kit::Library;
use crate::land::Land;
use crate::layout::{Islet, Landmark};
use crate::math::{Random, compass};
use crate::models::effects::Effects;
use crate::models::flora::{Flora, Species};
use crate::models::{landmarks, waterside};
use crate::paint::{building, rgb};

pub struct Monuments {
    arches: [ModelId; 4],
    obelisk: ModelId,
    brazier: ModelId,
    castle: ModelId,
    lighthouse: ModelId,
    boats: [ModelId; 3],
    flowers: Species,
    cherries: Species,
}

impl Monuments {
    pub fn new(library: &mut Library, random: &mut Random, effects: &Effects, flora: &Flora) -> Self {
        let stone = library.matt(2.6, building::masonry(rgb(0xC4C0BC), 2, 4, random));
        let monuments = Self {
            arches: [0x88DCF8, 0xB898FF, 0xFFC060, 0x88F0A8].map(|glow| landmarks::arch(library, random, stone, glow)),
            obelisk: landmarks::obelisk(library, random, effects, stone),
            brazier: landmarks::brazier(library, random, effects, stone),
            castle: waterside::castle(library, random),
            lighthouse: waterside::lighthouse(library, random),
            boats: [0xD85040, 0x4880C8, 0xF0C050].map(|stripe| waterside::boat(library, random, stripe)),
            flowers: flora.flowers.clone(),
            cherries: flora.cherries.clone(),
        };
        library.name(&[
            ("Arch", &monuments.arches),
            ("Boat", &monuments.boats),
            ("Obelisk", &[monuments.obelisk]),
            ("Brazier", &[monuments.brazier]),
            ("Castle", &[monuments.castle]),
            ("Lighthouse", &[monuments.lighthouse]),
        ]);
        monuments
    }

    /// A ring of twelve arches, 20 m from an obelisk, in a grove of cherry trees.
    pub fn hub(&self, cells: &mut CellFile, origin: Origin) {
        cells.put(origin, self.obelisk, Vec3::ZERO, 0.0);
        for index in 0..12 {
            let bearing = 15.0 + 30.0 * index as f32;
            let mut put = |models: &[ModelId], turn: f32, distance: f32| {
                let at = (compass(bearing + turn) * distance).extend(0.0);
                cells.put(origin, models[index % models.len()], at, bearing + 180.0);
            };
            put(&self.arches, 0.0, 20.0);
            // The roads leave by the points of the compass, so the gardens lie between them.
            match index % 3 {
                0 => put(&self.cherries, 15.0, 33.0),
                1 => put(&[self.brazier], 0.0, 6.0),
                _ => put(&self.cherries, -15.0, 36.0),
            }
            let inwards = 12.0 * (1.0 - (index % 3) as f32);
            put(&self.flowers, inwards, 14.0);
            put(&self.flowers, inwards, 25.0);
        }
    }

    /// An arch between two fires.
    pub fn return_arch(&self, cells: &mut CellFile, origin: Origin) {
        cells.put(origin, self.arches[0], vec3(-9.0, 8.0, 0.0), 180.0);
        for x in [-13.0, -5.0] {
            cells.put(origin, self.brazier, vec3(x, 6.5, 0.0), 0.0);
        }
    }

    /// Builds on an islet, and anchors boats in the open water around it.
    pub fn islet(&self, cells: &mut CellFile, land: &Land, islet: &Islet, random: &mut Random) {
        let model = if islet.landmark == Landmark::Castle { self.castle } else { self.lighthouse };
        cells.put(Origin::new(land, islet.vertex), model, Vec3::ZERO, 0.0);
        for bearing in (0..12).map(|boat| 30.0 * boat as f32) {
            let vertex = islet.vertex + (compass(bearing) * random.between(130.0, 260.0) / CELL_SIDE).as_ivec2();
            if land.is_open_water(vertex) {
                cells.put(
                    Origin::new(land, vertex),
                    *random.pick(&self.boats),
                    Vec3::ZERO,
                    random.between(50.0, 110.0),
                );
            }
        }
    }
}
