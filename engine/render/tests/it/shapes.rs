//! Small archives whose pictures are easy to predict.

use bytemuck::Zeroable;
use glam::{Affine3A, Vec2, Vec3};
use landfall_archive::*;
use landfall_space::terrain::Heightfield;
use landfall_space::{Aabb, BlockId, CellId, GfxObjId, Plane, Sphere, SurfaceTextureId};
use landfall_world::PosedMesh;

pub type Color = [u8; 3];

pub const RED: Color = [255, 0, 0];
pub const GREEN: Color = [0, 255, 0];
pub const BLUE: Color = [0, 0, 255];
pub const WHITE: Color = [255; 3];

pub fn home() -> BlockId {
    BlockId::new(100, 100).unwrap()
}

pub fn mesh_id(number: u32) -> AssetId {
    AssetKey::Mesh(GfxObjId(number)).into()
}

pub fn texture_id(number: u32) -> AssetId {
    AssetKey::Texture(SurfaceTextureId(number), TextureUse::Plain).into()
}

/// A material that has its own colour in any light.
pub fn emissive([red, green, blue]: Color) -> Material {
    Material { color: [red, green, blue, 255], luminosity: 1.0, ..Zeroable::zeroed() }
}

/// Each of `quads` is counter-clockwise from its bottom left corner.
pub fn geometry(quads: &[[Vec3; 4]], material: Material) -> Geometry {
    let mut geometry = Geometry { materials: Column(vec![material]), ..Default::default() };
    for quad in quads {
        let first = geometry.vertices.len() as u32;
        let normal = ((quad[1] - quad[0]).cross(quad[3] - quad[0]).normalize() * 127.0).extend(0.0);
        let (normal, uvs) = (normal.to_array().map(|part| part as i8), [Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO]);
        geometry.vertices.extend(quad.iter().zip(uvs).map(|(&position, uv)| Vertex { position, normal, uv }));
        geometry.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    }
    geometry.batches.push(Batch { indices: Run::from(0..geometry.indices.len()), material: 0 });
    geometry
}

/// An upright rectangle that faces south.
pub fn wall(min: Vec3, width: f32, height: f32) -> [Vec3; 4] {
    let (across, up) = (Vec3::X * width, Vec3::Z * height);
    [min, min + across, min + across + up, min + up]
}

/// A square of two metres about its origin, which faces south.
pub fn card(material: Material, levels: &[Level]) -> Asset {
    Asset::Mesh(Mesh {
        geometry: geometry(&[wall(Vec3::new(-1.0, 0.0, -1.0), 2.0, 2.0)], material),
        bounds: Plain(Sphere::new(Vec3::ZERO, 1.5)),
        levels: Column(levels.to_vec()),
        ..Default::default()
    })
}

/// Red at the top left, green at the top right, blue at the bottom left, and clear white at the bottom right.
pub fn quarters(side: u32) -> Asset {
    painted(side, |is_right, is_low| match (is_right, is_low) {
        (false, false) => [255, 0, 0, 255],
        (true, false) => [0, 255, 0, 255],
        (false, true) => [0, 0, 255, 255],
        (true, true) => [255, 255, 255, 0],
    })
}

/// A square with one colour in each quarter.
pub fn painted(side: u32, color: impl Fn(bool, bool) -> [u8; 4]) -> Asset {
    let layout = TextureLayout { format: TextureFormat::Rgba8, width: side, height: side };
    let places = layout.levels().flat_map(|TextureLayout { width, .. }| {
        (0..width * width).map(move |texel| (texel % width >= width / 2, texel / width >= width / 2))
    });
    Asset::Texture(Texture::new(layout, places.flat_map(|(is_right, is_low)| color(is_right, is_low)).collect()))
}

