//! Random records of every type, made by reading each layout from random bytes, to test the writer and the reader.

use crate::codec::{Bytes, Codec, Layout, Result};
use crate::{Damage, Key, LandBlockInfoKey, LandBlockKey, RegionKey};
use landfall_space::*;
use std::fmt::Debug;

const TAGS: [&[u8; 4]; 8] = [b"LEAF", b"PORT", b"BPnn", b"BpIN", b"BPnN", b"BpIn", b"BPOL", b"BPFL"];

struct RandomSource {
    random: fastrand::Rng,
    bytes: Vec<u8>,
}

impl Codec for RandomSource {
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

    fn reserve<T>(&mut self, count: usize) -> Result {
        if count < 32 { Ok(()) } else { Err(Damage::Count(count)) }
    }

    fn own_id(&mut self) -> Result {
        Ok(())
    }

    fn count<N: Layout + TryFrom<usize> + Into<u32>>(&mut self, _: usize) -> Result<usize> {
        Ok(self.random.usize(..4))
    }
}

fn assert_round_trip<K: Key<Record: Debug + PartialEq>>(key: K) {
    let mut source = RandomSource { random: fastrand::Rng::with_seed(key.into().into()), bytes: Vec::new() };
    for record in std::iter::repeat_with(|| source.value(K::Record::default())).flatten().take(200) {
        let bytes = key.encode(&record).unwrap();
        assert_eq!(K::parse(&bytes).as_ref(), Ok(&record));
        assert!(K::parse(&bytes[..bytes.len() - 1]).is_err());
        assert_eq!(K::parse(&[&bytes[..], &[0]].concat()), Err(Damage::TrailingBytes(1)));
    }
}

#[test]
fn what_is_written_reads_back_and_only_at_its_exact_length() {
    assert_round_trip(LandBlockKey(BlockId::default()));
    assert_round_trip(LandBlockInfoKey(BlockId::default()));
    assert_round_trip(CellId(0x100));
    assert_round_trip(RegionKey);
    assert_round_trip(GfxObjId(1));
    assert_round_trip(SetupId(2));
    assert_round_trip(AnimationId(3));
    assert_round_trip(PaletteId(4));
    assert_round_trip(SurfaceTextureId(5));
    assert_round_trip(RenderSurfaceId(6));
    assert_round_trip(SurfaceId(7));
    assert_round_trip(WaveId(8));
    assert_round_trip(EnvironmentId(9));
    assert_round_trip(PaletteSetId(10));
    assert_round_trip(DegradeId(11));
    assert_round_trip(SceneId(12));
    assert_round_trip(SoundTableId(13));
    assert_round_trip(EmitterId(14));
    assert_round_trip(ScriptId(15));
    assert_round_trip(ScriptTableId(16));
    assert_round_trip(MotionTableId(17));
}
