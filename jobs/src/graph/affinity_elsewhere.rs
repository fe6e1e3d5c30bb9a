//! Systems other than Linux place the workers by themselves.

pub(super) struct Affinity;

impl Affinity {
    pub(super) fn new() -> Self {
        Self
    }

    pub(super) fn enroller(&self) -> impl Fn() + Clone + Send + use<> {
        || ()
    }

    pub(super) fn steer_workers_away(&mut self) {}
}
