//! Tests of the whole program, through its command line and its files.

mod cache;
mod command_line;
mod compare;
mod connected;
mod determinism;
mod explanations;
mod files;
mod gate;
mod people;
mod pictures;
mod recordings;
mod reports;
mod routes;
#[cfg(unix)]
mod signals;
#[cfg(target_os = "linux")]
mod stopping;
mod structure;
mod tracy;
#[cfg(target_os = "linux")]
mod window;
