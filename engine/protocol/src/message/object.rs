//! The description of an object: how it looks, how it moves and collides, and what the game's rules make of it.

use glam::Vec3;
use landfall_space::{Appearance, ColourRange, PartSwap, TextureSwap};
use landfall_space::{HoldingLocation, LiveId, ModelId, MotionTableId, PlacementId, ScriptTableId, SoundTableId};

use super::motion::{Location, Motion, Stamp};
use crate::codec::{Alphabet, Codec, Flags, Layout, Result, Table};
use crate::codec::{bit, counted, flags, only_if, packed, padded, padding, unless_empty, value, when};

// Ids are packed as offsets from the first of their kind.
const MESHES: u32 = 0x0100_0000;
const PALETTES: u32 = 0x0400_0000;
const TEXTURES: u32 = 0x0500_0000;
const ICONS: u32 = 0x0600_0000;

/// Among a weenie's traits, announces a second word of flags.
const HAS_MORE: u32 = 0x400_0000;

layouts! {
    pub struct Object {
        pub id: LiveId,
        pub model: Appearance,
        pub physics: Physics,
        pub weenie: Weenie as padded,
    }

    /// An object with neither a location nor a parent is in a container. With both, the parent counts.
    pub struct Physics {
        let has = flags(0);
        /// The bits of an [`ObjectState`](landfall_space::ObjectState), and others.
        pub state: u32,
        /// With whether it is a player's own input.
        pub motion: Option<(Motion, bool)> as sized_motion(has, 0x1_0000),
        pub placement: Option<PlacementId> as when(has, 0x2_0000),
        pub location: Option<Location> as when(has, 0x8000),
        pub motion_table: MotionTableId as unless_empty(has, 0x2),
        pub sound_table: SoundTableId as unless_empty(has, 0x800),
        pub script_table: ScriptTableId as unless_empty(has, 0x1000),
        pub setup: ModelId as unless_empty(has, 0x1),
        pub parent: Option<(LiveId, HoldingLocation)> as when(has, 0x20),
        pub children: Vec<(LiveId, HoldingLocation)> as unless_empty(has, 0x40),
        /// Otherwise 1.
        pub scale: Option<f32> as when(has, 0x80),
        pub friction: Option<f32> as when(has, 0x100),
        pub elasticity: Option<f32> as when(has, 0x200),
        /// 0 is opaque.
        pub translucency: f32 as unless_empty(has, 0x4_0000),
        pub velocity: Vec3 as unless_empty(has, 0x4),
        pub acceleration: Vec3 as unless_empty(has, 0x8),
        /// In radians a second.
        pub spin: Vec3 as unless_empty(has, 0x10),
        pub default_effect: u32 as unless_empty(has, 0x2000),
        pub default_strength: f32 as unless_empty(has, 0x4000),
        pub stamps: Stamps as padded,
    }

    #[derive(Copy)]
    pub struct Stamps {
        pub position: Stamp,
        pub movement: Stamp,
        pub state: Stamp,
        pub vector: Stamp,
        pub teleport: Stamp,
        pub control: Stamp,
        pub force: Stamp,
        pub appearance: Stamp,
        /// How often a player has logged in. Zero for other objects.
        pub instance: Stamp,
    }

    /// The game's word for an object as its rules see it.
    pub struct Weenie {
        let has = flags(0);
        pub name: String,
        pub class: u32 as packed(0),
        pub icon: u32 as packed(ICONS),
        /// Bit `0x10` is a creature.
        pub item_type: u32,
        let word = flags(traits.bits() & !HAS_MORE);
        pub traits: Traits as traits_in(word),
        let more = second_flags(
            word,
            *underlay != 0 || cooldown.is_some() || cooldown_seconds.is_some() || pet_owner.is_some()
        );
        pub plural: Option<String> as when(has, 0x1),
        pub item_slots: Option<u8> as when(has, 0x2),
        pub pack_slots: Option<u8> as when(has, 0x4),
        pub ammunition: Option<u16> as when(has, 0x100),
        pub worth: Option<u32> as when(has, 0x8),
        /// 1 is not at all, and bit `0x20` is from a distance.
        pub usable: Option<u32> as when(has, 0x10),
        /// Otherwise 0.6 m.
        pub use_radius: Option<f32> as when(has, 0x20),
        pub target_type: Option<u32> as when(has, 0x8_0000),
        pub icon_effects: Option<u32> as when(has, 0x80),
        pub combat_use: Option<u8> as when(has, 0x200),
        pub uses: Option<u16> as when(has, 0x400),
        pub uses_max: Option<u16> as when(has, 0x800),
        pub stack: Option<u16> as when(has, 0x1000),
        pub stack_max: Option<u16> as when(has, 0x2000),
        pub container: Option<LiveId> as when(has, 0x4000),
        pub wielder: Option<LiveId> as when(has, 0x8000),
        /// The places where it can be worn. `0x100000` is that of a melee weapon.
        pub fits: Option<u32> as when(has, 0x1_0000),
        pub worn_at: Option<u32> as when(has, 0x2_0000),
        pub covers: Option<u32> as when(has, 0x4_0000),
        pub radar_colour: Option<u8> as when(has, 0x10_0000),
        pub radar_mode: Option<u8> as when(has, 0x80_0000),
        pub effect: Option<u16> as when(has, 0x800_0000),
        pub workmanship: Option<f32> as when(has, 0x100_0000),
        pub burden: Option<u16> as when(has, 0x20_0000),
        pub spell: Option<u16> as when(has, 0x40_0000),
        pub house_owner: Option<LiveId> as when(has, 0x200_0000),
        pub house: Option<House> as when(has, 0x400_0000),
        pub hook_items: Option<u32> as when(has, 0x2000_0000),
        pub monarch: Option<LiveId> as when(has, 0x40),
        pub hook_type: Option<u16> as when(has, 0x1000_0000),
        pub overlay: u32 as icon_when(has, 0x4000_0000),
        pub underlay: u32 as icon_when(more, 0x1),
        pub material: Option<u32> as when(has, 0x8000_0000),
        pub cooldown: Option<u32> as when(more, 0x2),
        pub cooldown_seconds: Option<f64> as when(more, 0x4),
        pub pet_owner: Option<LiveId> as when(more, 0x8),
    }

    /// Who may enter a house.
    pub struct House {
        pub version: u32,
        pub is_open: bool,
        pub monarch: LiveId,
        pub guests: Table<u32>,
    }
}

