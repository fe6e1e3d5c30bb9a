//! An account's characters, and the numbers that describe the one in play.

use landfall_space::LiveId;

use super::motion::Location;
use crate::codec::{Codec, Flags, Layout, Result, Table};
use crate::codec::{bit, flags, only_if, rest, then_unused, trailing, unless_empty, value, when};

layouts! {
    pub struct CharacterList {
        let _ = value(0_u32);
        /// At login, the one that was played last is first.
        pub characters: Vec<Character> as then_unused,
        pub slots: u32,
        /// Later messages must spell the account like this.
        pub account: String,
        pub has_chat_rooms: bool,
        pub has_expansion: bool,
    }

    pub struct Character {
        pub id: LiveId,
        pub name: String,
        pub is_being_deleted: bool,
    }

    /// The version of one DAT file.
    pub struct DatIteration {
        /// With `data_set`, as in the file's header.
        pub subset: u32,
        pub data_set: u32,
        pub total: i32 as then_whole_run,
    }

    /// Most numbers choose from the server's own table of heritages.
    pub struct NewCharacter {
        let _ = value(1_u32);
        pub heritage: u32,
        pub sex: u32,
        /// Eyes, nose, mouth, hair colour, eye colour and hair style.
        pub face: [u32; 6],
        /// The style and colour of the hat, shirt, trousers and shoes. A style of `u32::MAX` is no hat.
        pub clothes: [u32; 8],
        /// Of the skin, hair, hat, shirt, trousers and shoes, each from 0 to 1.
        pub shades: [f64; 6],
        pub template: u32,
        /// Strength, endurance, coordination, quickness, focus and self. [`Attributes`] has another order.
        pub attributes: [u32; 6],
        pub slot: u32,
        pub class: u32,
        /// Exactly 55, by skill number: 0 leaves it alone, 1 is untrained, 2 trained and 3 specialised.
        pub skills: Vec<u32>,
        pub name: String,
        pub start_area: u32,
        pub is_admin: bool,
        pub is_envoy: bool,
        /// A sum of the choices, which servers ignore.
        pub check: Option<u32> as trailing,
    }

    pub struct PlayerDescription {
        pub qualities: Qualities,
        pub abilities: Abilities,
        pub settings: Settings,
    }

    /// Properties by number.
    pub struct Qualities {
        let has = flags(0);
        pub weenie_type: u32,
        pub ints: Table<i32> as unless_empty(has, 0x01),
        pub longs: Table<i64> as unless_empty(has, 0x80),
        pub bools: Table<bool> as unless_empty(has, 0x02),
        pub floats: Table<f64> as unless_empty(has, 0x04),
        pub strings: Table<String> as unless_empty(has, 0x10),
        pub dat_ids: Table<u32> as unless_empty(has, 0x08),
        pub object_ids: Table<LiveId> as unless_empty(has, 0x40),
        pub positions: Table<Location> as unless_empty(has, 0x20),
    }

    pub struct Abilities {
        let parts = flags(0);
        pub has_health: bool,
        pub attributes: Option<Attributes> as when(parts, 0x1),
        pub skills: Table<Skill> as unless_empty(parts, 0x2),
        pub spells: Table<f32> as unless_empty(parts, 0x100),
        pub enchantments: Enchantments as unless_empty(parts, 0x200),
    }

    pub struct Attributes {
        // A bit for each of the nine, of which servers always send all.
        let _ = value(0x1FF_u32);
        /// Strength, endurance, quickness, coordination, focus and self, which are numbered from 1.
        pub attributes: [Attribute; 6],
        /// Health, stamina and mana.
        pub vitals: [Vital; 3],
    }

    #[derive(Copy)]
    pub struct Attribute {
        pub raises: u32,
        pub start: u32,
        pub experience: u32,
    }

    #[derive(Copy)]
    pub struct Vital {
        pub raises: u32,
        pub start: u32,
        pub experience: u32,
        pub current: u32,
    }

    #[derive(Copy)]
    pub struct Skill {
        pub raises: u16,
        let _ = value(1_u16);
        pub training: u32,
        pub experience: u32,
        pub start: u32,
        pub resistance: u32,
        pub last_used: f64,
    }

    pub struct Enchantments {
        let kinds = flags(0);
        pub multiplying: Vec<Enchantment> as unless_empty(kinds, 0x1),
        pub adding: Vec<Enchantment> as unless_empty(kinds, 0x2),
        pub cooldowns: Vec<Enchantment> as unless_empty(kinds, 0x8),
        /// The penalty for dying.
        pub vitae: Option<Enchantment> as when(kinds, 0x4),
    }

    /// Identifies an enchantment: the same spell can lie on a player several times.
    #[derive(Copy, Eq, PartialOrd, Ord, Hash)]
    pub struct LayeredSpell {
        pub spell: u16,
        pub layer: u16,
    }

    #[derive(Copy)]
    pub struct Enchantment {
        pub spell: LayeredSpell,
        /// Within a category only the highest power counts.
        pub category: u16,
        let has_set = value(u16::from(spell_set.is_some()));
        pub power: u32,
        pub started: f64,
        pub duration: f64,
        pub caster: LiveId,
        pub decay: [f32; 2],
        pub decayed: f64,
        pub kind: EnchantmentKind,
        /// The number of the attribute, vital or skill.
        pub key: u32,
        pub amount: f32,
        pub spell_set: Option<u32> as only_if(has_set != 0),
    }

    pub struct Settings {
        // These bits announce the eight bars, the filters and the second word of options.
        let present = flags(0x460);
        pub options: u32,
        pub shortcuts: Vec<[u32; 3]> as unless_empty(present, 0x1),
        pub spell_bars: [Vec<u32>; 8],
        pub components: Table<u32> as unless_empty(present, 0x8),
        pub spell_filters: u32,
        pub options2: u32,
        pub tail: SettingsTail as settings_tail(present),
    }

    pub struct WornItem {
        pub item: LiveId,
        pub worn_at: u32,
        pub covers: u32,
    }
}

