//! Shapes. Every polygon is convex, and its corners run counter-clockwise as seen from its front.

use std::ops::Range;

use glam::{Vec2, Vec3, vec2, vec3};

use super::Material;
use crate::math::{Pose, compass, mix};

#[derive(Clone, Copy)]
pub struct Corner {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
}

#[derive(Clone)]
pub struct Face {
    pub material: Material,
    pub corners: Vec<Corner>,
}

#[derive(Clone, Default)]
pub struct Mesh {
    pub faces: Vec<Face>,
    /// The polygons that collide.
    pub hull: Vec<Vec<Vec3>>,
}

pub fn normal_of(points: &[Vec3]) -> Vec3 {
    let fan = points[1..].windows(2).map(|edge| (edge[0] - points[0]).cross(edge[1] - points[0]));
    fan.sum::<Vec3>().normalize_or_zero()
}

/// The corners of a rectangle around the z axis, counter-clockwise from the south-west.
pub fn ring(half: Vec2, z: f32) -> [Vec3; 4] {
    [vec2(-1.0, -1.0), vec2(1.0, -1.0), Vec2::ONE, vec2(-1.0, 1.0)].map(|sign| (half * sign).extend(z))
}

/// The faces of a box that stands on `base`.
fn box_faces(base: Vec3, size: Vec3) -> [[Vec3; 4]; 6] {
    let [low, high] = [0.0, size.z].map(|z| ring(size.truncate() / 2.0, z).map(|corner| corner + base));
    let side = |from: usize, to: usize| [low[from], low[to], high[to], high[from]];
    [side(0, 1), side(1, 2), side(2, 3), side(3, 0), high, [low[3], low[2], low[1], low[0]]]
}

impl Mesh {
    /// Adds a polygon, less any corner that repeats the one before it.
    pub fn face(&mut self, material: Material, corners: impl IntoIterator<Item = Corner>) -> &mut Self {
        let mut corners: Vec<Corner> = corners.into_iter().collect();
        let coincide = |a: &Corner, b: &Corner| a.position.distance_squared(b.position) < 1e-8;
        corners.dedup_by(|a, b| coincide(a, b));
        if coincide(&corners[0], &corners[corners.len() - 1]) {
            corners.pop();
        }
        if corners.len() >= 3 {
            self.faces.push(Face { material, corners });
        }
        self
    }

    /// A flat polygon whose texture stands upright and repeats from `anchor`.
    pub fn anchored(&mut self, material: Material, anchor: Vec3, points: &[Vec3]) -> &mut Self {
        let normal = normal_of(points);
        let right = Vec3::Z.cross(normal).normalize_or(Vec3::X);
        let down = right.cross(normal);
        let uv = |point: Vec3| vec2((point - anchor).dot(right), (point - anchor).dot(down)) / material.span;
        self.face(material, points.iter().map(|&position| Corner { position, normal, uv: uv(position) }))
    }

    pub fn flat(&mut self, material: Material, points: &[Vec3]) -> &mut Self {
        self.anchored(material, points[0], points)
    }

    /// A parallelogram that shows the whole texture once. `right` and `up` are its edges, and `foot` is the middle of
    /// the lower one.
    pub fn picture(&mut self, material: Material, foot: Vec3, right: Vec3, up: Vec3) -> &mut Self {
        let normal = right.cross(up).normalize();
        let corner = |uv: Vec2| Corner { position: foot + right * (uv.x - 0.5) + up * (1.0 - uv.y), normal, uv };
        self.face(material, [Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO].map(corner))
    }

    /// A picture for both sides, whose corners take their normals from `bend`. Leaves lit this way look like part of
    /// one round crown, which a polygon drawn from both sides would not: its back would be dark.
    pub fn card(&mut self, material: Material, foot: Vec3, right: Vec3, up: Vec3, bend: impl Fn(Vec3) -> Vec3) {
        for right in [right, -right] {
            self.picture(material, foot, right, up);
            let corners = self.faces.last_mut().into_iter().flat_map(|face| &mut face.corners);
            corners.for_each(|corner| corner.normal = bend(corner.position).normalize_or(Vec3::Z));
        }
    }