flag_words! {
    pub struct Traits: u32 {
        const OPENS = 0x1;
        const FIXED = 0x4;
        const PLAYER = 0x8;
        const ATTACKABLE = 0x10;
        const NOT_IN_INTERFACE = 0x80;
        const VENDOR = 0x200;
        const DOOR = 0x1000;
        const CORPSE = 0x2000;
        const LIFESTONE = 0x4000;
        const PORTAL = 0x4_0000;
    }
}

fn traits_in(codec: &mut Codec, traits: &mut Traits, word: Flags) -> Result {
    *traits = Traits::from_bits_retain(word.bits & !HAS_MORE);
    padding(codec)
}

/// A weenie's second word of flags. If it is not there, no bit of it is set.
fn second_flags(codec: &mut Codec, traits: Flags, is_needed: bool) -> Result<Flags> {
    if bit(codec, traits, HAS_MORE, is_needed) { flags(codec, 0) } else { Ok(Flags::default()) }
}

fn icon_when(codec: &mut Codec, icon: &mut u32, flags: Flags, mask: u32) -> Result {
    if bit(codec, flags, mask, *icon != 0) { packed(codec, icon, ICONS) } else { Ok(()) }
}

/// The size of the motion alone comes first, and if it is zero nothing follows.
fn sized_motion(codec: &mut Codec, field: &mut Option<(Motion, bool)>, has: Flags, mask: u32) -> Result {
    if !bit(codec, has, mask, field.is_some()) {
        return Ok(());
    }
    let size_of = |motion: &mut Motion| Codec::written(Alphabet::Ascii, |codec| motion.layout(codec)).len() as u32;
    let size = value(codec, field.as_mut().map_or(0, |(motion, _)| size_of(motion)))?;
    only_if(codec, field, size != 0)
}

impl Layout for Appearance {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        let count = |len: usize| u8::try_from(len).unwrap_or(u8::MAX);
        let head = [0x11, count(self.colours.len()), count(self.textures.len()), count(self.parts.len())];
        let [_, colours, textures, parts] = value(codec, head)?.map(usize::from);
        if colours > 0 {
            packed(codec, &mut self.base_palette.0, PALETTES)?;
        }
        counted(codec, &mut self.colours, colours)?;
        counted(codec, &mut self.textures, textures)?;
        counted(codec, &mut self.parts, parts)?;
        padding(codec)
    }
}

impl Layout for ColourRange {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        packed(codec, &mut self.palette.0, PALETTES)?;
        self.offset.layout(codec)?;
        self.length.layout(codec)
    }
}

impl Layout for TextureSwap {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        self.part.layout(codec)?;
        packed(codec, &mut self.old.0, TEXTURES)?;
        packed(codec, &mut self.new.0, TEXTURES)
    }
}

impl Layout for PartSwap {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        self.part.layout(codec)?;
        packed(codec, &mut self.mesh.0, MESHES)
    }
}
