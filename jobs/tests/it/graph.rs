use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::thread::{self, ThreadId};
use std::time::Duration;

use landfall_jobs::{Executor, ExecutorOptions, read, scratch, write};

use crate::support::{NEAR, always_sharing, with_watchdog};

#[test]
fn jobs_borrow_stack_data_that_itself_borrows() {
    struct View<'a>(&'a mut u32);
    fn double((view, total): (&View<'_>, &mut u32)) {
        *total = *view.0 * 2;
    }
    for workers in [0, 2] {
        let (mut number, mut total, mut items) = (1, 0, Vec::new());
        let mut view = View(&mut number);
        let frame = always_sharing(workers).run(|graph| {
            let (view, total, items) =
                (graph.resource(&mut view), graph.resource(&mut total), graph.resource(&mut items));
            graph.job("add", write(view), |view| *view.0 += 2);
            graph.job("double", (read(view), write(total)), double);
            graph.job_on_caller("size", (read(total), write(items)), |(total, items)| items.resize(*total as usize, 0));
            graph.for_chunks("fill", write(items), 4, read(view), |start, chunk, view| {
                chunk.fill(start as u32 + *view.0)
            });
        });
        assert_eq!((frame, items), (Ok(()), vec![3, 3, 3, 3, 7, 7]));
    }
}

#[test]
fn readers_and_chunks_really_overlap() {
    with_watchdog(|| {
        let (all_three, mut value, mut items) = (Barrier::new(3), 0, [0; 3]);
        let meet = || _ = all_three.wait();
        let mut executor = always_sharing(2);
        let readers = executor.run(|graph| {
            let value = graph.resource(&mut value);
            (0..3).for_each(|_| _ = graph.job("read", read(value), |_| meet()));
        });
        let chunks = executor.run(|graph| {
            let items = graph.resource(&mut items);
            graph.for_chunks("chunks", write(items), 1, (), |_, _: &mut [u8], ()| meet());
        });
        assert_eq!((readers, chunks), (Ok(()), Ok(())));
    });
}

#[test]
fn a_frame_that_begins_alone_is_shared_once_its_jobs_turn_out_slow() {
    with_watchdog(|| {
        let (mut executor, both) = (Executor::new(1), Barrier::new(2));
        for _ in 0..10 {
            executor.run(|_| ()).unwrap();
        }
        let frame = executor.run(|graph| {
            graph.job("slow", (), |()| thread::sleep(Duration::from_millis(1)));
            (0..2).for_each(|_| _ = graph.job("meet", (), |()| _ = both.wait()));
        });
        assert_eq!(frame, Ok(()));
    });
}

#[test]
fn workers_past_the_limit_take_no_part() {
    let mut executor = always_sharing(4);
    executor.record_spans(true);
    for limit in [0, 1, 2] {
        executor.limit_workers(limit);
        let sleep = |()| thread::sleep(Duration::from_micros(200));
        executor.run(|graph| (0..40).for_each(|_| _ = graph.job("sleep", (), sleep))).unwrap();
        assert!(executor.last_frame().spans().iter().all(|span| span.thread <= limit));
    }
}

#[test]
fn every_worker_has_run_the_hook_before_the_first_frame() {
    static SEEN: AtomicUsize = AtomicUsize::new(0);
    let mut options = ExecutorOptions::new(3);
    options.on_worker_start = |worker| _ = SEEN.fetch_or(1 << worker, SeqCst);
    let _executor = Executor::with_options(options);
    assert_eq!(SEEN.load(SeqCst), 0b1110);
}

#[test]
fn scratch_is_empty_for_every_job() {
    let mut addresses = [0; 2];
    let frame = Executor::new(0).run(|graph| {
        for address in &mut addresses {
            graph
                .job("allocate", scratch(), |arena| *address = arena.alloc_slice_fill_copy(1000, 0_u8).as_ptr().addr());
        }
    });
    assert_eq!((frame, addresses[0]), (Ok(()), addresses[1]));
}

/// Notes the thread that drops it.
struct NotSend(Rc<Cell<Option<ThreadId>>>);

