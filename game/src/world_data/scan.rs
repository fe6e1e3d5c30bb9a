//! Derives places, portals and creatures from the files of a world that has no description.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use landfall_dat::records::{Color, LandBlockInfo, Region, Setup};
use landfall_dat::{Dats, FileKind, RecordKind};
use landfall_profiles::{BodyDescription, CreatureGroup, Held, NamedPlace, PortalSpawn, WorldDescription};
use landfall_space::terrain::{Heightfield, is_walkable};
use landfall_space::{BLOCK_SIDE, BlockId, CELL_SIDE, Heading, ModelId, PaletteId, Place, SetupId};

use super::records::Records;

/// With the dungeons, the wilds and the edge, enough different places for the built-in tour.
const TOWNS_MAX: usize = 4;
const DUNGEONS_MAX: usize = 2;
/// Landblocks between two towns, so that one large town is not counted twice.
const TOWN_SPACING: u32 = 3;
/// Bounds the time that a scan adds to startup, whatever the size of the world.
const RECORDS_READ_MAX: usize = 512;
/// With as many for each dye, no two in the largest crowd look alike.
const PALETTES_MAX: usize = 8;

/// Its `login` is the first of its places.
pub(super) fn scan(records: Records) -> WorldDescription {
    let places = Land::new(records).places();
    let portal_ids: Vec<u32> = records.ids(FileKind::Portal).collect();
    let setups = portal_ids.iter().filter_map(|&id| ModelId(id).as_setup());
    let setups: Vec<_> = setups.take(RECORDS_READ_MAX).filter_map(|id| Some((id, records.get(id)?))).collect();
    let retail = WorldDescription::built_in("Dereth").expect("the retail world is described");
    let bodies = retail_bodies(records, retail.bodies, &portal_ids);
    let if_animated = |model: ModelId| bodies.iter().any(|body| body.model == model).then_some(model);
    let best = |penalty: &dyn Fn(&Setup) -> f32| {
        let best = setups.iter().min_by(|a, b| penalty(&a.1).total_cmp(&penalty(&b.1)));
        best.map_or(SetupId::default(), |(id, _)| *id).into()
    };
    let size_difference =
        |setup: &Setup, height: f32, radius: f32| (setup.height - height).abs() + (setup.radius - radius).abs();
    let penalty_unless = |has: bool| if has { 0.0 } else { 4.0 };
    let person = best(&|setup| size_difference(setup, 1.8, 0.5) + penalty_unless(!setup.holding_locations.is_empty()));
    let portal = best(&|setup| size_difference(setup, 3.0, 1.0) + penalty_unless(setup.script.some().is_some()));
    let person = if_animated(retail.player_model).unwrap_or(person);
    let portal = if_animated(retail.portal_model).unwrap_or(portal);
    let item = Some(best(&|setup| size_difference(setup, 0.5, 0.1))).filter(|&item| item != person);

    let (mut portals, mut creatures) = (Vec::new(), Vec::new());
    for (here, next) in places.iter().zip(places.iter().cycle().skip(1)) {
        // A room may be small. Outdoors, the offset keeps the portal off the paths along the compass's main points.
        let (offset, range) =
            if here.place.cell.is_indoors() { (Vec2::new(-1.3, -2.1), 3.0) } else { (Vec2::new(2.5, 6.0), 6.0) };
        let at = Place { xy: here.place.xy + offset, ..here.place };
        portals.extend((here != next).then(|| PortalSpawn { at, to: next.clone() }));
        let name = "Wanderer".to_owned();
        creatures.push(CreatureGroup {
            name,
            model: person,
            holds: Held { weapon: item, shield: None },
            around: here.place,
            count: 2,
            range,
            health: 3,
        });
    }
    WorldDescription {
        region: records.region.name.clone(),
        login: places.first().map_or(Place::landblock(BlockId::default()), |first| first.place),
        player_model: person,
        player_holds: Held::default(),
        portal_model: portal,
        doors: None,
        bodies,
        places,
        portals,
        creatures,
        people: Vec::new(),
        model_names: Default::default(),
    }
}

