//! Trees, rocks and bushes, which are not stored: where they stand follows from hashes of the map coordinates.
//!
//! Each terrain vertex picks a scene and scatters its objects. Neighbouring landblocks work out the same candidates for
//! a vertex that they share, and each keeps those that fall inside it.

use glam::{Quat, Vec2, Vec3};
use landfall_dat::records::{Building, Region, SceneObject};
use landfall_space::terrain::{Heightfield, TerrainWord, VERTICES_PER_SIDE};
use landfall_space::{BLOCK_SIDE, BlockId, CellId, Heading, Isometry, ModelId, SceneId};

use crate::catalog::Catalog;
use crate::error::Result;
use crate::terrain::pick;

pub(super) struct SceneryObject {
    pub model: ModelId,
    pub frame: Isometry,
    pub scale: f32,
}

/// In order of vertex, then of each scene's list.
pub(super) fn scatter(catalog: &Catalog, ground: &Heightfield, buildings: &[Building]) -> Result<Vec<SceneryObject>> {
    let region = catalog.records.region()?;
    let cell_bit = |point: Vec2| 1_u64 << (CellId::outdoor(ground.block, point).low() - 1);
    let origins = buildings.iter().map(|building| building.frame.origin.truncate());
    let built_on = origins.filter(|&origin| fits(origin, 0.0)).fold(0, |cells, origin| cells | cell_bit(origin));

    let mut scattered = Vec::new();
    for (index, &word) in ground.words.iter().enumerate() {
        let vertex = MapVertex::of(ground.block, index);
        let scenes = scenes_of(region, word);
        let Some(&id) = scenes.get(pick(scenes.len(), vertex.scene())) else { continue };
        let Some(scene) = catalog.records.scene(id)? else { continue };
        for (number, object) in (0..).zip(&scene.objects) {
            let chance = |purpose: HashPurpose| vertex.chance(number, purpose);
            let appears = object.server_object == 0 && chance(HashPurpose::Presence) < f64::from(object.frequency);
            if !appears {
                continue;
            }
            let point = ground.vertex(index).truncate() + vertex.turn(offset(object, chance));
            if !fits(point, 0.0) || ground.on_road(point) || built_on & cell_bit(point) != 0 {
                continue;
            }
            let under = ground.ground(point);
            if !(object.min_slope..=object.max_slope).contains(&under.normal.z) {
                continue;
            }
            let Some(summary) = catalog.model(object.model)? else { continue };
            let frame = Isometry::new(point.extend(under.height), rotation(object, under.normal, chance));
            if summary
                .footprint
                .iter()
                .all(|circle| fits(frame.transform_point(circle.center).truncate(), circle.radius))
            {
                scattered.push(SceneryObject { model: object.model, frame, scale: scale(object, chance) });
            }
        }
    }
    Ok(scattered)
}

fn scenes_of(region: &Region, word: TerrainWord) -> &[SceneId] {
    let terrain = region.terrain_types.get(usize::from(word.terrain_type()));
    let scene_type = terrain.and_then(|terrain| terrain.scene_types.get(usize::from(word.scenery())));
    scene_type.and_then(|&index| region.scene_types.get(index as usize)).map_or(&[], |kind| &kind.scenes)
}

/// Whether a circle lies inside the landblock.
fn fits(center: Vec2, radius: f32) -> bool {
    center.to_array().iter().all(|metres| (radius..BLOCK_SIDE - radius).contains(metres))
}

fn offset(object: &SceneObject, chance: impl Fn(HashPurpose) -> f64) -> Vec2 {
    let axis = |base: f32, range: f32, purpose| (f64::from(base) + f64::from(range.max(0.0)) * chance(purpose)) as f32;
    let (base, range) = (object.base.origin, object.displacement);
    Vec2::new(axis(base.x, range.x, HashPurpose::East), axis(base.y, range.y, HashPurpose::North))
}

fn rotation(object: &SceneObject, normal: Vec3, chance: impl Fn(HashPurpose) -> f64) -> Quat {
    let base = object.base.rotation();
    let heading = if object.aligns_to_slope {
        Heading::from_direction(-normal)
    } else if object.max_rotation > 0.0 {
        Heading((f64::from(object.max_rotation) * chance(HashPurpose::Heading)) as f32)
    } else {
        return base;
    };
    // The heading replaces the base's own. Of a tilt, the rise of the forward axis is kept and the roll is not.
    heading.to_quat() * Quat::from_rotation_x(libm::atanf((base * Vec3::Y).z))
}

