//! One declaration of a layout serves both to read it and to write it.
//!
//! A [`Layout`] hands each of its fields to a [`Codec`] in the order of the wire. Reading fills the field from the
//! bytes, and writing appends it to them. Most layouts are declared with [`layouts!`], where a field that is not
//! simply stored names one of the functions of this module:
//!
//! ```text
//! pub struct Example {
//!     let has = flags(0);                           a word that says which of the later fields are there
//!     pub name: String,
//!     pub scale: Option<f32> as when(has, 0x80),    writing sets the bit, and reading obeys it
//! }
//! ```

use glam::{Quat, Vec3};
use landfall_space::{CellId, Heading, LiveId, Position};
use landfall_space::{
    HoldingLocation, ModelId, MotionCommand, MotionTableId, PlacementId, ScriptTableId, SoundTableId,
};

/// Why some bytes are not a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("no message has the code {0:#06X}")]
    Unknown(u32),
    #[error("the message ends early")]
    EndsEarly,
}

pub type Result<T = ()> = std::result::Result<T, DecodeError>;

pub trait Layout: Default {
    fn layout(&mut self, codec: &mut Codec) -> Result;
}

pub enum Codec<'a> {
    Reading { bytes: &'a [u8], position: usize },
    Writing { bytes: Vec<u8>, alphabet: Alphabet },
}

/// Which characters may be written. Any other becomes a question mark.
#[derive(Clone, Copy)]
pub enum Alphabet {
    /// For text to a server, which misreads the rest of a message after any other character.
    Ascii,
    Windows1252,
}

impl<'a> Codec<'a> {
    pub fn reading(bytes: &'a [u8]) -> Self {
        Self::Reading { bytes, position: 0 }
    }

    /// The bytes that `write` lays out.
    pub fn written(alphabet: Alphabet, write: impl FnOnce(&mut Self) -> Result) -> Vec<u8> {
        let mut codec = Self::Writing { bytes: Vec::new(), alphabet };
        match (write(&mut codec), codec) {
            (Ok(()), Self::Writing { bytes, .. }) => bytes,
            _ => unreachable!("only reading can fail"),
        }
    }

    pub fn position(&self) -> usize {
        match self {
            Self::Reading { position, .. } => *position,
            Self::Writing { bytes, .. } => bytes.len(),
        }
    }

    /// How many bytes are left to read. `None` when writing.
    pub fn remaining(&self) -> Option<usize> {
        match self {
            Self::Reading { bytes, position } => Some(bytes.len() - position),
            Self::Writing { .. } => None,
        }
    }

    /// Writes `bytes`, or reads as many into it.
    fn exchange(&mut self, bytes: &mut [u8]) -> Result {
        match self {
            Self::Reading { bytes: source, position } => {
                bytes.copy_from_slice(source[*position..].get(..bytes.len()).ok_or(DecodeError::EndsEarly)?);
                *position += bytes.len();
            }
            Self::Writing { bytes: target, .. } => target.extend_from_slice(bytes),
        }
        Ok(())
    }
}

/// Writes `value` and returns it, or returns what is read in its place.
pub fn value<T: Layout>(codec: &mut Codec, mut value: T) -> Result<T> {
    value.layout(codec).map(|()| value)
}

/// A word whose bits say which of the later fields are there.
#[derive(Clone, Copy, Default)]
pub struct Flags {
    /// As read, or as first written.
    pub bits: u32,
    position: usize,
}

pub fn flags(codec: &mut Codec, bits: u32) -> Result<Flags> {
    let position = codec.position();
    Ok(Flags { bits: value(codec, bits)?, position })
}

/// Whether a bit is set. Writing goes back and sets it if `is_set`.
pub fn bit(codec: &mut Codec, flags: Flags, mask: u32, is_set: bool) -> bool {
    let Codec::Writing { bytes, .. } = codec else { return flags.bits & mask != 0 };
    if is_set {
        bytes[flags.position..].iter_mut().zip(mask.to_le_bytes()).for_each(|(byte, mask)| *byte |= mask);
    }
    is_set
}

/// A field that is one bit of `flags`.
pub fn flag(codec: &mut Codec, field: &mut bool, flags: Flags, mask: u32) -> Result {
    *field = bit(codec, flags, mask, *field);
    Ok(())
}

pub fn only_if<T: Layout>(codec: &mut Codec, field: &mut Option<T>, is_present: bool) -> Result {
    if is_present { field.get_or_insert_default().layout(codec) } else { Ok(()) }
}

