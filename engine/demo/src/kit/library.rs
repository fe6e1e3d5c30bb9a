//! The portal file under construction. Ids are handed out in the order in which things are made.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use landfall_dat::records::*;
use landfall_dat::{DatWriter, FileKind, Key};
use landfall_space::{Aabb, DegradeId, GfxObjId, ModelId, PaletteId, RenderSurfaceId, SurfaceId, SurfaceTextureId};

use super::bsp::physics_tree;
use super::material::Material;
use super::mesh::{Corner, Mesh, normal_of};
use crate::paint::{Canvas, Colour};

/// How a surface takes light and lets it through.
#[derive(Clone, Copy)]
pub enum SurfaceKind {
    Matt,
    CutOut,
    /// Opaque, and lit from within.
    Luminous,
    /// Blended by its alpha, and lit like anything else.
    Translucent,
    /// Added to what lies behind it.
    Glow,
}

/// A mesh's levels of detail. Distances are in metres, and the renderer adds its own allowance to them.
#[derive(Clone, Copy)]
pub enum Detail<'a> {
    Always,
    Within(f32),
    SimplerBeyond(f32, &'a Mesh),
    /// It always turns to face the viewer.
    Billboard,
}

/// A mesh in the library.
#[derive(Clone, Copy)]
pub struct Part {
    pub id: GfxObjId,
    pub bounds: Aabb,
    /// The leaves of its physics tree.
    pub leaf_count: u32,
}

impl From<Part> for ModelId {
    fn from(part: Part) -> Self {
        part.id.into()
    }
}

pub struct Library {
    pub file: DatWriter,
    /// By the top byte of an id, how many there are.
    counts: BTreeMap<u8, u32>,
    /// The files have no place for these. The world's description repeats them.
    pub names: BTreeMap<ModelId, &'static str>,
}

fn byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

pub fn colour(colour: Colour) -> Color {
    Color::rgb(byte(colour.x), byte(colour.y), byte(colour.z))
}

impl Library {
    pub fn new() -> Self {
        let mut library =
            Self { file: DatWriter::new(FileKind::Portal), counts: BTreeMap::new(), names: BTreeMap::new() };
        let opening = library.add(0x08, SurfaceId, &Surface { flags: SurfaceFlags::SOLID, ..Surface::default() });
        debug_assert_eq!(opening, Material::OPENING.surface);
        library
    }

    /// The next unused id whose top byte is `range`.
    pub fn reserve(&mut self, range: u8) -> u32 {
        let count = self.counts.entry(range).or_default();
        *count += 1;
        u32::from(range) << 24 | *count
    }

    /// Makes `number` the low part of the next id whose top byte is `range`.
    pub fn skip_to(&mut self, range: u8, number: u32) {
        let before = self.counts.insert(range, number - 1);
        assert!(before < Some(number), "id {number} of range {range} has been used");
    }

    pub fn store<K: Key>(&mut self, key: K, record: &K::Record) -> K {
        self.file.insert(key, record).expect("the kit makes only records that can be written");
        key
    }

    pub fn add<K: Key>(&mut self, range: u8, key: fn(u32) -> K, record: &K::Record) -> K {
        let key = key(self.reserve(range));
        self.store(key, record)
    }

    /// Stores `canvas` with or without its alpha, or as the grey of a blend mask.
    pub fn texture(&mut self, canvas: &Canvas, format: PixelFormat) -> SurfaceTextureId {
        let mut pixels = Vec::with_capacity(canvas.texels.len() * 4);
        for texel in &canvas.texels {
            let bytes = [texel.colour.z, texel.colour.y, texel.colour.x, texel.alpha].map(byte);
            match format {
                PixelFormat::LANDSCAPE_ALPHA => pixels.push(bytes[0]),
                PixelFormat::R8G8B8 => pixels.extend_from_slice(&bytes[..3]),
                _ => pixels.extend_from_slice(&bytes),
            }
        }
        let side = canvas.side as u32;
        let image = RenderSurface { width: side, height: side, format, pixels, ..RenderSurface::default() };
        let image = self.add(0x06, RenderSurfaceId, &image);
        self.add(0x05, SurfaceTextureId, &SurfaceTexture::new(vec![image]))
    }

    /// A material whose texture repeats every metre.
    pub fn material(&mut self, kind: SurfaceKind, canvas: Canvas) -> Material {
        let (flags, format, luminosity) = match kind {
            SurfaceKind::Matt => (SurfaceFlags::IMAGE, PixelFormat::R8G8B8, 0.0),
            SurfaceKind::CutOut => (SurfaceFlags::CLIP_MAP, PixelFormat::A8R8G8B8, 0.0),
            SurfaceKind::Luminous => (SurfaceFlags::IMAGE | SurfaceFlags::LUMINOUS, PixelFormat::R8G8B8, 1.0),
            SurfaceKind::Translucent => (SurfaceFlags::IMAGE | SurfaceFlags::ALPHA, PixelFormat::A8R8G8B8, 0.0),
            SurfaceKind::Glow => (SurfaceFlags::IMAGE | SurfaceFlags::ADDITIVE, PixelFormat::R8G8B8, 1.0),
        };
        let texture = self.texture(&canvas, format);
        let surface = Surface { flags, texture, luminosity, diffuse: 1.0 - luminosity, ..Surface::default() };
        Material { surface: self.add(0x08, SurfaceId, &surface), ..Material::OPENING }
    }

