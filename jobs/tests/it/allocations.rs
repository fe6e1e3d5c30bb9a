//! A steady frame allocates nothing, on any of its threads.
#![expect(unsafe_code, reason = "an allocator is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use landfall_jobs::{Background, ClockKind, Executor, ExecutorOptions, Sharing, read, scratch, write};

use crate::support::{FAR, NEAR, World, always_sharing, frame, operation, push, scheduler};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static ONE_TEST_AT_A_TIME: Mutex<()> = Mutex::new(());

thread_local! {
    /// Other tests run in this process too.
    static COUNTED: Cell<bool> = const { Cell::new(false) };
}

struct Counting;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(usize::from(COUNTED.get()), SeqCst);
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn steady_frames_allocate_nothing() {
    let _alone = ONE_TEST_AT_A_TIME.lock();
    COUNTED.set(true);
    let modes = [(0, Sharing::Always), (2, Sharing::Always), (2, Sharing::WhenItPays)];
    for ((workers, sharing), spans) in modes.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let mut options = ExecutorOptions::new(workers);
        (options.sharing, options.on_worker_start) = (sharing, |_| COUNTED.set(true));
        let (mut executor, mut background) = (Executor::with_options(options), Background::<()>::new(1));
        executor.record_spans(spans);
        let mut lanes = scheduler(ClockKind::Real);
        let mut world = World { done: Vec::with_capacity(100_000), finished: Vec::with_capacity(1000), frame: 0 };
        let (mut items, mut total) = (vec![1_u64; 1000], 0);
        let mut copies = Vec::new();

        let mut allocations_in = |frames| {
            let before = ALLOCATIONS.load(SeqCst);
            for _ in 0..frames {
                let outcome =
                    executor.run(|graph| {
                        let (items, total) = (graph.resource(&mut items), graph.resource(&mut total));
                        let copies = graph.resource(&mut copies);
                        graph.job("lanes", (), |()| {
                            _ = lanes.move_where(FAR, NEAR, |_, _| true);
                            lanes.cancel_where(|_, _, _| true, drop);
                            push(&mut lanes, FAR, operation(0, 20, 1));
                            frame(&mut lanes, &mut world);
                            assert_eq!(background.drain().count(), 0);
                        });
                        graph.for_chunks("scale", write(items), 100, scratch(), |_, chunk, arena| {
                            let copy = arena.alloc_slice_copy(chunk);
                            chunk.swap_with_slice(copy);
                        });
                        graph.map_chunks("count", read(items), 100, (), |_, chunk, ()| chunk.len()).scatter(
                            "copy",
                            write(copies),
                            |_, chunk, part, ()| part.copy_from_slice(chunk),
                        );
                        graph
                            .map_chunks("sums", read(copies), 100, (), |_, chunk, ()| chunk.iter().sum::<u64>())
                            .reduce("total", write(total), 0, |total, part| total + part);
                        (0..100).for_each(|_| _ = graph.job("look", read(items), |_| ()).lane(NEAR));
                        graph.job_on_caller("sum", (read(items), write(total)), |(items, total)| {
                            *total = items.iter().sum()
                        });
                    });
                outcome.unwrap();
                assert!(executor.last_frame().work() >= executor.last_frame().span());
            }
            ALLOCATIONS.load(SeqCst) - before
        };
        // The first frames size the arena and the tables, which also shows that the count works.
        assert!(allocations_in(3) > 0);
        assert_eq!(allocations_in(200), 0, "{workers} workers, {sharing:?}, spans {spans}");
    }
    COUNTED.set(false);
}

#[test]
fn declaring_the_same_jobs_in_another_order_allocates_nothing() {
    let _alone = ONE_TEST_AT_A_TIME.lock();
    COUNTED.set(true);
    for mut executor in [Executor::new(0), always_sharing(1)] {
        executor.record_spans(true);
        let (mut rng, mut values, mut order) = (fastrand::Rng::with_seed(1), [0; 8], Vec::from_iter(0..72));
        let mut before = 0;
        for number in 0..100 {
            // The first order has few edges: every writer comes before every reader.
            if number < 3 {
                before = ALLOCATIONS.load(SeqCst);
            } else {
                rng.shuffle(&mut order);
            }
            let outcome = executor.run(|graph| {
                let values = values.each_mut().map(|value| graph.resource(value));
                for &job in &order {
                    match job {
                        0..32 => graph.job("write", write(values[job % 8]), |value| *value += 1),
                        _ => graph.job("read", (read(values[job % 8]), read(values[job / 9])), |_| ()),
                    };
                }
            });
            outcome.unwrap();
        }
        assert_eq!(ALLOCATIONS.load(SeqCst), before, "{} workers", executor.workers());
    }
    COUNTED.set(false);
}
