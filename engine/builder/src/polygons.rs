//! Stored polygons as triangles. A polygon is left out if one of its corners is missing or out of range.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use landfall_dat::records::{Polygon, Sides, Table, Vertex};
use rustc_hash::FxHashMap;

use crate::numbers::is_usable_point;

pub(crate) type Vertices = Table<u16, Vertex>;
pub(crate) type Polygons = Table<u16, Polygon>;

/// The triangles of a mesh or a room that have the same surface.
#[derive(Default)]
pub(crate) struct Submesh {
    /// An index into the surfaces of the mesh or the cell.
    pub surface: usize,
    pub corners: Vec<Corner>,
    pub indices: Vec<u32>,
    /// Whether some texture coordinate lies outside the image.
    pub repeats: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Corner {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
}

/// Fills `corners` with the polygon's vertices, and returns whether all were usable and there are at least three.
pub(crate) fn resolve<'a>(vertices: &'a Vertices, polygon: &Polygon, corners: &mut Vec<&'a Vertex>) -> bool {
    let usable = |&key: &u16| vertices.get(key).filter(|vertex| is_usable_point(vertex.position));
    corners.clear();
    corners.extend(polygon.corners.iter().map_while(usable));
    corners.len() == polygon.corners.len() && corners.len() >= 3
}

/// The unit normal of a polygon's positive side, unless it has no area.
pub(crate) fn normal(corners: &[&Vertex]) -> Option<Vec3> {
    fan(corners.len())
        .map(|triangle| area_vector(triangle.map(|at| corners[at].position)))
        .sum::<Vec3>()
        .try_normalize()
}

/// The triangles that have an area, counter-clockwise from their polygon's positive side.
pub(crate) fn triangles(vertices: &Vertices, polygons: &Polygons) -> Vec<[Vec3; 3]> {
    let (mut triangles, mut corners) = (Vec::new(), Vec::new());
    for polygon in polygons.values() {
        if resolve(vertices, polygon, &mut corners) {
            let fan = fan(corners.len()).map(|triangle| triangle.map(|at| corners[at].position));
            triangles.extend(fan.filter(|&triangle| area_vector(triangle).try_normalize().is_some()));
        }
    }
    triangles
}

/// Every painted side, grouped by surface and in order of surface.
pub(crate) fn submeshes(vertices: &Vertices, polygons: &Polygons) -> Vec<Submesh> {
    let mut submeshes = BTreeMap::<usize, Submesh>::new();
    // The index of each corner that a submesh already has, by surface, vertex, texture coordinate and side.
    let mut welded = FxHashMap::<(i16, u16, u8, bool), u32>::default();
    welded.reserve(2 * vertices.len());
    let (mut corners, mut indices) = (Vec::new(), Vec::new());
    for polygon in polygons.values() {
        if !resolve(vertices, polygon, &mut corners) {
            continue;
        }
        for side in sides(polygon) {
            let Ok(surface) = usize::try_from(side.surface) else { continue };
            let submesh = submeshes.entry(surface).or_insert_with(|| Submesh { surface, ..Submesh::default() });
            indices.clear();
            for (at, (&key, vertex)) in polygon.corners.iter().zip(&corners).enumerate() {
                let uv_index = side.uvs.get(at).copied().unwrap_or(0);
                let mut add = |normal: Vec3| submesh.add(vertex, uv_index, if side.is_back { -normal } else { normal });
                indices.push(match vertex.normal.try_normalize() {
                    Some(normal) => {
                        *welded.entry((side.surface, key, uv_index, side.is_back)).or_insert_with(|| add(normal))
                    }
                    None => add(normal(&corners).unwrap_or(Vec3::Z)),
                });
            }
            if side.is_back {
                indices[1..].reverse();
            }
            submesh.indices.extend(fan(indices.len()).flatten().map(|at| indices[at]));
        }
    }
    submeshes.into_values().collect()
}

impl Submesh {
    fn add(&mut self, vertex: &Vertex, uv_index: u8, normal: Vec3) -> u32 {
        let stored = vertex.uvs.get(usize::from(uv_index)).copied();
        let uv = stored.filter(|uv| is_usable_point(uv.extend(0.0))).unwrap_or_default();
        self.repeats |= uv.min_element() < 0.0 || uv.max_element() > 1.0;
        self.corners.push(Corner { position: vertex.position, normal, uv });
        self.corners.len() as u32 - 1
    }
}

#[derive(Clone, Copy)]
struct Side<'a> {
    surface: i16,
    uvs: &'a [u8],
    is_back: bool,
}

fn sides(polygon: &Polygon) -> impl Iterator<Item = Side<'_>> {
    let front = Side { surface: polygon.positive_surface, uvs: &polygon.positive_uvs, is_back: false };
    let back = match polygon.sides {
        Sides::BOTH_ALIKE => Some(Side { is_back: true, ..front }),
        Sides::BOTH_DISTINCT => {
            Some(Side { surface: polygon.negative_surface, uvs: &polygon.negative_uvs, is_back: true })
        }
        _ => None,
    };
    [front].into_iter().chain(back)
}

fn fan(corners: usize) -> impl Iterator<Item = [usize; 3]> {
    (2..corners).map(|last| [0, last - 1, last])
}

fn area_vector([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}
