//! Field by field against an independent reader. A round trip cannot notice two fields that are swapped both ways.

use crate::*;
use landfall_dat::{AnyRecord, RecordKind, records::*};
use landfall_space::*;
use serde_json::{Value, json};

/// Checks that all of `ours` is in `theirs`, which may have more fields. Numbers compare as the 32 bits they came from.
pub fn assert_within(ours: &Value, theirs: &Value, path: &str) {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(_)) => {
            ours.iter().for_each(|(key, ours)| assert_within(ours, &theirs[key], &format!("{path}.{key}")));
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            ours.iter().zip(theirs).for_each(|(ours, theirs)| assert_within(ours, theirs, path));
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() => {
            assert_eq!(a.as_f64().map(|a| a as f32), b.as_f64().map(|b| b as f32), "{path}");
        }
        _ => assert_eq!(ours, theirs, "{path}"),
    }
}

/// Builds an object from the other reader's names for our fields.
macro_rules! object {
    ($($name:ident: $value:expr),* $(,)?) => { json!({ $((stringify!($name)): $value),* }) };
}

fn list<T>(items: &[T], each: impl Fn(&T) -> Value) -> Value {
    items.iter().map(each).collect()
}

fn table<K: Copy + Ord + Into<u32>, V>(table: &Table<K, V>, each: impl Fn(&V) -> Value) -> Value {
    Value::Object(table.iter().map(|(key, value)| (key.into().to_string(), each(value))).collect())
}

fn ids<T: Copy + Into<u32>>(ids: &[T]) -> Value {
    list(ids, |&id| json!(id.into()))
}

fn frame(frame: &Isometry) -> Value {
    let [x, y, z, w] = frame.stored_rotation().to_array();
    object!(Origin: frame.origin.to_array(), Orientation: [w, x, y, z])
}

fn sphere(sphere: &Sphere) -> Value {
    object!(Origin: sphere.center.to_array(), Radius: sphere.radius)
}

fn stab(stab: &Stab) -> Value {
    object!(Id: stab.model.0, Frame: frame(&stab.frame))
}

fn vertices(vertices: &Table<u16, Vertex>) -> Value {
    let uvs = |v: &Vertex| list(&v.uvs, |uv| object!(U: uv.x, V: uv.y));
    object!(Vertices: table(vertices, |v| object!(Origin: v.position.to_array(), Normal: v.normal.to_array(), UVs: uvs(v))))
}

fn polygon(p: &Polygon) -> Value {
    object!(Stippling: p.stippling.bits(), SidesType: p.sides.0, PosSurface: p.positive_surface,
        VertexIds: p.corners, PosUVIndices: p.positive_uvs)
}

fn tree(tree: &BspTree) -> Value {
    fn node(tree: &BspTree, index: u32) -> Value {
        let n = &tree.nodes[index as usize];
        let mut value = match n.tag {
            BspTag::LEAF => object!(LeafIndex: n.leaf_index, Solid: u32::from(n.is_solid)),
            _ => object!(SplittingPlane: object!(N: n.plane.normal.to_array(), D: n.plane.d)),
        };
        // The other reader has the two names of a portal reference the wrong way round.
        let portals = list(&n.portals, |p| object!(PortalIndex: p.polygon, PolygonId: p.portal));
        let optional = [
            ("PosNode", n.positive.map(|child| node(tree, child))),
            ("NegNode", n.negative.map(|child| node(tree, child))),
            ("Sphere", (n.sphere.radius > 0.0).then(|| sphere(&n.sphere))),
            ("InPolys", (!n.polygons.is_empty()).then(|| ids(&n.polygons))),
            ("InPortals", (n.tag == BspTag::PORTAL).then_some(portals)),
        ];
        value.as_object_mut().unwrap().extend(optional.into_iter().filter_map(|(key, part)| Some((key.into(), part?))));
        value
    }
    object!(RootNode: node(tree, 0))
}