/// A texture with one colour, of 16 bits, on its left and another on its right.
pub fn halves(format: TextureFormat, [width, height]: [u32; 2], colors: [u16; 2]) -> Asset {
    let layout = TextureLayout { format, width, height };
    let blocks = colors.map(|color| match format {
        TextureFormat::Rgba8 => {
            [color >> 11 << 3, color >> 5 << 2, color << 3, 255].map(|channel| channel as u8).to_vec()
        }
        TextureFormat::Bc1 => [&color.to_le_bytes()[..], &[0; 6]].concat(),
        TextureFormat::Bc3 => [&[255, 255, 0, 0, 0, 0, 0, 0], &color.to_le_bytes()[..], &[0; 6]].concat(),
    });
    let rows = layout.levels().flat_map(|level| std::iter::repeat_n(level.width, level.rows() as usize));
    let sides = rows
        .flat_map(|width| (0..width).step_by(format.block_side() as usize).map(move |x| usize::from(x >= width / 2)));
    Asset::Texture(Texture::new(layout, sides.flat_map(|side| &blocks[side]).copied().collect()))
}

/// Ground whose height depends only on the row of vertices, counted north.
pub fn terrain(block: BlockId, rows: [f32; 9]) -> Terrain {
    let ground = Heightfield::new(block, std::array::from_fn(|vertex| rows[vertex % 9]), Zeroable::zeroed());
    let bounds = Aabb::from_points((0..81).map(|vertex| ground.vertex(vertex)));
    Terrain { ground: Plain(ground), bounds: Plain(bounds), blends: Plain(Zeroable::zeroed()) }
}

/// Outdoor parts, each a [`card`] of that number.
pub fn outdoors(parts: &[(u32, Affine3A)]) -> Near {
    let spheres: Vec<_> = parts.iter().map(|(_, placed)| Sphere::new(Vec3::ZERO, 1.5).transformed(placed)).collect();
    let bounds = Aabb::new(Vec3::splat(-200.0), Vec3::splat(400.0));
    Near {
        summary: Plain(Summary { bounds, outdoor_parts: Run::from(0..parts.len()), ..Default::default() }),
        objects: Column(vec![Object { cell: CellRow::OUTDOORS, ..Zeroable::zeroed() }]),
        parts: Parts {
            bounds: Spheres::new(&spheres),
            meshes: parts.iter().map(|&(mesh, _)| GfxObjId(mesh)).collect(),
            transforms: parts.iter().map(|&(_, placed)| placed.into()).collect(),
            objects: Column(vec![0; parts.len()]),
        },
        ..Default::default()
    }
}

pub fn posed(cell: CellId, mesh: u32, transform: Affine3A, opacity: f32) -> PosedMesh {
    PosedMesh {
        mesh: GfxObjId(mesh),
        cell,
        transform,
        opacity,
        luminosity: 0.0,
        scroll: Vec2::ZERO,
        is_building: false,
        is_large: false,
    }
}

pub fn cellar_id() -> CellId {
    CellId::interior(home(), CellId::FIRST_INTERIOR)
}

/// A room from (90, 100, -5) to (102, 110, 3), of which only the blue north wall is drawn. Its door is in the south
/// wall, from x = 94 to 98 and from z = 0 to 3. Ground at height 0 runs right through it.
pub fn cellar() -> Near {
    let (bounds, one) = (Aabb::new(Vec3::new(90.0, 100.0, -5.0), Vec3::new(102.0, 110.0, 3.0)), Run::from(0..1));
    let door = wall(Vec3::new(94.0, 100.0, 0.0), 4.0, 3.0);
    let flags = CellFlags::SEEN_OUTSIDE;
    let plane = Plane::through(door[0], Vec3::Y);
    let cells = Cells {
        cells: Column(vec![Cell { id: cellar_id(), flags, bounds, portals: one, shell: one, ..Zeroable::zeroed() }]),
        portals: Column(vec![Portal { plane, corners: Run::from(0..4), from: CellRow(0), to: CellRow::OUTDOORS }]),
        corners: Column(door.to_vec()),
        buildings: Column(vec![Building { object: 0, bounds, entrances: one }]),
        entrances: Column(vec![0]),
        ..Default::default()
    };
    Near { cells, shells: geometry(&[wall(Vec3::new(90.0, 110.0, -5.0), 12.0, 8.0)], emissive(BLUE)), ..outdoors(&[]) }
}
