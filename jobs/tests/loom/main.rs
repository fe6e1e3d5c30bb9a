//! Loom models of the executor's protocol: the crate's own `protocol` module, compiled against loom's threads.

#[expect(dead_code, reason = "the rest of the crate uses more of it")]
#[path = "../../src/cores_elsewhere.rs"]
mod cores;
mod harness;
#[expect(dead_code, unused_imports, reason = "the rest of the crate uses more of it")]
#[expect(clippy::modulo_one, reason = "a cache line has one word here")]
#[path = "../../src/protocol/mod.rs"]
mod protocol;
mod sync;

use harness::Behaviour::{Await, Begun, Compute, Empty, Fail, FailToOpen, Signal};
use harness::Status::{Dropped, Ran};
use harness::{Job, job, model, model_with};
use protocol::Placement::{Anywhere, Caller, Chunked};

const ROOT: Job = job(Anywhere, &[], Compute);

#[test]
fn shutdown_reaches_workers_that_are_starting_or_asleep() {
    model(2, |_| ());
}

#[test]
fn a_worker_that_is_falling_asleep_is_woken_for_a_new_frame() {
    const JOBS: &[Job] = &[job(Anywhere, &[], Await), job(Anywhere, &[], Signal)];
    model(1, |harness| assert_eq!(harness.run(JOBS), [Ran; 2]));
}

#[test]
fn a_worker_that_was_woken_too_early_is_woken_again() {
    const JOBS: &[Job] = &[job(Anywhere, &[], Await), job(Anywhere, &[], Signal)];
    model(1, |harness| {
        harness.wake_early();
        assert_eq!(harness.run(JOBS), [Ran; 2]);
    });
}

#[test]
fn either_thread_is_woken_for_a_job_offered_in_mid_frame() {
    const JOBS: &[Job] = &[ROOT, job(Anywhere, &[0], Await), job(Anywhere, &[0], Signal)];
    model(1, |harness| assert_eq!(harness.run(JOBS), [Ran; 3]));
}

#[test]
fn a_join_sees_both_sides_of_a_diamond() {
    const JOBS: &[Job] =
        &[ROOT, job(Anywhere, &[0], Compute), job(Anywhere, &[0], Compute), job(Anywhere, &[1, 2], Compute)];
    model(1, |harness| assert_eq!(harness.run(JOBS), [Ran; 4]));
}

#[test]
fn the_caller_is_woken_for_a_pinned_job() {
    const JOBS: &[Job] = &[ROOT, ROOT, job(Caller, &[0, 1], Compute), job(Anywhere, &[2], Compute)];
    model(1, |harness| assert_eq!(harness.run(JOBS), [Ran; 4]));
}

#[test]
fn the_caller_is_woken_by_the_last_of_two_workers_to_leave() {
    model(2, |harness| assert_eq!(harness.run(&[ROOT, ROOT]), [Ran; 2]));
}

#[test]
fn a_late_worker_joins_the_next_frame_or_none() {
    model(1, |harness| {
        assert_eq!(harness.run(&[ROOT]), [Ran]);
        assert_eq!(harness.run(&[ROOT, ROOT]), [Ran; 2]);
    });
}

#[test]
fn a_worker_that_was_left_out_of_a_frame_is_woken_for_the_next() {
    const JOBS: &[Job] = &[job(Anywhere, &[], Await), job(Anywhere, &[], Signal)];
    model(1, |harness| {
        harness.worker_limit = 0;
        assert_eq!(harness.run(&[ROOT]), [Ran]);
        harness.worker_limit = 1;
        assert_eq!(harness.run(JOBS), [Ran; 2]);
    });
}

#[test]
fn the_last_chunk_to_finish_passes_all_of_them_on() {
    const JOBS: &[Job] = &[ROOT, job(Chunked, &[0], Compute), job(Anywhere, &[1], Compute)];
    model(1, |harness| assert_eq!(harness.run(JOBS), [Ran; 3]));
}

