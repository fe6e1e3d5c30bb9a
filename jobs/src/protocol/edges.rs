//! What was declared, and the edges that follow from it.

/// No job, or the end of a list.
const NONE: u32 = u32::MAX;

/// Where a job may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    Anywhere,
    Caller,
    /// On any number of threads at once, a chunk at a time.
    Chunked,
}

/// One thing that was declared: a new job with its placement, or something that the latest job reads, writes or waits
/// for. It is packed into 32 bits because most of the cost of declaring a job is the stores.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Declaration(u32);

impl Declaration {
    /// Two bits say what kind it is, and the rest are the number of a resource or a job.
    pub(crate) const NUMBER_LIMIT: u32 = 1 << 30;
    const JOB: u32 = 0;
    const READ: u32 = 1;
    const WRITE: u32 = 2;
    const AFTER: u32 = 3;

    pub(crate) const fn job(placement: Placement) -> Self {
        Self((placement as u32) << 2 | Self::JOB)
    }

    pub(crate) const fn read(resource: u32) -> Self {
        Self(resource << 2 | Self::READ)
    }

    pub(crate) const fn write(resource: u32) -> Self {
        Self(resource << 2 | Self::WRITE)
    }

    pub(crate) const fn after(job: u32) -> Self {
        Self(job << 2 | Self::AFTER)
    }

    pub(crate) const fn is_write(self) -> bool {
        self.0 & 3 == Self::WRITE
    }

    pub(crate) const fn number(self) -> u32 {
        self.0 >> 2
    }
}

/// A graph without its code. Jobs are numbered in the order of their items.
#[derive(Default)]
pub(crate) struct Declarations {
    pub(crate) resources: u32,
    pub(crate) items: Vec<Declaration>,
}

/// An item of a list of jobs. Many lists share one vector, so that one pass builds them all without allocating.
#[derive(Clone, Copy)]
struct Link {
    job: u32,
    next: u32,
}

fn prepend(links: &mut Vec<Link>, head: &mut u32, job: u32) {
    links.push(Link { job, next: *head });
    *head = links.len() as u32 - 1;
}

fn list(links: &[Link], head: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(links.get(head as usize), |link| links.get(link.next as usize)).map(|link| link.job)
}

#[derive(Clone, Copy)]
struct Vertex {
    successors: u32,
    predecessor_count: u32,
    placement: Placement,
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
    pub(crate) fn link(&mut self, declarations: &Declarations, first: u32) {
        // An item makes at most two edges, so this keeps every index within 32 bits.
        assert!(declarations.items.len() < Declaration::NUMBER_LIMIT as usize, "the graph is too large");
        let Self { vertices, successors, histories, readers } = self;
        vertices.clear();
        histories.clear();
        histories.resize(declarations.resources as usize, History { writer: NONE, readers_since: NONE });
        successors.clear();
        readers.clear();

        for &item in &declarations.items {
            if item.0 & 3 == Declaration::JOB {
                let placement = [Placement::Anywhere, Placement::Caller, Placement::Chunked][item.number() as usize];
                vertices.push(Vertex { successors: NONE, predecessor_count: 0, placement });
                continue;
            }
            let job = vertices.len() as u32 - 1;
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
            match item.0 & 3 {
                Declaration::READ => {
                    let history = &mut histories[item.number() as usize];
                    follow(history.writer);
                    prepend(readers, &mut history.readers_since, job);
                }
                Declaration::WRITE => {
                    let history = &mut histories[item.number() as usize];
                    match history.readers_since {
                        NONE => follow(history.writer),
                        // Each of them follows the last writer already.
                        head => list(readers, head).for_each(follow),
                    }
                    *history = History { writer: job, readers_since: NONE };
                }
                _ => follow(item.number()),
            }
        }
    }

    pub(crate) fn jobs(&self) -> u32 {
        self.vertices.len() as u32
    }

    pub(crate) fn placement(&self, job: u32) -> Placement {
        self.vertices[job as usize].placement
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
