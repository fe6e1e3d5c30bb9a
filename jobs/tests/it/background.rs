use std::sync::{Arc, Barrier, mpsc};
use std::thread::{self, ThreadId};

use fastrand::Rng;
use landfall_jobs::{Background, BackgroundOptions, Cancel, Priority, Ticket};

use crate::support::with_watchdog;

fn until_cancelled(cancel: &Cancel) {
    while !cancel.is_cancelled() {
        thread::sleep(std::time::Duration::from_micros(100));
    }
}

/// Occupies one thread until the ticket is cancelled, and then gives `result`.
fn occupy<T: Send + 'static>(background: &mut Background<T>, result: T) -> Ticket {
    let (started, has_started) = mpsc::channel();
    let job = move |cancel: &Cancel| {
        started.send(()).unwrap();
        until_cancelled(cancel);
        result
    };
    let ticket = background.submit(Priority(0), "occupy", 0, job).unwrap();
    has_started.recv().unwrap();
    ticket
}

fn with_capacity<T: Send + 'static>(threads: usize, capacity: usize) -> Background<T> {
    let mut options = BackgroundOptions::new(threads);
    options.capacity = capacity;
    Background::with_options(options)
}

/// Tells which thread drops it.
struct DropReporter(mpsc::Sender<ThreadId>);

impl Drop for DropReporter {
    fn drop(&mut self) {
        self.0.send(thread::current().id()).unwrap();
    }
}

#[test]
fn jobs_start_by_priority_then_in_order_while_the_owner_does_nothing() {
    with_watchdog(|| {
        let (mut background, (log, order)) = (Background::new(1), mpsc::channel());
        let blocker = occupy(&mut background, ());
        let tickets = [(2, 'a'), (1, 'b'), (2, 'c'), (1, 'd'), (3, 'e'), (0, 'f'), (2, 'g')].map(|(priority, name)| {
            let log = log.clone();
            background.submit(Priority(priority), "log", 0, move |_| log.send(name).unwrap()).unwrap()
        });
        background.set_priority(tickets[2], Priority(1));
        background.set_priority(tickets[5], Priority(255));
        background.cancel(tickets[6]);
        assert_eq!((background.running(), background.take(tickets[0])), (1, None));
        background.cancel(blocker);
        drop(log);
        assert_eq!(order.iter().collect::<String>(), "bcdaef");
    });
}

#[test]
fn every_thread_takes_a_job() {
    with_watchdog(|| {
        let (mut background, all) = (Background::new(3), Arc::new(Barrier::new(3)));
        let tickets = [(); 3]
            .map(|()| Arc::clone(&all))
            .map(|all| background.submit(Priority(0), "meet", 0, move |_| all.wait().is_leader()).unwrap());
        assert_eq!(tickets.into_iter().filter(|&ticket| background.wait(ticket) == Some(Ok(true))).count(), 1);
    });
}

#[test]
fn a_panic_comes_back_as_a_result_and_the_thread_lives_on() {
    with_watchdog(|| {
        let mut background = Background::new(1);
        let bad = background.submit(Priority(0), "build", 7, |_| panic!("no such block")).unwrap();
        let good = background.submit(Priority(0), "build", 8, |_| 8).unwrap();
        assert_eq!(background.wait(good), Some(Ok(8)));
        let results: Vec<_> =
            background.drain().map(|(ticket, result)| (ticket, result.unwrap_err().to_string())).collect();
        assert_eq!(results, [(bad, "job `build` panicked: no such block".to_owned())]);
        assert_eq!((background.wait(good), background.in_flight()), (None, 0));
    });
}

#[test]
fn what_is_cancelled_or_discarded_is_dropped_on_another_thread() {
    with_watchdog(|| {
        let (mut background, (sender, drops)) = (Background::new(1), mpsc::channel());
        let [a, b, c, d] = [(); 4].map(|()| DropReporter(sender.clone()));
        let finished = background.submit(Priority(0), "finished", 0, |_| a).unwrap();
        background.wait_until_finished(finished);
        let running = occupy(&mut background, b);
        let queued = background.submit(Priority(0), "queued", 0, |_| c).unwrap();
        background.discard(d);
        for ticket in [finished, queued, running] {
            background.cancel(ticket);
            assert!(background.wait(ticket).is_none());
        }
        assert!(drops.iter().take(4).all(|thread| thread != thread::current().id()));
    });
}

#[test]
fn only_live_tickets_count_against_the_capacity_and_garbage_is_bounded() {
    with_watchdog(|| {
        let ((sender, drops), mut background) = (mpsc::channel(), with_capacity(1, 3));
        occupy(&mut background, 0);
        (0..5).for_each(|_| background.discard(DropReporter(sender.clone())));
        assert_eq!(drops.try_iter().count(), 2, "three wait for the thread, and the rest are dropped at once");
        for _ in 0..10 {
            let tickets = [1, 2].map(|value| background.submit(Priority(0), "fits", 0, move |_| value).unwrap());
            let refused = background.submit(Priority(0), "too many", 0, |_| 3).unwrap_err();
            assert_eq!(refused.0(&Cancel::default()), 3);
            tickets.into_iter().for_each(|ticket| background.cancel(ticket));
        }
    });
}

