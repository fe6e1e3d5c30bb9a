//! Reads and parses every record of a world's files.

use super::deep;
use crate::{error::Result, files::OpenDats, stop, terminal};
use indicatif::HumanBytes;
use landfall_dat::{DatFile, RecordKind};
use serde::Serialize;
use std::{collections::BTreeMap, fmt};

/// The text lists this many damaged records. `--json` lists them all.
const ERRORS_SHOWN_MAX: usize = 20;

#[derive(Serialize)]
pub struct Description {
    files: BTreeMap<&'static str, FileDescription>,
    errors: Vec<String>,
    cache: CacheDescription,
    #[serde(skip_serializing_if = "Option::is_none")]
    deep: Option<deep::Description>,
}

#[derive(Serialize)]
struct FileDescription {
    path: String,
    iteration: Option<i32>,
    record_count: usize,
    count_by_type: BTreeMap<String, usize>,
    /// By id, the size and the CRC-32 after unpacking.
    #[serde(skip_serializing_if = "Option::is_none")]
    records: Option<BTreeMap<String, (usize, String)>>,
}

#[derive(Serialize)]
struct CacheDescription {
    path: String,
    files: u64,
    bytes: u64,
}

/// A request to stop leaves the description incomplete.
pub fn describe(located: &OpenDats, lists_records: bool, is_deep: bool) -> Result<Description> {
    let mut errors = Vec::new();
    let files = located
        .dats
        .files()
        .map(|file| (file.kind().name(), describe_file(file, lists_records, &mut errors)))
        .collect();
    let usage = landfall_archive::cache_usage(&located.cache_folder);
    let cache =
        CacheDescription { path: located.cache_folder.display().to_string(), files: usage.files, bytes: usage.bytes };
    let deep = is_deep.then(|| deep::describe(&located.dats)).transpose()?;
    Ok(Description { files, errors, cache, deep })
}

fn describe_file(file: &DatFile, lists_records: bool, errors: &mut Vec<String>) -> FileDescription {
    let (name, listing) = (file.kind().name(), file.list());
    for (offset, damage) in &listing.lost {
        errors.push(format!("the records under the directory node at {offset:#X} of {name} are lost: {damage}"));
    }
    let (mut counts, mut records) = (BTreeMap::new(), lists_records.then(BTreeMap::new));
    let entries = listing.entries.iter().take_while(|_| !stop::is_requested());
    for entry in terminal::progress(name, listing.entries.len()).wrap_iter(entries) {
        let kind = RecordKind::of(file.kind(), entry.id);
        *counts.entry(kind).or_default() += 1;
        let parsed = file.read_entry(entry).and_then(|bytes| {
            if let Some(records) = &mut records {
                records.insert(format!("{:08X}", entry.id), (bytes.len(), format!("{:08X}", crc32fast::hash(&bytes))));
            }
            kind.map(|kind| kind.parse(&bytes)).transpose().map_err(|damage| file.error(entry.id, damage))
        });
        errors.extend(parsed.err().map(|error| error.to_string()));
    }
    let type_name = |kind: Option<RecordKind>| kind.map_or("other".into(), |kind| format!("{kind:?}"));
    FileDescription {
        path: file.path().display().to_string(),
        iteration: file.iteration(),
        record_count: listing.entries.len(),
        count_by_type: counts.into_iter().map(|(kind, count)| (type_name(kind), count)).collect(),
        records,
    }
}

impl Description {
    pub fn has_no_errors(&self) -> bool {
        self.errors.is_empty() && self.deep.as_ref().is_none_or(deep::Description::has_no_failures)
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for file in self.files.values() {
            let iteration = file.iteration.map_or("unknown".into(), |iteration| iteration.to_string());
            writeln!(f, "{}: {} records, iteration {iteration}", file.path, file.record_count)?;
            for (kind, count) in &file.count_by_type {
                writeln!(f, "{count:>10} {kind}")?;
            }
            for (id, (size, crc)) in file.records.iter().flatten() {
                writeln!(f, "  {id} {size:>9} bytes, CRC-32 {crc}")?;
            }
        }
        writeln!(f, "Cache: {} builds, {}, in {}", self.cache.files, HumanBytes(self.cache.bytes), self.cache.path)?;
        for error in self.errors.iter().take(ERRORS_SHOWN_MAX) {
            writeln!(f, "{error}")?;
        }
        match self.errors.len() {
            0 => write!(f, "Every record of a known type parses to its exact length."),
            count @ 1..=ERRORS_SHOWN_MAX => write!(f, "Errors: {count}. The rest of the world still loads."),
            count => write!(f, "Errors: {count}, which --json lists in full. The rest of the world still loads."),
        }?;
        self.deep.iter().try_for_each(|deep| write!(f, "\n{deep}"))
    }
}
