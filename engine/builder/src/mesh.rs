//! The mesh asset of a GfxObj, and the summaries of it that other builds need.

use glam::{Affine3A, Vec3};
use landfall_archive::{AssetId, AssetKey, Column, Geometry, Level, Material, MaterialFlags, Mesh, Plain};
use landfall_dat::records::GfxObj;
use landfall_space::{Aabb, DegradeId, GfxObjId, Sphere, SurfaceId};

use crate::error::Result;
use crate::geometry::{Batcher, Untextured};
use crate::numbers::{is_usable_point, usable_or};
use crate::polygons;
use crate::records::{RecordTable, Records};

/// A summary of each mesh, shared by all builds. Vertices are never kept.
#[derive(Default)]
pub(crate) struct MeshTables {
    gfx_objs: RecordTable<GfxObjSummary>,
    summaries: RecordTable<MeshSummary>,
}

/// One build's access to meshes and their summaries.
pub(crate) struct Meshes<'a> {
    pub records: &'a Records<'a>,
    pub tables: &'a MeshTables,
}

/// One GfxObj, without its levels of detail.
pub(crate) struct GfxObjSummary {
    /// `None` if none of its polygons is painted.
    visual: Option<Visual>,
    pub physics: Option<Physics>,
    pub surfaces: Vec<SurfaceId>,
    degrade: Option<DegradeId>,
}

#[derive(Clone, Copy)]
pub(crate) struct Physics {
    pub bounds: Aabb,
    /// The root sphere of its tree, as stored.
    pub sphere: Sphere,
}

struct Visual {
    bounds: Aabb,
    sphere: Sphere,
    textures: Vec<AssetId>,
    blending: Blending,
}

/// A GfxObj that can be seen, together with its levels of detail.
pub(crate) struct MeshSummary {
    /// This and `sphere` enclose every level, whichever way it turns to face the viewer.
    pub bounds: Aabb,
    pub sphere: Sphere,
    /// Encloses only the last level that draws something, as it is stored.
    pub last_sphere: Sphere,
    pub levels: Vec<Level>,
    /// Its own mesh, those of its levels, and their textures, in id order.
    pub needs: Vec<AssetId>,
    pub blending: Blending,
}

/// Which of a mesh's surfaces are drawn sorted and blended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Blending {
    None,
    /// Only solid colours, which are not drawn where the mesh is placed as a building.
    Colors,
    Textures,
}

impl Blending {
    fn of(material: &Material) -> Self {
        match material.texture {
            _ if !material.flags.intersects(MaterialFlags::BLENDED) => Self::None,
            AssetId::NONE => Self::Colors,
            _ => Self::Textures,
        }
    }

    pub fn shows(self, is_building: bool) -> bool {
        self == Self::Textures || (self == Self::Colors && !is_building)
    }
}

