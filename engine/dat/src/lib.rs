//! Reads and writes the DAT container and its records.