/// Those of the retail game's bodies whose model and motion table the files have. They are dyed with those of the
/// files' own palettes that have shades in the right places.
fn retail_bodies(records: Records, mut bodies: Vec<BodyDescription>, portal_ids: &[u32]) -> Vec<BodyDescription> {
    bodies.retain(|body| records.has_model(body.model) && records.has(body.motions));
    for body in &mut bodies {
        let Some(base) = records.get(body.palette) else { continue };
        let ids = portal_ids.iter().filter(|&&id| RecordKind::of(FileKind::Portal, id) == Some(RecordKind::Palette));
        let read = ids.take(RECORDS_READ_MAX).filter_map(|&id| Some((PaletteId(id), records.get(PaletteId(id))?)));
        body.dyes.iter_mut().for_each(|dye| dye.palettes.clear());
        for (id, palette) in read.filter(|(_, palette)| palette.colors.len() == base.colors.len()) {
            for dye in body.dyes.iter_mut().filter(|dye| dye.palettes.len() < PALETTES_MAX) {
                let colors = palette.colors.get(8 * usize::from(dye.offset)..).unwrap_or_default();
                dye.palettes.extend(colors.get(..8 * usize::from(dye.length)).is_some_and(are_shades).then_some(id));
            }
        }
    }
    bodies
}

/// Whether neighbouring colours are alike. Clothes are painted with such a ramp, and unrelated colours would speckle them.
fn are_shades(colors: &[Color]) -> bool {
    /// Of a channel's 255, on average.
    const STEP_MAX: usize = 24;
    let step = |pair: &[Color]| pair[0].rgba().iter().zip(pair[1].rgba()).map(|(a, b)| a.abs_diff(b)).max();
    colors.windows(2).filter_map(step).map(usize::from).sum::<usize>() <= STEP_MAX * colors.len()
}

/// The origin of the first room that can be read, or `None` if the block is not a dungeon.
pub(super) fn first_dungeon_room(dats: &Dats, block: BlockId) -> Option<Place> {
    let info = dats.land_block_info(block).ok()??;
    dats.land_block(block).ok()?.filter(|land| land.is_dungeon(block, &info))?;
    info.cell_ids(block).take(RECORDS_READ_MAX).find_map(|cell| {
        let origin = Some(dats.get(cell).ok()??.frame.origin).filter(|origin| origin.is_finite())?;
        Some(Place { cell, xy: origin.truncate(), height: Some(origin.z), heading: Heading::NORTH })
    })
}

/// Which records a landblock has, which the file's directory tells without reading them.
#[derive(Clone, Copy, Default)]
struct BlockRecords {
    has_terrain: bool,
    has_objects: bool,
    rooms: u32,
}

struct Land<'a> {
    dats: &'a Dats,
    region: &'a Region,
    blocks: Vec<(BlockId, BlockRecords)>,
}

impl<'a> Land<'a> {
    fn new(files: Records<'a>) -> Self {
        let Records { dats, region } = files;
        let mut blocks = BTreeMap::<BlockId, BlockRecords>::new();
        for id in files.ids(FileKind::Cell) {
            let Some(block) = BlockId::from_raw((id >> 16) as u16) else { continue };
            let records = blocks.entry(block).or_default();
            match RecordKind::of(FileKind::Cell, id) {
                Some(RecordKind::LandBlock) => records.has_terrain = true,
                Some(RecordKind::LandBlockInfo) => records.has_objects = true,
                kind => records.rooms += u32::from(kind == Some(RecordKind::EnvCell)),
            }
        }
        Self { dats, region, blocks: blocks.into_iter().filter(|(_, records)| records.has_terrain).collect() }
    }

