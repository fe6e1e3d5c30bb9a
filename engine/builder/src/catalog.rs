//! A summary of each model, computed once. A model is a Setup, or a bare GfxObj as its only part.
//!
//! A town places the same few hundred models thousands of times, and placing one takes only its summary.

use glam::Affine3A;
use landfall_archive::{AssetId, AssetKey, Light, ModelPart};
use landfall_dat::records::{Cylinder, Setup};
use landfall_space::{Aabb, GfxObjId, Isometry, ModelId, SetupId, Sphere};

use crate::error::Result;
use crate::mesh::{Blending, Meshes};
use crate::model;
use crate::numbers::{is_usable_point, is_usable_size};
use crate::records::{RecordTable, Records};

/// The summaries, shared by all builds.
#[derive(Default)]
pub(crate) struct ModelTables {
    bare_models: RecordTable<ModelSummary>,
    setups: RecordTable<ModelSummary>,
}

/// One build's access to the summaries of models.
pub(crate) struct Catalog<'a> {
    pub records: &'a Records<'a>,
    pub meshes: &'a Meshes<'a>,
    pub tables: &'a ModelTables,
}

/// All that placing a model takes, in the model's own space.
#[derive(Default)]
pub(crate) struct ModelSummary {
    /// The parts that are drawn at rest. An animated model has none.
    pub parts: Vec<DrawnPart>,
    /// The box around what is drawn, in any pose.
    pub bounds: Aabb,
    /// The radius of `parts` together, as they look from far away.
    pub distant_radius: f32,
    pub collision: Collision,
    /// The circles that must lie inside a landblock for the model to be placed there as scenery.
    pub footprint: Vec<Sphere>,
    pub lights: Vec<Light>,
    /// Everything but collision shapes, which depend on how the model is used.
    pub needs: Vec<AssetId>,
    pub motion: Motion,
}

pub(crate) struct DrawnPart {
    pub mesh: GfxObjId,
    pub transform: Affine3A,
    pub sphere: Sphere,
    pub blending: Blending,
}

/// A model collides in exactly one of these ways: the first that it has.
#[derive(Default)]
pub(crate) enum Collision {
    Shapes(Vec<ShapePart>),
    Cylinders(Vec<Cylinder>),
    Spheres(Vec<Sphere>),
    #[default]
    Nothing,
}

impl Collision {
    pub fn len(&self) -> usize {
        match self {
            Self::Shapes(parts) => parts.len(),
            Self::Cylinders(cylinders) => cylinders.len(),
            Self::Spheres(spheres) => spheres.len(),
            Self::Nothing => 0,
        }
    }

    /// The radius of the widest cylinder or sphere, or zero if there is none.
    pub fn widest_radius(&self) -> f32 {
        match self {
            Self::Cylinders(cylinders) => cylinders.iter().map(|cylinder| cylinder.radius).fold(0.0, f32::max),
            Self::Spheres(spheres) => spheres.iter().map(|sphere| sphere.radius).fold(0.0, f32::max),
            Self::Shapes(_) | Self::Nothing => 0.0,
        }
    }
}

pub(crate) struct ShapePart {
    /// Its place among the model's parts.
    pub index: usize,
    pub shape: AssetId,
    pub frame: Isometry,
    pub scale: f32,
    pub bounds: Aabb,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Motion {
    #[default]
    Still,
    /// It stands still and runs a script.
    Scripted,
    Animated,
}

impl ModelSummary {
    pub fn is_scripted(&self) -> bool {
        self.motion != Motion::Still
    }

    pub fn is_animated(&self) -> bool {
        self.motion == Motion::Animated
    }
}

impl Catalog<'_> {
    /// `None` if the record is missing or damaged. A model that is never drawn is still a model.
    pub fn model(&self, id: ModelId) -> Result<Option<&ModelSummary>> {
        match id.as_gfx_obj() {
            Some(id) => self.records.cached(&self.tables.bare_models, id, || self.bare_model(id)),
            None => self.records.cached(&self.tables.setups, SetupId(id.0), || self.setup(SetupId(id.0))),
        }
    }