#[test]
fn shutdown_stops_running_jobs_and_starts_no_more() {
    with_watchdog(|| {
        let (mut background, (ran, runs)) = (Background::new(1), mpsc::channel());
        occupy(&mut background, ());
        background.submit(Priority(0), "late", 0, move |_| ran.send(()).unwrap()).unwrap();
        drop(background);
        assert!(runs.recv().is_err());
    });
}

#[test]
fn under_random_use_each_result_reaches_its_own_ticket_and_nothing_leaks() {
    with_watchdog(|| {
        let (mut rng, token) = (Rng::with_seed(1), Arc::new(()));
        let (mut background, mut live, mut spent) = (with_capacity(3, 8), Vec::new(), Vec::new());
        for number in 0..20_000 {
            let held = Arc::clone(&token);
            match (rng.u8(..40), live.len()) {
                (..20, ..8) | (_, 0) => {
                    let ticket = background.submit(Priority(rng.u8(..3)), "echo", 0, move |_| (number, held)).unwrap();
                    live.push((ticket, number));
                }
                (..24, _) => background.discard(held),
                (..28, count) => background.set_priority(live[rng.usize(..count)].0, Priority(rng.u8(..3))),
                (choice, count) => {
                    let (ticket, number) = live.swap_remove(rng.usize(..count));
                    let result =
                        if choice == 39 && number % 8 == 0 { background.wait(ticket) } else { background.take(ticket) };
                    assert!(result.is_none_or(|result| result.unwrap().0 == number));
                    spent.push(ticket);
                    background.cancel(ticket);
                    // An old ticket must not reach the job that has its slot now.
                    background.cancel(spent[rng.usize(..spent.len())]);
                }
            }
            assert_eq!(background.in_flight(), live.len());
        }
        drop(background);
        assert_eq!(Arc::strong_count(&token), 1);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn only_the_background_threads_are_lowered() {
    fn niceness() -> i32 {
        let stat = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
        stat.rsplit(") ").next().unwrap().split(' ').nth(16).unwrap().parse().unwrap()
    }
    let before = niceness();
    let mut background = Background::new(1);
    let ticket = background.submit(Priority(0), "niceness", 0, |_| niceness()).unwrap();
    assert_eq!((background.wait(ticket), niceness()), (Some(Ok(before.max(10))), before));
}

#[cfg(target_os = "linux")]
#[test]
fn a_background_thread_has_a_long_time_slice_where_the_kernel_allows_it() {
    /// In nanoseconds. Only kernels that let a thread choose it show it.
    fn time_slice() -> Option<u64> {
        let facts = std::fs::read_to_string("/proc/thread-self/sched").ok()?;
        facts.lines().find(|line| line.starts_with("se.slice"))?.rsplit(' ').next()?.parse().ok()
    }
    let before = time_slice();
    let mut background = Background::new(1);
    let ticket = background.submit(Priority(0), "time_slice", 0, |_| time_slice()).unwrap();
    assert_eq!((background.wait(ticket), time_slice()), (Some(Ok(before.map(|slice| slice.max(4_000_000)))), before));
}

#[test]
fn spans_say_which_thread_ran_what_and_are_bounded() {
    let (mut background, mut spans) = (with_capacity(1, 2), Vec::new());
    for subject in 0..3 {
        let ticket = background.submit(Priority(0), "build", subject, |_| ()).unwrap();
        background.wait(ticket);
    }
    background.take_spans(&mut spans);
    let ran = Vec::from_iter(spans.iter().map(|span| (span.name, span.subject, span.thread)));
    assert_eq!(ran, [("build", 0, 1), ("build", 1, 1)]);
    background.take_spans(&mut spans);
    assert_eq!(spans, []);
}

#[test]
fn a_job_queued_while_wakes_are_held_runs_once_they_are_released_or_it_is_waited_for() {
    with_watchdog(|| {
        let mut background = Background::new(1);
        for round in 0..20 {
            // Long enough for the thread to have parked, most times.
            thread::sleep(std::time::Duration::from_millis(1));
            background.hold_wakes();
            let (ran, has_run) = mpsc::channel();
            let ticket = background.submit(Priority(0), "held", 0, move |_| ran.send(()).is_ok()).unwrap();
            if round % 2 == 0 {
                background.release_wakes();
                has_run.recv().unwrap();
            }
            assert!(background.wait(ticket).unwrap().unwrap());
        }
    });
}
