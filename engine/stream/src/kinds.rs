//! Every kind of step: its name in reports and in Tracy, and what the virtual clock charges for it.
//!
//! A step's subject is its landblock, or the record id of its asset. The two cannot be confused, since every record id
//! is above `0xFFFF`.

use std::fmt;
use std::time::Duration;

use landfall_jobs::StepKind;

/// What a step was done to: four hex digits for a landblock, and eight for an asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subject(pub u32);

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digits = if self.0 <= u16::MAX.into() { 4 } else { 8 };
        write!(f, "{:0digits$X}", self.0)
    }
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident = $name:literal, $base_ns:literal + $unit_ns:literal;)*) => {
        $(
            $(#[$doc])*
            pub static $kind: StepKind =
                StepKind::new($name, Duration::from_nanos($base_ns), Duration::from_nanos($unit_ns));
        )*

        pub static ALL: &[&StepKind] = &[$(&$kind),*];
    };
}

// Each line is nanoseconds a step + nanoseconds a unit. The unit of an upload is a KiB, and otherwise an item.
kinds! {
    /// Skips blocks of the window that need nothing.
    SURVEY_WINDOW = "survey_window", 500 + 20;
    /// Skips resident blocks that are still wanted.
    SURVEY_RESIDENT = "survey_resident", 500 + 10;
    REQUEST_BLOCK = "request_block", 1000 + 0;
    REQUEST_ASSET = "request_asset", 2000 + 0;
    /// Accepts or refuses builds that have finished.
    ADMIT_BUILDS = "admit_builds", 700 + 1100;
    /// Counts a build's bytes against the budget, and takes it over.
    ADOPT = "adopt", 700 + 0;
    /// Drops a build that is no longer wanted.
    ABANDON = "abandon", 1000 + 0;
    /// Asks for a page of GPU memory, which is made in the background.
    REQUEST_PAGE = "request_page", 500 + 0;
    /// Takes a spare page of GPU memory into use.
    GROW = "grow", 1000 + 0;

    PUBLISH_TERRAIN = "publish_terrain", 600 + 150;
    PUBLISH_CELL_VISIBILITY = "publish_cell_visibility", 500 + 0;
    PUBLISH_BOUNDS = "publish_bounds", 500 + 0;
    PUBLISH_TERRAIN_COLLISION = "publish_terrain_collision", 400 + 0;
    PUBLISH_STRUCTURE_COLLISION = "publish_structure_collision", 500 + 0;
    PUBLISH_BUILDING_REGISTRY = "publish_building_registry", 500 + 0;
    PUBLISH_INTERIOR_SHELLS = "publish_interior_shells", 1000 + 0;
    PUBLISH_STATIC_COLLISION = "publish_static_collision", 500 + 0;
    PUBLISH_LIGHTS = "publish_lights", 500 + 0;
    PUBLISH_TRANSLUCENCY = "publish_translucency", 500 + 0;
    PUBLISH_PLUGIN_PROJECTION = "publish_plugin_projection", 1000 + 60;
    PUBLISH_REFLOOD = "publish_reflood", 2000 + 0;
    PUBLISH_MESH_REFERENCES = "publish_mesh_references", 1000 + 130;
    PUBLISH_DRAW_CLASSIFICATION = "publish_draw_classification", 1500 + 500;
    PUBLISH_STATIC_SCRIPTS = "publish_static_scripts", 1000 + 250;
    PUBLISH_BUCKET = "publish_bucket", 800 + 0;
    PUBLISH_INTERIOR_MESHES = "publish_interior_meshes", 1500 + 270;
    PUBLISH_LIVE_OBJECTS = "publish_live_objects", 700 + 500;
    /// Skips the assets of a block that are ready.
    AWAIT_ASSETS = "await_assets", 400 + 25;
    /// Shows a Near layer.
    COMPLETE = "complete", 400 + 0;

    /// Pins the assets of the nearest live objects that wait.
    REQUEST_LIVE = "request_live", 500 + 4500;
    /// Looks which of them have their assets.
    AWAIT_LIVE = "await_live", 400 + 2200;
    /// Its model allows for touching fresh memory, which in a crowd is much of what it takes.
    CREATE_LIVE = "create_live", 700 + 9000;
    DRESS_LIVE = "dress_live", 500 + 1000;
    DESTROY_LIVE = "destroy_live", 700 + 5000;

    PIN_NEEDS = "pin_needs", 1000 + 130;
    UPLOAD_ASSET = "upload_asset", 1500 + 270;
    SETTLE_ASSET = "settle_asset", 1800 + 0;
    /// Its units are the needs that it unpins.
    EVICT_ASSET = "evict_asset", 5000 + 130;
    /// Unpins the needs of an evicted asset that had too many for one step.
    UNPIN_NEEDS = "unpin_needs", 1000 + 300;

    /// Takes layers out of the world: one unit for the Near layer, and two for the whole block.
    DETACH = "detach", 600 + 0;
    PARK_LIVE_OBJECTS = "park_live_objects", 700 + 500;
    RETIRE_MESH_REFERENCES = "retire_mesh_references", 1500 + 300;
    RETIRE_STATIC_SCRIPTS = "retire_static_scripts", 700 + 100;
    RETIRE_DRAW_CLASSIFICATION = "retire_draw_classification", 1000 + 0;
    RETIRE_LIGHTS = "retire_lights", 400 + 0;
    RETIRE_TRANSLUCENCY = "retire_translucency", 400 + 0;
    RETIRE_PLUGIN_PROJECTION = "retire_plugin_projection", 1000 + 55;
    RETIRE_TERRAIN = "retire_terrain", 800 + 0;
    RETIRE_PHYSICS = "retire_physics", 1000 + 0;
    RETIRE_CELL_VISIBILITY = "retire_cell_visibility", 400 + 0;
    RETIRE_BUILDING_REGISTRY = "retire_building_registry", 400 + 0;
    RETIRE_INTERIOR_SHELLS = "retire_interior_shells", 700 + 0;
    /// Hands a block's archives to the background, to be freed there.
    FREE_ARCHIVES = "free_archives", 1200 + 0;
}
