//! Samples, and the tables that choose among them.

use super::Table;
use crate::codec::{Codec, Decoder, Encoder, Layout, Result};
use landfall_space::WaveId;

plain! {
    /// Sounds by sound type.
    pub struct SoundTable {
        pub key: u32,
        pub placeholders: Vec<SoundEntry>,
        pub sounds: Table<u32, SoundChoices>,
    }

    pub struct SoundChoices {
        pub entries: Vec<SoundEntry>,
        pub unknown: u32,
    }

    #[derive(Copy)]
    pub struct SoundEntry {
        pub wave: WaveId,
        pub priority: f32,
        pub probability: f32,
        pub volume: f32,
    }

    /// The start of a Windows `WAVEFORMATEX`.
    #[derive(Copy)]
    pub struct WaveFormat {
        /// [`Self::PCM`], or `0x55` for MP3.
        pub encoding: u16,
        pub channels: u16,
        pub sample_rate: u32,
        pub bytes_per_second: u32,
        pub block_align: u16,
        /// Eight-bit samples are unsigned, and sixteen-bit ones signed.
        pub bits_per_sample: u16,
    }
}

impl WaveFormat {
    pub const PCM: u16 = 1;
}

/// A sound's samples, with no RIFF wrapper.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wave {
    /// See [`Wave::format`].
    pub header: Vec<u8>,
    pub samples: Vec<u8>,
}

impl Wave {
    pub fn new(format: WaveFormat, samples: Vec<u8>) -> Self {
        let mut header = Encoder::new(0);
        let extra_bytes = 0_u16;
        header.value((format, extra_bytes)).expect("plain numbers can always be written");
        Self { header: header.bytes, samples }
    }

    /// How the samples are encoded, unless the header is too short to say.
    pub fn format(&self) -> Option<WaveFormat> {
        Decoder::new(&self.header).value(WaveFormat::default()).ok()
    }
}

impl Layout for Wave {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        let header = codec.count::<u32>(self.header.len())?;
        let samples = codec.count::<u32>(self.samples.len())?;
        codec.items(&mut self.header, header)?;
        codec.items(&mut self.samples, samples)
    }
}
