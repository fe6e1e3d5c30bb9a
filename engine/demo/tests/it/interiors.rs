use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use landfall_dat::Dats;
use landfall_dat::records::{CellStruct, EnvCell, OUTDOORS};
use landfall_space::{BlockId, CellId};

use crate::WORLD;
use crate::description::place;
use crate::land::TOWNS;

pub struct Cell {
    record: EnvCell,
    shape: CellStruct,
}

impl Cell {
    pub fn read(dats: &Dats, id: CellId) -> Self {
        let record = dats.get(id).unwrap().unwrap();
        let shape = dats.get(record.environment).unwrap().unwrap().cells.get(record.structure.into()).unwrap().clone();
        Self { record, shape }
    }

    pub fn contains(&self, point: Vec3) -> bool {
        let local = self.record.frame.affine().inverse().transform_point3(point);
        self.shape.cell_tree.walls().all(|wall| wall.distance(local) > -0.002)
    }

    fn outline(&self, portal: usize) -> Vec<Vec3> {
        let corners = &self.shape.polygons.get(self.record.portals[portal].polygon).unwrap().corners;
        corners
            .iter()
            .map(|&key| self.record.frame.transform_point(self.shape.vertices.get(key).unwrap().position))
            .collect()
    }
}

fn cells_of(block: BlockId) -> BTreeMap<u16, Cell> {
    WORLD
        .land_block_info(block)
        .unwrap()
        .unwrap()
        .cell_ids(block)
        .map(|id| (id.low(), Cell::read(&WORLD, id)))
        .collect()
}

fn coincide(first: &[Vec3], second: &[Vec3]) -> bool {
    first.len() == second.len() && first.iter().all(|point| second.iter().any(|other| point.distance(*other) < 0.002))
}

#[test]
fn doorways_match_on_both_sides_and_furniture_is_inside() {
    for name in TOWNS.into_iter().chain(["Undercroft", "Deep Halls"]) {
        let cells = cells_of(place(name).cell.block());
        for (&low, cell) in &cells {
            for (index, portal) in
                cell.record.portals.iter().enumerate().filter(|(_, portal)| portal.other_cell != OUTDOORS)
            {
                let (other, back) = (&cells[&portal.other_cell], usize::from(portal.other_portal));
                assert_eq!(other.record.portals[back].other_cell, low);
                assert!(coincide(&cell.outline(index), &other.outline(back)), "{name} {low:04X}");
                assert!(cell.record.visible_cells.contains(&portal.other_cell));
            }
            assert!(cell.record.statics.iter().all(|stab| cell.contains(stab.frame.origin)), "{name} {low:04X}");
        }
    }
}

#[test]
fn every_house_has_a_door_and_no_two_towns_share_a_house() {
    let mut builders = BTreeMap::new();
    for name in TOWNS {
        let block = place(name).cell.block();
        let (cells, buildings) = (cells_of(block), WORLD.land_block_info(block).unwrap().unwrap().buildings);
        assert!(buildings.len() > 40, "{name} has {} houses", buildings.len());
        for building in buildings {
            assert_eq!(*builders.entry(building.model).or_insert(name), name);
            let shell = WORLD.get(building.model.as_gfx_obj().unwrap()).unwrap().unwrap();
            let (drawing, way_in) = (shell.drawing.unwrap(), &building.portals[0]);
            let door = &drawing.polygons.get(drawing.tree.root().unwrap().portals[0].polygon).unwrap().corners;
            let door: Vec<_> = door
                .iter()
                .map(|&key| building.frame.transform_point(shell.vertices.get(key).unwrap().position))
                .collect();
            assert!(coincide(&door, &cells[&way_in.other_cell].outline(way_in.other_portal.into())), "{name}");
        }
    }
}

#[test]
fn dungeons_are_sealed_and_connected() {
    for (name, at_least) in [("Undercroft", 150), ("Deep Halls", 3000)] {
        let start = place(name).cell;
        assert_eq!(WORLD.land_block(start.block()).unwrap().unwrap().heights, [0; 81]);
        let cells = cells_of(start.block());
        let (mut reached, mut front) = (BTreeSet::from([start.low()]), vec![start.low()]);
        while let Some(low) = front.pop() {
            front.extend(
                cells[&low].record.portals.iter().map(|portal| portal.other_cell).filter(|&next| reached.insert(next)),
            );
        }
        assert!(
            reached.len() == cells.len() && cells.len() >= at_least,
            "{name}: {} of {}",
            reached.len(),
            cells.len()
        );
    }
}