#[test]
fn a_sleeper_is_woken_to_share_chunks() {
    const JOBS: &[Job] = &[job(Chunked, &[], Await)];
    model(1, |harness| assert_eq!(harness.run(JOBS), [Ran]));
}

#[test]
fn a_job_with_no_chunks_releases_its_successors() {
    const JOBS: &[Job] = &[job(Chunked, &[], Empty), job(Caller, &[0], Compute)];
    model(1, |harness| assert_eq!(harness.run(JOBS), [Ran; 2]));
}

#[test]
fn a_panic_drops_its_successors_and_the_next_frame_runs() {
    const JOBS: &[Job] = &[job(Anywhere, &[], Fail), ROOT, job(Caller, &[0, 1], Compute)];
    model(1, |harness| {
        assert!(matches!(harness.run(JOBS)[..], [Ran, Ran | Dropped, Dropped]));
        assert_eq!(harness.run(&[ROOT]), [Ran]);
    });
}

#[test]
fn a_panic_in_one_chunk_still_ends_the_frame() {
    const JOBS: &[Job] = &[job(Chunked, &[], Fail), job(Chunked, &[0], Compute)];
    model(1, |harness| assert_eq!(harness.run(JOBS), [Ran, Dropped]));
}

#[test]
fn a_job_that_fails_to_open_still_ends_the_frame() {
    const JOBS: &[Job] = &[job(Chunked, &[], FailToOpen), job(Chunked, &[0], Compute)];
    model(1, |harness| assert_eq!(harness.run(JOBS), [Ran, Dropped]));
}

#[test]
fn the_rest_of_a_job_that_was_begun_alone_runs_once() {
    const JOBS: &[Job] = &[job(Chunked, &[], Begun), job(Caller, &[0], Compute)];
    model(1, |harness| {
        harness.items = 3;
        assert_eq!(harness.run(JOBS), [Ran; 2]);
    });
}

#[test]
fn a_woken_worker_wakes_another_for_the_jobs_that_are_left() {
    // Three jobs that can only finish together, and a thread wakes one other at a time.
    const JOBS: &[Job] = &[job(Anywhere, &[], Await), job(Anywhere, &[], Await), job(Anywhere, &[], Signal)];
    model_with(0, 2, |harness| assert_eq!(harness.run(JOBS), [Ran; 3]));
}

#[test]
fn a_job_that_is_put_back_for_a_more_urgent_one_is_not_lost() {
    // When job 0 makes job 2 ready, job 1 is more urgent because job 3 follows it.
    const JOBS: &[Job] = &[ROOT, ROOT, job(Anywhere, &[0], Await), job(Anywhere, &[1], Signal)];
    model_with(1, 1, |harness| {
        harness.cost_ns = 1_000_000;
        assert_eq!(harness.run(JOBS), [Ran; 4]);
    });
}

#[test]
fn chunks_taken_from_both_ends_of_a_range_each_run_once() {
    const JOBS: &[Job] = &[job(Chunked, &[], Compute)];
    model_with(1, 1, |harness| {
        harness.items = 3;
        assert_eq!(harness.run(JOBS), [Ran]);
    });
}

#[test]
fn the_chunks_that_the_caller_leaves_for_a_pinned_job_are_still_run() {
    const JOBS: &[Job] = &[job(Chunked, &[], Compute), ROOT, job(Caller, &[1], Compute)];
    model_with(1, 1, |harness| {
        harness.items = 3;
        assert_eq!(harness.run(JOBS), [Ran; 3]);
    });
}

#[test]
fn a_frame_that_began_alone_is_shared_from_the_middle() {
    const JOBS: &[Job] = &[ROOT, job(Anywhere, &[0], Compute), ROOT, job(Anywhere, &[0, 1, 2], Compute)];
    model(1, |harness| {
        harness.first = 1;
        assert_eq!(harness.run(JOBS), [Ran; 4]);
    });
}
