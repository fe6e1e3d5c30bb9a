//! What is known of a model: a Setup, or a bare GfxObj as its only part.

use glam::{Affine3A, Vec3};
use landfall_archive::{AssetId, AssetKey, Light, ModelPart};
use landfall_dat::records::{Cylinder, Setup};
use landfall_space::{Aabb, Frame, GfxObjId, ModelId, SetupId, Sphere};

use super::Catalog;
use crate::limits::{PIECES_MAX, is_usable_point, is_usable_size, usable_or};
use crate::{Result, model};

/// A light reaches this many times its stored falloff.
const REACH_PER_FALLOFF: f32 = 1.3;

/// All that placing a model takes, in the model's own space.
#[derive(Default)]
pub(crate) struct ModelFacts {
    /// The parts that are drawn at rest. An animated model has none.
    pub parts: Vec<DrawnPart>,
    /// Of what is drawn, in any pose.
    pub bounds: Aabb,
    pub solid: Solid,
    /// The circles that must lie inside a landblock for the model to grow there as scenery.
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
    pub is_blended: bool,
}

/// A model collides in exactly one of these ways: the first that it has.
#[derive(Default)]
pub(crate) enum Solid {
    Shapes(Vec<SolidPart>),
    Cylinders(Vec<Cylinder>),
    Spheres(Vec<Sphere>),
    #[default]
    Nothing,
}

impl Solid {
    pub fn len(&self) -> usize {
        match self {
            Self::Shapes(parts) => parts.len(),
            Self::Cylinders(cylinders) => cylinders.len(),
            Self::Spheres(spheres) => spheres.len(),
            Self::Nothing => 0,
        }
    }
}

pub(crate) struct SolidPart {
    /// Its place among the model's parts.
    pub index: usize,
    pub shape: AssetId,
    pub frame: Frame,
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

impl ModelFacts {
    pub fn is_scripted(&self) -> bool {
        self.motion != Motion::Still
    }

    pub fn is_animated(&self) -> bool {
        self.motion == Motion::Animated
    }
}

/// A Setup's parts in the pose of a static object. A part whose placement is unusable has mesh 0.
pub(crate) fn resting_parts(catalog: &Catalog, id: SetupId, setup: &Setup) -> Vec<ModelPart> {
    let frames = setup.static_pose().map_or(&[][..], |pose| &pose.frames);
    let part = |(index, &mesh): (usize, &GfxObjId)| {
        let frame = frames.get(index).copied().unwrap_or_default();
        let scale = setup.scales.get(index).copied().unwrap_or(Vec3::ONE);
        if is_usable_point(frame.origin) && is_usable_point(scale) {
            ModelPart { mesh, resting: Frame::new(frame.origin, frame.rotation()), scale }
        } else {
            catalog.records.warn(id, "places a part nowhere; the part is left out");
            ModelPart { mesh: GfxObjId::default(), resting: Frame::IDENTITY, scale: Vec3::ONE }
        }
    };
    catalog.at_most(PIECES_MAX, id, &setup.parts).iter().enumerate().map(part).collect()
}

impl Catalog {
    /// `None` if the record is missing or damaged. A model that is never drawn is still a model.
    pub fn model(&self, id: ModelId) -> Result<Option<&ModelFacts>> {
        match id.as_gfx_obj() {
            Some(id) => self.remember(&self.bare_models, id, || self.bare_model(id)),
            None => self.remember(&self.setups, SetupId(id.0), || self.setup(SetupId(id.0))),
        }
    }

    fn bare_model(&self, mesh: GfxObjId) -> Result<Option<ModelFacts>> {
        let Some(outline) = self.outline(mesh)? else { return Ok(None) };
        let facts = self.assemble(&[ModelPart { mesh, resting: Frame::IDENTITY, scale: Vec3::ONE }])?;
        Ok(Some(ModelFacts { footprint: outline.physics.iter().map(|physics| physics.sphere).collect(), ..facts }))
    }