    fn places(&self) -> Vec<NamedPlace> {
        let mut towns: Vec<Place> = Vec::new();
        for block in self.ranked(|_, records| (records.has_objects, records.rooms)) {
            let is_apart = towns.iter().all(|town| town.cell.block().distance(block) >= TOWN_SPACING);
            if towns.len() < TOWNS_MAX && is_apart && !self.info(block).buildings.is_empty() {
                towns.extend(self.open_ground(block));
            }
        }
        let dungeons = self
            .ranked(|_, records| records.rooms)
            .filter_map(|block| first_dungeon_room(self.dats, block))
            .take(DUNGEONS_MAX);
        let centre = towns.first().map(|town| town.cell.block()).unwrap_or_default();
        let wilds = self.ranked(|block, records| (!records.has_objects, Reverse(block.distance(centre).abs_diff(12))));
        let edge = self.ranked(|block, _| block.x().abs_diff(127).max(block.y().abs_diff(127)));

        let numbered = |word: &'static str| move |(place, number): (Place, u32)| (format!("{word} {number}"), place);
        let first = |name: &str, mut blocks: std::vec::IntoIter<BlockId>| {
            blocks.find_map(|block| self.open_ground(block)).map(|place| (name.to_owned(), place))
        };
        let named = towns.into_iter().zip(1..).map(numbered("Town")).chain(first("Wilderness", wilds));
        let mut places: Vec<NamedPlace> = Vec::new();
        for (name, place) in named.chain(dungeons.zip(1..).map(numbered("Dungeon"))).chain(first("Edge", edge)) {
            if places.iter().all(|other| other.place != place) {
                places.push(NamedPlace { name, place });
            }
        }
        // Even a world that is all sea has somewhere to log in.
        let at_sea = self.blocks.first().filter(|_| places.is_empty());
        let at_sea = at_sea.map(|&(block, _)| Place::landblock(block));
        places.extend(at_sea.map(|place| NamedPlace { name: "Start".to_owned(), place }));
        places
    }

    /// The blocks with the highest score, best first.
    fn ranked<K: Ord>(&self, score: impl Fn(BlockId, BlockRecords) -> K) -> std::vec::IntoIter<BlockId> {
        let mut blocks: Vec<_> =
            self.blocks.iter().map(|&(block, records)| (Reverse(score(block, records)), block)).collect();
        blocks.sort_unstable();
        Vec::from_iter(blocks.into_iter().take(RECORDS_READ_MAX).map(|(_, block)| block)).into_iter()
    }

    fn info(&self, block: BlockId) -> LandBlockInfo {
        self.dats.land_block_info(block).ok().flatten().unwrap_or_default()
    }

    /// `None` for a dungeon, whose terrain is flat and unused.
    fn terrain(&self, block: BlockId, info: &LandBlockInfo) -> Option<Heightfield> {
        let record = self.dats.land_block(block).ok()??;
        (!record.is_dungeon(block, info)).then(|| record.heightfield(block, self.region))
    }

    /// The middle of a dry, level cell that is clear of buildings, as near the middle of the block as there is one.
    fn open_ground(&self, block: BlockId) -> Option<Place> {
        let info = self.info(block);
        let terrain = self.terrain(block, &info)?;
        let clearance = |xy: Vec2, origins: &mut dyn Iterator<Item = Vec3>, enough: f32| {
            origins.map(|origin| origin.truncate().distance(xy)).fold(enough, f32::min)
        };
        let score = |xy: Vec2| {
            let buildings = clearance(xy, &mut info.buildings.iter().map(|building| building.frame.origin), 18.0);
            let stabs = clearance(xy, &mut info.stabs.iter().map(|stab| stab.frame.origin), 5.0);
            buildings + stabs - xy.distance(Vec2::splat(BLOCK_SIDE / 2.0)) / CELL_SIDE
        };
        let middles = (0..64_u8).map(|cell| (Vec2::new((cell / 8).into(), (cell % 8).into()) + 0.5) * CELL_SIDE);
        let dry = middles.filter(|&xy| terrain.water_depth(xy) == 0.0 && is_walkable(terrain.normal(xy)));
        dry.max_by(|&a, &b| score(a).total_cmp(&score(b))).map(|xy| Place::on_ground(block, xy))
    }
}
