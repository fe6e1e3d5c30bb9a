//! The one record that describes the world as a whole, and the scenery that it refers to.

use super::Color;
use crate::Damage;
use crate::codec::{Codec, Layout, Result};
use glam::Vec2;
use landfall_space::{GfxObjId, Isometry, ModelId, RenderSurfaceId, SceneId, ScriptId, SoundTableId, SurfaceTextureId};

flags! {
    pub struct RegionParts: u32 {
        const SOUNDS = 0x1;
        const SCENES = 0x2;
        const SKY = 0x10;
        const MISC = 0x200;
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Region {
    pub number: u32,
    pub version: u32,
    pub name: String,
    pub land: LandDefs,
    pub time: GameTime,
    pub parts: RegionParts,
    pub sky: Option<Sky>,
    pub sound_groups: Vec<SoundGroup>,
    pub scene_types: Vec<SceneType>,
    /// Indexed by terrain type.
    pub terrain_types: Vec<TerrainType>,
    pub blending: TerrainBlending,
    pub misc: Option<RegionMisc>,
}

impl Layout for Region {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        self.parts.set(RegionParts::SKY, self.sky.is_some());
        self.parts.set(RegionParts::MISC, self.misc.is_some());
        if !self.sound_groups.is_empty() {
            self.parts |= RegionParts::SOUNDS;
        }
        if !self.scene_types.is_empty() {
            self.parts |= RegionParts::SCENES;
        }
        fields!(codec: self.number, self.version, self.name, self.land, self.time, self.parts);
        codec.optional(&mut self.sky, self.parts.contains(RegionParts::SKY))?;
        if self.parts.contains(RegionParts::SOUNDS) {
            codec.field(&mut self.sound_groups)?;
        }
        if self.parts.contains(RegionParts::SCENES) {
            codec.field(&mut self.scene_types)?;
        }
        codec.field(&mut self.terrain_types)?;
        match codec.value(0_u32)? {
            0 => codec.field(&mut self.blending)?,
            value => return Err(Damage::Unknown { what: "terrain surface method", value }),
        }
        codec.optional(&mut self.misc, self.parts.contains(RegionParts::MISC))
    }
}

/// The height in metres of each height index.
#[derive(Clone, Debug, PartialEq)]
pub struct HeightTable(pub [f32; 256]);

impl Default for HeightTable {
    fn default() -> Self {
        Self([0.0; 256])
    }
}

impl Layout for HeightTable {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        f32::layout_slice(&mut self.0, codec)
    }
}

impl LandDefs {
    /// The grid that every program assumes, with the given heights.
    pub fn new(heights: [f32; 256]) -> Self {
        Self {
            blocks_long: 255,
            blocks_wide: 255,
            cell_side: landfall_space::CELL_SIDE,
            cells_per_block: 8,
            vertices_per_cell: 1,
            max_object_height: 200.0,
            sky_height: 1000.0,
            road_width: 5.0,
            heights: HeightTable(heights),
        }
    }
}

