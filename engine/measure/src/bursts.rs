//! Sums up thousands of background jobs as a timeline of a few dozen entries.

use crate::{
    schema::Terms,
    trace::{Event, EventKind},
};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, time::Duration};

/// About how many bursts a timeline has, on all its threads together.
const BURSTS: u32 = 24;

/// Jobs that one background thread ran one after another. A long job is a burst of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Burst {
    pub thread: usize,
    pub start_ms: f32,
    pub end_ms: f32,
    pub jobs: usize,
    /// The time in its jobs. For the rest the thread was idle.
    pub busy_ms: f32,
    /// As in "build_near of block A9B4".
    pub longest: String,
    pub longest_ms: f32,
}

impl Burst {
    /// Groups background jobs, by thread and then in order of time. Times count from `origin`.
    pub fn group(mut jobs: Vec<Event>, origin: Duration, terms: Terms) -> Vec<Self> {
        let end = |job: &Event| job.start + job.length;
        let ms = |time: Duration| time.as_micros() as f32 / 1e3;
        jobs.sort_unstable_by_key(|job| (job.thread, job.start));
        let threads = BTreeSet::from_iter(jobs.iter().map(|job| job.thread)).len() as u32;
        let length_max =
            jobs.iter().map(end).max().unwrap_or_default().saturating_sub(origin) * threads.min(8) / BURSTS;

        let (mut bursts, mut rest) = (Vec::new(), &jobs[..]);
        while let [first, others @ ..] = rest {
            let joins = |job: &&Event| job.thread == first.thread && end(job) - first.start <= length_max;
            let burst;
            (burst, rest) = rest.split_at(1 + others.iter().take_while(joins).count());
            let longest = burst.iter().max_by_key(|job| job.length).unwrap_or(first);
            bursts.push(Self {
                thread: first.thread,
                start_ms: ms(first.start.saturating_sub(origin)),
                end_ms: ms(burst.iter().map(end).fold(origin, Duration::max) - origin),
                jobs: burst.len(),
                busy_ms: ms(burst.iter().map(|job| job.length).sum()),
                longest: match longest.kind {
                    EventKind::Background { subject: Some(id) } => {
                        format!("{} of {}", longest.name, (terms.describe)(longest.name, id))
                    }
                    _ => longest.name.to_owned(),
                },
                longest_ms: ms(longest.length),
            });
        }
        bursts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::TEST_TERMS;

    #[test]
    fn short_jobs_merge_and_a_long_one_keeps_its_name() {
        let job = |id, start, length| {
            let [start, length] = [start, length].map(Duration::from_millis);
            Event { name: "build", kind: EventKind::Background { subject: Some(id) }, thread: 1, start, length }
        };
        let jobs = (0..1200).map(|index| job(1, 50 + index, 1)).chain([job(7, 1250, 1200)]).collect();
        let bursts = Burst::group(jobs, Duration::from_millis(50), TEST_TERMS);
        assert_eq!((bursts.len(), bursts[0].jobs, bursts[0].start_ms, bursts[0].busy_ms), (13, 100, 0.0, 100.0));
        let Burst { jobs, longest, start_ms, end_ms, .. } = &bursts[12];
        assert_eq!((*jobs, &**longest, *start_ms, *end_ms), (1, "build of tile #7", 1200.0, 2400.0));
    }
}
