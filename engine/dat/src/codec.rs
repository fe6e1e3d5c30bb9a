//! One description of a layout serves both to read it and to write it.
//!
//! A [`Layout`] hands each of its fields to a [`Codec`] in stored order. Reading fills the field from the bytes, and
//! writing appends it to them, so the two directions cannot drift apart. A count or flag that follows from other
//! fields is computed before it is handed over: writing stores that value, and reading replaces it with the stored one.

use crate::{Damage, RECORD_BYTES_MAX};
use glam::{Quat, Vec2, Vec3};
use landfall_space::{terrain::TerrainWord, *};

pub type Result<T = ()> = std::result::Result<T, Damage>;

/// A parsed record may take this many times its stored size. Runs of empty tree leaves come nearest, at about 14.
const EXPANSION_MAX: usize = 32;
/// A few kilobytes of zlib can unpack to the largest record, so the multiple alone does not bound memory well.
const PARSED_BYTES_MAX: usize = 2 * RECORD_BYTES_MAX;

pub trait Layout: Default {
    fn layout(&mut self, codec: &mut impl Codec) -> Result;

    /// Plain numbers replace this with a bulk copy.
    fn layout_slice(items: &mut [Self], codec: &mut impl Codec) -> Result {
        items.iter_mut().try_for_each(|item| item.layout(codec))
    }
}

pub trait Codec: Sized {
    const READING: bool;

    /// Moves over the next `len` bytes: those to read, or fresh zeros to fill in.
    fn bytes(&mut self, len: usize) -> Result<Bytes<'_>>;

    /// The offset from the start of the record.
    fn position(&self) -> usize;

    /// Fails unless the record is allowed to allocate `count` more values of `T`.
    fn reserve<T>(&mut self, count: usize) -> Result;

    /// The record's own id. Reading does not check it, because editors copy records to new ids unchanged.
    fn own_id(&mut self) -> Result;

    fn field(&mut self, field: &mut impl Layout) -> Result {
        field.layout(self)
    }

    /// A value that is stored but not kept in a field.
    fn value<T: Layout>(&mut self, mut value: T) -> Result<T> {
        value.layout(self).map(|()| value)
    }

    /// A count, stored as an `N`.
    fn count<N: Layout + TryFrom<usize> + Into<u32>>(&mut self, len: usize) -> Result<usize> {
        let count = N::try_from(len).map_err(|_| Damage::Count(len))?;
        Ok(self.value(count)?.into() as usize)
    }

    /// Items whose count is stored elsewhere.
    fn items<T: Layout>(&mut self, items: &mut Vec<T>, count: usize) -> Result {
        self.size(items, count)?;
        T::layout_slice(items, self)
    }

    /// Gives `items` the length `count` when reading, and checks that it has that length when writing.
    fn size<T: Default>(&mut self, items: &mut Vec<T>, count: usize) -> Result {
        if Self::READING {
            self.reserve::<T>(count)?;
            *items = std::iter::repeat_with(T::default).take(count).collect();
        }
        if items.len() == count {
            Ok(())
        } else {
            Err(Damage::Invalid("two lists that share a count differ in length"))
        }
    }

    /// A field that is stored only when `is_present`.
    fn optional<T: Layout>(&mut self, field: &mut Option<T>, is_present: bool) -> Result {
        if is_present { field.get_or_insert_default().layout(self) } else { Ok(()) }
    }

    /// Padding up to a multiple of four bytes.
    fn align(&mut self) -> Result {
        self.bytes(self.position().wrapping_neg() % 4).map(drop)
    }
}

pub enum Bytes<'a> {
    Read(&'a [u8]),
    Write(&'a mut [u8]),
}

pub struct Decoder<'a> {
    bytes: &'a [u8],
    position: usize,
    /// What the record may still allocate, in bytes.
    bytes_allowed: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, bytes_allowed: bytes.len().saturating_mul(EXPANSION_MAX).min(PARSED_BYTES_MAX) }
    }

    pub fn remaining(&self) -> usize {
        self.bytes.len() - self.position
    }
}

