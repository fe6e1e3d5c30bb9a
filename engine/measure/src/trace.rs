//! Events on threads, and Chrome's trace format, which Perfetto and Tracy's importer also read.

use crate::schema::Terms;
use serde::Serialize;
use serde_json::json;
use std::{
    collections::BTreeSet,
    io::{self, Write},
    time::Duration,
};

/// Something that one thread did for a time.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    /// Of the job, the step's operation or the counter; or a mark's text.
    pub name: &'a str,
    pub kind: EventKind<'a>,
    /// 0 for the calling thread; workers count from 1, and so do background threads.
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
    /// A job that ran outside the frames, such as a build.
    Background {
        /// The id of what it works on.
        subject: Option<u32>,
    },
    /// A value that holds from now on. It has no length.
    Counter { value: u32 },
    /// A moment that is worth finding. It has no length.
    Mark,
}

impl<'a> Event<'a> {
    pub fn counter(name: &'a str, start: Duration, value: u32) -> Self {
        Self { name, kind: EventKind::Counter { value }, thread: 0, start, length: Duration::ZERO }
    }

    pub(crate) fn mark(text: &'a str, start: Duration) -> Self {
        Self { name: text, kind: EventKind::Mark, thread: 0, start, length: Duration::ZERO }
    }

    pub(crate) fn is_frame_work(&self) -> bool {
        matches!(self.kind, EventKind::Job { .. } | EventKind::Step { .. })
    }

    /// Its length, and for a step the time that it deferred too.
    pub fn cost(&self) -> Duration {
        self.length + if let EventKind::Step { deferred, .. } = self.kind { deferred } else { Duration::ZERO }
    }

    pub(crate) fn frame(number: u64, start: Duration, length: Duration) -> Self {
        Self { name: "frame", kind: EventKind::Frame { number }, thread: 0, start, length }
    }
}

/// Background threads are numbered from here in a trace, so that viewers list them after the workers.
const FIRST_BACKGROUND_THREAD: usize = 1000;

/// `about` says what was run. It becomes the trace's `metadata`.
pub(crate) fn write_trace<'a>(
    mut output: impl Write,
    events: impl IntoIterator<Item = Event<'a>>,
    about: &impl Serialize,
    terms: Terms,
) -> io::Result<()> {
    // Viewers drop events that overlap without nesting, so no nanosecond may be rounded away.
    let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
    let mut threads = BTreeSet::new();
    let process = json!({"name": "process_name", "ph": "M", "pid": 1, "args": {"name": terms.program}});
    write!(output, "{{\"metadata\":{},\n\"traceEvents\":[{process}", serde_json::to_string(about)?)?;
    for Event { name, kind, thread, start, length } in events {
        let is_background = matches!(kind, EventKind::Background { .. });
        let tid = if is_background { FIRST_BACKGROUND_THREAD + thread } else { thread };
        if threads.insert(tid) {
            let label = json!({"name": if is_background { background_name(thread) } else { thread_name(thread) }});
            write!(output, ",\n{}", json!({"name": "thread_name", "ph": "M", "pid": 1, "tid": tid, "args": label}))?;
        }
        let (category, phase, details) = match kind {
            EventKind::Frame { number } => ("frame", "X", json!({"frame": number})),
            EventKind::Job { .. } => ("job", "X", json!({})),
            EventKind::Step { lane, subject, cursor, .. } => {
                let subject = (terms.describe)(name, subject);
                ("step", "X", json!({"lane": lane, subject.noun: subject.id, "cursor": cursor}))
            }
            EventKind::Background { subject } => {
                let subject = subject.map(|id| (terms.describe)(name, id));
                ("background", "X", subject.map_or(json!({}), |subject| json!({subject.noun: subject.id})))
            }
            EventKind::Counter { value } => ("counter", "C", json!({"value": value})),
            EventKind::Mark => ("mark", "i", json!({})),
        };
        let mut event = json!({
            "name": name, "cat": category, "ph": phase, "pid": 1, "tid": tid, "ts": microseconds(start), "args": details,
        });
        match kind {
            EventKind::Counter { .. } => {}
            // The global scope draws it across all threads.
            EventKind::Mark => event["s"] = "g".into(),
            _ => event["dur"] = microseconds(length).into(),
        }
        write!(output, ",\n{event}")?;
    }
    writeln!(output, "\n]}}")
}

pub(crate) fn background_name(thread: usize) -> String {
    format!("background {thread}")
}

pub(crate) fn thread_name(thread: usize) -> String {
    if thread == 0 { "main".to_owned() } else { format!("worker {thread}") }
}