    fn setup(&self, id: SetupId) -> Result<Option<ModelFacts>> {
        let Some(setup) = self.records.get(id)? else { return Ok(None) };
        let mut facts = self.assemble(&resting_parts(self, id, &setup))?;
        if matches!(facts.solid, Solid::Nothing) {
            facts.solid = self.primitives(id, &setup);
        }
        facts.footprint = match &facts.solid {
            Solid::Shapes(_) | Solid::Spheres(_) => vec![setup.sorting_sphere],
            Solid::Cylinders(cylinders) => cylinders.iter().map(|each| Sphere::new(each.base, each.radius)).collect(),
            Solid::Nothing => Vec::new(),
        };
        facts.lights = setup.lights.values().filter_map(light).take(PIECES_MAX).collect();

        let is_scripted = setup.animation.some().is_some() || setup.script.some().is_some();
        if is_scripted && let Some(model) = model::build(self, id.into())? {
            facts.needs.push(AssetKey::Model(id.into()).into());
            facts.needs.extend(model.needs.iter());
            facts.motion = Motion::Scripted;
            if model::is_animated(&model) {
                (facts.motion, facts.parts, facts.bounds) = (Motion::Animated, Vec::new(), model.bounds.aabb());
            }
        }
        facts.needs.sort_unstable();
        facts.needs.dedup();
        Ok(Some(facts))
    }

    fn assemble(&self, parts: &[ModelPart]) -> Result<ModelFacts> {
        let mut facts = ModelFacts::default();
        let mut shapes = None::<Vec<SolidPart>>;
        for (index, part) in parts.iter().enumerate() {
            if let Some(mesh) = self.mesh(part.mesh)? {
                let transform = part.resting.affine() * Affine3A::from_scale(part.scale);
                facts.bounds = facts.bounds.union(mesh.bounds.transformed(&transform));
                facts.needs.extend(&mesh.needs);
                facts.parts.push(DrawnPart {
                    mesh: part.mesh,
                    transform,
                    sphere: mesh.sphere,
                    is_blended: mesh.is_blended,
                });
            }
            if let Some(physics) = self.outline(part.mesh)?.and_then(|outline| outline.physics) {
                // Even a tree with nothing in it rules out the cylinders and spheres.
                let shapes = shapes.get_or_insert_default();
                if !physics.bounds.is_empty() && is_usable_size(part.scale.z) {
                    let shape = AssetKey::Shape(part.mesh).into();
                    shapes.push(SolidPart {
                        index,
                        shape,
                        frame: part.resting,
                        scale: part.scale.z,
                        bounds: physics.bounds,
                    });
                }
            }
        }
        Ok(ModelFacts { solid: shapes.map_or(Solid::Nothing, Solid::Shapes), ..facts })
    }

    fn primitives(&self, id: SetupId, setup: &Setup) -> Solid {
        let is_cylinder =
            |c: &Cylinder| is_usable_point(c.base) && is_usable_size(c.radius) && is_usable_size(c.height);
        let is_sphere = |sphere: &Sphere| is_usable_point(sphere.center) && is_usable_size(sphere.radius);
        match (self.at_most(PIECES_MAX, id, &setup.cylinders), self.at_most(PIECES_MAX, id, &setup.spheres)) {
            ([], []) => Solid::Nothing,
            ([], spheres) => Solid::Spheres(spheres.iter().copied().filter(is_sphere).collect()),
            (cylinders, _) => Solid::Cylinders(cylinders.iter().copied().filter(is_cylinder).collect()),
        }
    }
}

fn light(stored: &landfall_dat::records::Light) -> Option<Light> {
    let [red, green, blue, _] = stored.color.rgba().map(f32::from);
    (is_usable_point(stored.frame.origin) && is_usable_size(stored.falloff)).then(|| Light {
        position: stored.frame.origin,
        reach: REACH_PER_FALLOFF * stored.falloff,
        color: Vec3::new(red, green, blue) / 255.0,
        intensity: usable_or(stored.intensity, 0.0),
    })
}
