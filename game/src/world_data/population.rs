//! Puts a description's portals, doors, creatures and people where the files have ground for them.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec2;
use landfall_host::{Body, Equipment, Inhabitant, Pastime, Population, Role, Territory};
use landfall_profiles::{
    Activity, BodyDescription, CreatureGroup, Doors, Held, PeopleGroup, PortalSpawn, WorldDescription,
};
use landfall_space::{Heading, ModelId, Place, Position};

use super::bodies::body;
use super::doorways::doorways;
use super::records::Records;

/// Turning by this many degrees from one member to the next spreads any number of them evenly over a disc.
const GOLDEN_ANGLE: f32 = 137.507_77;
/// The metres between two who spar.
const SPARRING_GAP: f32 = 1.7;

pub(super) fn population(records: Records, description: &WorldDescription) -> Population {
    let described = |model| {
        let plain = BodyDescription { model, ..BodyDescription::default() };
        body(records, description.bodies.iter().find(|body| body.model == model).unwrap_or(&plain))
    };
    let mut models: Vec<ModelId> = description.models().collect();
    models.sort_unstable();
    models.dedup();
    let bodies = models.into_iter().filter_map(|model| Some((model, Arc::new(described(model)?)))).collect();
    let world = World { records, description, bodies };

    let mut inhabitants: Vec<_> = description.portals.iter().filter_map(|portal| world.portal(portal)).collect();
    inhabitants.extend((0..).zip(&description.creatures).flat_map(|(seed, group)| world.creatures(group, seed)));
    inhabitants.extend((0..).zip(&description.people).flat_map(|(seed, group)| world.people(group, seed)));
    inhabitants.extend(description.doors.and_then(|doors| world.doors(doors)).into_iter().flatten());
    Population {
        player: world.body(description.player_model),
        player_equipment: world.equipment(description.player_holds),
        inhabitants,
    }
}

struct World<'a> {
    records: Records<'a>,
    description: &'a WorldDescription,
    /// Of the models that the files have.
    bodies: BTreeMap<ModelId, Arc<Body>>,
}

impl World<'_> {
    fn body(&self, model: ModelId) -> Option<Arc<Body>> {
        self.bodies.get(&model).cloned()
    }

    fn equipment(&self, held: Held) -> Equipment {
        let [weapon, shield] = [held.weapon, held.shield].map(|item| item.filter(|&item| self.records.has_model(item)));
        Equipment { weapon, shield }
    }

    /// On the ground, unless `place` has a height.
    fn beside(&self, place: Place, offset: Vec2) -> Option<Position> {
        let aside = Place { xy: place.xy + offset, ..place }.position(0.0).normalized()?;
        self.records.position(Place { height: place.height, ..Place::new(aside, place.heading) })
    }

    fn portal(&self, PortalSpawn { at, to }: &PortalSpawn) -> Option<Inhabitant> {
        self.records.position(to.place)?;
        Some(Inhabitant {
            name: format!("Portal to {}", to.name).into(),
            body: self.body(self.description.portal_model)?,
            equipment: Equipment::default(),
            start: self.records.position(*at)?,
            heading: at.heading,
            role: Role::Portal { to: to.place },
        })
    }

    fn doors(&self, doors: Doors) -> Option<impl Iterator<Item = Inhabitant>> {
        let (name, body) = (Arc::<str>::from("Door"), self.body(doors.model)?);
        Some(doorways(self.records, doors.width).into_iter().map(move |(start, heading)| Inhabitant {
            name: Arc::clone(&name),
            body: Arc::clone(&body),
            equipment: Equipment::default(),
            start,
            heading,
            role: Role::Door,
        }))
    }

    /// The creatures start in a ring, so that a player who arrives in its middle has room.
    fn creatures(&self, group: &CreatureGroup, seed: u64) -> impl Iterator<Item = Inhabitant> {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..group.count).filter_map(move |member| {
            let territory = Territory { centre: self.records.position(group.around)?, radius: group.range };
            let bearing = Heading(360.0 * (member as f32 + random.f32()) / group.count as f32);
            let offset = bearing.forward().truncate() * group.range * (0.5 + 0.5 * random.f32());
            Some(Inhabitant {
                name: group.name.as_str().into(),
                body: self.body(group.model)?,
                equipment: self.equipment(group.holds),
                start: self.beside(group.around, offset)?,
                heading: Heading(360.0 * random.f32()),
                role: Role::Creature { territory, health: group.health },
            })
        })
    }

    fn people(&self, group: &PeopleGroup, seed: u64) -> impl Iterator<Item = Inhabitant> {
        let mut random = fastrand::Rng::with_seed(seed);
        let names: Vec<Arc<str>> = group.names.iter().map(|name| name.as_str().into()).collect();
        let sayings: Arc<[Arc<str>]> = group.says.iter().map(|line| line.as_str().into()).collect();
        let (centre, equipment) = (self.records.position(group.around), self.equipment(group.holds));
        (0..group.count).filter_map(move |member| {
            let territory = Territory { centre: centre?, radius: group.range };
            let (offset, heading) = formation(group, member, &mut random);
            let pastime = match group.does {
                Activity::Stroll => Pastime::Stroll(territory),
                Activity::Mingle => Pastime::Mingle(territory),
                Activity::Stand => Pastime::Stand,
                Activity::Cheer => Pastime::Cheer,
                Activity::Dance => Pastime::Dance,
                Activity::Spar => Pastime::Spar,
            };
            Some(Inhabitant {
                name: Arc::clone(&names[member as usize % names.len()]),
                body: self.body(self.description.player_model)?,
                equipment,
                start: self.beside(group.around, offset)?,
                heading,
                role: Role::Person { pastime, sayings: Arc::clone(&sayings) },
            })
        })
    }
}

/// Where a member starts, from the middle of its group, and which way it faces.
fn formation(group: &PeopleGroup, member: u32, random: &mut fastrand::Rng) -> (Vec2, Heading) {
    let per_spot = if group.does == Activity::Spar { 2 } else { 1 };
    let (spot, spots) = ((member / per_spot) as f32, group.count.div_ceil(per_spot) as f32);
    let (inner, outer) = (group.inner, group.range);
    let bearing = group.around.heading.turned(spot * if inner == outer { 360.0 / spots } else { GOLDEN_ANGLE });
    let ring = outer * outer - inner * inner;
    let offset = bearing.forward().truncate() * (inner * inner + ring * spot / spots).sqrt();
    // Nobody stands exactly on the pattern, which would show from above.
    let slack = if spot > 0.0 { 0.8 * (ring / spots).sqrt().min(1.0) } else { 0.0 };
    let jitter = (Vec2::new(random.f32(), random.f32()) - 0.5) * slack;
    match group.does {
        Activity::Spar => {
            let heading = bearing.turned(90.0 + 180.0 * (member % 2) as f32);
            (offset - heading.forward().truncate() * SPARRING_GAP / 2.0, heading)
        }
        Activity::Stroll | Activity::Mingle => (offset + jitter, Heading(360.0 * random.f32())),
        _ if inner > 0.0 => (offset + jitter, bearing.turned(180.0)),
        _ => (offset + jitter, group.around.heading.turned(40.0 * slack * (random.f32() - 0.5))),
    }
}
