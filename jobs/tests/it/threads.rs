//! How the crate's threads get along with the system.
#![cfg(target_os = "linux")]

use std::process::Command;
use std::sync::Barrier;
use std::time::Duration;

use landfall_jobs::{Background, Executor, Priority};

use crate::support::{always_sharing, with_watchdog};

/// Runs the test `name` again in a process of its own. True in that process.
fn is_alone_in_a_process(name: &str, environment: &[(&str, &str)]) -> bool {
    const MARK: &str = "LANDFALL_JOBS_TEST_CHILD";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let mut test = Command::new(std::env::current_exe().unwrap());
    test.args(["--exact", &format!("threads::{name}"), "--test-threads=1"]).env(MARK, "1");
    let output = test.envs(environment.iter().copied()).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    false
}

/// How many cores the calling thread may use.
fn allowed_cores() -> u32 {
    let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
    let mask = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed:")).unwrap();
    mask.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum()
}

#[expect(unsafe_code, reason = "system calls that borrow only for the call")]
fn stay_on_this_core() {
    // SAFETY: all zeroes is the empty set, and the size is that of the set.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut set);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
    }
}

#[test]
fn everything_still_runs_if_the_system_refuses_every_thread() {
    // No stack of this size can be mapped.
    let environment = [("RUST_MIN_STACK", "1000000000000000000")];
    if is_alone_in_a_process("everything_still_runs_if_the_system_refuses_every_thread", &environment) {
        let (mut executor, mut background, mut ran) = (Executor::new(256), Background::new(4), false);
        let frame = executor.run(|graph| _ = graph.job("job", (), |()| ran = true));
        assert_eq!((executor.workers(), frame, ran), (0, Ok(()), true));
        let tickets = [1, 2].map(|value| background.submit(Priority(0), "job", 0, move |_| value).unwrap());
        background.cancel(tickets[0]);
        assert_eq!(tickets.map(|ticket| background.wait(ticket)), [None, Some(Ok(2))]);
    }
}

#[test]
fn background_threads_keep_off_the_frames_core_until_they_are_starved() {
    if is_alone_in_a_process("background_threads_keep_off_the_frames_core_until_they_are_starved", &[]) {
        let (all, mut background) = (allowed_cores(), Background::new(1));
        // A job that sleeps gets as little of its core as one that is starved.
        let mut allowed_in_a_job = || {
            let job = background.submit(Priority(0), "look", 0, |_| {
                std::thread::sleep(Duration::from_millis(25));
                allowed_cores()
            });
            background.wait(job.unwrap()).unwrap().unwrap()
        };
        Executor::new(0).run(|_| ()).unwrap();
        assert_eq!([allowed_in_a_job(), allowed_in_a_job()], [(all - 1).max(1), all]);
    }
}

#[test]
fn a_worker_that_stops_running_in_a_job_is_given_the_callers_core() {
    fn allowed_list() -> String {
        let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
        status.lines().find(|line| line.starts_with("Cpus_allowed_list:")).unwrap().to_owned()
    }
    if allowed_cores() == 1 {
        return;
    }
    with_watchdog(|| {
        let both = Barrier::new(2);
        let mut executor = always_sharing(1);
        // If the caller moved to the worker's core, giving it that core might change nothing.
        stay_on_this_core();
        let frame = executor.run(|graph| {
            graph.job_on_caller("await_worker", (), |()| (0..2).for_each(|_| _ = both.wait()));
            graph.job("stall", (), |()| {
                both.wait();
                let before = allowed_list();
                both.wait();
                while allowed_list() == before {
                    std::thread::sleep(Duration::from_millis(1));
                }
            });
        });
        assert_eq!(frame, Ok(()));
    });
}
