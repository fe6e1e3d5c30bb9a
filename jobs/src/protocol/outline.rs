//! What was declared, and the edges that follow from it.

/// No job, or the end of a list.
const NONE: u32 = u32::MAX;

/// One thing that a job declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// It reads this resource.
    Read(u32),
    /// It writes this resource.
    Write(u32),
    /// It follows this job.
    After(u32),
}

/// Where a job may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    Anywhere,
    Caller,
    /// On any number of threads at once, a chunk at a time.
    Chunked,
}

/// The shape of a graph, without its code. Jobs are numbered in declaration order.
#[derive(Default)]
pub(crate) struct Outline {
    pub(crate) resources: u32,
    /// The uses of all jobs, one job after another.
    pub(crate) uses: Vec<Use>,
    /// Each job's placement and where its uses begin.
    pub(crate) jobs: Vec<(Placement, u32)>,
}

impl Outline {
    pub(crate) fn clear(&mut self) {
        self.resources = 0;
        self.uses.clear();
        self.jobs.clear();
    }

    /// Adds a job, which owns the uses pushed from now on.
    #[inline]
    pub(crate) fn begin_job(&mut self, placement: Placement) {
        assert!(self.uses.len() < NONE as usize && self.jobs.len() < NONE as usize, "the graph is too large");
        self.jobs.push((placement, self.uses.len() as u32));
    }

    pub(crate) fn len(&self) -> u32 {
        self.jobs.len() as u32
    }

    #[inline]
    pub(crate) fn placement(&self, job: u32) -> Placement {
        self.jobs[job as usize].0
    }

    fn uses(&self, job: u32) -> &[Use] {
        let end = self.jobs.get(job as usize + 1).map_or(self.uses.len(), |next| next.1 as usize);
        &self.uses[self.jobs[job as usize].1 as usize..end]
    }
}

/// An item of a list of jobs. Many lists share one vector, so that one pass builds them all without allocating.
#[derive(Clone, Copy)]
struct Link {
    job: u32,
    next: u32,
}

fn prepend(links: &mut Vec<Link>, head: &mut u32, job: u32) {
    links.push(Link { job, next: *head });
    *head = u32::try_from(links.len() - 1).expect("the graph is too large");
}

fn list(links: &[Link], head: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(links.get(head as usize), |link| links.get(link.next as usize)).map(|link| link.job)
}

#[derive(Clone, Copy)]
struct Vertex {
    successors: u32,
    predecessor_count: u32,
}

/// Who last touched a resource, while linking.
#[derive(Clone, Copy)]
struct History {
    writer: u32,
    readers_since: u32,
}

/// The order that jobs must keep. Every edge points to a later job, so there can be no cycle.
#[derive(Default)]
pub(crate) struct Edges {
    vertices: Vec<Vertex>,
    successors: Vec<Link>,
    histories: Vec<History>,
    readers: Vec<Link>,
}

impl Edges {
    /// Derives the edges among the jobs from `first` on, in time linear in their uses. Earlier jobs count as finished.
    pub(crate) fn link(&mut self, outline: &Outline, first: u32) {
        let Self { vertices, successors, histories, readers } = self;
        vertices.clear();
        vertices.resize(outline.jobs.len(), Vertex { successors: NONE, predecessor_count: 0 });
        histories.clear();
        histories.resize(outline.resources as usize, History { writer: NONE, readers_since: NONE });
        successors.clear();
        readers.clear();

        for job in first..outline.len() {
            let mut follow = |earlier: u32| {
                if !(first..job).contains(&earlier) {
                    return;
                }
                // Edges into `job` are all added now, so a repeated one can only be at the head of the list.
                let head = &mut vertices[earlier as usize].successors;
                if successors.get(*head as usize).is_none_or(|link| link.job != job) {
                    prepend(successors, head, job);
                    vertices[job as usize].predecessor_count += 1;
                }
            };
            for &used in outline.uses(job) {
                match used {
                    Use::Read(resource) => {
                        let history = &mut histories[resource as usize];
                        follow(history.writer);
                        prepend(readers, &mut history.readers_since, job);
                    }
                    Use::Write(resource) => {
                        let history = &mut histories[resource as usize];
                        match history.readers_since {
                            NONE => follow(history.writer),
                            // Each of them follows the last writer already.
                            head => list(readers, head).for_each(&mut follow),
                        }
                        *history = History { writer: job, readers_since: NONE };
                    }
                    Use::After(earlier) => follow(earlier),
                }
            }
        }
    }

    /// The jobs that wait for `job`, latest first.
    pub(crate) fn successors(&self, job: u32) -> impl Iterator<Item = u32> {
        list(&self.successors, self.vertices[job as usize].successors)
    }

    pub(crate) fn predecessor_count(&self, job: u32) -> u32 {
        self.vertices[job as usize].predecessor_count
    }

    pub(crate) fn is_sink(&self, job: u32) -> bool {
        self.vertices[job as usize].successors == NONE
    }
}
