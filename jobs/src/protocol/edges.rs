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

/// What a [`Declaration`] says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A new job begins. The declarations up to the next one are about it.
    Job,
    /// It reads the resource with this number.
    Read,
    /// It writes the resource with this number.
    Write,
    /// It waits for the job with this number.
    After,
}

/// A [`Kind`] and a number, packed into 32 bits because most of the cost of declaring a job is the stores.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Declaration(u32);

impl Declaration {
    pub(crate) const NUMBER_LIMIT: u32 = 1 << 30;

    pub(crate) const fn new(kind: Kind, number: u32) -> Self {
        Self(number << 2 | kind as u32)
    }

    pub(crate) const fn job(placement: Placement) -> Self {
        Self::new(Kind::Job, placement as u32)
    }

    pub(crate) const fn kind(self) -> Kind {
        match self.0 & 3 {
            0 => Kind::Job,
            1 => Kind::Read,
            2 => Kind::Write,
            _ => Kind::After,
        }
    }

    pub(crate) const fn number(self) -> u32 {
        self.0 >> 2
    }
}

/// A graph without its code. Jobs are numbered in the order declared.
#[derive(Default)]
pub(crate) struct Declarations {
    pub(crate) resources: u32,
    pub(crate) items: Vec<Declaration>,
}

impl Declarations {
    /// What each job reads, writes and waits for, in job order.
    pub(crate) fn by_job(&self) -> impl Iterator<Item = &[Declaration]> {
        self.items.split(|item| item.kind() == Kind::Job).skip(1)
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

/// Which jobs last used a resource, while edges are derived.
#[derive(Clone, Copy)]
struct History {
    writer: u32,
    readers_since: u32,
}

/// The order that jobs must keep. Every edge points to a later job, so there can be no cycle.
#[derive(Default)]
pub(crate) struct Edges {
    /// What they were derived from.
    items: Vec<Declaration>,
    vertices: Vec<Vertex>,
    successors: Vec<Link>,
    histories: Vec<History>,
    readers: Vec<Link>,
}

impl Edges {
    /// Becomes the edges of `declarations`, in time linear in their number. False if it already was.
    pub(crate) fn update(&mut self, declarations: &Declarations) -> bool {
        if self.items == declarations.items {
            return false;
        }
        // An item makes at most two edges, so this keeps every index within 32 bits.
        assert!(declarations.items.len() < Declaration::NUMBER_LIMIT as usize, "the graph is too large");
        let Self { items, vertices, successors, histories, readers } = self;
        items.clone_from(&declarations.items);
        vertices.clear();
        histories.clear();
        histories.resize(declarations.resources as usize, History { writer: NONE, readers_since: NONE });
        successors.clear();
        readers.clear();
        // Room for any order of the same declarations, so that a change of order allocates nothing.
        successors.reserve(2 * items.len());
        readers.reserve(items.len());

        for &item in &declarations.items {
            let job = (vertices.len() as u32).wrapping_sub(1);
            let mut follow = |earlier: u32| {
                if earlier >= job {
                    return;
                }
                // Edges into `job` are all added now, so a repeated one can only be at the head of the list.
                let head = &mut vertices[earlier as usize].successors;
                if successors.get(*head as usize).is_none_or(|link| link.job != job) {
                    prepend(successors, head, job);
                    vertices[job as usize].predecessor_count += 1;
                }
            };
            match item.kind() {
                Kind::Job => {
                    let placement =
                        [Placement::Anywhere, Placement::Caller, Placement::Chunked][item.number() as usize];
                    vertices.push(Vertex { successors: NONE, predecessor_count: 0, placement });
                }
                Kind::Read => {
                    let history = &mut histories[item.number() as usize];
                    follow(history.writer);
                    prepend(readers, &mut history.readers_since, job);
                }
                Kind::Write => {
                    let history = &mut histories[item.number() as usize];
                    match history.readers_since {
                        NONE => follow(history.writer),
                        // Each of them follows the last writer already.
                        head => list(readers, head).for_each(follow),
                    }
                    *history = History { writer: job, readers_since: NONE };
                }
                Kind::After => follow(item.number()),
            }
        }
        true
    }

    /// Sets `paths` to the cost of the longest path that starts with each job, and returns the greatest.
    pub(crate) fn longest_paths(&self, cost: impl Fn(u32) -> u64, paths: &mut Vec<u64>) -> u64 {
        paths.resize(self.vertices.len(), 0);
        let mut longest = 0;
        for job in (0..self.jobs()).rev() {
            let path = cost(job) + self.successors(job).map(|next| paths[next as usize]).fold(0, u64::max);
            paths[job as usize] = path;
            longest = longest.max(path);
        }
        longest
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