fn hook(hook: &Hook) -> Value {
    let mut value = match hook.effect {
        Effect::Sound { wave } => object!(Id: wave.0),
        Effect::SetOmega { omega } => object!(Axis: omega.to_array()),
        Effect::TextureVelocity { velocity } => object!(USpeed: velocity.x, VSpeed: velocity.y),
        Effect::CallScript { script, pause } => object!(PES: script.0, Pause: pause),
        Effect::CreateParticle { emitter, part, offset, handle } => {
            object!(EmitterInfoId: emitter.0, PartIndex: part as u32, Offset: frame(&offset), EmitterId: handle)
        }
        // The other reader has these two names the wrong way round.
        Effect::SoundTweaked { wave, probability, priority, volume } => {
            object!(SoundID: wave.0, Priority: probability, Probability: priority, Volume: volume)
        }
        other => panic!("the sample world has no {other:?}"),
    };
    value["Direction"] = json!(hook.direction);
    value
}

fn pose(pose: &Pose) -> Value {
    object!(Frames: list(&pose.frames, frame), Hooks: list(&pose.hooks, hook))
}

fn setup(s: &Setup) -> Value {
    let location = |l: &Location| object!(PartId: l.part, Frame: frame(&l.frame));
    object!(Flags: s.flags.bits(), Parts: ids(&s.parts), ParentIndex: s.parents,
        DefaultScale: list(&s.scales, |scale| json!(scale.to_array())),
        HoldingLocations: table(&s.holding_locations, location), ConnectionPoints: table(&s.connection_points, location),
        PlacementFrames: table(&s.placements, |p| object!(AnimFrame: pose(p))),
        CylSpheres: list(&s.cylinders, |c| object!(Origin: c.base.to_array(), Radius: c.radius, Height: c.height)),
        Spheres: list(&s.spheres, sphere), Height: s.height, Radius: s.radius, StepUpHeight: s.step_up,
        StepDownHeight: s.step_down, SortingSphere: sphere(&s.sorting_sphere), SelectionSphere: sphere(&s.selection_sphere),
        Lights: table(&s.lights, |l| object!(ViewerSpaceLocation: frame(&l.frame), Color: l.color.0,
            Intensity: l.intensity, Falloff: l.falloff, ConeAngle: l.cone_angle)),
        DefaultAnimation: s.animation.0, DefaultScript: s.script.0, DefaultMotionTable: s.motion_table.0,
        DefaultSoundTable: s.sound_table.0, DefaultScriptTable: s.script_table.0)
}

fn day_group(day: &DayGroup) -> Value {
    object!(ChanceOfOccur: day.chance, DayName: day.name,
        SkyObjects: list(&day.objects, |o| object!(BeginTime: o.begin_time, EndTime: o.end_time,
            BeginAngle: o.begin_angle, EndAngle: o.end_angle, TexVelocityX: o.texture_velocity.x,
            DefaultGFXObjectId: o.model.0, DefaultPESObjectId: o.script.0, Properties: o.properties)),
        SkyTime: list(&day.times, |t| object!(Begin: t.begin, DirBright: t.sun_brightness, DirHeading: t.sun_heading,
            DirPitch: t.sun_pitch, DirColor: t.sun_color.0, AmbBright: t.ambient_brightness, AmbColor: t.ambient_color.0,
            MinWorldFog: t.fog_start, MaxWorldFog: t.fog_end, WorldFogColor: t.fog_color.0, WorldFog: t.fog_mode,
            SkyObjReplace: list(&t.overrides, |o| object!(ObjectIndex: o.object, GFXObjId: o.model.0, Rotate: o.rotation,
                Transparent: o.transparency, Luminosity: o.luminosity, MaxBright: o.max_brightness)))))
}