fn scale(object: &SceneObject, chance: impl Fn(HashPurpose) -> f64) -> f32 {
    let (min, max) = (f64::from(object.min_scale), f64::from(object.max_scale));
    (if min == max { max } else { min * libm::pow(max / min, chance(HashPurpose::Scale)) }) as f32
}

/// What a hash is used to decide. Each has the constant that the game mixes into the hash for it.
#[derive(Clone, Copy)]
enum HashPurpose {
    Presence = 23399,
    East = 45773,
    North = 72719,
    Heading = 63127,
    Scale = 32593,
}

/// A vertex, counted from the corner of the map.
#[derive(Clone, Copy)]
struct MapVertex {
    x: u32,
    y: u32,
}

impl MapVertex {
    fn of(block: BlockId, index: usize) -> Self {
        let (x, y) = (index / VERTICES_PER_SIDE, index % VERTICES_PER_SIDE);
        Self { x: 8 * u32::from(block.x()) + x as u32, y: 8 * u32::from(block.y()) + y as u32 }
    }

    /// Every hash is the same linear mix of the coordinates, plus a multiple of `x * y` and a constant.
    fn hash(self, product: u32, constant: u32) -> u32 {
        let linear = self.y.wrapping_mul(0x6C1A_C587).wrapping_sub(self.x.wrapping_mul(0x421B_E3BD));
        linear.wrapping_add((self.x * self.y).wrapping_mul(product)).wrapping_add(constant)
    }

    fn scene(self) -> u32 {
        self.hash(0x2A7F_2B89, 0x7F8C_DA01)
    }

    fn quadrant(self) -> u32 {
        self.hash(0x6F7B_D965_u32.wrapping_neg(), 0x17FC_EDFD_u32.wrapping_neg())
    }

    fn object(self, number: u32, purpose: HashPurpose) -> u32 {
        let factor = (number + purpose as u32).wrapping_neg();
        self.hash(factor.wrapping_mul(0x5111_BFEF), factor.wrapping_mul(0x7089_2FB7))
    }

    /// From 0 up to 1.
    fn chance(self, number: u32, purpose: HashPurpose) -> f64 {
        f64::from(self.object(number, purpose)) / 4_294_967_296.0
    }

    /// A whole scene is turned by quarters, so that it does not visibly repeat.
    fn turn(self, offset: Vec2) -> Vec2 {
        [offset, offset.perp(), -offset, -offset.perp()][self.quadrant() as usize >> 30]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_hold_to_the_far_corner_of_the_map() {
        for (x, y, number, hashes) in [
            (0, 0, 0, [0x7F8CDA01, 0xE8031203, 0xF4D7C05F, 0x7EF78C75, 0x37073047, 0xCB3B010F, 0x55EC1E19]),
            (1355, 1443, 1, [0xB873A7E0, 0xA09B2274, 0xC9631726, 0x03D44382, 0x5FA1F836, 0x10753A06, 0x97C910EA]),
            (2040, 2040, 7, [0x12EA7DF1, 0x43967A73, 0x1BEC478E, 0x1D7C8524, 0xDC3A8176, 0xB4CB143E, 0xD07447C8]),
        ] {
            let vertex = MapVertex { x, y };
            let purposes = [
                HashPurpose::Presence,
                HashPurpose::East,
                HashPurpose::North,
                HashPurpose::Heading,
                HashPurpose::Scale,
            ];
            assert_eq!([vertex.scene(), vertex.quadrant()], hashes[..2]);
            assert_eq!(purposes.map(|purpose| vertex.object(number, purpose)), hashes[2..]);
        }
    }

    #[test]
    fn an_object_is_moved_turned_and_scaled() {
        let object = SceneObject {
            base: Isometry::at(Vec3::new(1.44, -10.92, 0.0)),
            displacement: Vec2::new(8.52001, 2.15999),
            min_scale: 0.3,
            max_scale: 0.8,
            max_rotation: 324.1,
            ..SceneObject::default()
        };
        let vertex = MapVertex { x: 1354, y: 1442 };
        let chance = |purpose| vertex.chance(0, purpose);
        assert!(vertex.turn(offset(&object, chance)).abs_diff_eq(Vec2::new(-4.11846, 9.78755), 1e-4));
        assert!(rotation(&object, Vec3::Z, chance).abs_diff_eq(Quat::from_xyzw(0.0, 0.0, -0.777114, 0.62936), 1e-5));
        assert!((scale(&object, chance) - 0.793574).abs() < 1e-5);
    }
}
