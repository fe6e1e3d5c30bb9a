use std::time::Duration;

use landfall_jobs::{
    Budget, Clock, ClockKind, Full, Generation, LaneOptions, Next, Operation, Pacing, Retry, Scheduler, Step, StepKind,
};

use crate::support::*;

fn start() -> (Scheduler<TestOperation>, World) {
    (scheduler(ClockKind::Virtual), World::default())
}

fn ids(scheduler: &Scheduler<TestOperation>, lane: landfall_jobs::Lane) -> Vec<u32> {
    scheduler.queued(lane).map(|(_, operation)| operation.id).collect()
}

#[test]
fn flooded_lanes_get_their_floors_and_the_rest_goes_by_priority() {
    let (mut scheduler, mut world) = start();
    for lane in [RETIRE, NEAR, FAR] {
        push(&mut scheduler, lane, operation(0, u32::MAX, 10));
    }
    assert_eq!(frame(&mut scheduler, &mut world), [0, 1800, 100, 100]);
    push(&mut scheduler, URGENT, operation(0, u32::MAX, 10));
    assert_eq!(frame(&mut scheduler, &mut world), [1500, 300, 100, 100]);
}

#[test]
fn a_reserve_holds_against_a_lane_of_higher_priority_in_every_dimension() {
    let lanes = [LaneOptions::new(NEAR, 1), LaneOptions::new(URGENT, 1).reserve(75)];
    let (mut scheduler, mut world) = (Scheduler::new(ClockKind::Virtual, BUDGET, &lanes), World::default());
    for lane in [NEAR, URGENT] {
        push(&mut scheduler, lane, TestOperation { bytes: 100, ..operation(0, u32::MAX, 1) });
    }
    let mut urgent_bytes = |change: &dyn Fn(&mut Scheduler<TestOperation>)| {
        scheduler.begin_frame(Duration::ZERO);
        change(&mut scheduler);
        scheduler.run_lane(NEAR, &mut world);
        scheduler.run_lane(URGENT, &mut world);
        scheduler.run_spare(&mut world);
        scheduler.used(URGENT).counted[BYTES]
    };
    assert_eq!(urgent_bytes(&|scheduler| scheduler.reserve(URGENT, Generation(1))), 1500);
    assert_eq!(urgent_bytes(&|scheduler| scheduler.reserve(URGENT, Generation(2))), 1500);
    assert_eq!(urgent_bytes(&|scheduler| scheduler.release(URGENT, Generation(1))), 1500);
    assert_eq!(urgent_bytes(&|scheduler| scheduler.release(URGENT, Generation(2))), 0);
    assert_eq!(urgent_bytes(&|scheduler| scheduler.reserve(URGENT, Generation(1))), 0);
}

#[test]
fn a_step_larger_than_its_floor_gets_a_turn_that_spares_the_reserve() {
    let (mut scheduler, mut world) = start();
    scheduler.reserve(URGENT, Generation(0));
    push(&mut scheduler, URGENT, operation(0, u32::MAX, 10));
    push(&mut scheduler, FAR, operation(1, u32::MAX, 250));
    let frames = [(); 6].map(|()| frame(&mut scheduler, &mut world));
    let (lent, turn) = ([2000, 0, 0, 0], [1750, 0, 0, 250]);
    assert_eq!(frames, [lent, lent, turn, lent, lent, turn]);
}

#[test]
fn a_step_that_could_never_fit_runs_alone_and_is_named() {
    let (mut scheduler, mut world) = start();
    push(&mut scheduler, URGENT, operation(0, u32::MAX, 10));
    push(&mut scheduler, NEAR, operation(0xA9B4, 1, 5000));
    let turn = (0..10).map(|_| frame(&mut scheduler, &mut world)).find(|used| used[2] > 0);
    assert_eq!(turn, Some([0, 0, 5000, 0]));
    let named = scheduler.ran_alone().unwrap();
    assert_eq!((named.lane, named.step.subject, scheduler.steps().len()), (NEAR, 0xA9B4, 1));
}