/// A field that is there when its bit is set.
pub fn when<T: Layout>(codec: &mut Codec, field: &mut Option<T>, flags: Flags, mask: u32) -> Result {
    let is_present = bit(codec, flags, mask, field.is_some());
    only_if(codec, field, is_present)
}

/// Like [`when`], for a field whose absence means zero or empty.
pub fn unless_empty<T: Layout + PartialEq>(codec: &mut Codec, field: &mut T, flags: Flags, mask: u32) -> Result {
    if bit(codec, flags, mask, *field != T::default()) { field.layout(codec) } else { Ok(()) }
}

/// A last field, which is there if any bytes remain.
pub fn trailing<T: Layout>(codec: &mut Codec, field: &mut Option<T>) -> Result {
    let is_present = codec.remaining().map_or(field.is_some(), |remaining| remaining > 0);
    only_if(codec, field, is_present)
}

/// Padding up to a multiple of four bytes. It may be missing at the end.
pub fn padding(codec: &mut Codec) -> Result {
    let len = (codec.position().wrapping_neg() % 4).min(codec.remaining().unwrap_or(3));
    codec.exchange(&mut [0; 3][..len])
}

pub fn padded(codec: &mut Codec, field: &mut impl Layout) -> Result {
    field.layout(codec)?;
    padding(codec)
}

/// A field, and then a word that means nothing.
pub fn then_unused(codec: &mut Codec, field: &mut impl Layout) -> Result {
    field.layout(codec)?;
    value(codec, 0_u32).map(drop)
}

/// Items whose count is stored elsewhere. Writing leaves out any beyond it.
///
/// Reading grows the list item by item, so a false count costs no more memory than the bytes that are really there.
pub fn counted<T: Layout>(codec: &mut Codec, items: &mut Vec<T>, count: usize) -> Result {
    match codec.remaining() {
        None => items.iter_mut().take(count).try_for_each(|item| item.layout(codec)),
        Some(remaining) if count > remaining => Err(DecodeError::EndsEarly),
        Some(_) => (0..count).map(|_| value(codec, T::default())).collect::<Result<_>>().map(|read| *items = read),
    }
}

/// Like [`counted`], in one copy.
pub fn counted_bytes(codec: &mut Codec, bytes: &mut Vec<u8>, count: usize) -> Result {
    if codec.remaining().is_some_and(|remaining| count > remaining) {
        return Err(DecodeError::EndsEarly);
    }
    bytes.resize(count, 0);
    codec.exchange(bytes)
}

/// All the bytes that remain.
pub fn rest(codec: &mut Codec, bytes: &mut Vec<u8>) -> Result {
    counted_bytes(codec, bytes, codec.remaining().unwrap_or(bytes.len()))
}

/// An id as its offset from `base`, in two bytes if it is small and otherwise in four. Zero stays zero.
pub fn packed(codec: &mut Codec, id: &mut u32, base: u32) -> Result {
    let offset = id.saturating_sub(base);
    let first = value(codec, if offset < 0x8000 { offset as u16 } else { 0x8000 | (offset >> 16) as u16 })?;
    let offset = match first {
        ..0x8000 => first.into(),
        _ => u32::from(first & 0x3FFF) << 16 | u32::from(value(codec, offset as u16)?),
    };
    *id = if offset == 0 { 0 } else { base + offset };
    Ok(())
}

/// Reads or writes one field: plainly, or through the function that its declaration names.
macro_rules! field {
    ($codec:ident, $field:ident) => {
        $crate::codec::Layout::layout($field, $codec)?
    };
    ($codec:ident, $field:ident, $how:ident $(($($argument:expr),*))?) => {
        $how($codec, $field $($(, $argument)*)?)?
    };
}

/// Declares structs together with their layouts. A `let` row is on the wire but not in the struct.
macro_rules! layouts {
    ($($(#[$meta:meta])* pub struct $name:ident {$(
        $(let $local:tt = $read:ident($($given:expr),*);)*
        $(#[$doc:meta])* pub $field:ident: $type:ty $(as $how:ident $(($($argument:expr),*))?)?,
    )*})*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl $crate::codec::Layout for $name {
            fn layout(&mut self, codec: &mut $crate::codec::Codec) -> $crate::codec::Result {
                let Self { $($field),* } = self;
                $(
                    $(let $local = $read(codec $(, $given)*)?;)*
                    field!(codec, $field $(, $how $(($($argument),*))?)?);
                )*
                Ok(())
            }
        }
    )*};
}

