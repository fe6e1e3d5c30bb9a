//! Culling parts, against the same hierarchy as an array of spheres that are tested one at a time.
//!
//! Both start from the same visible blocks and cells, skip a group that is outside, take one that is inside without
//! reading it, and write one bit for each part. The rival also leaves a sphere at the first plane that excludes it.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use landfall_archive::{ArchivedNear, LANES, Run};
use landfall_space::{BlockId, Plane, Sphere};
use landfall_world::test_world::{find_visible, rows_of};
use landfall_world::view::{Frustum, PartMask, ScreenRect, Visible, VisibleBlock};
use landfall_world::{Camera, Ray, World};

use super::common::{PACE, digest};
use crate::harness::{Bench, Contender};

const VIEWS: usize = 128;

struct Scalar<'a> {
    near: &'a ArchivedNear,
    groups: Vec<Sphere>,
    parts: Vec<Sphere>,
    visible: Vec<u16>,
}

impl<'a> Scalar<'a> {
    fn new(near: &'a ArchivedNear) -> Self {
        let spheres = &near.parts.bounds;
        let groups = (0..spheres.packs.len()).map(|pack| spheres.groups[pack / LANES].get(pack % LANES)).collect();
        let parts = (0..spheres.len()).map(|row| spheres.get(row)).collect();
        Self { near, groups, parts, visible: vec![0; spheres.packs.len()] }
    }

    fn cull(&mut self, block: &VisibleBlock, cells: &[(Run, ScreenRect)], view: &Frustum) {
        self.visible.fill(0);
        if let Some(planes) = block.outdoors().map(Frustum::planes) {
            let rows = self.near.summary.outdoor_parts.range();
            for group in rows.start / LANES..rows.end.div_ceil(LANES) {
                let members = rows.start.max(group * LANES)..rows.end.min((group + 1) * LANES);
                let Sphere { center, radius } = self.groups[group];
                let depth = planes.iter().try_fold(f32::INFINITY, |depth, plane| {
                    Some(plane.distance(center)).filter(|distance| *distance >= -radius).map(|it| it.min(depth))
                });
                match depth {
                    Some(depth) if depth >= radius && members.len() == LANES => self.visible[group] = u16::MAX,
                    Some(_) => self.cull_rows(&planes, members),
                    None => {}
                }
            }
        }
        for &(rows, rect) in cells {
            self.cull_rows(&view.through(rect).planes(), rows.range());
        }
    }

    /// The parts and window of each visible cell that has parts, which the search through the portals also gives ours.
    fn cell_tests(&self, block: &VisibleBlock) -> Vec<(Run, ScreenRect)> {
        let cells = block.cells().iter();
        cells.flat_map(|seen| self.near.cells.parts_in(seen.row).map(|parts| (parts, seen.rect))).collect()
    }

    fn cull_rows(&mut self, planes: &[Plane; 4], rows: Range<usize>) {
        for (row, sphere) in rows.clone().zip(&self.parts[rows]) {
            let is_visible = planes.iter().all(|plane| plane.distance(sphere.center) >= -sphere.radius);
            self.visible[row / LANES] |= u16::from(is_visible) << (row % LANES);
        }
    }

    fn rows(&self) -> Vec<u32> {
        let rows = (0..self.parts.len()).filter(|row| self.visible[row / LANES] >> (row % LANES) & 1 == 1);
        rows.map(|row| row as u32).collect()
    }
}

pub fn run(bench: &mut Bench, world: &World, looks: &[Ray]) -> Result<()> {
    let camera = |look: &Ray| {
        Some(Camera { eye: look.from.normalized()?, forward: look.direction, field_of_view: 1.0, aspect: 16.0 / 9.0 })
    };
    let cameras: Vec<Camera> = looks.iter().filter_map(camera).take(VIEWS).collect();

    let mut visible = Visible::default();
    let mut masks = Vec::from_iter((0..world.buckets.near_rows()).map(|_| PartMask::default()));
    let ours = Contender::new("ours", |watch| {
        let view = |camera| {
            find_visible(&mut visible, world, camera);
            let item = |block: &VisibleBlock| {
                Some((world.buckets.near_row(block.block())?, world.buckets.get(block.block())?.near?))
            };
            let items: Vec<_> = visible.blocks().filter_map(|block| Some((block, item(block)?))).collect();
            watch.time(|| items.iter().for_each(|&(block, (row, near))| masks[row].cull(block, near)));
            digest(items.iter().map(|&(_, (row, _))| rows_of(&masks[row])).collect::<Vec<_>>())
        };
        digest(cameras.iter().map(view).collect::<Vec<_>>())
    });

    let (blocks, mut scalars): (Vec<_>, Vec<_>) =
        world.buckets.iter().filter_map(|bucket| Some((bucket.block, Scalar::new(bucket.near?)))).unzip();
    let places: HashMap<BlockId, usize> = blocks.into_iter().zip(0..).collect();
    let mut visible = Visible::default();
    let rival = Contender::new("scalar-aos", |watch| {
        let view = |camera| {
            find_visible(&mut visible, world, camera);
            let item = |block: &VisibleBlock| {
                let place = places[&block.block()];
                (place, scalars[place].cell_tests(block), visible.view().frustum().relative_to(block.offset()))
            };
            let blocks: Vec<_> = visible.blocks().collect();
            let items: Vec<_> = blocks.iter().copied().map(item).collect();
            watch.time(|| {
                for (block, (place, cells, view)) in blocks.iter().zip(&items) {
                    scalars[*place].cull(block, cells, view);
                }
            });
            digest(items.iter().map(|item| scalars[item.0].rows()).collect::<Vec<_>>())
        };
        digest(cameras.iter().map(view).collect::<Vec<_>>())
    });
    bench.race("cull", PACE, ours, [rival])
}