#[test]
fn a_tiny_byte_budget_slows_uploads_to_one_a_frame_and_nothing_else() {
    let (mut scheduler, mut world) = start();
    scheduler.set_budget(BUDGET.limiting(BYTES, 10));
    push(&mut scheduler, URGENT, TestOperation { bytes: 500, ..operation(0, 9, 10) });
    push(&mut scheduler, FAR, operation(1, u32::MAX, 10));
    assert_eq!([(); 3].map(|()| frame(&mut scheduler, &mut world)), [[10, 0, 0, 1990]; 3]);
}

#[test]
fn a_waiting_operation_keeps_its_place_and_holds_up_nobody() {
    let (mut scheduler, mut world) = start();
    push(&mut scheduler, NEAR, TestOperation { ready_from: 1, ..operation(0, 1, 100) });
    push(&mut scheduler, NEAR, operation(1, 21, 100));
    push(&mut scheduler, NEAR, operation(2, 1, 1));
    assert_eq!(frame(&mut scheduler, &mut world), [0, 0, 2000, 0]);
    frame(&mut scheduler, &mut world);
    assert_eq!((world.finished, scheduler.is_idle()), (vec![0, 1, 2], true));
}

#[test]
fn a_failed_step_is_retried_from_its_cursor_after_doubling_waits() {
    let (mut scheduler, mut world) = start();
    push(&mut scheduler, NEAR, TestOperation { failures: 3, ..operation(0, 2, 1) });
    let mut attempts = Vec::new();
    for number in 0..20 {
        frame(&mut scheduler, &mut world);
        attempts.extend(scheduler.steps().iter().map(|record| (number, record.step.cursor, record.failed)));
    }
    let first = [(0, 0, true), (1, 0, true), (3, 0, true), (7, 0, false)];
    let second = [(7, 1, true), (8, 1, true), (10, 1, true), (14, 1, false)];
    assert_eq!(attempts, [first, second].concat());
}

#[test]
fn the_back_off_stops_growing_at_its_limit() {
    let (mut scheduler, mut world) = start();
    push(&mut scheduler, NEAR, TestOperation { failures: 100, ..operation(0, 1, 1) });
    (0..100 * 60).for_each(|_| _ = frame(&mut scheduler, &mut world));
    assert_eq!(world.finished, [0]);
}

#[test]
fn a_full_lane_hands_the_operation_back() {
    let (mut scheduler, _) = start();
    (0..CAPACITY as u32).for_each(|id| push(&mut scheduler, FAR, operation(id, 1, 1)));
    let Err(Full(refused)) = scheduler.push(FAR, Generation(0), operation(99, 1, 1)) else { panic!("it was accepted") };
    assert_eq!((refused.id, scheduler.backlog(FAR)), (99, CAPACITY));
}

#[test]
fn cancelling_and_moving_keep_the_order_on_both_sides() {
    let (mut scheduler, _) = start();
    for id in 0..9 {
        scheduler.push(NEAR, Generation(u64::from(id % 3)), operation(id, 1, 1)).unwrap();
    }
    let mut cancelled = Vec::new();
    scheduler.cancel(Generation(1), |operation| cancelled.push(operation.id));
    assert_eq!((cancelled, ids(&scheduler, NEAR)), (vec![1, 4, 7], vec![0, 2, 3, 5, 6, 8]));

    (2..CAPACITY).for_each(|_| push(&mut scheduler, URGENT, operation(99, 1, 1)));
    let outcome = scheduler.move_where(NEAR, URGENT, |generation, _| generation == Generation(2));
    assert_eq!((outcome.moved, outcome.left_behind), (2, 1));
    assert_eq!((&ids(&scheduler, URGENT)[CAPACITY - 2..], ids(&scheduler, NEAR)), (&[2, 5][..], vec![0, 3, 6, 8]));
}

#[test]
fn later_calls_in_a_frame_carry_on_with_what_is_left() {
    let (mut scheduler, mut world) = start();
    scheduler.begin_frame(Duration::ZERO);
    push(&mut scheduler, RETIRE, operation(0, 2, 100));
    assert_eq!(scheduler.run_lane(RETIRE, &mut world), 2);
    push(&mut scheduler, RETIRE, operation(1, 99, 100));
    let calls =
        [scheduler.run_lane(RETIRE, &mut world), scheduler.run_spare(&mut world), scheduler.run_spare(&mut world)];
    assert_eq!(calls, [1, 17, 0]);
}

