//! Chrome's trace format, which Perfetto and Tracy's importer also read.

use landfall_jobs::{JobSpan, StepRecord};
use landfall_stream::kinds::Subject;
use serde_json::json;
use std::{
    collections::BTreeSet,
    io::{self, Write},
    time::Duration,
};

/// A stretch of one thread's time.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub name: &'a str,
    pub kind: Kind<'a>,
    /// 0 for the calling thread; workers count from 1.
    pub thread: usize,
    pub start: Duration,
    pub length: Duration,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    Frame { number: u64 },
    Job,
    Step { lane: &'a str, subject: u32, cursor: u32 },
}

/// A frame that has just ended, its jobs and its steps. It allocates nothing.
pub fn events<'a>(number: u64, spans: &'a [JobSpan], steps: &'a [StepRecord]) -> impl Iterator<Item = Event<'static>> {
    let start = spans.iter().map(|span| span.start).min().unwrap_or_default();
    let length = spans.iter().map(|span| span.end - start).max().unwrap_or_default();
    let jobs = spans.iter().map(|span| Event {
        name: span.name,
        kind: Kind::Job,
        thread: span.thread,
        start: span.start,
        length: span.end - span.start,
    });
    let steps = steps.iter().map(|record| Event {
        name: record.step.kind.name(),
        kind: Kind::Step { lane: record.lane.name(), subject: record.step.subject, cursor: record.step.cursor },
        thread: thread_of(record, spans),
        start: record.start,
        length: record.duration,
    });
    [Event { name: "frame", kind: Kind::Frame { number }, thread: 0, start, length }]
        .into_iter()
        .chain(jobs)
        .chain(steps)
}

/// The thread of the job that performed a step. Other jobs may have run meanwhile, but no other lane.
pub(super) fn thread_of(step: &StepRecord, spans: &[JobSpan]) -> usize {
    let around = spans.iter().filter(|span| span.start <= step.start && step.start + step.duration <= span.end);
    around.max_by_key(|span| span.lane.is_some()).map_or(0, |span| span.thread)
}

pub fn write<'a>(mut output: impl Write, events: impl IntoIterator<Item = Event<'a>>) -> io::Result<()> {
    let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
    let mut threads = BTreeSet::new();
    write!(
        output,
        r#"{{"traceEvents":[{}"#,
        json!({"name": "process_name", "ph": "M", "pid": 1, "args": {"name": "landfall"}})
    )?;
    for Event { name, kind, thread, start, length } in events {
        if threads.insert(thread) {
            let label = json!({"name": thread_name(thread)});
            write!(output, ",\n{}", json!({"name": "thread_name", "ph": "M", "pid": 1, "tid": thread, "args": label}))?;
        }
        let (category, details) = match kind {
            Kind::Frame { number } => ("frame", json!({"frame": number})),
            Kind::Job => ("job", json!({})),
            Kind::Step { lane, subject, cursor } => {
                ("step", json!({"lane": lane, "block": Subject(subject).to_string(), "cursor": cursor}))
            }
        };
        let event = json!({
            "name": name, "cat": category, "ph": "X", "pid": 1, "tid": thread,
            "ts": microseconds(start), "dur": microseconds(length), "args": details,
        });
        write!(output, ",\n{event}")?;
    }
    writeln!(output, "\n]}}")
}

pub(super) fn thread_name(thread: usize) -> String {
    if thread == 0 { "main".to_owned() } else { format!("worker {thread}") }
}
