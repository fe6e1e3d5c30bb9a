//! What is known of a GfxObj.

use glam::Vec3;
use landfall_archive::{AssetId, AssetKey, Level, MaterialFlags};
use landfall_dat::records::GfxObj;
use landfall_space::{Aabb, DegradeId, GfxObjId, Sphere};

use super::Catalog;
use crate::limits::{LEVELS_MAX, usable_or};
use crate::{Result, mesh, polygons};

/// One GfxObj by itself.
pub(crate) struct Outline {
    /// `None` if none of its polygons is painted.
    look: Option<Look>,
    pub physics: Option<Physics>,
    degrade: Option<DegradeId>,
}

#[derive(Clone, Copy)]
pub(crate) struct Physics {
    pub bounds: Aabb,
    /// The root sphere of its tree, as stored.
    pub sphere: Sphere,
}

struct Look {
    bounds: Aabb,
    sphere: Sphere,
    textures: Vec<AssetId>,
    is_blended: bool,
}

/// A GfxObj that can be seen, together with its levels of detail.
pub(crate) struct MeshFacts {
    /// Both cover every level, however it turns.
    pub bounds: Aabb,
    pub sphere: Sphere,
    pub levels: Vec<Level>,
    /// Its own mesh, those of its levels, and their textures, in id order.
    pub needs: Vec<AssetId>,
    pub is_blended: bool,
}

impl Catalog {
    /// `None` if the record is missing or damaged.
    pub fn outline(&self, id: GfxObjId) -> Result<Option<&Outline>> {
        self.remember(&self.outlines, id, || {
            let Some(record) = self.records.get(id)? else { return Ok(None) };
            Ok(Some(Outline { look: self.look(id, &record)?, physics: physics(&record), degrade: record.degrade }))
        })
    }

    /// `None` if the GfxObj is never drawn: it is missing, has nothing painted, or is an editor's marker.
    pub fn mesh(&self, id: GfxObjId) -> Result<Option<&MeshFacts>> {
        self.remember(&self.meshes, id, || {
            let Some(outline) = self.outline(id)? else { return Ok(None) };
            let Some(levels) = self.levels(id, outline)? else { return Ok(None) };
            self.gather(id, levels)
        })
    }

    fn look(&self, id: GfxObjId, record: &GfxObj) -> Result<Option<Look>> {
        let geometry = mesh::geometry(self, id, record)?;
        let (bounds, sphere) = mesh::bounds(&geometry);
        let materials = geometry.materials.iter();
        Ok((!geometry.batches.is_empty()).then(|| Look {
            bounds,
            sphere,
            textures: materials.clone().map(|material| material.texture).filter(|&id| id != AssetId::NONE).collect(),
            is_blended: materials.clone().any(|material| material.flags.intersects(MaterialFlags::BLENDED)),
        }))
    }

    /// `None` for an editor's marker.
    fn levels(&self, id: GfxObjId, outline: &Outline) -> Result<Option<Vec<Level>>> {
        let table_id = outline.degrade.unwrap_or_default();
        let table = self.records.get(table_id)?.unwrap_or_default();
        if table.is_editor_marker() {
            return Ok(None);
        }
        let mut levels = Vec::new();
        for level in self.at_most(LEVELS_MAX, table_id, &table.levels) {
            let (mesh, outline) = match self.outline(level.model)? {
                None if level.model.some().is_some() => (id, Some(outline)),
                found => (level.model, found),
            };
            levels.push(Level {
                mesh: if outline.is_some_and(|outline| outline.look.is_some()) { mesh } else { GfxObjId::default() },
                distance: usable_or(level.ideal_distance, f32::MAX),
                mode: if (2..=5).contains(&level.mode) { level.mode } else { RIGID },
            });
        }
        Ok(Some(levels))
    }

    fn gather(&self, id: GfxObjId, levels: Vec<Level>) -> Result<Option<MeshFacts>> {
        let (mut bounds, mut spheres, mut is_blended) = (Aabb::EMPTY, Vec::new(), false);
        let mut needs = vec![AssetKey::Mesh(id).into()];
        for (mesh, mode) in levels.iter().map(|level| (level.mesh, level.mode)).chain([(id, RIGID)]) {
            let Some(look) = self.outline(mesh)?.and_then(|outline| outline.look.as_ref()) else { continue };
            let turning = Sphere::new(Vec3::ZERO, look.sphere.center.length() + look.sphere.radius);
            bounds = bounds.union(if mode == RIGID { look.bounds } else { turning.aabb() });
            spheres.push(if mode == RIGID { look.sphere } else { turning });
            is_blended |= look.is_blended;
            needs.push(AssetKey::Mesh(mesh).into());
            needs.extend(&look.textures);
        }
        needs.sort_unstable();
        needs.dedup();
        let sphere = Sphere::enclosing(&spheres);
        Ok((!spheres.is_empty()).then_some(MeshFacts { bounds, sphere, levels, needs, is_blended }))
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
