//! What the player has clicked on, and what a second click does to it.

use super::{status::Target, text::short_name};
use glam::Vec2;
use landfall_runtime::{EngineView, Intent, TargetChange};
use landfall_space::{LiveId, ModelId, Position};
use landfall_world::{NearbyKind, Target as Hit};
use std::{
    collections::BTreeMap,
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Targeting {
    model_names: BTreeMap<ModelId, Arc<str>>,
    /// The engine itself targets only live objects.
    scenery: Option<Scenery>,
    /// The live object that was last clicked on, and when.
    last_click: Option<(LiveId, Instant)>,
    /// These two are for the next frame.
    change: TargetChange,
    is_use_asked: bool,
}

#[derive(Clone, Copy)]
struct Scenery {
    kind: NearbyKind,
    model: ModelId,
    clicked_at: Position,
}

impl Targeting {
    pub fn new(model_names: BTreeMap<ModelId, Arc<str>>) -> Self {
        Self { model_names, ..Self::default() }
    }

    /// Targets what is under a point of the screen, or nothing if that is the ground or the sky. A second click on
    /// the same live object uses it.
    pub fn click(&mut self, engine: EngineView, point: Vec2) {
        (self.change, self.scenery) = match engine.pick(point).map(|hit| (hit.target, hit.at)) {
            Some((Hit::Body(id), _)) => (TargetChange::Select(id), None),
            Some((Hit::Object { block, row }, clicked_at)) => {
                let object = engine.world().buckets.get(block).and_then(|it| it.near?.objects.get(row as usize));
                let scenery = object.map(|it| Scenery { kind: NearbyKind::of(it.flags), model: it.model, clicked_at });
                (TargetChange::Clear, scenery)
            }
            _ => (TargetChange::Clear, None),
        };
        if let (earlier, TargetChange::Select(id)) = (self.last_click.take(), self.change) {
            self.is_use_asked = earlier.is_some_and(|(first, at)| first == id && at.elapsed() < DOUBLE_CLICK_TIME);
            self.last_click = (!self.is_use_asked).then(|| (id, Instant::now()));
        }
    }

    pub fn use_target(&mut self) {
        self.is_use_asked = true;
    }

    /// Adds what has been asked for since the last frame.
    pub fn add_to(&mut self, intent: Intent) -> Intent {
        Intent { target: mem::take(&mut self.change), use_target: mem::take(&mut self.is_use_asked), ..intent }
    }

    /// Call it after each frame. A live target or a portal ends the interest in scenery.
    pub fn update(&mut self, engine: EngineView) -> Option<Target> {
        let here = engine.player().position();
        let distance = |to: Position| to.relative_to(here.block()).distance(here.local);
        let live = engine.target().map(|object| Target {
            id: Some(object.id),
            name: short_name(object.name),
            detail: format!("{} {}", object.kind.name(), object.model),
            distance: distance(object.position),
            health: object.health,
        });
        self.scenery.take_if(|_| live.is_some() || !engine.world().buckets.is_revealed());
        let scenery = self.scenery.map(|Scenery { kind, model, clicked_at }| {
            let kind = || kind.name()[..1].to_uppercase() + &kind.name()[1..];
            let name = self.model_names.get(&model).map_or_else(kind, |name| name.to_string());
            Target { id: None, name, detail: model.to_string(), distance: distance(clicked_at), health: None }
        });
        live.or(scenery)
    }
}
