//! Columns, reductions and scatters, against plain loops, with several numbers of workers.

use std::sync::Barrier;
use std::time::Duration;

use fastrand::Rng;
use landfall_jobs::{Executor, Offsets, partitioned, read, scratch, write};

use crate::support::{always_sharing, with_watchdog};

/// Calls `test` with executors of every kind, seeded rows that may be none, and a length for their chunks.
fn for_random_rows(test: fn(&mut Executor, Vec<u32>, usize)) {
    with_watchdog(move || {
        let mut executors =
            [Executor::new(0), Executor::new(1), always_sharing(1), always_sharing(3), always_sharing(20)];
        for seed in 0..30 {
            let mut rng = Rng::with_seed(seed);
            let rows = Vec::from_iter((0..if seed < 3 { seed } else { rng.u64(..500) }).map(|_| rng.u32(..1000)));
            let chunk_length = if seed == 3 { usize::MAX } else { rng.usize(1..40) };
            executors.iter_mut().for_each(|executor| test(executor, rows.clone(), chunk_length));
        }
    });
}

#[test]
fn columns_are_divided_in_step() {
    for_random_rows(|executor, mut inputs, length| {
        let (mut sums, mut texts, mut step) = (vec![0; inputs.len()], vec![String::new(); inputs.len()], 7);
        let frame = executor.run(|graph| {
            let (inputs, step) = (graph.resource(&mut inputs), graph.resource(&mut step));
            let (sums, texts) = (graph.resource(&mut sums[..]), graph.resource(&mut texts));
            let columns = (read(inputs), (write(sums), write(texts)));
            graph.for_chunks("step", columns, length, read(step), |start, (inputs, (sums, texts)), step| {
                for (row, input) in inputs.iter().enumerate() {
                    (sums[row], texts[row]) = (input + step, (start + row).to_string());
                }
            });
        });
        assert_eq!((frame, sums), (Ok(()), Vec::from_iter(inputs.iter().map(|input| input + 7))));
        assert_eq!(texts, Vec::from_iter((0..inputs.len()).map(|row| row.to_string())));
    });
}

#[test]
fn for_each_gives_every_item_with_its_index() {
    for_random_rows(|executor, mut rows, _| {
        let mut copies = vec![0; rows.len()];
        let frame = executor.run(|graph| {
            let (rows, copies) = (graph.resource(&mut rows), graph.resource(&mut copies));
            graph.for_each("copy", write(copies), read(rows), |index, copy, rows| *copy += rows[index]);
        });
        assert_eq!((frame, copies), (Ok(()), rows));
    });
}

#[test]
fn a_reduction_combines_in_the_order_of_the_chunks() {
    // The sum of these depends on the order.
    fn sum(rows: &[u32]) -> f32 {
        rows.iter().map(|&row| 1.0 / (row + 1) as f32).sum()
    }
    for_random_rows(|executor, mut rows, length| {
        let (mut total, mut starts) = (f32::NAN, vec![9]);
        let frame = executor.run(|graph| {
            let (rows, total, starts) =
                (graph.resource(&mut rows), graph.resource(&mut total), graph.resource(&mut starts));
            let sums = graph.map_chunks("sums", read(rows), length, (), |_, rows, ()| sum(rows));
            sums.reduce("total", write(total), 0.5, |total, part| total + part);
            let each = graph.map_chunks("starts", read(rows), length, scratch(), |start, _, arena| *arena.alloc(start));
            each.reduce("list", write(starts), Vec::new(), |list, start| [list, vec![start]].concat());
        });
        let expected = rows.chunks(length).map(sum).fold(0.5, |total, part| total + part);
        assert_eq!((frame, total, starts), (Ok(()), expected, Vec::from_iter((0..rows.len()).step_by(length))));
    });
}

#[test]
fn a_scatter_keeps_the_order_of_the_rows_in_every_output() {
    for_random_rows(|executor, mut rows, length| {
        let (mut kept, mut limit) = (vec![false; rows.len()], 300);
        let (mut values, mut indices) = (vec![1; 100], Vec::new());
        let frame = executor.run(|graph| {
            let columns = (read(graph.resource(&mut rows)), write(graph.resource(&mut kept)));
            let outputs = (write(graph.resource(&mut values)), write(graph.resource(&mut indices)));
            let limit = graph.resource(&mut limit);
            let counts = graph.map_chunks("count", columns, length, read(limit), |_, (rows, kept), limit| {
                kept.iter_mut().zip(rows).for_each(|(kept, row)| *kept = row < limit);
                kept.iter().filter(|&&kept| kept).count()
            });
            counts.scatter("scatter", outputs, |start, (rows, kept), (values, indices), _| {
                for (place, row) in (0..rows.len()).filter(|&row| kept[row]).enumerate() {
                    (values[place], indices[place]) = (rows[row], start + row);
                }
            });
        });
        let expected = rows.iter().copied().zip(0_usize..).filter(|&(row, _)| row < 300).unzip();
        assert_eq!((frame, (values, indices)), (Ok(()), expected));
    });
}

