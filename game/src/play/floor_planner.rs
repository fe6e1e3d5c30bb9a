//! Keeps the floor plan of wherever the player is, and makes each on a thread of its own.

use super::floor_plan::FloorPlan;
use landfall_dat::Dats;
use landfall_profiles::NamedPlace;
use landfall_space::{CellId, Place};
use std::{
    sync::{Arc, mpsc},
    thread,
};

#[derive(Default)]
pub struct FloorPlanner {
    latest: Option<Arc<FloorPlan>>,
    /// The cell that a plan was last asked for, and where it will arrive.
    request: Option<(CellId, mpsc::Receiver<FloorPlan>)>,
}

impl FloorPlanner {
    /// Call it every frame. `None` outdoors, and until the plan is ready.
    pub fn plan_at(&mut self, here: Place, dats: &Arc<Dats>, places: &[NamedPlace]) -> Option<Arc<FloorPlan>> {
        if let Some(plan) = self.request.as_ref().and_then(|(_, arriving)| arriving.try_recv().ok()) {
            log::debug!("Mapped {}: {} rooms, {} levels", plan.name, plan.rooms.len(), plan.levels.len());
            self.latest = Some(Arc::new(plan));
        }
        let plan = self.latest.clone().filter(|plan| plan.contains(here.cell));
        if here.cell.is_indoors() && plan.is_none() && self.request.as_ref().is_none_or(|(cell, _)| *cell != here.cell)
        {
            let (sender, arriving) = mpsc::channel();
            let is_near = |named: &&NamedPlace| named.place.cell.block().distance(here.cell.block()) <= 1;
            let (dats, places) = (Arc::clone(dats), Vec::from_iter(places.iter().filter(is_near).cloned()));
            let read = move || drop(sender.send(FloorPlan::read(&dats, &here, &places)));
            if let Err(error) = thread::Builder::new().name("floor planner".into()).spawn(read) {
                log::warn!("cannot start a thread to draw the floor plan: {error}");
            }
            self.request = Some((here.cell, arriving));
        }
        plan
    }
}
