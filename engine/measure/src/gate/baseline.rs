//! The figures and times that later runs are compared with.

use crate::{
    compare::{Measured, Reference},
    slices::Times,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// As indented JSON it has one sorted line for each figure, which diffs well.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    /// The judged figures of each route.
    routes: BTreeMap<String, BTreeMap<String, u64>>,
    /// What differs with every update is kept apart, at the end.
    #[serde(default)]
    varying: BTreeMap<String, VaryingFigures>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct VaryingFigures {
    figures: BTreeMap<String, u64>,
    times: Times,
}

impl Default for Baseline {
    fn default() -> Self {
        Self { version: Self::VERSION, routes: BTreeMap::new(), varying: BTreeMap::new() }
    }
}

impl Baseline {
    /// Its field `version`. Fields may be added within one.
    pub const VERSION: u32 = 1;

    pub fn get(&self, route: &str) -> Option<Reference> {
        let (unjudged, times) = self.varying.get(route).map(|it| (it.figures.clone(), it.times.clone())).unzip();
        Some(Reference { judged: self.routes.get(route)?.clone(), unjudged: unjudged.unwrap_or_default(), times })
    }

    /// Replaces one route, and keeps the others.
    pub fn insert(&mut self, route: &str, run: &Measured) {
        let Reference { judged, unjudged, .. } = run.into();
        self.routes.insert(route.to_owned(), judged);
        self.varying.insert(route.to_owned(), VaryingFigures { figures: unjudged, times: run.times.clone() });
    }
}