    fn bare_model(&self, mesh: GfxObjId) -> Result<Option<ModelSummary>> {
        let Some(gfx_obj) = self.meshes.gfx_obj(mesh)? else { return Ok(None) };
        let summary = self.assemble(&[model::only_part(mesh)])?;
        Ok(Some(ModelSummary { footprint: gfx_obj.physics.iter().map(|physics| physics.sphere).collect(), ..summary }))
    }

    fn setup(&self, id: SetupId) -> Result<Option<ModelSummary>> {
        let Some(setup) = self.records.get(id)? else { return Ok(None) };
        let mut summary = self.assemble(&model::resting_parts(self.records, id, &setup))?;
        if matches!(summary.collision, Collision::Nothing) {
            summary.collision = primitives(&setup);
        }
        summary.footprint = match &summary.collision {
            Collision::Shapes(_) | Collision::Spheres(_) => vec![setup.sorting_sphere],
            Collision::Cylinders(cylinders) => {
                cylinders.iter().map(|each| Sphere::new(each.base, each.radius)).collect()
            }
            Collision::Nothing => Vec::new(),
        };
        summary.lights = setup.lights.values().filter_map(model::light).collect();

        let is_scripted = setup.animation.some().is_some() || setup.script.some().is_some();
        if is_scripted && let Some(model) = model::build(self.meshes, id.into())? {
            summary.needs.push(AssetKey::Model(id.into()).into());
            summary.needs.extend(model.needs.iter());
            summary.motion = Motion::Scripted;
            if model::is_animated(&model) {
                (summary.motion, summary.parts, summary.bounds) = (Motion::Animated, Vec::new(), model.bounds.aabb());
            }
        }
        summary.needs.sort_unstable();
        summary.needs.dedup();
        Ok(Some(summary))
    }

    fn assemble(&self, parts: &[ModelPart]) -> Result<ModelSummary> {
        let mut summary = ModelSummary::default();
        let (mut shapes, mut distant) = (None::<Vec<ShapePart>>, Vec::new());
        for (index, part) in parts.iter().enumerate() {
            if let Some(mesh) = self.meshes.summary(part.mesh)? {
                let transform = part.resting.affine() * Affine3A::from_scale(part.scale);
                summary.bounds = summary.bounds.union(mesh.bounds.transformed(&transform));
                distant.push(mesh.last_sphere.transformed(&transform));
                summary.needs.extend(&mesh.needs);
                summary.parts.push(DrawnPart {
                    mesh: part.mesh,
                    transform,
                    sphere: mesh.sphere,
                    blending: mesh.blending,
                });
            }
            if let Some(physics) = self.meshes.gfx_obj(part.mesh)?.and_then(|gfx_obj| gfx_obj.physics) {
                // If any part has a physics tree, even an empty one, the model's cylinders and spheres are not used.
                let shapes = shapes.get_or_insert_default();
                if !physics.bounds.is_empty() && is_usable_size(part.scale.z) {
                    let shape = AssetKey::Shape(part.mesh).into();
                    shapes.push(ShapePart {
                        index,
                        shape,
                        frame: part.resting,
                        scale: part.scale.z,
                        bounds: physics.bounds,
                    });
                }
            }
        }
        summary.distant_radius = Sphere::enclosing(&distant).radius;
        Ok(ModelSummary { collision: shapes.map_or(Collision::Nothing, Collision::Shapes), ..summary })
    }
}

fn primitives(setup: &Setup) -> Collision {
    // A radius that is too large is kept, so that the model is named when it is placed.
    let is_cylinder = |c: &Cylinder| is_usable_point(c.base) && c.radius > 0.0 && is_usable_size(c.height);
    let is_sphere = |sphere: &Sphere| is_usable_point(sphere.center) && sphere.radius > 0.0;
    match (&setup.cylinders[..], &setup.spheres[..]) {
        ([], []) => Collision::Nothing,
        ([], spheres) => Collision::Spheres(spheres.iter().copied().filter(is_sphere).collect()),
        (cylinders, _) => Collision::Cylinders(cylinders.iter().copied().filter(is_cylinder).collect()),
    }
}
