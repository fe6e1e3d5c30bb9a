use landfall_jobs::*;

#[test]
fn jobs_borrow_stack_data_that_itself_borrows() {
    struct View<'a>(&'a mut u32);
    fn double((view, total): (&View<'_>, &mut u32)) {
        *total = *view.0 * 2;
    }
    for workers in [0, 2] {
        let (mut number, mut total, mut items) = (1, 0, Vec::new());
        let mut view = View(&mut number);
        let mut executor = Executor::new(workers);
        let frame = executor.run(|graph| {
            let (view, total, items) =
                (graph.resource(&mut view), graph.resource(&mut total), graph.resource(&mut items));
            graph.job("add", write(view), |view| *view.0 += 2);
            graph.job("double", (read(view), write(total)), double);
            graph.job_on_caller("size", (read(total), write(items), scratch()), |(total, items, scratch)| {
                items.resize(*scratch.alloc(*total as usize), 0_u32);
            });
            graph.for_chunks("fill", write(items), 4, (read(view), read(total)), |start, chunk, (view, _)| {
                chunk.fill(start as u32 + *view.0);
            });
        });
        assert_eq!((frame, items), (Ok(()), vec![3, 3, 3, 3, 7, 7]));
    }
}
