//! The places and inhabitants of the world that is open.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::Vec2;
use landfall_dat::records::Region;
use landfall_dat::{Dats, RecordError};
use landfall_profiles::{FindError, Gateway, Herd, Landmark, WorldDescription, find_place};
use landfall_space::{BLOCK_SIDE, BlockId, Heading, ModelId, Place, Position, SetupId};

use super::{listed, survey};

/// What a world is meant to have, before it is checked against the files.
#[derive(Default)]
pub(super) struct Plan {
    pub login: Option<Place>,
    pub player_model: ModelId,
    pub portal_model: ModelId,
    pub places: Vec<Landmark>,
    pub portals: Vec<Gateway>,
    pub creatures: Vec<Herd>,
}

/// A portal or a creature, and where it starts.
#[derive(Clone)]
pub(super) struct Inhabitant {
    pub name: Arc<str>,
    pub model: ModelId,
    pub start: Position,
    pub heading: Heading,
    pub role: Role,
}

#[derive(Clone)]
pub(super) enum Role {
    Portal { to: Place },
    Creature { holds: Option<(Arc<str>, ModelId)>, home: Position, range: f32, health: u32 },
}

impl Inhabitant {
    pub fn full_health(&self) -> u32 {
        if let Role::Creature { health, .. } = self.role { health } else { 0 }
    }
}

/// A world's description, less whatever its files lack.
pub struct Atlas {
    login: Place,
    places: Vec<Landmark>,
    pub(super) player_model: Option<ModelId>,
    pub(super) inhabitants: Vec<Inhabitant>,
}

impl Atlas {
    pub fn new(dats: &Dats) -> Result<Self, RecordError> {
        let files = Files { dats, region: &dats.region()? };
        let mut plan = match WorldDescription::built_in(&files.region.name) {
            Some(known) if files.has_models_of(&known) => Plan {
                login: Some(known.login),
                player_model: known.player_model,
                portal_model: known.portal_model,
                places: known.places,
                portals: known.portals,
                creatures: known.creatures,
            },
            // Generated worlds often borrow the retail name. The names of its places still lead somewhere in them.
            namesake => {
                let mut plan = survey::survey(dats, files.region);
                plan.places.extend(namesake.into_iter().flat_map(|known| known.places));
                plan
            }
        };
        // The folder's own names win, and stay even if they lead to nothing: that may be what they are for.
        let listed = listed::places(dats.folder());
        plan.places.retain(|ours| {
            files.position(ours.place).is_some() && !listed.iter().any(|theirs| theirs.is_called(&ours.name))
        });
        plan.places.splice(0..0, listed);
        Ok(files.realize(plan))
    }

    /// Turns any typed text into a place: coordinates in any form, or a name.
    pub fn find(&self, text: &str) -> Result<Place, FindError> {
        find_place(&self.places, text)
    }

    /// In a fixed order. Empty only if the world has no land.
    pub fn places(&self) -> &[Landmark] {
        &self.places
    }

    pub fn login(&self) -> Place {
        self.login
    }
}

/// Here a damaged record counts as a missing one. The builder names it when it is needed.
struct Files<'a> {
    dats: &'a Dats,
    region: &'a Region,
}

impl Files<'_> {
    fn has(&self, model: ModelId) -> bool {
        match model.as_gfx_obj() {
            Some(mesh) => self.dats.contains(mesh),
            None => self.dats.contains(SetupId(model.0)),
        }
        .unwrap_or(false)
    }

    fn has_models_of(&self, known: &WorldDescription) -> bool {
        let creatures = known.creatures.iter().map(|herd| herd.model);
        creatures.chain([known.player_model, known.portal_model]).all(|model| self.has(model))
    }

    /// `None` if the place's landblock or room does not exist.
    fn position(&self, place: Place) -> Option<Position> {
        let block = place.cell.block();
        let ground = self.dats.land_block(block).ok()??.heightfield(block, self.region).height(place.xy);
        (!place.cell.is_indoors() || self.dats.contains(place.cell).ok()?).then(|| place.position(ground))
    }

    fn realize(&self, plan: Plan) -> Atlas {
        let logins = plan.login.into_iter().chain(plan.places.iter().map(|landmark| landmark.place));
        let nowhere = Place::on_ground(BlockId::default(), Vec2::splat(BLOCK_SIDE / 2.0));
        let login = logins.into_iter().find(|&place| self.position(place).is_some()).unwrap_or(nowhere);
        let portals = plan.portals.iter().filter_map(|portal| self.portal(portal, plan.portal_model));
        let creatures = (0..).zip(&plan.creatures).flat_map(|(seed, herd)| self.herd(herd, seed));
        let inhabitants = portals.chain(creatures).filter(|inhabitant| self.has(inhabitant.model)).collect();
        let player_model = Some(plan.player_model).filter(|&model| self.has(model));
        Atlas { login, places: plan.places, player_model, inhabitants }
    }

    fn portal(&self, Gateway { at, to }: &Gateway, model: ModelId) -> Option<Inhabitant> {
        self.position(to.place)?;
        let (name, role) = (format!("Portal to {}", to.name).into(), Role::Portal { to: to.place });
        Some(Inhabitant { name, model, start: self.position(*at)?, heading: at.heading, role })
    }

    /// The creatures start in a ring, which leaves its middle to a player who arrives there.
    fn herd(&self, herd: &Herd, seed: u64) -> impl Iterator<Item = Inhabitant> {
        let mut dice = fastrand::Rng::with_seed(seed);
        (0..herd.count).filter_map(move |member| {
            let home = self.position(herd.around)?;
            let angle = TAU * (member as f32 + dice.f32()) / herd.count as f32;
            let offset = Vec2::from_angle(angle) * herd.range * (0.5 + 0.5 * dice.f32());
            let aside = Position { local: home.local + offset.extend(0.0), ..home }.normalized()?;
            let start = self.position(Place { height: herd.around.height, ..Place::new(aside, Heading::NORTH) })?;
            let holds = herd.holds.filter(|&item| self.has(item));
            let holds = holds.map(|item| (format!("{}'s weapon", herd.name).into(), item));
            Some(Inhabitant {
                name: herd.name.as_str().into(),
                model: herd.model,
                start,
                heading: Heading(360.0 * dice.f32()),
                role: Role::Creature { holds, home, range: herd.range, health: herd.health },
            })
        })
    }
}