    /// Says what each list of models is called.
    pub fn name(&mut self, names: &[(&'static str, &[ModelId])]) {
        self.names.extend(names.iter().flat_map(|&(name, models)| models.iter().map(move |&model| (model, name))));
    }

    /// An opaque material whose texture holds the indices that `paint` gives, into `palette` or whatever replaces it.
    pub fn paletted(&mut self, side: u32, palette: PaletteId, paint: impl Fn(Vec2) -> u16) -> Material {
        let point = |texel: u32| (Vec2::new((texel % side) as f32, (texel / side) as f32) + 0.5) / side as f32;
        let pixels = (0..side * side).flat_map(|texel| paint(point(texel)).to_le_bytes()).collect();
        let image =
            RenderSurface { width: side, height: side, format: PixelFormat::INDEX16, pixels, palette, category: 0 };
        let image = self.add(0x06, RenderSurfaceId, &image);
        let texture = self.add(0x05, SurfaceTextureId, &SurfaceTexture::new(vec![image]));
        let surface = Surface { flags: SurfaceFlags::IMAGE, texture, diffuse: 1.0, ..Surface::default() };
        Material { surface: self.add(0x08, SurfaceId, &surface), ..Material::OPENING }
    }

    /// An opaque material whose texture repeats every `span` metres.
    pub fn matt(&mut self, span: f32, canvas: Canvas) -> Material {
        self.material(SurfaceKind::Matt, canvas).spanning(span, span)
    }

    pub fn mesh(&mut self, mesh: &Mesh, detail: Detail) -> Part {
        const HORIZON: f32 = 10_000.0;
        let id = GfxObjId(self.reserve(0x01));
        let level = |model, mode, reach: f32| DegradeLevel {
            model,
            mode,
            min_distance: reach / 4.0,
            ideal_distance: reach / 2.0,
            max_distance: reach,
        };
        let levels = match detail {
            Detail::Always => None,
            Detail::Within(reach) => Some(vec![level(id, 1, reach), level(GfxObjId(0), 1, HORIZON)]),
            Detail::SimplerBeyond(reach, simpler) => {
                Some(vec![level(id, 1, reach), level(self.mesh(simpler, Detail::Always).id, 1, HORIZON)])
            }
            Detail::Billboard => Some(vec![level(id, 2, HORIZON)]),
        };
        let Indexed { surfaces, vertices, polygons, openings, physics, bounds } = Indexed::new(mesh);
        let leaf_count = physics.tree.nodes.iter().filter(|node| node.tag == BspTag::LEAF).count() as u32;
        let mut tree = BspTree::unsplit(bounds.bounding_sphere(), (0..polygons.len() as u16).collect());
        for (portal, polygon) in (0..).zip(openings) {
            let corner = mesh.faces[usize::from(polygon)].corners[0];
            let root = BspNode {
                tag: BspTag::PORTAL,
                plane: landfall_space::Plane::through(corner.position, corner.normal),
                sphere: bounds.bounding_sphere(),
                portals: vec![PortalRef { polygon, portal }],
                ..BspNode::default()
            };
            tree = BspTree::join(root, Some(BspTree { nodes: vec![BspNode::default()] }), Some(tree));
        }
        let record = GfxObj {
            surfaces,
            vertices,
            physics: (!mesh.hull.is_empty()).then_some(physics),
            sort_center: bounds.center(),
            drawing: Some(Faces { polygons, tree }),
            degrade: levels.map(|levels| self.add(0x11, DegradeId, &DegradeInfo { levels })),
            ..GfxObj::default()
        };
        Part { id: self.store(id, &record), bounds, leaf_count }
    }
}

/// A mesh as the records hold it, with shared vertices and polygons keyed by position.
pub(super) struct Indexed {
    pub surfaces: Vec<SurfaceId>,
    pub vertices: Table<u16, Vertex>,
    pub polygons: Table<u16, Polygon>,
    /// The keys of the polygons made of [`Material::OPENING`].
    pub openings: Vec<u16>,
    pub physics: Faces,
    pub bounds: Aabb,
}

impl Indexed {
    pub fn new(mesh: &Mesh) -> Self {
        let (mut surfaces, mut vertices, mut polygons, mut openings) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut keys = BTreeMap::new();
        let mut key_of = |&Corner { position, normal, uv }: &Corner| {
            *keys
                .entry([position, normal, uv.extend(0.0)].map(|field| field.to_array().map(f32::to_bits)))
                .or_insert_with(|| {
                    vertices.push(Vertex { position, normal, uvs: vec![uv] });
                    vertices.len() as u16 - 1
                })
        };
        for (key, face) in (0..).zip(&mesh.faces) {
            let Material { surface, sides, .. } = face.material;
            let slot = surfaces.iter().position(|&known| known == surface).unwrap_or_else(|| {
                surfaces.push(surface);
                surfaces.len() - 1
            });
            let is_opening = surface == Material::OPENING.surface;
            openings.extend(is_opening.then_some(key));
            polygons.push(Polygon {
                sides,
                positive_surface: slot as i16,
                corners: face.corners.iter().map(&mut key_of).collect(),
                positive_uvs: vec![0; if is_opening { 0 } else { face.corners.len() }],
                ..Polygon::default()
            });
        }
        let solid = |points: &Vec<Vec3>| Polygon {
            corners: points
                .iter()
                .map(|&position| key_of(&Corner { position, normal: normal_of(points), uv: Vec2::ZERO }))
                .collect(),
            ..Polygon::default()
        };
        let physics =
            Faces { polygons: mesh.hull.iter().map(solid).collect::<Vec<_>>().into(), tree: physics_tree(&mesh.hull) };
        let bounds = Aabb::from_points(vertices.iter().map(|vertex| vertex.position));
        Self { surfaces, vertices: vertices.into(), polygons: polygons.into(), openings, physics, bounds }
    }
}
