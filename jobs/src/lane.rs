/// A named stream of work: a queue of the [`Scheduler`](crate::Scheduler), and a tag on jobs of the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    name: &'static str,
    color: u32,
}

impl Lane {
    /// A lane drawn in `color`, as `0xRRGGBB`, by Tracy and in DOT.
    pub const fn new(name: &'static str, color: u32) -> Self {
        Self { name, color }
    }

    /// Its name in reports.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// Its colour, as `0xRRGGBB`.
    pub const fn color(self) -> u32 {
        self.color
    }
}
