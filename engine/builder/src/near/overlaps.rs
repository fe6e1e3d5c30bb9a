//! The objects that reach out of their own cell into others, as stairs, pillars and beams do.

use glam::{Affine3A, Vec3};
use landfall_archive::{Cell, CellRow, Near, ObjectFlags, Overlap, Run};
use landfall_space::{Aabb, Plane};

use crate::error::{Result, refuse_past};
use crate::limits;

/// An object has to reach this many metres into a cell, so that one which stands against a doorway is not counted.
const DEPTH_MIN: f32 = 0.02;

/// Lists in each cell the objects of other cells that it holds a piece of. `placed` gives an object's box in its own
/// space, and the transform to the block's.
pub(super) fn add(near: &mut Near, placed: impl Fn(&Near, usize) -> (Aabb, Affine3A)) -> Result<()> {
    let (cells, mut found) = (&near.cells, Vec::new());
    // For each cell, the last object that has been tested against it.
    let (mut tested, mut pending, mut tests) = (vec![usize::MAX; cells.cells.len()], Vec::new(), 0);
    for (object, own) in near.objects.iter().enumerate().filter_map(|(row, it)| Some((row, it.cell.index()?))) {
        let (bounds, to_block) = placed(near, object);
        tested[own] = object;
        pending.extend((!bounds.is_empty()).then_some(own));
        while let Some(from) = pending.pop() {
            let portals = cells.cells[from].portals.of(&cells.portals);
            for row in portals.iter().filter_map(|portal| portal.to.index()) {
                let cell = &cells.cells[row];
                tests += 1 + cell.planes.len as usize;
                refuse_past(limits::OVERLAP_TESTS, tests)?;
                if std::mem::replace(&mut tested[row], object) != object
                    && reaches_into(cell, &cells.planes, bounds, &to_block)
                {
                    found.push((
                        CellRow(row as u16),
                        Overlap { object: object as u32, parts: parts_of(near, object, own) },
                    ));
                    pending.push(row);
                }
            }
        }
    }
    found.sort_by_key(|(cell, _)| *cell);
    for overlaps in found.chunk_by(|a, b| a.0 == b.0) {
        let run = near.cells.overlaps.append_run(overlaps.iter().map(|(_, overlap)| *overlap));
        near.cells.cells[usize::from(overlaps[0].0.0)].overlaps = run;
    }
    found.iter().for_each(|(_, overlap)| near.objects[overlap.object as usize].flags |= ObjectFlags::SPANS_CELLS);
    Ok(())
}

fn reaches_into(cell: &Cell, planes: &[Plane], bounds: Aabb, to_block: &Affine3A) -> bool {
    let center = to_block.transform_point3(bounds.center());
    let is_passed = |plane: &Plane| {
        let normal: Vec3 = to_block.matrix3.transpose() * plane.normal;
        plane.distance(center) + normal.abs().dot(bounds.half_extents()) > DEPTH_MIN
    };
    cell.bounds.intersects(bounds.transformed(to_block)) && cell.planes.of(planes).iter().all(is_passed)
}

/// The parts of a cell are in order of their objects.
fn parts_of(near: &Near, object: usize, cell: usize) -> Run {
    let parts = near.cells.cells[cell].parts;
    let first_of =
        |object| parts.start as usize + parts.of(&near.parts.objects).partition_point(|&it| (it as usize) < object);
    Run::from(first_of(object)..first_of(object + 1))
}
