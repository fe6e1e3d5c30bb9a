//! Events on threads, and Chrome's trace format, which Perfetto and Tracy's importer also read.

use crate::schema::Terms;
use serde_json::json;
use std::{
    collections::BTreeSet,
    io::{self, Write},
    time::Duration,
};

/// Something that one thread did for a time.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    /// Of the job, or of the step's operation.
    pub name: &'a str,
    pub kind: EventKind<'a>,
    /// 0 for the calling thread; workers count from 1.
    pub thread: usize,
    /// On any one clock.
    pub start: Duration,
    pub length: Duration,
}

#[derive(Clone, Copy, Debug)]
pub enum EventKind<'a> {
    /// Encloses a frame's jobs. The recorders add it themselves.
    Frame { number: u64 },
    /// A job that threads share is one event on each.
    Job {
        /// Whether it lies on the frame's longest chain of dependent jobs.
        is_critical: bool,
    },
    /// One indivisible piece of an operation, inside a job.
    Step {
        lane: &'a str,
        /// The id of what it works on.
        subject: u32,
        /// How far the operation had got.
        cursor: u32,
        /// How much work it did, in the operation's own unit.
        units: u32,
        /// The time that a later job spent on finishing its work, which counts as part of the step.
        deferred: Duration,
    },
}

impl Event<'_> {
    /// Its length, and for a step the time that it deferred too.
    pub fn cost(&self) -> Duration {
        self.length + if let EventKind::Step { deferred, .. } = self.kind { deferred } else { Duration::ZERO }
    }

    pub(crate) fn frame(number: u64, start: Duration, length: Duration) -> Self {
        Self { name: "frame", kind: EventKind::Frame { number }, thread: 0, start, length }
    }
}

pub fn write_trace<'a>(
    mut output: impl Write,
    events: impl IntoIterator<Item = Event<'a>>,
    terms: Terms,
) -> io::Result<()> {
    // Viewers drop events that overlap without nesting, so no nanosecond may be rounded away.
    let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
    let mut threads = BTreeSet::new();
    let process = json!({"name": "process_name", "ph": "M", "pid": 1, "args": {"name": terms.program}});
    write!(output, r#"{{"traceEvents":[{process}"#)?;
    for Event { name, kind, thread, start, length } in events {
        if threads.insert(thread) {
            let label = json!({"name": thread_name(thread)});
            write!(output, ",\n{}", json!({"name": "thread_name", "ph": "M", "pid": 1, "tid": thread, "args": label}))?;
        }
        let (category, details) = match kind {
            EventKind::Frame { number } => ("frame", json!({"frame": number})),
            EventKind::Job { .. } => ("job", json!({})),
            EventKind::Step { lane, subject, cursor, .. } => {
                ("step", json!({"lane": lane, terms.subject: (terms.format_subject)(subject), "cursor": cursor}))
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

pub(crate) fn thread_name(thread: usize) -> String {
    if thread == 0 { "main".to_owned() } else { format!("worker {thread}") }
}
