//! What a landblock holds once it is built.

use crate::{
    error::{Error, Result},
    files::WorldFiles,
};
use indicatif::HumanBytes;
use landfall_archive::{BlockRequest, ObjectFlags, Product, Request, Source};
use landfall_builder::Builder;
use landfall_space::BlockId;
use serde::Serialize;
use std::fmt;

#[derive(Serialize)]
pub struct Description {
    block: String,
    dungeon: bool,
    stabs: u32,
    buildings: usize,
    cells: usize,
    cell_statics: u32,
    lights: usize,
    assets: usize,
    archive_bytes: u64,
    scenery: Vec<Scenery>,
}

#[derive(Serialize)]
struct Scenery {
    id: String,
    position: [f32; 3],
    scale: f32,
}

pub fn describe(files: &WorldFiles, block: BlockId) -> Result<Description> {
    let request = BlockRequest::near(block);
    // A fresh build names the records that it had to leave out, which a cached one could not.
    let build = Builder::new(files.dats().clone()).build(Request::Block(request), &|| false)?;
    let Product::Landblock { near: Some(near), .. } = build.product else {
        return Err(Error::bad_input(format!("{files} has no landblock {block}")));
    };
    let scenery = near.objects.iter().filter(|object| object.flags.contains(ObjectFlags::SCENERY)).map(|object| {
        Scenery { id: object.model.to_string(), position: object.frame.origin.to_array(), scale: object.scale }
    });
    Ok(Description {
        block: block.to_string(),
        dungeon: near.summary.is_dungeon(),
        stabs: near.summary.stabs,
        buildings: near.cells.buildings.len(),
        cells: near.cells.cells.len(),
        cell_statics: near.summary.cell_statics,
        lights: near.lights.len(),
        assets: near.assets.len(),
        archive_bytes: near.bytes().len() as u64,
        scenery: scenery.collect(),
    })
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.dungeon { "a dungeon" } else { "outdoors" };
        write!(f, "Landblock {}, {kind}, {} when built", self.block, HumanBytes(self.archive_bytes))?;
        let counts = [
            (self.stabs as usize, "stabs"),
            (self.scenery.len(), "scenery objects"),
            (self.buildings, "buildings"),
            (self.cells, "cells"),
            (self.cell_statics as usize, "cell statics"),
            (self.lights, "lights"),
            (self.assets, "shared assets"),
        ];
        counts.iter().try_for_each(|(count, what)| write!(f, "\n{count:>8} {what}"))
    }
}
