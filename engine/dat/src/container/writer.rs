//! Writes a whole file in one pass. The same records always give the same bytes.

use super::directory::{COMPRESSED, ENTRIES_MAX, Entry, NODE_BYTES, layout_node};
use super::header::{HEADER_OFFSET, HIGHRES_SUBSET, Header, LINK_BYTES, MAGIC};
use crate::codec::{Codec, Encoder};
use crate::key::ITERATION_ID;
use crate::{Damage, FileKind, Key, RECORD_BYTES_MAX, RecordError, RecordKind};
use std::io::{self, BufWriter, Read, Write};
use std::{collections::BTreeMap, fs::File, path::Path};

/// The first multiple of both block sizes that clears the header.
const FIRST_BLOCK: usize = 0x400;
/// The format's version as the game's own files state it: a GUID and a minor number.
const VERSION: [u8; 20] = *b"\xD2\xD7\xA7\x34\x2F\x72\x46\x4C\x8A\xB4\xEF\x51\x4F\x85\x6F\xFD\x01\x1A\0\0";

/// How a record is stored. The game's own files compress nothing, and not every reader can unpack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Packing {
    Plain,
    Zlib,
}

/// Collects records, in any order, and writes them as a DAT file.
#[derive(Clone, Debug)]
pub struct DatWriter {
    kind: FileKind,
    /// Each record's flags and stored bytes.
    records: BTreeMap<u32, (u16, Vec<u8>)>,
}

impl DatWriter {
    pub fn new(kind: FileKind) -> Self {
        let one_patch = [1_i32, -1, 1].map(i32::to_le_bytes).as_flattened().to_vec();
        Self { kind, records: BTreeMap::from([(ITERATION_ID, (0, one_patch))]) }
    }

    /// Adds a record, replacing any with the same id.
    pub fn insert<K: Key>(&mut self, key: K, record: &K::Record) -> Result<(), RecordError> {
        let (file, id) = (self.kind, key.into());
        let bytes = match RecordKind::of(file, id) {
            Some(kind) if kind == K::KIND => key.encode(record),
            _ => Err(Damage::Invalid("its id or its file is for another type of record")),
        };
        self.insert_bytes(id, bytes.map_err(|damage| RecordError { file, id, damage })?, Packing::Plain)
    }

    /// Adds a record that is already encoded, as by [`Key::encode`] on another thread.
    pub fn insert_bytes(&mut self, id: u32, bytes: Vec<u8>, packing: Packing) -> Result<(), RecordError> {
        let error = |damage| RecordError { file: self.kind, id, damage };
        if bytes.len() > RECORD_BYTES_MAX {
            return Err(error(Damage::TooLarge));
        }
        let record = match packing {
            Packing::Plain if bytes.is_empty() => return Err(error(Damage::Invalid("it is empty"))),
            Packing::Plain => (0, bytes),
            Packing::Zlib => {
                let mut stored = (bytes.len() as u32).to_le_bytes().to_vec();
                let mut stream = flate2::bufread::ZlibEncoder::new(&bytes[..], flate2::Compression::fast());
                stream.read_to_end(&mut stored).map_err(|cause| error(cause.into()))?;
                (COMPRESSED, stored)
            }
        };
        self.records.insert(id, record);
        Ok(())
    }

