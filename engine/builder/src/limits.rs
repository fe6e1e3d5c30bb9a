//! The most that a record or a landblock may hold. `docs/formats.md` has the same list for users.
//!
//! Counts multiply, as objects times their parts do, so without limits a few small records could use up all memory, or
//! make a step that no frame has time for. Nothing is cut down to fit: a record past a limit counts as damaged, and a
//! landblock past one is refused.

use std::fmt;

use landfall_dat::records::{
    Animation, DegradeInfo, EnvCell, Environment, GfxObj, LandBlockInfo, MotionTable, Palette, ParticleEmitterInfo,
    PhysicsScript, PhysicsScriptTable, Polygon, Region, Scene, Setup, SoundTable, Surface, SurfaceTexture, Table, Wave,
};

/// A maximum, and what it counts. It displays as the rest of a sentence about whatever has passed it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit(pub usize, &'static str);

impl Limit {
    /// Fails with itself if `count` is past it.
    pub fn check(self, count: usize) -> Result<(), Self> {
        if count <= self.0 { Ok(()) } else { Err(self) }
    }

    /// As [`Self::check`], for a length.
    pub fn check_metres(self, metres: f32) -> Result<(), Self> {
        self.check(metres.ceil() as usize)
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "is damaged: it is past the limit of {} {}", self.0, self.1)
    }
}

// One landblock. The game's largest has 4,213 cells with 5,999 parts, and its training dungeon has 323 lights.
pub(crate) const CELLS: Limit = Limit(16_384, "cells");
pub(crate) const BUILDINGS: Limit = Limit(1024, "buildings");
pub(crate) const OBJECTS: Limit = Limit(32_768, "objects");
pub(crate) const SCRIPTED_OBJECTS: Limit = Limit(8192, "objects with a script or an animation");
pub(crate) const PLACED_PARTS: Limit = Limit(131_072, "parts");
pub(crate) const PLACED_LIGHTS: Limit = Limit(8192, "lights");
pub(crate) const COLLIDERS: Limit = Limit(131_072, "colliders");
pub(crate) const ASSETS: Limit = Limit(16_384, "meshes, textures and other assets");
pub(crate) const INTERIOR_ROWS: Limit = Limit(1 << 23, "vertices, indices, planes and visible cells in its rooms");
pub(crate) const OVERLAP_TESTS: Limit = Limit(1 << 25, "tests of its objects against the planes of neighbouring cells");
/// The game's cells have at most 26.
pub(crate) const CELL_LIGHTS: Limit = Limit(256, "lights in one cell");
/// A moving body is tested against every collider that it is near.
pub(crate) const STACKED_COLLIDERS: Limit = Limit(1024, "colliders over one square of 8 m");

// One model. A human, the most intricate, has 34 parts.
const PARTS: Limit = Limit(256, "parts");
pub(crate) const PIECES: Limit = Limit(512, "surfaces on the parts of a live object");
const PLACEMENTS: Limit = Limit(256, "placements");
const PRIMITIVES: Limit = Limit(256, "collision cylinders and spheres");
const LIGHTS: Limit = Limit(256, "lights");
const HOLDING_LOCATIONS: Limit = Limit(256, "holding locations");
/// A sphere this large is as wide as a landblock.
pub(crate) const COLLIDER_RADIUS: Limit = Limit(96, "m for the radius of a collision cylinder or sphere");
/// The game's lights have at most 15.
const LIGHT_FALLOFF: Limit = Limit(256, "m for the falloff of a light");
/// A minute of a human's animation.
pub(crate) const POSE_FRAMES: Limit = Limit(65_536, "poses times parts");
pub(crate) const SCRIPTS: Limit = Limit(32, "scripts that one model can start");
/// The game's scripts have three on average.
const HOOKS: Limit = Limit(256, "hooks");

// One motion, sound or effect table.
const TABLE_ENTRIES: Limit = Limit(262_144, "entries");
/// About as many as the game has in all.
pub(crate) const TABLE_ANIMATIONS: Limit = Limit(2048, "animations");
/// Half an hour of a human's animation, which takes 56 MiB.
pub(crate) const TABLE_FRAMES: Limit = Limit(1 << 21, "poses times parts in one motion table");
pub(crate) const TABLE_SCRIPTS: Limit = Limit(2048, "scripts that one table can start");