impl Drop for NotSend {
    fn drop(&mut self) {
        self.0.set(Some(thread::current().id()));
    }
}

#[test]
fn a_panic_is_named_and_drops_what_follows_and_the_next_frame_runs() {
    with_watchdog(|| {
        for (workers, in_a_chunk) in [(0, false), (0, true), (3, false), (3, true)] {
            let mut executor = always_sharing(workers);
            let (token, dropped_on, mut items) = (Arc::new(()), Rc::default(), vec![0_u8; 100]);
            let [a, b, c] = [(); 3].map(|()| Arc::clone(&token));
            let not_send = NotSend(Rc::clone(&dropped_on));
            let frame = executor.run(|graph| {
                let items = graph.resource(&mut items);
                if in_a_chunk {
                    graph.for_chunks("failing", write(items), 7, (), move |start, _, ()| {
                        assert!(start != 49, "bad {a:?}")
                    });
                } else {
                    graph.job("failing", write(items), move |_| panic!("bad {a:?}"));
                }
                graph.job("plain", write(items), move |items| items.push(Arc::strong_count(&b) as u8));
                graph.for_chunks("chunked", write(items), 7, (), move |_, chunk, ()| {
                    chunk.fill(Arc::strong_count(&c) as u8)
                });
                graph.job_on_caller("pinned", write(items), move |items| {
                    items.push(Rc::strong_count(&not_send.0) as u8)
                });
            });
            assert_eq!(frame.unwrap_err().to_string(), "job `failing` panicked: bad ()");
            assert_eq!(items, [0; 100]);
            assert_eq!((Arc::strong_count(&token), dropped_on.get()), (1, Some(thread::current().id())));

            let frame = executor.run(|graph| _ = graph.job("next", (), |()| items.clear()));
            assert_eq!((frame, items.len()), (Ok(()), 0));
        }
    });
}

#[test]
fn panics_in_destructors_do_not_hide_the_first_or_escape() {
    struct PanicsOnDrop;
    impl Drop for PanicsOnDrop {
        fn drop(&mut self) {
            panic!("second");
        }
    }
    with_watchdog(|| {
        for workers in [0, 2] {
            let value = PanicsOnDrop;
            let frame = always_sharing(workers).run(|graph| {
                let first = graph.job("first", (), |()| std::panic::panic_any(PanicsOnDrop)).id();
                graph.job("second", (), move |()| drop(value)).after(first);
            });
            assert_eq!(frame.unwrap_err().job, "first");
        }
    });
}

#[test]
fn naming_a_written_resource_twice_is_refused_and_leaks_nothing() {
    for misuse in 0..4 {
        let (mut executor, token, mut items) = (always_sharing(1), Arc::new(()), vec![0_u8]);
        let held = Arc::clone(&token);
        let refusal = catch_unwind(AssertUnwindSafe(|| {
            executor.run(|graph| {
                let items = graph.resource(&mut items);
                graph.job("valid", write(items), move |items| items.push(Arc::strong_count(&held) as u8));
                match misuse {
                    0 => graph.job("twice", (read(items), write(items)), |_| ()),
                    1 => graph.job("twice", (write(items), write(items)), |_| ()),
                    2 => graph.job_on_caller("twice", (write(items), (scratch(), read(items))), |_| ()),
                    _ => graph.for_chunks("twice", write(items), 1, read(items), |_, _: &mut [u8], _| ()),
                };
            })
        }));
        let message = refusal.unwrap_err().downcast::<String>().unwrap();
        assert!(message.contains("job `twice` writes resource 0") && message.contains("Vec<u8>"), "{message}");
        assert_eq!((Arc::strong_count(&token), items.len(), executor.run(|_| ())), (1, 1, Ok(())));
    }
}