impl Meshes<'_> {
    /// A GfxObj that is never drawn has a mesh without triangles.
    pub fn build(&self, id: GfxObjId) -> Result<Option<Mesh>> {
        let Some(record) = self.records.get(id)? else { return Ok(None) };
        let Some(summary) = self.summary(id)? else { return Ok(Some(Mesh::default())) };
        Ok(Some(Mesh {
            geometry: geometry(self.records, &record)?,
            bounds: Plain(summary.sphere),
            sort_center: Plain(if is_usable_point(record.sort_center) { record.sort_center } else { Vec3::ZERO }),
            levels: Column(summary.levels.clone()),
        }))
    }

    /// `None` if the record is missing or damaged.
    pub fn gfx_obj(&self, id: GfxObjId) -> Result<Option<&GfxObjSummary>> {
        self.records.cached(&self.tables.gfx_objs, id, || {
            let Some(record) = self.records.get(id)? else { return Ok(None) };
            Ok(Some(GfxObjSummary {
                visual: self.visual(&record)?,
                physics: physics(&record),
                degrade: record.degrade,
                surfaces: record.surfaces,
            }))
        })
    }

    /// `None` if the GfxObj is never drawn: it is missing, has nothing painted, or is an editor's marker.
    pub fn summary(&self, id: GfxObjId) -> Result<Option<&MeshSummary>> {
        self.records.cached(&self.tables.summaries, id, || {
            let Some(gfx_obj) = self.gfx_obj(id)? else { return Ok(None) };
            let Some(levels) = self.levels(id, gfx_obj)? else { return Ok(None) };
            self.merge_levels(id, levels)
        })
    }

    fn visual(&self, record: &GfxObj) -> Result<Option<Visual>> {
        let geometry = geometry(self.records, record)?;
        let (bounds, sphere) = bounds(&geometry);
        let materials = geometry.materials.iter();
        Ok((!geometry.batches.is_empty()).then(|| Visual {
            bounds,
            sphere,
            textures: materials.clone().map(|material| material.texture).filter(|&id| id != AssetId::NONE).collect(),
            blending: materials.clone().map(Blending::of).fold(Blending::None, Blending::max),
        }))
    }

    /// `None` for an editor's marker.
    fn levels(&self, id: GfxObjId, gfx_obj: &GfxObjSummary) -> Result<Option<Vec<Level>>> {
        let table = self.records.get(gfx_obj.degrade.unwrap_or_default())?.unwrap_or_default();
        if table.is_editor_marker() {
            return Ok(None);
        }
        let mut levels = Vec::new();
        for level in &table.levels {
            let (mesh, gfx_obj) = match self.gfx_obj(level.model)? {
                None if level.model.some().is_some() => (id, Some(gfx_obj)),
                found => (level.model, found),
            };
            levels.push(Level {
                mesh: if gfx_obj.is_some_and(|gfx_obj| gfx_obj.visual.is_some()) { mesh } else { GfxObjId::default() },
                distance: usable_or(level.max_distance, f32::MAX),
                mode: if (2..=5).contains(&level.mode) { level.mode } else { RIGID },
            });
        }
        Ok(Some(levels))
    }

    fn merge_levels(&self, id: GfxObjId, levels: Vec<Level>) -> Result<Option<MeshSummary>> {
        let (mut bounds, mut spheres, mut blending) = (Aabb::EMPTY, Vec::new(), Blending::None);
        let mut needs = vec![AssetKey::Mesh(id).into()];
        let mut last_sphere = Sphere::default();
        for (mesh, mode) in [(id, RIGID)].into_iter().chain(levels.iter().map(|level| (level.mesh, level.mode))) {
            let Some(visual) = self.gfx_obj(mesh)?.and_then(|gfx_obj| gfx_obj.visual.as_ref()) else { continue };
            let turning = Sphere::new(Vec3::ZERO, visual.sphere.center.length() + visual.sphere.radius);
            bounds = bounds.union(if mode == RIGID { visual.bounds } else { turning.aabb() });
            spheres.push(if mode == RIGID { visual.sphere } else { turning });
            last_sphere = visual.sphere;
            blending = blending.max(visual.blending);
            needs.push(AssetKey::Mesh(mesh).into());
            needs.extend(&visual.textures);
        }
        needs.sort_unstable();
        needs.dedup();
        let sphere = Sphere::enclosing(&spheres);
        Ok((!spheres.is_empty()).then_some(MeshSummary { bounds, sphere, last_sphere, levels, needs, blending }))
    }
}

/// The mode of a level that does not turn towards the viewer.
const RIGID: u32 = 1;

fn physics(record: &GfxObj) -> Option<Physics> {
    let faces = record.physics.as_ref()?;
    let triangles = polygons::triangles(&record.vertices, &faces.polygons);
    Some(Physics {
        bounds: Aabb::from_points(triangles.into_iter().flatten()),
        sphere: faces.tree.root().map(|root| root.sphere).unwrap_or_default(),
    })
}

fn geometry(records: &Records, record: &GfxObj) -> Result<Geometry> {
    let mut batcher = Batcher::for_mesh();
    if let Some(faces) = &record.drawing {
        let submeshes = polygons::submeshes(&record.vertices, &faces.polygons);
        batcher.add(records, &submeshes, &record.surfaces, Untextured::Colour, &Affine3A::IDENTITY)?;
    }
    Ok(batcher.geometry)
}

/// Measured from the vertices, since the stored spheres are loose or uninitialised.
fn bounds(geometry: &Geometry) -> (Aabb, Sphere) {
    let points = || geometry.vertices.iter().map(|vertex| vertex.position);
    let bounds = Aabb::from_points(points());
    let center = bounds.bounding_sphere().center;
    (bounds, Sphere::new(center, points().map(|point| point.distance_squared(center)).fold(0.0, f32::max).sqrt()))
}