/// A hundred times the largest mesh in a dense town.
const TRIANGLES: Limit = Limit(262_144, "triangles");
/// The game's have seven on average. Finding the cell that holds a point tests them all.
const ROOM_PLANES: Limit = Limit(256, "planes around one room");
/// The game's tables have three or four.
const LEVELS: Limit = Limit(16, "levels of detail");
/// The game's scenes have seven on average.
const SCENE_OBJECTS: Limit = Limit(256, "objects");
/// The game's tables have one, and in a single case two.
const SOUND_CHOICES: Limit = Limit(16, "waves for one sound");
/// The game's longest has 37.
const REGION_LIST: Limit = Limit(256, "items in a list of its sky or its sounds");
/// The game has four at most, and the rows of all three kinds must fit in a byte.
const MASKS: Limit = Limit(64, "blend masks of one kind");

/// A type of record, with the limits that can be checked from the record alone.
pub(crate) trait Limited {
    fn check_limits(&self) -> Result<(), Limit> {
        Ok(())
    }
}

// These have a fixed size, or no limit but that on the size of any record.
impl Limited for ParticleEmitterInfo {}
impl Limited for Palette {}
impl Limited for Surface {}
impl Limited for SurfaceTexture {}
impl Limited for Wave {}
// What these hold counts towards the limits of their landblock.
impl Limited for EnvCell {}
impl Limited for LandBlockInfo {}

impl Limited for Setup {
    fn check_limits(&self) -> Result<(), Limit> {
        PARTS.check(self.parts.len())?;
        PRIMITIVES.check(self.cylinders.len() + self.spheres.len())?;
        PLACEMENTS.check(self.placements.len())?;
        HOLDING_LOCATIONS.check(self.holding_locations.len())?;
        LIGHTS.check(self.lights.len())?;
        self.lights.values().try_for_each(|light| LIGHT_FALLOFF.check_metres(light.falloff))
    }
}

impl Limited for Animation {
    fn check_limits(&self) -> Result<(), Limit> {
        HOOKS.check(self.poses.iter().map(|pose| pose.hooks.len()).sum())
    }
}

impl Limited for PhysicsScript {
    fn check_limits(&self) -> Result<(), Limit> {
        HOOKS.check(self.steps.len())
    }
}

impl Limited for GfxObj {
    fn check_limits(&self) -> Result<(), Limit> {
        self.drawing.iter().chain(&self.physics).try_for_each(|faces| check_triangles(&faces.polygons))
    }
}

impl Limited for Environment {
    fn check_limits(&self) -> Result<(), Limit> {
        self.cells.values().try_for_each(|room| {
            ROOM_PLANES.check(room.cell_tree.walls().count())?;
            check_triangles(&room.polygons)?;
            check_triangles(&room.physics.polygons)
        })
    }
}

fn check_triangles(polygons: &Table<u16, Polygon>) -> Result<(), Limit> {
    TRIANGLES.check(polygons.values().map(|polygon| polygon.corners.len().saturating_sub(2)).sum())
}

impl Limited for DegradeInfo {
    fn check_limits(&self) -> Result<(), Limit> {
        LEVELS.check(self.levels.len())
    }
}

impl Limited for Scene {
    fn check_limits(&self) -> Result<(), Limit> {
        SCENE_OBJECTS.check(self.objects.len())
    }
}

impl Limited for MotionTable {
    fn check_limits(&self) -> Result<(), Limit> {
        let motions =
            self.cycles.values().chain(self.modifiers.values()).chain(self.links.values().flat_map(Table::values));
        TABLE_ENTRIES.check(self.default_states.len() + motions.map(|motion| motion.clips.len().max(1)).sum::<usize>())
    }
}

impl Limited for PhysicsScriptTable {
    fn check_limits(&self) -> Result<(), Limit> {
        TABLE_ENTRIES.check(self.effects.values().map(Vec::len).sum())
    }
}

impl Limited for SoundTable {
    fn check_limits(&self) -> Result<(), Limit> {
        TABLE_ENTRIES.check(self.sounds.len())?;
        self.sounds.values().try_for_each(|choices| SOUND_CHOICES.check(choices.entries.len()))
    }
}

impl Limited for Region {
    fn check_limits(&self) -> Result<(), Limit> {
        let days = self.sky.as_ref().map_or(&[][..], |sky| &sky.day_groups);
        let lengths = [days.len(), self.sound_groups.len()]
            .into_iter()
            .chain(days.iter().flat_map(|day| [day.objects.len(), day.times.len()]))
            .chain(days.iter().flat_map(|day| &day.times).map(|time| time.overrides.len()))
            .chain(self.sound_groups.iter().map(|group| group.sounds.len()));
        REGION_LIST.check(lengths.max().unwrap_or(0))?;
        let masks = [&self.blending.corner_maps, &self.blending.side_maps, &self.blending.road_maps];
        masks.into_iter().try_for_each(|masks| MASKS.check(masks.len()))
    }
}
