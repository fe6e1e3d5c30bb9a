use std::collections::BTreeSet;

use glam::{IVec2, ivec2};
use landfall_archive::{BlockRequest, Product, Request, Source};
use landfall_builder::Builder;
use landfall_dat::Dats;
use landfall_dat::records::LandBlock;
use landfall_space::BlockId;
use landfall_space::terrain::{TerrainWord, vertex_index};

use crate::description::place;
use crate::{OTHER_WORLD, WORLD};

pub const TOWNS: [&str; 6] = ["Alderwick", "Gullhaven", "Frostholm", "Sunwell", "Blossomgate", "Emberfall"];

fn terrain(dats: &Dats, block: BlockId) -> LandBlock {
    dats.land_block(block).unwrap().unwrap()
}

fn word(dats: &Dats, vertex: IVec2) -> TerrainWord {
    let block = BlockId::new((vertex.x / 8) as u8, (vertex.y / 8) as u8).unwrap();
    terrain(dats, block).words[vertex_index(vertex.x as usize % 8, vertex.y as usize % 8)]
}

fn centre(block: BlockId) -> IVec2 {
    ivec2(block.x().into(), block.y().into()) * 8 + 4
}

#[test]
fn one_can_walk_by_road_from_the_capital_to_every_town() {
    for dats in [&WORLD, &OTHER_WORLD] {
        let start = centre(place(TOWNS[0]).cell.block());
        let (mut reached, mut front) = (BTreeSet::from([start.to_array()]), vec![start]);
        while let Some(vertex) = front.pop() {
            let around = (0..9).map(|step| (vertex + ivec2(step % 3 - 1, step / 3 - 1)).min(IVec2::splat(2039)));
            front.extend(around.filter(|&next| word(dats, next).is_road() && reached.insert(next.to_array())));
        }
        for name in TOWNS.into_iter().chain(["Waystones"]) {
            assert!(reached.contains(&centre(place(name).cell.block()).to_array()), "no road leads to {name}");
        }
    }
}

#[test]
fn the_map_has_sea_rivers_mountains_and_many_grounds() {
    const RIVER: u8 = 16;
    let heights = WORLD.region().unwrap().land.heights.0;
    assert!(heights.is_sorted() && heights[255] - heights[254] > 2.0 * heights[1], "the table is not linear");
    let blocks: Vec<_> = BlockId::all().map(|block| terrain(&WORLD, block)).collect();
    let share = |test: &dyn Fn(&LandBlock) -> bool| {
        blocks.iter().filter(|block| test(block)).count() as f32 / blocks.len() as f32
    };
    assert!((0.2..0.5).contains(&share(&|block| block.words.iter().all(|word| word.is_water()))));
    assert!(share(&|block| block.words.iter().any(|word| word.terrain_type() == RIVER)) > 0.02);
    assert!(share(&|block| heights[usize::from(block.heights[40])] > 300.0) > 0.01);
    assert!(blocks.iter().map(|block| block.words[40].terrain_type()).collect::<BTreeSet<_>>().len() >= 20);
}

#[test]
fn dry_land_has_about_150_objects_a_block() {
    let builder = Builder::new(WORLD.clone());
    let objects = |block| {
        let request = BlockRequest::near(block);
        match builder.build(Request::Block(request), &|| false).unwrap().product {
            Product::Landblock { near: Some(near), .. } => near.summary.stabs + near.summary.scenery,
            other => panic!("{block} is {other:?}"),
        }
    };
    let is_dry = |&block: &BlockId| !terrain(&WORLD, block).words.iter().any(|word| word.is_water());
    let counts: Vec<u32> = BlockId::all().step_by(61).filter(is_dry).map(objects).collect();
    let mean = counts.iter().sum::<u32>() as usize / counts.len();
    println!("{mean} objects a block over {} blocks", counts.len());
    assert!((135..180).contains(&mean), "{mean}");
    assert!(objects(place("Elderwood").cell.block()) > 350);
}