#[test]
fn partitioned_columns_give_each_chunk_the_parts_of_its_rows() {
    for_random_rows(|executor, mut rows, length| {
        let repeated = |rows: &[u32], modulus| {
            Vec::from_iter(rows.iter().flat_map(|&row| std::iter::repeat_n(row, row as usize % modulus)))
        };
        let mut offsets = [Offsets::default(), Offsets::with_capacity(9)];
        let totals =
            [3, 5].map(|modulus| offsets[modulus / 4].set_lengths(rows.iter().map(|&row| row as usize % modulus)));
        let (mut exact, mut roomy) = (vec![0; totals[0]], vec![0; totals[1] + 1]);
        let frame = executor.run(|graph| {
            let [threes, fives] = offsets.each_mut().map(|offsets| read(graph.resource(offsets)));
            let exact = partitioned(write(graph.resource(&mut exact)), threes);
            let columns =
                (read(graph.resource(&mut rows)), exact, partitioned(write(graph.resource(&mut roomy)), fives));
            graph.for_chunks("repeat", columns, length, (), |_, (rows, exact, roomy), ()| {
                exact.copy_from_slice(&repeated(rows, 3));
                roomy.copy_from_slice(&repeated(rows, 5));
            });
        });
        assert!(
            rows.iter().enumerate().all(|(part, row)| exact[offsets[0].range(part)].iter().all(|item| item == row))
        );
        assert_eq!((frame, roomy.pop(), exact, roomy), (Ok(()), Some(0), repeated(&rows, 3), repeated(&rows, 5)));
    });
}

#[test]
fn columns_that_do_not_fit_together_fail_the_job_before_any_chunk_runs() {
    for workers in [0, 2] {
        let (mut three, mut four, mut offsets) = ([0_u8; 3], [0_u8; 4], Offsets::default());
        offsets.set_lengths([2, 2]);
        let unequal = always_sharing(workers).run(|graph| {
            let columns = (write(graph.resource(&mut three)), read(graph.resource(&mut four)));
            graph.for_chunks("zip", columns, 1, (), |_, (three, _), ()| three.fill(1));
        });
        let short = always_sharing(workers).run(|graph| {
            let column = partitioned(write(graph.resource(&mut three)), read(graph.resource(&mut offsets)));
            graph.for_chunks("parts", column, 1, (), |_, part, ()| part.fill(1));
        });
        assert_eq!(unequal.unwrap_err().message, "its columns have unequal numbers of rows: [3, 4]");
        assert_eq!(short.unwrap_err().message, "its parts need 4 items, and the column has 3");
        assert_eq!(three, [0; 3]);
    }
}

#[test]
fn the_results_of_a_job_that_panicked_are_never_used() {
    for workers in [0, 2] {
        let (mut rows, mut total, mut output) = ([1_u8; 50], 7, vec![7_u8]);
        let count = |start, _: &[u8], ()| if start == 30 { panic!("no count") } else { 1_usize };
        let reduced = always_sharing(workers).run(|graph| {
            let (rows, total) = (graph.resource(&mut rows), graph.resource(&mut total));
            graph.map_chunks("count", read(rows), 10, (), count).reduce("sum", write(total), 0, |a, b| a + b);
        });
        let scattered = always_sharing(workers).run(|graph| {
            let (rows, output) = (graph.resource(&mut rows), graph.resource(&mut output));
            graph
                .map_chunks("count", read(rows), 10, (), count)
                .scatter("fill", write(output), |_, _, part, ()| part.fill(0));
        });
        assert_eq!(
            (reduced.unwrap_err().job, scattered.unwrap_err().job, total, output),
            ("count", "count", 7, vec![7])
        );
    }
}

#[test]
fn a_frame_that_begins_alone_is_shared_in_the_middle_of_a_slow_chunked_job() {
    with_watchdog(|| {
        let (mut executor, both, mut rows) = (Executor::new(1), Barrier::new(2), Vec::new());
        for length in [0, 0, 0, 3] {
            rows.resize(length, 0);
            let frame = executor.run(|graph| {
                let rows = graph.resource(&mut rows);
                graph.for_chunks("slow", write(rows), 1, (), |start, row, ()| {
                    if start == 0 {
                        std::thread::sleep(Duration::from_millis(1));
                    } else {
                        both.wait();
                    }
                    row[0] += 1;
                });
            });
            assert_eq!((frame, &rows), (Ok(()), &vec![1; length]));
        }
    });
}

#[test]
fn work_counts_every_chunk_and_span_only_the_longest() {
    for mut executor in [Executor::new(0), always_sharing(2)] {
        let (mut rows, millisecond) = ([0_u8; 9], Duration::from_millis(1));
        executor.record_spans(true);
        let frame = executor.run(|graph| {
            let rows = graph.resource(&mut rows);
            graph.job("before", write(rows), |_| std::thread::sleep(millisecond));
            graph.for_chunks("chunks", read(rows), 1, (), |_, _, ()| std::thread::sleep(millisecond));
        });
        let report = executor.last_frame();
        let (before, chunks) = report.spans().split_first().unwrap();
        let longest = chunks.iter().map(|span| span.longest_chunk).max().unwrap();
        assert_eq!((frame, report.span()), (Ok(()), before.end - before.start + longest));
        assert_eq!(report.work(), report.spans().iter().map(|span| span.end - span.start).sum());
        assert_eq!(report.span(), report.critical_path().iter().map(|span| span.longest_chunk).sum());
        assert!(longest >= millisecond && report.work() >= report.span() + 8 * millisecond);
    }
}

#[test]
fn a_slowed_job_takes_its_delay_even_without_chunks() {
    let (mut executor, delay) = (Executor::new(0), Duration::from_millis(1));
    executor.record_spans(true);
    ["whole", "empty"].into_iter().for_each(|name| executor.slow_down(name, delay));
    let mut rows = Vec::<u32>::new();
    let frame = executor.run(|graph| {
        let rows = graph.resource(&mut rows);
        graph.job("whole", read(rows), |_| ());
        graph.for_each("empty", write(rows), (), |_, row, ()| *row += 1);
    });
    frame.unwrap();
    for name in executor.last_frame().names() {
        assert!(executor.last_frame().spans().iter().any(|span| span.name == name && span.end - span.start >= delay));
    }
}