#[test]
fn dot_shows_lanes_placements_and_each_edge_once() {
    let (mut executor, mut a, mut b) = (Executor::new(0), [0_u8], 0);
    let frame = executor.run(|graph| {
        let (a, b) = (graph.resource(&mut a), graph.resource(&mut b));
        let first = graph.job(r#"say "hi""#, (write(a), write(b)), |_| ()).lane(NEAR).id();
        graph.job_on_caller("both", (read(a), read(b)), |_| ()).after(first);
        graph.for_chunks("again", write(a), 1, (), |_, _: &mut [u8], ()| ());
    });
    let expected = r##"digraph frame {
  node [shape=box];
  0 [label="say \"hi\"\nlane near", style=filled, fillcolor="#00C000"];
  0 -> 1 [label="[u8; 1]\ni32"];
  1 [label="both", peripheries=2];
  1 -> 2 [label="[u8; 1]"];
  2 [label="again", shape=box3d];
}
"##;
    assert_eq!((frame, executor.last_frame().dot().as_str()), (Ok(()), expected));
    assert!(executor.last_frame().spans().is_empty());
}

#[test]
fn dot_edges_name_the_resources_that_cause_them() {
    let (mut executor, mut wind, mut lists) = (Executor::new(0), 0.0, [Vec::<String>::new(), Vec::new()]);
    let frame = executor.run(|graph| {
        let (wind, [a, b]) =
            (graph.named_resource("wind", &mut wind), lists.each_mut().map(|list| graph.resource(list)));
        let first = graph.job("first", (write(wind), read(a)), |_| ()).id();
        graph.job("second", (read(wind), read(a), write(b)), |_| ());
        graph.job("third", read(b), |_| ()).after(first);
    });
    let dot = executor.last_frame().dot();
    let edges = Vec::from_iter(dot.lines().filter(|line| line.contains("->")).map(str::trim));
    let expected = [r#"0 -> 2 [label="after"];"#, r#"0 -> 1 [label="wind"];"#, r#"1 -> 2 [label="Vec<String> #2"];"#];
    assert_eq!((frame, edges), (Ok(()), expected.to_vec()));
}

#[test]
fn the_critical_path_takes_the_longer_side_of_a_diamond() {
    for long_side in ["left", "right"] {
        let mut executor = Executor::new(0);
        executor.record_spans(true);
        let sleep = |name| move |()| thread::sleep(Duration::from_millis(if name == long_side { 5 } else { 0 }));
        let frame = executor.run(|graph| {
            let top = graph.job("top", (), |()| ()).id();
            let [left, right] = ["left", "right"].map(|name| graph.job(name, (), sleep(name)).after(top).id());
            graph.job("bottom", (), |()| ()).after(left).after(right);
        });
        let report = executor.last_frame();
        // On a busy machine either side can be the longer, so the spans decide which.
        let longer = report.spans()[1..3].iter().max_by_key(|span| span.end - span.start).unwrap();
        let path: Vec<_> = report.critical_path().iter().map(|span| span.name).collect();
        assert_eq!((frame, path), (Ok(()), vec!["top", longer.name, "bottom"]));
        assert!(report.spans().windows(2).all(|pair| pair[0].end <= pair[1].start));
        // The jobs are numbered top, left, right, bottom.
        let span = executor.span_with(|job, _| Duration::from_secs([1, 20, 10, 3][job as usize]));
        assert_eq!(span, Duration::from_secs(24));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn idle_workers_park() {
    static STAT: std::sync::OnceLock<std::path::PathBuf> = std::sync::OnceLock::new();
    with_watchdog(|| {
        let mut options = ExecutorOptions::new(1);
        options.sharing = landfall_jobs::Sharing::Always;
        options.on_worker_start = |_| _ = STAT.set(std::fs::canonicalize("/proc/thread-self/stat").unwrap());
        let mut executor = Executor::with_options(options);
        // Frames at a steady rate make it expect another, which never comes.
        for _ in 0..20 {
            executor.run(|graph| (0..8).for_each(|_| _ = graph.job("empty", (), |()| ()))).unwrap();
        }
        // A thread that went on spinning would never be listed as sleeping.
        while !std::fs::read_to_string(STAT.get().unwrap()).unwrap().contains(") S ") {
            thread::sleep(Duration::from_millis(1));
        }
    });
}