impl Codec for Decoder<'_> {
    const READING: bool = true;

    #[inline]
    fn bytes(&mut self, len: usize) -> Result<Bytes<'_>> {
        let bytes = self.bytes[self.position..].get(..len).ok_or(Damage::EndsEarly)?;
        self.position += len;
        Ok(Bytes::Read(bytes))
    }

    fn position(&self) -> usize {
        self.position
    }

    fn reserve<T>(&mut self, count: usize) -> Result {
        let left = self.bytes_allowed.checked_sub(count.saturating_mul(size_of::<T>()));
        self.bytes_allowed = left.filter(|_| count <= self.remaining()).ok_or(Damage::Count(count))?;
        Ok(())
    }

    fn own_id(&mut self) -> Result {
        self.value(0_u32).map(drop)
    }
}

pub struct Encoder {
    id: u32,
    pub bytes: Vec<u8>,
}

impl Encoder {
    pub fn new(id: u32) -> Self {
        Self { id, bytes: Vec::new() }
    }
}

impl Codec for Encoder {
    const READING: bool = false;

    #[inline]
    fn bytes(&mut self, len: usize) -> Result<Bytes<'_>> {
        let start = self.bytes.len();
        self.bytes.resize(start + len, 0);
        Ok(Bytes::Write(&mut self.bytes[start..]))
    }

    fn position(&self) -> usize {
        self.bytes.len()
    }

    fn reserve<T>(&mut self, _: usize) -> Result {
        Ok(())
    }

    fn own_id(&mut self) -> Result {
        self.value(self.id).map(drop)
    }
}

/// Reads or writes the listed fields in turn.
macro_rules! fields {
    ($codec:ident: $($field:expr),+ $(,)?) => {{ $($codec.field(&mut $field)?;)+ }};
}

/// Declares structs that are stored as their fields, in order.
macro_rules! plain {
    ($($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl $crate::codec::Layout for $name {
            fn layout(&mut self, codec: &mut impl $crate::codec::Codec) -> $crate::codec::Result {
                fields!(codec: $(self.$field),*);
                Ok(())
            }
        }
    )*};
}

/// Declares flag words. Bits without a name are kept as they are.
macro_rules! flags {
    ($($(#[$meta:meta])* pub struct $name:ident: $bits:ty { $($body:tt)* })*) => {$(
        bitflags::bitflags! {
            $(#[$meta])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $name: $bits { $($body)* const _ = !0; }
        }

        impl $crate::codec::Layout for $name {
            fn layout(&mut self, codec: &mut impl $crate::codec::Codec) -> $crate::codec::Result {
                codec.value(self.bits()).map(|bits| *self = Self::from_bits_retain(bits))
            }
        }
    )*};
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Layout for $type {
            #[inline]
            fn layout(&mut self, codec: &mut impl Codec) -> Result {
                Self::layout_slice(std::slice::from_mut(self), codec)
            }

            #[inline]
            fn layout_slice(items: &mut [Self], codec: &mut impl Codec) -> Result {
                match codec.bytes(size_of_val(items))? {
                    Bytes::Read(bytes) => {
                        items.iter_mut().zip(bytes.as_chunks().0).for_each(|(to, from)| *to = Self::from_le_bytes(*from));
                    }
                    Bytes::Write(bytes) => {
                        bytes.as_chunks_mut().0.iter_mut().zip(items).for_each(|(to, from)| *to = from.to_le_bytes());
                    }
                }
                Ok(())
            }
        }
    )*};
}

numbers!(u8, u16, u32, i16, i32, f32, f64);

/// Lays out types from other crates as the listed fields.
macro_rules! foreign {
    ($($($type:ty),+ => $fields:tt;)*) => {$($(foreign!(@one $type $fields);)+)*};
    (@one $type:ty [$($field:tt),+]) => {
        impl Layout for $type {
            #[inline]
            fn layout(&mut self, codec: &mut impl Codec) -> Result {
                fields!(codec: $(self.$field),+);
                Ok(())
            }
        }
    };
}

foreign! {
    Vec2 => [x, y];
    Vec3 => [x, y, z];
    Plane => [normal, d];
    Sphere => [center, radius];
    TerrainWord, CellId, GfxObjId, SetupId, ModelId, AnimationId, PaletteId, SurfaceTextureId, RenderSurfaceId => [0];
    SurfaceId, WaveId, DegradeId, SceneId, SoundTableId, EmitterId, ScriptId, ScriptTableId => [0];
    MotionTableId, MotionCommand, MotionKey => [0];
}

