//! Built landblocks and assets as rkyv archives, and their cache on disk.