plain! {
    pub struct LandDefs {
        pub blocks_long: i32,
        pub blocks_wide: i32,
        pub cell_side: f32,
        pub cells_per_block: i32,
        pub vertices_per_cell: i32,
        pub max_object_height: f32,
        pub sky_height: f32,
        pub road_width: f32,
        pub heights: HeightTable,
    }

    pub struct GameTime {
        /// The seconds into the year, and the year, when the clock reads zero.
        pub zero_time: f64,
        pub zero_year: u32,
        pub day_seconds: f32,
        pub days_per_year: u32,
        pub year_suffix: String,
        pub times_of_day: Vec<TimeOfDay>,
        pub weekdays: Vec<String>,
        pub seasons: Vec<Season>,
    }

    pub struct TimeOfDay {
        /// A fraction of the day.
        pub start: f32,
        pub is_night: bool,
        pub name: String,
    }

    pub struct Season {
        pub first_day: u32,
        pub name: String,
    }

    pub struct Sky {
        pub tick_seconds: f64,
        pub light_tick_seconds: f64,
        pub day_groups: Vec<DayGroup>,
    }

    /// The sky of one kind of day.
    pub struct DayGroup {
        pub chance: f32,
        pub name: String,
        pub objects: Vec<SkyObject>,
        pub times: Vec<SkyTime>,
    }

    #[derive(Copy)]
    pub struct SkyObject {
        /// Fractions of the day. Equal times mean always.
        pub begin_time: f32,
        pub end_time: f32,
        pub begin_angle: f32,
        pub end_angle: f32,
        pub texture_velocity: Vec2,
        pub model: ModelId,
        pub script: ScriptId,
        /// Bit 0 draws it after the scene, and bit 2 marks weather.
        pub properties: u32,
    }

    /// A keyframe of light and fog.
    pub struct SkyTime {
        /// A fraction of the day.
        pub begin: f32,
        pub sun_brightness: f32,
        pub sun_heading: f32,
        pub sun_pitch: f32,
        pub sun_color: Color,
        pub ambient_brightness: f32,
        pub ambient_color: Color,
        pub fog_start: f32,
        pub fog_end: f32,
        pub fog_color: Color,
        /// 0 off, 1 linear.
        pub fog_mode: u32,
        pub overrides: Vec<SkyOverride>,
    }

    /// A keyframe's change to one of the day's objects. The last three fields are percentages, or -1.
    #[derive(Copy)]
    pub struct SkyOverride {
        pub object: u32,
        /// Zero keeps the object's own.
        pub model: ModelId,
        pub rotation: f32,
        pub transparency: f32,
        pub luminosity: f32,
        pub max_brightness: f32,
    }

    pub struct SoundGroup {
        pub table: SoundTableId,
        pub sounds: Vec<AmbientSound>,
    }

    #[derive(Copy)]
    pub struct AmbientSound {
        pub sound_type: u32,
        pub volume: f32,
        /// Zero marks a continuous sound.
        pub base_chance: f32,
        pub min_interval: f32,
        pub max_interval: f32,
    }

    pub struct SceneType {
        /// An index into the region's sound groups, which may be out of range.
        pub sound_group: u32,
        pub scenes: Vec<SceneId>,
    }

    pub struct TerrainType {
        pub name: String,
        pub map_color: Color,
        /// Indices into the region's scene types, by a vertex's scenery selector.
        pub scene_types: Vec<u32>,
    }

    pub struct TerrainBlending {
        pub texture_size: u32,
        pub corner_maps: Vec<AlphaMap>,
        pub side_maps: Vec<AlphaMap>,
        pub road_maps: Vec<AlphaMap>,
        pub textures: Vec<TerrainTexture>,
    }

    /// A mask in which 0 shows an overlay and 255 keeps what lies beneath.
    #[derive(Copy)]
    pub struct AlphaMap {
        /// The corners that it covers: SW 1, SE 2, NE 4, NW 8.
        pub code: u32,
        pub texture: SurfaceTextureId,
    }

    #[derive(Copy)]
    pub struct TerrainTexture {
        /// 32 is the road.
        pub terrain_type: u32,
        pub texture: SurfaceTextureId,
        /// Repeats across one cell.
        pub tiling: u32,
        pub max_brightness: u32,
        pub min_brightness: u32,
        pub max_saturation: u32,
        pub min_saturation: u32,
        pub max_hue: u32,
        pub min_hue: u32,
        pub detail_tiling: u32,
        pub detail_texture: SurfaceTextureId,
    }

    #[derive(Copy)]
    pub struct RegionMisc {
        pub version: u32,
        pub world_map: RenderSurfaceId,
        pub test_map: RenderSurfaceId,
        pub test_map_size: u32,
        pub clear_cell: GfxObjId,
        pub clear_monster: GfxObjId,
    }

    /// What may grow around a terrain vertex.
    pub struct Scene {
        pub objects: Vec<SceneObject>,
    }

    #[derive(Copy)]
    pub struct SceneObject {
        pub model: ModelId,
        /// Relative to the vertex.
        pub base: Isometry,
        pub frequency: f32,
        pub displacement: Vec2,
        pub min_scale: f32,
        pub max_scale: f32,
        /// In degrees.
        pub max_rotation: f32,
        /// Slopes are given as the z of the ground's normal.
        pub min_slope: f32,
        pub max_slope: f32,
        pub aligns_to_slope: bool,
        pub orient: u32,
        /// Anything but zero is placed by a server, and not by the client.
        pub server_object: u32,
    }
}
