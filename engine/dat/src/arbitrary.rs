//! Random records of every type, made by reading each layout from dice, to test the writer against the reader.

use crate::codec::{Bytes, Codec, Layout, Result};
use crate::{Damage, Key, LandBlockInfoKey, LandBlockKey, RegionKey};
use landfall_space::*;
use std::fmt::Debug;

const TAGS: [&[u8; 4]; 8] = [b"LEAF", b"PORT", b"BPnn", b"BpIN", b"BPnN", b"BpIn", b"BPOL", b"BPFL"];

struct Dice {
    random: fastrand::Rng,
    bytes: Vec<u8>,
}

impl Codec for Dice {
    const READING: bool = true;

    /// Mostly the small numbers that formats, flags and hook types need, and never a float that is not a number.
    fn bytes(&mut self, len: usize) -> Result<Bytes<'_>> {
        self.bytes.clear();
        while self.bytes.len() < len {
            let word = match self.random.u8(..8) {
                0..3 => self.random.u32(..3),
                3..5 => self.random.u32(..27),
                5 => self.random.u32(..) & 0xBFFF_FFFF,
                _ => u32::from_be_bytes(*TAGS[self.random.usize(..TAGS.len())]),
            };
            self.bytes.extend(word.to_le_bytes());
        }
        Ok(Bytes::Read(&self.bytes[..len]))
    }

    fn position(&self) -> usize {
        0
    }

    fn claim<T>(&mut self, count: usize) -> Result {
        if count < 32 { Ok(()) } else { Err(Damage::Count(count)) }
    }

    fn own_id(&mut self) -> Result {
        Ok(())
    }

    fn count<N: Layout + TryFrom<usize> + Into<u32>>(&mut self, _: usize) -> Result<usize> {
        Ok(self.random.usize(..4))
    }
}

fn survives<K: Key<Record: Debug + PartialEq>>(key: K) {
    let mut dice = Dice { random: fastrand::Rng::with_seed(key.into().into()), bytes: Vec::new() };
    for record in std::iter::repeat_with(|| dice.value(K::Record::default())).flatten().take(200) {
        let bytes = key.encode(&record).unwrap();
        assert_eq!(K::parse(&bytes).as_ref(), Ok(&record));
        assert!(K::parse(&bytes[..bytes.len() - 1]).is_err());
        assert_eq!(K::parse(&[&bytes[..], &[0]].concat()), Err(Damage::TrailingBytes(1)));
    }
}

#[test]
fn what_is_written_reads_back_and_only_at_its_exact_length() {
    survives(LandBlockKey(BlockId::default()));
    survives(LandBlockInfoKey(BlockId::default()));
    survives(CellId(0x100));
    survives(RegionKey);
    survives(GfxObjId(1));
    survives(SetupId(2));
    survives(AnimationId(3));
    survives(PaletteId(4));
    survives(SurfaceTextureId(5));
    survives(RenderSurfaceId(6));
    survives(SurfaceId(7));
    survives(WaveId(8));
    survives(EnvironmentId(9));
    survives(PaletteSetId(10));
    survives(DegradeId(11));
    survives(SceneId(12));
    survives(SoundTableId(13));
    survives(EmitterId(14));
    survives(ScriptId(15));
    survives(ScriptTableId(16));
}