fn region(r: &Region) -> Value {
    let map = |m: &AlphaMap| object!(TCode: m.code, TexGID: m.texture.0);
    let blending = object!(BaseTexSize: r.blending.texture_size, CornerTerrainMaps: list(&r.blending.corner_maps, map),
        SideTerrainMaps: list(&r.blending.side_maps, map),
        RoadMaps: list(&r.blending.road_maps, |m| object!(RCode: m.code, RoadTexGID: m.texture.0)),
        TerrainDesc: list(&r.blending.textures, |t| object!(TerrainType: t.terrain_type, TerrainTex: object!(
            TexGID: t.texture.0, TexTiling: t.tiling, MaxVertBright: t.max_brightness, MinVertSaturate: t.min_saturation,
            MaxVertHue: t.max_hue, DetailTexTiling: t.detail_tiling, DetailTexGID: t.detail_texture.0))));
    let time = object!(ZeroTimeOfYear: r.time.zero_time, ZeroYear: r.time.zero_year, DayLength: r.time.day_seconds,
        DaysPerYear: r.time.days_per_year, YearSpec: r.time.year_suffix, DaysOfTheWeek: r.time.weekdays,
        TimesOfDay: list(&r.time.times_of_day, |t| object!(Start: t.start, IsNight: t.is_night, Name: t.name)),
        Seasons: list(&r.time.seasons, |s| object!(StartDate: s.first_day, Name: s.name)));
    object!(RegionNumber: r.number, Version: r.version, RegionName: r.name, GameTime: time,
        LandDefs: object!(SkyHeight: r.land.sky_height, RoadWidth: r.land.road_width, LandHeightTable: r.land.heights.0[..]),
        SkyInfo: r.sky.as_ref().map(|sky| object!(TickSize: sky.tick_seconds, DayGroups: list(&sky.day_groups, day_group))),
        SoundInfo: object!(STBDesc: list(&r.sound_groups, |g| object!(STBId: g.table.0,
            AmbientSounds: list(&g.sounds, |s| object!(SType: s.sound_type, Volume: s.volume, BaseChance: s.base_chance,
                MinRate: s.min_interval, MaxRate: s.max_interval))))),
        SceneInfo: object!(SceneTypes: list(&r.scene_types, |s| object!(StbIndex: s.sound_group, Scenes: ids(&s.scenes)))),
        TerrainInfo: object!(LandSurfaces: object!(TexMerge: blending), TerrainTypes: list(&r.terrain_types,
            |t| object!(TerrainName: t.name, TerrainColor: t.map_color.0, SceneTypes: t.scene_types))),
        RegionMisc: r.misc.map(|m| object!(GameMapID: m.world_map.0, ClearCellId: m.clear_cell.0)))
}