#[test]
fn a_pause_lasts_one_frame_and_no_budget_overrides_it() {
    let (mut scheduler, mut world) = start();
    push(&mut scheduler, NEAR, operation(0, 100, 100));
    for (pacing, paused, steps) in
        [(Pacing::Budgeted, true, 0), (Pacing::Budgeted, false, 20), (Pacing::Unbudgeted, true, 80)]
    {
        scheduler.begin_frame(Duration::ZERO);
        scheduler.set_pacing(pacing);
        if paused {
            scheduler.pause(NEAR);
        }
        assert_eq!(scheduler.run_spare(&mut world), steps);
    }
}

#[test]
fn steps_that_cost_nothing_still_end_the_frame() {
    let (mut scheduler, mut world) = start();
    push(&mut scheduler, FAR, operation(0, u32::MAX, 0));
    frame(&mut scheduler, &mut world);
    assert_eq!(scheduler.steps().len(), BUDGET.steps as usize);
}

#[test]
fn an_injected_delay_is_a_named_overrun_and_changes_no_virtual_decision() {
    let (mut scheduler, mut world) = start();
    scheduler.slow_down("work", micros(300));
    push(&mut scheduler, FAR, operation(0xA9B4_FFFF, 99, 200));
    assert_eq!(frame(&mut scheduler, &mut world), [0, 0, 0, 2000]);
    assert_eq!(scheduler.overruns().count(), 10);
    let text = scheduler.overruns().last().unwrap().to_string();
    assert!(text.starts_with("work of A9B4FFFF at cursor 9 took ") && text.ends_with(" us in lane far"), "{text}");
    assert!(scheduler.used(FAR).real >= micros(3000));
}

#[test]
fn the_real_clock_learns_that_a_step_no_longer_fits() {
    let (mut scheduler, mut world) = (scheduler(ClockKind::Real), World::default());
    scheduler.set_budget(Budget::new(micros(200), micros(250)));
    scheduler.slow_down("work", micros(400));
    push(&mut scheduler, NEAR, operation(0, u32::MAX, 10));
    // A busy machine only makes steps slower, so this holds on any.
    let learned = (0..200).any(|_| {
        frame(&mut scheduler, &mut world);
        assert!(scheduler.steps().len() <= 1);
        scheduler.ran_alone().is_some()
    });
    assert!(learned);
}

#[test]
fn work_that_a_step_defers_is_charged_to_its_lane_and_counts_towards_an_overrun() {
    static COPY: StepKind = StepKind::new("copy", Duration::from_micros(10), Duration::ZERO);
    struct Copying;

    impl Operation<()> for Copying {
        fn next(&mut self, (): &()) -> Next {
            Next::Ready(Step::new(&COPY, 0, 0, 0).deferring())
        }

        fn perform(&mut self, _: &Step, _: u32, (): &mut ()) -> Result<(), Retry> {
            Ok(())
        }
    }

    // The budget is so long that the steps' own time does not matter, however busy the machine is.
    let (budget, deferred) = (Duration::from_secs(100), Duration::from_secs(10));
    let [real, modelled] = [ClockKind::Real, ClockKind::Virtual].map(|clock| {
        let mut budget = Budget::new(budget, deferred / 2);
        budget.steps = 50;
        let mut scheduler = Scheduler::new(clock, budget, &[LaneOptions::new(NEAR, 1)]);
        assert!(scheduler.push(NEAR, Generation(0), Copying).is_ok());
        let mut steps = 0;
        for _ in 0..10 {
            scheduler.begin_frame(Duration::ZERO);
            steps = scheduler.run_spare(&mut ());
            scheduler.report_deferred(|_| deferred);
            assert_eq!(scheduler.overruns().count(), steps);
            assert!(scheduler.used(NEAR).real >= deferred * steps as u32);
        }
        steps
    });
    assert!((7..=8).contains(&real) && modelled == 50, "{real} and {modelled} steps");
}

