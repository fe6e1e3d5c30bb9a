//! What stands indoors. Things that go against a wall face +Y.

use glam::{Vec3, vec3};
use landfall_space::ModelId;

use super::effects::Effects;
use super::plain;
use crate::kit::{Assembly, Detail, Library, Material, Mesh, SurfaceKind};
use crate::math::{Random, compass};
use crate::paint::{building, rgb};

pub struct Furniture {
    pub table: ModelId,
    pub bed: ModelId,
    pub bookcase: ModelId,
    pub chest: ModelId,
    pub rug: ModelId,
    pub hearth: ModelId,
    /// Hangs below its origin.
    pub chandelier: ModelId,
}

impl Furniture {
    pub fn new(
        library: &mut Library,
        random: &mut Random,
        effects: &Effects,
        [wood, stone]: [Material; 2],
        cloth: u32,
    ) -> Self {
        let [iron, linen] = [0x34323A, 0xEEE6D4].map(|hex| plain(library, hex));
        let weave = library.matt(1.0, building::tapestry(rgb(cloth), rgb(0xE8CC88)));
        let books = library.matt(1.0, building::books(rgb(0x7A5636), random));
        let flame = library.material(SurfaceKind::Luminous, building::plain(rgb(0xFFE0A0), random));
        let [mut table, mut bed, mut bookcase, mut chest, mut rug, mut hearth, mut chandelier] =
            [(); 7].map(|()| Mesh::default());

        table.cuboid(wood, Vec3::Z * 0.72, vec3(1.0, 2.0, 0.08)).obstacle(Vec3::ZERO, vec3(1.0, 2.0, 0.8));
        table.lathe(linen, Vec3::Z * 0.8, 7, &[(0.07, 0.0), (0.12, 0.12), (0.05, 0.24), (0.07, 0.3)]);
        for side in [-1.0, 1.0] {
            table.cuboid(wood, vec3(0.0, 0.75 * side, 0.0), vec3(0.7, 0.1, 0.72));
            table.cuboid(wood, vec3(0.85 * side, 0.0, 0.38), vec3(0.32, 1.8, 0.07));
            table.cuboid(wood, vec3(0.85 * side, 0.0, 0.0), vec3(0.08, 1.4, 0.38));
        }
        bed.cuboid(wood, Vec3::ZERO, vec3(1.3, 2.1, 0.35)).cuboid(wood, Vec3::Y * -1.05, vec3(1.36, 0.1, 1.1));
        bed.cuboid(weave, vec3(0.0, 0.25, 0.3), vec3(1.36, 1.5, 0.25)).obstacle(Vec3::ZERO, vec3(1.3, 2.1, 0.55));
        bed.ball(linen, vec3(0.0, -0.72, 0.45), vec3(0.5, 0.26, 0.14), 6);
        bookcase.cuboid(wood, Vec3::ZERO, vec3(1.7, 0.45, 2.1)).obstacle(Vec3::ZERO, vec3(1.7, 0.45, 2.1));
        bookcase.picture(books, vec3(0.0, 0.24, 0.4), Vec3::X * -1.6, Vec3::Z * 1.6);
        chest.cuboid(wood, Vec3::ZERO, vec3(1.1, 0.65, 0.6)).obstacle(Vec3::ZERO, vec3(1.1, 0.65, 0.6));
        for x in [-0.35, 0.35] {
            chest.cuboid(iron, Vec3::X * x, vec3(0.08, 0.69, 0.62));
        }
        rug.picture(weave, vec3(0.0, -1.6, 0.02), Vec3::X * 2.4, Vec3::Y * 3.2);

        hearth.cuboid(stone, Vec3::Z * 1.2, vec3(1.7, 0.7, 1.8)).cuboid(wood, Vec3::Z * 1.15, vec3(2.1, 0.95, 0.14));
        hearth.cuboid(iron, Vec3::Y * -0.3, vec3(1.3, 0.1, 1.2)).obstacle(Vec3::ZERO, vec3(1.9, 0.8, 2.9));
        for side in [-1.0, 1.0] {
            hearth.cuboid(stone, Vec3::X * 0.78 * side, vec3(0.35, 0.8, 1.15));
            hearth.beam(wood, vec3(0.45 * side, 0.25, 0.06), vec3(-0.3 * side, -0.1, 0.2), 0.14);
        }
        chandelier.beam(iron, Vec3::Z * -0.6, Vec3::ZERO, 0.03);
        for arm in 0..6 {
            let tip = (compass(arm as f32 * 60.0) * 0.5).extend(-0.55);
            chandelier.beam(iron, Vec3::Z * -0.6, tip, 0.035).lathe(
                flame,
                tip,
                4,
                &[(0.035, 0.0), (0.035, 0.14), (0.0, 0.22)],
            );
        }

        let [table, bed, bookcase, chest, rug, hearth, chandelier] =
            [table, bed, bookcase, chest, rug, hearth, chandelier]
                .map(|mesh| library.mesh(&mesh, Detail::Within(30.0)));
        let fire = effects.fire(library, vec3(0.0, 0.1, 0.3));
        let furniture = Self {
            table: table.into(),
            bed: bed.into(),
            bookcase: bookcase.into(),
            chest: chest.into(),
            rug: rug.into(),
            hearth: Assembly::of(&[hearth]).light(vec3(0.0, 0.8, 0.7), 0xFF9848, 3.5).script(fire).store(library),
            chandelier: Assembly::of(&[chandelier]).light(Vec3::Z * -1.0, 0xFFDCA8, 5.5).store(library),
        };
        library.name(&[
            ("Table", &[furniture.table]),
            ("Bed", &[furniture.bed]),
            ("Bookcase", &[furniture.bookcase]),
            ("Chest", &[furniture.chest]),
            ("Rug", &[furniture.rug]),
            ("Hearth", &[furniture.hearth]),
            ("Chandelier", &[furniture.chandelier]),
        ]);
        furniture
    }
}