    /// A solid wall that rises from the line between `left` and `right`, around a central doorway if it has one.
    pub fn wall(&mut self, material: Material, left: Vec3, right: Vec3, height: f32, doorway: Option<Vec2>) {
        let length = left.truncate().distance(right.truncate());
        let repeats = (length / material.span.x).round();
        let material = if repeats > 0.0 { material.spanning(length / repeats, material.span.y) } else { material };
        let panels = match doorway.map(|size| (size.x / length / 2.0, size.y)) {
            Some((half, lintel)) => {
                vec![(0.0, 0.5 - half, 0.0), (0.5 - half, 0.5 + half, lintel), (0.5 + half, 1.0, 0.0)]
            }
            None => vec![(0.0, 1.0, 0.0)],
        };
        for (from, to, bottom) in panels.into_iter().filter(|&(from, to, bottom)| to - from > 1e-4 && height > bottom) {
            let at = |along: f32, z: f32| left.lerp(right, along) + Vec3::Z * z;
            let points = [at(from, bottom), at(to, bottom), at(to, height), at(from, height)];
            self.anchored(material, left, &points).hull.push(points.to_vec());
        }
    }

    /// A box that stands on `base`.
    pub fn cuboid(&mut self, material: Material, base: Vec3, size: Vec3) -> &mut Self {
        box_faces(base, size).iter().fold(self, |mesh, points| mesh.flat(material, points))
    }

    /// An unseen box that collides.
    pub fn obstacle(&mut self, base: Vec3, size: Vec3) -> &mut Self {
        self.hull.extend(box_faces(base, size).map(Vec::from));
        self
    }

    /// A square timber with open ends.
    pub fn beam(&mut self, material: Material, from: Vec3, to: Vec3, thickness: f32) -> &mut Self {
        let across = Vec3::Z.cross(to - from).normalize_or(Vec3::X);
        let up = (to - from).normalize().cross(across);
        let section = ring(Vec2::splat(thickness / 2.0), 0.0).map(|corner| across * corner.x + up * corner.y);
        for side in 0..4 {
            let (first, second) = (section[side], section[(side + 1) % 4]);
            self.flat(material, &[from + first, from + second, to + second, to + first]);
        }
        self
    }

    /// Joins rectangles around the z axis, each given by its half extents and its height, from the bottom outwards.
    pub fn loft(&mut self, material: Material, rings: &[(Vec2, f32)]) -> &mut Self {
        for pair in rings.windows(2) {
            let [low, high] = [pair[0], pair[1]].map(|(half, z)| ring(half, z));
            for side in 0..4 {
                self.flat(material, &[low[side], low[(side + 1) % 4], high[(side + 1) % 4], high[side]]);
            }
        }
        self
    }

    /// Smooth quads over a sheet of `columns` by `rows` of them; columns run to the right and rows upwards.
    pub fn sheet(&mut self, material: Material, columns: usize, rows: usize, corner: impl Fn(usize, usize) -> Corner) {
        for row in 0..rows {
            for column in 0..columns {
                self.face(
                    material,
                    [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(right, up)| corner(column + right, row + up)),
                );
            }
        }
    }

    /// Turns a profile of radii and heights, listed from the bottom, about the upright axis through `centre`.
    pub fn lathe(&mut self, material: Material, centre: Vec3, sides: usize, profile: &[(f32, f32)]) -> &mut Self {
        let spine: Vec<_> = profile.iter().map(|&(radius, z)| (centre + Vec3::Z * z, radius)).collect();
        self.sweep(material, sides, &spine, |_| Vec3::Z)
    }

    /// A bent limb through the points of `spine`, with a radius at each.
    pub fn tube(&mut self, material: Material, sides: usize, spine: &[(Vec3, f32)]) -> &mut Self {
        let last = spine.len() - 1;
        self.sweep(material, sides, spine, |row| {
            (spine[last.min(row + 1)].0 - spine[row.saturating_sub(1)].0).normalize()
        })
    }

    fn sweep(
        &mut self,
        material: Material,
        sides: usize,
        spine: &[(Vec3, f32)],
        axis: impl Fn(usize) -> Vec3,
    ) -> &mut Self {
        let last = spine.len() - 1;
        let thickness = spine.iter().fold(0.0, |widest, &(_, radius)| radius.max(widest)) * std::f32::consts::TAU;
        let repeats = (thickness / material.span.x).round().max(1.0);
        let step = |pair: &[(Vec3, f32)]| vec2(pair[0].0.distance(pair[1].0), pair[0].1 - pair[1].1).length();
        let reference = axis(0).any_orthonormal_vector();
        self.sheet(material, sides, last, |column, row| {
            let (axis, around) = (axis(row), compass(-360.0 * (column % sides) as f32 / sides as f32));
            let across = reference.cross(axis).normalize();
            let outwards = across * around.x + axis.cross(across) * around.y;
            let (below, above) = (spine[row.saturating_sub(1)], spine[last.min(row + 1)]);
            Corner {
                position: spine[row].0 + outwards * spine[row].1,
                normal: (outwards * (above.0 - below.0).dot(axis) + axis * (below.1 - above.1)).normalize_or(outwards),
                uv: vec2(
                    repeats * column as f32 / sides as f32,
                    spine[row..].windows(2).map(step).sum::<f32>() / material.span.y,
                ),
            }
        });
        self
    }