flag_words! {
    pub struct EnchantmentKind: u32 {
        const ATTRIBUTE = 0x1;
        const VITAL = 0x2;
        const SKILL = 0x10;
        /// It changes every attribute, vital or skill, whatever its key.
        const EVERY_KEY = 0x2000;
        const MULTIPLIES = 0x4000;
        const ADDS = 0x8000;
        const VITAE = 0x80_0000;
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum SettingsTail {
    Belongings {
        carried: Vec<(LiveId, u32)>,
        worn: Vec<WornItem>,
    },
    /// The layout of the game's own windows comes first and has no length, so the belongings cannot be found.
    Unread(Vec<u8>),
}

impl Default for SettingsTail {
    fn default() -> Self {
        Self::Belongings { carried: Vec::new(), worn: Vec::new() }
    }
}

fn settings_tail(codec: &mut Codec, tail: &mut SettingsTail, present: Flags) -> Result {
    let is_unread = matches!(tail, SettingsTail::Unread(_));
    if bit(codec, present, 0x200, is_unread) && !is_unread {
        *tail = SettingsTail::Unread(Vec::new());
    }
    match tail {
        SettingsTail::Belongings { carried, worn } => carried.layout(codec).and_then(|()| worn.layout(codec)),
        SettingsTail::Unread(bytes) => rest(codec, bytes),
    }
}

impl DatIteration {
    pub const fn portal(total: i32) -> Self {
        Self { subset: 0, data_set: 1, total }
    }

    pub const fn cell(total: i32) -> Self {
        Self { subset: 1, data_set: 2, total }
    }

    pub const fn language(total: i32) -> Self {
        Self { subset: 1, data_set: 3, total }
    }

    pub const fn high_resolution(total: i32) -> Self {
        Self { subset: 0x6946_6948, data_set: 1, total }
    }
}

/// The total, then the iterations that the file has, as one run from the first. Servers compare only the total.
fn then_whole_run(codec: &mut Codec, total: &mut i32) -> Result {
    total.layout(codec)?;
    only_if(codec, &mut Some((total.wrapping_neg(), 1_i32)), *total != 0)
}