#[test]
fn boxed_operations_of_different_types_share_a_lane_and_are_finished() {
    struct Nothing;

    impl Operation<World> for Nothing {
        fn next(&mut self, _: &World) -> Next {
            Next::Done
        }

        fn perform(&mut self, _: &Step, _: u32, _: &mut World) -> Result<(), Retry> {
            unreachable!("it has no step")
        }
    }

    let mut scheduler: Scheduler<Box<dyn Operation<World> + Send>> = scheduler(ClockKind::Virtual);
    scheduler.push(NEAR, Generation(0), Box::new(Nothing)).unwrap();
    scheduler.push(NEAR, Generation(0), Box::new(operation(7, 2, 1))).unwrap();
    let mut world = World::default();
    scheduler.run_spare(&mut world);
    assert_eq!((world.done, world.finished, scheduler.is_idle()), (vec![(7, 0), (7, 1)], vec![7], true));
}

#[test]
fn a_step_is_recorded_with_the_thread_that_performed_it() {
    with_watchdog(|| {
        let ((mut scheduler, mut world), both) = (start(), std::sync::Barrier::new(2));
        push(&mut scheduler, NEAR, operation(0, 1, 1));
        push(&mut scheduler, FAR, operation(1, 1, 1));
        scheduler.run_lane(NEAR, &mut world);
        let frame = always_sharing(1).run(|graph| {
            graph.job_on_caller("await_worker", (), |()| _ = both.wait());
            graph.job("lane", (), |()| _ = (scheduler.run_lane(FAR, &mut world), both.wait()));
        });
        assert_eq!((frame, Vec::from_iter(scheduler.steps().iter().map(|record| record.thread))), (Ok(()), vec![0, 1]));
    });
}

#[test]
#[should_panic(expected = "add up to 105%")]
fn shares_past_the_whole_are_refused() {
    let lanes = [LaneOptions::new(URGENT, 1).reserve(90), LaneOptions::new(FAR, 1).floor(15)];
    Scheduler::<TestOperation>::new(ClockKind::Virtual, BUDGET, &lanes);
}

#[test]
fn sixty_virtual_frames_are_a_second() {
    let mut clock = Clock::new(ClockKind::Virtual);
    let times: Vec<_> = (0..=60).map(|_| clock.tick().as_millis()).collect();
    assert_eq!((times[0], times[1], times[60]), (0, 16, 1000));
}

#[test]
fn operations_keep_their_places_when_a_later_one_ends_or_panics() {
    struct Fixed(&'static str);

    impl Operation<()> for Fixed {
        fn next(&mut self, (): &()) -> Next {
            assert_ne!(self.0, "panics");
            if self.0 == "ends" { Next::Done } else { Next::Waiting }
        }

        fn perform(&mut self, _: &Step, _: u32, (): &mut ()) -> Result<(), Retry> {
            unreachable!("it has no step")
        }
    }

    let mut scheduler = Scheduler::new(ClockKind::Virtual, BUDGET, &[LaneOptions::new(NEAR, 8)]);
    for name in ["first", "ends", "second", "ends", "third", "panics", "last"] {
        scheduler.push(NEAR, Generation(0), Fixed(name)).unwrap();
    }
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| scheduler.run_spare(&mut ()))).is_err());
    let names = Vec::from_iter(scheduler.queued(NEAR).map(|(_, operation)| operation.0));
    assert_eq!(names, ["first", "second", "third", "panics", "last"]);
}

#[test]
fn given_a_frames_answers_another_scheduler_takes_its_steps_whatever_they_cost() {
    // The replay's steps are far cheaper, so by itself it would take them all at once.
    let [(mut original, mut world), (mut replay, mut replayed)] = [1, 0].map(|scale| {
        let (mut scheduler, world) = start();
        for (id, (lane, units)) in (0..).zip([(URGENT, 70), (RETIRE, 10), (NEAR, 400), (FAR, 2500)]) {
            push(&mut scheduler, lane, operation(id, 300, units * scale));
        }
        (scheduler, world)
    });
    let (mut turns, mut ran_alone) = (0, 0);
    for _ in 0..40 {
        frame(&mut original, &mut world);
        replay.give_answers(Some(original.answers().clone()));
        frame(&mut replay, &mut replayed);
        assert_eq!((&replayed.done, replay.answers()), (&world.done, original.answers()));
        turns += usize::from(original.answers().turn.is_some());
        ran_alone += usize::from(replay.ran_alone().is_some());
    }
    assert!(turns > 0 && ran_alone > 0 && !replay.is_idle());
    replay.give_answers(None);
    frame(&mut replay, &mut replayed);
    assert!(replay.is_idle());
}