    /// Joins ellipses around the z axis, each given by its two half extents and its height, from the bottom. The texture
    /// goes once round it from the front, and once down it.
    pub fn shell(&mut self, material: Material, sides: usize, rings: &[Vec3]) -> &mut Self {
        self.partial_shell(material, sides, 0.0..1.0, rings)
    }

    /// The part of a [`shell`](Self::shell) that lies within `turns` from the front.
    pub fn partial_shell(&mut self, material: Material, sides: usize, turns: Range<f32>, rings: &[Vec3]) -> &mut Self {
        let last = rings.len() - 1;
        self.sheet(material, sides, last, |column, row| {
            let turn = mix(turns.start, turns.end, column as f32 / sides as f32);
            let around = compass(-360.0 * turn);
            let point = |ring: Vec3| (around * ring.truncate()).extend(ring.z);
            let slope = point(rings[last.min(row + 1)]) - point(rings[row.saturating_sub(1)]);
            let down = (rings[last].z - rings[row].z) / (rings[last].z - rings[0].z);
            Corner {
                position: point(rings[row]),
                normal: around.perp().extend(0.0).cross(slope).normalize(),
                // The edges stay inside the texture, which would otherwise blend its top into its bottom.
                uv: vec2(turn, mix(0.02, 0.98, down)),
            }
        });
        self
    }

    /// An ellipsoid with `sides` facets around it.
    pub fn ball(&mut self, material: Material, centre: Vec3, radii: Vec3, sides: usize) -> &mut Self {
        let rows = (sides * 2).div_ceil(3).max(3) - usize::from(sides > 4);
        let repeats = (vec2(6.0 * radii.x, 3.0 * radii.z) / material.span).round().max(Vec2::ONE);
        self.sheet(material, sides, rows, |column, row| {
            let uv = vec2(column as f32 / sides as f32, 1.0 - row as f32 / rows as f32);
            let latitude = compass(180.0 * uv.y);
            let direction = (compass(-360.0 * uv.x) * latitude.x).extend(latitude.y);
            Corner { position: centre + direction * radii, normal: (direction / radii).normalize(), uv: uv * repeats }
        });
        self
    }

    pub fn add(&mut self, other: &Self, pose: Pose) -> &mut Self {
        for face in &other.faces {
            let moved = |corner: &Corner| Corner {
                position: pose.point(corner.position),
                normal: pose.direction(corner.normal),
                uv: corner.uv,
            };
            self.face(face.material, face.corners.iter().map(moved));
        }
        self.hull.extend(other.hull.iter().map(|points| points.iter().map(|&point| pose.point(point)).collect()));
        self
    }

    /// What is drawn of the mesh, stretched along its axes.
    pub fn scaled(&self, factors: Vec3) -> Self {
        let mut faces = self.faces.clone();
        for corner in faces.iter_mut().flat_map(|face| &mut face.corners) {
            (corner.position, corner.normal) = (corner.position * factors, (corner.normal / factors).normalize());
        }
        Self { faces, hull: Vec::new() }
    }

    /// Moves every corner, and shades each triangle flat, as chipped stone is.
    pub fn faceted(&self, shift: impl Fn(Vec3) -> Vec3) -> Self {
        let mut result = Self::default();
        for face in &self.faces {
            for edge in face.corners[1..].windows(2) {
                result.flat(face.material, &[face.corners[0], edge[0], edge[1]].map(|corner| shift(corner.position)));
            }
        }
        result
    }

    /// A ribbon along `spine`, as wide as `across`, that shows the texture once from its bottom to its top.
    pub fn ribbon(&mut self, material: Material, spine: &[Vec3], across: Vec3, fold: f32) {
        let rows = spine.len() - 1;
        for side in [1.0, -1.0] {
            self.sheet(material, 2, rows, |column, row| {
                let offset = (column as f32 / 2.0 - 0.5) * side;
                Corner {
                    position: spine[row] + across * offset - vec3(0.0, 0.0, fold * offset.abs()),
                    normal: (Vec3::Z + (spine[rows] - spine[0]).normalize() * 0.5).normalize(),
                    uv: vec2(0.5 + offset, 1.0 - row as f32 / rows as f32),
                }
            });
        }
    }
}
