//! Tests of the whole program, through its command line and its files.

mod command_line;
mod structure;
