//! A route whose places have been found in one world.

use super::Origin;
use crate::{
    error::{Error, OrBadInput, Result},
    world_data::WorldData,
};
use landfall_profiles::{Destination, Landmark, Route};
use rustc_hash::FxHashMap;

pub(super) struct Itinerary {
    pub route: Route,
    /// By the route's own text.
    places: FxHashMap<String, Landmark>,
}

impl Itinerary {
    /// A built-in route names places of the demo. In a world without them it visits that world's own, in their order.
    pub fn new(route: Route, origin: Origin, data: &WorldData) -> Result<Self> {
        let is_abroad = origin == Origin::BuiltIn && route.destinations().any(|to| data.find(to.text()).is_err());
        let mut stand_ins = data.places().iter().cycle();
        let mut places = FxHashMap::default();
        for destination in route.destinations() {
            let text = destination.text();
            if places.contains_key(text) {
                continue;
            }
            let landmark = if is_abroad {
                stand_ins.next().cloned().ok_or_else(|| Error::bad_input("this world has no land to visit"))?
            } else {
                let place = data.find(text).map_err(|cause| route.refuse(destination, cause)).or_bad_input()?;
                Landmark { name: text.to_owned(), place }
            };
            places.insert(text.to_owned(), landmark);
        }
        Ok(Self { route, places })
    }

    pub fn place(&self, destination: &Destination) -> &Landmark {
        &self.places[destination.text()]
    }
}