/// Declares flag words that are fields. Bits without a name are kept as they are.
macro_rules! flag_words {
    ($($(#[$meta:meta])* pub struct $name:ident: $bits:ty { $($body:tt)* })*) => {$(
        bitflags::bitflags! {
            $(#[$meta])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct $name: $bits { $($body)* const _ = !0; }
        }

        impl $crate::codec::Layout for $name {
            fn layout(&mut self, codec: &mut $crate::codec::Codec) -> $crate::codec::Result {
                $crate::codec::value(codec, self.bits()).map(|bits| *self = Self::from_bits_retain(bits))
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Layout for $type {
            fn layout(&mut self, codec: &mut Codec) -> Result {
                let mut bytes = self.to_le_bytes();
                codec.exchange(&mut bytes).map(|()| *self = Self::from_le_bytes(bytes))
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, i32, i64);

macro_rules! floats {
    ($($type:ty),*) => {$(
        /// One that is not finite reads as zero, so that no message can carry a NaN into the world.
        impl Layout for $type {
            fn layout(&mut self, codec: &mut Codec) -> Result {
                let number = Self::from_bits(value(codec, self.to_bits())?);
                *self = if number.is_finite() { number } else { 0.0 };
                Ok(())
            }
        }
    )*};
}

floats!(f32, f64);

/// Lays out types from other crates as the listed fields.
macro_rules! foreign {
    ($($($type:ty),+ => $fields:tt;)*) => {$($(foreign!(@one $type $fields);)+)*};
    (@one $type:ty [$($field:tt),+]) => {
        impl Layout for $type {
            fn layout(&mut self, codec: &mut Codec) -> Result {
                $(self.$field.layout(codec)?;)+
                Ok(())
            }
        }
    };
}

foreign! {
    Vec3 => [x, y, z];
    Quat => [w, x, y, z];
    Position => [cell, local];
    CellId, LiveId, ModelId, MotionTableId, SoundTableId, ScriptTableId => [0];
    Heading, HoldingLocation, MotionCommand, PlacementId => [0];
}

/// Four bytes, of which anything but zero is true.
impl Layout for bool {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        value(codec, u32::from(*self)).map(|word| *self = word != 0)
    }
}

/// A `u32` count, then the items.
impl<T: Layout> Layout for Vec<T> {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        let count = value(codec, self.len() as u32)?;
        counted(codec, self, count as usize)
    }
}

impl<T: Layout, const N: usize> Layout for [T; N]
where
    Self: Default,
{
    fn layout(&mut self, codec: &mut Codec) -> Result {
        self.iter_mut().try_for_each(|item| item.layout(codec))
    }
}

impl<T: Layout> Layout for Box<T> {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        T::layout(self, codec)
    }
}

impl<A: Layout, B: Layout> Layout for (A, B) {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        self.0.layout(codec)?;
        self.1.layout(codec)
    }
}

/// Values by number, in the order in which they were sent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table<T>(pub Vec<(u32, T)>);

impl<T> Table<T> {
    pub fn get(&self, key: u32) -> Option<&T> {
        self.0.iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }
}

/// A `u16` count, the number of buckets in the sender's hash table, then the entries.
impl<T: Layout> Layout for Table<T> {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        let (count, _) = value(codec, (u16::try_from(self.0.len()).unwrap_or(u16::MAX), 32_u16))?;
        counted(codec, &mut self.0, count.into())
    }
}

/// A `u16` length, with `0xFFFF` announcing a `u32` one, then Windows-1252 text and padding.
impl Layout for String {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        let mut bytes = match codec {
            Codec::Reading { .. } => Vec::new(),
            Codec::Writing { alphabet, .. } => self.chars().map(|character| alphabet.byte(character)).collect(),
        };
        let len = match value(codec, bytes.len().min(0xFFFF) as u16)? {
            0xFFFF => value(codec, bytes.len() as u32)?,
            short => short.into(),
        };
        counted_bytes(codec, &mut bytes, len as usize)?;
        *self = encoding_rs::WINDOWS_1252.decode_without_bom_handling(&bytes).0.into_owned();
        padding(codec)
    }
}

impl Alphabet {
    fn byte(self, character: char) -> u8 {
        match self {
            _ if character.is_ascii() => character as u8,
            Self::Ascii => b'?',
            Self::Windows1252 => match *encoding_rs::WINDOWS_1252.encode(character.encode_utf8(&mut [0; 4])).0 {
                [byte] => byte,
                _ => b'?',
            },
        }
    }
}
