//! A run's frames as bytes, for another process or another build, and the minima over several such runs.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | `FRAMEREC` |
//! | 4 | [`FORMAT_VERSION`], little-endian |
//! | 4 + n, for each frame | n, little-endian, and a [`FrameRecord`] in postcard's encoding |
//! | 4 | Zero |
//! | The rest | The [`Ending`] as JSON, so that a game can add fields to it |

use crate::{
    error::{Error, Result},
    frame::FrameRecord,
    names::Names,
    schema::{Schema, Terms},
    timings::{Timings, TimingsBuilder},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    mem,
};

const MAGIC: [u8; 8] = *b"FRAMEREC";

/// Rises with any change to the encoding of a frame or to the way in which a [replay](crate::replay) is driven. A build
/// refuses records of any other version, which it would misread.
pub const FORMAT_VERSION: u32 = 4;

/// What follows the last frame.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ending<T> {
    pub schema: Schema,
    pub names: Names,
    /// What the game has to say of the whole run.
    pub outcome: T,
}

pub struct RecordWriter<W: Write> {
    output: BufWriter<W>,
    encoded: Vec<u8>,
    bytes_written: u64,
}

impl<W: Write> RecordWriter<W> {
    pub(crate) fn new(output: W) -> Result<Self> {
        let mut writer = Self { output: BufWriter::new(output), encoded: Vec::new(), bytes_written: 0 };
        let header = [&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat();
        writer.output.write_all(&header).map_err(Error::Storage)?;
        Ok(writer)
    }

    pub fn write(&mut self, frame: &FrameRecord) -> Result<()> {
        self.encoded.clear();
        self.encoded = postcard::to_extend(frame, mem::take(&mut self.encoded)).expect("a record is plain data");
        let length = (self.encoded.len() as u32).to_le_bytes();
        self.bytes_written += (length.len() + self.encoded.len()) as u64;
        self.output.write_all(&length).and_then(|()| self.output.write_all(&self.encoded)).map_err(Error::Storage)
    }

    /// The size of the frames so far.
    pub fn bytes_written(&self) -> u64 {
        self.bytes_written
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        self.output.flush().map_err(Error::Storage)
    }

    pub(crate) fn end<T: Serialize>(mut self, ending: &Ending<T>) -> Result<W> {
        self.output.write_all(&0_u32.to_le_bytes()).map_err(Error::Storage)?;
        serde_json::to_writer(&mut self.output, ending).map_err(|error| Error::Storage(error.into()))?;
        self.output.into_inner().map_err(|error| Error::Storage(error.into_error()))
    }
}

impl RecordWriter<File> {
    /// Writes to a file without a name, which the system removes however this process ends.
    pub fn temporary() -> Result<Self> {
        Self::new(temporary_file()?)
    }

    pub fn finish<T: Serialize>(self, ending: Ending<T>) -> Result<RecordFile<T>> {
        Ok(RecordFile { file: self.end(&ending)?, ending, replays: 1 })
    }
}

pub(crate) fn temporary_file() -> Result<File> {
    tempfile::tempfile().map_err(Error::Storage)
}

pub(crate) struct RecordReader<R> {
    input: BufReader<R>,
    encoded: Vec<u8>,
}

impl<R: Read> RecordReader<R> {
    pub fn new(input: R) -> Result<Self> {
        let (mut reader, mut magic) = (Self { input: BufReader::new(input), encoded: Vec::new() }, [0; MAGIC.len()]);
        if reader.input.read_exact(&mut magic).is_err() || magic != MAGIC {
            return Err(Error::NoRecords { expected: FORMAT_VERSION });
        }
        match reader.number()? {
            FORMAT_VERSION => Ok(reader),
            found => Err(Error::Version { found, expected: FORMAT_VERSION }),
        }
    }

    /// `None` where the frames end. After that, only [`ending`](Self::ending) may be read.
    pub fn frame(&mut self) -> Result<Option<FrameRecord>> {
        let length = self.number()?;
        if length == 0 {
            return Ok(None);
        }
        self.encoded.clear();
        self.input.by_ref().take(length.into()).read_to_end(&mut self.encoded).map_err(Error::Unreadable)?;
        postcard::from_bytes(&self.encoded).map(Some).map_err(|error| Error::Unreadable(io::Error::other(error)))
    }

    pub fn ending<T: DeserializeOwned>(self) -> Result<Ending<T>> {
        serde_json::from_reader(self.input).map_err(|error| Error::Unreadable(error.into()))
    }

