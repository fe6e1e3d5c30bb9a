//! Reads chains of blocks.

use super::header::{HEADER_END, LINK_BYTES};
use super::snapshot::{Snapshot, read_exact_at};
use crate::{Damage, RECORD_BYTES_MAX};
use std::fs::File;

#[derive(Debug)]
pub struct Blocks {
    pub snapshot: Snapshot,
    pub block_size: usize,
}

impl Blocks {
    pub fn file_len(&self) -> u64 {
        self.snapshot.opened.len
    }

    /// The first `size` bytes of the chain that starts at `offset`. The size ends the walk, so a loop cannot hang it.
    pub fn read_chain(&self, offset: u32, size: usize) -> Result<Vec<u8>, Damage> {
        self.snapshot.read(|file| self.walk_chain(file, offset, size))
    }

    fn walk_chain(&self, file: &File, offset: u32, size: usize) -> Result<Vec<u8>, Damage> {
        if size > RECORD_BYTES_MAX {
            return Err(Damage::TooLarge);
        } else if size as u64 > self.file_len() {
            return Err(Damage::BrokenChain);
        }
        let payload = self.block_size - LINK_BYTES;
        let stored = |bytes: usize| bytes + bytes.div_ceil(payload) * LINK_BYTES;
        // Blocks are read into the unfilled end of the buffer, and their data is then moved down to drop the links.
        let mut bytes = vec![0; stored(size)];
        let (mut filled, mut offset) = (0, u64::from(offset));
        // A guess at how far the chain is contiguous. It adapts, so that a scattered chain is read in linear time.
        let mut run_bytes = usize::MAX;
        while filled < size {
            let wanted = stored(size - filled);
            let available = usize::try_from(self.file_len().saturating_sub(offset)).unwrap_or(usize::MAX);
            if offset < HEADER_END as u64 || available < wanted.min(self.block_size) {
                return Err(Damage::BrokenChain);
            }
            let whole_blocks = available.min(run_bytes) / self.block_size * self.block_size;
            let run = filled..filled + if wanted <= available.min(run_bytes) { wanted } else { whole_blocks };
            read_exact_at(file, &mut bytes[run.clone()], offset)?;
            for block in run.clone().step_by(self.block_size) {
                let link = u32::from_le_bytes(std::array::from_fn(|index| bytes[block + index]));
                let taken = payload.min(size - filled);
                bytes.copy_within(block + LINK_BYTES..block + LINK_BYTES + taken, filled);
                filled += taken;
                run_bytes = 2 * (block - run.start + self.block_size);
                let is_contiguous = u64::from(link) == offset + self.block_size as u64;
                offset = link.into();
                if !is_contiguous {
                    break;
                }
            }
        }
        bytes.truncate(size);
        Ok(bytes)
    }
}
