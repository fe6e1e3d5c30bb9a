//! A picture of the whole map, painted from the terrain on a thread of its own.

use egui::{Color32, ColorImage};
use glam::Vec3;
use landfall_dat::{Dats, records::Region};
use landfall_space::{BlockId, CELL_SIDE, terrain::Heightfield};
use std::{
    io,
    sync::{Arc, mpsc},
    thread,
};

/// This makes a tile 256 KiB, which is small enough to upload within a frame.
pub const BLOCKS_PER_TILE: u8 = 64;
pub const TILES_PER_SIDE: u8 = 4;
const PIXELS_PER_BLOCK: usize = 4;
const CELLS_PER_PIXEL: usize = 8 / PIXELS_PER_BLOCK;
const PIXELS_PER_TILE: usize = BLOCKS_PER_TILE as usize * PIXELS_PER_BLOCK;

const ROAD: Vec3 = Vec3::new(214.0, 190.0, 140.0);
/// The direction to the light that shades the hills: north-west, as on a printed map.
const SUN: Vec3 = Vec3::new(-0.5, 0.5, std::f32::consts::FRAC_1_SQRT_2);

/// A square of the map, north up. It is transparent where the world has no landblock.
pub struct Tile {
    pub south_west: BlockId,
    pub image: ColorImage,
}

/// Sends the tiles as they are painted, those around `first` first. Dropping the receiver stops the painting.
pub fn paint(dats: Arc<Dats>, first: BlockId, sender: mpsc::Sender<Tile>) -> io::Result<()> {
    thread::Builder::new().name("map painter".into()).spawn(move || {
        let Ok(region) = dats.region() else { return };
        let starts = || (0..TILES_PER_SIDE).map(|tile| tile * BLOCKS_PER_TILE);
        let mut corners: Vec<_> = starts().flat_map(|x| starts().filter_map(move |y| BlockId::new(x, y))).collect();
        let middle = i32::from(BLOCKS_PER_TILE / 2);
        corners.sort_by_key(|corner| corner.offset(middle, middle).map(|middle| middle.distance(first)));
        corners.into_iter().try_for_each(|corner| sender.send(tile(&dats, &region, corner))).ok();
    })?;
    Ok(())
}

fn tile(dats: &Dats, region: &Region, south_west: BlockId) -> Tile {
    let mut image = ColorImage::filled([PIXELS_PER_TILE; 2], Color32::TRANSPARENT);
    let square = |side: usize| (0..side).flat_map(move |x| (0..side).map(move |y| (x, y)));
    for (east, north) in square(BLOCKS_PER_TILE.into()) {
        let Some(block) = south_west.offset(east as i32, north as i32) else { continue };
        let Ok(Some(record)) = dats.land_block(block) else { continue };
        let ground = record.heightfield(block, region);
        for (x, y) in square(PIXELS_PER_BLOCK) {
            let cells =
                square(CELLS_PER_PIXEL).map(|cell| (x * CELLS_PER_PIXEL + cell.0, y * CELLS_PER_PIXEL + cell.1));
            let color =
                cells.map(|(x, y)| cell_color(region, &ground, x, y)).sum::<Vec3>() / CELLS_PER_PIXEL.pow(2) as f32;
            let at = (east * PIXELS_PER_BLOCK + x, PIXELS_PER_TILE - 1 - (north * PIXELS_PER_BLOCK + y));
            image[at] = Color32::from_rgb(color.x as u8, color.y as u8, color.z as u8);
        }
    }
    Tile { south_west, image }
}

fn cell_color(region: &Region, ground: &Heightfield, x: usize, y: usize) -> Vec3 {
    let corners = Heightfield::corners(x, y);
    let word = ground.words[corners[0]];
    if word.is_road() {
        return ROAD;
    }
    let kind = region.terrain_types.get(usize::from(word.terrain_type()));
    let color = kind.map_or(Vec3::splat(128.0), |kind| Vec3::from_slice(&kind.map_color.rgba().map(f32::from)));
    let [sw, se, ne, nw] = corners.map(|index| ground.heights[index]);
    let normal = Vec3::new(sw + nw - se - ne, sw + se - nw - ne, 2.0 * CELL_SIDE).normalize_or(Vec3::Z);
    color * (0.25 + 0.75 * normal.dot(SUN).max(0.0) / SUN.z)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_map_is_north_up_and_transparent_where_there_is_no_land() {
        let dats = Dats::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/sample-world")).unwrap();
        let (sender, tiles) = mpsc::channel();
        paint(Arc::new(dats), BlockId::new(0xA9, 0xB4).unwrap(), sender).unwrap();
        let Tile { south_west, image } = tiles.recv().unwrap();
        assert_eq!(south_west, BlockId::new(0x80, 0x80).unwrap());
        let is_land = |x: usize, y: usize| image[(4 * (x - 0x80), 255 - 4 * (y - 0x80))].is_opaque();
        assert_eq!([is_land(0xA7, 0xB5), is_land(0xA7, 0xB6), is_land(0xA7, 0xB7)], [true, false, true]);
    }
}