fn describe(record: &AnyRecord) -> Value {
    let digest = |bytes: &[u8]| object!(length: bytes.len(), crc32: format!("{:08X}", crc32fast::hash(bytes)));
    match record {
        AnyRecord::LandBlock(b) => {
            object!(HasObjects: b.has_info, Terrain: list(&b.words, |w| json!(w.0)), Height: b.heights[..])
        }
        AnyRecord::LandBlockInfo(i) => object!(NumCells: i.cell_count, Objects: list(&i.stabs, stab),
            RestrictionTables: table(&i.restrictions.clone().unwrap_or_default().objects, |object| json!(object)),
            Buildings: list(&i.buildings, |b| object!(ModelId: b.model.0, Frame: frame(&b.frame), NumLeaves: b.leaf_count,
                Portals: list(&b.portals, |p| object!(Flags: p.flags.bits(), OtherCellId: p.other_cell,
                    OtherPortalId: p.other_portal, StabList: p.visible_cells))))),
        AnyRecord::EnvCell(c) => {
            object!(Flags: c.flags.bits(), Surfaces: ids(&c.surfaces), EnvironmentId: c.environment.0,
            CellStructure: c.structure, Position: frame(&c.frame), VisibleCells: c.visible_cells,
            StaticObjects: list(&c.statics, stab), RestrictionObj: c.restriction.unwrap_or(0),
            CellPortals: list(&c.portals, |p| object!(Flags: p.flags.bits(), PolygonId: p.polygon,
                OtherCellId: p.other_cell, OtherPortalId: p.other_portal)))
        }
        AnyRecord::GfxObj(g) => {
            object!(Flags: g.flags.bits(), Surfaces: ids(&g.surfaces), VertexArray: vertices(&g.vertices),
            SortCenter: g.sort_center.to_array(), DIDDegrade: g.degrade.unwrap_or_default().0,
            Polygons: table(&g.drawing.clone().unwrap_or_default().polygons, polygon),
            DrawingBSP: g.drawing.as_ref().map(|faces| tree(&faces.tree)),
            PhysicsPolygons: table(&g.physics.clone().unwrap_or_default().polygons, polygon),
            PhysicsBSP: g.physics.as_ref().map(|faces| tree(&faces.tree)))
        }
        AnyRecord::Environment(e) => object!(Cells: table(&e.cells, |c| object!(VertexArray: vertices(&c.vertices),
            Polygons: table(&c.polygons, polygon), Portals: c.portals, CellBSP: tree(&c.cell_tree),
            PhysicsPolygons: table(&c.physics.polygons, polygon), PhysicsBSP: tree(&c.physics.tree),
            DrawingBSP: c.drawing_tree.as_ref().map(tree)))),
        AnyRecord::Setup(s) => setup(s),
        AnyRecord::Animation(a) => {
            object!(NumParts: a.part_count, PosFrames: list(&a.root_motion, frame), PartFrames: list(&a.poses, pose))
        }
        AnyRecord::Palette(p) => object!(Colors: list(&p.colors, |color| json!(color.0))),
        AnyRecord::SurfaceTexture(t) => object!(Unknown: t.category, UnknownByte: t.kind, Textures: ids(&t.images)),
        AnyRecord::RenderSurface(r) => object!(Width: r.width, Height: r.height, Format: r.format.0,
            SourceData: digest(&r.pixels), DefaultPaletteId: r.palette.some().map(u32::from)),
        AnyRecord::Surface(s) => object!(Type: s.flags.bits(), OrigTextureId: s.texture.0, OrigPaletteId: s.palette.0,
            ColorValue: s.color.0, Translucency: s.translucency, Luminosity: s.luminosity, Diffuse: s.diffuse),
        AnyRecord::Wave(w) => object!(Header: Wave::new(w.format().unwrap(), vec![]).header, Data: digest(&w.samples)),
        AnyRecord::DegradeInfo(d) => object!(Degrades: list(&d.levels, |l| object!(Id: l.model.0, DegradeMode: l.mode,
            MinDist: l.min_distance, IdealDist: l.ideal_distance, MaxDist: l.max_distance))),
        AnyRecord::Scene(s) => object!(Objects: list(&s.objects, |o| object!(ObjId: o.model.0, BaseLoc: frame(&o.base),
            Freq: o.frequency, DisplaceX: o.displacement.x, DisplaceY: o.displacement.y, MinScale: o.min_scale,
            MaxScale: o.max_scale, MaxRotation: o.max_rotation, MinSlope: o.min_slope, MaxSlope: o.max_slope,
            Align: u32::from(o.aligns_to_slope), Orient: o.orient, WeenieObj: o.server_object))),
        AnyRecord::Region(r) => region(r),
        AnyRecord::SoundTable(t) => object!(Data: table(&t.sounds, |s| object!(Data: list(&s.entries,
            |e| object!(SoundId: e.wave.0, Priority: e.priority, Probability: e.probability, Volume: e.volume))))),
        AnyRecord::ParticleEmitterInfo(e) => object!(EmitterType: e.emitter_type, ParticleType: e.particle_type,
            GfxObjId: e.model.0, Birthrate: e.birth_interval, MaxParticles: e.max_particles,
            InitialParticles: e.initial_particles, Lifespan: e.lifespan, LifespanRand: e.lifespan_variation,
            MaxOffset: e.offset.max, A: e.a.vector.to_array(), MinA: e.a.min, StartScale: e.scale.start,
            FinalScale: e.scale.end, FinalTrans: e.translucency.end, IsParentLocal: u32::from(e.follows_parent)),
        AnyRecord::PhysicsScript(s) => {
            object!(ScriptData: list(&s.steps, |s| object!(StartTime: s.start_seconds, Hook: hook(&s.hook))))
        }
        other => panic!("the sample world has no {other:?}"),
    }
}

#[test]
fn fields_mean_what_the_other_reader_says() {
    let dats = sample();
    let types = EXPECTED["decoded"].as_object().unwrap();
    assert_eq!(types.len(), 18);
    for (name, records) in types {
        let kind = if name.contains("Landblock") || name == "EnvCell" { FileKind::Cell } else { FileKind::Portal };
        let file = dats.files().find(|file| file.kind() == kind).unwrap();
        for (key, expected) in records.as_object().unwrap() {
            let record = RecordKind::of(kind, hex(key)).unwrap().parse(&file.read(hex(key)).unwrap().unwrap());
            assert_within(&describe(&record.unwrap()), expected, key);
        }
    }
}
