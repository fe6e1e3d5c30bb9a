//! Generates the demo world as DAT files.
