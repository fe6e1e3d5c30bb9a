//! Systems other than Linux place the workers by themselves.

pub(crate) struct Affinity;

impl Affinity {
    pub(crate) fn new() -> Self {
        Self
    }

    pub(crate) fn enroller(&self) -> impl Fn() + Clone + Send + use<> {
        || ()
    }

    pub(crate) fn steer_workers_away(&mut self) {}
}
