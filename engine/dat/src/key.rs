//! Records carry no type tag: the type follows from the file and the id.

use crate::codec::{Codec, Decoder, Encoder, Layout};
use crate::{Damage, FileKind, records::*};
use landfall_space::*;

/// The record that lists a file's patches. It has this id in every file.
pub(crate) const ITERATION_ID: u32 = 0xFFFF_0001;

/// Names the terrain of a landblock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LandBlockKey(pub BlockId);

/// Names the objects and buildings of a landblock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LandBlockInfoKey(pub BlockId);

/// Names the one [`Region`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegionKey;

impl From<LandBlockKey> for u32 {
    fn from(key: LandBlockKey) -> u32 {
        CellId::interior(key.0, 0xFFFF).0
    }
}

impl From<LandBlockInfoKey> for u32 {
    fn from(key: LandBlockInfoKey) -> u32 {
        CellId::interior(key.0, 0xFFFE).0
    }
}

impl From<RegionKey> for u32 {
    fn from(_: RegionKey) -> u32 {
        0x1300_0000
    }
}

/// An id that knows what type of record it names.
pub trait Key: Copy + Into<u32> {
    type Record: Layout + Clone;
    const KIND: RecordKind;

    /// Parses a record, which must use every one of its bytes.
    fn parse(bytes: &[u8]) -> Result<Self::Record, Damage> {
        parse(Self::KIND, bytes)
    }

    /// The bytes of `record` when it is stored under this id.
    fn encode(self, record: &Self::Record) -> Result<Vec<u8>, Damage> {
        encode(Self::KIND, self.into(), record)
    }
}

fn parse<R: Layout>(kind: RecordKind, bytes: &[u8]) -> Result<R, Damage> {
    let mut decoder = Decoder::new(bytes);
    kind.layout_id(&mut decoder)?;
    let record = decoder.value(R::default())?;
    if decoder.remaining() == 0 { Ok(record) } else { Err(Damage::TrailingBytes(decoder.remaining())) }
}

fn encode<R: Layout + Clone>(kind: RecordKind, id: u32, record: &R) -> Result<Vec<u8>, Damage> {
    let mut encoder = Encoder::new(id);
    kind.layout_id(&mut encoder)?;
    encoder.value(record.clone())?;
    Ok(encoder.bytes)
}

macro_rules! kinds {
    ($($record:ident by $key:ty,)*) => {
        /// The types of record that this crate knows.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum RecordKind { $($record,)* }

        /// A record of any known type, for tools that go through a whole file.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum AnyRecord { $($record(Box<$record>),)* }

        impl RecordKind {
            pub const ALL: &[Self] = &[$(Self::$record,)*];

            /// Parses a record of this type, which must use every one of its bytes.
            pub fn parse(self, bytes: &[u8]) -> Result<AnyRecord, Damage> {
                match self { $(Self::$record => parse(self, bytes).map(Box::new).map(AnyRecord::$record),)* }
            }
        }

        impl AnyRecord {
            /// The bytes of the record when it is stored under `id`.
            pub fn encode(&self, id: u32) -> Result<Vec<u8>, Damage> {
                match self { $(Self::$record(record) => encode(RecordKind::$record, id, &**record),)* }
            }
        }

        $(impl Key for $key {
            type Record = $record;
            const KIND: RecordKind = RecordKind::$record;
        })*
    };
}

kinds! {
    LandBlock by LandBlockKey,
    LandBlockInfo by LandBlockInfoKey,
    EnvCell by CellId,
    GfxObj by GfxObjId,
    Setup by SetupId,
    Animation by AnimationId,
    Palette by PaletteId,
    SurfaceTexture by SurfaceTextureId,
    RenderSurface by RenderSurfaceId,
    Surface by SurfaceId,
    MotionTable by MotionTableId,
    Wave by WaveId,
    Environment by EnvironmentId,
    PaletteSet by PaletteSetId,
    DegradeInfo by DegradeId,
    Scene by SceneId,
    Region by RegionKey,
    SoundTable by SoundTableId,
    ParticleEmitterInfo by EmitterId,
    PhysicsScript by ScriptId,
    PhysicsScriptTable by ScriptTableId,
}

impl RecordKind {
    /// The type of the record `id` in `file`, if it is one that this crate knows.
    pub fn of(file: FileKind, id: u32) -> Option<Self> {
        Some(match (file, id >> 16, id & 0xFFFF) {
            _ if id == ITERATION_ID => return None,
            (FileKind::Cell, _, 0xFFFF) => Self::LandBlock,
            (FileKind::Cell, _, 0xFFFE) => Self::LandBlockInfo,
            (FileKind::Cell, _, 0x100..) => Self::EnvCell,
            (FileKind::Cell, ..) => return None,
            (_, 0x0100, _) => Self::GfxObj,
            (_, 0x0200, _) => Self::Setup,
            (_, 0x0300, _) => Self::Animation,
            (_, 0x0400, _) => Self::Palette,
            (_, 0x0500..=0x05FF, _) => Self::SurfaceTexture,
            (_, 0x0600..=0x07FF, _) => Self::RenderSurface,
            (_, 0x0800, _) => Self::Surface,
            (_, 0x0900, _) => Self::MotionTable,
            (_, 0x0A00, _) => Self::Wave,
            (_, 0x0D00, _) => Self::Environment,
            (_, 0x0F00, _) => Self::PaletteSet,
            (_, 0x1100, _) => Self::DegradeInfo,
            (_, 0x1200, _) => Self::Scene,
            (_, 0x1300, _) => Self::Region,
            (_, 0x2000, _) => Self::SoundTable,
            (_, 0x3200, _) => Self::ParticleEmitterInfo,
            (_, 0x3300, _) => Self::PhysicsScript,
            (_, 0x3400, _) => Self::PhysicsScriptTable,
            _ => return None,
        })
    }

    /// The file that holds records of this type. Images may be in the high-resolution file instead.
    pub fn file(self) -> FileKind {
        match self {
            Self::LandBlock | Self::LandBlockInfo | Self::EnvCell => FileKind::Cell,
            _ => FileKind::Portal,
        }
    }

    /// Every type of record but a surface starts with its own id.
    fn layout_id(self, codec: &mut impl Codec) -> Result<(), Damage> {
        if self == Self::Surface { Ok(()) } else { codec.own_id() }
    }
}