    /// Writes the file into `folder` under its usual name, replacing any that is there.
    pub fn save(&self, folder: &Path) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 18, File::create(folder.join(self.kind.name()))?);
        self.write(&mut out)?;
        out.flush()
    }

    /// Writes the header, the records in order of id, the directory from its leaves up, and one free block.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut blocks =
            BlockAllocator { block_size: if self.kind == FileKind::Cell { 256 } else { 1024 }, end: FIRST_BLOCK };
        let mut entries = Vec::with_capacity(self.records.len());
        for (&id, (flags, bytes)) in &self.records {
            entries.push(Entry {
                id,
                flags: *flags,
                offset: blocks.allocate(bytes.len())?,
                stored_size: bytes.len() as u32,
            });
        }
        let nodes = blocks.directory(entries.clone())?;
        let root = nodes.last().map_or(0, |(offset, _)| *offset);
        let free = blocks.allocate(1)?;

        out.write_all(&self.header(&blocks, root, free).map_err(io::Error::other)?)?;
        for (entry, (_, bytes)) in entries.iter().zip(self.records.values()) {
            blocks.write_chain(out, entry.offset, bytes)?;
        }
        for (offset, bytes) in &nodes {
            blocks.write_chain(out, *offset, bytes)?;
        }
        blocks.write_chain(out, free, &[0])
    }

    fn header(&self, blocks: &BlockAllocator, root: u32, free: u32) -> Result<Vec<u8>, Damage> {
        let (data_set, subset, engine_version) = match self.kind {
            FileKind::Cell => (2, 1, 22_u32),
            FileKind::Portal => (1, 0, 110),
            FileKind::Highres => (1, HIGHRES_SUBSET, 110),
        };
        let (block_size, file_size) = (blocks.block_size as u32, blocks.end as u32);
        let mut encoder = Encoder::new(0);
        encoder.bytes(HEADER_OFFSET)?;
        // One community tool treats a file that has no free block as new and empty.
        let (first_free, last_free, free_count) = (free, free, 1);
        encoder.value(Header {
            magic: MAGIC,
            block_size,
            file_size,
            data_set,
            subset,
            first_free,
            last_free,
            free_count,
            root,
        })?;
        // No list of recently used records, and no master map.
        encoder.bytes(16)?;
        let game_version = 0_u32;
        encoder.value((engine_version, game_version))?;
        encoder.bytes.extend(VERSION);
        encoder.bytes.resize(FIRST_BLOCK, 0);
        Ok(encoder.bytes)
    }
}

/// Hands out consecutive blocks.
struct BlockAllocator {
    block_size: usize,
    end: usize,
}

impl BlockAllocator {
    fn allocate(&mut self, bytes: usize) -> io::Result<u32> {
        let start = self.end;
        self.end += bytes.div_ceil(self.block_size - LINK_BYTES) * self.block_size;
        // Some readers take offsets as signed.
        i32::try_from(self.end).map_err(|_| io::Error::other("a DAT file must be smaller than 2 GiB"))?;
        Ok(start as u32)
    }

    /// The offset and bytes of every node, ending with the root.
    ///
    /// A level spreads its entries evenly over the fewest nodes, holding one back between each two for the level above.
    fn directory(&mut self, mut level: Vec<Entry>) -> io::Result<Vec<(u32, Vec<u8>)>> {
        let mut nodes: Vec<(u32, Vec<u8>)> = Vec::new();
        let mut below = 0..0;
        while !level.is_empty() {
            let count = (level.len() + 1).div_ceil(ENTRIES_MAX + 1);
            let (spread, first) = (level.len() - (count - 1), nodes.len());
            let (mut rest, mut held_back) = (level.into_iter(), Vec::new());
            for index in 0..count {
                let mut entries: Vec<_> = rest.by_ref().take((spread + index) / count).collect();
                held_back.extend(rest.next());
                let mut children = [0; ENTRIES_MAX + 1];
                for (slot, child) in children[..=entries.len()].iter_mut().zip(&mut below) {
                    *slot = nodes[child].0;
                }
                let mut encoder = Encoder::new(0);
                layout_node(&mut children, &mut entries, &mut encoder).map_err(io::Error::other)?;
                encoder.bytes.resize(NODE_BYTES, 0);
                nodes.push((self.allocate(NODE_BYTES)?, encoder.bytes));
            }
            (level, below) = (held_back, first..nodes.len());
        }
        Ok(nodes)
    }

    fn write_chain(&self, out: &mut impl Write, mut offset: u32, bytes: &[u8]) -> io::Result<()> {
        let payload = self.block_size - LINK_BYTES;
        let mut chunks = bytes.chunks(payload);
        while let Some(chunk) = chunks.next() {
            offset += self.block_size as u32;
            out.write_all(&if chunks.len() == 0 { 0 } else { offset }.to_le_bytes())?;
            out.write_all(chunk)?;
            out.write_all(&[0; FIRST_BLOCK][..payload - chunk.len()])?;
        }
        Ok(())
    }
}
