//! Seeded graphs of updates that do not commute, against the same updates done in a plain loop.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

use fastrand::Rng;
use landfall_jobs::{Executor, Graph, Resource, read, write};

use crate::support::{always_sharing, with_watchdog};

const RESOURCES: usize = 10;

#[derive(Clone, Copy, Debug)]
enum Form {
    Plain,
    Pinned,
    Chunked(usize),
    /// Changes the length, which later chunked jobs must notice.
    Resize(usize),
}

#[derive(Debug)]
struct Spec {
    form: Form,
    inputs: [usize; 2],
    output: usize,
    after: Option<usize>,
    yields: bool,
}

fn random_specs(rng: &mut Rng) -> Vec<Spec> {
    let spec = |job| {
        let output = rng.usize(..RESOURCES);
        let forms =
            [Form::Plain, Form::Plain, Form::Pinned, Form::Chunked(rng.usize(1..9)), Form::Resize(rng.usize(..30))];
        Spec {
            form: rng.choice(forms).unwrap(),
            inputs: [(); 2].map(|()| (output + rng.usize(1..RESOURCES)) % RESOURCES),
            output,
            after: (job > 0 && rng.u8(..4) == 0).then(|| rng.usize(..job)),
            yields: rng.u8(..40) == 0,
        }
    };
    (0..200).map(spec).collect()
}

/// Depends on where the chunk starts, so it notices chunks of another size too.
fn update(job: usize, start: usize, items: &mut [u64], inputs: [&Vec<u64>; 2]) {
    let mix = |sum: u64, item: &u64| (sum ^ item).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(23);
    let salt = inputs.into_iter().flatten().fold((job * 1000 + start) as u64, mix);
    items.iter_mut().for_each(|item| *item = mix(salt, item));
}

fn serial(specs: &[Spec]) -> Vec<Vec<u64>> {
    let mut values = vec![vec![1; 20]; RESOURCES];
    for (job, spec) in specs.iter().enumerate() {
        let mut items = std::mem::take(&mut values[spec.output]);
        if let Form::Resize(length) = spec.form {
            items.resize(length, 1);
        }
        let length = if let Form::Chunked(length) = spec.form { length } else { usize::MAX };
        for (index, chunk) in items.chunks_mut(length).enumerate() {
            update(job, index * length, chunk, spec.inputs.map(|input| &values[input]));
        }
        values[spec.output] = items;
    }
    values
}

/// Catches an overlap or a broken edge even when the values happen to come out right.
struct OverlapChecks<'a> {
    specs: &'a [Spec],
    readers: [AtomicI32; RESOURCES],
    writers: [AtomicI32; RESOURCES],
    started: Vec<AtomicBool>,
    caller: std::thread::ThreadId,
}

impl OverlapChecks<'_> {
    fn around(&self, job: usize, work: impl FnOnce()) {
        let spec = &self.specs[job];
        let count = |change| {
            self.writers[spec.output].fetch_add(change, SeqCst);
            spec.inputs.iter().for_each(|&input| _ = self.readers[input].fetch_add(change, SeqCst));
        };
        self.started[job].store(true, SeqCst);
        count(1);
        if spec.yields {
            std::thread::yield_now();
        }
        work();
        assert_eq!(self.readers[spec.output].load(SeqCst), 0);
        assert!(spec.inputs.iter().all(|&input| self.writers[input].load(SeqCst) == 0));
        assert!(matches!(spec.form, Form::Chunked(_)) || self.writers[spec.output].load(SeqCst) == 1);
        assert!(!matches!(spec.form, Form::Pinned) || std::thread::current().id() == self.caller);
        let mut followers = self.specs.iter().zip(&self.started).filter(|(later, _)| later.after == Some(job));
        assert!(followers.all(|(_, started)| !started.load(SeqCst)));
        count(-1);
    }
}

fn declare<'g, 'env>(graph: &mut Graph<'g, 'env>, handles: &[Resource<'g, Vec<u64>>], checks: &'env OverlapChecks<'_>) {
    let mut ids = Vec::new();
    for (job, spec) in checks.specs.iter().enumerate() {
        let (inputs, output) =
            ((read(handles[spec.inputs[0]]), read(handles[spec.inputs[1]])), write(handles[spec.output]));
        let whole = move |((a, b), items): ((&Vec<u64>, &Vec<u64>), &mut Vec<u64>)| {
            if let Form::Resize(length) = spec.form {
                items.resize(length, 1);
            }
            checks.around(job, || update(job, 0, items, [a, b]));
        };
        let declared = match spec.form {
            Form::Plain | Form::Resize(_) => graph.job("plain", (inputs, output), whole),
            Form::Pinned => graph.job_on_caller("pinned", (inputs, output), whole),
            Form::Chunked(length) => {
                graph.for_chunks("chunked", output, length, inputs, move |start, items, (a, b)| {
                    checks.around(job, || update(job, start, items, [a, b]));
                })
            }
        };
        ids.push(spec.after.into_iter().fold(declared, |declared, earlier| declared.after(ids[earlier])).id());
    }
}

#[test]
fn any_number_of_workers_gives_the_result_of_declaration_order() {
    with_watchdog(|| {
        let mut executors = [
            always_sharing(0),
            always_sharing(1),
            always_sharing(3),
            always_sharing(8),
            always_sharing(70),
            Executor::new(2),
        ];
        for seed in 0..40 {
            let mut rng = Rng::with_seed(seed);
            let mut specs = random_specs(&mut rng);
            specs.truncate(rng.usize(..=200));
            let expected = serial(&specs);
            // Twice each, since a frame with the shape of the one before reuses its edges.
            for index in 0..2 * executors.len() {
                let executor = &mut executors[index / 2];
                let mut values = vec![vec![1; 20]; RESOURCES];
                let checks = OverlapChecks {
                    specs: &specs,
                    readers: Default::default(),
                    writers: Default::default(),
                    started: specs.iter().map(|_| false.into()).collect(),
                    caller: std::thread::current().id(),
                };
                executor.record_spans(seed % 2 == 0);
                // After a frame of nothing, the default executor begins alone and shares the rest part of the way in.
                if index % 2 == 0 {
                    executor.run(|_| ()).unwrap();
                }
                let frame = executor.run(|graph| {
                    let handles: Vec<_> = values.iter_mut().map(|value| graph.resource(value)).collect();
                    declare(graph, &handles, &checks);
                });
                assert_eq!((frame, &values), (Ok(()), &expected), "seed {seed}, {} workers", executor.workers());
            }
        }
    });
}
