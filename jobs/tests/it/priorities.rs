//! The order in which ready jobs start. Each thread begins with the most urgent job, so whichever thread is quicker, the most
//! urgent of all is the first job of one of them.

use std::time::Duration;

use landfall_jobs::{Executor, write};

use crate::support::{always_sharing, with_watchdog};

fn began_a_thread(executor: &Executor, job: usize) -> bool {
    let spans = executor.last_frame().spans();
    spans.iter().all(|other| other.thread != spans[job].thread || other.start >= spans[job].start)
}

#[test]
fn a_chain_declared_last_starts_first_in_the_first_frame() {
    with_watchdog(|| {
        let (mut executor, mut value) = (always_sharing(1), 0);
        executor.record_spans(true);
        let frame = executor.run(|graph| {
            let value = graph.resource(&mut value);
            (0..100).for_each(|_| _ = graph.job("single", (), |()| ()));
            (0..10).for_each(|_| _ = graph.job("link", write(value), |value| *value += 1));
        });
        assert!(frame.is_ok() && began_a_thread(&executor, 100));
    });
}

#[test]
fn a_long_job_declared_last_starts_first_although_the_graph_differs_in_every_frame() {
    // The long job can be told from the others by its name, or by what it writes.
    for (long_name, resource_changes) in [("long", true), ("job", false)] {
        with_watchdog(move || {
            let (mut executor, mut values) = (always_sharing(1), [0; 50]);
            executor.record_spans(true);
            let mut began_first = |short_jobs: usize| {
                let frame = executor.run(|graph| {
                    let values = values.each_mut().map(|value| graph.resource(value));
                    values[..short_jobs].iter().for_each(|&value| _ = graph.job("job", write(value), |_| ()));
                    let value = values[if resource_changes { short_jobs } else { 49 }];
                    // Far longer than an empty job, even one that is preempted.
                    graph.job(long_name, write(value), |_| std::thread::sleep(Duration::from_millis(150)));
                });
                frame.is_ok() && began_a_thread(&executor, short_jobs)
            };
            began_first(30);
            assert_eq!([40, 20, 45].map(began_first), [true; 3], "{long_name}");
        });
    }
}
