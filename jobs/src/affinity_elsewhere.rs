//! Systems other than Linux place the workers by themselves.

pub(crate) struct Affinity;

impl Affinity {
    pub(crate) fn new() -> Self {
        Self
    }

    pub(crate) fn thread_registration(&self) -> impl Fn() + Clone + Send + use<> {
        || ()
    }

    pub(crate) fn avoid_current_core(&mut self) {}
}