    fn number(&mut self) -> Result<u32> {
        let mut bytes = [0; 4];
        self.input.read_exact(&mut bytes).map_err(Error::Unreadable)?;
        Ok(u32::from_le_bytes(bytes))
    }
}

/// The frames of one run, or the minima of several replays of it. They stay on disk, since a long run has millions of
/// steps.
pub struct RecordFile<T> {
    file: File,
    pub ending: Ending<T>,
    replays: u32,
}

fn read_from_start(mut file: &File) -> Result<RecordReader<&File>> {
    file.rewind().map_err(Error::Unreadable)?;
    RecordReader::new(file)
}

impl<T: Serialize + DeserializeOwned> RecordFile<T> {
    pub(crate) fn open(file: File) -> Result<Self> {
        let mut reader = read_from_start(&file)?;
        while reader.frame()?.is_some() {}
        Ok(Self { ending: reader.ending()?, file, replays: 1 })
    }

    /// Keeps the lesser of each time, and this one's outcome. It fails if the other did different work.
    pub fn keep_minima(&mut self, other: &Self) -> Result<()> {
        let (mut our_frames, mut their_frames) = (read_from_start(&self.file)?, read_from_start(&other.file)?);
        let mut minima = RecordWriter::temporary()?;
        for frame in 0.. {
            match (our_frames.frame()?, their_frames.frame()?) {
                (None, None) => break,
                (Some(mut ours), Some(theirs)) if ours.did_the_same_work(&theirs) => {
                    ours.keep_minima(&theirs);
                    minima.write(&ours)?;
                }
                _ => return Err(Error::DifferentWork { frame }),
            }
        }
        self.ending.names.extend(&other.ending.names);
        self.file = minima.end(&self.ending)?;
        self.replays += other.replays;
        Ok(())
    }

    pub fn timings(&self, terms: Terms) -> Result<Timings> {
        let (mut frames, mut builder) = (read_from_start(&self.file)?, TimingsBuilder::new(self.ending.schema.clone()));
        while let Some(frame) = frames.frame()? {
            builder.add(&frame);
        }
        Ok(builder.finish(self.ending.names.clone(), terms, self.replays))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{frame::frame_of_steps, schema::TEST_TERMS};

    fn run(frames: &[&[u64]]) -> RecordFile<String> {
        let (mut writer, mut names) = (RecordWriter::temporary().unwrap(), Names::default());
        frames.iter().for_each(|steps| writer.write(&frame_of_steps(steps, &mut names)).unwrap());
        let written = writer.finish(Ending { schema: Schema::default(), names, outcome: "won".to_owned() }).unwrap();
        RecordFile::open(written.file).unwrap()
    }

    #[test]
    fn replays_are_read_back_as_their_minima() {
        let mut minima = run(&[&[10, 900], &[]]);
        minima.keep_minima(&run(&[&[700, 20], &[]])).unwrap();
        let timings = minima.timings(TEST_TERMS).unwrap();
        assert_eq!((timings.replays, timings.frames, timings.frame_us.max), (2, 2, 720.0));
        assert_eq!((timings.ops[0].name.as_str(), timings.ops[0].total_us), ("publish", 30.0));
        assert_eq!(minima.ending.outcome, "won");
    }

    #[test]
    fn replays_with_other_steps_or_more_frames_have_no_minima() {
        for other in [run(&[&[1], &[1, 1]]), run(&[&[1]])] {
            assert!(matches!(run(&[&[1], &[1]]).keep_minima(&other), Err(Error::DifferentWork { frame: 1 })));
        }
        assert!(matches!(run(&[&[1]]).keep_minima(&run(&[&[1], &[]])), Err(Error::DifferentWork { frame: 1 })));
    }

    #[test]
    fn another_version_and_other_output_are_refused_with_the_cause() {
        let refusal = |bytes: &[u8]| RecordReader::new(bytes).err().unwrap().to_string();
        assert!(refusal(b"FRAMEREC\x63\0\0\0").starts_with("its frame records are of version 99, and this build"));
        assert!(refusal(b"tour: 900 frames").contains("older build") && refusal(b"").contains("older build"));
    }

    /// Builds read each other's records. If this fails, raise `FORMAT_VERSION` and then change the hash.
    #[test]
    fn the_encoding_is_that_of_its_version() {
        let mut frame = frame_of_steps(&[3, 500], &mut Names::default());
        (frame.lane_us, frame.counters) = (vec![1.5], vec![300]);
        let hash = xxhash_rust::xxh3::xxh3_64(&postcard::to_stdvec(&frame).unwrap());
        assert_eq!((FORMAT_VERSION, hash), (4, 0x6455_636A_1A5B_0E59));
    }
}