/// The rotation is stored with w first.
impl Layout for Isometry {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        let [mut x, mut y, mut z, mut w] = self.stored_rotation().to_array();
        fields!(codec: self.origin, w, x, y, z);
        *self = Isometry::new(self.origin, Quat::from_xyzw(x, y, z, w));
        Ok(())
    }
}

/// Four bytes, of which anything but zero is true.
impl Layout for bool {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        codec.value(u32::from(*self)).map(|word| *self = word != 0)
    }
}

/// A `u32` count, then the items.
impl<T: Layout> Layout for Vec<T> {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        let count = codec.count::<u32>(self.len())?;
        codec.items(self, count)
    }
}

impl<A: Layout, B: Layout> Layout for (A, B) {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        fields!(codec: self.0, self.1);
        Ok(())
    }
}

/// A `u16` length, with `0xFFFF` announcing a `u32` one, then Windows-1252 text and padding.
impl Layout for String {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        let (bytes, _, is_lossy) = encoding_rs::WINDOWS_1252.encode(self);
        if is_lossy {
            return Err(Damage::Invalid("a name has a character that Windows-1252 lacks"));
        }
        let mut bytes = bytes.into_owned();
        let len = match codec.count::<u16>(bytes.len().min(0xFFFF))? {
            0xFFFF => codec.count::<u32>(bytes.len())?,
            short => short,
        };
        codec.items(&mut bytes, len)?;
        *self = encoding_rs::WINDOWS_1252.decode_without_bom_handling(&bytes).0.into_owned();
        codec.align()
    }
}

/// A count in one, two or four bytes; the top bits of the first say which.
#[derive(Default)]
pub struct Compact(u32);

impl TryFrom<usize> for Compact {
    type Error = ();

    fn try_from(value: usize) -> std::result::Result<Self, ()> {
        if value < 1 << 30 { Ok(Self(value as u32)) } else { Err(()) }
    }
}

impl From<Compact> for u32 {
    fn from(value: Compact) -> u32 {
        value.0
    }
}

impl Layout for Compact {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        let [highest, high, low, lowest] = self.0.to_be_bytes();
        let first = codec.value(match self.0 {
            ..0x80 => lowest,
            0x80..0x4000 => 0x80 | low,
            _ => 0xC0 | highest,
        })?;
        let top = u32::from(first & 0x3F);
        self.0 = match first {
            ..0x80 => first.into(),
            0x80..0xC0 => top << 8 | u32::from(codec.value(lowest)?),
            // The long form is big-endian for two bytes and then little-endian.
            _ => top << 24 | u32::from(codec.value(high)?) << 16 | u32::from(codec.value(self.0 as u16)?),
        };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn both_ways<T: Layout>(mut value: T, bytes: &[u8]) -> T {
        let (mut encoder, mut decoder) = (Encoder::new(0), Decoder::new(bytes));
        value.layout(&mut encoder).unwrap();
        assert_eq!(encoder.bytes, bytes);
        let read = decoder.value(T::default()).unwrap();
        assert_eq!(decoder.remaining(), 0);
        read
    }

    #[test]
    fn compact_counts_change_length_at_their_bounds() {
        let cases: [(u32, &[u8]); 5] = [
            (0x7F, &[0x7F]),
            (0x80, &[0x80, 0x80]),
            (0x3FFF, &[0xBF, 0xFF]),
            (0x4000, &[0xC0, 0, 0, 0x40]),
            (0x1234_5678, &[0xD2, 0x34, 0x78, 0x56]),
        ];
        for (value, bytes) in cases {
            assert_eq!(both_ways(Compact(value), bytes).0, value);
        }
    }

    #[test]
    fn strings_are_padded_windows_1252() {
        assert_eq!(both_ways("P.Y.".to_owned(), b"\x04\0P.Y.\0\0"), "P.Y.");
        assert_eq!(both_ways("\u{20ac}\u{e9}".to_owned(), b"\x02\0\x80\xE9"), "\u{20ac}\u{e9}");
        let long = "x".repeat(0x1_0002);
        assert_eq!(both_ways(long.clone(), &[b"\xFF\xFF\x02\0\x01\0", long.as_bytes()].concat()), long);
    }
}
